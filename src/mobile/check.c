/* Finds every reason why a release's mobile runtime can't run a flat model. */
#include <inttypes.h>
#include <stdarg.h>
#include <stdio.h>
#include <string.h>

#include "format/bytes.h"
#include "import/upgrade.h"
#include "mobile/calls.h"

wick_status wk_add_reason(wick_ctx *cx, wick_value reasons, const char *kind, const char *format,
                          ...) {
    char message[1024];
    wick_value label;
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(message, sizeof message, format, arguments);
    va_end(arguments);
    WK_CHECK(wk_string_from(cx, kind, &label));
    return wk_dict_put(cx, reasons, message, label);
}

/* ---- Operators and their arguments ---- */

static wick_status check_presence(const wk_port *port, const char *name, const wk_history *history,
                                  wick_value reasons) {
    wick_ctx *cx = port->cx;
    size_t length = strlen(name);
    if (history && history->in[port->release]) return WICK_OK;
    if (!history && !wk_starts_with(name, length, "aten::") &&
        !wk_starts_with(name, length, "prim::"))
        return wk_add_reason(cx, reasons, WK_CUSTOM_OPERATOR,
                             "%s is not one of PyTorch's operators, so the app must register it",
                             name);
    for (int later = (int)port->release; history && later < WK_PYTORCH_COUNT; later++)
        if (history->in[later])
            return wk_add_reason(cx, reasons, "operator", "PyTorch %s lacks %s, which %s has",
                                 wk_port_release(port), name, wk_pytorches[later].name);
    return wk_add_reason(cx, reasons, "operator", "PyTorch %s lacks %s", wk_port_release(port),
                         name);
}

/* In a file from before `approximate`, PyTorch's upgrader of gelu supplies that. */
static bool is_old_gelu(const wk_call *call) {
    return wk_starts_with(call->name, strlen(call->name), "aten::gelu") && call->positional == 1 &&
           call->analysis->port->model->file_version < WK_NEWEST_FILE_VERSION;
}

static wick_status check_count(const wk_call *call, wick_value reasons) {
    const wk_port *port = call->analysis->port;
    const wk_bytecode *model = port->model;
    size_t given = call->positional, taken = call->target_positional;
    if (given > taken) {
        const wk_schema *newest = call->history->newest;
        return wk_add_reason(port->cx, reasons, "argument",
                             "%s is given the argument '%s', which it doesn't have in PyTorch %s",
                             call->name,
                             taken < newest->argument_count ? newest->arguments[taken].name : "?",
                             wk_port_release(port));
    }
    if (given == taken || is_old_gelu(call)) return WICK_OK;
    bool fills_defaults =
        model->version >= WK_FIRST_COUNTING_BYTECODE + (call->outs > 0) &&
        !(port->release >= WK_PYTORCH_UPGRADERS && wk_is_upgraded(model->file_version, call->name));
    while (fills_defaults && given < taken && wk_call_keeps_default(call, given)) given++;
    if (given == taken) return WICK_OK;
    return wk_add_reason(
        port->cx, reasons, "argument",
        "%s is not given the argument '%s', which PyTorch %s won't fill in rightly", call->name,
        call->target->arguments[given].name, wk_port_release(port));
}

/* PyTorch 1.8 declares a slice's bounds as optional, and yet reads them as ints. */
static uint32_t admitted_kinds(const wk_call *call, const wk_param *param) {
    bool is_slice =
        strcmp(call->name, "aten::slice.t") == 0 || strcmp(call->name, "aten::slice.str") == 0;
    if (is_slice && call->analysis->port->release == WK_PYTORCH_1_8)
        return param->kinds & ~(1u << WICK_NONE);
    return param->kinds;
}

static wick_status check_argument(const wk_call *call, size_t argument, wick_value reasons) {
    const wk_port *port = call->analysis->port;
    const wk_schema *newest = call->history->newest;
    const wk_param *then = &call->target->arguments[argument];
    const wk_param *now = argument < newest->argument_count ? &newest->arguments[argument] : then;
    uint32_t admitted = admitted_kinds(call, then);
    wick_value value;
    bool is_constant;
    WK_CHECK(wk_call_constant(call, argument, &is_constant, &value));
    uint32_t given = is_constant ? 1u << value.tag : now->kinds & ~(1u << WICK_NONE);
    /* What today's schema doesn't admit either is the model's own affair. */
    if (given & admitted || !(given & now->kinds)) return WICK_OK;
    return wk_add_reason(port->cx, reasons, "argument",
                         "%s is given %s for '%s', which PyTorch %s doesn't take there", call->name,
                         is_constant ? wk_kind_name(value) : "a value", now->name,
                         wk_port_release(port));
}

/* A backport spells the old meaning out, with the overload that takes a rounding mode. */
static wick_status check_old_division(const wk_call *call, wick_value reasons) {
    const wk_port *port = call->analysis->port;
    const wk_flat_function *function = call->analysis->function;
    if (port->release >= WK_PYTORCH_UPGRADERS || !strstr(call->name, "::div") ||
        !wk_is_upgraded(port->model->file_version, call->name))
        return WICK_OK;
    for (size_t i = 0; i < function->operators.count; i++) {
        const char *other = function->operators.items[i].name;
        if (wk_starts_with(other, strlen(other), call->name) && wk_ends_with(other, "_mode"))
            return WICK_OK;
    }
    return wk_add_reason(port->cx, reasons, "operator",
                         "in this old file %s truncates integers, which PyTorch %s doesn't do",
                         call->name, wk_port_release(port));
}

static wick_status check_call(const wk_call *call, wick_value reasons) {
    const wk_port *port = call->analysis->port;
    /* A miscounted raise still raises, if with another message. */
    if (!call->is_plain || !call->history->in[port->release] ||
        strcmp(call->name, WK_RAISE_OPERATOR) == 0)
        return WICK_OK;
    WK_CHECK(check_count(call, reasons));
    for (size_t i = 0; i < WK_MIN(call->positional, call->target_positional); i++)
        WK_CHECK(check_argument(call, i, reasons));
    if (port->model->has_recent_writer && port->release < WK_PYTORCH_FLOOR_DIVISION &&
        strstr(call->name, "aten::floor_divide"))
        return wk_add_reason(port->cx, reasons, "operator",
                             "%s rounds toward zero in PyTorch %s, where the model expects it to "
                             "round down",
                             call->name, wk_port_release(port));
    return check_old_division(call, reasons);
}

/* ---- Instructions and types ---- */

static bool has_method(const wk_bytecode *model, const char *name) {
    for (size_t i = 0; i < model->functions.count; i++) {
        const char *dot = strrchr(model->functions.items[i]->name, '.');
        if (dot && strcmp(dot + 1, name) == 0) return true;
    }
    return false;
}

static wick_status check_instruction(const wk_analysis *analysis, size_t at, wick_value reasons) {
    const wk_port *port = analysis->port;
    const wk_flat_function *function = analysis->function;
    wk_instruction instruction = function->instructions.items[at];
    if (wk_calls_operator(instruction.opcode)) {
        wk_call call = wk_call_at(analysis, at);
        return check_call(&call, reasons);
    }
    if (instruction.opcode == WK_BC_ISINSTANCE && port->release < WK_PYTORCH_IS_INSTANCE)
        return wk_add_reason(port->cx, reasons, "instruction",
                             "%s tests a value's type (ISINSTANCE), which PyTorch %s can't do",
                             function->name, wk_port_release(port));
    if (instruction.opcode == WK_BC_INTERFACE_CALL && port->release < WK_PYTORCH_INTERFACES &&
        has_method(port->model, wk_as_string(function->constants.items[instruction.x])->bytes))
        return wk_add_reason(port->cx, reasons, "instruction",
                             "%s calls a module through an interface (INTERFACE_CALL), which "
                             "PyTorch %s can't do",
                             function->name, wk_port_release(port));
    return WICK_OK;
}

static bool has_word(const char *type, const char *word) {
    for (size_t length; *type; type += length) {
        length = WK_MAX(strcspn(type, "[], "), 1);
        if (length == strlen(word) && wk_starts_with(type, length, word)) return true;
    }
    return false;
}

static wick_status check_type(const wk_port *port, const char *type, wick_value reasons) {
    static const struct {
        const char *word;
        wk_pytorch since;
    } words[] = {{"NoneType", WK_PYTORCH_NONE_TYPE},
                 {"NamedTuple", WK_PYTORCH_NAMED_TUPLES},
                 {"Union", WK_PYTORCH_COUNT}};
    for (size_t i = 0; i < WK_COUNT(words); i++)
        if (port->release < words[i].since && has_word(type, words[i].word))
            WK_CHECK(wk_add_reason(port->cx, reasons, "type", "PyTorch %s can't read the type %s",
                                   wk_port_release(port), type));
    return WICK_OK;
}

static wick_status check_types(const wk_port *port, const wk_flat_function *function,
                               wick_value reasons) {
    for (size_t i = 0; i < function->types.count; i++)
        WK_CHECK(check_type(port, function->types.items[i], reasons));
    for (size_t i = 0; i < function->arguments.count; i++)
        WK_CHECK(check_type(port, function->arguments.items[i].type, reasons));
    for (size_t i = 0; i < function->results.count; i++)
        WK_CHECK(check_type(port, function->results.items[i].type, reasons));
    return WICK_OK;
}

static wick_status check_function(wk_analysis *analysis, wick_value reasons) {
    const wk_port *port = analysis->port;
    const wk_flat_function *function = analysis->function;
    WK_CHECK(wk_analyze(analysis));
    for (size_t i = 0; i < function->operators.count; i++)
        WK_CHECK(check_presence(port, function->operators.items[i].name, analysis->histories[i],
                                reasons));
    for (size_t at = 0; at < function->instructions.count; at++) {
        size_t mark = wk_temporaries_mark(port->cx);
        wick_status st = check_instruction(analysis, at, reasons);
        wk_temporaries_release(port->cx, mark);
        WK_CHECK(st);
    }
    return check_types(port, function, reasons);
}

wick_status wk_port_check(wk_port *port, wick_value reasons) {
    const wk_bytecode *model = port->model;
    const wk_pytorch_facts *release = &wk_pytorches[port->release];
    if (model->version > release->newest_bytecode)
        WK_CHECK(wk_add_reason(port->cx, reasons, "version",
                               "the bytecode is version %" PRId64 ", and PyTorch %s reads up to %d",
                               model->version, release->name, release->newest_bytecode));
    WK_CHECK(wk_check_records(port, reasons));
    for (size_t i = 0; i < model->functions.count; i++) {
        wk_analysis analysis = {port, model->functions.items[i]};
        wick_status st = check_function(&analysis, reasons);
        wk_analysis_free(&analysis);
        WK_CHECK(st);
    }
    return WICK_OK;
}
