/* Sorting, and picking elements by their rank. Equal elements always keep their order. */
#include <math.h>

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
static void rank_line(sorter *tool, size_t line, bool descending, size_t wanted) {
    size_t length = tool->lines.length, room = 2 * wanted + 16, count = 0;
    wk_ranked *ranked = tool->ranked, *spare = ranked + length;
    uint64_t flip = descending ? UINT64_MAX : 0, worst = UINT64_MAX;
    wk_line_keys(&tool->lines, line, tool->keys);
    for (size_t i = 0; i < length; i++) {
        if ((tool->keys[i] ^ flip) > worst) continue;
        ranked[count++] = (wk_ranked){tool->keys[i] ^ flip, (int64_t)i};
        if (count < room) continue;
        wk_sort_ranked(ranked, spare, count);
        count = wanted;
        worst = ranked[count - 1].key;
    }
    wk_sort_ranked(ranked, spare, count);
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
        rank_line(tool, line, descending, wanted);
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
        rank_line(tool, line, false, k ? k : tool->lines.length);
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
