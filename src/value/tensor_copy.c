/* Moving elements between tensors of any strides and dtypes. */
#include <inttypes.h>
#include <string.h>

#include "kernels/transpose.h"
#include "value/strip.h"
#include "value/walk.h"

/* The byte after the last element. */
static const char *end_of(const wk_tensor *tensor) {
    int64_t last = 0;
    for (int axis = 0; axis < tensor->rank; axis++)
        last += (tensor->sizes[axis] - 1) * tensor->strides[axis];
    return (const char *)wk_data(tensor) + (size_t)(last + 1) * wk_dtype_size(tensor->dtype);
}

bool wk_may_overlap(const wk_tensor *a, const wk_tensor *b) {
    if (!wk_storages_may_overlap(a->storage, b->storage) || a->numel == 0 || b->numel == 0)
        return false;
    return (uintptr_t)wk_data(a) < (uintptr_t)end_of(b) &&
           (uintptr_t)wk_data(b) < (uintptr_t)end_of(a);
}

/* Where the source is dense along an outer axis and the target along the rows, or the reverse, a
 * row at a time would use one element of each cache line. Returns false if that is not so. */
static bool copy_by_transposing(wk_walk *walk, size_t size) {
    enum { TARGET, SOURCE, SHORTEST_SIDE = 8 };
    ptrdiff_t item = (ptrdiff_t)size;
    int across = walk->step[TARGET] == item ? SOURCE : TARGET, axis = 0;
    if (walk->step[!across] != item || walk->step[across] <= item || walk->length < SHORTEST_SIDE)
        return false;
    while (axis < walk->outer_rank && walk->outer[axis].step[across] != item) axis++;
    if (axis == walk->outer_rank || walk->outer[axis].size < SHORTEST_SIDE) return false;
    size_t extents[2], strides[2];
    extents[across] = walk->length;
    extents[!across] = (size_t)walk->outer[axis].size;
    strides[across] = (size_t)(walk->step[across] / item);
    strides[!across] = (size_t)(walk->outer[axis].step[!across] / item);
    walk->outer[axis].size = 1;
    for (int tensor = TARGET; tensor <= SOURCE; tensor++) walk->outer[axis].step[tensor] = 0;
    do
        wk_transpose_matrix(size, extents[SOURCE], extents[TARGET], walk->row[SOURCE],
                            strides[SOURCE], walk->row[TARGET], strides[TARGET]);
    while (wk_walk_next(walk));
    return true;
}

static void copy_rows(wk_isa isa, wk_tensor *target, const wk_tensor *source) {
    if (target->dtype == source->dtype && target->numel == source->numel &&
        wk_is_contiguous(target) && wk_is_contiguous(source)) {
        memcpy(wk_data(target), wk_data(source),
               (size_t)target->numel * wk_dtype_size(target->dtype));
        return;
    }
    wk_walk walk;
    const wk_tensor *pair[] = {target, source};
    if (!wk_walk_start(&walk, 2, pair)) return;
    if (target->dtype == source->dtype && copy_by_transposing(&walk, wk_dtype_size(target->dtype)))
        return;
    for (bool more = true; more; more = wk_walk_next(&walk))
        wk_convert_strip(isa, (wk_strip){walk.row[0], target->dtype, walk.step[0]},
                         (wk_strip){walk.row[1], source->dtype, walk.step[1]}, walk.length);
}

static bool expands_to(const wk_tensor *source, const wk_tensor *target) {
    if (source->rank > target->rank) return false;
    const int64_t *sizes = target->sizes + (target->rank - source->rank);
    for (int axis = 0; axis < source->rank; axis++)
        if (source->sizes[axis] != 1 && source->sizes[axis] != sizes[axis]) return false;
    return true;
}

wick_status wk_copy_into(wick_ctx *cx, wk_tensor *target, const wk_tensor *source) {
    WK_REQUIRE(expands_to(source, target), WICK_ESHAPE,
               "a tensor of sizes %s doesn't broadcast to the target's %s", wk_shape(source).text,
               wk_shape(target).text);
    if (wk_may_overlap(target, source)) {
        wk_tensor *apart;
        WK_CHECK(wk_copy_as(cx, source, source->dtype, &apart));
        source = apart;
    }
    copy_rows(cx->isa, target, source);
    return WICK_OK;
}

wick_status wk_copy_as(wick_ctx *cx, const wk_tensor *tensor, wick_dtype dtype, wk_tensor **out) {
    wk_tensor *copy;
    WK_CHECK(wk_empty(cx, dtype, tensor->rank, tensor->sizes, &copy));
    if (dtype == tensor->dtype) copy->quantizer = wk_retain(tensor->quantizer);
    copy_rows(cx->isa, copy, tensor);
    *out = copy;
    return WICK_OK;
}

void wk_fill(wk_tensor *target, wick_value number) {
    double element[2];
    wk_walk walk;
    const wk_tensor *only = target;
    wk_element_store(element, target->dtype, number);
    for (bool more = wk_walk_start(&walk, 1, &only); more; more = wk_walk_next(&walk))
        wk_convert(walk.row[0], target->dtype, walk.step[0], element, target->dtype, 0,
                   walk.length);
}

/* Negates every `stride`th number of `width` bytes, from number `first` on. */
static void negate_numbers(wk_tensor *dense, size_t width, size_t first, size_t stride) {
    unsigned char *bytes = wk_data(dense);
    for (size_t at = first * width; at < dense->storage->size; at += stride * width) {
        if (!wk_dtype_is_integral(dense->dtype)) {
            bytes[at + width - 1] ^= 0x80;
            continue;
        }
        uint64_t number = 0;
        memcpy(&number, bytes + at, width);
        number = 0 - number;
        memcpy(bytes + at, &number, width);
    }
}

wick_status wk_resolve_signs(wick_ctx *cx, const wk_tensor *tensor, wk_tensor **out) {
    uint8_t flags = tensor->cell.flags;
    if (!(flags & (WK_CONJUGATED | WK_NEGATED))) {
        *out = (wk_tensor *)tensor;
        return WICK_OK;
    }
    size_t width = wk_dtype_alignment(tensor->dtype);
    WK_CHECK(wk_copy_as(cx, tensor, tensor->dtype, out));
    (*out)->cell.flags |= flags & (WK_REQUIRES_GRAD | WK_PARAMETER);
    if ((flags & WK_NEGATED) && tensor->dtype != WICK_B8) negate_numbers(*out, width, 0, 1);
    if ((flags & WK_CONJUGATED) && wk_dtype_is_complex(tensor->dtype))
        negate_numbers(*out, width, 1, 2);
    return WICK_OK;
}

wick_status wk_item(wick_ctx *cx, const wk_tensor *tensor, wick_value *out) {
    WK_REQUIRE(tensor->numel == 1, WICK_ESHAPE,
               "expected a tensor with one element, but got sizes %s with %" PRId64,
               wk_shape(tensor).text, tensor->numel);
    return wk_element_load(cx, wk_data(tensor), tensor->dtype, out);
}
