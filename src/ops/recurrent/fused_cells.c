/* The elementwise part of a cell as operators of its own, forward and backward. PyTorch has most of
 * them only for CUDA, whose layout of the workspace these keep. They serve training, so they favour
 * simplicity: everything is computed in float64. A gradient that PyTorch leaves undefined
 * is None. */
#include <math.h>

#include "ops/op.h"

/* The sections of a row of gates, and of a GRU's workspace, which starts like them. */
enum { INPUT, FORGET, CANDIDATE, OUTPUT, LSTM_GATES };
enum { RESET, UPDATE, GRU_GATES = 3, OLD_H = GRU_GATES, HIDDEN_CANDIDATE, GRU_WORKSPACE };

typedef struct cell {
    wick_ctx *cx;
    wick_dtype dtype;
    int64_t batch, units;
} cell;

/* A matrix of doubles whose rows are `sections` of the cell's units. One that was not given has no
 * data, and reads as zeros. A bias has a row stride of 0. */
typedef struct table {
    double *data;
    int64_t row_stride, units;
    wk_tensor *tensor;
} table;

#define FOR_EACH_UNIT(c, row, unit)                                                                \
    for (int64_t row = 0; (c)->units > 0 && row < (c)->batch; row++)                               \
        for (int64_t unit = 0; unit < (c)->units; unit++)

static double logistic(double x) { return 1 / (1 + exp(-x)); }

static double *place(table t, int64_t row, int section, int64_t unit) {
    return t.data + row * t.row_stride + section * t.units + unit;
}

static double get(table t, int64_t row, int section, int64_t unit) {
    return t.data ? *place(t, row, section, unit) : 0;
}

/* A state, or the gradient of one, sets the sizes and the dtype of all the rest. */
static wick_status cell_like(wick_ctx *cx, wick_value state, const char *name, cell *out) {
    const wk_tensor *t = wk_as_tensor(state);
    WK_CHECK(wk_expect_rank(cx, t, name, 2));
    if (!wk_dtype_is_floating(t->dtype)) return wk_bad_dtype(cx, t->dtype);
    WK_REQUIRE(t->sizes[1] <= INT64_MAX / GRU_WORKSPACE, WICK_ESHAPE, "%s is too large: %s", name,
               wk_shape(t).text);
    *out = (cell){cx, t->dtype, t->sizes[0], t->sizes[1]};
    return WICK_OK;
}

static wick_status read_table(const cell *c, wick_value value, const char *name, int rank,
                              int sections, table *out) {
    *out = (table){0};
    if (wk_is_none(value)) return WICK_OK;
    int64_t sizes[] = {c->batch, sections * c->units};
    wk_tensor *t = wk_as_tensor(value);
    WK_CHECK(wk_expect_sizes(c->cx, t, name, rank, sizes + 2 - rank));
    WK_CHECK(wk_expect_dtype(c->cx, t, name, c->dtype));
    WK_CHECK(wk_dense(c->cx, t, WICK_F64, &t));
    *out = (table){wk_data(t), rank == 2 ? sizes[1] : 0, c->units, t};
    return WICK_OK;
}

static wick_status new_table(const cell *c, int rank, int sections, table *out) {
    int64_t sizes[] = {c->batch, sections * c->units};
    wk_tensor *t;
    WK_CHECK(wk_zeros(c->cx, WICK_F64, rank, sizes + 2 - rank, &t));
    *out = (table){wk_data(t), rank == 2 ? sizes[1] : 0, c->units, t};
    return WICK_OK;
}

static wick_status return_table(const cell *c, table t, wick_value *out) {
    WK_CHECK(wk_dense(c->cx, t.tensor, c->dtype, &t.tensor));
    return wk_return(out, t.tensor);
}

/* The gradient of a bias is that of its gates, summed over the batch. */
static wick_status return_bias_gradient(const cell *c, table gates, int sections, wick_value *out) {
    table sum;
    WK_CHECK(new_table(c, 1, sections, &sum));
    FOR_EACH_UNIT(c, row, unit) {
        for (int s = 0; s < sections; s++) *place(sum, row, s, unit) += get(gates, row, s, unit);
    }
    return return_table(c, sum, out);
}

/* The two matrix products of a step, and their biases. */
typedef struct products {
    table input, hidden, input_bias, hidden_bias;
} products;

static wick_status read_products(const cell *c, const wick_value *gates, const wick_value *biases,
                                 int sections, products *out) {
    WK_CHECK(read_table(c, gates[0], "input_gates", 2, sections, &out->input));
    WK_CHECK(read_table(c, gates[1], "hidden_gates", 2, sections, &out->hidden));
    WK_CHECK(read_table(c, biases[0], "input_bias", 1, sections, &out->input_bias));
    return read_table(c, biases[1], "hidden_bias", 1, sections, &out->hidden_bias);
}

static double from_input(const products *p, int64_t row, int gate, int64_t unit) {
    return get(p->input, row, gate, unit) + get(p->input_bias, row, gate, unit);
}

static double from_hidden(const products *p, int64_t row, int gate, int64_t unit) {
    return get(p->hidden, row, gate, unit) + get(p->hidden_bias, row, gate, unit);
}

static double from_both(const products *p, int64_t row, int gate, int64_t unit) {
    return from_input(p, row, gate, unit) + from_hidden(p, row, gate, unit);
}

/* ---- LSTM. The workspace holds the gates after their activations ---- */

static wick_status lstm_workspace(const cell *c, const wick_value *gates, const wick_value *biases,
                                  table *out) {
    products p;
    WK_CHECK(read_products(c, gates, biases, LSTM_GATES, &p));
    WK_CHECK(new_table(c, 2, LSTM_GATES, out));
    FOR_EACH_UNIT(c, row, unit) {
        for (int gate = 0; gate < LSTM_GATES; gate++) {
            double sum = from_both(&p, row, gate, unit);
            *place(*out, row, gate, unit) = gate == CANDIDATE ? tanh(sum) : logistic(sum);
        }
    }
    return WICK_OK;
}

WK_OP(thnn_fused_lstm_cell,
      "aten::_thnn_fused_lstm_cell(Tensor input_gates, Tensor hidden_gates, Tensor cx, "
      "Tensor? input_bias=None, Tensor? hidden_bias=None) -> (Tensor, Tensor, Tensor)") {
    cell c;
    table gates, old_c, new_c, new_h;
    WK_CHECK(cell_like(cx, arg[2], "cx", &c));
    WK_CHECK(lstm_workspace(&c, arg, arg + 3, &gates));
    WK_CHECK(read_table(&c, arg[2], "cx", 2, 1, &old_c));
    WK_CHECK(new_table(&c, 2, 1, &new_c));
    WK_CHECK(new_table(&c, 2, 1, &new_h));
    FOR_EACH_UNIT(&c, row, unit) {
        double memory = get(gates, row, FORGET, unit) * get(old_c, row, 0, unit) +
                        get(gates, row, INPUT, unit) * get(gates, row, CANDIDATE, unit);
        *place(new_c, row, 0, unit) = memory;
        *place(new_h, row, 0, unit) = get(gates, row, OUTPUT, unit) * tanh(memory);
    }
    WK_CHECK(return_table(&c, new_h, &out[0]));
    WK_CHECK(return_table(&c, new_c, &out[1]));
    return return_table(&c, gates, &out[2]);
}

/* From the gradients of h and c, and c before and after the step. Gives the gradients of the gates,
 * of the old c and of the bias; with `doubled`, the first and the last twice, for both products. */
static wick_status lstm_backward(const cell *c, const wick_value *gradients, const wick_value *cs,
                                 table gates, bool has_bias, bool doubled, wick_value *out) {
    if (wk_is_none(gradients[0]) && wk_is_none(gradients[1])) return WICK_OK;
    table by_h, by_c, old_c, new_c, by_gates, by_old_c;
    WK_CHECK(read_table(c, gradients[0], "grad_hy", 2, 1, &by_h));
    WK_CHECK(read_table(c, gradients[1], "grad_cy", 2, 1, &by_c));
    WK_CHECK(read_table(c, cs[0], "cx", 2, 1, &old_c));
    WK_CHECK(read_table(c, cs[1], "cy", 2, 1, &new_c));
    WK_CHECK(new_table(c, 2, LSTM_GATES, &by_gates));
    WK_CHECK(new_table(c, 2, 1, &by_old_c));
    FOR_EACH_UNIT(c, row, unit) {
        double i = get(gates, row, INPUT, unit), f = get(gates, row, FORGET, unit);
        double g = get(gates, row, CANDIDATE, unit), o = get(gates, row, OUTPUT, unit);
        double squashed = tanh(get(new_c, row, 0, unit)), h = get(by_h, row, 0, unit);
        double memory = h * o * (1 - squashed * squashed) + get(by_c, row, 0, unit);
        *place(by_gates, row, INPUT, unit) = memory * g * i * (1 - i);
        *place(by_gates, row, FORGET, unit) = memory * get(old_c, row, 0, unit) * f * (1 - f);
        *place(by_gates, row, CANDIDATE, unit) = memory * i * (1 - g * g);
        *place(by_gates, row, OUTPUT, unit) = h * squashed * o * (1 - o);
        *place(by_old_c, row, 0, unit) = memory * f;
    }
    WK_CHECK(return_table(c, by_gates, &out[0]));
    WK_CHECK(return_table(c, by_old_c, &out[1 + doubled]));
    if (has_bias) WK_CHECK(return_bias_gradient(c, by_gates, LSTM_GATES, &out[2 + doubled]));
    if (!doubled) return WICK_OK;
    wk_return_value(&out[1], out[0]);
    return wk_return_value(&out[4], out[3]);
}

static wick_status fused_lstm_backward(WK_OP_PARAMETERS) {
    cell c;
    table gates;
    WK_CHECK(cell_like(cx, arg[2], "cx", &c));
    WK_CHECK(read_table(&c, arg[4], "workspace", 2, LSTM_GATES, &gates));
    return lstm_backward(&c, arg, arg + 2, gates, arg[5].as.i, site->op->variant, out);
}

#define FUSED_LSTM_BACKWARD_PARAMETERS                                                             \
    "(Tensor? grad_hy, Tensor? grad_cy, Tensor cx, Tensor cy, Tensor workspace, bool has_bias)"
#define FIVE_GRADIENTS " -> (Tensor, Tensor, Tensor, Tensor, Tensor)"

WK_OP_AS(thnn_fused_lstm_cell_backward,
         "aten::_thnn_fused_lstm_cell_backward" FUSED_LSTM_BACKWARD_PARAMETERS FIVE_GRADIENTS,
         fused_lstm_backward, .variant = true);
WK_OP_AS(thnn_fused_lstm_cell_backward_impl,
         "aten::_thnn_fused_lstm_cell_backward_impl" FUSED_LSTM_BACKWARD_PARAMETERS
         " -> (Tensor, Tensor, Tensor)",
         fused_lstm_backward, .variant = false);

WK_OP(thnn_differentiable_lstm_cell_backward,
      "aten::_thnn_differentiable_lstm_cell_backward(Tensor? grad_hy, Tensor? grad_cy, "
      "Tensor input_gates, Tensor hidden_gates, Tensor? input_bias, Tensor? hidden_bias, "
      "Tensor cx, Tensor cy)" FIVE_GRADIENTS) {
    cell c;
    table gates;
    WK_CHECK(cell_like(cx, arg[6], "cx", &c));
    WK_CHECK(lstm_workspace(&c, arg + 2, arg + 4, &gates));
    return lstm_backward(&c, arg, arg + 6, gates, !wk_is_none(arg[4]), true, out);
}

/* ---- GRU ---- */

/* From input_gates, hidden_gates, hx, input_bias and hidden_bias. */
static wick_status gru_workspace(wick_ctx *cx, const wick_value *arg, cell *c, table *out) {
    products p;
    table h;
    WK_CHECK(cell_like(cx, arg[2], "hx", c));
    WK_CHECK(read_products(c, arg, arg + 3, GRU_GATES, &p));
    WK_CHECK(read_table(c, arg[2], "hx", 2, 1, &h));
    WK_CHECK(new_table(c, 2, GRU_WORKSPACE, out));
    FOR_EACH_UNIT(c, row, unit) {
        double reset = logistic(from_both(&p, row, RESET, unit));
        double hidden = from_hidden(&p, row, CANDIDATE, unit);
        *place(*out, row, RESET, unit) = reset;
        *place(*out, row, UPDATE, unit) = logistic(from_both(&p, row, UPDATE, unit));
        *place(*out, row, CANDIDATE, unit) =
            tanh(from_input(&p, row, CANDIDATE, unit) + reset * hidden);
        *place(*out, row, OLD_H, unit) = get(h, row, 0, unit);
        *place(*out, row, HIDDEN_CANDIDATE, unit) = hidden;
    }
    return WICK_OK;
}

WK_OP(thnn_fused_gru_cell,
      "aten::_thnn_fused_gru_cell(Tensor input_gates, Tensor hidden_gates, Tensor hx, "
      "Tensor? input_bias=None, Tensor? hidden_bias=None) -> (Tensor, Tensor)") {
    cell c;
    table workspace, new_h;
    WK_CHECK(gru_workspace(cx, arg, &c, &workspace));
    WK_CHECK(new_table(&c, 2, 1, &new_h));
    FOR_EACH_UNIT(&c, row, unit) {
        double n = get(workspace, row, CANDIDATE, unit), h = get(workspace, row, OLD_H, unit);
        *place(new_h, row, 0, unit) = n + get(workspace, row, UPDATE, unit) * (h - n);
    }
    WK_CHECK(return_table(&c, new_h, &out[0]));
    return return_table(&c, workspace, &out[1]);
}

/* Gives the gradients of the two products, of the old h and of the two biases. */
static wick_status gru_backward(const cell *c, wick_value gradient, table workspace, bool has_bias,
                                wick_value *out) {
    table by_h, by_input, by_hidden, by_old_h;
    WK_CHECK(read_table(c, gradient, "grad_hy", 2, 1, &by_h));
    WK_CHECK(new_table(c, 2, GRU_GATES, &by_input));
    WK_CHECK(new_table(c, 2, GRU_GATES, &by_hidden));
    WK_CHECK(new_table(c, 2, 1, &by_old_h));
    FOR_EACH_UNIT(c, row, unit) {
        double r = get(workspace, row, RESET, unit), z = get(workspace, row, UPDATE, unit);
        double n = get(workspace, row, CANDIDATE, unit), h = get(by_h, row, 0, unit);
        double candidate = h * (1 - z) * (1 - n * n);
        *place(by_input, row, RESET, unit) = *place(by_hidden, row, RESET, unit) =
            candidate * get(workspace, row, HIDDEN_CANDIDATE, unit) * r * (1 - r);
        *place(by_input, row, UPDATE, unit) = *place(by_hidden, row, UPDATE, unit) =
            h * (get(workspace, row, OLD_H, unit) - n) * z * (1 - z);
        *place(by_input, row, CANDIDATE, unit) = candidate;
        *place(by_hidden, row, CANDIDATE, unit) = candidate * r;
        *place(by_old_h, row, 0, unit) = h * z;
    }
    WK_CHECK(return_table(c, by_input, &out[0]));
    WK_CHECK(return_table(c, by_hidden, &out[1]));
    WK_CHECK(return_table(c, by_old_h, &out[2]));
    if (!has_bias) return WICK_OK;
    WK_CHECK(return_bias_gradient(c, by_input, GRU_GATES, &out[3]));
    return return_bias_gradient(c, by_hidden, GRU_GATES, &out[4]);
}

WK_OP(thnn_fused_gru_cell_backward, "aten::_thnn_fused_gru_cell_backward(Tensor grad_hy, "
                                    "Tensor workspace, bool has_bias)" FIVE_GRADIENTS) {
    cell c;
    table workspace;
    WK_CHECK(cell_like(cx, arg[0], "grad_hy", &c));
    WK_CHECK(read_table(&c, arg[1], "workspace", 2, GRU_WORKSPACE, &workspace));
    return gru_backward(&c, arg[0], workspace, arg[2].as.i, out);
}

WK_OP(thnn_differentiable_gru_cell_backward,
      "aten::_thnn_differentiable_gru_cell_backward(Tensor grad_hy, Tensor input_gates, "
      "Tensor hidden_gates, Tensor hx, Tensor? input_bias, Tensor? hidden_bias)" FIVE_GRADIENTS) {
    cell c;
    table workspace;
    WK_CHECK(gru_workspace(cx, arg + 1, &c, &workspace));
    return gru_backward(&c, arg[0], workspace, !wk_is_none(arg[4]), out);
}
