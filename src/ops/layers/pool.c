/* The pooling operators. A variant is the number of spatial dimensions. */
#include "ops/layers/pool.h"

#include <string.h>

/* Checks the input, and gives it a batch dimension if it has none. */
static wick_status as_batch(wick_ctx *cx, wk_tensor *input, int rank, wk_tensor **out) {
    WK_REQUIRE(input->rank == rank + 1 || input->rank == rank + 2, WICK_ESHAPE,
               "expected an input of %d dimensions, or %d without a batch, but its shape is %s",
               rank + 2, rank + 1, wk_shape(input).text);
    WK_REQUIRE(wk_extent(input, input->rank - rank, input->rank), WICK_ESHAPE,
               "expected no spatial size to be 0, but the input has shape %s",
               wk_shape(input).text);
    *out = input;
    return input->rank == rank + 2 ? WICK_OK : wk_unsqueeze(cx, input, 0, out);
}

static wick_status return_like(wick_ctx *cx, wick_value *out, wk_tensor *result, wick_value input) {
    if (result->rank > wk_as_tensor(input)->rank) WK_CHECK(wk_squeeze(cx, result, 0, &result));
    return wk_return(out, result);
}

/* Where the indices go, if the operator gives them. */
static wk_tensor **indices_among(const wk_site *site, wk_tensor **results) {
    return site->schema->result_count > 1 ? results + 1 : NULL;
}

static wick_status finish(wick_ctx *cx, wk_tensor **results, wick_value input, wick_value *out) {
    if (results[1]) WK_CHECK(return_like(cx, out + 1, results[1], input));
    return return_like(cx, out, results[0], input);
}

static wick_status no_channels(wick_ctx *cx, wick_value input) {
    return wk_errorf(cx, WICK_ESHAPE, "expected some channels, but the input has shape %s",
                     wk_shape(wk_as_tensor(input)).text);
}

/* The arguments start with (self, kernel_size, stride, padding). */
static wick_status slide(wick_ctx *cx, const wk_site *site, const wick_value *arg,
                         wk_window_shape shape, wk_pooling *pooling, wick_value *out) {
    int rank = site->op->variant;
    int64_t kernel[WK_AXES], stride[WK_AXES], padding[WK_AXES];
    wk_tensor *batch;
    WK_CHECK(as_batch(cx, wk_as_tensor(arg[0]), rank, &batch));
    if (!batch->sizes[1]) return no_channels(cx, arg[0]);
    WK_CHECK(wk_read_repeated(cx, arg[1], "kernel_size", rank, kernel));
    WK_CHECK(wk_read_repeated(cx, wk_count(arg[2]) ? arg[2] : arg[1], "stride", rank, stride));
    WK_CHECK(wk_read_repeated(cx, arg[3], "padding", rank, padding));
    shape.rank = rank;
    shape.input = batch->sizes + 2;
    shape.kernel = kernel;
    shape.stride = stride;
    shape.padding = padding;
    WK_CHECK(wk_window_slide(cx, &shape, &pooling->window));
    for (int dim = 0; dim < rank; dim++) {
        WK_REQUIRE(padding[dim] <= kernel[dim] / 2, WICK_EVALUE,
                   "padding %" PRId64 " must be at most half of the kernel size %" PRId64,
                   padding[dim], kernel[dim]);
        WK_REQUIRE(rank < 3 || !pooling->mean || shape.input[dim] >= kernel[dim], WICK_ESHAPE,
                   "the input of size %s is smaller than the kernel %s",
                   wk_sizes_phrase(rank, shape.input).text, wk_sizes_phrase(rank, kernel).text);
    }
    wk_tensor *results[2] = {0};
    WK_CHECK(wk_pool_images(cx, pooling, batch, results, indices_among(site, results)));
    return finish(cx, results, arg[0], out);
}

static wick_status max_pool(WK_OP_PARAMETERS) {
    int64_t dilation[WK_AXES];
    wick_dtype dtype = wk_as_tensor(arg[0])->dtype;
    if (site->op->variant == 1 && site->schema->result_count == 1 && wk_dtype_is_integral(dtype))
        return wk_bad_dtype(cx, dtype);
    WK_CHECK(wk_read_repeated(cx, arg[4], "dilation", site->op->variant, dilation));
    return slide(cx, site, arg, (wk_window_shape){.dilation = dilation, .ceil_mode = arg[5].as.i},
                 &(wk_pooling){0}, out);
}

static wick_status quantized_max_pool(WK_OP_PARAMETERS) {
    wick_dtype dtype = wk_as_tensor(arg[0])->dtype;
    WK_REQUIRE(wk_dtype_category(dtype) == WK_QUANTIZED, WICK_ETYPE,
               "expected a quantized tensor, but got one of %s", wk_dtype_name(dtype));
    return max_pool(cx, site, arg, out);
}

static wick_status avg_pool(WK_OP_PARAMETERS) {
    wk_pooling pooling = {.mean = true, .counts_padding = arg[5].as.i};
    wick_dtype dtype = wk_as_tensor(arg[0])->dtype;
    if (site->op->variant == 3 && (dtype == WICK_F16 || dtype == WICK_BF16))
        return wk_bad_dtype(cx, dtype);
    if (site->op->variant > 1 && !wk_is_none(arg[6])) {
        pooling.divisor = arg[6].as.i;
        WK_REQUIRE(pooling.divisor, WICK_EVALUE, "divisor_override must not be 0");
    }
    return slide(cx, site, arg, (wk_window_shape){.ceil_mode = arg[4].as.i}, &pooling, out);
}

static wick_status read_output_size(wick_ctx *cx, wick_value list, int rank, int64_t *out) {
    WK_REQUIRE(wk_count(list) == (size_t)rank, WICK_EVALUE,
               "expected output_size to have %d numbers, but it has %zu", rank, wk_count(list));
    return wk_read_repeated(cx, list, "output_size", rank, out);
}

wick_status wk_adaptive_pool(wick_ctx *cx, const wk_tensor *input, const int64_t *sizes,
                             wk_tensor **values, wk_tensor **indices) {
    wk_pooling pooling = {.adaptive = true, .mean = !indices};
    wk_window_shape shape = {
        .rank = input->rank - 2, .input = input->sizes + 2, .kernel = input->sizes + 2};
    WK_CHECK(wk_window_describe(cx, &shape, &pooling.window));
    for (int dim = 0; dim < shape.rank; dim++)
        wk_window_axis(&pooling.window, dim)->output = sizes[dim];
    return wk_pool_images(cx, &pooling, input, values, indices);
}

static bool is_batch_without_channels(const wk_site *site, wick_value input) {
    return wk_as_tensor(input)->rank == site->op->variant + 2 && !wk_as_tensor(input)->sizes[1];
}

/* Only the means of one or two dimensions, and that of a whole volume, can do without channels. */
static bool needs_channels(const wk_site *site, const int64_t *sizes) {
    if (site->schema->result_count > 1) return true;
    return site->op->variant == 3 && (sizes[0] != 1 || sizes[1] != 1 || sizes[2] != 1);
}

static wick_status adaptive_pool(WK_OP_PARAMETERS) {
    int64_t sizes[WK_AXES];
    wk_tensor *batch, *results[2] = {0};
    WK_CHECK(as_batch(cx, wk_as_tensor(arg[0]), site->op->variant, &batch));
    WK_CHECK(read_output_size(cx, arg[1], site->op->variant, sizes));
    if (is_batch_without_channels(site, arg[0]) && needs_channels(site, sizes))
        return no_channels(cx, arg[0]);
    WK_CHECK(wk_adaptive_pool(cx, batch, sizes, results, indices_among(site, results)));
    return finish(cx, results, arg[0], out);
}

/* It makes no exception for a whole volume. */
static wick_status core_adaptive_pool3d(WK_OP_PARAMETERS) {
    if (is_batch_without_channels(site, arg[0])) return no_channels(cx, arg[0]);
    return adaptive_pool(cx, site, arg, out);
}

#define SLIDING(n, zeros)                                                                          \
    "(Tensor self, int[" #n "] kernel_size, int[" #n "] stride=[], int[" #n "] padding=" zeros "," \
    " "
#define MAXIMUM(n, zeros, ones)                                                                    \
    SLIDING(n, zeros) "int[" #n "] dilation=" ones ", bool ceil_mode=False) -> "
#define POOLS(n, zeros, ones, divisor, size_type)                                                  \
    WK_OP_AS(max_pool##n##d, "aten::max_pool" #n "d" MAXIMUM(n, zeros, ones) "Tensor", max_pool,   \
             .variant = (n));                                                                      \
    WK_OP_AS(max_pool##n##d_with_indices,                                                          \
             "aten::max_pool" #n "d_with_indices" MAXIMUM(n, zeros, ones) "(Tensor, Tensor)",      \
             max_pool, .variant = (n));                                                            \
    WK_OP_AS(quantized_max_pool##n##d,                                                             \
             "aten::quantized_max_pool" #n "d" MAXIMUM(n, zeros, ones) "Tensor",                   \
             quantized_max_pool, .variant = (n));                                                  \
    WK_OP_AS(avg_pool##n##d,                                                                       \
             "aten::avg_pool" #n "d" SLIDING(n, zeros) "bool ceil_mode=False, "                    \
                                                       "bool count_include_pad=True" divisor       \
                                                       ") -> Tensor",                              \
             avg_pool, .variant = (n));                                                            \
    WK_OP_AS(adaptive_avg_pool##n##d,                                                              \
             "aten::adaptive_avg_pool" #n "d(Tensor self, " size_type "[" #n                       \
             "] output_size) -> Tensor",                                                           \
             adaptive_pool, .variant = (n));                                                       \
    WK_OP_AS(adaptive_max_pool##n##d,                                                              \
             "aten::adaptive_max_pool" #n "d(Tensor self, int[" #n                                 \
             "] output_size) -> (Tensor, Tensor)",                                                 \
             adaptive_pool, .variant = (n))
POOLS(1, "[0]", "[1]", "", "int");
POOLS(2, "0", "1", ", int? divisor_override=None", "SymInt");
POOLS(3, "0", "1", ", int? divisor_override=None", "SymInt");
WK_OP_AS(core_adaptive_avg_pool2d,
         "aten::_adaptive_avg_pool2d(Tensor self, SymInt[2] output_size) -> Tensor", adaptive_pool,
         .variant = 2);
WK_OP_AS(core_adaptive_avg_pool3d,
         "aten::_adaptive_avg_pool3d(Tensor self, SymInt[3] output_size) -> Tensor",
         core_adaptive_pool3d, .variant = 3);

#define QUANTIZED_MAXIMUM                                                                          \
    "(Tensor qx, int[] kernel_size, int[] stride, int[] padding, int[] dilation, "                 \
    "bool ceil_mode) -> Tensor"
WK_OP_AS(int8_max_pool1d, "quantized::max_pool1d" QUANTIZED_MAXIMUM, quantized_max_pool,
         .variant = 1);
WK_OP_AS(int8_max_pool2d, "quantized::max_pool2d" QUANTIZED_MAXIMUM, quantized_max_pool,
         .variant = 2);

static wick_status max_unpool(WK_OP_PARAMETERS) {
    int rank = site->op->variant;
    wk_tensor *input = wk_as_tensor(arg[0]), *places = wk_as_tensor(arg[1]), *batch, *result;
    int64_t sizes[2 + WK_AXES];
    const int64_t *indices;
    const char *values;
    WK_CHECK(as_batch(cx, input, rank, &batch));
    if (!wk_dtype_is_floating(input->dtype)) return wk_bad_dtype(cx, input->dtype);
    WK_CHECK(wk_expect_dtype(cx, places, "indices", WICK_I64));
    WK_CHECK(wk_expect_sizes(cx, places, "indices", input->rank, input->sizes));
    WK_CHECK(read_output_size(cx, arg[2], rank, sizes + 2));
    memcpy(sizes, batch->sizes, 2 * sizeof *sizes);
    WK_CHECK(wk_zeros(cx, input->dtype, rank + 2, sizes, &result));
    WK_CHECK(wk_dense_data(cx, places, WICK_I64, &indices));
    WK_CHECK(wk_dense_data(cx, input, input->dtype, &values));
    size_t from = wk_extent(batch, 2, rank + 2), to = wk_extent(result, 2, rank + 2);
    for (size_t i = 0, size = wk_dtype_size(input->dtype); i < (size_t)input->numel; i++) {
        WK_REQUIRE((uint64_t)indices[i] < to, WICK_EVALUE,
                   "index %" PRId64 " is out of range for an output of size %s", indices[i],
                   wk_sizes_phrase(rank, sizes + 2).text);
        memcpy((char *)wk_data(result) + (i / from * to + (size_t)indices[i]) * size,
               values + i * size, size);
    }
    if (wk_suggested_format(batch) != WK_ROW_MAJOR)
        WK_CHECK(wk_to_channels_last(cx, result, result->dtype, &result));
    return return_like(cx, out, result, arg[0]);
}
WK_OP_AS(max_unpool2d,
         "aten::max_unpool2d(Tensor self, Tensor indices, SymInt[2] output_size) -> Tensor",
         max_unpool, .variant = 2);
WK_OP_AS(max_unpool3d,
         "aten::max_unpool3d(Tensor self, Tensor indices, SymInt[3] output_size, int[3] stride, "
         "int[3] padding) -> Tensor",
         max_unpool, .variant = 3);
