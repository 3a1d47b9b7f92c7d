#include "support/unary.h"

#include <stdio.h>

void wk_check_last_places(float got, double exact, double places, const char *name, float x) {
    float want = (float)exact;
    double last_place = (double)fabsf(want) - nextafterf(fabsf(want), -1);
    WK_CHECK_NEAR(got, want, places * last_place, "%s(%a)", name, x);
    if (want == 0) assert_int_equal(!signbit(got), !signbit(want));
}

void wk_check_unaries(const wk_test_unary *functions, size_t count, const float *x, size_t n) {
    float *y = wk_test_floats(n);
    char name[64];
    WK_FOR_EACH_ISA(isa) {
        for (const wk_test_unary *u = functions; u < functions + count; u++) {
            snprintf(name, sizeof name, "%s %s", wk_isa_name(isa), u->name);
            u->kernel[isa](x, y, n);
            for (size_t i = 0; i < n; i++) {
                double exact = u->reference(x[i]);
                if (u->loses_sign_of_zero && exact == 0 && y[i] == 0) continue;
                wk_check_last_places(y[i], exact, u->last_places, name, x[i]);
            }
        }
    }
    wk_test_free_buffers();
}
