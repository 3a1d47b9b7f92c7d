/* A set whose dot product can't take 8-bit activations gets each as two halves, in two planes. */
#include "kernels/gemm_int8.h"

#include <math.h>

#include "kernels/simd/int8.h"

WK_INLINE int plane_count(const wk_int8_rows *rows) {
    return rows->full_range && !DOT_TAKES_8_BITS ? 2 : 1;
}

WK_INLINE uint32_t word_at(const uint8_t *p) {
    uint32_t word;
    memcpy(&word, p, sizeof word);
    return word;
}

WK_INLINE uint32_t sum_of_lanes(vu32 a) {
    uint32_t sum = 0;
    for (int i = 0; i < VF_LANES; i++) sum += a[i];
    return sum;
}

/* ---- Quantizing ---- */

WK_INT8_KERNEL_TABLE(wk_range_fn, range_int8);
wk_range WK_KERNEL(range_int8)(const float *numbers, size_t count) {
    vf32 low = vf_zero(), high = vf_zero();
    vu32 not_finite = {0};
    for (size_t i = 0; i < count; i += VF_LANES) {
        vf32 x = vf_load_up_to(numbers + i, count - i);
        low = vf_min(low, x);
        high = vf_max(high, x);
        not_finite |= (vu32)vf_abs(x * 0);
    }
    wk_range range = {0, 0};
    for (int i = 0; i < VF_LANES; i++) {
        if (not_finite[i]) return (wk_range){NAN, NAN};
        range = (wk_range){WK_MIN(range.low, low[i]), WK_MAX(range.high, high[i])};
    }
    return range;
}

/* a * b + c with one rounding, also where vf_fma has two: a tie must fall alike on every set. */
WK_INLINE vf32 fused(vf32 a, float b, float c) {
#ifdef WK_BUILD_SCALAR
    for (int i = 0; i < VF_LANES; i++) a[i] = (float)((double)a[i] * b + c);
    return a;
#else
    return vf_fma(a, vf_splat(b), vf_splat(c));
#endif
}

/* To the nearest integer from 0 to `greatest`. NaN gives one of them. */
WK_INLINE vu32 rounded(vf32 a, float greatest) {
    const float no_fraction = 0x1p23f;
    vf32 positive = vf_select(a > 0, a, vf_zero());
    return (vu32)(vf_min(positive, vf_splat(greatest)) + no_fraction) & 0xff;
}

static void encode_row(const float *a, wk_int8_rows rows, uint8_t *encoded) {
    size_t plane_size = wk_int8_plane_size(rows.depth);
    /* With a reduced range, 128 occurs when both the zero point and the greatest value round up. */
    float inverse = 1 / rows.scale, greatest = rows.full_range ? 255 : 128;
    vu32 sums = {0};
    for (size_t k = 0; k < rows.depth; k += VF_LANES) {
        vf32 x = vf_load_up_to(a + k, rows.depth - k);
        vu32 q = rounded(fused(x, inverse, (float)rows.zero_point), greatest);
        sums += q - (uint32_t)rows.zero_point;
        if (plane_count(&rows) == 2) {
            vi_store_bytes(encoded + plane_size + k, q / 2 - DOT_OFFSET);
            q -= q / 2;
        }
        vi_store_bytes(encoded + k, q - DOT_OFFSET);
    }
    uint32_t sum = sum_of_lanes(sums);
    memcpy(encoded + plane_size * (1 + rows.full_range), &sum, sizeof sum);
}

WK_INT8_KERNEL_TABLE(wk_encode_int8_fn, encode_int8);
void WK_KERNEL(encode_int8)(const float *a, const wk_int8_rows *rows) {
    size_t row_size = wk_int8_row_size(rows->depth, rows->full_range);
    for (size_t row = 0; row < rows->count; row++)
        encode_row(a + row * rows->depth, *rows, (uint8_t *)rows->encoded + row * row_size);
}

/* ---- Multiplying: a tile is a few rows by a few panels of the result, held in registers ---- */

enum {
    PANEL_VECTORS = WK_PANEL / VF_LANES,
    GROUP_SIZE = WK_PANEL * WK_INT8_GROUP,
    MAX_ROWS = VF_LANES == 8 ? 5 : 4,
    MAX_PANELS = VF_LANES > 4 ? 4 : 2,
    MAX_VECTORS = MAX_PANELS * PANEL_VECTORS
};

/* A tile has one panel, or as many as fill half of the registers with sums. */
WK_INLINE int widest_tile(int rows) {
    return WK_MAX(WK_MIN(VF_REGISTERS / 2 / PANEL_VECTORS / rows, MAX_PANELS), 1);
}

typedef vu32 tile_sums[MAX_ROWS][MAX_VECTORS];

/* Where a tile's operands start, and the bytes from one row, or panel, to the next. */
typedef struct tile {
    const uint8_t *a;
    const char *panels;
    size_t row_size, panel_size;
    size_t row, column;
} tile;

WK_INLINE const wk_int8_panel *panel_of(const tile *t, int vector) {
    return (const void *)(t->panels + vector / PANEL_VECTORS * t->panel_size);
}

WK_INLINE void add_plane(const tile *t, tile_sums sums, int rows, int vectors, const uint8_t *a,
                         size_t depth) {
    const char *group = t->panels + sizeof(wk_int8_panel);
    size_t row_size = t->row_size, panel_size = t->panel_size;
#pragma GCC unroll 2
    for (const uint8_t *end = a + depth; a < end; a += WK_INT8_GROUP, group += GROUP_SIZE) {
        vu32 weights[MAX_VECTORS];
        WK_UNROLL
        for (int v = 0; v < vectors; v++)
            weights[v] =
                vi_load(group + v / PANEL_VECTORS * panel_size + v % PANEL_VECTORS * sizeof(vu32));
        WK_UNROLL
        for (int r = 0; r < rows; r++) {
            uint32_t activations = word_at(a + r * row_size);
            WK_UNROLL
            for (int v = 0; v < vectors; v++)
                sums[r][v] = vi_dot(sums[r][v], activations, weights[v]);
        }
    }
}

/* Takes the zero points out of the sums, and scales them. */
WK_INLINE void finish_tile(const wk_int8_product *p, const tile *t, tile_sums sums, int rows,
                           int vectors) {
    uint32_t a_zero = (uint32_t)(p->a.zero_point - plane_count(&p->a) * DOT_OFFSET);
    size_t width = p->columns - t->column;
    size_t c_stride = p->c_stride;
    float a_scale = p->a.scale, *c = p->c + t->row * p->c_stride + t->column;
    WK_UNROLL
    for (int v = 0; v < vectors; v++) {
        const wk_int8_panel *panel = panel_of(t, v);
        size_t at = (size_t)v * VF_LANES, lane = at % WK_PANEL;
        bool may_be_short = v >= vectors - PANEL_VECTORS; /* only the last panel can be */
        if (may_be_short && at >= width) break;
        vu32 excess = vi_load(panel->weight_sum + lane) * a_zero;
        vu32 w_zero = vi_load(panel->zero_point + lane);
        vf32 scale = vf_load(panel->scale + lane) * a_scale, bias = vf_load(panel->bias + lane);
        WK_UNROLL
        for (int r = 0; r < rows; r++) {
            uint32_t row_sum = word_at(t->a + (r + 1) * t->row_size - WK_PANEL);
            vi32 sum = (vi32)(sums[r][v] - excess - row_sum * w_zero);
            vf_store_up_to(c + r * c_stride + at, vf_from_int(sum) * scale + bias,
                           may_be_short ? width - at : VF_LANES);
        }
    }
}

WK_INLINE void compute_tile(const wk_int8_product *p, const tile *t, int rows, int panels) {
    int vectors = panels * PANEL_VECTORS;
    tile_sums sums;
    WK_UNROLL
    for (int i = 0; i < rows * vectors; i++) sums[i / vectors][i % vectors] = (vu32){0};
    for (int plane = 0; plane < plane_count(&p->a); plane++)
        add_plane(t, sums, rows, vectors, t->a + plane * wk_int8_plane_size(p->a.depth),
                  p->a.depth);
    finish_tile(p, t, sums, rows, vectors);
}

static void dispatch_tile(const wk_int8_product *p, const tile *t, size_t rows, bool wide) {
    WK_UNROLL
    for (int r = 1; r <= MAX_ROWS; r++) {
        if (rows != (size_t)r) continue;
        if (widest_tile(r) > 1 && wide)
            compute_tile(p, t, r, widest_tile(r));
        else
            compute_tile(p, t, r, 1);
    }
}

WK_INT8_KERNEL_TABLE(wk_gemm_int8_fn, gemm_int8);
void WK_KERNEL(gemm_int8)(const wk_int8_product *p, size_t first_panel, size_t end_panel) {
    tile t = {.row_size = wk_int8_row_size(p->a.depth, p->a.full_range),
              .panel_size = wk_int8_panel_size(p->a.depth)};
    /* Where a last, shorter tile could be wider than the others, they have one panel, and so has
     * it. */
    size_t widest = (size_t)widest_tile((int)WK_MAX(WK_MIN(p->a.count, MAX_ROWS), 1));
    for (size_t left = end_panel - first_panel, panels; left > 0; left -= panels) {
        panels = left >= widest ? widest : 1;
        size_t panel = p->backward ? first_panel + left - panels : end_panel - left;
        t.panels = (const char *)p->packed + panel * t.panel_size;
        t.column = panel * WK_PANEL;
        for (t.row = 0; t.row < p->a.count; t.row += MAX_ROWS) {
            t.a = (const uint8_t *)p->a.encoded + t.row * t.row_size;
            dispatch_tile(p, &t, WK_MIN(p->a.count - t.row, MAX_ROWS), panels > 1);
        }
    }
}
