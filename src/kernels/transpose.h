/* Transposing a matrix of any element size. */
#ifndef WK_KERNELS_TRANSPOSE_H
#define WK_KERNELS_TRANSPOSE_H

#include <stddef.h>

/* to[column][row] = from[row][column]. Strides are in elements, and the two don't overlap. */
void wk_transpose_matrix(size_t element_size, size_t rows, size_t columns, const void *from,
                         size_t from_stride, void *to, size_t to_stride);

#endif
