/* Strided tensors. Every `wk_tensor **out` here is a temporary (see value.h).
 *
 * A tensor's elements always lie within its storage, its sizes and strides are not negative, and
 * the product of its non-zero sizes fits in an int64_t: whatever sets a layout checks that. */
#ifndef WK_TENSOR_H
#define WK_TENSOR_H

#include "value/dtype.h"
#include "value/storage.h"

enum {
    WK_INLINE_RANK = 5,
    /* An expanded or empty tensor with sizes up to this product can't make an operator slow. */
    WK_HARMLESS_ELEMENTS = 1 << 22
};

typedef struct wk_tensor {
    wk_cell cell;
    wick_dtype dtype;
    int rank;
    int64_t numel;
    int64_t offset;           /* in elements, as strides are */
    int64_t *sizes, *strides; /* change them only through wk_set_layout */
    wk_storage *storage;
    /* Of a quantized dtype: the tuple (scale, zero point), or (scales, zero points, axis) with two
     * tensors and an int. Otherwise None. */
    wick_value quantizer;
    int64_t inline_layout[2 * WK_INLINE_RANK];
} wk_tensor;

/* In `cell.flags`. */
enum {
    WK_CONTIGUOUS = 1,     /* row-major; wk_set_layout keeps it right */
    WK_REQUIRES_GRAD = 2,  /* only remembered: wick computes no gradients */
    WK_PARAMETER = 4,      /* it was saved as an nn.Parameter */
    WK_WRAPPED_NUMBER = 8, /* it stands for a Python number, and promotes as one */
    WK_CONJUGATED = 16,    /* a checkpoint's lazy conj and neg; operators never meet these two */
    WK_NEGATED = 32
};

static inline wk_tensor *wk_as_tensor(wick_value value) { return value.as.p; }
/* NULL for None. */
static inline wk_tensor *wk_optional_tensor(wick_value value) {
    return wk_is_none(value) ? NULL : wk_as_tensor(value);
}
static inline bool wk_is_contiguous(const wk_tensor *tensor) {
    return tensor->cell.flags & WK_CONTIGUOUS;
}
/* The first element. Write through it only to a new tensor, or after wk_tensor_write. */
static inline void *wk_data(const wk_tensor *tensor) {
    return (char *)tensor->storage->data + (size_t)tensor->offset * wk_dtype_size(tensor->dtype);
}
/* Call before changing an existing tensor's elements or layout. The VM does it for the arguments
 * that a schema marks with `!`. It may move the data. */
static inline wick_status wk_tensor_write(wick_ctx *cx, wk_tensor *tensor) {
    return wk_storage_write(cx, tensor->storage);
}

/* ---- Making ---- */

/* Row-major. */
wick_status wk_empty(wick_ctx *cx, wick_dtype dtype, int rank, const int64_t *sizes,
                     wk_tensor **out);
wick_status wk_zeros(wick_ctx *cx, wick_dtype dtype, int rank, const int64_t *sizes,
                     wk_tensor **out);
wick_status wk_empty_strided(wick_ctx *cx, wick_dtype dtype, int rank, const int64_t *sizes,
                             const int64_t *strides, wk_tensor **out);
/* With no dimensions. */
wick_status wk_scalar_tensor(wick_ctx *cx, wick_dtype dtype, wick_value number, wk_tensor **out);
/* A tensor as it is; a number as a WK_WRAPPED_NUMBER of bool, int64, float64 or complex128. */
wick_status wk_operand(wick_ctx *cx, wick_value value, wk_tensor **out);

/* Over an existing storage. NULL `strides` mean row-major, here and below. */
wick_status wk_tensor_over(wick_ctx *cx, wk_storage *storage, wick_dtype dtype, int rank,
                           const int64_t *sizes, const int64_t *strides, int64_t offset,
                           wk_tensor **out);
/* Over the storage of `base`, with its dtype and quantizer. `offset` is from the
 * storage's start. */
wick_status wk_view(wick_ctx *cx, const wk_tensor *base, int rank, const int64_t *sizes,
                    const int64_t *strides, int64_t offset, wk_tensor **out);
/* Changes a tensor in place, or leaves it as it was. The arrays may be its own. */
wick_status wk_set_layout(wick_ctx *cx, wk_tensor *tensor, wk_storage *storage, int rank,
                          const int64_t *sizes, const int64_t *strides, int64_t offset);
/* The bytes of storage that a layout needs. It fails for a layout that no tensor can have. */
wick_status wk_layout_span(wick_ctx *cx, wick_dtype dtype, int rank, const int64_t *sizes,
                           const int64_t *strides, int64_t offset, size_t *out);

/* ---- Copying (tensor_copy.c) ---- */

/* Tensor.copy_: broadcasts and converts `source`. The two may overlap. */
wick_status wk_copy_into(wick_ctx *cx, wk_tensor *target, const wk_tensor *source);
void wk_fill(wk_tensor *target, wick_value number);
/* A row-major copy in that dtype. */
wick_status wk_copy_as(wick_ctx *cx, const wk_tensor *tensor, wick_dtype dtype, wk_tensor **out);
/* The tensor itself if it is row-major and of that dtype, and otherwise such a copy. */
static inline wick_status wk_dense(wick_ctx *cx, const wk_tensor *tensor, wick_dtype dtype,
                                   wk_tensor **out) {
    if (tensor->dtype != dtype || !wk_is_contiguous(tensor))
        return wk_copy_as(cx, tensor, dtype, out);
    *out = (wk_tensor *)tensor;
    return WICK_OK;
}
/* The tensor itself, or a copy with WK_CONJUGATED and WK_NEGATED applied to its elements. */
wick_status wk_resolve_signs(wick_ctx *cx, const wk_tensor *tensor, wk_tensor **out);
/* Tensor.item: it fails unless there is exactly one element. */
wick_status wk_item(wick_ctx *cx, const wk_tensor *tensor, wick_value *out);
/* Whether the ranges of memory that their elements span have a byte in common. */
bool wk_may_overlap(const wk_tensor *a, const wk_tensor *b);

/* ---- Shapes ---- */

__attribute__((cold)) void wk_too_many_dimensions(wick_ctx *cx, size_t rank);
/* Fails above WICK_MAX_RANK, which is at most WK_MAX_RANK. */
static inline wick_status wk_expect_allowed_rank(wick_ctx *cx, size_t rank) {
    if (WK_LIKELY(rank <= WK_MAX_RANK && rank <= (size_t)cx->options[WICK_MAX_RANK]))
        return WICK_OK;
    wk_too_many_dimensions(cx, rank);
    return WICK_ELIMIT;
}

bool wk_same_sizes(const wk_tensor *a, const wk_tensor *b);
/* Makes `*rank` and `sizes`, which has WK_MAX_RANK places, their broadcast with the tensor's. */
wick_status wk_broadcast(wick_ctx *cx, int *rank, int64_t *sizes, const wk_tensor *tensor);

/* For messages, within one expression: wk_errorf(cx, code, "not %s", wk_shape(x).text). */
typedef struct wk_phrase {
    char text[160];
} wk_phrase;
/* "[2, 3]" */
wk_phrase wk_sizes_phrase(int rank, const int64_t *sizes);
static inline wk_phrase wk_shape(const wk_tensor *tensor) {
    return wk_sizes_phrase(tensor->rank, tensor->sizes);
}

/* For wk_destroy. */
void wk_tensor_destroy(wick_ctx *cx, wk_tensor *tensor);

#endif
