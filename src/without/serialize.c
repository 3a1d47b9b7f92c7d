/* Stands in for turning a model and its state into bytes, and back. */
#include "base/selection.h"

wick_status wick_serialize(wick_ctx *cx, wick_value model,
                           bool (*write)(void *user, const void *bytes, size_t size), void *user) {
    return wk_feature_left_out(cx, "serialize", "serialize models");
}

wick_status wick_deserialize(wick_ctx *cx, const void *data, size_t size, wick_value *out) {
    return wk_feature_left_out(cx, "serialize", "deserialize models");
}
