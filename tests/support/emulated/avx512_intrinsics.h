/* AVX-512 in terms of AVX2, so that its kernels can be tested on any x86 machine
 * (cmake -DWICK_EMULATE_ISAS=ON). SIMDe has most of it; the rest is filled in here. */
#ifndef WK_TEST_AVX512_INTRINSICS_H
#define WK_TEST_AVX512_INTRINSICS_H
#pragma GCC system_header

#include <immintrin.h>

#define SIMDE_ENABLE_NATIVE_ALIASES
#include <simde/x86/avx512.h>

/* A masked access must leave the other lanes' memory alone: it may be unmapped. */
static inline simde__m512 emulated_maskz_loadu_ps(unsigned mask, const float *p) {
    simde__m512 result = {0};
    for (int i = 0; i < 16; i++)
        if (mask >> i & 1) result[i] = p[i];
    return result;
}
#undef _mm512_maskz_loadu_ps
#define _mm512_maskz_loadu_ps emulated_maskz_loadu_ps

static inline void emulated_mask_storeu_ps(float *p, unsigned mask, simde__m512 a) {
    for (int i = 0; i < 16; i++)
        if (mask >> i & 1) p[i] = a[i];
}
#undef _mm512_mask_storeu_ps
#define _mm512_mask_storeu_ps emulated_mask_storeu_ps

static inline simde__m512 emulated_cvtph_ps(__m256i halves) {
    simde__m512 result;
    for (int i = 0; i < 16; i++) result[i] = _cvtsh_ss(((__v16hu)halves)[i]);
    return result;
}
#undef _mm512_cvtph_ps
#define _mm512_cvtph_ps emulated_cvtph_ps

static inline __m256i emulated_cvtps_ph(simde__m512 a) {
    __v16hu halves;
    for (int i = 0; i < 16; i++) halves[i] = _cvtss_sh(a[i], _MM_FROUND_TO_NEAREST_INT);
    return (__m256i)halves;
}
#undef _mm512_cvtps_ph
#define _mm512_cvtps_ph(a, rounding) emulated_cvtps_ph(a)

/* SIMDe 0.7 gives this name the arguments of the masked form. */
#undef _mm512_madd_epi16
#define _mm512_madd_epi16 simde_mm512_madd_epi16

#endif
