/* Resizing images, one dimension after another. */
#ifndef WK_LAYERS_RESAMPLE_H
#define WK_LAYERS_RESAMPLE_H

#include "ops/layers/window.h"

typedef enum wk_filter { WK_NEAREST, WK_NEAREST_EXACT, WK_LINEAR, WK_CUBIC, WK_LANCZOS } wk_filter;

typedef struct wk_resampling {
    wk_filter filter;
    bool antialias, align_corners;
    int rank; /* the spatial dimensions */
    int64_t sizes[WK_AXES];
    double factors[WK_AXES]; /* that place the samples; 0 to go by the sizes */
} wk_resampling;

/* Checks the input and the sizes. */
wick_status wk_resample(wick_ctx *cx, const wk_resampling *how, const wk_tensor *input,
                        wk_tensor **out);

/* Keys' cubic convolution kernel, with the given slope at distance 1. */
double wk_cubic_weight(double distance, double slope);
#define WK_CUBIC_SLOPE (-0.75)

/* PyTorch places the samples of a float32 image in single precision, which decides what
 * is nearest. */
static inline double wk_rounded_as(wick_dtype dtype, double x) {
    return dtype == WICK_F64 ? x : (float)x;
}

#endif
