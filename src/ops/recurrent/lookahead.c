#include "ops/recurrent/lookahead.h"

#include <string.h>

#include "ops/pack.h"

bool wk_rnn_can_look_ahead(const wk_rnn *rnn, const wk_tensor *weight_hh) {
    /* With fewer units, waiting for each panel's gates costs more than the reading that it saves.
     */
    enum { FEWEST_UNITS = 64, MOST_UNITS = 1 << 13 };
    const wk_tensor *input = rnn->input;
    int64_t gates = (int64_t)wk_gate_count(rnn->cell);
    if (gates == 1 || input->rank != 3 || weight_hh->rank != 2) return false;
    int64_t units = weight_hh->sizes[1];
    return input->sizes[!rnn->batch_first] == 1 && input->sizes[rnn->batch_first] > 1 &&
           units >= FEWEST_UNITS && units <= MOST_UNITS && weight_hh->sizes[0] == gates * units;
}

/* A pack holds the weights, and then the bias. */
static wick_status pack_weights(wick_ctx *cx, const wk_pack_request *request, void *packed) {
    wk_narrow_weight_fn *narrow = *(wk_narrow_weight_fn *const *)request->user;
    const wk_tensor *weight = request->sources[0], *bias = request->sources[1];
    size_t columns = (size_t)weight->sizes[0], units = (size_t)weight->sizes[1];
    wk_tensor *dense;
    WK_CHECK(narrow ? narrow(cx, weight, &dense) : wk_dense(cx, weight, WICK_F32, &dense));
    if (narrow)
        wk_pack_lookahead_f16(wk_data(dense), columns / units, units, packed);
    else
        wk_pack_lookahead_f32(wk_data(dense), columns / units, units, packed);
    if (!bias) return WICK_OK;
    size_t bias_size = columns * sizeof(float);
    WK_CHECK(wk_dense(cx, bias, WICK_F32, &dense));
    memcpy((char *)packed + request->size - bias_size, wk_data(dense), bias_size);
    return WICK_OK;
}

/* `out` has its format and its kernels. */
static wick_status fill_matrix(wick_ctx *cx, wk_site *site, size_t slot, const wk_tensor *weight,
                               const wk_tensor *bias, wk_narrow_weight_fn *narrow,
                               wk_rnn_matrix *out) {
    size_t columns = (size_t)weight->sizes[0], units = (size_t)weight->sizes[1];
    size_t size =
        wk_lookahead_count(columns / units, units) * (narrow ? sizeof(uint16_t) : sizeof(float));
    wk_pack_request request = {pack_weights,
                               size + (bias ? columns * sizeof(float) : 0),
                               {weight, bias},
                               {narrow != NULL},
                               (const void *)&narrow};
    out->columns = columns;
    out->depth = units;
    WK_CHECK(wk_pack(cx, site, slot, &request, &out->packed));
    if (bias) out->bias = (const char *)out->packed + size;
    return WICK_OK;
}

wick_status wk_lookahead_f32_matrix(wick_ctx *cx, wk_site *site, size_t slot,
                                    const wk_tensor *weight, const wk_tensor *bias,
                                    wk_rnn_matrix *out) {
    *out = (wk_rnn_matrix){&wk_rnn_f32, .look_ahead = wk_lookahead_f32};
    return fill_matrix(cx, site, slot, weight, bias, NULL, out);
}

wick_status wk_lookahead_matrix(wick_ctx *cx, wk_site *site, size_t slot, const wk_tensor *weight,
                                const wk_tensor *bias, wk_narrow_weight_fn *narrow,
                                wk_rnn_matrix *out) {
    *out = (wk_rnn_matrix){&wk_rnn_f16, .look_ahead = wk_lookahead_f16};
    return fill_matrix(cx, site, slot, weight, bias, narrow, out);
}
