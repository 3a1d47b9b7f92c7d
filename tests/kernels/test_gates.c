#include "kernels/gates.h"
#include "ops/recurrent/rnn.h"
#include "support/kernels.h"

enum { ROWS = 2 };

static double *as_doubles(const float *x, size_t count) {
    double *wide = wk_test_bytes(count * sizeof *wide);
    for (size_t i = 0; i < count; i++) wide[i] = x[i];
    return wide;
}

static void check_states(const float *got, const double *want, size_t count, wk_isa isa) {
    for (size_t i = 0; i < count; i++)
        WK_CHECK_NEAR(got[i], want[i], 5e-7 * fmax(1, fabs(want[i])), "%s, %zu of %zu",
                      wk_isa_name(isa), i, count);
}

/* Compares with the float64 cell, whose own test is against PyTorch. */
static void check_cell(wk_isa isa, wk_rnn_cell cell, size_t units, float (*spread)(float)) {
    size_t gate_stride = units + 1, row_stride = wk_gate_count(cell) * gate_stride;
    size_t sums = ROWS * row_stride - 1, states = (ROWS - 1) * (units + 2) + units;
    float *from_input = wk_test_floats(sums);
    for (size_t i = 0; i < sums; i++) from_input[i] = spread(from_input[i]);
    wk_gates narrow = {.cell = cell,
                       .rows = ROWS,
                       .units = units,
                       .from_input = from_input,
                       .from_hidden = wk_test_floats(sums),
                       .row_stride = row_stride,
                       .gate_stride = gate_stride,
                       .h = wk_test_floats(states),
                       .next_h = wk_test_floats(states),
                       .c = wk_test_floats(states),
                       .state_stride = units + 2};
    wk_gates wide = narrow;
    wide.from_input = as_doubles(from_input, sums);
    wide.from_hidden = as_doubles(narrow.from_hidden, sums);
    wide.h = as_doubles(narrow.h, states);
    wide.next_h = as_doubles(narrow.next_h, states);
    wide.c = as_doubles(narrow.c, states);

    uint64_t mode = wk_fp_flush_denormals();
    wk_gates_f32[isa](&narrow);
    wk_fp_leave(mode);
    wk_rnn_f64.apply_gates(&wide);

    check_states(narrow.next_h, wide.next_h, states, isa);
    check_states(narrow.c, wide.c, states, isa);
    wk_test_free_buffers();
}

static float ordinary(float x) { return 6 * x; }

static float extreme(float x) {
    static const float scales[] = {1, 1, 1, 1, 30, 100, 1e4f, 1e38f, 1e-40f, INFINITY, NAN};
    return x * scales[wk_test_random() % (sizeof scales / sizeof *scales)];
}

WK_TEST(every_cell_matches_the_reference_at_every_tail) {
    WK_FOR_EACH_ISA(isa) {
        for (wk_rnn_cell cell = WK_LSTM; cell <= WK_RNN_RELU; cell++)
            for (size_t units = 1; units <= 40; units++) check_cell(isa, cell, units, ordinary);
    }
}

WK_TEST(gates_saturate_and_keep_nan) {
    WK_FOR_EACH_ISA(isa) {
        for (wk_rnn_cell cell = WK_LSTM; cell <= WK_RNN_RELU; cell++)
            check_cell(isa, cell, 5000, extreme);
    }
}

WK_TEST(a_closed_lstm_keeps_its_memory_exactly) {
    WK_FOR_EACH_ISA(isa) {
        float from_input[] = {-200, 200, 1, 0}, from_hidden[4] = {0}, c = 0.123f, h;
        wk_gates gates = {WK_LSTM, 1, 1, from_input, from_hidden, 4, 1, .next_h = &h, .c = &c};
        wk_gates_f32[isa](&gates);
        assert_true(c == 0.123f);
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(every_cell_matches_the_reference_at_every_tail),
        cmocka_unit_test(gates_saturate_and_keep_nan),
        cmocka_unit_test(a_closed_lstm_keeps_its_memory_exactly),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
