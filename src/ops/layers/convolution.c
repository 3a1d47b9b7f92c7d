/* The convolution operators: their arguments, their checks and the layout of their results. */
#include "ops/layers/convolution.h"

#include "base/selection.h"

wick_status wk_convolution_read(wick_ctx *cx, wick_value stride, wick_value padding,
                                wick_value dilation, wk_convolution *layer) {
    WK_CHECK(wk_read_repeated(cx, stride, "stride", layer->rank, layer->stride));
    WK_CHECK(wk_read_repeated(cx, padding, "padding", layer->rank, layer->padding));
    return wk_read_repeated(cx, dilation, "dilation", layer->rank, layer->dilation);
}

static wick_status count_channels(wick_ctx *cx, const wk_convolution *layer, const wk_tensor *input,
                                  int64_t *outputs) {
    const wk_tensor *weight = layer->weight, *bias = layer->bias;
    int64_t groups = layer->groups, across = weight->sizes[0], within;
    WK_REQUIRE(groups > 0, WICK_EVALUE, "groups must be positive, but is %" PRId64, groups);
    WK_REQUIRE(across >= groups && (groups == 1 || across % groups == 0), WICK_ESHAPE,
               "with groups=%" PRId64 ", expected the weight's first size to be a positive "
               "multiple of that, but its shape is %s",
               groups, wk_shape(weight).text);
    within = weight->sizes[1] * groups;
    int64_t inputs = layer->transposed ? across : within;
    *outputs = layer->transposed ? within : across;
    WK_REQUIRE(input->sizes[1] == inputs, WICK_ESHAPE,
               "with groups=%" PRId64 " and a weight of shape %s, expected the input %s to have "
               "%" PRId64 " channels, but it has %" PRId64,
               groups, wk_shape(weight).text, wk_shape(input).text, inputs, input->sizes[1]);
    if (bias && (bias->rank != 1 || bias->sizes[0] != *outputs))
        return wk_expect_sizes(cx, bias, "bias", 1, outputs);
    return WICK_OK;
}

/* The window of a transposed convolution slides over the output. */
static wick_status spread_axis(wick_ctx *cx, int64_t extra, wk_axis *axis) {
    int64_t length;
    WK_REQUIRE(extra >= 0 && extra < WK_MAX(axis->stride, axis->dilation), WICK_EVALUE,
               "output_padding is %" PRId64 ", but must be from 0 to below either the stride "
               "%" PRId64 " or the dilation %" PRId64,
               extra, axis->stride, axis->dilation);
    WK_REQUIRE(wk_checked_mul(axis->input - 1, axis->stride, &length) &&
                   wk_checked_add(length, (axis->kernel - 1) * axis->dilation + 1 + extra, &length),
               WICK_ESHAPE, "the output is too large");
    axis->output = length - 2 * axis->padding;
    WK_REQUIRE(axis->output > 0, WICK_ESHAPE,
               "the input is too small: size %" PRId64 " gives an output of size %" PRId64,
               axis->input, axis->output);
    return WICK_OK;
}

wick_status wk_convolution_shape(wick_ctx *cx, const wk_convolution *layer, const wk_tensor *input,
                                 wk_window *window, int64_t *sizes) {
    int rank = layer->rank;
    int64_t end_padding[WK_AXES];
    if (layer->weight->rank != rank + 2 || input->rank != rank + 2) {
        WK_CHECK(wk_expect_rank(cx, layer->weight, "weight", rank + 2));
        WK_CHECK(wk_expect_rank(cx, input, "input", rank + 2));
    }
    sizes[0] = input->sizes[0];
    WK_CHECK(count_channels(cx, layer, input, &sizes[1]));
    WK_REQUIRE(input->numel || !input->sizes[0] || !input->sizes[1], WICK_ESHAPE,
               "only the batch or the channels may be empty, but the input has shape %s",
               wk_shape(input).text);
    wk_window_shape shape = {rank,          input->sizes + 2, layer->weight->sizes + 2,
                             layer->stride, layer->padding,   layer->dilation,
                             end_padding};
    if (layer->transposed) {
        WK_CHECK(wk_window_describe(cx, &shape, window));
        for (int dim = 0; dim < rank; dim++)
            WK_CHECK(spread_axis(cx, layer->extra[dim], wk_window_axis(window, dim)));
    } else {
        for (int dim = 0; dim < rank; dim++)
            end_padding[dim] = layer->padding[dim] + layer->extra[dim];
        WK_CHECK(wk_window_slide(cx, &shape, window));
    }
    for (int dim = 0; dim < rank; dim++) sizes[2 + dim] = wk_window_axis(window, dim)->output;
    if (!input->sizes[1]) sizes[1] = 0; /* as PyTorch has it */
    return WICK_OK;
}

bool wk_convolution_keeps_channels_last(const wk_convolution *layer, const wk_tensor *input) {
    const wk_tensor *source = layer->layout_source ? layer->layout_source : input;
    if (layer->any_layout || layer->rank == 1) return layer->any_layout;
    return wk_suggested_format(source) != WK_ROW_MAJOR ||
           wk_suggested_format(layer->weight) != WK_ROW_MAJOR;
}

static bool is_dilated(const wk_convolution *layer) {
    for (int dim = 0; dim < layer->rank; dim++)
        if (layer->dilation[dim] != 1) return true;
    return false;
}

static wick_status check_dtypes(wick_ctx *cx, const wk_convolution *layer, const wk_tensor *input,
                                wick_dtype *out) {
    wick_dtype dtype = wk_is_seq(layer->weight->quantizer) ? WICK_F32 : layer->weight->dtype;
    if (input->dtype != dtype) return wk_expect_dtype(cx, input, "input", dtype);
    if (layer->bias && layer->bias->dtype != dtype)
        return wk_expect_dtype(cx, layer->bias, "bias", dtype);
    WK_REQUIRE(!wk_dtype_is_integral(dtype) || dtype == WICK_I64 ||
                   !(layer->transposed || is_dilated(layer)),
               WICK_ETYPE, "not implemented for %s tensors if it is transposed or dilated",
               wk_dtype_name(dtype));
    return wk_product_dtype(cx, dtype, out);
}

static wk_convolver *choose_way(wick_ctx *cx, const wk_convolving *task) {
    const wk_convolution *layer = task->layer;
    if (layer->transposed) return wk_convolve_transposed;
    if (task->result->dtype != WICK_F32 || layer->rank == 3) return wk_convolve_by_product;
    /* The depthwise kernel takes a whole line at once, and so can't be stopped within one. */
    double line_work = (double)task->window.axes[WK_X].output * (double)layer->weight->numel;
    if (wk_is_depthwise(layer) && line_work < 32.0 * WK_WORK_PER_SLICE)
        return wk_convolve_depthwise;
    wk_convolver *winograd = WK_IF_KEPT(PLANES, wk_convolve_by_winograd);
    return winograd && wk_winograd_suits(cx, task) ? winograd : wk_convolve_by_product;
}

static wick_status gather_operands(wick_ctx *cx, wk_site *site, const wk_tensor *input,
                                   wk_convolving *task) {
    wick_dtype dtype = task->result->dtype;
    wk_tensor *pixels;
    WK_CHECK(wk_to_channels_last(cx, input, dtype, &pixels));
    task->input = pixels;
    task->residual = NULL;
    if (task->layer->residual) {
        WK_CHECK(wk_to_channels_last(cx, task->layer->residual, dtype, &pixels));
        task->residual = wk_data(pixels);
    }
    return wk_convolution_bias(cx, site, task->layer, dtype, &task->bias);
}

static wick_status apply_to_batch(wick_ctx *cx, wk_site *site, const wk_convolution *layer,
                                  const wk_tensor *input, wk_tensor **out) {
    wk_convolving task;
    int64_t sizes[2 + WK_AXES];
    wick_dtype dtype;
    task.layer = layer;
    WK_CHECK(wk_convolution_shape(cx, layer, input, &task.window, sizes));
    WK_CHECK(check_dtypes(cx, layer, input, &dtype));
    if (!sizes[0] || !sizes[1]) return wk_empty(cx, input->dtype, input->rank, sizes, out);

    bool stays_last = wk_convolution_keeps_channels_last(layer, input);
    bool same_order = sizes[1] == 1 || wk_window_outputs(&task.window) == 1;
    if (same_order && (!stays_last || layer->any_layout))
        WK_CHECK(wk_empty(cx, dtype, input->rank, sizes, &task.result));
    else
        WK_CHECK(wk_empty_channels_last(cx, dtype, input->rank, sizes, &task.result));
    WK_CHECK(gather_operands(cx, site, input, &task));
    WK_CHECK(choose_way(cx, &task)(cx, site, &task));
    return (stays_last ? wk_in_dtype : wk_to_channels_first)(cx, task.result, input->dtype, out);
}

wick_status wk_convolution_apply(wick_ctx *cx, wk_site *site, const wk_convolution *layer,
                                 const wk_tensor *input, wk_tensor **out) {
    wk_tensor *batch;
    if (input->rank == layer->rank + 2) return apply_to_batch(cx, site, layer, input, out);
    WK_REQUIRE(input->rank == layer->rank + 1, WICK_ESHAPE,
               "expected an input of %d dimensions, or %d without a batch, but its shape is %s",
               layer->rank + 2, layer->rank + 1, wk_shape(input).text);
    WK_CHECK(wk_unsqueeze(cx, input, 0, &batch));
    WK_CHECK(apply_to_batch(cx, site, layer, batch, &batch));
    return wk_squeeze(cx, batch, 0, out);
}

/* Every schema starts with (input, weight, bias). A variant of 0 takes the weight's rank. */
static wick_status start_layer(wick_ctx *cx, int rank, const wick_value *arg,
                               wk_convolution *layer) {
    const wk_tensor *weight = wk_as_tensor(arg[1]);
    *layer = (wk_convolution){.rank = rank ? rank : weight->rank - 2,
                              .weight = weight,
                              .bias = wk_optional_tensor(arg[2])};
    WK_REQUIRE(layer->rank >= 1 && layer->rank <= WK_AXES, WICK_ESHAPE,
               "expected a weight of 3 to 5 dimensions, but its shape is %s",
               wk_shape(weight).text);
    return WICK_OK;
}

static wick_status finish(wick_ctx *cx, wk_site *site, const wk_convolution *layer,
                          const wick_value *arg, wick_value *out) {
    wk_tensor *result;
    /* Only the operators that name their rank take complex tensors. */
    if (!site->op->variant && wk_dtype_is_complex(layer->weight->dtype))
        return wk_bad_dtype(cx, layer->weight->dtype);
    WK_CHECK(wk_convolution_apply(cx, site, layer, wk_as_tensor(arg[0]), &result));
    return wk_return(out, result);
}

static wick_status convolve(WK_OP_PARAMETERS) {
    wk_convolution layer;
    WK_CHECK(start_layer(cx, site->op->variant, arg, &layer));
    WK_CHECK(wk_convolution_read(cx, arg[3], arg[4], arg[5], &layer));
    layer.groups = arg[6].as.i;
    return finish(cx, site, &layer, arg, out);
}

static wick_status pad_to_same_size(wick_ctx *cx, wk_convolution *layer) {
    WK_CHECK(wk_expect_rank(cx, layer->weight, "weight", layer->rank + 2));
    for (int dim = 0; dim < layer->rank; dim++) {
        int64_t total;
        WK_REQUIRE(layer->stride[dim] == 1, WICK_EVALUE,
                   "padding='same' needs a stride of 1, but it is %" PRId64, layer->stride[dim]);
        WK_REQUIRE(wk_checked_mul(layer->weight->sizes[2 + dim] - 1, layer->dilation[dim], &total),
                   WICK_EVALUE, "dilation %" PRId64 " is too large", layer->dilation[dim]);
        layer->padding[dim] = total / 2;
        layer->extra[dim] = total % 2;
    }
    return WICK_OK;
}

static wick_status convolve_by_mode(WK_OP_PARAMETERS) {
    wk_convolution layer;
    WK_CHECK(start_layer(cx, site->op->variant, arg, &layer));
    WK_CHECK(wk_read_repeated(cx, arg[3], "stride", layer.rank, layer.stride));
    WK_CHECK(wk_read_repeated(cx, arg[5], "dilation", layer.rank, layer.dilation));
    layer.groups = arg[6].as.i;
    if (wk_string_is(arg[4], "same"))
        WK_CHECK(pad_to_same_size(cx, &layer));
    else
        WK_REQUIRE(wk_string_is(arg[4], "valid"), WICK_EVALUE,
                   "padding must be 'valid' or 'same', but is '%s'", wk_as_string(arg[4])->bytes);
    return finish(cx, site, &layer, arg, out);
}

static wick_status convolve_transposed(WK_OP_PARAMETERS) {
    wk_convolution layer;
    WK_CHECK(start_layer(cx, site->op->variant, arg, &layer));
    WK_CHECK(wk_convolution_read(cx, arg[3], arg[4], arg[7], &layer));
    WK_CHECK(wk_read_repeated(cx, arg[5], "output_padding", layer.rank, layer.extra));
    layer.groups = arg[6].as.i;
    layer.transposed = true;
    return finish(cx, site, &layer, arg, out);
}

wick_status wk_convolution_read_all(wick_ctx *cx, const wick_value *arg, wk_convolution *layer) {
    WK_CHECK(start_layer(cx, 0, arg, layer));
    WK_CHECK(wk_convolution_read(cx, arg[3], arg[4], arg[5], layer));
    layer->transposed = arg[6].as.i;
    layer->groups = arg[8].as.i;
    if (wk_is_none(arg[7])) return WICK_OK;
    int64_t unused[WK_AXES], *extra = layer->transposed ? layer->extra : unused;
    WK_CHECK(wk_read_repeated(cx, arg[7], "output_padding", layer->rank, extra));
    for (int dim = 0; dim < layer->rank; dim++)
        WK_REQUIRE(extra[dim] >= 0, WICK_EVALUE,
                   "output_padding must not be negative, but is %" PRId64, extra[dim]);
    return WICK_OK;
}

static wick_status convolve_either_way(WK_OP_PARAMETERS) {
    wk_convolution layer;
    WK_CHECK(wk_convolution_read_all(cx, arg, &layer));
    WK_CHECK(wk_expect_rank(cx, wk_as_tensor(arg[0]), "input", layer.rank + 2));
    return finish(cx, site, &layer, arg, out);
}

#define TENSORS "(Tensor input, Tensor weight, Tensor? bias"
#define CONVOLUTIONS(n, ones, zeros, overload)                                                     \
    WK_OP_AS(conv##n##d,                                                                           \
             "aten::conv" #n "d" TENSORS "=None, SymInt[" #n "] stride=" ones ", SymInt[" #n       \
             "] padding=" zeros ", SymInt[" #n "] dilation=" ones ", SymInt groups=1) -> Tensor",  \
             convolve, .variant = (n));                                                            \
    WK_OP_AS(conv##n##d_padding,                                                                   \
             "aten::conv" #n "d.padding" TENSORS "=None, SymInt[" #n "] stride=" ones              \
             ", str padding=\"valid\", SymInt[" #n "] dilation=" ones                              \
             ", SymInt groups=1) -> Tensor",                                                       \
             convolve_by_mode, .variant = (n));                                                    \
    WK_OP_AS(conv_transpose##n##d,                                                                 \
             "aten::conv_transpose" #n "d" overload TENSORS "=None, SymInt[" #n "] stride=" ones   \
             ", SymInt[" #n "] padding=" zeros ", SymInt[" #n "] output_padding=" zeros            \
             ", SymInt groups=1, SymInt[" #n "] dilation=" ones ") -> Tensor",                     \
             convolve_transposed, .variant = (n))
CONVOLUTIONS(1, "[1]", "[0]", "");
CONVOLUTIONS(2, "[1, 1]", "[0, 0]", ".input");
CONVOLUTIONS(3, "[1, 1, 1]", "[0, 0, 0]", ".input");

#define EITHER_WAY                                                                                 \
    TENSORS ", SymInt[] stride, SymInt[] padding, SymInt[] dilation, bool transposed, "
#define HINTS "bool benchmark, bool deterministic, bool cudnn_enabled"
WK_OP_AS(convolution,
         "aten::convolution" EITHER_WAY "SymInt[] output_padding, SymInt groups) -> Tensor",
         convolve_either_way);
WK_OP_AS(convolution_traced,
         "aten::_convolution" EITHER_WAY "SymInt[] output_padding, SymInt groups, " HINTS
         ", bool allow_tf32) -> Tensor",
         convolve_either_way);
WK_OP_AS(convolution_deprecated,
         "aten::_convolution.deprecated" EITHER_WAY "int[] output_padding, SymInt groups, " HINTS
         ") -> Tensor",
         convolve_either_way);
WK_OP_AS(convolution_mode,
         "aten::_convolution_mode" TENSORS ", SymInt[] stride, str padding, SymInt[] dilation, "
         "SymInt groups) -> Tensor",
         convolve_by_mode);
