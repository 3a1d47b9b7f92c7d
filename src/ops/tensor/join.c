/* Joining tensors. */
#include "ops/tensor/support.h"

/* Shorter runs are quicker to copy along another dimension. */
enum { SHORTEST_RUN = 32, FEW_RUNS = 16 };

/* PyTorch skips these whatever the other sizes are. */
static bool is_placeholder(const wk_tensor *tensor) {
    return tensor->rank == 1 && tensor->sizes[0] == 0;
}

static bool same_quantizer(const wk_tensor *a, const wk_tensor *b) {
    if (wk_identical(a->quantizer, b->quantizer)) return true;
    if (wk_is_none(a->quantizer) || wk_is_none(b->quantizer)) return false;
    const wick_value *first = wk_items(a->quantizer), *second = wk_items(b->quantizer);
    return wk_identical(first[0], second[0]) && wk_identical(first[1], second[1]);
}

static wick_status check_fits(wick_ctx *cx, const wk_tensor *model, const wk_tensor *part,
                              size_t position, int axis) {
    bool fits = part->rank == model->rank;
    for (int other = 0; fits && other < model->rank; other++)
        fits = other == axis || part->sizes[other] == model->sizes[other];
    WK_REQUIRE(fits, WICK_ESHAPE,
               "sizes must match except in dimension %d, but tensor %zu has %s and another has %s",
               axis, position, wk_shape(part).text, wk_shape(model).text);
    WK_REQUIRE(same_quantizer(model, part), WICK_EUNSUPPORTED,
               "tensor %zu is quantized differently from the others", position);
    return WICK_OK;
}

/* `model` is the first tensor that is no placeholder. */
static wick_status make_whole(wick_ctx *cx, size_t count, const wick_value *tensors,
                              const wk_tensor *model, int axis, wk_tensor **out) {
    wick_dtype dtype = model->dtype;
    wk_memory_format format = model->rank < 4 ? WK_ROW_MAJOR : wk_suggested_format(model);
    wk_geometry whole;
    wk_geometry_of(&whole, model);
    whole.sizes[axis] = 0;
    for (size_t i = 0; i < count; i++) {
        const wk_tensor *part = wk_as_tensor(tensors[i]);
        if (part->dtype != dtype) WK_CHECK(wk_promote(cx, dtype, part->dtype, &dtype));
        if (format != WK_ROW_MAJOR && format != wk_suggested_format(part)) format = WK_ROW_MAJOR;
        if (is_placeholder(part)) continue;
        WK_CHECK(check_fits(cx, model, part, i, axis));
        WK_REQUIRE(wk_checked_add(whole.sizes[axis], part->sizes[axis], &whole.sizes[axis]),
                   WICK_ESHAPE, "the size of dimension %d overflows", axis);
    }
    WK_CHECK(wk_empty_in_format(cx, dtype, whole.rank, whole.sizes, format, out));
    wk_assign(cx, &(*out)->quantizer, model->quantizer);
    return WICK_OK;
}

/* Copies a part that isn't empty to its place, from `start` on. */
static wick_status place(wick_ctx *cx, wk_tensor *whole, const wk_tensor *part, int axis,
                         int64_t start) {
    size_t runs = 1, layer = wk_dtype_size(whole->dtype);
    for (int outer = 0; outer < axis; outer++) runs *= (size_t)whole->sizes[outer];
    for (int inner = axis + 1; inner < whole->rank; inner++) layer *= (size_t)whole->sizes[inner];
    size_t run = layer * (size_t)part->sizes[axis], pitch = layer * (size_t)whole->sizes[axis];
    if (part->dtype == whole->dtype && wk_is_contiguous(part) && wk_is_contiguous(whole) &&
        (run >= SHORTEST_RUN || runs <= FEW_RUNS)) {
        char *to = (char *)wk_data(whole) + layer * (size_t)start;
        const char *from = wk_data(part);
        for (size_t i = 0; i < runs; i++) memcpy(to + i * pitch, from + i * run, run);
        return WICK_OK;
    }
    size_t mark = wk_temporaries_mark(cx);
    wk_tensor *target;
    WK_CHECK(wk_narrow(cx, whole, axis, start, part->sizes[axis], &target));
    WK_CHECK(wk_copy_into(cx, target, part));
    wk_temporaries_release(cx, mark);
    return WICK_OK;
}

static wick_status check_some(wick_ctx *cx, size_t count) {
    WK_REQUIRE(count > 0, WICK_EVALUE, "expected a non-empty list of tensors");
    return WICK_OK;
}

wick_status wk_cat(wick_ctx *cx, size_t count, const wick_value *tensors, int64_t dim,
                   wk_tensor **out) {
    WK_CHECK(check_some(cx, count));
    const wk_tensor *model = wk_as_tensor(tensors[0]);
    for (size_t i = 1; i < count && is_placeholder(model); i++) model = wk_as_tensor(tensors[i]);
    int axis = 0;
    if (!is_placeholder(model)) WK_CHECK(wk_axis_of(cx, model, dim, &axis));
    wk_tensor *whole;
    WK_CHECK(make_whole(cx, count, tensors, model, axis, &whole));
    int64_t start = 0;
    for (size_t i = 0; i < count; i++) {
        const wk_tensor *part = wk_as_tensor(tensors[i]);
        if (part->numel == 0) continue;
        WK_CHECK(place(cx, whole, part, axis, start));
        start += part->sizes[axis];
    }
    *out = whole;
    return WICK_OK;
}

typedef wick_status view_maker(wick_ctx *cx, const wk_tensor *self, int64_t setting,
                               wk_tensor **out);

static wick_status cat_views(wick_ctx *cx, size_t count, const wick_value *tensors,
                             view_maker *make, int64_t setting, int64_t dim, wk_tensor **out) {
    wick_value *views;
    WK_CHECK(WK_SCRATCH(cx, count, &views));
    for (size_t i = 0; i < count; i++) {
        wk_tensor *view;
        WK_CHECK(make(cx, wk_as_tensor(tensors[i]), setting, &view));
        views[i] = wk_value_of(view);
    }
    return wk_cat(cx, count, views, dim, out);
}

wick_status wk_stack(wick_ctx *cx, size_t count, const wick_value *tensors, int64_t dim,
                     wk_tensor **out) {
    WK_CHECK(check_some(cx, count));
    const wk_tensor *first = wk_as_tensor(tensors[0]);
    for (size_t i = 1; i < count; i++)
        WK_REQUIRE(wk_same_sizes(first, wk_as_tensor(tensors[i])), WICK_ESHAPE,
                   "sizes must be equal, but tensor 0 has %s and tensor %zu has %s",
                   wk_shape(first).text, i, wk_shape(wk_as_tensor(tensors[i])).text);
    int axis;
    WK_CHECK(wk_check_rank_limit(cx, first->rank + 1));
    WK_CHECK(wk_dimension(cx, dim, first->rank + 1, &axis));
    if (axis == first->rank) return cat_views(cx, count, tensors, wk_unsqueeze, axis, axis, out);
    wk_geometry stacked;
    wk_geometry_start(&stacked, first);
    wk_geometry_keep(&stacked, first, 0, axis);
    wk_geometry_add(&stacked, (int64_t)count, 0);
    wk_geometry_keep(&stacked, first, axis, first->rank);
    WK_CHECK(wk_cat(cx, count, tensors, axis, out));
    if (!wk_is_contiguous(*out)) return wk_reshape(cx, *out, stacked.rank, stacked.sizes, out);
    return wk_set_layout(cx, *out, (*out)->storage, stacked.rank, stacked.sizes, NULL, 0);
}

#define ALONG(name) "aten::" name "(Tensor[] tensors, int dim=0) -> Tensor"

WK_OP(cat, ALONG("cat")) {
    WK_RETURN_RESULT(wk_cat(cx, wk_count(arg[0]), wk_items(arg[0]), arg[1].as.i, &result));
}
WK_OP_OUT(cat, "aten::cat.out(Tensor[] tensors, int dim=0, *, Tensor(a!) out) -> Tensor(a!)");
WK_OP_AS(concat, ALONG("concat"), op_cat);
WK_OP_AS(concatenate, ALONG("concatenate"), op_cat);

WK_OP(stack, ALONG("stack")) {
    WK_RETURN_RESULT(wk_stack(cx, wk_count(arg[0]), wk_items(arg[0]), arg[1].as.i, &result));
}
WK_OP_OUT(stack, "aten::stack.out(Tensor[] tensors, int dim=0, *, Tensor(a!) out) -> Tensor(a!)");

static wick_status at_least(wick_ctx *cx, const wk_tensor *self, int64_t rank, wk_tensor **out) {
    return wk_at_least(cx, self, (int)rank, out);
}

static wick_status as_columns(wick_ctx *cx, const wk_tensor *self, int64_t rank, wk_tensor **out) {
    return self->rank == 1 ? wk_unsqueeze(cx, self, 1, out) : at_least(cx, self, rank, out);
}

static wick_status cat_list(wick_ctx *cx, wick_value list, view_maker *make, int rank, int dim,
                            wick_value *out) {
    WK_RETURN_RESULT(cat_views(cx, wk_count(list), wk_items(list), make, rank, dim, &result));
}

WK_OP(hstack, "aten::hstack(Tensor[] tensors) -> Tensor") {
    WK_CHECK(check_some(cx, wk_count(arg[0])));
    return cat_list(cx, arg[0], at_least, 1, wk_as_tensor(wk_items(arg[0])[0])->rank > 1, out);
}

WK_OP(vstack, "aten::vstack(Tensor[] tensors) -> Tensor") {
    return cat_list(cx, arg[0], at_least, 2, 0, out);
}
WK_OP_AS(row_stack, "aten::row_stack(Tensor[] tensors) -> Tensor", op_vstack);

WK_OP(dstack, "aten::dstack(Tensor[] tensors) -> Tensor") {
    return cat_list(cx, arg[0], at_least, 3, 2, out);
}

WK_OP(column_stack, "aten::column_stack(Tensor[] tensors) -> Tensor") {
    return cat_list(cx, arg[0], as_columns, 2, 1, out);
}

WK_OP(block_diag, "aten::block_diag(Tensor[] tensors) -> Tensor") {
    size_t count = wk_count(arg[0]);
    wk_tensor **blocks, *whole, *target;
    wick_dtype dtype = count ? wk_as_tensor(wk_items(arg[0])[0])->dtype : WICK_F32;
    int64_t sizes[2] = {count == 0, 0}, corner[2] = {0, 0};
    WK_CHECK(WK_SCRATCH(cx, count, &blocks));
    for (size_t i = 0; i < count; i++) {
        WK_CHECK(wk_with_rank(cx, wk_as_tensor(wk_items(arg[0])[i]), 2, &blocks[i]));
        WK_CHECK(wk_expect_rank(cx, blocks[i], "a block", 2));
        WK_CHECK(wk_promote(cx, dtype, blocks[i]->dtype, &dtype));
        for (int axis = 0; axis < 2; axis++)
            WK_REQUIRE(wk_checked_add(sizes[axis], blocks[i]->sizes[axis], &sizes[axis]),
                       WICK_ESHAPE, "the size of dimension %d overflows", axis);
    }
    WK_CHECK(wk_read_plain_dtype(cx, wk_none(), dtype, &dtype));
    WK_CHECK(wk_zeros(cx, dtype, 2, sizes, &whole));
    for (size_t i = 0; i < count; i++) {
        target = whole;
        for (int axis = 0; axis < 2; axis++) {
            WK_CHECK(wk_narrow(cx, target, axis, corner[axis], blocks[i]->sizes[axis], &target));
            corner[axis] += blocks[i]->sizes[axis];
        }
        WK_CHECK(wk_copy_into(cx, target, blocks[i]));
    }
    return wk_return(out, whole);
}
