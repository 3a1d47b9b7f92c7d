#include "kernels/simd.h"

typedef float gemm_weight;
#define load_weights vf_load
#include "kernels/gemm_tiles.h"

WK_KERNEL_TABLE(wk_gemm_fn, gemm_f32);
void WK_KERNEL(gemm_f32)(const wk_gemm *gemm, size_t first_panel, size_t end_panel) {
    multiply(gemm, first_panel, end_panel);
}
