/* Packed parameters whose state is damaged, which PyTorch could never have written. */
#include "ops/quantized/packed_params.h"
#include "support/values.h"

#define TUPLE(...) sequence(cx, WICK_TUPLE, WK_VALUES(__VA_ARGS__))
#define LIST(...) sequence(cx, WICK_LIST, WK_VALUES(__VA_ARGS__))
#define ZEROS(dtype, ...) wk_test_zeros(cx, dtype, WK_INTS(__VA_ARGS__))

static wick_value sequence(wick_ctx *cx, wick_kind kind, size_t count, const wick_value *items) {
    wick_value seq;
    WK_ASSERT_OK(wk_seq_new(cx, kind, count, items, &seq));
    return wk_test_keep(cx, seq);
}

static wick_value weight_with(wick_ctx *cx, wick_value quantizer) {
    wick_value weight = ZEROS(WICK_QI8, 3, 2);
    wk_assign(cx, &wk_as_tensor(weight)->quantizer, quantizer);
    return weight;
}

static wick_status run_linear(wick_ctx *cx, const char *name, wick_value state) {
    wick_value result;
    return wk_test_operator(cx, "quantized::linear_dynamic",
                            WK_VALUES(ZEROS(WICK_F32, 1, 2), wk_test_record(cx, name, state)),
                            &result);
}
#define LINEAR(state) run_linear(cx, WK_LINEAR_PARAMS, state)

WK_TEST(a_damaged_linear_state_is_refused) {
    wick_ctx *cx = wk_test_context();
    wick_value none = wk_none(), weight = weight_with(cx, TUPLE(wk_float(1), wk_int(0)));
    WK_ASSERT_OK(LINEAR(TUPLE(weight, none)));
    WK_ASSERT_FAILS(run_linear(cx, WK_CELL_PARAMS, TUPLE(weight, none)), WICK_ETYPE,
                    "LinearPackedParamsBase");
    WK_ASSERT_FAILS(LINEAR(none), WICK_ETYPE, "state");
    WK_ASSERT_FAILS(LINEAR(TUPLE(weight)), WICK_ETYPE, "state");
    WK_ASSERT_FAILS(LINEAR(TUPLE(weight, wk_int(1))), WICK_ETYPE, "state");
    WK_ASSERT_FAILS(LINEAR(TUPLE(weight_with(cx, none), none)), WICK_ETYPE, "scale");
    WK_ASSERT_FAILS(LINEAR(TUPLE(ZEROS(WICK_I8, 3, 2), none)), WICK_ETYPE, "int8");
    WK_ASSERT_FAILS(LINEAR(TUPLE(ZEROS(WICK_F32, 6), none)), WICK_ESHAPE, "weight");
    WK_ASSERT_FAILS(LINEAR(TUPLE(weight, ZEROS(WICK_F32, 2))), WICK_ESHAPE, "bias", "[3]", "[2]");
    WK_ASSERT_FAILS(LINEAR(TUPLE(weight, ZEROS(WICK_I8, 3))), WICK_ETYPE, "bias");
    wk_test_context_end(cx);
}

WK_TEST(channels_must_fit_the_weight) {
    wick_ctx *cx = wk_test_context();
    wick_value scales = ZEROS(WICK_F64, 2), zero_points = ZEROS(WICK_I64, 2);
    wick_value too_few = weight_with(cx, TUPLE(scales, zero_points, wk_int(0)));
    wick_value across = weight_with(cx, TUPLE(scales, zero_points, wk_int(1)));
    WK_ASSERT_FAILS(LINEAR(TUPLE(too_few, wk_none())), WICK_ESHAPE, "scales", "[3]", "[2]");
    WK_ASSERT_FAILS(LINEAR(TUPLE(across, wk_none())), WICK_EVALUE, "axis 1");
    wk_test_context_end(cx);
}

static wick_status run_gru(wick_ctx *cx, wick_value state) {
    wick_value results[2], no = wk_bool(false);
    return wk_test_operator(cx, "aten::quantized_gru.input",
                            WK_VALUES(ZEROS(WICK_F32, 1, 1, 1), ZEROS(WICK_F32, 1, 1, 1),
                                      LIST(wk_test_record(cx, WK_CELL_PARAMS, state)),
                                      wk_bool(true), wk_int(1), wk_float(0), no, no, no),
                            results);
}

WK_TEST(a_damaged_cell_state_is_refused) {
    wick_ctx *cx = wk_test_context();
    wick_value legacy = wk_test_text(cx, "quantized"),
               dynamic = wk_test_text(cx, "quantized_dynamic");
    wick_value w = ZEROS(WICK_I8, 3, 1), b = ZEROS(WICK_F32, 3), one = wk_int(1);
    wick_value tensors = LIST(w, w, b, b, b, b), scales = LIST(wk_float(1), wk_float(1));
    wick_value ints = LIST(one, one), empty = sequence(cx, WICK_LIST, 0, NULL);
    WK_ASSERT_OK(run_gru(cx, TUPLE(legacy, tensors, scales, ints, empty)));
    WK_ASSERT_FAILS(run_gru(cx, TUPLE(legacy, tensors)), WICK_ETYPE, "four lists");
    WK_ASSERT_FAILS(run_gru(cx, TUPLE(one, tensors, scales, ints, empty)), WICK_ETYPE, "string");
    WK_ASSERT_FAILS(run_gru(cx, TUPLE(wk_test_text(cx, "sparse"), tensors, scales, ints, empty)),
                    WICK_EUNSUPPORTED, "'sparse'");
    WK_ASSERT_FAILS(run_gru(cx, TUPLE(legacy, LIST(w, w), scales, ints, empty)), WICK_EVALUE,
                    "6 tensors, not 2");
    WK_ASSERT_FAILS(run_gru(cx, TUPLE(legacy, tensors, ints, ints, empty)), WICK_ETYPE, "scale");
    WK_ASSERT_FAILS(run_gru(cx, TUPLE(legacy, LIST(w, one, b, b, b, b), scales, ints, empty)),
                    WICK_ETYPE, "tensors");
    WK_ASSERT_FAILS(run_gru(cx, TUPLE(dynamic, empty, empty, empty, empty)), WICK_EVALUE,
                    "2 packed weights, not 0");
    WK_ASSERT_FAILS(run_gru(cx, TUPLE(dynamic, empty, empty, empty, ints)), WICK_ETYPE,
                    "LinearPackedParamsBase");
    wk_test_context_end(cx);
}

WK_TEST(a_placeholder_for_float16_weights_names_the_way_out) {
    wick_ctx *cx = wk_test_context();
    wick_value result;
    WK_ASSERT_FAILS(
        wk_test_operator(cx, "aten::fbgemm_linear_fp16_weight",
                         WK_VALUES(ZEROS(WICK_F32, 1, 2), ZEROS(WICK_U8, 1), ZEROS(WICK_F32, 3)),
                         &result),
        WICK_EVALUE, "_unpack");
    wk_test_context_end(cx);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_damaged_linear_state_is_refused),
        cmocka_unit_test(channels_must_fit_the_weight),
        cmocka_unit_test(a_damaged_cell_state_is_refused),
        cmocka_unit_test(a_placeholder_for_float16_weights_names_the_way_out),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
