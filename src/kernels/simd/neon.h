#ifndef WK_KERNELS_SIMD_NEON_H
#define WK_KERNELS_SIMD_NEON_H

#include <arm_neon.h>

#define VF_LANES 4
#define VF_REGISTERS 32
typedef float vf32 __attribute__((vector_size(16)));
typedef int32_t vf_mask __attribute__((vector_size(16)));

#include "kernels/simd/part_of_four.h"

WK_INLINE vf32 vf_load_half(const uint16_t *p) {
    return vcvt_f32_f16(vreinterpret_f16_u16(vld1_u16(p)));
}
WK_INLINE void vf_store_half(uint16_t *p, vf32 a) {
    vst1_u16(p, vreinterpret_u16_f16(vcvt_f16_f32(a)));
}
WK_INLINE vf32 vf_splat(float x) { return vdupq_n_f32(x); }
WK_INLINE vf32 vf_fma(vf32 a, vf32 b, vf32 c) { return vfmaq_f32(c, a, b); }
WK_INLINE vf32 vf_min(vf32 a, vf32 b) { return vminq_f32(a, b); }
WK_INLINE vf32 vf_max(vf32 a, vf32 b) { return vmaxq_f32(a, b); }
WK_INLINE vf32 vf_sqrt(vf32 a) { return vsqrtq_f32(a); }
WK_INLINE vf32 vf_select(vf_mask mask, vf32 a, vf32 b) { return vbslq_f32((uint32x4_t)mask, a, b); }

#endif
