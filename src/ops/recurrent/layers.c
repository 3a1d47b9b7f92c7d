/* The recurrent layers and cells with floating-point weights. Those of 16 bits compute in float32,
 * and round only their results. */
#include <string.h>

#include "base/selection.h"
#include "ops/math/dtypes.h"
#include "ops/pack.h"
#include "ops/recurrent/lookahead.h"
#include "ops/tensor/shapes.h"

/* A pack holds the panels, and then the bias. */
static wick_status pack_matrix(wick_ctx *cx, const wk_pack_request *request, void *packed) {
    const wk_tensor *bias = request->sources[1];
    wk_tensor *weight = (wk_tensor *)request->sources[0];
    if (weight->dtype != WICK_F32) WK_CHECK(wk_copy_as(cx, weight, WICK_F32, &weight));
    size_t columns = (size_t)weight->sizes[0], depth = (size_t)weight->sizes[1];
    wk_pack_f32(wk_data(weight), columns, depth, (size_t)weight->strides[0],
                (size_t)weight->strides[1], packed);
    if (!bias) return WICK_OK;
    wk_tensor *dense;
    WK_CHECK(wk_dense(cx, bias, WICK_F32, &dense));
    if (columns > 0)
        memcpy((float *)packed + wk_packed_count(columns, depth), wk_data(dense),
               columns * sizeof(float));
    return WICK_OK;
}

static wick_status use_f32(wick_ctx *cx, wk_site *site, size_t slot, const wk_tensor *weight,
                           const wk_tensor *bias, wk_rnn_matrix *matrix) {
    wk_pack_request request = {pack_matrix, .sources = {weight, bias}};
    size_t panel_rows;
    WK_REQUIRE(wk_checked_mul(wk_panel_count(matrix->columns), matrix->depth + 1, &panel_rows) &&
                   wk_checked_mul(panel_rows, WK_PANEL * sizeof(float), &request.size),
               WICK_ENOMEM, "a weight of sizes %s is too large", wk_shape(weight).text);
    WK_CHECK(wk_pack(cx, site, slot, &request, &matrix->packed));
    matrix->format = &wk_rnn_f32;
    if (bias)
        matrix->bias =
            (const float *)matrix->packed + wk_packed_count(matrix->columns, matrix->depth);
    return WICK_OK;
}

static wick_status use_plain(wick_ctx *cx, const wk_tensor *weight, const wk_tensor *bias,
                             wk_rnn_matrix *matrix) {
    wk_tensor *dense;
    matrix->format = weight->dtype == WICK_F64 ? &wk_rnn_f64 : &wk_rnn_c128;
    WK_CHECK(wk_dense(cx, weight, matrix->format->dtype, &dense));
    matrix->packed = wk_data(dense);
    if (!bias) return WICK_OK;
    WK_CHECK(wk_dense(cx, bias, matrix->format->dtype, &dense));
    matrix->bias = wk_data(dense);
    return WICK_OK;
}

/* The tensors of one layer in one direction, in the order of wk_rnn_weights. Any bias, and the
 * projection, may be NULL. */
enum { INPUT, HIDDEN, PROJECTION, MATRICES };
typedef struct parameters {
    const wk_tensor *weights[MATRICES], *biases[MATRICES];
} parameters;

/* Each has a slot for its pack, and weight_hh a second. */
enum { LOOKAHEAD = MATRICES, SLOTS };

static wick_status check_matrix(wick_ctx *cx, const parameters *p, size_t which, wick_dtype dtype) {
    static const char *const weight_names[] = {"weight_ih", "weight_hh", "weight_hr"};
    static const char *const bias_names[] = {"bias_ih", "bias_hh", ""};
    const wk_tensor *weight = p->weights[which], *bias = p->biases[which];
    WK_CHECK(wk_expect_rank(cx, weight, weight_names[which], 2));
    WK_CHECK(wk_expect_dtype(cx, weight, weight_names[which], dtype));
    if (!bias) return WICK_OK;
    WK_CHECK(wk_expect_sizes(cx, bias, bias_names[which], 1, weight->sizes));
    return wk_expect_dtype(cx, bias, bias_names[which], dtype);
}

typedef wick_status matrix_maker(wick_ctx *cx, wk_site *site, size_t slot, const wk_tensor *weight,
                                 const wk_tensor *bias, wk_rnn_matrix *matrix);

/* NULL if it wouldn't gain. Only layers ask, so a build with only cells lacks those kernels. */
static matrix_maker *way_to_look_ahead(const wk_rnn *rnn, const parameters *p) {
    bool gains = !p->weights[PROJECTION] && wk_rnn_can_look_ahead(rnn, p->weights[HIDDEN]);
    return gains ? wk_lookahead_f32_matrix : NULL;
}

/* `index` counts the layers and directions of the site. */
static wick_status read_weights(wick_ctx *cx, wk_site *site, matrix_maker *look_ahead, size_t index,
                                const parameters *p, wick_dtype dtype, wk_rnn_weights *out) {
    bool rectifies = (site->op->variant & ~WK_RNN_PACKED) == WK_RNN_RELU;
    WK_CHECK(wk_expect_one_of(cx, dtype, rectifies ? WK_FLOATS : WK_INEXACT));
    wk_rnn_matrix *matrices[] = {&out->input, &out->hidden, &out->projection};
    *out = (wk_rnn_weights){0};
    for (size_t i = 0; i < MATRICES && p->weights[i]; i++) {
        const wk_tensor *weight = p->weights[i], *bias = p->biases[i];
        WK_CHECK(check_matrix(cx, p, i, dtype));
        matrices[i]->columns = (size_t)weight->sizes[0];
        matrices[i]->depth = (size_t)weight->sizes[1];
        if (wk_wide_dtype(dtype) != WICK_F32)
            WK_CHECK(WK_CALL_IF_KEPT(FLOAT64_OR_COMPLEX, use_plain, cx, weight, bias, matrices[i]));
        else if (i == HIDDEN && look_ahead)
            WK_CHECK(look_ahead(cx, site, index * SLOTS + LOOKAHEAD, weight, bias, matrices[i]));
        else
            WK_CHECK(use_f32(cx, site, index * SLOTS + i, weight, bias, matrices[i]));
    }
    return WICK_OK;
}

/* From weight_ih, weight_hh, and then two biases or Nones if `with_biases`. */
static parameters parameters_at(const wick_value *values, bool with_biases) {
    parameters p = {{wk_as_tensor(values[0]), wk_as_tensor(values[1])}};
    if (with_biases) {
        p.biases[INPUT] = wk_optional_tensor(values[2]);
        p.biases[HIDDEN] = wk_optional_tensor(values[3]);
    }
    return p;
}

/* As in PyTorch, a projection shows only in h being of another width than c. */
static bool has_projection(const wk_rnn *rnn) {
    if (rnn->cell != WK_LSTM || wk_count(rnn->state) != 2) return false;
    const wk_tensor *h = wk_as_tensor(wk_items(rnn->state)[0]);
    const wk_tensor *c = wk_as_tensor(wk_items(rnn->state)[1]);
    return h->rank == 3 && c->rank == 3 && h->sizes[2] != c->sizes[2];
}

static wick_status run_layers(WK_OP_PARAMETERS) {
    wk_rnn rnn = wk_rnn_from_arguments(site, arg);
    bool projected = has_projection(&rnn);
    size_t count = wk_count(rnn.parameters), each = (rnn.has_biases ? 4 : 2) + projected;
    WK_REQUIRE(count > 0 && count % each == 0, WICK_ESHAPE,
               "each layer and direction takes %zu parameters%s, but there are %zu in all", each,
               projected ? " when the states h and c differ in size" : "", count);
    wk_rnn_weights *weights;
    WK_CHECK(WK_SCRATCH(cx, count / each, &weights));
    rnn.weights = weights;
    rnn.weight_count = count / each;
    rnn.dtype = wk_as_tensor(wk_items(rnn.parameters)[0])->dtype;
    for (size_t i = 0; i < rnn.weight_count; i++) {
        const wick_value *values = wk_items(rnn.parameters) + i * each;
        parameters p = parameters_at(values, rnn.has_biases);
        if (projected) p.weights[PROJECTION] = wk_as_tensor(values[each - 1]);
        WK_CHECK(
            read_weights(cx, site, way_to_look_ahead(&rnn, &p), i, &p, rnn.dtype, &weights[i]));
    }
    return wk_rnn_run(cx, &rnn, out);
}

static wick_status run_cell(WK_OP_PARAMETERS) {
    parameters p = parameters_at(arg + 2, true);
    wick_dtype dtype = p.weights[INPUT]->dtype;
    wk_rnn_weights weights;
    WK_CHECK(read_weights(cx, site, NULL, 0, &p, dtype, &weights));
    return wk_rnn_run_cell(cx, site->op->variant, wk_as_tensor(arg[0]), arg[1], dtype, &weights,
                           out);
}

#define LAYER_OPTIONS                                                                              \
    "Tensor[] params, bool has_biases, int num_layers, float dropout, bool train, "                \
    "bool bidirectional"

/* A layer's operators have an effect, since dropout draws random numbers. */
#define RECURRENT_OPS(name, cell, state, layer_results, cell_results)                              \
    WK_OP_AS(name##_input,                                                                         \
             "aten::" #name ".input(Tensor input, " state " hx, " LAYER_OPTIONS                    \
             ", bool batch_first) -> " layer_results,                                              \
             run_layers, .flags = WK_OP_EFFECT, .variant = (cell));                                \
    WK_OP_AS(name##_data,                                                                          \
             "aten::" #name ".data(Tensor data, Tensor batch_sizes, " state " hx, " LAYER_OPTIONS  \
             ") -> " layer_results,                                                                \
             run_layers, .flags = WK_OP_EFFECT, .variant = (cell) | WK_RNN_PACKED);                \
    WK_OP_AS(name##_cell,                                                                          \
             "aten::" #name "_cell(Tensor input, " state " hx, Tensor w_ih, Tensor w_hh, "         \
             "Tensor? b_ih=None, Tensor? b_hh=None) -> " cell_results,                             \
             run_cell, .variant = (cell))

RECURRENT_OPS(lstm, WK_LSTM, "Tensor[]", "(Tensor, Tensor, Tensor)", "(Tensor, Tensor)");
RECURRENT_OPS(gru, WK_GRU, "Tensor", "(Tensor, Tensor)", "Tensor");
RECURRENT_OPS(rnn_tanh, WK_RNN_TANH, "Tensor", "(Tensor, Tensor)", "Tensor");
RECURRENT_OPS(rnn_relu, WK_RNN_RELU, "Tensor", "(Tensor, Tensor)", "Tensor");

/* The tensor with sizes [1, batch, hidden], from those or from [batch, hidden]. */
static wick_status as_one_layer(wick_ctx *cx, wick_value state, wick_value *out) {
    wk_tensor *t = wk_as_tensor(state);
    if (t->rank == 2) WK_CHECK(wk_unsqueeze(cx, t, 0, &t));
    *out = wk_value_of(t);
    return WICK_OK;
}

/* One direction of one LSTM layer, always time first. The last result is a workspace for oneDNN's
 * backward pass, and is empty here. */
WK_OP(mkldnn_rnn_layer,
      "aten::mkldnn_rnn_layer(Tensor input, Tensor weight0, Tensor weight1, Tensor weight2, "
      "Tensor weight3, Tensor hx_, Tensor cx_, bool reverse, int[] batch_sizes, int mode, "
      "int hidden_size, int num_layers, bool has_biases, bool bidirectional, bool batch_first, "
      "bool train) -> (Tensor, Tensor, Tensor, Tensor)") {
    enum { STATES = 5, REVERSE = 7, BATCH_SIZES, MODE, HAS_BIASES = 12, LSTM_MODE = 2 };
    WK_REQUIRE(arg[MODE].as.i == LSTM_MODE, WICK_EVALUE,
               "mode must be %d, for an LSTM, but is %" PRId64, LSTM_MODE, arg[MODE].as.i);
    WK_REQUIRE(wk_count(arg[BATCH_SIZES]) == 0, WICK_EVALUE,
               "batch_sizes must be empty: for a packed sequence, use aten::lstm");
    parameters p = parameters_at(arg + 1, arg[HAS_BIASES].as.i);
    wk_rnn_weights weights;
    wk_rnn rnn = {WK_LSTM,
                  wk_as_tensor(arg[0]),
                  .layers = 1,
                  .reverse = arg[REVERSE].as.i,
                  .dtype = p.weights[INPUT]->dtype,
                  .weights = &weights,
                  .weight_count = 1};
    WK_CHECK(read_weights(cx, site, way_to_look_ahead(&rnn, &p), 0, &p, rnn.dtype, &weights));
    wick_value states[2];
    for (int i = 0; i < 2; i++) WK_CHECK(as_one_layer(cx, arg[STATES + i], &states[i]));
    WK_CHECK(wk_list_new(cx, 2, states, &rnn.state));
    WK_CHECK(wk_temporary(cx, rnn.state));
    WK_CHECK(wk_rnn_run(cx, &rnn, out));
    for (int i = 0; i < 2; i++) {
        const wk_tensor *given = wk_as_tensor(arg[STATES + i]);
        wk_tensor *last = wk_as_tensor(out[1 + i]);
        WK_CHECK(wk_set_layout(cx, last, last->storage, given->rank, given->sizes, NULL, 0));
    }
    wk_tensor *workspace;
    WK_CHECK(wk_empty(cx, WICK_U8, 1, (int64_t[]){0}, &workspace));
    return wk_return(&out[3], workspace);
}

WK_OP(use_cudnn_rnn_flatten_weight, "aten::_use_cudnn_rnn_flatten_weight() -> bool") {
    return wk_return_value(out, wk_bool(false));
}
