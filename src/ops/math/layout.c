#include "ops/math/layout.h"

/* Along a dimension of the layout; 0 where the tensor is broadcast. */
static int64_t stride_along(const wk_tensor *tensor, const wk_layout *layout, int axis) {
    int own = axis - (layout->rank - tensor->rank);
    return own < 0 || tensor->sizes[own] != layout->sizes[axis] ? 0 : tensor->strides[own];
}

/* Positive if `inner` belongs outside `outer`, negative if inside, and 0 if no tensor tells. */
static int compare_axes(int count, const wk_tensor *const *tensors, const wk_layout *layout,
                        int inner, int outer) {
    for (int i = 0; i < count; i++) {
        int64_t inner_stride = stride_along(tensors[i], layout, inner);
        int64_t outer_stride = stride_along(tensors[i], layout, outer);
        if (inner_stride == 0 || outer_stride == 0) continue;
        if (inner_stride != outer_stride) return inner_stride > outer_stride ? 1 : -1;
        if (layout->sizes[inner] > layout->sizes[outer]) return 1;
    }
    return 0;
}

/* The comparison is no total order, so only this very insertion sort gives PyTorch's strides. */
static void sort_axes(int count, const wk_tensor *const *tensors, wk_layout *layout) {
    int *order = layout->order;
    for (int next = layout->rank - 2; next >= 0; next--) {
        int moving = next;
        for (int other = next + 1; other < layout->rank; other++) {
            int comparison = compare_axes(count, tensors, layout, order[other], order[moving]);
            if (comparison < 0) break;
            if (comparison == 0) continue;
            int axis = order[other];
            order[other] = order[moving];
            order[moving] = axis;
            moving = other;
        }
    }
}

static bool all_row_major_alike(int count, const wk_tensor *const *tensors) {
    for (int i = 0; i < count; i++)
        if (!wk_is_contiguous(tensors[i]) || !wk_same_sizes(tensors[i], tensors[0])) return false;
    return true;
}

wick_status wk_common_layout(wick_ctx *cx, int count, const wk_tensor *const *tensors,
                             wk_layout *out) {
    out->rank = 0;
    for (int i = 0; i < count; i++) WK_CHECK(wk_broadcast(cx, &out->rank, out->sizes, tensors[i]));
    for (int axis = 0; axis < out->rank; axis++) out->order[axis] = axis;
    if (!all_row_major_alike(count, tensors)) sort_axes(count, tensors, out);
    int64_t stride = 1;
    for (int place = out->rank - 1; place >= 0; place--) {
        int axis = out->order[place];
        out->strides[axis] = stride;
        WK_REQUIRE(wk_checked_mul(stride, WK_MAX(out->sizes[axis], 1), &stride), WICK_ESHAPE,
                   "a result of shape %s has too many elements",
                   wk_sizes_phrase(out->rank, out->sizes).text);
    }
    return WICK_OK;
}

const wk_tensor *wk_reorder(const wk_tensor *tensor, const wk_layout *layout, wk_reordered *place) {
    bool moved = false;
    for (int axis = 0; axis < layout->rank; axis++) moved |= layout->order[axis] != axis;
    if (!moved) return tensor;
    place->tensor = *tensor;
    place->tensor.cell.flags = 0;
    place->tensor.rank = layout->rank;
    place->tensor.sizes = place->sizes;
    place->tensor.strides = place->strides;
    for (int i = 0; i < layout->rank; i++) {
        place->sizes[i] = layout->sizes[layout->order[i]];
        place->strides[i] = stride_along(tensor, layout, layout->order[i]);
    }
    return &place->tensor;
}
