/* Visits the elements of several strided tensors together, a row at a time:
 *
 *     wk_walk walk;
 *     for (bool more = wk_walk_start(&walk, 2, tensors); more; more = wk_walk_next(&walk))
 *         for (size_t i = 0; i < walk.length; i++)
 *             use(walk.row[0] + i * walk.step[0], walk.row[1] + i * walk.step[1]);
 *
 * The order is row-major. Dimensions are merged wherever every tensor allows, so tensors that are
 * all contiguous make one row. */
#ifndef WK_WALK_H
#define WK_WALK_H

#include "value/tensor.h"

enum { WK_WALK_TENSORS = 5 };

typedef struct wk_walk {
    size_t length;                   /* of every row */
    char *row[WK_WALK_TENSORS];      /* the row's first element in each tensor */
    ptrdiff_t step[WK_WALK_TENSORS]; /* bytes to the next; 0 where a tensor is broadcast */
    int count, outer_rank;
    struct {
        int64_t size, position;
        ptrdiff_t step[WK_WALK_TENSORS];
    } outer[WK_MAX_RANK]; /* innermost first */
} wk_walk;

/* Walks the shape of `tensors[0]`, to which the others must broadcast. False if it is empty. */
bool wk_walk_start(wk_walk *walk, int count, const wk_tensor *const *tensors);

static inline bool wk_walk_next(wk_walk *walk) {
    for (int axis = 0; axis < walk->outer_rank; axis++) {
        int64_t moved =
            ++walk->outer[axis].position < walk->outer[axis].size ? 1 : 1 - walk->outer[axis].size;
        for (int i = 0; i < walk->count; i++) walk->row[i] += moved * walk->outer[axis].step[i];
        if (moved == 1) return true;
        walk->outer[axis].position = 0;
    }
    return false;
}

#endif
