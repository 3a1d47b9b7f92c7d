#include "value/value.h"

#include <string.h>

#include "value/sequence.h"
#include "value/tensor.h"
#include "value/type.h"

static void destroy_hold(wick_ctx *cx, wk_hold *hold) {
    *(hold->previous ? &hold->previous->next : &cx->holds) = hold->next;
    if (hold->next) hold->next->previous = hold->previous;
    cx->pool.held -= hold->charged;
    wk_shared_release(hold->shared);
    wk_free(cx, hold, sizeof *hold);
}

static void destroy_box(wick_ctx *cx, wk_box *box) {
    if (box->finalize) box->finalize(cx, box);
    wk_free(cx, box, box->size);
}

void wk_destroy(wick_ctx *cx, wk_cell *cell) {
    switch (cell->kind) {
    case WICK_TENSOR: wk_tensor_destroy(cx, (wk_tensor *)cell); break;
    case WICK_STORAGE: wk_storage_destroy(cx, (wk_storage *)cell); break;
    case WICK_COMPLEX: wk_free(cx, cell, sizeof(wk_complex)); break;
    case WICK_STRING:
    case WICK_BYTES:
    case WICK_BIGINT: wk_free(cx, cell, sizeof(wk_string) + ((wk_string *)cell)->length + 1); break;
    case WK_HOLD: destroy_hold(cx, (wk_hold *)cell); break;
    case WICK_MODEL:
    case WK_BOX: destroy_box(cx, (wk_box *)cell); break;
    default: wk_seq_destroy(cx, (wk_seq *)cell);
    }
}

void wk_values_free(wick_ctx *cx, wk_values *values) {
    for (size_t i = 0; i < values->count; i++) wk_release(cx, values->items[i]);
    WK_VECTOR_FREE(cx, values);
}

const char *wk_kind_name(wick_value value) {
    static const char *const names[] = {"None",    "bool",  "int",   "float",   "Device",
                                        "complex", "str",   "bytes", "big int", "Tensor",
                                        "Storage", "list",  "tuple", "dict",    "object",
                                        "record",  "model", "state", "hold",    "box"};
    if (value.tag == WICK_RECORD) return wk_record_name(value);
    if (value.tag == WICK_OBJECT && wk_as_seq(value)->cls) return wk_as_seq(value)->cls->name;
    return names[value.tag];
}

wick_status wk_scratch(wick_ctx *cx, size_t count, size_t size, void *out) {
    size_t total;
    wick_value storage;
    WK_REQUIRE(wk_checked_mul(count, size, &total), WICK_ENOMEM,
               "out of memory: %zu items of %zu bytes are needed", count, size);
    WK_CHECK(wk_storage_new(cx, WK_MAX(total, WK_SMALL_MAX + 1), &storage));
    WK_CHECK(wk_temporary(cx, storage));
    memcpy(out, &wk_as_storage(storage)->data, sizeof(void *));
    return WICK_OK;
}

wick_status wk_complex_new(wick_ctx *cx, double real, double imaginary, wick_value *out) {
    wk_complex *number;
    WK_CHECK(wk_alloc(cx, sizeof *number, &number));
    *number = (wk_complex){{1, WICK_COMPLEX}, real, imaginary};
    *out = wk_value_of(number);
    return WICK_OK;
}

wick_status wk_bytes_new(wick_ctx *cx, wick_kind kind, const void *bytes, size_t length,
                         wick_value *out) {
    wk_string *string;
    WK_REQUIRE(length <= PTRDIFF_MAX, WICK_ENOMEM, "out of memory: %zu bytes are needed", length);
    WK_CHECK(wk_alloc(cx, sizeof *string + length + 1, &string));
    string->cell = (wk_cell){1, (uint8_t)kind};
    string->length = length;
    if (bytes) memcpy(string->bytes, bytes, length);
    string->bytes[length] = '\0';
    *out = wk_value_of(string);
    return WICK_OK;
}

wick_status wk_string_new(wick_ctx *cx, const char *bytes, size_t length, wick_value *out) {
    return wk_bytes_new(cx, WICK_STRING, bytes, length, out);
}

wick_status wk_string_from(wick_ctx *cx, const char *terminated, wick_value *out) {
    return wk_string_new(cx, terminated, strlen(terminated), out);
}

wick_status wk_string_from_text(wick_ctx *cx, wk_text *text, wick_value *out) {
    wick_status st =
        text->status ? text->status : wk_string_new(cx, text->bytes, text->length, out);
    wk_text_free(cx, text);
    return st;
}

bool wk_string_is(wick_value value, const char *terminated) {
    return value.tag == WICK_STRING && wk_as_string(value)->length == strlen(terminated) &&
           strcmp(wk_as_string(value)->bytes, terminated) == 0;
}

wick_status wk_hold_new(wick_ctx *cx, wk_shared *shared, wick_value *out) {
    wk_hold *hold;
    wick_status st = wk_alloc(cx, sizeof *hold, &hold);
    if (st) {
        wk_shared_release(shared);
        return st;
    }
    *hold = (wk_hold){{1, WK_HOLD}, shared, shared->size, NULL, cx->holds};
    if (hold->next) hold->next->previous = hold;
    cx->holds = hold;
    cx->pool.held += hold->charged;
    *out = wk_value_of(hold);
    return WICK_OK;
}

void wk_holds_drop_all(wick_ctx *cx) {
    while (cx->holds) destroy_hold(cx, cx->holds);
}

wick_status wk_box_new(wick_ctx *cx, int kind, size_t size, void (*finalize)(wick_ctx *, wk_box *),
                       wick_value *out) {
    wk_box *box;
    WK_CHECK(wk_alloc_zeroed(cx, 1, size, &box));
    *box = (wk_box){{1, (uint8_t)kind}, size, finalize};
    *out = wk_value_of(box);
    return WICK_OK;
}
