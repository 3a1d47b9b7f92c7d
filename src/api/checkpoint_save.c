/* wick.h: saving and converting values. */
#include "api/checkpoint.h"
#include "api/entry.h"
#include "api/model.h"
#include "format/arrays.h"
#include "format/bytes.h"

typedef struct save_job {
    wick_saving saving;
    wick_value value;
    wk_model *model; /* or NULL */
    wk_sink sink;
    uint64_t written, expected;
} save_job;

/* ---- Objects ---- */

static wick_status check_state(wick_ctx *cx, const wk_class *cls, const wk_type *wanted,
                               wick_value state) {
    bool fits = true;
    if (wanted) WK_CHECK(wk_is_instance(cx, state, wanted, &fits));
    if (fits) return WICK_OK;
    wk_text type = {0};
    wk_text_type(cx, &type, wanted);
    wk_message_set(cx,
                   "%s can't be saved: its __getstate__ gives %s, but its __setstate__ takes %s",
                   cls->name, wk_kind_name(state), wk_text_string(&type));
    wk_text_free(cx, &type);
    return WICK_ETYPE;
}

static wick_status get_state(wick_ctx *cx, void *user, wick_value object, bool *found,
                             wick_value *out) {
    const save_job *job = user;
    const wk_class *cls = wk_as_seq(object)->cls;
    const wk_function *get = wk_class_method(cls, "__getstate__", strlen("__getstate__"));
    const wk_function *set = wk_class_method(cls, "__setstate__", strlen("__setstate__"));
    if (!get) return WICK_OK;
    WK_REQUIRE(set && get->argument_count == 1 && set->argument_count == 2, WICK_ETYPE,
               "%s can't be saved: its __getstate__ needs a __setstate__ that takes the state",
               cls->name);
    wick_value root = job->model ? job->model->root : wk_none();
    WK_REQUIRE(
        job->model && wk_held(wk_as_seq(root)->tag) == wk_held(wk_as_seq(object)->tag), WICK_EVALUE,
        "%s is saved through its __getstate__, so wick_saving needs the object's model", cls->name);
    wick_value state;
    WK_CHECK(wk_model_call(cx, job->model, object, get, 0, NULL, NULL, &state));
    WK_CHECK(wk_temporary(cx, state));
    WK_CHECK(check_state(cx, cls, set->arguments[1].type, state));
    *found = true;
    *out = wk_retain(state);
    return WICK_OK;
}

static const char *rename_class(void *user, const char *name) {
    const save_job *job = user;
    return job->saving.rename(job->saving.user, name);
}

/* ---- Saving ---- */

static wick_status write_pickled(wick_ctx *cx, save_job *job, wk_sink sink) {
    const wick_saving *saving = &job->saving;
    wk_pickling options = {.for_torchscript = saving->flags & WICK_SAVE_FOR_LIBTORCH,
                           .type_tags = saving->flags & WICK_SAVE_TYPE_TAGS,
                           .tensor_table = saving->tensor_table,
                           .get_state = get_state,
                           .rename = saving->rename ? rename_class : NULL,
                           .user = job};
    if (saving->format == WICK_FILE_TORCH) return wk_torch_save(cx, job->value, &options, sink);
    wk_text pickle = {0};
    wick_status st = wk_pickle_write(cx, job->value, &options, &pickle);
    wk_sink_expect(sink, pickle.length);
    if (!st) st = wk_sink_write(cx, sink, pickle.bytes, pickle.length);
    wk_text_free(cx, &pickle);
    return st;
}

static wick_status tell_progress(wick_ctx *cx, const save_job *job, uint64_t written) {
    const wick_saving *saving = &job->saving;
    WK_REQUIRE(!saving->progress || saving->progress(saving->user, written, job->expected),
               WICK_ECANCELLED, "saving was cancelled");
    return WICK_OK;
}

static wick_status write_and_tell(wick_ctx *cx, void *target, const void *bytes, size_t size) {
    enum { BYTES_BETWEEN_REPORTS = 1 << 20 };
    save_job *job = target;
    WK_CHECK(wk_sink_write(cx, job->sink, bytes, size));
    uint64_t before = job->written;
    job->written += size;
    bool is_due = before / BYTES_BETWEEN_REPORTS != job->written / BYTES_BETWEEN_REPORTS;
    return is_due && job->written < job->expected ? tell_progress(cx, job, job->written) : WICK_OK;
}

static wick_status produce(wick_ctx *cx, void *content, wk_sink sink) {
    static const wk_array_format *const array_formats[] = {[WICK_FILE_SAFETENSORS] =
                                                               &wk_safetensors_format,
                                                           [WICK_FILE_NPY] = &wk_npy_format,
                                                           [WICK_FILE_NPZ] = &wk_npz_format};
    save_job *job = content;
    const wk_array_format *arrays = array_formats[job->saving.format];
    wk_sink watched = {write_and_tell, job, &job->expected};
    job->sink = sink;
    WK_CHECK(tell_progress(cx, job, 0));
    bool partial = job->saving.flags & WICK_SAVE_PARTIAL;
    WK_CHECK(arrays ? wk_arrays_save(cx, arrays, job->value, partial, watched)
                    : write_pickled(cx, job, watched));
    return tell_progress(cx, job, job->expected);
}

static wick_status write_to_callback(wick_ctx *cx, void *target, const void *bytes, size_t size) {
    const wick_saving *saving = target;
    WK_REQUIRE(saving->write(saving->user, bytes, size), WICK_EIO, "the write callback failed");
    return WICK_OK;
}

static bool has_suffix(const char *path, const char *suffix) {
    const char *dot = path ? strrchr(path, '.') : NULL;
    if (!dot || strlen(dot + 1) != strlen(suffix)) return false;
    for (size_t i = 0; suffix[i]; i++)
        if ((dot[1 + i] | ('a' - 'A')) != suffix[i]) return false;
    return true;
}

static wick_file_format format_of_path(const char *path) {
    return has_suffix(path, "safetensors") ? WICK_FILE_SAFETENSORS
           : has_suffix(path, "npy")       ? WICK_FILE_NPY
           : has_suffix(path, "npz")       ? WICK_FILE_NPZ
                                           : WICK_FILE_TORCH;
}

/* A later wick.h may ask for more, and saving without that would write another file. */
static bool asks_for_more(const wick_saving *given, unsigned flags) {
    for (size_t at = sizeof *given; at < given->size; at++)
        if (((const char *)given)[at]) return true;
    return flags & ~(unsigned)(WICK_SAVE_PARTIAL | WICK_SAVE_TYPE_TAGS | WICK_SAVE_FOR_LIBTORCH);
}

/* A caller built with an earlier wick.h has a shorter struct. */
static wick_status read_options(wick_ctx *cx, const wick_saving *given, const char *path,
                                wick_saving *saving) {
    WK_REQUIRE(!given || given->size >= sizeof given->size, WICK_EVALUE,
               "set the `size` of a wick_saving to sizeof(wick_saving)");
    if (given) memcpy(saving, given, WK_MIN(given->size, sizeof *saving));
    WK_REQUIRE(!given || !asks_for_more(given, saving->flags), WICK_EUNSUPPORTED,
               "the wick_saving has a flag or a field that wick " WICK_VERSION
               " lacks; link a later release");
    WK_REQUIRE((unsigned)saving->format <= WICK_FILE_NPZ, WICK_EVALUE,
               "there is no file format number %d", (int)saving->format);
    WK_REQUIRE(path || saving->write, WICK_EVALUE, "saving needs a path or a write callback");
    if (!saving->format) saving->format = format_of_path(path);
    if (wk_is_none(saving->tensor_table)) return WICK_OK;
    return wk_expect_kind(cx, saving->tensor_table, WICK_LIST, "a list as the table of tensors");
}

static wick_status save(wick_ctx *cx, wick_value value, const char *path,
                        const wick_saving *given) {
    save_job job = {.value = value};
    WK_CHECK(read_options(cx, given, path, &job.saving));
    if (!wk_is_none(job.saving.model)) WK_CHECK(wk_model_of(cx, job.saving.model, &job.model));
    if (!job.saving.write) return wk_write_file(cx, path, produce, &job);
    return wk_write_buffered(cx, (wk_sink){write_to_callback, &job.saving}, produce, &job);
}

wick_status wick_values_save_with(wick_ctx *cx, wick_value value, const char *path,
                                  const wick_saving *saving) {
    WK_ENTRY(cx, wk_about_file(cx, path, save(cx, value, path, saving)));
}

wick_status wick_values_save(wick_ctx *cx, wick_value value, const char *path) {
    return wick_values_save_with(cx, value, path, NULL);
}

/* ---- Converting ---- */

static wick_status read_weights(wick_ctx *cx, wk_source *source, bool partial, wick_value *out) {
    wick_value model;
    WK_REQUIRE(partial, WICK_EUNSUPPORTED,
               "the file is a model, whose code would be left out; only a .ptl file keeps that");
    WK_CHECK(wk_model_load(cx, source, &model));
    WK_CHECK(wk_temporary(cx, model));
    wk_warnf(cx, "the model's code is left out, as are constants and packed weights: only its "
                 "parameters and buffers are saved");
    return wick_state_dict(cx, model, out);
}

static wick_status convert(wick_ctx *cx, const char *from, const char *to,
                           const wick_saving *given) {
    wick_saving saving = {0};
    WK_CHECK(read_options(cx, given, to, &saving));
    wk_source source;
    WK_CHECK(wk_about_file(cx, from, wk_source_open(cx, from, &source)));
    /* A table hands the tensors to the caller, so then they must be fit to use. */
    bool kept = !wk_is_none(saving.tensor_table), partial = saving.flags & WICK_SAVE_PARTIAL;
    wk_unpickling options = {.unaligned = !kept, .resolve_signs = kept};
    wick_value value = {0};
    wick_status st = wk_format_is_model(source.format)
                         ? read_weights(cx, &source, partial, &value)
                         : wk_values_read(cx, &source, &options, partial, &value);
    st = st ? wk_about_file(cx, from, st) : wick_values_save_with(cx, value, to, given);
    wk_release(cx, value);
    wk_source_close(cx, &source);
    return st;
}

wick_status wick_values_convert(wick_ctx *cx, const char *from, const char *to,
                                const wick_saving *saving) {
    WK_ENTRY(cx, convert(cx, from, to, saving));
}
