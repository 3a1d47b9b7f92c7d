/* Convolution, for the operators that are written with it.
 *
 * It computes with the channels last. That puts the output channels in the vector lanes, so that
 * each weight is read once however few positions there are, and it makes the taps of a window
 * adjacent, so that they are copied in runs or not at all. */
#ifndef WK_LAYERS_CONVOLUTION_H
#define WK_LAYERS_CONVOLUTION_H

#include "ops/layers/product.h"
#include "ops/layers/window.h"

typedef struct wk_convolution {
    int rank; /* of the window: 1 to 3 */
    const wk_tensor *weight, *bias;
    int64_t stride[WK_AXES], padding[WK_AXES], dilation[WK_AXES];
    int64_t extra[WK_AXES]; /* more padding at the end; of a transposed one, more output */
    int64_t groups;
    bool transposed;
    wk_bounds bounds;
} wk_convolution;

/* Reads three `int[]`. `layer->rank` must be set. */
wick_status wk_convolution_read(wick_ctx *cx, wick_value stride, wick_value padding,
                                wick_value dilation, wk_convolution *layer);

/* Checks all but the dtypes, for an input with a batch dimension. `sizes` gets the result's. */
wick_status wk_convolution_shape(wick_ctx *cx, const wk_convolution *layer, const wk_tensor *input,
                                 wk_window *window, int64_t *sizes);

/* The input may lack its batch dimension. It uses the site's slots 0 and 1. */
wick_status wk_convolution_apply(wick_ctx *cx, wk_site *site, const wk_convolution *layer,
                                 const wk_tensor *input, wk_tensor **out);

/* ---- The ways to compute it ---- */

/* A checked convolution. Its tensors have their channels last, and the result is not empty. */
typedef struct wk_convolving {
    const wk_convolution *layer;
    wk_window window;
    const wk_tensor *input;
    const void *bias; /* dense, in the result's dtype; or NULL */
    wk_tensor *result;
} wk_convolving;

wick_status wk_convolve_forward(wick_ctx *cx, wk_site *site, const wk_convolving *task);
wick_status wk_convolve_transposed(wick_ctx *cx, wk_site *site, const wk_convolving *task);

#endif
