/* Elements picked out by indices. Every indexing operator describes its elements as a selection,
 * checking the indices on the way, and then reads or writes that. */
#ifndef WK_TENSOR_SELECTION_H
#define WK_TENSOR_SELECTION_H

#include "ops/tensor/support.h"

/* An element lies at its place in `frame`, moved on by its number in `offsets`. */
typedef struct wk_selection {
    /* A view of the indexed tensor that has the selection's sizes, and stays in place along the
     * dimensions that indices decide. */
    wk_tensor *frame;
    wk_tensor *offsets; /* int64, in elements; it broadcasts to the frame */
} wk_selection;

typedef enum wk_index_rule {
    WK_NO_NEGATIVES,
    WK_FROM_THE_END /* -1 is the last */
} wk_index_rule;

/* The offsets of int64 or int32 indices into one dimension, as a new row-major tensor. */
wick_status wk_index_offsets(wick_ctx *cx, const wk_tensor *self, int axis, const wk_tensor *index,
                             wk_index_rule rule, wk_tensor **out);

/* Whole slices along a dimension, as index_select takes them. */
wick_status wk_select_slices(wick_ctx *cx, const wk_tensor *self, int64_t dim,
                             const wk_tensor *index, wk_index_rule rule, wk_selection *out);
/* One element for each index, as gather takes them. */
wick_status wk_select_elements(wick_ctx *cx, const wk_tensor *self, int64_t dim,
                               const wk_tensor *index, wk_index_rule rule, wk_selection *out);
/* By places in row-major order, as take does. */
wick_status wk_select_flat(wick_ctx *cx, const wk_tensor *self, const wk_tensor *index,
                           wk_selection *out);
/* By a list of index tensors, masks and Nones, as self[...] does. */
wick_status wk_select_by_list(wick_ctx *cx, const wk_tensor *self, wick_value indices,
                              wk_selection *out);

/* How a written value meets the element that is there. */
typedef enum wk_merge {
    WK_REPLACE,
    WK_MERGE_SUM,
    WK_MERGE_PRODUCT,
    WK_MERGE_MAX,
    WK_MERGE_MIN
} wk_merge;

wick_status wk_selection_read(wick_ctx *cx, const wk_selection *selection, wk_tensor **out);
/* `values` must have the tensor's dtype and broadcast to the selection. It goes in row-major
 * order, so of two values for one element the later one stays. */
wick_status wk_selection_write(wick_ctx *cx, const wk_selection *selection, const wk_tensor *values,
                               wk_merge merge);

/* Merges `count` values into elements of the same dtype. Steps are in bytes. */
typedef void wk_merger(wk_merge merge, char *to, ptrdiff_t to_step, const char *from,
                       ptrdiff_t from_step, size_t count);
/* Fails for a dtype that lacks that arithmetic. */
wick_status wk_merger_for(wick_ctx *cx, wick_dtype dtype, wk_merge merge, wk_merger **out);

/* A row of indices for each element that isn't zero. As in PyTorch, the columns are dense. */
wick_status wk_nonzero(wick_ctx *cx, const wk_tensor *self, wk_tensor **out);

#endif
