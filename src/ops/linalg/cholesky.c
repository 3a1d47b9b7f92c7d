/* Cholesky's factorisation, and systems whose matrix is a triangle or is given by such a factor. */
#include "ops/linalg/matrix.h"

/* Replaces a Hermitian matrix, of which it reads the upper triangle, with the U of U^H U. */
static wick_status factor_upper(wick_ctx *cx, wk_matrix m, int32_t *failure) {
    for (size_t row = 0; row < m.rows; row++)
        for (size_t column = 0; column < row; column++) wk_matrix_set(m, row, column, 0);
    for (size_t k = 0; k < m.rows; k++) {
        double square = creal(wk_matrix_get(m, k, k));
        if (!(square > 0)) {
            *failure = (int32_t)k + 1;
            break;
        }
        WK_CHECK(wk_spend_about(cx, WK_WORK_PER_ENTRY * (double)(m.rows - k) *
                                        (double)(m.rows - k) / 2));
        wk_matrix_set(m, k, k, sqrt(square));
        wk_divide_row(m, k, k + 1, m.columns, sqrt(square));
        for (size_t row = k + 1; row < m.rows; row++)
            wk_subtract_row(m, row, row, m.columns, conj(wk_matrix_get(m, k, row)), k);
    }
    return WICK_OK;
}

/* The lower factor is the transpose of the transpose's upper one. */
static wick_status cholesky(WK_OP_PARAMETERS) {
    wk_tensor *input = wk_as_tensor(arg[0]), *work, *failures;
    bool is_lower = !arg[1].as.i, reports = site->schema->result_count > 1;
    WK_CHECK(wk_read_squares(cx, input, is_lower, &work));
    WK_CHECK(wk_zeros(cx, WICK_I32, input->rank - 2, input->sizes, &failures));
    for (size_t i = 0, count = wk_matrix_count(work); i < count; i++)
        WK_CHECK(factor_upper(cx, wk_matrix_for(work, work, i), (int32_t *)wk_data(failures) + i));
    if (!reports || arg[2].as.i) WK_CHECK(wk_check_factored(cx, failures, true));
    if (reports) wk_return(&out[1], failures);
    WK_RETURN_RESULT(wk_column_major(cx, work, is_lower, input->dtype, &result));
}
WK_OP_AS(linalg_cholesky, "aten::linalg_cholesky(Tensor self, *, bool upper=False) -> Tensor",
         cholesky);
WK_OP_AS(linalg_cholesky_ex,
         "aten::linalg_cholesky_ex(Tensor self, *, bool upper=False, bool check_errors=False) -> "
         "(Tensor L, Tensor info)",
         cholesky);

/* Solves with each of the readings of the triangles in turn. */
static wick_status return_solutions(wick_ctx *cx, const wk_tensor *a, const wk_tensor *b, bool left,
                                    size_t count, const int *readings, wick_value *out) {
    wk_tensor *triangles, *x;
    WK_CHECK(wk_read_squares(cx, a, false, &triangles));
    WK_CHECK(wk_read_right_sides(cx, a, b, left, &x));
    for (size_t i = 0, matrices = wk_matrix_count(x); i < matrices; i++)
        for (size_t step = 0; step < count; step++)
            WK_CHECK(wk_substitute(cx, wk_matrix_for(triangles, x, i), readings[step],
                                   wk_matrix_for(x, x, i)));
    WK_RETURN_RESULT(wk_column_major(cx, x, !left, a->dtype, &result));
}

WK_OP(cholesky_solve,
      "aten::cholesky_solve(Tensor self, Tensor input2, bool upper=False) -> Tensor") {
    enum { ADJOINT = WK_TRANSPOSED | WK_CONJUGATE };
    static const int readings[][2] = {{0, ADJOINT}, {WK_UPPER | ADJOINT, WK_UPPER}};
    return return_solutions(cx, wk_as_tensor(arg[1]), wk_as_tensor(arg[0]), true, 2,
                            readings[arg[2].as.i], out);
}

WK_OP(linalg_solve_triangular, "aten::linalg_solve_triangular(Tensor self, Tensor B, *, bool "
                               "upper, bool left=True, bool unitriangular=False) -> Tensor") {
    bool left = arg[3].as.i;
    int reading = (arg[2].as.i ? WK_UPPER : 0) | (left ? 0 : WK_TRANSPOSED) |
                  (arg[4].as.i ? WK_UNIT_DIAGONAL : 0);
    return return_solutions(cx, wk_as_tensor(arg[0]), wk_as_tensor(arg[1]), left, 1, &reading, out);
}
