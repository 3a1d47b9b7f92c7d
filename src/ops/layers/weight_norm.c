/* Weights that are stored as a direction and a length. */
#include <math.h>

#include "ops/layers/rows.h"

/* The arguments are (v, g, dim). A `dim` of -1 stands for the whole tensor. */
static wick_status weight_norm(WK_OP_PARAMETERS) {
    wk_tensor *v = wk_as_tensor(arg[0]), *g = wk_as_tensor(arg[1]), *moved = v, *results[2];
    wk_rows rows = {.isa = cx->isa};
    bool whole = arg[2].as.i == -1 || !v->rank;
    const void *gains;
    int dim = 0;
    WK_CHECK(wk_floating_dtype(cx, v->dtype, &rows.dtype));
    if (!whole) WK_CHECK(wk_dimension(cx, arg[2].as.i, v->rank, &dim));
    int64_t count = whole ? 1 : v->sizes[dim];
    WK_REQUIRE(g->numel == count, WICK_ESHAPE,
               "expected g to have %" PRId64 " elements for v of shape %s, but its shape is %s",
               count, wk_shape(v).text, wk_shape(g).text);
    if (dim) WK_CHECK(wk_transpose(cx, v, 0, dim, &moved));
    WK_CHECK(wk_copy_as(cx, moved, rows.dtype, &moved));
    WK_CHECK(wk_dense_data(cx, g, rows.dtype, &gains));
    WK_CHECK(wk_empty(cx, rows.dtype, g->rank, g->sizes, &results[1]));
    rows.length = wk_extent(moved, !whole, moved->rank);
    for (size_t i = 0; i < (size_t)count; i++) {
        char *row = (char *)wk_data(moved) + i * wk_row_size(&rows);
        double norm = sqrt(wk_row_spread(&rows, row, 0));
        wk_set_real(wk_data(results[1]), rows.dtype, i, norm);
        wk_row_rescale(&rows, row, row,
                       &(wk_row_map){.scale = wk_real_at(gains, rows.dtype, i) / norm});
    }
    if (dim) WK_CHECK(wk_transpose(cx, moved, 0, dim, &moved));
    WK_CHECK(wk_dense(cx, moved, v->dtype, &results[0]));
    return wk_return_tensors(site, results, out);
}
WK_OP_AS(weight_norm, "aten::_weight_norm(Tensor v, Tensor g, int dim=0) -> Tensor", weight_norm);
WK_OP_AS(weight_norm_interface,
         "aten::_weight_norm_interface(Tensor v, Tensor g, int dim=0) -> (Tensor, Tensor)",
         weight_norm);
