/* The activation functions of neural networks. */
#include "ops/math/loops.h"
#include "ops/math/math.h"

#define ACTIVATION(parameter_count, name, ...)                                                     \
    { 1, parameter_count, WK_STRICT_OUT, WK_FLOATS, WK_FOR_FLOATS(name), __VA_ARGS__ }

/* ---- Piecewise linear ---- */

WK_I64_LOOP(relu, (x), WK_MAX(x, 0))
WK_UNARY_KERNEL(relu)
WK_F64_LOOP(relu, (x), x < 0 ? 0 : x)
const wk_elementwise wk_fn_relu = {
    1, 0, WK_STRICT_OUT, WK_REALS, WK_FOR_REALS(relu), .grid = WK_SAME_GRID};
WK_COPYING_FORMS(relu, relu, "", ".out", "", ", *", wk_fn_relu);

/* Unlike clamp, it keeps the dtype of integers. */
static wick_status prepare_hardtanh(wick_ctx *cx, const wick_value *arg, wk_formula *formula) {
    wick_dtype dtype = wk_operand_dtype(arg[0]);
    *formula = (wk_formula){&wk_fn_clamp, {arg[0], arg[1], arg[2]}};
    if (!wk_dtype_is_integral(dtype)) return WICK_OK;
    WK_CHECK(wk_expect_one_of(cx, dtype, WK_INTEGERS));
    for (int i = 1; i <= 2; i++) {
        WK_CHECK(wk_cast_number(cx, WICK_I64, &formula->input[i]));
        WK_REQUIRE(dtype != WICK_U8 || formula->input[i].as.i >= 0, WICK_EVALUE,
                   "the limits can't be negative for an unsigned tensor");
    }
    return WICK_OK;
}
static const wk_elementwise hardtanh = {1, .prepare = prepare_hardtanh};
WK_COPYING_FORMS(hardtanh, hardtanh, "", ".out", ", Scalar min_val=-1, Scalar max_val=1", ", *",
                 hardtanh);

static wick_status prepare_relu6(wick_ctx *cx, const wick_value *arg, wk_formula *formula) {
    return prepare_hardtanh(cx, (wick_value[]){arg[0], wk_int(0), wk_int(6)}, formula);
}
static const wk_elementwise relu6 = {1, .prepare = prepare_relu6};
WK_FORMS_WITHOUT_OUT(relu6, relu6, "", "", relu6);

WK_BINARY_KERNEL(leaky_relu)
WK_F64_LOOP(leaky_relu, (x, slope), x > 0 ? x : x * slope)
const wk_elementwise wk_fn_leaky_relu = ACTIVATION(1, leaky_relu, .grid = WK_SAME_GRID);
WK_ALL_FORMS(leaky_relu, ", Scalar negative_slope=0.01", wk_fn_leaky_relu);

static wick_status check_slopes(wick_ctx *cx, const wick_value *arg,
                                WK_UNUSED wk_formula *formula) {
    return wk_expect_dtype(cx, wk_as_tensor(arg[1]), "weight", wk_operand_dtype(arg[0]));
}
static const wk_elementwise with_slopes = {2, .dtypes = WK_FLOATS, WK_FOR_FLOATS(leaky_relu),
                                           .prepare = check_slopes};
WK_ELEMENTWISE(prelu_kernel, "_prelu_kernel", "Tensor self, Tensor weight", with_slopes);

static wick_status prepare_prelu(wick_ctx *cx, const wick_value *arg, wk_formula *formula) {
    const wk_tensor *self = wk_as_tensor(arg[0]);
    wk_tensor *weight = wk_as_tensor(arg[1]);
    int64_t channels = self->rank > 1 ? self->sizes[1] : 1, sizes[WK_MAX_RANK];
    WK_REQUIRE(weight->rank <= 1 && (weight->numel == 1 || weight->numel == channels), WICK_ESHAPE,
               "weight must have shape [1] or [%" PRId64 "], one for each channel, not %s",
               channels, wk_shape(weight).text);
    for (int axis = 0; axis < self->rank; axis++) sizes[axis] = axis == 1 ? weight->numel : 1;
    WK_CHECK(wk_reshape(cx, weight, self->rank, sizes, &weight));
    *formula = (wk_formula){&with_slopes, {arg[0], wk_value_of(weight)}};
    return check_slopes(cx, arg, formula);
}
static const wk_elementwise prelu = {2, .prepare = prepare_prelu};
WK_ELEMENTWISE(prelu, "prelu", "Tensor self, Tensor weight", prelu);

static wick_status prepare_rrelu(wick_ctx *cx, const wick_value *arg, wk_formula *formula) {
    double lower = wk_to_double(arg[1]), upper = wk_to_double(arg[2]);
    WK_REQUIRE(lower <= upper && arg[1].tag != WICK_COMPLEX && arg[2].tag != WICK_COMPLEX,
               WICK_EVALUE, "expected real bounds, with lower <= upper");
    WK_REQUIRE(!arg[3].as.i, WICK_EUNSUPPORTED,
               "random slopes are for training; call eval() before saving the model");
    *formula = (wk_formula){&wk_fn_leaky_relu, {arg[0], wk_float((lower + upper) / 2)}};
    return WICK_OK;
}
static const wk_elementwise rrelu = {1, .prepare = prepare_rrelu};
#define SLOPES                                                                                     \
    ", Scalar lower=0.125, Scalar upper=0.33333333333333331, bool training=False, "                \
    "Generator? generator=None"
WK_ELEMENTWISE_ROW_MAJOR(rrelu, "rrelu", "Tensor self" SLOPES, rrelu);
WK_ELEMENTWISE_IN_PLACE(rrelu, "rrelu_", SLOPES, rrelu);

WK_I64_LOOP(threshold, (x, limit, value), x <= limit ? value : x)
WK_FLOAT_LOOPS(threshold, (x, limit, value), x <= limit ? value : x)
static const wk_elementwise threshold = {1, 2, .dtypes = WK_REALS, WK_FOR_REALS(threshold)};
WK_ALL_FORMS(threshold, ", Scalar threshold, Scalar value", threshold);

WK_FLOAT_LOOPS(hardshrink, (x, limit), x >= -limit && x <= limit ? 0 : x)
static const wk_elementwise hardshrink = ACTIVATION(1, hardshrink, );
WK_FORMS_WITH_OUT(hardshrink, ", Scalar lambd=0.5", hardshrink);

static wick_status check_shrinkage(wick_ctx *cx, const wick_value *arg,
                                   WK_UNUSED wk_formula *formula) {
    WK_REQUIRE(wk_to_double(arg[1]) >= 0, WICK_EVALUE, "lambd must not be negative");
    return WICK_OK;
}
WK_FLOAT_LOOPS(softshrink, (x, limit), x > limit ? x - limit : x < -limit ? x + limit : x * 0)
static const wk_elementwise softshrink = ACTIVATION(1, softshrink, .prepare = check_shrinkage);
WK_FORMS_WITH_OUT(softshrink, ", Scalar lambd=0.5", softshrink);

/* ---- Smooth ---- */

#define PLAIN_LOOPS(name, of_double) WK_UNARY_KERNEL(name) WK_F64_LOOP(name, (x), of_double)

static double ramp(double x) { return wk_smaller(wk_larger(x + 3, 0), 6); }

PLAIN_LOOPS(hardsigmoid, ramp(x) / 6)
PLAIN_LOOPS(hardswish, (x * ramp(x)) / 6)
PLAIN_LOOPS(mish, (x * tanh(log1p(exp(x)))))
PLAIN_LOOPS(silu, x / (1 + exp(-x)))
WK_C128_LOOP(silu, (x), x / (1 + cexp(-x)))
PLAIN_LOOPS(gelu, x / 2 * (1 + erf(x / sqrt(2))))
PLAIN_LOOPS(gelu_tanh, x / 2 * (1 + tanh(sqrt(2 / WK_PI) * (x + 0.044715 * x * x * x))))

const wk_elementwise wk_fn_hardsigmoid = ACTIVATION(0, hardsigmoid, .grid = WK_GRID_FROM_0_TO_1);
const wk_elementwise wk_fn_hardswish = ACTIVATION(0, hardswish, );
const wk_elementwise wk_fn_gelu = ACTIVATION(0, gelu, .grid = WK_SAME_GRID);
static const wk_elementwise gelu_tanh = ACTIVATION(0, gelu_tanh, );
static const wk_elementwise mish = ACTIVATION(0, mish, );
static const wk_elementwise silu = {1, 0, WK_STRICT_OUT, WK_INEXACT, WK_FOR_INEXACT(silu)};

WK_ALL_FORMS(hardsigmoid, "", wk_fn_hardsigmoid);
WK_ALL_FORMS(hardswish, "", wk_fn_hardswish);
WK_ALL_FORMS(mish, "", mish);
WK_ALL_FORMS(silu, "", silu);

static wick_status choose_gelu(wick_ctx *cx, const wick_value *arg, wk_formula *formula) {
    bool is_exact = wk_string_is(arg[1], "none");
    WK_REQUIRE(is_exact || wk_string_is(arg[1], "tanh"), WICK_EVALUE,
               "approximate must be 'none' or 'tanh', not '%s'", wk_as_string(arg[1])->bytes);
    formula->function = is_exact ? &wk_fn_gelu : &gelu_tanh;
    return WICK_OK;
}
static const wk_elementwise either_gelu = {1, .prepare = choose_gelu};
WK_FORMS(gelu, gelu, "", ".out", ", *, str approximate=\"none\"", "", either_gelu);

static void elu_f32(wk_run *run) {
    float parameters[] = {wk_f32_input(run, 1), wk_f32_input(run, 2), wk_f32_input(run, 3)};
    wk_elu_f32[run->isa](run->input[0], run->result, run->count, parameters);
}
WK_F64_LOOP(elu, (x, alpha, scale, input_scale),
            x > 0 ? x * scale : expm1(x * input_scale) * (alpha * scale))
const wk_elementwise wk_fn_elu = ACTIVATION(3, elu, );
WK_ALL_FORMS(elu, ", Scalar alpha=1, Scalar scale=1, Scalar input_scale=1", wk_fn_elu);

static wick_status prepare_selu(WK_UNUSED wick_ctx *cx, const wick_value *arg,
                                wk_formula *formula) {
    const double alpha = 1.6732632423543772848, scale = 1.0507009873554804934;
    *formula = (wk_formula){&wk_fn_elu, {arg[0], wk_float(alpha), wk_float(scale), wk_int(1)}};
    return WICK_OK;
}
static const wk_elementwise selu = {1, .prepare = prepare_selu};
WK_FORMS_WITHOUT_OUT(selu, selu, "", "", selu);

static wick_status prepare_celu(wick_ctx *cx, const wick_value *arg, wk_formula *formula) {
    double alpha = wk_to_double(arg[1]);
    WK_REQUIRE(alpha != 0, WICK_EVALUE, "ZeroDivisionError: alpha must not be 0");
    *formula = (wk_formula){&wk_fn_elu, {arg[0], arg[1], wk_int(1), wk_float(1 / alpha)}};
    return WICK_OK;
}
static const wk_elementwise celu = {1, .prepare = prepare_celu};
WK_COPYING_FORMS(celu, celu, "", ".out", ", Scalar alpha=1.", ", *", celu);

static void softplus_f32(wk_run *run) {
    float parameters[] = {wk_f32_input(run, 1), wk_f32_input(run, 2)};
    wk_softplus_f32[run->isa](run->input[0], run->result, run->count, parameters);
}
WK_F64_LOOP(softplus, (x, beta, limit), (x * beta) > limit ? x : log1p(exp(x * beta)) / beta)
static const wk_elementwise softplus = ACTIVATION(2, softplus, );
WK_FORMS_WITH_OUT(softplus, ", Scalar beta=1, Scalar threshold=20", softplus);

WK_FLOAT_LOOPS(log_sigmoid, (x), (x < 0 ? x : 0) - MATH(log1p)(MATH(exp)(-MATH(fabs)(x))))
static const wk_elementwise log_sigmoid = ACTIVATION(0, log_sigmoid, );
WK_ELEMENTWISE_ROW_MAJOR(log_sigmoid, "log_sigmoid", "Tensor self", log_sigmoid);

/* ---- glu ---- */

static void gated_f32(wk_run *run) {
    enum { BLOCK = 256 };
    float gates[BLOCK];
    const float *x = run->input[0], *gate = run->input[1];
    for (size_t i = 0; i < run->count; i += BLOCK) {
        size_t count = WK_MIN(BLOCK, run->count - i);
        wk_sigmoid_f32[run->isa](gate + i * run->step[1], gates, run->step[1] ? count : 1);
        wk_mul_f32[run->isa](x + i * run->step[0], run->step[0], gates, run->step[1],
                             (float *)run->result + i, count);
    }
}
WK_F64_LOOP(gated, (x, gate), x / (1 + exp(-gate)))

static wick_status split_in_halves(wick_ctx *cx, const wick_value *arg, wk_formula *formula) {
    const wk_tensor *self = wk_as_tensor(arg[0]);
    int axis;
    WK_CHECK(wk_dimension(cx, arg[1].as.i, self->rank, &axis));
    WK_REQUIRE(self->rank > 0 && self->sizes[axis] % 2 == 0, WICK_ESHAPE,
               "dimension %d must have an even size, but the shape is %s", axis,
               wk_shape(self).text);
    int64_t length = self->sizes[axis] / 2;
    for (int i = 0; i < 2; i++) {
        wk_tensor *half;
        WK_CHECK(wk_narrow(cx, self, axis, i * length, length, &half));
        formula->input[i] = wk_value_of(half);
    }
    return WICK_OK;
}
static const wk_elementwise glu = {2, .dtypes = WK_FLOATS, WK_FOR_FLOATS(gated),
                                   .prepare = split_in_halves};
WK_FORMS_WITH_OUT(glu, ", int dim=-1", glu);
