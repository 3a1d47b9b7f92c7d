/* Mobile files in and out of their flat form. */
#include <inttypes.h>

#include "base/platform.h"
#include "mobile/backport.h"

wick_status wk_read_mobile_file(wick_ctx *cx, wk_source *source, wk_bytecode *model) {
    WK_CHECK(wk_require_model(cx, source->format));
    WK_REQUIRE(wk_format_is_mobile(source->format), WICK_EFORMAT,
               "expected mobile bytecode, but the format is %s; convert the model instead, as in "
               "`wick convert MODEL OUT.ptl --for-pytorch 1.10`",
               wk_format_name(source->format));
    if (source->format == WK_FORMAT_FLATBUFFER)
        return wk_bytecode_from_flatbuffer(cx, source->file, model);
    return wk_bytecode_from_zip(cx, &source->zip, WK_ALL_PARTS, model);
}

/* It takes over the reference to the file. */
static wick_status read_back(wick_ctx *cx, wk_blob *file, int64_t version) {
    wk_source source = {0};
    wk_bytecode written = {0};
    wick_status st = wk_source_of_blob(cx, file, &source);
    if (!st) st = wk_read_mobile_file(cx, &source, &written);
    if (!st && written.version != version)
        st = wk_errorf(cx, WICK_EFORMAT, "it is version %" PRId64 ", not %" PRId64, written.version,
                       version);
    if (st && st != WICK_ENOMEM) wk_message_prepend(cx, "the output doesn't read back: ");
    wk_bytecode_free(cx, &written);
    wk_source_close(cx, &source);
    return st;
}

wick_status wk_write_mobile_file(wick_ctx *cx, wk_bytecode *model, const char *path) {
    wk_output output;
    wk_blob *written;
    WK_CHECK(wk_output_open(cx, path, &output));
    wick_status st = wk_write_buffered(cx, wk_sink_to_output(&output), wk_bytecode_write, model);
    if (!st && output.draft) { /* a pipe can't be read again */
        st = wk_file_open(cx, output.draft, &written);
        if (!st) st = read_back(cx, written, model->version);
    }
    return wk_output_close(cx, &output, st);
}

wick_status wk_write_mobile_bytes(wick_ctx *cx, wk_bytecode *model, wick_value *out) {
    wick_status st;
    wk_text file = {0};
    wk_blob *written;
    WK_TRY(wk_bytecode_write(cx, model, wk_sink_to_text(&file)));
    WK_TRY(wk_blob_borrow(cx, file.bytes, file.length, &written));
    WK_TRY(read_back(cx, written, model->version));
    WK_TRY(wk_bytes_new(cx, WICK_BYTES, file.bytes, file.length, out));
done:
    wk_text_free(cx, &file);
    return st;
}
