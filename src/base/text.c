#include "base/text.h"

#include <math.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "base/platform.h"
#include "base/vector.h"

static bool make_room(wick_ctx *cx, wk_text *text, size_t added) {
    size_t needed;
    if (!wk_checked_add(text->length + 1, added, &needed)) needed = SIZE_MAX;
    if (!text->status && needed > text->capacity)
        text->status = wk_grow(cx, &text->bytes, &text->capacity, needed, 1);
    return !text->status;
}

void wk_text_add(wick_ctx *cx, wk_text *text, const void *bytes, size_t length) {
    if (!make_room(cx, text, length)) return;
    if (length) memcpy(text->bytes + text->length, bytes, length);
    text->length += length;
    text->bytes[text->length] = '\0';
}

void wk_text_puts(wick_ctx *cx, wk_text *text, const char *string) {
    wk_text_add(cx, text, string, strlen(string));
}

void wk_text_printf(wick_ctx *cx, wk_text *text, const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    int length = vsnprintf(NULL, 0, format, arguments);
    va_end(arguments);
    if (length < 0 || !make_room(cx, text, (size_t)length)) return;
    va_start(arguments, format);
    vsnprintf(text->bytes + text->length, (size_t)length + 1, format, arguments);
    va_end(arguments);
    text->length += (size_t)length;
}

void wk_text_double(wick_ctx *cx, wk_text *text, double value) {
    if (!isfinite(value)) {
        wk_text_puts(cx, text, isnan(value) ? "nan" : value < 0 ? "-inf" : "inf");
        return;
    }
    char digits[48];
    int decimals = -1;
    double read_back;
    do {
        size_t length = wk_format_double(digits, sizeof digits, 'e', ++decimals, value);
        wk_parse_double(digits, length, &read_back);
    } while (read_back != value && decimals < 16);
    int exponent = (int)strtol(strchr(digits, 'e') + 1, NULL, 10);
    if (exponent >= -4 && exponent < 16)
        wk_format_double(digits, sizeof digits, 'f', WK_MAX(decimals - exponent, 1), value);
    wk_text_puts(cx, text, digits);
}

void wk_text_quoted(wick_ctx *cx, wk_text *text, const char *bytes, size_t length) {
    wk_text_puts(cx, text, "\"");
    for (size_t i = 0; i < length; i++) {
        unsigned char byte = (unsigned char)bytes[i];
        if (byte == '"' || byte == '\\')
            wk_text_printf(cx, text, "\\%c", byte);
        else if (byte == '\n')
            wk_text_puts(cx, text, "\\n");
        else if (byte < ' ' || byte == 0x7f)
            wk_text_printf(cx, text, "\\x%02x", byte);
        else
            wk_text_add(cx, text, &byte, 1);
    }
    wk_text_puts(cx, text, "\"");
}

void wk_text_free(wick_ctx *cx, wk_text *text) {
    wk_free(cx, text->bytes, text->capacity);
    *text = (wk_text){0};
}
