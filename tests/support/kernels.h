/* For tests of kernels: every instruction set, and buffers that fault when overrun. */
#ifndef WK_TEST_KERNELS_H
#define WK_TEST_KERNELS_H

#include <math.h>

#include "base/cpu.h"
#include "support/test.h"

/* Loops over the sets that this processor has. */
#define WK_FOR_EACH_ISA(isa)                                                                       \
    for (wk_isa isa = WK_ISA_SCALAR, best_##isa = wk_cpu_best_isa(); isa <= best_##isa; isa++)

/* The next of a fixed sequence of numbers. */
uint32_t wk_test_random(void);

/* Random bytes that end at an unmapped page. They last until wk_test_free_buffers. */
void *wk_test_bytes(size_t size);
/* The same, holding floats between -1 and 1. */
float *wk_test_floats(size_t count);
void wk_test_free_buffers(void);

/* Fails with the printf-style context unless `got` is within `tolerance` of `want`, or they are
 * the same infinity, or both NaN. */
#define WK_CHECK_NEAR(got, want, tolerance, ...)                                                   \
    do {                                                                                           \
        if (wk_test_near(got, want, tolerance)) break;                                             \
        print_error(__VA_ARGS__);                                                                  \
        fail_msg(": got %.9g, want %.9g", (double)(got), (double)(want));                          \
    } while (0)
bool wk_test_near(double got, double want, double tolerance);

#endif
