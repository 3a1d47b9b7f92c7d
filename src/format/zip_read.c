/* Reads the entries of an open archive. */
#include <inttypes.h>

#include "format/bytes.h"
#include "format/elements.h"
#include "format/zip_codec.h"
#include "format/zip_layout.h"

enum { DEFLATE_MAX_RATIO = 1032 };

/* Where the entry's bytes start in the file. */
static wick_status locate(wick_ctx *cx, const wk_zip *zip, const wk_zip_entry *entry, size_t *out) {
    const wk_storage *file = wk_as_storage(zip->file);
    const char *header = (const char *)file->data + entry->header_offset;
    if (!wk_within(entry->header_offset, ZIP_LOCAL_SIZE, file->size) ||
        wk_little_endian(header, 4) != ZIP_LOCAL_SIGNATURE)
        return wk_zip_damaged(cx, entry, "its header is not where the directory says");
    *out = entry->header_offset + ZIP_LOCAL_SIZE + wk_little_endian(header + 26, 2) +
           wk_little_endian(header + 28, 2);
    if (!wk_within(*out, entry->stored_size, file->size))
        return wk_zip_damaged(cx, entry, "it runs past the end of the file");
    return WICK_OK;
}

/* Entries that overlap would let a small file cost any amount of memory and time. */
static wick_status claim(wick_ctx *cx, uint64_t *unclaimed, const wk_zip_entry *entry) {
    if (entry->stored_size > *unclaimed)
        return wk_zip_damaged(cx, entry, "it overlaps other entries");
    *unclaimed -= entry->stored_size;
    return WICK_OK;
}

static wick_status check_inflated_size(wick_ctx *cx, const wk_zip_entry *entry) {
    if (entry->size / DEFLATE_MAX_RATIO > entry->stored_size)
        return wk_zip_damaged(cx, entry, "it can't inflate to the size that the directory gives");
    if (entry->size <= (uint64_t)cx->options[WICK_MAX_INFLATED]) return WICK_OK;
    return wk_past_limit(cx, WICK_MAX_INFLATED,
                         "the zip entry '%s' inflates to %" PRIu64 " bytes, more than %" PRId64,
                         entry->name, entry->size, cx->options[WICK_MAX_INFLATED]);
}

/* Sends the sink the entry's content, which is stored at `offset`. */
static wick_status stream_entry(wick_ctx *cx, const wk_zip *zip, const wk_zip_entry *entry,
                                size_t offset, wk_sink sink) {
    const wk_storage *file = wk_as_storage(zip->file);
    if (!entry->deflated) return wk_write_stored(cx, file, offset, entry->size, sink);
    size_t mark = wk_temporaries_mark(cx);
    wick_status st = wk_zip_inflate(cx, entry, (const char *)file->data + offset, sink);
    wk_temporaries_release(cx, mark);
    return st;
}

static wick_status copy_and_advance(wick_ctx *cx, void *target, const void *bytes, size_t size) {
    (void)cx;
    char **next = target;
    memcpy(*next, bytes, size);
    *next += size;
    return WICK_OK;
}

static wick_status load_entry(wick_ctx *cx, wk_zip *zip, wk_zip_entry *entry) {
    size_t offset;
    WK_CHECK(locate(cx, zip, entry, &offset));
    wk_done_reading(wk_as_storage(zip->file), offset, entry->stored_size); /* for the header */
    if (!entry->deflated)
        return wk_storage_slice(cx, zip->file, offset, entry->size, zip->alignment,
                                &entry->content);
    WK_CHECK(check_inflated_size(cx, entry));
    wick_value content;
    WK_CHECK(wk_storage_new_shared(cx, entry->size, &content));
    char *next = wk_as_storage(content)->data;
    wick_status st = stream_entry(cx, zip, entry, offset, (wk_sink){copy_and_advance, &next});
    if (!st) wk_assign(cx, &entry->content, content);
    wk_release(cx, content);
    return st;
}

wick_status wk_zip_require(wick_ctx *cx, const wk_zip *zip, const char *name, wk_zip_entry **out) {
    *out = wk_zip_find(zip, name);
    WK_REQUIRE(*out, WICK_EFORMAT, "the archive is incomplete: it has no entry '%s%s'", zip->folder,
               name);
    return WICK_OK;
}

wick_status wk_zip_read(wick_ctx *cx, wk_zip *zip, const char *name, wick_value *out) {
    wk_zip_entry *entry;
    WK_CHECK(wk_zip_require(cx, zip, name, &entry));
    if (wk_is_none(entry->content)) {
        WK_CHECK(claim(cx, &zip->unclaimed, entry));
        WK_CHECK(load_entry(cx, zip, entry));
    }
    *out = wk_retain(entry->content);
    return WICK_OK;
}

wick_status wk_zip_read_elements(wick_ctx *cx, wk_zip *zip, const char *name, wick_dtype dtype,
                                 wick_value *out) {
    wick_value raw;
    WK_CHECK(wk_zip_read(cx, zip, name, &raw));
    wick_status st = wk_decode_elements(cx, &zip->decoded, raw, dtype, zip->big_endian, out);
    wk_release(cx, raw);
    return st;
}

wick_status wk_zip_read_number(wick_ctx *cx, wk_zip *zip, const char *name, int64_t *out) {
    wick_value content;
    WK_CHECK(wk_zip_read(cx, zip, name, &content));
    const char *text = wk_as_storage(content)->data;
    size_t limit = WK_MIN(wk_as_storage(content)->size, (size_t)18), digits = 0;
    int64_t number = 0;
    for (; digits < limit && text[digits] >= '0' && text[digits] <= '9'; digits++)
        number = number * 10 + (text[digits] - '0');
    wk_release(cx, content);
    WK_REQUIRE(digits, WICK_EFORMAT, "the zip entry '%s' should hold a number", name);
    *out = number;
    return WICK_OK;
}

wick_status wk_zip_verify(wick_ctx *cx, wk_zip *zip) {
    uint64_t unclaimed = wk_as_storage(zip->file)->size;
    for (const wk_zip_entry *entry = zip->entries; entry < zip->entries + zip->count; entry++) {
        size_t offset;
        uint32_t crc = 0;
        WK_CHECK(claim(cx, &unclaimed, entry));
        WK_CHECK(locate(cx, zip, entry, &offset));
        if (entry->deflated) WK_CHECK(check_inflated_size(cx, entry));
        WK_CHECK(stream_entry(cx, zip, entry, offset, (wk_sink){wk_add_to_crc, &crc}));
        /* PyTorch can be told to skip checksums, and then writes 0. */
        if (entry->crc && entry->crc != crc)
            return wk_zip_damaged(cx, entry, "its checksum is wrong");
    }
    return WICK_OK;
}
