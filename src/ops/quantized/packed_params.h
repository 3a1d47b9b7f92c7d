/* The two C++ classes that hold quantized weights. An instance is a record with the state that its
 * pickle has; an operator that uses it packs it, when it first meets it. */
#ifndef WK_OPS_QUANTIZED_PACKED_PARAMS_H
#define WK_OPS_QUANTIZED_PACKED_PARAMS_H

#include "ops/quantized/matrices.h"

#define WK_CELL_PARAMS "__torch__.torch.classes.rnn.CellParamsBase"

/* The state of a CellParamsBase is a string and four lists. By that string, the lists hold:
 *     quantized_dynamic  two unused biases; reduce_range, or no int for false; linears ih and hh
 *     quantized_fp16     linears ih and hh
 *     quantized          weights, biases and their sums; scales; zero points; all as ih, hh */
enum {
    WK_CELL_KIND,
    WK_CELL_TENSORS,
    WK_CELL_FLOATS,
    WK_CELL_INTS,
    WK_CELL_LINEARS,
    WK_CELL_FIELDS
};

/* Only that it is a string and four lists. */
wick_status wk_check_cell_state(wick_ctx *cx, wick_value state);

typedef struct wk_cell_list {
    size_t count;
    const wick_value *items;
} wk_cell_list;

/* `lists` has WK_CELL_FIELDS places, of which the first is unused. */
wick_status wk_cell_params_new(wick_ctx *cx, const char *kind, const wk_cell_list *lists,
                               wick_value *out);

#endif
