/* What the files of this folder share. */
#ifndef WK_TENSOR_SUPPORT_H
#define WK_TENSOR_SUPPORT_H

#include <string.h>

#include "ops/forms.h"
#include "ops/tensor/shapes.h"

/* The keyword arguments of every operator that makes a tensor. */
#define WK_OPTIONS                                                                                 \
    "*, ScalarType? dtype=None, Layout? layout=None, Device? device=None, bool? pin_memory=None"
#define WK_FORMAT_OPTION "MemoryFormat? memory_format=None"

/* Ends an operator with `call`, which makes a tensor in `&result`. */
#define WK_RETURN_RESULT(call)                                                                     \
    do {                                                                                           \
        wk_tensor *result;                                                                         \
        WK_CHECK(call);                                                                            \
        return wk_return(out, result);                                                             \
    } while (0)

static inline int64_t wk_int_or(wick_value optional, int64_t if_none) {
    return wk_is_none(optional) ? if_none : optional.as.i;
}

/* ---- Layouts under construction ---- */

typedef struct wk_geometry {
    int rank;
    int64_t offset;
    int64_t sizes[WK_MAX_RANK], strides[WK_MAX_RANK];
} wk_geometry;

/* With no dimensions yet. */
static inline void wk_geometry_start(wk_geometry *geometry, const wk_tensor *tensor) {
    geometry->rank = 0;
    geometry->offset = tensor->offset;
}
/* The caller knows that there is room. */
static inline void wk_geometry_add(wk_geometry *geometry, int64_t size, int64_t stride) {
    geometry->sizes[geometry->rank] = size;
    geometry->strides[geometry->rank++] = stride;
}
/* Adds the tensor's dimensions from `first` up to `end`. */
static inline void wk_geometry_keep(wk_geometry *geometry, const wk_tensor *tensor, int first,
                                    int end) {
    for (int axis = first; axis < end; axis++)
        wk_geometry_add(geometry, tensor->sizes[axis], tensor->strides[axis]);
}
static inline void wk_geometry_of(wk_geometry *geometry, const wk_tensor *tensor) {
    wk_geometry_start(geometry, tensor);
    wk_geometry_keep(geometry, tensor, 0, tensor->rank);
}
static inline wick_status wk_geometry_view(wick_ctx *cx, const wk_geometry *geometry,
                                           const wk_tensor *base, wk_tensor **out) {
    return wk_view(cx, base, geometry->rank, geometry->sizes, geometry->strides, geometry->offset,
                   out);
}

/* A stride that is this large is never followed, as it would leave the storage, so an overflow may
 * give any number. */
static inline int64_t wk_stride_times(int64_t stride, int64_t factor) {
    int64_t product;
    return wk_checked_mul(stride, factor, &product) ? product : 0;
}

static inline wick_status wk_check_rank_limit(wick_ctx *cx, int64_t rank) {
    WK_CHECK(wk_expect_allowed_rank(cx, (size_t)rank));
    return WICK_OK;
}
/* wk_dimension for a tensor that must have one. */
static inline wick_status wk_axis_of(wick_ctx *cx, const wk_tensor *tensor, int64_t dim, int *out) {
    WK_CHECK(wk_check_least_rank(cx, tensor, 1));
    return wk_dimension(cx, dim, tensor->rank, out);
}
/* Two lists of one length. */
wick_status wk_read_layout(wick_ctx *cx, wick_value size_list, wick_value stride_list,
                           wk_ints *sizes, wk_ints *strides);
/* The tensor itself, or a view of it with leading ones up to that rank. */
wick_status wk_with_rank(wick_ctx *cx, const wk_tensor *self, int rank, wk_tensor **out);
/* torch.atleast_1d, 2d or 3d. */
wick_status wk_at_least(wick_ctx *cx, const wk_tensor *self, int rank, wk_tensor **out);
/* A view that has the sizes of `shape`. */
static inline wick_status wk_expand_as(wick_ctx *cx, const wk_tensor *self, const wk_tensor *shape,
                                       wk_tensor **out) {
    return wk_expand(cx, self, shape->rank, shape->sizes, out);
}

/* ---- Forms of a view. Their `.data` is the operator that makes the view ---- */

wk_op_fn wk_view_copied, wk_view_in_place, wk_view_overwritten;

/* Declares `name` with the body that follows, and `name`_copy. `overload` is "" or starts with a
 * dot, and `rest` is "" or starts with a comma. */
#define WK_VIEW(id, name, overload, rest)                                                          \
    extern const wk_op wk_op_##id;                                                                 \
    WK_OP_AS(id##_copy, "aten::" name "_copy" overload "(Tensor self" rest ") -> Tensor",          \
             wk_view_copied, .data = &wk_op_##id);                                                 \
    WK_OP(id, "aten::" name overload "(Tensor(a) self" rest ") -> Tensor(a)")
#define WK_VIEW_IN_PLACE(id, base, name, rest)                                                     \
    WK_OP_AS(id, "aten::" name "(Tensor(a!) self" rest ") -> Tensor(a!)", wk_view_in_place,        \
             .data = &wk_op_##base)
/* A copy of `self` in which `src` replaces the view. */
#define WK_VIEW_SCATTER(id, base, rest)                                                            \
    WK_OP_AS(id, "aten::" #id "(Tensor self, Tensor src" rest ") -> Tensor", wk_view_overwritten,  \
             .data = &wk_op_##base)

/* Runs the in-place operator in `.data` on a copy of the first argument, whose memory format is the
 * variant. */
wk_op_fn wk_on_copy;

/* Declares `name`_ with the body that follows, and `name`, which changes a copy. */
#define WK_UPDATE(id, name, overload, format, rest)                                                \
    extern const wk_op wk_op_##id##_;                                                              \
    WK_OP_AS(id, "aten::" name overload "(Tensor self" rest ") -> Tensor", wk_on_copy,             \
             .data = &wk_op_##id##_, .variant = (format));                                         \
    WK_OP(id##_, "aten::" name "_" overload "(Tensor(a!) self" rest ") -> Tensor(a!)")

/* ---- New tensors and their elements ---- */

/* Row-major, with the dtype and quantizer of `like`. */
wick_status wk_empty_as(wick_ctx *cx, const wk_tensor *like, int rank, const int64_t *sizes,
                        wk_tensor **out);
/* A `Layout?` must be the ordinary one. */
wick_status wk_check_strided(wick_ctx *cx, wick_value layout);
/* The dtype in the WK_OPTIONS that start at `options`, after checking the others. */
wick_status wk_read_options(wick_ctx *cx, const wick_value *options, wick_dtype if_none,
                            wick_dtype *out);
/* A `ScalarType?` for a tensor that will have no quantizer. */
wick_status wk_read_plain_dtype(wick_ctx *cx, wick_value code, wick_dtype if_none, wick_dtype *out);
/* The dtype that a Python number gives a new tensor. */
wick_dtype wk_dtype_for_number(wick_value number);
wick_status wk_read_format(wick_ctx *cx, wick_value code, wk_memory_format if_none,
                           wk_memory_format *out);
/* `order` lists the dimensions, innermost first. */
wick_status wk_empty_in_order(wick_ctx *cx, wick_dtype dtype, int rank, const int64_t *sizes,
                              const int *order, wk_tensor **out);
wick_status wk_format_strides(wick_ctx *cx, int rank, const int64_t *sizes, wk_memory_format format,
                              int64_t *strides);
bool wk_is_in_format(const wk_tensor *tensor, wk_memory_format format);

/* Fills with a number that must fit the dtype, as PyTorch asks. */
wick_status wk_fill_checked(wick_ctx *cx, wk_tensor *target, wick_value number);
/* A Scalar, or a tensor with no dimensions, as such a tensor with the dtype of `like`. */
wick_status wk_element_for(wick_ctx *cx, const wk_tensor *like, wick_value value, wk_tensor **out);

/* The out= form of an operator that has one result, whose dtype must be the target's. `arguments`
 * ends in `*` or in keyword arguments. */
#define WK_EXACT_OUT(id, name, arguments)                                                          \
    WK_OP_OUT(id, "aten::" name "(" arguments ", Tensor(a!) out) -> Tensor(a!)",                   \
              .variant = WK_FORM_SAME_DTYPE)

/* The same for an operator whose positional `arguments` are followed by WK_OPTIONS. */
wk_op_fn wk_create_into_out;
#define WK_CREATE_OUT(id, name, arguments)                                                         \
    WK_OP_AS(id##_out, "aten::" name "(" arguments ", *, Tensor(a!) out) -> Tensor(a!)",           \
             wk_create_into_out, .data = &wk_op_##id)
/* The same for a range, which fills an `out` with the right number of elements, whatever its sizes.
 */
enum { WK_KEEPS_SIZES = 1 };
#define WK_RANGE_OUT(id, name, arguments)                                                          \
    WK_OP_AS(id##_out, "aten::" name "(" arguments ", *, Tensor(a!) out) -> Tensor(a!)",           \
             wk_create_into_out, .data = &wk_op_##id, .variant = WK_KEEPS_SIZES)

/* Copies one element. The constant sizes let the compiler avoid a call. */
static inline void wk_move_element(void *to, const void *from, size_t size) {
    switch (size) {
    case 1: memcpy(to, from, 1); break;
    case 2: memcpy(to, from, 2); break;
    case 4: memcpy(to, from, 4); break;
    case 8: memcpy(to, from, 8); break;
    default: memcpy(to, from, 16); break;
    }
}

#endif
