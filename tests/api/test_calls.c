/* Loading, calling, and what each mistake is told. Values made here are temporaries. */
#define _POSIX_C_SOURCE 200809L // NOLINT(bugprone-reserved-identifier)

#include <fenv.h>
#include <stdio.h>
#include <string.h>

#include "api/streams.h"
#include "support/values.h"

/* Gives the value that a function writes to its last argument. */
#define MADE(function, ...) wk_test_keep_result(cx, function(cx, __VA_ARGS__, &made), &made)

static wick_value made;

static const char *text_of(wick_ctx *cx, wick_value value) {
    const char *text = "";
    WK_ASSERT_OK(wick_read_string(
        cx, wick_kind_of(value) == WICK_STRING ? value : MADE(wick_repr, value), &text, NULL));
    return text;
}

static const float *floats_of(wick_ctx *cx, wick_value tensor) {
    wick_view view = {0};
    WK_ASSERT_OK(wick_tensor_read(cx, tensor, WICK_F32, &view));
    return view.data;
}

static wick_value row(wick_ctx *cx, const float *elements, int64_t count) {
    return MADE(wick_tensor_new, elements, WICK_F32, 2, ((int64_t[]){1, count}));
}

static void assert_is_tools(wick_ctx *cx, wick_value model) {
    wick_value x = row(cx, (float[]){1, 0, 1}, 3);
    assert_memory_equal(floats_of(cx, MADE(wick_call, model, "forward", 1, &x)), ((float[]){6, 18}),
                        2 * sizeof(float));
}

WK_TEST(loads_from_a_path_from_memory_and_from_a_range) {
    enum { OFFSET = 4099 };
    static char content[OFFSET + (1 << 16)];
    wick_ctx *cx = wk_test_context();
    FILE *source = fopen("data/tools.pt", "rb"), *bundle = tmpfile();
    size_t size = fread(content + OFFSET, 1, sizeof content - OFFSET, source);
    assert_int_equal(fwrite(content, 1, sizeof content, bundle), sizeof content);
    fflush(bundle);
    assert_is_tools(cx, MADE(wick_load, "data/tools.pt"));
    assert_is_tools(cx, MADE(wick_load_memory, content + OFFSET, size));
    wick_value from_range = MADE(wick_load_range, fileno(bundle), OFFSET, size);
    WK_ASSERT_FAILS(wick_load_range(cx, fileno(bundle), OFFSET, 1 << 20, &made), WICK_EIO,
                    "1048576 bytes at offset 4099");
    fclose(bundle);
    fclose(source);
    assert_is_tools(cx, from_range);
    WK_ASSERT_FAILS(wick_load(cx, "data/absent.pt", &made), WICK_EIO, "data/absent.pt",
                    "No such file");
    WK_ASSERT_FAILS(wick_load(cx, "data", &made), WICK_EIO, "folder");
    WK_ASSERT_FAILS(wick_load_memory(cx, content + OFFSET, size / 2, &made), WICK_EFORMAT, "zip");
    wk_test_context_end(cx);
}

WK_TEST(lists_methods_and_extra_files) {
    wick_ctx *cx = wk_test_context();
    wick_value model = MADE(wick_load, "data/streamer.pt"),
               forward = wick_item(MADE(wick_methods, model), 0);
    assert_string_equal(text_of(cx, forward),
                        "{\"name\": \"forward\", \"signature\": \"forward(x: Tensor, scale: float "
                        "= 1.0) -> Tensor\", \"returns\": \"Tensor\", "
                        "\"arguments\": [{\"name\": \"x\", \"type\": \"Tensor\"}, {\"name\": "
                        "\"scale\", \"type\": \"float\", \"default\": 1.0}]}");
    model = MADE(wick_load, "data/tools.pt");
    assert_string_equal(text_of(cx, MADE(wick_extra_file, model, "labels.txt")),
                        "b\"cat\\ndog\\n\"");
    WK_ASSERT_FAILS(wick_extra_file(cx, model, "other", &made), WICK_ENOTFOUND, "'other'");
    wk_test_context_end(cx);
}

WK_TEST(binds_keywords_and_defaults_and_converts_as_python_does) {
    wick_ctx *cx = wk_test_context();
    wick_value model = MADE(wick_load, "data/tools.pt"),
               table = wk_test_keep_result(cx, wick_dict(cx, &made), &made);
    wick_value numbers = MADE(wick_list, WK_VALUES(wick_int(1), wick_float(2.5)));
    assert_string_equal(text_of(cx, MADE(wick_call, model, "mix", WK_VALUES(numbers, table))),
                        "([1.0, 2.5, 2.0], {\"count\": 2}, \"none\")");
    wick_value named = MADE(wick_call_named, model, "mix", WK_VALUES(wick_int(9), numbers, table),
                            ((const char *[]){"count", NULL, "table"}));
    assert_string_equal(text_of(cx, named), "([1.0, 2.5, 9.0], {\"count\": 9}, \"none\")");
    assert_string_equal(text_of(cx, numbers), "[1, 2.5]");
    wick_value x = row(cx, NULL, 2), span = MADE(wick_tuple, WK_VALUES(wick_int(4), x));
    span = MADE(wick_call, model, "shift", 1, &span);
    assert_string_equal(text_of(cx, span), "(start=5, values=float32[1, 2])");
    assert_string_equal(text_of(cx, MADE(wick_get_attribute, span, "start")), "5");
    wk_test_context_end(cx);
}

WK_TEST(mistakes_are_explained_and_leave_the_model_usable) {
    wick_ctx *cx = wk_test_context();
    wick_value model = MADE(wick_load, "data/tools.pt"), wide = row(cx, NULL, 4),
               text = MADE(wick_string, "oh", 2);
    wick_value texts = MADE(wick_list, 1, &text);
    WK_ASSERT_FAILS(wick_call(cx, model, "froward", 0, NULL, &made), WICK_ENOTFOUND, "'froward'",
                    "forward, ");
    WK_ASSERT_FAILS(wick_call(cx, model, "forward", 0, NULL, &made), WICK_ETYPE, "'x' is missing",
                    "forward(x: Tensor) -> Tensor");
    WK_ASSERT_FAILS(wick_call(cx, model, "forward", WK_VALUES(wide, wide), &made), WICK_ETYPE,
                    "at most 1 positional argument, but got 2");
    WK_ASSERT_FAILS(wick_call(cx, model, "forward", 1, &text, &made), WICK_ETYPE,
                    "argument 'x': expected Tensor, but got str \"oh\"");
    WK_ASSERT_FAILS(wick_call(cx, model, "mix", 1, &texts, &made), WICK_ETYPE,
                    "'numbers': item 0 of the list: expected float");
    WK_ASSERT_FAILS(wick_call_named(cx, model, "forward", 1, &wide, (const char *[]){"y"}, &made),
                    WICK_ETYPE, "unknown keyword argument 'y'");
    WK_ASSERT_FAILS(wick_call_named(cx, model, "forward", WK_VALUES(wide, wide),
                                    (const char *[]){NULL, "x"}, &made),
                    WICK_ETYPE, "two values");
    WK_ASSERT_FAILS(wick_call(cx, model, "forward", 1, &wide, &made), WICK_ESHAPE, "aten::matmul",
                    "[1, 4]", "[3, 2]",
                    "in __torch__.Tools.forward (code/__torch__.py:", "torch.matmul(x, ");
    WK_ASSERT_FAILS(wick_call(cx, model, "recur", 1, &wide, &made), WICK_ERAISED,
                    "Expected 3, got 4", "check_input", "called from __torch__.Tools.recur");
    WK_ASSERT_FAILS(wick_call(cx, model, "complain", 1, &text, &made), WICK_ERAISED,
                    "RuntimeError: oh", "Tools.complain");
    WK_ASSERT_FAILS(wick_call(cx, wide, "forward", 0, NULL, &made), WICK_ETYPE,
                    "expected a model, but got Tensor");
    assert_is_tools(cx, model);
    wk_test_context_end(cx);
}

WK_TEST(missing_operators_are_named_together_and_only_where_needed) {
    wick_ctx *cx = wk_test_context();
    wick_value model = MADE(wick_load, "data/custom.pt"), x = row(cx, NULL, 1);
    WK_ASSERT_FAILS(wick_call(cx, model, "forward", 1, &x, &made), WICK_EUNSUPPORTED, "2 operators",
                    "acme::warp, acme::fold");
    assert_true(*floats_of(cx, MADE(wick_call, model, "plain", 1, &x)) == 1);
    WK_ASSERT_OK(wick_set_attribute(cx, model, "training", wick_bool(true)));
    WK_ASSERT_FAILS(wick_call(cx, model, "plain", 1, &x, &made), WICK_EUNSUPPORTED, "acme::warp");
    WK_ASSERT_OK(wick_set_attribute(cx, model, "training", wick_bool(false)));
    assert_true(*floats_of(cx, MADE(wick_call, model, "plain", 1, &x)) == 1);
    wk_test_context_end(cx);
}

WK_TEST(the_callers_buffer_is_neither_copied_nor_cached) {
    wick_ctx *cx = wk_test_context();
    float weights[] = {1, 2, 3};
    wick_value model = MADE(wick_load, "data/tools.pt"), x = row(cx, (float[]){1, 1, 1}, 3);
    wick_value weight = MADE(wick_tensor_wrap, weights, WICK_F32, 2, ((int64_t[]){1, 3}));
    assert_true(*floats_of(cx, MADE(wick_call, model, "project", WK_VALUES(x, weight))) == 6);
    weights[0] = 11;
    assert_true(*floats_of(cx, MADE(wick_call, model, "project", WK_VALUES(x, weight))) == 16);
    WK_ASSERT_OK(wick_prepare(cx, model, "clear", 1, &weight, NULL));
    assert_true(weights[0] == 11);
    assert_ptr_equal(floats_of(cx, MADE(wick_call, model, "clear", 1, &weight)), weights);
    assert_true(weights[0] == 0);
    wk_test_context_end(cx);
}

WK_TEST(folded_values_follow_changes_made_through_the_api) {
    wick_ctx *cx = wk_test_context();
    wick_value model = MADE(wick_load, "data/tools.pt"), x = row(cx, (float[]){1, 0, 1}, 3);
    const char *listing = text_of(cx, MADE(wick_listing, model, "forward"));
    assert_true(strstr(listing, "aten::matmul(%1, float32[3, 2])") &&
                !strstr(listing, "aten::mul") && !strstr(listing, "if"));
    assert_is_tools(cx, model);
    WK_ASSERT_OK(wick_list_append(cx, MADE(wick_get_attribute, model, "offsets"), wick_int(3)));
    assert_true(*floats_of(cx, MADE(wick_call, model, "forward", 1, &x)) == 7);
    wick_value weight = MADE(wick_get_attribute, model, "weight");
    MADE(wick_call, model, "clear", 1, &weight);
    assert_true(*floats_of(cx, MADE(wick_call, model, "forward", 1, &x)) == 3);
    WK_ASSERT_OK(wick_reset(cx, model));
    assert_is_tools(cx, model);
    wk_test_context_end(cx);
}

static void cancel_at_once(void *cx, wick_event event, const char *text, size_t length) {
    (void)event, (void)text, (void)length;
    wick_cancel(cx);
}

WK_TEST(a_call_can_be_bounded_or_cancelled) {
    wick_ctx *cx = wk_test_context();
    wick_value model = MADE(wick_load, "data/tools.pt"), forever = wick_int(INT64_MAX);
    WK_ASSERT_OK(wick_set_option(cx, WICK_MAX_STEPS, 1000));
    WK_ASSERT_FAILS(wick_call(cx, model, "spin", 1, &forever, &made), WICK_ELIMIT, "1000 steps",
                    "WICK_MAX_STEPS");
    assert_string_equal(text_of(cx, MADE(wick_call, model, "spin", WK_VALUES(wick_int(5)))), "10");
    WK_ASSERT_OK(wick_set_option(cx, WICK_MAX_STEPS, INT64_MAX));
    wick_listen(cx, 1u << WICK_EVENT_OPERATOR_END, cancel_at_once, cx);
    WK_ASSERT_FAILS(wick_call(cx, model, "spin", 1, &forever, &made), WICK_ECANCELLED, "cancelled");
    wick_listen(cx, 0, NULL, NULL);
    assert_is_tools(cx, model);
    WK_ASSERT_OK(wick_set_option(cx, WICK_MAX_NODES, 20));
    WK_ASSERT_FAILS(wick_prepare(cx, model, "recur", 0, NULL, NULL), WICK_ELIMIT, "WICK_MAX_NODES");
    WK_ASSERT_FAILS(wick_set_option(cx, WICK_THREADS, 0), WICK_EVALUE, "WICK_THREADS", "got 0");
    wk_test_context_end(cx);
}

WK_TEST(the_seed_decides_random_numbers) {
    wick_ctx *cx = wk_test_context();
    wick_value model = MADE(wick_load, "data/tools.pt");
    WK_ASSERT_OK(wick_set_option(cx, WICK_SEED, 7));
    const float *first = floats_of(cx, MADE(wick_call, model, "draw", 0, NULL));
    assert_memory_not_equal(first, floats_of(cx, MADE(wick_call, model, "draw", 0, NULL)),
                            3 * sizeof(float));
    WK_ASSERT_OK(wick_set_option(cx, WICK_SEED, 7));
    WK_ASSERT_OK(wick_prepare(cx, model, "draw", 0, &model, NULL));
    assert_memory_equal(first, floats_of(cx, MADE(wick_call, model, "draw", 0, NULL)),
                        3 * sizeof(float));
    wk_test_context_end(cx);
}

WK_TEST(the_callers_rounding_mode_neither_matters_nor_changes) {
    wick_ctx *cx = wk_test_context();
    stream s;
    stream_open(&s, cx);
    float usual = stream_feed(&s, 1);
    WK_ASSERT_OK(wick_reset(cx, s.model));
    fesetround(FE_UPWARD);
    wick_value result = MADE(wick_call, s.model, "forward", 1, s.arguments);
    assert_int_equal(fegetround(), FE_UPWARD);
    fesetround(FE_TONEAREST);
    assert_true(*floats_of(cx, result) == usual);
    stream_close(&s);
    wk_test_context_end(cx);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(loads_from_a_path_from_memory_and_from_a_range),
        cmocka_unit_test(lists_methods_and_extra_files),
        cmocka_unit_test(binds_keywords_and_defaults_and_converts_as_python_does),
        cmocka_unit_test(mistakes_are_explained_and_leave_the_model_usable),
        cmocka_unit_test(missing_operators_are_named_together_and_only_where_needed),
        cmocka_unit_test(the_callers_buffer_is_neither_copied_nor_cached),
        cmocka_unit_test(folded_values_follow_changes_made_through_the_api),
        cmocka_unit_test(a_call_can_be_bounded_or_cancelled),
        cmocka_unit_test(the_seed_decides_random_numbers),
        cmocka_unit_test(the_callers_rounding_mode_neither_matters_nor_changes),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
