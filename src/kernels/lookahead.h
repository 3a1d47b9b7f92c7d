/* A recurrent step of a single sequence that reads only half of the hidden weights.
 *
 * With one sequence, a step is bound by reading its weights. This one finishes the hidden units a
 * panel at a time, so when it reads the weights that lead from the units behind it, it knows both
 * their old and their new state, and takes the products for the next step too. That step walks the
 * other way. It already has the sums over the units in front of it, and reads only the other
 * triangle of the weights, again for two steps at once.
 *
 * A sum's terms are always added in the same order, so its bits depend neither on the direction,
 * nor on what was computed ahead, nor on how threads divide the units. */
#ifndef WK_KERNELS_LOOKAHEAD_H
#define WK_KERNELS_LOOKAHEAD_H

#include "kernels/gates.h"
#include "kernels/gemm.h"

/* The packed weights lie in the order that steps read them. Each gate has the panels' lower sides,
 * first panel first, and then their upper sides, last panel first. A side is the weights from the
 * panel's own units, and then those from the units below or above it, nearest first. */
static inline size_t wk_lookahead_count(size_t gates, size_t hidden) {
    return gates * (wk_panel_count(hidden) + 1) * hidden * WK_PANEL;
}

/* Where, within a gate, a side of the panel that starts at `unit` lies. */
static inline size_t wk_lookahead_offset(size_t hidden, size_t unit, bool above) {
    size_t panel = unit / WK_PANEL, lower = unit * (panel + 1) / 2;
    return WK_PANEL * (above ? (wk_panel_count(hidden) - panel) * hidden + lower : lower);
}

/* From row-major weights of sizes [gates * hidden, hidden]. */
void wk_pack_lookahead_f32(const float *weights, size_t gates, size_t hidden, float *packed);
void wk_pack_lookahead_f16(const uint16_t *weights, size_t gates, size_t hidden, uint16_t *packed);

typedef struct wk_lookahead {
    wk_gates gates; /* of one row of an LSTM or a GRU, from the unit `first` on */
    size_t first;   /* a multiple of WK_PANEL */
    size_t hidden;  /* units in all; `gates.h` points into the state of them all */
    const void *packed;
    const float *bias; /* [gate][hidden], or NULL */
    float *ahead;  /* kept between steps: WK_MOST_GATES * WK_PANEL floats for each panel of units */
    bool backward; /* the opposite of the last step's */
    bool primed;   /* false in the first step */
} wk_lookahead;

/* Call it with denormals flushed. */
typedef void wk_lookahead_fn(const wk_lookahead *step);
extern wk_lookahead_fn *const wk_lookahead_f32[WK_ISA_COUNT], *const wk_lookahead_f16[WK_ISA_COUNT];

#endif
