/* Solutions, inverses and determinants, from the LU factorisation with partial pivoting. */
#include "ops/layers/matmul.h"
#include "ops/linalg/matrix.h"

/* In LAPACK's form, which Core ATen's operators also return. */
typedef struct factors {
    wick_dtype dtype;
    wk_tensor *triangles; /* L, whose diagonal is of ones, lies below U */
    wk_tensor *pivots;    /* [..., 1, order]: the row, from 1, that each row changed places with */
    wk_tensor *failures;
} factors;

static double pivot_size(wk_matrix m, size_t row, size_t column) {
    double complex element = wk_matrix_get(m, row, column);
    return fabs(creal(element)) + fabs(cimag(element));
}

static wick_status eliminate(wick_ctx *cx, wk_matrix m, int32_t *pivots, int32_t *failure) {
    for (size_t k = 0; k < m.rows; k++) {
        size_t best = k;
        WK_CHECK(
            wk_spend_about(cx, WK_WORK_PER_ENTRY * (double)(m.rows - k) * (double)(m.rows - k)));
        for (size_t row = k + 1; row < m.rows; row++)
            if (pivot_size(m, row, k) > pivot_size(m, best, k)) best = row;
        pivots[k] = (int32_t)best + 1;
        wk_swap_rows(m, k, best);
        double complex pivot = wk_matrix_get(m, k, k);
        if (pivot == 0 && !*failure) *failure = (int32_t)k + 1;
        for (size_t row = k + 1; pivot != 0 && row < m.rows; row++) {
            wk_divide_row(m, row, k, k + 1, pivot);
            wk_subtract_row(m, row, k + 1, m.columns, wk_matrix_get(m, row, k), k);
        }
    }
    return WICK_OK;
}

static wick_status factor(wick_ctx *cx, const wk_tensor *input, bool transpose, factors *out) {
    out->dtype = input->dtype;
    WK_CHECK(wk_read_squares(cx, input, transpose, &out->triangles));
    WK_CHECK(wk_zeros(cx, WICK_I32, input->rank - 2, input->sizes, &out->failures));
    WK_CHECK(wk_empty(cx, WICK_I32, input->rank - 1, input->sizes, &out->pivots));
    WK_CHECK(wk_unsqueeze(cx, out->pivots, -2, &out->pivots));
    const wk_tensor *all = out->triangles;
    for (size_t i = 0, count = wk_matrix_count(all); i < count; i++)
        WK_CHECK(eliminate(cx, wk_matrix_for(all, all, i),
                           (int32_t *)wk_matrix_at(out->pivots, all, i),
                           (int32_t *)wk_data(out->failures) + i));
    return WICK_OK;
}

/* The two results LU and pivots. */
static wick_status return_factors(wick_ctx *cx, factors lu, wick_value *out) {
    WK_CHECK(wk_column_major(cx, lu.triangles, false, lu.dtype, &lu.triangles));
    WK_CHECK(wk_squeeze(cx, lu.pivots, -2, &lu.pivots));
    wk_return(&out[0], lu.triangles);
    return wk_return(&out[1], lu.pivots);
}

/* ---- Solutions ---- */

/* Without `left`, it solves with the transposes of the matrices that were factored. */
static wick_status substitute_all(wick_ctx *cx, const factors *lu, bool left, wk_tensor *sides) {
    for (size_t i = 0, count = wk_matrix_count(sides); i < count; i++) {
        wk_matrix triangles = wk_matrix_for(lu->triangles, sides, i),
                  x = wk_matrix_for(sides, sides, i);
        const int32_t *pivots = (const int32_t *)wk_matrix_at(lu->pivots, sides, i);
        for (size_t row = 0; left && row < x.rows; row++)
            wk_swap_rows(x, row, (size_t)pivots[row] - 1);
        WK_CHECK(
            wk_substitute(cx, triangles, left ? WK_UNIT_DIAGONAL : WK_UPPER | WK_TRANSPOSED, x));
        WK_CHECK(
            wk_substitute(cx, triangles, left ? WK_UPPER : WK_UNIT_DIAGONAL | WK_TRANSPOSED, x));
        for (size_t row = x.rows; !left && row-- > 0;)
            wk_swap_rows(x, row, (size_t)pivots[row] - 1);
    }
    return WICK_OK;
}

/* B is a vector if it has one dimension, or the sizes of A without the last. */
static bool holds_vectors(const wk_tensor *a, const wk_tensor *b) {
    return b->rank == 1 || (b->rank == a->rank - 1 &&
                            memcmp(a->sizes, b->sizes, (size_t)b->rank * sizeof *b->sizes) == 0);
}

/* The operators that can leave failures to the caller take check_errors last, and give them last.
 */
static wick_status report_failures(wick_ctx *cx, const wk_site *site, const wick_value *arg,
                                   const factors *lu, wick_value *out) {
    size_t last = site->schema->result_count - 1;
    if (last == 0 || arg[site->argument_count - 1].as.i)
        WK_CHECK(wk_check_factored(cx, lu->failures, false));
    return last ? wk_return(&out[last], lu->failures) : WICK_OK;
}

static wick_status solve(WK_OP_PARAMETERS) {
    wk_tensor *a = wk_as_tensor(arg[0]), *x = wk_as_tensor(arg[1]);
    bool left = arg[2].as.i;
    factors lu;
    WK_CHECK(factor(cx, a, false, &lu));
    bool are_vectors = holds_vectors(a, x);
    WK_REQUIRE(left || !are_vectors, WICK_ESHAPE,
               "XA = B needs matrices for B, but its shape is %s", wk_shape(x).text);
    if (are_vectors) WK_CHECK(wk_unsqueeze(cx, x, -1, &x));
    WK_CHECK(wk_read_right_sides(cx, a, x, left, &x));
    WK_CHECK(report_failures(cx, site, arg, &lu, out));
    WK_CHECK(substitute_all(cx, &lu, left, x));
    WK_CHECK(wk_column_major(cx, x, false, a->dtype, &x));
    if (!left) WK_CHECK(wk_transpose(cx, x, -1, -2, &x));
    if (are_vectors) WK_CHECK(wk_squeeze(cx, x, -1, &x));
    wk_return(out, x);
    return site->schema->result_count > 2 ? return_factors(cx, lu, out + 1) : WICK_OK;
}

#define SYSTEM "(Tensor A, Tensor B, *, bool left=True"
#define UNCHECKED ", bool check_errors=False) -> "
WK_OP_AS(linalg_solve, "aten::linalg_solve" SYSTEM ") -> Tensor", solve);
WK_OP_AS(linalg_solve_ex, "aten::linalg_solve_ex" SYSTEM UNCHECKED "(Tensor result, Tensor info)",
         solve);
WK_OP_AS(core_solve,
         "aten::_linalg_solve_ex" SYSTEM UNCHECKED
         "(Tensor result, Tensor LU, Tensor pivots, Tensor info)",
         solve);

static wick_status inverse(WK_OP_PARAMETERS) {
    wk_tensor *input = wk_as_tensor(arg[0]), *x, *diagonal;
    factors lu;
    WK_CHECK(factor(cx, input, false, &lu));
    WK_CHECK(report_failures(cx, site, arg, &lu, out));
    WK_CHECK(wk_zeros(cx, lu.triangles->dtype, input->rank, input->sizes, &x));
    WK_CHECK(wk_diagonal(cx, x, 0, -2, -1, &diagonal));
    wk_fill(diagonal, wk_int(1));
    WK_CHECK(substitute_all(cx, &lu, true, x));
    WK_RETURN_RESULT(wk_column_major(cx, x, false, input->dtype, &result));
}
WK_OP_AS(inverse, "aten::inverse(Tensor self) -> Tensor", inverse);
WK_OP_AS(linalg_inv, "aten::linalg_inv(Tensor A) -> Tensor", inverse);
WK_OP_AS(linalg_inv_ex, "aten::linalg_inv_ex(Tensor A, *" UNCHECKED "(Tensor inverse, Tensor info)",
         inverse);

/* ---- Determinants ---- */

/* The variants. */
enum { PLAIN, LOGARITHM, SIGN_AND_LOGARITHM };

/* With `logarithm`, only the sign, and there the logarithm of the size, which can't overflow. */
static double complex determinant_of(const factors *lu, size_t index, double *logarithm) {
    double complex product = 1;
    if (lu->triangles->numel == 0) return product;
    wk_matrix m = wk_matrix_for(lu->triangles, lu->triangles, index);
    const int32_t *pivots = (const int32_t *)wk_data(lu->pivots) + index * m.rows;
    for (size_t k = 0; k < m.rows; k++) {
        double complex term = wk_matrix_get(m, k, k);
        double size = cabs(term);
        if (logarithm) *logarithm += log(size);
        if (logarithm && size != 0) term = m.is_complex ? term / size : copysign(1, creal(term));
        if ((size_t)pivots[k] != k + 1) term = -term;
        product = m.is_complex ? product * term : creal(product) * creal(term);
    }
    return product;
}

static wick_status determinant(WK_OP_PARAMETERS) {
    wk_tensor *input = wk_as_tensor(arg[0]), *values, *logarithms;
    int variant = site->op->variant;
    bool is_complex = wk_dtype_is_complex(input->dtype);
    factors lu;
    /* PyTorch factors the transpose where that spares it a copy, and returns those factors. */
    WK_CHECK(factor(cx, input, wk_is_contiguous(input) && !is_complex, &lu));
    WK_CHECK(wk_empty(cx, WICK_C128, input->rank - 2, input->sizes, &values));
    WK_CHECK(wk_zeros(cx, WICK_F64, input->rank - 2, input->sizes, &logarithms));
    double complex *value = wk_data(values);
    double *logarithm = wk_data(logarithms);
    for (size_t i = 0; i < (size_t)values->numel; i++) {
        value[i] = determinant_of(&lu, i, variant == PLAIN ? NULL : &logarithm[i]);
        if (variant == LOGARITHM)
            value[i] = logarithm[i] + (is_complex ? clog(value[i]) : log(creal(value[i])));
    }
    WK_CHECK(wk_return_in_dtype(cx, out++, values, input->dtype));
    if (variant == SIGN_AND_LOGARITHM)
        WK_CHECK(wk_return_in_dtype(cx, out++, logarithms, wk_real_dtype(input->dtype)));
    return site->schema->result_count > 2 ? return_factors(cx, lu, out) : WICK_OK;
}

#define SIGNED ") -> (Tensor sign, Tensor logabsdet"
WK_OP_AS(det, "aten::det(Tensor self) -> Tensor", determinant);
WK_OP_AS(linalg_det, "aten::linalg_det(Tensor A) -> Tensor", determinant);
WK_OP_AS(core_det, "aten::_linalg_det(Tensor A) -> (Tensor result, Tensor LU, Tensor pivots)",
         determinant);
WK_OP_AS(logdet, "aten::logdet(Tensor self) -> Tensor", determinant, .variant = LOGARITHM);
WK_OP_AS(slogdet, "aten::slogdet(Tensor self" SIGNED ")", determinant,
         .variant = SIGN_AND_LOGARITHM);
WK_OP_AS(linalg_slogdet, "aten::linalg_slogdet(Tensor A" SIGNED ")", determinant,
         .variant = SIGN_AND_LOGARITHM);
WK_OP_AS(core_slogdet, "aten::_linalg_slogdet(Tensor A" SIGNED ", Tensor LU, Tensor pivots)",
         determinant, .variant = SIGN_AND_LOGARITHM);
