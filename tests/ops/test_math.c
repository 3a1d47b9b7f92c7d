/* What recorded answers can't show: random numbers, threads, and layouts that no file holds. */
#include "ops/math/math.h"
#include "support/kernels.h"
#include "support/values.h"

enum { DRAWS = 20000 };

#define CALL(name, result, ...) wk_test_operator(cx, "aten::" name, WK_VALUES(__VA_ARGS__), result)

static wick_value blank(wick_ctx *cx, wick_dtype dtype) {
    return wk_test_zeros(cx, dtype, 1, (int64_t[]){DRAWS});
}

static const double *doubles(wick_ctx *cx, wick_value tensor) {
    wk_tensor *dense;
    WK_ASSERT_OK(wk_dense(cx, wk_as_tensor(tensor), WICK_F64, &dense));
    return wk_data(dense);
}

/* The seed is fixed, and the margins are over four standard errors. */
static void check_draws(wick_ctx *cx, wick_value tensor, double low, double high, double mean,
                        double variance) {
    const double *x = doubles(cx, tensor);
    double sum = 0, squares = 0;
    for (size_t i = 0; i < DRAWS; i++) {
        assert_true(x[i] >= low && x[i] < high);
        sum += x[i];
        squares += (x[i] - mean) * (x[i] - mean);
    }
    WK_CHECK_NEAR(sum / DRAWS, mean, 0.03 * sqrt(variance), "the mean");
    WK_CHECK_NEAR(squares / DRAWS, variance, 0.09 * variance, "the variance");
}

WK_TEST(draws_have_their_distributions) {
    wick_ctx *cx = wk_test_context();
    wick_value drawn;
    WK_ASSERT_OK(CALL("rand_like", &drawn, blank(cx, WICK_F32)));
    check_draws(cx, drawn, 0, 1, 0.5, 1.0 / 12);
    WK_ASSERT_OK(CALL("rand_like", &drawn, blank(cx, WICK_BF16)));
    check_draws(cx, drawn, 0, 1, 0.5, 1.0 / 12);
    WK_ASSERT_OK(CALL("normal_", &drawn, blank(cx, WICK_F32), wk_float(3), wk_float(2)));
    check_draws(cx, drawn, -20, 20, 3, 4);
    WK_ASSERT_OK(CALL("exponential_", &drawn, blank(cx, WICK_F64), wk_float(4)));
    check_draws(cx, drawn, 0, 20, 0.25, 1.0 / 16);
    WK_ASSERT_OK(CALL("randint_like.low_dtype", &drawn, blank(cx, WICK_I8), wk_int(-2), wk_int(4)));
    check_draws(cx, drawn, -2, 4, 0.5, 35.0 / 12);
    WK_ASSERT_OK(CALL("bernoulli.p", &drawn, blank(cx, WICK_B8), wk_float(0.2)));
    check_draws(cx, drawn, 0, 2, 0.2, 0.16);
    wk_test_context_end(cx);
}

WK_TEST(categories_are_drawn_by_weight) {
    wick_ctx *cx = wk_test_context();
    wick_value weights = wk_test_zeros(cx, WICK_F32, 2, (int64_t[]){DRAWS, 4}), drawn, first;
    float(*rows)[4] = wk_data(wk_as_tensor(weights));
    for (size_t i = 0; i < DRAWS; i++) {
        rows[i][1] = 3;
        rows[i][2] = 1;
    }
    WK_ASSERT_OK(CALL("multinomial", &drawn, weights, wk_int(1)));
    check_draws(cx, drawn, 1, 3, 1.25, 3.0 / 16);
    WK_ASSERT_OK(CALL("multinomial", &drawn, weights, wk_int(2)));
    const double *pairs = doubles(cx, drawn);
    for (size_t i = 0; i < DRAWS; i++) assert_true(pairs[2 * i] + pairs[2 * i + 1] == 3);
    WK_ASSERT_OK(CALL("select.int", &first, drawn, wk_int(1), wk_int(0)));
    check_draws(cx, first, 1, 3, 1.25, 3.0 / 16);
    WK_ASSERT_FAILS(CALL("multinomial", &drawn, blank(cx, WICK_F32), wk_int(1)), WICK_EVALUE,
                    "sum to 0");
    wk_test_context_end(cx);
}

WK_TEST(a_seed_repeats_a_permutation) {
    wick_ctx *cx = wk_test_context();
    wick_value orders[3], sorted[2], none;
    for (int i = 0; i < 3; i++) {
        if (i < 2) WK_ASSERT_OK(CALL("manual_seed", &none, wk_int(7)));
        WK_ASSERT_OK(CALL("randperm", &orders[i], wk_int(100)));
    }
    assert_memory_equal(doubles(cx, orders[0]), doubles(cx, orders[1]), 100 * sizeof(double));
    assert_memory_not_equal(doubles(cx, orders[0]), doubles(cx, orders[2]), 100 * sizeof(double));
    WK_ASSERT_OK(CALL("sort", sorted, orders[0]));
    for (int i = 0; i < 100; i++) assert_true(doubles(cx, sorted[0])[i] == i);
    wk_test_context_end(cx);
}

static wick_value noise(wick_ctx *cx, int64_t rows, int64_t columns) {
    wick_value drawn;
    WK_ASSERT_OK(
        CALL("randn_like", &drawn, wk_test_zeros(cx, WICK_F32, 2, (int64_t[]){rows, columns})));
    return drawn;
}

WK_TEST(threads_share_a_large_result) {
    enum { ROWS = 301, COLUMNS = 257 };
    wick_ctx *cx = wk_test_context();
    WK_ASSERT_OK(wick_set_option(cx, WICK_THREADS, 2));
    wick_value x = noise(cx, ROWS, COLUMNS), sum, below;
    for (int shape = 0; shape < 4; shape++) {
        int64_t rows = shape & 1 ? ROWS : 1, columns = shape & 2 ? COLUMNS : 1;
        wick_value y = noise(cx, rows, columns);
        WK_ASSERT_OK(CALL("add.Tensor", &sum, y, x));
        WK_ASSERT_OK(CALL("lt.Tensor", &below, x, y));
        const double *a = doubles(cx, x), *b = doubles(cx, y), *sums = doubles(cx, sum),
                     *truths = doubles(cx, below);
        for (int64_t i = 0; i < ROWS * COLUMNS; i++) {
            double other = b[i / COLUMNS % rows * columns + i % columns];
            assert_true(sums[i] == (float)(a[i] + other) && truths[i] == (a[i] < other));
        }
    }
    wk_test_context_end(cx);
}

WK_TEST(a_huge_broadcast_is_refused) {
    wick_ctx *cx = wk_test_context();
    wk_tensor *one = wk_as_tensor(wk_test_zeros(cx, WICK_F32, 0, NULL)), *row, *column;
    int64_t huge = (int64_t)1 << 40;
    wick_value sum;
    WK_ASSERT_OK(wk_expand(cx, one, 2, (int64_t[]){1, huge}, &row));
    WK_ASSERT_OK(wk_expand(cx, one, 2, (int64_t[]){huge, 1}, &column));
    WK_ASSERT_FAILS(CALL("add.Tensor", &sum, wk_value_of(row), wk_value_of(column)), WICK_ESHAPE,
                    "too many elements");
    wk_test_context_end(cx);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(draws_have_their_distributions),
        cmocka_unit_test(categories_are_drawn_by_weight),
        cmocka_unit_test(a_seed_repeats_a_permutation),
        cmocka_unit_test(threads_share_a_large_result),
        cmocka_unit_test(a_huge_broadcast_is_refused),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
