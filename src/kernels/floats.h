/* Conversions between dense float32 and the other floating dtypes. They round to nearest, with ties
 * to even. */
#ifndef WK_KERNELS_FLOATS_H
#define WK_KERNELS_FLOATS_H

#include <stddef.h>

#include "base/cpu.h"

typedef void wk_conversion_fn(const void *from, void *to, size_t n);
extern wk_conversion_fn *const wk_f32_from_f64[WK_ISA_COUNT], *const wk_f32_to_f64[WK_ISA_COUNT];
extern wk_conversion_fn *const wk_f32_from_f16[WK_ISA_COUNT], *const wk_f32_to_f16[WK_ISA_COUNT];
extern wk_conversion_fn *const wk_f32_from_bf16[WK_ISA_COUNT], *const wk_f32_to_bf16[WK_ISA_COUNT];

#endif
