#include "value/walk.h"

/* Bytes between neighbours along the axis that is `back` from the end. */
static ptrdiff_t step_along(const wk_tensor *tensor, int back) {
    int axis = tensor->rank - back;
    if (axis < 0 || tensor->sizes[axis] == 1) return 0;
    return (ptrdiff_t)(tensor->strides[axis] * (int64_t)wk_dtype_size(tensor->dtype));
}

/* Whether an axis with these steps continues a run of `size` elements that are
 * `run_steps` apart. */
static bool continues(int count, const ptrdiff_t *steps, const ptrdiff_t *run_steps, int64_t size) {
    for (int i = 0; i < count; i++)
        if (steps[i] != run_steps[i] * size) return false;
    return true;
}

bool wk_walk_start(wk_walk *walk, int count, const wk_tensor *const *tensors) {
    const wk_tensor *shape = tensors[0];
    if (shape->numel == 0) return false;
    walk->count = count;
    walk->outer_rank = 0;
    walk->length = 1;
    for (int i = 0; i < count; i++) {
        walk->row[i] = wk_data(tensors[i]);
        walk->step[i] = (ptrdiff_t)wk_dtype_size(tensors[i]->dtype);
    }
    for (int back = 1; back <= shape->rank; back++) {
        int64_t size = shape->sizes[shape->rank - back];
        int last = walk->outer_rank - 1;
        if (size == 1) continue;
        ptrdiff_t *steps = walk->length == 1 ? walk->step : walk->outer[last + 1].step;
        for (int i = 0; i < count; i++) steps[i] = step_along(tensors[i], back);
        if (walk->length == 1 ||
            (last < 0 && continues(count, steps, walk->step, (int64_t)walk->length))) {
            walk->length *= (size_t)size;
        } else if (last >= 0 &&
                   continues(count, steps, walk->outer[last].step, walk->outer[last].size)) {
            walk->outer[last].size *= size;
        } else {
            walk->outer[last + 1].size = size;
            walk->outer[last + 1].position = 0;
            walk->outer_rank++;
        }
    }
    return true;
}
