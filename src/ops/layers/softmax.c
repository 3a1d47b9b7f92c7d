#include "ops/forms.h"
#include "ops/layers/rows.h"

typedef struct softmax_rows {
    wk_rows rows;
    wk_softmax_kind kind;
    const char *x;
    char *y;
} softmax_rows;

static void apply_to_rows(const void *job, size_t first, size_t end, WK_UNUSED size_t thread) {
    const softmax_rows *s = job;
    size_t size = wk_row_size(&s->rows);
    for (size_t row = first; row < end; row++)
        wk_row_softmax(&s->rows, s->x + row * size, s->y + row * size, s->kind);
}

static wick_status softmax_of_rows(wick_ctx *cx, wk_softmax_kind kind, size_t length,
                                   const wk_tensor *x, wk_tensor *y) {
    softmax_rows s = {{cx->isa, x->dtype, length}, kind, wk_data(x), wk_data(y)};
    return wk_share_items(cx, (size_t)x->numel / length, 2 * (double)length + 50, apply_to_rows,
                          &s);
}

/* An inner dimension is treated as the channels of an image, which are moved last and back. */
static wick_status softmax_across(wick_ctx *cx, wk_softmax_kind kind, const wk_tensor *dense,
                                  int dim, wk_tensor **out) {
    int64_t sizes[] = {(int64_t)wk_extent(dense, 0, dim), dense->sizes[dim],
                       (int64_t)wk_extent(dense, dim + 1, dense->rank)};
    wk_tensor *image;
    WK_CHECK(wk_view(cx, dense, 3, sizes, NULL, dense->offset, &image));
    WK_CHECK(wk_to_channels_last(cx, image, image->dtype, &image)); /* a copy, to work on */
    WK_CHECK(softmax_of_rows(cx, kind, (size_t)sizes[1], image, image));
    WK_CHECK(wk_to_channels_first(cx, image, image->dtype, &image));
    return wk_view(cx, image, dense->rank, dense->sizes, NULL, 0, out);
}

static wick_status softmax(wick_ctx *cx, wk_site *site, const wk_tensor *input, int64_t dimension,
                           wick_value *out) {
    wk_softmax_kind kind = (wk_softmax_kind)site->op->variant;
    wick_dtype dtype = input->dtype;
    wk_tensor *dense, *result;
    int dim;
    WK_CHECK(wk_dimension(cx, dimension, input->rank, &dim));
    if (input->numel) WK_CHECK(wk_floating_dtype(cx, input->dtype, &dtype));
    WK_CHECK(wk_dense(cx, input, dtype, &dense));
    size_t length = input->rank ? (size_t)input->sizes[dim] : 1;
    if (input->numel && length > 1 && wk_extent(input, dim + 1, input->rank) > 1) {
        WK_CHECK(softmax_across(cx, kind, dense, dim, &result));
    } else {
        WK_CHECK(wk_empty(cx, dtype, input->rank, input->sizes, &result));
        if (input->numel) WK_CHECK(softmax_of_rows(cx, kind, length, dense, result));
    }
    return wk_return_in_dtype(cx, out, result, input->dtype);
}

static wick_status softmax_in_dtype(WK_OP_PARAMETERS) {
    wk_tensor *input = wk_as_tensor(arg[0]);
    wick_dtype dtype;
    WK_CHECK(wk_read_dtype(cx, arg[2], input->dtype, &dtype));
    WK_CHECK(wk_in_dtype(cx, input, dtype, &input));
    return softmax(cx, site, input, arg[1].as.i, out);
}

static wick_status safe_softmax(WK_OP_PARAMETERS) {
    wick_dtype dtype = wk_as_tensor(arg[0])->dtype;
    if (wk_dtype_is_complex(dtype)) return wk_bad_dtype(cx, dtype);
    return softmax_in_dtype(cx, site, arg, out);
}

static wick_status core_softmax(WK_OP_PARAMETERS) {
    wk_tensor *input = wk_as_tensor(arg[0]);
    if (arg[2].as.i) WK_CHECK(wk_in_dtype(cx, input, WICK_F32, &input)); /* recorded on a GPU */
    return softmax(cx, site, input, arg[1].as.i, out);
}

#define SOFTMAX(name, kind)                                                                        \
    WK_OP_AS(name, "aten::" #name ".int(Tensor self, int dim, ScalarType? dtype=None) -> Tensor",  \
             softmax_in_dtype, .variant = (kind));                                                 \
    WK_OP_OUT(name,                                                                                \
              "aten::" #name ".int_out(Tensor self, int dim, ScalarType? dtype=None, *, "          \
              "Tensor(a!) out) -> Tensor(a!)",                                                     \
              .variant = WK_FORM_SAME_DTYPE);                                                      \
    WK_OP_AS(core_##name, "aten::_" #name "(Tensor self, int dim, bool half_to_float) -> Tensor",  \
             core_softmax, .variant = (kind))
SOFTMAX(softmax, WK_SOFTMAX);
SOFTMAX(log_softmax, WK_LOG_SOFTMAX);
WK_OP_AS(special_softmax,
         "aten::special_softmax(Tensor self, int dim, ScalarType? dtype=None) -> Tensor",
         softmax_in_dtype, .variant = WK_SOFTMAX);
WK_OP_AS(special_log_softmax,
         "aten::special_log_softmax(Tensor self, int dim, *, ScalarType? dtype=None) -> Tensor",
         softmax_in_dtype, .variant = WK_LOG_SOFTMAX);
WK_OP_AS(safe_softmax,
         "aten::_safe_softmax(Tensor self, int dim, ScalarType? dtype=None) -> Tensor",
         safe_softmax, .variant = WK_SAFE_SOFTMAX);
