/* The files that hold pickles: an archive, the format from before PyTorch 1.6, or a
 * pickle alone. */
#include "format/bytes.h"
#include "format/elements.h"
#include "format/unpickler.h"

static const wk_unpickling default_options;

static wk_unpickler reader_over(wick_value file, const wk_unpickling *options) {
    const unsigned char *start = wk_as_storage(file)->data;
    return (wk_unpickler){start, start, start + wk_as_storage(file)->size, options};
}

/* ---- Archives ---- */

/* A storage with a size and no bytes. The cache of decoded storages, idle otherwise, keeps it. */
static wick_status find_size_only(wick_ctx *cx, wk_zip *zip, const char *name, wick_value key,
                                  wick_value *out) {
    wk_zip_entry *entry;
    WK_CHECK(wk_zip_require(cx, zip, name, &entry));
    if (wk_is_none(zip->decoded)) WK_CHECK(wk_dict_new(cx, &zip->decoded));
    const wick_value *known = wk_dict_find(zip->decoded, key);
    if (known) return *out = wk_retain(*known), WICK_OK;
    wick_value storage;
    WK_CHECK(wk_storage_lend(cx, NULL, WK_MIN(entry->size, (uint64_t)INT64_MAX), &storage));
    WK_CHECK(wk_temporary(cx, storage));
    WK_CHECK(wk_dict_set(cx, zip->decoded, key, storage));
    *out = wk_retain(storage);
    return WICK_OK;
}

static wick_status find_in_archive(wick_ctx *cx, wk_unpickler *reader, wick_value key, int dtype,
                                   size_t size, wick_value *out) {
    (void)dtype, (void)size;
    const wk_unpickling *options = reader->options;
    wk_text name = {0};
    wk_text_puts(cx, &name, options->folder ? options->folder : "data/");
    wk_text_puts(cx, &name, wk_as_string(key)->bytes);
    wick_status st = name.status;
    if (!st)
        st = options->skip_elements ? find_size_only(cx, reader->container, name.bytes, key, out)
                                    : wk_zip_read(cx, reader->container, name.bytes, out);
    wk_text_free(cx, &name);
    return st;
}

wick_status wk_pickle_read(wick_ctx *cx, wk_zip *zip, const char *name,
                           const wk_unpickling *options, wick_value *out) {
    if (!options) options = &default_options;
    if (options->unaligned) zip->alignment = 1;
    wick_value pickle;
    WK_CHECK(wk_zip_read(cx, zip, name, &pickle));
    wk_unpickler reader = reader_over(pickle, options);
    reader.find_storage = find_in_archive;
    reader.container = zip;
    reader.decoded = &zip->decoded;
    reader.big_endian = zip->big_endian;
    wick_status st = wk_unpickle(cx, &reader, out);
    if (st) wk_message_prepend(cx, "%s: ", name);
    wk_release(cx, pickle);
    return st;
}

/* ---- The old format: three pickles of preamble, the value, the storages' keys, their bytes ----
 * Where a storage lies depends on the dtypes of those before it, which only the value tells. So the
 * value is read twice: for the storages' sizes, and then with their bytes. */

typedef struct legacy_file {
    wick_value file;
    wick_value storages; /* dict by key */
    wick_value decoded;
} legacy_file;

static wick_status find_declared(wick_ctx *cx, wk_unpickler *reader, wick_value key, int dtype,
                                 size_t size, wick_value *out) {
    legacy_file *legacy = reader->container;
    const wick_value *known = wk_dict_find(legacy->storages, key);
    if (known) {
        const wk_storage *storage = wk_as_storage(*known);
        WK_REQUIRE(wk_declared_dtype(storage) == dtype || !storage->size, WICK_EFORMAT,
                   "the storage '%s' has two dtypes", wk_as_string(key)->bytes);
        return *out = wk_retain(*known), WICK_OK;
    }
    WK_REQUIRE(reader->options->skip_elements, WICK_EFORMAT, "the storage '%s' is missing",
               wk_as_string(key)->bytes);
    wick_value storage;
    WK_CHECK(wk_storage_lend(cx, NULL, size, &storage));
    WK_CHECK(wk_temporary(cx, storage));
    wk_declare_dtype(wk_as_storage(storage), dtype);
    WK_CHECK(wk_dict_set(cx, legacy->storages, key, storage));
    *out = wk_retain(storage);
    return WICK_OK;
}

/* Reads a pickle into a temporary. */
static wick_status next_pickle(wick_ctx *cx, wk_unpickler *reader, wick_value *out) {
    WK_CHECK(wk_unpickle(cx, reader, out));
    return wk_temporary(cx, *out);
}

/* Moves past one storage's count and bytes, and unless they are skipped puts them in its place. */
static wick_status attach_bytes(wick_ctx *cx, wk_unpickler *reader, const wk_unpickling *options,
                                const char *key, wick_value *place) {
    const legacy_file *legacy = reader->container;
    int dtype = wk_declared_dtype(wk_as_storage(*place));
    size_t size = wk_as_storage(*place)->size, offset = (size_t)(reader->at - reader->start) + 8;
    WK_REQUIRE(wk_within(offset, size, wk_as_storage(legacy->file)->size), WICK_EFORMAT,
               "the file is truncated: it ends within the storage '%s'. Download or copy it again",
               key);
    const unsigned char *count = reader->at;
    reader->at += 8 + size;
    if (options->skip_elements) return WICK_OK;
    WK_REQUIRE(wk_little_endian(count, 8) == size / wk_declared_size(dtype), WICK_EFORMAT,
               "the file is damaged: the storage '%s' has another size than its tensors say", key);
    size_t alignment = dtype == WK_UNTYPED ? WK_ELEMENT_ALIGNMENT : wk_dtype_alignment(dtype);
    wick_value storage;
    WK_CHECK(wk_storage_slice(cx, legacy->file, offset, size, options->unaligned ? 1 : alignment,
                              &storage));
    wk_declare_dtype(wk_as_storage(storage), dtype);
    wk_release(cx, *place);
    *place = storage;
    return WICK_OK;
}

static wick_status attach_storages(wick_ctx *cx, wk_unpickler *reader,
                                   const wk_unpickling *options) {
    const legacy_file *legacy = reader->container;
    wick_value keys;
    WK_CHECK(next_pickle(cx, reader, &keys));
    size_t count = wk_dict_count(legacy->storages);
    WK_REQUIRE(keys.tag == WICK_LIST && wk_count(keys) == count, WICK_EFORMAT,
               "the file is damaged: it doesn't list the %zu storage%s that it uses", count,
               wk_plural(count));
    for (size_t i = 0; i < count; i++) {
        wick_value key = wk_items(keys)[i];
        wick_value *place = key.tag == WICK_STRING ? wk_dict_find(legacy->storages, key) : NULL;
        WK_REQUIRE(place && wk_storage_is_lent(wk_as_storage(*place)), WICK_EFORMAT,
                   "the file is damaged: it lists a storage twice, or one that it doesn't use");
        WK_CHECK(attach_bytes(cx, reader, options, wk_as_string(key)->bytes, place));
    }
    return WICK_OK;
}

static wick_status read_legacy_parts(wick_ctx *cx, wk_unpickler *reader,
                                     const wk_unpickling *options, wick_value *out) {
    wick_value value;
    for (int i = 0; i < 3; i++) WK_CHECK(next_pickle(cx, reader, &value));
    const unsigned char *value_at = reader->at;
    WK_CHECK(next_pickle(cx, reader, &value));
    WK_CHECK(attach_storages(cx, reader, options));
    if (options->skip_elements) return *out = wk_retain(value), WICK_OK;
    reader->at = value_at;
    reader->options = options;
    return wk_unpickle(cx, reader, out);
}

static wick_status read_legacy(wick_ctx *cx, wick_value file, const wk_unpickling *options,
                               bool nested, wick_value *out) {
    wk_unpickling sizes_only = {.skip_elements = true, .globals = options->globals};
    legacy_file legacy = {file};
    WK_CHECK(wk_dict_new(cx, &legacy.storages));
    wk_unpickler reader = reader_over(file, &sizes_only);
    reader.find_storage = find_declared;
    reader.container = &legacy;
    reader.decoded = &legacy.decoded;
    reader.nested = nested;
    size_t mark = wk_temporaries_mark(cx);
    wick_status st = read_legacy_parts(cx, &reader, options, out);
    wk_temporaries_release(cx, mark);
    wk_release(cx, legacy.decoded);
    wk_release(cx, legacy.storages);
    return st;
}

wick_status wk_unpickle_nested(wick_ctx *cx, const wk_unpickler *outer, const wk_string *bytes,
                               wick_value *out) {
    wick_value file, value;
    WK_CHECK(wk_storage_new_shared(cx, bytes->length, &file));
    WK_CHECK(wk_temporary(cx, file));
    memcpy(wk_as_storage(file)->data, bytes->bytes, bytes->length);
    wk_unpickling options = {.skip_elements = outer->options->skip_elements,
                             .globals = outer->options->globals};
    WK_CHECK(read_legacy(cx, file, &options, true, &value));
    WK_CHECK(wk_temporary(cx, value));
    WK_REQUIRE(value.tag == WICK_STORAGE, WICK_EFORMAT,
               "the pickle is damaged: it has a value of type %s where a storage should be",
               wk_kind_name(value));
    *out = wk_retain(value);
    return WICK_OK;
}

/* ---- A pickle alone ---- */

static wick_status find_nothing(wick_ctx *cx, wk_unpickler *reader, wick_value key, int dtype,
                                size_t size, wick_value *out) {
    (void)reader, (void)dtype, (void)size, (void)out;
    return wk_errorf(cx, WICK_EFORMAT,
                     "the pickle keeps its storage '%s' in another file. If it came out of a zip "
                     "archive, use that archive without unpacking it",
                     wk_as_string(key)->bytes);
}

static wick_status read_alone(wick_ctx *cx, wick_value file, const wk_unpickling *options,
                              wick_value *out) {
    wick_value decoded = {0};
    wk_unpickler reader = reader_over(file, options);
    reader.find_storage = find_nothing;
    reader.decoded = &decoded;
    wick_status st = wk_unpickle(cx, &reader, out);
    wk_release(cx, decoded);
    return st;
}

wick_status wk_torch_read(wick_ctx *cx, wk_source *source, const wk_unpickling *options,
                          wick_value *out) {
    if (!options) options = &default_options;
    switch (source->format) {
    case WK_FORMAT_TORCH_ZIP: return wk_pickle_read(cx, &source->zip, "data.pkl", options, out);
    case WK_FORMAT_TORCH_LEGACY: return read_legacy(cx, source->file, options, false, out);
    case WK_FORMAT_PICKLE: return read_alone(cx, source->file, options, out);
    default:
        return wk_errorf(cx, WICK_EFORMAT, "expected what torch.save writes, and found %s",
                         wk_format_name(source->format));
    }
}

wick_status wk_torch_load(wick_ctx *cx, wick_value file, const wk_unpickling *options,
                          wick_value *out) {
    wk_source source;
    WK_CHECK(wk_source_of_file(cx, file, &source));
    wick_status st = wk_torch_read(cx, &source, options, out);
    wk_source_close(cx, &source);
    return st;
}
