#include "ops/layers/matmul.h"

#include <complex.h>

#include "kernels/normalize.h"
#include "ops/pack.h"

static wick_status check_factors(wick_ctx *cx, const wk_tensor *left, const wk_tensor *right,
                                 int right_dim, wick_dtype *dtype) {
    WK_REQUIRE(left->rank && right->rank, WICK_ESHAPE,
               "both factors need at least 1 dimension, but they have %d and %d", left->rank,
               right->rank);
    WK_REQUIRE(left->dtype == right->dtype, WICK_ETYPE,
               "expected both factors to have the same dtype, but got %s and %s",
               wk_dtype_name(left->dtype), wk_dtype_name(right->dtype));
    WK_REQUIRE(left->sizes[left->rank - 1] == right->sizes[right_dim], WICK_ESHAPE,
               "shapes %s and %s cannot be multiplied: expected the last dimension of the first "
               "to have size %" PRId64 ", but it has %" PRId64,
               wk_shape(left).text, wk_shape(right).text, right->sizes[right_dim],
               left->sizes[left->rank - 1]);
    return wk_product_dtype(cx, left->dtype, dtype);
}

wk_factor wk_factor_of(const wk_tensor *tensor, int depth_dim) {
    int column_dim = 2 * tensor->rank - 3 - depth_dim;
    return (wk_factor){tensor->dtype,
                       wk_data(tensor),
                       (size_t)tensor->sizes[depth_dim],
                       (size_t)tensor->sizes[column_dim],
                       (size_t)tensor->strides[depth_dim],
                       (size_t)tensor->strides[column_dim]};
}

enum { SETTING_DTYPE, SETTING_DEPTH_DIM };

static wick_status pack_matrix(wick_ctx *cx, const wk_pack_request *request, void *packed) {
    wk_tensor *matrix;
    WK_CHECK(wk_in_dtype(cx, request->sources[0], (wick_dtype)request->settings[SETTING_DTYPE],
                         &matrix));
    wk_factor factor = wk_factor_of(matrix, (int)request->settings[SETTING_DEPTH_DIM]);
    wk_factor_pack(&factor, packed);
    return WICK_OK;
}

static wick_status packed_weight(wick_ctx *cx, wk_site *site, const wk_linear *layer,
                                 wick_dtype dtype, const void **out) {
    wk_pack_request request = {
        .pack = pack_matrix, .sources = {layer->weight}, .settings = {dtype, !layer->transposed}};
    wk_factor factor = wk_factor_of(layer->weight, !layer->transposed);
    factor.dtype = dtype;
    WK_CHECK(wk_factor_size(cx, &factor, 1, &request.size));
    if (site) return wk_pack(cx, site, layer->slot, &request, out);
    void *packed;
    WK_CHECK(wk_scratch(cx, request.size, 1, &packed));
    *out = packed;
    return pack_matrix(cx, &request, packed);
}

wick_status wk_with_dense_rows(wick_ctx *cx, const wk_tensor *tensor, wick_dtype dtype,
                               wk_tensor **out) {
    if (tensor->dtype != dtype || tensor->strides[tensor->rank - 1] != 1)
        return wk_dense(cx, tensor, dtype, out);
    *out = (wk_tensor *)tensor;
    return WICK_OK;
}

/* Sets the left factor to all the rows of `input`, in place if they are evenly spaced. */
static wick_status take_rows(wick_ctx *cx, const wk_tensor *input, wk_product *product) {
    product->rows = wk_extent(input, 0, input->rank - 1);
    product->a_stride = product->depth;
    if (wk_is_contiguous(input) || wk_extent(input, 0, input->rank - 2) != 1 || input->rank < 2)
        return wk_dense_data(cx, input, product->dtype, &product->a);
    wk_tensor *rows;
    WK_CHECK(wk_with_dense_rows(cx, input, product->dtype, &rows));
    product->a = wk_data(rows);
    product->a_stride = (size_t)rows->strides[rows->rank - 2];
    return WICK_OK;
}

/* A product with one column would fill only one lane of each packed vector. */
static wick_status multiply_by_column(wick_ctx *cx, const wk_product *p, const wk_tensor *column) {
    const float *b, *a = p->a, *bias = p->bias;
    float *c = p->c;
    WK_CHECK(wk_dense_data(cx, column, WICK_F32, &b));
    uint64_t mode = wk_fp_flush_denormals();
    for (size_t row = 0; row < p->rows; row++)
        c[row] = wk_dot_f32[cx->isa](a + row * p->a_stride, b, p->depth) + (bias ? *bias : 0);
    wk_fp_leave(mode);
    return WICK_OK;
}

wick_status wk_linear_apply(wick_ctx *cx, wk_site *site, const wk_linear *layer,
                            const wk_tensor *input, wk_tensor **out) {
    const wk_tensor *weight = layer->weight, *bias = layer->bias;
    wk_product p = {.bounds = layer->bounds};
    if (weight->rank != 2) return wk_expect_rank(cx, weight, "weight", 2);
    WK_CHECK(check_factors(cx, input, weight, !layer->transposed, &p.dtype));
    int64_t sizes[WK_MAX_RANK], columns = weight->sizes[layer->transposed];
    if (bias && (bias->dtype != input->dtype || bias->rank != 1 || bias->sizes[0] != columns)) {
        WK_CHECK(wk_expect_dtype(cx, bias, "bias", input->dtype));
        WK_CHECK(wk_expect_sizes(cx, bias, "bias", 1, &columns));
    }
    for (int dim = 0; dim < input->rank; dim++)
        sizes[dim] = dim < input->rank - 1 ? input->sizes[dim] : columns;
    wk_tensor *result;
    WK_CHECK(wk_empty(cx, p.dtype, input->rank, sizes, &result));
    if (result->numel) {
        p.depth = (size_t)input->sizes[input->rank - 1];
        p.columns = p.c_stride = (size_t)columns;
        p.c = wk_data(result);
        WK_CHECK(take_rows(cx, input, &p));
        WK_CHECK(wk_dense_data(cx, bias, p.dtype, &p.bias));
        if (columns == 1 && p.dtype == WICK_F32 && !p.bounds.apply) {
            WK_CHECK(multiply_by_column(cx, &p, weight));
        } else {
            WK_CHECK(packed_weight(cx, site, layer, p.dtype, &p.packed));
            WK_CHECK(wk_product_run(cx, &p));
        }
    }
    return wk_in_dtype(cx, result, input->dtype, out);
}

typedef struct batch {
    wk_isa isa;
    const wk_tensor *left, *right, *result;
    char *packed; /* room for one factor on each thread */
    size_t packed_size;
} batch;

char *wk_matrix_at(const wk_tensor *tensor, const wk_tensor *result, size_t index) {
    size_t offset = 0;
    for (int back = 3; back <= tensor->rank && index; back++) {
        size_t full = (size_t)result->sizes[result->rank - back], position = index % full;
        size_t repeats = full / (size_t)tensor->sizes[tensor->rank - back];
        offset += position / repeats * (size_t)tensor->strides[tensor->rank - back];
        index /= full;
    }
    return (char *)wk_data(tensor) + offset * wk_dtype_size(tensor->dtype);
}

/* An item is one row of one matrix, so that even a batch of one is divided. */
static void multiply_batch(const void *job, size_t first, size_t end, size_t thread) {
    const batch *b = job;
    size_t rows = (size_t)b->left->sizes[b->left->rank - 2], size = wk_dtype_size(b->result->dtype);
    wk_factor factor = wk_factor_of(b->right, b->right->rank - 2);
    char *packed = b->packed + thread * b->packed_size;
    wk_product p = {.dtype = factor.dtype,
                    .columns = factor.columns,
                    .depth = factor.depth,
                    .a_stride = (size_t)b->left->strides[b->left->rank - 2],
                    .packed = packed,
                    .c_stride = factor.columns};
    for (size_t item = first; item < end; item += p.rows) {
        size_t index = item / rows, row = item % rows;
        const void *right = wk_matrix_at(b->right, b->result, index);
        if (item == first || right != factor.data) {
            factor.data = right;
            wk_factor_pack(&factor, packed);
        }
        p.rows = WK_MIN(rows - row, end - item);
        p.a = wk_matrix_at(b->left, b->result, index) + row * p.a_stride * size;
        p.c = (char *)wk_data(b->result) + item * p.columns * size;
        wk_product_alone(b->isa, &p);
    }
}

wick_status wk_broadcast_batch(wick_ctx *cx, const wk_tensor *tensor, int rank, int64_t *sizes) {
    for (int back = 3; back <= tensor->rank; back++) {
        int64_t size = tensor->sizes[tensor->rank - back], *common = &sizes[rank - back];
        WK_REQUIRE(size == *common || size == 1 || *common == 1, WICK_ESHAPE,
                   "the batch size %" PRId64 " in shape %s must match the other tensor's %" PRId64
                   ", or one of them be 1",
                   size, wk_shape(tensor).text, *common);
        if (size != 1) *common = size;
    }
    return WICK_OK;
}

/* For factors of at least two dimensions. */
static wick_status batched_product(wick_ctx *cx, const wk_tensor *left, const wk_tensor *right,
                                   wick_dtype dtype, wk_tensor **out) {
    int rank = WK_MAX(left->rank, right->rank);
    int64_t sizes[WK_MAX_RANK];
    wk_tensor *rows, *columns, *result;
    for (int dim = 0; dim < rank; dim++) sizes[dim] = 1;
    WK_CHECK(wk_broadcast_batch(cx, left, rank, sizes));
    WK_CHECK(wk_broadcast_batch(cx, right, rank, sizes));
    sizes[rank - 2] = left->sizes[left->rank - 2];
    sizes[rank - 1] = right->sizes[right->rank - 1];
    WK_CHECK(wk_empty(cx, dtype, rank, sizes, &result));
    if (result->numel) {
        WK_CHECK(wk_with_dense_rows(cx, left, dtype, &rows));
        WK_CHECK(wk_in_dtype(cx, right, dtype, &columns));
        batch b = {cx->isa, rows, columns, result};
        wk_factor factor = wk_factor_of(columns, columns->rank - 2);
        size_t items = wk_extent(result, 0, rank - 1);
        double cycles = wk_product_cycles(2, factor.columns, factor.depth) / 2;
        WK_CHECK(wk_factor_size(cx, &factor, 1, &b.packed_size));
        WK_CHECK(wk_scratch(cx, wk_threads_for(cx, items, cycles), b.packed_size, &b.packed));
        WK_CHECK(wk_share_items(cx, items, cycles, multiply_batch, &b));
    }
    return wk_in_dtype(cx, result, left->dtype, out);
}

wick_status wk_matmul(wick_ctx *cx, wk_site *site, const wk_tensor *left, const wk_tensor *right,
                      wk_tensor **out) {
    wick_dtype dtype;
    wk_tensor *matrix, *result;
    WK_CHECK(check_factors(cx, left, right, WK_MAX(right->rank - 2, 0), &dtype));
    if (right->rank == 1) {
        WK_CHECK(wk_unsqueeze(cx, right, 1, &matrix));
        WK_CHECK(wk_matmul(cx, site, left, matrix, &result));
        return wk_squeeze(cx, result, -1, out);
    }
    if (right->rank == 2) {
        wk_linear layer = {.weight = right, .transposed = true};
        return wk_linear_apply(cx, wk_is_settled(right) ? site : NULL, &layer, left, out);
    }
    if (left->rank > 1) return batched_product(cx, left, right, dtype, out);
    WK_CHECK(wk_unsqueeze(cx, left, 0, &matrix));
    WK_CHECK(batched_product(cx, matrix, right, dtype, &result));
    return wk_squeeze(cx, result, -2, out);
}

#define DEFINE_ADD_SCALED(name, type)                                                              \
    static void name(wk_tensor *product, wick_value alpha, const void *addend, wick_value beta) {  \
        type *y = wk_data(product), y_scale, x_scale;                                              \
        const type *x = addend;                                                                    \
        wk_element_store(&y_scale, product->dtype, alpha);                                         \
        wk_element_store(&x_scale, product->dtype, beta);                                          \
        for (int64_t i = 0; i < product->numel; i++)                                               \
            y[i] = x && x_scale != 0 ? y_scale * y[i] + x_scale * x[i] : y_scale * y[i];           \
    }
DEFINE_ADD_SCALED(add_floats, float)
DEFINE_ADD_SCALED(add_doubles, double)
DEFINE_ADD_SCALED(add_integers, uint64_t)
DEFINE_ADD_SCALED(add_complexes, double complex)

wick_status wk_add_scaled(wick_ctx *cx, const wk_tensor *addend, wick_value beta,
                          wk_tensor *product, wick_value alpha, wk_tensor **out) {
    wick_dtype dtype;
    wk_tensor *expanded, *sum;
    const void *x;
    WK_CHECK(wk_expect_dtype(cx, addend, "the tensor to add", product->dtype));
    WK_CHECK(wk_product_dtype(cx, product->dtype, &dtype));
    WK_CHECK(wk_expand(cx, addend, product->rank, product->sizes, &expanded));
    WK_CHECK(wk_dense_data(cx, expanded, dtype, &x));
    WK_CHECK(wk_dense(cx, product, dtype, &sum));
    switch (dtype) {
    case WICK_F32: add_floats(sum, alpha, x, beta); break;
    case WICK_F64: add_doubles(sum, alpha, x, beta); break;
    case WICK_I64: add_integers(sum, alpha, x, beta); break;
    default: add_complexes(sum, alpha, x, beta);
    }
    return wk_in_dtype(cx, sum, product->dtype, out);
}
