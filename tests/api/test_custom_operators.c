/* Operators that the caller registers, in data/custom.pt: fold(relu(warp(x))) + warp(x). */
#include "support/context.h"

typedef enum conduct { PASS_ON, REFUSE, RETURN_INT } conduct;

static wick_status obey(wick_ctx *cx, void *user, size_t count, const wick_value *arguments,
                        wick_value *results) {
    conduct asked = *(const conduct *)user;
    results[0] = asked == RETURN_INT ? arguments[count - 1] : wick_retain(arguments[0]);
    return asked == REFUSE ? wick_fail(cx, WICK_EVALUE, "not today") : WICK_OK;
}

WK_TEST(a_clone_keeps_them_and_their_faults_are_errors) {
    wick_ctx *cx = wk_test_context(), *loader = cx;
    conduct asked = PASS_ON;
    wick_value model = {0}, clone = {0}, x = {0}, y = {0};
    wick_view view = {0};
    WK_ASSERT_OK(
        wick_register_operator(cx, "acme::warp(Tensor x, int level=3) -> Tensor", obey, &asked));
    WK_ASSERT_OK(wick_register_operator(cx, "acme::fold(Tensor x) -> Tensor", obey, &asked));
    WK_ASSERT_OK(wick_load(cx, "data/custom.pt", &model));
    cx = wk_test_context();
    WK_ASSERT_OK(wick_clone(cx, loader, model, &clone));
    wick_ctx_free(loader);
    WK_ASSERT_OK(wick_tensor_new(cx, (float[]){2, -3}, WICK_F32, 1, (int64_t[]){2}, &x));
    asked = REFUSE;
    WK_ASSERT_FAILS(wick_call(cx, clone, "forward", 1, &x, &y), WICK_EVALUE,
                    "acme::warp: not today", "Custom.forward");
    asked = RETURN_INT;
    WK_ASSERT_FAILS(wick_call(cx, clone, "forward", 1, &x, &y), WICK_ETYPE, "result 0 is int",
                    "-> Tensor");
    asked = PASS_ON;
    WK_ASSERT_OK(wick_call(cx, clone, "forward", 1, &x, &y));
    WK_ASSERT_OK(wick_tensor_read(cx, y, WICK_F32, &view));
    assert_memory_equal(view.data, ((float[]){4, -3}), 2 * sizeof(float));
    wick_release(cx, y);
    wick_release(cx, x);
    wick_release(cx, clone);
    wk_test_context_end(cx);
}

WK_TEST(bad_schemas_are_refused_and_good_ones_listed) {
    wick_ctx *cx = wk_test_context();
    wick_value list = {0};
    WK_ASSERT_FAILS(wick_register_operator(cx, "scale(Tensor x) -> Tensor", obey, NULL),
                    WICK_EVALUE, "namespace");
    WK_ASSERT_FAILS(wick_register_operator(cx, "a::b(Tensor x)", obey, NULL), WICK_EVALUE,
                    "a::b(Tensor x)");
    WK_ASSERT_FAILS(wick_register_operator(cx, "a::b(int x=many) -> ()", obey, NULL), WICK_EVALUE,
                    "'many'");
    WK_ASSERT_FAILS(wick_register_operator(cx, "aten::relu(Tensor x) -> Tensor", obey, NULL),
                    WICK_EVALUE, "already");
    WK_ASSERT_OK(wick_register_operator(cx, "aten::relu.own(str x) -> ()", obey, NULL));
    WK_ASSERT_OK(wick_operators(cx, &list));
    assert_true(
        wk_string_is(wick_item(list, wick_length(list) - 1), "aten::relu.own(str x) -> ()"));
    wick_ctx_free(cx);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_clone_keeps_them_and_their_faults_are_errors),
        cmocka_unit_test(bad_schemas_are_refused_and_good_ones_listed)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
