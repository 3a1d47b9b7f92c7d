/* softmax(scale * query * key^T + mask) * value, a few rows at a time, so that the scores of a
 * long sequence never exist all at once. */
#ifndef WK_LAYERS_ATTENTION_H
#define WK_LAYERS_ATTENTION_H

#include "ops/layers/rows.h"

/* Checked. All tensors are of one dtype, float32 or float64, and their batch dimensions go with
 * the result's as wk_matrix_at says. All but the key and the value have dense rows. */
typedef struct wk_attention {
    const wk_tensor *query, *key, *value;
    const wk_tensor *mask;    /* NULL, or with a row for each query */
    const wk_tensor *dropout; /* NULL, or a factor for each probability */
    double scale;
    bool causal;
    wk_softmax_kind softmax;
    wk_tensor *result;
    wk_tensor *probabilities; /* NULL if they are not wanted, as with `causal` they can't be */
} wk_attention;

wick_status wk_attend(wick_ctx *cx, const wk_attention *attention);

/* A mask to add: minus infinity where a bool mask is `blocked`, and 0 elsewhere. */
wick_status wk_additive_mask(wick_ctx *cx, const wk_tensor *mask, bool blocked, wick_dtype dtype,
                             wk_tensor **out);

#endif
