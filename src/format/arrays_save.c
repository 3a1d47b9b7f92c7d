/* Flattens any value into named arrays, and tells what that loses. */
#include <inttypes.h>

#include "format/arrays.h"
#include "format/bytes.h"
#include "format/elements.h"
#include "format/sparse.h"
#include "format/tree.h"

enum { NAMES_IN_ERROR = 20 };

typedef struct flattening {
    const wk_array_format *format;
    wk_text path;
    wick_value arrays;   /* dict from name to tensor */
    wick_value left_out; /* list of strings such as "'epoch' (int)" */
    wick_value notes;    /* list of strings about what is kept in another form */
    wick_value users;    /* dict from a storage to the name of its first tensor */
    wick_value metadata; /* borrowed */
    int64_t stored_size, written_size;
    bool nested, had_gradients;
} flattening;

static wick_status add_line(wick_ctx *cx, wick_value list, wk_text *text) {
    wick_value line;
    WK_CHECK(wk_string_from_text(cx, text, &line));
    return wk_list_append_owned(cx, list, line);
}

/* Adds "'NAME' TEXT" to a list, for the value at the present path. */
#define TELL(f, list, ...)                                                                         \
    do {                                                                                           \
        wk_text line = {0};                                                                        \
        wk_text_printf(cx, &line, (f)->path.length ? "'%.1000s' " : "the value%s ",                \
                       wk_text_string(&(f)->path));                                                \
        wk_text_printf(cx, &line, __VA_ARGS__);                                                    \
        WK_CHECK(add_line(cx, (f)->list, &line));                                                  \
    } while (0)

static wick_status leave_out(wick_ctx *cx, flattening *f, const char *what) {
    TELL(f, left_out, "(%.200s)", what);
    return WICK_OK;
}

static bool can_be_named(const flattening *f) {
    const char *name = wk_text_string(&f->path);
    return f->format->holds_one ||
           (strlen(name) == f->path.length && wk_is_utf8(name, f->path.length) &&
            !(f->format->holds_metadata && strcmp(name, WK_METADATA_KEY) == 0));
}

static wick_status note_storage(wick_ctx *cx, flattening *f, const wk_tensor *tensor,
                                wick_value name) {
    wick_value storage = wk_value_of(tensor->storage);
    const wick_value *first = wk_dict_find(f->users, storage);
    if (!first) {
        wk_add_saturating(&f->stored_size, 4 * (int64_t)tensor->storage->size); /* may be widened */
        return wk_dict_set(cx, f->users, storage, name);
    }
    if (tensor->numel)
        TELL(f, notes, "no longer shares memory with '%.1000s'", wk_as_string(*first)->bytes);
    return WICK_OK;
}

static wick_status keep_tensor(wick_ctx *cx, flattening *f, const wk_tensor *tensor) {
    wick_dtype dtype;
    if (!f->format->dtype_for(tensor->dtype, &dtype)) {
        TELL(f, left_out, "(a tensor of %s)", wk_dtype_name(tensor->dtype));
        return WICK_OK;
    }
    if (!can_be_named(f)) return leave_out(cx, f, "a tensor whose name is not allowed");
    if (dtype != tensor->dtype)
        TELL(f, notes, "is widened from %s, which %s lacks, to %s", wk_dtype_name(tensor->dtype),
             f->format->name, wk_dtype_name(dtype));
    f->had_gradients |= (tensor->cell.flags & (WK_PARAMETER | WK_REQUIRES_GRAD)) != 0;
    wk_add_saturating(&f->written_size, wk_elements_size(tensor, dtype));
    wick_value name;
    WK_CHECK(f->path.bytes ? wk_string_new(cx, f->path.bytes, f->path.length, &name)
                           : wk_string_from(cx, "tensor", &name));
    WK_CHECK(wk_temporary(cx, name));
    WK_REQUIRE(!wk_dict_find(f->arrays, name), WICK_EVALUE,
               "two values would both be named '%s' in %s; rename one, or save to a .pt file",
               wk_as_string(name)->bytes, f->format->name);
    WK_CHECK(note_storage(cx, f, tensor, name));
    return wk_dict_set(cx, f->arrays, name, wk_value_of(tensor));
}

/* A number, or a list of numbers of one kind, as a tensor. NULL for anything else. */
static wick_status tensor_of_numbers(wick_ctx *cx, wick_value value, wk_tensor **out) {
    bool is_list = value.tag == WICK_LIST && wk_count(value);
    const wick_value *numbers = is_list ? wk_items(value) : &value;
    int64_t count = is_list ? (int64_t)wk_count(value) : 1;
    *out = NULL;
    for (int64_t i = 0; i < count; i++)
        if (!wk_is_number(numbers[i]) || numbers[i].tag != numbers[0].tag) return WICK_OK;
    WK_CHECK(wk_operand(cx, numbers[0], out));
    if (!is_list) return WICK_OK;
    wick_dtype dtype = (*out)->dtype;
    WK_CHECK(wk_empty(cx, dtype, 1, &count, out));
    for (int64_t i = 0; i < count; i++)
        wk_element_store((char *)wk_data(*out) + i * wk_dtype_size(dtype), dtype, numbers[i]);
    return WICK_OK;
}

static bool is_metadata(wick_value value) {
    if (value.tag != WICK_DICT) return false;
    for (size_t i = 0; i < wk_count(value); i++) {
        wick_value item = wk_items(value)[i];
        if (item.tag != WICK_STRING ||
            strlen(wk_as_string(item)->bytes) != wk_as_string(item)->length ||
            !wk_is_utf8(wk_as_string(item)->bytes, wk_as_string(item)->length))
            return false;
    }
    return true;
}

static bool take_metadata(flattening *f, bool is_root, wick_value key, wick_value value) {
    if (!is_root || !f->format->holds_metadata || !wk_is_none(f->metadata) ||
        !wk_string_is(key, WK_METADATA_KEY) || !is_metadata(value))
        return false;
    f->metadata = value;
    return true;
}

static wick_status note_attributes(wick_ctx *cx, flattening *f, wick_value value, bool is_root) {
    wick_value attributes = value.tag == WICK_DICT ? wk_as_seq(value)->extra : wk_none();
    for (size_t i = 0; attributes.tag == WICK_DICT && i < wk_dict_count(attributes); i++) {
        wick_value key = wk_dict_key(attributes, i);
        if (!take_metadata(f, is_root, key, wk_dict_value(attributes, i)))
            TELL(f, notes, "loses its attribute '%.200s'",
                 key.tag == WICK_STRING ? wk_as_string(key)->bytes : wk_kind_name(key));
    }
    return WICK_OK;
}

static wick_status flatten(wick_ctx *cx, flattening *f, wick_value value, int depth, bool numbers);

static wick_status flatten_children(wick_ctx *cx, flattening *f, wick_value parent, int depth,
                                    bool numbers) {
    size_t length = f->path.length, mark = wk_temporaries_mark(cx);
    for (size_t i = 0, count = wk_child_count(parent); i < count; i++) {
        wk_child child = wk_child_at(parent, i);
        if (take_metadata(f, !depth, child.key, child.value)) continue;
        WK_CHECK(wk_path_add(cx, &f->path, !depth, child));
        WK_CHECK(flatten(cx, f, child.value, depth + 1, numbers));
        wk_path_cut(&f->path, length);
        wk_temporaries_release(cx, mark);
    }
    return WICK_OK;
}

static wick_status flatten_container(wick_ctx *cx, flattening *f, wick_value value, int depth,
                                     bool numbers) {
    size_t kept = wk_count(f->arrays), left_out = wk_count(f->left_out), notes = wk_count(f->notes);
    bool is_plain = value.tag != WICK_RECORD && value.tag != WICK_OBJECT;
    WK_CHECK(note_attributes(cx, f, value, !depth));
    WK_CHECK(wk_descend(cx, "the values to save"));
    wick_status st = flatten_children(cx, f, value, depth, numbers && is_plain);
    wk_ascend(cx);
    WK_CHECK(st);
    if (wk_count(f->arrays) > kept || (!depth && value.tag == WICK_DICT)) {
        f->nested |= depth || value.tag != WICK_DICT;
        if (!is_plain) TELL(f, notes, "loses its class, %.200s", wk_kind_name(value));
        return WICK_OK;
    }
    /* Nothing of it is kept, so one name does for all. */
    WK_CHECK(wk_seq_resize(cx, f->left_out, left_out));
    WK_CHECK(wk_seq_resize(cx, f->notes, notes));
    return leave_out(cx, f, wk_kind_name(value));
}

static wick_status flatten(wick_ctx *cx, flattening *f, wick_value value, int depth, bool numbers) {
    wk_tensor *tensor = wk_tensor_in(value);
    wk_sparse sparse;
    if (tensor && value.tag == WICK_RECORD) TELL(f, notes, "loses its Python attributes");
    if (!tensor && numbers) WK_CHECK(tensor_of_numbers(cx, value, &tensor));
    if (tensor) return keep_tensor(cx, f, tensor);
    if (wk_sparse_parts(value, &sparse)) return leave_out(cx, f, "a sparse tensor");
    if (!wk_is_seq(value)) return leave_out(cx, f, wk_kind_name(value));
    return flatten_container(cx, f, value, depth, numbers);
}

static void append_names(wick_ctx *cx, wick_value names, size_t step) {
    size_t count = wk_count(names) / step;
    for (size_t i = 0; i < count && i < NAMES_IN_ERROR; i++)
        wk_message_append(cx, "%s%.300s", i ? ", " : "",
                          wk_as_string(wk_items(names)[i * step])->bytes);
    if (count > NAMES_IN_ERROR) wk_message_append(cx, " and %zu more", count - NAMES_IN_ERROR);
}

static wick_status check_fit(wick_ctx *cx, const flattening *f, bool partial) {
    const char *format = f->format->name;
    size_t count = wk_dict_count(f->arrays);
    if (wk_count(f->left_out) && (!partial || !count)) {
        wk_message_set(cx, "%s can't hold ", format);
        append_names(cx, f->left_out, 1);
        wk_message_append(cx, ". A .pt file holds everything");
        return WICK_EUNSUPPORTED;
    }
    if (f->format->holds_one && count != 1) {
        wk_message_set(cx, "%s holds one array, and there are %zu%s", format, count,
                       count ? ": " : "");
        append_names(cx, f->arrays, 2);
        wk_message_append(cx, ". Save to .npz or .pt instead");
        return WICK_EUNSUPPORTED;
    }
    if (f->written_size < INT64_MAX &&
        f->written_size - f->stored_size <= cx->options[WICK_MAX_INFLATED])
        return WICK_OK;
    return wk_past_limit(
        cx, WICK_MAX_INFLATED,
        "written out in full, tensors that repeat their elements would take %" PRId64
        " bytes, more than %" PRId64 ". Save to .pt instead",
        f->written_size, cx->options[WICK_MAX_INFLATED]);
}

static void warn(wick_ctx *cx, const flattening *f) {
    const char *format = f->format->name;
    for (size_t i = 0; i < wk_count(f->left_out); i++)
        wk_warnf(cx, "%s is left out: %s can't hold it",
                 wk_as_string(wk_items(f->left_out)[i])->bytes, format);
    for (size_t i = 0; i < wk_count(f->notes); i++)
        wk_warnf(cx, "%s", wk_as_string(wk_items(f->notes)[i])->bytes);
    if (f->had_gradients) wk_warnf(cx, "%s doesn't record nn.Parameter or requires_grad", format);
    if (f->format->holds_one && *wk_as_string(wk_dict_key(f->arrays, 0))->bytes && f->path.bytes)
        wk_warnf(cx, "%s doesn't record the name '%s'", format,
                 wk_as_string(wk_dict_key(f->arrays, 0))->bytes);
    else if (f->nested)
        wk_warnf(cx, "%s has no lists or nesting, so keys and indices are joined into dotted names",
                 format);
}

wick_status wk_arrays_save(wick_ctx *cx, const wk_array_format *format, wick_value value,
                           bool partial, wk_sink sink) {
    wick_status st = WICK_OK;
    flattening f = {format};
    size_t mark = wk_temporaries_mark(cx);
    WK_TRY(wk_dict_new(cx, &f.arrays));
    WK_TRY(wk_dict_new(cx, &f.users));
    WK_TRY(wk_list_new(cx, 0, NULL, &f.left_out));
    WK_TRY(wk_list_new(cx, 0, NULL, &f.notes));
    WK_TRY(wk_tree_check_sharing(cx, value, UINT32_MAX));
    WK_TRY(flatten(cx, &f, value, 0, format->holds_numbers));
    WK_TRY(check_fit(cx, &f, partial));
    warn(cx, &f);
    wk_sink_expect(sink, (uint64_t)f.written_size);
    WK_TRY(format->write(cx, f.arrays, f.metadata, sink));
done:
    wk_temporaries_release(cx, mark);
    wk_text_free(cx, &f.path);
    wk_release(cx, f.notes);
    wk_release(cx, f.left_out);
    wk_release(cx, f.users);
    wk_release(cx, f.arrays);
    return st;
}
