/* Stands in for the importer of bytecode 4 to 8. */
#include "base/selection.h"
#include "import/lite/lite.h"

wick_status wk_import_lite(wick_ctx *cx, wk_zip *zip, wk_import *import) {
    return wk_feature_left_out(cx, "bytecode", "load mobile bytecode (.ptl)");
}
