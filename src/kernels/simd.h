/* What a kernel source includes. The source is compiled once for each instruction set, with
 * WK_BUILD_SCALAR, WK_BUILD_AVX2 and so on telling which:
 *
 *     dot.h:  typedef float wk_dot_fn(const float *a, const float *b, size_t n);
 *             extern wk_dot_fn *const wk_dot_f32[WK_ISA_COUNT];
 *     dot.c:  WK_KERNEL_TABLE(wk_dot_fn, dot_f32);
 *             float WK_KERNEL(dot_f32)(const float *a, const float *b, size_t n) { ... }
 *
 * Kernels take plain pointers, never allocate or fail, and touch nothing past a buffer's end.
 *
 * vf32, vi32 and vu32 are the compiler's vectors of VF_LANES lanes, so C's operators work on them,
 * with a vector or a scalar on either side. A comparison gives a vi32 of 0 or -1, and a cast keeps
 * the bits. The header of each set adds what operators can't say:
 *
 *     VF_LANES, VF_REGISTERS
 *     vf_load_part(p, n)       the first n lanes, n <= VF_LANES; the others are zero
 *     vf_store_part(p, v, n)
 *     vf_load_half(p)          widens VF_LANES IEEE half floats
 *     vf_store_half(p, v)      rounds to them, ties to even
 *     vf_splat(x)
 *     vf_fma(a, b, c)          a * b + c, rounded once on every set but scalar
 *     vf_min(a, b), vf_max     NaN if b is NaN; a NaN in a may be lost
 *     vf_sqrt(a)
 *     vf_select(mask, a, b)    mask ? a : b
 */
#ifndef WK_KERNELS_SIMD_H
#define WK_KERNELS_SIMD_H

#include <stddef.h>
#include <stdint.h>
#include <string.h>

#include "base/cpu.h"

#define WK_INLINE static inline __attribute__((always_inline))
/* Goes before a loop of constant length, so that the vectors it indexes stay in registers. */
#ifdef __clang__ /* given a count, it would unroll before inlining has made the length constant */
#define WK_UNROLL _Pragma("clang loop unroll(full)")
#else
#define WK_UNROLL _Pragma("GCC unroll 32")
#endif

#if defined(WK_BUILD_AVX512) || defined(WK_BUILD_AVX512VNNI)
#include "kernels/simd/avx512.h"
#elif defined(WK_BUILD_AVX2)
#include "kernels/simd/avx2.h"
#elif defined(WK_BUILD_NEON) || defined(WK_BUILD_NEONDOT)
#include "kernels/simd/neon.h"
#else
#include "kernels/simd/scalar.h"
#endif

typedef int32_t vi32 __attribute__((vector_size(4 * VF_LANES)));
typedef uint32_t vu32 __attribute__((vector_size(4 * VF_LANES)));

WK_INLINE vf32 vf_zero(void) { return vf_splat(0); }
WK_INLINE vf32 vf_abs(vf32 a) { return (vf32)((vu32)a & 0x7fffffffU); }
WK_INLINE vf32 vf_copy_sign(vf32 magnitude, vf32 sign) {
    return (vf32)((vu32)vf_abs(magnitude) | ((vu32)sign & 0x80000000U));
}
/* Keeps a NaN in `a`. */
WK_INLINE vf32 vf_clamp(vf32 a, float low, float high) {
    return vf_min(vf_splat(high), vf_max(vf_splat(low), a));
}
WK_INLINE vf32 vf_from_int(vi32 a) { return __builtin_convertvector(a, vf32); }

typedef float vf32_unaligned __attribute__((vector_size(4 * VF_LANES), aligned(4)));
WK_INLINE vf32 vf_load(const float *p) { return *(const vf32_unaligned *)p; }
WK_INLINE void vf_store(float *p, vf32 a) { *(vf32_unaligned *)p = a; }

/* As vf_load_part and vf_store_part, for any n. */
WK_INLINE vf32 vf_load_up_to(const float *p, size_t n) {
    return __builtin_expect(n >= VF_LANES, 1) ? vf_load(p) : vf_load_part(p, n);
}
WK_INLINE void vf_store_up_to(float *p, vf32 a, size_t n) {
    if (__builtin_expect(n >= VF_LANES, 1))
        vf_store(p, a);
    else
        vf_store_part(p, a, n);
}

/* vf_fma with all three in registers, and the result in that of `sum`. In a loop that needs nearly
 * all of x86's registers, GCC would otherwise move the sums around among them. */
WK_INLINE vf32 vf_fma_in_place(vf32 a, vf32 b, vf32 sum) {
#if VF_LANES == 8 || (VF_LANES == 16 && !defined(WK_EMULATE_ISAS))
    __asm__("vfmadd231ps %2, %1, %0" : "+v"(sum) : "v"(a), "v"(b));
    return sum;
#else
    return vf_fma(a, b, sum);
#endif
}

WK_INLINE float vf_sum(vf32 a) {
    WK_UNROLL
    for (int half = VF_LANES / 2; half > 0; half /= 2) {
        WK_UNROLL
        for (int i = 0; i < half; i++) a[i] += a[i + half];
    }
    return a[0];
}

#define WK_PASTE_KERNEL(name, isa) wk_##name##_##isa
#define WK_KERNEL_FOR(name, isa) WK_PASTE_KERNEL(name, isa)
#define WK_KERNEL(name) WK_KERNEL_FOR(name, WK_ISA)

/* CMakeLists.txt defines WK_FLOAT_SETS and WK_INT8_SETS: for each wk_isa, the set whose kernels
 * serve it. That is another one if the set adds nothing for floats, or WICK_ISAS leaves it out. */
#define WK_KERNELS_1(k, a) wk_##k##_##a
#define WK_KERNELS_3(k, a, b, c) wk_##k##_##a, wk_##k##_##b, wk_##k##_##c
#define WK_KERNELS_4(k, a, b, c, d) WK_KERNELS_3(k, a, b, c), wk_##k##_##d
#define WK_FIFTH(a, b, c, d, fifth, ...) fifth
#define WK_KERNELS_OF(k, ...)                                                                      \
    WK_FIFTH(__VA_ARGS__, WK_KERNELS_4, WK_KERNELS_3, , WK_KERNELS_1, )(k, __VA_ARGS__)

/* Declares a kernel of function type `type`, and in the scalar build defines its table wk_NAME.
 * WK_INT8_KERNEL_TABLE is for sources named *int8*.c, which have a kernel for every set. */
#ifdef WK_BUILD_SCALAR
#define WK_TABLE_OF(type, name, ...)                                                               \
    type WK_KERNEL(name), WK_KERNELS_OF(name, __VA_ARGS__);                                        \
    type *const wk_##name[WK_ISA_COUNT] = {WK_KERNELS_OF(name, __VA_ARGS__)}
#else
#define WK_TABLE_OF(type, name, ...) type WK_KERNEL(name)
#endif
#define WK_KERNEL_TABLE(type, name) WK_TABLE_OF(type, name, WK_FLOAT_SETS)
#define WK_INT8_KERNEL_TABLE(type, name) WK_TABLE_OF(type, name, WK_INT8_SETS)

/* Only plain C is ever compiled for size, as a fallback; see CMakeLists.txt. */
#ifdef __OPTIMIZE_SIZE__
#undef WK_INLINE
#undef WK_UNROLL
#define WK_INLINE static inline
#define WK_UNROLL
#endif

#endif
