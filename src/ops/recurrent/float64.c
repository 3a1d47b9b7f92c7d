#include "ops/recurrent/float64.h"

static double dot(const double *a, const double *b, size_t n) {
    enum { CHAINS = 4 };
    double sums[CHAINS] = {0};
    size_t i = 0;
    for (; n - i >= CHAINS; i += CHAINS)
        for (size_t chain = 0; chain < CHAINS; chain++) sums[chain] += a[i + chain] * b[i + chain];
    for (; i < n; i++) sums[0] += a[i] * b[i];
    return (sums[0] + sums[1]) + (sums[2] + sums[3]);
}

static void multiply(const wk_rnn_product *product, size_t first_panel, size_t end_panel) {
    const wk_rnn_matrix *matrix = product->matrix;
    const double *a = product->a, *weights = matrix->packed, *bias = matrix->bias;
    double *c = product->c;
    size_t depth = matrix->depth, end = WK_MIN(end_panel * WK_PANEL, matrix->columns);
    for (size_t column = first_panel * WK_PANEL; column < end; column++)
        for (size_t row = 0; row < product->rows; row++)
            c[row * product->c_stride + column] =
                dot(a + row * depth, weights + column * depth, depth) + (bias ? bias[column] : 0);
}

const wk_rnn_format wk_rnn_f64 = {WICK_F64, multiply};

static double next_h(const wk_gates *gates, size_t sums, size_t state) {
    const double *input = (const double *)gates->from_input + sums;
    const double *hidden = (const double *)gates->from_hidden + sums;
    size_t stride = gates->gate_stride;
    double first = input[0] + hidden[0];
    if (gates->cell == WK_RNN_TANH) return tanh(first);
    if (gates->cell == WK_RNN_RELU) return first < 0 ? 0 : first;
    double keep = wk_logistic(input[stride] + hidden[stride]);
    if (gates->cell == WK_GRU) {
        double candidate = tanh(input[2 * stride] + wk_logistic(first) * hidden[2 * stride]);
        return (((const double *)gates->h)[state] - candidate) * keep + candidate;
    }
    double *c = (double *)gates->c + state;
    *c = keep * *c + wk_logistic(first) * tanh(input[2 * stride] + hidden[2 * stride]);
    return wk_logistic(input[3 * stride] + hidden[3 * stride]) * tanh(*c);
}

void wk_gates_f64(const wk_gates *gates) {
    for (size_t row = 0; row < gates->rows; row++) {
        for (size_t unit = 0; unit < gates->units; unit++) {
            size_t state = row * gates->state_stride + unit;
            ((double *)gates->next_h)[state] = next_h(gates, row * gates->row_stride + unit, state);
        }
    }
}
