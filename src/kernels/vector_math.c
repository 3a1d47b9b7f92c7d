#include "kernels/vector_math.h"

#include "kernels/vector_loops.h"

VF_UNARY(sigmoid_f32, vf_sigmoid(v))
VF_UNARY(tanh_f32, vf_tanh(v))
VF_UNARY(exp_f32, vf_exp(v))
VF_UNARY(expm1_f32, vf_expm1(v))
VF_UNARY(log_f32, vf_log(v))
VF_UNARY(log1p_f32, vf_log1p(v))
VF_UNARY(erf_f32, vf_erf(v))
VF_UNARY(sqrt_f32, vf_sqrt(v))
VF_UNARY(relu_f32, vf_max(vf_zero(), v))

WK_KERNEL_TABLE(wk_clamp_fn, clamp_f32);
void WK_KERNEL(clamp_f32)(const float *x, float *y, size_t n, float low, float high) {
    VF_MAP(vf_clamp(v, low, high));
}

#define BINARY(name, op)                                                                           \
    WK_KERNEL_TABLE(wk_binary_fn, name);                                                           \
    void WK_KERNEL(name)(const float *a, size_t a_step, const float *b, size_t b_step, float *y,   \
                         size_t n) {                                                               \
        size_t i = 0;                                                                              \
        if (a_step && b_step)                                                                      \
            for (; n - i >= VF_LANES; i += VF_LANES)                                               \
                vf_store(y + i, vf_load(a + i) op vf_load(b + i));                                 \
        else if (a_step)                                                                           \
            for (; n - i >= VF_LANES; i += VF_LANES) vf_store(y + i, vf_load(a + i) op b[0]);      \
        for (; i < n; i += VF_LANES)                                                               \
            vf_store_up_to(y + i,                                                                  \
                           vf_load_operand(a, a_step, i, n) op vf_load_operand(b, b_step, i, n),   \
                           n - i);                                                                 \
    }

BINARY(add_f32, +)
BINARY(sub_f32, -)
BINARY(mul_f32, *)
BINARY(div_f32, /)

static vf32 sum_pairwise(const float *x, size_t n) {
    enum { CHAINS = 4, STRIDE = CHAINS * VF_LANES, LEAF = 16 * STRIDE };
    if (n > LEAF) {
        size_t half = n / 2 / STRIDE * STRIDE;
        return sum_pairwise(x, half) + sum_pairwise(x + half, n - half);
    }
    vf32 sums[CHAINS] = {0};
    size_t i = 0;
    for (; n - i >= STRIDE; i += STRIDE) {
        WK_UNROLL
        for (size_t chain = 0; chain < CHAINS; chain++)
            sums[chain] += vf_load(x + i + chain * VF_LANES);
    }
    for (; i < n; i += VF_LANES) sums[0] += vf_load_up_to(x + i, n - i);
    return (sums[0] + sums[1]) + (sums[2] + sums[3]);
}

WK_KERNEL_TABLE(wk_reduce_fn, sum_f32);
float WK_KERNEL(sum_f32)(const float *x, size_t n) { return vf_sum(sum_pairwise(x, n)); }

static float larger_or_nan(float a, float b) { return a > b || isnan(a) ? a : b; }

WK_KERNEL_TABLE(wk_reduce_fn, max_f32);
float WK_KERNEL(max_f32)(const float *x, size_t n) {
    float largest = -INFINITY;
    size_t i = 0;
    if (n >= VF_LANES) {
        vf32 lanes = vf_splat(largest);
        vi32 ordered = ~(vi32){0};
        for (; n - i >= VF_LANES; i += VF_LANES) {
            vf32 v = vf_load(x + i);
            ordered &= v <= INFINITY;
            lanes = vf_max(lanes, v);
        }
        lanes = vf_select(ordered, lanes, vf_splat(NAN));
        for (int lane = 0; lane < VF_LANES; lane++) largest = larger_or_nan(largest, lanes[lane]);
    }
    for (; i < n; i++) largest = larger_or_nan(largest, x[i]);
    return largest;
}
