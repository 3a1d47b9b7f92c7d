#include <string.h>

#include "kernels/transpose.h"
#include "support/kernels.h"

static void check_transpose(size_t size, size_t rows, size_t columns) {
    size_t from_stride = columns + 3, to_stride = rows + 1, count = columns * to_stride - 1;
    const char *from = wk_test_bytes((rows * from_stride - 3) * size);
    char *to = wk_test_bytes(count * size), *want = wk_test_bytes(count * size);
    memcpy(want, to, count * size);
    for (size_t row = 0; row < rows; row++)
        for (size_t column = 0; column < columns; column++)
            memcpy(want + (column * to_stride + row) * size,
                   from + (row * from_stride + column) * size, size);
    wk_transpose_matrix(size, rows, columns, from, from_stride, to, to_stride);
    assert_memory_equal(to, want, count * size);
    wk_test_free_buffers();
}

WK_TEST(moves_each_element_and_nothing_else) {
    for (size_t size = 1; size <= 16; size *= 2)
        for (size_t rows = 1; rows <= 37; rows++)
            for (size_t columns = 1; columns <= 11; columns++) check_transpose(size, rows, columns);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(moves_each_element_and_nothing_else),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
