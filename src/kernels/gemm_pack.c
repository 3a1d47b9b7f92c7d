#include "kernels/gemm.h"

#define DEFINE_PACK(name, type)                                                                    \
    void name(const type *weights, size_t columns, size_t depth, size_t column_stride,             \
              size_t depth_stride, type *packed) {                                                 \
        for (size_t first = 0; first < columns; first += WK_PANEL) {                               \
            size_t width = columns - first < WK_PANEL ? columns - first : WK_PANEL;                \
            for (size_t k = 0; k < depth; k++, packed += WK_PANEL) {                               \
                const type *source = weights + first * column_stride + k * depth_stride;           \
                for (size_t i = 0; i < width; i++) packed[i] = source[i * column_stride];          \
                for (size_t i = width; i < WK_PANEL; i++) packed[i] = 0;                           \
            }                                                                                      \
        }                                                                                          \
    }

DEFINE_PACK(wk_pack_f32, float)
DEFINE_PACK(wk_pack_f16, uint16_t)
