/* Elementary functions of a vector, for kernels. Each is within 4 units in the last place, and
 * treats NaN, infinities, zeros and denormals as the C library does. The polynomials are minimax
 * fits over the stated ranges, highest power first. */
#ifndef WK_KERNELS_VECTOR_FUNCTIONS_H
#define WK_KERNELS_VECTOR_FUNCTIONS_H

#include <float.h>
#include <math.h>

#include "kernels/simd.h"

#define VF_LN2_HIGH 0x1.62e4p-1f /* short enough that its product with an exponent is exact */
#define VF_LN2_LOW 0x1.7f7d1cp-20f

WK_INLINE vf32 vf_horner(vf32 x, const float *coefficients, int count) {
    vf32 sum = vf_splat(coefficients[0]);
    WK_UNROLL
    for (int i = 1; i < count; i++) sum = vf_fma(sum, x, vf_splat(coefficients[i]));
    return sum;
}
#define VF_POLYNOMIAL(x, coefficients)                                                             \
    vf_horner(x, coefficients, sizeof(coefficients) / sizeof(float))

/* exp(x) = 2^exponent * (1 + fraction), for |x| < 170. */
typedef struct vf_exp_parts {
    vu32 exponent; /* in the low bits; those above the tenth are arbitrary */
    vf32 fraction;
} vf_exp_parts;

WK_INLINE vf_exp_parts vf_exp_split(vf32 x) {
    static const float tail[] = {0.0013882526f, 0.00836654141f, 0.0416672004f, 0.166665435f,
                                 0.499999982f}; /* (expm1(r) - r) / r^2, |r| <= ln(2) / 2 */
    const float rounder = 0x1.8p23f; /* adding it leaves a whole number in the low bits */
    vf32 shifted = vf_fma(x, vf_splat(1.44269504f), vf_splat(rounder)), n = shifted - rounder;
    vf32 r = vf_fma(n, vf_splat(-VF_LN2_LOW), vf_fma(n, vf_splat(-VF_LN2_HIGH), x));
    return (vf_exp_parts){(vu32)shifted, vf_fma(VF_POLYNOMIAL(r, tail), r * r, r)};
}

/* For an exponent from -126 to 127, or 128 for infinity. */
WK_INLINE vf32 vf_power_of_two(vu32 exponent) { return (vf32)((exponent + 127) << 23); }

/* Scales in two halves, so that results run smoothly into the denormals and into infinity. Lanes
 * that would round to zero skip the arithmetic, which is slow on underflow. */
WK_INLINE vf32 vf_exp(vf32 x) {
    vi32 vanishes = x < -104.0f;
    vf_exp_parts e = vf_exp_split(vf_min(vf_splat(89), vf_select(vanishes, vf_zero(), x)));
    vu32 half = e.exponent >> 1;
    vf32 scale = vf_power_of_two(half);
    vf32 result = vf_fma(e.fraction, scale, scale) * vf_power_of_two(e.exponent - half);
    return vf_select(vanishes, vf_zero(), result);
}

/* exp(x) + offset, for x from -87 to 88. */
WK_INLINE vf32 vf_exp_plus(vf32 x, float offset) {
    vf_exp_parts e = vf_exp_split(x);
    vf32 scale = vf_power_of_two(e.exponent);
    return vf_fma(e.fraction, scale, scale + offset);
}

WK_INLINE vf32 vf_expm1(vf32 x) {
    return vf_copy_sign(vf_select(x > 80.0f, vf_exp(x), vf_exp_plus(vf_clamp(x, -80, 80), -1)), x);
}

WK_INLINE vf32 vf_sigmoid(vf32 x) { return 1.0f / (1.0f + vf_exp(-x)); }

WK_INLINE vf32 vf_tanh(vf32 x) {
    vf32 magnitude = vf_min(vf_splat(10), vf_abs(x));
    vf32 grown = vf_exp_plus(magnitude + magnitude, -1);
    return vf_copy_sign(grown / (grown + 2.0f), x);
}

/* With x = 2^n * m and m within a factor sqrt(2) of 1, log(m) = 2 atanh((m - 1) / (m + 1)). */
WK_INLINE vf32 vf_log(vf32 x) {
    static const float series[] = {2.0f / 9, 2.0f / 7, 2.0f / 5, 2.0f / 3};
    const uint32_t root_half = 0x3f3504f3;
    vi32 denormal = x < FLT_MIN;
    vu32 bits = (vu32)vf_select(denormal, x * 0x1p23f, x) - root_half;
    vf32 n = vf_from_int(((vi32)bits >> 23) - (denormal & 23));
    vf32 f = (vf32)((bits & 0x7fffffU) + root_half) - 1.0f;
    vf32 s = f / (f + 2.0f), square = s * s;
    vf32 small = vf_fma(s, VF_POLYNOMIAL(square, series) * square - f, n * VF_LN2_LOW);
    vf32 result = vf_fma(n, vf_splat(VF_LN2_HIGH), f + small);
    result = vf_select(x < INFINITY, result, x);
    result = vf_select(x == 0.0f, vf_splat(-INFINITY), result);
    return vf_select(x < 0.0f, vf_splat(NAN), result);
}

/* The logarithm of the rounded sum, corrected to first order for what rounding took away. */
WK_INLINE vf32 vf_log1p(vf32 x) {
    vf32 sum = 1.0f + x;
    vf32 lost = vf_select((sum > 0.0f) & (sum < INFINITY), (x - (sum - 1.0f)) / sum, vf_zero());
    return vf_select(sum == 1.0f, x, vf_log(sum) + lost);
}

WK_INLINE vf32 vf_erf(vf32 x) {
    /* erf(x) / x - 1 in x^2 below 1; log(erfc(x)) in x - 1 from there to 4 */
    static const float inner[] = {7.85379955e-05f, -0.000801017601f, 0.00518832579f, -0.026853811f,
                                  0.112835851f,    -0.376126258f,    0.128379166f};
    static const float outer[] = {-1.80486193e-05f, 0.000268136214f, -0.00196583546f, 0.0100007627f,
                                  -0.0415420676f,   -0.843111466f,   -2.63896721f,    -1.84960551f};
    vf32 a = vf_min(vf_splat(4), vf_abs(x));
    vf32 near = vf_fma(VF_POLYNOMIAL(a * a, inner), a, a);
    vf32 far = 1.0f - vf_exp_plus(VF_POLYNOMIAL(a - 1.0f, outer), 0);
    return vf_copy_sign(vf_select(a >= 1.0f, far, near), x);
}

#endif
