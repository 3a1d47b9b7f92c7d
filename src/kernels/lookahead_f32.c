#include "kernels/simd.h"

typedef float gemm_weight;
#define load_weights vf_load
#include "kernels/lookahead_step.h"

WK_KERNEL_TABLE(wk_lookahead_fn, lookahead_f32);
void WK_KERNEL(lookahead_f32)(const wk_lookahead *step) { look_ahead(step); }
