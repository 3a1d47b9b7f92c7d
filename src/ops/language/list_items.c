/* Lists: what compares or adds up the items. */
#include "ops/language/language.h"

/* The first place from `start` on that holds arg[1], or the length of the list arg[0]. */
static wick_status search(wick_ctx *cx, const wick_value *arg, size_t start, size_t *out) {
    for (*out = start; *out < wk_count(arg[0]); ++*out) {
        wk_order order;
        WK_CHECK(wk_order_of(cx, wk_items(arg[0])[*out], arg[1], &order));
        if (order == WK_EQUAL) break;
    }
    return WICK_OK;
}

static wick_status must_find(wick_ctx *cx, const wick_value *arg, size_t *out) {
    WK_CHECK(search(cx, arg, 0, out));
    return *out < wk_count(arg[0])
               ? WICK_OK
               : wk_fail_about(cx, WICK_EVALUE, "ValueError: ", arg[1], " is not in list");
}

static wick_status contains(WK_OP_PARAMETERS) {
    size_t at;
    WK_CHECK(search(cx, arg, 0, &at));
    return wk_return_value(out, wk_bool(at < wk_count(arg[0])));
}

static wick_status index_of(WK_OP_PARAMETERS) {
    size_t at;
    WK_CHECK(must_find(cx, arg, &at));
    return wk_return_value(out, wk_int((int64_t)at));
}

static wick_status remove_first(WK_OP_PARAMETERS) {
    size_t at;
    WK_CHECK(must_find(cx, arg, &at));
    wk_list_remove(cx, arg[0], at);
    return WICK_OK;
}

static wick_status count_of(WK_OP_PARAMETERS) {
    *out = wk_int(0);
    for (size_t at = 0;; at++, out->as.i++) {
        WK_CHECK(search(cx, arg, at, &at));
        if (at == wk_count(arg[0])) return WICK_OK;
    }
}

/* ---- Sorting ---- */

/* Merges from[start:middle] and from[middle:end]. An item passes another if its order
 * is `ahead`. */
static wick_status merge(wick_ctx *cx, const wick_value *from, size_t start, size_t middle,
                         size_t end, wk_order ahead, wick_value *to) {
    for (size_t left = start, right = middle, at = start; at < end; at++) {
        wk_order order = left == middle ? ahead : WK_EQUAL;
        if (left < middle && right < end)
            WK_CHECK(wk_order_of(cx, from[right], from[left], &order));
        to[at] = from[order == ahead ? right++ : left++];
    }
    return WICK_OK;
}

/* Stable, and sound whatever the comparisons say. After a failure the list has all its items. */
static wick_status sort_list(wick_ctx *cx, wick_value list, wk_order ahead) {
    size_t count = wk_count(list);
    wick_value *merged;
    for (size_t i = 0; count > 1 && i < count && wk_items(list)[i].tag == WICK_TENSOR; i++)
        WK_REQUIRE(!wk_dtype_is_complex(wk_as_tensor(wk_items(list)[i])->dtype), WICK_ETYPE,
                   "item %zu is a complex tensor, and those have no order", i);
    WK_CHECK(WK_SCRATCH(cx, count, &merged));
    for (size_t width = 1; width < count; width *= 2) {
        for (size_t start = 0; start < count; start += 2 * width)
            WK_CHECK(merge(cx, wk_items(list), start, WK_MIN(start + width, count),
                           WK_MIN(start + 2 * width, count), ahead, merged));
        memcpy(wk_items(list), merged, count * sizeof *merged);
    }
    return WICK_OK;
}

static wick_status sort(WK_OP_PARAMETERS) {
    return sort_list(cx, arg[0], arg[1].as.i ? WK_GREATER : WK_LESS);
}

static wick_status sorted(WK_OP_PARAMETERS) {
    WK_CHECK(wk_seq_copy(cx, arg[0], out));
    return sort_list(cx, *out, WK_LESS);
}

#define ITEM_OPS(type)                                                                             \
    WK_OP_AS(list_index_##type,                                                                    \
             "aten::index.list_" #type "(" #type "[] self, " #type " el) -> int", index_of);       \
    WK_OP_AS(list_count_##type, "aten::count." #type "(" #type "[] self, " #type " el) -> int",    \
             count_of);                                                                            \
    WK_OP_AS(list_remove_##type,                                                                   \
             "aten::remove." #type "(" #type "[](a!) self, " #type " el) -> ()", remove_first);    \
    WK_OP_AS(list_sort_##type,                                                                     \
             "aten::sort." #type "(" #type "[](a!) self, bool reverse=False) -> ()", sort);        \
    WK_OP_AS(list_sorted_##type, "aten::sorted." #type "(" #type "[](a) input) -> " #type "[](a)", \
             sorted)
ITEM_OPS(int);
ITEM_OPS(float);
ITEM_OPS(bool);
ITEM_OPS(str);
ITEM_OPS(Tensor);
WK_OP_AS(list_sort_any, "aten::sort.any(t[](a!) self, bool reverse=False) -> ()", sort);
WK_OP_AS(list_sorted_any, "aten::sorted.any(t[](a) self) -> t[]", sorted);

#define CONTAINS_OP(type)                                                                          \
    WK_OP_AS(list_contains_##type,                                                                 \
             "aten::__contains__." #type "_list(" #type "[] l, " #type " item) -> bool", contains)
CONTAINS_OP(int);
CONTAINS_OP(float);
CONTAINS_OP(str);

/* ---- Least and greatest. The variant is the order in which the winner stands to the loser ---- */

static wick_status extreme_item(WK_OP_PARAMETERS) {
    WK_REQUIRE(wk_count(arg[0]) > 0, WICK_EVALUE, "ValueError: arg is an empty sequence");
    wick_value best = wk_items(arg[0])[0];
    for (size_t i = 1; i < wk_count(arg[0]); i++) {
        wk_order order;
        WK_CHECK(wk_order_of(cx, wk_items(arg[0])[i], best, &order));
        if ((int)order == site->op->variant) best = wk_items(arg[0])[i];
    }
    return wk_return_value(out, best);
}

static wick_status extreme_list(WK_OP_PARAMETERS) {
    wk_order order;
    WK_CHECK(wk_order_of(cx, arg[0], arg[1], &order));
    return wk_return_value(out, arg[(int)order & (site->op->variant | WK_EQUAL) ? 0 : 1]);
}

#define EXTREME_OPS(id, name, type, order)                                                         \
    WK_OP_AS(id##_of_lists,                                                                        \
             name "." type "_list(" type "[](a) l, " type "[](a) r) -> " type "[](a)",             \
             extreme_list, .variant = (order));                                                    \
    WK_OP_AS(id##_of_items, name ".self_" type "(" type "[] self) -> " type, extreme_item,         \
             .variant = (order))
#define MIN_AND_MAX_OPS(type)                                                                      \
    EXTREME_OPS(list_min_##type, "prim::min", #type, WK_LESS);                                     \
    EXTREME_OPS(list_max_##type, "prim::max", #type, WK_GREATER)
MIN_AND_MAX_OPS(int);
MIN_AND_MAX_OPS(float);
MIN_AND_MAX_OPS(bool);

/* ---- Sums and truth ---- */

static wick_status whole_sum(WK_OP_PARAMETERS) {
    uint64_t sum = 0;
    for (size_t i = 0; i < wk_count(arg[0]); i++) sum += (uint64_t)wk_items(arg[0])[i].as.i;
    return wk_return_value(out, wk_int((int64_t)sum));
}
WK_OP_AS(list_sum_int, "aten::sum.int(int[] self) -> int", whole_sum);
WK_OP_AS(list_sum_bool, "aten::sum.bool(bool[] self) -> int", whole_sum);

static double _Complex sum_of(wick_value list) {
    double _Complex sum = 0;
    for (size_t i = 0; i < wk_count(list); i++) sum += wk_number_as_complex(wk_items(list)[i]);
    return sum;
}

WK_OP(list_sum_float, "aten::sum.float(float[] self) -> float") {
    return wk_return_value(out, wk_float(__real__ sum_of(arg[0])));
}

WK_OP(list_sum_complex, "aten::sum.complex(complex[] self) -> complex") {
    return wk_return_complex(cx, out, sum_of(arg[0]));
}

static bool is_true(wick_value item) {
    return item.tag == WICK_STRING ? wk_as_string(item)->length > 0 : wk_to_double(item) != 0;
}

/* The variant is the truth that one item needs in order to decide the answer. */
static wick_status truth_of_items(WK_OP_PARAMETERS) {
    bool deciding = site->op->variant, decided = false;
    for (size_t i = 0; i < wk_count(arg[0]) && !decided; i++)
        decided = is_true(wk_items(arg[0])[i]) == deciding;
    return wk_return_value(out, wk_bool(decided == deciding));
}

#define TRUTH_OP(id, type, deciding)                                                               \
    WK_OP_AS(list_##id##_##type, "aten::" #id "." #type "(" #type "[] self) -> bool",              \
             truth_of_items, .variant = (deciding))
TRUTH_OP(any, int, true);
TRUTH_OP(any, float, true);
TRUTH_OP(any, bool, true);
TRUTH_OP(any, str, true);
TRUTH_OP(all, int, false);
TRUTH_OP(all, float, false);
TRUTH_OP(all, bool, false);
