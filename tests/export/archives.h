/* Loading the exported cases, as they are or with their program's JSON changed. */
#ifndef WK_TEST_ARCHIVES_H
#define WK_TEST_ARCHIVES_H

#include <stdio.h>
#include <string.h>

#include "format/bytes.h"
#include "format/detect.h"
#include "format/json.h"
#include "support/context.h"
#include "value/sequence.h"
#include "value/tensor.h"

typedef struct test_archive {
    wk_source source;
    const char *program_entry;
    wick_value calls;
    /* What goes into a rewritten archive in place of one entry: any of them may change. */
    const char *replaced, *new_name, *content;
    wk_text rewritten;
} test_archive;

static inline void open_archive(wick_ctx *cx, const char *name, test_archive *out) {
    char path[64];
    wick_value recorded;
    *out = (test_archive){0};
    snprintf(path, sizeof path, "cases/export-%s.model", name);
    WK_ASSERT_OK(wk_source_open(cx, path, &out->source));
    out->program_entry = out->source.format == WK_FORMAT_EXPORT
                             ? "models/model.json"
                             : "serialized_exported_program.json";
    snprintf(path, sizeof path, "cases/export-%s.calls", name);
    WK_ASSERT_OK(wick_values_load(cx, path, &recorded));
    out->calls = wk_retain(*wk_dict_find_text(recorded, "calls", strlen("calls")));
    wk_release(cx, recorded);
}

static inline void close_archive(wick_ctx *cx, test_archive *archive) {
    wk_source_close(cx, &archive->source);
    wk_release(cx, archive->calls);
    wk_text_free(cx, &archive->rewritten);
}

static inline json_object *read_json(wick_ctx *cx, test_archive *archive, const char *entry) {
    wick_value text;
    json_object *json = NULL;
    WK_ASSERT_OK(wk_zip_read(cx, &archive->source.zip, entry, &text));
    WK_ASSERT_OK(
        wk_json_parse(cx, entry, wk_as_storage(text)->data, wk_as_storage(text)->size, &json));
    wk_release(cx, text);
    return json;
}

static inline wick_status copy_entries(wick_ctx *cx, void *content, wk_zip_writer *writer) {
    test_archive *archive = content;
    wk_zip *zip = &archive->source.zip;
    for (size_t i = 0; i < zip->count; i++) {
        const char *name = zip->entries[i].name;
        wick_value bytes;
        if (strcmp(name, archive->replaced) == 0) {
            WK_CHECK(wk_zip_add(cx, writer, archive->new_name ? archive->new_name : name,
                                archive->content, strlen(archive->content)));
            continue;
        }
        WK_CHECK(wk_zip_read(cx, zip, name, &bytes));
        wk_release(cx, bytes); /* the archive holds it too */
        WK_CHECK(
            wk_zip_add(cx, writer, name, wk_as_storage(bytes)->data, wk_as_storage(bytes)->size));
    }
    return WICK_OK;
}

/* The model is a temporary, to release before the next one is loaded. */
static inline wick_status load_with_text(wick_ctx *cx, test_archive *archive, const char *entry,
                                         const char *content, wick_value *out) {
    archive->replaced = entry;
    archive->content = content;
    wk_text_free(cx, &archive->rewritten);
    WK_ASSERT_OK(wk_zip_write(cx, wk_sink_to_text(&archive->rewritten), archive->source.zip.folder,
                              copy_entries, archive));
    WK_CHECK(wick_load_memory(cx, archive->rewritten.bytes, archive->rewritten.length, out));
    return wk_temporary(cx, *out);
}

static inline wick_status load_with_json(wick_ctx *cx, test_archive *archive, const char *entry,
                                         json_object *json, wick_value *out) {
    return load_with_text(cx, archive, entry, json_object_to_json_string_ext(json, 0), out);
}

/* Makes the first recorded call. The result is dropped. */
static inline wick_status make_first_call(wick_ctx *cx, const test_archive *archive,
                                          wick_value model) {
    wick_value call = wk_items(archive->calls)[0], arguments[8], result;
    wick_value positional = *wk_dict_find_text(call, "args", strlen("args"));
    wick_value named = *wk_dict_find_text(call, "kwargs", strlen("kwargs"));
    const char *names[8] = {0};
    size_t count = wk_count(positional);
    memcpy(arguments, wk_items(positional), count * sizeof *arguments);
    for (size_t i = 0; i < wk_dict_count(named); i++) {
        names[count] = wk_as_string(wk_dict_key(named, i))->bytes;
        arguments[count++] = wk_dict_value(named, i);
    }
    WK_CHECK(wick_call_named(cx, model, "forward", count, arguments, names, &result));
    wk_release(cx, result);
    return WICK_OK;
}

#endif
