#include <fenv.h>
#include <float.h>

#include "support/kernels.h"

WK_TEST(a_name_only_lowers_the_instruction_set) {
    for (wk_isa named = WK_ISA_SCALAR; named < WK_ISA_COUNT; named++) {
        for (wk_isa before = WK_ISA_SCALAR; before < WK_ISA_COUNT; before++) {
            wk_isa isa = before;
            assert_true(wk_isa_cap(wk_isa_name(named), &isa));
            assert_int_equal(isa, named < before ? named : before);
        }
    }
}

WK_TEST(a_foreign_set_means_scalar_and_an_unknown_one_is_refused) {
    wk_isa isa = WK_ISA_COUNT - 1;
    assert_false(wk_isa_cap("mmx", &isa));
    assert_int_equal(isa, WK_ISA_COUNT - 1);
    assert_true(wk_isa_cap("neon", &isa) && wk_isa_cap("avx2", &isa));
    assert_int_equal(isa, WK_ISA_SCALAR);
}

#if defined(__x86_64__) || defined(__aarch64__)
static __attribute__((noinline)) bool keeps_denormals(void) {
    volatile float smallest_normal = FLT_MIN;
    volatile float half = smallest_normal / 2;
    return half != 0;
}

static __attribute__((noinline)) bool rounds_upward(void) {
    volatile float one = 1;
    volatile float sum = one + 1e-20f;
    return sum > 1;
}

WK_TEST(the_callers_floating_point_mode_is_set_aside_and_restored) {
    assert_int_equal(fesetround(FE_UPWARD), 0);
    uint64_t callers = wk_fp_enter();
    assert_true(keeps_denormals() && !rounds_upward());
    uint64_t standard = wk_fp_flush_denormals();
    assert_false(keeps_denormals());
    wk_fp_leave(standard);
    assert_true(keeps_denormals());
    wk_fp_leave(callers);
    assert_true(rounds_upward());
    fesetround(FE_TONEAREST);
}
#endif

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_name_only_lowers_the_instruction_set),
        cmocka_unit_test(a_foreign_set_means_scalar_and_an_unknown_one_is_refused),
#if defined(__x86_64__) || defined(__aarch64__)
        cmocka_unit_test(the_callers_floating_point_mode_is_set_aside_and_restored),
#endif
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
