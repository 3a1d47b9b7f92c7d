/* The one driver of recurrent layers and cells. An operator describes its weights as matrices of
 * some format; the driver checks all sizes, and handles layers, directions, packed sequences,
 * dropout and threads. */
#ifndef WK_OPS_RNN_H
#define WK_OPS_RNN_H

#include "kernels/lookahead.h"
#include "ops/op.h"

typedef struct wk_rnn_format wk_rnn_format;

/* The weight and bias of a linear map from `depth` features to `columns`, in PyTorch's order. */
typedef struct wk_rnn_matrix {
    const wk_rnn_format *format;
    size_t columns, depth;
    wk_lookahead_fn *const *look_ahead; /* its kernels, if it is from lookahead.h */
    /* The rest is for the format alone. */
    const void *packed;
    const void *bias;
    int option;
} wk_rnn_matrix;

/* c[rows][columns] = a[rows][depth] * weights + bias. Elements are of the format's dtype. */
typedef struct wk_rnn_product {
    const wk_rnn_matrix *matrix;
    wk_isa isa;
    size_t rows;
    const void *a; /* dense */
    void *c;
    size_t c_stride;
    bool backward; /* as in wk_gemm */
    /* The rest is for formats that quantize `a`. */
    float scale;
    int32_t zero_point;
    void *encoded; /* aligned to WK_ALIGNMENT */
} wk_rnn_product;

/* These functions may run on any thread, with denormals flushed. */
struct wk_rnn_format {
    wick_dtype dtype; /* of the arithmetic: float32, float64 or complex128 */
    /* Writes the columns of the panels [first_panel, end_panel), of WK_PANEL columns each. */
    void (*multiply)(const wk_rnn_product *product, size_t first_panel, size_t end_panel);
    wk_gates_fn *apply_gates; /* NULL for the float32 kernels */

    /* The others are NULL unless the format quantizes `a`. */
    /* Sets `scale` and `zero_point`. It is given a layer's whole input, or one step's state. */
    void (*measure)(wk_rnn_product *product);
    /* Fills `encoded` from some of the rows that were measured, before they are multiplied. */
    void (*encode)(const wk_rnn_product *product);
    /* What each row needs of `encoded`. */
    size_t (*encoded_row_size)(const wk_rnn_matrix *matrix);
};

/* A task for the thread team: one share of the panels of the wk_rnn_product at `argument`. */
void wk_rnn_multiply_part(void *argument, size_t part, size_t parts);

/* `packed` comes from wk_pack_f32 or wk_pack_f16, and `bias` is floats or NULL. */
extern const wk_rnn_format wk_rnn_f32, wk_rnn_f16;
/* `packed` is the row-major weight. These are for checking models, more than running them. */
extern const wk_rnn_format wk_rnn_f64, wk_rnn_c128;

/* Of one layer in one direction. */
typedef struct wk_rnn_weights {
    wk_rnn_matrix input, hidden;
    wk_rnn_matrix projection; /* an LSTM may have one; otherwise all zeros */
} wk_rnn_weights;

typedef struct wk_rnn {
    wk_rnn_cell cell;
    const wk_tensor *input;
    const wk_tensor *batch_sizes; /* of a packed sequence; otherwise NULL */
    wick_value state;             /* h; for an LSTM, the list of h and c */
    wick_value parameters;        /* as the operator got them: the driver doesn't look */
    bool has_biases;
    int64_t layers;
    double dropout; /* 0 unless in training */
    bool bidirectional, batch_first;
    bool reverse; /* a single direction runs from the last step to the first */

    /* The operator fills these in. */
    wick_dtype dtype;              /* that the input and the state must have */
    const wk_rnn_weights *weights; /* layer by layer, the forward direction first */
    size_t weight_count;
} wk_rnn;

/* Add it to a wk_rnn_cell, in the `variant` of an operator's `.data` overload. */
enum { WK_RNN_PACKED = 0x10 };

/* Reads the arguments that aten::lstm, aten::gru and their kin all start with. The operator's
 * `variant` is its cell. */
wk_rnn wk_rnn_from_arguments(const wk_site *site, const wick_value *arg);

/* Gives the output, h and, for an LSTM, c. */
wick_status wk_rnn_run(wick_ctx *cx, const wk_rnn *rnn, wick_value *out);

/* One step of a batch, for aten::lstm_cell and its kin. Gives h and, for an LSTM, c. */
wick_status wk_rnn_run_cell(wick_ctx *cx, wk_rnn_cell cell, const wk_tensor *input,
                            wick_value state, wick_dtype dtype, const wk_rnn_weights *weights,
                            wick_value *out);

#endif
