/* Views that reorder dimensions, or add and drop those of size one. */
#include "ops/tensor/support.h"

wick_status wk_axis_set(wick_ctx *cx, int count, const int64_t *dims, int rank, uint64_t *out) {
    *out = 0;
    for (int i = 0; i < count; i++) {
        int axis;
        WK_CHECK(wk_dimension(cx, dims[i], rank, &axis));
        WK_REQUIRE(!(*out >> axis & 1), WICK_EVALUE, "dimension %d comes twice in %s", axis,
                   wk_sizes_phrase(count, dims).text);
        *out |= (uint64_t)1 << axis;
    }
    return WICK_OK;
}

wick_status wk_transpose(wick_ctx *cx, const wk_tensor *self, int64_t first, int64_t second,
                         wk_tensor **out) {
    int a, b;
    WK_CHECK(wk_dimension(cx, first, self->rank, &a));
    WK_CHECK(wk_dimension(cx, second, self->rank, &b));
    wk_geometry view;
    wk_geometry_start(&view, self);
    for (int axis = 0; axis < self->rank; axis++) {
        int source = axis == a ? b : axis == b ? a : axis;
        wk_geometry_keep(&view, self, source, source + 1);
    }
    return wk_geometry_view(cx, &view, self, out);
}

wick_status wk_permute(wick_ctx *cx, const wk_tensor *self, int rank, const int64_t *order,
                       wk_tensor **out) {
    WK_REQUIRE(rank == self->rank, WICK_ESHAPE, "the order %s doesn't fit a tensor with sizes %s",
               wk_sizes_phrase(rank, order).text, wk_shape(self).text);
    uint64_t seen;
    WK_CHECK(wk_axis_set(cx, rank, order, rank, &seen));
    wk_geometry view;
    wk_geometry_start(&view, self);
    for (int axis = 0; axis < rank; axis++) {
        int source = (int)(order[axis] < 0 ? order[axis] + rank : order[axis]);
        wk_geometry_keep(&view, self, source, source + 1);
    }
    return wk_geometry_view(cx, &view, self, out);
}

static wick_status move_dims(wick_ctx *cx, const wk_tensor *self, int count, const int64_t *from,
                             const int64_t *to, wk_tensor **out) {
    int rank = self->rank;
    uint64_t moved, placed;
    WK_CHECK(wk_axis_set(cx, count, from, rank, &moved));
    WK_CHECK(wk_axis_set(cx, count, to, rank, &placed));
    int64_t order[WK_MAX_RANK] = {0};
    for (int i = 0; i < count && rank > 0; i++) order[to[i] < 0 ? to[i] + rank : to[i]] = from[i];
    for (int axis = 0, source = 0; axis < rank; axis++) {
        if (placed >> axis & 1) continue;
        while (moved >> source & 1) source++;
        order[axis] = source++;
    }
    return wk_permute(cx, self, rank, order, out);
}

wick_status wk_move_dim(wick_ctx *cx, const wk_tensor *self, int64_t from, int64_t to,
                        wk_tensor **out) {
    return move_dims(cx, self, 1, &from, &to, out);
}

static wick_status squeeze_axes(wick_ctx *cx, const wk_tensor *self, uint64_t axes,
                                wk_tensor **out) {
    wk_geometry view;
    wk_geometry_start(&view, self);
    for (int axis = 0; axis < self->rank; axis++)
        if (self->sizes[axis] != 1 || !(axes >> axis & 1))
            wk_geometry_keep(&view, self, axis, axis + 1);
    return wk_geometry_view(cx, &view, self, out);
}

wick_status wk_squeeze(wick_ctx *cx, const wk_tensor *self, int64_t dim, wk_tensor **out) {
    int axis;
    WK_CHECK(wk_dimension(cx, dim, self->rank, &axis));
    return squeeze_axes(cx, self, (uint64_t)1 << axis, out);
}

wick_status wk_unsqueeze(wick_ctx *cx, const wk_tensor *self, int64_t dim, wk_tensor **out) {
    int axis;
    WK_CHECK(wk_check_rank_limit(cx, self->rank + 1));
    WK_CHECK(wk_dimension(cx, dim, self->rank + 1, &axis));
    wk_geometry view;
    wk_geometry_start(&view, self);
    wk_geometry_keep(&view, self, 0, axis);
    wk_geometry_add(
        &view, 1, axis < self->rank ? wk_stride_times(self->strides[axis], self->sizes[axis]) : 1);
    wk_geometry_keep(&view, self, axis, self->rank);
    return wk_geometry_view(cx, &view, self, out);
}

wick_status wk_with_rank(wick_ctx *cx, const wk_tensor *self, int rank, wk_tensor **out) {
    *out = (wk_tensor *)self;
    while ((*out)->rank < rank) WK_CHECK(wk_unsqueeze(cx, *out, 0, out));
    return WICK_OK;
}

wick_status wk_at_least(wick_ctx *cx, const wk_tensor *self, int rank, wk_tensor **out) {
    WK_CHECK(wk_with_rank(cx, self, WK_MIN(rank, 2), out));
    return (*out)->rank < rank ? wk_unsqueeze(cx, *out, -1, out) : WICK_OK;
}

#define TWO_DIMS ", int dim0, int dim1"
#define TWO_AXES ", int axis0, int axis1"
WK_VIEW(transpose_int, "transpose", ".int", TWO_DIMS) {
    WK_RETURN_RESULT(wk_transpose(cx, wk_as_tensor(arg[0]), arg[1].as.i, arg[2].as.i, &result));
}
WK_OP_AS(swapdims, "aten::swapdims(Tensor(a) self" TWO_DIMS ") -> Tensor(a)", op_transpose_int);
WK_OP_AS(swapaxes, "aten::swapaxes(Tensor(a) self" TWO_AXES ") -> Tensor(a)", op_transpose_int);
WK_VIEW_IN_PLACE(transpose_, transpose_int, "transpose_", TWO_DIMS);
WK_VIEW_IN_PLACE(swapdims_, transpose_int, "swapdims_", TWO_DIMS);
WK_VIEW_IN_PLACE(swapaxes_, transpose_int, "swapaxes_", TWO_AXES);

WK_VIEW(t, "t", "", "") {
    const wk_tensor *self = wk_as_tensor(arg[0]);
    WK_REQUIRE(self->rank <= 2, WICK_ESHAPE,
               "expected a tensor with at most 2 dimensions, but got sizes %s",
               wk_shape(self).text);
    WK_RETURN_RESULT(wk_transpose(cx, self, 0, -1, &result));
}
WK_VIEW_IN_PLACE(t_, t, "t_", "");

WK_OP(numpy_t, "aten::numpy_T(Tensor(a) self) -> Tensor(a)") {
    const wk_tensor *self = wk_as_tensor(arg[0]);
    int64_t order[WK_MAX_RANK] = {0};
    for (int axis = 0; axis < self->rank; axis++) order[axis] = -1 - axis;
    WK_RETURN_RESULT(wk_permute(cx, self, self->rank, order, &result));
}
WK_OP_AS(numpy_t_attribute, "aten::numpy_T.a(Tensor(a) self) -> Tensor(a)", op_numpy_t);

WK_OP(matrix_t, "aten::mT(Tensor(a) self) -> Tensor(a)") {
    const wk_tensor *self = wk_as_tensor(arg[0]);
    if (self->rank == 0) return wk_return(out, self);
    WK_CHECK(wk_check_least_rank(cx, self, 2));
    WK_RETURN_RESULT(wk_transpose(cx, self, -2, -1, &result));
}
WK_OP_AS(matrix_t_attribute, "aten::mT.a(Tensor(a) self) -> Tensor(a)", op_matrix_t);

WK_VIEW(permute, "permute", "", ", int[] dims") {
    wk_ints order;
    WK_CHECK(wk_read_ints(cx, arg[1], &order));
    WK_RETURN_RESULT(wk_permute(cx, wk_as_tensor(arg[0]), order.count, order.items, &result));
}

#define ONE_MOVE "(Tensor(a) self, int source, int destination) -> Tensor(a)"
WK_OP(movedim_int, "aten::movedim.int" ONE_MOVE) {
    WK_RETURN_RESULT(wk_move_dim(cx, wk_as_tensor(arg[0]), arg[1].as.i, arg[2].as.i, &result));
}
WK_OP_AS(moveaxis_int, "aten::moveaxis.int" ONE_MOVE, op_movedim_int);

#define MOVES "(Tensor(a) self, int[] source, int[] destination) -> Tensor(a)"
WK_OP(movedim_list, "aten::movedim.intlist" MOVES) {
    wk_ints from, to;
    WK_CHECK(wk_read_ints(cx, arg[1], &from));
    WK_CHECK(wk_read_ints(cx, arg[2], &to));
    WK_REQUIRE(from.count == to.count, WICK_EVALUE, "there are %d sources but %d destinations",
               from.count, to.count);
    WK_RETURN_RESULT(
        move_dims(cx, wk_as_tensor(arg[0]), from.count, from.items, to.items, &result));
}
WK_OP_AS(moveaxis_list, "aten::moveaxis.intlist" MOVES, op_movedim_list);

WK_VIEW(squeeze, "squeeze", "", "") {
    WK_RETURN_RESULT(squeeze_axes(cx, wk_as_tensor(arg[0]), UINT64_MAX, &result));
}
WK_VIEW_IN_PLACE(squeeze_, squeeze, "squeeze_", "");

WK_VIEW(squeeze_dim, "squeeze", ".dim", ", int dim") {
    WK_RETURN_RESULT(wk_squeeze(cx, wk_as_tensor(arg[0]), arg[1].as.i, &result));
}
WK_VIEW_IN_PLACE(squeeze_dim_, squeeze_dim, "squeeze_.dim", ", int dim");

WK_VIEW(squeeze_dims, "squeeze", ".dims", ", int[] dim") {
    const wk_tensor *self = wk_as_tensor(arg[0]);
    wk_ints dims;
    uint64_t axes;
    WK_CHECK(wk_read_ints(cx, arg[1], &dims));
    WK_CHECK(wk_axis_set(cx, dims.count, dims.items, self->rank, &axes));
    WK_RETURN_RESULT(squeeze_axes(cx, self, axes, &result));
}
WK_VIEW_IN_PLACE(squeeze_dims_, squeeze_dims, "squeeze_.dims", ", int[] dim");

WK_VIEW(unsqueeze, "unsqueeze", "", ", int dim") {
    WK_RETURN_RESULT(wk_unsqueeze(cx, wk_as_tensor(arg[0]), arg[1].as.i, &result));
}
WK_VIEW_IN_PLACE(unsqueeze_, unsqueeze, "unsqueeze_", ", int dim");

/* Of one tensor or a list of them. The variant is the rank. */
static wick_status at_least(WK_OP_PARAMETERS) {
    if (arg[0].tag == WICK_TENSOR)
        WK_RETURN_RESULT(wk_at_least(cx, wk_as_tensor(arg[0]), site->op->variant, &result));
    WK_CHECK(wk_list_new(cx, wk_count(arg[0]), NULL, out));
    for (size_t i = 0; i < wk_count(arg[0]); i++)
        WK_CHECK(at_least(cx, site, &wk_items(arg[0])[i], &wk_items(*out)[i]));
    return WICK_OK;
}

#define AT_LEAST(rank)                                                                             \
    WK_OP_AS(atleast_##rank##d, "aten::atleast_" #rank "d(Tensor(a) self) -> Tensor(a)", at_least, \
             .variant = (rank));                                                                   \
    WK_OP_AS(atleast_##rank##d_sequence,                                                           \
             "aten::atleast_" #rank "d.Sequence(Tensor(a)[] tensors) -> Tensor(a)[]", at_least,    \
             .variant = (rank))
AT_LEAST(1);
AT_LEAST(2);
AT_LEAST(3);
