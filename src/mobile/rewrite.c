#include "mobile/rewrite.h"

wick_status wk_keep(wk_assembler *code, const wk_analysis *old, size_t at) {
    wk_instruction instruction = old->function->instructions.items[at];
    if (wk_calls_operator(instruction.opcode)) {
        wk_call call = wk_call_at(old, at);
        return instruction.opcode == WK_BC_OPN ? wk_put_variadic(code, call.name, instruction.n)
                                               : wk_put_operator(code, call.name, call.pushed);
    }
    if (!wk_uses_type(instruction.opcode))
        return wk_put(code, instruction.opcode, instruction.x, instruction.n);
    int32_t type_count = instruction.opcode == WK_BC_ISINSTANCE ? instruction.n : 1;
    WK_CHECK(wk_put(code, instruction.opcode, (int64_t)code->function->types.count, instruction.n));
    for (int32_t i = 0; i < type_count; i++)
        WK_CHECK(WK_PUSH(code->cx, &code->function->types,
                         old->function->types.items[instruction.x + i]));
    return WICK_OK;
}

/* The release's own default where it will do, since that is what its operator expects. */
static const wk_param *default_for(const wk_call *call, size_t argument) {
    return wk_call_keeps_default(call, argument) ? &call->target->arguments[argument]
                                                 : wk_call_default(call, argument);
}

wick_status wk_put_call_with(wk_assembler *code, const wk_call *call, size_t positional) {
    for (size_t i = call->positional; i < positional; i++)
        if (!default_for(call, i)) positional = call->positional;
    size_t moved = positional == call->positional ? 0 : call->outs;
    int32_t spare = wk_take_registers(code, moved);
    WK_CHECK(wk_put_stores(code, spare, moved));
    for (size_t i = positional; i < call->positional; i++) WK_CHECK(wk_put(code, WK_BC_DROP, 0, 0));
    for (size_t i = call->positional; i < positional; i++) {
        wick_value value;
        WK_CHECK(wk_default_value(code->cx, default_for(call, i), &value));
        WK_CHECK(wk_put_constant(code, value));
    }
    WK_CHECK(wk_put_each(code, WK_BC_MOVE, spare, moved));
    return wk_put_operator(code, call->name, (int64_t)(positional + call->outs));
}

/* `starts` gets the new place of each old instruction. */
static wick_status rewrite_instructions(wk_assembler *code, const wk_analysis *old,
                                        wk_rewriter *rewrite, size_t *starts) {
    const wk_instructions *before = &old->function->instructions;
    const wk_instructions *after = &code->function->instructions;
    for (size_t at = 0; at < before->count; at++) {
        size_t mark = wk_temporaries_mark(code->cx);
        starts[at] = after->count;
        code->debug_handle = before->items[at].debug_handle;
        code->registers_taken = old->function->register_count;
        wick_status st = (wk_is_jump(before->items[at].opcode) ? wk_keep : rewrite)(code, old, at);
        wk_temporaries_release(code->cx, mark);
        WK_CHECK(st);
    }
    for (size_t at = 0; at < before->count; at++) {
        if (!wk_is_jump(before->items[at].opcode)) continue;
        size_t target = starts[(int64_t)at + before->items[at].x];
        after->items[starts[at]].x = (int32_t)((int64_t)target - (int64_t)starts[at]);
    }
    return WICK_OK;
}

/* Exchanges all but the schemas. */
static void swap_code(wk_flat_function *function, wk_flat_function *fresh) {
    wk_flat_function old = *function;
    *function = *fresh;
    function->has_schema = old.has_schema;
    function->arguments = old.arguments;
    function->results = old.results;
    *fresh = old;
    fresh->arguments = fresh->results = (wk_flat_arguments){0};
}

/* The constants only grow, so the old function and the new one can share their indices. */
static wick_status rewrite_function(wk_port *port, wk_flat_function *function,
                                    wk_rewriter *rewrite) {
    wick_ctx *cx = port->cx;
    wick_status st;
    wk_flat_function fresh = {function->name, .register_count = function->register_count};
    wk_assembler code = {cx, port->model, &fresh};
    wk_analysis old = {port, function};
    size_t *starts;
    WK_TRY(wk_analyze(&old));
    WK_TRY(WK_ARENA_NEW(cx, &old.arena, function->instructions.count, &starts));
    for (size_t i = 0; i < function->constants.count; i++)
        WK_TRY(wk_flat_add_constant(cx, &fresh, function->constants.items[i]));
    WK_TRY(rewrite_instructions(&code, &old, rewrite, starts));
    swap_code(function, &fresh);
done:
    wk_flat_function_free(cx, &fresh);
    wk_assembler_free(&code);
    wk_analysis_free(&old);
    return st;
}

wick_status wk_rewrite(wk_port *port, wk_rewriter *rewrite) {
    for (size_t i = 0; i < port->model->functions.count; i++)
        WK_CHECK(rewrite_function(port, port->model->functions.items[i], rewrite));
    return WICK_OK;
}
