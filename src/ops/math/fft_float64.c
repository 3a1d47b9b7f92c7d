/* The transforms that KISS FFT can't be given: float64, and lengths with a prime factor above 5.
 * Stockham's mixed-radix passes need no reordering, and Bluestein's convolution takes over where a
 * factor is large. */
#include <string.h>

#include "ops/math/fft_plan.h"
#include "ops/math/loops.h"

enum { LARGEST_RADIX = 61 };

typedef struct {
    wk_fft_plan plan;
    size_t points;         /* of the complex transform that does the work */
    double complex *roots; /* exp(-2 pi i k / length) */
    double complex *spare;
    /* For a length with a large prime factor, which takes a convolution of `padded` points. */
    size_t padded;
    double complex *chirp, *filter, *padded_roots, *padded_data;
    double complex room[]; /* for the input and all of those */
} float64_plan;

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

static void transform_padded(const float64_plan *plan, double complex *data) {
    transform_by_passes(data, plan->spare, plan->padded, plan->padded_roots, 1);
}

static void transform_by_convolution(const float64_plan *plan, double complex *data) {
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

static void conjugate(double complex *data, size_t count) {
    for (size_t i = 0; i < count; i++) data[i] = conj(data[i]);
}

static void transform_complex(const float64_plan *plan, double complex *data, bool inverse) {
    if (inverse) conjugate(data, plan->points);
    if (plan->padded)
        transform_by_convolution(plan, data);
    else
        transform_by_passes(data, plan->spare, plan->points, plan->roots,
                            plan->plan.length / plan->points);
    if (inverse) conjugate(data, plan->points);
}

/* An even number of reals is transformed as half as many complex numbers. This goes from that
 * transform to theirs, or back, for all frequencies but the first and the last. */
static void untangle(const float64_plan *plan, double complex *data, bool inverse) {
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

static void *run(const wk_fft_plan *base) {
    const float64_plan *plan = (const float64_plan *)base;
    double complex *data = base->input;
    if (base->transform == WK_TO_REAL) {
        double first = creal(data[0]), last = creal(data[plan->points]);
        data[0] = wk_make_complex(first + last, first - last);
        untangle(plan, data, true);
    }
    transform_complex(plan, data, base->transform == WK_INVERSE || base->transform == WK_TO_REAL);
    if (base->transform == WK_FROM_REAL) {
        data[plan->points] = creal(data[0]) - cimag(data[0]);
        data[0] = creal(data[0]) + cimag(data[0]);
        untangle(plan, data, false);
    }
    return data;
}

/* ---- Planning ---- */

/* 0 if passes alone will do. */
static size_t convolution_length(size_t points) {
    size_t rest = points, padded = 1;
    while (next_radix(rest)) rest /= next_radix(rest);
    if (rest == 1) return 0;
    while (padded < 2 * points) padded *= 2;
    return padded;
}

static void plan_convolution(float64_plan *plan) {
    size_t points = plan->points, padded = plan->padded;
    plan->filter = plan->spare + padded;
    plan->padded_roots = plan->filter + padded;
    plan->padded_data = plan->padded_roots + padded;
    plan->chirp = plan->padded_data + padded;
    for (size_t i = 0; i < padded; i++) plan->padded_roots[i] = root_of_unity(i, padded);
    for (size_t i = 0, square = 0; i < points; square = (square + 2 * i++ + 1) % (2 * points)) {
        plan->chirp[i] = root_of_unity(square, 2 * points);
        plan->filter[i] = plan->filter[(padded - i) % padded] = conj(plan->chirp[i]);
    }
    transform_padded(plan, plan->filter);
}

wick_status wk_fft_plan_float64(wick_ctx *cx, size_t length, wk_transform transform,
                                wick_value *out) {
    WK_REQUIRE(length < SIZE_MAX / 32 / sizeof(double complex), WICK_ENOMEM,
               "out of memory for a transform of %zu points", length);
    size_t points = wk_fft_points(length, transform), padded = convolution_length(points);
    size_t room = 2 * length + points + 4 * padded;
    WK_CHECK(
        wk_box_new(cx, WK_BOX, sizeof(float64_plan) + room * sizeof(double complex), NULL, out));
    float64_plan *plan = out->as.p;
    plan->plan = (wk_fft_plan){plan->plan.box, length, transform, WICK_F64, plan->room, run};
    plan->points = points;
    plan->padded = padded;
    plan->roots = plan->room + length;
    plan->spare = plan->roots + length;
    for (size_t k = 0; k < length; k++) plan->roots[k] = root_of_unity(k, length);
    if (padded) plan_convolution(plan);
    return WICK_OK;
}
