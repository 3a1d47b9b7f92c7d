#include "kernels/window.h"
#include "support/kernels.h"

enum { MOST_CHANNELS = 7 * 16 + 1 }; /* every mix of wide, double, single and partial vectors */

static double filtered(const wk_depthwise *d, int64_t row, int64_t column, size_t channel) {
    double sum = d->bias ? d->bias[channel] : 0;
    for (int64_t i = 0; i < d->y.kernel; i++) {
        for (int64_t k = 0; k < d->x.kernel; k++) {
            int64_t y = row * d->y.stride - d->y.padding + i * d->y.dilation;
            int64_t x = column * d->x.stride - d->x.padding + k * d->x.dilation;
            if (y < 0 || y >= d->y.input || x < 0 || x >= d->x.input) continue;
            sum += (double)d->input[(y * d->x.input + x) * d->channels + channel] *
                   d->weights[(i * d->x.kernel + k) * d->channels + channel];
        }
    }
    return fmin(fmax(sum, d->low), d->high);
}

static void check_depthwise(wk_isa isa, wk_axis y, wk_axis x, size_t channels) {
    wk_depthwise d = {y,
                      x,
                      channels,
                      wk_test_floats(y.input * x.input * channels),
                      wk_test_floats(y.kernel * x.kernel * channels),
                      channels % 2 ? wk_test_floats(channels) : NULL,
                      -0.9f,
                      1.2f};
    float *out = wk_test_floats(x.output * channels);
    for (int64_t row = 0; row < y.output; row++) {
        wk_depthwise_f32[isa](&d, row, out);
        for (size_t i = 0; i < x.output * channels; i++)
            WK_CHECK_NEAR(out[i], filtered(&d, row, i / channels, i % channels), 2e-6,
                          "%s, %zu channels", wk_isa_name(isa), channels);
    }
    wk_test_free_buffers();
}

WK_TEST(depthwise_matches_reference) {
    const wk_axis same = {
        .input = 11, .output = 11, .kernel = 3, .stride = 1, .dilation = 1, .padding = 1};
    const wk_axis sparse = {
        .input = 4, .output = 6, .kernel = 2, .stride = 2, .dilation = 3, .padding = 5};
    const wk_axis halving = {
        .input = 19, .output = 10, .kernel = 5, .stride = 2, .dilation = 1, .padding = 2};
    WK_FOR_EACH_ISA(isa) {
        for (size_t channels = 1; channels <= MOST_CHANNELS; channels++) {
            check_depthwise(isa, sparse, same, channels);
            check_depthwise(isa, same, channels % 3 ? sparse : halving, channels);
        }
    }
}

static void check_pools(wk_isa isa, size_t channels) {
    enum { PIXELS = 2 * 3 * 4 };
    float *pixels = wk_test_floats(PIXELS * channels);
    float *largest = wk_test_floats(channels), *mean = wk_test_floats(channels);
    pixels[wk_test_random() % (PIXELS * channels)] = NAN;
    wk_pixel_box box = {pixels, {2, 3, 4}, {12 * channels, 4 * channels, channels}, channels};
    wk_pool_max_f32[isa](&box, 1, largest);
    wk_pool_mean_f32[isa](&box, 7, mean);
    for (size_t channel = 0; channel < channels; channel++) {
        double sum = 0, peak = -INFINITY;
        for (size_t i = 0; i < PIXELS; i++) {
            sum += pixels[i * channels + channel];
            peak = fmax(peak, pixels[i * channels + channel]);
        }
        WK_CHECK_NEAR(largest[channel], isnan(sum) ? NAN : peak, 0, "%s, %zu", wk_isa_name(isa),
                      channels);
        WK_CHECK_NEAR(mean[channel], sum / 7, 1e-6, "%s, %zu", wk_isa_name(isa), channels);
    }
    wk_test_free_buffers();
}

WK_TEST(pools_match_reference) {
    WK_FOR_EACH_ISA(isa) {
        for (size_t channels = 1; channels <= MOST_CHANNELS; channels++) check_pools(isa, channels);
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(depthwise_matches_reference),
        cmocka_unit_test(pools_match_reference),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
