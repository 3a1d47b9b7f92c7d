/* Comparing elements, and testing what kind of number each is. */
#include <string.h>

#include "ops/math/loops.h"
#include "ops/math/math.h"

#define COMPARISON_LOOPS(name, operator)                                                           \
    WK_I64_TEST(name, (a, b), a operator b) WK_FLOAT_TESTS(name, (a, b), a operator b)

COMPARISON_LOOPS(eq, ==)
COMPARISON_LOOPS(ne, !=)
COMPARISON_LOOPS(lt, <)
COMPARISON_LOOPS(le, <=)
COMPARISON_LOOPS(gt, >)
COMPARISON_LOOPS(ge, >=)
WK_C128_TEST(eq, (a, b), a == b)
WK_C128_TEST(ne, (a, b), a != b)

const wk_elementwise wk_fn_eq = {2, 0, WK_PREDICATE, WK_PLAIN_DTYPES, WK_FOR_NUMBERS(eq)};
const wk_elementwise wk_fn_ne = {2, 0, WK_PREDICATE, WK_PLAIN_DTYPES, WK_FOR_NUMBERS(ne)};
const wk_elementwise wk_fn_lt = {2, 0, WK_PREDICATE, WK_ORDERED, WK_FOR_REALS(lt)};
static const wk_elementwise le = {2, 0, WK_PREDICATE, WK_ORDERED, WK_FOR_REALS(le)};
static const wk_elementwise gt = {2, 0, WK_PREDICATE, WK_ORDERED, WK_FOR_REALS(gt)};
static const wk_elementwise ge = {2, 0, WK_PREDICATE, WK_ORDERED, WK_FOR_REALS(ge)};

#define COMPARISON(name, function) WK_BINARY_FORMS(name, ".Tensor_out", function)
COMPARISON(eq, wk_fn_eq);
COMPARISON(ne, wk_fn_ne);
COMPARISON(lt, wk_fn_lt);
COMPARISON(le, le);
COMPARISON(gt, gt);
COMPARISON(ge, ge);
COMPARISON(not_equal, wk_fn_ne);
COMPARISON(less, wk_fn_lt);
COMPARISON(less_equal, le);
COMPARISON(greater, gt);
COMPARISON(greater_equal, ge);

/* Of a result that was just made, which has no gaps. */
static bool all_hold(const wk_tensor *truths) {
    return truths->numel == 0 || !memchr(wk_data(truths), false, (size_t)truths->numel);
}

WK_OP(equal, "aten::equal(Tensor self, Tensor other) -> bool") {
    if (!wk_same_sizes(wk_as_tensor(arg[0]), wk_as_tensor(arg[1])))
        return wk_return_value(out, wk_bool(false));
    wk_tensor *truths;
    WK_CHECK(WK_APPLY(cx, &truths, wk_fn_eq, arg[0], arg[1]));
    return wk_return_value(out, wk_bool(all_hold(truths)));
}

/* ---- Kinds of number ---- */

static bool complex_is_nan(double complex z) { return isnan(creal(z)) || isnan(cimag(z)); }
static bool complex_is_infinite(double complex z) { return isinf(creal(z)) || isinf(cimag(z)); }

static void never(wk_run *run) { memset(run->result, false, run->count); }
static void always(wk_run *run) { memset(run->result, true, run->count); }

WK_FLOAT_TESTS(is_nan, (x), isnan(x))
WK_C128_TEST(is_nan, (x), complex_is_nan(x))
WK_FLOAT_TESTS(is_infinite, (x), isinf(x))
WK_C128_TEST(is_infinite, (x), complex_is_infinite(x))
WK_FLOAT_TESTS(is_finite, (x), isfinite(x))
WK_C128_TEST(is_finite, (x), !complex_is_nan(x) && !complex_is_infinite(x))
WK_FLOAT_TESTS(is_highest, (x), x == INFINITY)
WK_FLOAT_TESTS(is_lowest, (x), x == -INFINITY)
WK_C128_TEST(is_real, (x), cimag(x) == 0)

#define TEST(accepted, ...)                                                                        \
    { 1, 0, WK_PREDICATE | WK_STRICT_OUT, accepted, __VA_ARGS__ }
static const wk_elementwise is_nan = TEST(WK_PLAIN_DTYPES, never, WK_FOR_INEXACT(is_nan));
static const wk_elementwise is_infinite = TEST(WK_PLAIN_DTYPES, never, WK_FOR_INEXACT(is_infinite));
static const wk_elementwise is_finite = TEST(WK_PLAIN_DTYPES, always, WK_FOR_INEXACT(is_finite));
static const wk_elementwise is_highest = TEST(WK_ORDERED, never, WK_FOR_FLOATS(is_highest));
static const wk_elementwise is_lowest = TEST(WK_ORDERED, never, WK_FOR_FLOATS(is_lowest));
static const wk_elementwise is_real = TEST(WK_PLAIN_DTYPES, always, always, always, is_real_c128);

WK_ELEMENTWISE(isnan_tensor, "isnan", "Tensor self", is_nan);
WK_ELEMENTWISE(isinf_tensor, "isinf", "Tensor self", is_infinite);
WK_ELEMENTWISE(isfinite_tensor, "isfinite", "Tensor self", is_finite);
WK_ELEMENTWISE(isreal, "isreal", "Tensor self", is_real);
WK_FORMS_WITH_OUT(isposinf, "", is_highest);
WK_FORMS_WITH_OUT(isneginf, "", is_lowest);

/* ---- isclose ---- */

static bool is_within(double distance, double allowed) {
    return isfinite(distance) && distance <= allowed;
}
WK_FLOAT_TESTS(is_close, (a, b, relative, absolute, equal_nan),
               a == b || (equal_nan != 0 && isnan(a) && isnan(b)) ||
                   is_within(MATH(fabs)(a - b), absolute + MATH(fabs)(relative * b)))
WK_C128_TEST(is_close, (a, b, relative, absolute, equal_nan),
             a == b || (equal_nan != 0 && complex_is_nan(a) && complex_is_nan(b)) ||
                 is_within(cabs(a - b), creal(absolute) + creal(relative) * cabs(b)))

static wick_status check_closeness(wick_ctx *cx, const wick_value *arg,
                                   WK_UNUSED wk_formula *formula) {
    WK_REQUIRE(arg[2].as.f >= 0 && arg[3].as.f >= 0, WICK_EVALUE,
               "rtol and atol must not be negative");
    return wk_expect_dtype(cx, wk_as_tensor(arg[1]), "other", wk_operand_dtype(arg[0]));
}
static const wk_elementwise is_close = {2,
                                        3,
                                        WK_PREDICATE | WK_TO_FLOAT,
                                        WK_INEXACT,
                                        WK_FOR_INEXACT(is_close),
                                        .prepare = check_closeness};

#define CLOSENESS                                                                                  \
    "Tensor self, Tensor other, float rtol=1e-05, float atol=1e-08, bool equal_nan=False"
WK_ELEMENTWISE(isclose, "isclose", CLOSENESS, is_close);

WK_OP(allclose, "aten::allclose(" CLOSENESS ") -> bool") {
    wk_tensor *truths;
    WK_CHECK(check_closeness(cx, arg, NULL));
    WK_CHECK(WK_APPLY(cx, &truths, is_close, arg[0], arg[1], arg[2], arg[3], arg[4]));
    return wk_return_value(out, wk_bool(all_hold(truths)));
}

WK_FLOAT_TESTS(is_probability, (x), x >= 0 && x <= 1)
static const wk_elementwise is_probability = TEST(WK_FLOATS, WK_FOR_FLOATS(is_probability));

wick_status wk_check_probabilities(wick_ctx *cx, const wk_tensor *tensor, const char *name) {
    wk_tensor *truths;
    WK_CHECK(WK_APPLY(cx, &truths, is_probability, wk_value_of(tensor)));
    WK_REQUIRE(all_hold(truths), WICK_EVALUE, "every element of %s must be between 0 and 1", name);
    return WICK_OK;
}
