/* The elementwise half of a recurrent step: from the two matrix products to the new state. */
#ifndef WK_KERNELS_GATES_H
#define WK_KERNELS_GATES_H

#include <stddef.h>

#include "base/cpu.h"

typedef enum wk_rnn_cell { WK_LSTM, WK_GRU, WK_RNN_TANH, WK_RNN_RELU } wk_rnn_cell;

enum { WK_MOST_GATES = 4 };

/* In PyTorch's order: input, forget, cell and output for an LSTM; reset, update and new for
 * a GRU. */
static inline size_t wk_gate_count(wk_rnn_cell cell) {
    return cell == WK_LSTM ? 4 : cell == WK_GRU ? 3 : 1;
}

/* Some of the hidden units of a batch. Strides count elements. */
typedef struct wk_gates {
    wk_rnn_cell cell;
    size_t rows, units;
    const void *from_input; /* [row][gate][unit], with its bias */
    void *from_hidden;      /* likewise; overwritten */
    size_t row_stride, gate_stride;
    const void *h; /* only a GRU reads it */
    void *next_h;
    void *c; /* an LSTM's, updated in place */
    size_t state_stride;
} wk_gates;

/* Call it with denormals flushed. */
typedef void wk_gates_fn(const wk_gates *gates);
extern wk_gates_fn *const wk_gates_f32[WK_ISA_COUNT];

#endif
