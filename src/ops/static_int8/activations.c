/* Quantized operators that are their float32 namesakes between two grids. */
#include "ops/static_int8/activations.h"

#include <math.h>

#include "ops/layers/matmul.h"
#include "ops/math/math.h"
#include "ops/numbers.h"
#include "ops/static_int8/grid.h"

static wick_status evaluate_on(wick_ctx *cx, wk_formula formula, const wk_grid *grid,
                               wk_tensor **out) {
    wk_tensor *reals;
    WK_CHECK(wk_to_reals(cx, wk_as_tensor(formula.input[0]), &reals));
    formula.input[0] = wk_value_of(reals);
    WK_CHECK(wk_evaluate(cx, &formula, &reals));
    return wk_from_reals(cx, reals, grid, out);
}

wick_status wk_evaluate_quantized(wick_ctx *cx, const wk_formula *formula, wk_tensor **out) {
    const wk_elementwise *f = formula->function;
    wk_grid grid;
    WK_CHECK(wk_grid_of(cx, wk_as_tensor(formula->input[0]), &grid));
    int64_t middle = grid.dtype == WICK_QU8 ? 128 : 0;
    if (f->grid == WK_GRID_FROM_0_TO_1)
        grid = (wk_grid){grid.dtype, 1.0 / 256, middle - 128};
    else if (f->grid == WK_GRID_FROM_MINUS_1_TO_1)
        grid = (wk_grid){grid.dtype, 1.0 / 128, middle};
    else if (f->grid == WK_NO_GRID)
        return wk_bad_dtype(cx, grid.dtype);
    return evaluate_on(cx, *formula, &grid, out);
}

static wick_status overwrite(wick_ctx *cx, wk_tensor *target, const wk_tensor *result) {
    wk_assign(cx, &target->quantizer, result->quantizer);
    return wk_copy_into(cx, target, result);
}

wick_status wk_evaluate_quantized_in_place(wick_ctx *cx, const wk_formula *formula) {
    wk_tensor *result;
    WK_CHECK(wk_evaluate_quantized(cx, formula, &result));
    return overwrite(cx, wk_as_tensor(formula->input[0]), result);
}

static wick_status return_on(wick_ctx *cx, wick_value *out, const wk_tensor *reals,
                             const wk_grid *grid) {
    wk_tensor *result;
    WK_CHECK(wk_from_reals(cx, reals, grid, &result));
    return wk_return(out, result);
}

/* ---- Of one tensor ---- */

/* `pair` holds the scale and the zero point of the result. */
static wick_status apply(wick_ctx *cx, wk_formula formula, const wick_value *pair,
                         wick_value *out) {
    wk_tensor *result;
    wk_grid grid;
    WK_CHECK(wk_read_grid(cx, wk_as_tensor(formula.input[0]), pair, false, &grid));
    WK_CHECK(evaluate_on(cx, formula, &grid, &result));
    return wk_return(out, result);
}

#define ONTO "float output_scale, int output_zero_point"

WK_OP(int8_hardswish, "quantized::hardswish(Tensor input, " ONTO ") -> Tensor") {
    return apply(cx, (wk_formula){&wk_fn_hardswish, {arg[0]}}, arg + 1, out);
}

WK_OP(int8_sigmoid, "quantized::sigmoid(Tensor qx, " ONTO ") -> Tensor") {
    return apply(cx, (wk_formula){&wk_fn_sigmoid, {arg[0]}}, arg + 1, out);
}

/* PyTorch ignores `inplace`. */
WK_OP(int8_leaky_relu,
      "quantized::leaky_relu(Tensor qx, Scalar negative_slope, bool inplace, " ONTO ") -> Tensor") {
    return apply(cx, (wk_formula){&wk_fn_leaky_relu, {arg[0], arg[1]}}, arg + 3, out);
}

WK_OP(int8_elu, "quantized::elu(Tensor self, " ONTO
                ", Scalar alpha=1, Scalar scale=1, Scalar input_scale=1) -> Tensor") {
    return apply(cx, (wk_formula){&wk_fn_elu, {arg[0], arg[3], arg[4], arg[5]}}, arg + 1, out);
}

WK_OP(int8_relu6, "quantized::relu6(Tensor(a!) qx, bool inplace=False) -> Tensor(a!)") {
    wk_tensor *input = wk_as_tensor(arg[0]), *result;
    WK_CHECK(wk_evaluate_quantized(cx, &(wk_formula){&wk_fn_clamp, {arg[0], wk_int(0), wk_int(6)}},
                                   &result));
    if (arg[1].as.i) WK_CHECK(overwrite(cx, input, result));
    return wk_return(out, arg[1].as.i ? input : result);
}

/* ---- Of two ---- */

enum { RELU = 1 }; /* a variant */

static wick_status read_operands(wick_ctx *cx, const wk_site *site, const wick_value *arg,
                                 wk_tensor **reals, wk_grid *grid) {
    WK_CHECK(wk_read_grid(cx, wk_as_tensor(arg[0]), arg + 2, site->op->variant == RELU, grid));
    WK_CHECK(wk_expect_dtype(cx, wk_as_tensor(arg[1]), "qb", grid->dtype));
    WK_CHECK(wk_to_reals(cx, wk_as_tensor(arg[0]), &reals[0]));
    return wk_to_reals(cx, wk_as_tensor(arg[1]), &reals[1]);
}

static wick_status combine(WK_OP_PARAMETERS) {
    const wk_elementwise *function = site->op->data;
    wk_tensor *reals[2], *result;
    wk_grid grid;
    WK_CHECK(read_operands(cx, site, arg, reals, &grid));
    WK_CHECK(WK_APPLY(cx, &result, *function, wk_value_of(reals[0]), wk_value_of(reals[1])));
    return return_on(cx, out, result, &grid);
}

#define PAIR "(Tensor qa, Tensor qb, float scale, int zero_point) -> Tensor qc"
WK_OP_AS(int8_add, "quantized::add" PAIR, combine, .data = &wk_fn_add);
WK_OP_AS(int8_add_relu, "quantized::add_relu" PAIR, combine, .variant = RELU, .data = &wk_fn_add);
WK_OP_AS(int8_mul, "quantized::mul" PAIR, combine, .data = &wk_fn_mul);
WK_OP_AS(int8_mul_relu, "quantized::mul_relu" PAIR, combine, .variant = RELU, .data = &wk_fn_mul);

WK_OP(int8_matmul, "quantized::matmul" PAIR) {
    wk_tensor *reals[2], *result;
    wk_grid grid;
    WK_CHECK(read_operands(cx, site, arg, reals, &grid));
    WK_CHECK(wk_matmul(cx, NULL, reals[0], reals[1], &result));
    return return_on(cx, out, result, &grid);
}

/* ---- Of a tensor and a number, which moves the grid ---- */

/* The zero point moves by whole steps. Where it would leave the dtype, the steps grow. */
static wick_status shifted_grid(wick_ctx *cx, double *number, wk_grid *grid) {
    double steps = nearbyint(*number / grid->scale), zero = (double)grid->zero_point - steps;
    double least = grid->dtype == WICK_QU8 ? 0 : INT8_MIN, greatest = least + UINT8_MAX;
    WK_REQUIRE(isfinite(steps), WICK_EVALUE,
               "the number to add is not finite on the tensor's scale");
    *number = steps * grid->scale;
    grid->scale *= (fmax(greatest, zero) - fmin(least, zero)) / UINT8_MAX;
    grid->zero_point = (int64_t)fmin(fmax(zero, least), greatest);
    return WICK_OK;
}

static void scaled_grid(double number, wk_grid *grid) {
    if (number < 0)
        grid->zero_point = (grid->dtype == WICK_QU8 ? UINT8_MAX : -1) - grid->zero_point;
    grid->scale *= fabs(number);
    if (number == 0) *grid = (wk_grid){grid->dtype, 1, 0};
}

static wick_status combine_with_number(WK_OP_PARAMETERS) {
    int first = arg[0].tag != WICK_TENSOR;
    wick_value other;
    wk_tensor *result;
    wk_grid grid;
    WK_CHECK(wk_read_number(cx, arg[!first], &other));
    double number = wk_to_double(other);
    WK_CHECK(wk_grid_of(cx, wk_as_tensor(arg[first]), &grid));
    if (site->op->data == &wk_fn_add)
        WK_CHECK(shifted_grid(cx, &number, &grid));
    else
        scaled_grid(number, &grid);
    grid.relu = site->op->variant == RELU;
    WK_CHECK(evaluate_on(cx, (wk_formula){site->op->data, {arg[first], wk_float(number)}}, &grid,
                         &result));
    return wk_return(out, result);
}

#define WITH_NUMBER(id, name, arguments, function, relu)                                           \
    WK_OP_AS(int8_##id, "quantized::" name "(" arguments ") -> Tensor qc", combine_with_number,    \
             .variant = (relu), .data = &wk_fn_##function)
#define NUMBER_FORMS(function, suffix, relu)                                                       \
    WITH_NUMBER(function##_number##suffix, #function #suffix ".Scalar", "Tensor qa, Scalar b",     \
                function, relu);                                                                   \
    WITH_NUMBER(number_##function##suffix, #function #suffix ".Scalar2", "Scalar b, Tensor qa",    \
                function, relu);                                                                   \
    WITH_NUMBER(function##_scalar##suffix, #function "_scalar" #suffix, "Tensor qa, Scalar b",     \
                function, relu);                                                                   \
    WITH_NUMBER(function##_item##suffix, #function "_scalar" #suffix ".Tensor",                    \
                "Tensor qa, Tensor b", function, relu)
NUMBER_FORMS(add, , 0);
NUMBER_FORMS(add, _relu, RELU);
NUMBER_FORMS(mul, , 0);
NUMBER_FORMS(mul, _relu, RELU);

/* ---- Of several ---- */

static wick_status join(WK_OP_PARAMETERS) {
    size_t count = wk_count(arg[0]);
    wick_value *parts;
    wk_tensor *reals;
    wk_grid grid;
    WK_REQUIRE(count, WICK_EVALUE, "expected at least one tensor");
    const wk_tensor *first = wk_as_tensor(wk_items(arg[0])[0]);
    WK_CHECK(wk_grid_of(cx, first, &grid));
    wick_value pair[] = {wk_is_none(arg[2]) ? wk_float(grid.scale) : arg[2],
                         wk_is_none(arg[3]) ? wk_int(grid.zero_point) : arg[3]};
    WK_CHECK(wk_read_grid(cx, first, pair, site->op->variant == RELU, &grid));
    WK_CHECK(WK_SCRATCH(cx, count, &parts));
    for (size_t i = 0; i < count; i++) {
        WK_CHECK(wk_to_reals(cx, wk_as_tensor(wk_items(arg[0])[i]), &reals));
        parts[i] = wk_value_of(reals);
    }
    WK_CHECK(wk_cat(cx, count, parts, arg[1].as.i, &reals));
    return return_on(cx, out, reals, &grid);
}

#define LIST "(Tensor[] qx, int dim, float? scale, int? zero_point) -> Tensor"
WK_OP_AS(int8_cat, "quantized::cat" LIST, join);
WK_OP_AS(int8_cat_relu, "quantized::cat_relu" LIST, join, .variant = RELU);

/* ---- Layers that run the float32 operator in `.data` ---- */

/* The arguments are the float operator's first ones, and then the result's grid. */
static wick_status run_in_floats(wick_ctx *cx, wk_site *site, const wick_value *arg,
                                 wick_value *float_arguments, wick_value *out) {
    wk_site inner = *site;
    wk_tensor *reals;
    wick_value result = {0};
    wk_grid grid;
    inner.op = site->op->data;
    WK_CHECK(wk_read_grid(cx, wk_as_tensor(arg[0]), arg + site->argument_count - 2,
                          site->op->variant == RELU, &grid));
    WK_CHECK(wk_to_reals(cx, wk_as_tensor(arg[0]), &reals));
    float_arguments[0] = wk_value_of(reals);
    wick_status st = inner.op->run(cx, &inner, float_arguments, &result);
    site->cache = inner.cache;
    WK_CHECK(wk_temporary(cx, result));
    return st ? st : return_on(cx, out, wk_as_tensor(result), &grid);
}

static wick_status with_same_arguments(WK_OP_PARAMETERS) {
    wick_value arguments[6] = {0};
    for (size_t i = 0; i + 2 < site->argument_count; i++) arguments[i] = arg[i];
    return run_in_floats(cx, site, arg, arguments, out);
}

static wick_status batch_norm(WK_OP_PARAMETERS) {
    wick_value arguments[] = {arg[0], arg[1],         arg[2],      arg[3],
                              arg[4], wk_bool(false), wk_float(0), arg[5]};
    return run_in_floats(cx, site, arg, arguments, out);
}

static wick_status instance_norm(WK_OP_PARAMETERS) {
    wick_value arguments[] = {arg[0],    arg[1],        arg[2],      wk_none(),
                              wk_none(), wk_bool(true), wk_float(0), arg[3]};
    return run_in_floats(cx, site, arg, arguments, out);
}

extern const wk_op wk_op_layer_norm, wk_op_group_norm, wk_op_instance_norm, wk_op_batch_norm,
    wk_op_softmax;

#define AFFINE "Tensor? weight, Tensor? bias, float eps, " ONTO ") -> Tensor"
WK_OP_AS(int8_layer_norm, "quantized::layer_norm(Tensor input, int[] normalized_shape, " AFFINE,
         with_same_arguments, .data = &wk_op_layer_norm);
WK_OP_AS(int8_group_norm, "quantized::group_norm(Tensor input, int num_groups, " AFFINE,
         with_same_arguments, .data = &wk_op_group_norm);
WK_OP_AS(int8_instance_norm, "quantized::instance_norm(Tensor input, " AFFINE, instance_norm,
         .data = &wk_op_instance_norm);
WK_OP_AS(int8_softmax, "quantized::softmax(Tensor qx, int dim, " ONTO ") -> Tensor",
         with_same_arguments, .data = &wk_op_softmax);

#define STATISTICS                                                                                 \
    "(Tensor qx, Tensor? weight, Tensor? bias, Tensor mean, Tensor var, float eps, " ONTO          \
    ") -> Tensor"
#define BATCH_NORM(name)                                                                           \
    WK_OP_AS(int8_##name, "quantized::" #name STATISTICS, batch_norm, .data = &wk_op_batch_norm);  \
    WK_OP_AS(int8_##name##_relu, "quantized::" #name "_relu" STATISTICS, batch_norm,               \
             .variant = RELU, .data = &wk_op_batch_norm)
BATCH_NORM(batch_norm);
BATCH_NORM(batch_norm1d);
BATCH_NORM(batch_norm2d);
BATCH_NORM(batch_norm3d);
