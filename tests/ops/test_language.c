/* Corners in which PyTorch crashes or hangs, so that no recorded case can
 * cover them. */
#include "ops/language/language.h"
#include "support/values.h"

static int64_t of_ints(wick_ctx *cx, const char *name, size_t count, const int64_t *numbers) {
    wick_value arguments[3], result;
    for (size_t i = 0; i < count; i++) arguments[i] = wk_int(numbers[i]);
    WK_ASSERT_OK(wk_test_operator(cx, name, count, arguments, &result));
    return result.as.i;
}
#define OF_INTS(name, ...) of_ints(cx, name, WK_INTS(__VA_ARGS__))

WK_TEST(extreme_ints_wrap) {
    wick_ctx *cx = wk_test_context();
    assert_int_equal(OF_INTS("aten::floordiv.int", INT64_MIN, -1), INT64_MIN);
    assert_int_equal(OF_INTS("aten::remainder.int", INT64_MIN, -1), 0);
    assert_int_equal(OF_INTS("aten::remainder.int", INT64_MAX - 1, INT64_MAX), INT64_MAX - 1);
    assert_int_equal(OF_INTS("aten::__round_to_zero_floordiv.int", -1, 2), 0);
    assert_int_equal(OF_INTS("aten::__round_to_zero_floordiv.int", -7, -2), 3);
    assert_int_equal(OF_INTS("prim::abs.int", INT64_MIN), INT64_MIN);
    assert_int_equal(OF_INTS("aten::gcd.int", INT64_MIN, 6), 2);
    assert_int_equal(OF_INTS("aten::factorial.int", INT64_MAX), 0);
    assert_int_equal(OF_INTS("aten::__range_length", INT64_MIN, INT64_MAX, 1), INT64_MAX);
    assert_int_equal(OF_INTS("aten::__range_length", INT64_MAX, INT64_MIN, INT64_MIN), 2);
    wick_value result;
    WK_ASSERT_FAILS(wk_test_operator(cx, "aten::remainder.int", 2,
                                     (wick_value[]){wk_int(1), wk_int(0)}, &result),
                    WICK_EVALUE, "ZeroDivisionError");
    wk_test_context_end(cx);
}

WK_TEST(an_empty_string_matches_between_bytes) {
    wick_ctx *cx = wk_test_context();
    wick_value arguments[] = {wk_test_text(cx, "ab"), wk_test_text(cx, ""), wk_test_text(cx, "-")},
               result;
    WK_ASSERT_OK(wk_test_operator(cx, "aten::replace", 3, arguments, &result));
    assert_string_equal(wk_as_string(result)->bytes, "-a-b-");
    WK_ASSERT_OK(wk_test_operator(cx, "aten::count", 2, arguments, &result));
    assert_int_equal(result.as.i, 3);
    wk_test_context_end(cx);
}

WK_TEST(results_too_large_for_memory_are_refused) {
    wick_ctx *cx = wk_test_context();
    wick_value tabs[] = {wk_test_text(cx, "\t\t\tx"), wk_int(INT64_MAX)}, list, result;
    WK_ASSERT_OK(wick_set_option(cx, WICK_MAX_MEMORY, 1 << 24));
    WK_ASSERT_OK(wk_list_new(cx, 2, tabs, &list));
    assert_int_not_equal(wk_test_operator(cx, "aten::expandtabs", 2, tabs, &result), WICK_OK);
    assert_int_not_equal(wk_test_operator(cx, "aten::zfill", 2, tabs, &result), WICK_OK);
    assert_int_not_equal(
        wk_test_operator(cx, "aten::mul_.t", 2, (wick_value[]){list, tabs[1]}, &result), WICK_OK);
    assert_int_equal(wk_count(list), 2);
    wk_release(cx, list);
    wk_test_context_end(cx);
}

WK_TEST(a_list_that_holds_itself_is_too_deep_to_print) {
    wick_ctx *cx = wk_test_context();
    wick_value list, result;
    WK_ASSERT_OK(wk_list_new(cx, 0, NULL, &list));
    WK_ASSERT_OK(wk_list_append(cx, list, list));
    WK_ASSERT_FAILS(wk_test_operator(cx, "aten::str", 1, &list, &result), WICK_ELIMIT, "nested");
    wk_list_remove(cx, list, 0);
    wk_release(cx, list);
    wk_test_context_end(cx);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(extreme_ints_wrap),
        cmocka_unit_test(an_empty_string_matches_between_bytes),
        cmocka_unit_test(results_too_large_for_memory_are_refused),
        cmocka_unit_test(a_list_that_holds_itself_is_too_deep_to_print),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
