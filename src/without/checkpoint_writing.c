/* Stands in for the writers of files of values. */
#include "base/selection.h"

wick_status wick_values_save(wick_ctx *cx, wick_value value, const char *path) {
    return wk_feature_left_out(cx, "checkpoint_writing", "write checkpoints or arrays");
}

wick_status wick_values_save_with(wick_ctx *cx, wick_value value, const char *path,
                                  const wick_saving *saving) {
    return wk_feature_left_out(cx, "checkpoint_writing", "write checkpoints or arrays");
}

wick_status wick_values_convert(wick_ctx *cx, const char *from, const char *to,
                                const wick_saving *saving) {
    return wk_feature_left_out(cx, "checkpoint_writing", "write checkpoints or arrays");
}
