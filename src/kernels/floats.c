#include "kernels/floats.h"

#include <math.h>

#include "kernels/simd.h"

typedef double vf64 __attribute__((vector_size(8 * VF_LANES)));
typedef uint16_t vu16 __attribute__((vector_size(2 * VF_LANES)));

WK_INLINE vu32 choose(vi32 mask, vu32 a, vu32 b) { return (vu32)vf_select(mask, (vf32)a, (vf32)b); }

WK_INLINE vu32 bfloat_bits(vf32 v) {
    vu32 bits = (vu32)v;
    return choose(v <= INFINITY, (bits + 0x7fff + (bits >> 16 & 1)) >> 16, (vu32){0} + 0x7fc0);
}

WK_INLINE vu16 to_halves(vf32 v) {
    vu16 halves;
    vf_store_half((void *)&halves, v);
    return halves;
}

/* Stores `expression` of each vector `v`. */
#define CONVERSION(name, from_type, to_type, expression)                                           \
    WK_INLINE void name(const char *from, char *to, size_t lanes) {                                \
        from_type v = {0};                                                                         \
        memcpy(&v, from, lanes * sizeof v[0]);                                                     \
        to_type converted = (expression);                                                          \
        memcpy(to, &converted, lanes * sizeof converted[0]);                                       \
    }                                                                                              \
    WK_KERNEL_TABLE(wk_conversion_fn, name);                                                       \
    void WK_KERNEL(name)(const void *from, void *to, size_t n) {                                   \
        const char *source = from;                                                                 \
        char *target = to;                                                                         \
        for (; n >= VF_LANES;                                                                      \
             n -= VF_LANES, source += sizeof(from_type), target += sizeof(to_type))                \
            name(source, target, VF_LANES);                                                        \
        if (n) name(source, target, n);                                                            \
    }

CONVERSION(f32_from_f64, vf64, vf32, __builtin_convertvector(v, vf32))
CONVERSION(f32_to_f64, vf32, vf64, __builtin_convertvector(v, vf64))
CONVERSION(f32_from_f16, vu16, vf32, vf_load_half((const void *)&v))
CONVERSION(f32_to_f16, vf32, vu16, to_halves(v))
CONVERSION(f32_from_bf16, vu16, vf32, (vf32)(__builtin_convertvector(v, vu32) << 16))
CONVERSION(f32_to_bf16, vf32, vu16, __builtin_convertvector(bfloat_bits(v), vu16))
