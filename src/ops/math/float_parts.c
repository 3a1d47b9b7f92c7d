/* Floating-point numbers as a fraction and an exponent, and their neighbours. */
#include "ops/math/loops.h"
#include "ops/math/math.h"

/* ---- ldexp and frexp ---- */

enum { PAST_EVERY_EXPONENT = 4096 };

WK_F64_LOOP(shift_exponent, (x, by),
            ldexp(x, (int)fmin(fmax(by, -PAST_EVERY_EXPONENT), PAST_EVERY_EXPONENT)))
static const wk_elementwise shift_exponent = {2, .dtypes = WK_FLOATS, .f64 = shift_exponent_f64};

/* An integer exponent is applied exactly, though its power of two may overflow on its own. */
static wick_status shift_exactly(wick_ctx *cx, wk_tensor *self, wk_tensor *exponents,
                                 wk_tensor **out) {
    WK_CHECK(wk_expect_one_of(cx, self->dtype, WK_FLOATS));
    WK_CHECK(wk_expect_one_of(cx, exponents->dtype, WK_INTEGERS));
    WK_CHECK(wk_clone_tensor(cx, self, WICK_F64, WK_PRESERVE_FORMAT, out));
    WK_CHECK(WK_APPLY(cx, out, shift_exponent, wk_value_of(*out), wk_value_of(exponents)));
    return wk_clone_tensor(cx, *out, self->dtype, WK_PRESERVE_FORMAT, out);
}

WK_OP(ldexp_tensor, "aten::ldexp.Tensor(Tensor self, Tensor other) -> Tensor") {
    wk_tensor *self = wk_as_tensor(arg[0]), *exponents = wk_as_tensor(arg[1]), *powers;
    wick_value two = wk_float(2);
    if (wk_dtype_is_floating(self->dtype) && wk_dtype_is_integral(exponents->dtype))
        WK_RETURN_RESULT(shift_exactly(cx, self, exponents, &result));
    if (wk_inexact_dtype(self->dtype) != WICK_F32) {
        WK_CHECK(wk_element_for(cx, self, two, &powers));
        two = wk_value_of(powers);
    }
    WK_CHECK(WK_APPLY(cx, &powers, wk_fn_pow, two, arg[1]));
    WK_RETURN_RESULT(WK_APPLY(cx, &result, wk_fn_mul, arg[0], wk_value_of(powers)));
}
WK_OP_IN_PLACE(ldexp_tensor, "aten::ldexp_(Tensor(a!) self, Tensor other) -> Tensor(a!)");

WK_OP(frexp_tensor, "aten::frexp.Tensor(Tensor self) -> (Tensor mantissa, Tensor exponent)") {
    wk_tensor *self = wk_as_tensor(arg[0]), *fractions, *exponents;
    WK_CHECK(wk_expect_one_of(cx, self->dtype, WK_FLOATS));
    WK_CHECK(wk_clone_tensor(cx, self, WICK_F64, WK_PRESERVE_FORMAT, &fractions));
    WK_CHECK(wk_empty_like(cx, fractions, WICK_I32, WK_PRESERVE_FORMAT, &exponents));
    double *fraction = wk_data(fractions);
    int32_t *exponent = wk_data(exponents);
    for (int64_t i = 0; i < self->numel; i++) {
        int found = 0;
        if (isfinite(fraction[i])) fraction[i] = frexp(fraction[i], &found);
        exponent[i] = found;
    }
    WK_CHECK(wk_clone_tensor(cx, fractions, self->dtype, WK_PRESERVE_FORMAT, &fractions));
    wk_return(&out[0], fractions);
    return wk_return(&out[1], exponents);
}

/* ---- nextafter ---- */

/* Of a number with those 16 bits. The bits below the sign count up with the magnitude. */
static uint16_t neighbour_bits(uint16_t bits, float from, float to) {
    enum { NEGATIVE = 0x8000 };
    if (from == 0) return to < 0 ? NEGATIVE + 1 : 1;
    return (uint16_t)((to > from) == (from > 0) ? bits + 1 : bits - 1);
}

#define NEIGHBOUR(kind)                                                                            \
    WK_F32_LOOP(next_##kind, (from, to),                                                           \
                islessgreater(from, to)                                                            \
                    ? wk_##kind##_to_float(neighbour_bits(wk_##kind##_from_float(from), from, to)) \
                    : nextafterf(from, to))                                                        \
    static const wk_elementwise next_##kind = {2, .dtypes = WK_FLOATS, .f32 = next_##kind##_f32}
NEIGHBOUR(half);
NEIGHBOUR(bfloat);

static wick_status choose_precision(wick_ctx *cx, const wick_value *arg, wk_formula *formula) {
    wick_dtype dtype;
    WK_CHECK(wk_result_type(cx, 2, arg, &dtype));
    if (dtype == WICK_F16) formula->function = &next_half;
    if (dtype == WICK_BF16) formula->function = &next_bfloat;
    return WICK_OK;
}
WK_FLOAT_LOOPS(next, (from, to), MATH(nextafter)(from, to))
static const wk_elementwise next = {2, .dtypes = WK_FLOATS, WK_FOR_FLOATS(next),
                                    .prepare = choose_precision};
WK_ALL_FORMS(nextafter, ", Tensor other", next);
