/* Memory that the caller and a model share: loans and pins. */
#include "api/streams.h"
#include "support/checkpoints.h"

static void count_release(void *count) { ++*(int *)count; }

static wick_value load(wick_ctx *cx, const char *path) {
    wick_value model = {0};
    WK_ASSERT_OK(wick_load(cx, path, &model));
    return wk_test_keep(cx, model);
}

static wick_value call(wick_ctx *cx, wick_value model, const char *method, wick_value argument) {
    wick_value result = {0};
    WK_ASSERT_OK(wick_call(cx, model, method, !wk_is_none(argument), &argument, &result));
    return wk_test_keep(cx, result);
}

static wick_value attribute(wick_ctx *cx, wick_value model, const char *path) {
    wick_value value = {0};
    WK_ASSERT_OK(wick_get_attribute(cx, model, path, &value));
    return wk_test_keep(cx, value);
}

static wick_status lend(wick_ctx *cx, float *data, unsigned flags, int *releases, wick_value *out) {
    return wick_tensor_lend(cx, data, WICK_F32, 2, (int64_t[]){1, 4}, NULL, flags, count_release,
                            releases, out);
}

WK_TEST(a_loan_ends_when_the_model_lets_go) {
    wick_ctx *cx = wk_test_context();
    float data[] = {1, 2, 3, 4};
    int releases = 0;
    wick_value model = load(cx, "data/streamer.pt"), x = {0};
    WK_ASSERT_OK(lend(cx, data, 0, &releases, &x));
    call(cx, model, "keep", x);
    wick_release(cx, x);
    assert_int_equal(releases, 0);
    WK_ASSERT_OK(wick_reset(cx, model));
    assert_int_equal(releases, 1);

    WK_ASSERT_FAILS(lend(cx, data, 2, &releases, &x), WICK_EUNSUPPORTED, "flags");
    wk_test_context_end(cx);
    assert_int_equal(releases, 1);

    cx = wick_ctx_new(NULL);
    WK_ASSERT_OK(lend(cx, data, 0, &releases, &x));
    wick_ctx_free(cx);
    assert_int_equal(releases, 2);
}

WK_TEST(a_read_only_loan_is_copied_before_a_write) {
    wick_ctx *cx = wk_test_context();
    float data[] = {1, 2, 3, 4};
    int releases = 0;
    wick_value x = {0};
    WK_ASSERT_OK(lend(cx, data, WICK_LEND_READ_ONLY, &releases, &x));
    WK_ASSERT_ELEMENTS(call(cx, load(cx, "data/tools.pt"), "clear", wk_test_keep(cx, x)), 0, 0, 0,
                       0);
    assert_true(data[3] == 4);
    assert_int_equal(releases, 1);
    wk_test_context_end(cx);
}

WK_TEST(a_write_through_a_pin_reaches_compiled_code) {
    wick_ctx *cx = wk_test_context();
    wick_value model = load(cx, "data/tools.pt"), x = {0};
    wick_pin *pin;
    void *weight;
    WK_ASSERT_OK(wick_tensor_new(cx, (float[]){1, 0, 0}, WICK_F32, 2, (int64_t[]){1, 3}, &x));
    WK_ASSERT_ELEMENTS(call(cx, model, "forward", wk_test_keep(cx, x)), 2, 8);
    WK_ASSERT_OK(wick_tensor_pin(cx, attribute(cx, model, "weight"), &weight, &pin));
    for (int value = 1; value < 3; value++) {
        *(float *)weight = (float)value;
        WK_ASSERT_ELEMENTS(call(cx, model, "forward", x), 2 + 2 * value, 8);
    }
    *(float *)weight = 5;
    wick_unpin(cx, pin);
    WK_ASSERT_ELEMENTS(call(cx, model, "forward", x), 12, 8);
    WK_ASSERT_OK(wick_reset(cx, model));
    WK_ASSERT_ELEMENTS(call(cx, model, "forward", x), 2, 8);
    wk_test_context_end(cx);
}

WK_TEST(a_weight_that_was_only_read_goes_back_to_its_file) {
    wick_ctx *cx = wk_test_context();
    wick_value weight = attribute(cx, load(cx, "data/tools.pt"), "weight");
    wick_view before, after;
    wick_pin *pin;
    void *data;
    WK_ASSERT_OK(wick_tensor_view(cx, weight, &before));
    WK_ASSERT_OK(wick_tensor_pin(cx, weight, &data, &pin));
    assert_ptr_not_equal(data, before.data);
    wick_unpin(cx, pin);
    WK_ASSERT_OK(wick_tensor_view(cx, weight, &after));
    assert_ptr_equal(after.data, before.data);
    wk_test_context_end(cx);
}

WK_TEST(pinned_bytes_outlive_growth_and_their_tensor) {
    wick_ctx *cx = wk_test_context();
    wick_value x = {0}, sizes = {0}, resized;
    wick_pin *pins[2];
    void *data[2];
    WK_ASSERT_OK(wick_tensor_new(cx, (float[]){1, 2}, WICK_F32, 1, (int64_t[]){2}, &x));
    for (int i = 0; i < 2; i++) WK_ASSERT_OK(wick_tensor_pin(cx, x, &data[i], &pins[i]));
    WK_ASSERT_OK(wick_list(cx, 1, (wick_value[]){wick_int(1000)}, &sizes));
    WK_ASSERT_OK(wk_test_operator(cx, "aten::resize_", 2,
                                  (wick_value[]){wk_test_keep(cx, x), wk_test_keep(cx, sizes)},
                                  &resized));
    wk_temporaries_release(cx, 0);
    wick_unpin(cx, pins[0]);
    assert_true(((float *)data[1])[1] == 2);
    wick_unpin(cx, pins[1]);
    wk_test_context_end(cx);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_loan_ends_when_the_model_lets_go),
        cmocka_unit_test(a_read_only_loan_is_copied_before_a_write),
        cmocka_unit_test(a_write_through_a_pin_reaches_compiled_code),
        cmocka_unit_test(a_weight_that_was_only_read_goes_back_to_its_file),
        cmocka_unit_test(pinned_bytes_outlive_growth_and_their_tensor),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
