/* The fbgemm_* operators of PyTorch's first quantized modules, torch.jit.quantized.
 *
 * There, a "packed" tensor holds a C++ pointer. An int8 weight is always passed beside it, so here
 * that tensor holds nothing, and the weight's column sums are worked out again as it is packed. */
#include "ops/quantized/affine.h"
#include "ops/quantized/packed_params.h"

static wick_status sum_rows(wick_ctx *cx, const wk_tensor *weight, int32_t zero_point,
                            wk_tensor **out) {
    WK_CHECK(wk_empty(cx, WICK_I32, 1, weight->sizes, out));
    const int8_t *weights = wk_data(weight);
    for (int64_t row = 0; row < weight->sizes[0]; row++) {
        int64_t sum = 0;
        for (int64_t k = 0; k < weight->sizes[1]; k++) sum += *weights++ - zero_point;
        ((int32_t *)wk_data(*out))[row] = (int32_t)sum;
    }
    return WICK_OK;
}

/* Temporaries. */
typedef struct quantized_weight {
    wk_tensor *integers, *sums;
    wk_affine affine;
} quantized_weight;

static wick_status quantize_weight(wick_ctx *cx, wick_value value, quantized_weight *out) {
    const wk_tensor *weight = wk_as_tensor(value);
    WK_CHECK(wk_expect_rank(cx, weight, "weight", 2));
    WK_CHECK(wk_fit_affine(cx, weight, INT8_MIN, INT8_MAX, &out->affine));
    out->affine.scale = (float)out->affine.scale;
    wk_channels channels = {&out->affine.scale, &(int64_t){out->affine.zero_point}, 1, -1};
    WK_CHECK(wk_quantized_integers(cx, weight, &channels, WICK_I8, &out->integers));
    return sum_rows(cx, out->integers, out->affine.zero_point, &out->sums);
}

WK_OP(fbgemm_quantize_weight,
      "aten::fbgemm_linear_quantize_weight(Tensor input) -> (Tensor, Tensor, float, int)") {
    quantized_weight weight;
    WK_CHECK(quantize_weight(cx, arg[0], &weight));
    wk_return(&out[0], weight.integers);
    wk_return(&out[1], weight.sums);
    out[2] = wk_float(weight.affine.scale);
    out[3] = wk_int(weight.affine.zero_point);
    return WICK_OK;
}

WK_OP(cell_params_legacy, "quantized::make_quantized_cell_params(Tensor w_ih, Tensor w_hh, "
                          "Tensor(a -> *) b_ih, Tensor(b -> *) b_hh) -> " WK_CELL_PARAMS) {
    wick_value tensors[6], scales[2], zero_points[2];
    for (int i = 0; i < 2; i++) {
        quantized_weight weight;
        WK_CHECK(quantize_weight(cx, arg[i], &weight));
        tensors[i] = wk_value_of(weight.integers);
        tensors[2 + i] = arg[2 + i];
        tensors[4 + i] = wk_value_of(weight.sums);
        scales[i] = wk_float(weight.affine.scale);
        zero_points[i] = wk_int(weight.affine.zero_point);
    }
    wk_cell_list lists[WK_CELL_FIELDS] = {[WK_CELL_TENSORS] = {6, tensors},
                                          [WK_CELL_FLOATS] = {2, scales},
                                          [WK_CELL_INTS] = {2, zero_points}};
    return wk_cell_params_new(cx, "quantized", lists, out);
}

static wick_status pack_int8(WK_OP_PARAMETERS) {
    wk_tensor *placeholder;
    WK_CHECK(wk_expect_rank(cx, wk_as_tensor(arg[0]), "weight", 2));
    WK_CHECK(wk_expect_dtype(cx, wk_as_tensor(arg[0]), "weight", WICK_I8));
    WK_CHECK(wk_zeros(cx, WICK_U8, 1, (int64_t[]){1}, &placeholder));
    return wk_return(out, placeholder);
}
WK_OP_AS(fbgemm_pack_int8, "aten::fbgemm_pack_quantized_matrix(Tensor input) -> Tensor", pack_int8);
WK_OP_AS(fbgemm_pack_int8_sized,
         "aten::fbgemm_pack_quantized_matrix.KN(Tensor input, int K, int N) -> Tensor", pack_int8);

WK_OP(fbgemm_pack_fp16, "aten::fbgemm_pack_gemm_matrix_fp16(Tensor input) -> Tensor") {
    wk_tensor *bytes;
    WK_CHECK(wk_half_weight_bytes(cx, wk_as_tensor(arg[0]), &bytes));
    return wk_return(out, bytes);
}

static wick_status linear_int8(WK_OP_PARAMETERS) {
    wk_legacy_params params = {
        .weight = arg[1], .scale = arg[4], .zero_point = arg[5], .bias = arg[6]};
    wk_rnn_matrix matrix;
    wk_tensor *result;
    WK_CHECK(wk_legacy_matrix(cx, site, 0, params, &matrix));
    WK_CHECK(wk_apply_matrix(cx, &matrix, wk_as_tensor(arg[0]), &result));
    return wk_return(out, result);
}

#define INT8_LINEAR_OP(id)                                                                         \
    WK_OP_AS(id,                                                                                   \
             "aten::" #id "(Tensor input, Tensor weight, Tensor packed, Tensor col_offsets, "      \
             "Scalar weight_scale, Scalar weight_zero_point, Tensor bias) -> Tensor",              \
             linear_int8)
INT8_LINEAR_OP(fbgemm_linear_int8_weight);
INT8_LINEAR_OP(fbgemm_linear_int8_weight_fp32_activation);

static wick_status linear_fp16(WK_OP_PARAMETERS) {
    wk_rnn_matrix matrix;
    wk_tensor *result;
    WK_CHECK(
        wk_half_bytes_matrix(cx, site, wk_as_tensor(arg[1]), wk_optional_tensor(arg[2]), &matrix));
    WK_CHECK(wk_apply_matrix(cx, &matrix, wk_as_tensor(arg[0]), &result));
    return wk_return(out, result);
}

#define FP16_LINEAR_OP(id, bias_type)                                                              \
    WK_OP_AS(id,                                                                                   \
             "aten::" #id "(Tensor input, Tensor packed_weight, " bias_type " bias) -> Tensor",    \
             linear_fp16)
FP16_LINEAR_OP(fbgemm_linear_fp16_weight, "Tensor");
FP16_LINEAR_OP(fbgemm_linear_fp16_weight_fp32_activation, "Tensor?");
