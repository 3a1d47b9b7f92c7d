/* The `batch_sizes` of a packed sequence. */
#ifndef WK_OPS_BATCH_SIZES_H
#define WK_OPS_BATCH_SIZES_H

#include "ops/op.h"

/* The rows of a sequence lie step after step. Each step has the first so many of the batch. */
typedef struct wk_steps {
    size_t count, rows, batch;
    const int64_t *sizes; /* never growing; NULL if every step has the whole batch */
} wk_steps;

/* Checks that the sizes are positive, never grow, and add up to the rows of `data`. */
wick_status wk_read_batch_sizes(wick_ctx *cx, const wk_tensor *batch_sizes, const wk_tensor *data,
                                wk_steps *out);

#endif
