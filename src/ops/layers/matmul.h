/* Products of tensors, for the operators that are written with them. Results are row-major
 * temporaries. A site, which may be NULL, keeps packed weights in the slot given. */
#ifndef WK_LAYERS_MATMUL_H
#define WK_LAYERS_MATMUL_H

#include "ops/layers/product.h"

/* torch.matmul. */
wick_status wk_matmul(wick_ctx *cx, wk_site *site, const wk_tensor *left, const wk_tensor *right,
                      wk_tensor **out);

typedef struct wk_linear {
    const wk_tensor *weight; /* [outputs, inputs], or [inputs, outputs] if it is `transposed` */
    const wk_tensor *bias;   /* [outputs], or NULL */
    bool transposed;
    wk_bounds bounds;
    size_t slot;
} wk_linear;

/* Applies a linear layer to the last dimension of `input`, checking sizes and dtypes. */
wick_status wk_linear_apply(wick_ctx *cx, wk_site *site, const wk_linear *layer,
                            const wk_tensor *input, wk_tensor **out);

/* beta * addend + alpha * product, where the addend broadcasts to the product and is not read if
 * beta is 0. It may overwrite the product. */
wick_status wk_add_scaled(wick_ctx *cx, const wk_tensor *addend, wick_value beta,
                          wk_tensor *product, wick_value alpha, wk_tensor **out);

/* ---- Batches of matrices, which lie in the last two dimensions ---- */

/* The first matrix, of which `depth_dim` is summed over. */
wk_factor wk_factor_of(const wk_tensor *tensor, int depth_dim);
/* The tensor in that dtype, with the elements of each row adjacent. */
wick_status wk_with_dense_rows(wick_ctx *cx, const wk_tensor *tensor, wick_dtype dtype,
                               wk_tensor **out);
/* Broadcasts all but the last two of `rank` sizes with the tensor's, whose rank is no higher. */
wick_status wk_broadcast_batch(wick_ctx *cx, const wk_tensor *tensor, int rank, int64_t *sizes);
/* The matrix that goes with the result's matrix number `index`. Each batch size of the tensor
 * divides the result's, and each of its matrices serves that many in a row. */
char *wk_matrix_at(const wk_tensor *tensor, const wk_tensor *result, size_t index);

#endif
