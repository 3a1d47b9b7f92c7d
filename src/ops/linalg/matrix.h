/* What the factorisations share. They work on row-major copies in float64 or complex128, without
 * blocking: models use them on small matrices, such as a camera's or a filter's covariance. */
#ifndef WK_OPS_LINALG_MATRIX_H
#define WK_OPS_LINALG_MATRIX_H

#include "ops/math/loops.h"

enum { WK_WORK_PER_ENTRY = 8 }; /* that an elimination updates */

typedef struct wk_matrix {
    double *parts;
    size_t rows, columns;
    bool is_complex;
} wk_matrix;

static inline double *wk_matrix_place(wk_matrix m, size_t row, size_t column) {
    return m.parts + ((row * m.columns + column) << m.is_complex);
}
static inline double complex wk_matrix_get(wk_matrix m, size_t row, size_t column) {
    const double *place = wk_matrix_place(m, row, column);
    return wk_make_complex(place[0], m.is_complex ? place[1] : 0);
}
static inline void wk_matrix_set(wk_matrix m, size_t row, size_t column, double complex value) {
    double *place = wk_matrix_place(m, row, column);
    place[0] = creal(value);
    if (m.is_complex) place[1] = cimag(value);
}

/* Each changes the columns [first, end) of a row. */
void wk_divide_row(wk_matrix m, size_t row, size_t first, size_t end, double complex divisor);
void wk_subtract_row(wk_matrix m, size_t row, size_t first, size_t end, double complex factor,
                     size_t source);
void wk_swap_rows(wk_matrix m, size_t a, size_t b);

/* How to read a triangle out of a square matrix. Without WK_UPPER it is the lower one as stored. */
enum { WK_UPPER = 1, WK_UNIT_DIAGONAL = 2, WK_TRANSPOSED = 4, WK_CONJUGATE = 8 };

/* Replaces `x` with the solution of triangle * solution = x. */
wick_status wk_substitute(wick_ctx *cx, wk_matrix triangle, int reading, wk_matrix x);

/* ---- Batches of them, in the last two dimensions of a tensor ---- */

/* A working copy of square matrices, or of their transposes. */
wick_status wk_read_squares(wick_ctx *cx, const wk_tensor *input, bool transpose, wk_tensor **out);
/* A working copy of the B in A X = B, over the batches of both. Without `left` it is the transpose
 * of the B in X A = B. */
wick_status wk_read_right_sides(wick_ctx *cx, const wk_tensor *a, const wk_tensor *b, bool left,
                                wk_tensor **out);
/* Of a working copy, the matrix that goes with number `index` of those in `broadcast`. */
wk_matrix wk_matrix_for(const wk_tensor *work, const wk_tensor *broadcast, size_t index);
/* How many matrices a working copy has, not counting empty ones. */
size_t wk_matrix_count(const wk_tensor *work);
/* From a working copy, or from that of the transposes, to PyTorch's column-major result. */
wick_status wk_column_major(wick_ctx *cx, wk_tensor *work, bool transpose, wick_dtype dtype,
                            wk_tensor **out);

/* `failures` has, for each matrix, 0 or the number from 1 of the diagonal element that failed. */
wick_status wk_check_factored(wick_ctx *cx, const wk_tensor *failures, bool is_cholesky);

#endif
