/* Quotients and remainders of elements. */
#include "ops/math/loops.h"
#include "ops/math/math.h"

WK_BINARY_KERNEL(div)
WK_F64_LOOP(div, (a, b), a / b)
WK_C128_LOOP(div, (a, b), a / b)
const wk_elementwise wk_fn_div = {2, 0, WK_TO_FLOAT | WK_WIDE_SCALAR, WK_INEXACT,
                                  WK_FOR_INEXACT(div)};

/* C's operators, but safe for 0 and -1. */
static int64_t quotient(wk_run *run, int64_t a, int64_t b) {
    run->divided_by_zero |= b == 0;
    return b == 0 || b == -1 ? wk_wrapping_sub(0, a) : a / b;
}
static int64_t leftover(wk_run *run, int64_t a, int64_t b) {
    run->divided_by_zero |= b == 0;
    return b == 0 || b == -1 ? 0 : a % b;
}

/* Whether truncating the quotient has rounded it up, given the sign of what is left over. */
static bool rounded_up(double rest, double divisor) {
    return rest != 0 && (rest < 0) != (divisor < 0);
}

/* Python's rule, which agrees with the remainder even where a / b rounds to a whole number. */
#define FLOOR_QUOTIENT(name, type)                                                                 \
    static type name(type a, type b) {                                                             \
        typedef type number;                                                                       \
        if (b == 0) return a / b;                                                                  \
        number rest = MATH(fmod)(a, b), whole = (a - rest) / b - (number)rounded_up(rest, b);      \
        if (whole == 0) return MATH(copysign)(0, a / b);                                           \
        number below = MATH(floor)(whole);                                                         \
        return whole - below > 0.5f ? below + 1 : below;                                           \
    }
FLOOR_QUOTIENT(floor_quotient_of_floats, float)
FLOOR_QUOTIENT(floor_quotient_of_doubles, double)

WK_I64_LOOP(div_floor, (a, b),
            quotient(run, a, b) - rounded_up((double)leftover(run, a, b), (double)b))
WK_F32_LOOP(div_floor, (a, b), floor_quotient_of_floats(a, b))
WK_F64_LOOP(div_floor, (a, b), floor_quotient_of_doubles(a, b))
static const wk_elementwise div_floor = {2, 0, WK_WIDE_SCALAR, WK_REALS, WK_FOR_REALS(div_floor)};

WK_I64_LOOP(div_trunc, (a, b), quotient(run, a, b))
WK_FLOAT_LOOPS(div_trunc, (a, b), MATH(trunc)(a / b))
static const wk_elementwise div_trunc = {2, 0, WK_WIDE_SCALAR, WK_REALS, WK_FOR_REALS(div_trunc)};

static wick_status choose_rounding(wick_ctx *cx, const wick_value *arg, wk_formula *formula) {
    formula->function = wk_is_none(arg[2])              ? &wk_fn_div
                        : wk_string_is(arg[2], "floor") ? &div_floor
                        : wk_string_is(arg[2], "trunc") ? &div_trunc
                                                        : NULL;
    WK_REQUIRE(formula->function, WICK_EVALUE,
               "rounding_mode must be None, 'trunc' or 'floor', not '%s'",
               wk_as_string(arg[2])->bytes);
    return WICK_OK;
}
static const wk_elementwise div_by_mode = {2, .prepare = choose_rounding};

#define MODE ", *, str? rounding_mode"

WK_ARITHMETIC_FORMS(div, wk_fn_div);
WK_FORMS(div_tensor_mode, div, ".Tensor_mode", ".out_mode", ", Tensor other" MODE, "", div_by_mode);
WK_COPYING_FORMS(div_scalar_mode, div, ".Scalar_mode", ".Scalar_mode_out", ", Scalar other" MODE,
                 "", div_by_mode);

WK_FORMS(divide_tensor, divide, ".Tensor", ".out", ", Tensor other", ", *", wk_fn_div);
WK_FORMS_WITHOUT_OUT(divide_scalar, divide, ".Scalar", ", Scalar other", wk_fn_div);
WK_FORMS(divide_tensor_mode, divide, ".Tensor_mode", ".out_mode", ", Tensor other" MODE, "",
         div_by_mode);
WK_FORMS_WITHOUT_OUT(divide_scalar_mode, divide, ".Scalar_mode", ", Scalar other" MODE,
                     div_by_mode);
WK_FORMS(true_divide_tensor, true_divide, ".Tensor", ".out", ", Tensor other", ", *", wk_fn_div);
WK_FORMS_WITHOUT_OUT(true_divide_scalar, true_divide, ".Scalar", ", Scalar other", wk_fn_div);

WK_FORMS_WITH_OUT(floor_divide, ", Tensor other", div_floor);
WK_ELEMENTWISE_IN_PLACE(floor_divide, "floor_divide_.Tensor", ", Tensor other", div_floor);
WK_COPYING_FORMS(floor_divide_scalar, floor_divide, ".Scalar", ".Scalar_out", ", Scalar other",
                 ", *", div_floor);

WK_I64_LOOP(fmod, (a, b), leftover(run, a, b))
WK_F64_LOOP(fmod, (a, b), fmod(a, b))
static const wk_elementwise truncated_remainder = {2, .dtypes = WK_REALS, .i64 = fmod_i64,
                                                   .f64 = fmod_f64};
WK_BINARY_FORMS(fmod, ".Tensor_out", truncated_remainder);

static int64_t integer_remainder(int64_t rest, int64_t divisor) {
    return rounded_up((double)rest, (double)divisor) ? rest + divisor : rest;
}
static double real_remainder(double rest, double divisor) {
    return rounded_up(rest, divisor) ? rest + divisor : rest;
}
WK_I64_LOOP(remainder, (a, b), integer_remainder(leftover(run, a, b), b))
WK_F64_LOOP(remainder, (a, b), real_remainder(fmod(a, b), b))
static const wk_elementwise floored_remainder = {2, .dtypes = WK_REALS, .i64 = remainder_i64,
                                                 .f64 = remainder_f64};
WK_BINARY_FORMS(remainder, ".Tensor_out", floored_remainder);
WK_NUMBER_FIRST_FORMS(remainder, floored_remainder);

static void reciprocal_f32(wk_run *run) {
    static const float one = 1;
    wk_div_f32[run->isa](&one, 0, run->input[0], 1, run->result, run->count);
}
WK_F64_LOOP(reciprocal, (x), 1 / x)
WK_C128_LOOP(reciprocal, (x), 1 / x)
static const wk_elementwise reciprocal = {1, 0, WK_TO_FLOAT, WK_INEXACT,
                                          WK_FOR_INEXACT(reciprocal)};
WK_ALL_FORMS(reciprocal, "", reciprocal);

static uint64_t common_multiple(int64_t a, int64_t b) {
    if (!a || !b) return 0;
    return wk_magnitude((int64_t)(wk_magnitude(a) / wk_common_divisor(a, b) * wk_magnitude(b)));
}

WK_I64_LOOP(gcd, (a, b), wk_common_divisor(a, b))
WK_I64_LOOP(lcm, (a, b), common_multiple(a, b))
static const wk_elementwise gcd = {2, .dtypes = WK_INTEGERS, .i64 = gcd_i64};
static const wk_elementwise lcm = {2, .dtypes = WK_INTEGERS, .i64 = lcm_i64};
WK_ALL_FORMS(gcd, ", Tensor other", gcd);
WK_ALL_FORMS(lcm, ", Tensor other", lcm);
