/* All that reading an archive takes from zlib, which a selective build can do without. */
#ifndef WK_ZIP_CODEC_H
#define WK_ZIP_CODEC_H

#include "format/zip.h"

static inline wick_status wk_zip_damaged(wick_ctx *cx, const wk_zip_entry *entry, const char *how) {
    return wk_errorf(cx, WICK_EFORMAT,
                     "the zip entry '%s' is damaged: %s. Download or copy the file again",
                     entry->name, how);
}

/* Sends the sink the content of a deflated entry. It makes temporaries. */
wick_status wk_zip_inflate(wick_ctx *cx, const wk_zip_entry *entry, const void *stored,
                           wk_sink sink);
/* The function of a sink whose target is a uint32_t. */
wick_status wk_add_to_crc(wick_ctx *cx, void *crc, const void *bytes, size_t size);

#endif
