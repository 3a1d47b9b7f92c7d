/* wick.h: loading models. */
#include <string.h>

#include "api/entry.h"
#include "api/model.h"
#include "base/platform.h"
#include "format/detect.h"
#include "import/export/export.h"
#include "import/lite/lite.h"
#include "import/script/script.h"
#include "ops/pack.h"

static wick_status read_extra_files(wick_ctx *cx, wk_zip *zip, const char *folder,
                                    wick_value files) {
    for (size_t i = 0; i < zip->count; i++) {
        const char *name = zip->entries[i].name;
        wick_value stored, content;
        if (strncmp(name, folder, strlen(folder)) != 0) continue;
        WK_CHECK(wk_zip_read(cx, zip, name, &stored));
        WK_CHECK(wk_temporary(cx, stored));
        WK_CHECK(wk_bytes_new(cx, WICK_BYTES, wk_as_storage(stored)->data,
                              wk_as_storage(stored)->size, &content));
        WK_CHECK(wk_dict_put(cx, files, name + strlen(folder), content));
    }
    return WICK_OK;
}

static wick_status run_importer(wick_ctx *cx, wk_source *source, wk_import *import) {
    if (source->format == WK_FORMAT_FLATBUFFER)
        return wk_import_flatbuffer(cx, source->file, import);
    const char *extras = source->format == WK_FORMAT_EXPORT_OLD ? "extra_files/" : "extra/";
    WK_CHECK(read_extra_files(cx, &source->zip, extras, import->extra_files));
    switch (source->format) {
    case WK_FORMAT_TORCHSCRIPT: return wk_import_script(cx, &source->zip, import);
    case WK_FORMAT_BYTECODE: return wk_import_lite(cx, &source->zip, import);
    default: return wk_import_export(cx, &source->zip, import);
    }
}

static wick_status restore_objects(wick_ctx *cx, wk_model *model, wick_value unrestored) {
    static const char name[] = "__setstate__";
    for (size_t i = 0; i + 1 < wk_count(unrestored); i += 2) {
        wick_value object = wk_items(unrestored)[i], result;
        const wk_function *method = wk_class_method(wk_as_seq(object)->cls, name, strlen(name));
        WK_REQUIRE(method, WICK_EFORMAT, "%s was saved with a state of its own, but has no %s",
                   wk_kind_name(object), name);
        size_t mark = wk_temporaries_mark(cx);
        WK_CHECK(wk_model_call(cx, model, object, method, 1, &wk_items(unrestored)[i + 1], NULL,
                               &result));
        wk_release(cx, result);
        wk_temporaries_release(cx, mark);
    }
    wk_values_free(cx, &model->instance.compiled);
    return WICK_OK;
}

static wick_status fill_model(wick_ctx *cx, wk_source *source, wk_model *model) {
    wk_instance *instance = &model->instance;
    wk_import import = {0};
    WK_CHECK(wk_list_new(cx, 0, NULL, &import.unrestored));
    WK_CHECK(wk_temporary(cx, import.unrestored));
    WK_CHECK(wk_list_new(cx, 0, NULL, &instance->constants));
    WK_CHECK(wk_dict_new(cx, &model->extra_files));
    WK_CHECK(wk_pack_register_new(cx, &instance->packs));
    WK_CHECK(wk_program_new(cx, &import.program, &instance->hold));
    instance->program = import.program;
    import.hold = instance->hold;
    import.constants = instance->constants;
    import.extra_files = model->extra_files;
    model->file = wk_retain(source->file);
    wick_status st = run_importer(cx, source, &import);
    model->root = import.root;
    if (!st) st = wk_program_seal(cx, import.program);
    wk_program_settle(import.hold);
    WK_CHECK(st);
    WK_REQUIRE(model->root.tag == WICK_OBJECT && wk_as_seq(model->root)->cls, WICK_EFORMAT,
               "expected the file to hold a module, but it holds %s", wk_kind_name(model->root));
    WK_CHECK(restore_objects(cx, model, import.unrestored));
    return wk_model_settle(cx, model);
}

wick_status wk_model_load(wick_ctx *cx, wk_source *source, wick_value *out) {
    wick_status st = WICK_OK;
    size_t mark = wk_temporaries_mark(cx);
    wick_value model = {0};
    WK_TRY(wk_require_model(cx, source->format));
    WK_TRY(wk_model_new(cx, &model));
    WK_TRY(fill_model(cx, source, model.as.p));
    *out = wk_retain(model);
done:
    wk_release(cx, model);
    wk_temporaries_release(cx, mark);
    return st;
}

/* It takes over the reference to the file. */
static wick_status load_blob(wick_ctx *cx, wk_blob *file, wick_value *out) {
    wk_source source;
    WK_CHECK(wk_source_of_blob(cx, file, &source));
    wick_status st = wk_model_load(cx, &source, out);
    wk_source_close(cx, &source);
    return st;
}

static wick_status load_path(wick_ctx *cx, const char *path, wick_value *out) {
    wk_blob *file;
    WK_CHECK(wk_expect_pointer(cx, path, "a path"));
    wick_status st = wk_file_open(cx, path, &file);
    if (!st) st = load_blob(cx, file, out);
    return wk_about_file(cx, path, st);
}

static wick_status load_memory(wick_ctx *cx, const void *data, size_t size, wick_value *out) {
    wk_blob *file;
    WK_CHECK(wk_expect_array(cx, data, size, "byte"));
    WK_CHECK(wk_blob_borrow(cx, data, size, &file));
    return load_blob(cx, file, out);
}

static wick_status load_range(wick_ctx *cx, int descriptor, uint64_t offset, uint64_t size,
                              wick_value *out) {
    wk_blob *file;
    WK_CHECK(wk_file_map(cx, descriptor, offset, size, &file));
    return load_blob(cx, file, out);
}

wick_status wick_load(wick_ctx *cx, const char *path, wick_value *out) {
    WK_ENTRY(cx, load_path(cx, path, out));
}

wick_status wick_load_memory(wick_ctx *cx, const void *data, size_t size, wick_value *out) {
    WK_ENTRY(cx, load_memory(cx, data, size, out));
}

wick_status wick_load_range(wick_ctx *cx, int descriptor, uint64_t offset, uint64_t size,
                            wick_value *out) {
    WK_ENTRY(cx, load_range(cx, descriptor, offset, size, out));
}

wick_status wick_extra_file(wick_ctx *cx, wick_value model, const char *name, wick_value *out) {
    wk_model *source;
    WK_CHECK(wk_model_of(cx, model, &source));
    WK_CHECK(wk_expect_pointer(cx, name, "an extra file's name"));
    const wick_value *content = wk_dict_find_text(source->extra_files, name, strlen(name));
    WK_REQUIRE(content, WICK_ENOTFOUND,
               "the model has no extra file '%s'; wick_describe lists the %zu that it has", name,
               wk_dict_count(source->extra_files));
    *out = wk_retain(*content);
    return WICK_OK;
}
