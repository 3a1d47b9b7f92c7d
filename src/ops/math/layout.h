/* The shape and strides of an elementwise result. As in PyTorch, it is laid out in the same order
 * as its operands are, so a transposed or channels-last input gives such a result. */
#ifndef WK_OPS_MATH_LAYOUT_H
#define WK_OPS_MATH_LAYOUT_H

#include "ops/op.h"

typedef struct wk_layout {
    int rank;
    int64_t sizes[WK_MAX_RANK], strides[WK_MAX_RANK];
    int order[WK_MAX_RANK]; /* the dimensions, from the outermost in memory to the innermost */
} wk_layout;

/* Broadcasts the tensors. Where they disagree about the order, the earlier one decides. */
wick_status wk_common_layout(wick_ctx *cx, int count, const wk_tensor *const *tensors,
                             wk_layout *out);

/* A tensor that borrows another's elements, for a wk_walk to visit them in the order of memory. */
typedef struct wk_reordered {
    wk_tensor tensor;
    int64_t sizes[WK_MAX_RANK], strides[WK_MAX_RANK];
} wk_reordered;

const wk_tensor *wk_reorder(const wk_tensor *tensor, const wk_layout *layout, wk_reordered *place);

#endif
