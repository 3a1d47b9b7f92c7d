/* The backport: what the release needs whatever the version, and then one step for each version.
 * From 9 to 8 only the container changes. Each step leaves alone what already keeps its rules. */
#include <string.h>

#include "format/bytes.h"
#include "import/upgrade.h"
#include "mobile/rewrite.h"

/* ---- 8 to 7: promoted instructions become operators again ---- */

static wick_status demote(wk_assembler *code, const wk_analysis *old, size_t at) {
    wk_instruction instruction = old->function->instructions.items[at];
    const wk_opcode_facts *facts = &wk_opcodes[instruction.opcode];
    if (!facts->promoted_from) return wk_keep(code, old, at);
    if (instruction.opcode == WK_BC_FORMAT)
        return wk_put_variadic(code, facts->promoted_from, instruction.x);
    return wk_put_operator(code, facts->promoted_from, facts->pops);
}

/* ---- For the release: the instructions, arguments and defaults that it lacks ---- */

/* A release without the exception's class would take that for the message. */
static wick_status can_leave_out(const wk_call *call, size_t argument, bool *out) {
    const wk_param *param = wk_call_default(call, argument);
    wick_value value;
    *out = strcmp(call->name, WK_RAISE_OPERATOR) == 0;
    if (*out || !param) return WICK_OK;
    WK_CHECK(wk_default_value(call->analysis->port->cx, param, &value));
    return wk_call_passes(call, argument, value, out);
}

/* The runtime fills in no defaults for its upgraders, nor for the operators that it has
 * built in. */
static bool gets_no_defaults(const wk_call *call) {
    return wk_is_upgraded(call->analysis->port->model->file_version, call->name) ||
           strcmp(call->name, WK_RAISE_OPERATOR) == 0 ||
           strcmp(call->name, "aten::to.prim_dtype") == 0;
}

static wick_status fit_call(wk_assembler *code, const wk_call *call) {
    size_t positional = call->positional;
    for (bool is_spare = true; is_spare && positional > call->target_positional;) {
        WK_CHECK(can_leave_out(call, positional - 1, &is_spare));
        positional -= is_spare;
    }
    bool needs_all = gets_no_defaults(call);
    for (size_t i = positional; i < call->target_positional; i++)
        if (needs_all || !wk_call_keeps_default(call, i)) positional = i + 1;
    return wk_put_call_with(code, call, positional);
}

/* The runtime holds an argument to its declared type, so testing for that type is true. */
static bool tests_declared_type(const wk_analysis *old, size_t at) {
    wk_instruction test = old->function->instructions.items[at];
    const wk_flat_argument *argument = wk_flow_argument(old->function, &old->flow, at, 0);
    for (int32_t i = 0; argument && i < test.n; i++)
        if (strcmp(old->function->types.items[test.x + i], argument->type) == 0) return true;
    return false;
}

static bool asks_linear_for_bias(const wk_analysis *old, size_t at) {
    const wk_flat_function *function = old->function;
    wk_instruction call = function->instructions.items[at];
    const wk_instruction *source = wk_flow_source(function, &old->flow, at, 0);
    return call.n == 1 && wk_string_is(function->constants.items[call.x], "bias") && source &&
           source->opcode == WK_BC_CREATE_OBJECT &&
           wk_ends_with(function->types.items[source->x], ".quantized.LinearPackedParamsBase");
}

static wick_status put_unpacked_bias(wk_assembler *code) {
    int32_t weight = wk_take_registers(code, 2);
    WK_CHECK(wk_put_operator(code, "quantized::linear_unpack", 1));
    WK_CHECK(wk_put(code, WK_BC_STOREN, weight, 2));
    WK_CHECK(wk_put(code, WK_BC_DROPR, weight, 0));
    return wk_put(code, WK_BC_MOVE, weight + 1, 0);
}

static wick_status fit_release(wk_assembler *code, const wk_analysis *old, size_t at) {
    wk_instruction instruction = old->function->instructions.items[at];
    wk_pytorch release = old->port->release;
    if (instruction.opcode == WK_BC_NAMED_TUPLE_CONSTRUCT && release < WK_PYTORCH_NAMED_TUPLES)
        return wk_put(code, WK_BC_TUPLE_CONSTRUCT, instruction.n, 0);
    if (instruction.opcode == WK_BC_ISINSTANCE && release < WK_PYTORCH_IS_INSTANCE &&
        tests_declared_type(old, at)) {
        WK_CHECK(wk_put(code, WK_BC_DROP, 0, 0));
        return wk_put_constant(code, wk_bool(true));
    }
    if (instruction.opcode == WK_BC_INTERFACE_CALL && release < WK_PYTORCH_LINEAR_BIAS &&
        asks_linear_for_bias(old, at))
        return put_unpacked_bias(code);
    if (instruction.opcode != WK_BC_OP) return wk_keep(code, old, at);
    wk_call call = wk_call_at(old, at);
    return call.is_plain ? fit_call(code, &call) : wk_keep(code, old, at);
}

/* ---- 7 to 6: an operator with outs is given all of its arguments ---- */

static wick_status refuse_unknown(const wk_call *call, int version) {
    return wk_errorf(call->analysis->port->cx, WICK_EUNSUPPORTED,
                     "version %d needs the signature of %s, which is not an operator of any "
                     "PyTorch that wick knows; the lowest version for this model is %d",
                     version, call->name, version + 1);
}

static wick_status push_defaults_before_outs(wk_assembler *code, const wk_analysis *old,
                                             size_t at) {
    if (old->function->instructions.items[at].opcode != WK_BC_OP) return wk_keep(code, old, at);
    wk_call call = wk_call_at(old, at);
    const char *overload = strrchr(call.name, '.');
    if (!call.history && overload && strstr(overload, "out") &&
        old->port->model->version > WK_FIRST_COUNTING_BYTECODE)
        return refuse_unknown(&call, WK_FIRST_COUNTING_BYTECODE);
    if (!call.is_plain || !call.outs) return wk_keep(code, old, at);
    return wk_put_call_with(code, &call, WK_MAX(call.positional, call.target_positional));
}

/* ---- 6 to 5: so is every operator, since the count is no longer recorded ---- */

static wick_status push_all_defaults(wk_assembler *code, const wk_analysis *old, size_t at) {
    if (old->function->instructions.items[at].opcode != WK_BC_OP) return wk_keep(code, old, at);
    wk_call call = wk_call_at(old, at);
    if (!call.history && old->port->model->version >= WK_FIRST_COUNTING_BYTECODE)
        return refuse_unknown(&call, WK_FIRST_COUNTING_BYTECODE - 1);
    if (!call.is_plain) return wk_keep(code, old, at);
    old->port->has_surplus_arguments |= call.positional > call.target_positional;
    return wk_put_call_with(code, &call, WK_MAX(call.positional, call.target_positional));
}

/* ---- 5 to 4: the writer moves the tensors, and PyTorch 1.8 spells one type differently ---- */

static wick_status respell_none(wk_port *port, const char **type) {
    static const char spelling[] = "NoneType";
    wk_text text = {0};
    const char *at = *type;
    for (size_t length; *at; at += length) {
        length = WK_MAX(strcspn(at, "[], "), 1);
        bool is_none = length == strlen(spelling) && wk_starts_with(at, length, spelling);
        wk_text_add(port->cx, &text, at, is_none ? strlen("None") : length);
    }
    wick_status st = text.status;
    if (!st)
        st = wk_arena_text(port->cx, &port->model->arena, wk_text_string(&text), text.length, type);
    wk_text_free(port->cx, &text);
    return st;
}

static wick_status respell_types(wk_port *port, wk_flat_function *function) {
    for (size_t i = 0; i < function->types.count; i++)
        WK_CHECK(respell_none(port, &function->types.items[i]));
    for (size_t i = 0; i < function->arguments.count; i++)
        WK_CHECK(respell_none(port, &function->arguments.items[i].type));
    for (size_t i = 0; i < function->results.count; i++)
        WK_CHECK(respell_none(port, &function->results.items[i].type));
    return WICK_OK;
}

wick_status wk_port_to(wk_port *port, int64_t version) {
    wk_bytecode *model = port->model;
    if (version < WK_FIRST_PROMOTING_BYTECODE) WK_CHECK(wk_rewrite(port, demote));
    WK_CHECK(wk_rewrite(port, wk_use_equivalents));
    WK_CHECK(wk_port_records(port));
    WK_CHECK(wk_rewrite(port, fit_release));
    if (version <= WK_FIRST_COUNTING_BYTECODE)
        WK_CHECK(wk_rewrite(port, push_defaults_before_outs));
    if (version < WK_FIRST_COUNTING_BYTECODE) WK_CHECK(wk_rewrite(port, push_all_defaults));
    for (size_t i = 0; port->release < WK_PYTORCH_NONE_TYPE && i < model->functions.count; i++)
        WK_CHECK(respell_types(port, model->functions.items[i]));
    model->version = version;
    return WICK_OK;
}
