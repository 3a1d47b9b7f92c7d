/* Targets for the files that hold no code. */
#include <stdlib.h>
#include <string.h>

#include "base/platform.h"
#include "format/detect.h"
#include "fuzz/targets.h"

enum { MOST_SAVED = 1 << 18 };

void wk_fuzz_zip(wk_fuzz_session *session) {
    wick_ctx *cx = session->cx;
    wk_blob *blob;
    wk_source source;
    wk_zip zip;
    int64_t number;
    if (!wk_fuzz_ok(session, wk_blob_borrow(cx, session->file.data, session->file.size, &blob)) ||
        !wk_fuzz_got(session, wk_storage_of_blob(cx, blob, &session->result)))
        return;
    wick_value file = session->result;
    if (wk_fuzz_ok(session, wk_zip_open(cx, file, &zip))) {
        for (size_t i = 0; i < zip.count; i++) {
            const char *name = zip.entries[i].name;
            wick_dtype dtype = i % 2 ? WICK_B8 : WICK_C128;
            if (wk_fuzz_got(session, wk_zip_read_elements(cx, &zip, name, dtype, &session->result)))
                wk_zip_read_number(cx, &zip, name, &number);
        }
        wk_fuzz_ok(session, wk_zip_verify(cx, &zip));
        wk_zip_close(cx, &zip);
    }
    if (wk_fuzz_ok(session, wk_source_of_file(cx, file, &source))) wk_source_close(cx, &source);
}

typedef struct saved_file {
    char *bytes;
    size_t size;
} saved_file;

static bool append(void *user, const void *bytes, size_t size) {
    saved_file *file = user;
    char *grown = size <= MOST_SAVED - file->size ? realloc(file->bytes, file->size + size) : NULL;
    if (!grown) return false;
    memcpy(grown + file->size, bytes, size);
    *file = (saved_file){grown, file->size + size};
    return true;
}

static void save_and_load(wk_fuzz_session *session, wick_value value, wick_file_format format,
                          unsigned flags) {
    wick_ctx *cx = session->cx;
    saved_file file = {0};
    wick_saving saving = {sizeof saving, format, flags, .write = append, .user = &file};
    wick_value loaded = {0};
    if (wk_fuzz_ok(session, wick_values_save_with(cx, value, NULL, &saving)))
        wk_fuzz_insist(session,
                       wick_values_load_memory(cx, file.bytes, file.size, wk_none(), &loaded),
                       "what wick saved doesn't load");
    wick_release(cx, loaded);
    free(file.bytes);
}

static void use_values(wk_fuzz_session *session, wick_value value, size_t choice) {
    static const unsigned flags[] = {0, WICK_SAVE_TYPE_TAGS, WICK_SAVE_FOR_LIBTORCH};
    static const wick_file_format arrays[] = {WICK_FILE_SAFETENSORS, WICK_FILE_NPY, WICK_FILE_NPZ};
    wick_ctx *cx = session->cx;
    wick_value *result = &session->result;
    wk_fuzz_got(session, wick_repr(cx, value, result));
    wk_fuzz_got(session, wick_copy(cx, value, result));
    save_and_load(session, value, WICK_FILE_TORCH, flags[choice % WK_COUNT(flags)]);
    save_and_load(session, value, arrays[choice % WK_COUNT(arrays)], WICK_SAVE_PARTIAL);
    wick_value first = wick_length(value) ? wick_item(value, 0) : value;
    if (first.tag == WICK_TENSOR)
        wk_fuzz_got(session, wick_tensor_convert(cx, first, WICK_F32, result));
    wk_fuzz_got(session, wick_values_find(cx, value, "a.0", result));
}

/* Loading, describing and converting each read a file in their own way. To keep the search quick,
 * the size of the file chooses among the ways. */
void wk_fuzz_values(wk_fuzz_session *session) {
    wick_ctx *cx = session->cx;
    wk_fuzz_bytes file = session->file;
    size_t choice = file.size;
    if (wk_fuzz_got(session,
                    wick_values_load_memory(cx, file.data, file.size, wk_none(), &session->result)))
        use_values(session, session->result, choice);
    if (choice % 4 == 0)
        wk_fuzz_got(session,
                    wick_values_describe(cx, wk_fuzz_input_path(session), &session->result));
    if (choice % 4 != 1) return;
    saved_file saved = {0};
    wick_saving saving = {sizeof saving, choice % 8 == 1 ? WICK_FILE_TORCH : WICK_FILE_SAFETENSORS,
                          WICK_SAVE_PARTIAL, .write = append, .user = &saved};
    wk_fuzz_ok(session, wick_values_convert(cx, wk_fuzz_input_path(session), NULL, &saving));
    free(saved.bytes);
}
