/* A model may hold sparse tensors, and make them dense. No other operator takes one. */
#include "format/sparse.h"
#include "ops/tensor/support.h"

/* The stored entries, each a block of the dense tensor's last dimensions. */
typedef struct entries {
    const wk_tensor *values; /* with a first dimension for the entries */
    wk_tensor *sums;         /* the result, in the same dtype: int64, float64 or complex128 */
    int indexed;             /* how many of its dimensions come before a block */
} entries;

static wick_status mismatch(wick_ctx *cx, const entries *e) {
    return wk_errorf(
        cx, WICK_ESHAPE,
        "a sparse tensor of sizes %s has indices that don't fit its values, of sizes %s",
        wk_shape(e->sums).text, wk_shape(e->values).text);
}

static wick_status check_blocks(wick_ctx *cx, const entries *e, int64_t count) {
    bool fit = e->values->rank == e->sums->rank - e->indexed + 1 && e->values->rank > 0 &&
               e->values->sizes[0] == count;
    for (int axis = 1; fit && axis < e->values->rank; axis++)
        fit = e->values->sizes[axis] == e->sums->sizes[e->indexed + axis - 1];
    return fit ? WICK_OK : mismatch(cx, e);
}

/* Entries at one place add up. */
static wick_status add_entry(wick_ctx *cx, const entries *e, int64_t entry, const int64_t *place,
                             int64_t place_step) {
    int64_t offset = 0, block = e->values->numel / e->values->sizes[0];
    for (int axis = 0; axis < e->indexed; axis++) {
        int64_t index = place[axis * place_step], size = e->sums->sizes[axis];
        WK_REQUIRE(index >= 0 && index < size, WICK_EVALUE,
                   "a sparse tensor has index %" PRId64 " in a dimension of size %" PRId64, index,
                   size);
        offset += index * e->sums->strides[axis];
    }
    if (!block) return WICK_OK;
    int64_t words = (int64_t)wk_dtype_size(e->sums->dtype) / 8;
    for (int64_t i = 0; i < block * words; i++) {
        int64_t to = offset * words + i, from = entry * block * words + i;
        if (e->sums->dtype == WICK_I64)
            ((uint64_t *)wk_data(e->sums))[to] += ((const uint64_t *)wk_data(e->values))[from];
        else
            ((double *)wk_data(e->sums))[to] += ((const double *)wk_data(e->values))[from];
    }
    return WICK_OK;
}

static wick_status add_coo(wick_ctx *cx, entries *e, const wk_tensor *indices) {
    if (indices->rank != 2 || indices->sizes[0] > e->sums->rank) return mismatch(cx, e);
    int64_t count = indices->sizes[1];
    e->indexed = (int)indices->sizes[0];
    WK_CHECK(check_blocks(cx, e, count));
    for (int64_t entry = 0; entry < count && (e->indexed || e->values->numel); entry++)
        WK_CHECK(add_entry(cx, e, entry, (const int64_t *)wk_data(indices) + entry, count));
    return WICK_OK;
}

static wick_status add_csr(wick_ctx *cx, entries *e, const wk_tensor *row_starts,
                           const wk_tensor *columns) {
    WK_REQUIRE(row_starts->rank == 1, WICK_EUNSUPPORTED, "batches of CSR tensors are unsupported");
    e->indexed = 2;
    WK_CHECK(check_blocks(cx, e, columns->numel));
    const int64_t *starts = wk_data(row_starts), *column = wk_data(columns);
    if (row_starts->numel - 1 != e->sums->sizes[0] || starts[0] != 0) return mismatch(cx, e);
    for (int64_t row = 0; row < e->sums->sizes[0]; row++) {
        if (starts[row + 1] < starts[row] || starts[row + 1] > columns->numel)
            return mismatch(cx, e);
        for (int64_t entry = starts[row]; entry < starts[row + 1]; entry++)
            WK_CHECK(add_entry(cx, e, entry, (int64_t[]){row, column[entry]}, 1));
    }
    return WICK_OK;
}

static wick_status densify(wick_ctx *cx, const wk_sparse *sparse, wk_tensor **out) {
    wick_dtype dtype = sparse->values->dtype;
    wick_dtype wide = wk_dtype_is_integral(dtype)  ? WICK_I64
                      : wk_dtype_is_complex(dtype) ? WICK_C128
                                                   : WICK_F64;
    wk_ints sizes;
    wk_tensor *values, *indices[2] = {0};
    WK_CHECK(wk_read_ints(cx, sparse->sizes, &sizes));
    WK_CHECK(wk_dense(cx, sparse->values, wide, &values));
    for (int i = 0; i < sparse->layout; i++)
        WK_CHECK(wk_dense(cx, sparse->indices[i], WICK_I64, &indices[i]));
    entries e = {values};
    WK_CHECK(wk_zeros(cx, wide, sizes.count, sizes.items, &e.sums));
    WK_CHECK(sparse->layout == WK_SPARSE_COO ? add_coo(cx, &e, indices[0])
                                             : add_csr(cx, &e, indices[0], indices[1]));
    return wk_dense(cx, e.sums, dtype, out);
}

WK_OP_WITH(to_dense,
           "aten::to_dense(Tensor(a) self, ScalarType? dtype=None, *, bool? masked_grad=None) -> "
           "Tensor(a)",
           WK_OP_SPARSE) {
    wk_tensor *dense = wk_as_tensor(arg[0]);
    wk_sparse sparse;
    if (arg[0].tag != WICK_TENSOR) {
        WK_REQUIRE(wk_sparse_parts(arg[0], &sparse), WICK_ETYPE,
                   "expected a dense, COO or CSR tensor, but got %s", wk_kind_name(arg[0]));
        WK_CHECK(densify(cx, &sparse, &dense));
    }
    if (wk_int_or(arg[1], dense->dtype) == dense->dtype) return wk_return(out, dense);
    wick_dtype dtype;
    WK_CHECK(wk_read_plain_dtype(cx, arg[1], dense->dtype, &dtype));
    WK_REQUIRE(wk_is_none(dense->quantizer), WICK_ETYPE, "can't cast a quantized tensor");
    WK_RETURN_RESULT(wk_copy_as(cx, dense, dtype, &result));
}
