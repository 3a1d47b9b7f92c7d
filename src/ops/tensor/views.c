/* Views that pick out some of a tensor's elements, or repeat them. */
#include "ops/tensor/support.h"

/* Only an empty view can start so far out that the offset overflows, and there it has no use. */
static inline void advance(wk_geometry *geometry, int64_t steps, int64_t stride) {
    int64_t offset;
    if (wk_checked_add(geometry->offset, wk_stride_times(stride, steps), &offset))
        geometry->offset = offset;
}

static inline int64_t clamp_bound(int64_t bound, int64_t size) {
    return bound < 0 ? WK_MAX(bound + size, 0) : WK_MIN(bound, size);
}

wick_status wk_select(wick_ctx *cx, const wk_tensor *self, int64_t dim, int64_t index,
                      wk_tensor **out) {
    int axis;
    WK_CHECK(wk_axis_of(cx, self, dim, &axis));
    int64_t size = self->sizes[axis];
    WK_REQUIRE(index >= -size && index < size, WICK_EVALUE,
               "index %" PRId64 " is out of range for dimension %d of a tensor with sizes %s",
               index, axis, wk_shape(self).text);
    wk_geometry view;
    wk_geometry_start(&view, self);
    wk_geometry_keep(&view, self, 0, axis);
    wk_geometry_keep(&view, self, axis + 1, self->rank);
    advance(&view, index < 0 ? index + size : index, self->strides[axis]);
    return wk_geometry_view(cx, &view, self, out);
}

wick_status wk_slice(wick_ctx *cx, const wk_tensor *self, int64_t dim, int64_t start, int64_t end,
                     int64_t step, wk_tensor **out) {
    int axis;
    WK_CHECK(wk_axis_of(cx, self, dim, &axis));
    WK_REQUIRE(step > 0, WICK_EVALUE, "the step of a slice must be positive, not %" PRId64, step);
    start = clamp_bound(start, self->sizes[axis]);
    int64_t length = WK_MAX(clamp_bound(end, self->sizes[axis]) - start, 0);
    wk_geometry view;
    wk_geometry_of(&view, self);
    view.sizes[axis] = length;
    if (step > 1) {
        view.sizes[axis] = length ? (length - 1) / step + 1 : 0;
        view.strides[axis] = wk_stride_times(self->strides[axis], step);
    }
    advance(&view, start, self->strides[axis]);
    return wk_geometry_view(cx, &view, self, out);
}

wick_status wk_narrow(wick_ctx *cx, const wk_tensor *self, int64_t dim, int64_t start,
                      int64_t length, wk_tensor **out) {
    int axis;
    WK_CHECK(wk_axis_of(cx, self, dim, &axis));
    int64_t size = self->sizes[axis], first = start < 0 ? start + size : start;
    WK_REQUIRE(first >= 0 && length >= 0 && first <= size - length, WICK_EVALUE,
               "start %" PRId64 " and length %" PRId64 " don't fit dimension %d of sizes %s", start,
               length, axis, wk_shape(self).text);
    return wk_slice(cx, self, axis, first, first + length, 1, out);
}

wick_status wk_expand(wick_ctx *cx, const wk_tensor *self, int rank, const int64_t *sizes,
                      wk_tensor **out) {
    WK_REQUIRE(rank >= self->rank, WICK_ESHAPE, "can't expand sizes %s to %s, which are fewer",
               wk_shape(self).text, wk_sizes_phrase(rank, sizes).text);
    wk_geometry view;
    wk_geometry_start(&view, self);
    view.rank = rank;
    for (int axis = rank - 1, own = self->rank - 1; axis >= 0; axis--, own--) {
        int64_t size = own >= 0 ? self->sizes[own] : 1, stride = 0;
        if (own >= 0)
            stride = self->strides[own];
        else if (self->rank > 0)
            stride = wk_stride_times(view.strides[axis + 1], view.sizes[axis + 1]);
        int64_t wanted = sizes[axis] == -1 && own >= 0 ? size : sizes[axis];
        WK_REQUIRE(wanted == size || (size == 1 && wanted >= 0), WICK_ESHAPE,
                   "can't expand sizes %s to %s: they differ in dimension %d", wk_shape(self).text,
                   wk_sizes_phrase(rank, sizes).text, axis);
        view.sizes[axis] = wanted;
        view.strides[axis] = wanted == size ? stride : 0;
    }
    return wk_geometry_view(cx, &view, self, out);
}

wick_status wk_diagonal(wick_ctx *cx, const wk_tensor *self, int64_t offset, int64_t first,
                        int64_t second, wk_tensor **out) {
    int rows, columns;
    WK_CHECK(wk_dimension(cx, first, self->rank, &rows));
    WK_CHECK(wk_dimension(cx, second, self->rank, &columns));
    WK_REQUIRE(rows != columns, WICK_EVALUE, "a diagonal needs two dimensions, but both are %d",
               rows);
    int64_t length = offset >= 0 ? WK_MIN(self->sizes[rows], self->sizes[columns] - offset)
                                 : WK_MIN(self->sizes[rows] + offset, self->sizes[columns]);
    wk_geometry view;
    wk_geometry_start(&view, self);
    for (int axis = 0; axis < self->rank; axis++)
        if (axis != rows && axis != columns) wk_geometry_keep(&view, self, axis, axis + 1);
    int64_t stride;
    if (!wk_checked_add(self->strides[rows], self->strides[columns], &stride)) stride = 0;
    wk_geometry_add(&view, WK_MAX(length, 0), stride);
    if (length > 0 && offset >= 0) advance(&view, offset, self->strides[columns]);
    if (length > 0 && offset < 0) advance(&view, -offset, self->strides[rows]);
    return wk_geometry_view(cx, &view, self, out);
}

wick_status wk_unfold(wick_ctx *cx, const wk_tensor *self, int64_t dim, int64_t size, int64_t step,
                      wk_tensor **out) {
    int axis;
    WK_CHECK(wk_dimension(cx, dim, self->rank, &axis));
    WK_CHECK(wk_check_rank_limit(cx, self->rank + 1));
    int64_t length = self->rank ? self->sizes[axis] : 1;
    WK_REQUIRE(size >= 0 && size <= length && length < INT64_MAX, WICK_EVALUE,
               "a window of %" PRId64 " doesn't fit dimension %d of sizes %s", size, axis,
               wk_shape(self).text);
    WK_REQUIRE(step > 0, WICK_EVALUE, "the step must be positive, not %" PRId64, step);
    wk_geometry view;
    wk_geometry_of(&view, self);
    wk_geometry_add(&view, size, self->rank ? self->strides[axis] : 1);
    if (self->rank) {
        view.sizes[axis] = (length - size) / step + 1;
        view.strides[axis] = wk_stride_times(self->strides[axis], step);
    }
    return wk_geometry_view(cx, &view, self, out);
}

WK_VIEW(alias, "alias", "", "") {
    const wk_tensor *self = wk_as_tensor(arg[0]);
    WK_RETURN_RESULT(
        wk_view(cx, self, self->rank, self->sizes, self->strides, self->offset, &result));
}

WK_OP_AS(detach, "aten::detach(Tensor(a) self) -> Tensor(a)", op_alias);
WK_OP_AS(detach_copy, "aten::detach_copy(Tensor self) -> Tensor", wk_view_copied,
         .data = &wk_op_alias);
WK_OP_AS(tensor_data, "prim::data(Tensor(a) a) -> Tensor(a)", op_alias);

#define SELECT_ARGUMENTS ", int dim, SymInt index"
WK_VIEW(select_int, "select", ".int", SELECT_ARGUMENTS) {
    WK_RETURN_RESULT(wk_select(cx, wk_as_tensor(arg[0]), arg[1].as.i, arg[2].as.i, &result));
}
WK_VIEW_SCATTER(select_scatter, select_int, SELECT_ARGUMENTS);

#define SLICE_ARGUMENTS ", int dim=0, SymInt? start=None, SymInt? end=None, SymInt step=1"
WK_VIEW(slice_tensor, "slice", ".Tensor", SLICE_ARGUMENTS) {
    WK_RETURN_RESULT(wk_slice(cx, wk_as_tensor(arg[0]), arg[1].as.i, wk_int_or(arg[2], 0),
                              wk_int_or(arg[3], INT64_MAX), arg[4].as.i, &result));
}
WK_VIEW_SCATTER(slice_scatter, slice_tensor, SLICE_ARGUMENTS);

WK_VIEW(narrow, "narrow", "", ", int dim, SymInt start, SymInt length") {
    WK_RETURN_RESULT(
        wk_narrow(cx, wk_as_tensor(arg[0]), arg[1].as.i, arg[2].as.i, arg[3].as.i, &result));
}

WK_OP(narrow_tensor,
      "aten::narrow.Tensor(Tensor(a) self, int dim, Tensor start, SymInt length) -> Tensor(a)") {
    const wk_tensor *start = wk_as_tensor(arg[2]);
    WK_CHECK(wk_expect_rank(cx, start, "start", 0));
    if (wk_dtype_category(start->dtype) != WK_INTEGRAL) return wk_bad_dtype(cx, start->dtype);
    int64_t first;
    wk_convert(&first, WICK_I64, 0, wk_data(start), start->dtype, 0, 1);
    WK_RETURN_RESULT(wk_narrow(cx, wk_as_tensor(arg[0]), arg[1].as.i, first, arg[3].as.i, &result));
}

WK_VIEW(expand, "expand", "", ", SymInt[] size, *, bool implicit=False") {
    wk_ints sizes;
    WK_CHECK(wk_read_ints(cx, arg[1], &sizes));
    WK_RETURN_RESULT(wk_expand(cx, wk_as_tensor(arg[0]), sizes.count, sizes.items, &result));
}

WK_OP_AS(broadcast_to, "aten::broadcast_to(Tensor(a) self, SymInt[] size) -> Tensor(a)", op_expand);

WK_OP(expand_as, "aten::expand_as(Tensor(a) self, Tensor other) -> Tensor(a)") {
    WK_RETURN_RESULT(wk_expand_as(cx, wk_as_tensor(arg[0]), wk_as_tensor(arg[1]), &result));
}

WK_OP(broadcast_tensors, "aten::broadcast_tensors(Tensor(a)[] tensors) -> Tensor(a)[]") {
    int rank = 0;
    int64_t sizes[WK_MAX_RANK];
    for (size_t i = 0; i < wk_count(arg[0]); i++)
        WK_CHECK(wk_broadcast(cx, &rank, sizes, wk_as_tensor(wk_items(arg[0])[i])));
    WK_CHECK(wk_list_new(cx, wk_count(arg[0]), NULL, out));
    for (size_t i = 0; i < wk_count(arg[0]); i++) {
        wk_tensor *view;
        WK_CHECK(wk_expand(cx, wk_as_tensor(wk_items(arg[0])[i]), rank, sizes, &view));
        wk_return(&wk_items(*out)[i], view);
    }
    return WICK_OK;
}

#define DIAGONAL_ARGUMENTS ", int offset=0, int dim1=0, int dim2=1"
WK_VIEW(diagonal, "diagonal", "", DIAGONAL_ARGUMENTS) {
    WK_RETURN_RESULT(
        wk_diagonal(cx, wk_as_tensor(arg[0]), arg[1].as.i, arg[2].as.i, arg[3].as.i, &result));
}
WK_VIEW_SCATTER(diagonal_scatter, diagonal, DIAGONAL_ARGUMENTS);
WK_OP_AS(
    linalg_diagonal,
    "aten::linalg_diagonal(Tensor(a) A, *, int offset=0, int dim1=-2, int dim2=-1) -> Tensor(a)",
    op_diagonal);

WK_VIEW(unfold, "unfold", "", ", int dimension, int size, int step") {
    WK_RETURN_RESULT(
        wk_unfold(cx, wk_as_tensor(arg[0]), arg[1].as.i, arg[2].as.i, arg[3].as.i, &result));
}

static wick_status as_strided(wick_ctx *cx, const wick_value *arg, wick_value offset,
                              wk_tensor **out) {
    const wk_tensor *self = wk_as_tensor(arg[0]);
    wk_ints sizes, strides;
    WK_CHECK(wk_read_layout(cx, arg[1], arg[2], &sizes, &strides));
    return wk_view(cx, self, sizes.count, sizes.items, strides.items,
                   wk_int_or(offset, self->offset), out);
}

wick_status wk_read_layout(wick_ctx *cx, wick_value size_list, wick_value stride_list,
                           wk_ints *sizes, wk_ints *strides) {
    WK_CHECK(wk_read_ints(cx, size_list, sizes));
    WK_CHECK(wk_read_ints(cx, stride_list, strides));
    WK_REQUIRE(sizes->count == strides->count, WICK_ESHAPE, "there are %d sizes but %d strides",
               sizes->count, strides->count);
    return WICK_OK;
}

#define STRIDED_ARGUMENTS ", SymInt[] size, SymInt[] stride, SymInt? storage_offset=None"
WK_VIEW(as_strided, "as_strided", "", STRIDED_ARGUMENTS) {
    WK_RETURN_RESULT(as_strided(cx, arg, arg[3], &result));
}
WK_VIEW_IN_PLACE(as_strided_, as_strided, "as_strided_", STRIDED_ARGUMENTS);
WK_VIEW_SCATTER(as_strided_scatter, as_strided, STRIDED_ARGUMENTS);

WK_OP(reshape_alias,
      "aten::_reshape_alias(Tensor(a) self, SymInt[] size, SymInt[] stride) -> Tensor(a)") {
    WK_RETURN_RESULT(as_strided(cx, arg, wk_none(), &result));
}
