/* wick.h: a model with its state, as bytes that every later release reads.
 *
 * They are a torch.save file of a dict:
 * - "wick_serialized": the version of this format, 1;
 * - "file": the model's own file, as a uint8 tensor;
 * - "set": the changes (changes.h) from that file to what wick_reset returns to;
 * - "state": those from there to the present. */
#include <inttypes.h>

#include "api/changes.h"
#include "api/entry.h"
#include "format/pickle.h"
#include "value/report.h"

enum { FORMAT_VERSION = 1 };

/* The model is a temporary. */
static wick_status load_file(wick_ctx *cx, wick_value file, wk_model **out) {
    wk_source source;
    wick_value model;
    WK_CHECK(wk_source_of_file(cx, file, &source));
    wick_status st = wk_model_load(cx, &source, &model);
    wk_source_close(cx, &source);
    WK_CHECK(st);
    *out = model.as.p;
    return wk_temporary(cx, model);
}

static wick_status put_changes(wick_ctx *cx, wick_value whole, const char *key,
                               const wk_model *before, const wk_model *after) {
    wick_value changes;
    WK_CHECK(wk_changes_find(cx, before, after, &changes));
    return wk_dict_put(cx, whole, key, wk_retain(changes));
}

static wick_status serialize(wick_ctx *cx, wick_value value, wick_saving saving) {
    wk_model *model, *loaded;
    wick_value reset, file, whole;
    WK_CHECK(wk_model_of(cx, value, &model));
    WK_REQUIRE(saving.write, WICK_EVALUE, "expected a write callback, but got a null pointer");
    /* Whatever loading has to say, it said the first time. */
    unsigned events = cx->events;
    cx->events &= ~(1U << WICK_EVENT_PRINT | 1U << WICK_EVENT_WARNING);
    wick_status st = load_file(cx, model->file, &loaded);
    cx->events = events;
    WK_CHECK(st);
    WK_CHECK(wick_clone(cx, cx, value, &reset));
    WK_CHECK(wk_temporary(cx, reset));
    WK_CHECK(wick_reset(cx, reset));

    WK_CHECK(wk_report_new(cx, WICK_DICT, &whole));
    WK_CHECK(wk_dict_put(cx, whole, "wick_serialized", wk_int(FORMAT_VERSION)));
    WK_CHECK(wk_bytes_as_tensor(cx, model->file, &file));
    WK_CHECK(wk_dict_put(cx, whole, "file", wk_retain(file)));
    WK_CHECK(put_changes(cx, whole, "set", loaded, reset.as.p));
    WK_CHECK(put_changes(cx, whole, "state", reset.as.p, model));
    return wick_values_save_with(cx, whole, NULL, &saving);
}

wick_status wick_serialize(wick_ctx *cx, wick_value model,
                           bool (*write)(void *user, const void *bytes, size_t size), void *user) {
    wick_saving saving = {sizeof saving, WICK_FILE_TORCH, .write = write, .user = user};
    WK_ENTRY(cx, serialize(cx, model, saving));
}

static wick_status deserialize(wick_ctx *cx, const void *data, size_t size, wick_value *out) {
    wk_model *model;
    wick_value whole, file;
    WK_CHECK(wick_values_load_memory(cx, data, size, wk_none(), &whole));
    WK_CHECK(wk_temporary(cx, whole));
    wick_value version = wk_field(whole, "wick_serialized");
    WK_REQUIRE(version.tag == WICK_INT, WICK_EFORMAT,
               "expected what wick_serialize writes, but got other saved values");
    WK_REQUIRE(version.as.i == FORMAT_VERSION, WICK_EUNSUPPORTED,
               "the model was serialized in version %" PRId64
               " of the format, and wick " WICK_VERSION " reads version %d; use a later release",
               version.as.i, FORMAT_VERSION);
    WK_CHECK(wk_bytes_of_tensor(cx, wk_field(whole, "file"), &file));
    WK_CHECK(load_file(cx, file, &model));
    WK_CHECK(wk_changes_apply(cx, model, wk_field(whole, "set")));
    wk_assign(cx, &model->baseline, wk_none());
    WK_CHECK(wk_model_settle(cx, model));
    WK_CHECK(wk_changes_apply(cx, model, wk_field(whole, "state")));
    *out = wk_retain(wk_value_of(model));
    return WICK_OK;
}

wick_status wick_deserialize(wick_ctx *cx, const void *data, size_t size, wick_value *out) {
    WK_ENTRY(cx, deserialize(cx, data, size, out));
}
