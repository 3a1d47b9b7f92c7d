/* Putting elements in order. Each becomes an unsigned key that compares as the element does, so
 * that one sort and one search serve every dtype. */
#ifndef WK_OPS_MATH_ORDER_H
#define WK_OPS_MATH_ORDER_H

#include "ops/math/lines.h"

/* Every NaN has this key. */
#define WK_HIGHEST_KEY UINT64_MAX

static inline bool wk_key_is_nan(uint64_t key, wick_dtype dtype) {
    return key == WK_HIGHEST_KEY && wk_dtype_is_floating(dtype);
}

uint64_t wk_key_of_real(double number);
/* Reads a line of bools, integers or reals into a buffer for int64. */
void wk_line_keys(const wk_lines *lines, size_t line, uint64_t *keys);
/* All of a tensor's, in row-major order, as they are after conversion to that dtype. */
wick_status wk_tensor_keys(wick_ctx *cx, const wk_tensor *tensor, wick_dtype dtype, uint64_t **out);

typedef struct wk_ranked {
    uint64_t key;
    int64_t position;
} wk_ranked;

/* By rising key; equals keep their order. `spare` has room for as many. */
wick_status wk_sort_ranked(wick_ctx *cx, wk_ranked *items, wk_ranked *spare, size_t count);

/* Room for `count` items and as many spare ones. */
static inline wick_status wk_ranked_buffer(wick_ctx *cx, size_t count, wk_ranked **out) {
    return wk_scratch(cx, count, 2 * sizeof **out, out);
}

#endif
