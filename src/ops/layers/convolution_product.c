/* Convolution as a product of patches and weights. */
#include <string.h>

#include "ops/layers/convolution.h"

enum {
    BLOCK_FLOATS = 40 << 10, /* of patches at a time, to stay in the second-level cache */
    FEWEST_ROWS = 48,        /* of a block, so that each reading of the weights serves enough */
    MOST_ROWS = 240,
    ROW_MULTIPLE = 6 /* the rows of the product's tiles */
};

/* ---- Weights ---- */

/* Leaves out the taps that meet only padding, as on an input shorter than the kernel. The setting
 * holds the first tap that is kept and the number that are dropped, and so is 0 if all are kept. */
static void trim_axis(wk_axis *axis, int64_t *setting) {
    if (!axis->padding || axis->kernel > INT32_MAX) return;
    int64_t first = wk_axis_taps(axis, axis->output - 1).first, end = wk_axis_taps(axis, 0).end;
    if (first >= end) return;
    *setting = first << 32 | (axis->kernel - (end - first));
    axis->kernel = end - first;
    axis->padding -= first * axis->dilation;
}

/* Lists the taps that are left, by their places in a filter, and returns their number. */
static size_t list_taps(const wk_window *window, const int64_t *settings, size_t *taps) {
    size_t count = 0;
    for (size_t tap = 0; tap < wk_window_taps(window); tap++) {
        bool kept = true;
        for (int64_t i = WK_X, rest = (int64_t)tap; i >= WK_Z; rest /= window->axes[i--].kernel) {
            int64_t kernel = window->axes[i].kernel, place = rest % kernel - (settings[i] >> 32);
            kept &= place >= 0 && place < kernel - (settings[i] & INT32_MAX);
        }
        if (kept) taps[count++] = tap;
    }
    return count;
}

static void scale_columns(float *packed, size_t depth, size_t columns, const float *scales) {
    for (size_t first = 0; first < columns; first += WK_PANEL) {
        float panel[WK_PANEL] = {0};
        memcpy(panel, scales + first, WK_MIN(columns - first, WK_PANEL) * sizeof *panel);
        for (size_t k = 0; k < depth; k++, packed += WK_PANEL)
            for (size_t i = 0; i < WK_PANEL; i++) packed[i] *= panel[i];
    }
}

/* One factor for each group, whose depth runs through the taps and, within each, the channels. */
static wick_status pack_filters(wick_ctx *cx, const wk_pack_request *request, void *packed) {
    const wk_convolving *task = request->user;
    size_t groups = (size_t)task->layer->groups, all_taps = wk_window_taps(&task->window), *taps;
    wk_tensor *filters;
    const float *scales;
    WK_CHECK(wk_read_filters(cx, task, &filters, &scales));
    WK_CHECK(WK_SCRATCH(cx, all_taps, &taps));
    size_t kept = list_taps(&task->window, request->settings + WK_FILTER_SETTINGS, taps);
    wk_factor f = {filters->dtype,
                   NULL,
                   (size_t)filters->sizes[1],
                   (size_t)filters->sizes[0] / groups,
                   all_taps,
                   wk_extent(filters, 1, filters->rank)};
    for (size_t group = 0; group < groups; group++) {
        void *to = (char *)packed + group * (request->size / groups);
        for (size_t i = 0; i < kept; i++) {
            size_t at = group * f.columns * f.column_stride + taps[i];
            f.data = (const char *)wk_data(filters) + at * wk_dtype_size(f.dtype);
            wk_factor_pack_rows(&f, i * f.depth, kept * f.depth, to);
        }
        if (scales) scale_columns(to, kept * f.depth, f.columns, scales + group * f.columns);
    }
    return WICK_OK;
}

/* ---- Multiplying ---- */

/* An item is one panel of one block of rows of one group. */
typedef struct blocks {
    wk_isa isa;
    wk_product whole; /* of the first group */
    wk_patches patches;
    size_t group_size; /* of the packed weights */
    size_t block_rows, block_count, panels;
    const float *residual;
    char *scratch; /* a block of patches for each thread; NULL if they are read in place */
} blocks;

/* Starts the sums of these panels from the residual, which is laid out as the result. */
static void start_from_residual(const blocks *b, wk_product *p, size_t panel, size_t end_panel) {
    size_t first = panel * WK_PANEL, width = WK_MIN(end_panel * WK_PANEL, p->columns) - first;
    float *sums = (float *)p->c + first;
    const float *residual = b->residual + (sums - (float *)b->whole.c);
    for (size_t row = 0; row < p->rows; row++)
        memcpy(sums + row * p->c_stride, residual + row * p->c_stride, width * sizeof(float));
    p->accumulate = true;
}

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
        if (b->residual) start_from_residual(b, &p, panel, panel + panels);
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

wick_status wk_convolve_by_product(wick_ctx *cx, wk_site *site, const wk_convolving *task) {
    const wk_convolution *layer = task->layer;
    wick_dtype dtype = task->result->dtype;
    size_t groups = (size_t)layer->groups, size = wk_dtype_size(dtype);
    size_t channels = (size_t)task->input->sizes[1], outputs = (size_t)task->result->sizes[1];
    size_t group_channels = (size_t)layer->weight->sizes[1];
    wk_window window = task->window;
    wk_pack_request request;
    wk_request_filters(task, pack_filters, &request);
    for (int i = 0; i < WK_AXES; i++)
        trim_axis(&window.axes[i], request.settings + WK_FILTER_SETTINGS + i);
    bool trimmed = wk_window_taps(&window) < wk_window_taps(&task->window);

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
                .panels = wk_panel_count(factor.columns),
                .residual = task->residual};
    WK_CHECK(wk_factor_size(cx, &factor, groups, &request.size));
    WK_CHECK(
        wk_pack(cx, site, trimmed ? WK_SLOT_TRIMMED : WK_SLOT_FILTERS, &request, &b.whole.packed));
    b.group_size = request.size / groups;

    /* With so few positions the time goes to streaming the weights, which runs would break up. */
    b.whole.one_run = b.whole.rows <= ROW_MULTIPLE;
    choose_blocks(&b);
    size_t items = groups * b.block_count * b.panels;
    double cycles = wk_product_cycles(b.block_rows, 1, factor.depth);
    b.whole.a_stride = wk_patches_in_place(&b.patches, b.whole.rows) * channels;
    if (!b.whole.a_stride) {
        b.whole.a_stride = factor.depth;
        WK_CHECK(wk_scratch(cx, wk_threads_for(cx, items, cycles) * b.block_rows,
                            factor.depth * size, &b.scratch));
    }
    return wk_share_items(cx, items, cycles, multiply_blocks, &b);
}
