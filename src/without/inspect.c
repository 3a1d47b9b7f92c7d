/* Stands in for what reports on a model, or on a file that is none. */
#include "base/selection.h"
#include "format/foreign.h"

wick_status wick_methods(wick_ctx *cx, wick_value model, wick_value *out) {
    return wk_feature_left_out(cx, "inspect", "list methods");
}

wick_status wick_submodule_methods(wick_ctx *cx, wick_value model, const char *path,
                                   wick_value *out) {
    return wk_feature_left_out(cx, "inspect", "list methods");
}

wick_status wick_describe(wick_ctx *cx, wick_value model, wick_value *out) {
    return wk_feature_left_out(cx, "inspect", "describe models");
}

wick_status wick_listing(wick_ctx *cx, wick_value model, const char *method, wick_value *out) {
    return wk_feature_left_out(cx, "inspect", "print programs");
}

wick_status wick_bundled_inputs(wick_ctx *cx, wick_value model, wick_value *out) {
    return wk_feature_left_out(cx, "inspect", "give bundled inputs");
}

wick_status wk_refuse_foreign(wick_ctx *cx, const wk_storage *file) {
    return wk_errorf(cx, WICK_EFORMAT,
                     "the file, of %zu bytes, is in no format that wick knows. `wick inspect FILE` "
                     "says what it is",
                     file->size);
}
