/* wick.h: loading values, and finding their parts by name. */
#include "api/checkpoint.h"
#include "api/entry.h"
#include "format/arrays.h"
#include "format/tree.h"

wick_status wk_values_read(wick_ctx *cx, wk_source *source, const wk_unpickling *options,
                           bool partial, wick_value *out) {
    WK_CHECK(wk_require_values(cx, source->format));
    switch (source->format) {
    case WK_FORMAT_SAFETENSORS: return wk_safetensors_read(cx, source->file, options, out);
    case WK_FORMAT_NPY: return wk_npy_read(cx, source->file, options, out);
    case WK_FORMAT_NPZ: return wk_npz_read(cx, &source->zip, options, partial, out);
    default: return wk_torch_read(cx, source, options, out);
    }
}

/* Signs are resolved, since a user reads a tensor's elements as they lie in memory. */
static wick_status load_and_close(wick_ctx *cx, wk_source *source, wick_value tensor_table,
                                  wick_value *out) {
    wk_unpickling options = {.resolve_signs = true, .tensor_table = tensor_table};
    wick_status st = wk_values_read(cx, source, &options, false, out);
    wk_source_close(cx, source);
    return st;
}

static wick_status load_file(wick_ctx *cx, const char *path, wick_value *out) {
    wk_source source;
    WK_CHECK(wk_source_open(cx, path, &source));
    return load_and_close(cx, &source, wk_none(), out);
}

wick_status wick_values_load(wick_ctx *cx, const char *path, wick_value *out) {
    WK_ENTRY(cx, wk_about_file(cx, path, load_file(cx, path, out)));
}

static wick_status load_memory(wick_ctx *cx, const void *data, size_t size, wick_value tensor_table,
                               wick_value *out) {
    WK_CHECK(wk_expect_array(cx, data, size, "byte"));
    if (!wk_is_none(tensor_table))
        WK_CHECK(wk_expect_kind(cx, tensor_table, WICK_LIST, "a list as the table of tensors"));
    wk_blob *blob;
    wk_source source;
    WK_CHECK(wk_blob_borrow(cx, data ? data : "", size, &blob));
    WK_CHECK(wk_source_of_blob(cx, blob, &source));
    return load_and_close(cx, &source, tensor_table, out);
}

wick_status wick_values_load_memory(wick_ctx *cx, const void *data, size_t size,
                                    wick_value tensor_table, wick_value *out) {
    WK_ENTRY(cx, load_memory(cx, data, size, tensor_table, out));
}

wick_status wick_values_find(wick_ctx *cx, wick_value value, const char *name, wick_value *out) {
    wick_value found;
    WK_CHECK(wk_expect_pointer(cx, name, "a name"));
    WK_CHECK(wk_tree_find(cx, value, name, &found));
    const wk_tensor *tensor = wk_tensor_in(found);
    *out = wk_retain(tensor ? wk_value_of(tensor) : found);
    return WICK_OK;
}
