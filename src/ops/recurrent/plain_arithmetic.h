/* The products and gates of a recurrence in plain C, for the type `scalar` of the
 * including file. */
#ifndef WK_OPS_RECURRENT_PLAIN_ARITHMETIC_H
#define WK_OPS_RECURRENT_PLAIN_ARITHMETIC_H

#include <tgmath.h>

#include "ops/recurrent/rnn.h"

static scalar dot(const scalar *a, const scalar *b, size_t n) {
    enum { CHAINS = 4 };
    scalar sums[CHAINS] = {0};
    size_t i = 0;
    for (; n - i >= CHAINS; i += CHAINS)
        for (size_t chain = 0; chain < CHAINS; chain++) sums[chain] += a[i + chain] * b[i + chain];
    for (; i < n; i++) sums[0] += a[i] * b[i];
    return (sums[0] + sums[1]) + (sums[2] + sums[3]);
}

static void multiply(const wk_rnn_product *product, size_t first_panel, size_t end_panel) {
    const wk_rnn_matrix *matrix = product->matrix;
    const scalar *a = product->a, *weights = matrix->packed, *bias = matrix->bias;
    scalar *c = product->c;
    size_t depth = matrix->depth, end = WK_MIN(end_panel * WK_PANEL, matrix->columns);
    for (size_t column = first_panel * WK_PANEL; column < end; column++)
        for (size_t row = 0; row < product->rows; row++)
            c[row * product->c_stride + column] =
                dot(a + row * depth, weights + column * depth, depth) + (bias ? bias[column] : 0);
}

static scalar logistic(scalar x) { return 1 / (1 + exp(-x)); }

static scalar next_h(const wk_gates *gates, size_t sums, size_t state) {
    const scalar *input = (const scalar *)gates->from_input + sums;
    const scalar *hidden = (const scalar *)gates->from_hidden + sums;
    size_t stride = gates->gate_stride;
    scalar first = input[0] + hidden[0];
    if (gates->cell == WK_RNN_TANH) return tanh(first);
    if (gates->cell == WK_RNN_RELU) return creal(first) < 0 ? 0 : first;
    scalar keep = logistic(input[stride] + hidden[stride]);
    if (gates->cell == WK_GRU) {
        scalar candidate = tanh(input[2 * stride] + logistic(first) * hidden[2 * stride]);
        return (((const scalar *)gates->h)[state] - candidate) * keep + candidate;
    }
    scalar *c = (scalar *)gates->c + state;
    *c = keep * *c + logistic(first) * tanh(input[2 * stride] + hidden[2 * stride]);
    return logistic(input[3 * stride] + hidden[3 * stride]) * tanh(*c);
}

static void apply_gates(const wk_gates *gates) {
    for (size_t row = 0; row < gates->rows; row++) {
        for (size_t unit = 0; unit < gates->units; unit++) {
            size_t state = row * gates->state_stride + unit;
            ((scalar *)gates->next_h)[state] = next_h(gates, row * gates->row_stride + unit, state);
        }
    }
}

#endif
