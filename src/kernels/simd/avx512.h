#ifndef WK_KERNELS_SIMD_AVX512_H
#define WK_KERNELS_SIMD_AVX512_H

#ifdef WK_EMULATE_ISAS
#include "avx512_intrinsics.h" /* tests/support/emulated */
#else
#include <immintrin.h>
#endif

#define VF_LANES 16
#define VF_REGISTERS 32
typedef float vf32 __attribute__((vector_size(64)));
typedef int32_t vf_mask __attribute__((vector_size(64)));

WK_INLINE __mmask16 vf_first_lanes(size_t n) { return (__mmask16)((1U << n) - 1); }
WK_INLINE vf32 vf_load_part(const float *p, size_t n) {
    return _mm512_maskz_loadu_ps(vf_first_lanes(n), p);
}
WK_INLINE void vf_store_part(float *p, vf32 a, size_t n) {
    _mm512_mask_storeu_ps(p, vf_first_lanes(n), a);
}
WK_INLINE vf32 vf_load_half(const uint16_t *p) {
    return _mm512_cvtph_ps(_mm256_loadu_si256((const __m256i *)p));
}
WK_INLINE void vf_store_half(uint16_t *p, vf32 a) {
    _mm256_storeu_si256((__m256i *)p, _mm512_cvtps_ph(a, _MM_FROUND_TO_NEAREST_INT));
}
WK_INLINE vf32 vf_splat(float x) { return _mm512_set1_ps(x); }
WK_INLINE vf32 vf_fma(vf32 a, vf32 b, vf32 c) { return _mm512_fmadd_ps(a, b, c); }
WK_INLINE vf32 vf_min(vf32 a, vf32 b) { return _mm512_min_ps(a, b); }
WK_INLINE vf32 vf_max(vf32 a, vf32 b) { return _mm512_max_ps(a, b); }
WK_INLINE vf32 vf_sqrt(vf32 a) { return _mm512_sqrt_ps(a); }
WK_INLINE vf32 vf_select(vf_mask mask, vf32 a, vf32 b) {
    return (vf32)((mask & (vf_mask)a) | (~mask & (vf_mask)b));
}

#endif
