/* self[...] with tensors and masks between the brackets. */
#include "ops/tensor/selection.h"
#include "value/walk.h"

/* For each dimension of the indexed tensor, its indices or NULL. */
typedef struct axis_indices {
    wk_tensor *along[WK_MAX_RANK];
    int used;
} axis_indices;

static bool is_mask(const wk_tensor *index) {
    return index && (index->dtype == WICK_B8 || index->dtype == WICK_U8);
}

/* A mask stands for the indices of its true elements, in as many dimensions as it has. */
static wick_status add_mask(wick_ctx *cx, const wk_tensor *self, const wk_tensor *mask,
                            axis_indices *indices) {
    wk_tensor *places;
    WK_CHECK(wk_check_least_rank(cx, mask, 1));
    for (int axis = 0; axis < mask->rank; axis++)
        WK_REQUIRE(mask->sizes[axis] == self->sizes[indices->used + axis], WICK_ESHAPE,
                   "a mask of sizes %s doesn't match the tensor's %s from dimension %d on",
                   wk_shape(mask).text, wk_shape(self).text, indices->used);
    WK_CHECK(wk_nonzero(cx, mask, &places));
    for (int axis = 0; axis < mask->rank; axis++)
        WK_CHECK(wk_select(cx, places, 1, axis, &indices->along[indices->used++]));
    return WICK_OK;
}

static wick_status read_indices(wick_ctx *cx, const wk_tensor *self, wick_value list,
                                axis_indices *out) {
    *out = (axis_indices){0};
    for (size_t i = 0; i < wk_count(list); i++) {
        wk_tensor *index = wk_optional_tensor(wk_items(list)[i]);
        WK_REQUIRE(out->used + (is_mask(index) ? index->rank : 1) <= self->rank, WICK_ESHAPE,
                   "too many indices for a tensor of sizes %s", wk_shape(self).text);
        if (is_mask(index))
            WK_CHECK(add_mask(cx, self, index, out));
        else
            out->along[out->used++] = index;
    }
    return WICK_OK;
}

static void add_offsets(wk_tensor *sum, const wk_tensor *term) {
    wk_walk walk;
    const wk_tensor *pair[] = {sum, term};
    for (bool more = wk_walk_start(&walk, 2, pair); more; more = wk_walk_next(&walk))
        for (ptrdiff_t i = 0; i < (ptrdiff_t)walk.length; i++)
            *(int64_t *)(walk.row[0] + i * walk.step[0]) +=
                *(const int64_t *)(walk.row[1] + i * walk.step[1]);
}

/* The indices broadcast together. Those that then select nothing need not be in range. */
static wick_status sum_offsets(wick_ctx *cx, const wk_tensor *self, const axis_indices *indices,
                               wk_tensor **out) {
    int rank = 0;
    int64_t sizes[WK_MAX_RANK];
    for (int axis = 0; axis < indices->used; axis++)
        if (indices->along[axis]) WK_CHECK(wk_broadcast(cx, &rank, sizes, indices->along[axis]));
    WK_CHECK(wk_zeros(cx, WICK_I64, rank, sizes, out));
    for (int axis = 0; axis < indices->used && (*out)->numel > 0; axis++) {
        wk_tensor *term;
        if (!indices->along[axis] || (self->numel == 0 && self->sizes[axis] > 0)) continue;
        WK_CHECK(wk_index_offsets(cx, self, axis, indices->along[axis], WK_FROM_THE_END, &term));
        add_offsets(*out, term);
    }
    return WICK_OK;
}

/* As in NumPy, the indices' dimensions replace the indexed ones if those are neighbours, and
 * otherwise come first. Returns how many other dimensions go before them. */
static int place_of_indices(const axis_indices *indices, int *indexed) {
    int first = 0, last = -1;
    *indexed = 0;
    for (int axis = 0; axis < indices->used; axis++) {
        if (!indices->along[axis]) continue;
        if (++*indexed == 1) first = axis;
        last = axis;
    }
    return last - first + 1 == *indexed ? first : 0;
}

wick_status wk_select_by_list(wick_ctx *cx, const wk_tensor *self, wick_value indices,
                              wk_selection *out) {
    wk_tensor *offsets;
    axis_indices by_axis;
    int indexed;
    WK_CHECK(read_indices(cx, self, indices, &by_axis));
    WK_CHECK(sum_offsets(cx, self, &by_axis, &offsets));
    int before = place_of_indices(&by_axis, &indexed);
    WK_CHECK(wk_check_rank_limit(cx, self->rank - indexed + offsets->rank));
    wk_geometry frame;
    wk_geometry_start(&frame, self);
    wk_geometry_keep(&frame, self, 0, before);
    for (int axis = 0; axis < offsets->rank; axis++)
        wk_geometry_add(&frame, offsets->sizes[axis], 0);
    for (int axis = before; axis < self->rank; axis++)
        if (!by_axis.along[axis]) wk_geometry_keep(&frame, self, axis, axis + 1);
    WK_CHECK(wk_geometry_view(cx, &frame, self, &out->frame));
    for (int axis = before + offsets->rank; axis < frame.rank; axis++) frame.sizes[axis] = 1;
    return wk_reshape(cx, offsets, frame.rank - before, frame.sizes + before, &out->offsets);
}

#define INDEX(name, list) "aten::" name "(Tensor self, " list " indices) -> Tensor"

WK_OP(index_tensor, INDEX("index.Tensor", "Tensor?[]")) {
    wk_selection selection;
    WK_CHECK(wk_select_by_list(cx, wk_as_tensor(arg[0]), arg[1], &selection));
    WK_RETURN_RESULT(wk_selection_read(cx, &selection, &result));
}
WK_OP_AS(index_twin, INDEX("index.Tensor_hacked_twin", "Tensor[]"), op_index_tensor);
WK_OP_AS(unsafe_index, INDEX("_unsafe_index.Tensor", "Tensor?[]"), op_index_tensor);
WK_OP_AS(unsafe_index_twin, INDEX("_unsafe_index.Tensor_hacked_twin", "Tensor[]"), op_index_tensor);

static bool is_one_mask(wick_value list) {
    size_t tensors = 0, masks = 0;
    for (size_t i = 0; i < wk_count(list); i++) {
        tensors += !wk_is_none(wk_items(list)[i]);
        masks += is_mask(wk_optional_tensor(wk_items(list)[i]));
    }
    return tensors == 1 && masks == 1;
}

#define PUT_ARGUMENTS(list) ", " list " indices, Tensor values, bool accumulate=False"

WK_UPDATE(index_put, "index_put", "", WK_PRESERVE_FORMAT, PUT_ARGUMENTS("Tensor?[]")) {
    wk_tensor *self = wk_as_tensor(arg[0]), *values = wk_as_tensor(arg[2]);
    wk_selection selection;
    WK_CHECK(wk_select_by_list(cx, self, arg[1], &selection));
    if (values->numel == 1) WK_CHECK(wk_reshape(cx, values, 0, NULL, &values));
    /* PyTorch turns one value under one mask into masked_fill_, which casts. */
    if (values->numel == 1 && !arg[3].as.i && is_one_mask(arg[1]))
        WK_CHECK(wk_element_for(cx, self, wk_value_of(values), &values));
    WK_CHECK(wk_selection_write(cx, &selection, values, arg[3].as.i ? WK_MERGE_SUM : WK_REPLACE));
    return wk_return(out, self);
}

#define PUT_ON_COPY(id, name, list)                                                                \
    WK_OP_AS(id, "aten::" name "(Tensor self" PUT_ARGUMENTS(list) ") -> Tensor", wk_on_copy,       \
             .data = &wk_op_index_put_, .variant = WK_PRESERVE_FORMAT)
#define PUT_IN_PLACE(id, name, list, more)                                                         \
    WK_OP_AS(id, "aten::" name "(Tensor(a!) self" PUT_ARGUMENTS(list) more ") -> Tensor(a!)",      \
             op_index_put_)
PUT_ON_COPY(index_put_twin, "index_put.hacked_twin", "Tensor[]");
PUT_ON_COPY(unsafe_index_put, "_unsafe_index_put", "Tensor?[]");
PUT_ON_COPY(unsafe_index_put_twin, "_unsafe_index_put.hacked_twin", "Tensor[]");
PUT_IN_PLACE(index_put_twin_, "index_put_.hacked_twin", "Tensor[]", "");
PUT_IN_PLACE(index_put_impl_, "_index_put_impl_", "Tensor?[]", ", bool unsafe=False");
PUT_IN_PLACE(index_put_impl_twin_, "_index_put_impl_.hacked_twin", "Tensor[]",
             ", bool unsafe=False");
