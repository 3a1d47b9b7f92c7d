/* An exported program is a module like any other. */
#include "export/archives.h"
#include "support/values.h"

static wick_value ones(wick_ctx *cx, wick_dtype dtype, int rank, const int64_t *sizes) {
    wk_tensor *tensor;
    WK_ASSERT_OK(wk_empty(cx, dtype, rank, sizes, &tensor));
    wk_fill(tensor, wk_int(1));
    return wk_value_of(tensor);
}

static wick_value attribute(wick_ctx *cx, wick_value model, const char *path) {
    wick_value value;
    return wk_test_keep_result(cx, wick_get_attribute(cx, model, path, &value), &value);
}

static float last_of(wick_value tensor) {
    return ((const float *)wk_data(wk_as_tensor(tensor)))[wk_as_tensor(tensor)->numel - 1];
}

static wick_status call(wick_ctx *cx, wick_value model, wick_value first, wick_value second) {
    wick_value result;
    WK_CHECK(wick_call(cx, model, "forward", 2, (wick_value[]){first, second}, &result));
    wk_release(cx, result);
    return WICK_OK;
}

static void step(wick_ctx *cx, wick_value model) {
    WK_ASSERT_OK(call(cx, model, ones(cx, WICK_F32, 1, (int64_t[]){3}),
                      ones(cx, WICK_F32, 2, (int64_t[]){2, 3})));
}

static const char *const stateful[] = {"cases/export-state.model", "cases/export-state-core.model",
                                       "cases/export-state-2.4.model"};

WK_TEST(has_a_state_dict_with_ties) {
    static const char *const keys[] = {"layers.0.weight", "layers.0.bias", "layers.2.weight",
                                       "layers.2.bias", "meter.total"};
    for (size_t i = 0; i < WK_COUNT(stateful); i++) {
        wick_ctx *cx = wk_test_context();
        wick_value model = wk_test_model(cx, stateful[i]), dict, labels;
        wk_test_keep_result(cx, wick_state_dict(cx, model, &dict), &dict);
        assert_int_equal(wk_dict_count(dict), WK_COUNT(keys));
        for (size_t at = 0; at < WK_COUNT(keys); at++)
            assert_non_null(wk_dict_find_text(dict, keys[at], strlen(keys[at])));
        assert_ptr_equal(wk_as_tensor(attribute(cx, model, keys[0]))->storage,
                         wk_as_tensor(attribute(cx, model, keys[2]))->storage);
        assert_true(last_of(attribute(cx, model, "meter.peak")) == 0);
        assert_true(last_of(attribute(cx, model, "offset")) == 3);
        wk_test_keep_result(cx, wick_extra_file(cx, model, "labels.txt", &labels), &labels);
        assert_string_equal(wk_as_string(labels)->bytes, "low,high");
        wk_test_context_end(cx);
    }
}

WK_TEST(clones_and_loads_its_state) {
    for (size_t i = 0; i < WK_COUNT(stateful); i++) {
        wick_ctx *cx = wk_test_context();
        wick_value model = wk_test_model(cx, stateful[i]), clone, dict;
        step(cx, model);
        float once = last_of(attribute(cx, model, "meter.total"));
        assert_true(once != 0);
        wk_test_keep_result(cx, wick_clone(cx, cx, model, &clone), &clone);
        step(cx, clone);
        assert_true(last_of(attribute(cx, model, "meter.total")) == once);
        assert_true(last_of(attribute(cx, clone, "meter.total")) == 2 * once);
        WK_ASSERT_OK(wick_reset(cx, model));
        assert_true(last_of(attribute(cx, model, "meter.total")) == 0);
        wk_test_keep_result(cx, wick_state_dict(cx, clone, &dict), &dict);
        WK_ASSERT_OK(wick_load_state_dict(cx, model, dict, NULL));
        step(cx, model);
        assert_true(last_of(attribute(cx, model, "meter.total")) == 3 * once);
        wk_test_context_end(cx);
    }
}

/* The program's first node writes to `history`, and only later ones read `x`. */
WK_TEST(checks_inputs_before_anything_changes) {
    wick_ctx *cx = wk_test_context();
    wick_value model = wk_test_model(cx, stateful[0]),
               history = ones(cx, WICK_F32, 2, (int64_t[]){2, 3});
    WK_ASSERT_FAILS(call(cx, model, ones(cx, WICK_F64, 1, (int64_t[]){3}), history), WICK_ETYPE,
                    "input x must have dtype float32, but has float64");
    WK_ASSERT_FAILS(call(cx, model, history, history), WICK_ESHAPE,
                    "input x must have 1 dimension, but has 2");
    WK_ASSERT_FAILS(call(cx, model, wk_int(3), history), WICK_ETYPE, "'x'", "Tensor", "int");
    assert_true(last_of(history) == 1);
    assert_true(last_of(attribute(cx, model, "meter.total")) == 0);
    wk_test_context_end(cx);
}

WK_TEST(names_arguments_that_the_file_does_not) {
    wick_ctx *cx = wk_test_context();
    wick_value model = wk_test_model(cx, stateful[2]), x = ones(cx, WICK_F32, 1, (int64_t[]){3});
    WK_ASSERT_FAILS(call(cx, model, x, x), WICK_ESHAPE, "input arg_1");
    wk_test_context_end(cx);
}

WK_TEST(describes_its_ranges) {
    static const char *const lines[] = {"batch[\"more\"][0]: float32[2*s", ": 3 to 8\n",
                                        "repeats: 2\n",
                                        "requires span.low.size()[0] < span.high.size()[0]"};
    wick_ctx *cx = wk_test_context();
    wick_value methods;
    wk_test_keep_result(
        cx, wick_methods(cx, wk_test_model(cx, "cases/export-call.model"), &methods), &methods);
    assert_int_equal(wk_count(methods), 1);
    const char *notes =
        wk_as_string(*wk_dict_find_text(wk_items(methods)[0], "notes", strlen("notes")))->bytes;
    for (size_t i = 0; i < WK_COUNT(lines); i++)
        if (!strstr(notes, lines[i])) fail_msg("'%s' is not in: %s", lines[i], notes);
    wk_test_context_end(cx);
}

static wick_value lstm_state(wick_ctx *cx) {
    wick_value half = ones(cx, WICK_F32, 3, (int64_t[]){1, 1, 3}), pair;
    return wk_test_keep_result(cx, wk_tuple_new(cx, 2, (wick_value[]){half, half}, &pair), &pair);
}

WK_TEST(can_skip_the_checks_of_sizes) {
    wick_ctx *cx = wk_test_context();
    wick_value model = wk_test_model(cx, "cases/export-lstm.model"), hidden = lstm_state(cx);
    wick_value longer = ones(cx, WICK_F32, 3, (int64_t[]){9, 1, 2});
    WK_ASSERT_FAILS(call(cx, model, longer, hidden), WICK_ESHAPE,
                    "dimension 0 of input x must be 4, but is 9");
    WK_ASSERT_OK(wick_set_option(cx, WICK_CHECK_SIZES, 0));
    WK_ASSERT_OK(call(cx, model, longer, hidden));
    WK_ASSERT_FAILS(call(cx, model, ones(cx, WICK_F32, 3, (int64_t[]){9, 1, 5}), hidden),
                    WICK_ESHAPE, "aten::lstm");
    WK_ASSERT_OK(wick_set_option(cx, WICK_CHECK_SIZES, 1));
    WK_ASSERT_FAILS(call(cx, model, longer, hidden), WICK_ESHAPE, "must be 4");
    wk_test_context_end(cx);
}

WK_TEST(runs_an_lstm_as_one_operator) {
    wick_ctx *cx = wk_test_context();
    wick_value listing;
    wk_test_keep_result(
        cx, wick_listing(cx, wk_test_model(cx, "cases/export-lstm.model"), "forward", &listing),
        &listing);
    const char *first = strstr(wk_as_string(listing)->bytes, "aten::");
    assert_true(first && wk_starts_with(first, strlen(first), "aten::lstm.input"));
    assert_null(strstr(first + 1, "aten::"));
    wk_test_context_end(cx);
}

WK_TEST(allocates_nothing_once_warm) {
    static const char *const names[] = {"lstm", "state", "state-core", "call", "control"};
    for (size_t i = 0; i < WK_COUNT(names); i++) {
        wk_test_heap heap = {0};
        wick_ctx *cx = wk_test_context_on(&heap);
        test_archive archive;
        char path[64];
        snprintf(path, sizeof path, "cases/export-%s.model", names[i]);
        open_archive(cx, names[i], &archive);
        wick_value model = wk_test_model(cx, path);
        for (int turn = 0; turn < 3; turn++) WK_ASSERT_OK(make_first_call(cx, &archive, model));
        size_t warm = heap.calls;
        for (int turn = 0; turn < 1000; turn++) WK_ASSERT_OK(make_first_call(cx, &archive, model));
        assert_int_equal(heap.calls, warm);
        close_archive(cx, &archive);
        wk_test_context_end(cx);
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {cmocka_unit_test(has_a_state_dict_with_ties),
                                       cmocka_unit_test(clones_and_loads_its_state),
                                       cmocka_unit_test(checks_inputs_before_anything_changes),
                                       cmocka_unit_test(names_arguments_that_the_file_does_not),
                                       cmocka_unit_test(describes_its_ranges),
                                       cmocka_unit_test(can_skip_the_checks_of_sizes),
                                       cmocka_unit_test(runs_an_lstm_as_one_operator),
                                       cmocka_unit_test(allocates_nothing_once_warm)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
