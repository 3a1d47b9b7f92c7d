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
    MAX_WIDTH = MAX_PANELS * WK_PANEL,
    MAX_VECTORS = MAX_PANELS * PANEL_VECTORS,
    TALL = 4,               /* rows */
    TURN = 4,               /* steps of depth */
    DEEP = 64,              /* steps of depth, which take about as long as a cache miss */
    RUN = 192,              /* steps of depth; see `in_runs` */
    DEPTH_BLOCK = 512,      /* a panel's slice stays in cache while the row tiles pass over it */
    BLOCK_FLOATS = 24 << 10 /* of `a`, which stay in the second-level cache for all the panels */
};

/* Where a tile's operands start, and what to do with `c` before and after. */
typedef struct tile {
    const float *a;
    const gemm_weight *weights;
    const float *bias;
    float *c;
    size_t a_stride, panel_stride, c_stride, depth;
    uintptr_t upcoming, upcoming_step; /* this tile's share of the next weights, to prefetch */
    bool accumulate, clamp;
    bool adds_run; /* to `c` at the end, where `accumulate` starts from it */
    float low, high;
} tile;

typedef vf32 tile_sums[MAX_ROWS][MAX_VECTORS];

/* With the rows outermost, Clang would turn one row into a memcpy, and keep its sums in memory. */
#define FOR_EACH_SUM(r, v)                                                                         \
    WK_UNROLL for (int v = 0; v < vectors; v++) WK_UNROLL for (int r = 0; r < rows; r++)

/* Adds step `k` of the depth. Whichever operand needs fewer registers is the one held in them. */
WK_INLINE void add_products(tile_sums sums, int rows, int vectors, const float *const *a, size_t k,
                            const gemm_weight *weights, size_t panel_stride) {
    vf32 left[MAX_ROWS], right[MAX_VECTORS];
    int outer = rows < vectors ? vectors : rows, inner = rows < vectors ? rows : vectors;
    WK_UNROLL
    for (int i = 0; i < outer; i++) {
        WK_UNROLL
        for (int j = 0; j < inner; j++) {
            int r = rows < vectors ? j : i, v = rows < vectors ? i : j;
            if (v == 0) left[r] = vf_splat(a[r][k]);
            if (r == 0)
                right[v] = load_weights(weights + v / PANEL_VECTORS * panel_stride +
                                        v % PANEL_VECTORS * VF_LANES);

            sums[r][v] = rows > 1 ? vf_fma_in_place(left[r], right[v], sums[r][v])
                                  : vf_fma(left[r], right[v], sums[r][v]);
        }
    }
}

WK_INLINE void prefetch_panels(uintptr_t first, int panels, size_t panel_stride) {
    WK_UNROLL
    for (int i = 0; i < panels; i++)
        __builtin_prefetch((const void *)(first + i * panel_stride * sizeof(gemm_weight)), 0, 2);
}

/* A tall tile is bound by arithmetic, and takes several steps a turn to leave the most of the
 * processor's front end to a thread that shares the core. */
WK_INLINE void add_depth(const tile *t, tile_sums sums, int rows, int vectors) {
    const gemm_weight *weights = t->weights;
    size_t panel_stride = t->panel_stride, rest = rows >= TALL ? t->depth % TURN : t->depth;
    uintptr_t upcoming = t->upcoming, upcoming_step = TURN * t->upcoming_step;
    int panels = vectors / PANEL_VECTORS;
    const float *a[MAX_ROWS];
    WK_UNROLL
    for (int r = 0; r < rows; r++) a[r] = t->a + r * t->a_stride;
    for (const float *end = a[0] + (t->depth - rest); a[0] != end; weights += TURN * WK_PANEL) {
        if (panels == 1 || upcoming_step)
            prefetch_panels(upcoming += upcoming_step, panels, panel_stride);
        WK_UNROLL
        for (size_t k = 0; k < TURN; k++)
            add_products(sums, rows, vectors, a, k, weights + k * WK_PANEL, panel_stride);
        WK_UNROLL
        for (int r = 0; r < rows; r++) {
            a[r] += TURN;
            __asm__(""
                    : "+r"(a[r])); /* or GCC keeps an offset for every row and step, and spills */
        }
    }
    for (size_t k = 0; k < rest; k++, weights += WK_PANEL)
        add_products(sums, rows, vectors, a, k, weights, panel_stride);
}

WK_INLINE void compute_tile(const tile *t, int rows, int vectors) {
    size_t c_stride = t->c_stride;
    float *c = t->c;
    tile_sums sums;
    FOR_EACH_SUM(r, v) sums[r][v] = vf_load(t->bias + v * VF_LANES);
    if (t->accumulate) {
        FOR_EACH_SUM(r, v) sums[r][v] += vf_load(c + r * c_stride + v * VF_LANES);
    }
    /* A large result is not in the cache, so it is fetched while the sums are taken. */
    if (rows >= TALL && t->depth >= DEEP) {
        FOR_EACH_SUM(r, v) {
            if (v % PANEL_VECTORS == 0) __builtin_prefetch(c + r * c_stride + v * VF_LANES);
        }
    }
    add_depth(t, sums, rows, vectors);
    if (t->adds_run) {
        FOR_EACH_SUM(r, v) sums[r][v] += vf_load(c + r * c_stride + v * VF_LANES);
    }
    if (t->clamp) {
        FOR_EACH_SUM(r, v) sums[r][v] = vf_clamp(sums[r][v], t->low, t->high);
    }
    FOR_EACH_SUM(r, v) vf_store(c + r * c_stride + v * VF_LANES, sums[r][v]);
}

typedef void tile_fn(const tile *t);
#define DEFINE_TILE(rows, panels)                                                                  \
    static void tile_##rows##x##panels(const tile *t) {                                            \
        compute_tile(t, rows, (panels)*PANEL_VECTORS);                                             \
    }
#define LIST_TILE(rows, panels) [(rows)-1][(panels)-1] = tile_##rows##x##panels,
TILES(DEFINE_TILE)
static tile_fn *const tiles[MAX_ROWS][MAX_PANELS] = {TILES(LIST_TILE)};

/* The next part of `left`, at most `most`. The last two parts are evened out, since a sliver of a
 * tile takes nearly as long as a whole one. */
WK_INLINE size_t next_part(size_t left, size_t most) {
    return left <= most ? left : left < 2 * most ? (left + 1) / 2 : most;
}

/* Copies `width` floats to a row of whole panels, and clears the rest. */
WK_INLINE void widen(float *to, const float *from, size_t width) {
    for (size_t i = 0; i < wk_panel_count(width) * WK_PANEL; i += VF_LANES)
        vf_store(to + i, i < width ? vf_load_up_to(from + i, width - i) : vf_zero());
}

/* A tile whose last panel has spare columns works on copies of `bias` and `c` that have
 * them too. */
static __attribute__((noinline)) void compute_edge(tile *t, size_t rows, size_t width) {
    float bias[MAX_WIDTH], sums[MAX_ROWS][MAX_WIDTH];
    float *c = t->c;
    const float *given_bias = t->bias;
    size_t c_stride = t->c_stride;
    widen(bias, given_bias, width);
    for (size_t r = 0; (t->accumulate || t->adds_run) && r < rows; r++)
        widen(sums[r], c + r * c_stride, width);
    t->bias = bias;
    t->c = sums[0];
    t->c_stride = MAX_WIDTH;
    tiles[rows - 1][wk_panel_count(width) - 1](t);
    t->bias = given_bias;
    t->c = c;
    t->c_stride = c_stride;
    for (size_t r = 0; r < rows; r++)
        for (size_t i = 0; i < width; i += VF_LANES)
            vf_store_up_to(c + r * c_stride + i, vf_load(sums[r] + i), width - i);
}

/* Only the first tile of rows waits for its weights. So all of them share the fetching of the next
 * panels' weights, by this many bytes of each panel for each step of depth. */
WK_INLINE size_t prefetch_step(size_t rows) {
    enum { MOST = 64 / TURN }; /* a cache line for each turn */
    if (rows <= MAX_ROWS) return 0;
    size_t tile_count = (rows + MAX_ROWS - 1) / MAX_ROWS;
    size_t step = (WK_PANEL * sizeof(gemm_weight) + tile_count - 1) / tile_count;
    return step < MOST ? step : MOST;
}

/* Adds `depth` steps, from step `k` on, to the rows [first_row, end_row). */
WK_INLINE void multiply_block(const wk_gemm *g, size_t k, size_t depth, size_t first_row,
                              size_t end_row, size_t first_panel, size_t end_panel) {
    static const float no_bias[MAX_WIDTH];
    tile t = {.a_stride = g->a_stride,
              .panel_stride = g->depth * WK_PANEL,
              .c_stride = g->c_stride,
              .depth = depth,
              .accumulate = k > 0 ? !g->in_runs : g->accumulate,
              .adds_run = k > 0 && g->in_runs,
              .clamp = g->clamp && k + depth == g->depth,
              .low = g->low,
              .high = g->high};
    size_t widest = widest_tile[next_part(end_row - first_row, MAX_ROWS) - 1];
    t.upcoming_step = prefetch_step(end_row - first_row);
    size_t stride = widest * t.panel_stride * sizeof(gemm_weight);
    for (size_t left = end_panel - first_panel, panels; left > 0; left -= panels) {
        panels = next_part(left, widest);
        size_t column = (g->backward ? first_panel + left - panels : end_panel - left) * WK_PANEL;
        t.weights = (const gemm_weight *)g->packed + column * g->depth + k * WK_PANEL;
        t.upcoming = g->backward ? (uintptr_t)t.weights - stride : (uintptr_t)t.weights + stride;
        t.bias = g->bias && k == 0 ? g->bias + column : no_bias;
        for (size_t row = first_row, rows; row < end_row; row += rows) {
            rows = next_part(end_row - row, MAX_ROWS);
            t.a = g->a + row * g->a_stride + k;
            t.c = g->c + row * g->c_stride + column;
            if (column + panels * WK_PANEL <= g->columns)
                tiles[rows - 1][panels - 1](&t);
            else
                compute_edge(&t, rows, g->columns - column);
            t.upcoming += t.upcoming_step * depth;
        }
    }
}

static __attribute__((noinline)) void multiply_in_blocks(const wk_gemm *g, size_t first_panel,
                                                         size_t end_panel) {
    for (size_t k = 0, depth; k < g->depth; k += depth) {
        depth = next_part(g->depth - k, g->in_runs ? RUN : DEPTH_BLOCK);
        for (size_t row = 0, rows; row < g->rows; row += rows) {
            rows = next_part(g->rows - row, BLOCK_FLOATS / depth / MAX_ROWS * MAX_ROWS);
            multiply_block(g, k, depth, row, row + rows, first_panel, end_panel);
        }
    }
}

WK_INLINE void multiply(const wk_gemm *g, size_t first_panel, size_t end_panel) {
    if (g->rows == 0) return;
    uint64_t mode = g->flushed ? 0 : wk_fp_flush_denormals();
    bool is_small =
        g->rows <= MAX_ROWS || (g->depth <= DEPTH_BLOCK && g->rows * g->depth <= BLOCK_FLOATS);
    if (is_small && (!g->in_runs || g->depth <= RUN))
        multiply_block(g, 0, g->depth, 0, g->rows, first_panel, end_panel);
    else
        multiply_in_blocks(g, first_panel, end_panel);
    if (!g->flushed) wk_fp_leave(mode);
}

#endif
