/* Stands in for all that writes bytecode, or knows PyTorch's releases. */
#include "base/selection.h"

wick_status wick_backport(wick_ctx *cx, const char *input, const char *output, int version,
                          const char *pytorch) {
    return wk_feature_left_out(cx, "backport", "backport models");
}

wick_status wick_backport_memory(wick_ctx *cx, const void *data, size_t size, int version,
                                 const char *pytorch, wick_value *out) {
    return wk_feature_left_out(cx, "backport", "backport models");
}

wick_status wick_convert_model(wick_ctx *cx, const char *input, const char *output,
                               const char *pytorch) {
    return wk_feature_left_out(cx, "backport", "convert models");
}

wick_status wick_check(wick_ctx *cx, const char *path, const char *pytorch, wick_value *out) {
    return wk_feature_left_out(cx, "backport", "check models");
}
