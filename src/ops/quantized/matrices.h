/* Quantized weights, from the untrusted values that hold them to matrices that can be multiplied.
 * Linear layers and recurrent ones share these, and the recurrent driver's interface to them. */
#ifndef WK_OPS_QUANTIZED_MATRICES_H
#define WK_OPS_QUANTIZED_MATRICES_H

#include "ops/recurrent/rnn.h"

#define WK_LINEAR_PARAMS "__torch__.torch.classes.quantized.LinearPackedParamsBase"

/* The state of a LinearPackedParamsBase, borrowed. */
typedef struct wk_linear_params {
    const wk_tensor *weight; /* a matrix of qint8, or of float32 that stands for float16 */
    const wk_tensor *bias;   /* or NULL */
} wk_linear_params;

wick_status wk_read_linear_state(wick_ctx *cx, wick_value state, wk_linear_params *out);
wick_status wk_read_linear_params(wick_ctx *cx, wick_value record, wk_linear_params *out);

/* The weights of the legacy operators: a plain int8 matrix, and numbers that may be of any kind. */
typedef struct wk_legacy_params {
    wick_value weight, bias, scale, zero_point;
} wk_legacy_params;

/* Each of these packs into a slot of the site. Only int8 weights heed `reduce_range`. */
wick_status wk_linear_matrix(wick_ctx *cx, wk_site *site, size_t slot, wk_linear_params params,
                             bool reduce_range, wk_rnn_matrix *out);
wick_status wk_legacy_matrix(wick_ctx *cx, wk_site *site, size_t slot, wk_legacy_params params,
                             wk_rnn_matrix *out);
/* From what wk_half_weight_bytes gave. `bias` may be NULL. */
wick_status wk_half_bytes_matrix(wick_ctx *cx, wk_site *site, const wk_tensor *bytes,
                                 const wk_tensor *bias, wk_rnn_matrix *out);

/* A float16 copy of a weight. What is too large for that becomes the largest finite number. */
wick_status wk_half_weight(wick_ctx *cx, const wk_tensor *weight, wk_tensor **out);
/* The same as uint8 of sizes [columns, depth, 2], for models that keep it in a buffer of bytes. */
wick_status wk_half_weight_bytes(wick_ctx *cx, const wk_tensor *weight, wk_tensor **out);

/* input[..., depth] times a matrix, plus its bias. */
wick_status wk_apply_matrix(wick_ctx *cx, const wk_rnn_matrix *matrix, const wk_tensor *input,
                            wk_tensor **out);

#endif
