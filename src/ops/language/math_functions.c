/* Python's math and cmath modules. As in C, a bad domain gives NaN and no error. */
#include <complex.h>
#include <limits.h>
#include <math.h>

#include "ops/language/language.h"
#include "ops/math/gamma.h"

#undef complex /* here it is a word in schemas */

typedef struct unary_function {
    double (*of_real)(double);
    double _Complex (*of_complex)(double _Complex); /* or NULL */
} unary_function;

typedef struct binary_function {
    double (*of_reals)(double, double);
} binary_function;

static wick_status apply_unary(WK_OP_PARAMETERS) {
    const unary_function *function = site->op->data;
    if (arg[0].tag != WICK_COMPLEX)
        return wk_return_value(out, wk_float(function->of_real(wk_to_double(arg[0]))));
    WK_REQUIRE(function->of_complex, WICK_ETYPE, WK_NOT_FOR_COMPLEX);
    return wk_return_complex(cx, out, function->of_complex(wk_number_as_complex(arg[0])));
}

static wick_status apply_binary(WK_OP_PARAMETERS) {
    const binary_function *function = site->op->data;
    WK_REQUIRE(!wk_either_is_complex(arg), WICK_ETYPE, WK_NOT_FOR_COMPLEX);
    *out = wk_float(function->of_reals(wk_to_double(arg[0]), wk_to_double(arg[1])));
    return WICK_OK;
}

#define UNARY_OP(id, type, result, ...)                                                            \
    WK_OP_AS(number_##id##_##type, "aten::" #id "." #type "(" #type " a) -> " result, __VA_ARGS__)

#define UNARY_OPS(id, result, ...)                                                                 \
    UNARY_OP(id, int, result, __VA_ARGS__);                                                        \
    UNARY_OP(id, float, result, __VA_ARGS__);                                                      \
    UNARY_OP(id, Scalar, "Scalar", __VA_ARGS__)

#define REAL_FUNCTION(id, of_real)                                                                 \
    static const unary_function id##_function = {of_real, NULL};                                   \
    UNARY_OPS(id, "float", apply_unary, .data = &id##_function)

#define COMPLEX_FUNCTION(id, of_complex)                                                           \
    static const unary_function id##_function = {id, of_complex};                                  \
    UNARY_OP(id, complex, "complex", apply_unary, .data = &id##_function);                         \
    UNARY_OPS(id, "float", apply_unary, .data = &id##_function)

#define BINARY_FUNCTION(id, of_reals, scalar_overload)                                             \
    static const binary_function id##_function = {of_reals};                                       \
    WK_REAL_PAIR_OPS(number_##id, "aten::" #id, "float", "float", apply_binary,                    \
                     .data = &id##_function);                                                      \
    WK_SCALAR_PAIR_OP(number_##id, "aten::" #id scalar_overload, "float", apply_binary,            \
                      .data = &id##_function)

static double to_degrees(double radians) { return radians * (180 / WK_PI); }
static double to_radians(double degrees) { return degrees * (WK_PI / 180); }
static double round_to_even(double x) { return copysign(isinf(x) ? x : x - remainder(x, 1), x); }
static double _Complex complex_log10(double _Complex z) { return clog(z) / log(10); }

COMPLEX_FUNCTION(exp, cexp);
COMPLEX_FUNCTION(log, clog);
COMPLEX_FUNCTION(log10, complex_log10);
COMPLEX_FUNCTION(sqrt, csqrt);
COMPLEX_FUNCTION(sin, csin);
COMPLEX_FUNCTION(cos, ccos);
COMPLEX_FUNCTION(tan, ctan);
COMPLEX_FUNCTION(asin, casin);
COMPLEX_FUNCTION(acos, cacos);
COMPLEX_FUNCTION(atan, catan);
COMPLEX_FUNCTION(sinh, csinh);
COMPLEX_FUNCTION(cosh, ccosh);
COMPLEX_FUNCTION(tanh, ctanh);
COMPLEX_FUNCTION(asinh, casinh);
COMPLEX_FUNCTION(acosh, cacosh);
COMPLEX_FUNCTION(atanh, catanh);
REAL_FUNCTION(expm1, expm1);
REAL_FUNCTION(log1p, log1p);
REAL_FUNCTION(erf, erf);
REAL_FUNCTION(erfc, erfc);
REAL_FUNCTION(gamma, tgamma);
REAL_FUNCTION(lgamma, wk_log_gamma);
REAL_FUNCTION(fabs, fabs);
REAL_FUNCTION(degrees, to_degrees);
REAL_FUNCTION(radians, to_radians);
REAL_FUNCTION(round, round_to_even);
BINARY_FUNCTION(atan2, atan2, ".Scalar_Scalar");
BINARY_FUNCTION(copysign, copysign, "");
BINARY_FUNCTION(fmod, fmod, "");
BINARY_FUNCTION(mathremainder, remainder, "");

static wick_status round_to_int(WK_OP_PARAMETERS) {
    if (wk_is_whole(arg[0])) return wk_return_value(out, wk_int(arg[0].as.i));
    WK_CHECK(apply_unary(cx, site, arg, out));
    return wk_whole_part(cx, out->as.f, out);
}
static const unary_function floor_function = {floor, NULL}, ceil_function = {ceil, NULL};
UNARY_OPS(floor, "int", round_to_int, .data = &floor_function);
UNARY_OPS(ceil, "int", round_to_int, .data = &ceil_function);

static wick_status phase(WK_OP_PARAMETERS) {
    return wk_return_value(out, wk_float(carg(wk_number_as_complex(arg[0]))));
}
UNARY_OP(angle, complex, "float", phase);
UNARY_OPS(angle, "float", phase);

static wick_status from_polar(WK_OP_PARAMETERS) {
    WK_REQUIRE(!wk_either_is_complex(arg), WICK_ETYPE, WK_NOT_FOR_COMPLEX);
    double radius = wk_to_double(arg[0]), angle = wk_to_double(arg[1]);
    return wk_complex_new(cx, radius * cos(angle), radius * sin(angle), out);
}
WK_REAL_PAIR_OPS(number_polar, "aten::polar", "complex", "complex", from_polar);
WK_SCALAR_PAIR_OP(number_polar, "aten::polar.Scalar_Scalar", "Scalar", from_polar);

static double _Complex log_of(wick_value number) {
    return number.tag == WICK_COMPLEX ? clog(wk_number_as_complex(number))
                                      : log(wk_to_double(number));
}

static wick_status log_in_base(WK_OP_PARAMETERS) {
    if (wk_either_is_complex(arg))
        return wk_return_complex(cx, out, log_of(arg[0]) / log_of(arg[1]));
    return wk_return_value(out, wk_float(creal(log_of(arg[0])) / creal(log_of(arg[1]))));
}
WK_PAIR_OP(number_log, "aten::log", int_int, int, int, "float", log_in_base);
WK_PAIR_OP(number_log, "aten::log", float_float, float, float, "float", log_in_base);
WK_PAIR_OP(number_log, "aten::log", complex_complex, complex, complex, "complex", log_in_base);
WK_MIXED_PAIR_OPS(number_log, "aten::log", int, float, "float", log_in_base);
WK_MIXED_PAIR_OPS(number_log, "aten::log", int, complex, "complex", log_in_base);
WK_MIXED_PAIR_OPS(number_log, "aten::log", float, complex, "complex", log_in_base);
WK_SCALAR_PAIR_OP(number_log, "aten::log.Scalar_Scalar", "float", log_in_base);

/* Despite their schemas, PyTorch's isnan and isinf of a float give the int 0 or 1. */
#define CLASSIFYING_OPS(id, joined, float_result)                                                  \
    static wick_status number_##id(WK_OP_PARAMETERS) {                                             \
        double _Complex z = wk_number_as_complex(arg[0]);                                          \
        bool answer = id(creal(z)) joined id(cimag(z));                                            \
        return wk_return_value(out,                                                                \
                               arg[0].tag == WICK_FLOAT ? float_result(answer) : wk_bool(answer)); \
    }                                                                                              \
    WK_OP_AS(number_##id##_float, "aten::" #id ".float(float a) -> bool", number_##id);            \
    WK_OP_AS(number_##id##_complex, "aten::" #id ".complex(complex a) -> bool", number_##id)
CLASSIFYING_OPS(isnan, ||, wk_int);
CLASSIFYING_OPS(isinf, ||, wk_int);
CLASSIFYING_OPS(isfinite, &&, wk_bool);

WK_OP(number_modf, "aten::modf(float a) -> (float, float)") {
    double whole;
    out[0] = wk_float(modf(arg[0].as.f, &whole));
    out[1] = wk_float(whole);
    return WICK_OK;
}

WK_OP(number_frexp, "aten::frexp(float a) -> (float, int)") {
    int exponent = 0;
    out[0] = wk_float(frexp(arg[0].as.f, &exponent));
    out[1] = wk_int(exponent);
    return WICK_OK;
}

WK_OP(number_ldexp, "aten::ldexp(float x, int i) -> float") {
    int exponent = (int)WK_MAX(WK_MIN(arg[1].as.i, INT_MAX), INT_MIN);
    return wk_return_value(out, wk_float(ldexp(arg[0].as.f, exponent)));
}
