#include "ops/recurrent/batch_sizes.h"

wick_status wk_read_batch_sizes(wick_ctx *cx, const wk_tensor *batch_sizes, const wk_tensor *data,
                                wk_steps *out) {
    WK_CHECK(wk_expect_rank(cx, batch_sizes, "batch_sizes", 1));
    WK_CHECK(wk_expect_dtype(cx, batch_sizes, "batch_sizes", WICK_I64));
    WK_REQUIRE(batch_sizes->numel > 0, WICK_ESHAPE,
               "batch_sizes is empty, but the sequence length must be at least 1");
    WK_REQUIRE(data->rank > 0, WICK_ESHAPE, "packed data must have at least 1 dimension, not 0");
    wk_tensor *dense;
    WK_CHECK(wk_dense(cx, batch_sizes, WICK_I64, &dense));
    const int64_t *sizes = wk_data(dense);
    int64_t rows = 0;
    for (int64_t i = 0; i < dense->numel; i++) {
        WK_REQUIRE(sizes[i] > 0, WICK_EVALUE,
                   "batch_sizes must be positive, but item %" PRId64 " is %" PRId64, i, sizes[i]);
        WK_REQUIRE(i == 0 || sizes[i] <= sizes[i - 1], WICK_EVALUE,
                   "batch_sizes must not grow, but %" PRId64 " follows %" PRId64, sizes[i],
                   sizes[i - 1]);
        if (!wk_checked_add(rows, sizes[i], &rows))
            return wk_errorf(cx, WICK_EVALUE, "the sum of batch_sizes overflows");
    }
    WK_REQUIRE(rows == data->sizes[0], WICK_ESHAPE,
               "batch_sizes add up to %" PRId64 ", but the packed data has %" PRId64 " rows", rows,
               data->sizes[0]);
    *out = (wk_steps){(size_t)dense->numel, (size_t)rows, (size_t)sizes[0], sizes};
    return WICK_OK;
}
