/* Stands in for the importer of bytecode 9. */
#include "base/selection.h"
#include "import/lite/lite.h"

wick_status wk_import_flatbuffer(wick_ctx *cx, wick_value file, wk_import *import) {
    return wk_feature_left_out(cx, "flatbuffer", "load mobile bytecode in a flatbuffer (.ptl)");
}
