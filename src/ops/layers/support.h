/* What the layers have in common: the dtypes and layouts that they compute in, and threads. */
#ifndef WK_LAYERS_SUPPORT_H
#define WK_LAYERS_SUPPORT_H

#include "ops/tensor/shapes.h"

/* ---- Dtypes ---- */

/* The dtype that sums of products are computed in: float32, float64, int64 or complex128. It fails
 * for bool, and for the dtypes that have no arithmetic. */
wick_status wk_product_dtype(wick_ctx *cx, wick_dtype dtype, wick_dtype *out);
/* The same for an operator that takes only floating-point tensors. */
wick_status wk_floating_dtype(wick_ctx *cx, wick_dtype dtype, wick_dtype *out);

/* The tensor itself if it has that dtype, and otherwise a copy in the same order of dimensions. */
static inline wick_status wk_in_dtype(wick_ctx *cx, const wk_tensor *tensor, wick_dtype dtype,
                                      wk_tensor **out) {
    if (tensor->dtype != dtype) return wk_clone_tensor(cx, tensor, dtype, WK_PRESERVE_FORMAT, out);
    *out = (wk_tensor *)tensor;
    return WICK_OK;
}
/* As many of them as the schema has results. */
static inline wick_status wk_return_tensors(const wk_site *site, wk_tensor *const *results,
                                            wick_value *out) {
    for (size_t i = 0; i < site->schema->result_count; i++) wk_return(out + i, results[i]);
    return WICK_OK;
}
static inline wick_status wk_return_in_dtype(wick_ctx *cx, wick_value *out, const wk_tensor *result,
                                             wick_dtype dtype) {
    wk_tensor *converted;
    WK_CHECK(wk_in_dtype(cx, result, dtype, &converted));
    return wk_return(out, converted);
}

/* The elements in row-major order and that dtype; NULL for a NULL tensor. `out` is the address of
 * any pointer. */
wick_status wk_dense_data(wick_ctx *cx, const wk_tensor *tensor, wick_dtype dtype, void *out);

/* Element `at` of an array of float32 or float64. */
static inline double wk_real_at(const void *array, wick_dtype dtype, size_t at) {
    return dtype == WICK_F32 ? ((const float *)array)[at] : ((const double *)array)[at];
}
static inline void wk_set_real(void *array, wick_dtype dtype, size_t at, double value) {
    if (dtype == WICK_F32)
        ((float *)array)[at] = (float)value;
    else
        ((double *)array)[at] = value;
}

/* ---- Images: tensors of the sizes [batch, channels, ...] ---- */

/* The product of the sizes of the dimensions [first, end). */
static inline size_t wk_extent(const wk_tensor *tensor, int first, int end) {
    size_t extent = 1;
    for (int dim = first; dim < end; dim++) extent *= (size_t)tensor->sizes[dim];
    return extent;
}

/* Whether the elements lie densely in the order [batch][...][channels]. */
bool wk_has_channels_last(const wk_tensor *image);
/* A new image in that order, of any rank from 2. */
wick_status wk_empty_channels_last(wick_ctx *cx, wick_dtype dtype, int rank, const int64_t *sizes,
                                   wk_tensor **out);
/* The image itself if it is in that order and dtype, and otherwise such a copy. */
wick_status wk_to_channels_last(wick_ctx *cx, const wk_tensor *image, wick_dtype dtype,
                                wk_tensor **out);
/* As wk_dense, and quick for an image with its channels last. */
wick_status wk_to_channels_first(wick_ctx *cx, const wk_tensor *image, wick_dtype dtype,
                                 wk_tensor **out);

/* ---- Threads ---- */

/* Does the items [first, end). `thread` is below what wk_threads_for gives for the same work. */
typedef void wk_items_fn(const void *job, size_t first, size_t end, size_t thread);

/* How many threads are worth using on `count` items of about `cycles` each. */
size_t wk_threads_for(const wick_ctx *cx, size_t count, double cycles);
/* Pays for the items, divides them evenly among that many threads, and waits for those. If the call
 * is late or is cancelled meanwhile, it fails with some of them undone. */
wick_status wk_share_items(wick_ctx *cx, size_t count, double cycles, wk_items_fn *work,
                           const void *job);

#endif
