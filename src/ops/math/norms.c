/* Norms of vectors. */
#include "ops/math/norms.h"

#include "ops/forms.h"
#include "ops/math/loops.h"

static double sum_of_squares(const double *x, size_t count) {
    enum { CHAINS = 4 };
    double sums[CHAINS] = {0};
    size_t i = 0;
    for (; i + CHAINS <= count; i += CHAINS)
        for (size_t chain = 0; chain < CHAINS; chain++) sums[chain] += x[i + chain] * x[i + chain];
    for (; i < count; i++) sums[0] += x[i] * x[i];
    return (sums[0] + sums[1]) + (sums[2] + sums[3]);
}

double wk_norm_of(const double *elements, size_t count, double order) {
    if (order == 2) return sqrt(sum_of_squares(elements, count));
    double total = order == -INFINITY ? INFINITY : 0;
    for (size_t i = 0; i < count; i++) {
        double size = fabs(elements[i]);
        if (isinf(order))
            total = order > 0 ? wk_larger(total, size) : wk_smaller(total, size);
        else
            total += order == 1 ? size : order == 0 ? size != 0 : pow(size, order);
    }
    return isinf(order) || order == 0 ? total : pow(total, 1 / order);
}

static void norm_of_line(const wk_line *line, void *result) {
    *(double *)result = wk_norm_of(line->elements, line->length, line->setting);
}

wick_status wk_vector_norm(wick_ctx *cx, const wk_tensor *self, double order, wk_axes axes,
                           bool keepdim, wk_tensor **out) {
    static const wk_fold fold = {WICK_F64, WICK_F64, norm_of_line};
    wk_tensor *reals = (wk_tensor *)self;
    wk_lines lines;
    WK_CHECK(wk_expect_one_of(cx, self->dtype, WK_INEXACT | WK_COMPLEX_HALF));
    if (wk_dtype_is_complex(self->dtype))
        WK_CHECK(WK_APPLY(cx, &reals, wk_fn_abs, wk_value_of(self)));
    WK_CHECK(wk_lines_of(cx, reals, axes, keepdim, &lines));
    if (order < 0 || order == INFINITY) WK_CHECK(wk_expect_elements(cx, &lines));
    return wk_fold_lines(cx, &lines, &fold, order, reals->dtype, out);
}

wick_status wk_apply_norm_dtype(wick_ctx *cx, wick_value code, wk_tensor **input) {
    wick_dtype own = (*input)->dtype, wanted, promoted;
    WK_CHECK(wk_expect_one_of(cx, own, WK_INEXACT));
    if (wk_is_none(code)) return WICK_OK;
    WK_CHECK(wk_read_dtype(cx, code, own, &wanted));
    WK_CHECK(wk_promote(cx, own, wanted, &promoted));
    WK_REQUIRE(promoted == wanted && wk_dtype_category(own) == wk_dtype_category(wanted),
               WICK_ETYPE,
               "dtype must be of the input's kind and no narrower, but %s is not for %s",
               wk_dtype_name(wanted), wk_dtype_name(own));
    return wk_dense(cx, *input, wanted, input);
}

wick_status wk_run_vector_norm(WK_OP_PARAMETERS) {
    wk_tensor *self = wk_as_tensor(arg[0]), *result;
    wk_axes axes;
    WK_REQUIRE(arg[1].tag != WICK_COMPLEX, WICK_ETYPE, "the order must be real, not complex");
    WK_CHECK(wk_apply_norm_dtype(cx, arg[4], &self));
    WK_CHECK(wk_read_axes(cx, arg[2], self->rank, &axes));
    double order = wk_is_none(arg[1]) ? 2 : wk_to_double(arg[1]);
    WK_CHECK(wk_vector_norm(cx, self, order, axes, arg[3].as.i, &result));
    return wk_return(out, result);
}

WK_OP_AS(vector_norm,
         "aten::linalg_vector_norm(Tensor self, Scalar ord=2, int[1]? dim=None, "
         "bool keepdim=False, *, ScalarType? dtype=None) -> Tensor",
         wk_run_vector_norm);

WK_OP(norm, "aten::norm.Scalar(Tensor self, Scalar p=2) -> Tensor") {
    wick_value all[5] = {arg[0], arg[1]};
    return wk_run_vector_norm(cx, site, all, out);
}

WK_OP(norm_along, "aten::norm.ScalarOpt_dim(Tensor self, Scalar? p, int[1] dim, "
                  "bool keepdim=False) -> Tensor") {
    wick_value all[5] = {arg[0], arg[1], arg[2], arg[3]};
    return wk_run_vector_norm(cx, site, all, out);
}

WK_OP_AS(norm_along_as,
         "aten::norm.ScalarOpt_dim_dtype(Tensor self, Scalar? p, int[1] dim, bool keepdim, *, "
         "ScalarType dtype) -> Tensor",
         wk_run_vector_norm);

WK_OP(norm_as,
      "aten::norm.ScalarOpt_dtype(Tensor self, Scalar? p, *, ScalarType dtype) -> Tensor") {
    wick_value all[5] = {arg[0], arg[1], [4] = arg[2]};
    return wk_run_vector_norm(cx, site, all, out);
}

WK_OP(frobenius_norm,
      "aten::frobenius_norm.dim(Tensor self, int[1] dim, bool keepdim=False) -> Tensor") {
    WK_REQUIRE(wk_count(arg[1]) <= 2, WICK_EVALUE, "expected at most 2 dimensions, but got %zu",
               wk_count(arg[1]));
    wick_value all[5] = {arg[0], wk_none(), arg[1], arg[2]};
    return wk_run_vector_norm(cx, site, all, out);
}

/* Files from before PyTorch 2.0 call it. */
WK_OP(frobenius_norm_of_all, "aten::frobenius_norm(Tensor self) -> Tensor") {
    wick_value all[5] = {arg[0]};
    return wk_run_vector_norm(cx, site, all, out);
}

/* torch.norm names these in branches that a scripted model carries whether it takes them or not. */
WK_OP_OUT(norm_along,
          "aten::norm.out(Tensor self, Scalar? p, int[1] dim, bool keepdim=False, *, " WK_INTO_OUT,
          .variant = WK_FORM_SAME_DTYPE);
WK_OP_OUT(norm_along_as,
          "aten::norm.dtype_out(Tensor self, Scalar? p, int[1] dim, bool keepdim, *, "
          "ScalarType dtype, " WK_INTO_OUT,
          .variant = WK_FORM_SAME_DTYPE);
WK_OP_OUT(frobenius_norm,
          "aten::frobenius_norm.out(Tensor self, int[1] dim, bool keepdim=False, *, " WK_INTO_OUT,
          .variant = WK_FORM_SAME_DTYPE);

WK_F64_LOOP(shrinkage, (norm, most), norm > most ? most / (norm + 1e-7) : 1)
static const wk_elementwise shrinkage = {1, 1, .dtypes = WK_FLOATS, .f64 = shrinkage_f64};

#define RENORM " self, Scalar p, int dim, Scalar maxnorm) -> Tensor"
WK_OP(renorm, "aten::renorm(Tensor" RENORM) {
    wk_tensor *self = wk_as_tensor(arg[0]), *factors;
    int axis;
    WK_REQUIRE(wk_to_double(arg[1]) > 0 && wk_to_double(arg[3]) >= 0 && arg[1].tag != WICK_COMPLEX,
               WICK_EVALUE, "p must be positive, and maxnorm not negative");
    WK_CHECK(wk_check_least_rank(cx, self, 2));
    WK_CHECK(wk_dimension(cx, arg[2].as.i, self->rank, &axis));
    WK_CHECK(wk_vector_norm(cx, self, wk_to_double(arg[1]), ~((wk_axes)1 << axis), true, &factors));
    WK_CHECK(WK_APPLY(cx, &factors, shrinkage, wk_value_of(factors), arg[3]));
    WK_CHECK(WK_APPLY(cx, &self, wk_fn_mul, arg[0], wk_value_of(factors)));
    WK_RETURN_RESULT(wk_dense(cx, self, self->dtype, &result));
}
WK_OP_IN_PLACE(renorm, "aten::renorm_(Tensor(a!)" RENORM "(a!)");
