/* For tests of saved values. Every value that these give is a temporary. */
#ifndef WK_TEST_CHECKPOINTS_H
#define WK_TEST_CHECKPOINTS_H

#include "support/values.h"

/* A file of tests/checkpoints/. */
wick_value wk_test_values(wick_ctx *cx, const char *name);
wick_value wk_test_find(wick_ctx *cx, wick_value value, const char *name);

/* Saves into memory, and gives the file as a shared storage. It sets `write` and `user`. */
wick_status wk_test_save(wick_ctx *cx, wick_value value, wick_saving saving, wick_value *file);
wick_value wk_test_load(wick_ctx *cx, wick_value file);
/* How often the text occurs in such a file. */
size_t wk_test_occurrences(wick_value file, const char *text);

void wk_assert_repr(wick_ctx *cx, wick_value value, const char *expected);
/* The tensor's elements in row-major order, as doubles. */
#define WK_ASSERT_ELEMENTS(tensor, ...)                                                            \
    wk_assert_elements(cx, tensor, (double[]){__VA_ARGS__},                                        \
                       sizeof((double[]){__VA_ARGS__}) / sizeof(double))
void wk_assert_elements(wick_ctx *cx, wick_value tensor, const double *expected, size_t count);

#endif
