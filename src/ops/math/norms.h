/* What vector norms, matrix norms and distances share. */
#ifndef WK_OPS_MATH_NORMS_H
#define WK_OPS_MATH_NORMS_H

#include "ops/math/lines.h"

double wk_norm_of(const double *elements, size_t count, double order);

/* Converts the input to a norm's `dtype`, if that is given. It may only widen it. */
wick_status wk_apply_norm_dtype(wick_ctx *cx, wick_value code, wk_tensor **input);

/* Takes self, ord, dim, keepdim and dtype, all but the first of which may be None. */
wk_op_fn wk_run_vector_norm;

#endif
