/* Zip archives, read in place and written as a stream.
 *
 * A file is a shared WICK_STORAGE, and so is each entry read from it: an archive inside an archive
 * opens like any other, and entries outlive the wk_zip. */
#ifndef WK_ZIP_H
#define WK_ZIP_H

#include "base/map.h"
#include "format/sink.h"
#include "value/dtype.h"
#include "value/storage.h"

/* ---- Reading ---- */

typedef struct wk_zip_entry {
    const char *name; /* below the top folder, such as "data/0" */
    uint64_t size;    /* after inflating */
    uint64_t stored_size, header_offset;
    uint32_t crc;
    bool deflated;
    wick_value content; /* None until it is first read */
} wk_zip_entry;

/* All zeros is closed. */
typedef struct wk_zip {
    wick_value file;
    const char *folder;    /* the top folder with its slash, or "" if there is none */
    wk_zip_entry *entries; /* in the directory's order, less folders and what desktops add */
    size_t count;
    bool big_endian;    /* as the entry `byteorder` says */
    wick_value decoded; /* the cache of wk_decode_elements, for every pickle of the archive */
    uint64_t unclaimed; /* bytes of the file that no entry has taken yet */
    size_t alignment;   /* of what is read; lower it if entries are only to be copied */
    wk_map by_name;
    wk_arena arena;
} wk_zip;

/* On failure `zip` is left closed. */
wick_status wk_zip_open(wick_ctx *cx, wick_value file, wk_zip *zip);
void wk_zip_close(wick_ctx *cx, wk_zip *zip);

/* NULL if there is no such entry. */
wk_zip_entry *wk_zip_find(const wk_zip *zip, const char *name);
/* The same, but a missing one is WICK_EFORMAT. */
wick_status wk_zip_require(wick_ctx *cx, const wk_zip *zip, const char *name, wk_zip_entry **out);
/* An entry's bytes, aligned for any dtype: in place if it is stored so, and otherwise inflated or
 * copied. Reading an entry again gives the same storage. */
wick_status wk_zip_read(wick_ctx *cx, wk_zip *zip, const char *name, wick_value *out);
/* The same as elements for a tensor: in this machine's byte order, and with bools of 0 and 1. */
wick_status wk_zip_read_elements(wick_ctx *cx, wk_zip *zip, const char *name, wick_dtype dtype,
                                 wick_value *out);
/* The number that starts an entry such as `version`. */
wick_status wk_zip_read_number(wick_ctx *cx, wk_zip *zip, const char *name, int64_t *out);
/* Checks every entry against its CRC, and names the first that is damaged. */
wick_status wk_zip_verify(wick_ctx *cx, wk_zip *zip);

/* ---- Writing. Entries are stored, at multiples of 64 bytes, with zip64 where needed ---- */

typedef struct wk_zip_writer {
    wk_sink sink;
    const char *folder;
    uint64_t written;
    wk_text directory;
    uint64_t count;
} wk_zip_writer;

/* Adds the entries of an archive. */
typedef wick_status wk_zip_filler(wick_ctx *cx, void *content, wk_zip_writer *writer);

/* Writes a whole archive. `folder` is the top folder with its slash, such as "archive/", or "". */
wick_status wk_zip_write(wick_ctx *cx, wk_sink sink, const char *folder, wk_zip_filler *fill,
                         void *content);
wick_status wk_zip_add(wick_ctx *cx, wk_zip_writer *writer, const char *name, const void *bytes,
                       size_t size);
/* For an entry of `size` bytes that is not in memory as a whole. */
wick_status wk_zip_add_stream(wick_ctx *cx, wk_zip_writer *writer, const char *name, uint64_t size,
                              wk_producer *produce, void *content);

#endif
