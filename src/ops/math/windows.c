/* The window functions of signal processing. */
#include "ops/math/loops.h"

enum { HANN, HAMMING, BLACKMAN, BARTLETT, KAISER };

/* The modified Bessel function of order 0, by its power series. */
static double bessel_i0(double x) {
    double sum = 1, term = 1;
    for (int k = 1; term > sum * 1e-17; k++) {
        term *= x * x / (4.0 * k * k);
        sum += term;
    }
    return sum;
}

/* `place` goes from 0 to 1. */
static double window_at(int kind, double place, const double *shape) {
    double wave = cos(2 * WK_PI * place), from_centre = fabs(2 * place - 1);
    switch (kind) {
    case HANN: return 0.5 - 0.5 * wave;
    case HAMMING: return shape[0] - shape[1] * wave;
    case BLACKMAN: return 0.42 - 0.5 * wave + 0.08 * cos(4 * WK_PI * place);
    case BARTLETT: return 1 - from_centre;
    default: return bessel_i0(shape[0] * sqrt(1 - from_centre * from_centre)) / bessel_i0(shape[0]);
    }
}

/* Takes the length; then as many of `periodic` and the shape's numbers as the overload has; and
 * then the options. */
static wick_status window(WK_OP_PARAMETERS) {
    size_t given = site->argument_count - 4;
    int64_t length = arg[0].as.i;
    double shape[] = {site->op->variant == KAISER ? 12 : 0.54, 0.46};
    for (size_t i = 2; i < given; i++) shape[i - 2] = arg[i].as.f;
    wick_dtype dtype;
    wk_tensor *exact;
    WK_CHECK(wk_read_options(cx, arg + given, WICK_F32, &dtype));
    WK_CHECK(wk_expect_one_of(cx, dtype, WK_FLOATS));
    WK_CHECK(wk_empty(cx, WICK_F64, 1, &length, &exact));
    double *heights = wk_data(exact);
    double period = (double)(given < 2 || arg[1].as.i ? length : length - 1);
    for (int64_t i = 0; i < length; i++)
        heights[i] = length == 1 ? 1 : window_at(site->op->variant, (double)i / period, shape);
    WK_RETURN_RESULT(wk_dense(cx, exact, dtype, &result));
}

#define WINDOW(id, name, rest, kind)                                                               \
    WK_OP_AS(id, "aten::" name "(int window_length" rest ", " WK_OPTIONS ") -> Tensor", window,    \
             .variant = (kind))
#define WINDOWS(name, kind)                                                                        \
    WINDOW(name, #name, "", kind);                                                                 \
    WINDOW(name##_periodic, #name ".periodic", ", bool periodic", kind)

WINDOWS(hann_window, HANN);
WINDOWS(hamming_window, HAMMING);
WINDOW(hamming_window_alpha, "hamming_window.periodic_alpha", ", bool periodic, float alpha",
       HAMMING);
WINDOW(hamming_window_alpha_beta, "hamming_window.periodic_alpha_beta",
       ", bool periodic, float alpha, float beta", HAMMING);
WINDOWS(blackman_window, BLACKMAN);
WINDOWS(bartlett_window, BARTLETT);
WINDOWS(kaiser_window, KAISER);
WINDOW(kaiser_window_beta, "kaiser_window.beta", ", bool periodic, float beta", KAISER);
