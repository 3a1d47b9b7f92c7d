/* Stands in for the importer of TorchScript. */
#include "base/selection.h"
#include "import/script/script.h"

wick_status wk_import_script(wick_ctx *cx, wk_zip *zip, wk_import *import) {
    return wk_feature_left_out(cx, "torchscript", "load TorchScript (.pt)");
}
