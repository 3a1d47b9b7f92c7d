/* The mathematical operators that other operators are written with. Results are temporaries.
 *
 *     WK_CHECK(WK_APPLY(cx, &scaled, wk_fn_mul, wk_value_of(tensor), wk_float(0.5))); */
#ifndef WK_OPS_MATH_MATH_H
#define WK_OPS_MATH_MATH_H

#include "ops/math/elementwise.h"

/* Of two operands. */
extern const wk_elementwise wk_fn_add, wk_fn_sub, wk_fn_mul, wk_fn_div, wk_fn_pow;
extern const wk_elementwise wk_fn_maximum, wk_fn_minimum, wk_fn_eq, wk_fn_ne, wk_fn_lt;
/* Of one. */
extern const wk_elementwise wk_fn_copy, wk_fn_neg, wk_fn_abs, wk_fn_conj, wk_fn_sqrt, wk_fn_exp;
extern const wk_elementwise wk_fn_sigmoid, wk_fn_tanh, wk_fn_relu, wk_fn_gelu, wk_fn_round;
extern const wk_elementwise wk_fn_hardswish, wk_fn_hardsigmoid;
/* Of one, and the parameters of their operators. */
extern const wk_elementwise wk_fn_leaky_relu, wk_fn_elu;
/* Of a condition and two alternatives; of a value and its bounds. */
extern const wk_elementwise wk_fn_where, wk_fn_clamp;

/* Dimensions as a set: bit 0 stands for the first. Those that a tensor lacks are ignored. */
typedef uint64_t wk_axes;
#define WK_ALL_AXES (~(wk_axes)0)

/* Each behaves as its namesake in PyTorch. */
wick_status wk_sum(wick_ctx *cx, const wk_tensor *self, wk_axes axes, bool keepdim,
                   wk_tensor **out);
wick_status wk_mean(wick_ctx *cx, const wk_tensor *self, wk_axes axes, bool keepdim,
                    wk_tensor **out);
wick_status wk_amin(wick_ctx *cx, const wk_tensor *self, wk_axes axes, bool keepdim,
                    wk_tensor **out);
wick_status wk_logsumexp(wick_ctx *cx, const wk_tensor *self, wk_axes axes, bool keepdim,
                         wk_tensor **out);
wick_status wk_vector_norm(wick_ctx *cx, const wk_tensor *self, double order, wk_axes axes,
                           bool keepdim, wk_tensor **out);

/* Fails if either operand is of bools. */
wick_status wk_check_subtraction(wick_ctx *cx, wick_value a, wick_value b);
/* Fails unless every element is from 0 to 1. `name` is for the message. */
wick_status wk_check_probabilities(wick_ctx *cx, const wk_tensor *tensor, const char *name);

#endif
