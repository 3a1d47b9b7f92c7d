#include "kernels/gates.h"

#include "kernels/vector_functions.h"

#define LOG2_E 1.44269504f

/* 2^(x * factor) + offset, for a power from -126 to 127. A step waits for this, so it is a few
 * operations shorter than vf_exp_plus; the gates that it gives are within 3e-7. */
WK_INLINE vf32 power_plus(vf32 x, float factor, float offset) {
    /* (2^f - 1) / f, |f| <= 1/2 */
    static const float slope[] = {0.00132675804f, 0.00966922233f, 0.0555069676f, 0.240222908f,
                                  0.693147038f};
    const float rounder = 0x1.8p23f + 127; /* leaves a biased exponent in the low bits */
    vf32 shifted = vf_fma(x, vf_splat(factor), vf_splat(rounder));
    vf32 f = vf_fma(x, vf_splat(factor), rounder - shifted);
    vf32 scale = (vf32)((vu32)shifted << 23);
    return vf_fma(VF_POLYNOMIAL(f, slope), f * scale, scale + offset);
}

/* 1 / sigmoid(x). The bounds are where a float sigmoid reaches 0 and 1. */
WK_INLINE vf32 sigmoid_divisor(vf32 x) { return power_plus(vf_clamp(x, -88, 20), -LOG2_E, 1); }

/* tanh(x) / divisor, in one division. */
WK_INLINE vf32 tanh_over(vf32 x, vf32 divisor) {
    vf32 grown = power_plus(vf_clamp(x, -10, 10), 2 * LOG2_E, -1);
    return grown / ((grown + 2.0f) * divisor);
}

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
    vf32 added = tanh_over(gate_sum(r, 2, i, n), sigmoid_divisor(gate_sum(r, 0, i, n)));
    vf32 kept = vf_load_up_to(r.c + i, n) / sigmoid_divisor(gate_sum(r, 1, i, n));
    vf_store_up_to(r.c + i, kept + added, n);
}

WK_INLINE void lstm_output(row r, size_t i, size_t n) {
    vf32 divisor = sigmoid_divisor(gate_sum(r, 3, i, n));
    vf_store_up_to(r.next_h + i, tanh_over(vf_load_up_to(r.c + i, n), divisor), n);
}

WK_INLINE void gru_reset(row r, size_t i, size_t n) {
    float *candidate = r.from_hidden + 2 * r.gate_stride + i;
    vf_store_up_to(candidate, vf_load_up_to(candidate, n) / sigmoid_divisor(gate_sum(r, 0, i, n)),
                   n);
}

WK_INLINE void gru_output(row r, size_t i, size_t n) {
    vf32 update = 1.0f / sigmoid_divisor(gate_sum(r, 1, i, n));
    vf32 candidate = tanh_over(gate_sum(r, 2, i, n), vf_splat(1));
    vf_store_up_to(r.next_h + i, vf_fma(vf_load_up_to(r.h + i, n) - candidate, update, candidate),
                   n);
}

WK_INLINE void tanh_output(row r, size_t i, size_t n) {
    vf_store_up_to(r.next_h + i, tanh_over(gate_sum(r, 0, i, n), vf_splat(1)), n);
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
            OVER_UNITS(gru_reset);
            OVER_UNITS(gru_output);
            break;
        case WK_RNN_TANH: OVER_UNITS(tanh_output); break;
        case WK_RNN_RELU: OVER_UNITS(relu_output); break;
        }
    }
}
