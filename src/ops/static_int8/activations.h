/* The elementwise operators of `aten::` that also take a quantized tensor, as their first input. */
#ifndef WK_STATIC_INT8_ACTIVATIONS_H
#define WK_STATIC_INT8_ACTIVATIONS_H

#include "ops/math/elementwise.h"

/* As wk_evaluate. It fails for a function that PyTorch has no quantized form of. */
wick_status wk_evaluate_quantized(wick_ctx *cx, const wk_formula *formula, wk_tensor **out);
wick_status wk_evaluate_quantized_in_place(wick_ctx *cx, const wk_formula *formula);

#endif
