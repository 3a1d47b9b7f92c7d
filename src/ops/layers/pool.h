/* Pooling, once its arguments are checked. */
#ifndef WK_LAYERS_POOL_H
#define WK_LAYERS_POOL_H

#include "ops/layers/window.h"

typedef struct wk_pooling {
    wk_window window;
    bool adaptive; /* only the window's input and output lengths count */
    bool mean;     /* rather than the maximum */
    bool counts_padding;
    int64_t divisor; /* 0 for the number of elements */
} wk_pooling;

/* For an input with a batch dimension, and no spatial size of 0. `indices` may be NULL. */
wick_status wk_pool_images(wick_ctx *cx, const wk_pooling *pooling, const wk_tensor *input,
                           wk_tensor **values, wk_tensor **indices);

/* To these spatial sizes, which it checks: the mean, or with `indices` the maximum. */
wick_status wk_adaptive_pool(wick_ctx *cx, const wk_tensor *input, const int64_t *sizes,
                             wk_tensor **values, wk_tensor **indices);

#endif
