/* Products of float activations and int8 weights, as PyTorch's dynamic quantization takes them:
 *
 *     q = round(a / a_scale + a_zero)
 *     c = a_scale * w_scale * sum((q - a_zero) * (w - w_zero)) + bias
 *
 * The sum is exact wherever it fits in 32 bits, which it always does up to a depth of 33,025, and
 * every instruction set gives the same bits. */
#ifndef WK_KERNELS_GEMM_INT8_H
#define WK_KERNELS_GEMM_INT8_H

#include "base/checked.h"
#include "kernels/gemm.h"

/* ---- Choosing a quantization ---- */

/* real = scale * (quantized - zero_point) */
typedef struct wk_affine {
    double scale;
    int32_t zero_point;
} wk_affine;

/* The least and greatest of some numbers and zero. Both are NaN if any number is not finite. */
typedef struct wk_range {
    float low, high;
} wk_range;

typedef wk_range wk_range_fn(const float *numbers, size_t count);
extern wk_range_fn *const wk_range_int8[WK_ISA_COUNT];

/* Spreads a range over the integers from `least` to `greatest`. For NaN, the scale is NaN. */
wk_affine wk_choose_affine(wk_range range, int32_t least, int32_t greatest);

/* ---- Weights ---- */

enum { WK_INT8_GROUP = 4 }; /* steps of depth that one instruction multiplies and adds */

/* A packed matrix is a series of these, the same on every instruction set. */
typedef struct wk_int8_panel {
    float scale[WK_PANEL], bias[WK_PANEL];
    int32_t zero_point[WK_PANEL], weight_sum[WK_PANEL];
    int8_t groups[][WK_PANEL][WK_INT8_GROUP];
} wk_int8_panel;

static inline size_t wk_int8_panel_size(size_t depth) {
    return sizeof(wk_int8_panel) + wk_round_up(depth, WK_INT8_GROUP) * WK_PANEL;
}

/* Strides are in elements. */
typedef struct wk_int8_weights {
    size_t columns, depth;
    const int8_t *weights;
    size_t column_stride, depth_stride;
    const double *scales;
    const int64_t *zero_points;
    size_t affine_stride; /* 1 if each column has its own scale and zero point, otherwise 0 */
    const float *bias;    /* [columns], or NULL */
} wk_int8_weights;

/* `packed` is aligned to 64 bytes, and has room for wk_panel_count(columns) panels. */
void wk_pack_int8(const wk_int8_weights *weights, void *packed);

/* ---- Multiplying ---- */

/* Rows of activations, as the same instruction set's wk_encode_int8 leaves them. */
typedef struct wk_int8_rows {
    size_t count, depth;
    float scale;
    int32_t zero_point;
    /* The zero point and the scale were chosen for 0 to 255, and not for 0 to 127. */
    bool full_range;
    void *encoded; /* `count` times wk_int8_row_size bytes, aligned to 4 */
} wk_int8_rows;

/* An encoded row is one or two planes of bytes, and then the sum of its q - a_zero. */
static inline size_t wk_int8_plane_size(size_t depth) { return wk_round_up(depth, WK_PANEL); }
static inline size_t wk_int8_row_size(size_t depth, bool full_range) {
    return wk_int8_plane_size(depth) * (1 + full_range) + WK_PANEL;
}

/* Quantizes the dense matrix `a` into `rows->encoded`. */
typedef void wk_encode_int8_fn(const float *a, const wk_int8_rows *rows);
extern wk_encode_int8_fn *const wk_encode_int8[WK_ISA_COUNT];

typedef struct wk_int8_product {
    wk_int8_rows a;
    size_t columns;
    const void *packed;
    float *c;
    size_t c_stride;
    bool backward; /* as in wk_gemm */
} wk_int8_product;

/* Computes the columns of the panels [first_panel, end_panel). */
typedef void wk_gemm_int8_fn(const wk_int8_product *product, size_t first_panel, size_t end_panel);
extern wk_gemm_int8_fn *const wk_gemm_int8[WK_ISA_COUNT];

#endif
