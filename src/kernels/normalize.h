/* What softmax and the normalisation layers do to dense floats. A result may overwrite `x`. */
#ifndef WK_KERNELS_NORMALIZE_H
#define WK_KERNELS_NORMALIZE_H

#include <stddef.h>

#include "base/cpu.h"

typedef float wk_dot_fn(const float *a, const float *b, size_t n);
extern wk_dot_fn *const wk_dot_f32[WK_ISA_COUNT];

/* The sum of (x[i] - centre)^2. */
typedef double wk_spread_fn(const float *x, size_t n, float centre);
extern wk_spread_fn *const wk_spread_f32[WK_ISA_COUNT];

/* y[i] = (x[i] - centre) * scale * weight[i] + bias[i] + shift. Either array may be NULL. */
typedef struct wk_rescaling {
    float centre, scale, shift;
    const float *weight, *bias;
} wk_rescaling;
typedef void wk_rescale_fn(const float *x, float *y, size_t n, const wk_rescaling *rescaling);
extern wk_rescale_fn *const wk_rescale_f32[WK_ISA_COUNT];

/* y[i] = exp(x[i] - peak), where no x[i] is above `peak`. Returns their sum. `y` may be NULL. */
typedef float wk_exp_sum_fn(const float *x, float *y, size_t n, float peak);
extern wk_exp_sum_fn *const wk_exp_sum_f32[WK_ISA_COUNT];

#endif
