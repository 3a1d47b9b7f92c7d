/* Between padded batches and packed sequences. */
#include <string.h>

#include "ops/recurrent/batch_sizes.h"
#include "ops/tensor/support.h"

/* A new tensor whose first `replaced` dimensions, of those of `like`, give way to `leading`. */
static wick_status empty_like_rows(wick_ctx *cx, const wk_tensor *like, int replaced, int count,
                                   const int64_t *leading, wk_tensor **out) {
    int64_t sizes[WK_MAX_RANK + 1];
    if (wk_dtype_category(like->dtype) == WK_QUANTIZED) return wk_bad_dtype(cx, like->dtype);
    for (int i = 0; i < count; i++) sizes[i] = leading[i];
    for (int i = replaced; i < like->rank; i++) sizes[count++] = like->sizes[i];
    return wk_empty(cx, like->dtype, count, sizes, out);
}

/* Copies the rows of every step between dense tensors, one of them [time, batch, ...]. */
static void copy_steps(wk_steps steps, const wk_tensor *padded, const wk_tensor *packed,
                       bool to_packed) {
    if (packed->numel == 0) return;
    size_t row = (size_t)packed->numel / steps.rows * wk_dtype_size(packed->dtype);
    char *step = wk_data(padded), *rows = wk_data(packed);
    for (size_t t = 0; t < steps.count; t++) {
        size_t size = (size_t)steps.sizes[t] * row;
        memcpy(to_packed ? rows : step, to_packed ? step : rows, size);
        rows += size;
        step += (size_t)padded->sizes[1] * row;
    }
}

/* Turns lengths into batch sizes, and batch sizes into lengths: out[i] is how many of `counts`,
 * which never grow, exceed i. */
static wick_status count_exceeding(wick_ctx *cx, const int64_t *counts, int64_t n,
                                   wk_tensor **out) {
    WK_CHECK(wk_empty(cx, WICK_I64, 1, &counts[0], out));
    int64_t *exceeding = wk_data(*out);
    for (int64_t i = 0; i < counts[0]; i++) {
        while (counts[n - 1] <= i) n--;
        exceeding[i] = n;
    }
    return WICK_OK;
}

static wick_status check_lengths(wick_ctx *cx, const int64_t *lengths, int64_t batch,
                                 int64_t steps) {
    for (int64_t i = 0; i < batch; i++) {
        WK_REQUIRE(lengths[i] > 0 && lengths[i] <= steps, WICK_EVALUE,
                   "every length must be from 1 to the input's %" PRId64
                   " steps, but one is %" PRId64,
                   steps, lengths[i]);
        WK_REQUIRE(i == 0 || lengths[i] <= lengths[i - 1], WICK_EVALUE,
                   "lengths must be sorted in decreasing order, but %" PRId64 " follows %" PRId64
                   "; sort them, or pack with enforce_sorted=False",
                   lengths[i], lengths[i - 1]);
    }
    return WICK_OK;
}

WK_OP(pack_padded_sequence, "aten::_pack_padded_sequence(Tensor input, Tensor lengths, "
                            "bool batch_first) -> (Tensor, Tensor)") {
    wk_tensor *input = wk_as_tensor(arg[0]), *lengths = wk_as_tensor(arg[1]), *batch_sizes, *data;
    WK_REQUIRE(input->rank >= 2 && input->numel > 0, WICK_ESHAPE,
               "the input must have at least 2 dimensions and not be empty, but has sizes %s",
               wk_shape(input).text);
    WK_CHECK(wk_transpose(cx, input, 0, arg[2].as.i, &input));
    WK_CHECK(wk_expect_dtype(cx, lengths, "lengths", WICK_I64));
    WK_CHECK(wk_expect_sizes(cx, lengths, "lengths", 1, &input->sizes[1]));
    WK_CHECK(wk_dense(cx, lengths, WICK_I64, &lengths));
    WK_CHECK(check_lengths(cx, wk_data(lengths), lengths->numel, input->sizes[0]));
    WK_CHECK(count_exceeding(cx, wk_data(lengths), lengths->numel, &batch_sizes));

    wk_steps steps = {(size_t)batch_sizes->numel, .sizes = wk_data(batch_sizes)};
    for (size_t t = 0; t < steps.count; t++) steps.rows += (size_t)steps.sizes[t];
    WK_CHECK(empty_like_rows(cx, input, 2, 1, (int64_t[]){(int64_t)steps.rows}, &data));
    WK_CHECK(wk_dense(cx, input, input->dtype, &input));
    copy_steps(steps, input, data, true);
    wk_return(&out[0], data);
    return wk_return(&out[1], batch_sizes);
}

/* Spreads `data` over `length` steps of `batch` rows, filling the rest with `padding`. */
static wick_status unpack(wick_ctx *cx, wk_tensor *data, wk_steps steps, int64_t length,
                          int64_t batch, wick_value padding, bool batch_first, wk_tensor **out) {
    WK_REQUIRE(length >= (int64_t)steps.count, WICK_ESHAPE,
               "the total length is %" PRId64 ", but the longest sequence has %zu steps", length,
               steps.count);
    WK_REQUIRE(batch >= (int64_t)steps.batch, WICK_ESHAPE,
               "the batch size is %" PRId64 ", but there are %zu sequences", batch, steps.batch);
    WK_CHECK(empty_like_rows(cx, data, 1, 2, (int64_t[]){length, batch}, out));
    WK_CHECK(wk_dense(cx, data, data->dtype, &data));
    WK_CHECK(wk_fill_checked(cx, *out, padding));
    copy_steps(steps, *out, data, false);
    return wk_transpose(cx, *out, 0, batch_first, out);
}

WK_OP(pad_packed_sequence,
      "aten::_pad_packed_sequence(Tensor data, Tensor batch_sizes, bool batch_first, "
      "Scalar padding_value, int total_length) -> (Tensor, Tensor)") {
    wk_tensor *data = wk_as_tensor(arg[0]), *padded, *lengths;
    wk_steps steps;
    WK_CHECK(wk_read_batch_sizes(cx, wk_as_tensor(arg[1]), data, &steps));
    int64_t length = arg[4].as.i > 0 ? arg[4].as.i : (int64_t)steps.count;
    WK_CHECK(unpack(cx, data, steps, length, (int64_t)steps.batch, arg[3], arg[2].as.i, &padded));
    WK_CHECK(count_exceeding(cx, steps.sizes, (int64_t)steps.count, &lengths));
    wk_return(&out[0], padded);
    return wk_return(&out[1], lengths);
}

WK_OP(pack_padded_sequence_backward,
      "aten::_pack_padded_sequence_backward(Tensor grad, SymInt[] input_size, Tensor batch_sizes, "
      "bool batch_first) -> Tensor") {
    wk_tensor *grad = wk_as_tensor(arg[0]), *padded;
    bool batch_first = arg[3].as.i;
    wk_steps steps;
    wk_ints sizes;
    WK_CHECK(wk_read_ints(cx, arg[1], &sizes));
    if (wk_as_tensor(arg[2])->numel == 0 && sizes.count >= 2 * batch_first) {
        WK_CHECK(wk_expect_rank(cx, wk_as_tensor(arg[2]), "batch_sizes", 1));
        WK_CHECK(wk_expect_dtype(cx, wk_as_tensor(arg[2]), "batch_sizes", WICK_I64));
        WK_CHECK(empty_like_rows(cx, grad, grad->rank, sizes.count, sizes.items, &padded));
        wk_fill(padded, wk_int(0));
        return wk_return(out, padded);
    }
    WK_CHECK(wk_read_batch_sizes(cx, wk_as_tensor(arg[2]), grad, &steps));
    WK_REQUIRE(sizes.count >= 2, WICK_ESHAPE, "input_size must have at least 2 items, not %d",
               sizes.count);
    WK_CHECK(unpack(cx, grad, steps, sizes.items[batch_first], sizes.items[!batch_first], wk_int(0),
                    batch_first, &padded));
    WK_CHECK(wk_expect_sizes(cx, padded, "the padded gradient", sizes.count, sizes.items));
    return wk_return(out, padded);
}

WK_OP(pad_sequence, "aten::pad_sequence(Tensor[] sequences, bool batch_first=False, "
                    "float padding_value=0., str padding_side=\"right\") -> Tensor") {
    const wick_value *sequences = wk_items(arg[0]);
    int64_t count = (int64_t)wk_count(arg[0]), longest = 0, leading[2];
    bool batch_first = arg[1].as.i, left = wk_string_is(arg[3], "left");
    WK_REQUIRE(count > 0, WICK_EVALUE, "the list of sequences is empty");
    WK_REQUIRE(left || wk_string_is(arg[3], "right"), WICK_EVALUE,
               "padding_side must be 'left' or 'right', not '%s'", wk_as_string(arg[3])->bytes);
    for (int64_t i = 0; i < count; i++) {
        const wk_tensor *sequence = wk_as_tensor(sequences[i]);
        WK_REQUIRE(sequence->rank > 0, WICK_ESHAPE,
                   "sequence %" PRId64 " must have at least 1 dimension, not 0", i);
        longest = WK_MAX(longest, sequence->sizes[0]);
    }
    leading[batch_first] = longest;
    leading[!batch_first] = count;
    wk_tensor *padded;
    WK_CHECK(empty_like_rows(cx, wk_as_tensor(sequences[0]), 1, 2, leading, &padded));
    WK_CHECK(wk_fill_checked(cx, padded, arg[2]));
    for (int64_t i = 0; i < count; i++) {
        const wk_tensor *sequence = wk_as_tensor(sequences[i]);
        int64_t start = left ? longest - sequence->sizes[0] : 0;
        wk_tensor *place;
        WK_CHECK(wk_select(cx, padded, !batch_first, i, &place));
        WK_CHECK(wk_narrow(cx, place, 0, start, sequence->sizes[0], &place));
        WK_CHECK(wk_copy_into(cx, place, sequence));
    }
    return wk_return(out, padded);
}
