#include "mobile/assembler.h"

#include <inttypes.h>
#include <string.h>

void wk_assembler_free(wk_assembler *code) {
    wk_release(code->cx, code->known_constants);
    wk_release(code->cx, code->known_operators);
}

static size_t next_place(const wk_assembler *code) { return code->function->instructions.count; }

wick_status wk_put(wk_assembler *code, wk_opcode opcode, int64_t x, int64_t n) {
    wick_ctx *cx = code->cx;
    WK_REQUIRE(n <= UINT16_MAX, WICK_EUNSUPPORTED,
               "bytecode can't give %s more than %d values, and %s needs %" PRId64,
               wk_opcodes[opcode].name, UINT16_MAX, code->function->name, n);
    WK_REQUIRE(next_place(code) < INT32_MAX / 2, WICK_ELIMIT, "%s is too long for bytecode",
               code->function->name);
    return WK_PUSH(cx, &code->function->instructions,
                   (wk_instruction){opcode, (int32_t)x, (int32_t)n, code->debug_handle});
}

/* The index that `*known` has for `key`. A new key gets `next`. */
static wick_status index_of(wick_ctx *cx, wick_value *known, wick_value key, size_t next,
                            int64_t *out) {
    if (wk_is_none(*known)) WK_CHECK(wk_dict_new(cx, known));
    const wick_value *found = wk_dict_find(*known, key);
    *out = found ? found->as.i : (int64_t)next;
    return found ? WICK_OK : wk_dict_set(cx, *known, key, wk_int(*out));
}

wick_status wk_constant_index(wk_assembler *code, wick_value value, int64_t *out) {
    size_t next = code->function->constants.count;
    *out = (int64_t)next;
    /* As keys, 0.0 would stand for -0.0, also inside a tuple. */
    if (value.tag != WICK_FLOAT && value.tag != WICK_COMPLEX && value.tag != WICK_TUPLE)
        WK_CHECK(index_of(code->cx, &code->known_constants, value, next, out));
    return *out == (int64_t)next ? wk_flat_add_constant(code->cx, code->function, value) : WICK_OK;
}

wick_status wk_put_constant(wk_assembler *code, wick_value value) {
    int64_t index;
    WK_CHECK(wk_constant_index(code, value, &index));
    return wk_put(code, WK_BC_LOADC, index, 0);
}

static wick_status put_call(wk_assembler *code, wk_opcode opcode, const char *name, int64_t count,
                            int64_t n) {
    wick_ctx *cx = code->cx;
    size_t next = code->function->operators.count;
    wk_text text = {0};
    wick_value key;
    int64_t index;
    wk_text_printf(cx, &text, "%" PRId64 " %s", count, name);
    WK_CHECK(wk_string_from_text(cx, &text, &key));
    wick_status st = index_of(cx, &code->known_operators, key, next, &index);
    wk_release(cx, key);
    WK_CHECK(st);
    if (index == (int64_t)next)
        WK_CHECK(wk_flat_add_operator(cx, code->model, code->function, name, "", count));
    return wk_put(code, opcode, index, n);
}

wick_status wk_put_operator(wk_assembler *code, const char *name, int64_t count) {
    return put_call(code, WK_BC_OP, name, count, 0);
}

wick_status wk_put_variadic(wk_assembler *code, const char *name, int64_t count) {
    return put_call(code, WK_BC_OPN, name, -1, count);
}

wick_status wk_put_typed(wk_assembler *code, wk_opcode opcode, const char *type, int64_t n) {
    WK_CHECK(wk_put(code, opcode, (int64_t)code->function->types.count, n));
    return wk_flat_add_type(code->cx, code->model, code->function, type);
}

int32_t wk_take_registers(wk_assembler *code, size_t count) {
    int32_t first = code->registers_taken + 1;
    code->registers_taken += (int32_t)count;
    code->function->register_count = WK_MAX(code->function->register_count, code->registers_taken);
    return first;
}

/* One at a time, since a STOREN after an operator says that those are its results. */
wick_status wk_put_stores(wk_assembler *code, int32_t first, size_t count) {
    while (count--) WK_CHECK(wk_put(code, WK_BC_STORE, first + (int64_t)count, 0));
    return WICK_OK;
}

wick_status wk_put_each(wk_assembler *code, wk_opcode opcode, int32_t first, size_t count) {
    for (size_t i = 0; i < count; i++) WK_CHECK(wk_put(code, opcode, first + (int64_t)i, 0));
    return WICK_OK;
}

static void jump_here(wk_assembler *code, size_t jump) {
    code->function->instructions.items[jump].x = (int32_t)(next_place(code) - jump);
}

wick_status wk_begin_branch(wk_assembler *code, size_t *open) {
    *open = next_place(code);
    return wk_put(code, WK_BC_JF, 0, 0);
}

wick_status wk_put_else(wk_assembler *code, size_t *open) {
    WK_CHECK(wk_put(code, WK_BC_JMP, 0, 0));
    jump_here(code, *open);
    *open = next_place(code) - 1;
    return WICK_OK;
}

void wk_end_branch(wk_assembler *code, size_t open) { jump_here(code, open); }

wick_status wk_begin_loop(wk_assembler *code, size_t carried, size_t *open) {
    *open = next_place(code);
    return wk_put(code, WK_BC_LOOP, 0, (int64_t)carried + 2);
}

wick_status wk_end_loop(wk_assembler *code, size_t open) {
    WK_CHECK(wk_put(code, WK_BC_JMP, (int64_t)open - (int64_t)next_place(code), 0));
    jump_here(code, open);
    return WICK_OK;
}
