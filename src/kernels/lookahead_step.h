/* The step of lookahead.h, for a source that has defined gemm_weight and load_weights. */
#ifndef WK_KERNELS_LOOKAHEAD_STEP_H
#define WK_KERNELS_LOOKAHEAD_STEP_H

#include "kernels/lookahead.h"
#include "kernels/simd.h"

enum {
    PANEL_VECTORS = WK_PANEL / VF_LANES,
    /* How many gates' sums, for two steps, the registers hold. */
    GATES_AT_ONCE = VF_REGISTERS * 3 / 8 / PANEL_VECTORS,
    MAX_VECTORS = WK_MOST_GATES * PANEL_VECTORS
};

wk_gates_fn WK_KERNEL(gates_f32);

/* Terms of one panel's sums, in the order that they are added. */
typedef struct terms {
    const gemm_weight *weights; /* of the first gate that is being summed */
    size_t gate_stride;
    const float *h, *next_h; /* of all units */
    ptrdiff_t unit, step;    /* whose term comes first, and which way the others lie */
    size_t shared, count;    /* how many are of this thread's units, and in all */
} terms;

typedef vf32 sums[MAX_VECTORS];
#define FOR_EACH_VECTOR(v) WK_UNROLL for (int v = 0; v < vectors; v++)

/* Adds the terms [from, to) to `now`; with `next`, it adds those of the new state to that. */
WK_INLINE void add_terms(terms t, size_t from, size_t to, int vectors, sums now, sums next) {
    const gemm_weight *weights = t.weights + from * WK_PANEL, *end = t.weights + to * WK_PANEL;
    for (ptrdiff_t k = t.unit + (ptrdiff_t)from * t.step; weights < end;
         weights += WK_PANEL, k += t.step) {
        vf32 h = vf_splat(t.h[k]), next_h = next ? vf_splat(t.next_h[k]) : h;
        FOR_EACH_VECTOR(v) {
            vf32 weight = load_weights(weights + v / PANEL_VECTORS * t.gate_stride +
                                       v % PANEL_VECTORS * VF_LANES);
            if (next) next[v] = vf_fma_in_place(next_h, weight, next[v]);
            now[v] = next ? vf_fma_in_place(h, weight, now[v]) : vf_fma(h, weight, now[v]);
        }
    }
}

/* The terms of the units on one side of the panel [unit, end). */
WK_INLINE terms side_of(const wk_lookahead *s, size_t gate, size_t unit, size_t end, bool above) {
    size_t gate_stride = wk_lookahead_count(1, s->hidden);
    size_t offset = wk_lookahead_offset(s->hidden, unit, above) + (end - unit) * WK_PANEL;
    return (terms){.weights = (const gemm_weight *)s->packed + gate * gate_stride + offset,
                   .gate_stride = gate_stride,
                   .h = (const float *)s->gates.h - s->first,
                   .next_h = (const float *)s->gates.next_h - s->first,
                   .unit = above ? (ptrdiff_t)end : (ptrdiff_t)unit - 1,
                   .step = above ? 1 : -1,
                   .shared = above ? s->first + s->gates.units - end : unit - s->first,
                   .count = above ? s->hidden - end : unit};
}

/* Stores the sums of the units [unit, end), for `vectors` worth of gates from `gate` on. A sum is
 * made of three chains: the panel's own units, those behind it and those in front of it. */
WK_INLINE void sum_panel(const wk_lookahead *s, size_t gate, size_t unit, size_t end, int vectors,
                         bool backward) {
    terms behind = side_of(s, gate, unit, end, backward), own = behind;
    terms in_front = side_of(s, gate, unit, end, !backward);
    own.weights -= (end - unit) * WK_PANEL;
    own.unit = (ptrdiff_t)unit;
    own.step = 1;
    float *ahead = s->ahead + unit * WK_MOST_GATES + gate * WK_PANEL;
    sums of_own, of_behind, of_in_front, next;

    FOR_EACH_VECTOR(v) of_own[v] = of_behind[v] = next[v] = vf_zero();
    add_terms(own, 0, end - unit, vectors, of_own, NULL);
    add_terms(behind, 0, behind.shared, vectors, of_behind, next);
    FOR_EACH_VECTOR(v) {
        of_in_front[v] = s->primed ? vf_load(ahead + v * VF_LANES) : vf_zero();
        vf_store(ahead + v * VF_LANES, next[v]);
    }
    add_terms(behind, behind.shared, behind.count, vectors, of_behind, NULL);
    add_terms(in_front, s->primed ? in_front.shared : 0, in_front.count, vectors, of_in_front,
              NULL);

    FOR_EACH_VECTOR(v) {
        size_t g = gate + v / PANEL_VECTORS, at = unit + v % PANEL_VECTORS * VF_LANES;
        if (at >= end) continue;
        vf32 bias = s->bias ? vf_load_up_to(s->bias + g * s->hidden + at, end - at) : vf_zero();
        vf_store_up_to((float *)s->gates.from_hidden + g * s->gates.gate_stride + at - s->first,
                       (of_behind[v] + of_in_front[v]) + (of_own[v] + bias), end - at);
    }
}

WK_INLINE void take_step(const wk_lookahead *s, int gates, bool backward) {
    int together = GATES_AT_ONCE >= gates ? gates : GATES_AT_ONCE >= 2 && gates == 4 ? 2 : 1;
    size_t panels = wk_panel_count(s->gates.units);
    wk_gates part = s->gates;
    for (size_t i = 0; i < panels; i++) {
        size_t at = (backward ? panels - 1 - i : i) * WK_PANEL;
        part.units = s->gates.units - at < WK_PANEL ? s->gates.units - at : WK_PANEL;
        for (int gate = 0; gate < gates; gate += together)
            sum_panel(s, (size_t)gate, s->first + at, s->first + at + part.units,
                      together * PANEL_VECTORS, backward);
        part.from_input = (const float *)s->gates.from_input + at;
        part.from_hidden = (float *)s->gates.from_hidden + at;
        part.h = (const float *)s->gates.h + at;
        part.next_h = (float *)s->gates.next_h + at;
        if (part.c) part.c = (float *)s->gates.c + at;
        WK_KERNEL(gates_f32)(&part);
    }
}

WK_INLINE void look_ahead(const wk_lookahead *s) {
    if (s->gates.cell == WK_LSTM)
        s->backward ? take_step(s, 4, true) : take_step(s, 4, false);
    else
        s->backward ? take_step(s, 3, true) : take_step(s, 3, false);
}

#endif
