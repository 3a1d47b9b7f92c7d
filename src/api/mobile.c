/* wick.h: backporting, and converting models to mobile bytecode. */
#include <string.h>

#include "api/entry.h"
#include "api/model.h"
#include "mobile/backport.h"
#include "mobile/emit.h"

typedef struct target {
    int version; /* 0 to go by the release */
    wk_pytorch release;
} target;

static wick_status read_target(wick_ctx *cx, int version, const char *pytorch, target *out) {
    WK_REQUIRE(!version || !pytorch, WICK_EVALUE,
               "expected either a bytecode version or a PyTorch release, but got both");
    *out = (target){version, WK_PYTORCH_COUNT};
    return pytorch ? wk_pytorch_named(cx, pytorch, &out->release) : WICK_OK;
}

static wick_status port(wick_ctx *cx, wk_bytecode *model, target goal) {
    return goal.release == WK_PYTORCH_COUNT ? wk_backport_to_version(cx, model, goal.version)
                                            : wk_backport_to_release(cx, model, goal.release);
}

/* ---- From a program ---- */

static wick_status add_extra_file(wick_ctx *cx, wk_bytecode *flat, const wk_string *name,
                                  const wk_string *bytes) {
    wick_value content, path;
    wk_text text = {0};
    wk_text_printf(cx, &text, WK_EXTRA_FOLDER "%s", name->bytes);
    WK_CHECK(wk_string_from_text(cx, &text, &path));
    WK_CHECK(wk_temporary(cx, path));
    WK_CHECK(wk_storage_new(cx, bytes->length, &content));
    WK_CHECK(wk_temporary(cx, content));
    if (bytes->length) memcpy(wk_as_storage(content)->data, bytes->bytes, bytes->length);
    return wk_bytecode_add_entry(cx, flat, wk_as_string(path)->bytes, content);
}

/* The loaded model stays a temporary, since `flat` borrows its classes. */
static wick_status emit_from(wick_ctx *cx, wk_source *source, wk_bytecode *flat) {
    wick_value loaded;
    wk_model *model;
    WK_CHECK(wk_model_load(cx, source, &loaded));
    WK_CHECK(wk_temporary(cx, loaded));
    WK_CHECK(wk_model_of(cx, loaded, &model));
    for (size_t i = 0; i < wk_dict_count(model->extra_files); i++)
        WK_CHECK(add_extra_file(cx, flat, wk_as_string(wk_dict_key(model->extra_files, i)),
                                wk_as_string(wk_dict_value(model->extra_files, i))));
    return wk_emit_bytecode(cx, model->instance.program, model->instance.constants, model->root,
                            flat);
}

/* ---- Files ---- */

static wick_status read_and_port(wick_ctx *cx, const char *input, bool may_emit, target goal,
                                 wk_source *source, wk_bytecode *model) {
    WK_CHECK(wk_source_open(cx, input, source));
    bool emits = may_emit && !wk_format_is_mobile(source->format);
    WK_CHECK(emits ? emit_from(cx, source, model) : wk_read_mobile_file(cx, source, model));
    return port(cx, model, goal);
}

static wick_status port_file(wick_ctx *cx, const char *input, const char *output, bool may_emit,
                             target goal) {
    wk_source source = {0};
    wk_bytecode model = {0};
    size_t mark = wk_temporaries_mark(cx);
    WK_CHECK(wk_expect_pointer(cx, output, "a path"));
    wick_status st =
        wk_about_file(cx, input, read_and_port(cx, input, may_emit, goal, &source, &model));
    if (!st) st = wk_about_file(cx, output, wk_write_mobile_file(cx, &model, output));
    wk_bytecode_free(cx, &model);
    wk_temporaries_release(cx, mark);
    wk_source_close(cx, &source);
    return st;
}

wick_status wick_backport(wick_ctx *cx, const char *input, const char *output, int version,
                          const char *pytorch) {
    target goal;
    WK_CHECK(read_target(cx, version, pytorch, &goal));
    WK_ENTRY(cx, port_file(cx, input, output, false, goal));
}

wick_status wick_convert_model(wick_ctx *cx, const char *input, const char *output,
                               const char *pytorch) {
    target goal = {0, WK_PYTORCH_NEWEST};
    if (pytorch) WK_CHECK(read_target(cx, 0, pytorch, &goal));
    WK_ENTRY(cx, port_file(cx, input, output, true, goal));
}

static wick_status port_memory(wick_ctx *cx, const void *data, size_t size, int version,
                               const char *pytorch, wick_value *out) {
    wick_status st;
    target goal;
    wk_blob *file;
    wk_source source = {0};
    wk_bytecode model = {0};
    size_t mark = wk_temporaries_mark(cx);
    WK_CHECK(wk_expect_array(cx, data, size, "byte"));
    WK_TRY(read_target(cx, version, pytorch, &goal));
    WK_TRY(wk_blob_borrow(cx, data, size, &file));
    WK_TRY(wk_source_of_blob(cx, file, &source));
    WK_TRY(wk_read_mobile_file(cx, &source, &model));
    WK_TRY(port(cx, &model, goal));
    WK_TRY(wk_write_mobile_bytes(cx, &model, out));
done:
    wk_bytecode_free(cx, &model);
    wk_temporaries_release(cx, mark);
    wk_source_close(cx, &source);
    return st;
}

wick_status wick_backport_memory(wick_ctx *cx, const void *data, size_t size, int version,
                                 const char *pytorch, wick_value *out) {
    WK_ENTRY(cx, port_memory(cx, data, size, version, pytorch, out));
}
