/* Running totals and extremes along a dimension, and differences. */
#include "ops/forms.h"
#include "ops/math/lines.h"
#include "ops/math/loops.h"

/* Replaces each element of a line with the total up to it. */
typedef void scan_fn(void *elements, size_t length);

#define SCAN(name, type, expression)                                                               \
    static void name(void *elements, size_t length) {                                              \
        type *x = elements;                                                                        \
        for (size_t i = 1; i < length; i++) {                                                      \
            type total = x[i - 1], next = x[i];                                                    \
            x[i] = expression;                                                                     \
        }                                                                                          \
    }
SCAN(add_integers, int64_t, wk_wrapping_add(total, next))
SCAN(add_reals, double, total + next)
SCAN(add_complexes, double complex, total + next)
SCAN(multiply_integers, int64_t, wk_wrapping_mul(total, next))
SCAN(multiply_reals, double, (total * next))
SCAN(multiply_complexes, double complex, wk_complex_product(total, next))
SCAN(add_exponentials, double, wk_log_add_exp(total, next))
SCAN(add_complex_exponentials, double complex, wk_complex_log_add_exp(total, next))

/* As in PyTorch, even float32 totals are kept in float64. */
static wick_dtype widest(wick_dtype dtype) {
    return wk_dtype_is_floating(dtype) ? WICK_F64 : wk_wide_dtype(dtype);
}

static wick_status return_scan(wick_ctx *cx, const wk_tensor *self, wick_value dim, scan_fn *scan,
                               wick_dtype dtype, wick_value *out) {
    wk_lines lines;
    wk_tensor *result;
    void *buffer;
    WK_CHECK(wk_lines_along(cx, self, dim, false, &lines));
    WK_CHECK(wk_empty(cx, dtype, self->rank, self->sizes, &result));
    WK_CHECK(wk_line_buffer(cx, &lines, widest(dtype), &buffer));
    for (size_t line = 0; lines.length > 0 && line < lines.count; line++) {
        wk_line_read(&lines, line, widest(dtype), buffer);
        scan(buffer, lines.length);
        wk_line_write(&lines, line, lines.length, widest(dtype), buffer, result);
    }
    return wk_return(out, result);
}

static scan_fn *const cumsum[WK_QUANTIZED] = {NULL, add_integers, add_reals, add_complexes};
static scan_fn *const cumprod[WK_QUANTIZED] = {NULL, multiply_integers, multiply_reals,
                                               multiply_complexes};

static wick_status running_total(WK_OP_PARAMETERS) {
    scan_fn *const *by_category = site->op->data;
    wk_tensor *self = wk_as_tensor(arg[0]);
    wick_dtype dtype;
    WK_CHECK(wk_read_total_dtype(cx, arg[2], &self, &dtype));
    WK_CHECK(wk_expect_one_of(cx, dtype, WK_NUMBERS));
    return return_scan(cx, self, arg[1], by_category[wk_dtype_category(dtype)], dtype, out);
}

/* Without a `dtype`, these two forms work in that of their target. */
static wick_status running_total_in_place(WK_OP_PARAMETERS) {
    wick_value typed[] = {arg[0], arg[1],
                          wk_is_none(arg[2]) ? wk_int(wk_operand_dtype(arg[0])) : arg[2]};
    return wk_run_in_place(cx, site, typed, out);
}

static wick_status running_total_into_out(WK_OP_PARAMETERS) {
    wick_value typed[] = {arg[0], arg[1],
                          wk_is_none(arg[2]) ? wk_int(wk_operand_dtype(arg[3])) : arg[2], arg[3]};
    return wk_run_into_out(cx, site, typed, out);
}

#define ALONG " self, int dim, *, ScalarType? dtype=None"
#define RUNNING_TOTAL(name)                                                                        \
    WK_OP_AS(name, "aten::" #name "(Tensor" ALONG ") -> Tensor", running_total, .data = (name));   \
    WK_OP_AS(name##_in_place, "aten::" #name "_(Tensor(a!)" ALONG ") -> Tensor(a!)",               \
             running_total_in_place, .variant = WK_FORM_SAME_DTYPE, .data = &wk_op_##name);        \
    WK_OP_AS(name##_out, "aten::" #name ".out(Tensor" ALONG ", " WK_INTO_OUT,                      \
             running_total_into_out, .variant = WK_FORM_SAME_DTYPE, .data = &wk_op_##name)
RUNNING_TOTAL(cumsum);
RUNNING_TOTAL(cumprod);

WK_OP(logcumsumexp, "aten::logcumsumexp(Tensor self, int dim) -> Tensor") {
    const wk_tensor *self = wk_as_tensor(arg[0]);
    WK_CHECK(wk_expect_one_of(cx, self->dtype, WK_INEXACT));
    scan_fn *scan = wk_dtype_is_complex(self->dtype) ? add_complex_exponentials : add_exponentials;
    return return_scan(cx, self, arg[1], scan, self->dtype, out);
}

/* The last of equals leads, and a NaN leads until the next one. */
#define LEADERS(name, type)                                                                        \
    static void name(void *elements, size_t length, bool largest, int64_t *positions) {            \
        type *x = elements;                                                                        \
        positions[0] = 0;                                                                          \
        for (size_t i = 1; i < length; i++) {                                                      \
            bool leads = isnan((double)x[i]) || (largest ? x[i] >= x[i - 1] : x[i] <= x[i - 1]);   \
            positions[i] = leads ? (int64_t)i : positions[i - 1];                                  \
            if (!leads) x[i] = x[i - 1];                                                           \
        }                                                                                          \
    }
LEADERS(leading_integers, int64_t)
LEADERS(leading_reals, double)

static wick_status running_extreme(WK_OP_PARAMETERS) {
    wk_tensor *self = wk_as_tensor(arg[0]), *values, *indices;
    wick_dtype wide = widest(self->dtype);
    wk_lines lines;
    void *buffer;
    int64_t *positions;
    WK_CHECK(wk_expect_one_of(cx, self->dtype, WK_ORDERED));
    WK_CHECK(wk_lines_along(cx, self, arg[1], false, &lines));
    WK_CHECK(wk_empty(cx, self->dtype, self->rank, self->sizes, &values));
    WK_CHECK(wk_empty(cx, WICK_I64, self->rank, self->sizes, &indices));
    WK_CHECK(wk_line_buffer(cx, &lines, wide, &buffer));
    WK_CHECK(wk_line_buffer(cx, &lines, WICK_I64, &positions));
    for (size_t line = 0; lines.length > 0 && line < lines.count; line++) {
        wk_line_read(&lines, line, wide, buffer);
        (wide == WICK_I64 ? leading_integers : leading_reals)(buffer, lines.length,
                                                              site->op->variant, positions);
        wk_line_write(&lines, line, lines.length, wide, buffer, values);
        wk_line_write(&lines, line, lines.length, WICK_I64, positions, indices);
    }
    return wk_return_pair(out, values, indices);
}
WK_OP_AS(cummax, "aten::cummax(Tensor self, int dim" WK_VALUES_AND_INDICES, running_extreme,
         .variant = true);
WK_OP_AS(cummin, "aten::cummin(Tensor self, int dim" WK_VALUES_AND_INDICES, running_extreme,
         .variant = false);

/* What goes before or after `self`, or NULL, may differ from it only along the axis. */
static wick_status check_end(wick_ctx *cx, const wk_tensor *self, const wk_tensor *end,
                             const char *name, int axis) {
    int64_t sizes[WK_MAX_RANK];
    if (!end) return WICK_OK;
    WK_CHECK(wk_expect_rank(cx, end, name, self->rank));
    for (int dim = 0; dim < self->rank; dim++) sizes[dim] = (dim == axis ? end : self)->sizes[dim];
    return wk_expect_sizes(cx, end, name, self->rank, sizes);
}

WK_OP(diff, "aten::diff(Tensor self, int n=1, int dim=-1, Tensor? prepend=None, "
            "Tensor? append=None) -> Tensor") {
    wk_tensor *self = wk_as_tensor(arg[0]), *result, *later, *earlier;
    wick_value parts[3];
    size_t count = 0;
    int axis = 0;
    WK_REQUIRE(arg[1].as.i >= 0, WICK_EVALUE, "n must not be negative, but is %" PRId64,
               arg[1].as.i);
    if (!wk_is_none(arg[3]) && arg[1].as.i > 0) parts[count++] = arg[3];
    parts[count++] = arg[0];
    if (!wk_is_none(arg[4]) && arg[1].as.i > 0) parts[count++] = arg[4];
    if (arg[1].as.i > 0 || !wk_is_none(arg[3]) || !wk_is_none(arg[4]))
        WK_CHECK(wk_dimension(cx, arg[2].as.i, self->rank, &axis));
    WK_CHECK(check_end(cx, self, wk_optional_tensor(arg[3]), "prepend", axis));
    WK_CHECK(check_end(cx, self, wk_optional_tensor(arg[4]), "append", axis));
    WK_CHECK(wk_cat(cx, count, parts, axis, &result));
    const wk_elementwise *difference = result->dtype == WICK_B8 ? &wk_fn_ne : &wk_fn_sub;
    for (int64_t round = 0; round < arg[1].as.i && result->sizes[axis] > 0; round++) {
        WK_CHECK(wk_spend(cx, WK_WORK_PER_STEP + result->numel));
        WK_CHECK(wk_narrow(cx, result, axis, 1, result->sizes[axis] - 1, &later));
        WK_CHECK(wk_narrow(cx, result, axis, 0, result->sizes[axis] - 1, &earlier));
        WK_CHECK(WK_APPLY(cx, &result, *difference, wk_value_of(later), wk_value_of(earlier)));
    }
    return wk_return(out, result);
}
