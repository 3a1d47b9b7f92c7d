/* The floating-point formats that C lacks: float16, bfloat16 and the float8 family. */
#include <math.h>
#include <string.h>

#include "value/dtype.h"

static uint32_t bits_of(float value) {
    uint32_t bits;
    memcpy(&bits, &value, sizeof bits);
    return bits;
}

static float float_of(uint32_t bits) {
    float value;
    memcpy(&value, &bits, sizeof value);
    return value;
}

static uint32_t shift_rounding_to_even(uint32_t bits, int shift) {
    if (shift > 30) return 0;
    return (bits + (1u << (shift - 1)) - 1 + (bits >> shift & 1)) >> shift;
}

/* The exponent and fraction fields of a magnitude, as if the exponent had no upper end. */
static uint32_t encode_magnitude(float value, int fraction_bits, int bias) {
    uint32_t bits = bits_of(value) & 0x7fffffff;
    int exponent = (int)(bits >> 23) - 127 + bias, dropped = 23 - fraction_bits;
    if (exponent > 0) return shift_rounding_to_even(bits - ((uint32_t)(127 - bias) << 23), dropped);
    return shift_rounding_to_even((bits & 0x7fffff) | 0x800000, dropped + 1 - exponent);
}

static float decode_magnitude(uint32_t fields, int fraction_bits, int bias) {
    if (fields >> fraction_bits)
        return float_of((fields << (23 - fraction_bits)) + ((uint32_t)(127 - bias) << 23));
    return (float)fields * float_of((uint32_t)(128 - bias - fraction_bits) << 23);
}

enum { HALF_INFINITY = 0x7c00, HALF_NAN = 0x7e00, HALF_SIGN = 0x8000 };

float wk_half_to_float(uint16_t half) {
    uint32_t fields = half & ~HALF_SIGN;
    float magnitude = fields < HALF_INFINITY    ? decode_magnitude(fields, 10, 15)
                      : fields == HALF_INFINITY ? INFINITY
                                                : NAN;
    return half & HALF_SIGN ? -magnitude : magnitude;
}

uint16_t wk_half_from_float(float value) {
    uint32_t fields = encode_magnitude(value, 10, 15);
    fields = isnan(value) ? HALF_NAN : WK_MIN(fields, HALF_INFINITY);
    return (uint16_t)(fields | (bits_of(value) >> 16 & HALF_SIGN));
}

float wk_bfloat_to_float(uint16_t bfloat) { return float_of((uint32_t)bfloat << 16); }

uint16_t wk_bfloat_from_float(float value) {
    return isnan(value) ? 0x7fc0 : (uint16_t)shift_rounding_to_even(bits_of(value), 16);
}

typedef struct float8_format {
    int fraction_bits, bias;
    uint8_t largest;  /* the fields of the largest finite magnitude */
    uint8_t overflow; /* what anything larger becomes */
    uint8_t nan;      /* 0x80 in the formats that have no negative zero */
} float8_format;

static const float8_format *float8_format_of(wick_dtype dtype) {
    static const float8_format formats[] = {{2, 15, 0x7b, 0x7c, 0x7f},
                                            {3, 7, 0x7e, 0x7f, 0x7f},
                                            {2, 16, 0x7f, 0x80, 0x80},
                                            {3, 8, 0x7f, 0x80, 0x80}};
    return &formats[dtype - WICK_F8_E5M2];
}

float wk_float8_to_float(wick_dtype dtype, uint8_t bits) {
    const float8_format *format = float8_format_of(dtype);
    uint8_t fields = bits & 0x7f;
    float magnitude = decode_magnitude(fields, format->fraction_bits, format->bias);
    if (bits == format->nan) return NAN;
    if (fields > format->largest)
        magnitude = fields == format->overflow && fields != format->nan ? INFINITY : NAN;
    return bits & 0x80 ? -magnitude : magnitude;
}

uint8_t wk_float8_from_float(wick_dtype dtype, float value) {
    const float8_format *format = float8_format_of(dtype);
    uint32_t fields = encode_magnitude(value, format->fraction_bits, format->bias);
    if (fields > format->largest) fields = isnan(value) ? format->nan : format->overflow;
    if (fields == 0 && format->nan == 0x80) return 0;
    return (uint8_t)(fields | (bits_of(value) >> 24 & 0x80));
}
