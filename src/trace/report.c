/* The needs as a dict, and as YAML in the layout that PyTorch's selective builds read. */
#include <string.h>

#include "format/bytes.h"
#include "trace/needs.h"
#include "value/dtype.h"
#include "value/report.h"

/* ---- The dict ---- */

static const char *text_at(wick_value list, size_t at) {
    return wk_as_string(wk_items(list)[at])->bytes;
}

static const wk_needed_op *operator_at(const wk_needs *needs, wick_value names, size_t at) {
    return wk_map_get(&needs->by_name, text_at(names, at), strlen(text_at(names, at)));
}

static wick_status sort_operators(wick_ctx *cx, const wk_needs *needs, wick_value *names) {
    WK_CHECK(wk_report_new(cx, WICK_LIST, names));
    for (const wk_needed_op *entry = needs->operators; entry; entry = entry->next)
        WK_CHECK(wk_report_add_text(cx, *names, entry->name));
    wk_report_sort(*names);
    return WICK_OK;
}

static bool is_unreached(const wk_needed_op *entry) { return entry->is_root && !entry->ran; }

static wick_status put_dtypes(wick_ctx *cx, wick_value kernels, const wk_needed_op *entry) {
    wick_value list;
    if (!entry->op || !wk_handles_tensors(entry->op) || !entry->dtypes) return WICK_OK;
    WK_CHECK(wk_report_put_empty(cx, kernels, entry->name, WICK_LIST, &list));
    for (size_t dtype = 0; dtype < WK_DTYPE_COUNT; dtype++)
        if (wk_scalar_types[dtype] && entry->dtypes >> dtype & 1)
            WK_CHECK(wk_report_add_text(cx, list, wk_scalar_types[dtype]));
    return WICK_OK;
}

static wick_status put_operators(wick_ctx *cx, const wk_needs *needs, wick_value names,
                                 wick_value report) {
    wick_value roots, traced, unreached, kernels;
    WK_CHECK(wk_report_put_empty(cx, report, "root_operators", WICK_LIST, &roots));
    WK_CHECK(wk_report_put_empty(cx, report, "traced_operators", WICK_LIST, &traced));
    WK_CHECK(wk_report_put_empty(cx, report, "unreached_operators", WICK_LIST, &unreached));
    WK_CHECK(wk_report_put_empty(cx, report, "kernel_dtypes", WICK_DICT, &kernels));
    for (size_t i = 0; i < wk_count(names); i++) {
        const wk_needed_op *entry = operator_at(needs, names, i);
        if (entry->is_root) WK_CHECK(wk_list_append(cx, roots, wk_items(names)[i]));
        if (entry->ran || entry->is_brought_in)
            WK_CHECK(wk_list_append(cx, traced, wk_items(names)[i]));
        if (is_unreached(entry)) WK_CHECK(wk_list_append(cx, unreached, wk_items(names)[i]));
        WK_CHECK(put_dtypes(cx, kernels, entry));
    }
    return WICK_OK;
}

static wick_status put_set(wick_ctx *cx, wick_value report, const char *key, wick_value set) {
    wick_value list;
    WK_CHECK(wk_report_put_empty(cx, report, key, WICK_LIST, &list));
    for (size_t i = 0; i < wk_dict_count(set); i++)
        WK_CHECK(wk_list_append(cx, list, wk_dict_key(set, i)));
    wk_report_sort(list);
    return WICK_OK;
}

/* ---- YAML ---- */

/* Whether YAML reads it as that string without quotes. Its words, such as `null` and `false`, have
 * at most five letters. */
static bool is_plain(const char *name) {
    static const char letters[] = "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ_";
    size_t length = strlen(name);
    if (length <= strlen("false") || !strchr(letters, name[0]) || name[length - 1] == ':')
        return false;
    for (size_t i = 0; i < length; i++)
        if (!strchr(letters, name[i]) && !strchr("0123456789.:", name[i])) return false;
    return true;
}

/* The output is ASCII, since YAML forbids some characters and takes others for line breaks. A byte
 * that is no part of UTF-8 becomes the character of its number. */
static void add_name(wick_ctx *cx, wk_text *text, const char *name) {
    if (is_plain(name)) {
        wk_text_puts(cx, text, name);
        return;
    }
    wk_text_puts(cx, text, "\"");
    for (size_t left = strlen(name), size; left; name += size, left -= size) {
        uint32_t code;
        size = wk_utf8_decode(name, left, &code);
        if (!size || (code >= 0xd800 && code < 0xe000)) size = 1, code = (unsigned char)*name;
        if (code < ' ' || code > '~' || code == '"' || code == '\\')
            wk_text_printf(cx, text, code < 0x100 ? "\\x%02x" : "\\U%08x", (unsigned)code);
        else
            wk_text_add(cx, text, name, 1);
    }
    wk_text_puts(cx, text, "\"");
}

/* A key of more than 1024 characters needs the explicit form. */
static void add_key(wick_ctx *cx, wk_text *text, const char *name) {
    enum { LONGEST_IMPLICIT = 1024 / 4 - 2 }; /* a byte may become four characters */
    bool is_long = strlen(name) > LONGEST_IMPLICIT;
    wk_text_puts(cx, text, is_long ? "  ? " : "  ");
    add_name(cx, text, name);
    wk_text_puts(cx, text, is_long ? "\n  :" : ":");
}

static const char *truth(bool value) { return value ? "true" : "false"; }

static void add_operators(wick_ctx *cx, wk_text *text, const wk_needs *needs, wick_value names) {
    wk_text_printf(cx, text, "operators:%s\n", wk_count(names) ? "" : " {}");
    for (size_t i = 0; i < wk_count(names); i++) {
        const wk_needed_op *entry = operator_at(needs, names, i);
        add_key(cx, text, entry->name);
        wk_text_printf(cx, text,
                       "%s\n    is_used_for_training: %s\n    is_root_operator: %s\n"
                       "    include_all_overloads: false\n%s",
                       is_unreached(entry) ? "  # no input reached it" : "",
                       truth(entry->for_training), truth(entry->is_root),
                       entry->op ? "" : "    debug_info: [not in wick]\n");
    }
}

static void add_kernels(wick_ctx *cx, wk_text *text, wick_value kernels) {
    wk_text_printf(cx, text, "kernel_metadata:%s\n", wk_count(kernels) ? "" : " {}");
    for (size_t k = 0; k < wk_dict_count(kernels); k++) {
        wick_value dtypes = wk_dict_value(kernels, k);
        add_key(cx, text, wk_as_string(wk_dict_key(kernels, k))->bytes);
        for (size_t i = 0; i < wk_count(dtypes); i++)
            wk_text_printf(cx, text, "%s%s", i ? ", " : " [", text_at(dtypes, i));
        wk_text_puts(cx, text, "]\n");
    }
}

static void add_list(wick_ctx *cx, wk_text *text, wick_value report, const char *key) {
    wick_value names = wk_field(report, key);
    wk_text_printf(cx, text, "%s:%s\n", key, wk_count(names) ? "" : " []");
    for (size_t i = 0; i < wk_count(names); i++) {
        wk_text_puts(cx, text, "- ");
        add_name(cx, text, text_at(names, i));
        wk_text_puts(cx, text, "\n");
    }
}

/* PyTorch refuses keys that it doesn't know, so the back ends are a comment. */
static wick_status put_yaml(wick_ctx *cx, const wk_needs *needs, wick_value names,
                            wick_value report) {
    wk_text text = {0};
    wick_value backends = wk_field(report, "backends");
    wk_text_puts(cx, &text, "# Written by `wick trace`, for `cmake -DWICK_SELECT=THIS_FILE`.\n");
    for (size_t i = 0; i < wk_count(backends); i++)
        wk_text_printf(cx, &text, "# Back end: %s\n", text_at(backends, i));
    if (!needs->input_count) wk_text_puts(cx, &text, "# No inputs ran, so every dtype is kept.\n");
    wk_text_printf(cx, &text, "include_all_non_op_selectives: %s\n", truth(!needs->input_count));
    add_list(cx, &text, report, "build_features");
    add_operators(cx, &text, needs, names);
    add_kernels(cx, &text, wk_field(report, "kernel_dtypes"));
    add_list(cx, &text, report, "custom_classes");
    return wk_report_put_built(cx, report, "yaml", &text);
}

wick_status wk_needs_report(wick_ctx *cx, const wk_needs *needs, wick_value *out) {
    wick_value names;
    WK_CHECK(sort_operators(cx, needs, &names));
    WK_CHECK(wk_report_new(cx, WICK_DICT, out));
    WK_CHECK(put_operators(cx, needs, names, *out));
    WK_CHECK(put_set(cx, *out, "missing_operators", needs->missing));
    WK_CHECK(put_set(cx, *out, "custom_classes", needs->classes));
    WK_CHECK(put_set(cx, *out, "build_features", needs->features));
    WK_CHECK(put_set(cx, *out, "backends", needs->backends));
    WK_CHECK(wk_dict_put(cx, *out, "inputs", wk_int(needs->input_count)));
    return put_yaml(cx, needs, names, *out);
}
