#include "kernels/winograd.h"
#include "support/kernels.h"

/* The three transforms around a product, channel by channel, are a convolution of one tile. */
static void check_tile(wk_isa isa, size_t channels) {
    size_t rows = 1 + channels % 4, columns = 1 + channels / 4 % 4,
           count = WK_TILE_POINTS * channels;
    const float *image = wk_test_floats(count), *taps = wk_test_floats(9 * channels),
                *pixels[WK_TILE_POINTS];
    float *points = wk_test_floats(count), *filters = wk_test_floats(count);
    wk_tile_target t = {wk_test_floats(rows * columns * channels),
                        channels % 2 ? wk_test_floats(rows * columns * channels) : NULL,
                        rows,
                        columns,
                        columns * channels,
                        channels,
                        channels,
                        channels % 3 ? wk_test_floats(channels) : NULL,
                        -1.5f,
                        2};
    for (size_t i = 0; i < WK_TILE_POINTS; i++) pixels[i] = image + i * channels;
    wk_winograd_in[isa](pixels, channels, points, channels);
    wk_winograd_filter[isa](taps, channels, filters, channels);
    for (size_t i = 0; i < count; i++) points[i] *= filters[i];
    wk_winograd_out[isa](points, channels, &t);

    for (size_t i = 0; i < rows * columns * channels; i++) {
        size_t channel = i % channels, x = i / channels % columns, y = i / channels / columns;
        double sum = (t.bias ? t.bias[channel] : 0) + (t.residual ? (double)t.residual[i] : 0);
        for (size_t tap = 0; tap < 9; tap++)
            sum += (double)taps[tap * channels + channel] *
                   pixels[(y + tap / 3) * WK_TILE_IN + x + tap % 3][channel];
        WK_CHECK_NEAR(t.first[i], fmin(fmax(sum, t.low), t.high), 5e-6, "%s, %zu channels",
                      wk_isa_name(isa), channels);
    }
    wk_test_free_buffers();
}

WK_TEST(a_tile_matches_direct_convolution) {
    WK_FOR_EACH_ISA(isa) {
        for (size_t channels = 1; channels <= 48; channels++) check_tile(isa, channels);
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_tile_matches_direct_convolution),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
