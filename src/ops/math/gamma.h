#ifndef WK_OPS_MATH_GAMMA_H
#define WK_OPS_MATH_GAMMA_H

/* lgamma writes a global, which its twin in every C library that wick runs on doesn't. */
double lgamma_r(double, int *); /* NOLINT(readability-redundant-declaration) */

static inline double wk_log_gamma(double x) {
    int sign;
    return lgamma_r(x, &sign);
}

#endif
