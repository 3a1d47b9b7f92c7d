/* The sliding windows of convolution and pooling, in up to three dimensions. */
#ifndef WK_LAYERS_WINDOW_H
#define WK_LAYERS_WINDOW_H

#include "kernels/window.h"
#include "ops/layers/support.h"

enum { WK_Z, WK_Y, WK_X, WK_AXES };

/* A window of fewer dimensions has leading axes of length 1. */
typedef struct wk_window {
    int rank;
    wk_axis axes[WK_AXES];
} wk_window;

/* The axis of spatial dimension `dim`. */
static inline wk_axis *wk_window_axis(wk_window *window, int dim) {
    return &window->axes[WK_AXES - window->rank + dim];
}

/* Each array has `rank` numbers. NULL stands for 1, or for no padding. */
typedef struct wk_window_shape {
    int rank;
    const int64_t *input, *kernel, *stride, *padding, *dilation;
    const int64_t *end_padding; /* NULL if it is the same as `padding` */
    bool ceil_mode;             /* a last window may overhang the padding */
} wk_window_shape;

/* Checks the numbers, and sets all but the output lengths. */
wick_status wk_window_describe(wick_ctx *cx, const wk_window_shape *shape, wk_window *out);
/* The same with the output lengths, each at least 1. */
wick_status wk_window_slide(wick_ctx *cx, const wk_window_shape *shape, wk_window *out);

static inline size_t wk_window_inputs(const wk_window *w) {
    return (size_t)w->axes[WK_Z].input * (size_t)w->axes[WK_Y].input * (size_t)w->axes[WK_X].input;
}
static inline size_t wk_window_outputs(const wk_window *w) {
    return (size_t)w->axes[WK_Z].output * (size_t)w->axes[WK_Y].output *
           (size_t)w->axes[WK_X].output;
}
static inline size_t wk_window_taps(const wk_window *w) {
    return (size_t)w->axes[WK_Z].kernel * (size_t)w->axes[WK_Y].kernel *
           (size_t)w->axes[WK_X].kernel;
}

/* A batch of images with their channels last, as the left factor of a convolution: a row holds
 * what the window covers at one position, tap by tap. */
typedef struct wk_patches {
    const wk_window *window;
    const char *images; /* the first channel to take */
    size_t pixel_size;  /* bytes from one pixel to the next */
    size_t tap_size;    /* bytes to take of each */
    int fill;           /* the byte that stands for padding */
} wk_patches;

/* Writes the rows of `count` positions from `first` on, counted through the whole batch, `pitch`
 * bytes apart. */
void wk_patches_gather(const wk_patches *patches, size_t first, size_t count, char *rows,
                       size_t pitch);
/* The pixels from one row to the next if all `count` rows of the batch can be read in place, and
 * otherwise 0. */
size_t wk_patches_in_place(const wk_patches *patches, size_t count);

#endif
