#include "ops/tensor/selection.h"

#include "value/walk.h"

static wick_status copy_indices(wick_ctx *cx, const wk_tensor *index, wk_tensor **out) {
    WK_REQUIRE(index->dtype == WICK_I64 || index->dtype == WICK_I32 || index->numel == 0,
               WICK_ETYPE, "indices must be int64 or int32, not %s", wk_dtype_name(index->dtype));
    return wk_copy_as(cx, index, WICK_I64, out);
}

wick_status wk_index_offsets(wick_ctx *cx, const wk_tensor *self, int axis, const wk_tensor *index,
                             wk_index_rule rule, wk_tensor **out) {
    int64_t size = self->rank ? self->sizes[axis] : 1,
            stride = self->rank ? self->strides[axis] : 0;
    int64_t least = rule == WK_FROM_THE_END ? -size : 0;
    WK_CHECK(copy_indices(cx, index, out));
    int64_t *offsets = wk_data(*out);
    for (int64_t i = 0; i < index->numel; i++) {
        int64_t at = offsets[i];
        WK_REQUIRE(at >= least && at < size, WICK_EVALUE,
                   "index %" PRId64 " is out of range for dimension %d with size %" PRId64, at,
                   axis, size);
        offsets[i] = (at < 0 ? at + size : at) * stride;
    }
    return WICK_OK;
}

wick_status wk_select_slices(wick_ctx *cx, const wk_tensor *self, int64_t dim,
                             const wk_tensor *index, wk_index_rule rule, wk_selection *out) {
    int axis;
    WK_CHECK(wk_dimension(cx, dim, self->rank, &axis));
    WK_REQUIRE(index->rank <= 1, WICK_ESHAPE, "the index must be a vector, but has sizes %s",
               wk_shape(index).text);
    WK_CHECK(wk_index_offsets(cx, self, axis, index, rule, &out->offsets));
    wk_geometry frame;
    wk_geometry_start(&frame, self);
    wk_geometry_keep(&frame, self, 0, axis);
    wk_geometry_add(&frame, index->numel, 0);
    wk_geometry_keep(&frame, self, axis + 1, self->rank);
    WK_CHECK(wk_geometry_view(cx, &frame, self, &out->frame));
    int64_t sizes[WK_MAX_RANK] = {index->numel};
    for (int inner = 1; inner < frame.rank - axis; inner++) sizes[inner] = 1;
    return wk_set_layout(cx, out->offsets, out->offsets->storage, frame.rank - axis, sizes, NULL,
                         0);
}

wick_status wk_select_elements(wick_ctx *cx, const wk_tensor *self, int64_t dim,
                               const wk_tensor *index, wk_index_rule rule, wk_selection *out) {
    int axis;
    WK_CHECK(wk_dimension(cx, dim, self->rank, &axis));
    int64_t strides[WK_MAX_RANK] = {0};
    bool fits = WK_MAX(index->rank, 1) == WK_MAX(self->rank, 1);
    for (int other = 0; fits && other < index->rank; other++) {
        if (other == axis) continue;
        fits = index->sizes[other] <= self->sizes[other];
        strides[other] = self->strides[other];
    }
    WK_REQUIRE(fits || index->numel == 0, WICK_ESHAPE,
               "an index of sizes %s must fit within the tensor's %s, except in dimension %d",
               wk_shape(index).text, wk_shape(self).text, axis);
    WK_CHECK(wk_index_offsets(cx, self, axis, index, rule, &out->offsets));
    return wk_view(cx, self, index->rank, index->sizes, strides, self->offset, &out->frame);
}

wick_status wk_select_flat(wick_ctx *cx, const wk_tensor *self, const wk_tensor *index,
                           wk_selection *out) {
    WK_CHECK(wk_expect_dtype(cx, index, "index", WICK_I64));
    WK_CHECK(copy_indices(cx, index, &out->offsets));
    int64_t *offsets = wk_data(out->offsets), strides[WK_MAX_RANK] = {0};
    for (int64_t i = 0; i < index->numel; i++) {
        int64_t place = offsets[i] < 0 ? offsets[i] + self->numel : offsets[i];
        WK_REQUIRE(place >= 0 && place < self->numel, WICK_EVALUE,
                   "index %" PRId64 " is out of range for a tensor of %" PRId64 " elements",
                   offsets[i], self->numel);
        offsets[i] = 0;
        for (int axis = self->rank - 1; axis >= 0; axis--) {
            offsets[i] += place % self->sizes[axis] * self->strides[axis];
            place /= self->sizes[axis];
        }
    }
    return wk_view(cx, self, index->rank, index->sizes, strides, self->offset, &out->frame);
}

/* Along a row, either the offset stays and the elements are evenly spaced, or each has its own. */
enum { FRAME, OFFSETS, VALUES };

static inline char *selected(const wk_walk *walk, size_t at, ptrdiff_t item) {
    ptrdiff_t i = (ptrdiff_t)at;
    int64_t offset = *(const int64_t *)(walk->row[OFFSETS] + i * walk->step[OFFSETS]);
    return walk->row[FRAME] + i * walk->step[FRAME] + offset * item;
}

static inline char *value_at(const wk_walk *walk, size_t at) {
    return walk->row[VALUES] + (ptrdiff_t)at * walk->step[VALUES];
}

wick_status wk_selection_read(wick_ctx *cx, const wk_selection *selection, wk_tensor **out) {
    const wk_tensor *frame = selection->frame;
    wick_dtype dtype = frame->dtype;
    ptrdiff_t item = (ptrdiff_t)wk_dtype_size(dtype);
    WK_CHECK(wk_empty_as(cx, frame, frame->rank, frame->sizes, out));
    wk_walk walk;
    const wk_tensor *tensors[] = {frame, selection->offsets, *out};
    for (bool more = wk_walk_start(&walk, 3, tensors); more; more = wk_walk_next(&walk)) {
        if (walk.step[OFFSETS] == 0)
            wk_convert(walk.row[VALUES], dtype, walk.step[VALUES], selected(&walk, 0, item), dtype,
                       walk.step[FRAME], walk.length);
        else
            for (size_t i = 0; i < walk.length; i++)
                wk_move_element(value_at(&walk, i), selected(&walk, i, item), (size_t)item);
    }
    return WICK_OK;
}

static void write_row(const wk_walk *walk, wick_dtype dtype, wk_merge merge, wk_merger *merger) {
    ptrdiff_t item = (ptrdiff_t)wk_dtype_size(dtype);
    size_t run = walk->step[OFFSETS] == 0 ? walk->length : 1;
    for (size_t i = 0; i < walk->length; i += run) {
        char *to = selected(walk, i, item), *from = value_at(walk, i);
        if (merger)
            merger(merge, to, walk->step[FRAME], from, walk->step[VALUES], run);
        else if (run == 1)
            wk_move_element(to, from, (size_t)item);
        else
            wk_convert(to, dtype, walk->step[FRAME], from, dtype, walk->step[VALUES], run);
    }
}

wick_status wk_selection_write(wick_ctx *cx, const wk_selection *selection, const wk_tensor *values,
                               wk_merge merge) {
    const wk_tensor *frame = selection->frame;
    wk_tensor *source = (wk_tensor *)values;
    wk_merger *merger = NULL;
    WK_CHECK(wk_expect_dtype(cx, values, "the source", frame->dtype));
    if (merge != WK_REPLACE) WK_CHECK(wk_merger_for(cx, frame->dtype, merge, &merger));
    if (wk_storages_may_overlap(values->storage, frame->storage))
        WK_CHECK(wk_copy_as(cx, source, source->dtype, &source));
    WK_CHECK(wk_expand_as(cx, source, frame, &source));
    wk_walk walk;
    const wk_tensor *tensors[] = {frame, selection->offsets, source};
    for (bool more = wk_walk_start(&walk, 3, tensors); more; more = wk_walk_next(&walk)) {
        /* An index may repeat, so no argument need be as large as the frame. */
        WK_CHECK(wk_spend(cx, (int64_t)walk.length));
        write_row(&walk, frame->dtype, merge, merger);
    }
    return WICK_OK;
}
