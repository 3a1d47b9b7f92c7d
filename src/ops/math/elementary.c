/* Roots, exponentials, logarithms, trigonometry and the error function. */
#include "ops/math/loops.h"
#include "ops/math/math.h"

#define LN_2 0.69314718055994530942
#define LN_10 2.30258509299404568402

#define REAL_FUNCTION(count, ...)                                                                  \
    { count, 0, WK_TO_FLOAT, WK_FLOATS, __VA_ARGS__ }
#define COMPLEX_FUNCTION(...)                                                                      \
    { 1, 0, WK_TO_FLOAT, WK_INEXACT, __VA_ARGS__ }

/* ---- With a vector kernel ---- */

#define KERNEL_LOOPS(name, of_double, of_complex)                                                  \
    WK_UNARY_KERNEL(name) WK_F64_LOOP(name, (x), of_double) WK_C128_LOOP(name, (x), of_complex)

static double complex complex_expm1(double complex z) {
    double half_sine = sin(cimag(z) / 2);
    return wk_make_complex(expm1(creal(z)) * cos(cimag(z)) - 2 * half_sine * half_sine,
                           exp(creal(z)) * sin(cimag(z)));
}

static double complex complex_log1p(double complex z) {
    double complex sum = z + 1;
    return sum == 1 ? z : sum - 1 == z ? clog(sum) : clog(sum) * (z / (sum - 1));
}

KERNEL_LOOPS(sqrt, sqrt(x), csqrt(x))
KERNEL_LOOPS(rsqrt, 1 / sqrt(x), 1 / csqrt(x))
KERNEL_LOOPS(exp, exp(x), cexp(x))
KERNEL_LOOPS(expm1, expm1(x), complex_expm1(x))
KERNEL_LOOPS(log, log(x), clog(x))
KERNEL_LOOPS(log1p, log1p(x), complex_log1p(x))
KERNEL_LOOPS(sin, sin(x), csin(x))
KERNEL_LOOPS(cos, cos(x), ccos(x))
KERNEL_LOOPS(tanh, tanh(x), ctanh(x))
KERNEL_LOOPS(sigmoid, 1 / (1 + exp(-x)), 1 / (1 + cexp(-x)))
WK_UNARY_KERNEL(erf)
WK_F64_LOOP(erf, (x), erf(x))

const wk_elementwise wk_fn_sqrt = COMPLEX_FUNCTION(WK_FOR_INEXACT(sqrt));
const wk_elementwise wk_fn_exp = COMPLEX_FUNCTION(WK_FOR_INEXACT(exp));
const wk_elementwise wk_fn_tanh =
    COMPLEX_FUNCTION(WK_FOR_INEXACT(tanh), .grid = WK_GRID_FROM_MINUS_1_TO_1);
const wk_elementwise wk_fn_sigmoid =
    COMPLEX_FUNCTION(WK_FOR_INEXACT(sigmoid), .grid = WK_GRID_FROM_0_TO_1);
WK_ALL_FORMS(sqrt, "", wk_fn_sqrt);
WK_ALL_FORMS(exp, "", wk_fn_exp);
WK_ALL_FORMS(tanh, "", wk_fn_tanh);
WK_ALL_FORMS(sigmoid, "", wk_fn_sigmoid);

/* Declares the function NAME_function, and its operators. */
#define DECLARE(name, rest, ...)                                                                   \
    static const wk_elementwise name##_function = __VA_ARGS__;                                     \
    WK_ALL_FORMS(name, rest, name##_function)

DECLARE(rsqrt, "", COMPLEX_FUNCTION(WK_FOR_INEXACT(rsqrt)));
DECLARE(expm1, "", COMPLEX_FUNCTION(WK_FOR_INEXACT(expm1)));
DECLARE(log, "", COMPLEX_FUNCTION(WK_FOR_INEXACT(log)));
DECLARE(log1p, "", COMPLEX_FUNCTION(WK_FOR_INEXACT(log1p)));
DECLARE(sin, "", COMPLEX_FUNCTION(WK_FOR_INEXACT(sin)));
DECLARE(cos, "", COMPLEX_FUNCTION(WK_FOR_INEXACT(cos)));
DECLARE(erf, "", REAL_FUNCTION(1, WK_FOR_FLOATS(erf)));

/* ---- From the C library ---- */

#define LIBRARY_FUNCTION(name, of_complex)                                                         \
    WK_FLOAT_LOOPS(name, (x), MATH(name)(x))                                                       \
    WK_C128_LOOP(name, (x), of_complex)                                                            \
    DECLARE(name, "", COMPLEX_FUNCTION(WK_FOR_INEXACT(name)))

LIBRARY_FUNCTION(exp2, cexp(x *LN_2));
LIBRARY_FUNCTION(log2, clog(x) / LN_2);
LIBRARY_FUNCTION(log10, clog(x) / LN_10);
LIBRARY_FUNCTION(tan, ctan(x));
LIBRARY_FUNCTION(asin, casin(x));
LIBRARY_FUNCTION(acos, cacos(x));
LIBRARY_FUNCTION(atan, catan(x));
LIBRARY_FUNCTION(sinh, csinh(x));
LIBRARY_FUNCTION(cosh, ccosh(x));
LIBRARY_FUNCTION(asinh, casinh(x));
LIBRARY_FUNCTION(acosh, cacosh(x));
LIBRARY_FUNCTION(atanh, catanh(x));

WK_ALL_FORMS(arcsin, "", asin_function);
WK_ALL_FORMS(arccos, "", acos_function);
WK_ALL_FORMS(arctan, "", atan_function);
WK_ALL_FORMS(arcsinh, "", asinh_function);
WK_ALL_FORMS(arccosh, "", acosh_function);
WK_ALL_FORMS(arctanh, "", atanh_function);

/* ---- Computed in float64 ---- */

#define DOUBLE_FUNCTION(name, expression)                                                          \
    WK_F64_LOOP(name, (x), expression)                                                             \
    DECLARE(name, "", REAL_FUNCTION(1, .f64 = name##_f64))

/* Newton's method on erf, or on erfc in the tails, from Winitzki's approximation. */
static double inverse_erf(double y) {
    double size = fabs(y);
    if (!(size < 1)) return size == 1 ? y * INFINITY : NAN;
    const double shape = 0.147, slope_at_zero = 1.12837916709551257390;
    double logarithm = log1p(-size * size), middle = 2 / (WK_PI * shape) + logarithm / 2;
    double x = sqrt(sqrt(middle * middle - logarithm / shape) - middle);
    for (int round = 0; round < 5; round++)
        x -= (size < 0.5 ? erf(x) - size : (1 - size) - erfc(x)) / (slope_at_zero * exp(-x * x));
    return copysign(x, y);
}

DOUBLE_FUNCTION(erfc, erfc(x));
DOUBLE_FUNCTION(erfinv, inverse_erf(x));
DOUBLE_FUNCTION(deg2rad, (x * (WK_PI / 180)));
DOUBLE_FUNCTION(rad2deg, (x * (180 / WK_PI)));

WK_F64_LOOP(sinc, (x), x == 0 ? 1 : sin(WK_PI * x) / (WK_PI * x))
WK_C128_LOOP(sinc, (x), x == 0 ? 1 : csin(WK_PI * x) / (WK_PI * x))
DECLARE(sinc, "", COMPLEX_FUNCTION(.f64 = sinc_f64, .c128 = sinc_c128));

static double log_odds(double chance) { return log(chance / (1 - chance)); }

static wick_status prepare_logit(WK_UNUSED wick_ctx *cx, const wick_value *arg,
                                 wk_formula *formula) {
    if (wk_is_none(arg[1])) formula->input[1] = wk_float(-1);
    return WICK_OK;
}
WK_FLOAT_LOOPS(logit, (x, margin),
               log_odds(margin < 0       ? x
                        : x < margin     ? margin
                        : x > 1 - margin ? 1 - margin
                                         : x))
DECLARE(logit, ", float? eps=None",
        {1, 1, WK_TO_FLOAT, WK_FLOATS, WK_FOR_FLOATS(logit), .prepare = prepare_logit});

WK_F64_LOOP(normal_distribution, (x), (1 + erf(x / sqrt(2))) / 2)
static const wk_elementwise normal_distribution = REAL_FUNCTION(1, .f64 = normal_distribution_f64);

WK_ELEMENTWISE(special_ndtr, "special_ndtr", "Tensor self", normal_distribution);
WK_F64_LOOP(entropy, (x), x == 0 ? 0 : x < 0 ? -INFINITY : -x * log(x))
static const wk_elementwise entropy = REAL_FUNCTION(1, .f64 = entropy_f64);

WK_FORMS_WITH_OUT(special_entr, "", entropy);
WK_FORMS_WITH_OUT(special_expit, "", wk_fn_sigmoid);
WK_FORMS_WITH_OUT(special_logit, ", float? eps=None", logit_function);
WK_FORMS_WITH_OUT(special_erf, "", erf_function);
WK_FORMS_WITH_OUT(special_erfc, "", erfc_function);
WK_FORMS_WITH_OUT(special_erfinv, "", erfinv_function);
WK_FORMS_WITH_OUT(special_exp2, "", exp2_function);
WK_FORMS_WITH_OUT(special_expm1, "", expm1_function);
WK_FORMS_WITH_OUT(special_log1p, "", log1p_function);
WK_FORMS_WITH_OUT(special_sinc, "", sinc_function);

/* ---- Of two operands ---- */

WK_BINARY_KERNEL(atan2)
WK_F64_LOOP(atan2, (y, x), atan2(y, x))
DECLARE(atan2, ", Tensor other", REAL_FUNCTION(2, WK_FOR_FLOATS(atan2)));
WK_ALL_FORMS(arctan2, ", Tensor other", atan2_function);

WK_FLOAT_LOOPS(hypot, (a, b), MATH(hypot)(a, b))
DECLARE(hypot, ", Tensor other", {2, .dtypes = WK_FLOATS, WK_FOR_FLOATS(hypot)});

WK_F64_LOOP(logaddexp, (a, b), wk_log_add_exp(a, b))
WK_F64_LOOP(logaddexp2, (a, b), wk_log_add_exp(a *LN_2, b *LN_2) / LN_2)
WK_C128_LOOP(logaddexp, (a, b), wk_complex_log_add_exp(a, b))
static const wk_elementwise logaddexp = {2, .dtypes = WK_INEXACT, .f64 = logaddexp_f64,
                                         .c128 = logaddexp_c128};
static const wk_elementwise logaddexp2 = {2, .dtypes = WK_FLOATS, .f64 = logaddexp2_f64};
WK_FORMS_WITH_OUT(logaddexp, ", Tensor other", logaddexp);
WK_FORMS_WITH_OUT(logaddexp2, ", Tensor other", logaddexp2);

WK_F64_LOOP(xlogy, (x, y), x == 0 && !isnan(y) ? 0 : x * log(y))
static const wk_elementwise xlogy = REAL_FUNCTION(2, .f64 = xlogy_f64);
WK_FORMS(xlogy_tensor, xlogy, ".Tensor", ".OutTensor", ", Tensor other", ", *", xlogy);
WK_FORMS(xlogy_scalar, xlogy, ".Scalar_Other", ".OutScalar_Other", ", Scalar other", ", *", xlogy);
WK_ELEMENTWISE(xlogy_of_scalar, "xlogy.Scalar_Self", "Scalar self, Tensor other", xlogy);
