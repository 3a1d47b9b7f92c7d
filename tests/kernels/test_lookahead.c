#include <string.h>

#include "kernels/lookahead.h"
#include "support/kernels.h"
#include "value/dtype.h"

enum { STEPS = 4 };

typedef struct layer {
    wk_rnn_cell cell;
    size_t hidden, columns;
    float *weights, *bias, *from_input, *first_state; /* the state is h, and then c */
    void *packed;
    bool half;
} layer;

static layer random_layer(wk_rnn_cell cell, size_t hidden, bool half) {
    size_t gates = wk_gate_count(cell), columns = gates * hidden;
    layer l = {cell, hidden, columns, wk_test_floats(columns * hidden), .half = half};
    l.bias = hidden % 3 ? wk_test_floats(columns) : NULL;
    l.from_input = wk_test_floats(STEPS * columns);
    l.first_state = wk_test_floats(2 * hidden);
    l.packed = wk_test_bytes(wk_lookahead_count(gates, hidden) * (half ? 2 : 4));
    uint16_t *halves = wk_test_bytes(columns * hidden * 2);
    for (size_t i = 0; i < columns * hidden; i++) {
        halves[i] = wk_half_from_float(l.weights[i] / sqrtf((float)hidden));
        l.weights[i] = wk_half_to_float(halves[i]);
    }
    if (half)
        wk_pack_lookahead_f16(halves, gates, hidden, l.packed);
    else
        wk_pack_lookahead_f32(l.weights, gates, hidden, l.packed);
    return l;
}

static void plain_step(const layer *l, const wk_gates *gates) {
    for (size_t column = 0; column < l->columns; column++) {
        double sum = l->bias ? l->bias[column] : 0;
        for (size_t k = 0; k < l->hidden; k++)
            sum += (double)l->weights[column * l->hidden + k] * ((const float *)gates->h)[k];
        ((float *)gates->from_hidden)[column] = (float)sum;
    }
    wk_gates_f32[WK_ISA_SCALAR](gates);
}

static void step_of_share(wk_isa isa, const layer *l, wk_lookahead step, size_t first, size_t end) {
    wk_gates *g = &step.gates;
    g->from_input = (const float *)g->from_input + first;
    g->from_hidden = (float *)g->from_hidden + first;
    g->h = (const float *)g->h + first;
    g->next_h = (float *)g->next_h + first;
    g->c = (float *)g->c + first;
    g->units = end - first;
    step.first = first;
    (l->half ? wk_lookahead_f16 : wk_lookahead_f32)[isa](&step);
}

/* Gives the last state. The kernel takes `share` units at a time; with 0 it is not used. */
static const float *run(wk_isa isa, const layer *l, size_t share, bool backward) {
    size_t n = l->hidden;
    float *state = memcpy(wk_test_floats(2 * n), l->first_state, 2 * n * sizeof *state);
    wk_lookahead step = {.gates = {l->cell, 1, n, .from_hidden = wk_test_floats(l->columns),
                                   .gate_stride = n, .h = state, .next_h = wk_test_floats(n),
                                   .c = state + n},
                         .hidden = n,
                         .packed = l->packed,
                         .bias = l->bias,
                         .ahead = wk_test_floats(wk_panel_count(n) * WK_PANEL * WK_MOST_GATES)};
    for (size_t t = 0; t < STEPS; t++, backward = !backward) {
        step.gates.from_input = l->from_input + t * l->columns;
        step.backward = backward;
        step.primed = t > 0;
        if (!share) plain_step(l, &step.gates);
        for (size_t first = 0; share && first < n; first += share)
            step_of_share(isa, l, step, first, WK_MIN(first + share, n));
        memcpy(state, step.gates.next_h, n * sizeof *state);
    }
    return state;
}

static void check_layer(wk_rnn_cell cell, size_t hidden, bool half) {
    layer l = random_layer(cell, hidden, half);
    const float *want = run(WK_ISA_SCALAR, &l, 0, false);
    WK_FOR_EACH_ISA(isa) {
        const float *got = run(isa, &l, hidden, false);
        for (size_t i = 0; i < 2 * hidden; i++)
            WK_CHECK_NEAR(got[i], want[i], 2e-6, "%s, %zu of %zu", wk_isa_name(isa), i, hidden);
        assert_memory_equal(run(isa, &l, hidden, true), got, 2 * hidden * sizeof *got);
        for (size_t share = WK_PANEL; share < hidden; share += WK_PANEL)
            assert_memory_equal(run(isa, &l, share, false), got, 2 * hidden * sizeof *got);
    }
    wk_test_free_buffers();
}

WK_TEST(steps_match_the_reference_with_the_same_bits_in_any_direction_and_shares) {
    for (size_t hidden = 1; hidden <= 83; hidden += hidden < 33 ? 1 : 5) {
        for (int half = 0; half < 2; half++) {
            check_layer(WK_LSTM, hidden, half);
            check_layer(WK_GRU, hidden, half);
        }
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(steps_match_the_reference_with_the_same_bits_in_any_direction_and_shares),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
