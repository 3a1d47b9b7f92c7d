#include "value/dtype.h"

#include <inttypes.h>
#include <string.h>

#include "value/dtype_list.h"
#include "value/tensor.h"

#if defined(__BYTE_ORDER__) && __BYTE_ORDER__ != __ORDER_LITTLE_ENDIAN__
#error "wick maps little-endian tensors in place, so it needs a little-endian machine"
#endif

#define FACTS(code, name, scalar_type, ...) [code] = {name, __VA_ARGS__},
const wk_dtype_facts wk_dtypes[WK_DTYPE_COUNT] = {WK_EACH_DTYPE(FACTS)};

#define SCALAR_TYPE(code, name, scalar_type, ...) [code] = scalar_type,
const char *const wk_scalar_types[WK_DTYPE_COUNT] = {WK_EACH_DTYPE(SCALAR_TYPE)};

wick_status wk_dtype_from_code(wick_ctx *cx, int64_t code, wick_dtype *out) {
    WK_REQUIRE(wk_dtype_is_valid(code), WICK_EUNSUPPORTED,
               "wick knows no dtype with the number %" PRId64, code);
    *out = (wick_dtype)code;
    return WICK_OK;
}

bool wk_dtype_from_name(const char *name, size_t length, wick_dtype *out) {
    for (int code = 0; code < WK_DTYPE_COUNT; code++) {
        const char *known = wk_dtypes[code].name;
        if (!known || strlen(known) != length || memcmp(known, name, length) != 0) continue;
        *out = (wick_dtype)code;
        return true;
    }
    return false;
}

static wick_dtype complex_of_width(size_t width) {
    return width == 8 ? WICK_C128 : width == 4 ? WICK_C64 : WICK_C32;
}

/* The width of each half of the narrowest complex dtype that holds a floating or complex one. */
static size_t complex_width(wick_dtype dtype) {
    return dtype == WICK_BF16 ? 4 : wk_dtype_alignment(dtype);
}

static bool promotes_with(wick_dtype a, wick_dtype b) {
    if (wk_dtype_category(a) == WK_QUANTIZED) return false;
    if (a >= WICK_U16) return wk_dtype_is_floating(b);
    return a < WICK_F8_E5M2;
}

wick_status wk_promote(wick_ctx *cx, wick_dtype a, wick_dtype b, wick_dtype *out) {
    if (a == b) {
        *out = a;
        return WICK_OK;
    }
    WK_REQUIRE(promotes_with(a, b) && promotes_with(b, a), WICK_ETYPE,
               "%s and %s have no common dtype; convert one of them", wk_dtype_name(a),
               wk_dtype_name(b));
    wick_dtype high = wk_dtype_category(a) >= wk_dtype_category(b) ? a : b, low = high == a ? b : a;
    if (wk_dtype_is_complex(high) && wk_dtype_category(low) >= WK_FLOATING)
        *out = complex_of_width(WK_MAX(complex_width(high), complex_width(low)));
    else if (wk_dtype_category(high) != wk_dtype_category(low))
        *out = high;
    else if (wk_dtype_size(a) == wk_dtype_size(b)) /* uint8 with int8, or float16 with bfloat16 */
        *out = wk_dtype_is_floating(a) ? WICK_F32 : WICK_I16;
    else
        *out = wk_dtype_size(a) > wk_dtype_size(b) ? a : b;
    return WICK_OK;
}

enum { ABSENT = -1 };

/* An operand of a weaker class only counts if it is of a higher category. */
static wick_status combine_classes(wick_ctx *cx, int strong, int weak, int *out) {
    *out = strong == ABSENT ? weak : strong;
    if (strong == ABSENT || weak == ABSENT || wk_dtype_category(weak) <= wk_dtype_category(strong))
        return WICK_OK;
    wick_dtype joint = weak;
    if (!wk_dtype_is_complex(weak))
        WK_CHECK(wk_promote(cx, strong, weak, &joint));
    else if (wk_dtype_is_floating(strong))
        joint = complex_of_width(complex_width(strong));
    *out = (int)joint;
    return WICK_OK;
}

wick_status wk_result_type(wick_ctx *cx, size_t count, const wick_value *operands,
                           wick_dtype *out) {
    enum { WITH_DIMENSIONS, WITHOUT_DIMENSIONS, NUMBERS };
    int classes[] = {ABSENT, ABSENT, ABSENT}, joint;
    for (size_t i = 0; i < count; i++) {
        if (wk_is_none(operands[i])) continue;
        const wk_tensor *tensor = operands[i].tag == WICK_TENSOR ? wk_as_tensor(operands[i]) : NULL;
        wick_dtype dtype = tensor ? tensor->dtype : wk_number_dtype(operands[i]);
        int *seen = &classes[NUMBERS];
        if (tensor && !(tensor->cell.flags & WK_WRAPPED_NUMBER))
            seen = &classes[tensor->rank ? WITH_DIMENSIONS : WITHOUT_DIMENSIONS];
        else if (wk_dtype_is_floating(dtype) || wk_dtype_is_complex(dtype))
            dtype = wk_dtype_is_floating(dtype) ? WICK_F32 : WICK_C64;
        if (*seen != ABSENT) WK_CHECK(wk_promote(cx, *seen, dtype, &dtype));
        *seen = (int)dtype;
    }
    WK_CHECK(combine_classes(cx, classes[WITHOUT_DIMENSIONS], classes[NUMBERS], &joint));
    WK_CHECK(combine_classes(cx, classes[WITH_DIMENSIONS], joint, &joint));
    *out = joint == ABSENT ? WICK_F32 : (wick_dtype)joint;
    return WICK_OK;
}
