/* What only the API shows of tracing. tests/cli/test_trace.py checks the reports. */
#include <string.h>

#include "support/values.h"
#include "value/sequence.h"

#define DATA "data/trace/"

static wick_value field(wick_value dict, const char *key) {
    const wick_value *found = wk_dict_find_text(dict, key, strlen(key));
    assert_non_null(found);
    return *found;
}

static wick_status trace(wick_ctx *cx, const char *path, wick_value calls, wick_value *out) {
    WK_CHECK(wick_trace(cx, 1, &path, calls, NULL, out));
    return wk_temporary(cx, *out);
}

static void count_event(void *count, wick_event event, const char *text, size_t length) {
    (void)event, (void)text, (void)length;
    ++*(int *)count;
}

WK_TEST(the_context_is_left_as_it_was) {
    wick_ctx *cx = wk_test_context();
    wick_value report = {0}, result = {0}, model = wk_test_model(cx, DATA "branch.ptl");
    wick_value arguments[] = {wk_test_zeros(cx, WICK_F32, 0, NULL), wick_bool(false)};
    int events = 0;
    WK_ASSERT_OK(wick_set_option(cx, WICK_OPTIMIZE, 0));
    wick_listen(cx, 1u << WICK_EVENT_OPERATOR_BEGIN, count_event, &events);
    WK_ASSERT_OK(trace(cx, DATA "exported.pt2", wick_none(), &report));
    field(field(report, "kernel_dtypes"), "wick::convolution");
    assert_int_equal(wick_get_option(cx, WICK_OPTIMIZE), 0);
    assert_int_equal(events, 0);
    WK_ASSERT_OK(wick_call(cx, model, "forward", 2, arguments, &result));
    assert_int_equal(events, 3);
    wick_release(cx, result);
    wk_test_context_end(cx);
}

static wick_status call_other_model(wick_ctx *cx, void *model, size_t count,
                                    const wick_value *arguments, wick_value *results) {
    (void)count;
    return wick_call(cx, *(wick_value *)model, "forward", 1, arguments, results);
}

WK_TEST(a_registered_operator_runs_and_what_it_calls_is_not_traced) {
    wick_ctx *cx = wk_test_context();
    wick_value other = wk_test_model(cx, DATA "old_style.ptl"), report = {0}, result = {0};
    wick_value x = wk_test_zeros(cx, WICK_F32, 2, (int64_t[]){1, 1});
    WK_ASSERT_OK(wick_register_operator(cx, "foreign_library::some_operator(Tensor x) -> Tensor",
                                        call_other_model, &other));
    WK_ASSERT_OK(trace(cx, DATA "foreign.ptl", wick_none(), &report));
    assert_int_equal(field(report, "inputs").as.i, 1);
    assert_int_equal(wick_length(field(report, "missing_operators")), 0);
    assert_int_equal(wick_length(field(field(report, "kernel_dtypes"), "aten::relu")), 1);
    assert_null(strstr(wk_as_string(field(report, "yaml"))->bytes, "aten::tril"));
    WK_ASSERT_OK(wick_call(cx, other, "forward", 1, &x, &result));
    wick_ctx_free(cx);
}

WK_TEST(a_clone_has_the_inputs_and_they_are_calls_for_a_trace) {
    wick_ctx *loader = wk_test_context(), *cx = wk_test_context();
    wick_value clone = {0}, calls = {0}, report = {0};
    WK_ASSERT_OK(wick_clone(cx, loader, wk_test_model(loader, DATA "exported.pt2"), &clone));
    wick_ctx_free(loader);
    WK_ASSERT_OK(wick_bundled_inputs(cx, wk_test_keep(cx, clone), &calls));
    assert_int_equal(wick_length(wk_test_keep(cx, calls)), 1);
    assert_true(wk_string_is(field(wick_item(calls, 0), "method"), "forward"));
    WK_ASSERT_OK(trace(cx, DATA "exported.pt2", calls, &report));
    assert_int_equal(field(report, "inputs").as.i, 2);
    wk_test_context_end(cx);
}

WK_TEST(wrong_arguments_are_named) {
    wick_ctx *cx = wk_test_context();
    wick_value report = {0}, calls = {0};
    WK_ASSERT_OK(wick_list(cx, WK_VALUES(wick_int(1)), &calls));
    WK_ASSERT_FAILS(wick_trace(cx, 0, NULL, wick_none(), NULL, &report), WICK_EVALUE, "one model");
    WK_ASSERT_FAILS(trace(cx, NULL, wick_none(), &report), WICK_EVALUE, "a path");
    WK_ASSERT_FAILS(trace(cx, DATA "branch.ptl", wick_int(1), &report), WICK_ETYPE,
                    "list of calls");
    WK_ASSERT_FAILS(trace(cx, DATA "branch.ptl", wk_test_keep(cx, calls), &report), WICK_ETYPE,
                    "call 1");
    WK_ASSERT_FAILS(trace(cx, DATA "branch_calls.pt", wick_none(), &report), WICK_EFORMAT,
                    "branch_calls.pt");
    WK_ASSERT_FAILS(wick_bundled_inputs(cx, calls, &report), WICK_ETYPE, "a model");
    wk_test_context_end(cx);
}

WK_TEST(every_allocation_may_fail) {
    static const char *const paths[] = {DATA "several.ptl", DATA "paths.pt", DATA "exported.pt2"};
    for (size_t failing = 1;; failing++) {
        wk_test_heap heap = {.failing_call = failing};
        wick_ctx *cx = wk_test_context_on(&heap);
        wick_value report = {0};
        if (!cx) continue;
        wick_status st = wick_trace(cx, WK_COUNT(paths), paths, wick_none(), NULL, &report);
        bool reached = heap.calls >= failing;
        assert_int_equal(st, reached ? WICK_ENOMEM : WICK_OK);
        wick_release(cx, report);
        wk_test_context_end(cx);
        assert_int_equal(heap.bytes, 0);
        if (!reached) break;
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(the_context_is_left_as_it_was),
        cmocka_unit_test(a_registered_operator_runs_and_what_it_calls_is_not_traced),
        cmocka_unit_test(a_clone_has_the_inputs_and_they_are_calls_for_a_trace),
        cmocka_unit_test(wrong_arguments_are_named),
        cmocka_unit_test(every_allocation_may_fail),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
