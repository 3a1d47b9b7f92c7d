#include "kernels/simd.h"

typedef uint16_t gemm_weight;
#define load_weights vf_load_half
#include "kernels/lookahead_step.h"

WK_KERNEL_TABLE(wk_lookahead_fn, lookahead_f16);
void WK_KERNEL(lookahead_f16)(const wk_lookahead *step) { look_ahead(step); }
