/* Appends instructions to a flat function, filling its tables as they need. */
#ifndef WK_ASSEMBLER_H
#define WK_ASSEMBLER_H

#include "format/bytecode.h"

/* Start from {cx, model, function}. */
typedef struct wk_assembler {
    wick_ctx *cx;
    wk_bytecode *model;
    wk_flat_function *function;
    int64_t debug_handle; /* of the instructions to come */
    int32_t registers_taken;
    wick_value known_constants, known_operators; /* None, or dicts that give their indices */
} wk_assembler;

void wk_assembler_free(wk_assembler *code);

wick_status wk_put(wk_assembler *code, wk_opcode opcode, int64_t x, int64_t n);
/* LOADC. The value is borrowed. */
wick_status wk_put_constant(wk_assembler *code, wick_value value);
/* The index of a constant, which is added unless the function has it. */
wick_status wk_constant_index(wk_assembler *code, wick_value value, int64_t *out);
/* OP, on `count` values. */
wick_status wk_put_operator(wk_assembler *code, const char *name, int64_t count);
/* OPN. */
wick_status wk_put_variadic(wk_assembler *code, const char *name, int64_t count);
/* An instruction whose X is a type. */
wick_status wk_put_typed(wk_assembler *code, wk_opcode opcode, const char *type, int64_t n);

/* The first of `count` further registers. Give them back by restoring `registers_taken`. */
int32_t wk_take_registers(wk_assembler *code, size_t count);
/* Pops `count` values into the registers from `first`, the top one last. */
wick_status wk_put_stores(wk_assembler *code, int32_t first, size_t count);
/* LOAD, MOVE or DROPR of each of those registers. */
wick_status wk_put_each(wk_assembler *code, wk_opcode opcode, int32_t first, size_t count);

/* A branch is wk_begin_branch, its first block, wk_put_else, its second, and wk_end_branch. A loop
 * is wk_begin_loop, its body, and wk_end_loop. `*open` carries what the next call needs. */
wick_status wk_begin_branch(wk_assembler *code, size_t *open);
wick_status wk_put_else(wk_assembler *code, size_t *open);
void wk_end_branch(wk_assembler *code, size_t open);
wick_status wk_begin_loop(wk_assembler *code, size_t carried, size_t *open);
wick_status wk_end_loop(wk_assembler *code, size_t open);

#endif
