#include "value/strip.h"

#include "kernels/floats.h"

static wk_conversion_fn *const *conversion_kernels(wick_dtype to, wick_dtype from) {
    if (from == WICK_C64 && to == WICK_C128) return wk_f32_to_f64;
    if (from == WICK_C128 && to == WICK_C64) return wk_f32_from_f64;
    if (from != WICK_F32 && to != WICK_F32) return NULL;
    switch (from == WICK_F32 ? to : from) {
    case WICK_F64: return from == WICK_F32 ? wk_f32_to_f64 : wk_f32_from_f64;
    case WICK_F16: return from == WICK_F32 ? wk_f32_to_f16 : wk_f32_from_f16;
    case WICK_BF16: return from == WICK_F32 ? wk_f32_to_bf16 : wk_f32_from_bf16;
    default: return NULL;
    }
}

static bool is_dense(wk_strip strip) { return strip.step == (ptrdiff_t)wk_dtype_size(strip.dtype); }

void wk_convert_strip(wk_isa isa, wk_strip to, wk_strip from, size_t count) {
    wk_conversion_fn *const *kernels = conversion_kernels(to.dtype, from.dtype);
    if (kernels && is_dense(to) && is_dense(from))
        kernels[isa](from.first, to.first, count << wk_dtype_is_complex(to.dtype));
    else
        wk_convert(to.first, to.dtype, to.step, from.first, from.dtype, from.step, count);
}
