#include <string.h>

#include "ops/layers/embedding_indices.h"
#include "ops/math/math.h"

/* Checks that each is a row of `weight`. */
static wick_status read_rows(wick_ctx *cx, const wk_tensor *weight, const wk_tensor *indices,
                             const int64_t **out) {
    WK_CHECK(wk_expect_rank(cx, weight, "weight", 2));
    return wk_read_row_numbers(cx, indices, weight->sizes[0], out);
}

/* Copies one row of the table, which is never made dense as a whole: it may be very large. */
static void load_row(const wk_tensor *weight, int64_t row, wick_dtype dtype, void *to) {
    ptrdiff_t size = (ptrdiff_t)wk_dtype_size(weight->dtype);
    if (!weight->sizes[1]) return;
    wk_convert(to, dtype, (ptrdiff_t)wk_dtype_size(dtype),
               (const char *)wk_data(weight) + row * weight->strides[0] * size, weight->dtype,
               weight->sizes[1] > 1 ? weight->strides[1] * size : 0, (size_t)weight->sizes[1]);
}

WK_OP(embedding, "aten::embedding(Tensor weight, Tensor indices, SymInt padding_idx=-1, "
                 "bool scale_grad_by_freq=False, bool sparse=False) -> Tensor") {
    wk_tensor *weight = wk_as_tensor(arg[0]), *indices = wk_as_tensor(arg[1]), *result;
    int64_t sizes[WK_MAX_RANK + 1];
    const int64_t *rows;
    if (wk_dtype_category(weight->dtype) == WK_QUANTIZED) return wk_bad_dtype(cx, weight->dtype);
    WK_CHECK(read_rows(cx, weight, indices, &rows));
    memcpy(sizes, indices->sizes, (size_t)indices->rank * sizeof *sizes);
    sizes[indices->rank] = weight->sizes[1];
    WK_CHECK(wk_empty(cx, weight->dtype, indices->rank + 1, sizes, &result));
    size_t row_size = (size_t)weight->sizes[1] * wk_dtype_size(weight->dtype);
    for (size_t i = 0; i < (size_t)indices->numel; i++)
        load_row(weight, rows[i], weight->dtype, (char *)wk_data(result) + i * row_size);
    return wk_return(out, result);
}

WK_OP(embedding_renorm_in_place,
      "aten::embedding_renorm_(Tensor(a!) self, Tensor indices, float max_norm, float norm_type) "
      "-> Tensor(a!)") {
    wk_tensor *weight = wk_as_tensor(arg[0]), *indices = wk_as_tensor(arg[1]);
    const int64_t *rows;
    if (!wk_dtype_is_floating(weight->dtype)) return wk_bad_dtype(cx, weight->dtype);
    WK_CHECK(read_rows(cx, weight, indices, &rows));
    size_t mark = wk_temporaries_mark(cx);
    for (int64_t i = 0; i < indices->numel; i++, wk_temporaries_release(cx, mark)) {
        wk_tensor *row, *norm, *scaled;
        wick_value length;
        WK_CHECK(wk_spend(cx, WK_WORK_PER_STEP + weight->sizes[1]));
        WK_CHECK(wk_select(cx, weight, 0, rows[i], &row));
        WK_CHECK(wk_vector_norm(cx, row, arg[3].as.f, WK_ALL_AXES, false, &norm));
        WK_CHECK(wk_item(cx, norm, &length));
        if (!(length.as.f > arg[2].as.f)) continue;
        WK_CHECK(WK_APPLY(cx, &scaled, wk_fn_mul, wk_value_of(row),
                          wk_float(arg[2].as.f / (length.as.f + 1e-7))));
        WK_CHECK(wk_copy_into(cx, row, scaled));
    }
    return wk_return(out, weight);
}

/* ---- Bags ---- */

enum { SUM, MEAN, MAXIMUM };
enum { VALUES, BAG_OF_INDEX, BAG_SIZES, ROW_OF_MAXIMUM, RESULTS };

typedef struct bags {
    const wk_tensor *weight;
    const int64_t *rows, *offsets;
    const double *factors; /* one for each index, or NULL */
    int64_t mode, skipped_row, count, index_count;
    wk_tensor *results[RESULTS]; /* of float64 and int64 */
    double *row;                 /* room for one */
} bags;

static wick_status fill_bag(wick_ctx *cx, const bags *b, int64_t bag) {
    int64_t width = b->weight->sizes[1], size = 0;
    int64_t end = bag + 1 < b->count ? b->offsets[bag + 1] : b->index_count;
    double *values = (double *)wk_data(b->results[VALUES]) + bag * width;
    int64_t *sources = wk_data(b->results[ROW_OF_MAXIMUM]);
    for (int64_t i = b->offsets[bag]; i < end; i++) {
        if (b->results[BAG_OF_INDEX]->numel)
            ((int64_t *)wk_data(b->results[BAG_OF_INDEX]))[i] = bag;
        if (b->rows[i] == b->skipped_row) continue;
        WK_CHECK(wk_spend(cx, width));
        load_row(b->weight, b->rows[i], WICK_F64, b->row);
        for (int64_t k = 0; k < width; k++) {
            if (b->mode != MAXIMUM) {
                values[k] += b->row[k] * (b->factors ? b->factors[i] : 1);
            } else if (!size || b->row[k] > values[k]) {
                values[k] = b->row[k];
                sources[bag * width + k] = b->rows[i];
            }
        }
        size++;
    }
    if (b->mode != SUM) ((int64_t *)wk_data(b->results[BAG_SIZES]))[bag] = size;
    if (b->mode != MEAN) return WICK_OK;
    sources[bag] = size;
    for (int64_t k = 0; size && k < width; k++) values[k] /= (double)size;
    return WICK_OK;
}

static wick_status read_bags(wick_ctx *cx, const wick_value *arg, bags *b) {
    wk_tensor *indices = wk_as_tensor(arg[1]), *offsets = wk_as_tensor(arg[2]);
    wk_tensor *factors = wk_optional_tensor(arg[6]);
    if (!wk_dtype_is_floating(b->weight->dtype)) return wk_bad_dtype(cx, b->weight->dtype);
    WK_REQUIRE(b->mode >= SUM && b->mode <= MAXIMUM, WICK_EVALUE,
               "mode must be 0 (sum), 1 (mean) or 2 (max), but is %" PRId64, b->mode);
    WK_CHECK(read_rows(cx, b->weight, indices, &b->rows));
    b->index_count = indices->numel;
    WK_CHECK(wk_read_bag_offsets(cx, offsets, b->index_count, arg[7].as.i, &b->offsets, &b->count));
    if (factors) {
        WK_REQUIRE(b->mode == SUM, WICK_EVALUE, "per_sample_weights need the mode 'sum'");
        WK_CHECK(wk_expect_dtype(cx, factors, "per_sample_weights", b->weight->dtype));
        WK_CHECK(wk_expect_sizes(cx, factors, "per_sample_weights", 1, &indices->numel));
    }
    return wk_dense_data(cx, factors, WICK_F64, &b->factors);
}

/* The variants. */
enum {
    PADDING_FROM_END = 1, /* a negative padding_idx counts from the end, rather than meaning none */
    TRIMS_SIZES           /* a sum gives a size for each bag, rather than for each offset */
};

static wick_status read_skipped_row(wick_ctx *cx, const wk_site *site, const wick_value *arg,
                                    bags *b) {
    int64_t rows = b->weight->sizes[0];
    b->skipped_row = -1;
    if (site->schema->argument_count < 9 || wk_is_none(arg[8])) return WICK_OK;
    b->skipped_row = arg[8].as.i;
    if (site->op->variant != PADDING_FROM_END) return WICK_OK;
    WK_REQUIRE(b->skipped_row >= -rows && b->skipped_row < rows, WICK_EVALUE,
               "padding_idx %" PRId64 " is out of range for an embedding of %" PRId64 " rows",
               b->skipped_row, rows);
    if (b->skipped_row < 0) b->skipped_row += rows;
    return WICK_OK;
}

/* The results after the first serve the gradient. PyTorch leaves out what a plain sum doesn't need.
 */
static wick_status embedding_bag(WK_OP_PARAMETERS) {
    bags b = {.weight = wk_as_tensor(arg[0]), .mode = arg[4].as.i};
    WK_CHECK(read_bags(cx, arg, &b));
    WK_CHECK(read_skipped_row(cx, site, arg, &b));
    bool plain_sum = b.mode == SUM && b.skipped_row < 0 && b.weight->dtype != WICK_F64 &&
                     b.weight->strides[1] == 1 &&
                     (!b.factors || wk_as_tensor(arg[6])->strides[0] == 1);
    int64_t sizes[] = {b.count, b.weight->sizes[1]};
    WK_CHECK(wk_zeros(cx, WICK_F64, 2, sizes, &b.results[VALUES]));
    WK_CHECK(wk_zeros(cx, WICK_I64, 1, (int64_t[]){plain_sum ? 0 : b.index_count},
                      &b.results[BAG_OF_INDEX]));
    if (b.mode == SUM && site->op->variant != TRIMS_SIZES) sizes[0] = wk_as_tensor(arg[2])->numel;
    WK_CHECK(wk_zeros(cx, WICK_I64, 1, sizes, &b.results[BAG_SIZES]));
    WK_CHECK(wk_zeros(cx, WICK_I64, b.mode == MAXIMUM ? 2 : 1, sizes, &b.results[ROW_OF_MAXIMUM]));
    WK_CHECK(WK_SCRATCH(cx, (size_t)sizes[1], &b.row));
    for (int64_t bag = 0; bag < b.count; bag++) WK_CHECK(fill_bag(cx, &b, bag));
    wick_dtype index_dtype;
    WK_CHECK(
        wk_promote(cx, wk_as_tensor(arg[1])->dtype, wk_as_tensor(arg[2])->dtype, &index_dtype));
    for (int i = 0; i < RESULTS; i++)
        WK_CHECK(wk_return_in_dtype(cx, out + i, b.results[i],
                                    i == VALUES ? b.weight->dtype : index_dtype));
    return WICK_OK;
}

#define BAGS "(Tensor weight, Tensor indices, Tensor offsets, "
#define BAG_DEFAULTS                                                                               \
    BAGS "bool scale_grad_by_freq=False, int mode=0, bool sparse=False, "                          \
         "Tensor? per_sample_weights=None, bool include_last_offset=False"
#define FOUR ") -> (Tensor, Tensor, Tensor, Tensor)"
WK_OP_AS(embedding_bag, "aten::embedding_bag" BAG_DEFAULTS FOUR, embedding_bag);
WK_OP_AS(embedding_bag_padding_idx,
         "aten::embedding_bag.padding_idx" BAGS "bool scale_grad_by_freq, int mode, bool sparse, "
         "Tensor? per_sample_weights, bool include_last_offset, int? padding_idx" FOUR,
         embedding_bag, .variant = PADDING_FROM_END);
WK_OP_AS(core_embedding_bag, "aten::_embedding_bag" BAG_DEFAULTS ", int padding_idx=-1" FOUR,
         embedding_bag, .variant = TRIMS_SIZES);
WK_OP_AS(embedding_bag_forward_only,
         "aten::_embedding_bag_forward_only" BAG_DEFAULTS ", int padding_idx=-1" FOUR,
         embedding_bag);
