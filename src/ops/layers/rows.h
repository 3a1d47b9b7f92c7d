/* Statistics and rescaling of dense rows of float32, by the tuned kernels, or of float64. */
#ifndef WK_LAYERS_ROWS_H
#define WK_LAYERS_ROWS_H

#include "ops/layers/support.h"

/* What rows have in common. */
typedef struct wk_rows {
    wk_isa isa;
    wick_dtype dtype;
    size_t length;
} wk_rows;

static inline size_t wk_row_size(const wk_rows *rows) {
    return rows->length * wk_dtype_size(rows->dtype);
}

double wk_row_sum(const wk_rows *rows, const void *x);
/* The sum of (x[i] - centre)^2. */
double wk_row_spread(const wk_rows *rows, const void *x, double centre);

/* As wk_rescaling. */
typedef struct wk_row_map {
    double centre, scale, shift;
    const void *weight, *bias;
} wk_row_map;
void wk_row_rescale(const wk_rows *rows, const void *x, void *y, const wk_row_map *map);

typedef enum wk_softmax_kind {
    WK_SOFTMAX,
    WK_LOG_SOFTMAX,
    WK_SAFE_SOFTMAX /* a row that is all minus infinity gives zeros, not NaN */
} wk_softmax_kind;

/* A softmax but for its last step: returns the factor that `y` is still to be multiplied by. Here
 * and below, `y` may be `x`. */
double wk_row_exponentials(const wk_rows *rows, const void *x, void *y, wk_softmax_kind kind);
void wk_row_softmax(const wk_rows *rows, const void *x, void *y, wk_softmax_kind kind);

/* torch.layer_norm over the last dimension. */
wick_status wk_layer_norm(wick_ctx *cx, const wk_tensor *input, const wk_tensor *weight,
                          const wk_tensor *bias, double eps, wk_tensor **out);

/* Checks the `count` optional tensors of a normalisation layer: each has `numel` elements, and all
 * have one dtype, which is the input's or, for a 16-bit input, float32. `*dtype` gets it. */
wick_status wk_check_parameters(wick_ctx *cx, const wk_tensor *input, int64_t numel, int count,
                                const wk_tensor *const *parameters, wick_dtype *dtype);

#endif
