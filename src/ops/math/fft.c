/* Stockham's mixed-radix transform, which needs no reordering, and Bluestein's convolution for
 * lengths with a large prime factor. */
#include "ops/math/fft.h"

#include <string.h>

#include "ops/math/lines.h"
#include "ops/math/loops.h"

enum { LARGEST_RADIX = 61 };

/* Everything here but the cached roots is temporary. */
typedef struct {
    size_t length;
    const double complex *roots; /* exp(-2 pi i k / length) */
    size_t points;               /* of the complex transform that does the work */
    double complex *spare;
    /* For a length with a large prime factor, which takes a convolution of `padded` points. */
    size_t padded;
    double complex *chirp, *filter, *padded_roots, *padded_data;
} fft_plan;

static double complex times_minus_i(double complex z) {
    return wk_make_complex(cimag(z), -creal(z));
}

/* exp(-2 pi i k / n), exact at every quarter turn. */
static double complex root_of_unity(size_t k, size_t n) {
    double angle = WK_PI / 2 * (double)(4 * k % n) / (double)n;
    double complex root = wk_make_complex(cos(angle), -sin(angle));
    for (size_t quarter = 4 * k / n; quarter > 0; quarter--) root = times_minus_i(root);
    return root;
}

/* 0 if every factor is too large. */
static size_t next_radix(size_t length) {
    if (length % 4 == 0) return 4;
    for (size_t radix = 2; radix <= LARGEST_RADIX; radix++)
        if (length % radix == 0) return radix;
    return 0;
}

/* One pass splits each of `stride` interleaved transforms into `radix` of length `rest`. */
typedef struct {
    size_t radix, rest, stride;
    const double complex *roots;
    size_t root_step; /* to the first root of a transform of length radix * rest */
} pass;

static void pass_of_four(pass step, const double complex *x, double complex *y) {
    size_t quarter = step.stride * step.rest;
    for (size_t p = 0; p < step.rest; p++, y += 3 * step.stride) {
        size_t turn = p * step.root_step;
        double complex first = step.roots[turn], second = step.roots[2 * turn];
        double complex third = step.roots[3 * turn];
        for (size_t q = 0; q < step.stride; q++, x++, y++) {
            double complex even_sum = x[0] + x[2 * quarter], even_gap = x[0] - x[2 * quarter];
            double complex odd_sum = x[quarter] + x[3 * quarter];
            double complex odd_gap = times_minus_i(x[quarter] - x[3 * quarter]);
            y[0] = even_sum + odd_sum;
            y[step.stride] = wk_complex_product(even_gap + odd_gap, first);
            y[2 * step.stride] = wk_complex_product(even_sum - odd_sum, second);
            y[3 * step.stride] = wk_complex_product(even_gap - odd_gap, third);
        }
    }
}

static void pass_of_two(pass step, const double complex *x, double complex *y) {
    size_t half = step.stride * step.rest;
    for (size_t p = 0; p < step.rest; p++, y += step.stride)
        for (size_t q = 0; q < step.stride; q++, x++, y++) {
            y[0] = x[0] + x[half];
            y[step.stride] = wk_complex_product(x[0] - x[half], step.roots[p * step.root_step]);
        }
}

/* Terms j and radix - j meet conjugate roots, so their sum needs only the cosine and their
 * difference only the sine; and outputs k and radix - k share both. */
static inline __attribute__((always_inline)) void
odd_pass(pass step, size_t radix, const double complex *x, double complex *y) {
    size_t part = step.stride * step.rest;
    double complex unit[LARGEST_RADIX];
    for (size_t j = 0; j < radix; j++) unit[j] = step.roots[j * step.rest * step.root_step];
    for (size_t p = 0; p < step.rest; p++, y += (radix - 1) * step.stride)
        for (size_t q = 0; q < step.stride; q++, x++, y++) {
            double complex total = x[0];
            for (size_t j = 1; j < radix; j++) total += x[j * part];
            y[0] = total;
            for (size_t k = 1; 2 * k < radix; k++) {
                double complex even = x[0], odd = 0;
                for (size_t j = 1, turn = k; 2 * j < radix;
                     j++, turn += turn + k < radix ? k : k - radix) {
                    even += creal(unit[turn]) * (x[j * part] + x[(radix - j) * part]);
                    odd += cimag(unit[turn]) * times_minus_i(x[j * part] - x[(radix - j) * part]);
                }
                y[k * step.stride] =
                    wk_complex_product(even - odd, step.roots[p * k * step.root_step]);
                y[(radix - k) * step.stride] =
                    wk_complex_product(even + odd, step.roots[p * (radix - k) * step.root_step]);
            }
        }
}

static void run_pass(pass step, const double complex *x, double complex *y) {
    switch (step.radix) {
    case 2: pass_of_two(step, x, y); break;
    case 4: pass_of_four(step, x, y); break;
    case 5: odd_pass(step, 5, x, y); break;
    default: odd_pass(step, step.radix, x, y);
    }
}

static void transform_by_passes(double complex *data, double complex *spare, size_t length,
                                const double complex *roots, size_t root_step) {
    double complex *from = data, *to = spare;
    for (size_t stride = 1; stride < length;) {
        size_t radix = next_radix(length / stride);
        pass step = {radix, length / stride / radix, stride, roots, stride * root_step};
        run_pass(step, from, to);
        to = from;
        from = to == data ? spare : data;
        stride *= radix;
    }
    if (from != data) memcpy(data, from, length * sizeof *data);
}

static void transform_padded(const fft_plan *plan, double complex *data) {
    transform_by_passes(data, plan->spare, plan->padded, plan->padded_roots, 1);
}

static void transform_by_convolution(const fft_plan *plan, double complex *data) {
    double complex *work = plan->padded_data;
    for (size_t i = 0; i < plan->padded; i++)
        work[i] = i < plan->points ? wk_complex_product(data[i], plan->chirp[i]) : 0;
    transform_padded(plan, work);
    for (size_t i = 0; i < plan->padded; i++)
        work[i] = conj(wk_complex_product(work[i], plan->filter[i]));
    transform_padded(plan, work);
    for (size_t i = 0; i < plan->points; i++)
        data[i] = wk_complex_product(conj(work[i]), plan->chirp[i]) / (double)plan->padded;
}

static wick_status plan_convolution(wick_ctx *cx, fft_plan *plan) {
    size_t points = plan->points, padded = 1;
    while (padded < 2 * points) padded *= 2;
    plan->padded = padded;
    double complex **arrays[] = {&plan->spare, &plan->chirp, &plan->filter, &plan->padded_roots,
                                 &plan->padded_data};
    for (size_t i = 0; i < WK_COUNT(arrays); i++) WK_CHECK(WK_SCRATCH(cx, padded, arrays[i]));
    for (size_t i = 0; i < padded; i++) {
        plan->padded_roots[i] = root_of_unity(i, padded);
        plan->filter[i] = 0;
    }
    for (size_t i = 0, square = 0; i < points; square = (square + 2 * i++ + 1) % (2 * points)) {
        plan->chirp[i] = root_of_unity(square, 2 * points);
        plan->filter[i] = plan->filter[(padded - i) % padded] = conj(plan->chirp[i]);
    }
    transform_padded(plan, plan->filter);
    return WICK_OK;
}

static wick_status cache_roots(wick_ctx *cx, wick_value *cache, size_t length) {
    if (cache->tag == WICK_TENSOR && (size_t)wk_as_tensor(*cache)->numel == length) return WICK_OK;
    wk_tensor *table;
    WK_CHECK(wk_empty(cx, WICK_C128, 1, (int64_t[]){(int64_t)length}, &table));
    double complex *roots = wk_data(table);
    for (size_t k = 0; k < length; k++) roots[k] = root_of_unity(k, length);
    wk_assign(cx, cache, wk_value_of(table));
    return WICK_OK;
}

static wick_status make_plan(wick_ctx *cx, wick_value *cache, size_t length, bool is_real,
                             fft_plan *out) {
    WK_CHECK(cache_roots(cx, cache, length));
    *out = (fft_plan){length, wk_data(wk_as_tensor(*cache)),
                      is_real && length % 2 == 0 ? length / 2 : length};
    for (size_t rest = out->points; rest > 1;) {
        size_t radix = next_radix(rest);
        if (radix == 0) return plan_convolution(cx, out);
        rest /= radix;
    }
    return WK_SCRATCH(cx, out->points, &out->spare);
}

static void conjugate(double complex *data, size_t count) {
    for (size_t i = 0; i < count; i++) data[i] = conj(data[i]);
}

/* The three transforms work in place, on a buffer of `length` complex numbers, and don't scale. */
static void transform_complex(const fft_plan *plan, double complex *data, bool inverse) {
    if (inverse) conjugate(data, plan->points);
    if (plan->padded)
        transform_by_convolution(plan, data);
    else
        transform_by_passes(data, plan->spare, plan->points, plan->roots,
                            plan->length / plan->points);
    if (inverse) conjugate(data, plan->points);
}

/* An even number of reals is transformed as half as many complex numbers. This goes from that
 * transform to theirs, or back, for all frequencies but the first and the last. */
static void untangle(const fft_plan *plan, double complex *data, bool inverse) {
    double scale = inverse ? 1 : 0.5;
    for (size_t low = 1, high = plan->points - 1; low <= high; low++, high--) {
        double complex turn = times_minus_i(plan->roots[low]);
        double complex even = data[low] + conj(data[high]);
        double complex odd =
            wk_complex_product(data[low] - conj(data[high]), inverse ? conj(turn) : turn);
        data[low] = scale * (even + odd);
        data[high] = scale * conj(even - odd);
    }
}

/* From `length` doubles to the first length / 2 + 1 frequencies. */
static void transform_from_real(const fft_plan *plan, double complex *data) {
    if (plan->points == plan->length) {
        for (size_t i = plan->length; i-- > 0;) data[i] = ((double *)data)[i];
        transform_complex(plan, data, false);
        data[0] = creal(data[0]);
        return;
    }
    transform_complex(plan, data, false);
    data[plan->points] = creal(data[0]) - cimag(data[0]);
    data[0] = creal(data[0]) + cimag(data[0]);
    untangle(plan, data, false);
}

static void transform_to_real(const fft_plan *plan, double complex *data) {
    if (plan->points == plan->length) {
        data[0] = creal(data[0]);
        for (size_t i = 1; i <= plan->length / 2; i++) data[plan->length - i] = conj(data[i]);
        transform_complex(plan, data, true);
        for (size_t i = 0; i < plan->length; i++) ((double *)data)[i] = creal(data[i]);
        return;
    }
    double first = creal(data[0]), last = creal(data[plan->points]);
    data[0] = wk_make_complex(first + last, first - last);
    untangle(plan, data, true);
    transform_complex(plan, data, true);
}

/* ---- Along a dimension of a tensor ---- */

static void transform_lines(const fft_plan *plan, const wk_lines *lines, wk_transform transform,
                            double scale, double complex *buffer, wk_tensor *result) {
    wick_dtype reads = transform == WK_FROM_REAL ? WICK_F64 : WICK_C128;
    wick_dtype writes = transform == WK_TO_REAL ? WICK_F64 : WICK_C128;
    size_t written = transform == WK_FROM_REAL ? plan->length / 2 + 1 : plan->length;
    size_t parts = writes == WICK_F64 ? written : 2 * written;
    for (size_t line = 0; line < lines->count; line++) {
        if (lines->length < plan->length) memset(buffer, 0, plan->length * sizeof *buffer);
        wk_line_read(lines, line, reads, buffer);
        if (transform == WK_FROM_REAL)
            transform_from_real(plan, buffer);
        else if (transform == WK_TO_REAL)
            transform_to_real(plan, buffer);
        else
            transform_complex(plan, buffer, transform == WK_INVERSE);
        for (size_t i = 0; scale != 1 && i < parts; i++) ((double *)buffer)[i] *= scale;
        wk_line_write(lines, line, written, writes, buffer, result);
    }
}

wick_status wk_fourier(wick_ctx *cx, wk_site *site, const wk_tensor *self, int axis, int64_t length,
                       wk_transform transform, wk_scaling scaling, wk_tensor **out) {
    wick_dtype real = wk_real_dtype(wk_inexact_dtype(self->dtype));
    WK_REQUIRE(length > 0, WICK_ESHAPE, "a transform needs at least 1 point, not %" PRId64, length);
    WK_REQUIRE(transform != WK_FROM_REAL || !wk_dtype_is_complex(self->dtype), WICK_ETYPE,
               "expected a real tensor, but got %s", wk_dtype_name(self->dtype));
    WK_CHECK(wk_expect_one_of(cx, real, WK_FULL_FLOATS));
    wk_lines lines;
    WK_CHECK(wk_lines_of(cx, self, (wk_axes)1 << axis, true, &lines));
    lines.sizes[axis] = transform == WK_FROM_REAL ? length / 2 + 1 : length;
    WK_CHECK(wk_empty(cx, transform == WK_TO_REAL ? real : wk_complex_dtype(real), lines.rank,
                      lines.sizes, out));
    if (lines.count == 0) return WICK_OK;
    fft_plan plan;
    double complex *buffer;
    bool is_real = transform == WK_FROM_REAL || transform == WK_TO_REAL;
    WK_CHECK(make_plan(cx, &site->cache, (size_t)length, is_real, &plan));
    WK_CHECK(WK_SCRATCH(cx, WK_MAX(lines.length, plan.length), &buffer));
    double divisor = scaling == WK_UNSCALED    ? 1
                     : scaling == WK_BY_LENGTH ? (double)length
                                               : sqrt((double)length);
    transform_lines(&plan, &lines, transform, 1 / divisor, buffer, *out);
    return WICK_OK;
}
