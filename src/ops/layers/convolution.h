/* Convolution, for the operators that are written with it.
 *
 * It computes with the channels last. That puts the output channels in the vector lanes, so that
 * each weight is read once however few positions there are, and it makes the taps of a window
 * adjacent, so that they are copied in runs or not at all. */
#ifndef WK_LAYERS_CONVOLUTION_H
#define WK_LAYERS_CONVOLUTION_H

#include "ops/layers/batch_norm.h"
#include "ops/layers/product.h"
#include "ops/layers/window.h"
#include "ops/pack.h"

typedef struct wk_convolution {
    int rank; /* of the window: 1 to 3 */
    const wk_tensor *weight,
        *bias; /* a quantized weight counts as the float32 that it stands for */
    int64_t stride[WK_AXES], padding[WK_AXES], dilation[WK_AXES];
    int64_t extra[WK_AXES]; /* more padding at the end; of a transposed one, more output */
    int64_t groups;
    bool transposed;
    /* What is folded in, in this order. The first two may be NULL. They need float32, a batch, and
     * a convolution that is not transposed; the caller has checked their sizes. */
    const wk_batch_norm *norm;
    const wk_tensor *residual; /* to add; not for a depthwise one */
    wk_bounds bounds;
    /* The result has its channels last if that is so for the weight or for this image, which is the
     * input if it is NULL. With `any_layout` it always has. */
    const wk_tensor *layout_source;
    bool any_layout;
} wk_convolution;

#define WK_LAYOUT_ARGUMENTS "Tensor? layout_source=None, bool any_layout=False"

/* The slots of a site that a convolution packs into. */
enum { WK_SLOT_FILTERS, WK_SLOT_TRIMMED, WK_SLOT_WINOGRAD, WK_SLOT_BIAS, WK_CONVOLUTION_SLOTS };

static inline bool wk_is_depthwise(const wk_convolution *layer) {
    return layer->groups > 1 && layer->weight->sizes[0] == layer->groups &&
           layer->weight->sizes[1] == 1;
}
bool wk_convolution_keeps_channels_last(const wk_convolution *layer, const wk_tensor *input);

/* Reads three `int[]`. `layer->rank` must be set. */
wick_status wk_convolution_read(wick_ctx *cx, wick_value stride, wick_value padding,
                                wick_value dilation, wk_convolution *layer);

/* Reads the arguments of aten::convolution. */
wick_status wk_convolution_read_all(wick_ctx *cx, const wick_value *arg, wk_convolution *layer);

/* Checks all but the dtypes, for an input with a batch dimension. `sizes` gets the result's. */
wick_status wk_convolution_shape(wick_ctx *cx, const wk_convolution *layer, const wk_tensor *input,
                                 wk_window *window, int64_t *sizes);

/* The input may lack its batch dimension. */
wick_status wk_convolution_apply(wick_ctx *cx, wk_site *site, const wk_convolution *layer,
                                 const wk_tensor *input, wk_tensor **out);

/* ---- The ways to compute it ---- */

/* A checked convolution. Its tensors have their channels last, and the result is not empty. */
typedef struct wk_convolving {
    const wk_convolution *layer;
    wk_window window;
    const wk_tensor *input;
    const void *bias;      /* dense, in the result's dtype; or NULL */
    const float *residual; /* or NULL */
    wk_tensor *result;
} wk_convolving;

typedef wick_status wk_convolver(wick_ctx *cx, wk_site *site, const wk_convolving *task);
wk_convolver wk_convolve_by_product, wk_convolve_transposed;
wk_convolver wk_convolve_depthwise; /* for float32, in one or two dimensions */
wk_convolver wk_convolve_by_winograd;
bool wk_winograd_suits(wick_ctx *cx, const wk_convolving *task);

/* ---- Weights (convolution_weights.c) ---- */

/* The first settings of a request are taken. The packer's own start here. */
enum { WK_FILTER_SETTINGS = 4 };

/* Starts a request for the filters of a task, which is the packer's `user`. */
void wk_request_filters(const wk_convolving *task, wk_packer *pack, wk_pack_request *out);
/* Makes a weight's scales and zero points part of a request, in two sources or two settings. */
void wk_request_quantizer(const wk_tensor *weight, const wk_tensor **sources, int64_t *settings);
/* For that packer: the weight, dense and in the result's dtype, and the factor for each output
 * channel of a batch norm, which are NULL without one. */
wick_status wk_read_filters(wick_ctx *cx, const wk_convolving *task, wk_tensor **filters,
                            const float **scales);
/* The bias, with a batch norm folded in. */
wick_status wk_convolution_bias(wick_ctx *cx, wk_site *site, const wk_convolution *layer,
                                wick_dtype dtype, const void **out);

#endif
