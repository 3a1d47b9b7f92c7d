/* Discrete Fourier transforms of any length. */
#ifndef WK_OPS_MATH_FFT_H
#define WK_OPS_MATH_FFT_H

#include "ops/op.h"

typedef enum wk_transform { WK_FORWARD, WK_INVERSE, WK_FROM_REAL, WK_TO_REAL } wk_transform;

/* What the result is divided by, in PyTorch's numbers. */
typedef enum wk_scaling { WK_UNSCALED, WK_BY_ROOT_OF_LENGTH, WK_BY_LENGTH } wk_scaling;

/* The input is cut, or padded with zeros, to suit a signal of `length`. The result is row-major.
 * The site's cache keeps the plan for the next transform of that length. */
wick_status wk_fourier(wick_ctx *cx, wk_site *site, wk_tensor *self, int axis, int64_t length,
                       wk_transform transform, wk_scaling scaling, wk_tensor **out);

#endif
