#include "kernels/gates.h"

#include "kernels/vector_functions.h"

/* One row of wk_gates. */
typedef struct row {
    const float *from_input, *h;
    float *from_hidden, *next_h, *c;
    size_t gate_stride;
} row;

/* Each stage below handles `n` units from `i` on. A cell is cut into two stages so that the chains
 * of dependent instructions are short enough for the processor to overlap several. */

WK_INLINE vf32 gate_sum(row r, size_t gate, size_t i, size_t n) {
    size_t at = gate * r.gate_stride + i;
    return vf_load_up_to(r.from_input + at, n) + vf_load_up_to(r.from_hidden + at, n);
}

WK_INLINE void lstm_memory(row r, size_t i, size_t n) {
    vf32 input = vf_gate_sigmoid(gate_sum(r, 0, i, n));
    vf32 forget = vf_gate_sigmoid(gate_sum(r, 1, i, n));
    vf32 candidate = vf_tanh(gate_sum(r, 2, i, n));
    vf_store_up_to(r.c + i, vf_fma(forget, vf_load_up_to(r.c + i, n), input * candidate), n);
}

WK_INLINE void lstm_output(row r, size_t i, size_t n) {
    vf32 output = vf_gate_sigmoid(gate_sum(r, 3, i, n));
    vf_store_up_to(r.next_h + i, output * vf_tanh(vf_load_up_to(r.c + i, n)), n);
}

WK_INLINE void gru_gates(row r, size_t i, size_t n) {
    vf32 reset = vf_gate_sigmoid(gate_sum(r, 0, i, n));
    vf32 update = vf_gate_sigmoid(gate_sum(r, 1, i, n));
    float *candidate = r.from_hidden + 2 * r.gate_stride + i;
    vf_store_up_to(candidate, reset * vf_load_up_to(candidate, n), n);
    vf_store_up_to(r.from_hidden + i, update, n);
}

WK_INLINE void gru_output(row r, size_t i, size_t n) {
    vf32 candidate = vf_tanh(gate_sum(r, 2, i, n)), update = vf_load_up_to(r.from_hidden + i, n);
    vf32 h = vf_load_up_to(r.h + i, n);
    vf_store_up_to(r.next_h + i, vf_fma(h - candidate, update, candidate), n);
}

WK_INLINE void tanh_output(row r, size_t i, size_t n) {
    vf_store_up_to(r.next_h + i, vf_tanh(gate_sum(r, 0, i, n)), n);
}

WK_INLINE void relu_output(row r, size_t i, size_t n) {
    vf_store_up_to(r.next_h + i, vf_max(vf_zero(), gate_sum(r, 0, i, n)), n);
}

#define OVER_UNITS(stage)                                                                          \
    do {                                                                                           \
        size_t i = 0;                                                                              \
        for (; units - i >= VF_LANES; i += VF_LANES) stage(r, i, VF_LANES);                        \
        if (i < units) stage(r, i, units % VF_LANES);                                              \
    } while (0)

WK_KERNEL_TABLE(wk_gates_fn, gates_f32);
void WK_KERNEL(gates_f32)(const wk_gates *gates) {
    size_t units = gates->units;
    for (size_t index = 0; index < gates->rows; index++) {
        size_t sums = index * gates->row_stride, state = index * gates->state_stride;
        row r = {.from_input = (const float *)gates->from_input + sums,
                 .from_hidden = (float *)gates->from_hidden + sums,
                 .next_h = (float *)gates->next_h + state,
                 .gate_stride = gates->gate_stride};
        switch (gates->cell) {
        case WK_LSTM:
            r.c = (float *)gates->c + state;
            OVER_UNITS(lstm_memory);
            OVER_UNITS(lstm_output);
            break;
        case WK_GRU:
            r.h = (const float *)gates->h + state;
            OVER_UNITS(gru_gates);
            OVER_UNITS(gru_output);
            break;
        case WK_RNN_TANH: OVER_UNITS(tanh_output); break;
        case WK_RNN_RELU: OVER_UNITS(relu_output); break;
        }
    }
}
