#include "ops/layers/rows.h"

#include <math.h>
#include <string.h>

#include "kernels/normalize.h"
#include "kernels/vector_math.h"

double wk_row_sum(const wk_rows *rows, const void *x) {
    if (rows->dtype == WICK_F32) return wk_sum_f32[rows->isa](x, rows->length);
    double sum = 0;
    for (size_t i = 0; i < rows->length; i++) sum += ((const double *)x)[i];
    return sum;
}

double wk_row_spread(const wk_rows *rows, const void *x, double centre) {
    if (rows->dtype == WICK_F32) return wk_spread_f32[rows->isa](x, rows->length, (float)centre);
    double sum = 0;
    for (size_t i = 0; i < rows->length; i++) {
        double distance = ((const double *)x)[i] - centre;
        sum += distance * distance;
    }
    return sum;
}

void wk_row_rescale(const wk_rows *rows, const void *x, void *y, const wk_row_map *map) {
    if (rows->dtype == WICK_F32) {
        wk_rescaling rescaling = {(float)map->centre, (float)map->scale, (float)map->shift,
                                  map->weight, map->bias};
        wk_rescale_f32[rows->isa](x, y, rows->length, &rescaling);
        return;
    }
    const double *from = x, *weight = map->weight, *bias = map->bias;
    for (size_t i = 0; i < rows->length; i++)
        ((double *)y)[i] = (from[i] - map->centre) * map->scale * (weight ? weight[i] : 1) +
                           (bias ? bias[i] : 0) + map->shift;
}

static double row_peak(const wk_rows *rows, const void *x) {
    if (rows->dtype == WICK_F32) return wk_max_f32[rows->isa](x, rows->length);
    double peak = -INFINITY;
    for (size_t i = 0; i < rows->length && !isnan(peak); i++)
        if (!(((const double *)x)[i] <= peak)) peak = ((const double *)x)[i];
    return peak;
}

static double sum_exponentials(const wk_rows *rows, const void *x, void *y, double peak) {
    if (rows->dtype == WICK_F32) return wk_exp_sum_f32[rows->isa](x, y, rows->length, (float)peak);
    double sum = 0;
    for (size_t i = 0; i < rows->length; i++) {
        double power = exp(((const double *)x)[i] - peak);
        if (y) ((double *)y)[i] = power;
        sum += power;
    }
    return sum;
}

double wk_row_exponentials(const wk_rows *rows, const void *x, void *y, wk_softmax_kind kind) {
    double peak = row_peak(rows, x);
    if (kind != WK_SAFE_SOFTMAX || peak != -INFINITY) return 1 / sum_exponentials(rows, x, y, peak);
    memset(y, 0, wk_row_size(rows));
    return 1;
}

void wk_row_softmax(const wk_rows *rows, const void *x, void *y, wk_softmax_kind kind) {
    if (kind == WK_LOG_SOFTMAX) {
        double peak = row_peak(rows, x), sum = sum_exponentials(rows, x, NULL, peak);
        wk_row_rescale(rows, x, y, &(wk_row_map){.centre = peak, .scale = 1, .shift = -log(sum)});
    } else {
        wk_row_rescale(rows, y, y, &(wk_row_map){.scale = wk_row_exponentials(rows, x, y, kind)});
    }
}

wick_status wk_check_parameters(wick_ctx *cx, const wk_tensor *input, int64_t numel, int count,
                                const wk_tensor *const *parameters, wick_dtype *dtype) {
    static const char *const names[] = {"weight", "bias", "running_mean", "running_var"};
    bool first = true;
    *dtype = input->dtype;
    for (int i = 0; i < count; i++) {
        const wk_tensor *parameter = parameters[i];
        if (!parameter) continue;
        if (first && parameter->dtype == WICK_F32 && wk_dtype_size(input->dtype) == 2)
            *dtype = WICK_F32;
        first = false;
        if (parameter->dtype != *dtype) return wk_expect_dtype(cx, parameter, names[i], *dtype);
        WK_REQUIRE(parameter->numel == numel, WICK_ESHAPE,
                   "expected %s to have %" PRId64 " elements for an input of shape %s, but it has "
                   "%" PRId64,
                   names[i], numel, wk_shape(input).text, parameter->numel);
    }
    return WICK_OK;
}
