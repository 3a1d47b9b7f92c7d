/* Writes an archive front to back. An entry's checksum follows its bytes, so they are read once. */
#include <zlib.h>

#include "format/bytes.h"
#include "format/zip.h"
#include "format/zip_layout.h"

enum {
    VERSION_NEEDED = 20,
    VERSION_NEEDED_ZIP64 = 45,
    FIRST_DATE = 1 << 5 | 1, /* 1980-01-01: the same content always makes the same file */
    PADDING_FIELD = 'F' | 'B' << 8,
    LOCAL_ZIP64_SIZE = ZIP_FIELD_HEADER_SIZE + 16
};

typedef struct number {
    uint64_t value;
    size_t width;
} number;

static void add_numbers(wick_ctx *cx, wk_text *text, const number *numbers, size_t count) {
    for (size_t i = 0; i < count; i++)
        wk_text_little_endian(cx, text, numbers[i].value, numbers[i].width);
}

#define ADD_NUMBERS(text, ...)                                                                     \
    add_numbers(cx, text, (number[]){__VA_ARGS__}, sizeof((number[]){__VA_ARGS__}) / sizeof(number))

static bool needs_zip64(uint64_t value) { return value >= UINT32_MAX; }
static number narrow(uint64_t value) { return (number){WK_MIN(value, (uint64_t)UINT32_MAX), 4}; }

/* Writes the text and frees it. */
static wick_status emit(wick_ctx *cx, wk_zip_writer *writer, wk_text *text) {
    wick_status st = text->status;
    if (!st) st = wk_sink_write(cx, writer->sink, text->bytes, text->length);
    writer->written += text->length;
    wk_text_free(cx, text);
    return st;
}

typedef struct new_entry {
    wk_zip_writer *writer;
    const char *name;
    size_t name_length; /* with the folder */
    uint64_t header_offset, size, missing;
    uLong crc;
} new_entry;

/* The part that the local header and the directory's record have in common. */
static void add_description(wick_ctx *cx, wk_text *text, const new_entry *entry, uint64_t size,
                            size_t fields_size) {
    bool large = needs_zip64(entry->size) || needs_zip64(entry->header_offset);
    ADD_NUMBERS(text, {large ? VERSION_NEEDED_ZIP64 : VERSION_NEEDED, 2},
                {ZIP_FLAG_DESCRIPTOR | ZIP_FLAG_UTF8, 2}, {ZIP_STORED, 2}, {0, 2}, {FIRST_DATE, 2},
                {entry->crc, 4}, narrow(size), narrow(size), {entry->name_length, 2},
                {fields_size, 2});
}

static void add_name(wick_ctx *cx, wk_text *text, const new_entry *entry) {
    wk_text_puts(cx, text, entry->writer->folder);
    wk_text_puts(cx, text, entry->name);
}

static wick_status write_header(wick_ctx *cx, const new_entry *entry) {
    static const char zeros[WK_ALIGNMENT];
    bool large = needs_zip64(entry->size);
    size_t fields_size = (large ? LOCAL_ZIP64_SIZE : 0) + ZIP_FIELD_HEADER_SIZE;
    uint64_t end = entry->header_offset + ZIP_LOCAL_SIZE + entry->name_length + fields_size;
    size_t padding = (WK_ALIGNMENT - end % WK_ALIGNMENT) % WK_ALIGNMENT;
    wk_text header = {0};
    ADD_NUMBERS(&header, {ZIP_LOCAL_SIGNATURE, 4});
    add_description(cx, &header, entry, large ? entry->size : 0, fields_size + padding);
    add_name(cx, &header, entry);
    if (large)
        ADD_NUMBERS(&header, {ZIP_ZIP64_FIELD, 2}, {16, 2}, {entry->size, 8}, {entry->size, 8});
    ADD_NUMBERS(&header, {PADDING_FIELD, 2}, {padding, 2});
    wk_text_add(cx, &header, zeros, padding);
    return emit(cx, entry->writer, &header);
}

static wick_status write_content(wick_ctx *cx, void *target, const void *bytes, size_t size) {
    new_entry *entry = target;
    entry->crc = crc32_z(entry->crc, bytes, size);
    entry->missing -= size;
    entry->writer->written += size;
    return wk_sink_write(cx, entry->writer->sink, bytes, size);
}

static wick_status write_descriptor(wick_ctx *cx, const new_entry *entry) {
    number size = {entry->size, needs_zip64(entry->size) ? 8 : 4};
    wk_text descriptor = {0};
    ADD_NUMBERS(&descriptor, {ZIP_DESCRIPTOR_SIGNATURE, 4}, {entry->crc, 4}, size, size);
    return emit(cx, entry->writer, &descriptor);
}

static wick_status add_to_directory(wick_ctx *cx, const new_entry *entry) {
    wk_text *directory = &entry->writer->directory;
    number wide[3];
    size_t count = 0;
    while (needs_zip64(entry->size) && count < 2) wide[count++] = (number){entry->size, 8};
    if (needs_zip64(entry->header_offset)) wide[count++] = (number){entry->header_offset, 8};
    ADD_NUMBERS(directory, {ZIP_CENTRAL_SIGNATURE, 4}, {VERSION_NEEDED_ZIP64, 2});
    add_description(cx, directory, entry, entry->size,
                    count ? ZIP_FIELD_HEADER_SIZE + 8 * count : 0);
    /* No comment, the first disk, and no attributes. */
    ADD_NUMBERS(directory, {0, 2}, {0, 2}, {0, 2}, {0, 4}, narrow(entry->header_offset));
    add_name(cx, directory, entry);
    if (count) ADD_NUMBERS(directory, {ZIP_ZIP64_FIELD, 2}, {8 * count, 2});
    add_numbers(cx, directory, wide, count);
    entry->writer->count++;
    return directory->status;
}

wick_status wk_zip_add_stream(wick_ctx *cx, wk_zip_writer *writer, const char *name, uint64_t size,
                              wk_producer *produce, void *content) {
    new_entry entry = {.writer = writer,
                       .name = name,
                       .name_length = strlen(writer->folder) + strlen(name),
                       .header_offset = writer->written,
                       .size = size,
                       .missing = size};
    WK_REQUIRE(entry.name_length <= UINT16_MAX, WICK_EVALUE,
               "the name '%.60s...' has %zu bytes, and a zip archive allows 65535", name,
               entry.name_length);
    WK_CHECK(write_header(cx, &entry));
    WK_CHECK(produce(cx, content, (wk_sink){write_content, &entry}));
    WK_REQUIRE(!entry.missing, WICK_EVALUE, "'%s' changed its size while it was written", name);
    WK_CHECK(write_descriptor(cx, &entry));
    return add_to_directory(cx, &entry);
}

typedef struct span {
    const void *bytes;
    size_t size;
} span;

static wick_status produce_span(wick_ctx *cx, void *content, wk_sink sink) {
    const span *whole = content;
    return wk_sink_write(cx, sink, whole->bytes, whole->size);
}

wick_status wk_zip_add(wick_ctx *cx, wk_zip_writer *writer, const char *name, const void *bytes,
                       size_t size) {
    return wk_zip_add_stream(cx, writer, name, size, produce_span, &(span){bytes, size});
}

static wick_status write_directory(wick_ctx *cx, wk_zip_writer *writer) {
    wk_text *text = &writer->directory;
    uint64_t offset = writer->written, size = text->length, count = writer->count;
    if (needs_zip64(offset) || needs_zip64(size) || count >= UINT16_MAX) {
        ADD_NUMBERS(text, {ZIP_END64_SIGNATURE, 4}, {ZIP_END64_SIZE - 12, 8},
                    {VERSION_NEEDED_ZIP64, 2}, {VERSION_NEEDED_ZIP64, 2}, {0, 4}, {0, 4},
                    {count, 8}, {count, 8}, {size, 8}, {offset, 8});
        ADD_NUMBERS(text, {ZIP_LOCATOR_SIGNATURE, 4}, {0, 4}, {offset + size, 8}, {1, 4});
    }
    number short_count = {WK_MIN(count, (uint64_t)UINT16_MAX), 2};
    ADD_NUMBERS(text, {ZIP_END_SIGNATURE, 4}, {0, 2}, {0, 2}, short_count, short_count,
                narrow(size), narrow(offset), {0, 2});
    return emit(cx, writer, text);
}

wick_status wk_zip_write(wick_ctx *cx, wk_sink sink, const char *folder, wk_zip_filler *fill,
                         void *content) {
    wk_zip_writer writer = {.sink = sink, .folder = folder};
    wick_status st = fill(cx, content, &writer);
    if (!st) return write_directory(cx, &writer);
    wk_text_free(cx, &writer.directory);
    return st;
}
