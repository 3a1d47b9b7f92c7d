/* The same elements with other sizes, or the same bytes with another dtype. */
#include "ops/math/dtypes.h"
#include "ops/tensor/support.h"

/* Gives `shape` these sizes, with a -1 replaced so that there are `count` elements. */
static wick_status resolve_sizes(wick_ctx *cx, int rank, const int64_t *sizes, int64_t count,
                                 wk_geometry *shape) {
    int64_t known = 1;
    int open = -1;
    bool valid = true, empty = false;
    for (int axis = 0; axis < rank; axis++) {
        int64_t size = shape->sizes[axis] = sizes[axis];
        if (size == -1 && open < 0)
            open = axis;
        else if (size == 0)
            empty = true;
        else
            valid = valid && size > 0 && wk_checked_mul(known, size, &known);
    }
    valid = valid && (open < 0 ? count == (empty ? 0 : known) : !empty && count % known == 0);
    WK_REQUIRE(valid, WICK_ESHAPE, "shape %s is invalid for %" PRId64 " element%s",
               wk_sizes_phrase(rank, sizes).text, count, wk_plural((size_t)count));
    if (open >= 0) shape->sizes[open] = count / known;
    shape->rank = rank;
    return WICK_OK;
}

/* Finds the strides that show a tensor, which isn't empty, with the sizes of `view`. Each run of
 * its dimensions that is evenly spaced in memory must become a whole number of new ones. */
static bool find_strides(const wk_tensor *self, wk_geometry *view) {
    int next = view->rank - 1;
    for (int axis = self->rank - 1; axis >= 0;) {
        int64_t spacing = self->strides[axis], run = self->sizes[axis--];
        while (axis >= 0 &&
               (self->sizes[axis] == 1 || self->strides[axis] == wk_stride_times(spacing, run)))
            run *= self->sizes[axis--];
        int64_t covered = 1;
        for (; next >= 0 && (covered < run || view->sizes[next] == 1); next--) {
            view->strides[next] = wk_stride_times(spacing, covered);
            covered *= view->sizes[next];
        }
        if (covered != run) return false;
    }
    return next < 0;
}

static wick_status reshape(wick_ctx *cx, const wk_tensor *self, int rank, const int64_t *sizes,
                           bool may_copy, wk_tensor **out) {
    wk_geometry view;
    wk_geometry_start(&view, self);
    WK_CHECK(resolve_sizes(cx, rank, sizes, self->numel, &view));
    if (wk_is_contiguous(self) || self->numel == 0)
        return wk_view(cx, self, rank, view.sizes, NULL, self->offset, out);
    if (find_strides(self, &view)) return wk_geometry_view(cx, &view, self, out);
    WK_REQUIRE(may_copy, WICK_ESHAPE,
               "a tensor with sizes %s and strides %s has no view with sizes %s; use reshape",
               wk_shape(self).text, wk_sizes_phrase(self->rank, self->strides).text,
               wk_sizes_phrase(rank, sizes).text);
    WK_CHECK(wk_clone_tensor(cx, self, self->dtype, WK_ROW_MAJOR, out));
    return wk_set_layout(cx, *out, (*out)->storage, rank, view.sizes, NULL, 0);
}

wick_status wk_reshape(wick_ctx *cx, const wk_tensor *self, int rank, const int64_t *sizes,
                       wk_tensor **out) {
    return reshape(cx, self, rank, sizes, true, out);
}

wick_status wk_flatten(wick_ctx *cx, const wk_tensor *self, int64_t first, int64_t last,
                       wk_tensor **out) {
    int from, to, rank = 0;
    WK_CHECK(wk_dimension(cx, first, self->rank, &from));
    WK_CHECK(wk_dimension(cx, last, self->rank, &to));
    WK_REQUIRE(from <= to, WICK_EVALUE, "start_dim %d comes after end_dim %d", from, to);
    if (self->rank == 0) return wk_unsqueeze(cx, self, 0, out);
    if (from == to) return wk_with_rank(cx, self, self->rank, out);
    int64_t sizes[WK_MAX_RANK] = {0};
    for (int axis = 0; axis < self->rank; axis++) {
        if (axis > from && axis <= to)
            sizes[from] *= self->sizes[axis];
        else
            sizes[rank++] = self->sizes[axis];
    }
    return wk_reshape(cx, self, rank, sizes, out);
}

enum { ONLY_VIEW, MAY_COPY };

/* To the sizes in a list, or to those of a tensor. */
static wick_status change_shape(WK_OP_PARAMETERS) {
    const wk_tensor *self = wk_as_tensor(arg[0]);
    bool may_copy = site->op->variant == MAY_COPY;
    if (arg[1].tag == WICK_TENSOR) {
        const wk_tensor *other = wk_as_tensor(arg[1]);
        WK_RETURN_RESULT(reshape(cx, self, other->rank, other->sizes, may_copy, &result));
    }
    wk_ints sizes;
    WK_CHECK(wk_read_ints(cx, arg[1], &sizes));
    WK_RETURN_RESULT(reshape(cx, self, sizes.count, sizes.items, may_copy, &result));
}

WK_OP_AS(view, "aten::view(Tensor(a) self, SymInt[] size) -> Tensor(a)", change_shape);
WK_OP_AS(view_as, "aten::view_as(Tensor(a) self, Tensor other) -> Tensor(a)", change_shape);
WK_OP_AS(unsafe_view, "aten::_unsafe_view(Tensor(a) self, SymInt[] size) -> Tensor(a)",
         change_shape);
WK_OP_AS(reshape, "aten::reshape(Tensor(a) self, SymInt[] shape) -> Tensor(a)", change_shape,
         .variant = MAY_COPY);
WK_OP_AS(reshape_as, "aten::reshape_as(Tensor(a) self, Tensor other) -> Tensor(a)", change_shape,
         .variant = MAY_COPY);
WK_OP_AS(view_copy, "aten::view_copy(Tensor self, SymInt[] size) -> Tensor", wk_view_copied,
         .data = &wk_op_reshape);
WK_OP_AS(reshape_copy, "aten::_reshape_copy(Tensor self, SymInt[] size) -> Tensor", wk_view_copied,
         .data = &wk_op_reshape);

WK_OP(flatten,
      "aten::flatten.using_ints(Tensor(a) self, int start_dim=0, int end_dim=-1) -> Tensor(a)") {
    WK_RETURN_RESULT(wk_flatten(cx, wk_as_tensor(arg[0]), arg[1].as.i, arg[2].as.i, &result));
}

WK_OP(ravel, "aten::ravel(Tensor(a) self) -> Tensor(a)") {
    wk_tensor *self = wk_as_tensor(arg[0]);
    WK_CHECK(wk_dense(cx, self, self->dtype, &self));
    WK_RETURN_RESULT(wk_reshape(cx, self, 1, &self->numel, &result));
}

WK_OP(unflatten, "aten::unflatten.int(Tensor(a) self, int dim, SymInt[] sizes) -> Tensor(a)") {
    const wk_tensor *self = wk_as_tensor(arg[0]);
    int axis;
    wk_ints sizes;
    wk_geometry parts, whole;
    WK_CHECK(wk_axis_of(cx, self, arg[1].as.i, &axis));
    WK_CHECK(wk_read_ints(cx, arg[2], &sizes));
    WK_REQUIRE(sizes.count > 0, WICK_EVALUE, "the list of sizes is empty");
    WK_CHECK(wk_check_rank_limit(cx, self->rank + sizes.count - 1));
    WK_CHECK(resolve_sizes(cx, sizes.count, sizes.items, self->sizes[axis], &parts));
    wk_geometry_start(&whole, self);
    wk_geometry_keep(&whole, self, 0, axis);
    for (int part = 0; part < parts.rank; part++) wk_geometry_add(&whole, parts.sizes[part], 0);
    wk_geometry_keep(&whole, self, axis + 1, self->rank);
    WK_RETURN_RESULT(wk_reshape(cx, self, whole.rank, whole.sizes, &result));
}

/* ---- Other dtypes ---- */

/* Counts the offset, and the strides of the first `axes` dimensions, in elements of `to`. */
static wick_status rescale(wick_ctx *cx, const wk_tensor *self, wick_dtype to, int axes,
                           wk_geometry *view) {
    int64_t old_size = (int64_t)wk_dtype_size(self->dtype), new_size = (int64_t)wk_dtype_size(to);
    for (int axis = -1; axis < axes; axis++) {
        int64_t *count = axis < 0 ? &view->offset : &view->strides[axis];
        int64_t bytes = wk_stride_times(*count, old_size);
        WK_REQUIRE(bytes % new_size == 0, WICK_ESHAPE,
                   "to view %s as %s, the offset %" PRId64
                   " and the outer strides of %s must be multiples of %" PRId64,
                   wk_dtype_name(self->dtype), wk_dtype_name(to), self->offset,
                   wk_sizes_phrase(self->rank, self->strides).text, new_size / old_size);
        *count = bytes / new_size;
    }
    return WICK_OK;
}

static wick_status reinterpret(wick_ctx *cx, const wk_tensor *self, wick_dtype dtype,
                               const wk_geometry *view, wk_tensor **out) {
    WK_REQUIRE((uintptr_t)self->storage->data % wk_dtype_alignment(dtype) == 0, WICK_EUNSUPPORTED,
               "the tensor's memory is not aligned for %s; clone it first", wk_dtype_name(dtype));
    return wk_tensor_over(cx, self->storage, dtype, view->rank, view->sizes, view->strides,
                          view->offset, out);
}

WK_VIEW(view_dtype, "view", ".dtype", ", ScalarType dtype") {
    const wk_tensor *self = wk_as_tensor(arg[0]);
    wick_dtype dtype;
    WK_CHECK(wk_read_plain_dtype(cx, arg[1], self->dtype, &dtype));
    wk_geometry view;
    wk_geometry_of(&view, self);
    int64_t old_size = (int64_t)wk_dtype_size(self->dtype),
            new_size = (int64_t)wk_dtype_size(dtype);
    if (old_size != new_size) {
        int last = self->rank - 1;
        int64_t bytes;
        WK_REQUIRE(last >= 0 && self->strides[last] == 1 &&
                       wk_checked_mul(self->sizes[last], old_size, &bytes) && bytes % new_size == 0,
                   WICK_ESHAPE,
                   "to view %s as %s, the last dimension must be dense and hold whole elements, "
                   "but the sizes are %s and the strides %s",
                   wk_dtype_name(self->dtype), wk_dtype_name(dtype), wk_shape(self).text,
                   wk_sizes_phrase(self->rank, self->strides).text);
        view.sizes[last] = bytes / new_size;
        WK_CHECK(rescale(cx, self, dtype, last, &view));
    }
    WK_RETURN_RESULT(reinterpret(cx, self, dtype, &view, &result));
}

wick_status wk_view_as_real(wick_ctx *cx, const wk_tensor *self, wk_tensor **out) {
    if (!wk_dtype_is_complex(self->dtype)) return wk_bad_dtype(cx, self->dtype);
    WK_CHECK(wk_check_rank_limit(cx, self->rank + 1));
    wick_dtype dtype = wk_real_dtype(self->dtype);
    wk_geometry view;
    wk_geometry_of(&view, self);
    WK_CHECK(rescale(cx, self, dtype, self->rank, &view));
    wk_geometry_add(&view, 2, 1);
    return reinterpret(cx, self, dtype, &view, out);
}

wick_status wk_view_as_complex(wick_ctx *cx, const wk_tensor *self, wk_tensor **out) {
    if (self->dtype < WICK_F16 || self->dtype > WICK_F64) return wk_bad_dtype(cx, self->dtype);
    int last = self->rank - 1;
    WK_REQUIRE(last >= 0 && self->sizes[last] == 2 && self->strides[last] == 1, WICK_ESHAPE,
               "the last dimension must have size 2 and stride 1, but the sizes are %s and the "
               "strides %s",
               wk_shape(self).text, wk_sizes_phrase(self->rank, self->strides).text);
    wick_dtype dtype = wk_complex_dtype(self->dtype);
    wk_geometry view;
    wk_geometry_of(&view, self);
    view.rank = last;
    for (int axis = 0; axis < last; axis++)
        if (view.sizes[axis] == 1) view.strides[axis] &= ~(int64_t)1;
    WK_CHECK(rescale(cx, self, dtype, last, &view));
    return reinterpret(cx, self, dtype, &view, out);
}

WK_VIEW(view_as_real, "view_as_real", "", "") {
    WK_RETURN_RESULT(wk_view_as_real(cx, wk_as_tensor(arg[0]), &result));
}

WK_VIEW(view_as_complex, "view_as_complex", "", "") {
    WK_RETURN_RESULT(wk_view_as_complex(cx, wk_as_tensor(arg[0]), &result));
}

enum { REAL_PART, IMAGINARY_PART };

static wick_status complex_part(WK_OP_PARAMETERS) {
    wk_tensor *self = wk_as_tensor(arg[0]);
    if (site->op->variant == REAL_PART && !wk_dtype_is_complex(self->dtype))
        return wk_return(out, self);
    WK_CHECK(wk_view_as_real(cx, self, &self));
    WK_RETURN_RESULT(wk_select(cx, self, -1, site->op->variant, &result));
}

WK_OP_AS(real, "aten::real(Tensor(a) self) -> Tensor(a)", complex_part, .variant = REAL_PART);
WK_OP_AS(imag, "aten::imag(Tensor(a) self) -> Tensor(a)", complex_part, .variant = IMAGINARY_PART);
