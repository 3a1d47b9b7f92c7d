/* The loops of elementwise kernels, whose parameters are named as in vector_math.h. */
#ifndef WK_KERNELS_VECTOR_LOOPS_H
#define WK_KERNELS_VECTOR_LOOPS_H

#include "kernels/vector_functions.h"

/* Stores `expression` of the vector `v` for all of x. */
#define VF_MAP(expression)                                                                         \
    do {                                                                                           \
        for (size_t i = 0; i < n; i += VF_LANES) {                                                 \
            vf32 v = vf_load_up_to(x + i, n - i);                                                  \
            vf_store_up_to(y + i, expression, n - i);                                              \
        }                                                                                          \
    } while (0)

/* Defines a wk_unary_fn and its table. */
#define VF_UNARY(name, expression)                                                                 \
    WK_KERNEL_TABLE(wk_unary_fn, name);                                                            \
    void WK_KERNEL(name)(const float *x, float *y, size_t n) { VF_MAP(expression); }

/* The vector at element i of an operand of a wk_binary_fn. */
WK_INLINE vf32 vf_load_operand(const float *p, size_t step, size_t i, size_t n) {
    return step ? vf_load_up_to(p + i, n - i) : vf_splat(*p);
}

#endif
