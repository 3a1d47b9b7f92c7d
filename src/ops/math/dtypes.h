/* Which dtypes an operator takes, and the four wide ones that all are computed in. */
#ifndef WK_OPS_MATH_DTYPES_H
#define WK_OPS_MATH_DTYPES_H

#include "ops/op.h"
#include "value/strip.h"

/* Sets of dtypes. */
enum {
    WK_BOOLS = 1 << WICK_B8,
    WK_INTEGERS = 1 << WICK_U8 | 1 << WICK_I8 | 1 << WICK_I16 | 1 << WICK_I32 | 1 << WICK_I64,
    WK_LONG_UNSIGNED = 1 << WICK_U16 | 1 << WICK_U32 | 1 << WICK_U64,
    WK_FLOAT8S =
        1 << WICK_F8_E5M2 | 1 << WICK_F8_E4M3FN | 1 << WICK_F8_E5M2FNUZ | 1 << WICK_F8_E4M3FNUZ,
    WK_FULL_FLOATS = 1 << WICK_F32 | 1 << WICK_F64,
    WK_FLOATS = WK_FULL_FLOATS | 1 << WICK_F16 | 1 << WICK_BF16,
    WK_COMPLEXES = 1 << WICK_C64 | 1 << WICK_C128,
    WK_COMPLEX_HALF = 1 << WICK_C32,
    WK_REALS = WK_INTEGERS | WK_FLOATS,
    WK_ORDERED = WK_BOOLS | WK_REALS,
    WK_INEXACT = WK_FLOATS | WK_COMPLEXES,
    WK_NUMBERS = WK_REALS | WK_COMPLEXES,
    WK_COMMON_DTYPES = WK_BOOLS | WK_NUMBERS,
    WK_PLAIN_DTYPES = WK_COMMON_DTYPES | WK_LONG_UNSIGNED | WK_FLOAT8S | WK_COMPLEX_HALF
};

static inline wick_status wk_expect_one_of(wick_ctx *cx, wick_dtype dtype, uint32_t dtypes) {
    return dtypes >> dtype & 1 ? WICK_OK : wk_bad_dtype(cx, dtype);
}

/* int64, float32, float64 or complex128. */
static inline wick_dtype wk_wide_dtype(wick_dtype dtype) {
    if (wk_dtype_is_floating(dtype)) return dtype == WICK_F64 ? WICK_F64 : WICK_F32;
    return wk_dtype_is_complex(dtype) ? WICK_C128 : WICK_I64;
}

/* float32 for bools and integers, and otherwise the same. */
static inline wick_dtype wk_inexact_dtype(wick_dtype dtype) {
    return wk_dtype_is_integral(dtype) ? WICK_F32 : dtype;
}

/* The dtype of a complex one's parts, and otherwise the same. */
static inline wick_dtype wk_real_dtype(wick_dtype dtype) {
    return wk_dtype_is_complex(dtype) ? (wick_dtype)(dtype - WICK_C32 + WICK_F16) : dtype;
}

/* For float16, float32 or float64. */
static inline wick_dtype wk_complex_dtype(wick_dtype dtype) {
    return (wick_dtype)(dtype - WICK_F16 + WICK_C32);
}

/* Integers wrap around in PyTorch, where C's signed ones may not. */
static inline int64_t wk_wrapping_add(int64_t a, int64_t b) {
    return (int64_t)((uint64_t)a + (uint64_t)b);
}
static inline int64_t wk_wrapping_sub(int64_t a, int64_t b) {
    return (int64_t)((uint64_t)a - (uint64_t)b);
}
static inline int64_t wk_wrapping_mul(int64_t a, int64_t b) {
    return (int64_t)((uint64_t)a * (uint64_t)b);
}

/* Fails where PyTorch refuses to convert a number to that dtype, for it is out of range. */
wick_status wk_check_number_fits(wick_ctx *cx, wick_value number, wick_dtype dtype);
/* Checks that, and replaces the number with what an element of that dtype would hold. */
wick_status wk_cast_number(wick_ctx *cx, wick_dtype dtype, wick_value *number);

/* The largest finite number of a floating dtype. */
double wk_largest_finite(wick_dtype dtype);

#endif
