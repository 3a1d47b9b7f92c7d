/* Between floats and the bytes of a quantized tensor. */
#ifndef WK_KERNELS_REQUANTIZE_H
#define WK_KERNELS_REQUANTIZE_H

#include <stddef.h>

#include "base/cpu.h"

/* A byte stands for scale * ((byte ^ flip) - zero). `flip` is 0x80 for signed bytes, or else 0. */
typedef struct wk_byte_grid {
    float scale, zero;
    float least; /* the lowest (byte ^ flip) to round to: 0, or `zero` to apply a relu */
    uint8_t flip;
} wk_byte_grid;

typedef void wk_widen_fn(const uint8_t *bytes, float *numbers, size_t n, wk_byte_grid grid);
extern wk_widen_fn *const wk_widen_bytes[WK_ISA_COUNT];

/* To the nearest, ties to an even number of steps. NaN gives the least. */
typedef void wk_narrow_fn(const float *numbers, uint8_t *bytes, size_t n, wk_byte_grid grid);
extern wk_narrow_fn *const wk_narrow_to_bytes[WK_ISA_COUNT];

#endif
