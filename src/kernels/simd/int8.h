/* Integer dot products, for each instruction set:
 *
 *     vi_dot(sum, a, w)      adds to each 32-bit lane the products of its bytes in w with a's.
 *                            Those of w are signed, and those of a are values less DOT_OFFSET
 *     DOT_TAKES_8_BITS       whether those values may reach 255. If not, pairs of products pass
 *                            through 16 bits, which is exact for values up to 128
 *     vi_store_bytes(p, v)   the low byte of each lane
 *
 * Sums wrap, so the lanes are unsigned. */
#ifndef WK_KERNELS_SIMD_INT8_H
#define WK_KERNELS_SIMD_INT8_H

#include "kernels/simd.h"

WK_INLINE vu32 vi_splat(uint32_t word) { return (vu32){0} + word; }

#if defined(WK_BUILD_AVX512VNNI)
enum { DOT_TAKES_8_BITS = true, DOT_OFFSET = 0 };
WK_INLINE vu32 vi_dot(vu32 sum, uint32_t a, vu32 w) {
    return (vu32)_mm512_dpbusd_epi32((__m512i)sum, (__m512i)vi_splat(a), (__m512i)w);
}

#elif defined(WK_BUILD_AVX512)
enum { DOT_TAKES_8_BITS = false, DOT_OFFSET = 0 };
WK_INLINE vu32 vi_dot(vu32 sum, uint32_t a, vu32 w) {
    __m512i pairs = _mm512_maddubs_epi16((__m512i)vi_splat(a), (__m512i)w);
    return sum + (vu32)_mm512_madd_epi16(pairs, _mm512_set1_epi16(1));
}

#elif defined(WK_BUILD_AVX2)
enum { DOT_TAKES_8_BITS = false, DOT_OFFSET = 0 };
WK_INLINE vu32 vi_dot(vu32 sum, uint32_t a, vu32 w) {
    __m256i pairs = _mm256_maddubs_epi16((__m256i)vi_splat(a), (__m256i)w);
    return sum + (vu32)_mm256_madd_epi16(pairs, _mm256_set1_epi16(1));
}

#elif defined(WK_BUILD_NEONDOT)
enum { DOT_TAKES_8_BITS = true, DOT_OFFSET = 128 };
WK_INLINE vu32 vi_dot(vu32 sum, uint32_t a, vu32 w) {
    return (vu32)vdotq_lane_s32((int32x4_t)sum, (int8x16_t)w, vcreate_s8(a), 0);
}

#elif defined(WK_BUILD_NEON)
enum { DOT_TAKES_8_BITS = false, DOT_OFFSET = 64 };
WK_INLINE vu32 vi_dot(vu32 sum, uint32_t a, vu32 w) {
    int16x8_t low = vmull_s8(vget_low_s8((int8x16_t)vi_splat(a)), vget_low_s8((int8x16_t)w));
    int16x8_t high = vmull_high_s8((int8x16_t)vi_splat(a), (int8x16_t)w);
    return (vu32)vpadalq_s16((int32x4_t)sum, vpaddq_s16(low, high));
}

#else
enum { DOT_TAKES_8_BITS = false, DOT_OFFSET = 0 };
typedef int16_t vi16 __attribute__((vector_size(4 * VF_LANES)));
typedef uint16_t vu16 __attribute__((vector_size(4 * VF_LANES)));
WK_INLINE vu32 vi_dot(vu32 sum, uint32_t a, vu32 w) {
    vi16 low = (vi16)((vu16)vi_splat(a) & 0xff) * ((vi16)((vu16)w << 8) >> 8);
    vi16 high = (vi16)((vu16)vi_splat(a) >> 8) * ((vi16)w >> 8);
    vu32 pairs = (vu32)(low + high);
    return sum + (vu32)(((vi32)(pairs << 16) >> 16) + ((vi32)pairs >> 16));
}
#endif

WK_INLINE void vi_store_bytes(uint8_t *p, vu32 a) {
#if defined(WK_BUILD_AVX2) /* compilers would take the lanes out one by one */
    __m256i low = _mm256_shuffle_epi8((__m256i)a, _mm256_set1_epi32(0x0c080400));
    _mm_storeu_si64(
        p, _mm_unpacklo_epi32(_mm256_castsi256_si128(low), _mm256_extracti128_si256(low, 1)));
#else
    typedef uint8_t vu8 __attribute__((vector_size(VF_LANES)));
    vu8 bytes = __builtin_convertvector(a, vu8);
    memcpy(p, &bytes, sizeof bytes);
#endif
}

typedef uint32_t vu32_unaligned __attribute__((vector_size(4 * VF_LANES), aligned(1), may_alias));
WK_INLINE vu32 vi_load(const void *p) { return *(const vu32_unaligned *)p; }

#endif
