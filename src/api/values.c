/* wick.h: values other than tensors and models. */
#include <string.h>

#include "api/entry.h"
#include "api/model.h"
#include "value/copy.h"
#include "value/repr.h"
#include "value/sequence.h"

enum { LONGEST_REPR = 1 << 20, LONGEST_QUOTED_KEY = 80 };

wick_kind wick_kind_of(wick_value value) { return (wick_kind)value.tag; }
const char *wick_type_name(wick_value value) {
    const wk_class *cls = value.tag == WICK_TUPLE ? wk_as_seq(value)->cls : NULL;
    return cls ? cls->name : wk_kind_name(value);
}
wick_value wick_retain(wick_value value) { return wk_retain(value); }
void wick_release(wick_ctx *cx, wick_value value) { wk_release(cx, value); }

wick_status wick_copy(wick_ctx *cx, wick_value value, wick_value *out) {
    WK_ENTRY(cx, wk_deep_copy(cx, value, out));
}

wick_value wick_none(void) { return wk_none(); }
wick_value wick_bool(bool value) { return wk_bool(value); }
wick_value wick_int(int64_t value) { return wk_int(value); }
wick_value wick_float(double value) { return wk_float(value); }

wick_status wick_complex(wick_ctx *cx, double real, double imaginary, wick_value *out) {
    return wk_complex_new(cx, real, imaginary, out);
}

wick_status wick_string(wick_ctx *cx, const char *text, size_t length, wick_value *out) {
    WK_CHECK(wk_expect_array(cx, text, length, "byte"));
    return wk_string_new(cx, text, length, out);
}

wick_status wick_bytes(wick_ctx *cx, const void *data, size_t size, wick_value *out) {
    WK_CHECK(wk_expect_array(cx, data, size, "byte"));
    return wk_bytes_new(cx, WICK_BYTES, data, size, out);
}

wick_status wick_device(wick_ctx *cx, const char *name, wick_value *out) {
    WK_CHECK(wk_expect_pointer(cx, name, "a device's name"));
    return wk_device_parse(cx, name, strlen(name), out);
}

wick_status wick_list(wick_ctx *cx, size_t count, const wick_value *items, wick_value *out) {
    WK_CHECK(wk_expect_array(cx, items, count, "item"));
    return wk_list_new(cx, count, items, out);
}

wick_status wick_tuple(wick_ctx *cx, size_t count, const wick_value *items, wick_value *out) {
    WK_CHECK(wk_expect_array(cx, items, count, "item"));
    return wk_tuple_new(cx, count, items, out);
}

wick_status wick_dict(wick_ctx *cx, wick_value *out) { return wk_dict_new(cx, out); }

wick_status wick_list_append(wick_ctx *cx, wick_value list, wick_value item) {
    WK_CHECK(wk_expect_kind(cx, list, WICK_LIST, "a list"));
    return wk_list_append(cx, list, item);
}

wick_status wick_dict_set(wick_ctx *cx, wick_value dict, wick_value key, wick_value item) {
    WK_CHECK(wk_expect_kind(cx, dict, WICK_DICT, "a dict"));
    WK_REQUIRE(key.tag != WICK_LIST && key.tag != WICK_DICT, WICK_ETYPE,
               "a %s can't be a dict's key; use a tuple", wk_kind_name(key));
    return wk_dict_set(cx, dict, key, item);
}

wick_status wick_read_bool(wick_ctx *cx, wick_value value, bool *out) {
    WK_CHECK(wk_expect_kind(cx, value, WICK_BOOL, "a bool"));
    *out = value.as.i;
    return WICK_OK;
}

wick_status wick_read_int(wick_ctx *cx, wick_value value, int64_t *out) {
    WK_CHECK(wk_expect_kind(cx, value, WICK_INT, "an int"));
    *out = value.as.i;
    return WICK_OK;
}

wick_status wick_read_float(wick_ctx *cx, wick_value value, double *out) {
    if (value.tag != WICK_INT) WK_CHECK(wk_expect_kind(cx, value, WICK_FLOAT, "a float"));
    *out = wk_to_double(value);
    return WICK_OK;
}

wick_status wick_read_complex(wick_ctx *cx, wick_value value, double *real, double *imaginary) {
    if (value.tag != WICK_INT && value.tag != WICK_FLOAT)
        WK_CHECK(wk_expect_kind(cx, value, WICK_COMPLEX, "a complex number"));
    *real = wk_to_double(value);
    *imaginary = value.tag == WICK_COMPLEX ? wk_as_complex(value)->imaginary : 0;
    return WICK_OK;
}

wick_status wick_read_string(wick_ctx *cx, wick_value value, const char **out, size_t *length) {
    bool stored = value.tag == WICK_STORAGE;
    if (!stored && value.tag != WICK_BYTES && value.tag != WICK_BIGINT)
        WK_CHECK(wk_expect_kind(cx, value, WICK_STRING, "a string or bytes"));
    *out = stored ? wk_as_storage(value)->data : wk_as_string(value)->bytes;
    if (length) *length = stored ? wk_as_storage(value)->size : wk_as_string(value)->length;
    return WICK_OK;
}

wick_status wick_repr(wick_ctx *cx, wick_value value, wick_value *out) {
    wk_text text = {0};
    wk_text_repr(cx, &text, value, LONGEST_REPR);
    return wk_string_from_text(cx, &text, out);
}

/* NULL for what has no items that a user may see. */
static const wk_seq *visible_items(wick_value value) {
    if (value.tag == WICK_MODEL) value = ((const wk_model *)value.as.p)->root;
    return value.tag >= WICK_LIST && value.tag <= WICK_OBJECT ? wk_as_seq(value) : NULL;
}

size_t wick_length(wick_value container) {
    const wk_seq *seq = visible_items(container);
    return !seq ? 0 : container.tag == WICK_DICT ? wk_dict_count(container) : seq->count;
}

wick_value wick_item(wick_value container, size_t index) {
    if (index >= wick_length(container)) return wk_none();
    return container.tag == WICK_DICT ? wk_dict_value(container, index)
                                      : visible_items(container)->items[index];
}

wick_value wick_key(wick_value dict, size_t index) {
    return dict.tag == WICK_DICT && index < wk_dict_count(dict) ? wk_dict_key(dict, index)
                                                                : wk_none();
}

const char *wick_item_name(wick_value container, size_t index) {
    const wk_seq *seq = visible_items(container);
    return seq && seq->cls && index < seq->cls->attribute_count ? seq->cls->attributes[index].name
                                                                : NULL;
}

wick_status wick_dict_get(wick_ctx *cx, wick_value dict, wick_value key, wick_value *out) {
    WK_CHECK(wk_expect_kind(cx, dict, WICK_DICT, "a dict"));
    const wick_value *found = wk_dict_find(dict, key);
    if (found) {
        *out = wk_retain(*found);
        return WICK_OK;
    }
    wk_text text = {0};
    wk_text_repr(cx, &text, key, LONGEST_QUOTED_KEY);
    wk_message_set(cx, "the dict has no key %s", wk_text_string(&text));
    wk_text_free(cx, &text);
    return WICK_ENOTFOUND;
}
