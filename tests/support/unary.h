/* Compares kernels of one operand with the C library's float64 functions. */
#ifndef WK_TEST_UNARY_H
#define WK_TEST_UNARY_H

#include "kernels/vector_math.h"
#include "support/kernels.h"

typedef struct wk_test_unary {
    const char *name;
    wk_unary_fn *const *kernel;
    double (*reference)(double);
    double last_places;
    bool loses_sign_of_zero;
} wk_test_unary;

/* Fails unless `got` is within that many units in the last place. `x` is for the message. */
void wk_check_last_places(float got, double exact, double places, const char *name, float x);
/* Runs each function on every instruction set, and then frees the test's buffers. */
void wk_check_unaries(const wk_test_unary *functions, size_t count, const float *x, size_t n);

#endif
