#include <float.h>
#include <string.h>

#include "kernels/gemm.h"
#include "support/kernels.h"

enum {
    BIAS = 1,
    ACCUMULATE = 2,
    CLAMP = 4,
    BACKWARD = 8,
    HALF = 16,
    TRANSPOSED = 32,
    IN_RUNS = 64
};

static float half_value(uint16_t bits) {
    int exponent = bits >> 10 & 31, fraction = bits & 1023;
    float magnitude = exponent == 31  ? (fraction ? NAN : INFINITY)
                      : exponent == 0 ? ldexpf(fraction, -24)
                                      : ldexpf(fraction + 1024, exponent - 25);
    return bits >> 15 ? -magnitude : magnitude;
}

/* Sets g->packed to random weights, and returns them as floats. */
static const float *pack_random(wk_gemm *g, bool half, size_t column_stride, size_t depth_stride) {
    size_t count = g->columns * g->depth, packed_count = wk_packed_count(g->columns, g->depth);
    float *weights = wk_test_floats(count);
    void *packed = wk_test_bytes(packed_count * (half ? 2 : 4));
    if (half) {
        uint16_t *halves = wk_test_bytes(count * 2);
        for (size_t i = 0; i < count; i++) weights[i] = half_value(halves[i] &= 0xbfff);
        wk_pack_f16(halves, g->columns, g->depth, column_stride, depth_stride, packed);
    } else {
        wk_pack_f32(weights, g->columns, g->depth, column_stride, depth_stride, packed);
    }
    g->packed = packed;
    return weights;
}

static wk_gemm random_operands(size_t rows, size_t columns, size_t depth, unsigned options) {
    wk_gemm g = {rows, columns, depth, .a_stride = depth + 3, .c_stride = columns + 2};
    g.a = wk_test_floats((rows - 1) * g.a_stride + depth);
    g.c = wk_test_floats((rows - 1) * g.c_stride + columns);
    g.bias = options & BIAS ? wk_test_floats(columns) : NULL;
    g.accumulate = options & ACCUMULATE;
    g.in_runs = options & IN_RUNS;
    g.backward = options & BACKWARD;
    g.clamp = options & CLAMP;
    g.low = -0.5f;
    g.high = 2;
    return g;
}

static void check_product(wk_isa isa, size_t rows, size_t columns, size_t depth, unsigned options) {
    wk_gemm g = random_operands(rows, columns, depth, options);
    size_t column_stride = options & TRANSPOSED ? 1 : depth;
    size_t depth_stride = options & TRANSPOSED ? columns : 1;
    const float *weights = pack_random(&g, options & HALF, column_stride, depth_stride);
    size_t span = (rows - 1) * g.c_stride + columns;
    const float *before = memcpy(wk_test_floats(span), g.c, span * sizeof(float));

    (options & HALF ? wk_gemm_f16 : wk_gemm_f32)[isa](&g, 0, wk_panel_count(columns));

    for (size_t i = 0; i < span; i++) {
        size_t row = i / g.c_stride, column = i % g.c_stride;
        if (column >= columns) {
            assert_true(g.c[i] == before[i]);
            continue;
        }
        double want = (g.accumulate ? before[i] : 0.0) + (g.bias ? g.bias[column] : 0.0), scale = 2;
        for (size_t k = 0; k < depth; k++) {
            double term = (double)g.a[row * g.a_stride + k] *
                          weights[column * column_stride + k * depth_stride];
            want += term;
            scale += fabs(term);
        }
        if (g.clamp) want = fmin(fmax(want, g.low), g.high);
        WK_CHECK_NEAR(g.c[i], want, 8 * FLT_EPSILON * scale, "%s %zux%zux%zu options %u at %zu",
                      wk_isa_name(isa), rows, columns, depth, options, i);
    }
    wk_test_free_buffers();
}

WK_TEST(every_tile_and_tail_matches_the_reference) {
    WK_FOR_EACH_ISA(isa) {
        for (size_t rows = 1; rows <= 13; rows++)
            for (size_t columns = 1; columns <= 150; columns += columns < 34 ? 1 : 7)
                for (unsigned half = 0; half <= HALF; half += HALF)
                    check_product(isa, rows, columns, wk_test_random() % 12,
                                  (wk_test_random() & 63 & ~HALF) | half);
    }
}

WK_TEST(products_larger_than_a_block_match_the_reference) {
    WK_FOR_EACH_ISA(isa) {
        check_product(isa, 131, 19, 2100, BIAS | CLAMP);
        check_product(isa, 131, 19, 1100, BIAS | ACCUMULATE | CLAMP | IN_RUNS);
        for (size_t depth = 191; depth <= 400; depth++)
            check_product(isa, 1 + depth % 7, 35, depth, BIAS | IN_RUNS);
        check_product(isa, 1, 300, 1025, BIAS | ACCUMULATE | BACKWARD | HALF);
    }
}

WK_TEST(bits_do_not_depend_on_how_the_work_is_divided) {
    enum { ROWS = 9, COLUMNS = 100 };
    WK_FOR_EACH_ISA(isa) {
        wk_gemm whole = random_operands(ROWS, COLUMNS, 677, BIAS | IN_RUNS);
        pack_random(&whole, false, whole.depth, 1);
        wk_gemm_f32[isa](&whole, 0, wk_panel_count(COLUMNS));
        for (size_t row = 0; row < ROWS; row++) {
            wk_gemm part = whole;
            part.rows = 1;
            part.a += row * whole.a_stride;
            part.c = wk_test_floats(COLUMNS);
            wk_gemm_f32[isa](&part, 2, wk_panel_count(COLUMNS));
            wk_gemm_f32[isa](&part, 0, 2);
            assert_memory_equal(part.c, whole.c + row * whole.c_stride, COLUMNS * sizeof(float));
        }
        wk_test_free_buffers();
    }
}

WK_TEST(runs_keep_small_terms_that_follow_a_large_one) {
    enum { DEPTH = 1024 };
    float *a = wk_test_floats(DEPTH), *ones = wk_test_floats(DEPTH * WK_PANEL), sum;
    for (size_t k = 0; k < DEPTH; k++) a[k] = k ? 1 : 0x1p24f;
    for (size_t i = 0; i < DEPTH * WK_PANEL; i++) ones[i] = 1;
    WK_FOR_EACH_ISA(isa) {
        wk_gemm_f32[isa](&(wk_gemm){1, 1, DEPTH, a, .packed = ones, .c = &sum, .in_runs = true}, 0,
                         1);
        assert_true(sum >= 0x1p24f + DEPTH - 192);
    }
    wk_test_free_buffers();
}

WK_TEST(every_half_float_is_widened_exactly) {
    enum { COUNT = 1 << 16 };
    uint16_t *halves = wk_test_bytes(COUNT * sizeof *halves);
    for (size_t i = 0; i < COUNT; i++) halves[i] = (uint16_t)i;
    wk_gemm g = {1, COUNT, 1, .a = &(float){1}, .packed = halves, .c = wk_test_floats(COUNT)};
    WK_FOR_EACH_ISA(isa) {
        wk_gemm_f16[isa](&g, 0, wk_panel_count(COUNT));
        for (size_t i = 0; i < COUNT; i++)
            WK_CHECK_NEAR(g.c[i], half_value(halves[i]), 0, "%s %zx", wk_isa_name(isa), i);
    }
    wk_test_free_buffers();
}

WK_TEST(clamping_keeps_nan) {
    WK_FOR_EACH_ISA(isa) {
        wk_gemm g = random_operands(1, 1, 1, CLAMP);
        pack_random(&g, false, 1, 1);
        g.a = &(float){NAN};
        wk_gemm_f32[isa](&g, 0, 1);
        assert_true(isnan(g.c[0]));
    }
    wk_test_free_buffers();
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(every_tile_and_tail_matches_the_reference),
        cmocka_unit_test(products_larger_than_a_block_match_the_reference),
        cmocka_unit_test(bits_do_not_depend_on_how_the_work_is_divided),
        cmocka_unit_test(runs_keep_small_terms_that_follow_a_large_one),
        cmocka_unit_test(every_half_float_is_widened_exactly),
        cmocka_unit_test(clamping_keeps_nan),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
