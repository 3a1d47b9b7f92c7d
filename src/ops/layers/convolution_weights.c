/* A convolution's weight and bias as its kernels take them: dequantized, and with a batch norm
 * folded in. Both happen while packing, so neither keeps another copy of the weight. */
#include "base/selection.h"
#include "ops/layers/convolution.h"
#include "ops/quantized/affine.h"

void wk_request_filters(const wk_convolving *task, wk_packer *pack, wk_pack_request *out) {
    const wk_convolution *layer = task->layer;
    *out = (wk_pack_request){.pack = pack,
                             .sources = {layer->weight},
                             .settings = {task->result->dtype, layer->groups},
                             .user = task};
    if (layer->norm) {
        out->sources[1] = layer->norm->parameters[WK_NORM_WEIGHT];
        out->sources[2] = layer->norm->parameters[WK_NORM_VARIANCE];
        out->settings[2] = wk_float(layer->norm->eps).as.i;
    } else if (wk_is_seq(layer->weight->quantizer)) {
        wk_request_quantizer(layer->weight, out->sources + 1, out->settings + 2);
    }
}

void wk_request_quantizer(const wk_tensor *weight, const wk_tensor **sources, int64_t *settings) {
    for (int i = WK_QUANTIZER_SCALE; i <= WK_QUANTIZER_ZERO_POINT; i++) {
        wick_value item = wk_items(weight->quantizer)[i];
        if (item.tag == WICK_TENSOR)
            sources[i] = wk_as_tensor(item);
        else
            settings[i] = item.as.i;
    }
}

static wick_status dequantize(wick_ctx *cx, const wk_tensor *weight, wk_tensor **out) {
    extern const wk_op wk_op_dequantize_self;
    wick_value argument = wk_value_of(weight), result = {0};
    WK_CHECK(wk_op_dequantize_self.run(cx, NULL, &argument, &result));
    *out = wk_as_tensor(result);
    return wk_temporary(cx, result);
}

static wick_status norm_factors(wick_ctx *cx, const wk_convolution *layer, float **out) {
    WK_CHECK(wk_scratch(cx, (size_t)layer->weight->sizes[0], 2 * sizeof(float), out));
    return wk_batch_norm_factors(cx, layer->norm, WICK_F32, *out);
}

wick_status wk_read_filters(wick_ctx *cx, const wk_convolving *task, wk_tensor **filters,
                            const float **scales) {
    const wk_tensor *weight = task->layer->weight;
    float *factors = NULL;
    if (task->layer->norm) WK_CHECK(norm_factors(cx, task->layer, &factors));
    *scales = factors;
    if (wk_is_seq(weight->quantizer))
        return WK_CALL_IF_KEPT(QUANTIZED, dequantize, cx, weight, filters);
    return wk_dense(cx, weight, task->result->dtype, filters);
}

static wick_status pack_bias(wick_ctx *cx, const wk_pack_request *request, void *packed) {
    const wk_convolution *layer = request->user;
    size_t count = (size_t)layer->weight->sizes[0];
    const float *bias;
    float *factors, *folded = packed;
    WK_CHECK(norm_factors(cx, layer, &factors));
    WK_CHECK(wk_dense_data(cx, layer->bias, WICK_F32, &bias));
    for (size_t i = 0; i < count; i++)
        folded[i] = factors[count + i] + (bias ? bias[i] * factors[i] : 0);
    return WICK_OK;
}

wick_status wk_convolution_bias(wick_ctx *cx, wk_site *site, const wk_convolution *layer,
                                wick_dtype dtype, const void **out) {
    if (!layer->norm) return wk_dense_data(cx, layer->bias, dtype, out);
    wk_pack_request request = {.pack = pack_bias,
                               .size = (size_t)layer->weight->sizes[0] * sizeof(float),
                               .sources = {[WK_NORM_PARAMETERS] = layer->bias},
                               .settings = {wk_float(layer->norm->eps).as.i},
                               .user = layer};
    for (int i = 0; i < WK_NORM_PARAMETERS; i++) request.sources[i] = layer->norm->parameters[i];
    return wk_pack(cx, site, WK_SLOT_BIAS, &request, out);
}
