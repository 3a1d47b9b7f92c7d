#include "format/bytes.h"

size_t wk_utf8_decode(const void *bytes, size_t size, uint32_t *code) {
    static const uint32_t least[] = {0, 0x80, 0x800, 0x10000};
    const unsigned char *at = bytes;
    *code = at[0];
    if (*code < 0x80) return 1;
    size_t following = *code < 0xe0 ? 1 : *code < 0xf0 ? 2 : 3;
    if (*code < 0xc0 || *code > 0xf4 || size <= following) return 0;
    *code &= 0x3fu >> following;
    for (size_t i = 1; i <= following; i++) {
        if ((at[i] & 0xc0) != 0x80) return 0;
        *code = *code << 6 | (at[i] & 0x3f);
    }
    return *code < least[following] || *code > 0x10ffff ? 0 : 1 + following;
}

bool wk_is_utf8(const void *bytes, size_t size) {
    uint32_t code;
    for (size_t at = 0, length; at < size; at += length)
        if (!(length = wk_utf8_decode((const char *)bytes + at, size - at, &code))) return false;
    return true;
}
