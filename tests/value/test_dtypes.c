/* Promotion, and the floating-point formats that C lacks. */
#include <math.h>

#include "support/context.h"
#include "value/tensor.h"

typedef struct format {
    wick_dtype dtype;
    unsigned largest; /* the bits of the largest finite number */
    float largest_value, smallest_value;
} format;

static const format formats[] = {
    {WICK_F16, 0x7bff, 65504, 0x1p-24f},       {WICK_BF16, 0x7f7f, 0x1.fep127f, 0x1p-133f},
    {WICK_F8_E5M2, 0x7b, 57344, 0x1p-16f},     {WICK_F8_E4M3FN, 0x7e, 448, 0x1p-9f},
    {WICK_F8_E5M2FNUZ, 0x7f, 57344, 0x1p-17f}, {WICK_F8_E4M3FNUZ, 0x7f, 240, 0x1p-10f}};

static float decoded(wick_dtype dtype, unsigned bits) {
    float value;
    wk_convert(&value, WICK_F32, 0, &bits, dtype, 0, 1);
    return value;
}

static unsigned encoded(wick_dtype dtype, float value) {
    unsigned bits = 0;
    wk_convert(&bits, dtype, 0, &value, WICK_F32, 0, 1);
    return bits;
}

WK_TEST(narrow_floats_round_to_nearest_even) {
    for (const format *f = formats; f < formats + WK_COUNT(formats); f++) {
        assert_true(decoded(f->dtype, 1) == f->smallest_value &&
                    decoded(f->dtype, f->largest) == f->largest_value);
        assert_true(isnan(decoded(f->dtype, encoded(f->dtype, NAN))));
        assert_false(isfinite(decoded(f->dtype, encoded(f->dtype, -INFINITY))));
        for (unsigned bits = 0; bits < f->largest; bits++) {
            float low = decoded(f->dtype, bits),
                  middle = low + (decoded(f->dtype, bits + 1) - low) / 2;
            assert_true(decoded(f->dtype, encoded(f->dtype, -low)) == -low);
            assert_int_equal(encoded(f->dtype, nextafterf(middle, 0)), bits);
            assert_int_equal(encoded(f->dtype, middle), bits + bits % 2);
            assert_int_equal(encoded(f->dtype, nextafterf(middle, INFINITY)), bits + 1);
        }
    }
}

WK_TEST(promotion_is_pytorchs) {
    static const wick_dtype rows[][3] = {
        {WICK_U8, WICK_I8, WICK_I16},    {WICK_F16, WICK_BF16, WICK_F32},
        {WICK_I64, WICK_F16, WICK_F16},  {WICK_B8, WICK_U8, WICK_U8},
        {WICK_C64, WICK_F64, WICK_C128}, {WICK_C32, WICK_BF16, WICK_C64},
        {WICK_U16, WICK_F32, WICK_F32},  {WICK_I32, WICK_C32, WICK_C32}};
    wick_ctx *cx = wk_test_context();
    wick_dtype joint = WICK_U64;
    wk_tensor *bytes = NULL, *lone_double = NULL, *halves = NULL;
    for (size_t i = 0; i < 2 * WK_COUNT(rows); i++) {
        WK_ASSERT_OK(wk_promote(cx, rows[i / 2][i % 2], rows[i / 2][1 - i % 2], &joint));
        assert_int_equal(joint, rows[i / 2][2]);
    }
    WK_ASSERT_FAILS(wk_promote(cx, WICK_U16, WICK_I32, &joint), WICK_ETYPE, "uint16 and int32");
    WK_ASSERT_OK(wk_empty(cx, WICK_U8, 1, (int64_t[]){2}, &bytes));
    WK_ASSERT_OK(wk_empty(cx, WICK_F16, 1, (int64_t[]){2}, &halves));
    WK_ASSERT_OK(wk_empty(cx, WICK_F64, 0, NULL, &lone_double));
    const struct {
        wick_value operands[2];
        wick_dtype expected;
    } mixes[] = {{{wk_value_of(bytes), wk_int(1)}, WICK_U8},
                 {{wk_value_of(bytes), wk_float(1)}, WICK_F32},
                 {{wk_value_of(bytes), wk_value_of(lone_double)}, WICK_F64},
                 {{wk_value_of(halves), wk_value_of(lone_double)}, WICK_F16}};
    for (size_t i = 0; i < WK_COUNT(mixes); i++) {
        WK_ASSERT_OK(wk_result_type(cx, 2, mixes[i].operands, &joint));
        assert_int_equal(joint, mixes[i].expected);
    }
    wk_test_context_end(cx);
}

int main(void) {
    const struct CMUnitTest tests[] = {cmocka_unit_test(narrow_floats_round_to_nearest_even),
                                       cmocka_unit_test(promotion_is_pytorchs)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
