/* Between images and the columns of their windows. */
#include <string.h>

#include "ops/layers/window.h"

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
