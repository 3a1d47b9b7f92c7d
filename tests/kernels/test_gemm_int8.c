#include <string.h>

#include "kernels/gemm_int8.h"
#include "support/kernels.h"

enum { FULL_RANGE = 1, PER_CHANNEL = 2, BIAS = 4, BACKWARD = 8, TRANSPOSED = 16, ALL_OPTIONS = 31 };

static wk_int8_weights random_weights(size_t columns, size_t depth, unsigned options) {
    double *scales = wk_test_bytes(columns * sizeof *scales);
    int64_t *zero_points = wk_test_bytes(columns * sizeof *zero_points);
    for (size_t i = 0; i < columns; i++) {
        scales[i] = (1 + wk_test_random() % 1000) * 1e-5;
        zero_points[i] %= 128;
    }
    return (wk_int8_weights){columns,
                             depth,
                             wk_test_bytes(columns * depth),
                             .column_stride = options & TRANSPOSED ? 1 : depth,
                             .depth_stride = options & TRANSPOSED ? columns : 1,
                             .scales = scales,
                             .zero_points = zero_points,
                             .affine_stride = (options & PER_CHANNEL) != 0,
                             .bias = options & BIAS ? wk_test_floats(columns) : NULL};
}

static float expected(const wk_int8_weights *w, const wk_int8_rows *rows, const float *a,
                      size_t column) {
    size_t channel = column * w->affine_stride;
    int64_t sum = 0;
    for (size_t k = 0; k < w->depth; k++) {
        float q = rintf(fmaf(a[k], 1 / rows->scale, (float)rows->zero_point));
        int8_t weight = w->weights[column * w->column_stride + k * w->depth_stride];
        sum += ((int64_t)fminf(fmaxf(q, 0), 255) - rows->zero_point) *
               (weight - w->zero_points[channel]);
    }
    return (float)sum * ((float)w->scales[channel] * rows->scale) + (w->bias ? w->bias[column] : 0);
}

/* The result must have the very bits of the reference, and nothing between its rows may change. */
static void check_product(wk_isa isa, const wk_int8_weights *w, const float *a, size_t rows,
                          unsigned options) {
    bool full_range = options & FULL_RANGE;
    size_t panels = wk_panel_count(w->columns), stride = w->columns + 2;
    size_t span = (rows - 1) * stride + w->columns;
    wk_affine affine =
        wk_choose_affine(wk_range_int8[isa](a, rows * w->depth), 0, full_range ? 255 : 127);
    void *packed = wk_test_bytes(panels * wk_int8_panel_size(w->depth));
    wk_int8_product p = {{rows, w->depth, (float)affine.scale, affine.zero_point, full_range,
                          wk_test_bytes(rows * wk_int8_row_size(w->depth, full_range))},
                         w->columns,
                         packed,
                         wk_test_floats(span),
                         stride,
                         options & BACKWARD};
    const float *before = memcpy(wk_test_floats(span), p.c, span * sizeof(float));
    size_t split = wk_test_random() % 2 ? wk_test_random() % panels : 0;

    wk_pack_int8(w, packed);
    wk_encode_int8[isa](a, &p.a);
    wk_gemm_int8[isa](&p, split, panels);
    wk_gemm_int8[isa](&p, 0, split);

    for (size_t i = 0; i < span; i++) {
        size_t row = i / stride, column = i % stride;
        float want =
            column < w->columns ? expected(w, &p.a, a + row * w->depth, column) : before[i];
        WK_CHECK_NEAR(p.c[i], want, 0, "%s %zux%zux%zu options %u at %zu", wk_isa_name(isa), rows,
                      w->columns, w->depth, options, i);
    }
    wk_test_free_buffers();
}

static void check_random_product(wk_isa isa, size_t rows, size_t columns, size_t depth,
                                 unsigned range) {
    unsigned options = (wk_test_random() & ALL_OPTIONS & ~FULL_RANGE) | range;
    wk_int8_weights w = random_weights(columns, depth, options);
    check_product(isa, &w, wk_test_floats(rows * depth), rows, options);
}

WK_TEST(every_tile_and_column_tail_is_exact) {
    WK_FOR_EACH_ISA(isa) {
        for (size_t rows = 1; rows <= 9; rows++)
            for (size_t columns = 1; columns <= 150; columns += columns < 34 ? 1 : 11)
                check_random_product(isa, rows, columns, wk_test_random() % 12,
                                     wk_test_random() & FULL_RANGE);
    }
}

WK_TEST(every_depth_tail_is_exact) {
    WK_FOR_EACH_ISA(isa) {
        for (size_t depth = 0; depth <= 70; depth++)
            for (unsigned range = 0; range <= FULL_RANGE; range++)
                check_random_product(isa, 1 + wk_test_random() % 5, 83, depth, range);
    }
}

/* A range of -1 to 1 puts the zero point at a tie, which makes 1 into 128 of "0 to 127". */
WK_TEST(the_largest_products_do_not_saturate) {
    enum { DEPTH = 33025, ROWS = 2, COLUMNS = 2 };
    WK_FOR_EACH_ISA(isa) {
        for (int turn = 0; turn < 4; turn++) {
            wk_int8_weights w = random_weights(COLUMNS, DEPTH, 0);
            memset((int8_t *)w.weights, INT8_MIN, DEPTH);
            memset((int8_t *)w.weights + DEPTH, INT8_MAX, DEPTH);
            w.zero_points = &(int64_t){INT8_MAX};
            float *a = wk_test_floats(ROWS * DEPTH);
            for (size_t i = 0; i < ROWS * DEPTH; i++) a[i] = i < DEPTH ? 1 : turn / 2 ? -1 : 0;
            check_product(isa, &w, a, ROWS, turn % 2 ? FULL_RANGE : 0);
        }
    }
}

WK_TEST(the_range_sees_every_number) {
    static const float outliers[] = {-3, 5, NAN, INFINITY, -INFINITY};
    WK_FOR_EACH_ISA(isa) {
        for (size_t count = 1; count <= 70; count++) {
            float *numbers = wk_test_floats(count);
            for (size_t at = 0; at < count; at++) {
                float outlier = outliers[wk_test_random() % 5];
                for (size_t i = 0; i < count; i++) numbers[i] = i == at ? outlier : 0;
                wk_range range = wk_range_int8[isa](numbers, count);
                bool finite = isfinite(outlier);
                WK_CHECK_NEAR(range.low, finite ? fminf(outlier, 0) : NAN, 0, "at %zu", at);
                WK_CHECK_NEAR(range.high, finite ? fmaxf(outlier, 0) : NAN, 0, "at %zu", at);
            }
            wk_test_free_buffers();
        }
    }
}

WK_TEST(a_number_that_is_not_finite_makes_every_result_nan) {
    WK_FOR_EACH_ISA(isa) {
        wk_int8_weights w = random_weights(20, 9, BIAS);
        float *a = wk_test_floats(18);
        a[11] = INFINITY;
        assert_true(isnan(wk_choose_affine(wk_range_int8[isa](a, 18), 0, 127).scale));
        check_product(isa, &w, a, 2, 0);
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(every_tile_and_column_tail_is_exact),
        cmocka_unit_test(every_depth_tail_is_exact),
        cmocka_unit_test(the_largest_products_do_not_saturate),
        cmocka_unit_test(the_range_sees_every_number),
        cmocka_unit_test(a_number_that_is_not_finite_makes_every_result_nan),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
