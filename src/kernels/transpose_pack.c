#include "kernels/transpose.h"

#include <stdint.h>
#include <string.h>

/* Every instruction set has vectors of this width, and wider ones gain little: stores bound it. */
typedef uint32_t quad __attribute__((vector_size(16), aligned(4), may_alias));
typedef uint32_t word __attribute__((may_alias));

enum { STRIP = 16 }; /* rows taken together, so that whole cache lines are written */

static inline quad low_words(quad a, quad b) { return (quad){a[0], b[0], a[1], b[1]}; }
static inline quad high_words(quad a, quad b) { return (quad){a[2], b[2], a[3], b[3]}; }

static inline void transpose_square(const word *from, size_t from_stride, word *to,
                                    size_t to_stride) {
    quad a = *(const quad *)from, b = *(const quad *)(from + from_stride);
    quad c = *(const quad *)(from + 2 * from_stride), d = *(const quad *)(from + 3 * from_stride);
    quad low_even = low_words(a, c), low_odd = low_words(b, d);
    quad high_even = high_words(a, c), high_odd = high_words(b, d);
    *(quad *)to = low_words(low_even, low_odd);
    *(quad *)(to + to_stride) = high_words(low_even, low_odd);
    *(quad *)(to + 2 * to_stride) = low_words(high_even, high_odd);
    *(quad *)(to + 3 * to_stride) = high_words(high_even, high_odd);
}

static inline __attribute__((always_inline)) void
transpose_plainly(size_t size, size_t rows, size_t columns, const char *from, size_t from_stride,
                  char *to, size_t to_stride) {
    if (rows < columns) {
        for (size_t row = 0; row < rows; row++)
            for (size_t column = 0; column < columns; column++)
                memcpy(to + (column * to_stride + row) * size,
                       from + (row * from_stride + column) * size, size);
    } else {
        for (size_t column = 0; column < columns; column++)
            for (size_t row = 0; row < rows; row++)
                memcpy(to + (column * to_stride + row) * size,
                       from + (row * from_stride + column) * size, size);
    }
}

static void transpose_words(size_t rows, size_t columns, const word *from, size_t from_stride,
                            word *to, size_t to_stride) {
    size_t square_rows = rows / 4 * 4, square_columns = columns / 4 * 4;
    for (size_t first = 0; first < square_rows && square_columns; first += STRIP) {
        size_t end = square_rows - first < STRIP ? square_rows : first + STRIP;
        for (size_t column = 0; column < square_columns; column += 4)
            for (size_t row = first; row < end; row += 4)
                transpose_square(from + row * from_stride + column, from_stride,
                                 to + column * to_stride + row, to_stride);
    }
    if (square_columns < columns)
        transpose_plainly(sizeof(word), square_rows, columns - square_columns,
                          (const char *)(from + square_columns), from_stride,
                          (char *)(to + square_columns * to_stride), to_stride);
    if (square_rows < rows)
        transpose_plainly(sizeof(word), rows - square_rows, columns,
                          (const char *)(from + square_rows * from_stride), from_stride,
                          (char *)(to + square_rows), to_stride);
}

void wk_transpose_matrix(size_t element_size, size_t rows, size_t columns, const void *from,
                         size_t from_stride, void *to, size_t to_stride) {
    switch (element_size) {
    case 1: transpose_plainly(1, rows, columns, from, from_stride, to, to_stride); break;
    case 4: transpose_words(rows, columns, from, from_stride, to, to_stride); break;
    case 8: transpose_plainly(8, rows, columns, from, from_stride, to, to_stride); break;
    default: transpose_plainly(element_size, rows, columns, from, from_stride, to, to_stride);
    }
}
