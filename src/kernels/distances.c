#include "kernels/distances.h"

#include "kernels/simd.h"

enum { VECTORS = WK_PANEL / VF_LANES, TILE_ROWS = VECTORS > 2 ? 2 : 4 };

WK_INLINE void measure_tile(const wk_distances *task, size_t row, size_t rows, size_t column,
                            bool euclidean) {
    const float *a = task->a + row * task->depth, *panel = task->packed + column * task->depth;
    vf32 sums[TILE_ROWS][VECTORS] = {0};
    for (size_t k = 0; k < task->depth; k++, panel += WK_PANEL) {
        WK_UNROLL
        for (size_t r = 0; r < rows; r++) {
            WK_UNROLL
            for (size_t v = 0; v < VECTORS; v++) {
                vf32 gap = vf_load(panel + v * VF_LANES) - a[r * task->depth + k];
                sums[r][v] = euclidean ? vf_fma(gap, gap, sums[r][v]) : sums[r][v] + vf_abs(gap);
            }
        }
    }
    WK_UNROLL
    for (size_t r = 0; r < rows; r++) {
        WK_UNROLL
        for (size_t v = 0; v < VECTORS; v++) {
            size_t at = column + v * VF_LANES;
            if (at < task->columns)
                vf_store_up_to(task->c + (row + r) * task->columns + at,
                               euclidean ? vf_sqrt(sums[r][v]) : sums[r][v], task->columns - at);
        }
    }
}

WK_INLINE void measure_all(const wk_distances *task, bool euclidean) {
    for (size_t column = 0; column < task->columns; column += WK_PANEL) {
        size_t row = 0;
        for (; task->rows - row >= TILE_ROWS; row += TILE_ROWS)
            measure_tile(task, row, TILE_ROWS, column, euclidean);
        for (; row < task->rows; row++) measure_tile(task, row, 1, column, euclidean);
    }
}

WK_KERNEL_TABLE(wk_distances_fn, distances_f32);
void WK_KERNEL(distances_f32)(const wk_distances *task) {
    if (task->euclidean)
        measure_all(task, true);
    else
        measure_all(task, false);
}
