/* The products that are cases of einsum with names of their own. */
#include <string.h>

#include "ops/forms.h"
#include "ops/layers/contraction.h"
#include "ops/layers/matmul.h"

static wick_status read_dims(wick_ctx *cx, const wk_ints *list, int rank, int *dims, wk_axes *set) {
    *set = 0;
    for (int i = 0; i < list->count; i++) {
        WK_CHECK(wk_dimension(cx, list->items[i], rank, &dims[i]));
        WK_REQUIRE(rank && !(*set & wk_axis_bit(dims[i])), WICK_EVALUE,
                   "the dimensions %s must be distinct ones of %d",
                   wk_sizes_phrase(list->count, list->items).text, rank);
        *set |= wk_axis_bit(dims[i]);
    }
    return WICK_OK;
}

static wick_status tensordot(wick_ctx *cx, const wick_value *tensors, const wk_ints *lists,
                             wick_value *out) {
    wk_tensor *operands[] = {wk_as_tensor(tensors[0]), wk_as_tensor(tensors[1])}, *result;
    int count = lists[0].count, rank = operands[0]->rank + operands[1]->rank - count, next = count;
    WK_REQUIRE(lists[1].count == count, WICK_EVALUE,
               "expected as many dimensions of each tensor, but got %d and %d", count,
               lists[1].count);
    WK_CHECK(wk_expect_dtype(cx, operands[1], "other", operands[0]->dtype));
    int places[2][WK_MAX_RANK], dims[WK_MAX_RANK];
    for (int i = 0; i < 2; i++) {
        wk_axes summed;
        WK_CHECK(read_dims(cx, &lists[i], operands[i]->rank, dims, &summed));
        for (int k = 0; k < count; k++) places[i][dims[k]] = k;
        for (int dim = 0; dim < operands[i]->rank; dim++)
            if (!(summed & wk_axis_bit(dim))) places[i][dim] = next++;
    }
    for (int i = 0; i < 2; i++)
        WK_CHECK(wk_arrange_axes(cx, operands[i], rank, places[i], &operands[i]));
    WK_CHECK(wk_contract(cx, operands[0], operands[1], wk_axis_bit(count) - 1, &result));
    WK_CHECK(wk_without_axes(cx, result, wk_axis_bit(count) - 1, &result));
    WK_CHECK(wk_dense(cx, result, wk_as_tensor(tensors[0])->dtype, &result));
    return wk_return(out, result);
}

WK_OP(tensordot,
      "aten::tensordot(Tensor self, Tensor other, int[] dims_self, int[] dims_other) -> Tensor") {
    wk_ints lists[2];
    if (wk_as_tensor(arg[0])->dtype == WICK_B8) return wk_bad_dtype(cx, WICK_B8);
    for (int i = 0; i < 2; i++) WK_CHECK(wk_read_ints(cx, arg[2 + i], &lists[i]));
    return tensordot(cx, arg, lists, out);
}

WK_OP_OUT(tensordot,
          "aten::tensordot.out(Tensor self, Tensor other, int[] dims_self, int[] dims_other, *, "
          "Tensor(a!) out) -> Tensor(a!)",
          .variant = WK_FORM_SAME_DTYPE);

WK_OP(inner, "aten::inner(Tensor self, Tensor other) -> Tensor") {
    const wk_tensor *a = wk_as_tensor(arg[0]), *b = wk_as_tensor(arg[1]);
    wk_ints last = {1, {-1}};
    if (!a->rank || !b->rank) {
        wk_tensor *product;
        WK_CHECK(WK_APPLY(cx, &product, wk_fn_mul, arg[0], arg[1]));
        return wk_return(out, product);
    }
    WK_REQUIRE(a->sizes[a->rank - 1] == b->sizes[b->rank - 1], WICK_ESHAPE,
               "the last dimensions of %s and %s must match", wk_shape(a).text, wk_shape(b).text);
    return tensordot(cx, arg, (wk_ints[]){last, last}, out);
}

static wick_status outer(WK_OP_PARAMETERS) {
    wk_tensor *column, *result;
    WK_CHECK(wk_expect_rank(cx, wk_as_tensor(arg[0]), "self", 1));
    WK_CHECK(wk_expect_rank(cx, wk_as_tensor(arg[1]), "vec2", 1));
    WK_CHECK(wk_unsqueeze(cx, wk_as_tensor(arg[0]), 1, &column));
    WK_CHECK(WK_APPLY(cx, &result, wk_fn_mul, wk_value_of(column), arg[1]));
    return wk_return(out, result);
}
WK_OP_AS(outer, "aten::outer(Tensor self, Tensor vec2) -> Tensor", outer);
WK_OP_OUT(outer, "aten::outer.out(Tensor self, Tensor vec2, *, Tensor(a!) out) -> Tensor(a!)");
WK_OP_AS(ger, "aten::ger(Tensor self, Tensor vec2) -> Tensor", outer);

WK_OP(kron, "aten::kron(Tensor self, Tensor other) -> Tensor") {
    wk_tensor *operands[] = {wk_as_tensor(arg[0]), wk_as_tensor(arg[1])}, *result;
    int rank = WK_MAX(operands[0]->rank, operands[1]->rank), places[WK_MAX_RANK];
    int64_t sizes[WK_MAX_RANK];
    for (int i = 0; i < 2; i++) {
        for (int dim = 0; dim < operands[i]->rank; dim++)
            places[dim] = 2 * (rank - operands[i]->rank + dim) + i;
        WK_CHECK(wk_arrange_axes(cx, operands[i], 2 * rank, places, &operands[i]));
    }
    WK_CHECK(wk_contract(cx, operands[0], operands[1], 0, &result));
    for (int dim = 0; dim < rank; dim++)
        sizes[dim] = (int64_t)wk_extent(result, 2 * dim, 2 * dim + 2);
    WK_CHECK(wk_dense(cx, result, result->dtype, &result));
    WK_CHECK(wk_reshape(cx, result, rank, sizes, &result));
    return wk_return(out, result);
}

WK_OP(vdot, "aten::vdot(Tensor self, Tensor other) -> Tensor") {
    wk_tensor *conjugate, *result;
    WK_CHECK(wk_expect_rank(cx, wk_as_tensor(arg[0]), "self", 1));
    WK_CHECK(wk_expect_rank(cx, wk_as_tensor(arg[1]), "other", 1));
    WK_CHECK(WK_APPLY(cx, &conjugate, wk_fn_conj, arg[0]));
    WK_CHECK(wk_matmul(cx, NULL, conjugate, wk_as_tensor(arg[1]), &result));
    return wk_return(out, result);
}

WK_OP(linalg_vecdot, "aten::linalg_vecdot(Tensor x, Tensor y, *, int dim=-1) -> Tensor") {
    wk_tensor *x = wk_as_tensor(arg[0]), *result;
    int dim;
    if (wk_dtype_is_integral(x->dtype)) return wk_bad_dtype(cx, x->dtype);
    WK_CHECK(wk_expect_dtype(cx, wk_as_tensor(arg[1]), "y", x->dtype));
    if (x->rank == 1 && wk_as_tensor(arg[1])->rank == 1) /* two vectors don't broadcast */
        WK_CHECK(wk_expect_sizes(cx, wk_as_tensor(arg[1]), "y", 1, x->sizes));
    WK_CHECK(WK_APPLY(cx, &result, wk_fn_conj, arg[0]));
    WK_CHECK(WK_APPLY(cx, &result, wk_fn_mul, wk_value_of(result), arg[1]));
    WK_CHECK(wk_dimension(cx, arg[2].as.i, result->rank, &dim));
    WK_CHECK(wk_sum(cx, result, wk_axis_bit(dim), false, &result));
    return wk_return(out, result);
}

WK_OP(linalg_multi_dot, "aten::linalg_multi_dot(Tensor[] tensors) -> Tensor") {
    size_t count = wk_count(arg[0]);
    wk_tensor *result = NULL;
    WK_REQUIRE(count >= 2, WICK_EVALUE, "expected at least 2 tensors, but got %zu", count);
    for (size_t i = 0; i < count; i++) {
        wk_tensor *next = wk_as_tensor(wk_items(arg[0])[i]);
        if (next->rank != 1 || (i > 0 && i + 1 < count))
            WK_CHECK(wk_expect_rank(cx, next, "each matrix", 2));
        if (i) WK_CHECK(wk_matmul(cx, NULL, result, next, &next));
        result = next;
    }
    return wk_return(out, result);
}

WK_OP(bilinear,
      "aten::bilinear(Tensor input1, Tensor input2, Tensor weight, Tensor? bias=None) -> Tensor") {
    wk_tensor *first = wk_as_tensor(arg[0]), *second = wk_as_tensor(arg[1]);
    wk_tensor *weight = wk_as_tensor(arg[2]), *bias = wk_optional_tensor(arg[3]), *result;
    int64_t sizes[WK_MAX_RANK];
    WK_CHECK(wk_expect_rank(cx, weight, "weight", 3));
    WK_REQUIRE(first->rank, WICK_ESHAPE, "input1 needs at least 1 dimension");
    memcpy(sizes, first->sizes, (size_t)first->rank * sizeof *sizes);
    for (int i = 0; i < 2; i++) {
        sizes[first->rank - 1] = weight->sizes[1 + i];
        WK_CHECK(
            wk_expect_sizes(cx, wk_as_tensor(arg[i]), i ? "input2" : "input1", first->rank, sizes));
    }
    if (bias) WK_CHECK(wk_expect_sizes(cx, bias, "bias", 1, weight->sizes));
    wk_linear layer = {0};
    WK_CHECK(wk_flatten(cx, weight, 0, 1, &result));
    layer.weight = result;
    WK_CHECK(wk_linear_apply(cx, site, &layer, second, &result));
    int64_t rows = (int64_t)wk_extent(first, 0, first->rank - 1);
    WK_CHECK(
        wk_reshape(cx, result, 3, (int64_t[]){rows, weight->sizes[0], weight->sizes[1]}, &result));
    WK_CHECK(wk_reshape(cx, first, 3, (int64_t[]){rows, weight->sizes[1], 1}, &second));
    WK_CHECK(wk_matmul(cx, NULL, result, second, &result));
    sizes[first->rank - 1] = weight->sizes[0];
    WK_CHECK(wk_reshape(cx, result, first->rank, sizes, &result));
    if (bias) WK_CHECK(wk_add_scaled(cx, bias, wk_int(1), result, wk_int(1), &result));
    return wk_return(out, result);
}

WK_OP(trilinear, "aten::_trilinear(Tensor i1, Tensor i2, Tensor i3, int[] expand1, int[] expand2, "
                 "int[] expand3, int[] sumdim, int unroll_dim=1) -> Tensor") {
    wk_tensor *operands[3], *result;
    wk_axes sets[4]; /* the dimensions that each operand lacks, and then those to sum */
    int rank = wk_as_tensor(arg[0])->rank + (int)WK_MIN(wk_count(arg[3]), WK_MAX_RANK);
    int places[WK_MAX_RANK];
    WK_CHECK(wk_expect_allowed_rank(cx, (size_t)rank));
    for (int i = 0; i < 4; i++) {
        wk_ints list;
        WK_CHECK(wk_read_ints(cx, arg[3 + i], &list));
        WK_CHECK(read_dims(cx, &list, rank, places, &sets[i]));
        if (i == 3) break;
        WK_CHECK(wk_expect_rank(cx, wk_as_tensor(arg[i]), "an operand", rank - list.count));
        for (int dim = 0, next = 0; dim < rank; dim++)
            if (!(sets[i] & wk_axis_bit(dim))) places[next++] = dim;
        WK_CHECK(wk_arrange_axes(cx, wk_as_tensor(arg[i]), rank, places, &operands[i]));
    }
    WK_CHECK(wk_contract(cx, operands[0], operands[1], sets[3] & sets[2], &result));
    WK_CHECK(wk_contract(cx, result, operands[2], sets[3] & ~sets[2], &result));
    WK_CHECK(wk_without_axes(cx, result, sets[3], &result));
    WK_CHECK(wk_dense(cx, result, result->dtype, &result));
    return wk_return(out, result);
}
