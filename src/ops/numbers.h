/* Single numbers, for operators of any family. */
#ifndef WK_OPS_NUMBERS_H
#define WK_OPS_NUMBERS_H

#include "ops/op.h"

#define WK_PI 3.14159265358979323846

static inline uint64_t wk_magnitude(int64_t number) {
    return number < 0 ? -(uint64_t)number : (uint64_t)number;
}

static inline uint64_t wk_common_divisor(int64_t first, int64_t second) {
    uint64_t a = wk_magnitude(first), b = wk_magnitude(second);
    while (b) {
        uint64_t rest = a % b;
        a = b;
        b = rest;
    }
    return a;
}

/* A number itself, or a tensor's only element as a temporary. */
static inline wick_status wk_read_number(wick_ctx *cx, wick_value value, wick_value *out) {
    *out = value;
    if (value.tag != WICK_TENSOR) return WICK_OK;
    WK_CHECK(wk_item(cx, wk_as_tensor(value), out));
    return wk_is_cell(*out) ? wk_temporary(cx, *out) : WICK_OK;
}

/* The same where a tensor must have no dimensions. `name` is for the message. */
static inline wick_status wk_read_scalar(wick_ctx *cx, wick_value value, const char *name,
                                         wick_value *out) {
    if (value.tag == WICK_TENSOR) WK_CHECK(wk_expect_rank(cx, wk_as_tensor(value), name, 0));
    return wk_read_number(cx, value, out);
}

#endif
