/* Writing the loops of a wk_elementwise function:
 *
 *     WK_FLOAT_LOOPS(shrink, (x, limit), MATH(fabs)(x) <= limit ? 0 : x)
 *
 * defines shrink_f32 and shrink_f64. The list names the inputs, which have the type `number`. */
#ifndef WK_OPS_MATH_LOOPS_H
#define WK_OPS_MATH_LOOPS_H

#include <complex.h>
#include <math.h>

#include "base/selection.h"
#include "kernels/elementwise.h"
#include "ops/math/elementwise.h"
#include "ops/numbers.h"

/* The C library's function for `number`. */
#define MATH(function) _Generic((number)0, float : function##f, default : function)

#define WK_TAKE_(k, name) const number name = ((const number *)copy.input[k])[i * copy.step[k]]
#define WK_TAKE_1(a) WK_TAKE_(0, a)
#define WK_TAKE_2(a, b)                                                                            \
    WK_TAKE_1(a);                                                                                  \
    WK_TAKE_(1, b)
#define WK_TAKE_3(a, b, c)                                                                         \
    WK_TAKE_2(a, b);                                                                               \
    WK_TAKE_(2, c)
#define WK_TAKE_4(a, b, c, d)                                                                      \
    WK_TAKE_3(a, b, c);                                                                            \
    WK_TAKE_(3, d)
#define WK_TAKE_5(a, b, c, d, e)                                                                   \
    WK_TAKE_4(a, b, c, d);                                                                         \
    WK_TAKE_(4, e)
#define WK_SIXTH_(a, b, c, d, e, sixth, ...) sixth
#define WK_TAKE(...)                                                                               \
    WK_SIXTH_(__VA_ARGS__, WK_TAKE_5, WK_TAKE_4, WK_TAKE_3, WK_TAKE_2, WK_TAKE_1, )(__VA_ARGS__)

/* The copy tells the compiler that storing a result doesn't change the run. */
#define WK_LOOP(name, type, result_type, inputs, expression)                                       \
    static void name(wk_run *run) {                                                                \
        typedef type number;                                                                       \
        const wk_run copy = *run;                                                                  \
        for (size_t i = 0; i < copy.count; i++) {                                                  \
            WK_TAKE inputs;                                                                        \
            ((result_type *)copy.result)[i] = (result_type)(expression);                           \
        }                                                                                          \
    }

#define WK_I64_LOOP(name, ...) WK_LOOP(name##_i64, int64_t, int64_t, __VA_ARGS__)
#define WK_F32_LOOP(name, ...) WK_LOOP(name##_f32, float, float, __VA_ARGS__)
#define WK_F64_LOOP(name, ...) WK_LOOP(name##_f64, double, double, __VA_ARGS__)
#define WK_C128_LOOP(name, ...) WK_LOOP(name##_c128, double complex, double complex, __VA_ARGS__)
#define WK_FLOAT_LOOPS(name, ...) WK_F32_LOOP(name, __VA_ARGS__) WK_F64_LOOP(name, __VA_ARGS__)

/* The same for a WK_PREDICATE. */
#define WK_I64_TEST(name, ...) WK_LOOP(name##_i64, int64_t, bool, __VA_ARGS__)
#define WK_FLOAT_TESTS(name, ...)                                                                  \
    WK_LOOP(name##_f32, float, bool, __VA_ARGS__) WK_LOOP(name##_f64, double, bool, __VA_ARGS__)
#define WK_C128_TEST(name, ...) WK_LOOP(name##_c128, double complex, bool, __VA_ARGS__)

/* NAME_f32, by the kernel wk_NAME_f32. */
#define WK_UNARY_KERNEL(name)                                                                      \
    static void name##_f32(wk_run *run) {                                                          \
        wk_##name##_f32[run->isa](run->input[0], run->result, run->count);                         \
    }
#define WK_BINARY_KERNEL(name)                                                                     \
    static void name##_f32(wk_run *run) {                                                          \
        wk_##name##_f32[run->isa](run->input[0], run->step[0], run->input[1], run->step[1],        \
                                  run->result, run->count);                                        \
    }

/* For the initializer of a wk_elementwise. A selective build drops the loops that it has no dtype
 * for. */
#define WK_FOR_FLOATS(name) .f32 = name##_f32, .f64 = WK_IF_KEPT(FLOAT64, name##_f64)
#define WK_FOR_REALS(name) .i64 = WK_IF_KEPT(INTEGERS, name##_i64), WK_FOR_FLOATS(name)
#define WK_FOR_INEXACT(name) WK_FOR_FLOATS(name), .c128 = WK_IF_KEPT(COMPLEX, name##_c128)
#define WK_FOR_NUMBERS(name) WK_FOR_REALS(name), .c128 = WK_IF_KEPT(COMPLEX, name##_c128)

static inline float wk_f32_input(const wk_run *run, int at) {
    return *(const float *)run->input[at];
}

static inline double complex wk_make_complex(double real, double imaginary) {
    union {
        double parts[2];
        double complex whole;
    } number = {{real, imaginary}};
    return number.whole;
}

/* By the school formula, as in PyTorch. C's operator treats infinities differently. */
static inline double complex wk_complex_product(double complex a, double complex b) {
    return wk_make_complex(creal(a) * creal(b) - cimag(a) * cimag(b),
                           creal(a) * cimag(b) + cimag(a) * creal(b));
}

/* Each gives NaN if either is. */
static inline double wk_larger(double a, double b) { return a > b || isnan(a) ? a : b; }
static inline double wk_smaller(double a, double b) { return a < b || isnan(a) ? a : b; }

static inline double wk_log_add_exp(double a, double b) {
    return isinf(a) && a == b ? a : wk_larger(a, b) + log1p(exp(-fabs(a - b)));
}

static inline double complex wk_complex_log_add_exp(double complex a, double complex b) {
    return creal(a) > creal(b) ? a + clog(1 + cexp(b - a)) : b + clog(1 + cexp(a - b));
}

#endif
