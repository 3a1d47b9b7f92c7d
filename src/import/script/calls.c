/* Calls of functions, methods, operators and the forms that only look like calls. */
#include "import/script/lowering.h"
#include "import/script/subtypes.h"

/* ---- Functions and methods ---- */

static wick_status check_count(wick_ctx *cx, const wk_function *function,
                               const wk_actuals *actuals) {
    WK_REQUIRE(!actuals->keywords, WICK_EFORMAT, "a saved call of %s has keyword arguments",
               function->full_name);
    WK_REQUIRE(actuals->count == function->argument_count, WICK_EFORMAT,
               "%s takes %zu argument%s, but is given %zu", function->full_name,
               function->argument_count, wk_plural(function->argument_count), actuals->count);
    return WICK_OK;
}

wick_status wk_lower_function_call(wick_ctx *cx, wk_lowering *lowering, const wk_function *function,
                                   const wk_actuals *actuals, wk_var **out) {
    WK_CHECK(check_count(cx, function, actuals));
    WK_CHECK(wk_emit_value(&lowering->builder, WK_NODE_CALL, actuals->count, actuals->values,
                           function->result, out));
    (*out)->node->function = function;
    return WICK_OK;
}

static wick_status call_by_name(wick_ctx *cx, wk_lowering *lowering, wk_span name,
                                const wk_actuals *actuals, const wk_type *result, wk_var **out) {
    wk_builder *builder = &lowering->builder;
    WK_CHECK(
        wk_emit_value(builder, WK_NODE_CALL_METHOD, actuals->count, actuals->values, result, out));
    return wk_arena_text(cx, builder->arena, name.start, name.length, &(*out)->node->name);
}

static wick_status call_operator_in(wick_ctx *cx, wk_lowering *lowering, wk_span space,
                                    wk_span name, const wk_actuals *actuals, wk_var **out) {
    size_t length = space.length + 2 + name.length;
    char *text;
    WK_CHECK(WK_ARENA_NEW(cx, &lowering->arena, length, &text));
    memcpy(text, space.start, space.length);
    memset(text + space.length, ':', 2);
    memcpy(text + space.length + 2, name.start, name.length);
    return wk_lower_operator(cx, lowering, (wk_span){text, length}, actuals, out);
}

wick_status wk_lower_method_call(wick_ctx *cx, wk_lowering *lowering, wk_span name,
                                 const wk_actuals *actuals, wk_var **out) {
    const wk_type *type = actuals->values[0]->type;
    if (type->kind == WK_TYPE_UNKNOWN) return call_by_name(cx, lowering, name, actuals, type, out);
    if (type->kind == WK_TYPE_NATIVE) {
        wk_span space = wk_span_of(type->name);
        if (wk_span_starts_with(space, WK_NATIVE_PREFIX))
            space = wk_span_after(space, strlen(WK_NATIVE_PREFIX));
        return call_operator_in(cx, lowering, space, name, actuals, out);
    }
    WK_REQUIRE(type->kind == WK_TYPE_CLASS, WICK_EFORMAT,
               "the method '%.*s' is called on a value that is no object", WK_SPAN_TEXT(name));
    const wk_unit_function *method =
        wk_unit_method(wk_unit_class_of(lowering->unit, type->cls), name);
    WK_REQUIRE(method, WICK_EFORMAT, "%s has no method '%.*s'", type->cls->name,
               WK_SPAN_TEXT(name));
    if (type->cls->kind != WK_CLASS_INTERFACE)
        return wk_lower_function_call(cx, lowering, method->function, actuals, out);
    WK_CHECK(check_count(cx, method->function, actuals));
    return call_by_name(cx, lowering, name, actuals, method->function->result, out);
}

/* ---- Special forms. Each is given its arguments, whose number has been checked ---- */

typedef wick_status form_fn(wick_ctx *cx, wk_lowering *lowering, const wk_expression *first,
                            wk_var **out);

static wick_status call_unary(wick_ctx *cx, wk_lowering *lowering, const char *name, wk_var *value,
                              wk_var **out) {
    wk_actuals actuals = wk_positional(1, &value);
    return wk_lower_operator(cx, lowering, wk_span_of(name), &actuals, out);
}

/* annotate(List[List[int]], tensor.tolist()): the operator is told the rank and the item's type. */
static wick_status lower_tolist(wick_ctx *cx, wk_lowering *lowering, const wk_expression *tensor,
                                const wk_type *type, wk_var **out) {
    static const wk_type_kind codes[] = {WK_TYPE_INT, WK_TYPE_FLOAT, WK_TYPE_BOOL, WK_TYPE_COMPLEX};
    const wk_type *item = type;
    int64_t rank = 0;
    size_t code = 0;
    for (; item->kind == WK_TYPE_LIST; item = item->parts[0]) rank++;
    while (code < WK_COUNT(codes) && codes[code] != item->kind) code++;
    WK_REQUIRE(code < WK_COUNT(codes), WICK_EFORMAT, "tolist gives numbers, or lists of them");
    wk_var *inputs[3];
    WK_CHECK(wk_lower_expression(cx, lowering, tensor, NULL, &inputs[0]));
    WK_CHECK(wk_emit_constant(&lowering->builder, wk_int(rank), NULL, &inputs[1]));
    WK_CHECK(wk_emit_constant(&lowering->builder, wk_int((int64_t)code), NULL, &inputs[2]));
    wk_actuals actuals = wk_positional(3, inputs);
    WK_CHECK(wk_lower_operator(cx, lowering, wk_span_of("prim::tolist"), &actuals, out));
    return wk_lower_cast(lowering, *out, type, out);
}

/* The operator that turns a tensor into a number of that type, or NULL. */
static const char *implicit_conversion(const wk_type *type) {
    switch (type->kind) {
    case WK_TYPE_INT: return "aten::IntImplicit";
    case WK_TYPE_FLOAT: return "aten::FloatImplicit";
    case WK_TYPE_COMPLEX: return "aten::ComplexImplicit";
    case WK_TYPE_NUMBER: return "aten::ScalarImplicit";
    default: return NULL;
    }
}

static wick_status lower_annotate(wick_ctx *cx, wk_lowering *lowering, const wk_expression *first,
                                  wk_var **out) {
    const wk_expression *value = first->next, *callee = value->subject;
    const wk_type *type;
    WK_CHECK(wk_unit_type(cx, lowering->unit, first, &type));
    if (value->kind == WK_EXPRESSION_CALL && value->count == 0 &&
        callee->kind == WK_EXPRESSION_ATTRIBUTE && wk_span_is(callee->text, "tolist"))
        return lower_tolist(cx, lowering, callee->subject, type, out);
    WK_CHECK(wk_lower_expression(cx, lowering, value, type, out));
    if ((*out)->type->kind == WK_TYPE_TENSOR && implicit_conversion(type))
        WK_CHECK(call_unary(cx, lowering, implicit_conversion(type), *out, out));
    return wk_lower_cast(lowering, *out, type, out);
}

static wick_status lower_unchecked_cast(wick_ctx *cx, wk_lowering *lowering,
                                        const wk_expression *first, wk_var **out) {
    const wk_type *type;
    WK_CHECK(wk_unit_type(cx, lowering->unit, first, &type));
    WK_CHECK(wk_lower_expression(cx, lowering, first->next, NULL, out));
    return wk_lower_cast(lowering, *out, type, out);
}

/* A value that no path reads. */
static wick_status lower_uninitialized(wick_ctx *cx, wk_lowering *lowering,
                                       const wk_expression *first, wk_var **out) {
    const wk_type *type;
    WK_CHECK(wk_unit_type(cx, lowering->unit, first, &type));
    return wk_emit_constant(&lowering->builder, wk_none(), type, out);
}

static wick_status lower_isinstance(wick_ctx *cx, wk_lowering *lowering, const wk_expression *first,
                                    wk_var **out) {
    wk_var *value;
    WK_CHECK(wk_lower_expression(cx, lowering, first, NULL, &value));
    WK_CHECK(wk_emit_value(&lowering->builder, WK_NODE_IS_INSTANCE, 1, &value,
                           wk_simple_type(WK_TYPE_BOOL), out));
    return wk_unit_type(cx, lowering->unit, first->next, &(*out)->node->type);
}

static wick_status lower_getattr(wick_ctx *cx, wk_lowering *lowering, const wk_expression *first,
                                 wk_var **out) {
    WK_REQUIRE(first->next->kind == WK_EXPRESSION_STRING, WICK_EFORMAT,
               "getattr takes the name as a literal");
    WK_CHECK(wk_lower_expression(cx, lowering, first, NULL, out));
    return wk_lower_get_attribute(cx, lowering, *out, first->next->text, out);
}

static wick_status as_future(wick_ctx *cx, wk_lowering *lowering, wk_var **value) {
    const wk_type *type;
    WK_CHECK(wk_type_new(cx, lowering->builder.arena, WK_TYPE_FUTURE, 1, &(*value)->type, &type));
    return wk_lower_cast(lowering, *value, type, value);
}

/* The nested function runs here and now. Each is forked once, which keeps the graph linear. */
static wick_status lower_fork(wick_ctx *cx, wk_lowering *lowering, const wk_expression *first,
                              wk_var **out) {
    wk_variable *variable =
        first->kind == WK_EXPRESSION_NAME ? wk_scope_find(&lowering->scope, first->text) : NULL;
    WK_REQUIRE(variable && variable->binding.closure, WICK_EFORMAT,
               "expected a nested function that has not been forked yet");
    const wk_statement *closure = variable->binding.closure;
    const wk_place *place = lowering->builder.place;
    size_t mark = wk_scope_mark(&lowering->scope);
    wk_assignments undone;
    variable->binding.closure = NULL;
    WK_CHECK(wk_descend(cx, "forks"));
    wick_status st = wk_lower_body(cx, lowering, closure, NULL, out);
    wk_ascend(cx);
    WK_CHECK(st);
    lowering->builder.place = place;
    WK_CHECK(wk_scope_undo(cx, &lowering->scope, mark, &undone));
    return as_future(cx, lowering, out);
}

static wick_status lower_ready_future(wick_ctx *cx, wk_lowering *lowering,
                                      const wk_expression *first, wk_var **out) {
    WK_CHECK(wk_lower_expression(cx, lowering, first, NULL, out));
    return as_future(cx, lowering, out);
}

/* What a future or an optional holds is the value itself. */
static wick_status lower_unwrap(wick_ctx *cx, wk_lowering *lowering, const wk_expression *first,
                                wk_var **out) {
    WK_CHECK(wk_lower_expression(cx, lowering, first, NULL, out));
    const wk_type *type = (*out)->type;
    if (type->kind == WK_TYPE_FUTURE || type->kind == WK_TYPE_OPTIONAL) type = type->parts[0];
    if (type->kind == WK_TYPE_NONE) type = wk_simple_type(WK_TYPE_UNKNOWN); /* in dead code */
    return wk_lower_cast(lowering, *out, type, out);
}

static const struct {
    const char *name;
    size_t argument_count;
    form_fn *lower;
} forms[] = {{"annotate", 2, lower_annotate},
             {"unchecked_cast", 2, lower_unchecked_cast},
             {"uninitialized", 1, lower_uninitialized},
             {"isinstance", 2, lower_isinstance},
             {"getattr", 2, lower_getattr},
             {"fork", 1, lower_fork},
             {"awaitable", 1, lower_fork},
             {"torch.wait", 1, lower_unwrap},
             {"ops.prim.awaitable_wait", 1, lower_unwrap},
             {"ops.prim.awaitable_nowait", 1, lower_ready_future},
             {"ops.prim.unchecked_unwrap_optional", 1, lower_unwrap}};

/* ---- Calls by name ---- */

/* The operators that are printed as Python's functions. A conversion to the type that its argument
 * already has does nothing. */
static const struct {
    const char *name, *operator_name;
    wk_type_kind converts_to;
} builtins[] = {{"int", "aten::Int", WK_TYPE_INT},     {"float", "aten::Float", WK_TYPE_FLOAT},
                {"bool", "aten::Bool", WK_TYPE_BOOL},  {"str", "aten::str", WK_TYPE_STRING},
                {"print", "prim::Print", WK_TYPE_ANY}, {"sorted", "aten::sorted", WK_TYPE_ANY}};

static wick_status call_builtin(wick_ctx *cx, wk_lowering *lowering, wk_span name,
                                const wk_actuals *actuals, wk_var **out) {
    for (size_t i = 0; i < WK_COUNT(builtins); i++) {
        if (!wk_span_is(name, builtins[i].name)) continue;
        if (builtins[i].converts_to != WK_TYPE_ANY && actuals->count == 1 &&
            actuals->values[0]->type->kind == builtins[i].converts_to) {
            *out = actuals->values[0];
            return WICK_OK;
        }
        return wk_lower_operator(cx, lowering, wk_span_of(builtins[i].operator_name), actuals, out);
    }
    return wk_errorf(cx, WICK_EFORMAT, "the file has no code for the function %.*s",
                     WK_SPAN_TEXT(name));
}

static wick_status make_named_tuple(wick_ctx *cx, wk_lowering *lowering, const wk_class *cls,
                                    const wk_expression *call, wk_var **out) {
    wk_actuals fields;
    WK_REQUIRE(call->count == cls->attribute_count, WICK_EFORMAT,
               "%s has %zu field%s, but is given %zu", cls->name, cls->attribute_count,
               wk_plural(cls->attribute_count), call->count);
    WK_CHECK(wk_lower_items(cx, lowering, NULL, call, &cls->type, &fields));
    return wk_emit_value(&lowering->builder, WK_NODE_TUPLE, fields.count, fields.values, &cls->type,
                         out);
}

/* Class.__new__(Class) */
static wick_status make_object(wick_ctx *cx, wk_lowering *lowering, const wk_expression *call,
                               wk_var **out) {
    const wk_type *type = wk_simple_type(WK_TYPE_NONE);
    if (call->count == 1) WK_CHECK(wk_unit_type(cx, lowering->unit, call->items, &type));
    WK_REQUIRE(type->kind == WK_TYPE_NATIVE ||
                   (type->kind == WK_TYPE_CLASS && type->cls->kind == WK_CLASS_PLAIN),
               WICK_EFORMAT, "__new__ takes one class, which is no module, enum or interface");
    return wk_emit_value(&lowering->builder, WK_NODE_NEW_OBJECT, 0, NULL, type, out);
}

static wick_status call_name(wick_ctx *cx, wk_lowering *lowering, const wk_expression *call,
                             wk_var **out) {
    wk_span name = call->subject->text, last, space = wk_split_name(name, &last);
    const wk_unit_function *callee = wk_lower_callee(lowering, call->subject);
    if (!callee && wk_span_starts_with(name, "__torch__.")) {
        const wk_unit_class *named = wk_unit_class_named(lowering->unit, name);
        if (named && named->cls->kind == WK_CLASS_NAMED_TUPLE)
            return make_named_tuple(cx, lowering, named->cls, call, out);
        if (wk_span_is(last, "__new__")) return make_object(cx, lowering, call, out);
    }
    wk_actuals actuals;
    WK_CHECK(wk_lower_items(cx, lowering, NULL, call, NULL, &actuals));
    if (callee) return wk_lower_function_call(cx, lowering, callee->function, &actuals, out);
    if (wk_sorts_objects(name, &actuals))
        return wk_lower_object_sort(cx, lowering, name, &actuals, out);
    if (wk_span_starts_with(name, "torch."))
        return call_operator_in(cx, lowering, wk_span_of("aten"), last, &actuals, out);
    if (wk_span_starts_with(space, "ops."))
        return call_operator_in(cx, lowering, wk_span_after(space, strlen("ops.")), last, &actuals,
                                out);
    return call_builtin(cx, lowering, name, &actuals, out);
}

static wick_status call_method(wick_ctx *cx, wk_lowering *lowering, const wk_expression *call,
                               wk_var **out) {
    wk_var *object;
    wk_actuals actuals;
    WK_CHECK(wk_lower_expression(cx, lowering, call->subject->subject, NULL, &object));
    WK_CHECK(wk_lower_items(cx, lowering, object, call, NULL, &actuals));
    return wk_lower_method_call(cx, lowering, call->subject->text, &actuals, out);
}

wick_status wk_lower_call(wick_ctx *cx, wk_lowering *lowering, const wk_expression *call,
                          wk_var **out) {
    const wk_expression *callee = call->subject;
    if (callee->kind == WK_EXPRESSION_ATTRIBUTE) return call_method(cx, lowering, call, out);
    WK_REQUIRE(callee->kind == WK_EXPRESSION_NAME, WICK_EFORMAT,
               "only a function or a method can be called");
    for (size_t i = 0; i < WK_COUNT(forms); i++) {
        if (!wk_span_is(callee->text, forms[i].name)) continue;
        WK_REQUIRE(call->count == forms[i].argument_count, WICK_EFORMAT,
                   "%s takes %zu argument%s, but is given %zu", forms[i].name,
                   forms[i].argument_count, wk_plural(forms[i].argument_count), call->count);
        return forms[i].lower(cx, lowering, call->items, out);
    }
    return call_name(cx, lowering, call, out);
}
