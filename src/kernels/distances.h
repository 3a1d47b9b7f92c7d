/* Distances between all pairs from two sets of points. They are summed from the differences, which
 * stays exact for near points, where a product of matrices would cancel. */
#ifndef WK_KERNELS_DISTANCES_H
#define WK_KERNELS_DISTANCES_H

#include "kernels/gemm.h"

/* From a[rows][depth] to the `columns` points that wk_pack_f32 packed, into c[rows][columns]. */
typedef struct wk_distances {
    size_t rows, columns, depth;
    const float *a, *packed;
    float *c;
    bool euclidean; /* or else the sum of the absolute differences */
} wk_distances;

typedef void wk_distances_fn(const wk_distances *task);
extern wk_distances_fn *const wk_distances_f32[WK_ISA_COUNT];

#endif
