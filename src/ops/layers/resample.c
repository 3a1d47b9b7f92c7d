#include "ops/layers/resample.h"

#include <math.h>
#include <string.h>

#include "ops/layers/rows.h"
#include "ops/numbers.h"
#include "ops/static_int8/grid.h"

#define ANTIALIAS_SLOPE (-0.5) /* as Pillow's */
enum { LANCZOS_LOBES = 3, SMALL_OUTPUT = 128, SHORTEST_ROW = 8 };

double wk_cubic_weight(double distance, double slope) {
    double x = fabs(distance);
    if (x <= 1) return ((slope + 2) * x - (slope + 3)) * x * x + 1;
    return x < 2 ? (((x - 5) * x + 8) * x - 4) * slope : 0;
}

static double sinc(double x) { return x == 0 ? 1 : sin(WK_PI * x) / (WK_PI * x); }

static double antialias_weight(wk_filter filter, double distance) {
    if (filter == WK_LINEAR) return fmax(1 - fabs(distance), 0);
    if (filter == WK_CUBIC) return wk_cubic_weight(distance, ANTIALIAS_SLOPE);
    return fabs(distance) < LANCZOS_LOBES ? sinc(distance) * sinc(distance / LANCZOS_LOBES) : 0;
}

/* Resizing one dimension, of a dense array that is seen as [outer][input][inner]. */
typedef struct pass {
    wk_isa isa;
    const wk_resampling *how;
    wick_dtype dtype, precision; /* the second is that of the positions */
    bool exact_ratios;           /* see nearest_source */
    bool of_bytes;               /* see fix_weights */
    size_t input, output, inner;
    double scale;   /* input positions for each output position */
    size_t width;   /* the most taps of one output position */
    size_t *counts; /* of each output position */
    size_t *sources;
    double *weights;
    const char *from;
    char *to;
} pass;

static size_t clamped(const pass *p, double position) {
    return position >= (double)p->input ? p->input - 1 : position > 0 ? (size_t)position : 0;
}

/* PyTorch's kernels for small and for channels-last images ignore the factor at ratios 1 and 2. */
static size_t nearest_source(const pass *p, size_t at) {
    if (p->how->filter == WK_NEAREST_EXACT)
        return clamped(p, wk_rounded_as(WICK_F32, ((double)at + 0.5) * p->scale));
    if (p->exact_ratios && p->output == p->input) return at;
    if (p->exact_ratios && p->output == 2 * p->input) return at / 2;
    return clamped(p, wk_rounded_as(WICK_F32, (double)at * p->scale));
}

static size_t interpolating_taps(const pass *p, size_t at, size_t *sources, double *weights) {
    double position =
        p->how->align_corners ? p->scale * (double)at : p->scale * ((double)at + 0.5) - 0.5;
    position = wk_rounded_as(p->precision, position);
    if (p->how->filter == WK_LINEAR)
        position = p->input == p->output ? (double)at : fmax(position, 0);
    double below = fmin(floor(position), (double)p->input - 1), beyond = fmin(position - below, 1);
    for (size_t i = 0; i < p->width; i++) {
        double offset = (double)i - (p->how->filter == WK_CUBIC);
        sources[i] = clamped(p, below + offset);
        weights[i] = p->how->filter == WK_CUBIC ? wk_cubic_weight(offset - beyond, WK_CUBIC_SLOPE)
                                                : 1 - fabs(offset - beyond);
    }
    return p->width;
}

static double antialias_reach(const pass *p) {
    int radius = p->how->filter == WK_LINEAR ? 1 : p->how->filter == WK_CUBIC ? 2 : LANCZOS_LOBES;
    return radius * fmax(p->scale, 1);
}

static size_t antialiasing_taps(const pass *p, size_t at, size_t *sources, double *weights) {
    double centre = wk_rounded_as(p->precision, p->scale * ((double)at + 0.5)), total = 0;
    double first = fmax(trunc(centre - antialias_reach(p) + 0.5), 0);
    double end = fmin(trunc(centre + antialias_reach(p) + 0.5), (double)p->input);
    size_t count = end > first ? WK_MIN((size_t)(end - first), p->width) : 0;
    for (size_t i = 0; i < count; i++) {
        sources[i] = clamped(p, first + (double)i);
        weights[i] = antialias_weight(p->how->filter,
                                      (first + (double)i + 0.5 - centre) / fmax(p->scale, 1));
        total += weights[i];
    }
    for (size_t i = 0; total != 0 && i < count; i++) weights[i] /= total;
    return count;
}

/* A uint8 image is resized in fixed point, with 16-bit weights, and is rounded after each pass.
 * Doubles hold those sums exactly. */
static void fix_weights(pass *p) {
    double largest = 0, unit = 1;
    for (size_t at = 0; at < p->output; at++) {
        double *weights = p->weights + at * p->width;
        for (size_t i = 0; i < p->counts[at]; i++) {
            if (i && p->sources[at * p->width + i] == p->sources[at * p->width + i - 1]) {
                weights[i] += weights[i - 1];
                weights[i - 1] = 0;
            }
            largest = fmax(largest, weights[i]);
        }
    }
    while (unit < 0x1p22 && round(largest * unit * 2) <= INT16_MAX) unit *= 2;
    for (size_t at = 0; at < p->output; at++)
        for (size_t i = at * p->width; i < at * p->width + p->counts[at]; i++)
            p->weights[i] = round(p->weights[i] * unit) / unit;
}

static void round_to_bytes(wk_tensor *image) {
    double *values = wk_data(image);
    for (int64_t i = 0; i < image->numel; i++)
        values[i] = fmin(fmax(floor(values[i] + 0.5), 0), UINT8_MAX);
}

static wick_status find_taps(wick_ctx *cx, pass *p, double factor) {
    const wk_resampling *how = p->how;
    double input = (double)p->input, output = (double)p->output;
    p->scale =
        wk_rounded_as(p->precision, !how->align_corners ? (factor > 0 ? 1 / factor : input / output)
                                    : output > 1        ? (input - 1) / (output - 1)
                                                        : 0);
    if ((how->antialias || p->of_bytes) && p->input == p->output) p->scale = 1;
    p->width = how->filter < WK_LINEAR ? 1 : how->filter == WK_LINEAR ? 2 : 4;
    if (how->antialias) p->width = (size_t)fmin(2 * ceil(antialias_reach(p)) + 1, input);
    WK_CHECK(WK_SCRATCH(cx, p->output, &p->counts));
    WK_CHECK(wk_scratch(cx, p->output, p->width * sizeof *p->sources, &p->sources));
    WK_CHECK(wk_scratch(cx, p->output, p->width * sizeof *p->weights, &p->weights));
    for (size_t at = 0; at < p->output; at++) {
        if (how->filter < WK_LINEAR)
            p->sources[at] = nearest_source(p, at);
        else
            p->counts[at] = (how->antialias ? antialiasing_taps : interpolating_taps)(
                p, at, p->sources + at * p->width, p->weights + at * p->width);
    }
    if (p->of_bytes) fix_weights(p);
    return WICK_OK;
}

/* ---- Passes. An item is one [output][inner] block ---- */

static void copy_nearest(const void *job, size_t first, size_t end, WK_UNUSED size_t thread) {
    const pass *p = job;
    size_t size = p->inner * wk_dtype_size(p->dtype);
    for (size_t block = first; block < end; block++) {
        const char *from = p->from + block * p->input * size;
        char *to = p->to + block * p->output * size;
        if (size == sizeof(float)) /* a known size is copied inline */
            for (size_t at = 0; at < p->output; at++)
                memcpy(to + at * sizeof(float), from + p->sources[at] * sizeof(float),
                       sizeof(float));
        else
            for (size_t at = 0; at < p->output; at++)
                memcpy(to + at * size, from + p->sources[at] * size, size);
    }
}

static void blend_elements(const pass *p, const char *from, size_t at, char *to) {
    const size_t *sources = p->sources + at * p->width;
    const double *weights = p->weights + at * p->width;
    for (size_t i = 0; i < p->inner; i++) {
        double sum = 0;
        for (size_t tap = 0; tap < p->counts[at]; tap++)
            sum += weights[tap] * wk_real_at(from, p->dtype, sources[tap] * p->inner + i);
        wk_set_real(to, p->dtype, i, sum);
    }
}

static void blend_rows(const pass *p, const char *from, size_t at, char *to) {
    wk_rows row = {p->isa, p->dtype, p->inner};
    for (size_t tap = 0; tap < p->counts[at]; tap++) {
        wk_row_map map = {.scale = p->weights[at * p->width + tap], .bias = tap ? to : NULL};
        wk_row_rescale(&row, from + p->sources[at * p->width + tap] * wk_row_size(&row), to, &map);
    }
}

static void blend(const void *job, size_t first, size_t end, WK_UNUSED size_t thread) {
    const pass *p = job;
    size_t size = p->inner * wk_dtype_size(p->dtype);
    for (size_t block = first; block < end; block++) {
        const char *from = p->from + block * p->input * size;
        for (size_t at = 0; at < p->output; at++) {
            char *to = p->to + (block * p->output + at) * size;
            if (p->inner >= SHORTEST_ROW && p->counts[at])
                blend_rows(p, from, at, to);
            else
                blend_elements(p, from, at, to);
        }
    }
}

static wick_status resize_dimension(wick_ctx *cx, pass *p, bool channels_last, int dim,
                                    wk_tensor **image) {
    const wk_tensor *from = *image;
    int64_t sizes[2 + WK_AXES];
    memcpy(sizes, from->sizes, (size_t)from->rank * sizeof *sizes);
    sizes[dim] = p->how->sizes[dim - 2];
    WK_CHECK((channels_last ? wk_empty_channels_last : wk_empty)(cx, p->dtype, from->rank, sizes,
                                                                 image));
    if (!from->numel) return WICK_OK;
    p->input = (size_t)from->sizes[dim];
    p->output = (size_t)sizes[dim];
    p->inner = wk_extent(from, dim + 1, from->rank) * (channels_last ? (size_t)sizes[1] : 1);
    p->from = wk_data(from);
    p->to = wk_data(*image);
    WK_CHECK(find_taps(cx, p, p->how->factors[dim - 2]));
    WK_CHECK(wk_share_items(cx, (size_t)from->numel / p->input / p->inner,
                            (double)(p->output * p->inner),
                            p->how->filter < WK_LINEAR ? copy_nearest : blend, p));
    if (p->of_bytes) round_to_bytes(*image);
    return WICK_OK;
}

static wick_status check(wick_ctx *cx, const wk_resampling *how, const wk_tensor *input) {
    WK_CHECK(wk_expect_rank(cx, input, "input", how->rank + 2));
    WK_REQUIRE(wk_extent(input, 1, input->rank), WICK_ESHAPE,
               "only the batch may be empty, but the input has shape %s", wk_shape(input).text);
    for (int i = 0; i < how->rank; i++)
        WK_REQUIRE(how->sizes[i] > 0, WICK_ESHAPE, "the output size %s must be positive",
                   wk_sizes_phrase(how->rank, how->sizes).text);
    return WICK_OK;
}

wick_status wk_resample(wick_ctx *cx, const wk_resampling *how, const wk_tensor *input,
                        wk_tensor **out) {
    wk_tensor *image;
    WK_CHECK(check(cx, how, input));
    WK_CHECK(wk_to_steps(cx, input, &image));
    pass p = {.isa = cx->isa, .how = how, .dtype = image->dtype};
    p.of_bytes = p.dtype == WICK_U8 && how->filter >= WK_LINEAR && how->rank == 2;
    if (p.of_bytes) p.dtype = WICK_F64;
    if (how->filter >= WK_LINEAR || p.dtype != WICK_U8)
        WK_CHECK(wk_floating_dtype(cx, p.dtype, &p.dtype));
    bool last = wk_suggested_format(input) != WK_ROW_MAJOR;
    double edges = 0;
    for (int i = 0; i < how->rank; i++) edges += (double)how->sizes[i];
    p.exact_ratios = (how->rank == 2 && edges <= SMALL_OUTPUT) ||
                     (how->rank > 1 && input->sizes[1] > 3 && wk_has_channels_last(input));
    p.precision = how->filter < WK_LINEAR && p.exact_ratios ? WICK_F32 : p.dtype;
    WK_CHECK((last ? wk_to_channels_last : wk_dense)(cx, image, p.dtype, &image));
    for (int dim = input->rank - 1; dim >= 2; dim--)
        WK_CHECK(resize_dimension(cx, &p, last, dim, &image));
    return wk_from_steps(cx, image, input, out);
}
