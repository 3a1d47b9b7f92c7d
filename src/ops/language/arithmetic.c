/* Python's arithmetic and bitwise operators, on numbers. */
#include <complex.h>
#include <math.h>

#include "ops/language/language.h"

#define ZERO_DIVISION "ZeroDivisionError: integer division or modulo by zero"

static bool both_whole(const wick_value *pair) {
    return wk_is_whole(pair[0]) && wk_is_whole(pair[1]);
}
static wick_value wrapped(uint64_t bits) { return wk_int((int64_t)bits); }

#define RING_OPS(id, sign)                                                                         \
    static wick_status id##_numbers(WK_OP_PARAMETERS) {                                            \
        if (both_whole(arg))                                                                       \
            *out = wrapped((uint64_t)arg[0].as.i sign(uint64_t) arg[1].as.i);                      \
        else if (!wk_either_is_complex(arg))                                                       \
            *out = wk_float(wk_to_double(arg[0]) sign wk_to_double(arg[1]));                       \
        else                                                                                       \
            return wk_return_complex(                                                              \
                cx, out, wk_number_as_complex(arg[0]) sign wk_number_as_complex(arg[1]));          \
        return WICK_OK;                                                                            \
    }                                                                                              \
    WK_REAL_PAIR_OPS(number_##id, "aten::" #id, "int", "float", id##_numbers);                     \
    WK_PAIR_OP(number_##id, "aten::" #id, complex, complex, complex, "complex", id##_numbers);     \
    WK_MIXED_PAIR_OPS(number_##id, "aten::" #id, int, complex, "complex", id##_numbers);           \
    WK_MIXED_PAIR_OPS(number_##id, "aten::" #id, float, complex, "complex", id##_numbers);         \
    WK_SCALAR_PAIR_OP(number_##id, "aten::" #id, "Scalar", id##_numbers)

static wick_status negate(WK_OP_PARAMETERS) {
    if (arg[0].tag == WICK_COMPLEX)
        return wk_return_complex(cx, out, -wk_number_as_complex(arg[0]));
    *out = wk_is_whole(arg[0]) ? wrapped(-(uint64_t)arg[0].as.i) : wk_float(-arg[0].as.f);
    return WICK_OK;
}

static wick_status absolute(WK_OP_PARAMETERS) {
    if (arg[0].tag == WICK_COMPLEX)
        *out = wk_float(cabs(wk_number_as_complex(arg[0])));
    else if (arg[0].tag == WICK_FLOAT)
        *out = wk_float(fabs(arg[0].as.f));
    else
        *out = wrapped(wk_magnitude(arg[0].as.i));
    return WICK_OK;
}

/* Dividing by zero gives an infinity or NaN here, even for ints. */
static wick_status divide(WK_OP_PARAMETERS) {
    WK_REQUIRE(!wk_either_is_complex(arg), WICK_ETYPE, WK_NOT_FOR_COMPLEX);
    return wk_return_value(out, wk_float(wk_to_double(arg[0]) / wk_to_double(arg[1])));
}

WK_OP(number_div_complex, "aten::div.complex(complex a, complex b) -> complex") {
    return wk_return_complex(cx, out, wk_number_as_complex(arg[0]) / wk_number_as_complex(arg[1]));
}

/* The quotient, rounded down, and the remainder, which has the divisor's sign. */
static wick_status divide_whole(wick_ctx *cx, int64_t a, int64_t b, wick_value *quotient,
                                wick_value *remainder) {
    WK_REQUIRE(b != 0, WICK_EVALUE, ZERO_DIVISION);
    *quotient = b == -1 ? wrapped(-(uint64_t)a) : wk_int(a / b);
    *remainder = wk_int(b == -1 ? 0 : a % b);
    if (remainder->as.i != 0 && (a < 0) != (b < 0)) {
        quotient->as.i--;
        remainder->as.i += b;
    }
    return WICK_OK;
}

static wick_status floor_divide(WK_OP_PARAMETERS) {
    wick_value unused;
    if (both_whole(arg)) return divide_whole(cx, arg[0].as.i, arg[1].as.i, out, &unused);
    WK_CHECK(divide(cx, site, arg, out));
    out->as.f = floor(out->as.f);
    return WICK_OK;
}

static wick_status modulo(WK_OP_PARAMETERS) {
    wick_value unused;
    if (both_whole(arg)) return divide_whole(cx, arg[0].as.i, arg[1].as.i, &unused, out);
    WK_REQUIRE(!wk_either_is_complex(arg), WICK_ETYPE, WK_NOT_FOR_COMPLEX);
    double a = wk_to_double(arg[0]), b = wk_to_double(arg[1]);
    return wk_return_value(out, wk_float(fmod(b + fmod(a, b), b)));
}

static wick_status divide_with_remainder(WK_OP_PARAMETERS) {
    if (both_whole(arg)) return divide_whole(cx, arg[0].as.i, arg[1].as.i, &out[0], &out[1]);
    double a = wk_to_double(arg[0]), b = wk_to_double(arg[1]), quotient, rest;
    WK_REQUIRE(b != 0, WICK_EVALUE, "ZeroDivisionError: float divmod()");
    if (arg[0].tag == arg[1].tag) {
        rest = fmod(a, b);
        if (rest != 0 && (a < 0) != (b < 0)) rest += b;
        quotient = (a - rest) / b;
    } else { /* PyTorch's mixed overloads go through float32 */
        quotient = floorf((float)a / (float)b);
        rest = (float)a - quotient * (float)b;
    }
    out[0] = wk_float(quotient);
    out[1] = wk_float(rest);
    return WICK_OK;
}

WK_OP(number_truncating_div, "aten::__round_to_zero_floordiv.int(int a, int b) -> int") {
    wick_value remainder;
    WK_CHECK(divide_whole(cx, arg[0].as.i, arg[1].as.i, out, &remainder));
    out->as.i += out->as.i < 0 && remainder.as.i != 0;
    return WICK_OK;
}

static wick_status real_power(WK_OP_PARAMETERS) {
    WK_REQUIRE(!wk_either_is_complex(arg), WICK_ETYPE, WK_NOT_FOR_COMPLEX);
    double base = wk_to_double(arg[0]), exponent = wk_to_double(arg[1]);
    WK_REQUIRE(base != 0 || !(exponent < 0), WICK_EVALUE,
               "ZeroDivisionError: 0.0 cannot be raised to a negative power");
    return wk_return_value(out, wk_float(pow(base, exponent)));
}

static wick_status complex_power(WK_OP_PARAMETERS) {
    return wk_return_complex(cx, out,
                             cpow(wk_number_as_complex(arg[0]), wk_number_as_complex(arg[1])));
}

/* As in C, a NaN gives the second operand. */
static wick_status extreme(WK_OP_PARAMETERS) {
    wk_order order;
    WK_REQUIRE(!wk_either_is_complex(arg), WICK_ETYPE, WK_NOT_FOR_COMPLEX);
    WK_CHECK(wk_order_of(cx, arg[0], arg[1], &order));
    wick_value chosen = arg[(int)order == site->op->variant ? 0 : 1];
    return wk_return_value(out,
                           both_whole(arg) ? wk_int(chosen.as.i) : wk_float(wk_to_double(chosen)));
}

/* From here on `complex` is a word in schemas, not C's keyword. */
#undef complex

RING_OPS(add, +);
RING_OPS(sub, -);
RING_OPS(mul, *);

WK_OP_AS(number_neg_int, "aten::neg.int(int a) -> int", negate);
WK_OP_AS(number_neg_float, "aten::neg.float(float a) -> float", negate);
WK_OP_AS(number_neg_complex, "aten::neg.complex(complex a) -> complex", negate);
WK_OP_AS(number_neg_scalar, "aten::neg.Scalar(Scalar a) -> Scalar", negate);

WK_OP_AS(number_abs_int, "prim::abs.int(int a) -> int", absolute);
WK_OP_AS(number_abs_float, "prim::abs.float(float a) -> float", absolute);
WK_OP_AS(number_abs_complex, "prim::abs.complex(complex a) -> float", absolute);
WK_OP_AS(number_abs_scalar, "prim::abs.Scalar(Scalar a) -> Scalar", absolute);

WK_PAIR_OP(number_div, "aten::div", int, int, int, "float", divide);
WK_PAIR_OP(number_div, "aten::div", float, float, float, "float", divide);
WK_SCALAR_PAIR_OP(number_div, "aten::div", "float", divide);

WK_REAL_PAIR_OPS(number_floordiv, "aten::floordiv", "int", "float", floor_divide);
WK_SCALAR_PAIR_OP(number_floordiv, "aten::floordiv", "Scalar", floor_divide);
WK_REAL_PAIR_OPS(number_remainder, "aten::remainder", "int", "float", modulo);
WK_SCALAR_PAIR_OP(number_remainder, "aten::remainder", "Scalar", modulo);

#define DIVMOD_OP(overload, left, right, result)                                                   \
    WK_OP_AS(number_divmod_##overload,                                                             \
             "aten::divmod." #overload "(" #left " x, " #right " y) -> (" #result ", " #result     \
             ")",                                                                                  \
             divide_with_remainder)
DIVMOD_OP(int, int, int, int);
DIVMOD_OP(float, float, float, float);
DIVMOD_OP(int_float, int, float, float);
DIVMOD_OP(float_int, float, int, float);

WK_REAL_PAIR_OPS(number_pow, "aten::pow", "float", "float", real_power);
WK_PAIR_OP(number_pow, "aten::pow", complex, complex, complex, "complex", complex_power);
WK_MIXED_PAIR_OPS(number_pow, "aten::pow", float, complex, "complex", complex_power);
WK_SCALAR_PAIR_OP(number_pow, "aten::pow.Scalar_Scalar", "float", real_power);

/* Despite its schema, this gives a float in PyTorch; here, that float's whole part. */
WK_OP(number_pow_to_int, "aten::pow.int_to_int(int a, int b) -> int") {
    WK_CHECK(real_power(cx, site, arg, out));
    return wk_whole_part(cx, out->as.f, out);
}

WK_REAL_PAIR_OPS(number_min, "prim::min", "int", "float", extreme, .variant = WK_LESS);
WK_SCALAR_PAIR_OP(number_min, "prim::min", "Scalar", extreme, .variant = WK_LESS);
WK_REAL_PAIR_OPS(number_max, "prim::max", "int", "float", extreme, .variant = WK_GREATER);
WK_SCALAR_PAIR_OP(number_max, "prim::max", "Scalar", extreme, .variant = WK_GREATER);

#define BITWISE_OPS(id, sign)                                                                      \
    static wick_status id##_bits(WK_OP_PARAMETERS) {                                               \
        *out = (wick_value){site->op->variant, {.i = arg[0].as.i sign arg[1].as.i}};               \
        return WICK_OK;                                                                            \
    }                                                                                              \
    WK_PAIR_OP(number_##id, "aten::__" #id "__", bool, bool, bool, "bool", id##_bits,              \
               .variant = WICK_BOOL);                                                              \
    WK_PAIR_OP(number_##id, "aten::__" #id "__", int, int, int, "int", id##_bits,                  \
               .variant = WICK_INT)
BITWISE_OPS(and, &);
BITWISE_OPS(or, |);
BITWISE_OPS(xor, ^);

WK_OP(number_not, "aten::__not__(bool self) -> bool") {
    return wk_return_value(out, wk_bool(!arg[0].as.i));
}

/* Only the low six bits of a count matter, as on the processors that PyTorch runs on. */
WK_OP(number_shift_left, "aten::__lshift__.int(int a, int b) -> int") {
    return wk_return_value(out, wrapped((uint64_t)arg[0].as.i << (arg[1].as.i & 63)));
}

WK_OP(number_shift_right, "aten::__rshift__.int(int a, int b) -> int") {
    return wk_return_value(out, wk_int(arg[0].as.i >> (arg[1].as.i & 63)));
}

WK_OP(number_gcd, "aten::gcd.int(int a, int b) -> int") {
    return wk_return_value(out, wrapped(wk_common_divisor(arg[0].as.i, arg[1].as.i)));
}

WK_OP(number_factorial, "aten::factorial.int(int a) -> int") {
    WK_REQUIRE(arg[0].as.i >= 0, WICK_EVALUE, "factorial() not defined for negative values");
    uint64_t product = 1; /* it wraps to 0 at 66, which ends the loop */
    for (int64_t i = 2; i <= arg[0].as.i && product != 0; i++) product *= (uint64_t)i;
    return wk_return_value(out, wrapped(product));
}

WK_OP(range_length, "aten::__range_length(int lo, int hi, int step) -> int") {
    WK_REQUIRE(arg[2].as.i != 0, WICK_EVALUE, "range() arg 3 must not be zero");
    uint64_t length = wk_range_length(arg[0].as.i, arg[1].as.i, arg[2].as.i);
    return wk_return_value(out, wrapped(WK_MIN(length, (uint64_t)INT64_MAX)));
}

WK_OP(range_item, "aten::__derive_index(int index, int start, int step) -> int") {
    uint64_t offset = (uint64_t)arg[0].as.i * (uint64_t)arg[2].as.i;
    return wk_return_value(out, wrapped((uint64_t)arg[1].as.i + offset));
}
