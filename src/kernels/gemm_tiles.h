/* The matrix product, for a source that has defined gemm_weight and load_weights.
 *
 * A tile is a few rows by a few panels of the result, held in registers. With few rows it spans
 * more panels, so that enough independent sums hide the latency of a multiply-add. */
#ifndef WK_KERNELS_GEMM_TILES_H
#define WK_KERNELS_GEMM_TILES_H

#include "kernels/gemm.h"
#include "kernels/simd.h"

#define PANEL_VECTORS (WK_PANEL / VF_LANES)

/* TILES lists every (rows, panels), and widest_tile gives the most panels for each row count. */
// clang-format off
#define UP_TO_1(X, rows) X(rows, 1)
#define UP_TO_2(X, rows) UP_TO_1(X, rows) X(rows, 2)
#define UP_TO_3(X, rows) UP_TO_2(X, rows) X(rows, 3)
#define UP_TO_4(X, rows) UP_TO_3(X, rows) X(rows, 4)
#define UP_TO_6(X, rows) UP_TO_4(X, rows) X(rows, 5) X(rows, 6)
#define UP_TO_8(X, rows) UP_TO_6(X, rows) X(rows, 7) X(rows, 8)
#if VF_LANES == 16
#define TILES(X) UP_TO_8(X, 1) UP_TO_4(X, 2) UP_TO_4(X, 3) UP_TO_4(X, 4) UP_TO_4(X, 5) UP_TO_4(X, 6)
enum { MAX_ROWS = 6, MAX_PANELS = 8 };
static const unsigned char widest_tile[MAX_ROWS] = {8, 4, 4, 4, 4, 4};
#elif VF_REGISTERS * VF_LANES == 128
#define TILES(X) UP_TO_6(X, 1) UP_TO_3(X, 2) UP_TO_2(X, 3) UP_TO_1(X, 4) UP_TO_1(X, 5) UP_TO_1(X, 6)
enum { MAX_ROWS = 6, MAX_PANELS = 6 };
static const unsigned char widest_tile[MAX_ROWS] = {6, 3, 2, 1, 1, 1};
#else
#define TILES(X) UP_TO_2(X, 1) UP_TO_1(X, 2) UP_TO_1(X, 3)
enum { MAX_ROWS = 3, MAX_PANELS = 2 };
static const unsigned char widest_tile[MAX_ROWS] = {2, 1, 1};
#endif
// clang-format on

enum {
    MAX_VECTORS = MAX_PANELS * PANEL_VECTORS,
    DEPTH_BLOCK = 1024,     /* a panel's slice stays in cache while the row tiles pass over it */
    BLOCK_FLOATS = 48 << 10 /* of `a`, which stay in the second-level cache for all the panels */
};

/* A slice of the depth, and what to do with `c` before and after it. */
typedef struct pass {
    const wk_gemm *gemm;
    size_t first, depth;
    const float *bias;
    bool accumulate, clamp;
} pass;

typedef vf32 tile_sums[MAX_ROWS][MAX_VECTORS];

/* The lanes of vector `v` that lie within `width` columns. Only the last panel can be short. */
WK_INLINE size_t lanes_of(int v, int vectors, size_t width) {
    size_t before = (size_t)v * VF_LANES;
    if (v < vectors - PANEL_VECTORS) return VF_LANES;
    return width > before ? width - before : 0;
}

WK_INLINE void start_sums(const pass *p, tile_sums sums, int rows, int vectors, size_t row,
                          size_t column) {
    const wk_gemm *g = p->gemm;
    WK_UNROLL
    for (int v = 0; v < vectors; v++) {
        size_t lanes = lanes_of(v, vectors, g->columns - column), at = column + v * VF_LANES;
        vf32 bias = p->bias && lanes ? vf_load_up_to(p->bias + at, lanes) : vf_zero();
        WK_UNROLL
        for (int r = 0; r < rows; r++) sums[r][v] = bias;
        if (!p->accumulate || !lanes) continue;
        WK_UNROLL
        for (int r = 0; r < rows; r++)
            sums[r][v] += vf_load_up_to(g->c + (row + r) * g->c_stride + at, lanes);
    }
}

WK_INLINE void store_sums(const pass *p, tile_sums sums, int rows, int vectors, size_t row,
                          size_t column) {
    const wk_gemm *g = p->gemm;
    size_t width = g->columns - column, stride = g->c_stride;
    float *c = g->c + row * stride + column, low = g->low, high = g->high;
    WK_UNROLL
    for (int v = 0; v < vectors; v++) {
        size_t lanes = lanes_of(v, vectors, width);
        if (!lanes) break;
        if (p->clamp) {
            WK_UNROLL
            for (int r = 0; r < rows; r++) sums[r][v] = vf_clamp(sums[r][v], low, high);
        }
        WK_UNROLL
        for (int r = 0; r < rows; r++)
            vf_store_up_to(c + r * stride + v * VF_LANES, sums[r][v], lanes);
    }
}

/* Adds one step of depth. Whichever operand needs fewer registers is the one held in them. */
WK_INLINE void add_products(tile_sums sums, int rows, int vectors, const float *a, size_t a_stride,
                            const gemm_weight *weights, size_t panel_stride) {
    vf32 left[MAX_ROWS], right[MAX_VECTORS];
    int outer = rows < vectors ? vectors : rows, inner = rows < vectors ? rows : vectors;
    WK_UNROLL
    for (int i = 0; i < outer; i++) {
        WK_UNROLL
        for (int j = 0; j < inner; j++) {
            int r = rows < vectors ? j : i, v = rows < vectors ? i : j;
            if (v == 0) left[r] = vf_splat(a[r * a_stride]);
            if (r == 0)
                right[v] = load_weights(weights + v / PANEL_VECTORS * panel_stride +
                                        v % PANEL_VECTORS * VF_LANES);
            sums[r][v] = vf_fma(left[r], right[v], sums[r][v]);
        }
    }
}

WK_INLINE void compute_tile(const pass *p, int rows, int panels, size_t row, size_t panel) {
    const wk_gemm *g = p->gemm;
    int vectors = panels * PANEL_VECTORS;
    size_t a_stride = g->a_stride, panel_stride = g->depth * WK_PANEL;
    const float *a = g->a + row * a_stride + p->first;
    const gemm_weight *weights =
        (const gemm_weight *)g->packed + panel * panel_stride + p->first * WK_PANEL;
    tile_sums sums;
    start_sums(p, sums, rows, vectors, row, panel * WK_PANEL);
    for (const float *end = a + p->depth; a < end; a++, weights += WK_PANEL)
        add_products(sums, rows, vectors, a, a_stride, weights, panel_stride);
    store_sums(p, sums, rows, vectors, row, panel * WK_PANEL);
}

typedef void tile_fn(const pass *p, size_t row, size_t panel);
#define DEFINE_TILE(rows, panels)                                                                  \
    static void tile_##rows##x##panels(const pass *p, size_t row, size_t panel) {                  \
        compute_tile(p, rows, panels, row, panel);                                                 \
    }
#define LIST_TILE(rows, panels) [(rows)-1][(panels)-1] = tile_##rows##x##panels,
TILES(DEFINE_TILE)
static tile_fn *const tiles[MAX_ROWS][MAX_PANELS] = {TILES(LIST_TILE)};

/* The next part of `left`, at most `most`. The last two parts are evened out, since a sliver of a
 * tile takes nearly as long as a whole one. */
WK_INLINE size_t next_part(size_t left, size_t most) {
    return left <= most ? left : left < 2 * most ? (left + 1) / 2 : most;
}

static void multiply_block(const pass *p, size_t first_row, size_t end_row, size_t first_panel,
                           size_t end_panel) {
    size_t widest = widest_tile[next_part(end_row - first_row, MAX_ROWS) - 1];
    for (size_t left = end_panel - first_panel, panels; left > 0; left -= panels) {
        panels = next_part(left, widest);
        size_t panel = p->gemm->backward ? first_panel + left - panels : end_panel - left;
        for (size_t row = first_row, rows; row < end_row; row += rows) {
            rows = next_part(end_row - row, MAX_ROWS);
            tiles[rows - 1][panels - 1](p, row, panel);
        }
    }
}

static void multiply(const wk_gemm *g, size_t first_panel, size_t end_panel) {
    uint64_t mode = wk_fp_flush_denormals();
    pass p = {.gemm = g, .bias = g->bias, .accumulate = g->accumulate};
    do {
        p.depth = next_part(g->depth - p.first, DEPTH_BLOCK);
        p.clamp = g->clamp && p.first + p.depth == g->depth;
        size_t block = g->rows * p.depth <= BLOCK_FLOATS
                           ? g->rows
                           : BLOCK_FLOATS / p.depth / MAX_ROWS * MAX_ROWS;
        for (size_t row = 0, rows; row < g->rows; row += rows) {
            rows = next_part(g->rows - row, block);
            multiply_block(&p, row, row + rows, first_panel, end_panel);
        }
        p.first += p.depth;
        p.bias = NULL;
        p.accumulate = true;
    } while (p.first < g->depth);
    wk_fp_leave(mode);
}

#endif
