#ifndef WK_KERNELS_SIMD_AVX2_H
#define WK_KERNELS_SIMD_AVX2_H

#include <immintrin.h>

#define VF_LANES 8
#define VF_REGISTERS 16
typedef float vf32 __attribute__((vector_size(32)));
typedef int32_t vf_mask __attribute__((vector_size(32)));

WK_INLINE vf32 vf_load_part(const float *p, size_t n) {
    return _mm256_maskload_ps(p, (__m256i)((vf_mask){0, 1, 2, 3, 4, 5, 6, 7} < (int32_t)n));
}

/* In pieces, because AMD's processors run a masked store from microcode. */
WK_INLINE void vf_store_part(float *p, vf32 a, size_t n) {
    __m128 rest = _mm256_castps256_ps128(a);
    if (n & 8) _mm256_storeu_ps(p, a);
    if (n & 4) {
        _mm_storeu_ps(p, rest);
        rest = _mm256_extractf128_ps(a, 1);
        p += 4;
    }
    if (n & 2) {
        _mm_storeu_si64(p, _mm_castps_si128(rest));
        rest = _mm_movehl_ps(rest, rest);
        p += 2;
    }
    if (n & 1) _mm_store_ss(p, rest);
}

WK_INLINE vf32 vf_load_half(const uint16_t *p) {
    return _mm256_cvtph_ps(_mm_loadu_si128((const __m128i *)p));
}
WK_INLINE void vf_store_half(uint16_t *p, vf32 a) {
    _mm_storeu_si128((__m128i *)p, _mm256_cvtps_ph(a, _MM_FROUND_TO_NEAREST_INT));
}
WK_INLINE vf32 vf_splat(float x) { return _mm256_set1_ps(x); }
WK_INLINE vf32 vf_fma(vf32 a, vf32 b, vf32 c) { return _mm256_fmadd_ps(a, b, c); }
WK_INLINE vf32 vf_min(vf32 a, vf32 b) { return _mm256_min_ps(a, b); }
WK_INLINE vf32 vf_max(vf32 a, vf32 b) { return _mm256_max_ps(a, b); }
WK_INLINE vf32 vf_sqrt(vf32 a) { return _mm256_sqrt_ps(a); }
WK_INLINE vf32 vf_select(vf_mask mask, vf32 a, vf32 b) {
    return _mm256_blendv_ps(b, a, (vf32)mask);
}

#endif
