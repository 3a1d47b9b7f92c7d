/* Sorting, and picking elements by their rank. Equal elements always keep their order. */
#include <math.h>
#include <string.h>

#include "ops/forms.h"
#include "ops/math/order.h"

typedef struct {
    wk_lines lines;
    uint64_t *keys;
    wk_ranked *ranked;
} sorter;

static wick_status start_sorter(wick_ctx *cx, const wk_tensor *self, wick_value dim, bool keepdim,
                                uint32_t dtypes, sorter *out) {
    WK_CHECK(wk_expect_one_of(cx, self->dtype, dtypes));
    WK_CHECK(wk_lines_along(cx, self, dim, keepdim, &out->lines));
    WK_CHECK(wk_line_buffer(cx, &out->lines, WICK_I64, &out->keys));
    return wk_ranked_buffer(cx, (size_t)self->numel ? out->lines.length : 0, &out->ranked);
}

/* Leaves the first `wanted` of a line in `ranked`, in order. Whenever it has collected well more
 * than that, it drops the worst, and from then on passes over whatever can't beat the rest. */
static wick_status rank_line(wick_ctx *cx, sorter *tool, size_t line, bool descending,
                             size_t wanted) {
    size_t length = tool->lines.length, room = 2 * wanted + 16, count = 0;
    wk_ranked *ranked = tool->ranked, *spare = ranked + length;
    uint64_t flip = descending ? UINT64_MAX : 0, worst = UINT64_MAX;
    WK_CHECK(wk_spend(cx, (int64_t)length));
    wk_line_keys(&tool->lines, line, tool->keys);
    for (size_t i = 0; i < length; i++) {
        if ((tool->keys[i] ^ flip) > worst) continue;
        ranked[count++] = (wk_ranked){tool->keys[i] ^ flip, (int64_t)i};
        if (count < room) continue;
        WK_CHECK(wk_sort_ranked(cx, ranked, spare, count));
        count = wanted;
        worst = ranked[count - 1].key;
    }
    return wk_sort_ranked(cx, ranked, spare, count);
}

/* ---- sort and topk ---- */

/* The positions of the first `wanted` elements along a dimension. */
static wick_status first_positions(wick_ctx *cx, const wk_tensor *self, sorter *tool, int64_t dim,
                                   bool descending, size_t wanted, wk_tensor **out) {
    const wk_lines *lines = &tool->lines;
    if (self->rank == 0) return wk_zeros(cx, WICK_I64, 0, NULL, out);
    tool->lines.sizes[dim < 0 ? dim + self->rank : dim] = (int64_t)wanted;
    WK_CHECK(wk_empty(cx, WICK_I64, lines->rank, lines->sizes, out));
    for (size_t line = 0; wanted > 0 && line < lines->count; line++) {
        WK_CHECK(rank_line(cx, tool, line, descending, wanted));
        int64_t *positions = (int64_t *)wk_data(*out) + wk_line_start(lines, line, wanted);
        for (size_t i = 0; i < wanted; i++) positions[i * lines->inner] = tool->ranked[i].position;
    }
    return WICK_OK;
}

enum { VALUES = 1, INDICES = 2 };

/* Takes self, dim and descending. The variant says which results there are. */
static wick_status sort(WK_OP_PARAMETERS) {
    wk_tensor *self = wk_as_tensor(arg[0]), *values, *indices;
    sorter tool;
    WK_CHECK(start_sorter(cx, self, arg[1], true, WK_ORDERED | WK_LONG_UNSIGNED, &tool));
    WK_CHECK(
        first_positions(cx, self, &tool, arg[1].as.i, arg[2].as.i, tool.lines.length, &indices));
    if (site->op->variant == INDICES) return wk_return(out, indices);
    WK_CHECK(wk_gather(cx, self, arg[1].as.i, indices, &values));
    return site->op->variant == VALUES ? wk_return(out, values)
                                       : wk_return_pair(out, values, indices);
}

static wick_status sort_stably(WK_OP_PARAMETERS) {
    return sort(cx, site, (wick_value[]){arg[0], arg[2], arg[3]}, out);
}

static wick_status sort_rows(WK_OP_PARAMETERS) {
    return sort(cx, site, (wick_value[]){arg[0], wk_int(0), wk_bool(false)}, out);
}

#define DIRECTION "int dim=-1, bool descending=False"
WK_OP_AS(sort_tensor, "aten::sort(Tensor self, " DIRECTION WK_VALUES_AND_INDICES, sort,
         .variant = VALUES | INDICES);
WK_OP_AS(sort_stably,
         "aten::sort.stable(Tensor self, *, bool? stable, " DIRECTION WK_VALUES_AND_INDICES,
         sort_stably, .variant = VALUES | INDICES);
WK_OP_OUT(sort_tensor,
          "aten::sort.values(Tensor self, " DIRECTION ", *, " WK_INTO_VALUES_AND_INDICES,
          .variant = WK_FORM_SAME_DTYPE);
WK_OP_AS(argsort, "aten::argsort(Tensor self, " DIRECTION ") -> Tensor", sort, .variant = INDICES);
WK_OP_AS(argsort_stably,
         "aten::argsort.stable(Tensor self, *, bool stable, " DIRECTION ") -> Tensor", sort_stably,
         .variant = INDICES);
WK_OP_AS(msort, "aten::msort(Tensor self) -> Tensor", sort_rows, .variant = VALUES);

static wick_status check_k(wick_ctx *cx, int64_t k, int64_t least, const wk_lines *lines) {
    WK_REQUIRE(k >= least && (uint64_t)k <= lines->length, WICK_EVALUE,
               "k is %" PRId64 ", out of the range %" PRId64 " to %zu", k, least, lines->length);
    return WICK_OK;
}

#define TOPK "(Tensor self, SymInt k, int dim=-1, bool largest=True, bool sorted=True"
WK_OP(topk, "aten::topk" TOPK WK_VALUES_AND_INDICES) {
    wk_tensor *self = wk_as_tensor(arg[0]), *values, *indices;
    sorter tool;
    WK_CHECK(start_sorter(cx, self, arg[2], true, WK_REALS, &tool));
    WK_CHECK(check_k(cx, arg[1].as.i, 0, &tool.lines));
    WK_CHECK(
        first_positions(cx, self, &tool, arg[2].as.i, arg[3].as.i, (size_t)arg[1].as.i, &indices));
    WK_CHECK(wk_gather(cx, self, arg[2].as.i, indices, &values));
    return wk_return_pair(out, values, indices);
}
WK_OP_OUT(topk, "aten::topk.values" TOPK ", *, " WK_INTO_VALUES_AND_INDICES,
          .variant = WK_FORM_SAME_DTYPE);

/* ---- kthvalue, median and mode ---- */

/* The rank to pick from a sorted line. */
typedef size_t pick_fn(const sorter *tool, size_t k);

static size_t pick_kth(WK_UNUSED const sorter *tool, size_t k) { return k - 1; }

static size_t count_numbers(const sorter *tool) {
    size_t count = tool->lines.length;
    while (count > 0 && wk_key_is_nan(tool->ranked[count - 1].key, tool->lines.dtype)) count--;
    return count;
}

static size_t pick_median(const sorter *tool, WK_UNUSED size_t k) {
    size_t count = count_numbers(tool);
    return count < tool->lines.length ? count : (count - 1) / 2;
}

static size_t pick_median_of_numbers(const sorter *tool, WK_UNUSED size_t k) {
    size_t count = count_numbers(tool);
    return count ? (count - 1) / 2 : 0;
}

/* The last of the first longest run. */
static size_t pick_mode(const sorter *tool, WK_UNUSED size_t k) {
    size_t best = 0, longest = 0, run = 0, count = count_numbers(tool);
    for (size_t i = 0; i < count; i++) {
        run = i > 0 && tool->ranked[i].key == tool->ranked[i - 1].key ? run + 1 : 1;
        if (run <= longest) continue;
        longest = run;
        best = i;
    }
    return best;
}

static wick_status pick_from_each(wick_ctx *cx, sorter *tool, pick_fn *pick, size_t k,
                                  wk_tensor **values, wk_tensor **indices) {
    WK_CHECK(wk_expect_elements(cx, &tool->lines));
    WK_CHECK(wk_one_for_each_line(cx, &tool->lines, WICK_I64, indices));
    int64_t *positions = wk_data(*indices);
    for (size_t line = 0; line < tool->lines.count; line++) {
        WK_CHECK(rank_line(cx, tool, line, false, k ? k : tool->lines.length));
        positions[line] = tool->ranked[pick(tool, k)].position;
    }
    return wk_lines_pick(cx, &tool->lines, *indices, values);
}

WK_OP(
    kthvalue,
    "aten::kthvalue(Tensor self, SymInt k, int dim=-1, bool keepdim=False" WK_VALUES_AND_INDICES) {
    wk_tensor *values, *indices;
    sorter tool;
    WK_CHECK(start_sorter(cx, wk_as_tensor(arg[0]), arg[2], arg[3].as.i, WK_REALS, &tool));
    WK_CHECK(check_k(cx, arg[1].as.i, 1, &tool.lines));
    WK_CHECK(pick_from_each(cx, &tool, pick_kth, (size_t)arg[1].as.i, &values, &indices));
    return wk_return_pair(out, values, indices);
}

typedef struct {
    pick_fn *pick;
    uint32_t dtypes;
} average;

static const average median = {pick_median, WK_REALS},
                     nanmedian = {pick_median_of_numbers, WK_REALS}, mode = {pick_mode, WK_ORDERED};

static wick_status average_along(WK_OP_PARAMETERS) {
    const average *kind = site->op->data;
    wk_tensor *values, *indices;
    sorter tool;
    WK_CHECK(start_sorter(cx, wk_as_tensor(arg[0]), arg[1], arg[2].as.i, kind->dtypes, &tool));
    WK_CHECK(pick_from_each(cx, &tool, kind->pick, 0, &values, &indices));
    return wk_return_pair(out, values, indices);
}

static wick_status average_of_all(WK_OP_PARAMETERS) {
    const average *kind = site->op->data;
    wk_tensor *self = wk_as_tensor(arg[0]), *value, *index;
    sorter tool;
    WK_CHECK(start_sorter(cx, self, wk_none(), false, kind->dtypes, &tool));
    WK_CHECK(self->numel == 0 ? wk_scalar_tensor(cx, self->dtype, wk_float(NAN), &value)
                              : pick_from_each(cx, &tool, kind->pick, 0, &value, &index));
    return wk_return(out, value);
}

#define MEDIAN(name)                                                                               \
    WK_OP_AS(name##_of_all, "aten::" #name "(Tensor self) -> Tensor", average_of_all,              \
             .data = &(name));                                                                     \
    WK_OP_AS(name##_along,                                                                         \
             "aten::" #name ".dim(Tensor self, int dim, bool keepdim=False" WK_VALUES_AND_INDICES, \
             average_along, .data = &(name))
MEDIAN(median);
MEDIAN(nanmedian);
WK_OP_AS(mode, "aten::mode(Tensor self, int dim=-1, bool keepdim=False" WK_VALUES_AND_INDICES,
         average_along, .data = &mode);

/* ---- quantile ---- */

typedef enum { LINEAR, LOWER, HIGHER, MIDPOINT, NEAREST, INTERPOLATIONS } interpolation;

static wick_status read_interpolation(wick_ctx *cx, wick_value name, interpolation *out) {
    static const char *const names[] = {"linear", "lower", "higher", "midpoint", "nearest"};
    for (*out = LINEAR; *out < INTERPOLATIONS; (*out)++)
        if (wk_string_is(name, names[*out])) return WICK_OK;
    return wk_errorf(cx, WICK_EVALUE,
                     "interpolation must be linear, lower, higher, midpoint or nearest, not '%s'",
                     wk_as_string(name)->bytes);
}

static double element_of_rank(const sorter *tool, size_t line, double rank) {
    const wk_lines *lines = &tool->lines;
    size_t place = WK_MIN((size_t)rank, lines->length - 1);
    double number;
    wk_convert(&number, WICK_F64, 0,
               wk_line_element(lines, line, (size_t)tool->ranked[place].position), lines->dtype, 0,
               1);
    return number;
}

/* Of a sorted line. As in PyTorch, the rank is rounded to the elements' dtype. */
static double quantile_of(const sorter *tool, size_t line, double fraction, interpolation kind,
                          bool skips_nan) {
    size_t count = count_numbers(tool);
    if (count == 0 || (count < tool->lines.length && !skips_nan)) return NAN;
    double rank = fraction * (double)(count - 1);
    if (tool->lines.dtype == WICK_F32) rank = (float)rank;
    if (kind != LINEAR && kind != MIDPOINT)
        return element_of_rank(tool, line,
                               kind == LOWER    ? rank
                               : kind == HIGHER ? ceil(rank)
                                                : rint(rank));
    double below = element_of_rank(tool, line, rank),
           above = element_of_rank(tool, line, ceil(rank));
    return below + (kind == LINEAR ? rank - floor(rank) : 0.5) * (above - below);
}

static wick_status read_fractions(wick_ctx *cx, wick_value q, wick_dtype dtype, wk_tensor **out) {
    *out = wk_as_tensor(q);
    if (q.tag != WICK_TENSOR) WK_CHECK(wk_scalar_tensor(cx, dtype, q, out));
    WK_CHECK(wk_expect_dtype(cx, *out, "q", dtype));
    if ((*out)->rank > 0) WK_CHECK(wk_expect_rank(cx, *out, "q", 1));
    WK_CHECK(wk_check_probabilities(cx, *out, "q"));
    return wk_dense(cx, *out, WICK_F64, out);
}

/* The variant says whether to skip NaNs. */
static wick_status quantile(WK_OP_PARAMETERS) {
    wk_tensor *self = wk_as_tensor(arg[0]), *fractions, *exact;
    interpolation kind;
    sorter tool;
    WK_CHECK(read_interpolation(cx, arg[4], &kind));
    WK_CHECK(start_sorter(cx, self, arg[2], arg[3].as.i, WK_FULL_FLOATS, &tool));
    WK_REQUIRE(self->numel > 0, WICK_ESHAPE, "expected elements, but the shape is %s",
               wk_shape(self).text);
    WK_CHECK(read_fractions(cx, arg[1], self->dtype, &fractions));
    int64_t sizes[1 + WK_MAX_RANK] = {fractions->numel};
    memcpy(sizes + fractions->rank, tool.lines.sizes, (size_t)tool.lines.rank * sizeof *sizes);
    WK_CHECK(wk_check_rank_limit(cx, fractions->rank + tool.lines.rank));
    WK_CHECK(wk_empty(cx, WICK_F64, fractions->rank + tool.lines.rank, sizes, &exact));
    const double *fraction = wk_data(fractions);
    double *quantiles = wk_data(exact);
    for (size_t line = 0; line < tool.lines.count; line++) {
        WK_CHECK(rank_line(cx, &tool, line, false, tool.lines.length));
        for (size_t i = 0; i < (size_t)fractions->numel; i++)
            quantiles[i * tool.lines.count + line] =
                quantile_of(&tool, line, fraction[i], kind, site->op->variant);
    }
    WK_RETURN_RESULT(wk_dense(cx, exact, self->dtype, &result));
}

#define QUANTILE(id, name, q, skips_nan)                                                           \
    WK_OP_AS(id,                                                                                   \
             "aten::" name "(Tensor self, " q ", int? dim=None, bool keepdim=False, *, "           \
             "str interpolation=\"linear\") -> Tensor",                                            \
             quantile, .variant = (skips_nan))
QUANTILE(quantiles, "quantile", "Tensor q", false);
QUANTILE(quantile, "quantile.scalar", "float q", false);
QUANTILE(nanquantiles, "nanquantile", "Tensor q", true);
QUANTILE(nanquantile, "nanquantile.scalar", "float q", true);
