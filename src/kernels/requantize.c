#include "kernels/requantize.h"

#include "kernels/simd.h"

enum { RUN = 4 * VF_LANES }; /* a vector of bytes: the compiler vectorises loops of this length */

WK_INLINE void widen(const uint8_t *restrict bytes, float *restrict numbers, size_t n,
                     wk_byte_grid grid) {
    for (size_t i = 0; i < n; i++)
        numbers[i] = ((float)(bytes[i] ^ grid.flip) - grid.zero) * grid.scale;
}

WK_KERNEL_TABLE(wk_widen_fn, widen_bytes);
void WK_KERNEL(widen_bytes)(const uint8_t *bytes, float *numbers, size_t n, wk_byte_grid grid) {
    for (; n >= RUN; n -= RUN, bytes += RUN, numbers += RUN) widen(bytes, numbers, RUN, grid);
    widen(bytes, numbers, n, grid);
}

WK_INLINE void narrow(const float *numbers, uint8_t *restrict bytes, size_t n, wk_byte_grid grid) {
    const float rounder = 0x1.8p23f; /* adding it leaves a whole number in the low bits */
    vf32 low = vf_splat(grid.least - grid.zero), high = vf_splat(UINT8_MAX - grid.zero);
    uint32_t levels[RUN];
    for (size_t i = 0; i < n; i += VF_LANES) {
        vf32 steps = vf_load_up_to(numbers + i, n - i) * (1 / grid.scale);
        vf32 rounded = vf_min(vf_select(steps > low, steps, low), high) + rounder + grid.zero;
        memcpy(levels + i, &rounded, sizeof rounded);
    }
    for (size_t i = 0; i < n; i++) bytes[i] = (uint8_t)levels[i] ^ grid.flip;
}

WK_KERNEL_TABLE(wk_narrow_fn, narrow_to_bytes);
void WK_KERNEL(narrow_to_bytes)(const float *numbers, uint8_t *bytes, size_t n, wk_byte_grid grid) {
    for (; n >= RUN; n -= RUN, bytes += RUN, numbers += RUN) narrow(numbers, bytes, RUN, grid);
    narrow(numbers, bytes, n, grid);
}
