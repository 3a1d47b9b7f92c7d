#include "kernels/normalize.h"

#include "kernels/vector_functions.h"

enum {
    CHAINS = 4,  /* independent sums, to hide the latency of an addition */
    BLOCK = 4096 /* elements summed in single precision, before the sum goes into a double */
};

WK_INLINE vi32 first_lanes(size_t count) {
    vi32 lane;
    WK_UNROLL
    for (int i = 0; i < VF_LANES; i++) lane[i] = i;
    return lane < (int32_t)count;
}

/* The sum of (a[i] - centre) * (b[i] - centre). */
WK_INLINE double sum_products(const float *a, const float *b, size_t n, float centre) {
    double total = 0;
    for (size_t i = 0; i < n;) {
        size_t end = n - i < BLOCK ? n : i + BLOCK;
        vf32 sums[CHAINS] = {0};
        for (; end - i >= CHAINS * VF_LANES; i += CHAINS * VF_LANES) {
            WK_UNROLL
            for (int v = 0; v < CHAINS; v++)
                sums[v] = vf_fma(vf_load(a + i + v * VF_LANES) - centre,
                                 vf_load(b + i + v * VF_LANES) - centre, sums[v]);
        }
        for (; end - i >= VF_LANES; i += VF_LANES)
            sums[0] = vf_fma(vf_load(a + i) - centre, vf_load(b + i) - centre, sums[0]);
        if (i < end) {
            vf32 last =
                (vf_load_part(a + i, end - i) - centre) * (vf_load_part(b + i, end - i) - centre);
            sums[1] += vf_select(first_lanes(end - i), last, vf_zero());
        }
        total += vf_sum((sums[0] + sums[1]) + (sums[2] + sums[3]));
        i = end;
    }
    return total;
}

WK_KERNEL_TABLE(wk_dot_fn, dot_f32);
float WK_KERNEL(dot_f32)(const float *a, const float *b, size_t n) {
    return (float)sum_products(a, b, n, 0);
}

WK_KERNEL_TABLE(wk_spread_fn, spread_f32);
double WK_KERNEL(spread_f32)(const float *x, size_t n, float centre) {
    return sum_products(x, x, n, centre);
}

WK_INLINE void rescale_vector(const float *x, float *y, const wk_rescaling *r, size_t i,
                              size_t lanes) {
    vf32 scale = vf_splat(r->scale), shift = vf_splat(r->shift);
    if (r->weight) scale *= vf_load_up_to(r->weight + i, lanes);
    if (r->bias) shift += vf_load_up_to(r->bias + i, lanes);
    vf_store_up_to(y + i, vf_fma(vf_load_up_to(x + i, lanes) - r->centre, scale, shift), lanes);
}

WK_KERNEL_TABLE(wk_rescale_fn, rescale_f32);
void WK_KERNEL(rescale_f32)(const float *x, float *y, size_t n, const wk_rescaling *rescaling) {
    const wk_rescaling r = *rescaling;
    size_t i = 0;
    for (; n - i >= VF_LANES; i += VF_LANES) rescale_vector(x, y, &r, i, VF_LANES);
    if (i < n) rescale_vector(x, y, &r, i, n - i);
}

/* For x <= 0. What would be a denormal is zero: beside the peak's 1, it adds nothing. */
WK_INLINE vf32 exp_below_one(vf32 x) {
    return vf_select(x < -87.0f, vf_zero(), vf_exp_plus(vf_max(vf_splat(-87), x), 0));
}

WK_KERNEL_TABLE(wk_exp_sum_fn, exp_sum_f32);
float WK_KERNEL(exp_sum_f32)(const float *x, float *y, size_t n, float peak) {
    double total = 0;
    for (size_t i = 0; i < n;) {
        size_t end = n - i < BLOCK ? n : i + BLOCK;
        vf32 sum = vf_zero();
        for (; end - i >= VF_LANES; i += VF_LANES) {
            vf32 power = exp_below_one(vf_load(x + i) - peak);
            if (y) vf_store(y + i, power);
            sum += power;
        }
        if (i < end) {
            vf32 power = exp_below_one(vf_load_part(x + i, end - i) - peak);
            if (y) vf_store_part(y + i, power, end - i);
            sum += vf_select(first_lanes(end - i), power, vf_zero());
        }
        total += vf_sum(sum);
        i = end;
    }
    return (float)total;
}
