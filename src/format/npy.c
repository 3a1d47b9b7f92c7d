/* NumPy's files. An .npy is a magic string, a version, a header that is a Python dict, and the
 * elements. An .npz is a zip of those. */
#include <inttypes.h>

#include "format/arrays.h"
#include "format/bytes.h"
#include "format/elements.h"

#define MAGIC "\x93NUMPY"
#define SUFFIX ".npy"

enum { MAGIC_SIZE = sizeof MAGIC - 1, LENGTH_AT = MAGIC_SIZE + 2 };

static const char *const type_codes[WK_DTYPE_COUNT] = {
    [WICK_B8] = "b1",  [WICK_U8] = "u1",  [WICK_I8] = "i1",  [WICK_U16] = "u2",  [WICK_I16] = "i2",
    [WICK_U32] = "u4", [WICK_I32] = "i4", [WICK_U64] = "u8", [WICK_I64] = "i8",  [WICK_F16] = "f2",
    [WICK_F32] = "f4", [WICK_F64] = "f8", [WICK_C64] = "c8", [WICK_C128] = "c16"};

/* ---- Reading ---- */

typedef struct cursor {
    const char *at, *end;
} cursor;

static void skip_spaces(cursor *c) {
    while (c->at < c->end && (*c->at == ' ' || *c->at == '\t' || *c->at == '\n')) c->at++;
}

static bool accept(cursor *c, const char *word) {
    skip_spaces(c);
    if (!wk_starts_with(c->at, (size_t)(c->end - c->at), word)) return false;
    c->at += strlen(word);
    return true;
}

/* Keeps as much of it as fits. */
static bool accept_string(cursor *c, char *out, size_t size) {
    if (!accept(c, "'") && !accept(c, "\"")) return false;
    const char *close = memchr(c->at, c->at[-1], (size_t)(c->end - c->at));
    if (!close) return false;
    size_t length = WK_MIN((size_t)(close - c->at), size - 1);
    memcpy(out, c->at, length);
    out[length] = '\0';
    c->at = close + 1;
    return true;
}

static bool accept_size(cursor *c, int64_t *out) {
    skip_spaces(c);
    const char *start = c->at;
    for (*out = 0; c->at < c->end && *c->at >= '0' && *c->at <= '9'; c->at++)
        if (!wk_checked_mul(*out, 10, out) || !wk_checked_add(*out, *c->at - '0', out))
            return false;
    if (c->at == start) return false;
    accept(c, "L"); /* Python 2's long */
    return true;
}

static wick_status bad_header(wick_ctx *cx, const char *expected) {
    return wk_errorf(cx, WICK_EFORMAT, "the .npy header is damaged: expected %s", expected);
}

static wick_status read_shape(wick_ctx *cx, cursor *c, wk_array_layout *layout) {
    if (!accept(c, "(")) return bad_header(cx, "a tuple for the shape");
    for (layout->rank = 0; !accept(c, ")"); accept(c, ",")) {
        WK_CHECK(wk_expect_allowed_rank(cx, (size_t)layout->rank + 1));
        if (!accept_size(c, &layout->sizes[layout->rank++])) return bad_header(cx, "a size");
    }
    return WICK_OK;
}

static wick_status read_type(wick_ctx *cx, cursor *c, wk_array_layout *layout) {
    char type[32];
    WK_REQUIRE(!accept(c, "["), WICK_EUNSUPPORTED,
               "the array has a structured dtype, which no tensor has; save each field by itself");
    if (!accept_string(c, type, sizeof type)) return bad_header(cx, "a string for the dtype");
    const char *code = type + (*type && strchr("<>|=", *type));
    layout->big_endian = *type == '>';
    for (int dtype = 0; dtype < WK_DTYPE_COUNT; dtype++)
        if (type_codes[dtype] && strcmp(code, type_codes[dtype]) == 0)
            return layout->dtype = dtype, WICK_OK;
    return wk_errorf(cx, WICK_EUNSUPPORTED,
                     "the array holds %s (dtype '%s'), which no tensor can; save numbers instead",
                     *code == 'O'                   ? "Python objects"
                     : *code == 'U' || *code == 'S' ? "strings"
                                                    : "other things than plain numbers",
                     type);
}

static wick_status read_header(wick_ctx *cx, cursor c, wk_array_layout *layout) {
    bool has_type = false, has_shape = false;
    if (!accept(&c, "{")) return bad_header(cx, "a dict");
    for (char key[16]; !accept(&c, "}"); accept(&c, ",")) {
        if (!accept_string(&c, key, sizeof key) || !accept(&c, ":")) return bad_header(cx, "a key");
        if (strcmp(key, "descr") == 0) {
            WK_CHECK(read_type(cx, &c, layout));
            has_type = true;
        } else if (strcmp(key, "shape") == 0) {
            WK_CHECK(read_shape(cx, &c, layout));
            has_shape = true;
        } else {
            layout->column_major = accept(&c, "True");
            if (strcmp(key, "fortran_order") != 0 ||
                (!layout->column_major && !accept(&c, "False")))
                return bad_header(cx, "'descr', 'fortran_order' and 'shape'");
        }
    }
    return has_type && has_shape ? WICK_OK : bad_header(cx, "'descr' and 'shape'");
}

wick_status wk_npy_read(wick_ctx *cx, wick_value file, const wk_unpickling *options,
                        wick_value *out) {
    const char *bytes = wk_as_storage(file)->data;
    size_t size = wk_as_storage(file)->size;
    WK_REQUIRE(wk_starts_with(bytes, size, MAGIC), WICK_EFORMAT, "it is not in the .npy format");
    int version = size > MAGIC_SIZE ? bytes[MAGIC_SIZE] : 1;
    WK_REQUIRE(version >= 1 && version <= 3, WICK_EUNSUPPORTED,
               "the .npy file has version %d, and wick reads 1 to 3", version);
    size_t width = version == 1 ? 2 : 4, start = LENGTH_AT + width;
    wk_array_layout layout = {.offset = start};
    if (size >= start) layout.offset += wk_little_endian(bytes + LENGTH_AT, width);
    WK_REQUIRE(layout.offset <= size, WICK_EFORMAT,
               "the file is truncated: it ends within its .npy header. Download or copy it again");
    WK_CHECK(read_header(cx, (cursor){bytes + start, bytes + layout.offset}, &layout));
    return wk_array_at(cx, file, &layout, options, out);
}

static wick_status read_member(wick_ctx *cx, wk_zip *zip, const char *name,
                               const wk_unpickling *options, wick_value tensors) {
    wick_value file, key, tensor;
    WK_CHECK(wk_zip_read(cx, zip, name, &file));
    WK_CHECK(wk_temporary(cx, file));
    WK_CHECK(wk_npy_read(cx, file, options, &tensor));
    WK_CHECK(wk_temporary(cx, tensor));
    WK_CHECK(wk_string_new(cx, name, strlen(name) - strlen(SUFFIX), &key));
    WK_CHECK(wk_temporary(cx, key));
    return wk_dict_set(cx, tensors, key, tensor);
}

wick_status wk_npz_read(wick_ctx *cx, wk_zip *zip, const wk_unpickling *options, bool partial,
                        wick_value *out) {
    wick_value tensors;
    WK_CHECK(wk_dict_new(cx, &tensors));
    WK_CHECK(wk_temporary(cx, tensors));
    zip->alignment = 1; /* what matters is where the elements are, after each header */
    for (size_t i = 0; i < zip->count; i++) {
        const char *name = zip->entries[i].name;
        wick_status st = read_member(cx, zip, name, options, tensors);
        if (st == WICK_EUNSUPPORTED && partial) {
            wk_warnf(cx, "'%s' is left out: %s", name, cx->message);
        } else if (st) {
            wk_message_prepend(cx, "'%s': ", name);
            return st;
        }
    }
    *out = wk_retain(tensors);
    return WICK_OK;
}

/* ---- Writing ---- */

static bool dtype_for(wick_dtype dtype, wick_dtype *out) {
    *out = type_codes[dtype] ? dtype : wk_dtype_is_complex(dtype) ? WICK_C64 : WICK_F32;
    return wk_dtype_category(dtype) != WK_QUANTIZED;
}

typedef struct array_file {
    const wk_tensor *tensor;
    wick_dtype dtype;
    wk_text header;
} array_file;

/* The caller frees the header. */
static array_file array_file_of(wick_ctx *cx, wick_value value) {
    array_file file = {wk_as_tensor(value)};
    const wk_tensor *tensor = file.tensor;
    wk_text *header = &file.header;
    dtype_for(tensor->dtype, &file.dtype);
    wk_text_add(cx, header, MAGIC "\1\0\0", LENGTH_AT + 2);
    wk_text_printf(cx, header, "{'descr': '%c%s', 'fortran_order': False, 'shape': (",
                   wk_dtype_size(file.dtype) == 1 ? '|' : '<', type_codes[file.dtype]);
    for (int i = 0; i < tensor->rank; i++)
        wk_text_printf(cx, header, "%s%" PRId64, i ? ", " : "", tensor->sizes[i]);
    wk_text_puts(cx, header, tensor->rank == 1 ? ",), }" : "), }");
    while ((header->length + 1) % WK_ALIGNMENT && !header->status) wk_text_puts(cx, header, " ");
    wk_text_puts(cx, header, "\n");
    uint16_t length = (uint16_t)(header->length - LENGTH_AT - 2);
    if (!header->status) memcpy(header->bytes + LENGTH_AT, &length, sizeof length);
    return file;
}

static wick_status produce_array(wick_ctx *cx, void *content, wk_sink sink) {
    const array_file *file = content;
    WK_CHECK(file->header.status);
    WK_CHECK(wk_sink_write(cx, sink, file->header.bytes, file->header.length));
    return wk_write_elements(cx, file->tensor, file->dtype, sink);
}

static wick_status write_npy(wick_ctx *cx, wick_value arrays, wick_value metadata, wk_sink sink) {
    (void)metadata;
    array_file file = array_file_of(cx, wk_dict_value(arrays, 0));
    wick_status st = produce_array(cx, &file, sink);
    wk_text_free(cx, &file.header);
    return st;
}

static wick_status add_arrays(wick_ctx *cx, void *content, wk_zip_writer *writer) {
    wick_value arrays = *(wick_value *)content;
    wick_status st = WICK_OK;
    for (size_t i = 0; i < wk_dict_count(arrays) && !st; i++) {
        array_file file = array_file_of(cx, wk_dict_value(arrays, i));
        uint64_t size = file.header.length + (uint64_t)wk_elements_size(file.tensor, file.dtype);
        wk_text name = {0};
        wk_text_printf(cx, &name, "%s" SUFFIX, wk_as_string(wk_dict_key(arrays, i))->bytes);
        st = name.status;
        if (!st) st = wk_zip_add_stream(cx, writer, name.bytes, size, produce_array, &file);
        wk_text_free(cx, &name);
        wk_text_free(cx, &file.header);
    }
    return st;
}

static wick_status write_npz(wick_ctx *cx, wick_value arrays, wick_value metadata, wk_sink sink) {
    (void)metadata;
    return wk_zip_write(cx, sink, "", add_arrays, &arrays);
}

const wk_array_format wk_npy_format = {".npy", dtype_for, .holds_numbers = true, .holds_one = true,
                                       .write = write_npy};
const wk_array_format wk_npz_format = {".npz", dtype_for, .holds_numbers = true,
                                       .write = write_npz};
