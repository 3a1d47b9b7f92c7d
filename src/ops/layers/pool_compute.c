#include <math.h>

#include "kernels/vector_math.h"
#include "ops/layers/pool.h"
#include "ops/static_int8/grid.h"

enum { FEWEST_VECTOR_CHANNELS = 4 };

/* What one position covers along one axis. `weight` is its factor of a mean's divisor. */
typedef struct span {
    size_t start, count;
    double weight;
} span;

typedef struct task {
    wk_isa isa;
    const wk_pooling *pooling;
    const span *spans[WK_AXES];
    size_t strides[WK_AXES]; /* in pixels, from one input position to the next */
    size_t lengths[WK_AXES]; /* of the output */
    size_t lines, pixels;    /* of one output image, and of one input image */
    const wk_tensor *input;
    wk_tensor *values;
    int64_t *indices;
    wick_ctx *watched; /* for wk_should_stop, where even one line takes long; otherwise NULL */
} task;

static span sliding_span(const wk_pooling *pooling, const wk_axis *axis, int64_t position) {
    wk_taps taps = wk_axis_taps(axis, position);
    int64_t count = taps.end - taps.first;
    int64_t padded = WK_MIN(axis->kernel, axis->input + axis->padding - taps.origin);
    return (span){(size_t)(taps.origin + taps.first * axis->dilation), (size_t)count,
                  (double)(pooling->counts_padding ? padded : count)};
}

/* From floor(i * input / output) to ceil((i + 1) * input / output), by steps that
 * can't overflow. */
static void adaptive_spans(const wk_axis *axis, span *spans) {
    size_t input = (size_t)axis->input, output = (size_t)axis->output, start = 0, remainder = 0;
    for (size_t i = 0; i < output; i++) {
        size_t end = start + (remainder + input) / output;
        remainder = (remainder + input) % output;
        size_t count = end - start + (remainder > 0);
        spans[i] = (span){start, count, (double)count};
        start = end;
    }
}

static wick_status find_spans(wick_ctx *cx, task *t) {
    size_t stride = 1;
    for (int i = WK_X; i >= WK_Z; i--) {
        const wk_axis *axis = &t->pooling->window.axes[i];
        span *spans;
        WK_CHECK(WK_SCRATCH(cx, (size_t)axis->output, &spans));
        if (t->pooling->adaptive)
            adaptive_spans(axis, spans);
        else
            for (int64_t at = 0; at < axis->output; at++)
                spans[at] = sliding_span(t->pooling, axis, at);
        t->spans[i] = spans;
        t->lengths[i] = (size_t)axis->output;
        t->strides[i] = stride;
        stride *= (size_t)axis->input;
    }
    t->pixels = stride;
    t->lines = t->lengths[WK_Z] * t->lengths[WK_Y];
    return WICK_OK;
}

/* The pixels of one position, counted from the start of their image. */
typedef struct region {
    size_t first, counts[WK_AXES], steps[WK_AXES];
    double divisor;
    bool empty;
} region;

static void narrow_region(const task *t, int axis, size_t position, region *r) {
    const span *s = &t->spans[axis][position];
    r->first += s->start * t->strides[axis];
    r->counts[axis] = s->count;
    if (!t->pooling->divisor) r->divisor *= s->weight;
    r->empty |= !s->count;
}

/* All but its place along the line. */
static region line_region(const task *t, size_t line) {
    region r = {.divisor = t->pooling->divisor ? (double)t->pooling->divisor : 1};
    for (int i = 0; i < WK_AXES; i++)
        r.steps[i] = t->strides[i] * (size_t)t->pooling->window.axes[i].dilation;
    narrow_region(t, WK_Z, line % t->lines / t->lengths[WK_Y], &r);
    narrow_region(t, WK_Y, line % t->lengths[WK_Y], &r);
    return r;
}

static bool should_stop(const task *t, size_t thread) {
    return WK_UNLIKELY(t->watched) && wk_should_stop(t->watched, thread == 0);
}

/* ---- float32 with the channels last. An item is a line of an image ---- */

static void pool_pixels(const void *job, size_t first, size_t end, size_t thread) {
    const task *t = job;
    wk_pool_fn *kernel = (t->pooling->mean ? wk_pool_mean_f32 : wk_pool_max_f32)[t->isa];
    size_t channels = (size_t)t->input->sizes[1];
    float *out = (float *)wk_data(t->values) + first * t->lengths[WK_X] * channels;
    for (size_t line = first; line < end; line++) {
        const float *image =
            (const float *)wk_data(t->input) + line / t->lines * t->pixels * channels;
        region whole_line = line_region(t, line);
        for (size_t x = 0; x < t->lengths[WK_X]; x++, out += channels) {
            if (should_stop(t, thread)) return;
            region r = whole_line;
            narrow_region(t, WK_X, x, &r);
            wk_pixel_box box = {.first = image + (r.empty ? 0 : r.first * channels),
                                .channels = channels};
            for (int i = 0; i < WK_AXES; i++) {
                box.counts[i] = r.counts[i];
                box.steps[i] = r.steps[i] * channels;
            }
            kernel(&box, r.empty ? 1 : (float)r.divisor, out);
        }
    }
}

/* ---- Any dtype, channel by channel. An item is a line of a channel ---- */

#define FOR_EACH_PIXEL(r, at)                                                                      \
    for (size_t z = 0; z < (r)->counts[WK_Z]; z++)                                                 \
        for (size_t y = 0; y < (r)->counts[WK_Y]; y++)                                             \
            for (size_t left = (r)->counts[WK_X],                                                  \
                        at = (r)->first + z * (r)->steps[WK_Z] + y * (r)->steps[WK_Y];             \
                 left > 0; left--, at += (r)->steps[WK_X])

/* As in PyTorch, the index is that of the first maximum, or of the last NaN. */
#define DEFINE_POOL_ONE(name, type, least, is_nan, sum_type, divide)                               \
    static void name(const task *t, const region *r, size_t plane, size_t out) {                   \
        const type *input = (const type *)wk_data(t->input) + plane * t->pixels;                   \
        type *values = wk_data(t->values), best = least;                                           \
        size_t index = r->first;                                                                   \
        sum_type sum = 0;                                                                          \
        if (t->pooling->mean) {                                                                    \
            FOR_EACH_PIXEL(r, at) sum += (sum_type)input[at];                                      \
            values[out] = r->empty ? 0 : divide(sum, r->divisor);                                  \
            return;                                                                                \
        }                                                                                          \
        FOR_EACH_PIXEL(r, at) {                                                                    \
            bool better = input[at] > best || is_nan(input[at]);                                   \
            index = better ? at : index;                                                           \
            best = better ? input[at] : best;                                                      \
        }                                                                                          \
        values[out] = best;                                                                        \
        if (t->indices) t->indices[out] = (int64_t)index;                                          \
    }

static float divide_float(float sum, double divisor) { return sum / (float)divisor; }
static double divide_double(double sum, double divisor) { return sum / divisor; }
static int64_t divide_integer(uint64_t sum, double divisor) {
    if (fabs(divisor) >= 0x1p63) return 0;
    return divisor == -1 ? (int64_t)(0 - sum) : (int64_t)sum / (int64_t)divisor;
}
#define NEVER(x) false
DEFINE_POOL_ONE(pool_float, float, -INFINITY, isnan, float, divide_float)
DEFINE_POOL_ONE(pool_double, double, -INFINITY, isnan, double, divide_double)
DEFINE_POOL_ONE(pool_integer, int64_t, INT64_MIN, NEVER, uint64_t, divide_integer)

static void pool_planes(const void *job, size_t first, size_t end, size_t thread) {
    const task *t = job;
    wick_dtype dtype = t->values->dtype;
    void (*pool_one)(const task *, const region *, size_t, size_t) = dtype == WICK_F32 ? pool_float
                                                                     : dtype == WICK_F64
                                                                         ? pool_double
                                                                         : pool_integer;
    for (size_t line = first; line < end; line++) {
        region whole_line = line_region(t, line);
        size_t plane = line / t->lines;
        for (size_t x = 0; x < t->lengths[WK_X]; x++) {
            if (should_stop(t, thread)) return;
            region r = whole_line;
            narrow_region(t, WK_X, x, &r);
            pool_one(t, &r, plane, line * t->lengths[WK_X] + x);
        }
    }
}

/* The mean of all of each float32 channel. */
static void average_planes(const void *job, size_t first, size_t end, WK_UNUSED size_t thread) {
    const task *t = job;
    const float *input = wk_data(t->input);
    float *values = wk_data(t->values);
    for (size_t plane = first; plane < end; plane++)
        values[plane] = wk_sum_f32[t->isa](input + plane * t->pixels, t->pixels) / (float)t->pixels;
}

/* For one channel of one image, counting a pixel once for each window that holds it. */
static double pixels_read(const task *t) {
    double product = 1;
    for (int axis = 0; axis < WK_AXES; axis++) {
        double sum = 0;
        for (size_t at = 0; at < t->lengths[axis]; at++) sum += (double)t->spans[axis][at].count;
        product *= sum;
    }
    return product;
}

static wick_status run(wick_ctx *cx, task *t, wick_dtype dtype, const int64_t *sizes) {
    const wk_tensor *input = t->input;
    const wk_pooling *pooling = t->pooling;
    bool quick = dtype == WICK_F32 && !t->indices;
    bool global = quick && pooling->adaptive && pooling->mean && wk_is_contiguous(input) &&
                  wk_window_outputs(&pooling->window) == 1;
    bool by_pixel = quick && !global && sizes[1] >= FEWEST_VECTOR_CHANNELS;
    wk_tensor *dense;
    WK_CHECK(
        (by_pixel ? wk_empty_channels_last : wk_empty)(cx, dtype, input->rank, sizes, &t->values));
    if (!t->values->numel) return WICK_OK;
    WK_CHECK((by_pixel ? wk_to_channels_last : wk_to_channels_first)(cx, input, dtype, &dense));
    WK_CHECK(find_spans(cx, t));
    t->input = dense;
    size_t items = (size_t)sizes[0] * (by_pixel ? 1 : (size_t)sizes[1]) * t->lines;
    double cycles = pixels_read(t) / (double)t->lines * (by_pixel ? (double)sizes[1] : 1);
    if (cycles > WK_WORK_PER_SLICE) t->watched = cx;
    return wk_share_items(cx, items, cycles,
                          global     ? average_planes
                          : by_pixel ? pool_pixels
                                     : pool_planes,
                          t);
}

wick_status wk_pool_images(wick_ctx *cx, const wk_pooling *pooling, const wk_tensor *input,
                           wk_tensor **values, wk_tensor **indices) {
    int64_t sizes[2 + WK_AXES] = {input->sizes[0], input->sizes[1]};
    wk_tensor *steps;
    wick_dtype dtype;
    WK_CHECK(wk_to_steps(cx, input, &steps));
    WK_CHECK(wk_product_dtype(cx, steps->dtype, &dtype));
    bool takes_integers = !pooling->adaptive && (!pooling->mean || input->dtype == WICK_I64);
    if (dtype == WICK_C128 || (dtype == WICK_I64 && !takes_integers))
        return wk_bad_dtype(cx, input->dtype);
    for (int dim = 2; dim < input->rank; dim++)
        sizes[dim] = pooling->window.axes[WK_AXES - input->rank + dim].output;
    task t = {.isa = cx->isa, .pooling = pooling, .input = steps};
    if (indices) {
        WK_CHECK(wk_empty(cx, WICK_I64, input->rank, sizes, indices));
        t.indices = wk_data(*indices);
    }
    WK_CHECK(run(cx, &t, dtype, sizes));
    bool last = wk_suggested_format(input) != WK_ROW_MAJOR &&
                (input->rank < 5 || !(pooling->adaptive || pooling->mean));
    if (indices && last) WK_CHECK(wk_to_channels_last(cx, *indices, WICK_I64, indices));
    WK_CHECK((last ? wk_to_channels_last : wk_to_channels_first)(cx, t.values, dtype, values));
    return wk_from_steps(cx, *values, input, values);
}
