/* Winograd's F(4x4, 3x3): a tile of 4 by 4 results of a 3 by 3 convolution takes 36 products where
 * it would take 144. Tiles and filters are transformed, multiplied point by point with a sum over
 * the channels, which is 36 matrix products, and transformed back.
 *
 * The polynomials are evaluated at 0, at plus and minus these two, and at infinity. They lose fewer
 * bits than the usual 1 and 2. */
#ifndef WK_KERNELS_WINOGRAD_H
#define WK_KERNELS_WINOGRAD_H

#include <stddef.h>

#include "base/cpu.h"

#define WK_WINOGRAD_NEAR 0.625f
#define WK_WINOGRAD_FAR 1.5f

enum { WK_TILE_OUT = 4, WK_TILE_IN = 6, WK_TILE_POINTS = WK_TILE_IN * WK_TILE_IN };

/* From the channels of a tile's pixels, row by row, to `points`, one every `stride` floats. */
typedef void wk_tile_in_fn(const float *const *pixels, size_t channels, float *points,
                           size_t stride);
extern wk_tile_in_fn *const wk_winograd_in[WK_ISA_COUNT];

/* Where the part of a tile goes that lies within the result. Steps are in floats. */
typedef struct wk_tile_target {
    float *first;
    const float *residual; /* to add, laid out alike; or NULL */
    size_t rows, columns, row_step, column_step;
    size_t channels;
    const float *bias; /* or NULL */
    float low, high;
} wk_tile_target;

typedef void wk_tile_out_fn(const float *points, size_t stride, const wk_tile_target *target);
extern wk_tile_out_fn *const wk_winograd_out[WK_ISA_COUNT];

/* Transforms `count` filters side by side: from [9][count] to `points`, as above. */
typedef void wk_tile_filter_fn(const float *taps, size_t count, float *points, size_t stride);
extern wk_tile_filter_fn *const wk_winograd_filter[WK_ISA_COUNT];

#endif
