/* Element types: their sizes, their promotion, and conversion among them. */
#ifndef WK_DTYPE_H
#define WK_DTYPE_H

#include "value/value.h"

enum { WK_DTYPE_COUNT = WICK_U64 + 1 };

/* In the order of promotion; quantized types take no part in it. */
typedef enum wk_category {
    WK_BOOLEAN,
    WK_INTEGRAL,
    WK_FLOATING,
    WK_COMPLEX,
    WK_QUANTIZED
} wk_category;

typedef struct wk_dtype_facts {
    const char *name; /* NULL for a number that is no dtype */
    uint8_t size;
    uint8_t category;
    bool is_signed;
} wk_dtype_facts;

extern const wk_dtype_facts wk_dtypes[WK_DTYPE_COUNT];
/* "Float" and so on, as PyTorch's C++ code names them; NULL for a number that is no dtype. */
extern const char *const wk_scalar_types[WK_DTYPE_COUNT];

static inline bool wk_dtype_is_valid(int64_t code) {
    return code >= 0 && code < WK_DTYPE_COUNT && wk_dtypes[code].name;
}
static inline const char *wk_dtype_name(wick_dtype dtype) { return wk_dtypes[dtype].name; }
static inline size_t wk_dtype_size(wick_dtype dtype) { return wk_dtypes[dtype].size; }
static inline wk_category wk_dtype_category(wick_dtype dtype) { return wk_dtypes[dtype].category; }
static inline bool wk_dtype_is_floating(wick_dtype dtype) {
    return wk_dtype_category(dtype) == WK_FLOATING;
}
static inline bool wk_dtype_is_complex(wick_dtype dtype) {
    return wk_dtype_category(dtype) == WK_COMPLEX;
}
/* Bool counts. */
static inline bool wk_dtype_is_integral(wick_dtype dtype) {
    return wk_dtype_category(dtype) <= WK_INTEGRAL;
}
/* What the address of an element must be a multiple of. */
static inline size_t wk_dtype_alignment(wick_dtype dtype) {
    return wk_dtype_size(dtype) >> wk_dtype_is_complex(dtype);
}

/* The dtype that holds a bool, int, float or complex value exactly. */
static inline wick_dtype wk_number_dtype(wick_value number) {
    if (number.tag == WICK_FLOAT) return WICK_F64;
    return number.tag == WICK_INT ? WICK_I64 : number.tag == WICK_BOOL ? WICK_B8 : WICK_C128;
}

/* From a ScalarType number that a file or a model gave. */
wick_status wk_dtype_from_code(wick_ctx *cx, int64_t code, wick_dtype *out);
/* From "float32" and so on. */
bool wk_dtype_from_name(const char *name, size_t length, wick_dtype *out);

/* torch.promote_types. It fails for the dtypes that PyTorch doesn't promote. */
wick_status wk_promote(wick_ctx *cx, wick_dtype a, wick_dtype b, wick_dtype *out);
/* torch.result_type of tensors and numbers; Nones are skipped. */
wick_status wk_result_type(wick_ctx *cx, size_t count, const wick_value *operands, wick_dtype *out);
/* torch.can_cast: whether an in-place or out= operator may store `from` in `to`. */
static inline bool wk_can_cast(wick_dtype from, wick_dtype to) {
    return wk_dtype_category(from) <= wk_dtype_category(to);
}

/* Converts `count` elements as Tensor.to does. Steps are in bytes, and the source's may be 0.
 * A quantized dtype stands for its stored integers. */
void wk_convert(void *to, wick_dtype to_dtype, ptrdiff_t to_step, const void *from,
                wick_dtype from_dtype, ptrdiff_t from_step, size_t count);
/* Stores a bool, int, float or complex value as one element. */
void wk_element_store(void *element, wick_dtype dtype, wick_value number);
/* Tensor.item of one element. */
wick_status wk_element_load(wick_ctx *cx, const void *element, wick_dtype dtype, wick_value *out);

/* Rounding is to nearest, ties to even. */
float wk_half_to_float(uint16_t half);
uint16_t wk_half_from_float(float value);
float wk_bfloat_to_float(uint16_t bfloat);
uint16_t wk_bfloat_from_float(float value);
/* For the four float8 dtypes. */
float wk_float8_to_float(wick_dtype dtype, uint8_t bits);
uint8_t wk_float8_from_float(wick_dtype dtype, float value);

#endif
