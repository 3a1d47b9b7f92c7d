#include <float.h>
#include <string.h>

#include "kernels/vector_math.h"
#include "support/unary.h"

enum { LONGEST_TAIL = 70 };

/* As in PyTorch, the exponential is a float, and so may overflow. */
static double sigmoid(double x) { return 1 / (1 + (double)(float)exp(-x)); }
static double relu(double x) { return x < 0 ? 0 : x; }

static const wk_test_unary unaries[] = {
    {"sigmoid", wk_sigmoid_f32, sigmoid, 4},
    {"tanh", wk_tanh_f32, tanh, 4},
    {"exp", wk_exp_f32, exp, 2},
    {"expm1", wk_expm1_f32, expm1, 3},
    {"log", wk_log_f32, log, 2},
    {"log1p", wk_log1p_f32, log1p, 2},
    {"erf", wk_erf_f32, erf, 2},
    {"sqrt", wk_sqrt_f32, sqrt, 0},
    {"relu", wk_relu_f32, relu, 0, .loses_sign_of_zero = true},
};

static void check_unaries(const float *x, size_t n) {
    wk_check_unaries(unaries, sizeof unaries / sizeof *unaries, x, n);
}

WK_TEST(functions_are_accurate_over_all_floats) {
    enum { COUNT = 60000 };
    check_unaries(wk_test_bytes(COUNT * sizeof(float)), COUNT);
    float *x = wk_test_floats(COUNT);
    for (size_t i = 0; i < COUNT; i++) x[i] *= i % 4 ? 5 : 110;
    check_unaries(x, COUNT);
}

WK_TEST(functions_handle_special_values) {
    const float x[] = {0,       -0.0f,    1,       -1,      INFINITY,    -INFINITY, NAN,
                       FLT_MAX, -FLT_MAX, 1e-45f,  -1e-40f, FLT_MIN,     88.72f,    88.73f,
                       -87.4f,  -103.9f,  -104.1f, 1e-8f,   -0.99999994f};
    check_unaries(x, sizeof x / sizeof *x);
}

WK_TEST(functions_handle_every_tail) {
    for (size_t n = 0; n <= LONGEST_TAIL; n++) check_unaries(wk_test_floats(n), n);
}

static void check_arithmetic(wk_isa isa, size_t n, size_t a_step, size_t b_step) {
    const float *a = wk_test_floats(a_step ? n : 1), *b = wk_test_floats(b_step ? n : 1);
    float *y = wk_test_floats(n);
    wk_add_f32[isa](a, a_step, b, b_step, y, n);
    for (size_t i = 0; i < n; i++) assert_true(y[i] == a[i * a_step] + b[i * b_step]);
    wk_sub_f32[isa](a, a_step, b, b_step, y, n);
    for (size_t i = 0; i < n; i++) assert_true(y[i] == a[i * a_step] - b[i * b_step]);
    wk_mul_f32[isa](a, a_step, b, b_step, y, n);
    for (size_t i = 0; i < n; i++) assert_true(y[i] == a[i * a_step] * b[i * b_step]);
    wk_div_f32[isa](a, a_step, b, b_step, y, n);
    for (size_t i = 0; i < n; i++) assert_true(y[i] == a[i * a_step] / b[i * b_step]);
    wk_test_free_buffers();
}

WK_TEST(arithmetic_is_exact_with_vector_and_scalar_operands) {
    WK_FOR_EACH_ISA(isa) {
        for (size_t n = 0; n <= LONGEST_TAIL; n++)
            for (size_t steps = 0; steps < 4; steps++)
                check_arithmetic(isa, n, steps & 1, steps >> 1);
    }
}

WK_TEST(reductions_and_clamp_handle_every_tail_and_nan) {
    WK_FOR_EACH_ISA(isa) {
        for (size_t n = 0; n <= LONGEST_TAIL; n++) {
            float *x = wk_test_floats(n), *y = wk_test_floats(n), largest = -INFINITY;
            double sum = 0;
            wk_clamp_f32[isa](x, y, n, -0.25f, 0.5f);
            for (size_t i = 0; i < n; i++) {
                assert_true(y[i] == fminf(fmaxf(x[i], -0.25f), 0.5f));
                sum += x[i] -= 2;
                largest = fmaxf(largest, x[i]);
            }
            WK_CHECK_NEAR(wk_sum_f32[isa](x, n), sum, -sum * 4 * FLT_EPSILON, "n=%zu", n);
            assert_true(wk_max_f32[isa](x, n) == largest);
            if (n == 0) continue;
            size_t spoiled = wk_test_random() % n;
            x[spoiled] = NAN;
            assert_true(isnan(wk_max_f32[isa](x, n)));
            wk_clamp_f32[isa](x, x, n, 0, 1);
            assert_true(isnan(x[spoiled]));
        }
        wk_test_free_buffers();
    }
}

WK_TEST(a_long_sum_stays_accurate) {
    enum { COUNT = 2000003 };
    float *x = wk_test_floats(COUNT);
    for (size_t i = 0; i < COUNT; i++) x[i] = 0.1f;
    double want = (double)0.1f * COUNT;
    WK_FOR_EACH_ISA(isa) {
        WK_CHECK_NEAR(wk_sum_f32[isa](x, COUNT), want, want * 4 * FLT_EPSILON, "isa %d", isa);
    }
    wk_test_free_buffers();
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(functions_are_accurate_over_all_floats),
        cmocka_unit_test(functions_handle_special_values),
        cmocka_unit_test(functions_handle_every_tail),
        cmocka_unit_test(arithmetic_is_exact_with_vector_and_scalar_operands),
        cmocka_unit_test(reductions_and_clamp_handle_every_tail_and_nan),
        cmocka_unit_test(a_long_sum_stays_accurate),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
