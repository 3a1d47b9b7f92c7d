#include "kernels/window.h"

#include <math.h>

#include "kernels/simd.h"

enum { NEIGHBOURS = 4 };
enum { WIDE = 4 }; /* vectors of channels summed together, to hide the latency of a multiply-add */

/* The taps of one result that lie within the image, as offsets in floats. */
typedef struct patch {
    size_t rows, columns;
    size_t input, input_row_step, input_step, pixel_step; /* the last is to the next result's */
    size_t weights, weights_row_step, weights_step;
} patch;

/* Neighbours that have the same taps are summed together, and share the loads of the weights. */
WK_INLINE void filter_channels(const wk_depthwise *d, const patch *p, int pixels, size_t channel,
                               int vectors, size_t lanes, float *out) {
    vf32 sums[NEIGHBOURS][WIDE];
    WK_UNROLL
    for (int v = 0; v < vectors; v++) {
        vf32 bias = d->bias ? vf_load_up_to(d->bias + channel + v * VF_LANES, lanes) : vf_zero();
        WK_UNROLL
        for (int i = 0; i < pixels; i++) sums[i][v] = bias;
    }
    for (size_t row = 0; row < p->rows; row++) {
        size_t at = p->input + row * p->input_row_step + channel;
        size_t tap = p->weights + row * p->weights_row_step + channel;
        for (size_t left = p->columns; left > 0;
             left--, at += p->input_step, tap += p->weights_step) {
            WK_UNROLL
            for (int v = 0; v < vectors; v++) {
                vf32 weight = vf_load_up_to(d->weights + tap + v * VF_LANES, lanes);
                WK_UNROLL
                for (int i = 0; i < pixels; i++)
                    sums[i][v] = vf_fma(
                        vf_load_up_to(d->input + at + i * p->pixel_step + v * VF_LANES, lanes),
                        weight, sums[i][v]);
            }
        }
    }
    WK_UNROLL
    for (int i = 0; i < pixels * vectors; i++)
        vf_store_up_to(out + i / vectors * d->channels + channel + i % vectors * VF_LANES,
                       vf_clamp(sums[i / vectors][i % vectors], d->low, d->high), lanes);
}

WK_INLINE void filter_pixels(const wk_depthwise *d, const patch *p, int pixels, float *out) {
    int vectors = pixels > 1 ? 2 : WIDE;
    size_t channel = 0, step = (size_t)vectors * VF_LANES;
    for (; d->channels - channel >= step; channel += step)
        filter_channels(d, p, pixels, channel, vectors, VF_LANES, out);
    for (; d->channels - channel >= VF_LANES; channel += VF_LANES)
        filter_channels(d, p, pixels, channel, 1, VF_LANES, out);
    if (channel < d->channels)
        filter_channels(d, p, pixels, channel, 1, d->channels - channel, out);
}

static bool is_interior(const wk_axis *axis, int64_t position) {
    wk_taps taps = wk_axis_taps(axis, position);
    return taps.end - taps.first == axis->kernel;
}

WK_KERNEL_TABLE(wk_depthwise_fn, depthwise_f32);
void WK_KERNEL(depthwise_f32)(const wk_depthwise *depthwise, int64_t row, float *out) {
    uint64_t mode = wk_fp_flush_denormals();
    const wk_depthwise d = *depthwise; /* a copy, which the stores below cannot change */
    size_t channels = d.channels, line = (size_t)d.x.input * channels;
    wk_taps down = wk_axis_taps(&d.y, row);
    patch p = {.rows = (size_t)(down.end - down.first),
               .input_row_step = (size_t)d.y.dilation * line,
               .input_step = (size_t)d.x.dilation * channels,
               .pixel_step = (size_t)d.x.stride * channels,
               .weights_row_step = (size_t)d.x.kernel * channels,
               .weights_step = channels};
    size_t top = (size_t)down.origin * line + (size_t)down.first * p.input_row_step;
    for (int64_t x = 0; x < d.x.output;) {
        wk_taps across = wk_axis_taps(&d.x, x);
        p.columns = (size_t)(across.end - across.first);
        p.input = top + (size_t)across.origin * channels + (size_t)across.first * p.input_step;
        p.weights = (size_t)down.first * p.weights_row_step + (size_t)across.first * channels;
        bool together =
            d.x.output - x >= NEIGHBOURS && !across.first && is_interior(&d.x, x + NEIGHBOURS - 1);
        if (together)
            filter_pixels(&d, &p, NEIGHBOURS, out + (size_t)x * channels);
        else
            filter_pixels(&d, &p, 1, out + (size_t)x * channels);
        x += together ? NEIGHBOURS : 1;
    }
    wk_fp_leave(mode);
}

WK_INLINE void pool_channels(const wk_pixel_box *box, bool mean, float divisor, size_t channel,
                             int vectors, size_t lanes, float *out) {
    vf32 results[WIDE];
    WK_UNROLL
    for (int v = 0; v < vectors; v++) results[v] = vf_splat(mean ? 0 : -INFINITY);
    for (size_t z = 0; z < box->counts[0]; z++) {
        for (size_t y = 0; y < box->counts[1]; y++) {
            const float *line = box->first + z * box->steps[0] + y * box->steps[1] + channel;
            for (size_t x = 0; x < box->counts[2]; x++) {
                WK_UNROLL
                for (int v = 0; v < vectors; v++) {
                    vf32 next = vf_load_up_to(line + x * box->steps[2] + v * VF_LANES, lanes);
                    results[v] = mean ? results[v] + next
                                      : vf_select(next <= INFINITY, vf_max(next, results[v]), next);
                }
            }
        }
    }
    WK_UNROLL
    for (int v = 0; v < vectors; v++)
        vf_store_up_to(out + channel + v * VF_LANES, mean ? results[v] / divisor : results[v],
                       lanes);
}

WK_INLINE void pool(const wk_pixel_box *box, bool mean, float divisor, float *out) {
    size_t channel = 0, channels = box->channels;
    for (; channels - channel >= WIDE * VF_LANES; channel += WIDE * VF_LANES)
        pool_channels(box, mean, divisor, channel, WIDE, VF_LANES, out);
    for (; channel < channels; channel += VF_LANES)
        pool_channels(box, mean, divisor, channel, 1, channels - channel, out);
}

WK_KERNEL_TABLE(wk_pool_fn, pool_max_f32);
void WK_KERNEL(pool_max_f32)(const wk_pixel_box *box, float divisor, float *out) {
    pool(box, false, divisor, out);
}

WK_KERNEL_TABLE(wk_pool_fn, pool_mean_f32);
void WK_KERNEL(pool_mean_f32)(const wk_pixel_box *box, float divisor, float *out) {
    pool(box, true, divisor, out);
}
