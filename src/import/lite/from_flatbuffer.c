/* Bytecode 9. */
#include "format/bytes.h"
#include "import/lite/lite.h"
#include "import/lite/parts.h"

static wick_status import_extra_files(wick_ctx *cx, wick_value entries, wk_import *import) {
    for (size_t i = 0; !wk_is_none(entries) && i < wk_dict_count(entries); i++) {
        const char *name =
            wk_after_prefix(wk_as_string(wk_dict_key(entries, i))->bytes, WK_EXTRA_FOLDER);
        wick_value content;
        if (!name) continue;
        const wk_storage *file = wk_as_storage(wk_dict_value(entries, i));
        WK_CHECK(wk_bytes_new(cx, WICK_BYTES, file->data, file->size, &content));
        WK_CHECK(wk_dict_put(cx, import->extra_files, name, content));
    }
    return WICK_OK;
}

wick_status wk_import_flatbuffer(wick_ctx *cx, wick_value file, wk_import *import) {
    wk_bytecode model = {0};
    import->program->format = wk_format_name(WK_FORMAT_FLATBUFFER);
    wick_status st = wk_bytecode_from_flatbuffer(cx, file, &model);
    if (!st) st = import_extra_files(cx, model.entries, import);
    if (!st) st = wk_lite_import(cx, &model, import);
    wk_bytecode_free(cx, &model);
    return st;
}
