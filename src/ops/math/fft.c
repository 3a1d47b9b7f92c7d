/* Transforms the lines of a tensor, by a plan that the site keeps. */
#include "ops/math/fft.h"

#include <math.h>
#include <string.h>

#include "ops/math/fft_plan.h"
#include "ops/math/lines.h"
#include "ops/pack.h"

/* Reals can't be paired if there is an odd number of them, so they count as complex numbers. */
static wk_transform planned_transform(size_t length, wk_transform transform) {
    if (length % 2 == 0) return transform;
    return transform == WK_FORWARD || transform == WK_FROM_REAL ? WK_FORWARD : WK_INVERSE;
}

/* The site has two slots for each axis, since a float32 plan is of no use to float64. */
static wick_status find_plan(wick_ctx *cx, wk_site *site, int axis, size_t length,
                             wk_transform transform, wick_dtype real, const wk_fft_plan **out) {
    wick_value *kept;
    WK_CHECK(wk_site_slot(cx, site, 2 * (size_t)axis + (real == WICK_F64), &kept));
    *out = kept->as.p;
    if (!wk_is_none(*kept) && (*out)->length == length && (*out)->transform == transform)
        return WICK_OK;
    wk_assign(cx, kept, wk_none());
    if (real == WICK_F32) WK_CHECK(wk_fft_plan_kiss(cx, length, transform, kept));
    if (wk_is_none(*kept)) WK_CHECK(wk_fft_plan_float64(cx, length, transform, kept));
    *out = kept->as.p;
    return WICK_OK;
}

static void scale(void *numbers, wick_dtype real, size_t count, double factor) {
    if (real == WICK_F64)
        for (size_t i = 0; i < count; i++) ((double *)numbers)[i] *= factor;
    else
        for (size_t i = 0; i < count; i++) ((float *)numbers)[i] *= (float)factor;
}

static void transform_lines(const wk_fft_plan *plan, const wk_lines *lines, wk_transform transform,
                            double factor, wk_tensor *result) {
    wick_dtype real = plan->precision, pair = wk_complex_dtype(real);
    wick_dtype reads = plan->transform == WK_FROM_REAL ? real : pair;
    wick_dtype writes = plan->transform == WK_TO_REAL ? real : pair;
    size_t half = plan->length / 2, part = wk_dtype_size(real);
    size_t needed = plan->transform == WK_TO_REAL ? half + 1 : plan->length;
    size_t written = transform == WK_FROM_REAL ? half + 1 : plan->length;
    char *input = plan->input;
    for (size_t line = 0; line < lines->count; line++) {
        wk_line_read(lines, line, reads, input);
        memset(input + lines->length * wk_dtype_size(reads), 0,
               (needed - lines->length) * wk_dtype_size(reads));
        /* A frequency and its missing conjugate add up to twice the real part of either. */
        if (transform == WK_TO_REAL && plan->transform == WK_INVERSE) {
            memset(input + part, 0, part);
            scale(input + 2 * part, real, 2 * half, 2);
        }
        char *output = plan->run(plan);
        if (transform == WK_FROM_REAL) memset(output + part, 0, part); /* a sum of reals is real */
        if (factor != 1) scale(output, real, writes == real ? written : 2 * written, factor);
        wk_line_write(lines, line, written, writes, output, result);
    }
}

wick_status wk_fourier(wick_ctx *cx, wk_site *site, wk_tensor *self, int axis, int64_t length,
                       wk_transform transform, wk_scaling scaling, wk_tensor **out) {
    wick_dtype real = wk_real_dtype(wk_inexact_dtype(self->dtype));
    WK_REQUIRE(length > 0, WICK_ESHAPE, "a transform needs at least 1 point, not %" PRId64, length);
    WK_REQUIRE(transform != WK_FROM_REAL || !wk_dtype_is_complex(self->dtype), WICK_ETYPE,
               "expected a real tensor, but got %s", wk_dtype_name(self->dtype));
    WK_CHECK(wk_expect_one_of(cx, real, WK_FULL_FLOATS));
    int64_t used = transform == WK_TO_REAL ? length / 2 + 1 : length;
    if (self->sizes[axis] > used) WK_CHECK(wk_slice(cx, self, axis, 0, used, 1, &self));
    wk_lines lines;
    WK_CHECK(wk_lines_of(cx, self, (wk_axes)1 << axis, true, &lines));
    lines.sizes[axis] = transform == WK_FROM_REAL ? length / 2 + 1 : length;
    WK_CHECK(wk_empty(cx, transform == WK_TO_REAL ? real : wk_complex_dtype(real), lines.rank,
                      lines.sizes, out));
    if (lines.count == 0) return WICK_OK;
    const wk_fft_plan *plan;
    WK_CHECK(find_plan(cx, site, axis, (size_t)length, planned_transform((size_t)length, transform),
                       real, &plan));
    double divisor = scaling == WK_UNSCALED    ? 1
                     : scaling == WK_BY_LENGTH ? (double)length
                                               : sqrt((double)length);
    transform_lines(plan, &lines, transform, 1 / divisor, *out);
    return WICK_OK;
}
