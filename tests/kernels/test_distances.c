#include "kernels/distances.h"
#include "support/kernels.h"

static void check(wk_isa isa, size_t rows, size_t columns, size_t depth, bool euclidean) {
    const float *a = wk_test_floats(rows * depth), *b = wk_test_floats(columns * depth);
    float *packed = wk_test_floats(wk_packed_count(columns, depth)),
          *c = wk_test_floats(rows * columns);
    wk_pack_f32(b, columns, depth, depth, 1, packed);
    wk_distances_f32[isa](&(wk_distances){rows, columns, depth, a, packed, c, euclidean});
    for (size_t i = 0; i < rows * columns; i++) {
        double sum = 0;
        for (size_t k = 0; k < depth; k++) {
            double gap = (double)a[i / columns * depth + k] - b[i % columns * depth + k];
            sum += euclidean ? gap * gap : fabs(gap);
        }
        double want = euclidean ? sqrt(sum) : sum;
        WK_CHECK_NEAR(c[i], want, 1e-6 * want, "%zu by %zu by %zu", rows, columns, depth);
    }
    wk_test_free_buffers();
}

WK_TEST(distances_match_the_plain_sums) {
    WK_FOR_EACH_ISA(isa) {
        for (size_t columns = 1; columns <= 2 * WK_PANEL + 1; columns++) {
            check(isa, columns % 10, columns, columns % 7, true);
            check(isa, columns % 11, columns, columns % 13, false);
        }
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {cmocka_unit_test(distances_match_the_plain_sums)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
