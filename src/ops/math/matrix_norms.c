/* Norms of matrices. */
#include <float.h>

#include "ops/forms.h"
#include "ops/math/loops.h"
#include "ops/math/norms.h"

/* Turns two rows in their plane until they are orthogonal. False if they were already. */
static bool make_orthogonal(double complex *a, double complex *b, size_t length) {
    double complex overlap = 0;
    for (size_t i = 0; i < length; i++) overlap += wk_complex_product(conj(a[i]), b[i]);
    double a_size = wk_norm_of((double *)a, 2 * length, 2), size = cabs(overlap);
    double b_size = wk_norm_of((double *)b, 2 * length, 2);
    if (!(size > 4 * DBL_EPSILON * a_size * b_size)) return false;
    double slant = (b_size - a_size) * (b_size + a_size) / (2 * size);
    double tangent = copysign(1, slant) / (fabs(slant) + hypot(1, slant));
    double cosine = 1 / hypot(1, tangent);
    for (size_t i = 0; i < length; i++) {
        double complex first = a[i], second = wk_complex_product(b[i], conj(overlap) / size);
        a[i] = cosine * (first - tangent * second);
        b[i] = cosine * (second + tangent * first);
    }
    return true;
}

/* Jacobi's method: once the rows are orthogonal, their lengths are the singular values. */
static wick_status make_rows_orthogonal(wick_ctx *cx, double complex *matrix, size_t rows,
                                        size_t columns) {
    enum { MOST_SWEEPS = 60, WORK_PER_ENTRY = 32 };
    bool turned = true;
    for (int sweep = 0; turned && sweep < MOST_SWEEPS; sweep++) {
        turned = false;
        for (size_t i = 0; i < rows; i++) {
            WK_CHECK(wk_spend(cx, (int64_t)((rows - i) * columns) * WORK_PER_ENTRY));
            for (size_t j = i + 1; j < rows; j++)
                turned |= make_orthogonal(matrix + i * columns, matrix + j * columns, columns);
        }
    }
    return WICK_OK;
}

/* Of the matrices in the last two dimensions, in no order, with a last dimension of size 1. */
static wick_status singular_values(wick_ctx *cx, wk_tensor *matrices, wk_tensor **out) {
    int rank = matrices->rank;
    wick_dtype dtype = wk_real_dtype(matrices->dtype);

    if (matrices->sizes[rank - 2] > matrices->sizes[rank - 1])
        WK_CHECK(wk_transpose(cx, matrices, -2, -1, &matrices));
    WK_CHECK(wk_copy_as(cx, matrices, WICK_C128, &matrices));
    size_t rows = (size_t)matrices->sizes[rank - 2], columns = (size_t)matrices->sizes[rank - 1];
    for (size_t start = 0; start < (size_t)matrices->numel; start += rows * columns)
        WK_CHECK(
            make_rows_orthogonal(cx, (double complex *)wk_data(matrices) + start, rows, columns));
    WK_CHECK(wk_vector_norm(cx, matrices, 2, (wk_axes)1 << (rank - 1), true, out));
    return wk_dense(cx, *out, dtype, out);
}

/* Each norm is a vector norm of order `outer`, over the norms of the columns, those of the rows or
 * the singular values. */
typedef struct {
    enum { COLUMNS, ROWS, SINGULAR_VALUES } parts;
    double inner, outer;
} norm_kind;

static wick_status read_kind(wick_ctx *cx, wick_value order, norm_kind *out) {
    if (order.tag == WICK_STRING) {
        bool is_nuclear = wk_string_is(order, "nuc");
        WK_REQUIRE(is_nuclear || wk_string_is(order, "fro"), WICK_EVALUE,
                   "the order must be a number, 'fro' or 'nuc', not '%s'",
                   wk_as_string(order)->bytes);
        *out = is_nuclear ? (norm_kind){SINGULAR_VALUES, 0, 1} : (norm_kind){ROWS, 2, 2};
        return WICK_OK;
    }
    double size = fabs(wk_to_double(order));
    WK_REQUIRE(size == 1 || size == 2 || isinf(size), WICK_EVALUE,
               "the order of a matrix norm must be 1, 2, infinity or the negative of one of them");
    *out = (norm_kind){size == 1   ? COLUMNS
                       : size == 2 ? SINGULAR_VALUES
                                   : ROWS,
                       1, copysign(INFINITY, wk_to_double(order))};
    return WICK_OK;
}

/* Takes self, ord, dim, keepdim and dtype. Without `dim`, self must be a matrix. */
static wick_status matrix_norm(WK_OP_PARAMETERS) {
    wk_tensor *self = wk_as_tensor(arg[0]), *norms;
    norm_kind kind;
    wk_axes axes;
    WK_CHECK(read_kind(cx, arg[1], &kind));
    if (kind.parts == SINGULAR_VALUES)
        WK_CHECK(wk_expect_one_of(cx, self->dtype, WK_FULL_FLOATS | WK_COMPLEXES));
    WK_CHECK(wk_apply_norm_dtype(cx, arg[4], &self));
    if (wk_is_none(arg[2])) WK_CHECK(wk_expect_rank(cx, self, "the matrix", 2));
    WK_REQUIRE(wk_is_none(arg[2]) || wk_count(arg[2]) == 2, WICK_EVALUE,
               "expected 2 dimensions, but got %zu", wk_count(arg[2]));
    WK_CHECK(wk_read_axes(cx, arg[2], self->rank, &axes));

    int64_t order[WK_MAX_RANK], kept_sizes[WK_MAX_RANK];
    int rank = self->rank, placed = 0;
    for (int axis = 0; axis < rank; axis++) {
        kept_sizes[axis] = axes >> axis & 1 ? 1 : self->sizes[axis];
        if (!(axes >> axis & 1)) order[placed++] = axis;
    }
    for (int i = 0; i < 2; i++) order[placed++] = wk_is_none(arg[2]) ? i : wk_items(arg[2])[i].as.i;
    WK_CHECK(wk_permute(cx, self, rank, order, &self));

    wk_axes down = (wk_axes)1 << (rank - 2), across = down << 1;
    WK_CHECK(kind.parts == SINGULAR_VALUES
                 ? singular_values(cx, self, &norms)
                 : wk_vector_norm(cx, self, kind.inner, kind.parts == ROWS ? across : down, true,
                                  &norms));
    /* The largest of no norms is 0. */
    if (kind.outer > 0 && self->numel == 0) kind.outer = 1;
    WK_CHECK(wk_vector_norm(cx, norms, kind.outer, down | across, false, &norms));
    if (arg[3].as.i) WK_CHECK(wk_reshape(cx, norms, rank, kept_sizes, &norms));
    return wk_return(out, norms);
}

static wick_status vector_or_matrix_norm(WK_OP_PARAMETERS) {
    size_t dimensions = wk_is_none(arg[2]) ? (size_t)wk_as_tensor(arg[0])->rank : wk_count(arg[2]);
    WK_REQUIRE(dimensions == 1 || dimensions == 2 || (wk_is_none(arg[1]) && wk_is_none(arg[2])),
               WICK_ESHAPE, "expected 1 or 2 dimensions to take the norm of, but got %zu",
               dimensions);
    bool is_matrix = !wk_is_none(arg[1]) && (dimensions == 2 || arg[1].tag == WICK_STRING);
    return is_matrix ? matrix_norm(cx, site, arg, out) : wk_run_vector_norm(cx, site, arg, out);
}

#define OPTIONS "bool keepdim=False, *, ScalarType? dtype=None) -> Tensor"
WK_OP_AS(matrix_norm,
         "aten::linalg_matrix_norm(Tensor self, Scalar ord, int[] dim=[-2, -1], " OPTIONS,
         matrix_norm);
WK_OP_AS(named_matrix_norm,
         "aten::linalg_matrix_norm.str_ord(Tensor self, str ord=\"fro\", "
         "int[] dim=[-2, -1], " OPTIONS,
         matrix_norm);
WK_OP_AS(linalg_norm, "aten::linalg_norm(Tensor self, Scalar? ord=None, int[1]? dim=None, " OPTIONS,
         vector_or_matrix_norm);
WK_OP_AS(named_linalg_norm,
         "aten::linalg_norm.ord_str(Tensor self, str ord, int[1]? dim=None, " OPTIONS,
         vector_or_matrix_norm);

WK_OP(nuclear_norm_along,
      "aten::nuclear_norm.dim(Tensor self, int[2] dim, bool keepdim=False) -> Tensor") {
    wick_value all[5] = {arg[0], wk_none(), arg[1], arg[2]};
    WK_CHECK(wk_string_from(cx, "nuc", &all[1]));
    WK_CHECK(wk_temporary(cx, all[1]));
    return matrix_norm(cx, site, all, out);
}

WK_OP(nuclear_norm, "aten::nuclear_norm(Tensor self, bool keepdim=False) -> Tensor") {
    wick_value last_two;
    WK_CHECK(wk_int_list_new(cx, 2, (int64_t[]){-2, -1}, &last_two));
    WK_CHECK(wk_temporary(cx, last_two));
    return op_nuclear_norm_along(cx, site, (wick_value[]){arg[0], last_two, arg[1]}, out);
}

WK_OP_OUT(nuclear_norm, "aten::nuclear_norm.out(Tensor self, bool keepdim=False, *, " WK_INTO_OUT,
          .variant = WK_FORM_SAME_DTYPE);
WK_OP_OUT(nuclear_norm_along,
          "aten::nuclear_norm.dim_out(Tensor self, int[2] dim, bool keepdim=False, *, " WK_INTO_OUT,
          .variant = WK_FORM_SAME_DTYPE);
