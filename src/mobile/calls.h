/* The operator calls of a flat function, seen against the signatures. */
#ifndef WK_CALLS_H
#define WK_CALLS_H

#include "mobile/port.h"

#define WK_RAISE_OPERATOR "prim::RaiseException"

/* Start from {port, function}. */
typedef struct wk_analysis {
    wk_port *port;
    const wk_flat_function *function;
    wk_flow flow;
    const wk_history **histories; /* for each entry of the operator table */
    size_t
        *uses; /* for each instruction: how often its result is given to anything but a register */
    wk_arena arena;
} wk_analysis;

/* Fails for bad bytecode. Operators that no release has only make the flow less complete. */
wick_status wk_analyze(wk_analysis *analysis);
void wk_analysis_free(wk_analysis *analysis);

/* One OP or OPN. Its positional arguments are on the stack, and above them its outs. */
typedef struct wk_call {
    const wk_analysis *analysis;
    size_t at;
    const char *name;
    const wk_history *history; /* NULL if no release has the operator */
    int32_t pushed;            /* -1 if that isn't known */
    /* Whether it is an OP of a known operator with a fixed list of arguments. Only then are the
     * fields below set. */
    bool is_plain;
    size_t positional, outs;
    const wk_schema *target; /* in the port's release, or the nearest that has it */
    size_t target_positional;
} wk_call;

wk_call wk_call_at(const wk_analysis *analysis, size_t at);

/* Whether a positional argument is known to be a constant, which may be a default that wasn't
 * pushed. `*value` is then borrowed, or a temporary. */
wick_status wk_call_constant(const wk_call *call, size_t argument, bool *is_known,
                             wick_value *value);
/* The latest default that any release gave a positional argument, or NULL. */
const wk_param *wk_call_default(const wk_call *call, size_t argument);
/* Whether the release would fill in what the model's writer did: `randint` once had no default
 * dtype, and made floats. */
bool wk_call_keeps_default(const wk_call *call, size_t argument);
/* The value of such a default, as a temporary. A list has its type for a tag. */
wick_status wk_default_value(wick_ctx *cx, const wk_param *param, wick_value *out);
/* Whether the argument is known to equal `expected`, a number, string, None or list of those. */
wick_status wk_call_passes(const wk_call *call, size_t argument, wick_value expected, bool *out);
bool wk_same_constant(wick_value a, wick_value b);

#endif
