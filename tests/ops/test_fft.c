/* Fourier transforms against their definition. Where the build has KISS FFT, the lengths and
 * precisions here reach both it and wick's own code. */
#include "ops/math/fft_plan.h"
#include "ops/math/loops.h"
#include "support/context.h"
#include "support/kernels.h"

static const int64_t lengths[] = {1,  2,  3,  4,  5,  6,   7,   9,   14,  15,  16,
                                  30, 49, 61, 67, 75, 134, 201, 400, 441, 512, 521};

static wk_tensor *noise(wick_ctx *cx, wick_dtype dtype, int64_t length) {
    wk_tensor *pairs;
    WK_ASSERT_OK(wk_empty(cx, WICK_C64, 1, &length, &pairs));
    for (int64_t i = 0; i < 2 * length; i++)
        ((float *)wk_data(pairs))[i] = (float)(wk_test_random() % 2001) / 1000 - 1;
    WK_ASSERT_OK(wk_dense(cx, pairs, dtype, &pairs));
    return pairs;
}

static const double complex *widened(wick_ctx *cx, wk_tensor *tensor) {
    WK_ASSERT_OK(wk_dense(cx, tensor, WICK_C128, &tensor));
    return wk_data(tensor);
}

static double complex by_definition(const double complex *x, int64_t length, wk_transform transform,
                                    int64_t k) {
    double turn = transform == WK_FORWARD || transform == WK_FROM_REAL ? -2 * WK_PI : 2 * WK_PI;
    double complex sum = 0;
    for (int64_t i = 0; i < length; i++) {
        double complex term =
            transform == WK_TO_REAL && 2 * i > length ? conj(x[length - i]) : x[i];
        sum += term * cexp(wk_make_complex(0, turn * (double)(i * k % length) / (double)length));
    }
    return (transform == WK_TO_REAL ? creal(sum) : sum) / sqrt((double)length);
}

static void check(wick_ctx *cx, wk_site *site, wick_dtype real, int64_t length,
                  wk_transform transform) {
    wk_tensor *result;
    wk_tensor *signal =
        noise(cx, transform == WK_FROM_REAL ? real : wk_complex_dtype(real), length);
    WK_ASSERT_OK(wk_fourier(cx, site, signal, 0, length, transform, WK_BY_ROOT_OF_LENGTH, &result));
    assert_int_equal(result->numel, transform == WK_FROM_REAL ? length / 2 + 1 : length);
    const double complex *x = widened(cx, signal), *y = widened(cx, result);
    for (int64_t k = 0; k < result->numel; k++)
        WK_CHECK_NEAR(cabs(y[k] - by_definition(x, length, transform, k)), 0,
                      real == WICK_F32 ? 1e-6 : 1e-14, "transform %d of %d points in %s",
                      (int)transform, (int)length, wk_dtype_name(real));
}

WK_TEST(every_kind_of_length_matches_the_definition) {
    wick_ctx *cx = wk_test_context();
    wk_site site = {0}; /* one for all, so that a stale plan would show */
    for (size_t i = 0; i < WK_COUNT(lengths); i++)
        for (wk_transform transform = WK_FORWARD; transform <= WK_TO_REAL; transform++)
            for (int run = 0; run < 3; run++)
                check(cx, &site, run == 2 ? WICK_F64 : WICK_F32, lengths[i], transform);
    wk_release(cx, site.cache);
    wk_test_context_end(cx);
}

WK_TEST(kiss_gets_nothing_that_makes_it_allocate) {
    wick_ctx *cx = wk_test_context();
    wick_value plan = wk_none();
    WK_ASSERT_OK(wk_fft_plan_kiss(cx, 1, WK_FORWARD, &plan));
    WK_ASSERT_OK(wk_fft_plan_kiss(cx, 2, WK_FROM_REAL, &plan));
    WK_ASSERT_OK(wk_fft_plan_kiss(cx, 448, WK_INVERSE, &plan));
    WK_ASSERT_OK(wk_fft_plan_kiss(cx, 65537, WK_FORWARD, &plan));
    assert_true(wk_is_none(plan));
    wk_test_context_end(cx);
}

WK_TEST(a_warm_transform_takes_no_memory) {
    wk_test_heap heap = {0};
    wick_ctx *cx = wk_test_context_on(&heap);
    wk_site site = {0};
    size_t calls = 0;
    for (int pass = 0; pass < 3; pass++) {
        wk_tensor *image;
        calls = heap.calls;
        WK_ASSERT_OK(wk_zeros(cx, WICK_C64, 2, (int64_t[]){400, 67}, &image));
        for (int axis = 0; axis < 2; axis++)
            WK_ASSERT_OK(wk_fourier(cx, &site, image, axis, image->sizes[axis], WK_FORWARD,
                                    WK_UNSCALED, &image));
        wk_temporaries_release(cx, 0);
    }
    assert_int_equal(heap.calls, calls);
    wk_release(cx, site.cache);
    wk_test_context_end(cx);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(every_kind_of_length_matches_the_definition),
        cmocka_unit_test(kiss_gets_nothing_that_makes_it_allocate),
        cmocka_unit_test(a_warm_transform_takes_no_memory),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
