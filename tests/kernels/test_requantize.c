#include "kernels/requantize.h"
#include "support/kernels.h"

static const wk_byte_grid grids[] = {{0.25f, 100, 0, 0}, {0.25f, 131, 131, 0x80}};

static void check_widen(wk_isa isa, size_t n, wk_byte_grid grid) {
    const uint8_t *bytes = wk_test_bytes(n);
    float *numbers = wk_test_floats(n);
    wk_widen_bytes[isa](bytes, numbers, n, grid);
    for (size_t i = 0; i < n; i++) {
        int level = grid.flip ? (int8_t)bytes[i] + 128 : bytes[i];
        WK_CHECK_NEAR(numbers[i], (level - grid.zero) * grid.scale, 0, "%s, %zu", wk_isa_name(isa),
                      n);
    }
}

/* The numbers are whole and half steps, so that many are ties, and reach beyond both ends. */
static void check_narrow(wk_isa isa, size_t n, wk_byte_grid grid) {
    static const float edges[] = {NAN, INFINITY, -INFINITY};
    uint8_t *bytes = wk_test_bytes(n);
    float *numbers = wk_test_floats(n);
    for (size_t i = 0; i < n; i++)
        numbers[i] = i % 9 ? roundf(numbers[i] * 400) / 8 : edges[i / 9 % 3];
    wk_narrow_to_bytes[isa](numbers, bytes, n, grid);
    for (size_t i = 0; i < n; i++)
        WK_CHECK_NEAR(bytes[i] ^ grid.flip,
                      fminf(fmaxf(nearbyintf(numbers[i] * 4) + grid.zero, grid.least), 255), 0,
                      "%s, %zu", wk_isa_name(isa), n);
}

WK_TEST(both_ways_match_reference) {
    WK_FOR_EACH_ISA(isa) {
        for (size_t n = 0; n <= 130; n++) {
            for (size_t i = 0; i < 2; i++) {
                check_widen(isa, n, grids[i]);
                check_narrow(isa, n, grids[i]);
            }
            wk_test_free_buffers();
        }
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(both_ways_match_reference),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
