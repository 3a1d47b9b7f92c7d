/* Elementwise functions and reductions of dense floats. A result may overwrite an operand, but not
 * overlap it otherwise. An element's result does not depend on its position. For use inside
 * another kernel, see vector_functions.h. */
#ifndef WK_KERNELS_VECTOR_MATH_H
#define WK_KERNELS_VECTOR_MATH_H

#include <stddef.h>

#include "base/cpu.h"

/* y[i] = f(x[i]) */
typedef void wk_unary_fn(const float *x, float *y, size_t n);
extern wk_unary_fn *const wk_sigmoid_f32[WK_ISA_COUNT], *const wk_tanh_f32[WK_ISA_COUNT];
extern wk_unary_fn *const wk_exp_f32[WK_ISA_COUNT], *const wk_expm1_f32[WK_ISA_COUNT];
extern wk_unary_fn *const wk_log_f32[WK_ISA_COUNT], *const wk_log1p_f32[WK_ISA_COUNT];
extern wk_unary_fn *const wk_erf_f32[WK_ISA_COUNT], *const wk_sqrt_f32[WK_ISA_COUNT];
extern wk_unary_fn *const wk_relu_f32[WK_ISA_COUNT];

/* y[i] = min(max(x[i], low), high), where neither bound is NaN. A NaN in x stays. */
typedef void wk_clamp_fn(const float *x, float *y, size_t n, float low, float high);
extern wk_clamp_fn *const wk_clamp_f32[WK_ISA_COUNT];

/* y[i] = a[i * a_step] op b[i * b_step]. A step is 1, or 0 for a scalar operand. */
typedef void wk_binary_fn(const float *a, size_t a_step, const float *b, size_t b_step, float *y,
                          size_t n);
extern wk_binary_fn *const wk_add_f32[WK_ISA_COUNT], *const wk_sub_f32[WK_ISA_COUNT];
extern wk_binary_fn *const wk_mul_f32[WK_ISA_COUNT], *const wk_div_f32[WK_ISA_COUNT];

typedef float wk_reduce_fn(const float *x, size_t n);
/* Pairwise, so that the error grows with the logarithm of n. */
extern wk_reduce_fn *const wk_sum_f32[WK_ISA_COUNT];
/* NaN if any element is; minus infinity if there is none. */
extern wk_reduce_fn *const wk_max_f32[WK_ISA_COUNT];

#endif
