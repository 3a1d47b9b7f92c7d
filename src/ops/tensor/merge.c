/* The arithmetic of scattering: adding to an element, multiplying it, or keeping an extreme. */
#include "ops/tensor/selection.h"

#define AS_IS(value) (value)
#define AS_TRUTH(value) ((value) != 0)

/* `wide` is what sums and products are computed in: unsigned for integers, so that they wrap. A NaN
 * wins against any number. */
#define MERGER(name, stored, type, wide, load, store)                                              \
    static void merge_##name(wk_merge merge, char *to, ptrdiff_t to_step, const char *from,        \
                             ptrdiff_t from_step, size_t count) {                                  \
        for (ptrdiff_t i = 0; i < (ptrdiff_t)count; i++) {                                         \
            stored *place = (stored *)(to + i * to_step);                                          \
            type a = load(*place), b = load(*(const stored *)(from + i * from_step));              \
            bool takes_new = b != b || (merge == WK_MERGE_MAX ? b > a : b < a);                    \
            *place = store(merge == WK_MERGE_SUM       ? (type)((wide)a + (wide)b)                 \
                           : merge == WK_MERGE_PRODUCT ? (type)((wide)a * (wide)b)                 \
                           : takes_new                 ? b                                         \
                                                       : a);                                                       \
        }                                                                                          \
    }

#define COMPLEX_MERGER(name, type)                                                                 \
    static void merge_##name(wk_merge merge, char *to, ptrdiff_t to_step, const char *from,        \
                             ptrdiff_t from_step, size_t count) {                                  \
        for (ptrdiff_t i = 0; i < (ptrdiff_t)count; i++) {                                         \
            type *a = (type *)(to + i * to_step);                                                  \
            const type *b = (const type *)(from + i * from_step);                                  \
            type real = merge == WK_MERGE_SUM ? a[0] + b[0] : a[0] * b[0] - a[1] * b[1];           \
            a[1] = merge == WK_MERGE_SUM ? a[1] + b[1] : a[0] * b[1] + a[1] * b[0];                \
            a[0] = real;                                                                           \
        }                                                                                          \
    }

// NOLINTBEGIN(misc-redundant-expression,bugprone-signed-char-misuse): b != b is for the floats
MERGER(b8, uint8_t, uint8_t, unsigned, AS_IS, AS_TRUTH)
MERGER(u8, uint8_t, uint8_t, unsigned, AS_IS, AS_IS)
MERGER(i8, int8_t, int8_t, unsigned, AS_IS, AS_IS)
MERGER(i16, int16_t, int16_t, unsigned, AS_IS, AS_IS)
MERGER(i32, int32_t, int32_t, uint32_t, AS_IS, AS_IS)
MERGER(i64, int64_t, int64_t, uint64_t, AS_IS, AS_IS)
MERGER(f16, uint16_t, float, float, wk_half_to_float, wk_half_from_float)
MERGER(bf16, uint16_t, float, float, wk_bfloat_to_float, wk_bfloat_from_float)
MERGER(f32, float, float, float, AS_IS, AS_IS)
MERGER(f64, double, double, double, AS_IS, AS_IS)
// NOLINTEND(misc-redundant-expression,bugprone-signed-char-misuse)
COMPLEX_MERGER(c64, float)
COMPLEX_MERGER(c128, double)

wick_status wk_merger_for(wick_ctx *cx, wick_dtype dtype, wk_merge merge, wk_merger **out) {
    static wk_merger *const mergers[WK_DTYPE_COUNT] = {
        [WICK_B8] = merge_b8,   [WICK_U8] = merge_u8,     [WICK_I8] = merge_i8,
        [WICK_I16] = merge_i16, [WICK_I32] = merge_i32,   [WICK_I64] = merge_i64,
        [WICK_F16] = merge_f16, [WICK_BF16] = merge_bf16, [WICK_F32] = merge_f32,
        [WICK_F64] = merge_f64, [WICK_C64] = merge_c64,   [WICK_C128] = merge_c128};
    *out = mergers[dtype];
    bool unordered = wk_dtype_is_complex(dtype) && merge >= WK_MERGE_MAX;
    return *out && !unordered ? WICK_OK : wk_bad_dtype(cx, dtype);
}
