/* Distances between vectors, their cosine and their cross product. */
#include "ops/math/loops.h"
#include "ops/math/norms.h"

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

/* ---- cdist and pdist ---- */

typedef struct {
    double order;
    size_t length;
    double *gap, *next; /* room for one difference, and the place of the next distance */
} ruler;

static wick_status check_points(wick_ctx *cx, const wk_tensor *points, double order) {
    WK_REQUIRE(order >= 0, WICK_EVALUE, "p must not be negative");
    WK_REQUIRE(points->rank >= 2, WICK_ESHAPE, "expected at least 2 dimensions, but got shape %s",
               wk_shape(points).text);
    return wk_expect_one_of(cx, points->dtype, WK_FULL_FLOATS);
}

static wick_status start_ruler(wick_ctx *cx, const wk_tensor *points, double order,
                               wk_tensor *distances, ruler *out) {
    *out = (ruler){order, (size_t)points->sizes[points->rank - 1], .next = wk_data(distances)};
    return WK_SCRATCH(cx, distances->numel ? out->length : 0, &out->gap);
}

/* From one point to each of `count` others. */
static void measure(ruler *tool, const double *point, const double *others, size_t count) {
    for (size_t other = 0; other < count; other++, others += tool->length) {
        for (size_t i = 0; i < tool->length; i++) tool->gap[i] = point[i] - others[i];
        *tool->next++ = wk_norm_of(tool->gap, tool->length, tool->order);
    }
}

/* Broadcasts all dimensions but the last two, and converts to row-major float64. `sizes` becomes
 * the shape of the distances. */
static wick_status align_batches(wick_ctx *cx, wk_tensor **sets, int64_t *sizes) {
    int rank = 0;
    for (int i = 0; i < 2; i++) {
        wk_tensor batch = {.rank = sets[i]->rank - 2, .sizes = sets[i]->sizes};
        WK_CHECK(wk_broadcast(cx, &rank, sizes, &batch));
    }
    for (int i = 1; i >= 0; i--) {
        for (int axis = 0; axis < 2; axis++)
            sizes[rank + axis] = sets[i]->sizes[sets[i]->rank - 2 + axis];
        WK_CHECK(wk_expand(cx, sets[i], rank + 2, sizes, &sets[i]));
        WK_CHECK(wk_dense(cx, sets[i], WICK_F64, &sets[i]));
    }
    sizes[rank + 1] = sets[1]->sizes[rank];
    return WICK_OK;
}

WK_OP(cdist, "aten::cdist(Tensor x1, Tensor x2, float p=2., int? compute_mode=None) -> Tensor") {
    wk_tensor *sets[] = {wk_as_tensor(arg[0]), wk_as_tensor(arg[1])}, *distances;
    wick_dtype dtype = sets[0]->dtype;
    int64_t sizes[WK_MAX_RANK];
    for (int i = 0; i < 2; i++) WK_CHECK(check_points(cx, sets[i], arg[2].as.f));
    WK_CHECK(wk_expect_dtype(cx, sets[1], "x2", dtype));
    WK_REQUIRE(sets[0]->sizes[sets[0]->rank - 1] == sets[1]->sizes[sets[1]->rank - 1], WICK_ESHAPE,
               "x1 and x2 must have as many columns, but their shapes are %s and %s",
               wk_shape(sets[0]).text, wk_shape(sets[1]).text);
    WK_CHECK(align_batches(cx, sets, sizes));
    int rank = sets[0]->rank;
    ruler tool;
    WK_CHECK(wk_empty(cx, WICK_F64, rank, sizes, &distances));
    WK_CHECK(start_ruler(cx, sets[0], arg[2].as.f, distances, &tool));
    size_t rows = (size_t)sizes[rank - 2], columns = (size_t)sizes[rank - 1];
    const double *first = wk_data(sets[0]), *second = wk_data(sets[1]);
    for (size_t row = 0; row * columns < (size_t)distances->numel; row++)
        measure(&tool, first + row * tool.length, second + row / rows * columns * tool.length,
                columns);
    WK_RETURN_RESULT(wk_dense(cx, distances, dtype, &result));
}
WK_OP_AS(cdist_forward,
         "aten::_cdist_forward(Tensor x1, Tensor x2, float p, int? compute_mode) -> Tensor",
         op_cdist);

WK_OP(pdist, "aten::pdist(Tensor self, float p=2.) -> Tensor") {
    wk_tensor *self = wk_as_tensor(arg[0]), *points, *distances;
    WK_CHECK(wk_expect_rank(cx, self, "self", 2));
    WK_CHECK(check_points(cx, self, arg[1].as.f));
    int64_t count = self->sizes[0], pairs;
    WK_REQUIRE(wk_checked_mul(count, count - 1, &pairs), WICK_ESHAPE,
               "%" PRId64 " points make too many pairs", count);
    ruler tool;
    WK_CHECK(wk_dense(cx, self, WICK_F64, &points));
    WK_CHECK(wk_empty(cx, WICK_F64, 1, (int64_t[]){pairs / 2}, &distances));
    WK_CHECK(start_ruler(cx, points, arg[1].as.f, distances, &tool));
    const double *point = wk_data(points);
    for (int64_t later = count - 1; later > 0; later--, point += tool.length)
        measure(&tool, point, point + tool.length, (size_t)later);
    WK_RETURN_RESULT(wk_dense(cx, distances, self->dtype, &result));
}
WK_OP_AS(pdist_forward, "aten::_pdist_forward(Tensor self, float p=2.) -> Tensor", op_pdist);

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
