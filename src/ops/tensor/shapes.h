/* The tensor operators that other operators are written with. Each behaves as its namesake in
 * PyTorch, checks its arguments and counts negative dimensions from the end. Results are
 * temporaries, and `out` may be the address of the variable that held an argument. */
#ifndef WK_SHAPES_H
#define WK_SHAPES_H

#include "ops/op.h"

/* ---- Views ---- */

wick_status wk_select(wick_ctx *cx, const wk_tensor *self, int64_t dim, int64_t index,
                      wk_tensor **out);
/* Bounds are clamped, as Python's are. */
wick_status wk_slice(wick_ctx *cx, const wk_tensor *self, int64_t dim, int64_t start, int64_t end,
                     int64_t step, wk_tensor **out);
wick_status wk_narrow(wick_ctx *cx, const wk_tensor *self, int64_t dim, int64_t start,
                      int64_t length, wk_tensor **out);
wick_status wk_transpose(wick_ctx *cx, const wk_tensor *self, int64_t first, int64_t second,
                         wk_tensor **out);
wick_status wk_permute(wick_ctx *cx, const wk_tensor *self, int rank, const int64_t *order,
                       wk_tensor **out);
wick_status wk_move_dim(wick_ctx *cx, const wk_tensor *self, int64_t from, int64_t to,
                        wk_tensor **out);
wick_status wk_squeeze(wick_ctx *cx, const wk_tensor *self, int64_t dim, wk_tensor **out);
wick_status wk_unsqueeze(wick_ctx *cx, const wk_tensor *self, int64_t dim, wk_tensor **out);
wick_status wk_expand(wick_ctx *cx, const wk_tensor *self, int rank, const int64_t *sizes,
                      wk_tensor **out);
wick_status wk_diagonal(wick_ctx *cx, const wk_tensor *self, int64_t offset, int64_t first,
                        int64_t second, wk_tensor **out);
wick_status wk_unfold(wick_ctx *cx, const wk_tensor *self, int64_t dim, int64_t size, int64_t step,
                      wk_tensor **out);
wick_status wk_view_as_real(wick_ctx *cx, const wk_tensor *self, wk_tensor **out);
wick_status wk_view_as_complex(wick_ctx *cx, const wk_tensor *self, wk_tensor **out);
/* A view where the strides allow one, and otherwise a copy. One size may be -1. */
wick_status wk_reshape(wick_ctx *cx, const wk_tensor *self, int rank, const int64_t *sizes,
                       wk_tensor **out);
wick_status wk_flatten(wick_ctx *cx, const wk_tensor *self, int64_t first, int64_t last,
                       wk_tensor **out);

/* ---- New tensors ---- */

/* PyTorch's numbers. */
typedef enum wk_memory_format {
    WK_ROW_MAJOR,
    WK_PRESERVE_FORMAT,
    WK_CHANNELS_LAST,
    WK_CHANNELS_LAST_3D
} wk_memory_format;

/* Tensor.suggest_memory_format: channels last if its strides look so, and otherwise row-major. */
wk_memory_format wk_suggested_format(const wk_tensor *tensor);
wick_status wk_empty_in_format(wick_ctx *cx, wick_dtype dtype, int rank, const int64_t *sizes,
                               wk_memory_format format, wk_tensor **out);
/* It keeps the quantizer if it keeps the dtype. */
wick_status wk_empty_like(wick_ctx *cx, const wk_tensor *self, wick_dtype dtype,
                          wk_memory_format format, wk_tensor **out);
wick_status wk_clone_tensor(wick_ctx *cx, const wk_tensor *self, wick_dtype dtype,
                            wk_memory_format format, wk_tensor **out);

/* `tensors` are values, as a list holds them: see wk_value_of. */
wick_status wk_cat(wick_ctx *cx, size_t count, const wick_value *tensors, int64_t dim,
                   wk_tensor **out);
wick_status wk_stack(wick_ctx *cx, size_t count, const wick_value *tensors, int64_t dim,
                     wk_tensor **out);
wick_status wk_flip(wick_ctx *cx, const wk_tensor *self, int count, const int64_t *dims,
                    wk_tensor **out);
wick_status wk_roll(wick_ctx *cx, const wk_tensor *self, int64_t shift, int64_t dim,
                    wk_tensor **out);
wick_status wk_index_select(wick_ctx *cx, const wk_tensor *self, int64_t dim,
                            const wk_tensor *index, wk_tensor **out);
wick_status wk_gather(wick_ctx *cx, const wk_tensor *self, int64_t dim, const wk_tensor *index,
                      wk_tensor **out);

typedef enum wk_pad_mode {
    WK_PAD_CONSTANT,
    WK_PAD_REFLECT,
    WK_PAD_REPLICATE,
    WK_PAD_CIRCULAR
} wk_pad_mode;

/* From "constant", "reflect" and so on. */
wick_status wk_read_pad_mode(wick_ctx *cx, wick_value name, wk_pad_mode *out);
/* `amounts` has `count` numbers: before and after the last dimension, then the one before it, and
 * so on. Any rank will do. `fill` is the number for WK_PAD_CONSTANT. */
wick_status wk_pad(wick_ctx *cx, const wk_tensor *self, int count, const int64_t *amounts,
                   wk_pad_mode mode, wick_value fill, wk_tensor **out);

/* ---- Checking dimensions ---- */

static inline wick_status wk_check_least_rank(wick_ctx *cx, const wk_tensor *tensor, int least) {
    WK_REQUIRE(tensor->rank >= least, WICK_ESHAPE,
               "expected a tensor with at least %d dimension%s, but got sizes %s", least,
               wk_plural(least), wk_shape(tensor).text);
    return WICK_OK;
}
/* A bit for each of the dimensions, none of which may come twice. */
wick_status wk_axis_set(wick_ctx *cx, int count, const int64_t *dims, int rank, uint64_t *out);

#endif
