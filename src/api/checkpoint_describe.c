/* wick.h: what a file of values holds. */
#include "api/checkpoint.h"
#include "api/entry.h"
#include "api/model.h"
#include "format/elements.h"
#include "format/pickle_codes.h"
#include "format/sparse.h"
#include "format/tree.h"
#include "value/report.h"
#include "value/repr.h"

/* Beyond these, a container's children are only counted, unless they hold tensors. */
enum { ITEMS_SHOWN = 8, ENTRIES_SHOWN = 100, LONGEST_VALUE = 60 };

typedef struct survey {
    wk_text path;
    wick_value tensors;  /* list of dicts */
    wick_value seen;     /* dict from the address of a shared container to its first name */
    wick_value storages; /* dict from a storage to the name of its first tensor */
    int64_t elements, bytes, stored_bytes;
} survey;

/* A temporary string of the path from `start` on. */
static wick_status path_string(wick_ctx *cx, const survey *s, size_t start, wick_value *out) {
    WK_CHECK(wk_string_new(cx, wk_text_string(&s->path) + start, s->path.length - start, out));
    return wk_temporary(cx, *out);
}

/* A temporary dict that starts with the path from `start` on. */
static wick_status new_node(wick_ctx *cx, const survey *s, size_t start, wick_value *out) {
    wick_value name;
    WK_CHECK(path_string(cx, s, start, &name));
    WK_CHECK(wk_report_new(cx, WICK_DICT, out));
    return wk_dict_put(cx, *out, "name", wk_retain(name));
}

/* Notes the present path as the first user of `key`, or else names that user in the node. */
static wick_status note_first(wick_ctx *cx, survey *s, wick_value users, wick_value key,
                              wick_value node, const char *label, bool *is_first) {
    const wick_value *first = wk_dict_find(users, key);
    wick_value name;
    *is_first = !first;
    if (first) return wk_dict_put(cx, node, label, wk_retain(*first));
    WK_CHECK(path_string(cx, s, 0, &name));
    return wk_dict_set(cx, users, key, name);
}

/* ---- Tensors ---- */

static wick_status count_tensor(wick_ctx *cx, survey *s, const wk_tensor *tensor, wick_value facts,
                                int64_t *bytes) {
    bool is_first;
    WK_CHECK(note_first(cx, s, s->storages, wk_value_of(tensor->storage), facts, "shares_with",
                        &is_first));
    if (is_first) wk_add_saturating(&s->stored_bytes, (int64_t)tensor->storage->size);
    wk_add_saturating(bytes, wk_elements_size(tensor, tensor->dtype));
    return WICK_OK;
}

/* `sparse` is NULL for a dense tensor; otherwise `tensor` is its values. */
static wick_status add_tensor(wick_ctx *cx, survey *s, const wk_tensor *tensor,
                              const wk_sparse *sparse, wick_value node) {
    wick_value facts, sizes;
    int64_t bytes = 0;
    WK_CHECK(new_node(cx, s, 0, &facts));
    WK_CHECK(wk_report_put_text(cx, facts, "dtype", wk_dtype_name(tensor->dtype)));
    WK_CHECK(sparse ? wk_list_new(cx, wk_count(sparse->sizes), wk_items(sparse->sizes), &sizes)
                    : wk_int_list_new(cx, (size_t)tensor->rank, tensor->sizes, &sizes));
    WK_CHECK(wk_dict_put(cx, facts, "sizes", sizes));
    WK_CHECK(count_tensor(cx, s, tensor, facts, &bytes));
    for (int i = 0; sparse && i < sparse->layout; i++)
        WK_CHECK(count_tensor(cx, s, sparse->indices[i], facts, &bytes));
    WK_CHECK(wk_dict_put(cx, facts, "bytes", wk_int(bytes)));
    if (sparse)
        WK_CHECK(wk_report_put_text(cx, facts, "layout", wk_sparse_layout_name(sparse->layout)));
    wk_add_saturating(&s->elements, tensor->numel);
    wk_add_saturating(&s->bytes, bytes);
    WK_CHECK(wk_report_put_text(cx, node, "type",
                                tensor->cell.flags & WK_PARAMETER ? "Parameter" : "Tensor"));
    WK_CHECK(wk_dict_put(cx, node, "tensor", wk_int((int64_t)wk_count(s->tensors))));
    return wk_list_append(cx, s->tensors, facts);
}

/* ---- The tree ---- */

static bool is_list_of_numbers(wick_value value) {
    if (value.tag != WICK_LIST && value.tag != WICK_TUPLE) return false;
    for (size_t i = 0; i < wk_count(value); i++)
        if (!wk_is_number(wk_items(value)[i]) && !wk_is_none(wk_items(value)[i])) return false;
    return true;
}

static bool may_hold_tensors(wick_value value) {
    return value.tag == WICK_TENSOR || (wk_is_seq(value) && !is_list_of_numbers(value));
}

static wick_status describe_value(wick_ctx *cx, survey *s, wick_value value, int depth,
                                  wick_value node);

static wick_status add_children(wick_ctx *cx, survey *s, wick_value parent, int depth,
                                wick_value node) {
    wick_value children;
    WK_CHECK(wk_report_put_empty(cx, node, "children", WICK_LIST, &children));
    size_t shown =
        parent.tag == WICK_LIST || parent.tag == WICK_TUPLE ? ITEMS_SHOWN : ENTRIES_SHOWN;
    size_t length = s->path.length, mark = wk_temporaries_mark(cx);
    for (size_t i = 0, count = wk_child_count(parent); i < count; i++) {
        wk_child child = wk_child_at(parent, i);
        if (i >= shown && !may_hold_tensors(child.value)) continue;
        size_t tensors = wk_count(s->tensors);
        wick_value child_node;
        WK_CHECK(wk_path_add(cx, &s->path, !depth, child));
        WK_CHECK(new_node(cx, s, length + (depth > 0), &child_node));
        WK_CHECK(describe_value(cx, s, child.value, depth + 1, child_node));
        if (i < shown || wk_count(s->tensors) > tensors)
            WK_CHECK(wk_list_append(cx, children, child_node));
        wk_path_cut(&s->path, length);
        wk_temporaries_release(cx, mark);
    }
    return WICK_OK;
}

static wick_status add_container(wick_ctx *cx, survey *s, wick_value value, int depth,
                                 wick_value node) {
    bool is_first = true;
    WK_CHECK(wk_dict_put(cx, node, "length", wk_int((int64_t)wk_child_count(value))));
    if (wk_as_cell(value)->references > 1)
        WK_CHECK(note_first(cx, s, s->seen, wk_int(value.as.i), node, "same_as", &is_first));
    if (!is_first) return WICK_OK;
    WK_CHECK(wk_descend(cx, "the values"));
    wick_status st = add_children(cx, s, value, depth, node);
    wk_ascend(cx);
    return st;
}

/* A record that is nothing but a call with simple arguments, as a set or a date is. */
static bool is_simple_call(wick_value value) {
    if (value.tag != WICK_RECORD || wk_child_count(value) != 1) return false;
    wick_value arguments = wk_items(value)[WK_RECORD_ARGUMENTS];
    if (arguments.tag != WICK_TUPLE || !wk_count(arguments) || wk_count(arguments) > ITEMS_SHOWN)
        return false;
    for (size_t i = 0; i < wk_count(arguments); i++) {
        wick_value argument = wk_items(arguments)[i];
        if (argument.tag >= WICK_TENSOR && !is_list_of_numbers(argument)) return false;
    }
    return true;
}

static wick_status describe_value(wick_ctx *cx, survey *s, wick_value value, int depth,
                                  wick_value node) {
    const wk_tensor *tensor = wk_tensor_in(value);
    wk_sparse sparse;
    if (tensor) return add_tensor(cx, s, tensor, NULL, node);
    if (wk_sparse_parts(value, &sparse)) return add_tensor(cx, s, sparse.values, &sparse, node);
    bool ordered = value.tag == WICK_DICT && wk_as_cell(value)->flags & WK_DICT_ORDERED;
    WK_CHECK(wk_report_put_text(cx, node, "type", ordered ? "OrderedDict" : wk_kind_name(value)));
    bool is_call = is_simple_call(value), is_list = is_list_of_numbers(value);
    if (wk_child_count(value) && !is_call && !is_list)
        return add_container(cx, s, value, depth, node);
    if (is_list) WK_CHECK(wk_dict_put(cx, node, "length", wk_int((int64_t)wk_count(value))));
    wk_text text = {0};
    if (is_call) wk_text_puts(cx, &text, wk_record_name(value));
    wk_text_repr(cx, &text, is_call ? wk_items(value)[WK_RECORD_ARGUMENTS] : value, LONGEST_VALUE);
    return wk_report_put_built(cx, node, "value", &text);
}

/* ---- The whole ---- */

static wick_status put_totals(wick_ctx *cx, const survey *s, wick_value report) {
    wick_value totals;
    WK_CHECK(wk_report_put_empty(cx, report, "totals", WICK_DICT, &totals));
    WK_CHECK(wk_dict_put(cx, totals, "tensors", wk_int((int64_t)wk_count(s->tensors))));
    WK_CHECK(wk_dict_put(cx, totals, "elements", wk_int(s->elements)));
    WK_CHECK(wk_dict_put(cx, totals, "bytes", wk_int(s->bytes)));
    return wk_dict_put(cx, totals, "stored_bytes", wk_int(s->stored_bytes));
}

static wick_status put_foreign_globals(wick_ctx *cx, wick_value globals, wick_value report) {
    wick_value foreign;
    WK_CHECK(wk_report_put_empty(cx, report, "foreign_globals", WICK_LIST, &foreign));
    for (size_t i = 0; i < wk_dict_count(globals); i++) {
        wick_value name = wk_dict_key(globals, i);
        if (!wk_global_is_plain_data(wk_as_string(name)->bytes))
            WK_CHECK(wk_list_append(cx, foreign, name));
    }
    return WICK_OK;
}

static wick_status put_values(wick_ctx *cx, wk_source *source, survey *s, wick_value report) {
    wk_unpickling options = {.skip_elements = true};
    wick_value value, tree;
    WK_CHECK(wk_report_new(cx, WICK_DICT, &options.globals));
    WK_CHECK(wk_values_read(cx, source, &options, true, &value));
    WK_CHECK(wk_temporary(cx, value));
    WK_CHECK(wk_report_new(cx, WICK_DICT, &s->seen));
    WK_CHECK(wk_report_new(cx, WICK_DICT, &s->storages));
    WK_CHECK(new_node(cx, s, 0, &tree));
    WK_CHECK(wk_dict_put(cx, report, "tree", wk_retain(tree)));
    WK_CHECK(wk_report_put_empty(cx, report, "tensors", WICK_LIST, &s->tensors));
    WK_CHECK(describe_value(cx, s, value, 0, tree));
    WK_CHECK(put_totals(cx, s, report));
    return put_foreign_globals(cx, options.globals, report);
}

static wick_status put_model(wick_ctx *cx, wk_source *source, wick_value report) {
    wick_value model;
    WK_CHECK(wk_model_load(cx, source, &model));
    return wk_dict_put(cx, report, "model", model);
}

static wick_status describe_source(wick_ctx *cx, wk_source *source, survey *s, wick_value *out) {
    wick_value report;
    WK_CHECK(wk_report_new(cx, WICK_DICT, &report));
    WK_CHECK(wk_report_put_text(cx, report, "format", wk_format_name(source->format)));
    WK_CHECK(wk_format_is_model(source->format) ? put_model(cx, source, report)
                                                : put_values(cx, source, s, report));
    *out = wk_retain(report);
    return WICK_OK;
}

static wick_status describe(wick_ctx *cx, const char *path, wick_value *out) {
    wk_source source;
    survey s = {0};
    WK_CHECK(wk_source_open(cx, path, &source));
    wick_status st = describe_source(cx, &source, &s, out);
    wk_text_free(cx, &s.path);
    wk_source_close(cx, &source);
    return st;
}

wick_status wick_values_describe(wick_ctx *cx, const char *path, wick_value *out) {
    WK_ENTRY(cx, wk_about_file(cx, path, describe(cx, path, out)));
}
