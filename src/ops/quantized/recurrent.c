/* Recurrent layers and cells with quantized weights. */
#include "ops/quantized/packed_params.h"
#include "ops/records.h"
#include "ops/recurrent/lookahead.h"

/* ---- Weights. `index` counts the layers and directions of the site ---- */

enum { INPUT, HIDDEN, HIDDEN_LOOKAHEAD, SLOTS }; /* the packs of each */

/* `layers` is NULL for a cell. */
static wick_status read_linear_pair(wick_ctx *cx, wk_site *site, const wk_rnn *layers, size_t index,
                                    const wick_value *records, bool reduce_range,
                                    wk_rnn_weights *out) {
    wk_linear_params input, hidden;
    size_t slot = SLOTS * index;
    *out = (wk_rnn_weights){0};
    WK_CHECK(wk_read_linear_params(cx, records[INPUT], &input));
    WK_CHECK(wk_read_linear_params(cx, records[HIDDEN], &hidden));
    WK_CHECK(wk_linear_matrix(cx, site, slot + INPUT, input, reduce_range, &out->input));
    /* int8 can't look ahead: its scale depends on all of a step's units. */
    if (layers && hidden.weight->dtype == WICK_F32 && wk_rnn_can_look_ahead(layers, hidden.weight))
        return wk_lookahead_matrix(cx, site, slot + HIDDEN_LOOKAHEAD, hidden.weight, hidden.bias,
                                   wk_half_weight, &out->hidden);
    return wk_linear_matrix(cx, site, slot + HIDDEN, hidden, reduce_range, &out->hidden);
}

/* `tensors` are two weights and two biases. */
static wick_status read_legacy_pair(wick_ctx *cx, wk_site *site, size_t index,
                                    const wick_value *tensors, const wick_value *scales,
                                    const wick_value *zero_points, wk_rnn_weights *out) {
    *out = (wk_rnn_weights){0};
    for (size_t i = 0; i < 2; i++) {
        wk_legacy_params params = {tensors[i], tensors[2 + i], scales[i], zero_points[i]};
        WK_CHECK(
            wk_legacy_matrix(cx, site, SLOTS * index + i, params, i ? &out->hidden : &out->input));
    }
    return WICK_OK;
}

static wick_status expect_items(wick_ctx *cx, wick_value list, const char *what, size_t count) {
    WK_REQUIRE(wk_count(list) == count, WICK_EVALUE, "a CellParamsBase must hold %zu %s, not %zu",
               count, what, wk_count(list));
    return WICK_OK;
}

static wick_status read_cell_params(wick_ctx *cx, wk_site *site, const wk_rnn *layers, size_t index,
                                    wick_value record, wk_rnn_weights *out) {
    wick_value state;
    WK_CHECK(wk_record_state(cx, record, WK_CELL_PARAMS, &state));
    WK_CHECK(wk_check_cell_state(cx, state));
    const wick_value *fields = wk_items(state);
    wick_value kind = fields[WK_CELL_KIND], ints = fields[WK_CELL_INTS];
    if (wk_string_is(kind, "quantized_dynamic") || wk_string_is(kind, "quantized_fp16")) {
        bool reduce_range = wk_count(ints) > 0 && wk_items(ints)[0].as.i;
        WK_CHECK(expect_items(cx, fields[WK_CELL_LINEARS], "packed weights", 2));
        return read_linear_pair(cx, site, layers, index, wk_items(fields[WK_CELL_LINEARS]),
                                reduce_range, out);
    }
    WK_REQUIRE(wk_string_is(kind, "quantized"), WICK_EUNSUPPORTED,
               "a CellParamsBase must be of the kind quantized_dynamic, quantized_fp16 or "
               "quantized, not '%.100s'",
               wk_as_string(kind)->bytes);
    WK_CHECK(expect_items(cx, fields[WK_CELL_TENSORS], "tensors", 6));
    WK_CHECK(expect_items(cx, fields[WK_CELL_FLOATS], "scales", 2));
    WK_CHECK(expect_items(cx, ints, "zero points", 2));
    return read_legacy_pair(cx, site, index, wk_items(fields[WK_CELL_TENSORS]),
                            wk_items(fields[WK_CELL_FLOATS]), wk_items(ints), out);
}

/* ---- Layers ---- */

static wick_status check_no_projection(wick_ctx *cx, wick_value states) {
    if (wk_count(states) != 2) return WICK_OK; /* the driver says what is wrong */
    const wk_tensor *h = wk_as_tensor(wk_items(states)[0]), *c = wk_as_tensor(wk_items(states)[1]);
    WK_REQUIRE(h->rank != 3 || c->rank != 3 || h->sizes[2] == c->sizes[2], WICK_ESHAPE,
               "h has %" PRId64 " features and c has %" PRId64
               ", but a quantized LSTM can have no projection",
               h->sizes[2], c->sizes[2]);
    return WICK_OK;
}

static wick_status run_layers(WK_OP_PARAMETERS) {
    wk_rnn rnn = wk_rnn_from_arguments(site, arg);
    if (rnn.cell == WK_LSTM) WK_CHECK(check_no_projection(cx, rnn.state));
    wk_rnn_weights *weights;
    WK_CHECK(WK_SCRATCH(cx, wk_count(rnn.parameters), &weights));
    rnn.dtype = WICK_F32;
    rnn.weights = weights;
    rnn.weight_count = wk_count(rnn.parameters);
    for (size_t i = 0; i < rnn.weight_count; i++)
        WK_CHECK(read_cell_params(cx, site, &rnn, i, wk_items(rnn.parameters)[i], &weights[i]));
    return wk_rnn_run(cx, &rnn, out);
}

/* Only this overload has these two checks in PyTorch. */
static wick_status run_padded_lstm(WK_OP_PARAMETERS) {
    enum { HAS_BIASES = 3, DTYPE = 9 };
    wick_dtype dtype;
    WK_CHECK(wk_read_dtype(cx, arg[DTYPE], WICK_I8, &dtype));
    WK_REQUIRE(dtype == WICK_I8 || dtype == WICK_QI8 || dtype == WICK_F16, WICK_ETYPE,
               "the dtype must be int8, qint8 or float16, not %s", wk_dtype_name(dtype));
    WK_REQUIRE(arg[HAS_BIASES].as.i, WICK_EVALUE, "a quantized LSTM must have biases");
    return run_layers(cx, site, arg, out);
}

static wick_status refuse_tensor_parameters(WK_OP_PARAMETERS) {
    return wk_errorf(cx, WICK_EUNSUPPORTED,
                     "PyTorch has withdrawn the form of %s that takes its parameters as a list of "
                     "tensors; quantize and export the model again with PyTorch 1.6 or later",
                     site->schema->name);
}

#define PADDED(state, parameters)                                                                  \
    "(Tensor input, " state " hx, " parameters LAYER_OPTIONS ", bool batch_first"
#define PACKED(state, parameters)                                                                  \
    "(Tensor data, Tensor batch_sizes, " state " hx, " parameters LAYER_OPTIONS
#define LAYER_OPTIONS                                                                              \
    "[] params, bool has_biases, int num_layers, float dropout, bool train, bool bidirectional"

/* They have an effect, since dropout draws random numbers. */
#define LAYER_OPS(id, cell, state, ending, run_padded)                                             \
    WK_OP_AS(id##_input, "aten::" #id ".input" PADDED(state, WK_CELL_PARAMS) ending, run_padded,   \
             .flags = WK_OP_EFFECT, .variant = (cell));                                            \
    WK_OP_AS(id##_data, "aten::" #id ".data" PACKED(state, WK_CELL_PARAMS) ending, run_layers,     \
             .flags = WK_OP_EFFECT, .variant = (cell) | WK_RNN_PACKED);                            \
    WK_OP_AS(id##_input_legacy, "aten::" #id ".input_legacy" PADDED(state, "Tensor") ending,       \
             refuse_tensor_parameters, .flags = WK_OP_EFFECT);                                     \
    WK_OP_AS(id##_data_legacy, "aten::" #id ".data_legacy" PACKED(state, "Tensor") ending,         \
             refuse_tensor_parameters, .flags = WK_OP_EFFECT)

LAYER_OPS(quantized_lstm, WK_LSTM, "Tensor[]",
          ", *, ScalarType? dtype=None, bool use_dynamic=False) -> (Tensor, Tensor, Tensor)",
          run_padded_lstm);
LAYER_OPS(quantized_gru, WK_GRU, "Tensor", ") -> (Tensor, Tensor)", run_layers);

/* ---- Cells ---- */

/* Only the biases that were packed with the weights count. */
static wick_status run_dynamic_cell(WK_OP_PARAMETERS) {
    wk_rnn_weights weights;
    WK_CHECK(read_linear_pair(cx, site, NULL, 0, arg + 2, true, &weights));
    return wk_rnn_run_cell(cx, site->op->variant, wk_as_tensor(arg[0]), arg[1], WICK_F32, &weights,
                           out);
}

static wick_status run_legacy_cell(WK_OP_PARAMETERS) {
    enum { TENSORS = 2, SCALES = 10, ZERO_POINTS = 12 };
    wk_rnn_weights weights;
    WK_CHECK(
        read_legacy_pair(cx, site, 0, arg + TENSORS, arg + SCALES, arg + ZERO_POINTS, &weights));
    return wk_rnn_run_cell(cx, site->op->variant, wk_as_tensor(arg[0]), arg[1], WICK_F32, &weights,
                           out);
}

#define CELL_OPS(id, cell, state, bias, results)                                                   \
    WK_OP_AS(id##_dynamic,                                                                         \
             "quantized::" #id "_dynamic(Tensor input, " state " hx, " WK_LINEAR_PARAMS            \
             " w_ih, " WK_LINEAR_PARAMS " w_hh, Tensor " bias "_ih, Tensor " bias                  \
             "_hh) -> " results,                                                                   \
             run_dynamic_cell, .variant = (cell));                                                 \
    WK_OP_AS(id,                                                                                   \
             "aten::" #id "(Tensor input, " state " hx, Tensor w_ih, Tensor w_hh, Tensor b_ih, "   \
             "Tensor b_hh, Tensor packed_ih, Tensor packed_hh, Tensor col_offsets_ih, "            \
             "Tensor col_offsets_hh, Scalar scale_ih, Scalar scale_hh, Scalar zero_point_ih, "     \
             "Scalar zero_point_hh) -> " results,                                                  \
             run_legacy_cell, .variant = (cell))

CELL_OPS(quantized_lstm_cell, WK_LSTM, "Tensor[]", "bias", "(Tensor, Tensor)");
CELL_OPS(quantized_gru_cell, WK_GRU, "Tensor", "b", "Tensor");
CELL_OPS(quantized_rnn_tanh_cell, WK_RNN_TANH, "Tensor", "b", "Tensor");
CELL_OPS(quantized_rnn_relu_cell, WK_RNN_RELU, "Tensor", "b", "Tensor");
