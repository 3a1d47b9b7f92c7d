/* Conversion between dtypes. Elements pass through a short row of int64 or of double, so the code
 * grows with the number of dtypes and not with its square. */
#include <string.h>

#include "value/dtype.h"

enum { BATCH = 128 };

typedef struct batch {
    enum { SIGNED, UNSIGNED, REAL, PAIRS } holds;
    size_t count;
    int64_t integer[BATCH];
    double real[BATCH], imaginary[BATCH];
} batch;

/* Files only promise the alignment of a tensor's first element, and memcpy compiles to one move. */
#define LOAD_EACH(type, target, expression)                                                        \
    for (size_t i = 0; i < row->count; i++) {                                                      \
        type x;                                                                                    \
        memcpy(&x, from + (ptrdiff_t)i * step, sizeof x);                                          \
        (target)[i] = (expression);                                                                \
    }                                                                                              \
    break

#define STORE_EACH(type, expression)                                                               \
    for (size_t i = 0; i < row->count; i++) {                                                      \
        type y = (type)(expression);                                                               \
        memcpy(to + (ptrdiff_t)i * step, &y, sizeof y);                                            \
    }                                                                                              \
    break

static wick_dtype half_of_complex(wick_dtype dtype) { return dtype - WICK_C32 + WICK_F16; }

static void load_integers(batch *row, const char *from, wick_dtype dtype, ptrdiff_t step) {
    switch (dtype) {
    case WICK_B8: LOAD_EACH(uint8_t, row->integer, x != 0);
    case WICK_QU8:
    case WICK_U8: LOAD_EACH(uint8_t, row->integer, x);
    case WICK_QI8:
    case WICK_I8: LOAD_EACH(int8_t, row->integer, (int64_t)x);
    case WICK_I16: LOAD_EACH(int16_t, row->integer, x);
    case WICK_U16: LOAD_EACH(uint16_t, row->integer, x);
    case WICK_QI32:
    case WICK_I32: LOAD_EACH(int32_t, row->integer, x);
    case WICK_U32: LOAD_EACH(uint32_t, row->integer, x);
    default: LOAD_EACH(int64_t, row->integer, x);
    }
}

static void load_reals(batch *row, double *reals, const char *from, wick_dtype dtype,
                       ptrdiff_t step) {
    switch (dtype) {
    case WICK_F32: LOAD_EACH(float, reals, x);
    case WICK_F64: LOAD_EACH(double, reals, x);
    case WICK_F16: LOAD_EACH(uint16_t, reals, wk_half_to_float(x));
    case WICK_BF16: LOAD_EACH(uint16_t, reals, wk_bfloat_to_float(x));
    default: LOAD_EACH(uint8_t, reals, wk_float8_to_float(dtype, x));
    }
}

static void load(batch *row, const char *from, wick_dtype dtype, ptrdiff_t step) {
    if (wk_dtype_is_complex(dtype)) {
        row->holds = PAIRS;
        load_reals(row, row->real, from, half_of_complex(dtype), step);
        load_reals(row, row->imaginary, from + wk_dtype_alignment(dtype), half_of_complex(dtype),
                   step);
    } else if (wk_dtype_is_floating(dtype)) {
        row->holds = REAL;
        load_reals(row, row->real, from, dtype, step);
    } else {
        row->holds = dtype == WICK_U64 ? UNSIGNED : SIGNED;
        load_integers(row, from, dtype, step);
    }
}

/* C leaves a number out of range undefined. This is what PyTorch gives on x86, on every CPU. */
static int64_t truncate_for(wick_dtype dtype, double x) {
    if (dtype == WICK_U64 && x >= 0x1p63) return x < 0x1p64 ? (int64_t)(uint64_t)x : 0;
    if (wk_dtype_size(dtype) <= 4 && wk_dtypes[dtype].is_signed)
        return x > -0x1p31 - 1 && x < 0x1p31 ? (int32_t)x : INT32_MIN;
    return x >= -0x1p63 && x < 0x1p63 ? (int64_t)x : INT64_MIN;
}

static void store_integers(batch *row, char *to, wick_dtype dtype, ptrdiff_t step) {
    for (size_t i = 0; row->holds >= REAL && i < row->count; i++)
        row->integer[i] = dtype == WICK_B8
                              ? row->real[i] != 0 || (row->holds == PAIRS && row->imaginary[i] != 0)
                              : truncate_for(dtype, row->real[i]);
    switch (dtype == WICK_B8 ? 0 : wk_dtype_size(dtype)) {
    case 0: STORE_EACH(uint8_t, row->integer[i] != 0);
    case 1: STORE_EACH(uint8_t, row->integer[i]);
    case 2: STORE_EACH(uint16_t, row->integer[i]);
    case 4: STORE_EACH(uint32_t, row->integer[i]);
    default: STORE_EACH(int64_t, row->integer[i]);
    }
}

static void store_reals(const batch *row, const double *reals, char *to, wick_dtype dtype,
                        ptrdiff_t step) {
    switch (dtype) {
    case WICK_F32: STORE_EACH(float, reals[i]);
    case WICK_F64: STORE_EACH(double, reals[i]);
    case WICK_F16: STORE_EACH(uint16_t, wk_half_from_float((float)reals[i]));
    case WICK_BF16: STORE_EACH(uint16_t, wk_bfloat_from_float((float)reals[i]));
    default: STORE_EACH(uint8_t, wk_float8_from_float(dtype, (float)reals[i]));
    }
}

/* For a narrow target an integer is rounded straight to float, so that it is rounded once. */
static void integers_to_reals(batch *row, bool wide) {
    for (size_t i = 0; i < row->count; i++) {
        int64_t x = row->integer[i];
        if (row->holds == UNSIGNED)
            row->real[i] = wide ? (double)(uint64_t)x : (float)(uint64_t)x;
        else
            row->real[i] = wide ? (double)x : (float)x;
    }
}

static void store(batch *row, char *to, wick_dtype dtype, ptrdiff_t step) {
    if (!wk_dtype_is_floating(dtype) && !wk_dtype_is_complex(dtype)) {
        store_integers(row, to, dtype, step);
        return;
    }
    if (row->holds < REAL) integers_to_reals(row, wk_dtype_alignment(dtype) == 8);
    if (wk_dtype_is_floating(dtype)) {
        store_reals(row, row->real, to, dtype, step);
        return;
    }
    if (row->holds != PAIRS) memset(row->imaginary, 0, row->count * sizeof(double));
    store_reals(row, row->real, to, half_of_complex(dtype), step);
    store_reals(row, row->imaginary, to + wk_dtype_alignment(dtype), half_of_complex(dtype), step);
}

static inline void move_each(char *to, ptrdiff_t to_step, const char *from, ptrdiff_t from_step,
                             size_t count, size_t size) {
    for (size_t i = 0; i < count; i++)
        memmove(to + (ptrdiff_t)i * to_step, from + (ptrdiff_t)i * from_step, size);
}

static void move(char *to, ptrdiff_t to_step, const char *from, ptrdiff_t from_step, size_t count,
                 size_t size) {
    if (to_step == (ptrdiff_t)size && from_step == to_step) {
        memmove(to, from, count * size);
        return;
    }
    switch (size) {
    case 1: move_each(to, to_step, from, from_step, count, 1); break;
    case 2: move_each(to, to_step, from, from_step, count, 2); break;
    case 4: move_each(to, to_step, from, from_step, count, 4); break;
    case 8: move_each(to, to_step, from, from_step, count, 8); break;
    default: move_each(to, to_step, from, from_step, count, 16);
    }
}

void wk_convert(void *to, wick_dtype to_dtype, ptrdiff_t to_step, const void *from,
                wick_dtype from_dtype, ptrdiff_t from_step, size_t count) {
    if (to_dtype == from_dtype) {
        move(to, to_step, from, from_step, count, wk_dtype_size(to_dtype));
        return;
    }
    batch row;
    for (size_t done = 0; done < count; done += row.count) {
        row.count = WK_MIN(count - done, BATCH);
        load(&row, (const char *)from + (ptrdiff_t)done * from_step, from_dtype, from_step);
        store(&row, (char *)to + (ptrdiff_t)done * to_step, to_dtype, to_step);
    }
}

void wk_element_store(void *element, wick_dtype dtype, wick_value number) {
    if (number.tag == WICK_COMPLEX) {
        double pair[] = {wk_as_complex(number)->real, wk_as_complex(number)->imaginary};
        wk_convert(element, dtype, 0, pair, WICK_C128, 0, 1);
    } else {
        wk_convert(element, dtype, 0, &number.as, number.tag == WICK_FLOAT ? WICK_F64 : WICK_I64, 0,
                   1);
    }
}

wick_status wk_element_load(wick_ctx *cx, const void *element, wick_dtype dtype, wick_value *out) {
    batch row;
    row.count = 1;
    load(&row, element, dtype, 0);
    if (row.holds == PAIRS) return wk_complex_new(cx, row.real[0], row.imaginary[0], out);
    if (row.holds == REAL)
        *out = wk_float(row.real[0]);
    else
        *out = dtype == WICK_B8 ? wk_bool(row.integer[0]) : wk_int(row.integer[0]);
    return WICK_OK;
}
