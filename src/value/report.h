/* Builds a report out of dicts, lists and strings. Each container is put into its parent while
 * still empty, so the outermost one owns everything at every moment, and a failure needs no
 * clean-up. */
#ifndef WK_REPORT_H
#define WK_REPORT_H

#include "value/sequence.h"

/* An empty list or dict, as a temporary. */
wick_status wk_report_new(wick_ctx *cx, wick_kind kind, wick_value *out);

/* Both give the parent an empty container. `*out` is borrowed from the parent. */
wick_status wk_report_put_empty(wick_ctx *cx, wick_value dict, const char *key, wick_kind kind,
                                wick_value *out);
wick_status wk_report_add_dict(wick_ctx *cx, wick_value list, wick_value *out);

wick_status wk_report_put_text(wick_ctx *cx, wick_value dict, const char *key, const char *text);
/* Frees the text. */
wick_status wk_report_put_built(wick_ctx *cx, wick_value dict, const char *key, wk_text *text);
wick_status wk_report_add_text(wick_ctx *cx, wick_value list, const char *text);

/* Borrowed; None if `dict` is no dict or lacks the key. */
wick_value wk_field(wick_value dict, const char *key);

/* The list holds strings only. */
void wk_report_sort(wick_value list);

#endif
