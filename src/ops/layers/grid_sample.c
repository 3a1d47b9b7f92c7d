/* Sampling images at given points, and the points of an affine map. */
#include <math.h>

#include "ops/layers/matmul.h"
#include "ops/layers/resample.h"

enum { BILINEAR, NEAREST, BICUBIC };
enum { ZEROS, BORDER, REFLECTION };
enum { MOST_TAPS = 16 };

typedef struct sampler {
    int64_t mode, padding;
    bool align_corners;
    int rank;                      /* 2 or 3 */
    const wk_tensor *input, *grid; /* of the result's dtype; the grid is dense */
    wk_tensor *result;
    size_t points; /* of each image */
} sampler;

/* The input elements that one point is made of. */
typedef struct taps {
    int count;
    size_t offsets[MOST_TAPS];
    double weights[MOST_TAPS];
} taps;

static double to_pixels(const sampler *s, double coordinate, double size) {
    double shifted = wk_rounded_as(s->result->dtype, coordinate + 1);
    return wk_rounded_as(s->result->dtype,
                         s->align_corners ? shifted * (size - 1) / 2 : shifted * size / 2 - 0.5);
}

static double padded(const sampler *s, double position, double size) {
    if (s->padding == ZEROS) return position;
    if (s->padding == REFLECTION) {
        double low = s->align_corners ? 0 : -0.5, span = s->align_corners ? size - 1 : size;
        double phase = span > 0 ? fmod(fabs(position - low), 2 * span) : 0;
        position = low + fmin(phase, 2 * span - phase);
    }
    return fmin(fmax(position, 0), size - 1);
}

/* Multiplies the taps so far by those along one more dimension, leaving out what is outside. */
static void add_dimension(const sampler *s, int dim, double coordinate, taps *all) {
    double size = (double)s->input->sizes[dim], position = to_pixels(s, coordinate, size);
    if (s->mode != BICUBIC) position = padded(s, position, size);
    int count = s->mode == NEAREST ? 1 : s->mode == BILINEAR ? 2 : 4;
    double first =
        s->mode == NEAREST ? nearbyint(position) : floor(position) - (s->mode == BICUBIC);
    taps before = *all;
    all->count = 0;
    for (int i = 0; i < count; i++) {
        double distance = first + i - position, place = first + i, weight = 1;
        if (s->mode == BILINEAR) weight = 1 - fabs(distance);
        if (s->mode == BICUBIC) weight = wk_cubic_weight(distance, WK_CUBIC_SLOPE);
        if (s->mode == BICUBIC) place = padded(s, place, size);
        if (!(place >= 0 && place < size)) continue;
        for (int k = 0; k < before.count; k++, all->count++) {
            all->offsets[all->count] =
                before.offsets[k] + (size_t)place * (size_t)s->input->strides[dim];
            all->weights[all->count] = before.weights[k] * weight;
        }
    }
}

static void sample_points(const void *job, size_t first, size_t end, WK_UNUSED size_t thread) {
    const sampler *s = job;
    wick_dtype dtype = s->result->dtype;
    const void *input = wk_data(s->input), *grid = wk_data(s->grid);
    void *result = wk_data(s->result);
    size_t channels = (size_t)s->input->sizes[1], channel_stride = (size_t)s->input->strides[1];
    for (size_t point = first; point < end; point++) {
        size_t image = point / s->points, place = image * channels * s->points + point % s->points;
        taps t = {1, {image * (size_t)s->input->strides[0]}, {1}};
        for (int i = 0; i < s->rank; i++)
            add_dimension(s, s->rank + 1 - i,
                          wk_real_at(grid, dtype, point * (size_t)s->rank + (size_t)i), &t);
        for (size_t channel = 0; channel < channels; channel++) {
            double sum = 0;
            for (int k = 0; k < t.count; k++)
                sum += t.weights[k] *
                       wk_real_at(input, dtype, t.offsets[k] + channel * channel_stride);
            wk_set_real(result, dtype, place + channel * s->points, sum);
        }
    }
}

static wick_status check_sampler(wick_ctx *cx, const sampler *s) {
    const wk_tensor *input = s->input, *grid = s->grid;
    WK_REQUIRE((s->rank == 2 || s->rank == 3) && input->rank == s->rank + 2 &&
                   grid->rank == input->rank && grid->sizes[0] == input->sizes[0] &&
                   grid->sizes[s->rank + 1] == s->rank && wk_extent(input, 2, input->rank),
               WICK_ESHAPE,
               "expected an input [N, C, H, W] with a grid [N, h, w, 2], or [N, C, D, H, W] with "
               "[N, d, h, w, 3], but got %s and %s",
               wk_shape(input).text, wk_shape(grid).text);
    WK_REQUIRE(s->mode >= BILINEAR && s->mode <= (s->rank == 2 ? BICUBIC : NEAREST), WICK_EVALUE,
               "there is no interpolation mode %" PRId64 " in %d dimensions", s->mode, s->rank);
    WK_REQUIRE(s->padding >= ZEROS && s->padding <= REFLECTION, WICK_EVALUE,
               "there is no padding mode %" PRId64, s->padding);
    return wk_expect_dtype(cx, grid, "grid", input->dtype);
}

/* The variant is the number of spatial dimensions, or 0 for the input's. */
static wick_status grid_sampler(WK_OP_PARAMETERS) {
    wk_tensor *input = wk_as_tensor(arg[0]), *grid = wk_as_tensor(arg[1]), *converted;
    sampler s = {arg[2].as.i, arg[3].as.i,
                 arg[4].as.i, site->op->variant ? site->op->variant : input->rank - 2,
                 input,       grid};
    wick_dtype dtype;
    WK_CHECK(check_sampler(cx, &s));
    WK_CHECK(wk_floating_dtype(cx, input->dtype, &dtype));
    int64_t sizes[2 + WK_AXES] = {input->sizes[0], input->sizes[1]};
    for (int i = 0; i < s.rank; i++) sizes[2 + i] = grid->sizes[1 + i];
    WK_CHECK(wk_empty(cx, dtype, input->rank, sizes, &s.result));
    WK_CHECK(wk_in_dtype(cx, input, dtype, &converted));
    WK_CHECK(wk_dense(cx, grid, dtype, &grid));
    s.input = converted;
    s.grid = grid;
    s.points = wk_extent(grid, 1, grid->rank - 1);
    if (s.result->numel)
        WK_CHECK(wk_share_items(cx, (size_t)sizes[0] * s.points, 100 + 8 * (double)sizes[1],
                                sample_points, &s));
    return wk_return_in_dtype(cx, out, s.result, input->dtype);
}

#define SAMPLER                                                                                    \
    "(Tensor input, Tensor grid, int interpolation_mode, int padding_mode, bool align_corners) "   \
    "-> Tensor"
WK_OP_AS(grid_sampler, "aten::grid_sampler" SAMPLER, grid_sampler);
WK_OP_AS(grid_sampler_2d, "aten::grid_sampler_2d" SAMPLER, grid_sampler, .variant = 2);
WK_OP_AS(grid_sampler_3d, "aten::grid_sampler_3d" SAMPLER, grid_sampler, .variant = 3);

/* Fills [..., rank + 1] with the coordinates of each pixel, the last dimension's first, and 1. */
static void fill_coordinates(wk_tensor *base, bool align_corners) {
    int rank = base->rank - 1;
    double *next = wk_data(base);
    for (int64_t pixel = 0; pixel < base->numel / (rank + 1); pixel++) {
        for (int64_t dim = rank - 1, rest = pixel; dim >= 0; rest /= base->sizes[dim--]) {
            double size = (double)base->sizes[dim],
                   centred = 2 * (double)(rest % base->sizes[dim]) + 1 - size;
            *next++ = size > 1 ? centred / (align_corners ? size - 1 : size) : 0;
        }
        *next++ = 1;
    }
}

WK_OP(affine_grid_generator,
      "aten::affine_grid_generator(Tensor theta, SymInt[] size, bool align_corners) -> Tensor") {
    wk_tensor *theta = wk_as_tensor(arg[0]), *base, *result;
    wk_ints size;
    WK_CHECK(wk_read_ints(cx, arg[1], &size));
    int rank = size.count - 2;
    WK_REQUIRE(rank == 2 || rank == 3, WICK_ESHAPE,
               "expected a size of 4 or 5 numbers, but it is %s",
               wk_sizes_phrase(size.count, size.items).text);
    WK_CHECK(wk_expect_sizes(cx, theta, "theta", 3, (int64_t[]){size.items[0], rank, rank + 1}));
    if (!wk_dtype_is_floating(theta->dtype)) return wk_bad_dtype(cx, theta->dtype);
    size.items[size.count] = rank + 1;
    WK_CHECK(wk_empty(cx, WICK_F64, rank + 1, size.items + 2, &base));
    fill_coordinates(base, arg[2].as.i);
    WK_CHECK(wk_flatten(cx, base, 0, rank - 1, &base));
    WK_CHECK(wk_dense(cx, base, theta->dtype, &base));
    WK_CHECK(wk_transpose(cx, theta, 1, 2, &theta));
    WK_CHECK(wk_matmul(cx, NULL, base, theta, &result));
    size.items[1] = size.items[0];
    size.items[size.count] = rank;
    WK_CHECK(wk_reshape(cx, result, size.count, size.items + 1, &result));
    return wk_return(out, result);
}
