#include "support/values.h"

#include "value/sequence.h"
#include "value/tensor.h"

wick_value wk_test_keep(wick_ctx *cx, wick_value owned) {
    WK_ASSERT_OK(wk_temporary(cx, owned));
    return owned;
}

wick_value wk_test_keep_result(wick_ctx *cx, wick_status status, const wick_value *result) {
    WK_ASSERT_OK(status);
    return wk_test_keep(cx, *result);
}

wick_value wk_test_model(wick_ctx *cx, const char *path) {
    wick_value model;
    return wk_test_keep_result(cx, wick_load(cx, path, &model), &model);
}

wick_value wk_test_text(wick_ctx *cx, const char *terminated) {
    wick_value string;
    return wk_test_keep_result(cx, wk_string_from(cx, terminated, &string), &string);
}

wick_value wk_test_record(wick_ctx *cx, const char *name, wick_value state) {
    wick_value record;
    return wk_test_keep_result(cx, wk_record_new(cx, name, state, &record), &record);
}

wick_value wk_test_zeros(wick_ctx *cx, wick_dtype dtype, int rank, const int64_t *sizes) {
    wk_tensor *tensor;
    WK_ASSERT_OK(wk_zeros(cx, dtype, rank, sizes, &tensor));
    return wk_value_of(tensor);
}
