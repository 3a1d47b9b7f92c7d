/* The operators that nn.MultiheadAttention and nn.TransformerEncoder call in inference.
 *
 * The encoder turns a padded batch into a nested tensor, and back after its last layer. Here a
 * nested tensor stays padded, and carries the mask of its real positions in `quantizer`. Other
 * operators drop that mask, which to_padded_tensor then reports. */
#include <math.h>
#include <string.h>

#include "ops/layers/attention.h"
#include "ops/layers/matmul.h"
#include "ops/math/math.h"

enum { SLOT_QUERY, SLOT_KEY, SLOT_VALUE, SLOT_PROJECTION, SLOT_EXPANSION, SLOT_CONTRACTION };
enum { MASK_OF_KEYS = 1 }; /* a `mask_type`: [batch, keys]. The others broadcast as they are */

static const wk_tensor *real_positions(const wk_tensor *tensor) {
    return tensor->quantizer.tag == WICK_TENSOR ? wk_as_tensor(tensor->quantizer) : NULL;
}

static wick_status return_nested(wick_ctx *cx, wick_value *out, wk_tensor *fresh,
                                 const wk_tensor *positions) {
    if (positions) wk_assign(cx, &fresh->quantizer, wk_value_of(positions));
    return wk_return(out, fresh);
}

/* The arguments at `pair` are a weight and a bias. */
static wk_linear linear_at(const wick_value *pair, size_t slot) {
    return (wk_linear){
        .weight = wk_as_tensor(pair[0]), .bias = wk_as_tensor(pair[1]), .slot = slot};
}

typedef struct heads {
    int64_t width, count;
    wk_linear projections, merging;
    const wk_tensor *mask;
    wick_value mask_type;
    wick_dtype dtype; /* to attend in */
} heads;

/* The arguments are (embed_dim, num_heads, qkv_weight, qkv_bias, proj_weight, proj_bias). */
static wick_status read_heads(wick_ctx *cx, const wick_value *arg, wick_value mask,
                              wick_value mask_type, heads *h) {
    *h = (heads){arg[0].as.i,
                 arg[1].as.i,
                 linear_at(arg + 2, SLOT_QUERY),
                 linear_at(arg + 4, SLOT_PROJECTION),
                 wk_optional_tensor(mask),
                 mask_type};
    WK_REQUIRE(h->width > 0 && h->width < INT32_MAX && h->count > 0 && h->width % h->count == 0,
               WICK_EVALUE,
               "embed_dim %" PRId64 " must be a positive multiple of num_heads %" PRId64, h->width,
               h->count);
    int64_t sizes[] = {3 * h->width, h->width};
    WK_CHECK(wk_expect_sizes(cx, h->projections.weight, "qkv_weight", 2, sizes));
    WK_CHECK(wk_expect_sizes(cx, h->projections.bias, "qkv_bias", 1, sizes));
    return wk_floating_dtype(cx, h->projections.weight->dtype, &h->dtype);
}

/* [batch, length, width] as [batch, heads, length, width / heads]. */
static wick_status split_heads(wick_ctx *cx, const heads *h, const wk_tensor *joined,
                               wk_tensor **out) {
    int64_t each = h->width / h->count;
    return wk_view(cx, joined, 4, (int64_t[]){joined->sizes[0], h->count, joined->sizes[1], each},
                   (int64_t[]){joined->strides[0], each, joined->strides[1], 1}, joined->offset,
                   out);
}

static wick_status project(wick_ctx *cx, wk_site *site, const heads *h, size_t slot,
                           const wk_tensor *input, wk_tensor **out) {
    wk_tensor *weight, *bias;
    WK_CHECK(wk_narrow(cx, h->projections.weight, 0, (int64_t)slot * h->width, h->width, &weight));
    WK_CHECK(wk_narrow(cx, h->projections.bias, 0, (int64_t)slot * h->width, h->width, &bias));
    WK_CHECK(wk_linear_apply(cx, site, &(wk_linear){.weight = weight, .bias = bias, .slot = slot},
                             input, out));
    WK_CHECK(wk_in_dtype(cx, *out, h->dtype, out));
    return split_heads(cx, h, *out, out);
}

/* Anything but zero in a mask blocks. A nested input blocks its padding instead. */
static wick_status read_mask(wick_ctx *cx, const heads *h, const wk_tensor *positions,
                             const int64_t *sizes, wk_tensor **out) {
    *out = NULL;
    if (!positions && !h->mask) return WICK_OK;
    WK_CHECK(wk_additive_mask(cx, positions ? positions : h->mask, !positions, h->dtype, out));
    if (positions || (h->mask->rank == 2 && h->mask_type.as.i == MASK_OF_KEYS)) {
        WK_CHECK(wk_unsqueeze(cx, *out, 1, out));
        WK_CHECK(wk_unsqueeze(cx, *out, 1, out));
    }
    WK_CHECK(wk_expand(cx, *out, 4, sizes, out));
    return wk_with_dense_rows(cx, *out, h->dtype, out);
}

/* `inputs` are the query, the key and the value. `probabilities` may be NULL. */
static wick_status attend(wick_ctx *cx, wk_site *site, const heads *h,
                          const wk_tensor *const *inputs, const wk_tensor *positions,
                          wk_tensor **out, wk_tensor **probabilities) {
    const wk_tensor *query = inputs[0];
    wk_tensor *parts[3], *mask, *joined;
    WK_CHECK(wk_expect_rank(cx, query, "query", 3));
    for (size_t i = SLOT_QUERY; i <= SLOT_VALUE; i++) {
        WK_CHECK(wk_expect_sizes(cx, inputs[i], "each of query, key and value", 3, query->sizes));
        WK_CHECK(project(cx, site, h, i, inputs[i], &parts[i]));
    }
    int64_t sizes[] = {query->sizes[0], h->count, query->sizes[1], query->sizes[1]};
    WK_CHECK(read_mask(cx, h, positions, sizes, &mask));
    wk_attention a = {parts[0],
                      parts[1],
                      parts[2],
                      mask,
                      .scale = 1 / sqrt((double)parts[0]->sizes[3]),
                      .softmax = WK_SOFTMAX};
    if (probabilities) {
        WK_CHECK(wk_empty(cx, h->dtype, 4, sizes, probabilities));
        a.probabilities = *probabilities;
    }
    WK_CHECK(wk_empty(cx, h->dtype, 3, query->sizes, &joined));
    WK_CHECK(split_heads(cx, h, joined, &a.result));
    WK_CHECK(wk_attend(cx, &a));
    WK_CHECK(wk_in_dtype(cx, joined, query->dtype, &joined));
    return wk_linear_apply(cx, site, &h->merging, joined, out);
}

WK_OP(native_multi_head_attention,
      "aten::_native_multi_head_attention(Tensor query, Tensor key, Tensor value, int embed_dim, "
      "int num_head, Tensor qkv_weight, Tensor qkv_bias, Tensor proj_weight, Tensor proj_bias, "
      "Tensor? mask=None, bool need_weights=True, bool average_attn_weights=True, "
      "int? mask_type=None) -> (Tensor, Tensor)") {
    const wk_tensor *inputs[] = {wk_as_tensor(arg[0]), wk_as_tensor(arg[1]), wk_as_tensor(arg[2])};
    const wk_tensor *positions = real_positions(inputs[0]);
    wk_tensor *result, *weights = NULL;
    heads h;
    WK_CHECK(read_heads(cx, arg + 3, arg[9], arg[12], &h));
    WK_CHECK(attend(cx, site, &h, inputs, positions, &result, arg[10].as.i ? &weights : NULL));
    if (weights && arg[11].as.i) WK_CHECK(wk_mean(cx, weights, 1U << 1, false, &weights));
    if (weights) WK_CHECK(wk_return_in_dtype(cx, out + 1, weights, result->dtype));
    return return_nested(cx, out, result, positions);
}

/* The places of the encoder layer's arguments. */
enum {
    USE_GELU = 7,
    NORM_FIRST,
    EPS,
    FIRST_NORM,
    SECOND_NORM = 12,
    EXPANSION = 14,
    CONTRACTION = 16,
    MASK = 18,
    MASK_TYPE
};

/* Applies the layer norm at `place` if the layer's order of steps is `before`. */
static wick_status normalize(wick_ctx *cx, const wick_value *arg, int place, bool before,
                             const wk_tensor *input, wk_tensor **out) {
    *out = (wk_tensor *)input;
    if (before != (bool)arg[NORM_FIRST].as.i) return WICK_OK;
    return wk_layer_norm(cx, input, wk_as_tensor(arg[place]), wk_as_tensor(arg[place + 1]),
                         arg[EPS].as.f, out);
}

static wick_status feed_forward(wick_ctx *cx, wk_site *site, const wick_value *arg,
                                const wk_tensor *input, wk_tensor **out) {
    wk_linear expansion = linear_at(arg + EXPANSION, SLOT_EXPANSION);
    wk_linear contraction = linear_at(arg + CONTRACTION, SLOT_CONTRACTION);
    wk_tensor *hidden;
    expansion.bounds = (wk_bounds){!arg[USE_GELU].as.i, 0, INFINITY};
    WK_CHECK(wk_linear_apply(cx, site, &expansion, input, &hidden));
    if (arg[USE_GELU].as.i) WK_CHECK(WK_APPLY(cx, &hidden, wk_fn_gelu, wk_value_of(hidden)));
    return wk_linear_apply(cx, site, &contraction, hidden, out);
}

WK_OP(transformer_encoder_layer,
      "aten::_transformer_encoder_layer_fwd(Tensor src, int embed_dim, int num_heads, "
      "Tensor qkv_weight, Tensor qkv_bias, Tensor proj_weight, Tensor proj_bias, bool use_gelu, "
      "bool norm_first, float eps, Tensor norm_weight_1, Tensor norm_bias_1, Tensor norm_weight_2, "
      "Tensor norm_bias_2, Tensor ffn_weight_1, Tensor ffn_bias_1, Tensor ffn_weight_2, "
      "Tensor ffn_bias_2, Tensor? mask=None, int? mask_type=None) -> Tensor") {
    wk_tensor *x = wk_as_tensor(arg[0]), *branch;
    const wk_tensor *positions = real_positions(x);
    heads h;
    WK_CHECK(read_heads(cx, arg + 1, arg[MASK], arg[MASK_TYPE], &h));
    WK_CHECK(normalize(cx, arg, FIRST_NORM, true, x, &branch));
    WK_CHECK(attend(cx, site, &h, (const wk_tensor *[]){branch, branch, branch}, positions, &branch,
                    NULL));
    WK_CHECK(WK_APPLY(cx, &x, wk_fn_add, wk_value_of(branch), wk_value_of(x)));
    WK_CHECK(normalize(cx, arg, FIRST_NORM, false, x, &x));
    WK_CHECK(normalize(cx, arg, SECOND_NORM, true, x, &branch));
    WK_CHECK(feed_forward(cx, site, arg, branch, &branch));
    WK_CHECK(WK_APPLY(cx, &x, wk_fn_add, wk_value_of(branch), wk_value_of(x)));
    WK_CHECK(normalize(cx, arg, SECOND_NORM, false, x, &x));
    return return_nested(cx, out, x, positions);
}

/* ---- Nested tensors ---- */

/* Gives a copy of the mask in which the real positions of each row come first, and tells whether
 * they did already. */
static wick_status align_left(wick_ctx *cx, const wick_value *arg, wk_tensor **out, bool *same) {
    const wk_tensor *padded = wk_as_tensor(arg[0]), *mask = wk_as_tensor(arg[1]);
    WK_CHECK(wk_expect_rank(cx, padded, "input", 3));
    WK_CHECK(wk_expect_dtype(cx, mask, "mask", WICK_B8));
    WK_CHECK(wk_expect_sizes(cx, mask, "mask", 2, padded->sizes));
    WK_CHECK(wk_copy_as(cx, mask, WICK_B8, out));
    size_t length = (size_t)mask->sizes[1];
    *same = true;
    for (size_t start = 0; start < (size_t)mask->numel; start += length) {
        uint8_t *row = (uint8_t *)wk_data(*out) + start, *gap = memchr(row, 0, length);
        for (uint8_t *at = gap; gap && at < row + length; at++) {
            *same &= !*at;
            *at = 0;
        }
    }
    return WICK_OK;
}

WK_OP(mask_left_aligned,
      "aten::_nested_tensor_from_mask_left_aligned(Tensor t, Tensor mask) -> bool") {
    wk_tensor *positions;
    bool aligned;
    WK_CHECK(align_left(cx, arg, &positions, &aligned));
    return wk_return_value(out, wk_bool(aligned));
}

WK_OP(nested_tensor_from_mask,
      "aten::_nested_tensor_from_mask(Tensor t, Tensor mask, bool mask_check=True) -> Tensor") {
    wk_tensor *padded = wk_as_tensor(arg[0]), *positions, *keep, *nested;
    bool aligned;
    if (!wk_dtype_is_floating(padded->dtype)) return wk_bad_dtype(cx, padded->dtype);
    WK_CHECK(align_left(cx, arg, &positions, &aligned));
    WK_REQUIRE(aligned || !arg[2].as.i, WICK_EVALUE, "the mask must be left-aligned, without gaps");
    WK_CHECK(wk_unsqueeze(cx, positions, 2, &keep));
    WK_CHECK(WK_APPLY(cx, &nested, wk_fn_where, wk_value_of(keep), arg[0], wk_float(0)));
    return return_nested(cx, out, nested, positions);
}

static int64_t longest_row(const wk_tensor *positions) {
    const uint8_t *flags = wk_data(positions);
    int64_t longest = 0;
    for (int64_t i = 0; i < positions->numel; i++)
        if (flags[i]) longest = WK_MAX(longest, i % positions->sizes[1] + 1);
    return longest;
}

WK_OP(to_padded_tensor,
      "aten::to_padded_tensor(Tensor self, float padding, SymInt[]? output_size=None) -> Tensor") {
    wk_tensor *nested = wk_as_tensor(arg[0]), *keep, *padded;
    const wk_tensor *positions = real_positions(nested);
    WK_REQUIRE(positions && nested->rank == 3, WICK_EUNSUPPORTED,
               "nested tensors are supported only between the layers of nn.TransformerEncoder");
    int64_t least[] = {nested->sizes[0], longest_row(positions), nested->sizes[2]};
    int64_t sizes[] = {least[0], least[1], least[2]}, amounts[6] = {0};
    if (!wk_is_none(arg[2])) WK_CHECK(wk_read_repeated(cx, arg[2], "output_size", 3, sizes));
    for (int dim = 0; dim < 3; dim++) {
        WK_REQUIRE(sizes[dim] >= least[dim], WICK_ESHAPE, "output_size %s is smaller than %s",
                   wk_sizes_phrase(3, sizes).text, wk_sizes_phrase(3, least).text);
        amounts[5 - 2 * dim] = sizes[dim] - nested->sizes[dim];
    }
    WK_CHECK(wk_unsqueeze(cx, positions, 2, &keep));
    WK_CHECK(WK_APPLY(cx, &padded, wk_fn_where, wk_value_of(keep), arg[0], arg[1]));
    WK_CHECK(wk_pad(cx, padded, 6, amounts, WK_PAD_CONSTANT, arg[1], &padded));
    return wk_return(out, padded);
}
