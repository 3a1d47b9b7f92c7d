/* Hidden weights for the step of kernels/lookahead.h, which is the quicker for one long sequence.
 */
#ifndef WK_OPS_RECURRENT_LOOKAHEAD_H
#define WK_OPS_RECURRENT_LOOKAHEAD_H

#include "ops/recurrent/rnn.h"

/* Whether this call gains by it. */
bool wk_rnn_can_look_ahead(const wk_rnn *rnn, const wk_tensor *weight_hh);

/* Gives a row-major float16 copy of a weight. */
typedef wick_status wk_narrow_weight_fn(wick_ctx *cx, const wk_tensor *weight, wk_tensor **out);

/* Packs a weight that can look ahead, and its bias, which is NULL or of the right size. Give it a
 * slot of its own, so that a site whose calls vary keeps both packs. */
wick_status wk_lookahead_f32_matrix(wick_ctx *cx, wk_site *site, size_t slot,
                                    const wk_tensor *weight, const wk_tensor *bias,
                                    wk_rnn_matrix *out);
/* The same, with the weight kept in float16. */
wick_status wk_lookahead_matrix(wick_ctx *cx, wk_site *site, size_t slot, const wk_tensor *weight,
                                const wk_tensor *bias, wk_narrow_weight_fn *narrow,
                                wk_rnn_matrix *out);

#endif
