/* Signs, magnitudes, and the parts of complex numbers. */
#include "ops/math/loops.h"
#include "ops/math/math.h"

WK_I64_LOOP(copy, (x), x)
WK_FLOAT_LOOPS(copy, (x), x)
WK_C128_LOOP(copy, (x), x)
const wk_elementwise wk_fn_copy = {1, 0, WK_STRICT_OUT, WK_PLAIN_DTYPES, WK_FOR_NUMBERS(copy)};

static void neg_f32(wk_run *run) {
    static const float minus_one = -1;
    wk_mul_f32[run->isa](run->input[0], 1, &minus_one, 0, run->result, run->count);
}
WK_I64_LOOP(neg, (x), wk_wrapping_sub(0, x))
WK_F64_LOOP(neg, (x), -x)
WK_C128_LOOP(neg, (x), -x)
const wk_elementwise wk_fn_neg = {1, 0, WK_STRICT_OUT, WK_NUMBERS | WK_COMPLEX_HALF,
                                  WK_FOR_NUMBERS(neg)};
WK_ALL_FORMS(neg, "", wk_fn_neg);
WK_ALL_FORMS(negative, "", wk_fn_neg);

/* cabs is slow, and only needed where the squares leave the range. */
static double magnitude(double complex z) {
    double square = creal(z) * creal(z) + cimag(z) * cimag(z);
    return square > 1e-290 && square < 1e290 ? sqrt(square) : cabs(z);
}

WK_I64_LOOP(abs, (x), x < 0 ? wk_wrapping_sub(0, x) : x)
WK_UNARY_KERNEL(abs)
WK_F64_LOOP(abs, (x), fabs(x))
WK_C128_LOOP(abs, (x), magnitude(x))
const wk_elementwise wk_fn_abs = {1, 0, WK_STRICT_OUT | WK_REAL_RESULT,
                                  WK_NUMBERS | WK_FLOAT8S | WK_COMPLEX_HALF, WK_FOR_NUMBERS(abs)};
WK_ALL_FORMS(abs, "", wk_fn_abs);
WK_ALL_FORMS(absolute, "", wk_fn_abs);
WK_OP_AS(python_abs, "prim::abs(Tensor x) -> Tensor", wk_elementwise_new, .data = &wk_fn_abs);

WK_I64_LOOP(sign, (x), (x > 0) - (x < 0))
WK_FLOAT_LOOPS(sign, (x), (x > 0) - (x < 0))
WK_C128_LOOP(sign, (x), x == 0 ? 0 : x / cabs(x))
static const wk_elementwise sign = {1, 0, WK_STRICT_OUT, WK_ORDERED, WK_FOR_REALS(sign)};
static const wk_elementwise sgn = {1, 0, WK_STRICT_OUT, WK_COMMON_DTYPES | WK_COMPLEX_HALF,
                                   WK_FOR_NUMBERS(sign)};
WK_ALL_FORMS(sign, "", sign);
WK_ALL_FORMS(sgn, "", sgn);

WK_I64_TEST(signbit, (x), x < 0)
WK_FLOAT_TESTS(signbit, (x), signbit(x))
static const wk_elementwise has_sign = {1, 0, WK_PREDICATE | WK_STRICT_OUT, WK_ORDERED,
                                        WK_FOR_REALS(signbit)};
WK_FORMS_WITH_OUT(signbit, "", has_sign);

WK_FLOAT_LOOPS(copysign, (size, source), MATH(copysign)(size, source))
static const wk_elementwise with_sign = {2, 0, WK_TO_FLOAT, WK_FLOATS, WK_FOR_FLOATS(copysign)};
WK_BINARY_FORMS(copysign, ".out", with_sign);

static wick_status expect_one_dtype(wick_ctx *cx, const wick_value *arg,
                                    WK_UNUSED wk_formula *formula) {
    return wk_expect_dtype(cx, wk_as_tensor(arg[1]), "the second tensor", wk_operand_dtype(arg[0]));
}
WK_I64_LOOP(heaviside, (x, at_zero), x == 0 ? at_zero : x > 0)
WK_F64_LOOP(heaviside, (x, at_zero), x == 0 ? at_zero : x > 0)
static const wk_elementwise heaviside = {2,
                                         0,
                                         WK_STRICT_OUT,
                                         WK_ORDERED,
                                         .i64 = heaviside_i64,
                                         .f64 = heaviside_f64,
                                         .prepare = expect_one_dtype};
WK_ALL_FORMS(heaviside, ", Tensor values", heaviside);

WK_OP(positive, "aten::positive(Tensor(a) self) -> Tensor(a)") {
    WK_CHECK(wk_expect_one_of(cx, wk_operand_dtype(arg[0]), ~(uint32_t)WK_BOOLS));
    return wk_return_value(out, arg[0]);
}

/* ---- Complex numbers ---- */

WK_F64_LOOP(angle, (x), isnan(x) ? x : x < 0 ? WK_PI : 0)
WK_C128_LOOP(angle, (x), carg(x))
static const wk_elementwise angle = {
    1, 0, WK_TO_FLOAT | WK_REAL_RESULT, WK_INEXACT, .f64 = angle_f64, .c128 = angle_c128};
WK_ELEMENTWISE_ROW_MAJOR(angle, "angle", "Tensor self", angle);

WK_C128_LOOP(conj, (x), conj(x))
const wk_elementwise wk_fn_conj = {
    1, 0, WK_STRICT_OUT, WK_PLAIN_DTYPES, WK_FOR_REALS(copy), .c128 = conj_c128};

/* PyTorch gives a view that conjugates as it is read. This copy differs only if either tensor is
 * written afterwards. */
WK_OP(conj, "aten::conj(Tensor(a) self) -> Tensor(a)") {
    wk_tensor *result = wk_as_tensor(arg[0]);
    if (wk_dtype_is_complex(result->dtype)) WK_CHECK(WK_APPLY(cx, &result, wk_fn_conj, arg[0]));
    return wk_return(out, result);
}
WK_OP_AS(private_conj, "aten::_conj(Tensor(a) self) -> Tensor(a)", op_conj);
WK_OP_AS(conj_physical, "aten::conj_physical(Tensor(a) self) -> Tensor(a)", op_conj);
WK_ELEMENTWISE_IN_PLACE(conj_physical, "conj_physical_", "", wk_fn_conj);

WK_OP(resolve_conj, "aten::resolve_conj(Tensor(a) self) -> Tensor(a)") {
    return wk_return_value(out, arg[0]);
}
WK_OP_AS(resolve_neg, "aten::resolve_neg(Tensor(a) self) -> Tensor(a)", op_resolve_conj);

WK_OP(adjoint, "aten::adjoint(Tensor(a) self) -> Tensor(a)") {
    wk_tensor *matrices = wk_as_tensor(arg[0]);
    if (matrices->rank > 0) WK_CHECK(wk_transpose(cx, matrices, -2, -1, &matrices));
    return op_conj(cx, site, (wick_value[]){wk_value_of(matrices)}, out);
}
WK_OP_AS(adjoint_attribute, "aten::mH(Tensor(a) self) -> Tensor(a)", op_adjoint);

WK_C128_LOOP(from_parts, (real, imaginary), wk_make_complex(creal(real), creal(imaginary)))
WK_C128_LOOP(from_polar, (size, turn),
             wk_make_complex(creal(size) * cos(creal(turn)), creal(size) * sin(creal(turn))))
static const wk_elementwise from_parts = {2,
                                          0,
                                          WK_COMPLEX_RESULT,
                                          WK_FULL_FLOATS | 1 << WICK_F16,
                                          .c128 = from_parts_c128,
                                          .prepare = expect_one_dtype};
static const wk_elementwise from_polar = {2,
                                          0,
                                          WK_COMPLEX_RESULT,
                                          WK_FULL_FLOATS | 1 << WICK_F16,
                                          .c128 = from_polar_c128,
                                          .prepare = expect_one_dtype};
WK_ELEMENTWISE(from_parts, "complex", "Tensor real, Tensor imag", from_parts);
WK_ELEMENTWISE(from_polar, "polar", "Tensor abs, Tensor angle", from_polar);
