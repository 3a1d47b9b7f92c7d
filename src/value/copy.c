#include "value/copy.h"

#include <string.h>

#include "value/sequence.h"
#include "value/tensor.h"

/* Keeps an owned copy until the copier is freed, also on failure. */
static wick_status remember(wick_ctx *cx, wk_copier *copier, wick_value original, wick_value copy) {
    wick_status st = WK_PUSH(cx, &copier->copies, copy);
    if (st) wk_release(cx, copy);
    return st ? st : wk_map_set(cx, &copier->known, original.as.p, WK_BY_ADDRESS, copy.as.p);
}

/* `*out` is borrowed from the copier, or from the original. */
static wick_status copy_of(wick_ctx *cx, wk_copier *copier, wick_value value, wick_value *out);

static wick_status copy_to(wick_ctx *cx, wk_copier *copier, wick_value value, wick_value *place) {
    wick_value copy;
    WK_CHECK(copy_of(cx, copier, value, &copy));
    *place = wk_retain(copy);
    return WICK_OK;
}

static wick_status copy_storage(wick_ctx *cx, wk_copier *copier, wick_value value,
                                wick_value *out) {
    const wk_storage *source = wk_as_storage(value);
    if (wk_storage_is_shared(source)) {
        wick_value hold;
        WK_CHECK(copy_of(cx, copier, source->blob, &hold));
        WK_CHECK(wk_storage_lend(cx, source->data, source->size, out));
        wk_as_storage(*out)->blob = wk_retain(hold);
    } else {
        WK_CHECK(wk_storage_new(cx, source->size, out));
        memcpy(wk_as_storage(*out)->data, source->data, source->size);
    }
    wk_as_cell(*out)->flags = source->cell.flags & WK_CHANGING;
    wk_as_cell(*out)->spare = source->cell.spare;
    return remember(cx, copier, value, *out);
}

static wick_status copy_tensor(wick_ctx *cx, wk_copier *copier, wick_value value, wick_value *out) {
    const wk_tensor *source = wk_as_tensor(value);
    wick_value storage;
    wk_tensor *copy;
    size_t mark = wk_temporaries_mark(cx);
    WK_CHECK(copy_of(cx, copier, wk_value_of(source->storage), &storage));
    WK_CHECK(wk_tensor_over(cx, wk_as_storage(storage), source->dtype, source->rank, source->sizes,
                            source->strides, source->offset, &copy));
    copy->cell.flags = source->cell.flags;
    *out = wk_retain(wk_value_of(copy));
    wk_temporaries_release(cx, mark);
    WK_CHECK(remember(cx, copier, value, *out));
    return copy_to(cx, copier, source->quantizer, &copy->quantizer);
}

static wick_status copy_items(wick_ctx *cx, wk_copier *copier, const wk_seq *source, wk_seq *copy) {
    copy->cell.flags = source->cell.flags;
    WK_CHECK(copy_to(cx, copier, source->tag, &copy->tag));
    copy->cls = source->cls;
    WK_CHECK(copy_to(cx, copier, source->extra, &copy->extra));
    for (size_t i = 0; i < source->count; i++)
        WK_CHECK(copy_to(cx, copier, source->items[i], &copy->items[i]));
    return copy->cell.kind == WICK_DICT ? wk_dict_make_index(cx, copy) : WICK_OK;
}

static wick_status copy_seq(wick_ctx *cx, wk_copier *copier, wick_value value, wick_value *out) {
    WK_CHECK(wk_seq_new(cx, (wick_kind)value.tag, wk_count(value), NULL, out));
    WK_CHECK(remember(cx, copier, value, *out));
    WK_CHECK(wk_descend(cx, "containers"));
    wick_status st = copy_items(cx, copier, wk_as_seq(value), wk_as_seq(*out));
    wk_ascend(cx);
    return st;
}

/* These never change, so only another context needs its own. */
static wick_status copy_immutable(wick_ctx *cx, wk_copier *copier, wick_value value,
                                  wick_value *out) {
    if (value.tag == WICK_COMPLEX) {
        WK_CHECK(
            wk_complex_new(cx, wk_as_complex(value)->real, wk_as_complex(value)->imaginary, out));
    } else if (value.tag == WK_HOLD) {
        wk_shared_retain(wk_held(value));
        WK_CHECK(wk_hold_new(cx, wk_held(value), out));
    } else {
        const wk_string *string = wk_as_string(value);
        WK_CHECK(wk_bytes_new(cx, (wick_kind)value.tag, string->bytes, string->length, out));
    }
    return remember(cx, copier, value, *out);
}

static wick_status copy_of(wick_ctx *cx, wk_copier *copier, wick_value value, wick_value *out) {
    bool immutable = value.tag <= WICK_BIGINT || value.tag == WK_HOLD;
    *out = value;
    if (!wk_is_cell(value) || (immutable && !copier->across)) return WICK_OK;
    if ((out->as.p = wk_map_get(&copier->known, value.as.p, WK_BY_ADDRESS))) return WICK_OK;
    if (immutable) return copy_immutable(cx, copier, value, out);
    if (value.tag == WICK_STORAGE) return copy_storage(cx, copier, value, out);
    if (value.tag == WICK_TENSOR) return copy_tensor(cx, copier, value, out);
    WK_REQUIRE(wk_is_seq(value), WICK_ETYPE, "a model can't be copied as a value; use wick_clone");
    return copy_seq(cx, copier, value, out);
}

wick_status wk_copier_copy(wick_ctx *cx, wk_copier *copier, wick_value value, wick_value *out) {
    return copy_to(cx, copier, value, out);
}

void wk_copier_free(wick_ctx *cx, wk_copier *copier) {
    wk_map_free(cx, &copier->known);
    wk_values_free(cx, &copier->copies);
}

wick_status wk_deep_copy(wick_ctx *cx, wick_value value, wick_value *out) {
    wk_copier copier = {0};
    wick_status st = wk_copier_copy(cx, &copier, value, out);
    wk_copier_free(cx, &copier);
    return st;
}
