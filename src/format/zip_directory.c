/* Opens an archive: finds its central directory, and indexes the entries. */
#include "format/bytes.h"
#include "format/elements.h"
#include "format/zip.h"
#include "format/zip_layout.h"

typedef struct directory {
    uint64_t offset, size, count;
} directory;

#define DAMAGED "the zip archive is damaged: "

static uint64_t number_at(const wk_storage *file, uint64_t offset, size_t width) {
    return wk_little_endian((const char *)file->data + offset, width);
}

/* Whether an end record at `end` leads to a directory. One in a comment or in a nested archive
 * does not. */
static bool read_end_record(const wk_storage *file, size_t end, directory *out) {
    if (number_at(file, end, 4) != ZIP_END_SIGNATURE) return false;
    *out = (directory){number_at(file, end + 16, 4), number_at(file, end + 12, 4),
                       number_at(file, end + 10, 2)};
    if (end >= ZIP_LOCATOR_SIZE &&
        number_at(file, end - ZIP_LOCATOR_SIZE, 4) == ZIP_LOCATOR_SIGNATURE) {
        uint64_t end64 = number_at(file, end - ZIP_LOCATOR_SIZE + 8, 8);
        if (wk_within(end64, ZIP_END64_SIZE, end) &&
            number_at(file, end64, 4) == ZIP_END64_SIGNATURE)
            *out = (directory){number_at(file, end64 + 48, 8), number_at(file, end64 + 40, 8),
                               number_at(file, end64 + 32, 8)};
    }
    if (!wk_within(out->offset, out->size, end) || out->count > out->size / ZIP_CENTRAL_SIZE)
        return false;
    return out->count ? number_at(file, out->offset, 4) == ZIP_CENTRAL_SIGNATURE : end == 0;
}

static wick_status find_directory(wick_ctx *cx, const wk_storage *file, directory *out) {
    size_t reach = WK_MIN(file->size, (size_t)ZIP_END_SIZE + UINT16_MAX);
    for (size_t back = ZIP_END_SIZE; back <= reach; back++)
        if (read_end_record(file, file->size - back, out)) return WICK_OK;
    return wk_errorf(cx, WICK_EFORMAT,
                     "the file is truncated or damaged: it starts as a zip archive, but its %zu "
                     "bytes don't end with the archive's directory. Download or copy it again",
                     file->size);
}

/* Replaces each number that didn't fit in 32 bits by the next one in the zip64 field. */
static void read_zip64_field(const char *fields, size_t size, wk_zip_entry *entry) {
    uint64_t *numbers[] = {&entry->size, &entry->stored_size, &entry->header_offset};
    while (size >= ZIP_FIELD_HEADER_SIZE) {
        size_t length = ZIP_FIELD_HEADER_SIZE + wk_little_endian(fields + 2, 2);
        if (length > size) return;
        if (wk_little_endian(fields, 2) == ZIP_ZIP64_FIELD) {
            for (size_t i = 0, at = ZIP_FIELD_HEADER_SIZE; i < WK_COUNT(numbers); i++) {
                if (*numbers[i] != UINT32_MAX || at + 8 > length) continue;
                *numbers[i] = wk_little_endian(fields + at, 8);
                at += 8;
            }
            return;
        }
        fields += length;
        size -= length;
    }
}

/* Reads the record at `*at` and moves past it. */
static wick_status read_entry(wick_ctx *cx, wk_zip *zip, const char **at, const char *end,
                              wk_zip_entry *entry) {
    const char *record = *at;
    WK_REQUIRE(end - record >= ZIP_CENTRAL_SIZE &&
                   wk_little_endian(record, 4) == ZIP_CENTRAL_SIGNATURE,
               WICK_EFORMAT, DAMAGED "its directory ends before its last entry");
    size_t name_length = wk_little_endian(record + 28, 2);
    size_t fields_size = wk_little_endian(record + 30, 2);
    size_t size = ZIP_CENTRAL_SIZE + name_length + fields_size + wk_little_endian(record + 32, 2);
    WK_REQUIRE(size <= (size_t)(end - record), WICK_EFORMAT,
               DAMAGED "an entry runs past the end of its directory");
    *at += size;

    uint64_t method = wk_little_endian(record + 10, 2);
    *entry = (wk_zip_entry){.deflated = method == ZIP_DEFLATED,
                            .crc = (uint32_t)wk_little_endian(record + 16, 4),
                            .stored_size = wk_little_endian(record + 20, 4),
                            .size = wk_little_endian(record + 24, 4),
                            .header_offset = wk_little_endian(record + 42, 4)};
    read_zip64_field(record + ZIP_CENTRAL_SIZE + name_length, fields_size, entry);
    WK_CHECK(wk_arena_text(cx, &zip->arena, record + ZIP_CENTRAL_SIZE, name_length, &entry->name));

    WK_REQUIRE(!(wk_little_endian(record + 8, 2) & ZIP_FLAG_ENCRYPTED), WICK_EUNSUPPORTED,
               "the zip entry '%s' is encrypted; pack the archive without a password", entry->name);
    WK_REQUIRE(method == ZIP_STORED || method == ZIP_DEFLATED, WICK_EUNSUPPORTED,
               "the zip entry '%s' has compression method %d; pack the archive with deflate, or "
               "without compression",
               entry->name, (int)method);
    WK_REQUIRE(
        wk_within(entry->header_offset, entry->stored_size, wk_as_storage(zip->file)->size) &&
            (entry->deflated || entry->size == entry->stored_size),
        WICK_EFORMAT, DAMAGED "the entry '%s' doesn't fit in the file", entry->name);
    return WICK_OK;
}

/* Some tools on Windows write backslashes. An array's name in an .npz may really hold one. */
static void use_forward_slashes(const wk_zip_entry *entry) {
    if (wk_ends_with(entry->name, ".npy")) return;
    for (char *at = (char *)entry->name; (at = strchr(at, '\\'));) *at = '/';
}

static const char *base_name(const char *name) {
    const char *slash = strrchr(name, '/');
    return slash ? slash + 1 : name;
}

/* Folders, and what macOS and Windows put in them. macOS keeps a file's attributes in `._NAME`. */
static bool is_clutter(const char *name) {
    const char *base = base_name(name);
    return !*base || strstr(name, "__MACOSX/") ||
           (wk_starts_with(base, strlen(base), "._") && !wk_ends_with(base, ".npy")) ||
           strcmp(base, ".DS_Store") == 0 || strcmp(base, "Thumbs.db") == 0 ||
           strcmp(base, "desktop.ini") == 0;
}

/* The top folder is the outermost one with an entry that PyTorch keeps there. So it is found too
 * when someone has wrapped it in another, or put files beside it. */
static wick_status find_folder(wick_ctx *cx, wk_zip *zip) {
    static const char *const landmarks[] = {"data.pkl", "bytecode.pkl", "archive_format",
                                            "serialized_exported_program.json", "model.json"};
    const char *folder = "";
    size_t length = SIZE_MAX;
    for (size_t i = 0; i < zip->count; i++) {
        const char *name = zip->entries[i].name, *base = base_name(name);
        for (size_t j = 0; j < WK_COUNT(landmarks) && (size_t)(base - name) < length; j++) {
            if (strcmp(base, landmarks[j]) != 0) continue;
            folder = name;
            length = (size_t)(base - name);
        }
    }
    return wk_arena_text(cx, &zip->arena, folder, *folder ? length : 0, &zip->folder);
}

/* Keeps the entries in the top folder; of two with one name, the later. */
static wick_status index_entries(wick_ctx *cx, wk_zip *zip) {
    size_t listed = zip->count, folder_length = strlen(zip->folder);
    zip->count = 0;
    for (size_t i = 0; i < listed; i++) {
        wk_zip_entry entry = zip->entries[i];
        if (strncmp(entry.name, zip->folder, folder_length) != 0) continue;
        entry.name += folder_length;
        wk_zip_entry *place = wk_zip_find(zip, entry.name);
        if (!place) place = &zip->entries[zip->count++];
        *place = entry;
        WK_CHECK(wk_map_set(cx, &zip->by_name, entry.name, strlen(entry.name), place));
    }
    return WICK_OK;
}

static wick_status read_byte_order(wick_ctx *cx, wk_zip *zip) {
    if (!wk_zip_find(zip, "byteorder")) return WICK_OK;
    wick_value content;
    WK_CHECK(wk_zip_read(cx, zip, "byteorder", &content));
    const wk_storage *order = wk_as_storage(content);
    zip->big_endian = wk_starts_with(order->data, order->size, "big");
    bool known = zip->big_endian || wk_starts_with(order->data, order->size, "little");
    wk_release(cx, content);
    WK_REQUIRE(known, WICK_EFORMAT, DAMAGED "'byteorder' says neither little nor big");
    return WICK_OK;
}

static wick_status read_directory(wick_ctx *cx, wk_zip *zip) {
    const wk_storage *file = wk_as_storage(zip->file);
    directory found;
    WK_CHECK(find_directory(cx, file, &found));
    WK_CHECK(WK_ARENA_NEW(cx, &zip->arena, found.count, &zip->entries));
    const char *at = (const char *)file->data + found.offset, *end = at + found.size;
    for (uint64_t i = 0; i < found.count; i++) {
        wk_zip_entry *entry = &zip->entries[zip->count];
        WK_CHECK(read_entry(cx, zip, &at, end, entry));
        use_forward_slashes(entry);
        zip->count += !is_clutter(entry->name);
    }
    WK_CHECK(find_folder(cx, zip));
    WK_CHECK(index_entries(cx, zip));
    return read_byte_order(cx, zip);
}

wick_status wk_zip_open(wick_ctx *cx, wick_value file, wk_zip *zip) {
    *zip = (wk_zip){.file = wk_retain(file),
                    .alignment = WK_ELEMENT_ALIGNMENT,
                    .unclaimed = wk_as_storage(file)->size};
    wick_status st = read_directory(cx, zip);
    if (st) wk_zip_close(cx, zip);
    return st;
}

void wk_zip_close(wick_ctx *cx, wk_zip *zip) {
    for (size_t i = 0; i < zip->count; i++) wk_release(cx, zip->entries[i].content);
    wk_release(cx, zip->decoded);
    wk_release(cx, zip->file);
    wk_map_free(cx, &zip->by_name);
    wk_arena_free(cx, &zip->arena);
    *zip = (wk_zip){0};
}

wk_zip_entry *wk_zip_find(const wk_zip *zip, const char *name) {
    return wk_map_get(&zip->by_name, name, strlen(name));
}
