#include "ops/quantized/matrices.h"

#include <string.h>

#include "ops/layers/support.h"
#include "ops/pack.h"
#include "ops/quantized/affine.h"
#include "ops/records.h"

enum { WEIGHT, BIAS, SCALES, ZERO_POINTS }; /* the sources of a pack */

/* ---- Checking ---- */

static wick_status check_shapes(wick_ctx *cx, const wk_tensor *weight, int rank,
                                const wk_tensor *bias) {
    WK_CHECK(wk_expect_rank(cx, weight, "weight", rank));
    if (!bias) return WICK_OK;
    WK_CHECK(wk_expect_sizes(cx, bias, "bias", 1, weight->sizes));
    return wk_expect_dtype(cx, bias, "bias", WICK_F32);
}

wick_status wk_read_linear_state(wick_ctx *cx, wick_value state, wk_linear_params *out) {
    const wick_value *items =
        state.tag == WICK_TUPLE && wk_count(state) == 2 ? wk_items(state) : NULL;
    WK_REQUIRE(items && items[WEIGHT].tag == WICK_TENSOR &&
                   (items[BIAS].tag == WICK_TENSOR || wk_is_none(items[BIAS])),
               WICK_ETYPE,
               "the state of a LinearPackedParamsBase must be (Tensor, Tensor or None)");
    const wk_tensor *weight = wk_as_tensor(items[WEIGHT]);
    WK_REQUIRE(weight->dtype == WICK_F32 ||
                   (weight->dtype == WICK_QI8 && !wk_is_none(weight->quantizer)),
               WICK_ETYPE, "a packed weight must be qint8 with a scale, or float32, not plain %s",
               wk_dtype_name(weight->dtype));
    *out = (wk_linear_params){weight, wk_optional_tensor(items[BIAS])};
    return check_shapes(cx, weight, 2, out->bias);
}

wick_status wk_read_linear_params(wick_ctx *cx, wick_value record, wk_linear_params *out) {
    wick_value state;
    WK_CHECK(wk_record_state(cx, record, WK_LINEAR_PARAMS, &state));
    return wk_read_linear_state(cx, state, out);
}

/* ---- Packing ---- */

/* Each panel takes `row_size` bytes for each step of the depth, and `extra` more. */
static wick_status pack_panels(wick_ctx *cx, wk_site *site, size_t slot, wk_pack_request *request,
                               size_t row_size, size_t extra, wk_rnn_matrix *out) {
    const wk_tensor *weight = request->sources[WEIGHT];
    out->columns = (size_t)weight->sizes[0];
    out->depth = (size_t)weight->sizes[1];
    size_t size;
    WK_REQUIRE(wk_checked_mul(wk_round_up(out->depth, WK_INT8_GROUP), row_size, &size) &&
                   wk_checked_add(size, extra, &size) &&
                   wk_checked_mul(size, wk_panel_count(out->columns), &request->size),
               WICK_ENOMEM, "a weight of sizes %s is too large", wk_shape(weight).text);
    return wk_pack(cx, site, slot, request, &out->packed);
}

/* ---- float16: a pack holds the panels, and then the bias ---- */

wick_status wk_half_weight(wick_ctx *cx, const wk_tensor *weight, wk_tensor **out) {
    enum { MAGNITUDE = 0x7fff, INFINITE = 0x7c00 };
    WK_CHECK(wk_expect_dtype(cx, weight, "weight", WICK_F32));
    WK_CHECK(wk_copy_as(cx, weight, WICK_F16, out));
    uint16_t *halves = wk_data(*out);
    for (int64_t i = 0; i < weight->numel; i++) halves[i] -= (halves[i] & MAGNITUDE) == INFINITE;
    return WICK_OK;
}

wick_status wk_half_weight_bytes(wick_ctx *cx, const wk_tensor *weight, wk_tensor **out) {
    wk_tensor *halves;
    WK_CHECK(check_shapes(cx, weight, 2, NULL));
    WK_CHECK(wk_half_weight(cx, weight, &halves));
    WK_CHECK(wk_empty(cx, WICK_U8, 3, (int64_t[]){weight->sizes[0], weight->sizes[1], 2}, out));
    if (weight->numel > 0) memcpy(wk_data(*out), wk_data(halves), (size_t)(*out)->numel);
    return WICK_OK;
}

static const float *bias_after_halves(const void *packed, size_t columns, size_t depth) {
    return (const void *)((const uint16_t *)packed + wk_packed_count(columns, depth));
}

static wick_status pack_halves(wick_ctx *cx, const wk_pack_request *request, void *packed) {
    const wk_tensor *weight = request->sources[WEIGHT];
    size_t columns = (size_t)weight->sizes[0], depth = (size_t)weight->sizes[1];
    size_t mark = wk_temporaries_mark(cx);
    wk_tensor *halves;
    const float *bias;
    WK_CHECK(weight->dtype == WICK_U8 ? wk_copy_as(cx, weight, WICK_U8, &halves)
                                      : wk_half_weight(cx, weight, &halves));
    wk_pack_f16(wk_data(halves), columns, depth, depth, 1, packed);
    wk_temporaries_release(cx, mark);
    WK_CHECK(wk_dense_data(cx, request->sources[BIAS], WICK_F32, &bias));
    if (bias && columns > 0)
        memcpy((float *)bias_after_halves(packed, columns, depth), bias, columns * sizeof *bias);
    return WICK_OK;
}

static wick_status half_matrix(wick_ctx *cx, wk_site *site, size_t slot, const wk_tensor *weight,
                               const wk_tensor *bias, wk_rnn_matrix *out) {
    wk_pack_request request = {pack_halves, .sources = {weight, bias}};
    *out = (wk_rnn_matrix){.format = &wk_rnn_f16};
    WK_CHECK(pack_panels(cx, site, slot, &request, WK_PANEL * sizeof(uint16_t),
                         WK_PANEL * sizeof(float), out));
    if (bias) out->bias = bias_after_halves(out->packed, out->columns, out->depth);
    return WICK_OK;
}

wick_status wk_half_bytes_matrix(wick_ctx *cx, wk_site *site, const wk_tensor *bytes,
                                 const wk_tensor *bias, wk_rnn_matrix *out) {
    WK_REQUIRE(bytes->dtype == WICK_U8 && bytes->rank == 3 && bytes->sizes[2] == 2, WICK_EVALUE,
               "the weight is not one that fbgemm_pack_gemm_matrix_fp16 made; a saved model has "
               "only a placeholder until its method _unpack is called");
    WK_CHECK(check_shapes(cx, bytes, 3, bias));
    return half_matrix(cx, site, 0, bytes, bias, out);
}

/* ---- int8: a matrix's `option` is whether activations take the full range ---- */

static wk_int8_rows rows_of(const wk_rnn_product *product) {
    return (wk_int8_rows){product->rows,       product->matrix->depth,  product->scale,
                          product->zero_point, product->matrix->option, product->encoded};
}

static void measure_int8(wk_rnn_product *product) {
    size_t count = product->rows * product->matrix->depth;
    wk_affine affine = wk_choose_affine(wk_range_int8[product->isa](product->a, count), 0,
                                        product->matrix->option ? 255 : 127);
    product->scale = (float)affine.scale;
    product->zero_point = affine.zero_point;
}

static void encode_int8(const wk_rnn_product *product) {
    wk_int8_rows rows = rows_of(product);
    wk_encode_int8[product->isa](product->a, &rows);
}

static void multiply_int8(const wk_rnn_product *product, size_t first_panel, size_t end_panel) {
    wk_int8_product gemm = {rows_of(product), product->matrix->columns, product->matrix->packed,
                            product->c,       product->c_stride,        product->backward};
    wk_gemm_int8[product->isa](&gemm, first_panel, end_panel);
}

static size_t int8_row_size(const wk_rnn_matrix *matrix) {
    return wk_int8_row_size(matrix->depth, matrix->option);
}

static const wk_rnn_format int8_format = {WICK_F32, multiply_int8, .measure = measure_int8,
                                          .encode = encode_int8, .encoded_row_size = int8_row_size};

/* `user` is the channels of a weight that has one scale, and NULL if it has one for each row. */
static wick_status pack_int8(wick_ctx *cx, const wk_pack_request *request, void *packed) {
    const wk_tensor *weight = request->sources[WEIGHT];
    wk_channels channels;
    if (request->user)
        channels = *(const wk_channels *)request->user;
    else
        WK_CHECK(wk_read_channels(cx, weight, weight->quantizer, &channels));
    wk_int8_weights source = {.columns = (size_t)weight->sizes[0],
                              .depth = (size_t)weight->sizes[1],
                              .weights = wk_data(weight),
                              .column_stride = (size_t)weight->strides[0],
                              .depth_stride = (size_t)weight->strides[1],
                              .scales = channels.scales,
                              .zero_points = channels.zero_points,
                              .affine_stride = channels.axis == 0};
    WK_CHECK(wk_dense_data(cx, request->sources[BIAS], WICK_F32, &source.bias));
    wk_pack_int8(&source, packed);
    return WICK_OK;
}

/* `affine` is a scale and a zero point: two numbers, or two tensors. */
static wick_status int8_matrix(wick_ctx *cx, wk_site *site, size_t slot, wk_linear_params params,
                               const wick_value *affine, bool full_range, wk_rnn_matrix *out) {
    const wick_value *scale = &affine[WK_QUANTIZER_SCALE], *zero = &affine[WK_QUANTIZER_ZERO_POINT];
    wk_pack_request request = {pack_int8, .sources = {params.weight, params.bias}};
    wk_channels shared = {&scale->as.f, &zero->as.i, 1, -1};
    if (scale->tag == WICK_TENSOR) {
        request.sources[SCALES] = wk_as_tensor(*scale);
        request.sources[ZERO_POINTS] = wk_as_tensor(*zero);
    } else {
        request.settings[0] = scale->as.i;
        request.settings[1] = zero->as.i;
        request.user = &shared;
    }
    *out = (wk_rnn_matrix){.format = &int8_format, .option = full_range};
    return pack_panels(cx, site, slot, &request, WK_PANEL, sizeof(wk_int8_panel), out);
}

wick_status wk_linear_matrix(wick_ctx *cx, wk_site *site, size_t slot, wk_linear_params params,
                             bool reduce_range, wk_rnn_matrix *out) {
    if (params.weight->dtype == WICK_F32)
        return half_matrix(cx, site, slot, params.weight, params.bias, out);
    const wick_value *affine = wk_items(params.weight->quantizer);
    int64_t axis = wk_is_per_channel(params.weight) ? affine[WK_QUANTIZER_AXIS].as.i : 0;
    WK_REQUIRE(axis == 0, WICK_EVALUE,
               "a weight's channels must lie along axis 0, not along axis %" PRId64, axis);
    return int8_matrix(cx, site, slot, params, affine, !reduce_range, out);
}

wick_status wk_legacy_matrix(wick_ctx *cx, wk_site *site, size_t slot, wk_legacy_params params,
                             wk_rnn_matrix *out) {
    WK_REQUIRE(params.weight.tag == WICK_TENSOR && params.bias.tag == WICK_TENSOR, WICK_ETYPE,
               "the weight and the bias must be tensors, not %s and %s",
               wk_kind_name(params.weight), wk_kind_name(params.bias));
    WK_REQUIRE(params.scale.tag == WICK_FLOAT && params.zero_point.tag == WICK_INT, WICK_ETYPE,
               "the scale and the zero point must be a float and an int, not %s and %s",
               wk_kind_name(params.scale), wk_kind_name(params.zero_point));
    wk_linear_params tensors = {wk_as_tensor(params.weight), wk_as_tensor(params.bias)};
    WK_CHECK(wk_expect_dtype(cx, tensors.weight, "weight", WICK_I8));
    WK_CHECK(check_shapes(cx, tensors.weight, 2, tensors.bias));
    return int8_matrix(cx, site, slot, tensors, (wick_value[]){params.scale, params.zero_point},
                       true, out);
}
