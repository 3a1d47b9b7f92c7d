/* The operators of optimize_for_mobile. An op context is a record whose state is the tuple of the
 * arguments that made it; it comes from a file, so each use checks it. */
#include <string.h>

#include "ops/layers/convolution.h"
#include "ops/layers/matmul.h"
#include "ops/records.h"

#define CONTEXT(name) "__torch__.torch.classes.xnnpack." name "OpContext"

/* A letter for each item of the state: Tensor, optional tensor, List of ints, Int, optional number.
 */
typedef struct context_kind {
    const char *name, *items;
} context_kind;

static const context_kind linear_kind = {CONTEXT("Linear"), "Ttnn"};
static const context_kind convolution_kind = {CONTEXT("Conv2d"), "TtLLLInn"};
static const context_kind transposed_kind = {CONTEXT("TransposeConv2d"), "TtLLLLInn"};

static bool is_int_list(wick_value value) {
    if (value.tag != WICK_LIST) return false;
    for (size_t i = 0; i < wk_count(value); i++)
        if (wk_items(value)[i].tag != WICK_INT) return false;
    return true;
}

static bool is_item(char letter, wick_value value) {
    switch (letter) {
    case 'T': return value.tag == WICK_TENSOR;
    case 't': return value.tag == WICK_TENSOR || wk_is_none(value);
    case 'L': return is_int_list(value);
    case 'I': return value.tag == WICK_INT;
    default: return value.tag <= WICK_FLOAT;
    }
}

/* The last two items are the bounds. */
static wick_status read_context(wick_ctx *cx, const context_kind *kind, wick_value context,
                                const wick_value **items, wk_bounds *bounds) {
    wick_value state;
    WK_CHECK(wk_record_state(cx, context, kind->name, &state));
    size_t count = strlen(kind->items);
    bool valid = state.tag == WICK_TUPLE && wk_count(state) == count;
    for (size_t i = 0; valid && i < count; i++) valid = is_item(kind->items[i], wk_items(state)[i]);
    WK_REQUIRE(valid, WICK_EFORMAT, "the state of a %s is damaged", kind->name);
    *items = wk_items(state);
    *bounds = wk_bounds_of(*items + count - 2);
    WK_REQUIRE(bounds->low <= bounds->high, WICK_EVALUE, "output_min must not exceed output_max");
    return wk_expect_dtype(cx, wk_as_tensor((*items)[0]), "weight", WICK_F32);
}

static wick_status prepack(WK_OP_PARAMETERS) {
    const context_kind *kind = site->op->data;
    wick_value state;
    WK_CHECK(wk_tuple_new(cx, site->argument_count, arg, &state));
    WK_CHECK(wk_temporary(cx, state));
    return wk_record_new(cx, kind->name, state, out);
}

#define BOUNDS "Scalar? output_min=None, Scalar? output_max=None) -> "
#define WINDOW "(Tensor(*) W, Tensor(*)? B, int[2] stride, int[2] padding, "
WK_OP_AS(
    linear_clamp_prepack,
    "prepacked::linear_clamp_prepack(Tensor(*) W, Tensor(*)? B=None, " BOUNDS CONTEXT("Linear"),
    prepack, .data = &linear_kind);
WK_OP_AS(conv2d_clamp_prepack,
         "prepacked::conv2d_clamp_prepack" WINDOW
         "int[2] dilation, int groups, " BOUNDS CONTEXT("Conv2d"),
         prepack, .data = &convolution_kind);
WK_OP_AS(conv2d_transpose_clamp_prepack,
         "prepacked::conv2d_transpose_clamp_prepack" WINDOW
         "int[2] output_padding, int[2] dilation, int groups, " BOUNDS CONTEXT("TransposeConv2d"),
         prepack, .data = &transposed_kind);

WK_OP(linear_clamp_run,
      "prepacked::linear_clamp_run(Tensor X, " CONTEXT("Linear") " W_prepack) -> Tensor Y") {
    const wick_value *items;
    wk_linear layer = {0};
    wk_tensor *result;
    WK_CHECK(read_context(cx, &linear_kind, arg[1], &items, &layer.bounds));
    layer.weight = wk_as_tensor(items[0]);
    layer.bias = wk_optional_tensor(items[1]);
    WK_CHECK(wk_linear_apply(cx, site, &layer, wk_as_tensor(arg[0]), &result));
    return wk_return(out, result);
}

static wick_status run_convolution(WK_OP_PARAMETERS) {
    const wick_value *items;
    wk_convolution layer = {.rank = 2, .transposed = site->op->data == &transposed_kind};
    wk_tensor *result;
    WK_CHECK(read_context(cx, site->op->data, arg[1], &items, &layer.bounds));
    layer.weight = wk_as_tensor(items[0]);
    layer.bias = wk_optional_tensor(items[1]);
    layer.groups = items[5 + layer.transposed].as.i;
    WK_CHECK(wk_convolution_read(cx, items[2], items[3], items[4 + layer.transposed], &layer));
    if (layer.transposed)
        WK_CHECK(wk_read_repeated(cx, items[4], "output_padding", 2, layer.extra));
    if (site->argument_count > 2) {
        layer.layout_source = wk_optional_tensor(arg[2]);
        layer.any_layout = arg[3].as.i;
    }
    WK_CHECK(wk_convolution_apply(cx, site, &layer, wk_as_tensor(arg[0]), &result));
    return wk_return(out, result);
}
WK_OP_AS(conv2d_clamp_run,
         "prepacked::conv2d_clamp_run(Tensor X, " CONTEXT("Conv2d") " W_prepack) -> Tensor Y",
         run_convolution, .data = &convolution_kind);
WK_OP_AS(conv2d_transpose_clamp_run,
         "prepacked::conv2d_transpose_clamp_run(Tensor X, " CONTEXT(
             "TransposeConv2d") " W_prepack) -> Tensor Y",
         run_convolution, .data = &transposed_kind);
/* With the two arguments that passes/layout.c sets. */
WK_OP_AS(conv2d_clamp_run_in_layout,
         "wick::conv2d_clamp_run(Tensor X, " CONTEXT("Conv2d") " W_prepack, " WK_LAYOUT_ARGUMENTS
                                                               ") -> Tensor",
         run_convolution, .data = &convolution_kind);
