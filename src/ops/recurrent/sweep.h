/* One layer over all its steps, on memory whose sizes have been checked. */
#ifndef WK_OPS_SWEEP_H
#define WK_OPS_SWEEP_H

#include "ops/recurrent/batch_sizes.h"
#include "ops/recurrent/rnn.h"

/* One direction. Elements are of the weights' format's dtype. */
typedef struct wk_sweep {
    wk_rnn_cell cell;
    const wk_rnn_weights *weights;
    wk_steps steps; /* with at least one row */
    bool reverse;
    const void *input;
    void *output; /* NULL if unwanted. With a single direction, it may be the input */
    size_t output_stride;
    const void *first_h, *first_c;
    void *last_h, *last_c;
} wk_sweep;

/* Runs one direction, or two of the same sizes. */
wick_status wk_run_sweeps(wick_ctx *cx, const wk_sweep *sweeps, size_t count);

#endif
