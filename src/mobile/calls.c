#include "mobile/calls.h"

#include <string.h>

#include "import/lite/lite.h"

static wick_status count_uses(wk_analysis *analysis) {
    const wk_flat_function *function = analysis->function;
    WK_CHECK(WK_ARENA_NEW(analysis->port->cx, &analysis->arena, function->instructions.count,
                          &analysis->uses));
    for (size_t at = 0; at < function->instructions.count; at++) {
        wk_opcode opcode = function->instructions.items[at].opcode;
        if (opcode == WK_BC_STORE || opcode == WK_BC_STOREN) continue;
        for (int32_t i = 0; i < analysis->flow.effects.items[at].pops; i++) {
            const wk_instruction *source = wk_flow_source(function, &analysis->flow, at, (size_t)i);
            if (source) analysis->uses[source - function->instructions.items]++;
        }
    }
    return WICK_OK;
}

wick_status wk_analyze(wk_analysis *analysis) {
    wk_port *port = analysis->port;
    wick_ctx *cx = port->cx;
    const wk_flat_function *function = analysis->function;
    wk_arity *arities;
    WK_CHECK(WK_ARENA_NEW(cx, &analysis->arena, function->operators.count, &analysis->histories));
    WK_CHECK(WK_ARENA_NEW(cx, &analysis->arena, function->operators.count, &arities));
    for (size_t i = 0; i < function->operators.count; i++) {
        WK_CHECK(wk_signatures_find(cx, &port->signatures, function->operators.items[i].name,
                                    &analysis->histories[i]));
        const wk_history *history = analysis->histories[i];
        arities[i] =
            history ? (wk_arity){(int32_t)history->newest->argument_count, history->result_count}
                    : (wk_arity){-1, -1};
    }
    wick_status st = wk_flow_trace(cx, port->model, function, arities, &analysis->flow);
    /* An incomplete flow has no sources, so nobody asks for their uses. */
    return st == WICK_EUNSUPPORTED ? WICK_OK : st ? st : count_uses(analysis);
}

void wk_analysis_free(wk_analysis *analysis) {
    wk_flow_free(analysis->port->cx, &analysis->flow);
    wk_arena_free(analysis->port->cx, &analysis->arena);
}

static size_t positional_count(const wk_schema *schema) {
    return schema->argument_count - wk_out_count(schema);
}

wk_call wk_call_at(const wk_analysis *analysis, size_t at) {
    wk_instruction instruction = analysis->function->instructions.items[at];
    wk_call call = {analysis, at, analysis->function->operators.items[instruction.x].name,
                    analysis->histories[instruction.x], analysis->flow.effects.items[at].pops};
    if (instruction.opcode != WK_BC_OP || !call.history || call.history->newest->variadic)
        return call;
    call.target = wk_history_nearest(call.history, analysis->port->release);
    call.target_positional = positional_count(call.target);
    call.outs = wk_out_count(call.history->newest);
    call.is_plain = (size_t)call.pushed >= call.outs;
    if (call.is_plain) call.positional = (size_t)call.pushed - call.outs;
    return call;
}

const wk_param *wk_call_default(const wk_call *call, size_t argument) {
    for (int release = WK_PYTORCH_NEWEST; release >= 0; release--) {
        const wk_schema *schema = call->history->in[release];
        if (schema && argument < positional_count(schema) &&
            schema->arguments[argument].default_text)
            return &schema->arguments[argument];
    }
    return NULL;
}

bool wk_call_keeps_default(const wk_call *call, size_t argument) {
    const char *then = call->target->arguments[argument].default_text;
    if (!then || strcmp(then, "None") != 0) return then != NULL;
    return !call->analysis->port->model->has_recent_writer ||
           strcmp(wk_call_default(call, argument)->default_text, "None") == 0;
}

wick_status wk_default_value(wick_ctx *cx, const wk_param *param, wick_value *out) {
    WK_CHECK(wk_param_default(cx, param, out));
    WK_CHECK(wk_temporary(cx, *out));
    if (out->tag != WICK_LIST) return WICK_OK;
    wk_text type = {0};
    wk_text_type(cx, &type, wk_without_optional(param->type));
    return wk_string_from_text(cx, &type, &wk_as_seq(*out)->tag);
}

wick_status wk_call_constant(const wk_call *call, size_t argument, bool *is_known,
                             wick_value *value) {
    const wk_analysis *analysis = call->analysis;
    if (argument >= call->positional) {
        const wk_param *param = wk_call_default(call, argument);
        *is_known = param != NULL;
        return param ? wk_default_value(analysis->port->cx, param, value) : WICK_OK;
    }
    const wk_instruction *source =
        wk_flow_source(analysis->function, &analysis->flow, call->at, argument);
    *is_known = source && source->opcode == WK_BC_LOADC;
    if (*is_known) *value = analysis->function->constants.items[source->x];
    return WICK_OK;
}

static bool same_scalar(wick_value a, wick_value b) {
    if (a.tag != WICK_STRING || b.tag != WICK_STRING) return wk_identical(a, b);
    const wk_string *first = wk_as_string(a), *second = wk_as_string(b);
    return first->length == second->length &&
           memcmp(first->bytes, second->bytes, first->length) == 0;
}

bool wk_same_constant(wick_value a, wick_value b) {
    if (a.tag != WICK_LIST || b.tag != WICK_LIST) return same_scalar(a, b);
    if (wk_count(a) != wk_count(b)) return false;
    for (size_t i = 0; i < wk_count(a); i++)
        if (!same_scalar(wk_items(a)[i], wk_items(b)[i])) return false;
    return true;
}

wick_status wk_call_passes(const wk_call *call, size_t argument, wick_value expected, bool *out) {
    wick_value value;
    WK_CHECK(wk_call_constant(call, argument, out, &value));
    *out = *out && wk_same_constant(value, expected);
    return WICK_OK;
}
