/* Embeddings and bags of them, from tables whose rows each have a scale and an offset. */
#include "ops/layers/embedding_indices.h"
#include "ops/quantized/affine.h"
#include "ops/records.h"
#include "ops/tensor/support.h"

#define PARAMS "__torch__.torch.classes.quantized.EmbeddingPackedParamsBase"

/* Where `grids` is empty, each row ends in its scale and its offset: of float32 after levels of 8
 * bits, and of float16 after narrower ones. */
typedef struct table {
    const wk_tensor *levels; /* a row-major matrix of bytes */
    wk_channels grids;
    size_t bits, width;
} table;

static void add_row(const table *t, int64_t row, float factor, float *sums) {
    const uint8_t *levels = (const uint8_t *)wk_data(t->levels) + row * t->levels->sizes[1];
    float grid[2];
    if (t->grids.count) {
        grid[0] = (float)t->grids.scales[row];
        grid[1] = -t->grids.fractions[row] * grid[0];
    } else {
        wick_dtype dtype = t->bits == 8 ? WICK_F32 : WICK_F16;
        wk_convert(grid, WICK_F32, sizeof(float), levels + t->width * t->bits / 8, dtype,
                   (ptrdiff_t)wk_dtype_size(dtype), 2);
    }
    float scale = grid[0] * factor, offset = grid[1] * factor;
    unsigned mask = (1U << t->bits) - 1;
    for (size_t k = 0, bit = 0; k < t->width; k++, bit += t->bits)
        sums[k] += scale * (float)(levels[bit / 8] >> bit % 8 & mask) + offset;
}

static wick_status read_fused_table(wick_ctx *cx, wk_tensor *bytes, size_t bits, table *out) {
    int64_t grid_size = bits == 8 ? 2 * sizeof(float) : 2 * sizeof(uint16_t);
    WK_CHECK(wk_expect_dtype(cx, bytes, "weight", WICK_U8));
    WK_REQUIRE(bytes->rank == 2 && bytes->sizes[1] >= grid_size && bytes->sizes[1] <= INT32_MAX,
               WICK_ESHAPE,
               "expected rows that end in %" PRId64
               " bytes for a scale and an offset, but the shape is %s",
               grid_size, wk_shape(bytes).text);
    WK_CHECK(wk_dense(cx, bytes, WICK_U8, &bytes));
    *out =
        (table){bytes, .bits = bits, .width = (size_t)(bytes->sizes[1] - grid_size) * (8 / bits)};
    return WICK_OK;
}

static wick_status read_quantized_table(wick_ctx *cx, wk_tensor *weight, table *out) {
    WK_CHECK(wk_expect_dtype(cx, weight, "weight", WICK_QU8));
    WK_CHECK(wk_expect_rank(cx, weight, "weight", 2));
    *out = (table){.bits = 8, .width = (size_t)weight->sizes[1]};
    if (wk_is_seq(weight->quantizer))
        WK_CHECK(wk_read_any_channels(cx, weight, weight->quantizer, &out->grids));
    WK_REQUIRE(out->grids.fractions && out->grids.axis == 0, WICK_ETYPE,
               "an embedding's weight must be quantized by rows, with floats for zero points");
    WK_CHECK(wk_dense(cx, weight, WICK_QU8, &weight));
    out->levels = weight;
    return WICK_OK;
}

/* ---- The C++ class. Its state is (version, [weight], [], [bits]) ---- */

enum { VERSION, TENSORS, FLOATS, INTS, FIELDS };

static bool is_single(wick_value list, wick_kind kind) {
    return list.tag == WICK_LIST && wk_count(list) == 1 && wk_items(list)[0].tag == kind;
}

static wick_status read_params(wick_ctx *cx, wick_value record, wk_tensor **weight) {
    wick_value state;
    WK_CHECK(wk_record_state(cx, record, PARAMS, &state));
    WK_REQUIRE(state.tag == WICK_TUPLE && wk_count(state) == FIELDS &&
                   wk_identical(wk_items(state)[VERSION], wk_int(1)) &&
                   is_single(wk_items(state)[TENSORS], WICK_TENSOR),
               WICK_EFORMAT, "the state of a %s is damaged", PARAMS);
    *weight = wk_as_tensor(wk_items(wk_items(state)[TENSORS])[0]);
    return WICK_OK;
}

WK_OP(embedding_bag_prepack,
      "quantized::embedding_bag_prepack(Tensor weight) -> " PARAMS " W_prepack") {
    wk_tensor *weight = wk_as_tensor(arg[0]);
    table checked;
    wick_value state;
    WK_CHECK(read_quantized_table(cx, weight, &checked));
    WK_CHECK(wk_copy_as(cx, weight, WICK_QU8, &weight));
    WK_CHECK(wk_tuple_new(cx, FIELDS, NULL, &state));
    WK_CHECK(wk_temporary(cx, state));
    wick_value *fields = wk_items(state);
    fields[VERSION] = wk_int(1);
    WK_CHECK(wk_typed_list_new(cx, "List[Tensor]", 1, (wick_value[]){wk_value_of(weight)},
                               &fields[TENSORS]));
    WK_CHECK(wk_typed_list_new(cx, "List[float]", 0, NULL, &fields[FLOATS]));
    WK_CHECK(wk_typed_list_new(cx, "List[int]", 1, (wick_value[]){wk_int(8)}, &fields[INTS]));
    return wk_record_new(cx, PARAMS, state, out);
}

WK_OP(embedding_bag_unpack,
      "quantized::embedding_bag_unpack(" PARAMS " W_prepack) -> Tensor W_origin") {
    wk_tensor *weight;
    WK_CHECK(read_params(cx, arg[0], &weight));
    WK_RETURN_RESULT(wk_copy_as(cx, weight, weight->dtype, &result));
}

/* ---- Looking up. The variant is the number of bits ---- */

static wick_status read_table(wick_ctx *cx, const wk_site *site, wick_value value, table *out) {
    wk_tensor *weight;
    if (value.tag == WICK_TENSOR)
        return read_fused_table(cx, wk_as_tensor(value), (size_t)site->op->variant, out);
    WK_CHECK(read_params(cx, value, &weight));
    WK_REQUIRE(site->op->variant == 8, WICK_ETYPE,
               "expected an embedding of %d bits, but this one has 8", site->op->variant);
    return read_quantized_table(cx, weight, out);
}

static wick_status embed(WK_OP_PARAMETERS) {
    wk_tensor *indices = wk_as_tensor(arg[1]), *result;
    table t;
    const int64_t *rows;
    WK_CHECK(read_table(cx, site, arg[0], &t));
    WK_REQUIRE(indices->rank == 1 || indices->rank == 2, WICK_ESHAPE,
               "expected indices of 1 or 2 dimensions, but their shape is %s",
               wk_shape(indices).text);
    WK_CHECK(wk_read_row_numbers(cx, indices, t.levels->sizes[0], &rows));
    int64_t sizes[] = {indices->sizes[0], indices->sizes[indices->rank - 1], 0};
    sizes[indices->rank] = (int64_t)t.width;
    WK_CHECK(wk_zeros(cx, WICK_F32, indices->rank + 1, sizes, &result));
    for (size_t i = 0; i < (size_t)indices->numel; i++)
        add_row(&t, rows[i], 1, (float *)wk_data(result) + i * t.width);
    return wk_return(out, result);
}

enum { WEIGHT, INDICES, OFFSETS, IS_PRUNED = 5, FACTORS, MAPPING, HAS_LAST_OFFSET };

/* A pruned table comes with the row that each index now has, or -1. A mapping of one number stands
 * for none. */
static wick_status read_bag_rows(wick_ctx *cx, const wick_value *arg, const table *t,
                                 const int64_t **out) {
    wk_tensor *indices = wk_as_tensor(arg[INDICES]), *mapping = wk_optional_tensor(arg[MAPPING]);
    int64_t count = t->levels->sizes[0], *rows;
    const int64_t *moved;
    WK_REQUIRE(mapping || !arg[IS_PRUNED].as.i, WICK_EVALUE,
               "pruned weights need a compressed_indices_mapping");
    if (!arg[IS_PRUNED].as.i || mapping->numel == 1)
        return wk_read_row_numbers(cx, indices, count, out);
    WK_CHECK(wk_expect_dtype(cx, mapping, "compressed_indices_mapping", WICK_I32));
    WK_CHECK(wk_dense_data(cx, mapping, WICK_I64, &moved));
    WK_CHECK(wk_read_row_numbers(cx, indices, mapping->numel, out));
    WK_CHECK(WK_SCRATCH(cx, (size_t)indices->numel, &rows));
    for (int64_t i = 0; i < indices->numel; i++) {
        rows[i] = moved[(*out)[i]];
        WK_REQUIRE(rows[i] >= -1 && rows[i] < count, WICK_EVALUE,
                   "the mapping names row %" PRId64 " of an embedding of %" PRId64 " rows", rows[i],
                   count);
    }
    *out = rows;
    return WICK_OK;
}

/* As in PyTorch, a bag is summed whatever its `mode` says. */
static wick_status sum_bags(WK_OP_PARAMETERS) {
    wk_tensor *indices = wk_as_tensor(arg[INDICES]), *offsets = wk_optional_tensor(arg[OFFSETS]);
    wk_tensor *weights = wk_optional_tensor(arg[FACTORS]), *result;
    table t;
    const int64_t *rows, *starts = NULL;
    const float *factors;
    WK_CHECK(read_table(cx, site, arg[WEIGHT], &t));
    WK_REQUIRE(
        indices->rank == (offsets ? 1 : 2), WICK_ESHAPE,
        "expected a vector of indices with offsets, or a matrix without, but their shape is %s",
        wk_shape(indices).text);
    WK_CHECK(read_bag_rows(cx, arg, &t, &rows));
    int64_t bags = indices->sizes[0];
    if (offsets)
        WK_CHECK(wk_read_bag_offsets(cx, offsets, indices->numel, arg[HAS_LAST_OFFSET].as.i,
                                     &starts, &bags));
    if (weights)
        WK_CHECK(wk_expect_sizes(cx, weights, "per_sample_weights", indices->rank, indices->sizes));
    WK_CHECK(wk_dense_data(cx, weights, WICK_F32, &factors));
    WK_CHECK(wk_zeros(cx, WICK_F32, 2, (int64_t[]){bags, (int64_t)t.width}, &result));
    for (int64_t i = 0, bag = 0; bags > 0 && i < indices->numel; i++) {
        while (bag + 1 < bags && i >= (starts ? starts[bag + 1] : (bag + 1) * indices->sizes[1]))
            bag++;
        WK_CHECK(wk_spend(cx, (int64_t)t.width));
        if (rows[i] >= 0)
            add_row(&t, rows[i], factors ? factors[i] : 1,
                    (float *)wk_data(result) + (size_t)bag * t.width);
    }
    return wk_return(out, result);
}

#define BAGS(id, weight, bits)                                                                     \
    WK_OP_AS(id,                                                                                   \
             "quantized::" #id "(" weight " weight, Tensor indices, Tensor? offsets=None, "        \
             "bool scale_grad_by_freq=False, int mode=0, bool pruned_weights=False, "              \
             "Tensor? per_sample_weights=None, Tensor? compressed_indices_mapping=None, "          \
             "bool include_last_offset=False) -> Tensor",                                          \
             sum_bags, .variant = (bits))
#define LOOK_UP "(" PARAMS " weight, Tensor indices, bool pruned_weights=False) -> Tensor"

WK_OP_AS(embedding_byte, "quantized::embedding_byte" LOOK_UP, embed, .variant = 8);
BAGS(embedding_bag_byte, PARAMS, 8);
BAGS(embedding_bag_byte_rowwise_offsets, "Tensor", 8);
BAGS(embedding_bag_4bit_rowwise_offsets, "Tensor", 4);
BAGS(embedding_bag_2bit_rowwise_offsets, "Tensor", 2);
/* Scripted modules of 8 bits name these in the branch that they don't take. A module of 4 bits has
 * a quint4x2 tensor, which doesn't load. */
WK_OP_AS(embedding_4bit, "quantized::embedding_4bit" LOOK_UP, embed, .variant = 4);
BAGS(embedding_bag_4bit, PARAMS, 4);
