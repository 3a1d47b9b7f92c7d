/* Stands in for the tracer. */
#include "base/selection.h"

wick_status wick_trace(wick_ctx *cx, size_t count, const char *const *paths, wick_value calls,
                       const char *output, wick_value *out) {
    return wk_feature_left_out(cx, "trace", "trace models");
}
