/* The arguments of nodes: names of earlier values, literals, and lists of either. */
#include "import/export/arithmetic.h"
#include "import/export/scope.h"

/* Each kind of list, with the kind of its items. */
static const struct list_kind {
    const char *tag, *item_tag;
    wk_type_kind item_type;
} list_kinds[] = {{"as_tensors", "as_tensor", WK_TYPE_TENSOR},
                  {"as_ints", "as_int", WK_TYPE_INT},
                  {"as_floats", "as_float", WK_TYPE_FLOAT},
                  {"as_bools", "as_bool", WK_TYPE_BOOL},
                  {"as_strings", "as_string", WK_TYPE_STRING},
                  {"as_sym_ints", "as_sym_int", WK_TYPE_INT},
                  {"as_sym_floats", "as_sym_float", WK_TYPE_FLOAT},
                  {"as_sym_bools", "as_sym_bool", WK_TYPE_BOOL},
                  {"as_optional_tensors", "as_optional_tensor", WK_TYPE_ANY},
                  {"as_nested_tensors", "as_tensors", WK_TYPE_ANY},
                  {"as_int_lists", "as_ints", WK_TYPE_ANY},
                  {"as_float_lists", "as_floats", WK_TYPE_ANY}};

static const struct list_kind *list_kind_of(wk_json_choice argument) {
    for (size_t i = 0; i < WK_COUNT(list_kinds); i++)
        if (wk_same_text(argument.tag, list_kinds[i].tag)) return &list_kinds[i];
    return NULL;
}

bool wk_export_is_list(wk_json_choice argument) {
    return json_object_is_type(argument.value, json_type_array) && list_kind_of(argument);
}

wick_status wk_export_list_item(wick_ctx *cx, wk_json_choice list, size_t at, wk_json_choice *out) {
    *out = (wk_json_choice){list_kind_of(list)->item_tag, wk_json_at(list.value, at)};
    return wk_same_text(out->tag, "as_optional_tensor") ? wk_json_union(cx, out->value, out)
                                                        : WICK_OK;
}

wick_status wk_export_input(wick_ctx *cx, const json_object *inputs, size_t at,
                            wk_json_choice *out) {
    json_object *argument;
    WK_EXPORT_REQUIRE(at < wk_json_count(inputs), "a node has only %zu input%s",
                      wk_json_count(inputs), wk_plural(wk_json_count(inputs)));
    WK_CHECK(wk_json_field(cx, wk_json_at(inputs, at), "arg", json_type_object, &argument));
    return wk_json_union(cx, argument, out);
}

const char *wk_export_value_name(wk_json_choice argument) {
    if (wk_same_text(argument.tag, "as_graph")) return NULL;
    const char *key = wk_after_prefix(argument.tag, "as_sym_") ? "as_name" : "name";
    return json_object_get_string(wk_json_member(argument.value, key, json_type_string));
}

const wk_type *wk_export_value_type(wk_json_choice argument) {
    for (size_t i = 0; i < WK_COUNT(list_kinds); i++)
        if (wk_same_text(argument.tag, list_kinds[i].item_tag))
            return wk_simple_type(list_kinds[i].item_type);
    return wk_simple_type(WK_TYPE_ANY);
}

/* Python lets a bool stand for an int, an int for a bool, and either for a float. */
static bool converts(wk_type_kind from, const wk_type *wanted) {
    return wanted && wanted->kind >= WK_TYPE_BOOL && wanted->kind <= WK_TYPE_FLOAT &&
           (from == WK_TYPE_BOOL || from == WK_TYPE_INT);
}

static wick_status lower_literal(wk_export_scope *scope, wk_json_choice argument,
                                 const wk_type *wanted, wk_var **out) {
    wick_ctx *cx = scope->cx;
    wick_value value;
    if (wk_after_prefix(argument.tag, "as_sym_"))
        WK_CHECK(wk_json_union(cx, argument.value, &argument));
    WK_CHECK(wk_export_literal(cx, argument, &value));
    if ((value.tag == WICK_BOOL || value.tag == WICK_INT) && converts(WK_TYPE_INT, wanted))
        value = wanted->kind == WK_TYPE_FLOAT ? wk_float((double)value.as.i)
                : wanted->kind == WK_TYPE_INT ? wk_int(value.as.i)
                                              : wk_bool(value.as.i != 0);
    if (wanted && wanted->kind == WK_TYPE_DEVICE && value.tag == WICK_STRING)
        value = wk_cpu_device();
    return wk_emit_constant(scope->builder, value, NULL, out);
}

static wick_status lower_items_as(wk_export_scope *scope, wk_json_choice list,
                                  const wk_type *item_type, wk_vars *out) {
    WK_CHECK(wk_export_vars(scope, wk_json_count(list.value), out));
    for (size_t i = 0; i < out->count; i++) {
        wk_json_choice item;
        WK_CHECK(wk_export_list_item(scope->cx, list, i, &item));
        WK_CHECK(wk_descend(scope->cx, "arguments"));
        wick_status st = wk_export_lower_argument(scope, item, item_type, &out->items[i]);
        wk_ascend(scope->cx);
        WK_CHECK(st);
    }
    return WICK_OK;
}

static wick_status lower_list(wk_export_scope *scope, wk_json_choice list, const wk_type *type,
                              wk_var **out) {
    wk_vars items;
    if (!type || type->kind != WK_TYPE_LIST || type->parts[0]->kind == WK_TYPE_VARIABLE) {
        const wk_type *item_type = wk_simple_type(list_kind_of(list)->item_type);
        WK_CHECK(wk_type_new(scope->cx, scope->builder->arena, WK_TYPE_LIST, 1, &item_type, &type));
    }
    WK_CHECK(lower_items_as(scope, list, type->parts[0], &items));
    return wk_emit_value(scope->builder, WK_NODE_LIST, items.count, items.items, type, out);
}

wick_status wk_export_lower_argument(wk_export_scope *scope, wk_json_choice argument,
                                     const wk_type *wanted, wk_var **out) {
    wick_ctx *cx = scope->cx;
    wanted = wk_without_optional(wanted);
    if (wk_same_text(argument.tag, "as_optional_tensor"))
        WK_CHECK(wk_json_union(cx, argument.value, &argument));
    if (wk_export_is_list(argument)) return lower_list(scope, argument, wanted, out);
    const char *name = wk_export_value_name(argument);
    WK_EXPORT_REQUIRE(name || !wk_same_text(argument.tag, "as_tensor"), "a tensor has no name");
    if (!name) return lower_literal(scope, argument, wanted, out);
    *out = wk_map_get(&scope->values, name, strlen(name));
    WK_EXPORT_REQUIRE(*out, "'%s' is used, but nothing before defines it", name);
    if (!converts((*out)->type->kind, wanted)) return WICK_OK;
    return wk_emit_conversion(scope->builder, *out, wanted->kind, out);
}

wick_status wk_export_lower_items(wk_export_scope *scope, wk_json_choice argument, wk_vars *out) {
    if (wk_export_is_list(argument)) return lower_items_as(scope, argument, NULL, out);
    WK_CHECK(wk_export_vars(scope, 1, out));
    return wk_export_lower_argument(scope, argument, NULL, &out->items[0]);
}

wick_status wk_export_lower_inputs(wk_export_scope *scope, const json_object *inputs, size_t first,
                                   wk_vars *out) {
    WK_CHECK(wk_export_vars(scope, WK_MAX(wk_json_count(inputs), first) - first, out));
    for (size_t i = 0; i < out->count; i++) {
        wk_json_choice argument;
        WK_CHECK(wk_export_input(scope->cx, inputs, first + i, &argument));
        WK_CHECK(wk_export_lower_argument(scope, argument, NULL, &out->items[i]));
    }
    return WICK_OK;
}

static wick_status bind_value(wk_export_scope *scope, wk_json_choice output, wk_var *var) {
    const char *name = wk_export_value_name(output);
    if (!name) return WICK_OK;
    /* The file knows what kind of number `item` gives, and what a list holds. */
    wk_type_kind kind = var->type->kind;
    if (kind == WK_TYPE_ANY || kind == WK_TYPE_NUMBER) var->type = wk_export_value_type(output);
    return wk_map_set(scope->cx, &scope->values, name, strlen(name), var);
}

wick_status wk_export_bind(wk_export_scope *scope, wk_json_choice output, wk_var *var) {
    if (!wk_export_is_list(output)) return bind_value(scope, output, var);
    wk_node *unpack;
    WK_CHECK(
        wk_emit(scope->builder, WK_NODE_UNPACK, 1, &var, wk_json_count(output.value), &unpack));
    for (size_t i = 0; i < unpack->outputs.count; i++) {
        wk_json_choice item;
        WK_CHECK(wk_export_list_item(scope->cx, output, i, &item));
        WK_CHECK(bind_value(scope, item, wk_result(unpack, i)));
    }
    return WICK_OK;
}
