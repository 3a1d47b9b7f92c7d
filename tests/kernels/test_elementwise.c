#include <float.h>

#include "kernels/elementwise.h"
#include "kernels/floats.h"
#include "support/unary.h"
#include "value/dtype.h"

enum { LONGEST_TAIL = 70, MANY = 40000 };

static const float specials[] = {0,       -0.0f, 1,     -1,   INFINITY, -INFINITY,  NAN,
                                 0.5f,    -0.5f, 1.5f,  2.5f, -0.3f,    8388607.5f, 1e-40f,
                                 FLT_MAX, 65504, 65520, 1e6f, 3e7f,     0x1p-25f,   0x1.8p-24f};

static double rsqrt(double x) { return 1 / sqrt(x); }
static double cube(double x) { return x * x * x; }
static double ramp(double x) { return fmin(fmax(x + 3, 0), 6) / 6; }
static double hardswish(double x) { return x * ramp(x); }
static double silu(double x) { return x / (1 + exp(-x)); }
static double mish(double x) { return x * tanh(log1p(exp(x))); }
static double gelu(double x) { return x * erfc(-x / sqrt(2)) / 2; }
static double gelu_tanh(double x) {
    return x * (1 + tanh(0.7978845608028654 * (x + 0.044715 * x * x * x))) / 2;
}

static const wk_test_unary functions[] = {
    {"abs", wk_abs_f32, fabs, 0},      {"round", wk_round_f32, rint, 0},
    {"floor", wk_floor_f32, floor, 0}, {"ceil", wk_ceil_f32, ceil, 0},
    {"trunc", wk_trunc_f32, trunc, 0}, {"rsqrt", wk_rsqrt_f32, rsqrt, 2},
    {"cube", wk_cube_f32, cube, 1},    {"sin", wk_sin_f32, sin, 3},
    {"cos", wk_cos_f32, cos, 3},
};

static const wk_test_unary activations[] = {
    {"hardsigmoid", wk_hardsigmoid_f32, ramp},
    {"hardswish", wk_hardswish_f32, hardswish},
    {"silu", wk_silu_f32, silu},
    {"mish", wk_mish_f32, mish},
    {"gelu", wk_gelu_f32, gelu},
    {"gelu_tanh", wk_gelu_tanh_f32, gelu_tanh},
};

static float *scaled_floats(size_t n, float scale) {
    float *x = wk_test_floats(n);
    for (size_t i = 0; i < n; i++) x[i] *= scale;
    return x;
}

static void check_functions(const float *x, size_t n) {
    wk_check_unaries(functions, WK_COUNT(functions), x, n);
}

WK_TEST(functions_are_accurate) {
    check_functions(specials, WK_COUNT(specials));
    check_functions(wk_test_bytes(MANY * sizeof(float)), MANY);
    check_functions(scaled_floats(MANY, 10), MANY);
    check_functions(scaled_floats(MANY, 1e6f), MANY);
    for (size_t n = 0; n <= LONGEST_TAIL; n++) check_functions(wk_test_floats(n), n);
}

static void check_activations(wk_isa isa, size_t n) {
    const float *x = scaled_floats(n, 25), elu[] = {1.5f, 0.5f, 2}, softplus[] = {2, 20};
    float *y = wk_test_floats(n);
    for (const wk_test_unary *u = activations; u < activations + WK_COUNT(activations); u++) {
        u->kernel[isa](x, y, n);
        for (size_t i = 0; i < n; i++)
            WK_CHECK_NEAR(y[i], u->reference(x[i]), 3e-7 * (1 + fabsf(x[i])), "%s(%a)", u->name,
                          x[i]);
    }
    wk_elu_f32[isa](x, y, n, elu);
    for (size_t i = 0; i < n; i++)
        wk_check_last_places(y[i], x[i] > 0 ? x[i] / 2 : 0.75 * expm1(2.0 * x[i]), 4, "elu", x[i]);
    wk_softplus_f32[isa](x, y, n, softplus);
    for (size_t i = 0; i < n; i++)
        wk_check_last_places(y[i], log1p(exp(2.0 * x[i])) / 2, 4, "softplus", x[i]);
    wk_test_free_buffers();
}

WK_TEST(activations_match_their_formulas) {
    WK_FOR_EACH_ISA(isa) {
        for (size_t n = 0; n <= LONGEST_TAIL; n++) check_activations(isa, n);
    }
}

static void check_pairs(wk_isa isa, const float *a, const float *b, size_t b_step, size_t n) {
    float *angles = wk_test_floats(n), *larger = wk_test_floats(n), *smaller = wk_test_floats(n);
    float *leaked = wk_test_floats(n), *chosen = wk_test_floats(n);
    uint8_t *mask = wk_test_bytes(n);
    for (size_t i = 0; i < n; i++) mask[i] &= 1;
    wk_atan2_f32[isa](a, 1, b, b_step, angles, n);
    wk_maximum_f32[isa](a, 1, b, b_step, larger, n);
    wk_minimum_f32[isa](a, 1, b, b_step, smaller, n);
    wk_leaky_relu_f32[isa](a, 1, b, b_step, leaked, n);
    wk_select_f32[isa](mask, a, 1, b, b_step, chosen, n);
    for (size_t i = 0; i < n; i++) {
        float u = a[i], v = b[i * b_step];
        wk_check_last_places(angles[i], atan2((double)u, (double)v), 4, "atan2", u);
        WK_CHECK_NEAR(larger[i], isunordered(u, v) ? NAN : fmaxf(u, v), 0, "maximum");
        WK_CHECK_NEAR(smaller[i], isunordered(u, v) ? NAN : fminf(u, v), 0, "minimum");
        WK_CHECK_NEAR(leaked[i], u > 0 ? u : u * v, 0, "leaky_relu");
        WK_CHECK_NEAR(chosen[i], mask[i] ? u : v, 0, "select");
    }
    wk_test_free_buffers();
}

WK_TEST(functions_of_two_operands_are_accurate) {
    WK_FOR_EACH_ISA(isa) {
        for (size_t i = 0; i < WK_COUNT(specials); i++)
            check_pairs(isa, specials, &specials[i], 0, WK_COUNT(specials));
        for (size_t n = 0; n <= LONGEST_TAIL; n++)
            check_pairs(isa, wk_test_floats(n), wk_test_floats(n), 1, n);
        check_pairs(isa, wk_test_floats(MANY), wk_test_floats(MANY), 1, MANY);
    }
}

WK_TEST(columns_are_summed) {
    WK_FOR_EACH_ISA(isa) {
        for (size_t columns = 1; columns <= LONGEST_TAIL; columns++) {
            size_t rows = columns * 37 % 150;
            float *x = wk_test_floats(rows * columns), *sums = wk_test_floats(columns);
            wk_column_sums_f32[isa](x, rows, columns, sums);
            for (size_t j = 0; j < columns; j++) {
                double want = 0;
                for (size_t i = 0; i < rows; i++) want += x[i * columns + j];
                WK_CHECK_NEAR(sums[j], want, 1e-5, "%zu by %zu", rows, columns);
            }
            wk_test_free_buffers();
        }
    }
}

static void check_conversion(wk_conversion_fn *kernel, wick_dtype to, wick_dtype from,
                             const void *source, size_t n) {
    ptrdiff_t to_size = (ptrdiff_t)wk_dtype_size(to);
    char *got = wk_test_bytes(n * to_size), *want = wk_test_bytes(n * to_size);
    kernel(source, got, n);
    wk_convert(want, to, to_size, source, from, (ptrdiff_t)wk_dtype_size(from), n);
    for (size_t i = 0; i < n; i++) {
        double numbers[2];
        wk_convert(&numbers[0], WICK_F64, 0, got + i * to_size, to, 0, 1);
        wk_convert(&numbers[1], WICK_F64, 0, want + i * to_size, to, 0, 1);
        if (!isnan(numbers[0]) || !isnan(numbers[1]))
            assert_memory_equal(&numbers[0], &numbers[1], sizeof *numbers);
    }
    wk_test_free_buffers();
}

static void check_dtype(wick_dtype dtype, wk_conversion_fn *to, wk_conversion_fn *from) {
    check_conversion(to, dtype, WICK_F32, specials, WK_COUNT(specials));
    for (size_t tail = 0; tail <= LONGEST_TAIL; tail++) {
        size_t n = tail == LONGEST_TAIL ? MANY : tail;
        check_conversion(to, dtype, WICK_F32, wk_test_bytes(n * sizeof(float)), n);
        check_conversion(from, WICK_F32, dtype, wk_test_bytes(n * wk_dtype_size(dtype)), n);
    }
}

WK_TEST(conversions_equal_the_plain_ones) {
    WK_FOR_EACH_ISA(isa) {
        check_dtype(WICK_F64, wk_f32_to_f64[isa], wk_f32_from_f64[isa]);
        check_dtype(WICK_F16, wk_f32_to_f16[isa], wk_f32_from_f16[isa]);
        check_dtype(WICK_BF16, wk_f32_to_bf16[isa], wk_f32_from_bf16[isa]);
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(functions_are_accurate),
        cmocka_unit_test(activations_match_their_formulas),
        cmocka_unit_test(functions_of_two_operands_are_accurate),
        cmocka_unit_test(columns_are_summed),
        cmocka_unit_test(conversions_equal_the_plain_ones),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
