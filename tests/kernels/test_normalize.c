#include "kernels/normalize.h"
#include "support/kernels.h"

static void check_sums(wk_isa isa, size_t n) {
    const float *a = wk_test_floats(n), *b = wk_test_floats(n);
    double dot = 0, spread = 0;
    for (size_t i = 0; i < n; i++) {
        dot += (double)a[i] * b[i];
        spread += (a[i] - 0.25) * (a[i] - 0.25);
    }
    WK_CHECK_NEAR(wk_dot_f32[isa](a, b, n), dot, 1e-7 * n, "%s, %zu", wk_isa_name(isa), n);
    WK_CHECK_NEAR(wk_spread_f32[isa](a, n, 0.25f), spread, 1e-6 * spread, "%s, %zu",
                  wk_isa_name(isa), n);
}

static void check_rescale(wk_isa isa, size_t n) {
    float *x = wk_test_floats(n), *y = wk_test_floats(n);
    for (int arrays = 0; arrays < 4; arrays++) {
        wk_rescaling r = {0.5f, 3, -1, arrays & 1 ? wk_test_floats(n) : NULL,
                          arrays & 2 ? wk_test_floats(n) : NULL};
        wk_rescale_f32[isa](x, y, n, &r);
        for (size_t i = 0; i < n; i++)
            WK_CHECK_NEAR(y[i],
                          (x[i] - 0.5) * 3 * (r.weight ? r.weight[i] : 1) +
                              (r.bias ? r.bias[i] : 0) - 1,
                          2e-6, "%s, %zu", wk_isa_name(isa), n);
    }
}

static void check_exponentials(wk_isa isa, size_t n) {
    float *x = wk_test_floats(n), *y = wk_test_floats(n);
    for (size_t i = 0; i < n; i++) x[i] = i % 7 == 3 ? -INFINITY : 50 * x[i] - 60;
    float sum = wk_exp_sum_f32[isa](x, y, n, -10);
    double total = 0;
    for (size_t i = 0; i < n; i++) {
        double want = exp((double)(x[i] + 10));
        WK_CHECK_NEAR(y[i], want, 5e-7 * want + 2e-38, "%s, %zu", wk_isa_name(isa), n);
        total += want;
    }
    WK_CHECK_NEAR(sum, total, 2e-6 * total + 2e-38 * n, "%s, %zu", wk_isa_name(isa), n);
    assert_true(wk_exp_sum_f32[isa](x, NULL, n, -10) == sum);
    if (!n) return;
    x[n - 1] = NAN;
    assert_true(isnan(wk_exp_sum_f32[isa](x, y, n, -10)));
}

static void at_every_length(void (*check)(wk_isa, size_t)) {
    WK_FOR_EACH_ISA(isa) {
        for (size_t n = 0; n <= 130; n++) {
            check(isa, n);
            wk_test_free_buffers();
        }
        check(isa, 2 * 4096 + 21);
        wk_test_free_buffers();
    }
}

WK_TEST(sums_match_reference) { at_every_length(check_sums); }
WK_TEST(rescale_matches_reference) { at_every_length(check_rescale); }
WK_TEST(exponentials_match_reference) { at_every_length(check_exponentials); }

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(sums_match_reference),
        cmocka_unit_test(rescale_matches_reference),
        cmocka_unit_test(exponentials_match_reference),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
