/* The C++ classes that hold a quantized convolution. An instance is a record with the state that
 * its pickle has, in any of the three forms that PyTorch has written. */
#ifndef WK_STATIC_INT8_PACKED_CONVOLUTION_H
#define WK_STATIC_INT8_PACKED_CONVOLUTION_H

#include "ops/layers/convolution.h"

/* One dimension is kept as two, of which the first has length 1. */
#define WK_CONVOLUTION_PARAMS(rank)                                                                \
    "__torch__.torch.classes.quantized.Conv" #rank "dPackedParamsBase"

/* `rank` is 2 or 3. The weight is of qint8, and the bias of float32. */
wick_status wk_read_packed_convolution(wick_ctx *cx, wick_value record, int rank,
                                       wk_convolution *out);

#endif
