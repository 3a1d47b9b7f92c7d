/* The triangles and diagonals of matrices. */
#include <stdlib.h>

#include "ops/tensor/selection.h"

enum { LOWER, UPPER };

/* The first column of a row that lies to the right of the lower triangle, or in the upper one. */
static int64_t boundary(int64_t row, int64_t columns, int64_t diagonal, int side) {
    int64_t column;
    if (!wk_checked_add(row + (side == LOWER), diagonal, &column)) return columns;
    return WK_MIN(WK_MAX(column, 0), columns);
}

static wick_status triangle(WK_OP_PARAMETERS) {
    wk_tensor *copy = wk_as_tensor(arg[0]);
    int side = site->op->variant;
    WK_CHECK(wk_check_least_rank(cx, copy, 2));
    WK_CHECK(wk_copy_as(cx, copy, copy->dtype, &copy));
    int64_t rows = copy->sizes[copy->rank - 2], columns = copy->sizes[copy->rank - 1];
    size_t item = wk_dtype_size(copy->dtype);
    char *line = wk_data(copy);
    for (int64_t i = 0; i * columns < copy->numel; i++, line += (size_t)columns * item) {
        size_t left = (size_t)boundary(i % rows, columns, arg[1].as.i, side) * item;
        if (side == LOWER)
            memset(line + left, 0, (size_t)columns * item - left);
        else
            memset(line, 0, left);
    }
    return wk_return(out, copy);
}

static wick_status triangle_indices(WK_OP_PARAMETERS) {
    int64_t rows = arg[0].as.i, columns = arg[1].as.i;
    wick_dtype dtype;
    wk_tensor *indices;
    WK_CHECK(wk_read_options(cx, arg + 3, WICK_I64, &dtype));
    if (dtype != WICK_I64 && dtype != WICK_I32) return wk_bad_dtype(cx, dtype);
    WK_CHECK(wk_empty(cx, WICK_B8, 2, (int64_t[]){rows, columns}, &indices));
    wk_fill(indices, wk_bool(true));
    WK_CHECK(triangle(cx, site, (wick_value[]){wk_value_of(indices), arg[2]}, out));
    WK_CHECK(wk_nonzero(cx, wk_as_tensor(*out), &indices));
    WK_CHECK(wk_transpose(cx, indices, 0, 1, &indices));
    WK_CHECK(wk_dense(cx, indices, dtype, &indices));
    wk_assign(cx, out, wk_value_of(indices));
    return WICK_OK;
}

#define TRIANGLE(name, side)                                                                       \
    WK_OP_AS(name, "aten::" #name "(Tensor self, SymInt diagonal=0) -> Tensor", triangle,          \
             .variant = (side));                                                                   \
    WK_OP_IN_PLACE(name, "aten::" #name "_(Tensor(a!) self, SymInt diagonal=0) -> Tensor(a!)");    \
    WK_EXACT_OUT(name, #name ".out", "Tensor self, SymInt diagonal=0, *");                         \
    WK_OP_AS(name##_indices,                                                                       \
             "aten::" #name "_indices(int row, int col, int offset=0, *, ScalarType? dtype=4, "    \
             "Layout? layout=None, Device? device=None, bool? pin_memory=None) -> Tensor",         \
             triangle_indices, .variant = (side))
TRIANGLE(tril, LOWER);
TRIANGLE(triu, UPPER);

static wick_status embed(wick_ctx *cx, const wk_tensor *self, int64_t offset, int64_t first,
                         int64_t second, wk_tensor **out) {
    int rank = self->rank + 1, rows, columns;
    int64_t side, sizes[WK_MAX_RANK];
    wk_tensor *diagonal;
    WK_CHECK(wk_check_least_rank(cx, self, 1));
    WK_CHECK(wk_check_rank_limit(cx, rank));
    WK_CHECK(wk_dimension(cx, first, rank, &rows));
    WK_CHECK(wk_dimension(cx, second, rank, &columns));
    WK_REQUIRE(offset > INT64_MIN && wk_checked_add(self->sizes[rank - 2], llabs(offset), &side),
               WICK_EVALUE, "the offset %" PRId64 " is too large", offset);
    for (int axis = 0, own = 0; axis < rank; axis++)
        sizes[axis] = axis == rows || axis == columns ? side : self->sizes[own++];
    WK_CHECK(wk_empty_as(cx, self, rank, sizes, out));
    WK_CHECK(wk_fill_checked(cx, *out, wk_int(0)));
    WK_CHECK(wk_diagonal(cx, *out, offset, rows, columns, &diagonal));
    return wk_copy_into(cx, diagonal, self);
}

WK_OP(diag_embed,
      "aten::diag_embed(Tensor self, int offset=0, int dim1=-2, int dim2=-1) -> Tensor") {
    WK_RETURN_RESULT(
        embed(cx, wk_as_tensor(arg[0]), arg[1].as.i, arg[2].as.i, arg[3].as.i, &result));
}

WK_OP(diagflat, "aten::diagflat(Tensor self, int offset=0) -> Tensor") {
    wk_tensor *flat;
    WK_CHECK(wk_flatten(cx, wk_as_tensor(arg[0]), 0, -1, &flat));
    WK_RETURN_RESULT(embed(cx, flat, arg[1].as.i, 0, 1, &result));
}

WK_OP(diag, "aten::diag(Tensor self, int diagonal=0) -> Tensor") {
    wk_tensor *self = wk_as_tensor(arg[0]);
    if (self->rank == 1) return op_diagflat(cx, site, arg, out);
    WK_REQUIRE(self->rank == 2, WICK_ESHAPE, "expected a vector or a matrix, but got sizes %s",
               wk_shape(self).text);
    WK_CHECK(wk_diagonal(cx, self, arg[1].as.i, 0, 1, &self));
    WK_RETURN_RESULT(wk_copy_as(cx, self, self->dtype, &result));
}
