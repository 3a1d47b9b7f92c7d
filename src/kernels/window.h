/* A window that slides over an image whose channels are adjacent in memory. */
#ifndef WK_KERNELS_WINDOW_H
#define WK_KERNELS_WINDOW_H

#include <stddef.h>

#include "base/cpu.h"

/* One dimension of it. Tap k of position p meets the input at
 * p * stride - padding + k * dilation, which never overflows. */
typedef struct wk_axis {
    int64_t input, output; /* the lengths */
    int64_t kernel, stride, dilation;
    int64_t padding; /* before the input; what follows it shows in `output` */
} wk_axis;

/* The taps [first, end) lie within the input; tap 0 would be at `origin`. */
typedef struct wk_taps {
    int64_t origin, first, end;
} wk_taps;

static inline int64_t wk_taps_within(const wk_axis *axis, int64_t distance) {
    if (distance <= 0) return 0;
    int64_t count = axis->dilation == 1 ? distance : (distance - 1) / axis->dilation + 1;
    return count < axis->kernel ? count : axis->kernel;
}

static inline wk_taps wk_axis_taps(const wk_axis *axis, int64_t position) {
    int64_t origin = position * axis->stride - axis->padding;
    return (wk_taps){origin, wk_taps_within(axis, -origin),
                     wk_taps_within(axis, axis->input - origin)};
}

/* One image of a convolution in which every channel has a filter of its own. */
typedef struct wk_depthwise {
    wk_axis y, x;
    size_t channels;
    const float *input;   /* [y][x][channels] */
    const float *weights; /* [y.kernel][x.kernel][channels] */
    const float *bias;    /* [channels], or NULL */
    float low, high;      /* results are clamped to these; NaN stays NaN */
} wk_depthwise;

/* Computes one row of the result, [x.output][channels]. Denormals count as zero. */
typedef void wk_depthwise_fn(const wk_depthwise *depthwise, int64_t row, float *out);
extern wk_depthwise_fn *const wk_depthwise_f32[WK_ISA_COUNT];

/* A box of pixels. Steps are in floats. */
typedef struct wk_pixel_box {
    const float *first;
    size_t counts[3], steps[3];
    size_t channels;
} wk_pixel_box;

/* Each channel's largest value, which is NaN if any is; or its sum, over `divisor`. */
typedef void wk_pool_fn(const wk_pixel_box *box, float divisor, float *out);
extern wk_pool_fn *const wk_pool_max_f32[WK_ISA_COUNT], *const wk_pool_mean_f32[WK_ISA_COUNT];

#endif
