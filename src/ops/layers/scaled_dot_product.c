/* scaled_dot_product_attention: its arguments, and the layout of its result. */
#include <math.h>

#include "ops/layers/attention.h"
#include "ops/layers/matmul.h"
#include "ops/math/random.h"

typedef struct request {
    const wk_tensor *query, *key, *value, *mask;
    bool grouped;
    int rank;
    int64_t sizes[WK_MAX_RANK]; /* of the scores */
} request;

static int64_t size_from_end(const wk_tensor *tensor, int back) {
    return tensor->sizes[tensor->rank - back];
}

/* With grouped heads, it counts as having as many as the query. */
static wick_status add_to_batch(wick_ctx *cx, request *r, const wk_tensor *tensor) {
    wk_tensor *one_head;
    if (!r->grouped) return wk_broadcast_batch(cx, tensor, r->rank, r->sizes);
    WK_REQUIRE(r->query->rank >= 3 && tensor->rank >= 3 && size_from_end(tensor, 3) &&
                   size_from_end(r->query, 3) % size_from_end(tensor, 3) == 0,
               WICK_ESHAPE, "the heads of shape %s must divide those of the query %s",
               wk_shape(tensor).text, wk_shape(r->query).text);
    WK_CHECK(wk_narrow(cx, tensor, -3, 0, 1, &one_head));
    return wk_broadcast_batch(cx, one_head, r->rank, r->sizes);
}

static wick_status check_request(wick_ctx *cx, request *r) {
    const wk_tensor *query = r->query, *key = r->key, *value = r->value;
    WK_CHECK(wk_expect_dtype(cx, key, "key", query->dtype));
    WK_CHECK(wk_expect_dtype(cx, value, "value", query->dtype));
    WK_REQUIRE(query->rank >= 2 && key->rank >= 2 && value->rank >= 2 &&
                   size_from_end(query, 1) == size_from_end(key, 1) &&
                   size_from_end(key, 2) == size_from_end(value, 2),
               WICK_ESHAPE,
               "expected a query [..., L, E], a key [..., S, E] and a value [..., S, V], but got "
               "%s, %s and %s",
               wk_shape(query).text, wk_shape(key).text, wk_shape(value).text);
    r->rank = WK_MAX(query->rank, WK_MAX(key->rank, value->rank));
    for (int dim = 0; dim < r->rank; dim++) r->sizes[dim] = 1;
    r->sizes[r->rank - 2] = size_from_end(query, 2);
    r->sizes[r->rank - 1] = size_from_end(key, 2);
    WK_CHECK(wk_broadcast_batch(cx, query, r->rank, r->sizes));
    WK_CHECK(add_to_batch(cx, r, key));
    return add_to_batch(cx, r, value);
}

static wick_status read_mask(wick_ctx *cx, const request *r, wick_dtype dtype, wk_tensor **out) {
    const wk_tensor *mask = r->mask;
    WK_REQUIRE(mask->dtype == WICK_B8 || mask->dtype == WICK_F32 || mask->dtype == r->query->dtype,
               WICK_ETYPE, "expected attn_mask to be bool, float32 or the query's %s, but it is %s",
               wk_dtype_name(r->query->dtype), wk_dtype_name(mask->dtype));
    if (mask->dtype == WICK_B8)
        WK_CHECK(wk_additive_mask(cx, mask, false, dtype, out));
    else
        WK_CHECK(wk_in_dtype(cx, mask, dtype, out));
    WK_CHECK(wk_expand(cx, *out, r->rank, r->sizes, out));
    return wk_with_dense_rows(cx, *out, dtype, out);
}

static wick_status draw_dropout(wick_ctx *cx, const request *r, double p, wick_dtype dtype,
                                wk_tensor **out) {
    WK_REQUIRE(p <= 1, WICK_EVALUE, "dropout_p must be at most 1");
    WK_CHECK(wk_empty(cx, dtype, r->rank, r->sizes, out));
    for (size_t i = 0; i < (size_t)(*out)->numel; i++)
        wk_set_real(wk_data(*out), dtype, i, wk_random_chance(cx, p) ? 0 : 1 / (1 - p));
    return WICK_OK;
}

/* PyTorch's fused kernel lays its result out as the query, and its other path row-major. Exported
 * programs take views of the result that rely on which it is. */
static bool result_follows_query(const request *r) {
    const wk_tensor *tensors[] = {r->query, r->key, r->value};
    for (int i = 0; i < 3; i++) {
        const wk_tensor *t = tensors[i];
        if (t->rank != r->rank || t->rank < 3 || t->rank > 4 || !t->numel) return false;
        if (t->strides[t->rank - 1] != 1 || size_from_end(t, 1) != size_from_end(r->query, 1))
            return false;
        for (int dim = 0; dim < t->rank - 2 - r->grouped; dim++)
            if (t->sizes[dim] != r->sizes[dim]) return false;
    }
    return !r->mask || r->mask->rank == 2 || r->mask->rank == r->rank;
}

static wick_status new_result(wick_ctx *cx, request *r, bool fused, wick_dtype dtype,
                              wk_tensor **out) {
    if (fused && result_follows_query(r)) {
        WK_CHECK(wk_empty_like(cx, r->query, dtype, WK_PRESERVE_FORMAT, out));
        if ((*out)->strides[r->rank - 1] == 1) return WICK_OK;
    }
    r->sizes[r->rank - 1] = size_from_end(r->value, 1);
    return wk_empty(cx, dtype, r->rank, r->sizes, out);
}

WK_OP_WITH(scaled_dot_product_attention,
           "aten::scaled_dot_product_attention(Tensor query, Tensor key, Tensor value, "
           "Tensor? attn_mask=None, float dropout_p=0., bool is_causal=False, *, "
           "float? scale=None, bool enable_gqa=False) -> Tensor",
           WK_OP_EFFECT) {
    request r = {wk_as_tensor(arg[0]), wk_as_tensor(arg[1]), wk_as_tensor(arg[2]),
                 wk_optional_tensor(arg[3]), arg[7].as.i};
    wk_tensor *query, *key, *value, *mask = NULL, *dropout = NULL, *result;
    wick_dtype dtype;
    WK_CHECK(check_request(cx, &r));
    WK_REQUIRE(!r.mask || !arg[5].as.i, WICK_EVALUE,
               "attn_mask must be None when is_causal is set");
    WK_CHECK(wk_floating_dtype(cx, r.query->dtype, &dtype));
    WK_CHECK(wk_with_dense_rows(cx, r.query, dtype, &query));
    WK_CHECK(wk_in_dtype(cx, r.key, dtype, &key));
    WK_CHECK(wk_in_dtype(cx, r.value, dtype, &value));
    if (r.mask) WK_CHECK(read_mask(cx, &r, dtype, &mask));
    if (arg[4].as.f > 0) WK_CHECK(draw_dropout(cx, &r, arg[4].as.f, dtype, &dropout));
    WK_CHECK(new_result(cx, &r, !dropout, dtype, &result));
    double usual_scale = 1 / sqrt((double)WK_MAX(size_from_end(query, 1), 1));
    WK_CHECK(wk_attend(cx, &(wk_attention){query, key, value, mask, dropout,
                                           wk_is_none(arg[6]) ? usual_scale : arg[6].as.f,
                                           arg[5].as.i, WK_SAFE_SOFTMAX, result}));
    return wk_return_in_dtype(cx, out, result, r.query->dtype);
}
