/* Matrix products on plain pointers, in each of the dtypes that wk_product_dtype gives. */
#ifndef WK_LAYERS_PRODUCT_H
#define WK_LAYERS_PRODUCT_H

#include <math.h>

#include "kernels/gemm.h"
#include "ops/layers/support.h"

/* The right-hand factor of a product, before it is packed. Strides are in elements. */
typedef struct wk_factor {
    wick_dtype dtype;
    const void *data;
    size_t depth, columns;
    size_t depth_stride, column_stride;
} wk_factor;

/* Its columns once it is packed. */
static inline size_t wk_factor_width(const wk_factor *factor) {
    return factor->dtype == WICK_F32 ? wk_round_up(factor->columns, WK_PANEL) : factor->columns;
}
/* The bytes of `count` packed factors of this dtype and these sizes. Each is aligned. */
wick_status wk_factor_size(wick_ctx *cx, const wk_factor *factor, size_t count, size_t *out);
/* Packs it as the rows from `first` on of a factor that is `total_depth` deep. */
void wk_factor_pack_rows(const wk_factor *factor, size_t first, size_t total_depth, void *packed);
static inline void wk_factor_pack(const wk_factor *factor, void *packed) {
    wk_factor_pack_rows(factor, 0, factor->depth, packed);
}

/* Bounds for the results of a layer, which is how it applies relu, relu6 and hardtanh. */
typedef struct wk_bounds {
    bool apply;
    double low, high;
} wk_bounds;

/* From the arguments (min, max), each a number or None. */
static inline wk_bounds wk_bounds_of(const wick_value *pair) {
    return (wk_bounds){!wk_is_none(pair[0]) || !wk_is_none(pair[1]),
                       wk_is_none(pair[0]) ? -INFINITY : wk_to_double(pair[0]),
                       wk_is_none(pair[1]) ? INFINITY : wk_to_double(pair[1])};
}
static inline float wk_lower_bound(const wk_bounds *b) {
    return b->apply ? (float)b->low : -INFINITY;
}
static inline float wk_upper_bound(const wk_bounds *b) {
    return b->apply ? (float)b->high : INFINITY;
}

/* As wk_gemm. Only floating-point products have bounds. */
typedef struct wk_product {
    wick_dtype dtype;
    size_t rows, columns, depth;
    const void *a;
    size_t a_stride;
    const void *packed, *bias;
    void *c;
    size_t c_stride;
    bool accumulate;
    bool one_run; /* quicker than wk_gemm's `in_runs`, and less exact */
    wk_bounds bounds;
} wk_product;

/* Roughly what a product takes, for wk_share_items. */
static inline double wk_product_cycles(size_t rows, size_t columns, size_t depth) {
    return (double)WK_MAX(rows, 2) * (double)wk_panel_count(columns) * (double)depth;
}

/* Computes the columns of the panels [first_panel, end_panel), on this thread. */
void wk_product_panels(wk_isa isa, const wk_product *product, size_t first_panel, size_t end_panel);
static inline void wk_product_alone(wk_isa isa, const wk_product *product) {
    wk_product_panels(isa, product, 0, wk_panel_count(product->columns));
}
/* Computes all of it, on as many threads as it is worth. */
wick_status wk_product_run(wick_ctx *cx, const wk_product *product);

#endif
