#include "kernels/elementwise.h"

#include "kernels/vector_loops.h"

WK_INLINE vf32 gelu(vf32 v) { return v * 0.5f * (1.0f + vf_erf(v * 0.707106781f)); }

/* 1 + tanh(t) is twice sigmoid(2 t). */
WK_INLINE vf32 gelu_tanh(vf32 v) {
    return v / (1.0f + vf_exp(v * vf_fma(v * v, vf_splat(-0.0713548163f), vf_splat(-1.59576912f))));
}

/* tanh(log(1 + e)) is g / (g + 2), with g = e (e + 2). */
WK_INLINE vf32 mish(vf32 v) {
    vf32 e = vf_exp(vf_min(vf_splat(20), v)), grown = e * (e + 2.0f);
    return v * (grown / (grown + 2.0f));
}

WK_INLINE vf32 ramp(vf32 v) { return vf_clamp(v + 3.0f, 0, 6); }

/* From 2^23 on every float is whole, and adding that much rounds a smaller one. */
WK_INLINE vf32 nearest_whole(vf32 v) {
    vf32 size = vf_abs(v);
    return vf_select(size < 0x1p23f, vf_copy_sign((size + 0x1p23f) - 0x1p23f, v), v);
}

WK_INLINE vf32 whole_below(vf32 v) {
    vf32 nearest = nearest_whole(v);
    return vf_select(nearest > v, nearest - 1.0f, nearest);
}

/* sin(v - phase * pi). Multiples of pi come off in double precision, which is enough up to a
 * million, and Taylor's series does the rest. */
WK_INLINE vf32 shifted_sine(vf32 v, float phase) {
    typedef double vf64 __attribute__((vector_size(8 * VF_LANES)));
    static const float series[] = {
        1.0f / 6227020800, -1.0f / 39916800, 1.0f / 362880, -1.0f / 5040, 1.0f / 120, -1.0f / 6, 1};
    vf32 shifted = (v * 0.318309886f - phase) + 0x1.8p23f;
    vf64 turns = __builtin_convertvector((shifted - 0x1.8p23f) + phase, vf64);
    vf64 exact =
        __builtin_convertvector(v, vf64) - turns * 0x1.921fb544p1 - turns * 0x1.0b4611a626331p-33;
    vf32 r = __builtin_convertvector(exact, vf32);
    return (vf32)((vu32)(r * VF_POLYNOMIAL(r * r, series)) ^ (vu32)shifted << 31);
}

/* The C library takes the lanes that are too large. */
WK_INLINE vf32 sine(vf32 v, float phase, float (*function)(float)) {
    vf32 result = shifted_sine(v, phase);
    vi32 is_large = vf_abs(v) > 1e6f;
    uint64_t words[sizeof is_large / sizeof(uint64_t)], any = 0;
    memcpy(words, &is_large, sizeof words);
    WK_UNROLL
    for (size_t i = 0; i < sizeof words / sizeof *words; i++) any |= words[i];
    for (int lane = 0; any && lane < VF_LANES; lane++)
        if (is_large[lane]) result[lane] = function(v[lane]);
    return result;
}

/* Folded into the first eighth of the circle, and its upper half turned back by pi / 4, the tangent
 * is small enough for Gregory's series. */
WK_INLINE vf32 angle_of(vf32 y, vf32 x) {
    static const float series[] = {1.0f / 17, -1.0f / 15, 1.0f / 13, -1.0f / 11, 1.0f / 9,
                                   -1.0f / 7, 1.0f / 5,   -1.0f / 3, 1};
    const float pi = 3.14159265f;
    vf32 rise = vf_abs(y), run = vf_abs(x);
    vi32 is_steep = rise > run;
    vf32 tangent = vf_select(is_steep, run, rise) / vf_select(is_steep, rise, run);
    tangent = vf_select(rise == run, vf_select(run == 0.0f, run, vf_splat(1)), tangent);
    vi32 is_upper = tangent > 0.414213562f;
    vf32 t = vf_select(is_upper, (tangent - 1.0f) / (tangent + 1.0f), tangent);
    vf32 angle =
        t * VF_POLYNOMIAL(t * t, series) + vf_select(is_upper, vf_splat(pi / 4), vf_zero());
    angle = vf_select(is_steep, pi / 2 - angle, angle);
    return vf_copy_sign(vf_select((vi32)x < 0, pi - angle, angle), y);
}

VF_UNARY(sin_f32, sine(v, 0, sinf))
VF_UNARY(cos_f32, sine(v, -0.5f, cosf))
VF_UNARY(round_f32, nearest_whole(v))
VF_UNARY(floor_f32, whole_below(v))
VF_UNARY(ceil_f32, -whole_below(-v))
VF_UNARY(trunc_f32, vf_copy_sign(whole_below(vf_abs(v)), v))
VF_UNARY(abs_f32, vf_abs(v))
VF_UNARY(rsqrt_f32, 1.0f / vf_sqrt(v))
VF_UNARY(cube_f32, (v * v * v))
VF_UNARY(gelu_f32, gelu(v))
VF_UNARY(gelu_tanh_f32, gelu_tanh(v))
VF_UNARY(silu_f32, v / (1.0f + vf_exp(-v)))
VF_UNARY(mish_f32, mish(v))
VF_UNARY(hardswish_f32, (v * ramp(v)) / 6.0f)
VF_UNARY(hardsigmoid_f32, ramp(v) / 6.0f)

WK_KERNEL_TABLE(wk_activation_fn, elu_f32);
void WK_KERNEL(elu_f32)(const float *x, float *y, size_t n, const float *parameters) {
    float scale = parameters[1], depth = parameters[0] * scale, input_scale = parameters[2];
    VF_MAP(vf_select(v > 0.0f, v * scale, vf_expm1(v * input_scale) * depth));
}

WK_KERNEL_TABLE(wk_activation_fn, softplus_f32);
void WK_KERNEL(softplus_f32)(const float *x, float *y, size_t n, const float *parameters) {
    float beta = parameters[0], threshold = parameters[1];
    VF_MAP(vf_select(v * beta > threshold, v, vf_log1p(vf_exp(v * beta)) / beta));
}

#define BINARY(name, expression)                                                                   \
    WK_KERNEL_TABLE(wk_binary_fn, name);                                                           \
    void WK_KERNEL(name)(const float *a, size_t a_step, const float *b, size_t b_step, float *y,   \
                         size_t n) {                                                               \
        for (size_t i = 0; i < n; i += VF_LANES) {                                                 \
            vf32 u = vf_load_operand(a, a_step, i, n), v = vf_load_operand(b, b_step, i, n);       \
            vf_store_up_to(y + i, expression, n - i);                                              \
        }                                                                                          \
    }

BINARY(maximum_f32, vf_select(u <= INFINITY, vf_max(u, v), u))
BINARY(minimum_f32, vf_select(u <= INFINITY, vf_min(u, v), u))
BINARY(atan2_f32, angle_of(u, v))
BINARY(leaky_relu_f32, vf_select(u > 0.0f, u, (u * v)))

WK_KERNEL_TABLE(wk_select_fn, select_f32);
void WK_KERNEL(select_f32)(const uint8_t *mask, const float *a, size_t a_step, const float *b,
                           size_t b_step, float *y, size_t n) {
    size_t i = 0;
    for (; n - i >= VF_LANES; i += VF_LANES) {
        vi32 chosen;
        WK_UNROLL
        for (int lane = 0; lane < VF_LANES; lane++) chosen[lane] = mask[i + lane];
        vf_store(y + i, vf_select(chosen != 0, vf_load_operand(a, a_step, i, n),
                                  vf_load_operand(b, b_step, i, n)));
    }
    for (; i < n; i++) y[i] = mask[i] ? a[i * a_step] : b[i * b_step];
}

/* Of the first `width` columns, or as many as a vector holds. */
static vf32 sum_rows(const float *x, size_t rows, size_t stride, size_t width) {
    enum { LEAF = 64 };
    if (rows > LEAF)
        return sum_rows(x, rows / 2, stride, width) +
               sum_rows(x + rows / 2 * stride, rows - rows / 2, stride, width);
    vf32 even = vf_zero(), odd = vf_zero();
    size_t i = 0;
    for (; i + 1 < rows; i += 2) {
        even += vf_load_up_to(x + i * stride, width);
        odd += vf_load_up_to(x + (i + 1) * stride, width);
    }
    if (i < rows) even += vf_load_up_to(x + i * stride, width);
    return even + odd;
}

WK_KERNEL_TABLE(wk_column_sums_fn, column_sums_f32);
void WK_KERNEL(column_sums_f32)(const float *x, size_t rows, size_t columns, float *y) {
    for (size_t j = 0; j < columns; j += VF_LANES)
        vf_store_up_to(y + j, sum_rows(x + j, rows, columns, columns - j), columns - j);
}
