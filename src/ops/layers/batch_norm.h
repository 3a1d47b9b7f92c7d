/* Batch norm in inference, for the layers that fold it in. */
#ifndef WK_LAYERS_BATCH_NORM_H
#define WK_LAYERS_BATCH_NORM_H

#include "ops/layers/support.h"

enum { WK_NORM_WEIGHT, WK_NORM_BIAS, WK_NORM_MEAN, WK_NORM_VARIANCE, WK_NORM_PARAMETERS };

typedef struct wk_batch_norm {
    const wk_tensor *parameters[WK_NORM_PARAMETERS]; /* the weight and the bias may be NULL */
    double eps;
} wk_batch_norm;

/* Writes a scale for each element of the mean, and then a shift for each. The variance has as many
 * elements; the weight and the bias repeat if they have fewer. */
wick_status wk_batch_norm_factors(wick_ctx *cx, const wk_batch_norm *norm, wick_dtype dtype,
                                  void *factors);
/* Checks the parameters against the input, and keeps their factors in a slot of the site. */
wick_status wk_batch_norm_apply(wick_ctx *cx, wk_site *site, size_t slot, const wk_batch_norm *norm,
                                const wk_tensor *input, wk_tensor **out);

#endif
