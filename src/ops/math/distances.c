/* Distances between vectors, their cosine and their cross product. */
#include "ops/math/lines.h"

WK_OP(dist, "aten::dist(Tensor self, Tensor other, Scalar p=2) -> Tensor") {
    wk_tensor *gap;
    WK_CHECK(wk_check_subtraction(cx, arg[0], arg[1]));
    WK_CHECK(WK_APPLY(cx, &gap, wk_fn_sub, arg[0], arg[1]));
    WK_CHECK(wk_vector_norm(cx, gap, wk_to_double(arg[2]), WK_ALL_AXES, false, &gap));
    return wk_return(out, gap);
}

WK_OP(pairwise_distance, "aten::pairwise_distance(Tensor x1, Tensor x2, float p=2., "
                         "float eps=1e-06, bool keepdim=False) -> Tensor") {
    wk_tensor *gap;
    wk_axes last;
    WK_CHECK(wk_check_subtraction(cx, arg[0], arg[1]));
    WK_CHECK(WK_APPLY(cx, &gap, wk_fn_sub, arg[0], arg[1]));
    WK_CHECK(WK_APPLY(cx, &gap, wk_fn_add, wk_value_of(gap), arg[3]));
    WK_CHECK(wk_read_axes(cx, wk_int(-1), gap->rank, &last));
    WK_CHECK(wk_vector_norm(cx, gap, arg[2].as.f, last, arg[4].as.i, &gap));
    return wk_return(out, gap);
}

WK_OP(cosine_similarity,
      "aten::cosine_similarity(Tensor x1, Tensor x2, int dim=1, float eps=1e-08) -> Tensor") {
    wick_dtype dtype;
    int64_t sizes[WK_MAX_RANK];
    int rank = 0;
    wk_axes axes;
    WK_CHECK(wk_result_type(cx, 2, arg, &dtype));
    WK_CHECK(wk_expect_one_of(cx, dtype, WK_FLOATS));
    WK_REQUIRE(arg[3].as.f >= 0, WICK_EVALUE, "eps must not be negative");
    for (int i = 0; i < 2; i++) WK_CHECK(wk_broadcast(cx, &rank, sizes, wk_as_tensor(arg[i])));
    WK_CHECK(wk_read_axes(cx, arg[2], rank, &axes));
    wk_tensor *units[2], *norms, *cosines;
    for (int i = 0; i < 2; i++) {
        WK_CHECK(wk_dense(cx, wk_as_tensor(arg[i]), dtype, &units[i]));
        WK_CHECK(wk_expand(cx, units[i], rank, sizes, &units[i]));
        WK_CHECK(wk_vector_norm(cx, units[i], 2, axes, true, &norms));
        WK_CHECK(WK_APPLY(cx, &norms, wk_fn_maximum, wk_value_of(norms), arg[3]));
        WK_CHECK(WK_APPLY(cx, &units[i], wk_fn_div, wk_value_of(units[i]), wk_value_of(norms)));
    }
    WK_CHECK(WK_APPLY(cx, &cosines, wk_fn_mul, wk_value_of(units[0]), wk_value_of(units[1])));
    WK_CHECK(wk_sum(cx, cosines, axes, false, &cosines));
    return wk_return(out, cosines);
}

/* ---- cross ---- */

/* a[i + 1] b[i + 2], with indices that wrap around. */
static wick_status product_of_next(wick_ctx *cx, wk_tensor *a, wk_tensor *b, int axis,
                                   wk_tensor **out) {
    WK_CHECK(wk_roll(cx, a, -1, axis, &a));
    WK_CHECK(wk_roll(cx, b, -2, axis, &b));
    return WK_APPLY(cx, out, wk_fn_mul, wk_value_of(a), wk_value_of(b));
}

WK_OP(linalg_cross, "aten::linalg_cross(Tensor self, Tensor other, *, int dim=-1) -> Tensor") {
    wk_tensor *a = wk_as_tensor(arg[0]), *b = wk_as_tensor(arg[1]), *forward, *backward;
    int axis;
    WK_CHECK(wk_expect_dtype(cx, b, "other", a->dtype));
    WK_CHECK(wk_expect_rank(cx, b, "other", a->rank));
    WK_CHECK(wk_dimension(cx, arg[2].as.i, a->rank, &axis));
    WK_REQUIRE(a->rank > 0 && a->sizes[axis] == 3 && b->sizes[axis] == 3, WICK_ESHAPE,
               "dimension %d must have size 3, but the shapes are %s and %s", axis,
               wk_shape(a).text, wk_shape(b).text);
    WK_CHECK(product_of_next(cx, a, b, axis, &forward));
    WK_CHECK(product_of_next(cx, b, a, axis, &backward));
    WK_CHECK(WK_APPLY(cx, &forward, wk_fn_sub, wk_value_of(forward), wk_value_of(backward)));
    return wk_return(out, forward);
}

WK_OP(cross, "aten::cross(Tensor self, Tensor other, int? dim=None) -> Tensor") {
    if (!wk_is_none(arg[2])) return op_linalg_cross(cx, site, arg, out);
    const wk_tensor *self = wk_as_tensor(arg[0]);
    int axis = 0;
    while (axis + 1 < self->rank && self->sizes[axis] != 3) axis++;
    return op_linalg_cross(cx, site, (wick_value[]){arg[0], arg[1], wk_int(axis)}, out);
}
