#include "kernels/simd.h"

typedef uint16_t gemm_weight;
#define load_weights vf_load_half
#include "kernels/gemm_tiles.h"

WK_KERNEL_TABLE(wk_gemm_fn, gemm_f16);
void WK_KERNEL(gemm_f16)(const wk_gemm *gemm, size_t first_panel, size_t end_panel) {
    multiply(gemm, first_panel, end_panel);
}
