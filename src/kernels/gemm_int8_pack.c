#include <math.h>
#include <string.h>

#include "kernels/gemm_int8.h"

/* Which end of the range a tie rounds towards decides a whole step of every activation, so this
 * keeps to the precision that PyTorch has at each point. */
wk_affine wk_choose_affine(wk_range range, int32_t least, int32_t greatest) {
    const float smallest_scale = 6.1e-5f; /* about the least normal half float */
    if (isnan(range.low)) return (wk_affine){NAN, least};
    float levels = (float)(greatest - least);
    double scale = ((double)range.high - range.low) / levels;
    if ((float)scale == 0 || isinf(1 / (float)scale)) scale = 0.1;
    if (scale < smallest_scale) {
        float growth = smallest_scale / (float)scale, span = smallest_scale * levels;
        range = range.low == 0    ? (wk_range){0, span}
                : range.high == 0 ? (wk_range){-span, 0}
                                  : (wk_range){range.low * growth, range.high * growth};
        scale = smallest_scale;
    }
    double below = -range.low / scale, above = range.high / scale;
    double zero = fabs((double)least) - below < greatest - above ? least + below : greatest - above;
    return (wk_affine){scale, (int32_t)rint(WK_MIN(WK_MAX(zero, least), greatest))};
}

static void pack_column(const wk_int8_weights *w, size_t column, wk_int8_panel *panel) {
    size_t lane = column % WK_PANEL;
    uint32_t sum = 0;
    for (size_t k = 0; k < w->depth; k++) {
        int8_t weight = w->weights[column * w->column_stride + k * w->depth_stride];
        panel->groups[k / WK_INT8_GROUP][lane][k % WK_INT8_GROUP] = weight;
        sum += (uint32_t)(int32_t)weight;
    }
    panel->weight_sum[lane] = (int32_t)sum;
    panel->scale[lane] = (float)w->scales[column * w->affine_stride];
    panel->zero_point[lane] = (int32_t)w->zero_points[column * w->affine_stride];
    if (w->bias) panel->bias[lane] = w->bias[column];
}

void wk_pack_int8(const wk_int8_weights *weights, void *packed) {
    size_t panel_size = wk_int8_panel_size(weights->depth);
    for (size_t column = 0; column < weights->columns; column++) {
        wk_int8_panel *panel = (void *)((char *)packed + column / WK_PANEL * panel_size);
        if (column % WK_PANEL == 0) memset(panel, 0, panel_size);
        pack_column(weights, column, panel);
    }
}
