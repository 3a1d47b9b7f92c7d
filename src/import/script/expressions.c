/* Every expression but a call. */
#include "import/script/lowering.h"
#include "import/script/subtypes.h"

/* An item of a longer tuple is fetched alone, not by unpacking them all. */
enum { LONGEST_UNPACKED_TUPLE = 8 };

wick_status wk_lower_cast(wk_lowering *lowering, wk_var *value, const wk_type *type, wk_var **out) {
    *out = value;
    if (wk_type_equal(value->type, type)) return WICK_OK;
    return wk_emit_value(&lowering->builder, WK_NODE_CAST, 1, &value, type, out);
}

/* Always fails. */
static wick_status wrong_type(wick_ctx *cx, const char *wanted, const wk_type *type) {
    wk_text text = {0};
    wk_text_type(cx, &text, type);
    wk_message_set(cx, "expected %s, but found %s", wanted, wk_text_string(&text));
    wick_status st = text.status ? text.status : WICK_EFORMAT;
    wk_text_free(cx, &text);
    return st;
}

/* ---- Names ---- */

static wick_status lower_constant(wick_ctx *cx, wk_lowering *lowering,
                                  const wk_expression *expression, wk_var **out) {
    wick_status st = WICK_OK;
    wick_value value = {0};
    const wk_type *type;
    *out = lowering->none;
    WK_TRY(wk_unit_constant(cx, lowering->unit, expression, NULL, &value));
    WK_TRY(wk_unit_type_of(cx, lowering->unit, value, &type));
    if (!wk_is_none(value)) WK_TRY(wk_emit_constant(&lowering->builder, value, type, out));
done:
    wk_release(cx, value);
    return st;
}

static wick_status lower_variable(wick_ctx *cx, const wk_lowering *lowering, wk_span name,
                                  wk_var **out) {
    const wk_variable *variable = wk_scope_find(&lowering->scope, name);
    WK_REQUIRE(variable && variable->binding.value, WICK_EFORMAT, "%.*s has no value here",
               WK_SPAN_TEXT(name));
    *out = variable->binding.value;
    return WICK_OK;
}

const wk_unit_function *wk_lower_callee(const wk_lowering *lowering,
                                        const wk_expression *expression) {
    if (expression->kind != WK_EXPRESSION_NAME) return NULL;
    if (wk_span_starts_with(expression->text, "__torch__."))
        return wk_unit_function_named(lowering->unit, expression->text);
    const wk_variable *variable = wk_scope_find(&lowering->scope, expression->text);
    return variable ? variable->binding.function : NULL;
}

/* ---- Attributes ---- */

/* The slot, or -1 if the class has none of that name. */
static wick_status find_slot(wick_ctx *cx, wk_lowering *lowering, const wk_var *object,
                             wk_span name, int64_t *out) {
    if (object->type->kind != WK_TYPE_CLASS) return wrong_type(cx, "an object", object->type);
    const wk_unit_class *owner = wk_unit_class_of(lowering->unit, object->type->cls);
    *out = wk_unit_slot(owner, name);
    wk_unit_function *initializer = *out < 0 ? wk_unit_method(owner, wk_span_of("__init__")) : NULL;
    if (!initializer) return WICK_OK;
    WK_CHECK(wk_descend(cx, "constructors"));
    wick_status st = wk_unit_lower(cx, lowering->unit, initializer); /* which may declare it */
    wk_ascend(cx);
    *out = wk_unit_slot(owner, name);
    return st;
}

static wick_status no_attribute(wick_ctx *cx, const wk_var *object, wk_span name) {
    return wk_errorf(cx, WICK_EFORMAT, "%s has no attribute '%.*s'", object->type->cls->name,
                     WK_SPAN_TEXT(name));
}

wick_status wk_lower_get_attribute(wick_ctx *cx, wk_lowering *lowering, wk_var *object,
                                   wk_span name, wk_var **out) {
    *out = object;
    if (object->type->kind == WK_TYPE_UNKNOWN) return WICK_OK; /* no call gets this far */
    int64_t slot = -1;
    WK_CHECK(find_slot(cx, lowering, object, name, &slot));
    if (slot < 0) return no_attribute(cx, object, name);
    WK_CHECK(wk_emit_value(&lowering->builder, WK_NODE_GET_ATTR, 1, &object,
                           object->type->cls->attributes[slot].type, out));
    (*out)->node->index = (size_t)slot;
    return WICK_OK;
}

wick_status wk_lower_set_attribute(wick_ctx *cx, wk_lowering *lowering, wk_var *object,
                                   wk_span name, wk_var *value) {
    if (object->type->kind == WK_TYPE_UNKNOWN) return WICK_OK;
    int64_t slot = -1;
    WK_CHECK(find_slot(cx, lowering, object, name, &slot));
    const wk_class *cls = object->type->cls;
    WK_REQUIRE(cls->kind != WK_CLASS_ENUM, WICK_EFORMAT, "a member of %s can't change", cls->name);
    if (slot < 0) {
        wk_unit_class *owner = lowering->initialized;
        if (!owner || owner->cls != cls) return no_attribute(cx, object, name);
        slot = (int64_t)cls->attribute_count;
        WK_CHECK(wk_unit_add_attribute(cx, lowering->unit, owner, name, value->type));
    }
    wk_node *node;
    WK_CHECK(
        wk_emit(&lowering->builder, WK_NODE_SET_ATTR, 2, (wk_var *[]){object, value}, 0, &node));
    node->index = (size_t)slot;
    return WICK_OK;
}

/* ---- Containers ---- */

wick_status wk_lower_items(wick_ctx *cx, wk_lowering *lowering, wk_var *first,
                           const wk_expression *holder, const wk_type *hint, wk_actuals *out) {
    *out = (wk_actuals){0};
    WK_CHECK(WK_ARENA_NEW(cx, &lowering->arena, holder->count + 1, &out->values));
    if (first) out->values[out->count++] = first;
    for (const wk_expression *item = holder->items; item; item = item->next, out->count++) {
        const wk_expression *value = item;
        if (item->kind == WK_EXPRESSION_KEYWORD) {
            if (!out->keywords) {
                out->positional_count = out->count;
                WK_CHECK(WK_ARENA_NEW(cx, &lowering->arena, holder->count, &out->keywords));
            }
            out->keywords[out->count - out->positional_count] = item->text;
            value = item->subject;
        }
        WK_REQUIRE(value != item || !out->keywords, WICK_EFORMAT,
                   "a positional argument follows a keyword argument");
        const wk_type *part = hint && hint->count ? hint->parts[out->count % hint->count] : NULL;
        WK_CHECK(wk_lower_expression(cx, lowering, value, part, &out->values[out->count]));
    }
    if (!out->keywords) out->positional_count = out->count;
    return WICK_OK;
}

wick_status wk_lower_tuple(wick_ctx *cx, wk_lowering *lowering, size_t count, wk_var *const *items,
                           wk_var **out) {
    const wk_type **parts, *type;
    WK_CHECK(WK_ARENA_NEW(cx, &lowering->arena, count, &parts));
    for (size_t i = 0; i < count; i++) parts[i] = items[i]->type;
    WK_CHECK(wk_type_new(cx, lowering->builder.arena, WK_TYPE_TUPLE, count, parts, &type));
    return wk_emit_value(&lowering->builder, WK_NODE_TUPLE, count, items, type, out);
}

/* The type of a list or dict, from its items. An empty one holds tensors, by string. */
static wick_status infer_type(wick_ctx *cx, wk_arena *arena, wk_type_kind kind,
                              const wk_actuals *items, const wk_type **out) {
    const wk_type *defaults[] = {wk_simple_type(WK_TYPE_STRING), wk_simple_type(WK_TYPE_TENSOR)};
    size_t count = kind == WK_TYPE_DICT ? 2 : 1;
    const wk_type **parts = defaults + 2 - count;
    for (size_t i = 0; i < items->count; i++) {
        const wk_type *item = items->values[i]->type, **part = &parts[i % count];
        WK_CHECK(wk_type_unify(cx, arena, i < count ? item : *part, item, part));
    }
    return wk_type_new(cx, arena, kind, count, parts, out);
}

static wick_status lower_container(wick_ctx *cx, wk_lowering *lowering,
                                   const wk_expression *literal, wk_type_kind kind,
                                   const wk_type *hint, wk_var **out) {
    const wk_type *type = wk_type_member(hint, kind);
    wk_actuals items;
    WK_CHECK(wk_lower_items(cx, lowering, NULL, literal, type, &items));
    if (kind == WK_TYPE_TUPLE) return wk_lower_tuple(cx, lowering, items.count, items.values, out);
    if (!type) WK_CHECK(infer_type(cx, lowering->builder.arena, kind, &items, &type));
    return wk_emit_value(&lowering->builder, kind == WK_TYPE_DICT ? WK_NODE_DICT : WK_NODE_LIST,
                         items.count, items.values, type, out);
}

wick_status wk_lower_unpack(wick_ctx *cx, wk_lowering *lowering, wk_var *sequence, size_t count,
                            wk_var ***out) {
    const wk_type *type = sequence->type;
    if (type->kind == WK_TYPE_TUPLE) {
        WK_REQUIRE(type->count == count, WICK_EFORMAT, "expected a tuple of %zu, but it has %zu",
                   count, type->count);
    } else if (type->kind != WK_TYPE_LIST && type->kind != WK_TYPE_UNKNOWN) {
        return wrong_type(cx, "a tuple or a list", type);
    }
    wk_node *node = sequence->node;
    if (node && node->kind == WK_NODE_TUPLE && node->inputs.count == count) {
        *out = node->inputs.items;
        return WICK_OK;
    }
    WK_CHECK(wk_emit(&lowering->builder, WK_NODE_UNPACK, 1, &sequence, count, &node));
    for (size_t i = 0; i < count; i++)
        wk_result(node, i)->type = type->count ? type->parts[i % type->count] : type;
    *out = node->outputs.items;
    return WICK_OK;
}

/* ---- Subscripts ---- */

static bool is_integer(const wk_expression *expression) {
    return expression->kind == WK_EXPRESSION_LITERAL && expression->literal.tag == WICK_INT;
}

static wick_status slice_tuple(wick_ctx *cx, wk_lowering *lowering, wk_var *tuple,
                               const wk_expression *bounds, wk_var **out) {
    if (tuple->type->kind != WK_TYPE_TUPLE) return wrong_type(cx, "a tuple", tuple->type);
    WK_REQUIRE(is_integer(bounds) && is_integer(bounds->next), WICK_EFORMAT,
               "the bounds of a tuple's slice must be numbers");
    int64_t count = (int64_t)tuple->type->count;
    int64_t ends[] = {bounds->literal.as.i, bounds->next->literal.as.i};
    for (size_t i = 0; i < 2; i++)
        ends[i] = ends[i] < 0 ? WK_MAX(ends[i] + count, 0) : WK_MIN(ends[i], count);
    wk_var **items;
    WK_CHECK(wk_lower_unpack(cx, lowering, tuple, (size_t)count, &items));
    return wk_lower_tuple(cx, lowering, (size_t)WK_MAX(ends[1] - ends[0], 0), items + ends[0], out);
}

/* The operator that indexes a value of that type. */
static const char *indexer(const wk_type *type) {
    if (type->kind == WK_TYPE_TUPLE) return "prim::TupleIndex";
    return type->kind == WK_TYPE_CLASS ? "prim::ModuleContainerIndex" : "aten::__getitem__";
}

static wick_status lower_index(wick_ctx *cx, wk_lowering *lowering, wk_var *subject,
                               const wk_expression *index, wk_var **out) {
    const wk_type *type = subject->type;
    int64_t at = 0; /* a tuple that is indexed by a variable has items of one type */
    if (type->kind == WK_TYPE_TUPLE && is_integer(index->items)) {
        at = index->items->literal.as.i;
        if (at < 0) at += (int64_t)type->count;
        WK_REQUIRE(at >= 0 && (size_t)at < type->count, WICK_EFORMAT,
                   "the index is out of range for a tuple of %zu", type->count);
        if (type->count <= LONGEST_UNPACKED_TUPLE) {
            wk_var **items;
            WK_CHECK(wk_lower_unpack(cx, lowering, subject, type->count, &items));
            *out = items[at];
            return WICK_OK;
        }
    }
    wk_actuals actuals;
    WK_CHECK(wk_lower_items(cx, lowering, subject, index, NULL, &actuals));
    WK_CHECK(wk_lower_operator(cx, lowering, wk_span_of(indexer(type)), &actuals, out));
    if (type->kind == WK_TYPE_TUPLE && type->count) (*out)->type = type->parts[at];
    return WICK_OK;
}

/* ---- Any expression ---- */

static wick_status lower_suffixed(wick_ctx *cx, wk_lowering *lowering,
                                  const wk_expression *expression, wk_var **out) {
    wk_var *subject;
    WK_CHECK(wk_lower_expression(cx, lowering, expression->subject, NULL, &subject));
    if (expression->kind == WK_EXPRESSION_ATTRIBUTE)
        return wk_lower_get_attribute(cx, lowering, subject, expression->text, out);
    if (expression->kind == WK_EXPRESSION_INDEX)
        return lower_index(cx, lowering, subject, expression, out);
    *out = subject;
    if (subject->type->kind == WK_TYPE_UNKNOWN) return WICK_OK;
    return slice_tuple(cx, lowering, subject, expression->items, out);
}

static wick_status lower_compound(wick_ctx *cx, wk_lowering *lowering,
                                  const wk_expression *expression, const wk_type *hint,
                                  wk_var **out) {
    switch (expression->kind) {
    case WK_EXPRESSION_CALL: return wk_lower_call(cx, lowering, expression, out);
    case WK_EXPRESSION_TUPLE:
        return lower_container(cx, lowering, expression, WK_TYPE_TUPLE, hint, out);
    case WK_EXPRESSION_LIST:
        return lower_container(cx, lowering, expression, WK_TYPE_LIST, hint, out);
    case WK_EXPRESSION_DICT:
        return lower_container(cx, lowering, expression, WK_TYPE_DICT, hint, out);
    case WK_EXPRESSION_KEYWORD: return wk_errorf(cx, WICK_EFORMAT, "unexpected keyword argument");
    default: return lower_suffixed(cx, lowering, expression, out);
    }
}

wick_status wk_lower_expression(wick_ctx *cx, wk_lowering *lowering,
                                const wk_expression *expression, const wk_type *hint,
                                wk_var **out) {
    if (wk_unit_is_constant(lowering->unit, expression))
        return lower_constant(cx, lowering, expression, out);
    if (expression->kind == WK_EXPRESSION_NAME)
        return lower_variable(cx, lowering, expression->text, out);
    WK_CHECK(wk_descend(cx, "expressions"));
    wick_status st = lower_compound(cx, lowering, expression, hint, out);
    wk_ascend(cx);
    return st;
}
