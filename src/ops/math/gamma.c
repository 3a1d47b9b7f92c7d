/* The logarithm of the gamma function, and its derivative. */
#include "ops/math/gamma.h"

#include "ops/math/loops.h"

/* Reflection makes the argument positive, and the recurrence makes it large enough for the
 * asymptotic series, whose coefficients are the Bernoulli numbers B(2k) over 2k. */
static double digamma_of(double x) {
    static const double series[] = {1.0 / 12,  -691.0 / 32760, 1.0 / 132, -1.0 / 240,
                                    1.0 / 252, -1.0 / 120,     1.0 / 12};
    if (x == 0) return -1 / x;
    if (x < 0) return x == trunc(x) ? NAN : digamma_of(1 - x) - WK_PI / tan(WK_PI * (x - trunc(x)));
    double sum = 0, tail = 0;
    while (x < 10) sum -= 1 / x++;
    for (size_t i = 0; i < WK_COUNT(series); i++) tail = (tail + series[i]) / (x * x);
    return sum + log(x) - 0.5 / x - tail;
}

WK_F64_LOOP(log_gamma, (x), wk_log_gamma(x))
WK_F64_LOOP(digamma, (x), digamma_of(x))
static const wk_elementwise log_gamma = {1, 0, WK_TO_FLOAT, WK_FLOATS, .f64 = log_gamma_f64};
static const wk_elementwise digamma = {1, 0, WK_TO_FLOAT, WK_FLOATS, .f64 = digamma_f64};

WK_FORMS(log_gamma, lgamma, "", ".out", "", ", *", log_gamma);
WK_FORMS_WITH_OUT(special_gammaln, "", log_gamma);
WK_ALL_FORMS(digamma, "", digamma);
WK_FORMS_WITH_OUT(special_digamma, "", digamma);
WK_FORMS_WITH_OUT(special_psi, "", digamma);
