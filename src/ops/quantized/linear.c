/* Linear layers with int8 or float16 weights and float32 activations. */
#include <string.h>

#include "base/team.h"
#include "ops/quantized/matrices.h"

enum { CHUNK_ROWS = 192 }; /* quantized at a time, so that they stay in cache */

static wick_status multiply_rows(wick_ctx *cx, const wk_rnn_matrix *matrix, size_t rows,
                                 const float *a, float *c) {
    const wk_rnn_format *format = matrix->format;
    double row_work = (double)wk_panel_count(matrix->columns) * (double)matrix->depth;
    bool whole = !format->encode && (double)rows * row_work <= WK_WORK_PER_SLICE;
    size_t chunk = whole ? rows : WK_MIN(rows, CHUNK_ROWS);
    size_t parts = wk_team_parts(cx, wk_panel_count(matrix->columns),
                                 (double)chunk * (double)matrix->columns * (double)matrix->depth);
    wk_rnn_product product = {matrix, cx->isa, rows, a, .c_stride = matrix->columns};
    if (format->encode) {
        WK_CHECK(wk_scratch(cx, chunk, format->encoded_row_size(matrix), &product.encoded));
        format->measure(&product);
    }
    for (size_t row = 0; row < rows; row += chunk) {
        product.rows = WK_MIN(chunk, rows - row);
        product.a = a + row * matrix->depth;
        product.c = c + row * matrix->columns;
        WK_CHECK(wk_spend_about(cx, (double)product.rows * row_work));
        if (format->encode) format->encode(&product);
        wk_team_run(cx->team, parts, wk_rnn_multiply_part, &product);
    }
    return WICK_OK;
}

wick_status wk_apply_matrix(wick_ctx *cx, const wk_rnn_matrix *matrix, const wk_tensor *input,
                            wk_tensor **out) {
    int last = input->rank - 1;
    WK_REQUIRE(last >= 1, WICK_ESHAPE, "the input must have at least 2 dimensions, not %d",
               input->rank);
    WK_REQUIRE((size_t)input->sizes[last] == matrix->depth, WICK_ESHAPE,
               "the input has %" PRId64 " features, but the weight expects %zu", input->sizes[last],
               matrix->depth);
    WK_CHECK(wk_expect_dtype(cx, input, "input", WICK_F32));
    int64_t sizes[WK_MAX_RANK];
    memcpy(sizes, input->sizes, (size_t)last * sizeof *sizes);
    sizes[last] = (int64_t)matrix->columns;
    wk_tensor *dense;
    WK_CHECK(wk_dense(cx, input, WICK_F32, &dense));
    WK_CHECK(wk_empty(cx, WICK_F32, input->rank, sizes, out));
    if ((*out)->numel == 0) return WICK_OK;
    return multiply_rows(cx, matrix, (size_t)(*out)->numel / matrix->columns, wk_data(dense),
                         wk_data(*out));
}

enum { HAS_REDUCE_RANGE = 1, RECTIFIED = 2 };

static wick_status apply(wick_ctx *cx, wk_site *site, wick_value input, wk_linear_params params,
                         bool reduce_range, wick_value *out) {
    wk_rnn_matrix matrix;
    wk_tensor *result;
    WK_CHECK(wk_linear_matrix(cx, site, 0, params, reduce_range, &matrix));
    WK_CHECK(wk_apply_matrix(cx, &matrix, wk_as_tensor(input), &result));
    float *numbers = wk_data(result);
    for (int64_t i = 0; site->op->variant & RECTIFIED && i < result->numel; i++)
        numbers[i] = numbers[i] < 0 ? 0 : numbers[i];
    return wk_return(out, result);
}

/* As in PyTorch, the weight decides the arithmetic, whatever the operator's name says. */
static wick_status linear(WK_OP_PARAMETERS) {
    wk_linear_params params;
    WK_CHECK(wk_read_linear_params(cx, arg[1], &params));
    return apply(cx, site, arg[0], params, site->op->variant & HAS_REDUCE_RANGE && arg[2].as.i,
                 out);
}

#define LINEAR_OP(id, name, options, how)                                                          \
    WK_OP_AS(id, name "(Tensor X, " WK_LINEAR_PARAMS " W_prepack" options ") -> Tensor Y", linear, \
             .variant = (how))
#define REDUCE_RANGE ", bool reduce_range=False"

LINEAR_OP(linear_dynamic, "quantized::linear_dynamic", REDUCE_RANGE, HAS_REDUCE_RANGE);
LINEAR_OP(linear_dynamic_private, "_quantized::linear_dynamic", REDUCE_RANGE, HAS_REDUCE_RANGE);
LINEAR_OP(linear_relu_dynamic, "quantized::linear_relu_dynamic", REDUCE_RANGE,
          HAS_REDUCE_RANGE | RECTIFIED);
LINEAR_OP(linear_dynamic_fp16, "quantized::linear_dynamic_fp16", "", 0);
LINEAR_OP(linear_relu_dynamic_fp16, "quantized::linear_relu_dynamic_fp16", "", RECTIFIED);

WK_OP(linear_dynamic_fp16_unpacked, "quantized::linear_dynamic_fp16_unpacked_weight(Tensor X, "
                                    "Tensor weight, Tensor? bias) -> Tensor Y") {
    wick_value state;
    wk_linear_params params;
    WK_CHECK(wk_tuple_new(cx, 2, arg + 1, &state));
    WK_CHECK(wk_temporary(cx, state));
    WK_CHECK(wk_read_linear_state(cx, state, &params));
    return apply(cx, site, arg[0], params, false, out);
}
