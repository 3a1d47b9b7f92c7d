/* Partial loads and stores for the sets with four lanes and no masks. */
#ifndef WK_KERNELS_SIMD_PART_OF_FOUR_H
#define WK_KERNELS_SIMD_PART_OF_FOUR_H

WK_INLINE vf32 vf_load_part(const float *p, size_t n) {
    return (vf32){n > 0 ? p[0] : 0, n > 1 ? p[1] : 0, n > 2 ? p[2] : 0, n > 3 ? p[3] : 0};
}

WK_INLINE void vf_store_part(float *p, vf32 a, size_t n) {
    WK_UNROLL
    for (size_t i = 0; i < 4; i++)
        if (i < n) p[i] = a[i];
}

#endif
