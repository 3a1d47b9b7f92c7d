#include "ops/recurrent/rnn.h"

#include "ops/math/random.h"
#include "ops/recurrent/sweep.h"
#include "ops/tensor/shapes.h"

/* The states of all layers, dense and in the dtype of the arithmetic. Only an LSTM has c. */
typedef struct states {
    wk_tensor *first_h, *first_c, *last_h, *last_c;
} states;

wk_rnn wk_rnn_from_arguments(const wk_site *site, const wick_value *arg) {
    bool packed = site->op->variant & WK_RNN_PACKED;
    const wick_value *rest = arg + 1 + packed;
    return (wk_rnn){.cell = site->op->variant & ~WK_RNN_PACKED,
                    .input = wk_as_tensor(arg[0]),
                    .batch_sizes = packed ? wk_as_tensor(arg[1]) : NULL,
                    .state = rest[0],
                    .parameters = rest[1],
                    .has_biases = rest[2].as.i,
                    .layers = rest[3].as.i,
                    .dropout = rest[5].as.i ? rest[4].as.f : 0,
                    .bidirectional = rest[6].as.i,
                    .batch_first = !packed && rest[7].as.i};
}

/* ---- Checking ---- */

static wick_status check_matrix(wick_ctx *cx, const wk_rnn_matrix *matrix, const char *name,
                                size_t columns, size_t depth) {
    WK_REQUIRE(matrix->columns == columns && matrix->depth == depth, WICK_ESHAPE,
               "%s must have sizes [%zu, %zu], but has [%zu, %zu]", name, columns, depth,
               matrix->columns, matrix->depth);
    return WICK_OK;
}

static size_t unit_count(const wk_rnn_weights *weights) {
    return weights->projection.format ? weights->projection.depth : weights->hidden.depth;
}

/* The first layer's weights set the hidden size for all. */
static wick_status check_weights(wick_ctx *cx, wk_rnn_cell cell, const wk_rnn_weights *weights,
                                 const wk_rnn_weights *first, size_t features) {
    size_t units = unit_count(first), width = first->hidden.depth;
    WK_REQUIRE(units > 0 && width > 0, WICK_ESHAPE, "the hidden size must be at least 1, not 0");
    WK_REQUIRE(weights->input.depth == features, WICK_ESHAPE,
               "the input has %zu features, but weight_ih expects %zu", features,
               weights->input.depth);
    size_t columns;
    if (!wk_checked_mul(units, wk_gate_count(cell), &columns)) columns = SIZE_MAX;
    WK_CHECK(check_matrix(cx, &weights->hidden, "weight_hh", columns, width));
    WK_CHECK(check_matrix(cx, &weights->input, "weight_ih", columns, features));
    if (!first->projection.format) return WICK_OK;
    return check_matrix(cx, &weights->projection, "weight_hr", width, units);
}

static wick_status check_layers(wick_ctx *cx, const wk_rnn *rnn) {
    size_t directions = 1 + rnn->bidirectional, count = rnn->weight_count;
    WK_REQUIRE(rnn->layers > 0, WICK_EVALUE, "num_layers must be at least 1, not %" PRId64,
               rnn->layers);
    WK_REQUIRE(count == (uint64_t)rnn->layers * directions, WICK_ESHAPE,
               "%" PRId64 " %slayer%s must have %" PRIu64
               " sets of weight parameters and of states, but the parameters make %zu",
               rnn->layers, rnn->bidirectional ? "bidirectional " : "",
               wk_plural((size_t)rnn->layers), (uint64_t)rnn->layers * directions, count);
    WK_REQUIRE(rnn->layers == 1 || (rnn->dropout >= 0 && rnn->dropout <= 1), WICK_EVALUE,
               "the dropout probability must be between 0 and 1");
    for (size_t i = 0; i < count; i++) {
        size_t features = i < directions ? (size_t)rnn->input->sizes[rnn->input->rank - 1]
                                         : directions * rnn->weights->hidden.depth;
        wick_status st = check_weights(cx, rnn->cell, &rnn->weights[i], rnn->weights, features);
        if (st && count > 1) wk_message_prepend(cx, "in layer %zu, ", i / directions);
        WK_CHECK(st);
    }
    return WICK_OK;
}

static wick_status read_steps(wick_ctx *cx, const wk_rnn *rnn, wk_steps *out) {
    const wk_tensor *input = rnn->input;
    WK_CHECK(wk_expect_rank(cx, input, "input", rnn->batch_sizes ? 2 : 3));
    if (rnn->batch_sizes) return wk_read_batch_sizes(cx, rnn->batch_sizes, input, out);
    size_t count = (size_t)input->sizes[rnn->batch_first];
    size_t batch = (size_t)input->sizes[!rnn->batch_first];
    WK_REQUIRE(count > 0, WICK_ESHAPE,
               "the sequence length must be at least 1, but the input has sizes %s",
               wk_shape(input).text);
    *out = (wk_steps){count, count * batch, batch};
    return WICK_OK;
}

/* ---- States ---- */

static wick_status read_state(wick_ctx *cx, wick_value given, const char *name, wick_dtype dtype,
                              int rank, const int64_t *sizes, wick_dtype arithmetic,
                              wk_tensor **first, wk_tensor **last) {
    WK_CHECK(wk_expect_sizes(cx, wk_as_tensor(given), name, rank, sizes));
    WK_CHECK(wk_expect_dtype(cx, wk_as_tensor(given), name, dtype));
    WK_CHECK(wk_dense(cx, wk_as_tensor(given), arithmetic, first));
    return wk_empty(cx, arithmetic, rank, sizes, last);
}

/* A state has sizes [weight_count, batch, width], or with `rank` 2 only the last two. */
static wick_status read_states(wick_ctx *cx, const wk_rnn *rnn, int rank, size_t batch,
                               states *out) {
    wick_dtype arithmetic = rnn->weights->hidden.format->dtype;
    int64_t all[] = {(int64_t)rnn->weight_count, (int64_t)batch, 0};
    const int64_t *sizes = all + 3 - rank;
    wick_value h = rnn->state;
    *out = (states){0};
    if (rnn->cell == WK_LSTM) {
        WK_REQUIRE(wk_count(rnn->state) == 2, WICK_ETYPE,
                   "an LSTM takes 2 hidden states, h and c, but got %zu", wk_count(rnn->state));
        h = wk_items(rnn->state)[0];
    }
    all[2] = (int64_t)rnn->weights->hidden.depth;
    WK_CHECK(read_state(cx, h, "the hidden state", rnn->dtype, rank, sizes, arithmetic,
                        &out->first_h, &out->last_h));
    if (rnn->cell != WK_LSTM) return WICK_OK;
    all[2] = (int64_t)unit_count(rnn->weights);
    return read_state(cx, wk_items(rnn->state)[1], "the cell state", rnn->dtype, rank, sizes,
                      arithmetic, &out->first_c, &out->last_c);
}

static wick_status return_states(wick_ctx *cx, states s, wick_dtype dtype, wick_value *out) {
    WK_CHECK(wk_dense(cx, s.last_h, dtype, &s.last_h));
    wk_return(&out[0], s.last_h);
    if (!s.last_c) return WICK_OK;
    WK_CHECK(wk_dense(cx, s.last_c, dtype, &s.last_c));
    return wk_return(&out[1], s.last_c);
}

static void *element_at(const wk_tensor *tensor, size_t index) {
    return tensor ? (char *)wk_data(tensor) + index * wk_dtype_size(tensor->dtype) : NULL;
}

/* ---- Running ---- */

static wick_status run_layer(wick_ctx *cx, const wk_rnn *rnn, size_t layer, wk_steps steps,
                             const states *s, const wk_tensor *input, wk_tensor *output) {
    size_t directions = 1 + rnn->bidirectional, width = rnn->weights->hidden.depth;
    wk_sweep sweeps[2];
    for (size_t direction = 0; direction < directions; direction++) {
        size_t index = layer * directions + direction;
        size_t h = index * steps.batch * width, c = index * steps.batch * unit_count(rnn->weights);
        sweeps[direction] = (wk_sweep){.cell = rnn->cell,
                                       .weights = &rnn->weights[index],
                                       .steps = steps,
                                       .reverse = direction || rnn->reverse,
                                       .input = wk_data(input),
                                       .output = element_at(output, direction * width),
                                       .output_stride = directions * width,
                                       .first_h = element_at(s->first_h, h),
                                       .first_c = element_at(s->first_c, c),
                                       .last_h = element_at(s->last_h, h),
                                       .last_c = element_at(s->last_c, c)};
    }
    return wk_run_sweeps(cx, sweeps, directions);
}

static void drop_out(wick_ctx *cx, wk_tensor *tensor, double probability) {
    double kept = probability < 1 ? 1 / (1 - probability) : 0;
    void *data = wk_data(tensor);
    for (int64_t i = 0; i < tensor->numel; i++) {
        double factor = wk_random_chance(cx, probability) ? 0 : kept;
        if (tensor->dtype == WICK_C128)
            ((double _Complex *)data)[i] *= factor;
        else if (tensor->dtype == WICK_F64)
            ((double *)data)[i] *= factor;
        else
            ((float *)data)[i] *= (float)factor;
    }
}

/* In one direction a layer overwrites the one below it. In two, the layers take turns at `output`
 * and a spare, so that the last writes to `output`. */
static wick_status run_layers(wick_ctx *cx, const wk_rnn *rnn, wk_steps steps, const states *s,
                              wk_tensor *input, wk_tensor *output) {
    wk_tensor *spare = output;
    if (rnn->bidirectional && rnn->layers > 1)
        WK_CHECK(wk_empty(cx, output->dtype, output->rank, output->sizes, &spare));
    for (size_t layer = 0; layer < (size_t)rnn->layers; layer++) {
        wk_tensor *target = ((size_t)rnn->layers - layer) % 2 ? output : spare;
        if (layer > 0 && rnn->dropout > 0) drop_out(cx, input, rnn->dropout);
        WK_CHECK(run_layer(cx, rnn, layer, steps, s, input, target));
        input = target;
    }
    return WICK_OK;
}

wick_status wk_rnn_run(wick_ctx *cx, const wk_rnn *rnn, wick_value *out) {
    wk_steps steps;
    states s;
    WK_CHECK(read_steps(cx, rnn, &steps));
    WK_CHECK(check_layers(cx, rnn));
    WK_CHECK(wk_expect_dtype(cx, rnn->input, "input", rnn->dtype));
    WK_CHECK(read_states(cx, rnn, 3, steps.batch, &s));

    wk_tensor *input = (wk_tensor *)rnn->input, *output;
    if (rnn->batch_first) WK_CHECK(wk_transpose(cx, input, 0, 1, &input));
    WK_CHECK(wk_dense(cx, input, s.last_h->dtype, &input));
    int64_t sizes[] = {input->sizes[0], input->sizes[1], 0};
    sizes[input->rank - 1] = (int64_t)rnn->weights->hidden.depth * (1 + rnn->bidirectional);
    WK_CHECK(wk_empty(cx, input->dtype, input->rank, sizes, &output));
    if (steps.rows > 0) WK_CHECK(run_layers(cx, rnn, steps, &s, input, output));

    WK_CHECK(wk_dense(cx, output, rnn->dtype, &output));
    if (rnn->batch_first) WK_CHECK(wk_transpose(cx, output, 0, 1, &output));
    wk_return(&out[0], output);
    return return_states(cx, s, rnn->dtype, out + 1);
}

wick_status wk_rnn_run_cell(wick_ctx *cx, wk_rnn_cell cell, const wk_tensor *input,
                            wick_value state, wick_dtype dtype, const wk_rnn_weights *weights,
                            wick_value *out) {
    WK_CHECK(wk_expect_rank(cx, input, "input", 2));
    WK_CHECK(check_weights(cx, cell, weights, weights, (size_t)input->sizes[1]));
    WK_CHECK(wk_expect_dtype(cx, input, "input", dtype));
    const wk_rnn rnn = {cell, .state = state, .dtype = dtype, .weights = weights};
    size_t batch = (size_t)input->sizes[0];
    states s;
    wk_tensor *dense;
    WK_CHECK(read_states(cx, &rnn, 2, batch, &s));
    WK_CHECK(wk_dense(cx, input, s.last_h->dtype, &dense));
    if (batch > 0) WK_CHECK(run_layer(cx, &rnn, 0, (wk_steps){1, batch, batch}, &s, dense, NULL));
    return return_states(cx, s, dtype, out);
}
