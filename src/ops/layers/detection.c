/* The two operators of torchvision that detectors need. */
#include <math.h>

#include "ops/layers/resample.h"
#include "ops/math/order.h"

enum { LEFT, TOP, RIGHT, BOTTOM, CORNERS };
enum { WORK_PER_SAMPLE = 8 }; /* or for each pair of boxes */

static wick_status read_boxes(wick_ctx *cx, const wk_tensor *boxes, int64_t width,
                              const double **out) {
    if (!wk_dtype_is_floating(boxes->dtype)) return wk_bad_dtype(cx, boxes->dtype);
    WK_REQUIRE(boxes->rank == 2 && boxes->sizes[1] == width, WICK_ESHAPE,
               "expected boxes of shape [K, %" PRId64 "], but got %s", width, wk_shape(boxes).text);
    return wk_dense_data(cx, boxes, WICK_F64, out);
}

/* ---- Non-maximum suppression ---- */

static double area_of(wick_dtype dtype, double width, double height) {
    return wk_rounded_as(dtype, wk_rounded_as(dtype, width) * wk_rounded_as(dtype, height));
}

/* Intersection over union, with the roundings of the boxes' own dtype. */
static double overlap(wick_dtype dtype, const double *a, const double *b) {
    double common = area_of(dtype, WK_MAX(WK_MIN(a[RIGHT], b[RIGHT]) - WK_MAX(a[LEFT], b[LEFT]), 0),
                            WK_MAX(WK_MIN(a[BOTTOM], b[BOTTOM]) - WK_MAX(a[TOP], b[TOP]), 0));
    double both = wk_rounded_as(dtype, area_of(dtype, a[RIGHT] - a[LEFT], a[BOTTOM] - a[TOP]) +
                                           area_of(dtype, b[RIGHT] - b[LEFT], b[BOTTOM] - b[TOP]));
    return wk_rounded_as(dtype, common / wk_rounded_as(dtype, both - common));
}

/* The positions of the scores from the highest down, equal ones in their order. */
static wick_status rank_scores(wick_ctx *cx, const wk_tensor *scores, wk_tensor **out) {
    size_t count = (size_t)scores->numel;
    uint64_t *keys;
    wk_ranked *items;
    WK_CHECK(wk_tensor_keys(cx, scores, scores->dtype, &keys));
    WK_CHECK(wk_ranked_buffer(cx, count, &items));
    WK_CHECK(wk_empty(cx, WICK_I64, 1, scores->sizes, out));
    for (size_t i = 0; i < count; i++) items[i] = (wk_ranked){~keys[i], (int64_t)i};
    WK_CHECK(wk_sort_ranked(cx, items, items + count, count));
    for (size_t i = 0; i < count; i++) ((int64_t *)wk_data(*out))[i] = items[i].position;
    return WICK_OK;
}

WK_OP(nms, "torchvision::nms(Tensor dets, Tensor scores, float iou_threshold) -> Tensor") {
    const wk_tensor *dets = wk_as_tensor(arg[0]);
    const double *boxes;
    wk_tensor *ranked;
    WK_CHECK(read_boxes(cx, dets, CORNERS, &boxes));
    WK_CHECK(wk_expect_sizes(cx, wk_as_tensor(arg[1]), "scores", 1, dets->sizes));
    WK_CHECK(wk_expect_dtype(cx, wk_as_tensor(arg[1]), "scores", dets->dtype));
    WK_CHECK(rank_scores(cx, wk_as_tensor(arg[1]), &ranked));
    int64_t *order = wk_data(ranked), kept = 0;
    for (int64_t i = 0; i < ranked->numel; i++) {
        int64_t k = 0;
        WK_CHECK(wk_spend(cx, kept * WORK_PER_SAMPLE));
        while (k < kept && !(overlap(dets->dtype, boxes + order[k] * CORNERS,
                                     boxes + order[i] * CORNERS) > arg[2].as.f))
            k++;
        if (k == kept) order[kept++] = order[i];
    }
    WK_CHECK(wk_narrow(cx, ranked, 0, 0, kept, &ranked));
    return wk_return(out, ranked);
}

/* ---- Region pooling ---- */

enum { MOST_SAMPLES = 1 << 16 }; /* along one side of a bin */

typedef struct aligner {
    const wk_tensor *input; /* dense */
    double scale;
    int64_t bins[2], sampling_ratio;
    bool aligned;
} aligner;

/* A bin is the mean of bilinear samples on a grid, which is a product of weights along y and x.
 * Those of one side are the rows of a matrix [bins][pixels], not zero from `first` to `end`. */
typedef struct side {
    double *weights;
    size_t *first, *end;
} side;

static void add_sample(side *s, size_t bin, size_t pixels, double position, double weight) {
    if (!(position >= -1 && position <= (double)pixels)) return;
    position = fmin(fmax(position, 0), (double)pixels - 1);
    size_t below = (size_t)position, above = WK_MIN(below + 1, pixels - 1);
    s->weights[bin * pixels + below] += weight * (1 - (position - (double)below));
    s->weights[bin * pixels + above] += weight * (position - (double)below);
    s->first[bin] = WK_MIN(s->first[bin], below);
    s->end[bin] = WK_MAX(s->end[bin], above + 1);
}

/* `axis` is 0 for y and 1 for x. */
static wick_status weigh_side(wick_ctx *cx, const aligner *a, const double *box, int axis,
                              side *s) {
    wick_dtype dtype = a->input->dtype;
    size_t pixels = (size_t)a->input->sizes[2 + axis], bins = (size_t)a->bins[axis];
    double shift = a->aligned ? 0.5 : 0,
           start = wk_rounded_as(dtype, box[TOP - axis] * a->scale - shift);
    double length =
        wk_rounded_as(dtype, wk_rounded_as(dtype, box[BOTTOM - axis] * a->scale - shift) - start);
    double step = wk_rounded_as(dtype, (a->aligned ? length : fmax(length, 1)) / (double)bins);
    double samples = a->sampling_ratio > 0 ? (double)a->sampling_ratio : ceil(step);
    wk_tensor *weights;
    WK_REQUIRE(samples <= MOST_SAMPLES, WICK_EVALUE,
               "a region is not finite, or needs more than %d samples along a bin", MOST_SAMPLES);
    WK_CHECK(wk_zeros(cx, WICK_F64, 2, (int64_t[]){a->bins[axis], (int64_t)pixels}, &weights));
    WK_CHECK(WK_SCRATCH(cx, bins, &s->first));
    WK_CHECK(WK_SCRATCH(cx, bins, &s->end));
    s->weights = wk_data(weights);
    for (size_t bin = 0; bin < bins; bin++) {
        WK_CHECK(wk_spend_about(cx, fmax(samples, 0) * WORK_PER_SAMPLE));
        s->first[bin] = pixels;
        s->end[bin] = 0;
        for (int i = 0; i < samples && pixels; i++)
            add_sample(s, bin, pixels, start + step * ((double)bin + (i + 0.5) / samples),
                       1 / samples);
    }
    return WICK_OK;
}

static wick_status pool_bin(wick_ctx *cx, const wk_tensor *input, size_t plane, const side *sides,
                            size_t down, size_t across, double *out) {
    size_t height = (size_t)input->sizes[2], width = (size_t)input->sizes[3];
    const void *pixels = wk_data(input);
    double sum = 0;
    for (size_t y = sides[0].first[down]; y < sides[0].end[down]; y++) {
        size_t first = sides[1].first[across], end = WK_MAX(sides[1].end[across], first);
        WK_CHECK(wk_spend(cx, WORK_PER_SAMPLE + (int64_t)(end - first)));
        for (size_t x = first; x < end; x++)
            sum += sides[0].weights[down * height + y] * sides[1].weights[across * width + x] *
                   wk_real_at(pixels, input->dtype, (plane * height + y) * width + x);
    }
    *out = sum;
    return WICK_OK;
}

/* A region is the number of its image, and then its corners. */
static wick_status pool_region(wick_ctx *cx, const aligner *a, const double *region, void *out) {
    size_t channels = (size_t)a->input->sizes[1], at = 0;
    side sides[2];
    WK_REQUIRE(region[0] > -1 && region[0] < (double)a->input->sizes[0], WICK_EVALUE,
               "a region names an image outside the batch of %" PRId64, a->input->sizes[0]);
    for (int axis = 0; axis < 2; axis++)
        WK_CHECK(weigh_side(cx, a, region + 1, axis, &sides[axis]));
    for (size_t channel = 0; channel < channels; channel++)
        for (size_t down = 0; down < (size_t)a->bins[0]; down++)
            for (size_t across = 0; across < (size_t)a->bins[1]; across++) {
                double mean;
                WK_CHECK(pool_bin(cx, a->input, (size_t)region[0] * channels + channel, sides, down,
                                  across, &mean));
                wk_set_real(out, a->input->dtype, at++, mean);
            }
    return WICK_OK;
}

WK_OP(roi_align, "torchvision::roi_align(Tensor input, Tensor rois, float spatial_scale, "
                 "SymInt pooled_height, SymInt pooled_width, int sampling_ratio, bool aligned) "
                 "-> Tensor") {
    wk_tensor *input = wk_as_tensor(arg[0]), *rois = wk_as_tensor(arg[1]), *dense, *result;
    const double *regions;
    wick_dtype dtype;
    WK_CHECK(wk_expect_rank(cx, input, "input", 4));
    WK_CHECK(wk_expect_dtype(cx, rois, "rois", input->dtype));
    WK_CHECK(read_boxes(cx, rois, 1 + CORNERS, &regions));
    WK_CHECK(wk_floating_dtype(cx, input->dtype, &dtype));
    WK_CHECK(wk_to_channels_first(cx, input, dtype, &dense));
    aligner a = {dense,
                 wk_rounded_as(dtype, arg[2].as.f),
                 {arg[3].as.i, arg[4].as.i},
                 arg[5].as.i,
                 arg[6].as.i};
    WK_CHECK(wk_empty(cx, dtype, 4,
                      (int64_t[]){rois->sizes[0], input->sizes[1], a.bins[0], a.bins[1]}, &result));
    size_t size = wk_extent(result, 1, 4) * wk_dtype_size(dtype), mark = wk_temporaries_mark(cx);
    for (size_t i = 0; size && i < (size_t)rois->sizes[0]; i++) {
        WK_CHECK(
            pool_region(cx, &a, regions + i * (1 + CORNERS), (char *)wk_data(result) + i * size));
        wk_temporaries_release(cx, mark);
    }
    return wk_return_in_dtype(cx, out, result, input->dtype);
}
