/* Lists and tuples: what needs no knowledge of the items. */
#include "ops/language/language.h"

wick_status wk_sequence_index(wick_ctx *cx, const char *what, int64_t index, size_t length,
                              size_t *out) {
    int64_t at = index < 0 ? index + (int64_t)length : index;
    WK_REQUIRE(at >= 0 && at < (int64_t)length, WICK_EVALUE,
               "%s index out of range: %" PRId64 ", with a length of %zu", what, index, length);
    *out = (size_t)at;
    return WICK_OK;
}

/* Counts a negative position from the end, and keeps the result within `low` and `high`. */
static int64_t clamped_position(int64_t position, size_t length, int64_t low, int64_t high) {
    if (position < 0) position += (int64_t)length;
    return WK_MAX(low, WK_MIN(position, high));
}

/* Older files say INT64_MAX for a bound that was left out. */
static bool is_left_out(wick_value bound) { return wk_is_none(bound) || bound.as.i == INT64_MAX; }

wick_status wk_read_sequence_slice(wick_ctx *cx, const wick_value *bounds, size_t length,
                                   wk_sequence_slice *out) {
    int64_t step = bounds[2].as.i;
    WK_REQUIRE(step != 0, WICK_EVALUE, "slice step cannot be zero");
    int64_t low = step > 0 ? 0 : -1, high = low + (int64_t)length;
    int64_t start = step > 0 ? low : high, end = step > 0 ? high : low;
    if (!is_left_out(bounds[0])) start = clamped_position(bounds[0].as.i, length, low, high);
    if (!is_left_out(bounds[1])) end = clamped_position(bounds[1].as.i, length, low, high);
    *out = (wk_sequence_slice){start, step, (size_t)wk_range_length(start, end, step)};
    return WICK_OK;
}

wick_status wk_tagged_new(wick_ctx *cx, wk_site *site, wick_kind kind, const char *tag,
                          wick_value *out) {
    if (wk_is_none(site->cache)) WK_CHECK(wk_string_from(cx, tag, &site->cache));
    WK_CHECK(wk_seq_new(cx, kind, 0, NULL, out));
    wk_as_seq(*out)->tag = wk_retain(site->cache);
    return WICK_OK;
}

void wk_list_reverse(wick_value list) {
    wick_value *items = wk_items(list);
    for (size_t left = 0, right = wk_count(list); left + 1 < right--; left++) {
        wick_value item = items[left];
        items[left] = items[right];
        items[right] = item;
    }
}

/* ---- Reading ---- */

static wick_status length_of(WK_OP_PARAMETERS) {
    return wk_return_value(out, wk_int((int64_t)wk_count(arg[0])));
}
WK_OP_AS(list_length, "aten::len.t(t[] a) -> int", length_of, .flags = WK_OP_INDEXES);
WK_OP_AS(list_length_any, "aten::len.any(Any[] a) -> int", length_of, .flags = WK_OP_INDEXES);

static wick_status place_of(wick_ctx *cx, const wick_value *arg, size_t *out) {
    const char *what = arg[0].tag == WICK_TUPLE ? "tuple" : "list";
    return wk_sequence_index(cx, what, arg[1].as.i, wk_count(arg[0]), out);
}

static wick_status item_at(WK_OP_PARAMETERS) {
    size_t at;
    WK_CHECK(place_of(cx, arg, &at));
    return wk_return_value(out, wk_items(arg[0])[at]);
}
WK_OP_AS(list_item, "aten::__getitem__.t(t[](a) list, int idx) -> t(*)", item_at,
         .flags = WK_OP_INDEXES);
WK_OP_AS(list_select, "aten::select.t(t[](a) list, int idx) -> t(*)", item_at,
         .flags = WK_OP_INDEXES);

WK_OP_WITH(tuple_item, "prim::TupleIndex(Any tup, int i) -> Any", WK_OP_INDEXES) {
    WK_REQUIRE(arg[0].tag == WICK_TUPLE, WICK_ETYPE, "expected a tuple, not %s",
               wk_kind_name(arg[0]));
    return item_at(cx, site, arg, out);
}

/* ---- Changing ---- */

WK_OP_WITH(list_set_item, "aten::_set_item.t(t[](a!) l, int idx, t(b -> *) el) -> t[](a!)",
           WK_OP_INDEXES) {
    size_t at;
    WK_CHECK(place_of(cx, arg, &at));
    wk_assign(cx, &wk_items(arg[0])[at], arg[2]);
    return wk_return_value(out, arg[0]);
}

WK_OP_WITH(list_append, "aten::append.t(t[](a!) self, t(c -> *) el) -> t[](a!)", WK_OP_INDEXES) {
    WK_CHECK(wk_list_append(cx, arg[0], arg[1]));
    return wk_return_value(out, arg[0]);
}

WK_OP(list_insert, "aten::insert.t(t[](a!) self, int idx, t(b -> *) el) -> ()") {
    size_t count = wk_count(arg[0]);
    int64_t at = clamped_position(arg[1].as.i, count, 0, (int64_t)count);
    return wk_list_insert(cx, arg[0], (size_t)at, arg[2]);
}

WK_OP(list_delete, "aten::Delete.t(t[](a!) self, int idx) -> ()") {
    size_t at;
    WK_CHECK(place_of(cx, arg, &at));
    wk_list_remove(cx, arg[0], at);
    return WICK_OK;
}

WK_OP(list_pop, "aten::pop.t(t[](a!) self, int idx=-1) -> t(*)") {
    WK_REQUIRE(wk_count(arg[0]) > 0, WICK_EVALUE, "pop from empty list");
    WK_CHECK(item_at(cx, site, arg, out));
    return op_list_delete(cx, site, arg, out);
}

WK_OP(list_clear, "aten::clear.t(t[](a!) self) -> ()") { return wk_seq_resize(cx, arg[0], 0); }

WK_OP(list_reverse, "aten::reverse.t(t[](a!) self) -> ()") {
    wk_list_reverse(arg[0]);
    return WICK_OK;
}

/* The two may be one list. */
static wick_status extend(wick_ctx *cx, wick_value list, wick_value other) {
    size_t kept = wk_count(list), added = wk_count(other);
    for (size_t i = 0; i < added; i++) {
        wick_status st = wk_list_append(cx, list, wk_items(other)[i]);
        if (st) return wk_seq_resize(cx, list, kept), st;
    }
    return WICK_OK;
}

WK_OP(list_extend, "aten::extend.t(t[](a!) self, t[] other) -> ()") {
    return extend(cx, arg[0], arg[1]);
}

WK_OP(list_add_in_place, "aten::add_.t(t[](a!) self, t[] b) -> t[](a!)") {
    WK_CHECK(extend(cx, arg[0], arg[1]));
    return wk_return_value(out, arg[0]);
}

static wick_status repeat(wick_ctx *cx, wick_value list, int64_t times) {
    size_t period = wk_count(list), count;
    WK_REQUIRE(wk_checked_mul(period, WK_MAX(times, 0), &count), WICK_ENOMEM,
               "%zu item%s, %" PRId64 " times over, is too long a list", period, wk_plural(period),
               times);
    WK_CHECK(wk_spend_about(cx, (double)count));
    WK_CHECK(wk_seq_resize(cx, list, count));
    for (size_t i = period; i < count; i++)
        wk_items(list)[i] = wk_retain(wk_items(list)[i - period]);
    return WICK_OK;
}

WK_OP(list_repeat_in_place, "aten::mul_.t(t[](a!) l, int n) -> t[](a!)") {
    WK_CHECK(repeat(cx, arg[0], arg[1].as.i));
    return wk_return_value(out, arg[0]);
}

/* ---- Making ---- */

static wick_status copy(WK_OP_PARAMETERS) { return wk_seq_copy(cx, arg[0], out); }
WK_OP_AS(list_copy, "aten::copy.t(t[](a) self) -> t[]", copy);
WK_OP_AS(list_from_list, "aten::list.t(t[] l) -> t[]", copy);

WK_OP(list_add, "aten::add.t(t[] a, t[] b) -> t[]") {
    WK_CHECK(wk_seq_copy(cx, arg[0], out));
    if (wk_is_none(wk_as_seq(*out)->tag)) wk_as_seq(*out)->tag = wk_retain(wk_as_seq(arg[1])->tag);
    return extend(cx, *out, arg[1]);
}

/* The variant is the place of the list. */
static wick_status repeated(WK_OP_PARAMETERS) {
    WK_CHECK(wk_seq_copy(cx, arg[site->op->variant], out));
    return repeat(cx, *out, arg[1 - site->op->variant].as.i);
}
WK_OP_AS(list_times_int, "aten::mul.left_t(t[] l, int n) -> t[]", repeated, .variant = 0);
WK_OP_AS(int_times_list, "aten::mul.right_(int n, t[] l) -> t[]", repeated, .variant = 1);

WK_OP(list_slice, "aten::slice.t(t[] l, int? start=None, int? end=None, int step=1) -> t[]") {
    wk_sequence_slice slice;
    WK_CHECK(wk_read_sequence_slice(cx, arg + 1, wk_count(arg[0]), &slice));
    WK_CHECK(wk_list_new(cx, slice.count, NULL, out));
    wk_as_seq(*out)->tag = wk_retain(wk_as_seq(arg[0])->tag);
    for (size_t i = 0; i < slice.count; i++)
        wk_items(*out)[i] = wk_retain(wk_items(arg[0])[slice.start + (int64_t)i * slice.step]);
    return WICK_OK;
}

static wick_status new_ints(wick_ctx *cx, wk_site *site, size_t count, wick_value *out) {
    WK_CHECK(wk_tagged_new(cx, site, WICK_LIST, "List[int]", out));
    return wk_seq_resize(cx, *out, count);
}

WK_OP(list_range, "prim::rangelist(int n) -> int[]") {
    WK_CHECK(new_ints(cx, site, (size_t)WK_MAX(arg[0].as.i, 0), out));
    for (int64_t i = 0; i < arg[0].as.i; i++) wk_items(*out)[i] = wk_int(i);
    return WICK_OK;
}

/* ---- Lists of sizes ---- */

WK_OP(list_as_size, "aten::Size(int[](a) sizes) -> int[](a)") {
    return wk_return_value(out, arg[0]);
}

static int64_t size_from_end(wick_value sizes, size_t distance) {
    return distance <= wk_count(sizes) ? wk_items(sizes)[wk_count(sizes) - distance].as.i : 1;
}

static wick_status broadcast_sizes(WK_OP_PARAMETERS) {
    size_t rank = WK_MAX(wk_count(arg[0]), wk_count(arg[1]));
    WK_CHECK(new_ints(cx, site, rank, out));
    for (size_t axis = 0; axis < rank; axis++) {
        int64_t a = size_from_end(arg[0], rank - axis), b = size_from_end(arg[1], rank - axis);
        WK_REQUIRE(a == b || a == 1 || b == 1, WICK_ESHAPE,
                   "sizes %" PRId64 " and %" PRId64 " don't broadcast, in dimension %zu", a, b,
                   axis);
        wk_items(*out)[axis] = wk_int(a == 1 ? b : a);
    }
    return WICK_OK;
}
WK_OP_AS(list_infer_size, "aten::_infer_size(int[] a, int[] b) -> int[]", broadcast_sizes);
WK_OP_AS(list_broadcast_shapes, "aten::broadcast_shapes(int[] a, int[] b) -> int[]",
         broadcast_sizes);

/* Older adaptive pooling calls it. An int[] holds no None for a default to replace. */
WK_OP(list_with_default, "aten::list_with_default(int[](a) list, int[] defaults) -> int[](a)") {
    WK_REQUIRE(wk_count(arg[1]) > wk_count(arg[0]), WICK_ESHAPE,
               "the input has %zu dimensions, but needs more than %zu", wk_count(arg[1]),
               wk_count(arg[0]));
    return wk_return_value(out, arg[0]);
}
