/* cdist and pdist: the distances between all pairs of points. */
#include "kernels/distances.h"
#include "ops/layers/matmul.h"
#include "ops/math/norms.h"

static wick_status check_points(wick_ctx *cx, const wk_tensor *points, double order) {
    WK_REQUIRE(order >= 0, WICK_EVALUE, "p must not be negative");
    WK_CHECK(wk_check_least_rank(cx, points, 2));
    return wk_expect_one_of(cx, points->dtype, WK_FULL_FLOATS);
}

/* ---- In float64, for any order ---- */

typedef struct {
    double order;
    size_t length;
    double *gap, *next; /* room for one difference, and the place of the next distance */
} ruler;

static wick_status start_ruler(wick_ctx *cx, const wk_tensor *points, double order,
                               wk_tensor *distances, ruler *out) {
    *out = (ruler){order, (size_t)points->sizes[points->rank - 1], .next = wk_data(distances)};
    return WK_SCRATCH(cx, distances->numel ? out->length : 0, &out->gap);
}

/* From one point to each of `count` others. */
static wick_status measure(wick_ctx *cx, ruler *tool, const double *point, const double *others,
                           size_t count) {
    enum { WORK_PER_COORDINATE = 32 }; /* most orders take a power of each */
    for (size_t other = 0; other < count; other++, others += tool->length) {
        WK_CHECK(wk_spend(cx, (int64_t)tool->length * WORK_PER_COORDINATE));
        for (size_t i = 0; i < tool->length; i++) tool->gap[i] = point[i] - others[i];
        *tool->next++ = wk_norm_of(tool->gap, tool->length, tool->order);
    }
    return WICK_OK;
}

static wick_status measure_doubles(wick_ctx *cx, wk_tensor *const *sets, double order,
                                   wk_tensor *distances) {
    size_t rows = (size_t)distances->sizes[distances->rank - 2],
           columns = (size_t)distances->sizes[distances->rank - 1];
    ruler tool;
    WK_CHECK(start_ruler(cx, sets[0], order, distances, &tool));
    for (size_t row = 0; row * columns < (size_t)distances->numel; row++) {
        const double *points = (const double *)wk_matrix_at(sets[0], distances, row / rows);
        const double *others = (const double *)wk_matrix_at(sets[1], distances, row / rows);
        WK_CHECK(measure(cx, &tool, points + row % rows * tool.length, others, columns));
    }
    return WICK_OK;
}

/* ---- In float32, for the orders 1 and 2 ---- */

enum { BLOCK_ROWS = 32 }; /* the points of an item, which stay in cache as the others pass by */

typedef struct {
    wk_isa isa;
    wk_distances whole;
} blocks;

static void measure_blocks(const void *job, size_t first, size_t end, WK_UNUSED size_t thread) {
    const blocks *b = job;
    wk_distances part = b->whole;
    for (size_t row = first * BLOCK_ROWS; row < end * BLOCK_ROWS; row += BLOCK_ROWS) {
        part.rows = WK_MIN(b->whole.rows - row, BLOCK_ROWS);
        part.a = b->whole.a + row * part.depth;
        part.c = b->whole.c + row * part.columns;
        wk_distances_f32[b->isa](&part);
    }
}

static wick_status measure_floats(wick_ctx *cx, wk_tensor *const *sets, double order,
                                  wk_tensor *distances) {
    wk_factor others = wk_factor_of(sets[1], sets[1]->rank - 1);
    size_t rows = (size_t)distances->sizes[distances->rank - 2], size;
    float *packed;
    WK_CHECK(wk_factor_size(cx, &others, 1, &size));
    WK_CHECK(wk_scratch(cx, size, 1, &packed));
    blocks b = {cx->isa,
                {rows, others.columns, others.depth, .packed = packed, .euclidean = order == 2}};
    double cycles = 2 * wk_product_cycles(WK_MIN(rows, BLOCK_ROWS), others.columns, others.depth);
    for (size_t i = 0; i < wk_extent(distances, 0, distances->rank - 2); i++) {
        others.data = wk_matrix_at(sets[1], distances, i);
        wk_factor_pack(&others, packed);
        b.whole.a = (const float *)wk_matrix_at(sets[0], distances, i);
        b.whole.c = (float *)wk_matrix_at(distances, distances, i);
        WK_CHECK(
            wk_share_items(cx, (rows + BLOCK_ROWS - 1) / BLOCK_ROWS, cycles, measure_blocks, &b));
    }
    return WICK_OK;
}

/* ---- Operators ---- */

WK_OP(cdist, "aten::cdist(Tensor x1, Tensor x2, float p=2., int? compute_mode=None) -> Tensor") {
    wk_tensor *sets[] = {wk_as_tensor(arg[0]), wk_as_tensor(arg[1])}, *distances;
    wick_dtype dtype = sets[0]->dtype;
    double order = arg[2].as.f;
    for (int i = 0; i < 2; i++) WK_CHECK(check_points(cx, sets[i], order));
    WK_CHECK(wk_expect_dtype(cx, sets[1], "x2", dtype));
    WK_REQUIRE(sets[0]->sizes[sets[0]->rank - 1] == sets[1]->sizes[sets[1]->rank - 1], WICK_ESHAPE,
               "x1 and x2 must have as many columns, but their shapes are %s and %s",
               wk_shape(sets[0]).text, wk_shape(sets[1]).text);
    wick_dtype wide = order == 1 || order == 2 ? dtype : WICK_F64;
    int rank = WK_MAX(sets[0]->rank, sets[1]->rank);
    int64_t sizes[WK_MAX_RANK];
    for (int axis = 0; axis < rank; axis++) sizes[axis] = 1;
    for (int i = 0; i < 2; i++) {
        WK_CHECK(wk_broadcast_batch(cx, sets[i], rank, sizes));
        sizes[rank - 2 + i] = sets[i]->sizes[sets[i]->rank - 2];
        WK_CHECK(wk_dense(cx, sets[i], wide, &sets[i]));
    }
    WK_CHECK(wk_empty(cx, wide, rank, sizes, &distances));
    if (distances->numel > 0)
        WK_CHECK((wide == WICK_F32 ? measure_floats : measure_doubles)(cx, sets, order, distances));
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
        WK_CHECK(measure(cx, &tool, point, point + tool.length, (size_t)later));
    WK_RETURN_RESULT(wk_dense(cx, distances, self->dtype, &result));
}

WK_OP(pdist_forward, "aten::_pdist_forward(Tensor self, float p=2.) -> Tensor") {
    const wk_tensor *self = wk_as_tensor(arg[0]);
    if (self->rank == 0 || self->sizes[0] > 1) return op_pdist(cx, site, arg, out);
    WK_RETURN_RESULT(wk_empty_as(cx, self, 1, (int64_t[]){0}, &result));
}
