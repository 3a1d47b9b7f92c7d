/* Where checkpoints meet models. */
#include <string.h>

#include "support/checkpoints.h"
#include "value/sequence.h"

/* With weights w, both results are 2w(2w + 1). */
static void assert_result(wick_ctx *cx, wick_value model, double expected) {
    wick_value x, y;
    WK_ASSERT_OK(wick_tensor_new(cx, (float[]){1, 1}, WICK_F32, 2, (int64_t[]){1, 2}, &x));
    WK_ASSERT_OK(wick_call(cx, model, "forward", 1, &x, &y));
    wick_release(cx, x);
    WK_ASSERT_ELEMENTS(wk_test_keep(cx, y), expected, expected);
}

WK_TEST(loaded_weights_take_effect_and_outlast_a_reset) {
    wick_ctx *cx = wk_test_context();
    wick_value model = wk_test_model(cx, "checkpoints/net.model"), before;
    assert_result(cx, model, 6);
    WK_ASSERT_OK(wick_state_dict(cx, model, &before));
    wk_assert_repr(cx, wk_test_keep(cx, before),
                   "{\"offset\": float32[2], \"first.weight\": float32[2, 2], \"first.bias\": "
                   "float32[2], \"second.weight\": float32[2, 2]}");
    WK_ASSERT_OK(wick_load_state_dict(cx, model, wk_test_values(cx, "net-weights.pt"), NULL));
    assert_result(cx, model, 20);
    WK_ASSERT_OK(wick_reset(cx, model));
    assert_result(cx, model, 20);
    WK_ASSERT_OK(wick_load_state_dict(cx, model, before, NULL));
    assert_result(cx, model, 6);
    wk_test_context_end(cx);
}

WK_TEST(keys_that_dont_fit_are_reported) {
    wick_ctx *cx = wk_test_context();
    wick_value model = wk_test_model(cx, "checkpoints/net.model"), report;
    wick_value weights = wk_test_values(cx, "net-weights.pt");
    assert_true(wk_dict_remove(cx, weights, wick_key(weights, 0)));
    WK_ASSERT_OK(wk_dict_put(cx, weights, "first.bias", wk_retain(wick_item(weights, 0))));
    WK_ASSERT_OK(wk_dict_put(cx, weights, "epoch", wick_int(3)));

    WK_ASSERT_FAILS(
        wick_load_state_dict(cx, model, weights, NULL), WICK_ESHAPE, "missing: \"offset\"",
        "unexpected: \"epoch\"",
        "mismatched: \"first.bias\" (the model has float32[2], and the dict float32[2, 2])");
    assert_result(cx, model, 6);
    WK_ASSERT_OK(wick_load_state_dict(cx, model, weights, &report));
    wk_assert_repr(cx, wk_test_keep(cx, report),
                   "{\"missing\": [\"offset\"], \"unexpected\": [\"epoch\"], \"mismatched\": "
                   "[\"first.bias\"]}");
    assert_result(cx, model, 20);
    wk_test_context_end(cx);
}

static wick_value result_of(wick_ctx *cx, wick_value model, const char *method) {
    wick_value result;
    WK_ASSERT_OK(wick_call(cx, model, method, 0, NULL, &result));
    return wk_test_keep(cx, result);
}

static const char *rename_plain(void *user, const char *name) {
    (void)user;
    return strcmp(name, "__torch__.Plain") == 0 ? "shapes.Square" : NULL;
}

WK_TEST(objects_are_saved_through_getstate) {
    wick_ctx *cx = wk_test_context();
    wick_value model = wk_test_model(cx, "checkpoints/objects.model"), file;
    wick_value objects = result_of(cx, model, "forward");
    wick_saving saving = {.model = model, .rename = rename_plain};
    WK_ASSERT_OK(wk_test_save(cx, objects, saving, &file));
    wick_value back = wk_test_load(cx, file);
    wk_assert_repr(cx, back, "(__torch__.Packed(...), shapes.Square(...), __torch__.Colour(...))");
    wk_assert_repr(cx, wick_part_of(wick_item(back, 0), WICK_PART_STATE), "(8, \"doubled\")");
    wk_assert_repr(cx, wick_part_of(wick_item(back, 1), WICK_PART_STATE), "{\"size\": 5}");
    wk_assert_repr(cx, wick_part_of(wick_item(back, 2), WICK_PART_ARGUMENTS), "(2,)");

    WK_ASSERT_FAILS(wk_test_save(cx, objects, (wick_saving){0}, &file), WICK_EVALUE, "Packed",
                    "model");
    WK_ASSERT_FAILS(wk_test_save(cx, result_of(cx, model, "one_way"), saving, &file), WICK_ETYPE,
                    "OneWay", "needs a __setstate__");
    WK_ASSERT_FAILS(wk_test_save(cx, result_of(cx, model, "mismatched"), saving, &file), WICK_ETYPE,
                    "gives int", "takes str");
    WK_ASSERT_FAILS(wk_test_save(cx, model, saving, &file), WICK_ETYPE, "can't be saved");
    wk_test_context_end(cx);
}

WK_TEST(an_rref_cannot_be_used) {
    static const char pickle[] = "\x80\2ctorch.distributed.rpc\nrref\n(K\1K\2tR.";
    wick_ctx *cx = wk_test_context();
    wick_value model = wk_test_model(cx, "checkpoints/objects.model"), reference, result;
    WK_ASSERT_OK(wick_values_load_memory(cx, pickle, strlen(pickle), wick_none(), &reference));
    wk_test_keep(cx, reference);
    WK_ASSERT_FAILS(wick_call(cx, model, "remote", 1, &reference, &result), WICK_EUNSUPPORTED,
                    "only has meaning inside RPC");
    wk_test_context_end(cx);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(loaded_weights_take_effect_and_outlast_a_reset),
        cmocka_unit_test(keys_that_dont_fit_are_reported),
        cmocka_unit_test(objects_are_saved_through_getstate),
        cmocka_unit_test(an_rref_cannot_be_used),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
