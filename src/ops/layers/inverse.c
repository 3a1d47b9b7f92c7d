/* Inverses and determinants, by Gauss-Jordan elimination with partial pivoting in complex128.
 * Models use them on a handful of small matrices, such as a camera's. */
#include <complex.h>
#include <math.h>

#include "ops/layers/support.h"

typedef double complex number;

static void swap_rows(number *matrix, size_t order, size_t a, size_t b) {
    for (size_t k = 0; k < order; k++) {
        number kept = matrix[a * order + k];
        matrix[a * order + k] = matrix[b * order + k];
        matrix[b * order + k] = kept;
    }
}

static void clear_column(number *matrix, number *inverse, size_t order, size_t column) {
    number *pivot = matrix + column * order, *beside = inverse + column * order;
    number divisor = pivot[column];
    for (size_t k = 0; k < order; k++) {
        pivot[k] /= divisor;
        beside[k] /= divisor;
    }
    for (size_t row = 0; row < order; row++) {
        number factor = matrix[row * order + column];
        for (size_t k = 0; row != column && k < order; k++) {
            matrix[row * order + k] -= factor * pivot[k];
            inverse[row * order + k] -= factor * beside[k];
        }
    }
}

/* Uses up `matrix`. Returns 0, or the number from 1 of the column that shows it to be singular. */
static int32_t invert(number *matrix, size_t order, number *inverse, number *determinant) {
    *determinant = 1;
    for (size_t i = 0; i < order * order; i++) inverse[i] = i % (order + 1) == 0;
    for (size_t column = 0; column < order; column++) {
        size_t best = column;
        for (size_t row = column + 1; row < order; row++)
            if (cabs(matrix[row * order + column]) > cabs(matrix[best * order + column]))
                best = row;
        *determinant *=
            best == column ? matrix[best * order + column] : -matrix[best * order + column];
        if (matrix[best * order + column] == 0) {
            for (size_t i = 0; i < order * order; i++) inverse[i] = NAN;
            return (int32_t)column + 1;
        }
        swap_rows(matrix, order, best, column);
        swap_rows(inverse, order, best, column);
        clear_column(matrix, inverse, order, column);
    }
    return 0;
}

typedef struct inversion {
    wk_tensor *inverses, *determinants, *failures;
} inversion;

/* It inverts the transposes, since PyTorch's results are column-major. */
static wick_status invert_all(wick_ctx *cx, const wk_tensor *input, inversion *out) {
    int batch = input->rank - 2;
    wk_tensor *matrices;
    WK_REQUIRE(batch >= 0 && input->sizes[batch] == input->sizes[batch + 1], WICK_ESHAPE,
               "expected square matrices, but the shape is %s", wk_shape(input).text);
    if (input->dtype < WICK_F32 || input->dtype > WICK_C128 || input->dtype == WICK_C32)
        return wk_bad_dtype(cx, input->dtype);
    WK_CHECK(wk_transpose(cx, input, -1, -2, &matrices));
    WK_CHECK(wk_copy_as(cx, matrices, WICK_C128, &matrices));
    WK_CHECK(wk_empty(cx, WICK_C128, input->rank, input->sizes, &out->inverses));
    WK_CHECK(wk_empty(cx, WICK_C128, batch, input->sizes, &out->determinants));
    WK_CHECK(wk_empty(cx, WICK_I32, batch, input->sizes, &out->failures));
    size_t order = (size_t)input->sizes[batch];
    for (size_t i = 0; i < (size_t)out->failures->numel; i++)
        ((int32_t *)wk_data(out->failures))[i] =
            invert((number *)wk_data(matrices) + i * order * order, order,
                   (number *)wk_data(out->inverses) + i * order * order,
                   (number *)wk_data(out->determinants) + i);
    WK_CHECK(wk_dense(cx, out->inverses, input->dtype, &out->inverses));
    return wk_transpose(cx, out->inverses, -1, -2, &out->inverses);
}

static wick_status check_failures(wick_ctx *cx, const wk_tensor *failures) {
    const int64_t *columns;
    WK_CHECK(wk_dense_data(cx, failures, WICK_I64, &columns));
    for (int64_t i = 0; i < failures->numel; i++)
        WK_REQUIRE(!columns[i], WICK_EVALUE,
                   "matrix %" PRId64 " is singular: its diagonal element %" PRId64 " becomes zero",
                   i, columns[i]);
    return WICK_OK;
}

static wick_status inverse(WK_OP_PARAMETERS) {
    bool reports = site->schema->result_count > 1;
    inversion result;
    WK_CHECK(invert_all(cx, wk_as_tensor(arg[0]), &result));
    if (!reports || arg[1].as.i) WK_CHECK(check_failures(cx, result.failures));
    if (reports) wk_return(out + 1, result.failures);
    return wk_return(out, result.inverses);
}
WK_OP_AS(inverse, "aten::inverse(Tensor self) -> Tensor", inverse);
WK_OP_AS(linalg_inv, "aten::linalg_inv(Tensor A) -> Tensor", inverse);
WK_OP_AS(
    linalg_inv_ex,
    "aten::linalg_inv_ex(Tensor A, *, bool check_errors=False) -> (Tensor inverse, Tensor info)",
    inverse);

WK_OP(linalg_check_errors,
      "aten::_linalg_check_errors(Tensor info, str api_name, *, bool is_matrix) -> ()") {
    return check_failures(cx, wk_as_tensor(arg[0]));
}

static wick_status determinant(WK_OP_PARAMETERS) {
    inversion result;
    WK_CHECK(invert_all(cx, wk_as_tensor(arg[0]), &result));
    return wk_return_in_dtype(cx, out, result.determinants, result.inverses->dtype);
}
WK_OP_AS(det, "aten::det(Tensor self) -> Tensor", determinant);
WK_OP_AS(linalg_det, "aten::linalg_det(Tensor A) -> Tensor", determinant);
