/* Stands in for the importer of exported programs, and so for json-c. */
#include "import/export/export.h"
#include "base/selection.h"

wick_status wk_import_export(wick_ctx *cx, wk_zip *zip, wk_import *import) {
    return wk_feature_left_out(cx, "export", "load exported programs (.pt2)");
}

wick_status wk_export_read_samples(wick_ctx *cx, wick_value file, wick_value *out) {
    return wk_import_export(cx, NULL, NULL);
}
