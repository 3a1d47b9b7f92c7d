/* Rounding to whole numbers, to decimals and to a quantizer's grid. */
#include "ops/math/loops.h"
#include "ops/math/math.h"

WK_I64_LOOP(whole, (x), x)

#define ROUNDING_LOOPS(name, function) WK_UNARY_KERNEL(name) WK_F64_LOOP(name, (x), function(x))
ROUNDING_LOOPS(floor, floor)
ROUNDING_LOOPS(ceil, ceil)
ROUNDING_LOOPS(trunc, trunc)
ROUNDING_LOOPS(round, rint) /* calls run with ties to even */

#define ROUNDING(name)                                                                             \
    { 1, 0, WK_STRICT_OUT, WK_REALS, whole_i64, WK_FOR_FLOATS(name) }
static const wk_elementwise down = ROUNDING(floor), up = ROUNDING(ceil), to_zero = ROUNDING(trunc);
const wk_elementwise wk_fn_round = ROUNDING(round);

WK_ALL_FORMS(floor, "", down);
WK_ALL_FORMS(ceil, "", up);
WK_ALL_FORMS(trunc, "", to_zero);
WK_ALL_FORMS(fix, "", to_zero);
WK_ALL_FORMS(round, "", wk_fn_round);

WK_FLOAT_LOOPS(frac, (x), x - MATH(trunc)(x))
static const wk_elementwise frac = {1, 0, WK_STRICT_OUT, WK_FLOATS, WK_FOR_FLOATS(frac)};
WK_ALL_FORMS(frac, "", frac);

/* A power of ten is exact where its reciprocal is not, so the sign of `scale` says which
 * is meant. */
WK_FLOAT_LOOPS(to_decimals, (x, scale),
               scale < 0 ? MATH(rint)(x / -scale) * -scale : MATH(rint)(x * scale) / scale)
static const wk_elementwise to_decimals = {1, 1, WK_STRICT_OUT, WK_FLOATS,
                                           WK_FOR_FLOATS(to_decimals)};

static wick_status prepare_decimals(WK_UNUSED wick_ctx *cx, const wick_value *arg,
                                    wk_formula *formula) {
    double decimals = (double)arg[1].as.i, scale = copysign(pow(10, fabs(decimals)), decimals);
    formula->function = &to_decimals;
    formula->input[1] = wk_float(wk_operand_dtype(arg[0]) == WICK_F64 ? scale : (float)scale);
    return WICK_OK;
}
static const wk_elementwise round_decimals = {1, .prepare = prepare_decimals};
WK_FORMS(round_decimals, round, ".decimals", ".decimals_out", ", *, int decimals", "",
         round_decimals);

/* ---- Fake quantization ---- */

#define LEVEL (MATH(rint)(x * (1 / (float)scale)) + zero_point)
WK_FLOAT_LOOPS(fake_quantize, (x, scale, zero_point, lowest, highest),
               (float)(MATH(fmin)(MATH(fmax)(LEVEL, lowest), highest) - zero_point) * (float)scale)
WK_FLOAT_TESTS(is_on_grid, (x, scale, zero_point, lowest, highest),
               LEVEL >= lowest && LEVEL <= highest)

static wick_status check_levels(wick_ctx *cx, const wick_value *arg,
                                WK_UNUSED wk_formula *formula) {
    int64_t zero_point = arg[2].as.i, lowest = arg[3].as.i, highest = arg[4].as.i;
    WK_REQUIRE(lowest <= zero_point && zero_point <= highest, WICK_EVALUE,
               "zero_point is %" PRId64 ", not between quant_min %" PRId64
               " and quant_max %" PRId64,
               zero_point, lowest, highest);
    return WICK_OK;
}
static const wk_elementwise fake_quantize = {1, 4, .dtypes = WK_FLOATS,
                                             WK_FOR_FLOATS(fake_quantize), .prepare = check_levels};
static const wk_elementwise is_on_grid = {1, 4, WK_PREDICATE, WK_FLOATS, WK_FOR_FLOATS(is_on_grid)};

#define GRID "Tensor self, float scale, int zero_point, int quant_min, int quant_max"
WK_ELEMENTWISE(fake_quantize, "fake_quantize_per_tensor_affine", GRID, fake_quantize);

WK_OP(fake_quantize_with_mask,
      "aten::fake_quantize_per_tensor_affine_cachemask(" GRID ") -> (Tensor output, Tensor mask)") {
    wk_tensor *rounded, *mask;
    WK_CHECK(check_levels(cx, arg, NULL));
    WK_CHECK(WK_APPLY(cx, &rounded, fake_quantize, arg[0], arg[1], arg[2], arg[3], arg[4]));
    WK_CHECK(WK_APPLY(cx, &mask, is_on_grid, arg[0], arg[1], arg[2], arg[3], arg[4]));
    wk_return(&out[0], rounded);
    return wk_return(&out[1], mask);
}

/* ---- The same, with tensors for the scale and the zero point ---- */

static const wk_elementwise fake_quantize_each = {3, 2, .dtypes = WK_FLOATS,
                                                  WK_FOR_FLOATS(fake_quantize)};

/* Takes self, scale and zero_point. Both of those become tensors of these sizes. */
static wick_status return_on_grids(wick_ctx *cx, const wick_value *arg, const int64_t *sizes,
                                   const wick_value *levels, wick_value *out) {
    wk_tensor *self = wk_as_tensor(arg[0]), *grid[2], *result;
    WK_CHECK(wk_expect_one_of(cx, self->dtype, WK_FLOATS));
    WK_REQUIRE(levels[0].as.i <= levels[1].as.i, WICK_EVALUE,
               "quant_min must not be above quant_max");
    for (int i = 0; i < 2; i++) {
        WK_CHECK(wk_dense(cx, wk_as_tensor(arg[1 + i]), WICK_F32, &grid[i]));
        WK_CHECK(wk_reshape(cx, grid[i], self->rank, sizes, &grid[i]));
    }
    WK_CHECK(WK_APPLY(cx, &result, fake_quantize_each, arg[0], wk_value_of(grid[0]),
                      wk_value_of(grid[1]), levels[0], levels[1]));
    if (result->dtype != self->dtype) WK_CHECK(wk_dense(cx, result, self->dtype, &result));
    return wk_return(out, result);
}

#define GRIDS "(Tensor self, Tensor scale, Tensor zero_point, "
#define LEVELS "int quant_min, int quant_max) -> Tensor"

WK_OP(fake_quantize_by_tensors,
      "aten::fake_quantize_per_tensor_affine.tensor_qparams" GRIDS LEVELS) {
    int64_t ones[WK_MAX_RANK];
    for (int axis = 0; axis < WK_MAX_RANK; axis++) ones[axis] = 1;
    return return_on_grids(cx, arg, ones, arg + 3, out);
}

WK_OP(fake_quantize_channels, "aten::fake_quantize_per_channel_affine" GRIDS "int axis, " LEVELS) {
    const wk_tensor *self = wk_as_tensor(arg[0]);
    int64_t sizes[WK_MAX_RANK], channel_axis = arg[3].as.i;
    WK_REQUIRE(channel_axis >= 0 && channel_axis < self->rank, WICK_EVALUE,
               "axis %" PRId64 " is not one of shape %s", channel_axis, wk_shape(self).text);
    for (int axis = 0; axis < self->rank; axis++)
        sizes[axis] = axis == channel_axis ? self->sizes[axis] : 1;
    WK_CHECK(wk_expect_sizes(cx, wk_as_tensor(arg[1]), "scale", 1, &sizes[channel_axis]));
    WK_CHECK(wk_expect_sizes(cx, wk_as_tensor(arg[2]), "zero_point", 1, &sizes[channel_axis]));
    return return_on_grids(cx, arg, sizes, arg + 4, out);
}
