/* Little-endian numbers at any address. */
#ifndef WK_BYTES_H
#define WK_BYTES_H

#include <string.h>

#include "base/text.h"

_Static_assert(__BYTE_ORDER__ == __ORDER_LITTLE_ENDIAN__, "tensors are used as files hold them");

/* `width` is at most 8. */
static inline uint64_t wk_little_endian(const void *bytes, size_t width) {
    uint64_t number = 0;
    memcpy(&number, bytes, width);
    return number;
}

static inline void wk_text_little_endian(wick_ctx *cx, wk_text *text, uint64_t number,
                                         size_t width) {
    wk_text_add(cx, text, &number, width);
}

static inline bool wk_starts_with(const void *bytes, size_t size, const char *prefix) {
    return size >= strlen(prefix) && memcmp(bytes, prefix, strlen(prefix)) == 0;
}

/* What follows the prefix, or NULL if the text doesn't start with it. */
static inline const char *wk_after_prefix(const char *text, const char *prefix) {
    return strncmp(text, prefix, strlen(prefix)) == 0 ? text + strlen(prefix) : NULL;
}

static inline bool wk_ends_with(const char *name, const char *suffix) {
    size_t length = strlen(name), suffix_length = strlen(suffix);
    return length >= suffix_length && strcmp(name + length - suffix_length, suffix) == 0;
}

/* As Python's pickles define it: surrogates are allowed. */
bool wk_is_utf8(const void *bytes, size_t size);
/* The length of the first character of some bytes, or 0 if that is not UTF-8. */
size_t wk_utf8_decode(const void *bytes, size_t size, uint32_t *code);

#endif
