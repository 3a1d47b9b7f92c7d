/* New tensors that count: ranges, grids and identity matrices. */
#include <complex.h>
#include <math.h>

#include "ops/math/dtypes.h"
#include "ops/numbers.h"
#include "ops/tensor/support.h"

static void store_at(wk_tensor *vector, int64_t at, wick_value number) {
    char *element = (char *)wk_data(vector) + (size_t)at * wk_dtype_size(vector->dtype);
    wk_element_store(element, vector->dtype, number);
}

/* Truncates, after the caller has made sure that it fits. */
static int64_t whole_part(wick_value number) {
    return number.tag <= WICK_INT ? number.as.i : (int64_t)wk_to_double(number);
}

static bool is_countable(wick_value number) {
    return number.tag <= WICK_INT || fabs(wk_to_double(number)) < 0x1p63;
}

static bool are_whole(const wick_value *bounds) {
    return bounds[0].tag <= WICK_INT && bounds[1].tag <= WICK_INT && bounds[2].tag <= WICK_INT;
}

/* `bounds` are the start, the end and the step. */
static wick_status count_steps(wick_ctx *cx, const wick_value *bounds, wick_dtype dtype,
                               bool inclusive, int64_t *out) {
    double start = wk_to_double(bounds[0]), end = wk_to_double(bounds[1]);
    double step = wk_to_double(bounds[2]);
    for (int i = 0; i < 3; i++)
        WK_REQUIRE(bounds[i].tag != WICK_COMPLEX || wk_as_complex(bounds[i])->imaginary == 0,
                   WICK_EVALUE, "the bounds and the step must be real, but one is complex");
    WK_REQUIRE(step > 0 || step < 0, WICK_EVALUE, "the step must be nonzero");
    WK_REQUIRE(isfinite(start) && isfinite(end), WICK_EVALUE, "the bounds must be finite");
    WK_REQUIRE(step > 0 ? end >= start : end <= start, WICK_EVALUE,
               "the sign of the step doesn't lead from the start to the end");
    if (inclusive && wk_dtype_is_integral(dtype)) {
        start = trunc(start);
        end = trunc(end);
        step = trunc(step);
        WK_REQUIRE(step != 0, WICK_EVALUE,
                   "a range of integers needs a step of at least 1 up or down");
    }
    double count = inclusive ? floor((end - start) / step) + 1 : ceil((end - start) / step);
    int64_t distance;
    if (dtype == WICK_I64 && are_whole(bounds) && !inclusive &&
        wk_checked_sub(bounds[1].as.i, bounds[0].as.i, &distance) && distance > INT64_MIN) {
        int64_t steps = distance / bounds[2].as.i;
        count = (double)(steps + (distance % bounds[2].as.i != 0));
    }
    WK_REQUIRE(count >= 0 && count < 0x1p62, WICK_EVALUE, "the range has too many elements");
    *out = (int64_t)count;
    return WICK_OK;
}

static wick_status make_range(wick_ctx *cx, const wick_value *bounds, const wick_value *options,
                              bool inclusive, wick_value *out) {
    wick_dtype dtype;
    int64_t count;
    wk_tensor *range;
    WK_CHECK(wk_read_options(cx, options, are_whole(bounds) && !inclusive ? WICK_I64 : WICK_F32,
                             &dtype));
    if (wk_dtype_is_complex(dtype) || dtype == WICK_B8) return wk_bad_dtype(cx, dtype);
    WK_CHECK(count_steps(cx, bounds, dtype, inclusive, &count));
    WK_CHECK(wk_empty(cx, dtype, 1, &count, &range));
    if (wk_dtype_is_integral(dtype)) {
        WK_REQUIRE(is_countable(bounds[0]) && is_countable(bounds[2]), WICK_EVALUE,
                   "the start and the step must fit in int64");
        uint64_t start = (uint64_t)whole_part(bounds[0]), step = (uint64_t)whole_part(bounds[2]);
        for (int64_t i = 0; i < count; i++)
            store_at(range, i, wk_int((int64_t)(start + step * (uint64_t)i)));
    } else {
        double start = wk_to_double(bounds[0]), step = wk_to_double(bounds[2]);
        for (int64_t i = 0; i < count; i++) store_at(range, i, wk_float(start + step * (double)i));
    }
    return wk_return(out, range);
}

WK_OP(arange, "aten::arange(Scalar end, " WK_OPTIONS ") -> Tensor") {
    return make_range(cx, (wick_value[]){wk_int(0), arg[0], wk_int(1)}, arg + 1, false, out);
}

enum { WITHOUT_END, WITH_END };

static wick_status range_by_one(WK_OP_PARAMETERS) {
    return make_range(cx, (wick_value[]){arg[0], arg[1], wk_int(1)}, arg + 2,
                      site->op->variant == WITH_END, out);
}

static wick_status range_by_step(WK_OP_PARAMETERS) {
    return make_range(cx, arg, arg + 3, site->op->variant == WITH_END, out);
}

#define BOUNDS "Scalar start, Scalar end"
WK_OP_AS(arange_start, "aten::arange.start(" BOUNDS ", " WK_OPTIONS ") -> Tensor", range_by_one);
WK_OP_AS(arange_step,
         "aten::arange.start_step(" BOUNDS ", Scalar step=1, " WK_OPTIONS ") -> Tensor",
         range_by_step);
WK_OP_AS(range_step, "aten::range.step(" BOUNDS ", Scalar step=1, " WK_OPTIONS ") -> Tensor",
         range_by_step, .variant = WITH_END);
WK_OP_AS(range_unit, "aten::range(" BOUNDS ", " WK_OPTIONS ") -> Tensor", range_by_one,
         .variant = WITH_END);
WK_RANGE_OUT(arange, "arange.out", "Scalar end");
WK_RANGE_OUT(arange_step, "arange.start_out", BOUNDS ", Scalar step=1");

WK_OP(dim_arange, "aten::_dim_arange(Tensor like, int dim) -> Tensor") {
    const wk_tensor *like = wk_as_tensor(arg[0]);
    int axis;
    WK_CHECK(wk_axis_of(cx, like, arg[1].as.i, &axis));
    return op_arange(cx, site, (wick_value[5]){wk_int(like->sizes[axis])}, out);
}

/* Point `at` of `count`, measured from the nearer end so that both ends are exact. In float32 it
 * rounds where PyTorch does. */
static double point_between(double start, double end, int64_t at, int64_t count, bool single) {
    if (count == 1) return start;
    bool first_half = at < count / 2;
    double steps = first_half ? (double)at : (double)(at + 1 - count);
    double step = single ? ((float)end - (float)start) / (float)(count - 1)
                         : (end - start) / (double)(count - 1);
    double base = first_half ? start : end;
    return (single ? (float)base : base) + step * steps;
}

enum { LINEAR, LOGARITHMIC };

static void raise_to(double base, wick_dtype dtype, double *parts) {
    double _Complex power = wk_dtype_is_complex(dtype)
                                ? cpow(base, __builtin_complex(parts[0], parts[1]))
                                : pow(base, parts[0]);
    parts[0] = creal(power);
    parts[1] = cimag(power);
}

static wick_status evenly_spaced(WK_OP_PARAMETERS) {
    bool logarithmic = site->op->variant == LOGARITHMIC;
    int64_t count = arg[2].as.i;
    wick_value first, last;
    wick_dtype dtype;
    wk_tensor *points;
    WK_CHECK(wk_read_scalar(cx, arg[0], "each end of the range", &first));
    WK_CHECK(wk_read_scalar(cx, arg[1], "each end of the range", &last));
    bool is_complex = first.tag == WICK_COMPLEX || last.tag == WICK_COMPLEX;
    WK_REQUIRE(count >= 0, WICK_EVALUE, "the number of steps can't be %" PRId64, count);
    WK_CHECK(wk_read_options(cx, arg + 3 + logarithmic, is_complex ? WICK_C64 : WICK_F32, &dtype));
    if (count > 1 && dtype == WICK_B8) return wk_bad_dtype(cx, dtype);
    WK_REQUIRE(!is_complex || wk_dtype_is_complex(dtype), WICK_ETYPE,
               "a range with a complex end can't be %s", wk_dtype_name(dtype));
    WK_CHECK(wk_empty(cx, dtype, 1, &count, &points));
    if (count > 1) WK_CHECK(wk_cast_number(cx, dtype, &last));
    if (count > 1 || (count == 1 && !logarithmic)) WK_CHECK(wk_cast_number(cx, dtype, &first));
    double start[2], end[2], point[2];
    bool single = (dtype == WICK_F32 || dtype == WICK_C64) && !logarithmic;
    wk_element_store(start, WICK_C128, first);
    wk_element_store(end, WICK_C128, last);
    char *next = wk_data(points);
    for (int64_t i = 0; i < count; i++, next += wk_dtype_size(dtype)) {
        for (int part = 0; part < 2; part++)
            point[part] = point_between(start[part], end[part], i, count, single);
        if (logarithmic) raise_to(arg[3].as.f, dtype, point);
        if (count == 1) WK_CHECK(wk_check_number_fits(cx, wk_float(point[0]), dtype));
        wk_convert(next, dtype, 0, point, WICK_C128, 0, 1);
    }
    return wk_return(out, points);
}

#define SPACES(id, overload, start, end)                                                           \
    WK_OP_AS(linspace##id,                                                                         \
             "aten::linspace" overload "(" start " start, " end " end, int steps, " WK_OPTIONS     \
             ") -> Tensor",                                                                        \
             evenly_spaced, .variant = LINEAR);                                                    \
    WK_OP_AS(logspace##id,                                                                         \
             "aten::logspace" overload "(" start " start, " end                                    \
             " end, int steps, float base=10., " WK_OPTIONS ") -> Tensor",                         \
             evenly_spaced, .variant = LOGARITHMIC)
SPACES(_tensors, ".Tensor_Tensor", "Tensor", "Tensor");
SPACES(_from_tensor, ".Tensor_Scalar", "Tensor", "Scalar");
SPACES(_to_tensor, ".Scalar_Tensor", "Scalar", "Tensor");
SPACES(, "", "Scalar", "Scalar");
WK_RANGE_OUT(linspace, "linspace.out", BOUNDS ", int steps");
WK_RANGE_OUT(logspace, "logspace.out", BOUNDS ", int steps, float base=10.");

/* The variant is the place of the argument with the number of columns. */
static wick_status identity(WK_OP_PARAMETERS) {
    const wick_value *columns = arg + site->op->variant;
    wick_dtype dtype;
    wk_tensor *matrix, *diagonal;
    WK_CHECK(wk_read_options(cx, columns + 1, WICK_F32, &dtype));
    WK_CHECK(wk_zeros(cx, dtype, 2, (int64_t[]){arg[0].as.i, columns->as.i}, &matrix));
    WK_CHECK(wk_diagonal(cx, matrix, 0, 0, 1, &diagonal));
    wk_fill(diagonal, wk_int(1));
    return wk_return(out, matrix);
}

WK_OP_AS(eye, "aten::eye(SymInt n, " WK_OPTIONS ") -> Tensor", identity, .variant = 0);
WK_OP_AS(eye_m, "aten::eye.m(SymInt n, SymInt m, " WK_OPTIONS ") -> Tensor", identity,
         .variant = 1);
WK_CREATE_OUT(eye, "eye.out", "SymInt n");
WK_CREATE_OUT(eye_m, "eye.m_out", "SymInt n, SymInt m");

/* With `swapped`, the first two vectors run along each other's dimension. */
static wick_status make_grids(wick_ctx *cx, wick_value vectors, bool swapped, wick_value *out) {
    WK_REQUIRE(wk_count(vectors) > 0, WICK_EVALUE, "expected a non-empty list of tensors");
    WK_CHECK(wk_check_rank_limit(cx, (int64_t)wk_count(vectors)));
    int rank = (int)wk_count(vectors), axes[WK_MAX_RANK];
    int64_t sizes[WK_MAX_RANK];
    const wk_tensor *first = wk_as_tensor(wk_items(vectors)[0]);
    for (int i = 0; i < rank; i++) {
        const wk_tensor *vector = wk_as_tensor(wk_items(vectors)[i]);
        if (vector->rank > 0) WK_CHECK(wk_expect_rank(cx, vector, "each tensor", 1));
        WK_CHECK(wk_expect_dtype(cx, vector, "each tensor", first->dtype));
        axes[i] = swapped && rank > 1 && i < 2 ? 1 - i : i;
        sizes[axes[i]] = vector->numel;
    }
    WK_CHECK(wk_list_new(cx, (size_t)rank, NULL, out));
    for (int i = 0; i < rank; i++) {
        wk_tensor *grid = wk_as_tensor(wk_items(vectors)[i]);
        int64_t strides[WK_MAX_RANK] = {0};
        strides[axes[i]] = grid->rank ? grid->strides[0] : 1;
        WK_CHECK(wk_view(cx, grid, rank, sizes, strides, grid->offset, &grid));
        wk_return(&wk_items(*out)[i], grid);
    }
    return WICK_OK;
}

WK_OP(meshgrid, "aten::meshgrid(Tensor(a)[] tensors) -> Tensor(a)[]") {
    return make_grids(cx, arg[0], false, out);
}

WK_OP(meshgrid_indexing,
      "aten::meshgrid.indexing(Tensor(a)[] tensors, *, str indexing) -> Tensor(a)[]") {
    bool swapped = wk_string_is(arg[1], "xy");
    WK_REQUIRE(swapped || wk_string_is(arg[1], "ij"), WICK_EVALUE,
               "indexing must be \"xy\" or \"ij\", not \"%s\"", wk_as_string(arg[1])->bytes);
    return make_grids(cx, arg[0], swapped, out);
}

WK_OP(cartesian_prod, "aten::cartesian_prod(Tensor(a)[] tensors) -> Tensor(a)") {
    size_t count = wk_count(arg[0]);
    for (size_t i = 0; i < count; i++)
        WK_CHECK(wk_expect_rank(cx, wk_as_tensor(wk_items(arg[0])[i]), "each tensor", 1));
    if (count == 1) return wk_return_value(out, wk_items(arg[0])[0]);
    wk_tensor *rows;
    WK_CHECK(make_grids(cx, arg[0], false, out));
    WK_CHECK(wk_stack(cx, count, wk_items(*out), -1, &rows));
    WK_CHECK(wk_flatten(cx, rows, 0, -2, &rows));
    wk_assign(cx, out, wk_value_of(rows));
    return WICK_OK;
}
