/* What the operators of the TorchScript language share. They follow PyTorch's C++ runtime, also
 * where that differs from Python: strings are bytes, and ints are 64 bits wide and wrap. */
#ifndef WK_LANGUAGE_H
#define WK_LANGUAGE_H

#include <string.h>

#include "ops/numbers.h"
#include "ops/op.h"
#include "value/enums.h"

/* ---- Numbers ---- */

/* Declares `name.overload(left a, right b) -> result`. `name` and `result` are strings, and the
 * rest is as for WK_OP_AS. */
#define WK_PAIR_OP(id, name, overload, left, right, result, ...)                                   \
    WK_OP_AS(id##_##overload, name "." #overload "(" #left " a, " #right " b) -> " result,         \
             __VA_ARGS__)
/* The overloads for ints and floats; any float makes the result a `float_result`. */
#define WK_REAL_PAIR_OPS(id, name, int_result, float_result, ...)                                  \
    WK_PAIR_OP(id, name, int, int, int, int_result, __VA_ARGS__);                                  \
    WK_PAIR_OP(id, name, float, float, float, float_result, __VA_ARGS__);                          \
    WK_MIXED_PAIR_OPS(id, name, int, float, float_result, __VA_ARGS__)
#define WK_MIXED_PAIR_OPS(id, name, one, other, result, ...)                                       \
    WK_PAIR_OP(id, name, one##_##other, one, other, result, __VA_ARGS__);                          \
    WK_PAIR_OP(id, name, other##_##one, other, one, result, __VA_ARGS__)
/* Declare it after the others, which are better matches. */
#define WK_SCALAR_PAIR_OP(id, full_name, result, ...)                                              \
    WK_OP_AS(id##_scalars, full_name "(Scalar a, Scalar b) -> " result, __VA_ARGS__)

/* Bools count. */
static inline bool wk_is_whole(wick_value number) {
    return number.tag == WICK_INT || number.tag == WICK_BOOL;
}
static inline bool wk_either_is_complex(const wick_value *pair) {
    return pair[0].tag == WICK_COMPLEX || pair[1].tag == WICK_COMPLEX;
}
static inline double _Complex wk_number_as_complex(wick_value number) {
    double imaginary = number.tag == WICK_COMPLEX ? wk_as_complex(number)->imaginary : 0.0;
    return __builtin_complex(wk_to_double(number), imaginary);
}
static inline wick_status wk_return_complex(wick_ctx *cx, wick_value *out, double _Complex number) {
    return wk_complex_new(cx, __real__ number, __imag__ number, out);
}
#define WK_NOT_FOR_COMPLEX "expected an int or a float, not a complex number"

/* Whether a cast to int64_t is defined. */
static inline bool wk_fits_int64(double number) { return number >= -0x1p63 && number < 0x1p63; }
/* Fails if it doesn't fit. */
wick_status wk_whole_part(wick_ctx *cx, double number, wick_value *out);
/* len(range(start, end, step)), for a step that is not 0. */
static inline uint64_t wk_range_length(int64_t start, int64_t end, int64_t step) {
    if (step > 0 ? start >= end : start <= end) return 0;
    uint64_t distance = (uint64_t)WK_MAX(start, end) - (uint64_t)WK_MIN(start, end);
    return (distance - 1) / wk_magnitude(step) + 1;
}

/* ---- Order ---- */

/* Bits, so that a comparison is the set of outcomes that it accepts. */
typedef enum wk_order { WK_LESS = 1, WK_EQUAL = 2, WK_GREATER = 4, WK_UNORDERED = 8 } wk_order;

/* Of two numbers, strings, one-element tensors, or tuples or lists of those. */
wick_status wk_order_of(wick_ctx *cx, wick_value a, wick_value b, wk_order *out);

/* ---- Sequences ---- */

/* Counts a negative index from the end, and checks its range. `what` is "list", "string"... */
wick_status wk_sequence_index(wick_ctx *cx, const char *what, int64_t index, size_t length,
                              size_t *out);

typedef struct wk_sequence_slice {
    int64_t start, step;
    size_t count;
} wk_sequence_slice;

/* Python's [start:end:step] from those three arguments, of which the first two may be None. */
wick_status wk_read_sequence_slice(wick_ctx *cx, const wick_value *bounds, size_t length,
                                   wk_sequence_slice *out);

void wk_list_reverse(wick_value list);

/* An empty list or dict whose type is `tag`, which is the same whenever the site asks. */
wick_status wk_tagged_new(wick_ctx *cx, wk_site *site, wick_kind kind, const char *tag,
                          wick_value *out);

/* ---- Classes ---- */

/* What follows the last dot. */
static inline const char *wk_last_name(const char *qualified) {
    const char *dot = strrchr(qualified, '.');
    return dot ? dot + 1 : qualified;
}

static inline bool wk_is_enum_member(wick_value value) {
    return wk_is_enum(value) && wk_count(value) > WK_ENUM_VALUE;
}
/* The WK_ENUM_NAME or WK_ENUM_VALUE of an enum's member, borrowed. */
wick_status wk_enum_field(wick_ctx *cx, wick_value member, size_t slot, wick_value *out);

/* ---- Text ---- */

/* Only ASCII letters have a case. */
static inline char wk_upper_case(char byte) {
    return (char)(byte >= 'a' && byte <= 'z' ? byte - 'a' + 'A' : byte);
}
static inline char wk_lower_case(char byte) {
    return (char)(byte >= 'A' && byte <= 'Z' ? byte - 'A' + 'a' : byte);
}

/* As str() in TorchScript: 2.0 is "2.", and strings in containers have no quotes. */
void wk_text_script_value(wick_ctx *cx, wk_text *text, wick_value value);
/* Always fails, with a message that has such a text of `value` between two others. */
wick_status wk_fail_about(wick_ctx *cx, wick_status code, const char *before, wick_value value,
                          const char *after);
/* As PyTorch's C++ library prints a tensor. */
void wk_text_script_tensor(wick_ctx *cx, wk_text *text, const wk_tensor *tensor);
/* printf's %*.*e, f or g, by `style`. `precision` is at most 17. */
void wk_text_padded_double(wick_ctx *cx, wk_text *text, int width, char style, int precision,
                           double value);

#endif
