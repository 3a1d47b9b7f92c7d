/* What each instruction of a function takes from the stack and puts on it.
 *
 * Tracing is also verifying. It holds a function to the shape that PyTorch's emitter gives: jumps
 * form nested branches and loops, no block reaches below its part of the stack, and a register is
 * read only where it surely has a value. */
#ifndef WK_BYTECODE_FLOW_H
#define WK_BYTECODE_FLOW_H

#include "format/bytecode.h"

/* What the caller knows of an operator, by its newest schema; -1 for what it doesn't know. */
typedef struct wk_arity {
    int32_t arguments, results;
} wk_arity;

typedef struct wk_effect {
    int32_t pops, pushes; /* of JF and LOOP: those of the whole branch or loop */
    size_t first_source;  /* in the flow's `sources` */
} wk_effect;

/* All zeros is empty. */
typedef struct wk_flow {
    WK_VECTOR(wk_effect) effects; /* one for each instruction */
    /* For each value that is popped: the instruction that made it, seen through registers; -1
     * for what only running decides; and from -2 down, the function's arguments. */
    WK_VECTOR(int32_t) sources;
    int32_t argument_count;
    int32_t register_count; /* those in use, which may be fewer than the function claims */
} wk_flow;

/* `arities` has an entry for each of the function's operators. Where a file doesn't record how many
 * arguments it pushed, this finds the PyTorch release by whose schemas the stack balances.
 *
 * It fails with WICK_EFORMAT for bad bytecode, and with WICK_EUNSUPPORTED if the fault may lie in
 * an unknown arity. Then `effects` has only the likeliest `pops` of each operator, or -1, and there
 * are no sources. */
wick_status wk_flow_trace(wick_ctx *cx, const wk_bytecode *model, const wk_flat_function *function,
                          const wk_arity *arities, wk_flow *flow);
void wk_flow_free(wick_ctx *cx, wk_flow *flow);

/* The instruction that made argument `argument` of instruction `at`, or NULL if it isn't known. */
const wk_instruction *wk_flow_source(const wk_flat_function *function, const wk_flow *flow,
                                     size_t at, size_t argument);
/* The same for a value that is one of the function's own arguments, as its schema declares it. */
const wk_flat_argument *wk_flow_argument(const wk_flat_function *function, const wk_flow *flow,
                                         size_t at, size_t argument);

#endif
