/* Reading by one tensor of indices. */
#include "ops/tensor/selection.h"

wick_status wk_index_select(wick_ctx *cx, const wk_tensor *self, int64_t dim,
                            const wk_tensor *index, wk_tensor **out) {
    wk_selection selection;
    if (index->dtype != WICK_I32) WK_CHECK(wk_expect_dtype(cx, index, "index", WICK_I64));
    WK_CHECK(wk_select_slices(cx, self, dim, index, WK_NO_NEGATIVES, &selection));
    WK_CHECK(wk_selection_read(cx, &selection, out));
    return self->rank ? WICK_OK : wk_reshape(cx, *out, 0, NULL, out);
}

wick_status wk_gather(wick_ctx *cx, const wk_tensor *self, int64_t dim, const wk_tensor *index,
                      wk_tensor **out) {
    wk_selection selection;
    WK_CHECK(wk_select_elements(cx, self, dim, index, WK_NO_NEGATIVES, &selection));
    return wk_selection_read(cx, &selection, out);
}

#define ALONG "Tensor self, int dim, Tensor index"

WK_OP(index_select, "aten::index_select(" ALONG ") -> Tensor") {
    WK_RETURN_RESULT(
        wk_index_select(cx, wk_as_tensor(arg[0]), arg[1].as.i, wk_as_tensor(arg[2]), &result));
}
WK_EXACT_OUT(index_select, "index_select.out", ALONG ", *");

WK_OP(gather, "aten::gather(" ALONG ", *, bool sparse_grad=False) -> Tensor") {
    WK_RETURN_RESULT(
        wk_gather(cx, wk_as_tensor(arg[0]), arg[1].as.i, wk_as_tensor(arg[2]), &result));
}
WK_EXACT_OUT(gather, "gather.out", ALONG ", *, bool sparse_grad=False");

WK_OP(take, "aten::take(Tensor self, Tensor index) -> Tensor") {
    wk_selection selection;
    WK_CHECK(wk_select_flat(cx, wk_as_tensor(arg[0]), wk_as_tensor(arg[1]), &selection));
    WK_RETURN_RESULT(wk_selection_read(cx, &selection, &result));
}
WK_EXACT_OUT(take, "take.out", "Tensor self, Tensor index, *");

/* Expands a tensor's ones, but for the one along `axis`, to the sizes of another of its rank. */
static wick_status expand_around(wick_ctx *cx, const wk_tensor *self, const wk_tensor *other,
                                 int axis, wk_tensor **out) {
    int64_t sizes[WK_MAX_RANK] = {0};
    for (int i = 0; i < self->rank; i++)
        sizes[i] = i == axis || other->sizes[i] == 1 ? self->sizes[i] : other->sizes[i];
    return wk_expand(cx, self, self->rank, sizes, out);
}

WK_OP(take_along_dim,
      "aten::take_along_dim(Tensor self, Tensor indices, int? dim=None) -> Tensor") {
    wk_tensor *self = wk_as_tensor(arg[0]), *index = wk_as_tensor(arg[1]), *wide_self;
    WK_CHECK(wk_expect_dtype(cx, index, "indices", WICK_I64));
    if (wk_is_none(arg[2])) {
        WK_CHECK(wk_flatten(cx, self, 0, -1, &self));
        WK_CHECK(wk_flatten(cx, index, 0, -1, &index));
    }
    int axis;
    wk_selection selection;
    WK_CHECK(wk_expect_rank(cx, index, "indices", self->rank));
    WK_CHECK(wk_axis_of(cx, self, wk_int_or(arg[2], 0), &axis));
    WK_CHECK(expand_around(cx, self, index, axis, &wide_self));
    WK_CHECK(expand_around(cx, index, self, axis, &index));
    WK_CHECK(wk_select_elements(cx, wide_self, axis, index, WK_FROM_THE_END, &selection));
    WK_RETURN_RESULT(wk_selection_read(cx, &selection, &result));
}
