/* Activations and the other elementwise functions of dense floats that vector_math.h lacks. The
 * rules for overlap are the same. */
#ifndef WK_KERNELS_ELEMENTWISE_H
#define WK_KERNELS_ELEMENTWISE_H

#include <stdint.h>

#include "kernels/vector_math.h"

extern wk_unary_fn *const wk_abs_f32[WK_ISA_COUNT], *const wk_rsqrt_f32[WK_ISA_COUNT];
extern wk_unary_fn *const wk_cube_f32[WK_ISA_COUNT];
extern wk_unary_fn *const wk_gelu_f32[WK_ISA_COUNT], *const wk_gelu_tanh_f32[WK_ISA_COUNT];
extern wk_unary_fn *const wk_silu_f32[WK_ISA_COUNT], *const wk_mish_f32[WK_ISA_COUNT];
extern wk_unary_fn *const wk_hardswish_f32[WK_ISA_COUNT], *const wk_hardsigmoid_f32[WK_ISA_COUNT];
extern wk_unary_fn *const wk_sin_f32[WK_ISA_COUNT], *const wk_cos_f32[WK_ISA_COUNT];
extern wk_unary_fn *const wk_round_f32[WK_ISA_COUNT], *const wk_trunc_f32[WK_ISA_COUNT];
extern wk_unary_fn *const wk_floor_f32[WK_ISA_COUNT], *const wk_ceil_f32[WK_ISA_COUNT];

/* y[i] = f(x[i]), with the parameters of PyTorch's operator, in its order. */
typedef void wk_activation_fn(const float *x, float *y, size_t n, const float *parameters);
extern wk_activation_fn *const wk_elu_f32[WK_ISA_COUNT], *const wk_softplus_f32[WK_ISA_COUNT];

/* A NaN on either side gives NaN. */
extern wk_binary_fn *const wk_maximum_f32[WK_ISA_COUNT], *const wk_minimum_f32[WK_ISA_COUNT];
extern wk_binary_fn *const wk_atan2_f32[WK_ISA_COUNT];
/* a > 0 ? a : a * b */
extern wk_binary_fn *const wk_leaky_relu_f32[WK_ISA_COUNT];

/* y[i] = mask[i] ? a[i * a_step] : b[i * b_step] */
typedef void wk_select_fn(const uint8_t *mask, const float *a, size_t a_step, const float *b,
                          size_t b_step, float *y, size_t n);
extern wk_select_fn *const wk_select_f32[WK_ISA_COUNT];

/* y[j] = the sum of x[i * columns + j] over the rows i. It is pairwise, as wk_sum_f32 is. */
typedef void wk_column_sums_fn(const float *x, size_t rows, size_t columns, float *y);
extern wk_column_sums_fn *const wk_column_sums_f32[WK_ISA_COUNT];

#endif
