/* Stands in for the readers of files of values. */
#include "base/selection.h"

wick_status wick_values_load(wick_ctx *cx, const char *path, wick_value *out) {
    return wk_feature_left_out(cx, "checkpoint_reading", "read checkpoints or arrays");
}

wick_status wick_values_load_memory(wick_ctx *cx, const void *data, size_t size,
                                    wick_value tensor_table, wick_value *out) {
    return wk_feature_left_out(cx, "checkpoint_reading", "read checkpoints or arrays");
}

wick_status wick_values_describe(wick_ctx *cx, const char *path, wick_value *out) {
    return wk_feature_left_out(cx, "checkpoint_reading", "read checkpoints or arrays");
}

wick_status wick_state_dict(wick_ctx *cx, wick_value model, wick_value *out) {
    return wk_feature_left_out(cx, "checkpoint_reading", "make a state_dict");
}

wick_status wick_load_state_dict(wick_ctx *cx, wick_value model, wick_value state_dict,
                                 wick_value *report) {
    return wk_feature_left_out(cx, "checkpoint_reading", "load a state_dict");
}

wick_status wick_values_find(wick_ctx *cx, wick_value value, const char *name, wick_value *out) {
    return wk_feature_left_out(cx, "checkpoint_reading", "search checkpoints");
}
