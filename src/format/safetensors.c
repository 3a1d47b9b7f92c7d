/* safetensors: the header's length in 8 bytes, the header in JSON, and the elements
 * without gaps. */
#include <inttypes.h>

#include "format/arrays.h"
#include "format/bytes.h"
#include "format/elements.h"
#include "format/json.h"

enum { LENGTH_SIZE = 8, LARGEST_HEADER = 100000000 };

static const char *const dtype_names[WK_DTYPE_COUNT] = {
    [WICK_B8] = "BOOL",
    [WICK_U8] = "U8",
    [WICK_I8] = "I8",
    [WICK_U16] = "U16",
    [WICK_I16] = "I16",
    [WICK_U32] = "U32",
    [WICK_I32] = "I32",
    [WICK_U64] = "U64",
    [WICK_I64] = "I64",
    [WICK_F16] = "F16",
    [WICK_BF16] = "BF16",
    [WICK_F32] = "F32",
    [WICK_F64] = "F64",
    [WICK_C64] = "C64",
    [WICK_F8_E5M2] = "F8_E5M2",
    [WICK_F8_E4M3FN] = "F8_E4M3",
    [WICK_F8_E5M2FNUZ] = "F8_E5M2FNUZ",
    [WICK_F8_E4M3FNUZ] = "F8_E4M3FNUZ",
};

/* ---- Reading ---- */

typedef struct reading {
    wick_value file;
    const wk_unpickling *options;
    uint64_t data_offset;
    uint64_t unclaimed; /* bytes of the data that no tensor has taken yet */
} reading;

static wick_status read_dtype(wick_ctx *cx, const json_object *entry, wick_dtype *out) {
    json_object *name = wk_json_member(entry, "dtype", json_type_string);
    WK_REQUIRE(name, WICK_EFORMAT, "its header entry has no dtype");
    for (int dtype = 0; dtype < WK_DTYPE_COUNT; dtype++)
        if (dtype_names[dtype] && strcmp(dtype_names[dtype], json_object_get_string(name)) == 0)
            return *out = dtype, WICK_OK;
    return wk_errorf(cx, WICK_EUNSUPPORTED, "wick has no dtype %s", json_object_get_string(name));
}

static wick_status read_numbers(wick_ctx *cx, const json_object *entry, const char *key, int most,
                                int64_t *numbers, int *count) {
    json_object *list = wk_json_member(entry, key, json_type_array);
    WK_REQUIRE(list && json_object_array_length(list) <= (size_t)most, WICK_EFORMAT,
               "its header entry needs \"%s\", a list of at most %d numbers", key, most);
    *count = (int)json_object_array_length(list);
    for (int i = 0; i < *count; i++) {
        json_object *number = json_object_array_get_idx(list, (size_t)i);
        numbers[i] = json_object_get_int64(number);
        WK_REQUIRE(json_object_is_type(number, json_type_int) && numbers[i] >= 0, WICK_EFORMAT,
                   "its \"%s\" must hold whole numbers from 0 up", key);
    }
    return WICK_OK;
}

static wick_status read_tensor(wick_ctx *cx, reading *r, const json_object *entry,
                               wick_value *out) {
    wk_array_layout layout = {0};
    int64_t range[2];
    int range_count;
    size_t size;
    WK_CHECK(read_dtype(cx, entry, &layout.dtype));
    WK_CHECK(read_numbers(cx, entry, "shape", WK_MAX_RANK, layout.sizes, &layout.rank));
    WK_CHECK(read_numbers(cx, entry, "data_offsets", 2, range, &range_count));
    if (wk_layout_span(cx, layout.dtype, layout.rank, layout.sizes, NULL, 0, &size))
        return WICK_EFORMAT;
    WK_REQUIRE(range_count == 2 && range[1] >= range[0] && (uint64_t)(range[1] - range[0]) == size,
               WICK_EFORMAT, "its \"data_offsets\" should span the %zu bytes of %s%s", size,
               wk_dtype_name(layout.dtype), wk_sizes_phrase(layout.rank, layout.sizes).text);
    layout.offset = r->data_offset + (uint64_t)range[0];
    if (wk_within(layout.offset, size, wk_as_storage(r->file)->size))
        WK_REQUIRE(wk_checked_sub(r->unclaimed, size, &r->unclaimed), WICK_EFORMAT,
                   "its bytes overlap those of other tensors");
    return wk_array_at(cx, r->file, &layout, r->options, out);
}

static wick_status read_metadata(wick_ctx *cx, json_object *entry, wick_value tensors) {
    if (!json_object_is_type(entry, json_type_object)) return WICK_OK;
    wick_value *attributes = &wk_as_seq(tensors)->extra, strings;
    wk_as_cell(tensors)->flags |= WK_DICT_ORDERED;
    WK_CHECK(wk_dict_new(cx, attributes));
    WK_CHECK(wk_dict_new(cx, &strings));
    WK_CHECK(wk_dict_put(cx, *attributes, WK_METADATA_KEY, strings));
    json_object_iter member;
    json_object_object_foreachC(entry, member) {
        WK_REQUIRE(json_object_is_type(member.val, json_type_string), WICK_EFORMAT,
                   "'%s' should be a string", member.key);
        wick_value text;
        WK_CHECK(wk_string_new(cx, json_object_get_string(member.val),
                               (size_t)json_object_get_string_len(member.val), &text));
        WK_CHECK(wk_dict_put(cx, strings, member.key, text));
    }
    return WICK_OK;
}

static wick_status read_entry(wick_ctx *cx, reading *r, const char *name, json_object *entry,
                              wick_value tensors) {
    if (strcmp(name, WK_METADATA_KEY) == 0) return read_metadata(cx, entry, tensors);
    wick_value tensor;
    WK_CHECK(read_tensor(cx, r, entry, &tensor));
    return wk_dict_put(cx, tensors, name, tensor);
}

wick_status wk_safetensors_read(wick_ctx *cx, wick_value file, const wk_unpickling *options,
                                wick_value *out) {
    const wk_storage *bytes = wk_as_storage(file);
    uint64_t length = bytes->size < LENGTH_SIZE ? 0 : wk_little_endian(bytes->data, LENGTH_SIZE);
    WK_REQUIRE(wk_within(LENGTH_SIZE, length, bytes->size), WICK_EFORMAT,
               "the file is truncated: it has %zu bytes, and its safetensors header %" PRIu64
               ". Download or copy it again",
               bytes->size, length);
    WK_REQUIRE(length <= LARGEST_HEADER, WICK_ELIMIT,
               "the safetensors header has %" PRIu64 " bytes, over the format's limit of %d",
               length, LARGEST_HEADER);
    reading r = {file, options, LENGTH_SIZE + length, bytes->size - LENGTH_SIZE - length};
    wick_status st = WICK_OK;
    wick_value tensors = {0};
    json_object *header = NULL;
    json_object_iter member;
    WK_TRY(wk_json_parse(cx, "the safetensors header", (const char *)bytes->data + LENGTH_SIZE,
                         length, &header));
    if (!json_object_is_type(header, json_type_object))
        WK_FAIL(WICK_EFORMAT, "the safetensors header is not a JSON object");
    WK_TRY(wk_dict_new(cx, &tensors));
    json_object_object_foreachC(header, member) {
        st = read_entry(cx, &r, member.key, member.val, tensors);
        if (st) wk_message_prepend(cx, "'%s': ", member.key);
        WK_TRY(st);
    }
    *out = wk_retain(tensors);
done:
    wk_release(cx, tensors);
    json_object_put(header);
    return st;
}

/* ---- Writing ---- */

static bool dtype_for(wick_dtype dtype, wick_dtype *out) {
    *out = dtype == WICK_C32 ? WICK_C64 : dtype;
    return dtype_names[*out];
}

static wick_dtype written_dtype(const wk_tensor *tensor) {
    wick_dtype dtype;
    dtype_for(tensor->dtype, &dtype);
    return dtype;
}

static void add_string(wick_ctx *cx, wk_text *text, wick_value value, const char *after) {
    const wk_string *string = wk_as_string(value);
    wk_text_puts(cx, text, "\"");
    for (size_t i = 0; i < string->length; i++) {
        unsigned char c = (unsigned char)string->bytes[i];
        if (c < ' ' || c == '"' || c == '\\')
            wk_text_printf(cx, text, "\\u%04x", c);
        else
            wk_text_add(cx, text, &c, 1);
    }
    wk_text_printf(cx, text, "\"%s", after);
}

static void add_metadata(wick_ctx *cx, wk_text *header, wick_value metadata) {
    wk_text_puts(cx, header, "\"" WK_METADATA_KEY "\":{");
    /* Hugging Face's loaders look for this. */
    if (wk_is_none(metadata)) wk_text_puts(cx, header, "\"format\":\"pt\"");
    for (size_t i = 0, count = wk_is_none(metadata) ? 0 : wk_count(metadata); i < count; i++)
        add_string(cx, header, wk_items(metadata)[i], i % 2 == 0 ? ":" : i + 1 < count ? "," : "");
    wk_text_puts(cx, header, "}");
}

static void add_entry(wick_ctx *cx, wk_text *header, const wk_tensor *tensor, int64_t *offset) {
    wick_dtype dtype = written_dtype(tensor);
    wk_text_printf(cx, header, "{\"dtype\":\"%s\",\"shape\":[", dtype_names[dtype]);
    for (int i = 0; i < tensor->rank; i++)
        wk_text_printf(cx, header, "%s%" PRId64, i ? "," : "", tensor->sizes[i]);
    int64_t start = *offset;
    *offset += wk_elements_size(tensor, dtype);
    wk_text_printf(cx, header, "],\"data_offsets\":[%" PRId64 ",%" PRId64 "]}", start, *offset);
}

/* The widest elements come first in the data, so that all are aligned without gaps. The header
 * keeps the tensors' own order. */
static void make_header(wick_ctx *cx, wk_text *header, wick_value arrays, wick_value metadata) {
    int64_t offsets[WK_ELEMENT_ALIGNMENT + 1] = {0}; /* by element size */
    for (size_t i = 0; i < wk_dict_count(arrays); i++) {
        const wk_tensor *tensor = wk_as_tensor(wk_dict_value(arrays, i));
        wick_dtype dtype = written_dtype(tensor);
        for (size_t size = 1; size < wk_dtype_size(dtype); size *= 2)
            offsets[size] += wk_elements_size(tensor, dtype);
    }
    wk_text_puts(cx, header, "{");
    add_metadata(cx, header, metadata);
    for (size_t i = 0; i < wk_dict_count(arrays); i++) {
        const wk_tensor *tensor = wk_as_tensor(wk_dict_value(arrays, i));
        wk_text_puts(cx, header, ",");
        add_string(cx, header, wk_dict_key(arrays, i), ":");
        add_entry(cx, header, tensor, &offsets[wk_dtype_size(written_dtype(tensor))]);
    }
    wk_text_puts(cx, header, "}");
    while ((LENGTH_SIZE + header->length) % WK_ALIGNMENT && !header->status)
        wk_text_puts(cx, header, " ");
}

static wick_status write_header(wick_ctx *cx, const wk_text *header, wk_sink sink) {
    WK_CHECK(header->status);
    uint64_t length = header->length;
    WK_REQUIRE(length <= LARGEST_HEADER, WICK_EUNSUPPORTED,
               "safetensors allows a header of %d bytes, and these tensors need %" PRIu64,
               LARGEST_HEADER, length);
    WK_CHECK(wk_sink_write(cx, sink, &length, LENGTH_SIZE));
    return wk_sink_write(cx, sink, header->bytes, length);
}

static wick_status write_file(wick_ctx *cx, wick_value arrays, wick_value metadata, wk_sink sink) {
    wk_text header = {0};
    make_header(cx, &header, arrays, metadata);
    wick_status st = write_header(cx, &header, sink);
    wk_text_free(cx, &header);
    WK_CHECK(st);
    for (size_t size = WK_ELEMENT_ALIGNMENT; size; size /= 2) {
        for (size_t i = 0; i < wk_dict_count(arrays); i++) {
            const wk_tensor *tensor = wk_as_tensor(wk_dict_value(arrays, i));
            wick_dtype dtype = written_dtype(tensor);
            if (wk_dtype_size(dtype) == size) WK_CHECK(wk_write_elements(cx, tensor, dtype, sink));
        }
    }
    return WICK_OK;
}

const wk_array_format wk_safetensors_format = {"safetensors", dtype_for, .holds_metadata = true,
                                               .write = write_file};
