/* Text, or any bytes, built piece by piece in the context's pool. */
#ifndef WK_TEXT_H
#define WK_TEXT_H

#include "base/status.h"

/* All zeros is empty. After a failure additions do nothing, so check `status` once, at the end. */
typedef struct wk_text {
    char *bytes;
    size_t length, capacity;
    wick_status status;
} wk_text;

void wk_text_add(wick_ctx *cx, wk_text *text, const void *bytes, size_t length);
void wk_text_puts(wick_ctx *cx, wk_text *text, const char *string);
/* Not for floating-point numbers, which follow the locale here: see wk_format_double. */
void wk_text_printf(wick_ctx *cx, wk_text *text, const char *format, ...) WK_PRINTF(3);
/* As Python's repr: the fewest digits that read back the same, such as 0.1, 2.0, 1e-07 or nan. */
void wk_text_double(wick_ctx *cx, wk_text *text, double value);
/* In double quotes, with quotes, backslashes and control characters escaped. */
void wk_text_quoted(wick_ctx *cx, wk_text *text, const char *bytes, size_t length);

/* What has been added so far, with a terminating NUL. */
static inline const char *wk_text_string(const wk_text *text) {
    return text->bytes ? text->bytes : "";
}
void wk_text_free(wick_ctx *cx, wk_text *text);

#endif
