/* Each operator here folds its later steps into the layer where it can, and otherwise takes them
 * one by one, so it means the same as they did for every input. */
#include "ops/layers/fused.h"

#include <string.h>

#include "base/selection.h"
#include "ops/forms.h"
#include "ops/layers/convolution.h"
#include "ops/layers/matmul.h"
#include "ops/math/math.h"

static bool can_fold_norm(const wk_convolution *layer, const wk_tensor *input,
                          const wk_batch_norm *norm) {
    for (int i = 0; i < WK_NORM_PARAMETERS; i++) {
        const wk_tensor *parameter = norm->parameters[i];
        if (parameter ? parameter->dtype != WICK_F32 || parameter->numel != layer->weight->sizes[0]
                      : i >= WK_NORM_MEAN)
            return false;
    }
    return !layer->transposed && input->rank == layer->rank + 2 && input->numel;
}

static wick_status can_fold_residual(wick_ctx *cx, const wk_convolution *layer,
                                     const wk_tensor *input, const wk_tensor *residual, bool *out) {
    wk_window window;
    int64_t sizes[2 + WK_AXES];
    *out = false;
    if (layer->transposed || wk_is_depthwise(layer) || residual->dtype != WICK_F32 ||
        input->rank != layer->rank + 2 || residual->rank != input->rank)
        return WICK_OK;
    WK_CHECK(wk_convolution_shape(cx, layer, input, &window, sizes));
    bool last = wk_convolution_keeps_channels_last(layer, input);
    *out =
        !memcmp(sizes, residual->sizes, (size_t)input->rank * sizeof *sizes) &&
        (layer->any_layout || (last ? wk_has_channels_last(residual) : wk_is_contiguous(residual)));
    return WICK_OK;
}

static wick_status add_residual(wick_ctx *cx, int64_t addition, wick_value residual,
                                wk_tensor **result) {
    wk_tensor *convolved = *result, *sum;
    wick_value operands[] = {residual, wk_value_of(convolved), residual};
    const wick_value *pair = operands + (addition != WK_R_PLUS_C);
    WK_CHECK(WK_APPLY(cx, &sum, wk_fn_add, pair[0], pair[1]));
    if (addition != WK_R_INTO_C) {
        *result = sum;
        return WICK_OK;
    }
    WK_CHECK(wk_check_in_place_sizes(cx, convolved, sum->rank, sum->sizes));
    WK_CHECK(wk_check_can_store(cx, sum->dtype, convolved));
    return wk_copy_into(cx, convolved, sum);
}

static wick_status read_layer(wick_ctx *cx, const wick_value *arg, wk_convolution *layer) {
    WK_CHECK(wk_convolution_read_all(cx, arg, layer));
    layer->layout_source = wk_optional_tensor(arg[WK_FUSED_LAYOUT_SOURCE]);
    layer->any_layout = arg[WK_FUSED_ANY_LAYOUT].as.i;
    return layer->weight->dtype == WICK_F32 ? WICK_OK : wk_bad_dtype(cx, layer->weight->dtype);
}

WK_OP(fused_convolution,
      "wick::convolution(Tensor input, Tensor weight, Tensor? bias, int[] stride, int[] padding, "
      "int[] dilation, bool transposed=False, int[]? output_padding=None, int groups=1, "
      "Tensor? norm_weight=None, Tensor? norm_bias=None, Tensor? mean=None, Tensor? variance=None, "
      "float eps=0., Tensor? residual=None, int addition=0, Scalar? min=None, Scalar? "
      "max=None, " WK_LAYOUT_ARGUMENTS ") -> Tensor") {
    wk_tensor *input = wk_as_tensor(arg[WK_FUSED_INPUT]), *result;
    wk_tensor *residual = wk_optional_tensor(arg[WK_FUSED_RESIDUAL]);
    wk_batch_norm norm = {.eps = arg[WK_FUSED_EPS].as.f};
    wk_bounds bounds = wk_bounds_of(arg + WK_FUSED_MIN);
    wk_convolution layer;
    WK_CHECK(read_layer(cx, arg, &layer));
    for (int i = 0; i < WK_NORM_PARAMETERS; i++)
        norm.parameters[i] = wk_optional_tensor(arg[WK_FUSED_NORM + i]);

    bool has_norm = norm.parameters[WK_NORM_MEAN],
         folds = !has_norm || can_fold_norm(&layer, input, &norm);
    if (folds && has_norm) layer.norm = &norm;
    if (folds && residual) WK_CHECK(can_fold_residual(cx, &layer, input, residual, &folds));
    if (folds) layer.residual = residual;
    if (folds) layer.bounds = bounds;
    WK_CHECK(wk_convolution_apply(cx, site, &layer, input, &result));

    if (has_norm && !layer.norm)
        WK_CHECK(WK_CALL_IF_KEPT(FOR_OTHERS, wk_batch_norm_apply, cx, site, WK_CONVOLUTION_SLOTS,
                                 &norm, result, &result));
    if (residual && !folds)
        WK_CHECK(add_residual(cx, arg[WK_FUSED_ADDITION].as.i, arg[WK_FUSED_RESIDUAL], &result));
    if (bounds.apply && !folds)
        WK_CHECK(WK_APPLY(cx, &result, wk_fn_clamp, wk_value_of(result), wk_float(bounds.low),
                          wk_float(bounds.high)));
    return wk_return(out, result);
}

WK_OP(fused_linear, "wick::linear(Tensor input, Tensor weight, Tensor? bias, bool transposed, "
                    "Scalar? min=None, Scalar? max=None) -> Tensor") {
    wk_linear layer = {wk_as_tensor(arg[1]), wk_optional_tensor(arg[2]), arg[3].as.i,
                       wk_bounds_of(arg + 4)};
    wk_tensor *result;
    if (layer.weight->dtype != WICK_F32) return wk_bad_dtype(cx, layer.weight->dtype);
    if (layer.transposed)
        WK_CHECK(wk_expect_rank(cx, wk_as_tensor(arg[0]), "mat1", 2)); /* it was addmm */
    WK_CHECK(wk_linear_apply(cx, site, &layer, wk_as_tensor(arg[0]), &result));
    return wk_return(out, result);
}
