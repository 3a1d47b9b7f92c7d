#include "ops/math/dtypes.h"

#include <float.h>
#include <math.h>

double wk_largest_finite(wick_dtype dtype) {
    switch (dtype) {
    case WICK_F8_E4M3FNUZ: return 240;
    case WICK_F8_E4M3FN: return 448;
    case WICK_F8_E5M2:
    case WICK_F8_E5M2FNUZ: return 57344;
    case WICK_F16: return 65504;
    case WICK_BF16: return 0x1.fep127;
    case WICK_F32: return FLT_MAX;
    default: return DBL_MAX;
    }
}

static bool fits_floating(double number, wick_dtype dtype) {
    return !isfinite(number) || fabs(number) <= wk_largest_finite(dtype);
}

static bool fits_integer(wick_value number, wick_dtype dtype) {
    bool is_signed = wk_dtypes[dtype].is_signed;
    uint64_t largest = UINT64_MAX >> (64 - 8 * wk_dtype_size(dtype) + is_signed);
    if (number.tag == WICK_FLOAT || number.tag == WICK_COMPLEX) {
        double real = wk_to_double(number);
        return real >= (is_signed ? -(double)largest - 1 : 0) && real <= (double)largest;
    }
    /* A negative int may wrap around to an unsigned dtype. */
    if (number.as.i < 0) return 0 - (uint64_t)number.as.i <= largest + is_signed;
    return (uint64_t)number.as.i <= largest;
}

static bool fits(wick_value number, wick_dtype dtype) {
    double imaginary = number.tag == WICK_COMPLEX ? wk_as_complex(number)->imaginary : 0;
    wick_dtype part = wk_real_dtype(dtype);
    if (dtype == WICK_B8) return true;
    if (part == dtype ? imaginary != 0 : !fits_floating(imaginary, part)) return false;
    return wk_dtype_is_floating(part) ? fits_floating(wk_to_double(number), part)
                                      : fits_integer(number, part);
}

wick_status wk_check_number_fits(wick_ctx *cx, wick_value number, wick_dtype dtype) {
    WK_REQUIRE(fits(number, dtype), WICK_EVALUE,
               "a number can't be converted to %s without overflow", wk_dtype_name(dtype));
    return WICK_OK;
}

wick_status wk_cast_number(wick_ctx *cx, wick_dtype dtype, wick_value *number) {
    _Alignas(16) char element[16];
    WK_CHECK(wk_check_number_fits(cx, *number, dtype));
    wk_element_store(element, dtype, *number);
    WK_CHECK(wk_element_load(cx, element, dtype, number));
    return wk_temporary(cx, *number);
}
