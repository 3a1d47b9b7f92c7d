/* Sums, means and products, and counting what is true. */
#include <string.h>

#include "ops/forms.h"
#include "ops/math/lines.h"
#include "ops/math/loops.h"
#include "ops/static_int8/grid.h"

/* The setting of a sum is what it is divided by. */

static void sum_i64(const wk_line *line, void *result) {
    const int64_t *x = line->elements;
    int64_t sum = 0;
    for (size_t i = 0; i < line->length; i++) sum = wk_wrapping_add(sum, x[i]);
    *(int64_t *)result = sum;
}

static void sum_f32(const wk_line *line, void *result) {
    *(float *)result = wk_sum_f32[line->isa](line->elements, line->length) / (float)line->setting;
}

static void sum_f64(const wk_line *line, void *result) {
    *(double *)result = wk_sum_doubles(line->elements, line->length, 1) / line->setting;
}

static void sum_c128(const wk_line *line, void *result) {
    for (size_t part = 0; part < 2; part++)
        ((double *)result)[part] =
            wk_sum_doubles((const double *)line->elements + part, line->length, 2) / line->setting;
}

static wick_status sum_columns(wick_ctx *cx, const wk_lines *lines, float divisor,
                               wk_tensor **out) {
    WK_CHECK(wk_one_for_each_line(cx, lines, WICK_F32, out));
    float *sums = wk_data(*out);
    for (size_t line = 0; line < lines->count; line += lines->inner)
        wk_column_sums_f32[cx->isa](wk_line_element(lines, line, 0), lines->length, lines->inner,
                                    sums + line);
    if (divisor != 1) wk_div_f32[cx->isa](sums, 1, &divisor, 0, sums, lines->count);
    return WICK_OK;
}

static wick_status sum_lines(wick_ctx *cx, const wk_lines *lines, double divisor, wick_dtype dtype,
                             wk_tensor **out) {
    if (lines->dtype == WICK_F32 && lines->inner > 1 && lines->length > 0)
        return sum_columns(cx, lines, (float)divisor, out);
    wick_dtype wide = wk_wide_dtype(dtype);
    wk_fold fold = {wide, wide,
                    wide == WICK_F32   ? sum_f32
                    : wide == WICK_F64 ? sum_f64
                    : wide == WICK_I64 ? sum_i64
                                       : sum_c128};
    return wk_fold_lines(cx, lines, &fold, divisor, dtype, out);
}

static void product_i64(const wk_line *line, void *result) {
    const int64_t *x = line->elements;
    int64_t product = 1;
    for (size_t i = 0; i < line->length; i++) product = wk_wrapping_mul(product, x[i]);
    *(int64_t *)result = product;
}

static void product_f64(const wk_line *line, void *result) {
    const double *x = line->elements;
    double product = 1;
    for (size_t i = 0; i < line->length; i++) product *= x[i];
    *(double *)result = product;
}

static void product_c128(const wk_line *line, void *result) {
    const double complex *x = line->elements;
    double complex product = 1;
    for (size_t i = 0; i < line->length; i++) product = wk_complex_product(product, x[i]);
    *(double complex *)result = product;
}

static wick_status multiply_lines(wick_ctx *cx, const wk_lines *lines, wick_dtype dtype,
                                  wk_tensor **out) {
    static const wk_fold integers = {WICK_I64, WICK_I64, product_i64},
                         reals = {WICK_F64, WICK_F64, product_f64},
                         complexes = {WICK_C128, WICK_C128, product_c128};
    const wk_fold *fold = wk_dtype_is_integral(dtype)   ? &integers
                          : wk_dtype_is_floating(dtype) ? &reals
                                                        : &complexes;
    return wk_fold_lines(cx, lines, fold, 0, dtype, out);
}

typedef enum { SUM, MEAN, PRODUCT } total_kind;

static wick_status total(wick_ctx *cx, total_kind kind, const wk_tensor *self, wk_axes axes,
                         bool keepdim, wick_value dtype_code, wk_tensor **out) {
    wk_tensor *input = (wk_tensor *)self;
    wick_dtype dtype;
    wk_lines lines;
    if (kind == MEAN && wk_is_seq(self->quantizer)) {
        WK_CHECK(WK_CALL_IF_KEPT(QUANTIZED, wk_to_steps, cx, self, &input));
        WK_CHECK(total(cx, MEAN, input, axes, keepdim, wk_none(), &input));
        return WK_CALL_IF_KEPT(QUANTIZED, wk_from_steps, cx, input, self, out);
    }
    WK_CHECK(wk_read_total_dtype(cx, dtype_code, &input, &dtype));
    WK_REQUIRE(kind != MEAN || !wk_dtype_is_integral(dtype), WICK_ETYPE,
               "expected a floating point or complex dtype, not %s", wk_dtype_name(input->dtype));
    WK_CHECK(wk_lines_of(cx, input, axes, keepdim, &lines));
    if (kind == PRODUCT) return multiply_lines(cx, &lines, dtype, out);
    return sum_lines(cx, &lines, kind == MEAN ? (double)lines.length : 1, dtype, out);
}

wick_status wk_sum(wick_ctx *cx, const wk_tensor *self, wk_axes axes, bool keepdim,
                   wk_tensor **out) {
    return total(cx, SUM, self, axes, keepdim, wk_none(), out);
}

wick_status wk_mean(wick_ctx *cx, const wk_tensor *self, wk_axes axes, bool keepdim,
                    wk_tensor **out) {
    return total(cx, MEAN, self, axes, keepdim, wk_none(), out);
}

static wick_status total_of_all(WK_OP_PARAMETERS) {
    wk_tensor *result;
    WK_CHECK(
        total(cx, site->op->variant, wk_as_tensor(arg[0]), WK_ALL_AXES, false, arg[1], &result));
    return wk_return(out, result);
}

static wick_status total_along(WK_OP_PARAMETERS) {
    wk_tensor *self = wk_as_tensor(arg[0]), *result;
    wk_axes axes;
    WK_CHECK(wk_read_axes(cx, arg[1], self->rank, &axes));
    WK_CHECK(total(cx, site->op->variant, self, axes, arg[2].as.i, arg[3], &result));
    return wk_return(out, result);
}

extern const wk_op wk_op_mean_along;

/* Without a `dtype`, the work is done in that of `out`, but there is still no mean of integers. */
static wick_status total_into_out(WK_OP_PARAMETERS) {
    wick_value typed[] = {arg[0], arg[1], arg[2], arg[3], arg[4]};
    bool is_refused =
        site->op->data == &wk_op_mean_along && wk_dtype_is_integral(wk_operand_dtype(arg[0]));
    if (wk_is_none(arg[3]) && !is_refused) typed[3] = wk_int(wk_as_tensor(arg[4])->dtype);
    return wk_run_into_out(cx, site, typed, out);
}

#define DTYPE "*, ScalarType? dtype=None"
#define TOTAL(name, kind, overload, out_overload, dim)                                             \
    WK_OP_AS(name##_of_all, "aten::" #name "(Tensor self, " DTYPE ") -> Tensor", total_of_all,     \
             .variant = (kind));                                                                   \
    WK_OP_AS(name##_along,                                                                         \
             "aten::" #name overload "(Tensor self, " dim ", bool keepdim=False, " DTYPE           \
             ") -> Tensor",                                                                        \
             total_along, .variant = (kind));                                                      \
    WK_OP_AS(name##_along_out,                                                                     \
             "aten::" #name out_overload "(Tensor self, " dim ", bool keepdim=False, " DTYPE       \
             ", " WK_INTO_OUT,                                                                     \
             total_into_out, .variant = WK_FORM_SAME_DTYPE, .data = &wk_op_##name##_along)

TOTAL(sum, SUM, ".dim_IntList", ".IntList_out", "int[1]? dim");
TOTAL(mean, MEAN, ".dim", ".out", "int[1]? dim");
TOTAL(prod, PRODUCT, ".dim_int", ".int_out", "int dim");

static wick_status total_of_numbers(WK_OP_PARAMETERS) {
    wk_tensor *self = wk_as_tensor(arg[0]), *present, *result, *count;
    bool keepdim = arg[2].as.i, is_mean = site->op->variant == MEAN;
    wk_axes axes;
    WK_CHECK(wk_expect_one_of(cx, self->dtype, is_mean ? WK_FLOATS : WK_ORDERED));
    WK_CHECK(wk_read_axes(cx, arg[1], self->rank, &axes));
    WK_CHECK(WK_APPLY(cx, &present, wk_fn_eq, arg[0], arg[0]));
    WK_CHECK(WK_APPLY(cx, &result, wk_fn_where, wk_value_of(present), arg[0], wk_bool(false)));
    WK_CHECK(total(cx, SUM, result, axes, keepdim, arg[3], &result));
    WK_CHECK(wk_expect_one_of(cx, result->dtype, is_mean ? WK_FLOATS : WK_ORDERED));
    if (is_mean) {
        WK_CHECK(wk_sum(cx, present, axes, keepdim, &count));
        WK_CHECK(WK_APPLY(cx, &result, wk_fn_div, wk_value_of(result), wk_value_of(count)));
    }
    return wk_return(out, result);
}

#define SKIPPING_NAN "(Tensor self, int[1]? dim=None, bool keepdim=False, " DTYPE ") -> Tensor"
WK_OP_AS(nansum, "aten::nansum" SKIPPING_NAN, total_of_numbers, .variant = SUM);
WK_OP_AS(nanmean, "aten::nanmean" SKIPPING_NAN, total_of_numbers, .variant = MEAN);

WK_OP(trace, "aten::trace(Tensor self) -> Tensor") {
    wk_tensor *self = wk_as_tensor(arg[0]), *result;
    WK_CHECK(wk_expect_rank(cx, self, "self", 2));
    WK_CHECK(wk_expect_one_of(cx, self->dtype, WK_NUMBERS));
    WK_CHECK(wk_diagonal(cx, self, 0, 0, 1, &result));
    WK_CHECK(wk_sum(cx, result, WK_ALL_AXES, false, &result));
    return wk_return(out, result);
}

/* ---- any, all and count_nonzero ---- */

static void holds_for_any(const wk_line *line, void *result) {
    *(bool *)result = line->length > 0 && memchr(line->elements, true, line->length);
}

static void holds_for_all(const wk_line *line, void *result) {
    *(bool *)result = line->length == 0 || !memchr(line->elements, false, line->length);
}

static void count_true(const wk_line *line, void *result) {
    const uint8_t *truths = line->elements;
    int64_t count = 0;
    for (size_t i = 0; i < line->length; i++) count += truths[i] != 0;
    *(int64_t *)result = count;
}

static const wk_fold any = {WICK_B8, WICK_B8, holds_for_any},
                     all = {WICK_B8, WICK_B8, holds_for_all};

/* Unlike other reductions, these take an empty list to mean no dimension. */
static wick_status truth_along(WK_OP_PARAMETERS) {
    wk_tensor *self = wk_as_tensor(arg[0]), *result;
    wk_axes axes = 0;
    wk_lines lines;
    WK_CHECK(wk_expect_one_of(cx, self->dtype, WK_PLAIN_DTYPES));
    if (!wk_is_seq(arg[1]) || wk_count(arg[1]) > 0)
        WK_CHECK(wk_read_axes(cx, arg[1], self->rank, &axes));
    WK_CHECK(wk_lines_of(cx, self, axes, arg[2].as.i, &lines));
    wick_dtype dtype = self->dtype == WICK_U8 ? WICK_U8 : WICK_B8;
    WK_CHECK(wk_fold_lines(cx, &lines, site->op->data, 0, dtype, &result));
    return wk_return(out, result);
}

static wick_status truth_of_all(WK_OP_PARAMETERS) {
    return truth_along(cx, site, (wick_value[]){arg[0], wk_none(), wk_bool(false)}, out);
}

#define TRUTH(name)                                                                                \
    WK_OP_AS(name##_of_all, "aten::" #name "(Tensor self) -> Tensor", truth_of_all,                \
             .data = &(name));                                                                     \
    WK_OP_AS(name##_along,                                                                         \
             "aten::" #name ".dim(Tensor self, int dim, bool keepdim=False) -> Tensor",            \
             truth_along, .data = &(name));                                                        \
    WK_OP_AS(name##_along_several,                                                                 \
             "aten::" #name ".dims(Tensor self, int[]? dim=None, bool keepdim=False) -> Tensor",   \
             truth_along, .data = &(name))
TRUTH(any);
TRUTH(all);

WK_OP(count_nonzero, "aten::count_nonzero(Tensor self, int? dim=None) -> Tensor") {
    static const wk_fold fold = {WICK_B8, WICK_I64, count_true};
    wk_tensor *self = wk_as_tensor(arg[0]), *result;
    wk_lines lines;
    WK_CHECK(wk_expect_one_of(cx, self->dtype, WK_PLAIN_DTYPES));
    WK_CHECK(wk_lines_along(cx, self, arg[1], false, &lines));
    WK_CHECK(wk_fold_lines(cx, &lines, &fold, 0, WICK_I64, &result));
    return wk_return(out, result);
}
WK_OP_AS(count_nonzero_along, "aten::count_nonzero.dim_IntList(Tensor self, int[] dim) -> Tensor",
         op_count_nonzero);
