#include "ops/linalg/matrix.h"

#include "ops/layers/matmul.h"

void wk_divide_row(wk_matrix m, size_t row, size_t first, size_t end, double complex divisor) {
    double *reals = wk_matrix_place(m, row, 0);
    for (size_t k = first; k < end; k++)
        if (m.is_complex)
            ((double complex *)reals)[k] /= divisor;
        else
            reals[k] /= creal(divisor);
}

void wk_subtract_row(wk_matrix m, size_t row, size_t first, size_t end, double complex factor,
                     size_t source) {
    double *to = wk_matrix_place(m, row, 0);
    const double *from = wk_matrix_place(m, source, 0);
    if (m.is_complex)
        for (size_t k = first; k < end; k++)
            ((double complex *)to)[k] -=
                wk_complex_product(factor, ((const double complex *)from)[k]);
    else
        for (size_t k = first; k < end; k++) to[k] -= creal(factor) * from[k];
}

void wk_swap_rows(wk_matrix m, size_t a, size_t b) {
    for (size_t k = 0; a != b && k < m.columns; k++) {
        double complex kept = wk_matrix_get(m, a, k);
        wk_matrix_set(m, a, k, wk_matrix_get(m, b, k));
        wk_matrix_set(m, b, k, kept);
    }
}

static double complex read_element(wk_matrix m, int reading, size_t row, size_t column) {
    double complex stored =
        reading & WK_TRANSPOSED ? wk_matrix_get(m, column, row) : wk_matrix_get(m, row, column);
    return reading & WK_CONJUGATE ? conj(stored) : stored;
}

wick_status wk_substitute(wick_ctx *cx, wk_matrix triangle, int reading, wk_matrix x) {
    bool upwards = !(reading & WK_UPPER) != !(reading & WK_TRANSPOSED);
    for (size_t solved = 0; solved < x.rows; solved++) {
        size_t row = upwards ? x.rows - 1 - solved : solved, first = upwards ? row + 1 : 0;
        WK_CHECK(wk_spend_about(cx, WK_WORK_PER_ENTRY * (double)solved * (double)x.columns));
        for (size_t k = first; k < first + solved; k++)
            wk_subtract_row(x, row, 0, x.columns, read_element(triangle, reading, row, k), k);
        if (!(reading & WK_UNIT_DIAGONAL))
            wk_divide_row(x, row, 0, x.columns, read_element(triangle, reading, row, row));
    }
    return WICK_OK;
}

static wick_status working_copy(wick_ctx *cx, const wk_tensor *input, bool transpose,
                                wk_tensor **out) {
    WK_CHECK(wk_expect_one_of(cx, input->dtype, WK_FULL_FLOATS | WK_COMPLEXES));
    WK_CHECK(wk_transpose(cx, input, -1, -1 - transpose, out));
    return wk_copy_as(cx, *out, wk_dtype_is_complex(input->dtype) ? WICK_C128 : WICK_F64, out);
}

wick_status wk_read_squares(wick_ctx *cx, const wk_tensor *input, bool transpose, wk_tensor **out) {
    WK_REQUIRE(input->rank >= 2 && input->sizes[input->rank - 2] == input->sizes[input->rank - 1],
               WICK_ESHAPE, "expected square matrices, but the shape is %s", wk_shape(input).text);
    return working_copy(cx, input, transpose, out);
}

wick_status wk_read_right_sides(wick_ctx *cx, const wk_tensor *a, const wk_tensor *b, bool left,
                                wk_tensor **out) {
    WK_CHECK(wk_check_least_rank(cx, b, 2));
    WK_CHECK(wk_expect_dtype(cx, b, "the right-hand side", a->dtype));
    WK_REQUIRE(b->sizes[b->rank - 1 - left] == a->sizes[a->rank - 1], WICK_ESHAPE,
               "the shapes %s and %s don't fit the equation %s = B", wk_shape(a).text,
               wk_shape(b).text, left ? "AX" : "XA");
    int rank = WK_MAX(a->rank, b->rank);
    int64_t sizes[WK_MAX_RANK];
    for (int back = 1; back <= rank; back++)
        sizes[rank - back] = back <= b->rank ? b->sizes[b->rank - back] : 1;
    WK_CHECK(wk_broadcast_batch(cx, a, rank, sizes));
    WK_CHECK(wk_expand(cx, b, rank, sizes, out));
    return working_copy(cx, *out, !left, out);
}

wk_matrix wk_matrix_for(const wk_tensor *work, const wk_tensor *broadcast, size_t index) {
    return (wk_matrix){(double *)wk_matrix_at(work, broadcast, index),
                       (size_t)work->sizes[work->rank - 2], (size_t)work->sizes[work->rank - 1],
                       work->dtype == WICK_C128};
}

size_t wk_matrix_count(const wk_tensor *work) {
    return work->numel ? wk_extent(work, 0, work->rank - 2) : 0;
}

wick_status wk_column_major(wick_ctx *cx, wk_tensor *work, bool transpose, wick_dtype dtype,
                            wk_tensor **out) {
    if (!transpose) WK_CHECK(wk_transpose(cx, work, -1, -2, &work));
    WK_CHECK(wk_dense(cx, work, dtype, &work));
    return wk_transpose(cx, work, -1, -2, out);
}

wick_status wk_check_factored(wick_ctx *cx, const wk_tensor *failures, bool is_cholesky) {
    const int64_t *places;
    WK_CHECK(wk_dense_data(cx, failures, WICK_I64, &places));
    for (int64_t i = 0; i < failures->numel; i++)
        WK_REQUIRE(!places[i], WICK_EVALUE,
                   "matrix %" PRId64 " is %s: its diagonal element %" PRId64 " becomes %s", i,
                   is_cholesky ? "not positive-definite" : "singular", places[i],
                   is_cholesky ? "zero or less" : "zero");
    return WICK_OK;
}

WK_OP(linalg_check_errors,
      "aten::_linalg_check_errors(Tensor info, str api_name, *, bool is_matrix) -> ()") {
    return wk_check_factored(cx, wk_as_tensor(arg[0]),
                             strstr(wk_as_string(arg[1])->bytes, "cholesky"));
}
