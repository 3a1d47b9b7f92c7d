/* Matrix products against weights that were packed once.
 *
 * The packed form is the same on every instruction set: panels of WK_PANEL output columns, each a
 * dense [depth][WK_PANEL] array, the last one filled up with zeros. Every output is summed in order
 * of depth, so its bits depend neither on the other rows nor on how the panels are divided. */
#ifndef WK_KERNELS_GEMM_H
#define WK_KERNELS_GEMM_H

#include <stddef.h>

#include "base/cpu.h"

enum { WK_PANEL = 16 };

static inline size_t wk_panel_count(size_t columns) { return (columns + WK_PANEL - 1) / WK_PANEL; }

/* The elements, floats or halves, in a packed matrix. Align it to 64 bytes, for speed. */
static inline size_t wk_packed_count(size_t columns, size_t depth) {
    return wk_panel_count(columns) * WK_PANEL * depth;
}

/* Packs the matrix whose element (column, k) is weights[column * column_stride + k * depth_stride].
 * For the weight of a Linear layer, the strides are (depth, 1). */
void wk_pack_f32(const float *weights, size_t columns, size_t depth, size_t column_stride,
                 size_t depth_stride, float *packed);
/* The same for the bits of IEEE half floats. */
void wk_pack_f16(const uint16_t *weights, size_t columns, size_t depth, size_t column_stride,
                 size_t depth_stride, uint16_t *packed);

/* c[rows][columns] = clamp((c +) bias + a[rows][depth] * weights). Denormals count as zero. */
typedef struct wk_gemm {
    size_t rows, columns, depth;
    const float *a;
    size_t a_stride; /* in floats, from row to row; rows may overlap, as a convolution's do */
    const void *packed;
    const float *bias; /* [columns], or NULL */
    float *c;
    size_t c_stride;
    bool accumulate;
    bool clamp; /* to [low, high]; NaN stays NaN */
    float low, high;
    /* Sums short runs of the depth apart, which lessens the rounding error of a deep product. */
    bool in_runs;
    bool backward; /* a hint to start at the last panel, which the previous pass left in cache */
    bool flushed;  /* the caller has called wk_fp_flush_denormals, which saves doing it again */
} wk_gemm;

/* Computes the columns of the panels [first_panel, end_panel). */
typedef void wk_gemm_fn(const wk_gemm *gemm, size_t first_panel, size_t end_panel);
extern wk_gemm_fn *const wk_gemm_f32[WK_ISA_COUNT];
extern wk_gemm_fn *const wk_gemm_f16[WK_ISA_COUNT]; /* half weights, float arithmetic */

#endif
