/* wick.h: tensors. */
#include <string.h>

#include "api/entry.h"
#include "value/tensor.h"

const char *wick_dtype_name(wick_dtype dtype) {
    return wk_dtype_is_valid(dtype) ? wk_dtype_name(dtype) : NULL;
}

size_t wick_dtype_size(wick_dtype dtype) {
    return wk_dtype_is_valid(dtype) ? wk_dtype_size(dtype) : 0;
}

static wick_status check_plain_dtype(wick_ctx *cx, wick_dtype dtype) {
    WK_CHECK(wk_dtype_from_code(cx, dtype, &dtype));
    WK_REQUIRE(
        wk_dtype_category(dtype) != WK_QUANTIZED, WICK_ETYPE,
        "a %s tensor needs a scale and a zero point; pass float32, for the model to quantize",
        wk_dtype_name(dtype));
    return WICK_OK;
}

static wick_status check_request(wick_ctx *cx, wick_dtype dtype, size_t rank,
                                 const int64_t *sizes) {
    WK_CHECK(wk_expect_allowed_rank(cx, rank));
    WK_REQUIRE(sizes || !rank, WICK_EVALUE, "expected %zu size%s, but got a null pointer", rank,
               wk_plural(rank));
    return check_plain_dtype(cx, dtype);
}

static wick_status wrap(wick_ctx *cx, void *data, wick_dtype dtype, size_t rank,
                        const int64_t *sizes, const int64_t *strides, wick_value *out) {
    size_t span;
    wick_value storage;
    wk_tensor *tensor;
    WK_CHECK(check_request(cx, dtype, rank, sizes));
    WK_CHECK(wk_layout_span(cx, dtype, (int)rank, sizes, strides, 0, &span));
    WK_REQUIRE(data || !span, WICK_EVALUE, "expected a buffer of %zu bytes, but got a null pointer",
               span);
    WK_REQUIRE((uintptr_t)data % wk_dtype_alignment(dtype) == 0, WICK_EVALUE,
               "a %s buffer must be aligned to %zu bytes; wick_tensor_new copies one that is not",
               wk_dtype_name(dtype), wk_dtype_alignment(dtype));
    WK_CHECK(wk_storage_lend(cx, data, span, &storage));
    WK_CHECK(wk_temporary(cx, storage));
    WK_CHECK(
        wk_tensor_over(cx, wk_as_storage(storage), dtype, (int)rank, sizes, strides, 0, &tensor));
    *out = wk_retain(wk_value_of(tensor));
    return WICK_OK;
}

wick_status wick_tensor_wrap(wick_ctx *cx, void *data, wick_dtype dtype, size_t rank,
                             const int64_t *sizes, wick_value *out) {
    WK_ENTRY(cx, wrap(cx, data, dtype, rank, sizes, NULL, out));
}

wick_status wick_tensor_wrap_strided(wick_ctx *cx, void *data, wick_dtype dtype, size_t rank,
                                     const int64_t *sizes, const int64_t *strides,
                                     wick_value *out) {
    WK_ENTRY(cx, wrap(cx, data, dtype, rank, sizes, strides, out));
}

static wick_status lend(wick_ctx *cx, wick_value tensor, unsigned flags, void (*release)(void *),
                        void *user) {
    wk_storage *storage = wk_as_tensor(tensor)->storage;
    WK_REQUIRE(!(flags & ~(unsigned)WICK_LEND_READ_ONLY), WICK_EUNSUPPORTED,
               "wick " WICK_VERSION " lacks one of the flags %#x; link a later release", flags);
    if (flags & WICK_LEND_READ_ONLY) storage->cell.flags |= WK_STORAGE_READ_ONLY;
    return release ? wk_storage_watch_loan(cx, storage, release, user) : WICK_OK;
}

wick_status wick_tensor_lend(wick_ctx *cx, void *data, wick_dtype dtype, size_t rank,
                             const int64_t *sizes, const int64_t *strides, unsigned flags,
                             void (*release)(void *user), void *user, wick_value *out) {
    wick_value tensor;
    WK_CHECK(wick_tensor_wrap_strided(cx, data, dtype, rank, sizes, strides, &tensor));
    wick_status st = lend(cx, tensor, flags, release, user);
    if (st)
        wk_release(cx, tensor);
    else
        *out = tensor;
    return st;
}

static wick_status make(wick_ctx *cx, const void *data, wick_dtype dtype, size_t rank,
                        const int64_t *sizes, wick_value *out) {
    wk_tensor *tensor;
    WK_CHECK(check_request(cx, dtype, rank, sizes));
    WK_CHECK((data ? wk_empty : wk_zeros)(cx, dtype, (int)rank, sizes, &tensor));
    if (data) memcpy(wk_data(tensor), data, tensor->storage->size);
    *out = wk_retain(wk_value_of(tensor));
    return WICK_OK;
}

wick_status wick_tensor_new(wick_ctx *cx, const void *data, wick_dtype dtype, size_t rank,
                            const int64_t *sizes, wick_value *out) {
    WK_ENTRY(cx, make(cx, data, dtype, rank, sizes, out));
}

static wick_status convert(wick_ctx *cx, wick_value value, wick_dtype dtype, wick_value *out) {
    WK_CHECK(wk_expect_kind(cx, value, WICK_TENSOR, "a tensor"));
    wk_tensor *tensor = wk_as_tensor(value);
    if (dtype != tensor->dtype) WK_CHECK(check_plain_dtype(cx, dtype));
    WK_REQUIRE(wk_is_none(tensor->quantizer) || dtype == tensor->dtype ||
                   wk_dtype_is_integral(dtype),
               WICK_ETYPE, "a %s tensor converts only to its stored integers, not to %s",
               wk_dtype_name(tensor->dtype), wk_dtype_name(dtype));
    WK_CHECK(wk_resolve_signs(cx, tensor, &tensor));
    WK_CHECK(wk_dense(cx, tensor, dtype, &tensor));
    *out = wk_retain(wk_value_of(tensor));
    return WICK_OK;
}

wick_status wick_tensor_convert(wick_ctx *cx, wick_value tensor, wick_dtype dtype,
                                wick_value *out) {
    WK_ENTRY(cx, convert(cx, tensor, dtype, out));
}

wick_status wick_tensor_view(wick_ctx *cx, wick_value tensor, wick_view *out) {
    WK_CHECK(wk_expect_kind(cx, tensor, WICK_TENSOR, "a tensor"));
    const wk_tensor *source = wk_as_tensor(tensor);
    /* The stored elements of a lazily conjugated or negated tensor are not its values. */
    bool readable = !(source->cell.flags & (WK_CONJUGATED | WK_NEGATED));
    *out = (wick_view){readable ? wk_data(source) : NULL,
                       (size_t)source->numel,
                       source->dtype,
                       (size_t)source->rank,
                       source->sizes,
                       source->strides};
    return WICK_OK;
}

wick_status wick_tensor_write(wick_ctx *cx, wick_value tensor, wick_dtype dtype, void **out) {
    wick_view view;
    WK_CHECK(wick_tensor_read(cx, tensor, dtype, &view));
    WK_CHECK(wk_tensor_write(cx, wk_as_tensor(tensor)));
    *out = wk_data(wk_as_tensor(tensor));
    return WICK_OK;
}

wick_status wick_tensor_pin(wick_ctx *cx, wick_value tensor, void **data, wick_pin **out) {
    wick_view view;
    WK_CHECK(wick_tensor_view(cx, tensor, &view));
    WK_REQUIRE(view.data, WICK_EVALUE,
               "the tensor is marked as conjugated or negated; pin what wick_tensor_convert gives");
    WK_CHECK(wk_storage_pin(cx, wk_as_tensor(tensor)->storage, out));
    *data = wk_data(wk_as_tensor(tensor));
    return WICK_OK;
}

void wick_unpin(wick_ctx *cx, wick_pin *pin) {
    if (pin) wk_storage_unpin(cx, pin);
}

wick_status wick_tensor_read(wick_ctx *cx, wick_value tensor, wick_dtype dtype, wick_view *out) {
    wick_view view;
    WK_CHECK(wk_dtype_from_code(cx, dtype, &dtype));
    WK_CHECK(wick_tensor_view(cx, tensor, &view));
    WK_REQUIRE(view.dtype == dtype, WICK_ETYPE,
               "expected a %s tensor, but got %s; wick_tensor_convert converts it",
               wk_dtype_name(dtype), wk_dtype_name(view.dtype));
    WK_REQUIRE(view.data && wk_is_contiguous(wk_as_tensor(tensor)), WICK_ESHAPE,
               "the tensor's elements are not a plain row-major array; wick_tensor_convert makes "
               "them one");
    *out = view;
    return WICK_OK;
}
