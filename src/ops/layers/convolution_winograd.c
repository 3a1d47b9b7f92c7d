/* Dense 3 by 3 convolution of images with many channels: see kernels/winograd.h. */
#include "kernels/normalize.h"
#include "kernels/winograd.h"
#include "ops/layers/convolution.h"

enum {
    TAPS = 9,
    FEWEST_CHANNELS = 32, /* below it, the transforms cost more than they save */
    FEWEST_TILES = 16,    /* of an image, to pay for reading four times the weights */
    MOST_SMALL =
        256 * 256, /* inputs times outputs; more need twice the tiles, to be worth the memory */
    BLOCK_TILES = 24,
    STAGGER = 16 /* floats between the matrices of a block, which would else share cache sets */
};

static size_t tiles_along(const wk_axis *axis) {
    return ((size_t)axis->output + WK_TILE_OUT - 1) / WK_TILE_OUT;
}

bool wk_winograd_suits(wick_ctx *cx, const wk_convolving *task) {
    const wk_axis *y = &task->window.axes[WK_Y], *x = y + 1;
    int64_t inputs = task->input->sizes[1], outputs = task->result->sizes[1];
    for (const wk_axis *axis = y; axis <= x; axis++)
        if (axis->kernel != 3 || axis->stride != 1 || axis->dilation != 1) return false;
    if (task->layer->groups > 1 || inputs < FEWEST_CHANNELS || outputs < FEWEST_CHANNELS)
        return false;
    size_t tiles = tiles_along(y) * tiles_along(x);
    if (tiles < FEWEST_TILES * (inputs * outputs > MOST_SMALL ? 2U : 1U)) return false;
    if (tiles * WK_TILE_OUT * WK_TILE_OUT > 2 * wk_window_outputs(&task->window)) return false;
    /* The transform would spread an infinity or a NaN over its whole tile. */
    const float *pixels = wk_data(task->input);
    return isfinite(wk_dot_f32[cx->isa](pixels, pixels, (size_t)task->input->numel));
}

/* One packed matrix for each point. */
static wick_status pack_points(wick_ctx *cx, const wk_pack_request *request, void *packed) {
    wk_tensor *filters;
    const float *scales;
    WK_CHECK(wk_read_filters(cx, request->user, &filters, &scales));
    size_t outputs = (size_t)filters->sizes[0], inputs = (size_t)filters->sizes[1];
    const float *weights = wk_data(filters);
    for (size_t first = 0; first < outputs; first += WK_PANEL) {
        for (size_t input = 0; input < inputs; input++) {
            float taps[TAPS * WK_PANEL] = {0};
            for (size_t i = 0; i < WK_MIN(outputs - first, WK_PANEL); i++)
                for (size_t tap = 0; tap < TAPS; tap++)
                    taps[tap * WK_PANEL + i] =
                        weights[((first + i) * inputs + input) * TAPS + tap] *
                        (scales ? scales[first + i] : 1);
            wk_winograd_filter[cx->isa](taps, WK_PANEL,
                                        (float *)packed + first * inputs + input * WK_PANEL,
                                        request->size / WK_TILE_POINTS / sizeof(float));
        }
    }
    return WICK_OK;
}

/* An item is one panel of one block of tiles. */
typedef struct blocks {
    wk_isa isa;
    const wk_convolving *task;
    size_t inputs, outputs, panels;
    size_t across, per_image, tiles, block_tiles;
    const float *packed, *zeros;
    float *points, *products; /* for each thread, a matrix for each point */
    size_t packed_stride, points_stride, products_stride;
} blocks;

typedef struct corner {
    size_t image;
    int64_t y, x; /* in the result */
} corner;

static corner corner_of(const blocks *b, size_t tile) {
    size_t within = tile % b->per_image;
    return (corner){tile / b->per_image, (int64_t)(within / b->across) * WK_TILE_OUT,
                    (int64_t)(within % b->across) * WK_TILE_OUT};
}

static void transform_tile(const blocks *b, corner at, float *points) {
    const wk_axis *y = &b->task->window.axes[WK_Y], *x = y + 1;
    const float *image = (const float *)wk_data(b->task->input) +
                         at.image * (size_t)(y->input * x->input) * b->inputs;
    const float *pixels[WK_TILE_POINTS], **next = pixels;
    for (int64_t i = 0, row = at.y - y->padding; i < WK_TILE_IN; i++, row++) {
        for (int64_t k = 0, column = at.x - x->padding; k < WK_TILE_IN; k++, column++) {
            bool inside = row >= 0 && row < y->input && column >= 0 && column < x->input;
            *next++ = inside ? image + (size_t)(row * x->input + column) * b->inputs : b->zeros;
        }
    }
    wk_winograd_in[b->isa](pixels, b->inputs, points, b->points_stride);
}

/* For the output channels [first, end). */
static void finish_tile(const blocks *b, corner at, const float *products, size_t first,
                        size_t end) {
    const wk_convolving *task = b->task;
    const wk_axis *y = &task->window.axes[WK_Y], *x = y + 1;
    size_t place =
        (size_t)(((int64_t)at.image * y->output + at.y) * x->output + at.x) * b->outputs + first;
    wk_tile_target target = {.first = (float *)wk_data(task->result) + place,
                             .residual = task->residual ? task->residual + place : NULL,
                             .rows = (size_t)WK_MIN(y->output - at.y, WK_TILE_OUT),
                             .columns = (size_t)WK_MIN(x->output - at.x, WK_TILE_OUT),
                             .row_step = (size_t)x->output * b->outputs,
                             .column_step = b->outputs,
                             .channels = end - first,
                             .bias = task->bias ? (const float *)task->bias + first : NULL,
                             .low = wk_lower_bound(&task->layer->bounds),
                             .high = wk_upper_bound(&task->layer->bounds)};
    wk_winograd_out[b->isa](products + first, b->products_stride, &target);
}

static void convolve_block(const blocks *b, size_t first_tile, size_t panel, size_t end_panel,
                           size_t thread) {
    float *points = b->points + thread * WK_TILE_POINTS * b->points_stride;
    float *products = b->products + thread * WK_TILE_POINTS * b->products_stride;
    wk_gemm gemm = {.rows = WK_MIN(b->block_tiles, b->tiles - first_tile),
                    .columns = b->outputs,
                    .depth = b->inputs,
                    .a_stride = b->inputs,
                    .c_stride = b->outputs,
                    .flushed = true};
    for (size_t i = 0; i < gemm.rows; i++)
        transform_tile(b, corner_of(b, first_tile + i), points + i * b->inputs);
    for (size_t point = 0; point < WK_TILE_POINTS; point++) {
        gemm.a = points + point * b->points_stride;
        gemm.packed = b->packed + point * b->packed_stride;
        gemm.c = products + point * b->products_stride;
        wk_gemm_f32[b->isa](&gemm, panel, end_panel);
    }
    for (size_t i = 0; i < gemm.rows; i++)
        finish_tile(b, corner_of(b, first_tile + i), products + i * b->outputs, panel * WK_PANEL,
                    WK_MIN(end_panel * WK_PANEL, b->outputs));
}

static void convolve_blocks(const void *job, size_t first, size_t end, size_t thread) {
    const blocks *b = job;
    uint64_t mode = wk_fp_flush_denormals();
    while (first < end) {
        size_t panel = first % b->panels, panels = WK_MIN(b->panels - panel, end - first);
        convolve_block(b, first / b->panels * b->block_tiles, panel, panel + panels, thread);
        first += panels;
    }
    wk_fp_leave(mode);
}

wick_status wk_convolve_by_winograd(wick_ctx *cx, wk_site *site, const wk_convolving *task) {
    blocks b = {cx->isa, task, (size_t)task->input->sizes[1], (size_t)task->result->sizes[1]};
    wk_factor factor = {.dtype = WICK_F32, .depth = b.inputs, .columns = b.outputs};
    wk_pack_request request;
    const void *packed;
    wk_tensor *zeros;
    wk_request_filters(task, pack_points, &request);
    WK_CHECK(wk_factor_size(cx, &factor, WK_TILE_POINTS, &request.size));
    WK_CHECK(wk_pack(cx, site, WK_SLOT_WINOGRAD, &request, &packed));
    WK_CHECK(wk_zeros(cx, WICK_F32, 1, task->input->sizes + 1, &zeros));
    b.packed = packed;
    b.zeros = wk_data(zeros);
    b.packed_stride = request.size / WK_TILE_POINTS / sizeof(float);

    b.panels = wk_panel_count(b.outputs);
    b.across = tiles_along(&task->window.axes[WK_X]);
    b.per_image = b.across * tiles_along(&task->window.axes[WK_Y]);
    b.tiles = b.per_image * (size_t)task->input->sizes[0];
    size_t block_count = WK_MAX(b.tiles / BLOCK_TILES, 1);
    b.block_tiles = (b.tiles + block_count - 1) / block_count;
    b.points_stride = b.block_tiles * b.inputs + STAGGER;
    b.products_stride = b.block_tiles * b.outputs + STAGGER;
    size_t items = (b.tiles + b.block_tiles - 1) / b.block_tiles * b.panels;
    double cycles = WK_TILE_POINTS * wk_product_cycles(b.block_tiles, 1, b.inputs);
    size_t matrices = wk_threads_for(cx, items, cycles) * WK_TILE_POINTS;
    WK_CHECK(wk_scratch(cx, matrices, b.points_stride * sizeof(float), &b.points));
    WK_CHECK(wk_scratch(cx, matrices, b.products_stride * sizeof(float), &b.products));
    return wk_share_items(cx, items, cycles, convolve_blocks, &b);
}
