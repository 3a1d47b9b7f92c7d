/* Variances and logsumexp. Both work in float64 and make two passes, so that data far from zero
 * loses nothing. */
#include "ops/math/lines.h"
#include "ops/math/loops.h"

static double squared_deviations(const double *x, size_t count, size_t step) {
    double mean = wk_sum_doubles(x, count, step) / (double)count, even = 0, odd = 0;
    for (size_t i = 0; i < count; i += 2) {
        double first = x[i * step] - mean, second = i + 1 < count ? x[(i + 1) * step] - mean : 0;
        even += first * first;
        odd += second * second;
    }
    return count ? even + odd : NAN;
}

/* The setting is the degrees of freedom. */
static void real_variance(const wk_line *line, void *result) {
    *(double *)result = squared_deviations(line->elements, line->length, 1) / line->setting;
}

static void complex_variance(const wk_line *line, void *result) {
    const double *parts = line->elements;
    *(double *)result = (squared_deviations(parts, line->length, 2) +
                         squared_deviations(parts + 1, line->length, 2)) /
                        line->setting;
}

enum { ROOT = 1, WITH_MEAN = 2 };

/* Takes self, dim, a correction or `unbiased`, and keepdim. */
static wick_status spread_along(WK_OP_PARAMETERS) {
    static const wk_fold reals = {WICK_F64, WICK_F64, real_variance},
                         complexes = {WICK_C128, WICK_F64, complex_variance};
    wk_tensor *self = wk_as_tensor(arg[0]), *spread, *mean;
    wk_axes axes;
    wk_lines lines;
    WK_CHECK(wk_expect_one_of(cx, self->dtype, WK_INEXACT));
    WK_CHECK(wk_read_axes(cx, arg[1], self->rank, &axes));
    WK_CHECK(wk_lines_of(cx, self, axes, arg[3].as.i, &lines));
    if (!wk_is_none(arg[2])) WK_CHECK(wk_check_number_fits(cx, arg[2], WICK_F64));
    double freedom = (double)lines.length - (wk_is_none(arg[2]) ? 1 : wk_to_double(arg[2]));
    const wk_fold *fold = wk_dtype_is_complex(self->dtype) ? &complexes : &reals;
    WK_CHECK(wk_fold_lines(cx, &lines, fold, fmax(freedom, 0), WICK_F64, &spread));
    if (site->op->variant & ROOT) WK_CHECK(WK_APPLY(cx, &spread, wk_fn_sqrt, wk_value_of(spread)));
    WK_CHECK(wk_dense(cx, spread, wk_real_dtype(self->dtype), &spread));
    if (!(site->op->variant & WITH_MEAN)) return wk_return(out, spread);
    WK_CHECK(wk_mean(cx, self, axes, arg[3].as.i, &mean));
    return wk_return_pair(out, spread, mean);
}

static wick_status spread_of_all(WK_OP_PARAMETERS) {
    return spread_along(cx, site, (wick_value[]){arg[0], wk_none(), arg[1], wk_bool(false)}, out);
}

#define SPREAD(name, kind, results)                                                                \
    WK_OP_AS(name##_of_all, "aten::" #name "(Tensor self, bool unbiased=True) -> " results,        \
             spread_of_all, .variant = (kind));                                                    \
    WK_OP_AS(name##_along,                                                                         \
             "aten::" #name ".dim(Tensor self, int[1]? dim, bool unbiased=True, "                  \
             "bool keepdim=False) -> " results,                                                    \
             spread_along, .variant = (kind));                                                     \
    WK_OP_AS(name##_corrected,                                                                     \
             "aten::" #name ".correction(Tensor self, int[1]? dim=None, *, "                       \
             "Scalar? correction=None, bool keepdim=False) -> " results,                           \
             spread_along, .variant = (kind))

SPREAD(var, 0, "Tensor");
SPREAD(std, ROOT, "Tensor");
SPREAD(var_mean, WITH_MEAN, "(Tensor, Tensor)");
SPREAD(std_mean, ROOT | WITH_MEAN, "(Tensor, Tensor)");

static void log_sum_exp(const wk_line *line, void *result) {
    const double *x = line->elements;
    double largest = -INFINITY, sum = 0;
    for (size_t i = 0; i < line->length; i++) largest = wk_larger(largest, x[i]);
    for (size_t i = 0; i < line->length; i++) sum += exp(x[i] - largest);
    *(double *)result = isinf(largest) ? largest : largest + log(sum);
}

static void complex_log_sum_exp(const wk_line *line, void *result) {
    const double complex *z = line->elements;
    double largest = -INFINITY;
    double complex sum = 0;
    for (size_t i = 0; i < line->length; i++) largest = wk_larger(largest, creal(z[i]));
    for (size_t i = 0; i < line->length; i++) sum += cexp(z[i] - largest);
    *(double complex *)result = largest + clog(sum);
}

wick_status wk_logsumexp(wick_ctx *cx, const wk_tensor *self, wk_axes axes, bool keepdim,
                         wk_tensor **out) {
    static const wk_fold reals = {WICK_F64, WICK_F64, log_sum_exp},
                         complexes = {WICK_C128, WICK_C128, complex_log_sum_exp};
    const wk_fold *fold = wk_dtype_is_complex(self->dtype) ? &complexes : &reals;
    wk_lines lines;
    WK_CHECK(wk_expect_one_of(cx, self->dtype, WK_COMMON_DTYPES));
    WK_CHECK(wk_lines_of(cx, self, axes, keepdim, &lines));
    return wk_fold_lines(cx, &lines, fold, 0, wk_inexact_dtype(self->dtype), out);
}

#define LOGSUMEXP "logsumexp(Tensor self, int[1] dim, bool keepdim=False) -> Tensor"
WK_OP(logsumexp, "aten::" LOGSUMEXP) {
    wk_tensor *self = wk_as_tensor(arg[0]), *result;
    wk_axes axes;
    WK_REQUIRE(wk_count(arg[1]) > 0 || arg[2].as.i || self->rank == 0 || self->numel == 0,
               WICK_EVALUE, "expected at least one dimension");
    WK_CHECK(wk_read_axes(cx, arg[1], self->rank, &axes));
    WK_CHECK(wk_logsumexp(cx, self, axes, arg[2].as.i, &result));
    return wk_return(out, result);
}
WK_OP_AS(special_logsumexp, "aten::special_" LOGSUMEXP, op_logsumexp);
