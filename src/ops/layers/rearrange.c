/* Moving elements between channels and positions: pixel and channel shuffles, im2col and col2im. */
#include <string.h>

#include "ops/layers/window.h"

/* Splits the dimensions of `input` into `split`, reorders those and merges them into `sizes`. */
static wick_status shuffle(wick_ctx *cx, const wk_tensor *input, int rank, const int64_t *split,
                           const int64_t *order, const int64_t *sizes, wick_value *out) {
    wk_tensor *result;
    WK_CHECK(wk_reshape(cx, input, rank, split, &result));
    WK_CHECK(wk_permute(cx, result, rank, order, &result));
    WK_CHECK(wk_clone_tensor(cx, result, result->dtype, WK_ROW_MAJOR, &result));
    WK_CHECK(wk_reshape(cx, result, input->rank, sizes, &result));
    wk_memory_format format = wk_suggested_format(input);
    if (format != WK_ROW_MAJOR)
        WK_CHECK(wk_clone_tensor(cx, result, result->dtype, format, &result));
    return wk_return(out, result);
}

/* Gives the input's sizes, and the address of the last three among them. */
static wick_status read_image(wick_ctx *cx, const wk_tensor *input, int64_t factor, int64_t *sizes,
                              int64_t **last) {
    WK_REQUIRE(input->rank >= 3, WICK_ESHAPE,
               "expected an input of at least 3 dimensions, but its shape is %s",
               wk_shape(input).text);
    WK_REQUIRE(factor > 0 && factor <= INT32_MAX, WICK_EVALUE,
               "the factor must be from 1 to 2^31 - 1, but is %" PRId64, factor);
    memcpy(sizes, input->sizes, (size_t)input->rank * sizeof *sizes);
    *last = sizes + input->rank - 3;
    return WICK_OK;
}

WK_OP(pixel_shuffle, "aten::pixel_shuffle(Tensor self, int upscale_factor) -> Tensor") {
    const wk_tensor *input = wk_as_tensor(arg[0]);
    int64_t factor = arg[1].as.i, sizes[WK_MAX_RANK], *last;
    WK_CHECK(read_image(cx, input, factor, sizes, &last));
    WK_REQUIRE(last[0] % (factor * factor) == 0, WICK_ESHAPE,
               "expected the channels of %s to be divisible by %" PRId64 " squared",
               wk_shape(input).text, factor);
    last[0] /= factor * factor;
    int64_t split[] = {(int64_t)wk_extent(input, 0, input->rank - 3) * last[0], factor, factor,
                       last[1], last[2]};
    WK_REQUIRE(wk_checked_mul(last[1], factor, &last[1]) &&
                   wk_checked_mul(last[2], factor, &last[2]),
               WICK_ESHAPE, "the result is too large");
    return shuffle(cx, input, 5, split, (int64_t[]){0, 3, 1, 4, 2}, sizes, out);
}

WK_OP(pixel_unshuffle, "aten::pixel_unshuffle(Tensor self, int downscale_factor) -> Tensor") {
    const wk_tensor *input = wk_as_tensor(arg[0]);
    int64_t factor = arg[1].as.i, sizes[WK_MAX_RANK], *last;
    WK_CHECK(read_image(cx, input, factor, sizes, &last));
    WK_REQUIRE(last[1] % factor == 0 && last[2] % factor == 0, WICK_ESHAPE,
               "expected the height and width of %s to be divisible by %" PRId64,
               wk_shape(input).text, factor);
    last[1] /= factor;
    last[2] /= factor;
    int64_t split[] = {(int64_t)wk_extent(input, 0, input->rank - 2), last[1], factor, last[2],
                       factor};
    WK_REQUIRE(wk_checked_mul(last[0], factor * factor, &last[0]), WICK_ESHAPE,
               "the result is too large");
    return shuffle(cx, input, 5, split, (int64_t[]){0, 2, 4, 1, 3}, sizes, out);
}

static wick_status channel_shuffle(WK_OP_PARAMETERS) {
    const wk_tensor *input = wk_as_tensor(arg[0]);
    int64_t groups = arg[1].as.i, sizes[WK_MAX_RANK], *last;
    WK_CHECK(read_image(cx, input, groups, sizes, &last));
    WK_REQUIRE(sizes[1] % groups == 0, WICK_ESHAPE,
               "expected the channels of %s to be divisible into %" PRId64 " groups",
               wk_shape(input).text, groups);
    int64_t split[] = {sizes[0], groups, sizes[1] / groups,
                       (int64_t)wk_extent(input, 2, input->rank)};
    return shuffle(cx, input, 4, split, (int64_t[]){0, 2, 1, 3}, sizes, out);
}
WK_OP_AS(channel_shuffle, "aten::channel_shuffle(Tensor self, SymInt groups) -> Tensor",
         channel_shuffle);
WK_OP_AS(native_channel_shuffle,
         "aten::native_channel_shuffle(Tensor self, SymInt groups) -> Tensor", channel_shuffle);

/* ---- Images and columns ---- */

/* The arguments are (kernel_size, dilation, padding, stride). `counts` gets the numbers of taps and
 * of positions. */
static wick_status read_window(wick_ctx *cx, const wick_value *arg, const int64_t *image,
                               wk_window *out, int64_t *counts) {
    static const char *const names[] = {"kernel_size", "dilation", "padding", "stride"};
    int64_t pairs[4][2];
    for (int i = 0; i < 4; i++) WK_CHECK(wk_read_repeated(cx, arg[i], names[i], 2, pairs[i]));
    wk_window_shape shape = {2,
                             image,
                             .kernel = pairs[0],
                             .dilation = pairs[1],
                             .padding = pairs[2],
                             .stride = pairs[3]};
    WK_CHECK(wk_window_slide(cx, &shape, out));
    const wk_axis *y = &out->axes[WK_Y], *x = y + 1;
    WK_REQUIRE(wk_checked_mul(y->kernel, x->kernel, &counts[0]) &&
                   wk_checked_mul(y->output, x->output, &counts[1]),
               WICK_ESHAPE, "the columns are too large");
    return WICK_OK;
}

/* Copies the images to the columns, or adds the columns to images of float64 or complex128. */
static void transfer(const wk_window *window, wk_tensor *images, wk_tensor *columns, bool adds) {
    const wk_axis *y = &window->axes[WK_Y], *x = y + 1;
    size_t size = wk_dtype_size(images->dtype);
    char *column = wk_data(columns);
    for (int64_t line = 0; line < columns->numel / x->output; line++) {
        int64_t row = line / y->output, plane = row / x->kernel / y->kernel;
        int64_t down =
            line % y->output * y->stride - y->padding + row / x->kernel % y->kernel * y->dilation;
        int64_t across = row % x->kernel * x->dilation - x->padding;
        for (int64_t i = 0; i < x->output; i++, across += x->stride, column += size) {
            if (down < 0 || down >= y->input || across < 0 || across >= x->input) continue;
            char *pixel = (char *)wk_data(images) +
                          (size_t)((plane * y->input + down) * x->input + across) * size;
            if (!adds) memcpy(column, pixel, size);
            for (size_t part = 0; adds && part < size / sizeof(double); part++)
                ((double *)pixel)[part] += ((const double *)column)[part];
        }
    }
}

static wick_status check_operand(wick_ctx *cx, const wk_tensor *input, int rank) {
    WK_REQUIRE((input->rank == rank || input->rank == rank + 1) &&
                   wk_extent(input, input->rank - rank, input->rank),
               WICK_ESHAPE,
               "expected an input of %d dimensions that are not empty, and perhaps a batch, but "
               "its shape is %s",
               rank, wk_shape(input).text);
    wk_category category = wk_dtype_category(input->dtype);
    if (category == WK_INTEGRAL || category == WK_QUANTIZED) return wk_bad_dtype(cx, input->dtype);
    return WICK_OK;
}

WK_OP(im2col, "aten::im2col(Tensor self, int[2] kernel_size, int[2] dilation, int[2] padding, "
              "int[2] stride) -> Tensor") {
    wk_tensor *input = wk_as_tensor(arg[0]), *result;
    wk_window window;
    WK_CHECK(check_operand(cx, input, 3));
    int batched = input->rank - 3;
    int64_t sizes[3] = {input->sizes[0]};
    WK_CHECK(read_window(cx, arg + 1, input->sizes + batched + 1, &window, sizes + 1));
    WK_REQUIRE(wk_checked_mul(sizes[1], input->sizes[batched], &sizes[1]), WICK_ESHAPE,
               "the columns are too large");
    WK_CHECK(wk_zeros(cx, input->dtype, 2 + batched, sizes + !batched, &result));
    WK_CHECK(wk_dense(cx, input, input->dtype, &input));
    transfer(&window, input, result, false);
    return wk_return(out, result);
}

WK_OP(col2im, "aten::col2im(Tensor self, SymInt[2] output_size, int[2] kernel_size, "
              "int[2] dilation, int[2] padding, int[2] stride) -> Tensor") {
    wk_tensor *input = wk_as_tensor(arg[0]), *columns, *result;
    wick_dtype dtype = wk_dtype_is_complex(input->dtype) ? WICK_C128 : WICK_F64;
    wk_window window;
    WK_CHECK(check_operand(cx, input, 2));
    int batched = input->rank - 2;
    int64_t sizes[4] = {input->sizes[0], input->sizes[batched]}, counts[2];
    WK_CHECK(wk_read_repeated(cx, arg[1], "output_size", 2, sizes + 2));
    WK_CHECK(read_window(cx, arg + 2, sizes + 2, &window, counts));
    WK_REQUIRE(sizes[1] % counts[0] == 0 && input->sizes[batched + 1] == counts[1], WICK_ESHAPE,
               "expected a multiple of %" PRId64 " rows and %" PRId64
               " columns, but the input has shape %s",
               counts[0], counts[1], wk_shape(input).text);
    sizes[1] /= counts[0];
    WK_CHECK(wk_zeros(cx, dtype, 3 + batched, sizes + !batched, &result));
    WK_CHECK(wk_dense(cx, input, dtype, &columns));
    transfer(&window, result, columns, true);
    return wk_return_in_dtype(cx, out, result, input->dtype);
}
