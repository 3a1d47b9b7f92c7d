/* Layers too large for a recorded case. The reference is the float64 path, which such cases pin to
 * PyTorch. */
#include "ops/recurrent/rnn.h"
#include "support/context.h"
#include "support/kernels.h"

typedef struct layer {
    const char *overload;
    wk_rnn_cell cell;
    int64_t features, hidden, steps, batch, layers, directions;
    int64_t projection; /* or 0 */
    bool packed;
    double dropout;
} layer;

typedef struct results {
    wick_value items[3];
    size_t count;
} results;

/* The same for every call with these sizes, whatever the dtype. */
static wick_value patterned(wick_ctx *cx, wick_dtype dtype, double scale, int rank,
                            const int64_t *sizes) {
    wk_tensor *t;
    WK_ASSERT_OK(wk_empty(cx, WICK_F32, rank, sizes, &t));
    uint32_t state = (uint32_t)t->numel;
    for (int64_t i = 0; i < t->numel; i++) {
        state = state * 1664525 + 1013904223;
        ((float *)wk_data(t))[i] = (float)(scale * (state * 0x1p-31 - 1));
    }
    WK_ASSERT_OK(wk_dense(cx, t, dtype, &t));
    return wk_value_of(t);
}

static wick_value temporary_list(wick_ctx *cx, size_t count, const wick_value *items) {
    wick_value list;
    WK_ASSERT_OK(wk_list_new(cx, count, items, &list));
    WK_ASSERT_OK(wk_temporary(cx, list));
    return list;
}

static int64_t width_of(const layer *l) { return l->projection ? l->projection : l->hidden; }

static wick_value parameters_of(wick_ctx *cx, const layer *l, wick_dtype dtype) {
    wick_value items[32];
    size_t count = 0;
    int64_t columns = (int64_t)wk_gate_count(l->cell) * l->hidden, width = width_of(l);
    for (int64_t i = 0; i < l->layers * l->directions; i++) {
        int64_t features = i < l->directions ? l->features : l->directions * width;
        double scale = (1 + 0.1 * (double)i) / sqrt((double)l->hidden);
        items[count++] = patterned(cx, dtype, scale, 2, (int64_t[]){columns, features});
        items[count++] = patterned(cx, dtype, -scale, 2, (int64_t[]){columns, width});
        items[count++] = patterned(cx, dtype, scale, 1, &columns);
        items[count++] = patterned(cx, dtype, 0.3, 1, &columns);
        if (l->projection)
            items[count++] = patterned(cx, dtype, scale, 2, (int64_t[]){width, l->hidden});
    }
    return temporary_list(cx, count, items);
}

static wick_value state_of(wick_ctx *cx, const layer *l, wick_dtype dtype) {
    int64_t sets = l->layers * l->directions;
    wick_value both[] = {patterned(cx, dtype, 1, 3, (int64_t[]){sets, l->batch, width_of(l)}),
                         patterned(cx, dtype, -2, 3, (int64_t[]){sets, l->batch, l->hidden})};
    return l->cell == WK_LSTM ? temporary_list(cx, 2, both) : both[0];
}

/* Sets the input, and for a packed one the batch sizes. Returns how many that is. */
static size_t set_input(wick_ctx *cx, const layer *l, wick_dtype dtype, wick_value *arg) {
    if (!l->packed) {
        arg[0] = patterned(cx, dtype, 1, 3, (int64_t[]){l->steps, l->batch, l->features});
        return 1;
    }
    wk_tensor *sizes;
    int64_t rows = 0;
    WK_ASSERT_OK(wk_empty(cx, WICK_I64, 1, &l->steps, &sizes));
    for (int64_t t = 0; t < l->steps; t++)
        rows += ((int64_t *)wk_data(sizes))[t] = l->batch - t * l->batch / l->steps;
    arg[0] = patterned(cx, dtype, 1, 2, (int64_t[]){rows, l->features});
    arg[1] = wk_value_of(sizes);
    return 2;
}

static results run(wick_ctx *cx, const layer *l, wick_dtype dtype) {
    wick_value arg[9];
    size_t count = set_input(cx, l, dtype, arg);
    arg[count++] = state_of(cx, l, dtype);
    arg[count++] = parameters_of(cx, l, dtype);
    arg[count++] = wk_bool(true);
    arg[count++] = wk_int(l->layers);
    arg[count++] = wk_float(l->dropout);
    arg[count++] = wk_bool(true);
    arg[count++] = wk_bool(l->directions == 2);
    if (!l->packed) arg[count++] = wk_bool(false);
    results r = {.count = 2 + (l->cell == WK_LSTM)};
    WK_ASSERT_OK(wk_test_operator(cx, l->overload, count, arg, r.items));
    return r;
}

/* With `exactly`, both are float32; otherwise `want` is float64. */
static void compare(results got, results want, bool exactly) {
    for (size_t i = 0; i < got.count; i++) {
        const wk_tensor *a = wk_as_tensor(got.items[i]), *b = wk_as_tensor(want.items[i]);
        assert_true(wk_same_sizes(a, b));
        if (exactly) assert_memory_equal(wk_data(a), wk_data(b), (size_t)a->numel * sizeof(float));
        for (int64_t at = 0; !exactly && at < a->numel; at++)
            WK_CHECK_NEAR(((float *)wk_data(a))[at], ((double *)wk_data(b))[at], 5e-6,
                          "result %zu, element %" PRId64, i, at);
    }
}

WK_TEST(results_are_right_and_do_not_depend_on_the_threads) {
    static const layer layers[] = {
        {"aten::lstm.input", WK_LSTM, 9, 131, 5, 1, 2, 1},
        {"aten::lstm.input", WK_LSTM, 3, 176, 200, 1, 1, 1},
        {"aten::gru.input", WK_GRU, 3, 217, 4, 1, 1, 2},
        {"aten::gru.input", WK_GRU, 5, 65, 3, 1, 2, 1},
        {"aten::lstm.input", WK_LSTM, 7, 17, 2, 200, 1, 1},
        {"aten::lstm.input", WK_LSTM, 200, 8, 210, 1, 1, 2},
        {"aten::lstm.data", WK_LSTM, 5, 70, 20, 23, 2, 2, .projection = 37, .packed = true},
        {"aten::gru.input", WK_GRU, 33, 100, 1, 7, 2, 2},
        {"aten::gru.data", WK_GRU, 3, 48, 30, 17, 1, 2, .packed = true},
        {"aten::rnn_tanh.input", WK_RNN_TANH, 4, 97, 4, 11, 3, 1},
        {"aten::rnn_relu.input", WK_RNN_RELU, 4, 97, 3, 11, 1, 2},
    };
    for (const layer *l = layers; l < layers + WK_COUNT(layers); l++) {
        wick_ctx *cx = wk_test_context();
        results exact = run(cx, l, WICK_F64);
        WK_FOR_EACH_ISA(isa) {
            cx->isa = isa;
            WK_ASSERT_OK(wick_set_option(cx, WICK_THREADS, 1));
            results alone = run(cx, l, WICK_F32);
            compare(alone, exact, false);
            /* Without a team, the work is divided as it would be on a machine of that
             * many cores. */
            for (cx->threads = 3; cx->threads <= 5; cx->threads += 2)
                compare(run(cx, l, WICK_F32), alone, true);
            WK_ASSERT_OK(wick_set_option(cx, WICK_THREADS, 4));
            compare(run(cx, l, WICK_F32), alone, true);
        }
        WK_ASSERT_OK(wick_set_option(cx, WICK_THREADS, 1));
        wk_test_context_end(cx);
    }
}

static float first_output(results r) { return *(float *)wk_data(wk_as_tensor(r.items[0])); }

WK_TEST(dropout_follows_the_seed) {
    const layer l = {"aten::gru.input", WK_GRU, 3, 40, 4, 2, 2, 1, .dropout = 0.5};
    wick_ctx *cx = wk_test_context();
    WK_ASSERT_OK(wick_set_option(cx, WICK_SEED, 7));
    results first = run(cx, &l, WICK_F32);
    assert_true(first_output(run(cx, &l, WICK_F32)) != first_output(first));
    WK_ASSERT_OK(wick_set_option(cx, WICK_SEED, 7));
    compare(run(cx, &l, WICK_F32), first, true);
    wk_test_context_end(cx);
}

static size_t memory_for(int64_t steps) {
    const layer l = {"aten::lstm.input", WK_LSTM, 1, 16, steps, 1, 3, 1};
    wk_test_heap heap = {0};
    wick_ctx *cx = wk_test_context_on(&heap);
    run(cx, &l, WICK_F32);
    size_t bytes = heap.bytes;
    wk_test_context_end(cx);
    return bytes;
}

WK_TEST(a_longer_sequence_needs_memory_only_for_its_input_and_output) {
    enum { SHORT = 1000, LONG = 10 * SHORT, STEP_BYTES = (1 + 16) * sizeof(float) };
    /* The pool rounds a block up by at most a quarter. */
    assert_in_range(memory_for(LONG) - memory_for(SHORT), 0, LONG * STEP_BYTES * 5 / 4);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(results_are_right_and_do_not_depend_on_the_threads),
        cmocka_unit_test(dropout_follows_the_seed),
        cmocka_unit_test(a_longer_sequence_needs_memory_only_for_its_input_and_output),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
