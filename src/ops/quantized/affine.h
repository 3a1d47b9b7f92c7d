/* Quantized tensors. Results are temporaries. */
#ifndef WK_OPS_QUANTIZED_AFFINE_H
#define WK_OPS_QUANTIZED_AFFINE_H

#include "kernels/gemm_int8.h"
#include "ops/op.h"

/* The items of a tensor's `quantizer`. */
enum { WK_QUANTIZER_SCALE, WK_QUANTIZER_ZERO_POINT, WK_QUANTIZER_AXIS };

/* Of a tensor that has a quantizer. */
static inline bool wk_is_per_channel(const wk_tensor *tensor) {
    return wk_count(tensor->quantizer) > WK_QUANTIZER_AXIS;
}

static inline bool wk_has_fractional_zeros(wick_value quantizer) {
    wick_value zeros = wk_items(quantizer)[WK_QUANTIZER_ZERO_POINT];
    return zeros.tag == WICK_TENSOR && !wk_dtype_is_integral(wk_as_tensor(zeros)->dtype);
}

/* The scales and zero points of a tensor: `count` of each, along `axis`, or one of each for all. */
typedef struct wk_channels {
    const double *scales;
    const int64_t *zero_points;
    int64_t count;
    int axis;               /* -1 for one of each */
    const float *fractions; /* an embedding's zero points are these instead */
} wk_channels;

/* Checks them against the tensor's sizes. They last as long as the quantizer and
 * the temporaries. */
wick_status wk_read_any_channels(wick_ctx *cx, const wk_tensor *tensor, wick_value quantizer,
                                 wk_channels *out);
/* The same, but the zero points must be integers. */
wick_status wk_read_channels(wick_ctx *cx, const wk_tensor *tensor, wick_value quantizer,
                             wk_channels *out);

/* The affine map that spreads a float32 tensor's range over the given integers. */
wick_status wk_fit_affine(wick_ctx *cx, const wk_tensor *tensor, int32_t least, int32_t greatest,
                          wk_affine *out);
/* The stored integers that stand for a float32 tensor, as a plain int8, uint8 or int32 one. */
wick_status wk_quantized_integers(wick_ctx *cx, const wk_tensor *tensor,
                                  const wk_channels *channels, wick_dtype dtype, wk_tensor **out);
/* The float32 numbers that a quantized tensor stands for. */
wick_status wk_dequantize(wick_ctx *cx, const wk_tensor *tensor, wk_tensor **out);

#endif
