/* Compares a result with the one that PyTorch gave. */
#ifndef WK_TEST_COMPARE_H
#define WK_TEST_COMPARE_H

#include "value/value.h"

typedef struct wk_tolerance {
    double absolute, relative;
} wk_tolerance;

/* Kinds, dtypes, sizes and integers must be equal, and NaN matches NaN. On failure the context's
 * message says where the first difference is. */
wick_status wk_test_compare(wick_ctx *cx, wick_value got, wick_value wanted,
                            wk_tolerance tolerance);

#endif
