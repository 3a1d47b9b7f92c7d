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
