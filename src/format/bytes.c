#include "format/bytes.h"

bool wk_is_utf8(const void *bytes, size_t size) {
    static const uint32_t least[] = {0, 0x80, 0x800, 0x10000};
    const unsigned char *at = bytes, *end = at + size;
    while (at < end) {
        unsigned lead = *at++;
        if (lead < 0x80) continue;
        if (lead < 0xc0 || lead > 0xf4) return false;
        int following = lead < 0xe0 ? 1 : lead < 0xf0 ? 2 : 3;
        if (end - at < following) return false;
        uint32_t code = lead & (0x3fu >> following);
        for (int i = 0; i < following; i++, at++) {
            if ((*at & 0xc0) != 0x80) return false;
            code = code << 6 | (*at & 0x3f);
        }
        if (code < least[following] || code > 0x10ffff) return false;
    }
    return true;
}
