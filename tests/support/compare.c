#include "support/compare.h"

#include <inttypes.h>
#include <math.h>
#include <string.h>

#include "value/repr.h"
#include "value/sequence.h"
#include "value/tensor.h"

static bool near(double got, double wanted, double size, wk_tolerance tolerance) {
    if (!isfinite(wanted)) return isnan(wanted) ? isnan(got) : got == wanted;
    return fabs(got - wanted) <=
           tolerance.absolute + tolerance.relative * (isfinite(size) ? size : fabs(wanted));
}

static bool same_scalar(wick_value got, wick_value wanted, wk_tolerance tolerance) {
    if (wanted.tag == WICK_FLOAT) return near(got.as.f, wanted.as.f, fabs(wanted.as.f), tolerance);
    if (wanted.tag == WICK_COMPLEX) {
        const wk_complex *a = wk_as_complex(got), *b = wk_as_complex(wanted);
        double size = hypot(b->real, b->imaginary);
        return near(a->real, b->real, size, tolerance) &&
               near(a->imaginary, b->imaginary, size, tolerance);
    }
    if (!wk_is_cell(wanted)) return wk_identical(got, wanted);
    const wk_string *a = wk_as_string(got), *b = wk_as_string(wanted);
    return a->length == b->length && memcmp(a->bytes, b->bytes, b->length) == 0;
}

static wick_status differ(wick_ctx *cx, wick_value got, wick_value wanted) {
    enum { LONGEST = 300 };
    wk_text text = {0};
    wk_text_repr(cx, &text, got, LONGEST);
    wk_text_puts(cx, &text, ", expected ");
    wk_text_repr(cx, &text, wanted, LONGEST);
    wk_message_set(cx, " is %s", wk_text_string(&text));
    wk_text_free(cx, &text);
    return WICK_EVALUE;
}

static wick_status compare_tensors(wick_ctx *cx, wk_tensor *got, wk_tensor *wanted,
                                   wk_tolerance tolerance) {
    if (got->dtype != wanted->dtype || !wk_same_sizes(got, wanted))
        return differ(cx, wk_value_of(got), wk_value_of(wanted));
    WK_CHECK(wk_dense(cx, got, got->dtype, &got));
    WK_CHECK(wk_dense(cx, wanted, wanted->dtype, &wanted));
    for (int64_t i = 0; i < wanted->numel; i++) {
        size_t at = (size_t)i * wk_dtype_size(wanted->dtype);
        wick_value a = {0}, b = {0};
        wick_status st = wk_element_load(cx, (char *)wk_data(got) + at, got->dtype, &a);
        if (!st) st = wk_element_load(cx, (char *)wk_data(wanted) + at, wanted->dtype, &b);
        if (!st) st = wk_test_compare(cx, a, b, tolerance);
        wk_release(cx, a);
        wk_release(cx, b);
        if (st) wk_message_prepend(cx, " element %" PRId64, i);
        WK_CHECK(st);
    }
    return wk_test_compare(cx, got->quantizer, wanted->quantizer, tolerance);
}

wick_status wk_test_compare(wick_ctx *cx, wick_value got, wick_value wanted,
                            wk_tolerance tolerance) {
    if (got.tag != wanted.tag) return differ(cx, got, wanted);
    if (wanted.tag == WICK_TENSOR)
        return compare_tensors(cx, wk_as_tensor(got), wk_as_tensor(wanted), tolerance);
    if (!wk_is_seq(wanted))
        return wanted.tag <= WICK_BIGINT && same_scalar(got, wanted, tolerance)
                   ? WICK_OK
                   : differ(cx, got, wanted);
    if (wk_count(got) != wk_count(wanted)) return differ(cx, got, wanted);
    for (size_t i = 0; i < wk_count(wanted); i++) {
        wick_status st = wk_test_compare(cx, wk_items(got)[i], wk_items(wanted)[i], tolerance);
        if (st) wk_message_prepend(cx, "[%zu]", i);
        WK_CHECK(st);
    }
    return WICK_OK;
}
