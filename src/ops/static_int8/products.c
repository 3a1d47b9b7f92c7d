/* Quantized linear layers and convolutions.
 *
 * They multiply on the int8 kernel, whose sums are exact. A grouped or transposed convolution,
 * which that kernel's panels suit badly, runs in float32 on the numbers that its integers stand
 * for. */
#include "kernels/vector_math.h"
#include "ops/pack.h"
#include "ops/quantized/affine.h"
#include "ops/quantized/matrices.h"
#include "ops/static_int8/grid.h"
#include "ops/static_int8/packed_convolution.h"

enum { BLOCK_ROWS = 32 };

enum { WEIGHT, BIAS, SCALES, ZERO_POINTS }; /* the sources of a pack */

static wick_status pack_weights(wick_ctx *cx, const wk_pack_request *request, void *packed) {
    const wk_tensor *weight = request->sources[WEIGHT];
    size_t depth = wk_extent(weight, 1, weight->rank);
    wk_tensor *filters;
    wk_channels channels;
    WK_CHECK(wk_read_channels(cx, weight, weight->quantizer, &channels));
    WK_REQUIRE(channels.axis <= 0, WICK_EVALUE,
               "expected a weight that is quantized along dimension 0, not %d", channels.axis);
    WK_CHECK(wk_to_channels_last(cx, weight, weight->dtype, &filters));
    wk_int8_weights weights = {(size_t)weight->sizes[0],
                               depth,
                               wk_data(filters),
                               depth,
                               1,
                               channels.scales,
                               channels.zero_points,
                               channels.axis == 0};
    WK_CHECK(wk_dense_data(cx, request->sources[BIAS], WICK_F32, &weights.bias));
    wk_pack_int8(&weights, packed);
    return WICK_OK;
}

static wick_status packed_weights(wick_ctx *cx, wk_site *site, const wk_tensor *weight,
                                  const wk_tensor *bias, const void **out) {
    wk_pack_request request = {.pack = pack_weights, .sources = {weight, bias}};
    wk_request_quantizer(weight, request.sources + SCALES, request.settings);
    size_t depth = wk_extent(weight, 1, weight->rank);
    WK_REQUIRE(depth <= INT32_MAX && wk_checked_mul(wk_panel_count((size_t)weight->sizes[0]),
                                                    wk_int8_panel_size(depth), &request.size),
               WICK_ENOMEM, "a weight of shape %s is too large", wk_shape(weight).text);
    return wk_pack(cx, site, WK_SLOT_FILTERS, &request, out);
}

/* An item is a block of rows. */
typedef struct blocks {
    wk_isa isa;
    wk_patches patches; /* of bytes */
    size_t rows, depth, columns;
    wk_byte_grid from, to;
    const void *packed;
    const float *addend; /* like the result, or NULL */
    uint8_t *result;
    /* For each thread, the rows of a block on their way: */
    uint8_t *gathered, *encoded;
    float *steps, *sums;
} blocks;

static void multiply_blocks(const void *job, size_t first, size_t end, size_t thread) {
    const blocks *b = job;
    size_t room = thread * BLOCK_ROWS;
    uint8_t *gathered = b->gathered + room * b->depth;
    float *steps = b->steps + room * b->depth;
    wk_byte_grid unscaled = {1, b->from.zero, 0, b->from.flip};
    wk_int8_product p = {{.depth = b->depth,
                          .zero_point = (int32_t)b->from.zero,
                          .full_range = true,
                          .encoded = b->encoded + room * wk_int8_row_size(b->depth, true)},
                         b->columns,
                         b->packed,
                         b->sums + room * b->columns,
                         b->columns};
    for (size_t row = first * BLOCK_ROWS; row < end * BLOCK_ROWS; row += BLOCK_ROWS) {
        p.a.count = WK_MIN(b->rows - row, BLOCK_ROWS);
        wk_patches_gather(&b->patches, row, p.a.count, (char *)gathered, b->depth);
        wk_widen_bytes[b->isa](gathered, steps, p.a.count * b->depth, unscaled);
        p.a.scale = 1;
        wk_encode_int8[b->isa](steps, &p.a);
        p.a.scale = b->from.scale;
        wk_gemm_int8[b->isa](&p, 0, wk_panel_count(b->columns));
        if (b->addend)
            wk_add_f32[b->isa](p.c, 1, b->addend + row * b->columns, 1, p.c,
                               p.a.count * b->columns);
        wk_narrow_to_bytes[b->isa](p.c, b->result + row * b->columns, p.a.count * b->columns,
                                   b->to);
    }
}

/* The input, the result, which is not empty, and any addend have their channels last. */
static wick_status multiply(wick_ctx *cx, wk_site *site, const wk_convolving *task,
                            const wk_tensor *addend, const wk_grid *to) {
    const wk_tensor *weight = task->layer->weight;
    size_t channels = (size_t)weight->sizes[1];
    wk_grid from;
    WK_CHECK(wk_grid_of(cx, task->input, &from));
    blocks b = {cx->isa,
                {&task->window, wk_data(task->input), channels, channels, (int)from.zero_point},
                .rows = (size_t)(task->result->numel / weight->sizes[0]),
                .depth = wk_extent(weight, 1, weight->rank),
                .columns = (size_t)weight->sizes[0],
                .from = wk_bytes_of(&from),
                .to = wk_bytes_of(to),
                .addend = addend ? wk_data(addend) : NULL,
                .result = wk_data(task->result)};
    WK_CHECK(packed_weights(cx, site, weight, task->layer->bias, &b.packed));
    size_t items = (b.rows + BLOCK_ROWS - 1) / BLOCK_ROWS;
    double cycles = wk_product_cycles(BLOCK_ROWS, b.columns, b.depth);
    size_t rows = WK_MIN(wk_threads_for(cx, items, cycles) * BLOCK_ROWS, b.rows);
    WK_CHECK(wk_scratch(cx, rows, b.depth, &b.gathered));
    WK_CHECK(wk_scratch(cx, rows, b.depth * sizeof(float), &b.steps));
    WK_CHECK(wk_scratch(cx, rows, wk_int8_row_size(b.depth, true), &b.encoded));
    WK_CHECK(wk_scratch(cx, rows, b.columns * sizeof(float), &b.sums));
    return wk_share_items(cx, items, cycles, multiply_blocks, &b);
}

/* A variant is the number of spatial dimensions, and perhaps these. */
enum { RELU = 4, ADDS = 8 };

/* The rows of the input are the pixels of a pointwise convolution. */
static wick_status linear(WK_OP_PARAMETERS) {
    wk_tensor *input = wk_as_tensor(arg[0]);
    wk_linear_params params;
    wk_grid grid;
    WK_CHECK(wk_read_grid(cx, input, arg + 2, site->op->variant & RELU, &grid));
    WK_CHECK(wk_read_linear_params(cx, arg[1], &params));
    WK_CHECK(wk_expect_dtype(cx, params.weight, "weight", WICK_QI8));
    WK_REQUIRE(input->rank && input->sizes[input->rank - 1] == params.weight->sizes[1], WICK_ESHAPE,
               "expected an input whose last size is %" PRId64 ", but its shape is %s",
               params.weight->sizes[1], wk_shape(input).text);
    wk_convolving task = {&(wk_convolution){.weight = params.weight, .bias = params.bias}};
    int64_t sizes[WK_MAX_RANK], rows = (int64_t)wk_extent(input, 0, input->rank - 1), one = 1;
    for (int dim = 0; dim < input->rank; dim++)
        sizes[dim] = dim + 1 < input->rank ? input->sizes[dim] : params.weight->sizes[0];
    WK_CHECK(wk_empty(cx, input->dtype, input->rank, sizes, &task.result));
    WK_CHECK(wk_set_grid(cx, task.result, &grid));
    if (!task.result->numel) return wk_return(out, task.result);
    WK_CHECK(wk_dense(cx, input, input->dtype, &input));
    task.input = input;
    WK_CHECK(wk_window_slide(cx, &(wk_window_shape){1, &rows, &one}, &task.window));
    WK_CHECK(multiply(cx, site, &task, NULL, &grid));
    return wk_return(out, task.result);
}

#define LINEAR                                                                                     \
    "(Tensor X, " WK_LINEAR_PARAMS " W_prepack, float Y_scale_i, int Y_zero_point_i) -> Tensor Y"
WK_OP_AS(int8_linear, "quantized::linear" LINEAR, linear);
WK_OP_AS(int8_linear_relu, "quantized::linear_relu" LINEAR, linear, .variant = RELU);

static wick_status convolve_in_floats(wick_ctx *cx, wk_site *site, const wk_convolution *layer,
                                      wk_tensor *input, const wk_tensor *addend,
                                      const wk_grid *grid, wk_tensor **out) {
    WK_CHECK(wk_to_reals(cx, input, &input));
    WK_CHECK(wk_convolution_apply(cx, site, layer, input, out));
    WK_CHECK(wk_to_channels_last(cx, *out, WICK_F32, out));
    if (addend)
        wk_add_f32[cx->isa](wk_data(*out), 1, wk_data(addend), 1, wk_data(*out),
                            (size_t)addend->numel);
    return wk_from_reals(cx, *out, grid, out);
}

/* A quantized `addend`, unless NULL, joins the sums before they are rounded. */
static wick_status convolve(wick_ctx *cx, wk_site *site, const wk_convolution *layer,
                            wk_tensor *input, wk_tensor *addend, const wk_grid *grid,
                            wk_tensor **out) {
    wk_convolving task = {layer};
    int64_t sizes[2 + WK_AXES];
    WK_CHECK(wk_convolution_shape(cx, layer, input, &task.window, sizes));
    if (addend) {
        WK_CHECK(wk_expect_sizes(cx, addend, "qaccum", input->rank, sizes));
        WK_CHECK(wk_to_reals(cx, addend, &addend));
        WK_CHECK(wk_to_channels_last(cx, addend, WICK_F32, &addend));
    }
    if (layer->groups > 1 || layer->transposed)
        return convolve_in_floats(cx, site, layer, input, addend, grid, out);
    WK_CHECK(wk_empty_channels_last(cx, input->dtype, input->rank, sizes, out));
    WK_CHECK(wk_set_grid(cx, *out, grid));
    if (!(*out)->numel) return WICK_OK;
    wk_tensor *pixels;
    WK_CHECK(wk_to_channels_last(cx, input, input->dtype, &pixels));
    wk_assign(cx, &pixels->quantizer, input->quantizer);
    task.input = pixels;
    task.result = *out;
    return multiply(cx, site, &task, addend, grid);
}

/* The last two arguments give the result's grid. */
static wick_status convolution(WK_OP_PARAMETERS) {
    int rank = site->op->variant & ~(RELU | ADDS);
    bool adds = site->op->variant & ADDS;
    wk_tensor *input = wk_as_tensor(arg[0]), *result;
    wk_convolution layer;
    wk_grid grid;
    WK_CHECK(
        wk_read_grid(cx, input, arg + site->argument_count - 2, site->op->variant & RELU, &grid));
    WK_CHECK(wk_read_packed_convolution(cx, arg[1 + adds], WK_MAX(rank, 2), &layer));
    WK_CHECK(wk_expect_rank(cx, input, "input", rank + 2));
    if (rank == 1) WK_CHECK(wk_unsqueeze(cx, input, 2, &input));
    WK_CHECK(convolve(cx, site, &layer, input, adds ? wk_as_tensor(arg[1]) : NULL, &grid, &result));
    if (rank == 1) WK_CHECK(wk_squeeze(cx, result, 2, &result));
    return wk_return(out, result);
}

#define ONTO "float output_scale, int output_zero_point) -> Tensor"
#define CONVOLUTION(id, name, held, options)                                                       \
    WK_OP_AS(int8_##id,                                                                            \
             "quantized::" name                                                                    \
             "(Tensor qx, " WK_CONVOLUTION_PARAMS(held) " packed_weight, " ONTO,                   \
             convolution, .variant = (options))
/* The old overload repeats the settings, which PyTorch ignores. */
#define OLD_AND_NEW(name, held, options)                                                           \
    CONVOLUTION(name##_new, #name ".new", held, options);                                          \
    WK_OP_AS(int8_##name,                                                                          \
             "quantized::" #name "(Tensor qx, " WK_CONVOLUTION_PARAMS(                             \
                 held) " weight, "                                                                 \
                       "int[] stride, int[] padding, int[] dilation, int groups, " ONTO,           \
             convolution, .variant = (options))
CONVOLUTION(conv1d, "conv1d", 2, 1);
CONVOLUTION(conv1d_relu, "conv1d_relu", 2, 1 | RELU);
OLD_AND_NEW(conv2d, 2, 2);
OLD_AND_NEW(conv2d_relu, 2, 2 | RELU);
OLD_AND_NEW(conv3d, 3, 3);
OLD_AND_NEW(conv3d_relu, 3, 3 | RELU);
CONVOLUTION(conv_transpose1d, "conv_transpose1d", 2, 1);
CONVOLUTION(conv_transpose2d, "conv_transpose2d", 2, 2);
CONVOLUTION(conv_transpose3d, "conv_transpose3d", 3, 3);

#define WITH_ADDEND "(Tensor qx, Tensor qaccum, " WK_CONVOLUTION_PARAMS(2) " packed_weight, " ONTO
WK_OP_AS(int8_conv2d_add, "quantized::conv2d_add" WITH_ADDEND, convolution, .variant = 2 | ADDS);
WK_OP_AS(int8_conv2d_add_relu, "quantized::conv2d_add_relu" WITH_ADDEND, convolution,
         .variant = 2 | ADDS | RELU);
