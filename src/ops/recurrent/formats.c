/* The weight formats that the float kernels multiply by. */
#include "base/team.h"
#include "ops/recurrent/rnn.h"

static wk_gemm as_gemm(const wk_rnn_product *product) {
    const wk_rnn_matrix *matrix = product->matrix;
    return (wk_gemm){.rows = product->rows,
                     .columns = matrix->columns,
                     .depth = matrix->depth,
                     .a = product->a,
                     .a_stride = matrix->depth,
                     .packed = matrix->packed,
                     .bias = matrix->bias,
                     .c = product->c,
                     .c_stride = product->c_stride,
                     .backward = product->backward,
                     .flushed = true};
}

static void multiply_f32(const wk_rnn_product *product, size_t first_panel, size_t end_panel) {
    wk_gemm gemm = as_gemm(product);
    wk_gemm_f32[product->isa](&gemm, first_panel, end_panel);
}

static void multiply_f16(const wk_rnn_product *product, size_t first_panel, size_t end_panel) {
    wk_gemm gemm = as_gemm(product);
    wk_gemm_f16[product->isa](&gemm, first_panel, end_panel);
}

const wk_rnn_format wk_rnn_f32 = {WICK_F32, multiply_f32};
const wk_rnn_format wk_rnn_f16 = {WICK_F32, multiply_f16};

void wk_rnn_multiply_part(void *argument, size_t part, size_t parts) {
    const wk_rnn_product *product = argument;
    size_t panels = wk_panel_count(product->matrix->columns);
    product->matrix->format->multiply(product, wk_part_start(panels, part, parts),
                                      wk_part_start(panels, part + 1, parts));
}
