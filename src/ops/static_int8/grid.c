#include "ops/static_int8/grid.h"

#include "ops/forms.h"
#include "ops/layers/support.h"
#include "ops/quantized/affine.h"

static int64_t least_of(wick_dtype dtype) { return dtype == WICK_QI8 ? INT8_MIN : 0; }

static wick_status check_zero_point(wick_ctx *cx, const wk_grid *grid) {
    int64_t least = least_of(grid->dtype);
    WK_REQUIRE(grid->zero_point >= least && grid->zero_point <= least + UINT8_MAX, WICK_EVALUE,
               "the zero point %" PRId64 " is out of range for %s", grid->zero_point,
               wk_dtype_name(grid->dtype));
    return WICK_OK;
}

wick_status wk_grid_of(wick_ctx *cx, const wk_tensor *tensor, wk_grid *out) {
    WK_REQUIRE((tensor->dtype == WICK_QU8 || tensor->dtype == WICK_QI8) &&
                   wk_is_seq(tensor->quantizer),
               WICK_ETYPE, "expected a quantized tensor of quint8 or qint8, but got %s",
               wk_dtype_name(tensor->dtype));
    WK_REQUIRE(!wk_is_per_channel(tensor), WICK_ETYPE,
               "expected a tensor with one scale, but it is quantized by channel");
    const wick_value *items = wk_items(tensor->quantizer);
    *out = (wk_grid){tensor->dtype, items[WK_QUANTIZER_SCALE].as.f,
                     items[WK_QUANTIZER_ZERO_POINT].as.i};
    return check_zero_point(cx, out);
}

wick_status wk_read_grid(wick_ctx *cx, const wk_tensor *input, const wick_value *pair, bool relu,
                         wk_grid *out) {
    WK_CHECK(wk_grid_of(cx, input, out));
    *out = (wk_grid){input->dtype, pair[0].as.f, pair[1].as.i, relu};
    return check_zero_point(cx, out);
}

wk_byte_grid wk_bytes_of(const wk_grid *grid) {
    float zero = (float)(grid->zero_point - least_of(grid->dtype));
    return (wk_byte_grid){(float)grid->scale, zero, grid->relu ? zero : 0,
                          (uint8_t)least_of(grid->dtype)};
}

wick_status wk_set_grid(wick_ctx *cx, wk_tensor *tensor, const wk_grid *grid) {
    return wk_tuple_new(cx, 2, (wick_value[]){wk_float(grid->scale), wk_int(grid->zero_point)},
                        &tensor->quantizer);
}

/* Gives a tensor without gaps, and a new one with the same strides. */
static wick_status side_by_side(wick_ctx *cx, const wk_tensor *tensor, wick_dtype dtype,
                                wk_tensor **source, wk_tensor **target) {
    *source = (wk_tensor *)tensor;
    if (!wk_is_gapless(tensor))
        WK_CHECK(wk_clone_tensor(cx, tensor, tensor->dtype, WK_PRESERVE_FORMAT, source));
    return wk_empty_strided(cx, dtype, (*source)->rank, (*source)->sizes, (*source)->strides,
                            target);
}

static wick_status widen(wick_ctx *cx, const wk_tensor *quantized, bool scaled, wk_tensor **out) {
    wk_tensor *source;
    wk_grid grid;
    WK_CHECK(wk_grid_of(cx, quantized, &grid));
    if (!scaled) grid.scale = 1;
    WK_CHECK(side_by_side(cx, quantized, WICK_F32, &source, out));
    wk_widen_bytes[cx->isa](wk_data(source), wk_data(*out), (size_t)source->numel,
                            wk_bytes_of(&grid));
    return WICK_OK;
}

static wick_status narrow(wick_ctx *cx, const wk_tensor *numbers, const wk_grid *grid, bool scaled,
                          wk_tensor **out) {
    wk_byte_grid bytes = wk_bytes_of(grid);
    wk_tensor *source;
    if (!scaled) bytes.scale = 1;
    WK_CHECK(wk_expect_dtype(cx, numbers, "the result to quantize", WICK_F32));
    WK_CHECK(side_by_side(cx, numbers, grid->dtype, &source, out));
    wk_narrow_to_bytes[cx->isa](wk_data(source), wk_data(*out), (size_t)source->numel, bytes);
    return wk_set_grid(cx, *out, grid);
}

wick_status wk_to_reals(wick_ctx *cx, const wk_tensor *quantized, wk_tensor **out) {
    return widen(cx, quantized, true, out);
}

wick_status wk_from_reals(wick_ctx *cx, const wk_tensor *reals, const wk_grid *grid,
                          wk_tensor **out) {
    return narrow(cx, reals, grid, true, out);
}

wick_status wk_to_steps(wick_ctx *cx, const wk_tensor *input, wk_tensor **out) {
    if (wk_dtype_category(input->dtype) == WK_QUANTIZED) return widen(cx, input, false, out);
    *out = (wk_tensor *)input;
    return WICK_OK;
}

wick_status wk_from_steps(wick_ctx *cx, const wk_tensor *steps, const wk_tensor *like,
                          wk_tensor **out) {
    wk_grid grid;
    if (wk_dtype_category(like->dtype) != WK_QUANTIZED)
        return wk_in_dtype(cx, steps, like->dtype, out);
    WK_CHECK(wk_grid_of(cx, like, &grid));
    return narrow(cx, steps, &grid, false, out);
}
