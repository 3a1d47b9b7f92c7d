#include "support/scripts.h"

#include <string.h>

#include "format/zip.h"

static wick_status add_entries(wick_ctx *cx, void *content, wk_zip_writer *writer) {
    static const char data[] = "\x80\x02"
                               "c__torch__\nM\n)\x81}(X\x05\0\0\0countK\x07ub.";
    static const char constants[] = "\x80\x02(K\x05X\x04\0\0\0fivet.";
    const wk_test_script *script = content;
    const wk_text *module = script->module;
    const char *version = script->version ? script->version : "3\n";
    WK_CHECK(wk_zip_add(cx, writer, "data.pkl", module ? module->bytes : data,
                        module ? module->length : sizeof data - 1));
    WK_CHECK(wk_zip_add(cx, writer, "constants.pkl", constants, sizeof constants - 1));
    WK_CHECK(wk_zip_add(cx, writer, "version", version, strlen(version)));
    return wk_zip_add(cx, writer, "code/__torch__.py", script->source, strlen(script->source));
}

wick_status wk_test_script_archive(wick_ctx *cx, wk_test_script script, wk_text *out) {
    return wk_zip_write(cx, wk_sink_to_text(out), "m/", add_entries, &script);
}

wick_status wk_test_script_load(wick_ctx *cx, wk_test_script script, wick_value *out) {
    wk_text text = {0};
    wick_value file;
    text.status = wk_test_script_archive(cx, script, &text);
    WK_CHECK(wk_string_from_text(cx, &text, &file));
    WK_CHECK(wk_temporary(cx, file));
    WK_CHECK(wick_load_memory(cx, wk_as_string(file)->bytes, wk_as_string(file)->length, out));
    return wk_temporary(cx, *out);
}

void wk_test_repeat(wick_ctx *cx, wk_text *text, const char *piece, size_t count) {
    while (count-- > 0) wk_text_puts(cx, text, piece);
}
