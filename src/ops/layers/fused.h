/* The operators that passes/fuse.c makes of a float32 layer and the steps that follow it. */
#ifndef WK_LAYERS_FUSED_H
#define WK_LAYERS_FUSED_H

/* The arguments of wick::convolution. Those up to the groups are aten::convolution's. */
enum {
    WK_FUSED_INPUT,
    WK_FUSED_WEIGHT,
    WK_FUSED_BIAS,
    WK_FUSED_STRIDE,
    WK_FUSED_PADDING,
    WK_FUSED_DILATION,
    WK_FUSED_TRANSPOSED,
    WK_FUSED_OUTPUT_PADDING,
    WK_FUSED_GROUPS,
    WK_FUSED_NORM, /* the four parameters of a batch norm */
    WK_FUSED_EPS = WK_FUSED_NORM + 4,
    WK_FUSED_RESIDUAL,
    WK_FUSED_ADDITION,
    WK_FUSED_MIN,
    WK_FUSED_MAX,
    WK_FUSED_LAYOUT_SOURCE,
    WK_FUSED_ANY_LAYOUT,
    WK_FUSED_ARGUMENTS
};

/* How the residual r was added to the convolution c. It matters where they differ in shape, dtype
 * or layout. */
enum { WK_C_PLUS_R, WK_R_PLUS_C, WK_R_INTO_C };

#endif
