#include "ops/layers/embedding_indices.h"

static wick_status read_indices(wick_ctx *cx, const wk_tensor *tensor, const char *name,
                                const int64_t **out) {
    WK_REQUIRE(tensor->dtype == WICK_I64 || tensor->dtype == WICK_I32, WICK_ETYPE,
               "expected %s to be int64 or int32, but it is %s", name,
               wk_dtype_name(tensor->dtype));
    return wk_dense_data(cx, tensor, WICK_I64, out);
}

wick_status wk_read_row_numbers(wick_ctx *cx, const wk_tensor *indices, int64_t rows,
                                const int64_t **out) {
    WK_CHECK(read_indices(cx, indices, "indices", out));
    for (int64_t i = 0; i < indices->numel; i++)
        WK_REQUIRE((uint64_t)(*out)[i] < (uint64_t)rows, WICK_EVALUE,
                   "index %" PRId64 " is out of range for an embedding of %" PRId64 " rows",
                   (*out)[i], rows);
    return WICK_OK;
}

wick_status wk_read_bag_offsets(wick_ctx *cx, const wk_tensor *offsets, int64_t index_count,
                                bool includes_last, const int64_t **out, int64_t *bags) {
    const int64_t *starts;
    WK_CHECK(wk_expect_rank(cx, offsets, "offsets", 1));
    WK_CHECK(read_indices(cx, offsets, "offsets", &starts));
    WK_REQUIRE(offsets->numel >= includes_last, WICK_ESHAPE,
               "include_last_offset needs at least one offset");
    for (int64_t i = 0; i < offsets->numel; i++)
        WK_REQUIRE(starts[i] >= (i ? starts[i - 1] : 0) && starts[i] <= (i ? index_count : 0),
                   WICK_EVALUE,
                   "offsets must start at 0 and rise to at most %" PRId64 ", but number %" PRId64
                   " is %" PRId64,
                   index_count, i, starts[i]);
    *out = starts;
    *bags = offsets->numel - includes_last;
    return WICK_OK;
}
