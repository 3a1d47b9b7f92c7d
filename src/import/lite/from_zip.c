/* Bytecode 4 to 8. */
#include "import/lite/lite.h"
#include "import/lite/parts.h"

wick_status wk_import_lite(wick_ctx *cx, wk_zip *zip, wk_import *import) {
    wk_bytecode model = {0};
    import->program->format = wk_format_name(WK_FORMAT_BYTECODE);
    wick_status st = wk_bytecode_from_zip(cx, zip, WK_PARTS_TO_RUN, &model);
    if (!st) st = wk_lite_import(cx, &model, import);
    wk_bytecode_free(cx, &model);
    return st;
}
