#include "value/tensor.h"

#include <inttypes.h>
#include <stdio.h>
#include <string.h>

wk_phrase wk_sizes_phrase(int rank, const int64_t *sizes) {
    enum { LONGEST_ENDING = sizeof ", -9223372036854775808, ...]" };
    wk_phrase phrase = {"["};
    size_t used = 1;
    int axis = 0;
    for (; axis < rank && used + LONGEST_ENDING <= sizeof phrase.text; axis++)
        used += (size_t)snprintf(phrase.text + used, sizeof phrase.text - used, "%s%" PRId64,
                                 axis ? ", " : "", sizes[axis]);
    snprintf(phrase.text + used, sizeof phrase.text - used, "%s]", axis < rank ? ", ..." : "");
    return phrase;
}

void wk_too_many_dimensions(wick_ctx *cx, size_t rank) {
    (void)wk_past_limit(cx, WICK_MAX_RANK,
                        "a tensor can have at most %" PRId64 " dimensions, not %zu",
                        cx->options[WICK_MAX_RANK], rank);
}

/* What a layout comes to. */
typedef struct extent {
    int64_t numel;
    size_t bytes; /* of storage, from its start */
    bool contiguous;
} extent;

__attribute__((cold)) static void explain_layout(wick_ctx *cx, int rank, const int64_t *sizes,
                                                 const int64_t *strides, int64_t offset) {
    bool negative = offset < 0;
    for (int axis = 0; axis < rank; axis++)
        negative |= sizes[axis] < 0 || (strides && strides[axis] < 0);
    wk_message_set(cx, "a tensor of sizes %s", wk_sizes_phrase(rank, sizes).text);
    if (strides) wk_message_append(cx, ", strides %s", wk_sizes_phrase(rank, strides).text);
    if (offset) wk_message_append(cx, " and offset %" PRId64, offset);
    wk_message_append(cx, negative ? " can't exist: a negative number is not allowed there"
                                   : " is too large");
}

static inline wick_status measure(wick_ctx *cx, wick_dtype dtype, int rank, const int64_t *sizes,
                                  const int64_t *strides, int64_t offset, extent *out) {
    int64_t product = 1, last = offset, reach, bytes;
    WK_CHECK(wk_expect_allowed_rank(cx, (size_t)rank));
    bool valid = offset >= 0, empty = false, contiguous = true;
    for (int axis = valid ? rank - 1 : -1; axis >= 0; axis--) {
        int64_t size = sizes[axis], stride = strides ? strides[axis] : product;
        valid &= (size | stride) >= 0;
        empty |= size == 0;
        if (size <= 1) continue;
        contiguous &= stride == product;
        valid &= wk_checked_mul(product, size, &product);
        valid &= wk_checked_mul(size - 1, stride, &reach);
        valid &= wk_checked_add(last, reach, &last);
    }
    /* Also for an empty tensor, whose offset still enters pointer arithmetic. */
    valid &= last < INT64_MAX && wk_checked_mul(last + 1, (int64_t)wk_dtype_size(dtype), &bytes) &&
             bytes <= PTRDIFF_MAX / 2;
    if (WK_UNLIKELY(!valid)) {
        explain_layout(cx, rank, sizes, strides, offset);
        return WICK_ESHAPE;
    }
    if (WK_UNLIKELY(product > WK_HARMLESS_ELEMENTS) && (empty || product > last + 1))
        cx->budget.metered = cx->budget.always_metered = true;
    *out = empty ? (extent){0, 0, true} : (extent){product, (size_t)bytes, contiguous};
    return WICK_OK;
}

wick_status wk_layout_span(wick_ctx *cx, wick_dtype dtype, int rank, const int64_t *sizes,
                           const int64_t *strides, int64_t offset, size_t *out) {
    extent measured;
    WK_CHECK(measure(cx, dtype, rank, sizes, strides, offset, &measured));
    *out = measured.bytes;
    return WICK_OK;
}

static inline wick_status measure_within(wick_ctx *cx, const wk_storage *storage, wick_dtype dtype,
                                         int rank, const int64_t *sizes, const int64_t *strides,
                                         int64_t offset, extent *out) {
    WK_CHECK(measure(cx, dtype, rank, sizes, strides, offset, out));
    WK_REQUIRE(out->bytes <= storage->size, WICK_ESHAPE,
               "a %s tensor of sizes %s at offset %" PRId64
               " is out of bounds: with its strides it needs %zu bytes, but its storage has %zu",
               wk_dtype_name(dtype), wk_sizes_phrase(rank, sizes).text, offset, out->bytes,
               storage->size);
    return WICK_OK;
}

static size_t layout_bytes(int rank) { return 2 * (size_t)rank * sizeof(int64_t); }

/* `place` has room for the sizes and then the strides. */
static inline void store_layout(wk_tensor *tensor, int64_t *place, int rank, const int64_t *sizes,
                                const int64_t *strides, int64_t offset, const extent *measured) {
    tensor->rank = rank;
    tensor->numel = measured->numel;
    tensor->offset = offset;
    tensor->sizes = place;
    tensor->strides = place + rank;
    int64_t product = 1;
    for (int axis = rank - 1; axis >= 0; axis--) {
        place[axis] = sizes[axis];
        place[rank + axis] = strides ? strides[axis] : product;
        product *= WK_MAX(sizes[axis], 1);
    }
    tensor->cell.flags =
        (tensor->cell.flags & ~WK_CONTIGUOUS) | (measured->contiguous ? WK_CONTIGUOUS : 0);
}

/* The tensor takes its own reference to the storage. */
static inline wick_status new_tensor(wick_ctx *cx, wk_storage *storage, wick_dtype dtype, int rank,
                                     const int64_t *sizes, const int64_t *strides, int64_t offset,
                                     const extent *measured, wk_tensor **out) {
    wk_tensor *tensor;
    WK_CHECK(wk_alloc(cx, sizeof *tensor, &tensor));
    int64_t *place = tensor->inline_layout;
    if (WK_UNLIKELY(rank > WK_INLINE_RANK)) {
        wick_status st = wk_alloc(cx, layout_bytes(rank), &place);
        if (st) {
            wk_free(cx, tensor, sizeof *tensor);
            return st;
        }
    }
    tensor->cell = (wk_cell){1, WICK_TENSOR};
    tensor->dtype = dtype;
    tensor->storage = storage;
    storage->cell.references++;
    tensor->quantizer = wk_none();
    store_layout(tensor, place, rank, sizes, strides, offset, measured);
    WK_CHECK(wk_temporary(cx, wk_value_of(tensor)));
    *out = tensor;
    return WICK_OK;
}

static void free_layout(wick_ctx *cx, wk_tensor *tensor) {
    if (tensor->rank > WK_INLINE_RANK) wk_free(cx, tensor->sizes, layout_bytes(tensor->rank));
}

void wk_tensor_destroy(wick_ctx *cx, wk_tensor *tensor) {
    if (--tensor->storage->cell.references == 0) wk_storage_destroy(cx, tensor->storage);
    wk_release(cx, tensor->quantizer);
    free_layout(cx, tensor);
    wk_free(cx, tensor, sizeof *tensor);
}

wick_status wk_tensor_over(wick_ctx *cx, wk_storage *storage, wick_dtype dtype, int rank,
                           const int64_t *sizes, const int64_t *strides, int64_t offset,
                           wk_tensor **out) {
    extent measured;
    WK_CHECK(measure_within(cx, storage, dtype, rank, sizes, strides, offset, &measured));
    return new_tensor(cx, storage, dtype, rank, sizes, strides, offset, &measured, out);
}

wick_status wk_view(wick_ctx *cx, const wk_tensor *base, int rank, const int64_t *sizes,
                    const int64_t *strides, int64_t offset, wk_tensor **out) {
    WK_CHECK(wk_tensor_over(cx, base->storage, base->dtype, rank, sizes, strides, offset, out));
    (*out)->quantizer = wk_retain(base->quantizer);
    return WICK_OK;
}

wick_status wk_set_layout(wick_ctx *cx, wk_tensor *tensor, wk_storage *storage, int rank,
                          const int64_t *sizes, const int64_t *strides, int64_t offset) {
    extent measured;
    int64_t new_sizes[WK_MAX_RANK], new_strides[WK_MAX_RANK], *place = tensor->inline_layout;
    WK_CHECK(measure_within(cx, storage, tensor->dtype, rank, sizes, strides, offset, &measured));
    for (int axis = 0; axis < rank; axis++) {
        new_sizes[axis] = sizes[axis];
        new_strides[axis] = strides ? strides[axis] : 0;
    }
    if (rank > WK_INLINE_RANK) WK_CHECK(wk_alloc(cx, layout_bytes(rank), &place));
    free_layout(cx, tensor);
    store_layout(tensor, place, rank, new_sizes, strides ? new_strides : NULL, offset, &measured);
    storage->cell.references++;
    wk_release(cx, wk_value_of(tensor->storage));
    tensor->storage = storage;
    return WICK_OK;
}

wick_status wk_empty_strided(wick_ctx *cx, wick_dtype dtype, int rank, const int64_t *sizes,
                             const int64_t *strides, wk_tensor **out) {
    extent measured;
    wick_value storage;
    WK_CHECK(measure(cx, dtype, rank, sizes, strides, 0, &measured));
    WK_CHECK(wk_storage_new(cx, measured.bytes, &storage));
    wick_status st =
        new_tensor(cx, wk_as_storage(storage), dtype, rank, sizes, strides, 0, &measured, out);
    wk_release(cx, storage);
    return st;
}

wick_status wk_empty(wick_ctx *cx, wick_dtype dtype, int rank, const int64_t *sizes,
                     wk_tensor **out) {
    return wk_empty_strided(cx, dtype, rank, sizes, NULL, out);
}

wick_status wk_zeros(wick_ctx *cx, wick_dtype dtype, int rank, const int64_t *sizes,
                     wk_tensor **out) {
    WK_CHECK(wk_empty(cx, dtype, rank, sizes, out));
    memset((*out)->storage->data, 0, (*out)->storage->size);
    return WICK_OK;
}

wick_status wk_scalar_tensor(wick_ctx *cx, wick_dtype dtype, wick_value number, wk_tensor **out) {
    WK_CHECK(wk_empty(cx, dtype, 0, NULL, out));
    wk_element_store(wk_data(*out), dtype, number);
    return WICK_OK;
}

wick_status wk_operand(wick_ctx *cx, wick_value value, wk_tensor **out) {
    if (value.tag == WICK_TENSOR) {
        *out = wk_as_tensor(value);
        return WICK_OK;
    }
    WK_REQUIRE(wk_is_number(value), WICK_ETYPE, "expected a tensor or a number, but got %s",
               wk_kind_name(value));
    WK_CHECK(wk_scalar_tensor(cx, wk_number_dtype(value), value, out));
    (*out)->cell.flags |= WK_WRAPPED_NUMBER;
    return WICK_OK;
}

bool wk_same_sizes(const wk_tensor *a, const wk_tensor *b) {
    if (a->rank != b->rank) return false;
    for (int axis = 0; axis < a->rank; axis++)
        if (a->sizes[axis] != b->sizes[axis]) return false;
    return true;
}

wick_status wk_broadcast(wick_ctx *cx, int *rank, int64_t *sizes, const wk_tensor *tensor) {
    int64_t joint[WK_MAX_RANK];
    int joint_rank = WK_MAX(*rank, tensor->rank);
    for (int back = 1; back <= joint_rank; back++) {
        int64_t a = back <= *rank ? sizes[*rank - back] : 1;
        int64_t b = back <= tensor->rank ? tensor->sizes[tensor->rank - back] : 1;
        WK_REQUIRE(
            a == b || a == 1 || b == 1, WICK_ESHAPE,
            "sizes %s and %s don't broadcast: %" PRId64 " must match %" PRId64 " in dimension %d",
            wk_sizes_phrase(*rank, sizes).text, wk_shape(tensor).text, a, b, joint_rank - back);
        joint[joint_rank - back] = a == 1 ? b : a;
    }
    for (int axis = 0; axis < joint_rank; axis++) sizes[axis] = joint[axis];
    *rank = joint_rank;
    return WICK_OK;
}
