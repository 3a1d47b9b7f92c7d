#include "mobile/release.h"

#include <stdlib.h>
#include <string.h>

const wk_pytorch_facts wk_pytorches[WK_PYTORCH_COUNT] = {
    {"1.8", 1, 8, 4, 5},    {"1.9", 1, 9, 5, 6},    {"1.10", 1, 10, 7, 6}, {"1.11", 1, 11, 8, 9},
    {"1.12", 1, 12, 8, 10}, {"1.13", 1, 13, 9, 10}, {"2.4", 2, 4, 9, 10},  {"2.14", 2, 14, 9, 10},
};

/* Reads a number of one to three digits. */
static bool read_part(const char **at, long *out) {
    size_t digits = strspn(*at, "0123456789");
    if (digits < 1 || digits > 3) return false;
    *out = strtol(*at, NULL, 10);
    *at += digits;
    return true;
}

wick_status wk_pytorch_named(wick_ctx *cx, const char *name, wk_pytorch *out) {
    const char *at = name;
    long major, minor;
    WK_REQUIRE(read_part(&at, &major) && *at++ == '.' && read_part(&at, &minor) &&
                   (!*at || *at == '.'),
               WICK_EVALUE, "'%s' is not a PyTorch release; name one as in 1.10 or 2.4", name);
    for (int i = WK_PYTORCH_NEWEST; i >= 0; i--) {
        const wk_pytorch_facts *known = &wk_pytorches[i];
        if (major < known->major || (major == known->major && minor < known->minor)) continue;
        if (major != known->major || minor != known->minor)
            wk_warnf(cx, "PyTorch %s is taken to have the operators of %s", name, known->name);
        *out = (wk_pytorch)i;
        return WICK_OK;
    }
    return wk_errorf(cx, WICK_EVALUE, "PyTorch %s is too old: wick knows the releases from %s on",
                     name, wk_pytorches[0].name);
}

wk_pytorch wk_pytorch_reading(int64_t bytecode_version) {
    int release = 0;
    while (release < WK_PYTORCH_NEWEST && wk_pytorches[release].newest_bytecode < bytecode_version)
        release++;
    return (wk_pytorch)release;
}
