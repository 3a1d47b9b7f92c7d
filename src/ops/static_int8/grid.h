/* Activations of 8 bits with one scale and zero point, to float32 and back. Results are temporaries
 * that keep the order of the dimensions in memory. */
#ifndef WK_STATIC_INT8_GRID_H
#define WK_STATIC_INT8_GRID_H

#include "kernels/requantize.h"
#include "ops/op.h"

typedef struct wk_grid {
    wick_dtype dtype; /* qint8 or quint8 */
    double scale;
    int64_t zero_point;
    bool relu; /* what is rounded to it stops at zero */
} wk_grid;

/* Fails unless the tensor is such an activation. */
wick_status wk_grid_of(wick_ctx *cx, const wk_tensor *tensor, wk_grid *out);
/* For the result of an operator: the input's dtype, and the arguments (scale, zero_point). */
wick_status wk_read_grid(wick_ctx *cx, const wk_tensor *input, const wick_value *pair, bool relu,
                         wk_grid *out);
wk_byte_grid wk_bytes_of(const wk_grid *grid);
/* Gives a new tensor of the grid's dtype its scale and zero point. */
wick_status wk_set_grid(wick_ctx *cx, wk_tensor *tensor, const wk_grid *grid);

wick_status wk_to_reals(wick_ctx *cx, const wk_tensor *quantized, wk_tensor **out);
wick_status wk_from_reals(wick_ctx *cx, const wk_tensor *reals, const wk_grid *grid,
                          wk_tensor **out);

/* Pooling and resizing keep the grid, and work exactly on the steps from its zero point. For an
 * input, or a `like`, that is not quantized, these two only convert to its dtype. */
wick_status wk_to_steps(wick_ctx *cx, const wk_tensor *input, wk_tensor **out);
wick_status wk_from_steps(wick_ctx *cx, const wk_tensor *steps, const wk_tensor *like,
                          wk_tensor **out);

#endif
