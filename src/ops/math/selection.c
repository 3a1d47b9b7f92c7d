/* Choosing among elements: the larger, the nearest within bounds, or the one that a mask picks. */
#include "ops/math/loops.h"
#include "ops/math/math.h"
#include "value/walk.h"

/* ---- maximum and minimum ---- */

WK_I64_LOOP(maximum, (a, b), WK_MAX(a, b))
WK_BINARY_KERNEL(maximum)
WK_F64_LOOP(maximum, (a, b), wk_larger(a, b))
const wk_elementwise wk_fn_maximum = {2, 0, WK_CHECKS_NUMBERS, WK_ORDERED, WK_FOR_REALS(maximum)};

WK_I64_LOOP(minimum, (a, b), WK_MIN(a, b))
WK_BINARY_KERNEL(minimum)
WK_F64_LOOP(minimum, (a, b), wk_smaller(a, b))
const wk_elementwise wk_fn_minimum = {2, 0, WK_CHECKS_NUMBERS, WK_ORDERED, WK_FOR_REALS(minimum)};

WK_FORMS_WITH_OUT(maximum, ", Tensor other", wk_fn_maximum);
WK_FORMS_WITH_OUT(minimum, ", Tensor other", wk_fn_minimum);
WK_ELEMENTWISE(max_other, "max.other", "Tensor self, Tensor other", wk_fn_maximum);
WK_ELEMENTWISE(min_other, "min.other", "Tensor self, Tensor other", wk_fn_minimum);
WK_ELEMENTWISE_OUT(max_other, "max.out", "Tensor self, Tensor other, *", wk_fn_maximum);
WK_ELEMENTWISE_OUT(min_other, "min.out", "Tensor self, Tensor other, *", wk_fn_minimum);

WK_F64_LOOP(fmax, (a, b), fmax(a, b))
WK_F64_LOOP(fmin, (a, b), fmin(a, b))
static const wk_elementwise larger_number = {2, .dtypes = WK_ORDERED, .i64 = maximum_i64,
                                             .f64 = fmax_f64};
static const wk_elementwise smaller_number = {2, .dtypes = WK_ORDERED, .i64 = minimum_i64,
                                              .f64 = fmin_f64};
WK_FORMS_WITH_OUT(fmax, ", Tensor other", larger_number);
WK_FORMS_WITH_OUT(fmin, ", Tensor other", smaller_number);

/* ---- clamp ---- */

WK_I64_LOOP(clamp, (x, low, high), WK_MIN(WK_MAX(x, low), high))
WK_F64_LOOP(clamp, (x, low, high), wk_smaller(wk_larger(x, low), high))
WK_F32_LOOP(clamp_each, (x, low, high), wk_smaller(wk_larger(x, low), high))

static void clamp_f32(wk_run *run) {
    float low = wk_f32_input(run, 1), high = wk_f32_input(run, 2);
    if (!run->step[0] || run->step[1] || run->step[2] || isnan(low) || isnan(high))
        clamp_each_f32(run);
    else
        wk_clamp_f32[run->isa](run->input[0], run->result, run->count, low, high);
}

/* A number bounds no bools, though a tensor does. */
static const wk_elementwise at_least = {2, 0, WK_CHECKS_NUMBERS, WK_REALS, WK_FOR_REALS(maximum)};
static const wk_elementwise at_most = {2, 0, WK_CHECKS_NUMBERS, WK_REALS, WK_FOR_REALS(minimum)};

static wick_status choose_bounds(wick_ctx *cx, const wick_value *arg, wk_formula *formula) {
    bool has_low = !wk_is_none(arg[1]), has_high = !wk_is_none(arg[2]);
    WK_REQUIRE(has_low || has_high, WICK_EVALUE, "at least one of min and max must not be None");
    if (has_low && has_high) return WICK_OK;
    formula->input[1] = arg[has_low ? 1 : 2];
    if (formula->input[1].tag == WICK_TENSOR)
        formula->function = has_low ? &wk_fn_maximum : &wk_fn_minimum;
    else
        formula->function = has_low ? &at_least : &at_most;
    return WICK_OK;
}

const wk_elementwise wk_fn_clamp = {3,
                                    0,
                                    WK_CHECKS_NUMBERS,
                                    WK_REALS,
                                    WK_FOR_REALS(clamp),
                                    .prepare = choose_bounds,
                                    .grid = WK_SAME_GRID};

#define CLAMP_FORMS(name, numbers, tensors, by_numbers, by_tensors)                                \
    WK_COPYING_FORMS(name, name, "", ".out", numbers, ", *", by_numbers);                          \
    WK_FORMS(name##_tensor, name, ".Tensor", ".Tensor_out", tensors, ", *", by_tensors)
#define NUMBER_BOUNDS ", Scalar? min=None, Scalar? max=None"
#define TENSOR_BOUNDS ", Tensor? min=None, Tensor? max=None"

CLAMP_FORMS(clamp, NUMBER_BOUNDS, TENSOR_BOUNDS, wk_fn_clamp, wk_fn_clamp);
CLAMP_FORMS(clip, NUMBER_BOUNDS, TENSOR_BOUNDS, wk_fn_clamp, wk_fn_clamp);
CLAMP_FORMS(clamp_min, ", Scalar min", ", Tensor min", at_least, wk_fn_maximum);
CLAMP_FORMS(clamp_max, ", Scalar max", ", Tensor max", at_most, wk_fn_minimum);

/* ---- where and masked_fill ---- */

#define WHERE_LOOP(name, type)                                                                     \
    static void name(wk_run *run) {                                                                \
        const uint8_t *mask = run->input[0];                                                       \
        for (size_t i = 0; i < run->count; i++) {                                                  \
            int chosen = mask[i * run->step[0]] ? 1 : 2;                                           \
            ((type *)run->result)[i] = ((const type *)run->input[chosen])[i * run->step[chosen]];  \
        }                                                                                          \
    }
WHERE_LOOP(where_i64, int64_t)
WHERE_LOOP(where_each_f32, float)
WHERE_LOOP(where_f64, double)
WHERE_LOOP(where_c128, double complex)

static void where_f32(wk_run *run) {
    if (run->step[0])
        wk_select_f32[run->isa](run->input[0], run->input[1], run->step[1], run->input[2],
                                run->step[2], run->result, run->count);
    else
        where_each_f32(run);
}

static wick_status check_condition(wick_ctx *cx, const wick_value *arg,
                                   WK_UNUSED wk_formula *formula) {
    const wk_tensor *condition = wk_as_tensor(arg[0]);
    if (condition->dtype == WICK_U8) return WICK_OK; /* as masks were before there were bools */
    return wk_expect_dtype(cx, condition, "the condition", WICK_B8);
}

const wk_elementwise wk_fn_where = {3,
                                    0,
                                    WK_MASK_FIRST | WK_STRICT_OUT | WK_CHECKS_NUMBERS,
                                    WK_PLAIN_DTYPES,
                                    WK_FOR_NUMBERS(where),
                                    .prepare = check_condition};

#define WHERE(id, overload, self, other)                                                           \
    WK_ELEMENTWISE(id, "where." overload, "Tensor condition, " self " self, " other " other",      \
                   wk_fn_where)
WHERE(where_tensors, "self", "Tensor", "Tensor");
WHERE(where_scalar_other, "ScalarOther", "Tensor", "Scalar");
WHERE(where_scalar_self, "ScalarSelf", "Scalar", "Tensor");
WHERE(where_scalars, "Scalar", "Scalar", "Scalar");
WK_ELEMENTWISE_OUT(where_tensors, "where.self_out",
                   "Tensor condition, Tensor self, Tensor other, *", wk_fn_where);

static wick_status prepare_fill(wick_ctx *cx, const wick_value *arg, wk_formula *formula) {
    wick_value value;
    wick_dtype dtype = wk_operand_dtype(arg[0]);
    WK_CHECK(wk_expect_one_of(cx, dtype, WK_COMMON_DTYPES | WK_COMPLEX_HALF));
    WK_CHECK(wk_expect_dtype(cx, wk_as_tensor(arg[1]), "the mask", WICK_B8));
    WK_CHECK(wk_read_scalar(cx, arg[2], "the value", &value));
    WK_CHECK(wk_cast_number(cx, dtype, &value));
    *formula = (wk_formula){&wk_fn_where, {arg[1], value, arg[0]}};
    return WICK_OK;
}
static const wk_elementwise masked_fill = {3, .prepare = prepare_fill};

/* PyTorch lets this one operator write to an expanded tensor, and old models do. There, an element
 * that is left alone must not be written back over one that was filled. */
static wick_status fill_in_place(WK_OP_PARAMETERS) {
    wk_tensor *self = wk_as_tensor(arg[0]), *mask, *value;
    if (wk_is_gapless(self)) return wk_elementwise_in_place(cx, site, arg, out);
    wk_formula formula;
    WK_CHECK(prepare_fill(cx, arg, &formula));
    WK_CHECK(wk_expand_as(cx, wk_as_tensor(arg[1]), self, &mask));
    WK_CHECK(wk_scalar_tensor(cx, self->dtype, formula.input[1], &value));
    wk_walk walk;
    for (bool more = wk_walk_start(&walk, 2, (const wk_tensor *[]){self, mask}); more;
         more = wk_walk_next(&walk))
        for (ptrdiff_t i = 0; i < (ptrdiff_t)walk.length; i++)
            if (walk.row[1][i * walk.step[1]])
                wk_move_element(walk.row[0] + i * walk.step[0], wk_data(value),
                                wk_dtype_size(self->dtype));
    return wk_return(out, self);
}

#define MASKED_FILL(id, kind)                                                                      \
    WK_ELEMENTWISE_ROW_MAJOR(id, "masked_fill." kind, "Tensor self, Tensor mask, " kind " value",  \
                             masked_fill);                                                         \
    WK_OP_AS(id##_in_place,                                                                        \
             "aten::masked_fill_." kind "(Tensor(a!) self, Tensor mask, " kind                     \
             " value) -> Tensor(a!)",                                                              \
             fill_in_place, .data = &masked_fill)
MASKED_FILL(masked_fill_scalar, "Scalar");
MASKED_FILL(masked_fill_tensor, "Tensor");

/* ---- nan_to_num ---- */

static double made_finite(double x, double for_nan, double highest, double lowest) {
    return isnan(x) ? for_nan : x == INFINITY ? highest : x == -INFINITY ? lowest : x;
}
WK_FLOAT_LOOPS(nan_to_num, (x, for_nan, highest, lowest), made_finite(x, for_nan, highest, lowest))
WK_C128_LOOP(nan_to_num, (x, for_nan, highest, lowest),
             wk_make_complex(made_finite(creal(x), creal(for_nan), creal(highest), creal(lowest)),
                             made_finite(cimag(x), creal(for_nan), creal(highest), creal(lowest))))

static wick_status fill_in_limits(WK_UNUSED wick_ctx *cx, const wick_value *arg,
                                  wk_formula *formula) {
    wick_dtype dtype = wk_real_dtype(wk_operand_dtype(arg[0]));
    double largest = wk_largest_finite(dtype), defaults[] = {0, largest, -largest};
    for (int i = 0; i < 3; i++)
        if (wk_is_none(arg[1 + i])) formula->input[1 + i] = wk_float(defaults[i]);
    if (wk_dtype_is_integral(dtype)) formula->function = &wk_fn_copy;
    return WICK_OK;
}
static const wk_elementwise nan_to_num = {
    1, 3, WK_STRICT_OUT, WK_INEXACT, WK_FOR_INEXACT(nan_to_num), .prepare = fill_in_limits};
WK_COPYING_FORMS(nan_to_num, nan_to_num, "", ".out",
                 ", float? nan=None, float? posinf=None, float? neginf=None", ", *", nan_to_num);
