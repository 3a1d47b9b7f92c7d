#include "kernels/winograd.h"

#include "kernels/simd.h"

#define A WK_WINOGRAD_NEAR
#define B WK_WINOGRAD_FAR

WK_INLINE vf32 add_scaled(vf32 base, float factor, vf32 term) {
    return vf_fma(term, vf_splat(factor), base);
}

/* Each transform is of one line. A tile takes it down the columns, and then along the rows. */

WK_INLINE void transform_input(const vf32 *d, vf32 *out) {
    vf32 near_even = add_scaled(d[4], -B * B, d[2]), near_odd = add_scaled(d[3], -B * B, d[1]);
    vf32 far_even = add_scaled(d[4], -A * A, d[2]), far_odd = add_scaled(d[3], -A * A, d[1]);
    out[0] = add_scaled(near_even, -A * A, add_scaled(d[2], -B * B, d[0]));
    out[1] = add_scaled(near_even, A, near_odd);
    out[2] = add_scaled(near_even, -A, near_odd);
    out[3] = add_scaled(far_even, B, far_odd);
    out[4] = add_scaled(far_even, -B, far_odd);
    out[5] = add_scaled(add_scaled(d[5], -B * B, d[3]), -A * A, near_odd);
}

WK_INLINE void transform_filter(const vf32 *g, vf32 *out) {
    const float near = 2 * A * A * (A * A - B * B), far = 2 * B * B * (B * B - A * A);
    vf32 near_even = add_scaled(g[0], A * A, g[2]), far_even = add_scaled(g[0], B * B, g[2]);
    out[0] = g[0] / (A * A * B * B);
    out[1] = add_scaled(near_even, A, g[1]) / near;
    out[2] = add_scaled(near_even, -A, g[1]) / near;
    out[3] = add_scaled(far_even, B, g[1]) / far;
    out[4] = add_scaled(far_even, -B, g[1]) / far;
    out[5] = g[2];
}

WK_INLINE void transform_output(const vf32 *m, vf32 *out) {
    vf32 near_sum = m[1] + m[2], near_gap = m[1] - m[2], far_sum = m[3] + m[4],
         far_gap = m[3] - m[4];
    out[0] = m[0] + near_sum + far_sum;
    out[1] = add_scaled(near_gap * A, B, far_gap);
    out[2] = add_scaled(near_sum * (A * A), B * B, far_sum);
    out[3] = add_scaled(add_scaled(m[5], A * A * A, near_gap), B * B * B, far_gap);
}

/* For the lanes from `at` on of a square of `side` by `side` sources. */
WK_INLINE void to_points(void (*transform)(const vf32 *, vf32 *), int side,
                         const float *const *sources, size_t at, size_t lanes, float *points,
                         size_t stride) {
    vf32 columns[WK_TILE_IN][WK_TILE_IN], line[WK_TILE_IN], row[WK_TILE_IN];
    for (int x = 0; x < side; x++) {
        WK_UNROLL
        for (int y = 0; y < side; y++) line[y] = vf_load_up_to(sources[y * side + x] + at, lanes);
        transform(line, columns[x]);
    }
    for (size_t y = 0; y < WK_TILE_IN; y++) {
        WK_UNROLL
        for (int x = 0; x < side; x++) line[x] = columns[x][y];
        transform(line, row);
        WK_UNROLL
        for (size_t x = 0; x < WK_TILE_IN; x++)
            vf_store_up_to(points + (y * WK_TILE_IN + x) * stride + at, row[x], lanes);
    }
}

WK_KERNEL_TABLE(wk_tile_in_fn, winograd_in);
void WK_KERNEL(winograd_in)(const float *const *pixels, size_t channels, float *points,
                            size_t stride) {
    size_t at = 0;
    for (; channels - at >= VF_LANES; at += VF_LANES)
        to_points(transform_input, WK_TILE_IN, pixels, at, VF_LANES, points, stride);
    if (at < channels)
        to_points(transform_input, WK_TILE_IN, pixels, at, channels - at, points, stride);
}

WK_KERNEL_TABLE(wk_tile_filter_fn, winograd_filter);
void WK_KERNEL(winograd_filter)(const float *taps, size_t count, float *points, size_t stride) {
    const float *sources[9];
    for (size_t tap = 0; tap < 9; tap++) sources[tap] = taps + tap * count;
    for (size_t at = 0; at < count; at += VF_LANES)
        to_points(transform_filter, 3, sources, at, count - at, points, stride);
}

WK_INLINE void from_points(const float *points, size_t stride, const wk_tile_target *t, size_t at,
                           size_t lanes) {
    vf32 columns[WK_TILE_IN][WK_TILE_OUT], line[WK_TILE_IN], row[WK_TILE_OUT];
    vf32 bias = t->bias ? vf_load_up_to(t->bias + at, lanes) : vf_zero();
    for (size_t x = 0; x < WK_TILE_IN; x++) {
        WK_UNROLL
        for (size_t y = 0; y < WK_TILE_IN; y++)
            line[y] = vf_load_up_to(points + (y * WK_TILE_IN + x) * stride + at, lanes);
        transform_output(line, columns[x]);
    }
    for (size_t y = 0; y < t->rows; y++) {
        WK_UNROLL
        for (int x = 0; x < WK_TILE_IN; x++) line[x] = columns[x][y];
        transform_output(line, row);
        WK_UNROLL
        for (size_t x = 0; x < WK_TILE_OUT; x++) {
            if (x >= t->columns) break;
            size_t place = y * t->row_step + x * t->column_step + at;
            vf32 sum = row[x] + bias;
            if (t->residual) sum += vf_load_up_to(t->residual + place, lanes);
            vf_store_up_to(t->first + place, vf_clamp(sum, t->low, t->high), lanes);
        }
    }
}

WK_KERNEL_TABLE(wk_tile_out_fn, winograd_out);
void WK_KERNEL(winograd_out)(const float *points, size_t stride, const wk_tile_target *target) {
    const wk_tile_target t = *target; /* a copy, which the stores cannot change */
    size_t at = 0;
    for (; t.channels - at >= VF_LANES; at += VF_LANES)
        from_points(points, stride, &t, at, VF_LANES);
    if (at < t.channels) from_points(points, stride, &t, at, t.channels - at);
}
