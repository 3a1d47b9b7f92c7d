/* The distinct elements of a tensor, or its distinct slices along a dimension. */
#include "ops/math/order.h"

/* The slices, as rows of keys. */
typedef struct {
    uint64_t *keys;
    size_t count, width;
    wick_dtype dtype;
    wk_ranked *order;
} slices;

static wick_status read_slices(wick_ctx *cx, const wk_tensor *self, int axis, slices *out) {
    wk_tensor *rows;
    WK_CHECK(wk_move_dim(cx, self, axis, 0, &rows));
    *out = (slices){.count = (size_t)rows->sizes[0], .dtype = self->dtype};
    for (int other = 1; other < rows->rank; other++)
        WK_REQUIRE(rows->sizes[other] > 0, WICK_ESHAPE,
                   "the slices of shape %s along dimension %d are empty", wk_shape(self).text,
                   axis);
    out->width = out->count ? (size_t)rows->numel / out->count : 0;
    WK_CHECK(wk_tensor_keys(cx, rows, self->dtype, &out->keys));
    WK_CHECK(wk_ranked_buffer(cx, out->count, &out->order));
    for (size_t i = 0; i < out->count; i++) out->order[i].position = (int64_t)i;
    return WICK_OK;
}

static const uint64_t *slice_at(const slices *all, size_t rank) {
    return all->keys + (size_t)all->order[rank].position * all->width;
}

/* A stable sort for each column, the first one last, gives dictionary order. */
static wick_status sort_slices(wick_ctx *cx, slices *all) {
    for (size_t column = all->width; column-- > 0;) {
        for (size_t i = 0; i < all->count; i++) all->order[i].key = slice_at(all, i)[column];
        WK_CHECK(wk_sort_ranked(cx, all->order, all->order + all->count, all->count));
    }
    return WICK_OK;
}

static bool repeats_previous(const slices *all, size_t rank) {
    if (rank == 0) return false;
    const uint64_t *own = slice_at(all, rank), *previous = slice_at(all, rank - 1);
    for (size_t i = 0; i < all->width; i++)
        if (own[i] != previous[i] || wk_key_is_nan(own[i], all->dtype)) return false;
    return true;
}

enum { VALUES, INVERSE, COUNTS, RESULTS };

static wick_status find_unique(wick_ctx *cx, const wk_tensor *self, int axis, bool consecutive,
                               wk_tensor **results) {
    slices all;
    wk_tensor *firsts;
    WK_CHECK(read_slices(cx, self, axis, &all));
    if (!consecutive) WK_CHECK(sort_slices(cx, &all));
    int64_t groups = 0, group = -1;
    for (size_t i = 0; i < all.count; i++) groups += !repeats_previous(&all, i);
    WK_CHECK(wk_empty(cx, WICK_I64, 1, &groups, &firsts));
    WK_CHECK(wk_empty(cx, WICK_I64, 1, &self->sizes[axis], &results[INVERSE]));
    WK_CHECK(wk_zeros(cx, WICK_I64, 1, &groups, &results[COUNTS]));
    int64_t *first = wk_data(firsts), *inverse = wk_data(results[INVERSE]);
    int64_t *counts = wk_data(results[COUNTS]);
    for (size_t i = 0; i < all.count; i++) {
        if (!repeats_previous(&all, i)) first[++group] = all.order[i].position;
        inverse[all.order[i].position] = group;
        counts[group]++;
    }
    return wk_index_select(cx, self, axis, firsts, &results[VALUES]);
}

static wick_status return_results(const wk_site *site, wk_tensor **results, wick_value *out) {
    for (size_t i = 0; i < site->schema->result_count; i++) wk_return(&out[i], results[i]);
    return WICK_OK;
}

/* A result that is not wanted is an empty tensor. */
static wick_status unique_elements(wick_ctx *cx, const wk_site *site, const wk_tensor *self,
                                   const bool *wanted, wick_value *out) {
    wk_tensor *flat, *results[RESULTS];
    WK_CHECK(wk_reshape(cx, self, 1, &self->numel, &flat));
    WK_CHECK(find_unique(cx, flat, 0, site->op->variant, results));
    WK_CHECK(wk_reshape(cx, results[INVERSE], self->rank, self->sizes, &results[INVERSE]));
    for (int i = INVERSE; i < RESULTS; i++)
        if (!wanted[i]) WK_CHECK(wk_empty(cx, WICK_I64, 1, (int64_t[]){0}, &results[i]));
    return return_results(site, results, out);
}

/* Takes self and dim, and gives every result whether it is asked for or not. */
static wick_status unique_slices(WK_OP_PARAMETERS) {
    wk_tensor *self = wk_as_tensor(arg[0]), *results[RESULTS];
    int axis;
    WK_REQUIRE(self->rank > 0, WICK_ESHAPE, "a tensor with no dimensions has no slices");
    WK_CHECK(wk_dimension(cx, arg[1].as.i, self->rank, &axis));
    WK_CHECK(find_unique(cx, self, axis, site->op->variant, results));
    return return_results(site, results, out);
}

#define WANTED "bool return_inverse=False, bool return_counts=False"
#define THREE_TENSORS ") -> (Tensor, Tensor, Tensor)"

WK_OP(unique, "aten::_unique(Tensor self, bool sorted=True, bool return_inverse=False) -> "
              "(Tensor, Tensor)") {
    return unique_elements(cx, site, wk_as_tensor(arg[0]), (bool[]){true, arg[2].as.i, false}, out);
}

WK_OP(unique_and_counts, "aten::_unique2(Tensor self, bool sorted=True, " WANTED THREE_TENSORS) {
    bool wanted[] = {true, arg[2].as.i, arg[3].as.i};
    return unique_elements(cx, site, wk_as_tensor(arg[0]), wanted, out);
}

static wick_status unique_consecutive(WK_OP_PARAMETERS) {
    const wk_tensor *self = wk_as_tensor(arg[0]);
    if (!wk_is_none(arg[3]) && !(self->rank == 1 && arg[3].as.i == 0))
        return unique_slices(cx, site, (wick_value[]){arg[0], arg[3]}, out);
    return unique_elements(cx, site, self, (bool[]){true, arg[1].as.i, arg[2].as.i}, out);
}

/* The variant says whether only neighbours count as repeats. */
WK_OP_AS(unique_slices,
         "aten::unique_dim(Tensor self, int dim, bool sorted=True, " WANTED THREE_TENSORS,
         unique_slices);
WK_OP_AS(unique_consecutive,
         "aten::unique_consecutive(Tensor self, " WANTED ", int? dim=None" THREE_TENSORS,
         unique_consecutive, .variant = true);
WK_OP_AS(unique_consecutive_slices,
         "aten::unique_dim_consecutive(Tensor self, int dim, " WANTED THREE_TENSORS, unique_slices,
         .variant = true);
