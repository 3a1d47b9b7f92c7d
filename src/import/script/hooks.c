/* Calling a module runs its pre-hooks, `forward` and its hooks. Inside a model the saved code does
 * that itself; for the module that a user calls, this makes the function that does. */
#include "import/script/lowering.h"

static wick_status call_hook(wick_ctx *cx, wk_lowering *lowering, const wk_expression *name,
                             const wk_actuals *inputs, wk_var *output, wk_var **out) {
    wk_var *values[] = {inputs->values[0], NULL, output};
    WK_CHECK(wk_lower_tuple(cx, lowering, inputs->count - 1, inputs->values + 1, &values[1]));
    wk_actuals actuals = wk_positional(output ? 3 : 2, values);
    return wk_lower_method_call(cx, lowering, name->text, &actuals, out);
}

/* A pre-hook returns None, a tuple of all the inputs, or the only one. */
static wick_status run_pre_hook(wick_ctx *cx, wk_lowering *lowering, const wk_expression *name,
                                wk_actuals *inputs) {
    wk_var *result, **replacements = &result;
    size_t count = inputs->count - 1;
    WK_CHECK(call_hook(cx, lowering, name, inputs, NULL, &result));
    if (result->type->kind == WK_TYPE_NONE) return WICK_OK;
    if (result->type->kind == WK_TYPE_TUPLE || count != 1)
        WK_CHECK(wk_lower_unpack(cx, lowering, result, count, &replacements));
    memcpy(inputs->values + 1, replacements, count * sizeof *replacements);
    return WICK_OK;
}

/* `*value` becomes `candidate`, unless that is None. */
static wick_status replace_unless_none(wk_builder *builder, wk_var *candidate, wk_var **value) {
    const wk_type *type = candidate->type;
    if (!(wk_type_kinds(type) >> WICK_NONE & 1)) *value = candidate;
    if (*value == candidate || type->kind == WK_TYPE_NONE) return WICK_OK;
    wk_var *is_none, *kept = *value;
    WK_CHECK(wk_emit_value(builder, WK_NODE_IS_INSTANCE, 1, &candidate,
                           wk_simple_type(WK_TYPE_BOOL), &is_none));
    is_none->node->type = wk_simple_type(WK_TYPE_NONE);
    WK_CHECK(wk_emit_value(builder, WK_NODE_IF, 1, &is_none, wk_simple_type(WK_TYPE_ANY), value));
    WK_CHECK(wk_set_vars(builder, &(*value)->node->blocks[0]->results, 1, &kept));
    return wk_set_vars(builder, &(*value)->node->blocks[1]->results, 1, &candidate);
}

static wick_status make_hooked(wick_ctx *cx, wk_lowering *lowering, const void *source,
                               wk_var **out) {
    const wk_unit_class *owner = source;
    const wk_vars *parameters = &lowering->builder.block->parameters;
    wk_actuals inputs = wk_positional(parameters->count, NULL);
    WK_CHECK(wk_lower_place(cx, lowering, owner->definition->line, owner->definition->text));
    WK_REQUIRE(inputs.count > 0, WICK_EFORMAT, "forward takes no self");
    WK_CHECK(wk_arena_copy(cx, &lowering->arena, parameters->items, inputs.count,
                           sizeof *inputs.values, &inputs.values));
    for (const wk_expression *name = owner->pre_hooks; name; name = name->next)
        WK_CHECK(run_pre_hook(cx, lowering, name, &inputs));
    WK_CHECK(wk_lower_method_call(cx, lowering, wk_span_of("forward"), &inputs, out));
    for (const wk_expression *name = owner->hooks; name; name = name->next) {
        wk_var *result;
        WK_CHECK(call_hook(cx, lowering, name, &inputs, *out, &result));
        WK_CHECK(replace_unless_none(&lowering->builder, result, out));
    }
    lowering->function->result = (*out)->type;
    return WICK_OK;
}

wick_status wk_unit_lower_hooks(wick_ctx *cx, wk_unit *unit, const wk_unit_class *owner) {
    const wk_unit_function *method = wk_unit_method(owner, wk_span_of("forward"));
    if (!method || (!owner->pre_hooks && !owner->hooks)) return WICK_OK;
    const wk_function *forward = method->function;
    wk_function *hooked;
    WK_CHECK(wk_program_add_function(cx, unit->program, NULL, forward->full_name,
                                     strlen(forward->full_name), &hooked));
    hooked->name = "forward";
    hooked->cls = owner->cls;
    hooked->arguments = forward->arguments;
    hooked->argument_count = forward->argument_count;
    owner->cls->hooked_forward = hooked;
    wk_lowering lowering = {unit, hooked, owner->file};
    return wk_lower_function(cx, &lowering, make_hooked, owner);
}
