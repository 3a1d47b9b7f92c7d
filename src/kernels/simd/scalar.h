/* Vectors without intrinsics: the compiler maps them to what the baseline processor has. */
#ifndef WK_KERNELS_SIMD_SCALAR_H
#define WK_KERNELS_SIMD_SCALAR_H

#include <math.h>

#define VF_LANES 4
#define VF_REGISTERS 16
typedef float vf32 __attribute__((vector_size(16)));
typedef int32_t vf_mask __attribute__((vector_size(16)));

#include "kernels/simd/part_of_four.h"

WK_INLINE vf32 vf_splat(float x) { return (vf32){x, x, x, x}; }
WK_INLINE vf32 vf_fma(vf32 a, vf32 b, vf32 c) { return a * b + c; }
WK_INLINE vf32 vf_select(vf_mask mask, vf32 a, vf32 b) {
    return (vf32)((mask & (vf_mask)a) | (~mask & (vf_mask)b));
}
WK_INLINE vf32 vf_min(vf32 a, vf32 b) { return vf_select(a < b, a, b); }
WK_INLINE vf32 vf_max(vf32 a, vf32 b) { return vf_select(a > b, a, b); }
WK_INLINE vf32 vf_sqrt(vf32 a) {
    return (vf32){sqrtf(a[0]), sqrtf(a[1]), sqrtf(a[2]), sqrtf(a[3])};
}

/* No step makes a denormal float, so this holds while denormals are flushed. */
WK_INLINE vf32 vf_load_half(const uint16_t *p) {
    enum { INFINITE = 0x7c00, SMALLEST_NORMAL = 0x400, REBIAS = (127 - 15) << 23 };
    vf_mask half = {p[0], p[1], p[2], p[3]};
    vf_mask magnitude = half & 0x7fff;
    vf32 normal = (vf32)((magnitude << 13) + REBIAS + ((magnitude >= INFINITE) & REBIAS));
    vf32 tiny = __builtin_convertvector(magnitude, vf32) * 0x1p-24f;
    vf32 value = vf_select(magnitude < SMALLEST_NORMAL, tiny, normal);
    return (vf32)((vf_mask)value | ((half > 0x7fff) & INT32_MIN));
}

/* Adding 0.5 rounds a small magnitude to the units of a denormal half. */
WK_INLINE void vf_store_half(uint16_t *p, vf32 a) {
    typedef uint32_t words __attribute__((vector_size(16)));
    words bits = (words)a & 0x7fffffff;
    vf32 size = (vf32)bits;
    words normal = (bits - (112U << 23) + 0xfff + (bits >> 13 & 1)) >> 13;
    words tiny = (words)(size + 0.5f) - 0x3f000000,
          other = 0x7c00 | (~(words)(size <= INFINITY) & 0x200);
    vf32 finite = vf_select(size < 0x1p-14f, (vf32)tiny, (vf32)normal);
    words half = (words)vf_select(size < 65536.0f, finite, (vf32)other) | ((words)a >> 16 & 0x8000);
    for (int lane = 0; lane < VF_LANES; lane++) p[lane] = (uint16_t)half[lane];
}

#endif
