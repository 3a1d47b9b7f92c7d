/* Giving many elements one value. */
#include <math.h>

#include "ops/math/dtypes.h"
#include "ops/numbers.h"
#include "ops/tensor/support.h"

/* The stored integer that stands for a number in a quantized tensor. */
static wick_status quantize(wick_ctx *cx, const wk_tensor *tensor, wick_value *number) {
    WK_REQUIRE(wk_is_seq(tensor->quantizer) && wk_count(tensor->quantizer) == 2, WICK_EUNSUPPORTED,
               "can't fill a tensor that is quantized by channel");
    const wick_value *parts = wk_items(tensor->quantizer);
    double level =
        nearbyint(wk_to_double(*number) / wk_to_double(parts[0])) + wk_to_double(parts[1]);
    double least = tensor->dtype == WICK_QU8 ? 0 : tensor->dtype == WICK_QI8 ? INT8_MIN : INT32_MIN;
    double most = tensor->dtype == WICK_QU8 ? UINT8_MAX : -least - 1;
    *number = wk_int((int64_t)fmin(fmax(level, least), most));
    return WICK_OK;
}

wick_status wk_fill_checked(wick_ctx *cx, wk_tensor *target, wick_value number) {
    if (wk_dtype_category(target->dtype) == WK_QUANTIZED)
        WK_CHECK(quantize(cx, target, &number));
    else
        WK_CHECK(wk_check_number_fits(cx, number, target->dtype));
    wk_fill(target, number);
    return WICK_OK;
}

wick_status wk_element_for(wick_ctx *cx, const wk_tensor *like, wick_value value, wk_tensor **out) {
    WK_CHECK(wk_read_scalar(cx, value, "value", &value));
    WK_CHECK(wk_empty_as(cx, like, 0, NULL, out));
    return wk_fill_checked(cx, *out, value);
}

WK_UPDATE(fill_scalar, "fill", ".Scalar", WK_PRESERVE_FORMAT, ", Scalar value") {
    WK_CHECK(wk_fill_checked(cx, wk_as_tensor(arg[0]), arg[1]));
    return wk_return_value(out, arg[0]);
}

WK_UPDATE(fill_tensor, "fill", ".Tensor", WK_PRESERVE_FORMAT, ", Tensor value") {
    wk_tensor *self = wk_as_tensor(arg[0]);
    wick_value number;
    WK_CHECK(wk_read_scalar(cx, arg[1], "value", &number));
    if (wk_dtype_category(self->dtype) == WK_QUANTIZED) WK_CHECK(quantize(cx, self, &number));
    wk_fill(self, number);
    return wk_return(out, self);
}

WK_UPDATE(zero, "zero", "", WK_PRESERVE_FORMAT, "") {
    WK_CHECK(wk_fill_checked(cx, wk_as_tensor(arg[0]), wk_int(0)));
    return wk_return_value(out, arg[0]);
}

WK_OP(fill_diagonal_,
      "aten::fill_diagonal_(Tensor(a!) self, Scalar fill_value, bool wrap=False) -> Tensor(a!)") {
    wk_tensor *self = wk_as_tensor(arg[0]), *diagonal;
    WK_CHECK(wk_check_least_rank(cx, self, 2));
    for (int axis = 1; self->rank > 2 && axis < self->rank; axis++)
        WK_REQUIRE(self->sizes[axis] == self->sizes[0], WICK_ESHAPE,
                   "beyond two dimensions all sizes must be equal, but they are %s",
                   wk_shape(self).text);
    /* With `wrap`, a tall matrix starts the diagonal again after skipping a row. */
    int64_t starts = arg[2].as.i && self->numel ? (self->sizes[0] - 1) / self->sizes[1] + 1 : 1;
    size_t mark = wk_temporaries_mark(cx);
    for (int64_t i = 0; i < starts; i++) {
        WK_CHECK(
            wk_slice(cx, self, 0, wk_stride_times(self->sizes[1], i) + i, INT64_MAX, 1, &diagonal));
        while (diagonal->rank > 1) WK_CHECK(wk_diagonal(cx, diagonal, 0, 0, 1, &diagonal));
        WK_CHECK(wk_fill_checked(cx, diagonal, arg[1]));
        wk_temporaries_release(cx, mark);
    }
    return wk_return(out, self);
}
