/* Stands in for zlib's part in reading archives. */
#include "base/selection.h"
#include "format/zip_codec.h"

wick_status wk_zip_inflate(wick_ctx *cx, const wk_zip_entry *entry, const void *stored,
                           wk_sink sink) {
    return wk_feature_left_out(cx, "inflate", "read compressed zip entries");
}

wick_status wk_add_to_crc(wick_ctx *cx, void *crc, const void *bytes, size_t size) {
    return wk_feature_left_out(cx, "inflate", "verify checksums");
}
