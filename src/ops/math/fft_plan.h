/* The transform of one line, planned once: by KISS FFT, or in float64 by wick's own code. */
#ifndef WK_OPS_MATH_FFT_PLAN_H
#define WK_OPS_MATH_FFT_PLAN_H

#include "ops/math/fft.h"

/* The start of a box that also holds its tables and buffers. It owns nothing else. */
typedef struct wk_fft_plan {
    wk_box box;
    size_t length; /* even, for a transform from or to reals */
    wk_transform transform;
    wick_dtype precision; /* float32 or float64 */
    void *input;          /* room for `length` complex numbers */
    /* Gives the unscaled result, which lasts until the next run. It may overwrite the input. */
    void *(*run)(const struct wk_fft_plan *plan);
} wk_fft_plan;

/* The length of the complex transform that does the work: reals are taken two at a time. */
static inline size_t wk_fft_points(size_t length, wk_transform transform) {
    return transform == WK_FROM_REAL || transform == WK_TO_REAL ? length / 2 : length;
}

/* Leaves `*out` alone if the build lacks KISS FFT, or if that would allocate as it runs. */
wick_status wk_fft_plan_kiss(wick_ctx *cx, size_t length, wk_transform transform, wick_value *out);
/* For any length, in O(n log n). */
wick_status wk_fft_plan_float64(wick_ctx *cx, size_t length, wk_transform transform,
                                wick_value *out);

#endif
