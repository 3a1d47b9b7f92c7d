#include "value/report.h"

#include <stdlib.h>
#include <string.h>

wick_status wk_report_new(wick_ctx *cx, wick_kind kind, wick_value *out) {
    WK_CHECK(wk_seq_new(cx, kind, 0, NULL, out));
    return wk_temporary(cx, *out);
}

wick_status wk_report_put_empty(wick_ctx *cx, wick_value dict, const char *key, wick_kind kind,
                                wick_value *out) {
    WK_CHECK(wk_seq_new(cx, kind, 0, NULL, out));
    return wk_dict_put(cx, dict, key, *out);
}

wick_status wk_report_add_dict(wick_ctx *cx, wick_value list, wick_value *out) {
    WK_CHECK(wk_dict_new(cx, out));
    return wk_list_append_owned(cx, list, *out);
}

wick_status wk_report_put_text(wick_ctx *cx, wick_value dict, const char *key, const char *text) {
    wick_value string;
    WK_CHECK(wk_string_from(cx, text, &string));
    return wk_dict_put(cx, dict, key, string);
}

wick_status wk_report_put_built(wick_ctx *cx, wick_value dict, const char *key, wk_text *text) {
    wick_value string;
    WK_CHECK(wk_string_from_text(cx, text, &string));
    return wk_dict_put(cx, dict, key, string);
}

wick_status wk_report_add_text(wick_ctx *cx, wick_value list, const char *text) {
    wick_value string;
    WK_CHECK(wk_string_from(cx, text, &string));
    return wk_list_append_owned(cx, list, string);
}

wick_value wk_field(wick_value dict, const char *key) {
    const wick_value *found =
        dict.tag == WICK_DICT ? wk_dict_find_text(dict, key, strlen(key)) : NULL;
    return found ? *found : wk_none();
}

static int compare_strings(const void *a, const void *b) {
    return strcmp(wk_as_string(*(const wick_value *)a)->bytes,
                  wk_as_string(*(const wick_value *)b)->bytes);
}

void wk_report_sort(wick_value list) {
    qsort(wk_items(list), wk_count(list), sizeof(wick_value), compare_strings);
}
