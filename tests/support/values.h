/* Values for tests to work on. Every one is a temporary. */
#ifndef WK_TEST_VALUES_H
#define WK_TEST_VALUES_H

#include "support/context.h"

/* Hands an owned value to the context, and returns it. */
wick_value wk_test_keep(wick_ctx *cx, wick_value owned);
/* The same for the result of a call, which must have succeeded. */
wick_value wk_test_keep_result(wick_ctx *cx, wick_status status, const wick_value *result);

/* Each stands for two arguments: a count, and an array. */
#define WK_VALUES(...) WK_COUNT(((wick_value[]){__VA_ARGS__})), ((wick_value[]){__VA_ARGS__})
#define WK_INTS(...) WK_COUNT(((int64_t[]){__VA_ARGS__})), ((int64_t[]){__VA_ARGS__})

wick_value wk_test_model(wick_ctx *cx, const char *path);
wick_value wk_test_text(wick_ctx *cx, const char *terminated);
wick_value wk_test_record(wick_ctx *cx, const char *name, wick_value state);
wick_value wk_test_zeros(wick_ctx *cx, wick_dtype dtype, int rank, const int64_t *sizes);

#endif
