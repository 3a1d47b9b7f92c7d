#include "format/zip_codec.h"

#include <limits.h>
#include <zlib.h>

enum { INFLATE_PIECE_SIZE = 64 << 10 };

typedef struct inflater_memory {
    wick_ctx *cx;
    wick_status failure;
} inflater_memory;

/* zlib doesn't say how large a block is when it frees it, so its blocks are temporaries. */
static void *inflater_allocate(void *user, unsigned count, unsigned size) {
    inflater_memory *memory = user;
    void *block;
    memory->failure = wk_scratch(memory->cx, count, size, &block);
    return memory->failure ? NULL : block;
}

static void inflater_release(void *user, void *block) { (void)user, (void)block; }

wick_status wk_zip_inflate(wick_ctx *cx, const wk_zip_entry *entry, const void *stored,
                           wk_sink sink) {
    inflater_memory memory = {cx};
    z_stream stream = {.zalloc = inflater_allocate, .zfree = inflater_release, .opaque = &memory};
    size_t piece_size = WK_MIN(entry->size + 1, (uint64_t)INFLATE_PIECE_SIZE);
    Bytef *piece;
    WK_CHECK(WK_SCRATCH(cx, piece_size, &piece));
    const Bytef *end = (const Bytef *)stored + entry->stored_size;
    uint64_t missing = entry->size;
    stream.next_in = (Bytef *)stored;
    int result = inflateInit2(&stream, -MAX_WBITS);
    while (result == Z_OK) {
        stream.avail_in = (uInt)WK_MIN((size_t)(end - stream.next_in), (size_t)UINT_MAX);
        stream.next_out = piece;
        stream.avail_out = (uInt)piece_size;
        result = inflate(&stream, Z_NO_FLUSH);
        size_t produced = piece_size - stream.avail_out;
        if (produced > missing)
            return wk_zip_damaged(cx, entry, "it is longer than the directory says");
        missing -= produced;
        WK_CHECK(wk_sink_write(cx, sink, piece, produced));
    }
    WK_CHECK(memory.failure);
    return result == Z_STREAM_END && !missing ? WICK_OK
                                              : wk_zip_damaged(cx, entry, "it doesn't inflate");
}

wick_status wk_add_to_crc(wick_ctx *cx, void *crc, const void *bytes, size_t size) {
    (void)cx;
    *(uint32_t *)crc = (uint32_t)crc32_z(*(uint32_t *)crc, bytes, size);
    return WICK_OK;
}
