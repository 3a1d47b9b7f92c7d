/* Nodes that call an operator: finding its schema, and binding the inputs to that by name. */
#include <stdio.h>

#include "base/observer.h"
#include "import/export/scope.h"

/* "torch.ops.aten.add.Tensor" becomes "aten::add.Tensor", and ".default" goes. */
static wick_status full_name_of(wk_export_scope *scope, const char *target, const char **out) {
    const char *path = wk_after_prefix(target, "torch.ops.");
    const char *dot = path ? strchr(path, '.') : NULL;
    *out = target;
    if (!dot) return WICK_OK;
    char *name;
    size_t size = strlen(path) + sizeof ":";
    WK_CHECK(WK_ARENA_NEW(scope->cx, scope->scratch, size, &name));
    snprintf(name, size, "%.*s::%s", (int)(dot - path), path, dot + 1);
    char *overload = strchr(name, '.');
    if (overload && wk_same_text(overload, ".default")) *overload = '\0';
    *out = name;
    return WICK_OK;
}

/* An input with no name goes by its position. */
static wick_status place_of_input(wick_ctx *cx, const wk_schema *schema, const json_object *input,
                                  size_t position, size_t *out) {
    const char *name;
    WK_CHECK(wk_json_text(cx, input, "name", &name));
    for (*out = 0; *out < schema->argument_count; ++*out)
        if (*name ? wk_same_text(schema->arguments[*out].name, name) : *out == position)
            return WICK_OK;
    return wk_errorf(cx, WICK_EUNSUPPORTED, "this build's %s has no argument '%s' (number %zu)",
                     schema->full_name, name, position + 1);
}

static bool is_number(const wk_var *var) {
    return var && var->type->kind >= WK_TYPE_BOOL && var->type->kind <= WK_TYPE_NUMBER;
}

/* One number may stand for all those of an `int[2]`. */
static wick_status repeat_number(wk_export_scope *scope, const wk_param *param, wk_var **argument) {
    wk_vars items;
    const wk_type *type = wk_without_optional(param->type);
    WK_CHECK(wk_export_vars(scope, (size_t)param->repeat, &items));
    for (size_t i = 0; i < items.count; i++) items.items[i] = *argument;
    return wk_emit_value(scope->builder, WK_NODE_LIST, items.count, items.items, type, argument);
}

/* Arguments that the file leaves out stay NULL. */
static wick_status bind_inputs(wk_export_scope *scope, const wk_export_call *call,
                               const wk_schema *schema, wk_vars *out) {
    wick_ctx *cx = scope->cx;
    WK_CHECK(wk_export_vars(scope, schema->argument_count, out));
    for (size_t i = call->first_input; i < wk_json_count(call->inputs); i++) {
        size_t at;
        wk_json_choice argument;
        WK_CHECK(
            place_of_input(cx, schema, wk_json_at(call->inputs, i), i - call->first_input, &at));
        const wk_param *param = &schema->arguments[at];
        WK_EXPORT_REQUIRE(!out->items[at], "%s is given '%s' twice", schema->full_name,
                          param->name);
        WK_CHECK(wk_export_input(cx, call->inputs, i, &argument));
        WK_CHECK(wk_export_lower_argument(scope, argument, param->type, &out->items[at]));
        if (param->repeat > 0 && is_number(out->items[at]))
            WK_CHECK(repeat_number(scope, param, &out->items[at]));
    }
    return WICK_OK;
}

/* ---- Numbers in the place of tensors ---- */

static bool stands_for_tensor(const wk_param *param, const wk_var *argument) {
    return is_number(argument) && (param->kinds & ~(1U << WICK_NONE)) == 1U << WICK_TENSOR;
}

/* Whether `other` differs from `schema` just by taking a Scalar wherever a number is given. */
static bool is_scalar_twin(const wk_schema *schema, const wk_schema *other, wk_vars arguments) {
    if (other->argument_count != schema->argument_count || schema->result_count != 1 ||
        other->result_count != 1 || other->results[0].kinds != schema->results[0].kinds)
        return false;
    for (size_t i = 0; i < arguments.count; i++) {
        const wk_param *own = &schema->arguments[i], *twin = &other->arguments[i];
        if (!wk_same_text(own->name, twin->name)) return false;
        if (stands_for_tensor(own, arguments.items[i]) ? twin->type->kind != WK_TYPE_NUMBER
                                                       : twin->kinds != own->kinds)
            return false;
    }
    return true;
}

/* The overload for Scalars is quicker, and every runtime has it. Failing that, a number becomes a
 * tensor that still promotes as a number. */
static wick_status admit_numbers(wk_export_scope *scope, const wk_schema **schema,
                                 wk_vars arguments) {
    const wk_schema *given = *schema, *other;
    bool any = false;
    for (size_t i = 0; i < arguments.count; i++)
        any |= stands_for_tensor(&given->arguments[i], arguments.items[i]);
    if (!any) return WICK_OK;
    WK_CHECK(wk_schemas_overloads(scope->cx, scope->builder->schemas, given->name,
                                  strlen(given->name), &other));
    for (; other; other = other->next_overload)
        if (is_scalar_twin(given, other, arguments)) return *schema = other, WICK_OK;
    for (size_t i = 0; i < arguments.count; i++) {
        wk_var **argument = &arguments.items[i];
        if (stands_for_tensor(&given->arguments[i], *argument))
            WK_CHECK(wk_emit_named(scope->builder, "wick::wrap_number", 1, argument, argument));
    }
    return WICK_OK;
}

/* ---- Results ---- */

static wick_status output_at(wick_ctx *cx, const wk_export_call *call, size_t at,
                             wk_json_choice *out) {
    return wk_json_union(cx, wk_json_at(call->outputs, at), out);
}

static wick_status bind_results(wk_export_scope *scope, const wk_export_call *call,
                                const wk_node *node) {
    wick_ctx *cx = scope->cx;
    for (size_t i = call->first_output; i < wk_json_count(call->outputs); i++) {
        wk_json_choice output;
        WK_CHECK(output_at(cx, call, i, &output));
        if (wk_same_text(output.tag, "as_none")) continue;
        WK_EXPORT_REQUIRE(i - call->first_output < node->outputs.count,
                          "%s has %zu result%s, but its node names more", node->schema->full_name,
                          node->outputs.count, wk_plural(node->outputs.count));
        WK_CHECK(wk_export_bind(scope, output, wk_result(node, i - call->first_output)));
    }
    return WICK_OK;
}

wick_status wk_export_count_outputs(wick_ctx *cx, const wk_export_call *call, size_t *out) {
    *out = 0;
    for (size_t i = call->first_output; i < wk_json_count(call->outputs); i++) {
        wk_json_choice output;
        WK_CHECK(output_at(cx, call, i, &output));
        *out += wk_export_is_list(output) ? wk_json_count(output.value) : 1;
    }
    return WICK_OK;
}

wick_status wk_export_bind_all(wk_export_scope *scope, const wk_export_call *call,
                               wk_vars results) {
    wick_ctx *cx = scope->cx;
    size_t named, next = 0;
    WK_CHECK(wk_export_count_outputs(cx, call, &named));
    /* A node whose results nothing uses may name none of them. */
    WK_EXPORT_REQUIRE(named == results.count || named == 0 || (named == 1 && results.count == 0),
                      "%s has %zu result%s, but its node names %zu", call->target, results.count,
                      wk_plural(results.count), named);
    for (size_t i = call->first_output; next < WK_MIN(named, results.count); i++) {
        wk_json_choice output, item;
        WK_CHECK(output_at(cx, call, i, &output));
        bool is_list = wk_export_is_list(output);
        for (size_t at = 0; at < (is_list ? wk_json_count(output.value) : 1); at++) {
            item = output;
            if (is_list) WK_CHECK(wk_export_list_item(cx, output, at, &item));
            WK_CHECK(wk_export_bind(scope, item, results.items[next++]));
        }
    }
    return WICK_OK;
}

wick_status wk_export_lower_missing(wk_export_scope *scope, const wk_export_call *call,
                                    const char *name) {
    wick_ctx *cx = scope->cx;
    wk_vars inputs;
    wk_node *node;
    size_t used = 0, output_count;
    WK_CHECK(wk_export_vars(scope, wk_json_count(call->inputs), &inputs));
    for (size_t i = call->first_input; i < inputs.count; i++) {
        wk_json_choice argument;
        WK_CHECK(wk_export_input(cx, call->inputs, i, &argument));
        /* An unknown operator may well take arguments of unknown kinds. */
        wick_status st = wk_export_lower_argument(scope, argument, NULL, &inputs.items[used]);
        if (st != WICK_EUNSUPPORTED) WK_CHECK(st);
        used += st == WICK_OK;
    }
    WK_CHECK(wk_export_count_outputs(cx, call, &output_count));
    WK_CHECK(wk_emit(scope->builder, WK_NODE_MISSING_OP, used, inputs.items, output_count, &node));
    WK_CHECK(wk_arena_text(cx, scope->builder->arena, name, strlen(name), &node->name));
    return wk_export_bind_all(scope, call, node->outputs);
}

/* Each `to` comes with an assertion of its operand's dtype and device. The checks of the inputs
 * settle the first, and the second never matters. */
static bool asserts_no_sizes(const wk_export_call *call, const char *name) {
    if (!wk_same_text(name, "aten::_assert_tensor_metadata")) return false;
    for (size_t i = 0; i < wk_json_count(call->inputs); i++) {
        json_object *argument =
            wk_json_member(wk_json_at(call->inputs, i), "arg", json_type_object);
        if (wk_json_member(argument, "as_ints", json_type_array) ||
            wk_json_member(argument, "as_sym_ints", json_type_array))
            return false;
    }
    return true;
}

wick_status wk_export_lower_operator(wk_export_scope *scope, const wk_export_call *call) {
    const char *name;
    const wk_schema *schema;
    wk_vars arguments;
    wk_node *node;
    WK_CHECK(full_name_of(scope, call->target, &name));
    if (asserts_no_sizes(call, name)) return WICK_OK;
    if (scope->cx->observer) WK_CHECK(scope->cx->observer->operator_named(scope->cx, name));
    WK_CHECK(wk_schemas_find(scope->cx, scope->builder->schemas, name, &schema));
    if (!schema) return wk_export_lower_missing(scope, call, name);
    WK_CHECK(bind_inputs(scope, call, schema, &arguments));
    WK_CHECK(admit_numbers(scope, &schema, arguments));
    WK_CHECK(wk_export_lower_autocast(scope, schema, arguments));
    WK_CHECK(wk_emit_op(scope->builder, schema, arguments.count, arguments.items, &node));
    return bind_results(scope, call, node);
}
