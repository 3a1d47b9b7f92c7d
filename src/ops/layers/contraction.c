#include "ops/layers/contraction.h"

#include "ops/layers/matmul.h"

/* Where a dimension of a pair of tensors goes in their batched product. */
typedef enum role { BATCH, ROWS, DEPTH, COLUMNS } role;

/* Orders the dimensions by role, and merges them into the three of `wanted`. */
static wick_status as_matrices(wick_ctx *cx, const wk_tensor *tensor, const role *roles,
                               const role *wanted, wk_tensor **out) {
    int64_t sizes[WK_MAX_RANK], strides[WK_MAX_RANK], merged[] = {1, 1, 1};
    int rank = 0;
    for (int i = 0; i < 3; i++) {
        for (int dim = 0; dim < tensor->rank; dim++) {
            if (roles[dim] != wanted[i]) continue;
            merged[i] *= sizes[rank] = tensor->sizes[dim];
            strides[rank++] = tensor->strides[dim];
        }
    }
    WK_CHECK(wk_view(cx, tensor, rank, sizes, strides, tensor->offset, out));
    return wk_reshape(cx, *out, 3, merged, out);
}

static wick_status multiply_by_roles(wick_ctx *cx, const wk_tensor *left, const wk_tensor *right,
                                     const role *roles, wk_tensor **out) {
    wk_tensor *a, *b, *product;
    int64_t sizes[WK_MAX_RANK], strides[WK_MAX_RANK], stride = 1;
    WK_CHECK(as_matrices(cx, left, roles, (role[]){BATCH, ROWS, DEPTH}, &a));
    WK_CHECK(as_matrices(cx, right, roles, (role[]){BATCH, DEPTH, COLUMNS}, &b));
    WK_CHECK(wk_matmul(cx, NULL, a, b, &product));
    for (int r = COLUMNS; r >= BATCH; r--) {
        for (int dim = left->rank - 1; dim >= 0; dim--) {
            if (roles[dim] != (role)r) continue;
            sizes[dim] = r == DEPTH ? 1 : (r == COLUMNS ? right : left)->sizes[dim];
            strides[dim] = stride;
            stride *= WK_MAX(sizes[dim], 1);
        }
    }
    return wk_view(cx, product, left->rank, sizes, strides, 0, out);
}

wick_status wk_contract(wick_ctx *cx, wk_tensor *left, wk_tensor *right, wk_axes summed,
                        wk_tensor **out) {
    role roles[WK_MAX_RANK];
    int first_row = -1, last_column = -1;
    bool deep = false;
    for (int dim = 0; dim < left->rank; dim++) {
        bool in_left = left->sizes[dim] != 1, in_right = right->sizes[dim] != 1;
        WK_REQUIRE(!in_left || !in_right || left->sizes[dim] == right->sizes[dim], WICK_ESHAPE,
                   "the sizes %" PRId64 " and %" PRId64 " must match, or one be 1",
                   left->sizes[dim], right->sizes[dim]);
        roles[dim] = summed & wk_axis_bit(dim) ? DEPTH
                     : !in_left                ? COLUMNS
                     : in_right                ? BATCH
                                               : ROWS;
        if (roles[dim] == DEPTH && in_left != in_right)
            WK_CHECK(wk_sum(cx, in_left ? left : right, wk_axis_bit(dim), true,
                            in_left ? &left : &right));
        deep |= roles[dim] == DEPTH && in_left && in_right;
        if (roles[dim] == ROWS && first_row < 0) first_row = dim;
        if (roles[dim] == COLUMNS) last_column = dim;
    }
    if (!deep) return WK_APPLY(cx, out, wk_fn_mul, wk_value_of(left), wk_value_of(right));
    if (last_column < 0 || first_row < last_column)
        return multiply_by_roles(cx, left, right, roles, out);
    /* The other way round, the result is in order. */
    for (int dim = 0; dim < left->rank; dim++)
        roles[dim] = roles[dim] == ROWS ? COLUMNS : roles[dim] == COLUMNS ? ROWS : roles[dim];
    return multiply_by_roles(cx, right, left, roles, out);
}

wick_status wk_arrange_axes(wick_ctx *cx, const wk_tensor *tensor, int rank, const int *places,
                            wk_tensor **out) {
    int64_t sizes[WK_MAX_RANK], strides[WK_MAX_RANK] = {0};
    wk_axes taken = 0;
    WK_CHECK(wk_expect_allowed_rank(cx, (size_t)rank));
    for (int dim = 0; dim < rank; dim++) sizes[dim] = 1;
    for (int dim = 0; dim < tensor->rank; dim++) {
        int place = places[dim];
        WK_REQUIRE(!(taken & wk_axis_bit(place)) || sizes[place] == tensor->sizes[dim], WICK_ESHAPE,
                   "a subscript is repeated for the shape %s, but its sizes differ",
                   wk_shape(tensor).text);
        taken |= wk_axis_bit(place);
        sizes[place] = tensor->sizes[dim];
        if (sizes[place] > 1 && tensor->numel) strides[place] += tensor->strides[dim];
    }
    return wk_view(cx, tensor, rank, sizes, strides, tensor->offset, out);
}

wick_status wk_without_axes(wick_ctx *cx, const wk_tensor *tensor, wk_axes dropped,
                            wk_tensor **out) {
    int64_t sizes[WK_MAX_RANK], strides[WK_MAX_RANK];
    int rank = 0;
    for (int dim = 0; dim < tensor->rank; dim++) {
        if (dropped & wk_axis_bit(dim)) continue;
        sizes[rank] = tensor->sizes[dim];
        strides[rank++] = tensor->strides[dim];
    }
    return wk_view(cx, tensor, rank, sizes, strides, tensor->offset, out);
}
