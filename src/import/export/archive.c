#include "import/export/archive.h"

#include <stdio.h>

#include "format/bytes.h"

#define FLAT_PROGRAM "serialized_exported_program.json"
#define MODELS "models/"
#define JSON_SUFFIX ".json"

static const struct {
    const char *flat_entry, *folder, *word;
} stores[] = {[WK_EXPORT_WEIGHTS] = {"serialized_state_dict.pt", "data/weights/", "weights"},
              [WK_EXPORT_CONSTANTS] = {"serialized_constants.pt", "data/constants/", "constants"}};

typedef struct entry_name {
    char text[512];
} entry_name;

/* The one named "model", as torch.export.save names it, or else the only one. */
static wick_status find_program(wick_ctx *cx, const wk_zip *zip, const char **out) {
    size_t count = 0;
    bool compiled = false;
    *out = MODELS "model" JSON_SUFFIX;
    if (wk_zip_find(zip, *out)) return WICK_OK;
    for (size_t i = 0; i < zip->count; i++) {
        const char *name = zip->entries[i].name;
        compiled |= wk_after_prefix(name, "data/aotinductor/") != NULL;
        if (!wk_after_prefix(name, MODELS) || !wk_ends_with(name, JSON_SUFFIX)) continue;
        *out = name;
        count++;
    }
    WK_REQUIRE(count > 0 || !compiled, WICK_EUNSUPPORTED,
               "the archive holds only code that AOTInductor compiled, and no program. Save the "
               "exported program itself with torch.export.save, and use that file");
    WK_REQUIRE(count > 0, WICK_EFORMAT, "the archive holds no program: it has no %s", *out);
    WK_REQUIRE(count == 1, WICK_EUNSUPPORTED,
               "the archive holds %zu programs, and none is named 'model'. Save the one that you "
               "need with torch.export.save",
               count);
    return WICK_OK;
}

wick_status wk_export_archive_open(wick_ctx *cx, wk_zip *zip, wk_export_archive *out) {
    *out = (wk_export_archive){zip, FLAT_PROGRAM, .is_flat = wk_zip_find(zip, FLAT_PROGRAM)};
    if (out->is_flat) return WICK_OK;
    WK_CHECK(find_program(cx, zip, &out->program_entry));
    out->model = out->program_entry + strlen(MODELS);
    out->model_length = (int)(strlen(out->model) - strlen(JSON_SUFFIX));
    return WICK_OK;
}

wick_status wk_export_read_json(wick_ctx *cx, wk_zip *zip, const char *entry, json_object **out) {
    wick_value bytes;
    WK_CHECK(wk_zip_read(cx, zip, entry, &bytes));
    const wk_storage *text = wk_as_storage(bytes);
    wick_status st = wk_json_parse(cx, entry, text->data, text->size, out);
    wk_release(cx, bytes);
    return st;
}

/* An entry that is a whole torch.save file. The result is a temporary. */
static wick_status load_nested(wick_ctx *cx, wk_zip *zip, const char *entry, wick_value *out) {
    wick_value file;
    WK_CHECK(wk_zip_read(cx, zip, entry, &file));
    WK_CHECK(wk_temporary(cx, file));
    wick_status st = wk_torch_load(cx, file, &(wk_unpickling){.resolve_signs = true}, out);
    if (st) wk_message_prepend(cx, "%s: ", entry);
    return st ? st : wk_temporary(cx, *out);
}

/* Python pickles a custom object as a torch.ScriptObject with the state (its own state, its
 * class). C++ pickles it as an instance of that class, which is what operators take. */
static wick_status unwrap_script_object(wick_ctx *cx, wick_value *value) {
    wick_value state = wk_items(*value)[WK_RECORD_STATE];
    WK_EXPORT_REQUIRE(state.tag == WICK_TUPLE && wk_count(state) == 2 &&
                          wk_items(state)[1].tag == WICK_STRING,
                      "a custom object lacks its state or the name of its class");
    WK_CHECK(wk_record_new(cx, wk_as_string(wk_items(state)[1])->bytes, wk_items(state)[0], value));
    return wk_temporary(cx, *value);
}

static wick_status add_loaded(wick_ctx *cx, wick_value store, const char *name, wick_value value) {
    const wk_tensor *tensor = wk_tensor_in(value);
    if (tensor) value = wk_value_of(tensor);
    if (wk_record_is(value, "torch.ScriptObject")) WK_CHECK(unwrap_script_object(cx, &value));
    WK_REQUIRE(tensor || value.tag == WICK_RECORD, WICK_EUNSUPPORTED,
               "expected a tensor or a custom object for '%s', but the file has %s", name,
               wk_kind_name(value));
    return wk_dict_put(cx, store, name, wk_retain(value));
}

static wick_status read_pickled_store(wick_ctx *cx, wk_zip *zip, const char *entry,
                                      wick_value store) {
    wk_zip_entry *found;
    wick_value saved;
    WK_CHECK(wk_zip_require(cx, zip, entry, &found));
    if (found->size == 0) return WICK_OK;
    WK_CHECK(load_nested(cx, zip, entry, &saved));
    WK_EXPORT_REQUIRE(saved.tag == WICK_DICT, "%s holds %s, not a dict", entry,
                      wk_kind_name(saved));
    for (size_t i = 0; i < wk_dict_count(saved); i++) {
        wick_value name = wk_dict_key(saved, i);
        WK_EXPORT_REQUIRE(name.tag == WICK_STRING, "%s has %s for a name", entry,
                          wk_kind_name(name));
        WK_CHECK(add_loaded(cx, store, wk_as_string(name)->bytes, wk_dict_value(saved, i)));
    }
    return WICK_OK;
}

static wick_status read_numbers(wick_ctx *cx, const json_object *meta, const char *key, int *count,
                                int64_t *out) {
    json_object *numbers;
    WK_CHECK(wk_json_field(cx, meta, key, json_type_array, &numbers));
    WK_CHECK(wk_expect_allowed_rank(cx, wk_json_count(numbers)));
    *count = (int)wk_json_count(numbers);
    for (int i = 0; i < *count; i++)
        WK_CHECK(wk_json_int(cx, wk_json_at(numbers, i), "as_int", &out[i]));
    return WICK_OK;
}

/* The entry holds the bytes of a storage, which other tensors may share. */
static wick_status read_raw_tensor(wick_ctx *cx, wk_zip *zip, const char *entry,
                                   const json_object *meta, wk_tensor **out) {
    int rank, stride_count;
    int64_t sizes[WK_MAX_RANK], strides[WK_MAX_RANK], offset;
    wick_dtype dtype;
    wick_value storage;
    WK_CHECK(wk_export_dtype(cx, meta, &dtype));
    WK_CHECK(read_numbers(cx, meta, "sizes", &rank, sizes));
    WK_CHECK(read_numbers(cx, meta, "strides", &stride_count, strides));
    WK_EXPORT_REQUIRE(rank == stride_count, "there are %d sizes but %d strides", rank,
                      stride_count);
    WK_CHECK(wk_json_int(cx, wk_json_member(meta, "storage_offset", json_type_object), "as_int",
                         &offset));
    WK_CHECK(wk_zip_read_elements(cx, zip, entry, dtype, &storage));
    WK_CHECK(wk_temporary(cx, storage));
    wick_status st =
        wk_tensor_over(cx, wk_as_storage(storage), dtype, rank, sizes, strides, offset, out);
    return st == WICK_ESHAPE ? WICK_EFORMAT : st;
}

static bool is_set(const json_object *object, const char *key) {
    return json_object_get_boolean(wk_json_member(object, key, json_type_boolean));
}

static wick_status read_payload(wick_ctx *cx, wk_zip *zip, const char *folder,
                                const json_object *payload, wick_value *out) {
    const char *file;
    entry_name entry;
    json_object *meta;
    wk_tensor *tensor;
    WK_CHECK(wk_json_text(cx, payload, "path_name", &file));
    snprintf(entry.text, sizeof entry.text, "%s%s", folder, file);
    if (is_set(payload, "use_pickle")) return load_nested(cx, zip, entry.text, out);
    WK_CHECK(wk_json_field(cx, payload, "tensor_meta", json_type_object, &meta));
    WK_CHECK(read_raw_tensor(cx, zip, entry.text, meta, &tensor));
    if (is_set(payload, "is_param")) tensor->cell.flags |= WK_PARAMETER;
    if (is_set(meta, "requires_grad")) tensor->cell.flags |= WK_REQUIRES_GRAD;
    *out = wk_value_of(tensor);
    return WICK_OK;
}

static wick_status read_payloads(wick_ctx *cx, wk_zip *zip, const char *folder,
                                 const json_object *root, wick_value store) {
    json_object *config;
    WK_CHECK(wk_json_field(cx, root, "config", json_type_object, &config));
    struct json_object_iterator at = json_object_iter_begin(config);
    struct json_object_iterator end = json_object_iter_end(config);
    for (; !json_object_iter_equal(&at, &end); json_object_iter_next(&at)) {
        const char *name = json_object_iter_peek_name(&at);
        wick_value value;
        wick_status st = read_payload(cx, zip, folder, json_object_iter_peek_value(&at), &value);
        if (st) wk_message_append(cx, " (reading '%s')", name);
        WK_CHECK(st ? st : add_loaded(cx, store, name, value));
    }
    return WICK_OK;
}

wick_status wk_export_read_store(wick_ctx *cx, const wk_export_archive *archive,
                                 wk_export_store store, wick_value *out) {
    const char *folder = stores[store].folder;
    entry_name entry;
    json_object *root;
    WK_CHECK(wk_dict_new(cx, out));
    WK_CHECK(wk_temporary(cx, *out));
    if (archive->is_flat)
        return read_pickled_store(cx, archive->zip, stores[store].flat_entry, *out);
    /* PyTorch 2.8 has the new folders with the old pickles in them. */
    snprintf(entry.text, sizeof entry.text, "%s%.*s.pt", folder, archive->model_length,
             archive->model);
    if (wk_zip_find(archive->zip, entry.text))
        return read_pickled_store(cx, archive->zip, entry.text, *out);
    snprintf(entry.text, sizeof entry.text, "%s%.*s_%s_config.json", folder, archive->model_length,
             archive->model, stores[store].word);
    WK_CHECK(wk_export_read_json(cx, archive->zip, entry.text, &root));
    wick_status st = read_payloads(cx, archive->zip, folder, root, *out);
    json_object_put(root);
    return st;
}

wick_status wk_export_read_sample_entry(wick_ctx *cx, const wk_export_archive *archive,
                                        wick_value *out) {
    entry_name entry = {"serialized_example_inputs.pt"};
    if (!archive->is_flat)
        snprintf(entry.text, sizeof entry.text, "data/sample_inputs/%.*s.pt", archive->model_length,
                 archive->model);
    const wk_zip_entry *found = wk_zip_find(archive->zip, entry.text);
    *out = wk_none();
    return found && found->size ? load_nested(cx, archive->zip, entry.text, out) : WICK_OK;
}
