/* Convolution as a product of patches and weights, or channel by channel if it is depthwise. */
#include <math.h>

#include "kernels/transpose.h"
#include "ops/layers/convolution.h"
#include "ops/pack.h"

enum {
    BLOCK_FLOATS = 40 << 10, /* of patches at a time, to stay in the second-level cache */
    FEWEST_ROWS = 48,        /* of a block, so that each reading of the weights serves enough */
    MOST_ROWS = 240,
    ROW_MULTIPLE = 6 /* the rows of the product's tiles */
};

/* ---- Weights ---- */

/* From SETTING_TAPS on: the first tap and the number of taps of each axis. */
enum { SETTING_DTYPE, SETTING_GROUPS, SETTING_TAPS };

/* Leaves out the taps that meet only padding, as on an input shorter than the kernel. */
static bool trim_axis(wk_axis *axis, int64_t *setting) {
    int64_t first = wk_axis_taps(axis, axis->output - 1).first, end = wk_axis_taps(axis, 0).end;
    bool trims = first < end && end - first < axis->kernel;
    setting[0] = trims ? first : 0;
    setting[1] = axis->kernel = trims ? end - first : axis->kernel;
    axis->padding -= setting[0] * axis->dilation;
    return trims;
}

/* One factor for each group, whose depth runs through the taps and, within each, the channels. */
static wick_status pack_filters(wick_ctx *cx, const wk_pack_request *request, void *packed) {
    const int64_t *z = request->settings + SETTING_TAPS, *y = z + 2, *x = y + 2;
    const wk_tensor *weight = request->sources[0];
    int64_t groups = request->settings[SETTING_GROUPS], width = weight->sizes[weight->rank - 1];
    int64_t height = weight->rank > 3 ? weight->sizes[weight->rank - 2] : 1;
    size_t taps = wk_extent(weight, 2, weight->rank), channels = (size_t)weight->sizes[1];
    wk_factor factor = {.dtype = (wick_dtype)request->settings[SETTING_DTYPE],
                        .depth = channels,
                        .columns = (size_t)(weight->sizes[0] / groups),
                        .depth_stride = taps,
                        .column_stride = channels * taps};
    size_t size = wk_dtype_size(factor.dtype), kept = (size_t)(z[1] * y[1] * x[1]);
    const char *filters;
    WK_CHECK(wk_dense_data(cx, weight, factor.dtype, &filters));
    for (size_t group = 0; group < (size_t)groups; group++) {
        for (int64_t i = 0; i < (int64_t)kept; i++) {
            int64_t line = (z[0] + i / x[1] / y[1]) * height + y[0] + i / x[1] % y[1];
            size_t tap = (size_t)(line * width + x[0] + i % x[1]);
            factor.data = filters + (group * factor.columns * factor.column_stride + tap) * size;
            wk_factor_pack_rows(&factor, (size_t)i * channels, kept * channels,
                                (char *)packed + group * (request->size / (size_t)groups));
        }
    }
    return WICK_OK;
}

/* ---- As a product ---- */

/* An item is one panel of one block of rows of one group. */
typedef struct blocks {
    wk_isa isa;
    wk_product whole; /* of the first group */
    wk_patches patches;
    size_t group_size; /* of the packed weights */
    size_t block_rows, block_count, panels;
    char *scratch; /* a block of patches for each thread; NULL if they are read in place */
} blocks;

static void multiply_blocks(const void *job, size_t first, size_t end, size_t thread) {
    const blocks *b = job;
    size_t size = wk_dtype_size(b->whole.dtype), pitch = b->whole.a_stride * size;
    while (first < end) {
        size_t block = first / b->panels, panel = first - block * b->panels;
        size_t group = block / b->block_count, row = block % b->block_count * b->block_rows;
        size_t panels = WK_MIN(b->panels - panel, end - first), column = group * b->whole.columns;
        wk_patches patches = b->patches;
        wk_product p = b->whole;
        patches.images += group * patches.tap_size;
        p.rows = WK_MIN(b->block_rows, p.rows - row);
        if (b->scratch) {
            char *rows = b->scratch + thread * b->block_rows * pitch;
            wk_patches_gather(&patches, row, p.rows, rows, pitch);
            p.a = rows;
        } else {
            p.a = patches.images + row * pitch;
        }
        p.packed = (const char *)p.packed + group * b->group_size;
        if (p.bias) p.bias = (const char *)p.bias + column * size;
        p.c = (char *)p.c + (row * p.c_stride + column) * size;
        wk_product_panels(b->isa, &p, panel, panel + panels);
        first += panels;
    }
}

static void choose_blocks(blocks *b) {
    size_t rows = b->whole.rows;
    b->block_rows = rows;
    b->block_count = 1;
    if (rows < FEWEST_ROWS + FEWEST_ROWS / 2) return;
    size_t most = WK_MIN(WK_MAX(BLOCK_FLOATS / b->whole.depth, FEWEST_ROWS), MOST_ROWS);
    size_t count = WK_MAX((rows + most / 2) / most, 1);
    b->block_rows = wk_round_up((rows + count - 1) / count, ROW_MULTIPLE);
    b->block_count = (rows + b->block_rows - 1) / b->block_rows;
}

static wick_status convolve_by_product(wick_ctx *cx, wk_site *site, const wk_convolving *task) {
    const wk_convolution *layer = task->layer;
    wick_dtype dtype = task->result->dtype;
    size_t groups = (size_t)layer->groups, size = wk_dtype_size(dtype);
    size_t channels = (size_t)task->input->sizes[1], outputs = (size_t)task->result->sizes[1];
    size_t group_channels = (size_t)layer->weight->sizes[1];
    wk_window window = task->window;
    wk_pack_request request = {
        .pack = pack_filters, .sources = {layer->weight}, .settings = {dtype, layer->groups}};
    bool trimmed = false;
    for (int i = 0; i < WK_AXES; i++)
        trimmed |= trim_axis(&window.axes[i], request.settings + SETTING_TAPS + 2 * i);

    wk_factor factor = {.dtype = dtype,
                        .depth = wk_window_taps(&window) * group_channels,
                        .columns = outputs / groups};
    blocks b = {.isa = cx->isa,
                .whole = {.dtype = dtype,
                          .rows = (size_t)task->input->sizes[0] * wk_window_outputs(&window),
                          .columns = factor.columns,
                          .depth = factor.depth,
                          .bias = task->bias,
                          .c = wk_data(task->result),
                          .c_stride = outputs,
                          .bounds = layer->bounds},
                .patches = {&window, wk_data(task->input), channels * size, group_channels * size},
                .panels = wk_panel_count(factor.columns)};
    WK_CHECK(wk_factor_size(cx, &factor, groups, &request.size));
    WK_CHECK(wk_pack(cx, site, trimmed, &request, &b.whole.packed));
    b.group_size = request.size / groups;

    choose_blocks(&b);
    size_t items = groups * b.block_count * b.panels;
    double cycles = wk_product_cycles(b.block_rows, 1, factor.depth);
    b.whole.a_stride = wk_patches_in_place(&b.patches, b.whole.rows) * channels;
    if (!b.whole.a_stride) {
        b.whole.a_stride = factor.depth;
        WK_CHECK(wk_scratch(cx, wk_threads_for(cx, items, cycles) * b.block_rows,
                            factor.depth * size, &b.scratch));
    }
    wk_share_items(cx, items, cycles, multiply_blocks, &b);
    return WICK_OK;
}

/* ---- Depthwise ---- */

static wick_status pack_depthwise(wick_ctx *cx, const wk_pack_request *request, void *packed) {
    const wk_tensor *weight = request->sources[0];
    size_t channels = (size_t)weight->sizes[0], taps = wk_extent(weight, 2, weight->rank);
    const float *filters;
    WK_CHECK(wk_dense_data(cx, weight, WICK_F32, &filters));
    wk_transpose_matrix(sizeof(float), channels, taps, filters, taps, packed, channels);
    return WICK_OK;
}

/* An item is one row of one image. */
typedef struct depthwise_rows {
    wk_depthwise_fn *kernel;
    wk_depthwise first_image;
    float *result;
} depthwise_rows;

static void filter_rows(const void *job, size_t first, size_t end, WK_UNUSED size_t thread) {
    const depthwise_rows *rows = job;
    wk_depthwise d = rows->first_image;
    size_t height = (size_t)d.y.output, image = (size_t)(d.y.input * d.x.input) * d.channels;
    for (size_t row = first; row < end; row++) {
        d.input = rows->first_image.input + row / height * image;
        rows->kernel(&d, (int64_t)(row % height),
                     rows->result + row * (size_t)d.x.output * d.channels);
    }
}

static wick_status convolve_depthwise(wick_ctx *cx, wk_site *site, const wk_convolving *task) {
    const wk_convolution *layer = task->layer;
    wk_pack_request request = {.pack = pack_depthwise, .sources = {layer->weight}};
    wk_depthwise d = {.y = task->window.axes[WK_Y],
                      .x = task->window.axes[WK_X],
                      .channels = (size_t)layer->groups,
                      .input = wk_data(task->input),
                      .bias = task->bias,
                      .low = layer->bounds.apply ? (float)layer->bounds.low : -INFINITY,
                      .high = layer->bounds.apply ? (float)layer->bounds.high : INFINITY};
    const void *weights;
    WK_REQUIRE(wk_checked_mul(layer->weight->numel, sizeof(float), &request.size), WICK_ENOMEM,
               "a weight of shape %s is too large", wk_shape(layer->weight).text);
    WK_CHECK(wk_pack(cx, site, 0, &request, &weights));
    d.weights = weights;
    depthwise_rows rows = {wk_depthwise_f32[cx->isa], d, wk_data(task->result)};
    wk_share_items(cx, (size_t)(task->input->sizes[0] * d.y.output),
                   (double)d.x.output * (double)layer->weight->numel / 4, filter_rows, &rows);
    return WICK_OK;
}

wick_status wk_convolve_forward(wick_ctx *cx, wk_site *site, const wk_convolving *task) {
    const wk_convolution *layer = task->layer;
    bool depthwise = layer->groups > 1 && layer->weight->sizes[0] == layer->groups &&
                     layer->weight->sizes[1] == 1;
    if (depthwise && layer->rank < 3 && task->result->dtype == WICK_F32)
        return convolve_depthwise(cx, site, task);
    return convolve_by_product(cx, site, task);
}
