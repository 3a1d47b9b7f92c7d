/* Layers too large for a fixture, which take the blocked and threaded paths. Each is compared with
 * its float64 form, which the fixtures compare with PyTorch. */
#include <string.h>

#include "ops/op.h"
#include "support/kernels.h"
#include "support/values.h"

#define TENSOR(...) random_tensor(cx, WK_INTS(__VA_ARGS__))
#define INTS(...) int_list(cx, WK_INTS(__VA_ARGS__))

static wick_value random_tensor(wick_ctx *cx, size_t rank, const int64_t *sizes) {
    wk_tensor *tensor;
    WK_ASSERT_OK(wk_empty(cx, WICK_F32, (int)rank, sizes, &tensor));
    memcpy(wk_data(tensor), wk_test_floats(tensor->numel), tensor->numel * sizeof(float));
    wk_test_free_buffers();
    return wk_value_of(tensor);
}

static wick_value int_list(wick_ctx *cx, size_t count, const int64_t *numbers) {
    wick_value list;
    return wk_test_keep_result(cx, wk_int_list_new(cx, count, numbers, &list), &list);
}

static wick_value tuple(wick_ctx *cx, size_t count, const wick_value *items) {
    wick_value made;
    return wk_test_keep_result(cx, wk_tuple_new(cx, count, items, &made), &made);
}

static wk_tensor *as_doubles(wick_ctx *cx, wick_value tensor) {
    wk_tensor *wide;
    WK_ASSERT_OK(wk_dense(cx, wk_as_tensor(tensor), WICK_F64, &wide));
    return wide;
}

static wk_tensor *run(wick_ctx *cx, int threads, const char *name, size_t count,
                      const wick_value *arguments) {
    wick_value result;
    WK_ASSERT_OK(wick_set_option(cx, WICK_THREADS, threads));
    WK_ASSERT_OK(wk_test_operator(cx, name, count, arguments, &result));
    return as_doubles(cx, result);
}

static void check(wick_ctx *cx, double tolerance, const char *name, size_t count,
                  const wick_value *arguments) {
    wick_value wide[9];
    for (size_t i = 0; i < count; i++)
        wide[i] = arguments[i].tag == WICK_TENSOR ? wk_value_of(as_doubles(cx, arguments[i]))
                                                  : arguments[i];
    const wk_tensor *want = run(cx, 1, name, count, wide);
    WK_FOR_EACH_ISA(isa) {
        cx->isa = isa;
        const wk_tensor *got = run(cx, 1, name, count, arguments);
        assert_true(wk_same_sizes(got, want));
        for (int64_t i = 0; i < got->numel; i++)
            WK_CHECK_NEAR(((double *)wk_data(got))[i], ((double *)wk_data(want))[i], tolerance,
                          "%s on %s, element %" PRId64, name, wk_isa_name(isa), i);
        for (int threads = 2; threads <= 5; threads += 3)
            assert_memory_equal(wk_data(run(cx, threads, name, count, arguments)), wk_data(got),
                                got->numel * sizeof(double));
    }
}

WK_TEST(convolutions) {
    wick_ctx *cx = wk_test_context();
    wick_value image = TENSOR(2, 36, 21, 26), one = INTS(1), two = INTS(2), bias = TENSOR(36);
    check(cx, 1e-4, "aten::conv2d",
          WK_VALUES(image, TENSOR(50, 36, 3, 3), TENSOR(50), one, INTS(1, 2)));
    check(cx, 5e-5, "aten::conv2d", WK_VALUES(image, TENSOR(36, 36, 3, 3), bias, two, one));
    check(cx, 1e-5, "aten::conv2d", WK_VALUES(image, TENSOR(36, 36, 1, 1)));
    check(cx, 2e-5, "aten::conv2d",
          WK_VALUES(image, TENSOR(36, 18, 2, 3), bias, one, two, two, wk_int(2)));
    check(cx, 1e-5, "aten::conv2d",
          WK_VALUES(image, TENSOR(36, 1, 5, 5), bias, one, two, one, wk_int(36)));
    check(cx, 5e-5, "aten::conv_transpose2d.input",
          WK_VALUES(image, TENSOR(36, 36, 3, 4), bias, two, one));
    check(cx, 2e-5, "aten::conv1d",
          WK_VALUES(TENSOR(1, 1, 9000), TENSOR(36, 1, 64), bias, INTS(16)));
    wk_test_context_end(cx);
}

WK_TEST(an_infinity_stays_within_its_windows) {
    wick_ctx *cx = wk_test_context();
    wick_value image = TENSOR(1, 32, 16, 16), one = INTS(1);
    ((float *)wk_data(wk_as_tensor(image)))[5 * 16 + 6] = INFINITY;
    check(cx, 5e-5, "aten::conv2d", WK_VALUES(image, TENSOR(32, 32, 3, 3), wk_none(), one, one));
    wk_test_context_end(cx);
}

WK_TEST(products_and_attention) {
    wick_ctx *cx = wk_test_context();
    wick_value query = TENSOR(3, 77, 40), key = TENSOR(3, 61, 40), value = TENSOR(3, 61, 35);
    const char *attention = "aten::scaled_dot_product_attention";
    check(cx, 1e-5, "aten::linear", WK_VALUES(query, TENSOR(50, 40), TENSOR(50)));
    check(cx, 1e-5, "aten::linear", WK_VALUES(query, TENSOR(300, 40)));
    check(cx, 1e-5, "aten::matmul", WK_VALUES(TENSOR(2, 1, 45, 61), value));
    check(cx, 2e-6, attention, WK_VALUES(query, key, value, TENSOR(77, 61)));
    check(cx, 2e-6, attention, WK_VALUES(query, key, value, wk_none(), wk_float(0), wk_bool(true)));
    wk_test_context_end(cx);
}

WK_TEST(norms_pools_and_resizing) {
    wick_ctx *cx = wk_test_context();
    wick_value image = TENSOR(2, 36, 31, 26), none = wk_none();
    check(cx, 2e-6, "aten::layer_norm", WK_VALUES(image, INTS(26), TENSOR(26), TENSOR(26)));
    check(cx, 2e-6, "aten::group_norm", WK_VALUES(image, wk_int(3), TENSOR(36), TENSOR(36)));
    check(cx, 2e-6, "aten::log_softmax.int", WK_VALUES(image, wk_int(1)));
    check(cx, 0, "aten::max_pool2d", WK_VALUES(image, INTS(3), INTS(2), INTS(1)));
    check(cx, 1e-6, "aten::adaptive_avg_pool2d", WK_VALUES(image, INTS(7, 5)));
    check(cx, 1e-6, "aten::adaptive_avg_pool2d", WK_VALUES(image, INTS(1, 1)));
    check(cx, 1e-6, "aten::upsample_bilinear2d.vec",
          WK_VALUES(image, INTS(62, 52), wk_bool(false), none));
    wk_test_context_end(cx);
}

WK_TEST(absurd_windows_are_refused) {
    wick_ctx *cx = wk_test_context();
    wick_value line = TENSOR(1, 2, 5), weight = TENSOR(2, 2, 3), none = wk_none(), result;
    wick_value one = INTS(1), huge = INTS(INT64_MAX), large = INTS((int64_t)1 << 59);
    WK_ASSERT_FAILS(
        wk_test_operator(cx, "aten::conv1d", WK_VALUES(line, weight, none, one, huge), &result),
        WICK_EVALUE, "padding", "too large");
    WK_ASSERT_FAILS(wk_test_operator(cx, "aten::conv1d",
                                     WK_VALUES(line, weight, none, one, one, large), &result),
                    WICK_EVALUE, "dilation", "too large");
    WK_ASSERT_FAILS(
        wk_test_operator(cx, "aten::conv1d", WK_VALUES(line, weight, none, INTS(0)), &result),
        WICK_EVALUE, "stride", "at least 1");
    WK_ASSERT_FAILS(wk_test_operator(cx, "aten::max_pool1d", WK_VALUES(line, huge), &result),
                    WICK_EVALUE, "kernel size", "too large");
    wk_test_context_end(cx);
}

WK_TEST(damaged_packed_layers_are_refused) {
    static const char linear[] = "__torch__.torch.classes.xnnpack.LinearOpContext";
    static const char int8[] = "__torch__.torch.classes.quantized.Conv2dPackedParamsBase";
    wick_ctx *cx = wk_test_context();
    wick_value x = TENSOR(2, 3), weight = TENSOR(4, 3), none = wk_none(), results[2];
    wick_value short_state = wk_test_record(cx, linear, tuple(cx, WK_VALUES(weight, none)));
    wick_value short_bias =
        wk_test_record(cx, linear, tuple(cx, WK_VALUES(weight, TENSOR(3), none, none)));
    wick_value few_settings =
        wk_test_record(cx, int8, tuple(cx, WK_VALUES(wk_int(3), INTS(2, 1), none)));
    WK_ASSERT_FAILS(
        wk_test_operator(cx, "prepacked::linear_clamp_run", WK_VALUES(x, short_state), results),
        WICK_EFORMAT, "LinearOpContext", "damaged");
    WK_ASSERT_FAILS(
        wk_test_operator(cx, "prepacked::linear_clamp_run", WK_VALUES(x, short_bias), results),
        WICK_ESHAPE, "bias", "[4]", "[3]");
    WK_ASSERT_FAILS(
        wk_test_operator(cx, "prepacked::conv2d_clamp_run", WK_VALUES(x, short_bias), results),
        WICK_ETYPE, "Conv2dOpContext", "LinearOpContext");
    WK_ASSERT_FAILS(
        wk_test_operator(cx, "quantized::conv2d_unpack", WK_VALUES(few_settings), results),
        WICK_EFORMAT, "damaged");
    wk_test_context_end(cx);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(convolutions),
        cmocka_unit_test(an_infinity_stays_within_its_windows),
        cmocka_unit_test(products_and_attention),
        cmocka_unit_test(norms_pools_and_resizing),
        cmocka_unit_test(absurd_windows_are_refused),
        cmocka_unit_test(damaged_packed_layers_are_refused),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
