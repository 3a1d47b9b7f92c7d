/* Sums of products over any dimensions. */
#ifndef WK_LAYERS_CONTRACTION_H
#define WK_LAYERS_CONTRACTION_H

#include "ops/math/math.h"
#include "ops/tensor/shapes.h"

static inline wk_axes wk_axis_bit(int dim) { return (wk_axes)1 << dim; }

/* The broadcast product of two tensors of one rank, summed over `summed`, which keep size 1. */
wick_status wk_contract(wick_ctx *cx, wk_tensor *left, wk_tensor *right, wk_axes summed,
                        wk_tensor **out);
/* A view of `rank` dimensions, in which the tensor's dimension i is `places[i]`. Where two have one
 * place it takes their diagonal, and a place that none has gets size 1. */
wick_status wk_arrange_axes(wick_ctx *cx, const wk_tensor *tensor, int rank, const int *places,
                            wk_tensor **out);
/* Drops these dimensions, each of size 1. */
wick_status wk_without_axes(wick_ctx *cx, const wk_tensor *tensor, wk_axes dropped,
                            wk_tensor **out);

#endif
