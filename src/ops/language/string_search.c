/* Strings: searching, stripping, splitting and replacing. */
#include <limits.h>

#include "ops/language/language.h"

typedef struct span {
    const char *bytes;
    size_t length;
} span;

enum { FROM_LEFT = 1, FROM_RIGHT = 2, MUST_FIND = 4 };
enum { WORK_PER_ATTEMPT = 8, BYTES_PER_WORK = 16 };
#define NOT_FOUND SIZE_MAX

/* PyTorch lists these in UTF-8 and then matches single bytes, so the last five split characters. */
#define LINE_BREAKS "\n\r\v\f\x1c\x1d\x1e\x85\xe2\x80\xa8\xa9"
#define LITERAL(text) ((span){text, sizeof(text) - 1})

static span span_of(wick_value string) {
    return (span){wk_as_string(string)->bytes, wk_as_string(string)->length};
}
static span before(span whole, size_t at) { return (span){whole.bytes, at}; }
static span from(span whole, size_t at) { return (span){whole.bytes + at, whole.length - at}; }
static bool is_among(char byte, span set) { return memchr(set.bytes, byte, set.length); }

static wick_status return_span(wick_ctx *cx, span text, wick_value *out) {
    return wk_string_new(cx, text.bytes, text.length, out);
}

static wick_status search(wick_ctx *cx, span text, span sought, int side, size_t *out) {
    for (size_t turn = 0; turn + sought.length <= text.length; turn++) {
        *out = side & FROM_RIGHT ? text.length - sought.length - turn : turn;
        if (sought.length && text.bytes[*out] != sought.bytes[0]) continue;
        WK_CHECK(wk_spend(cx, WORK_PER_ATTEMPT + (int64_t)sought.length / BYTES_PER_WORK));
        if (memcmp(text.bytes + *out, sought.bytes, sought.length) == 0) return WICK_OK;
    }
    *out = NOT_FOUND;
    return WICK_OK;
}

static size_t clamped(int64_t position, size_t length) {
    return position < 0 ? 0 : (size_t)WK_MIN((uint64_t)position, length);
}

/* self[start:end] of a searching method, where an `end` of -1 is the very end. */
static span window_of(const wick_value *arg, bool open_if_reversed) {
    span text = span_of(arg[0]);
    int64_t length = (int64_t)text.length, start = arg[2].as.i, end = arg[3].as.i;
    size_t first = clamped(start < 0 ? start + length : start, text.length);
    size_t limit = clamped(end < 0 ? end + length + 1 : end, text.length);
    if (limit < first) limit = open_if_reversed ? text.length : first;
    return from(before(text, limit), first);
}

static wick_status find(WK_OP_PARAMETERS) {
    span window = window_of(arg, false);
    size_t at;
    WK_CHECK(search(cx, window, span_of(arg[1]), site->op->variant, &at));
    if (at != NOT_FOUND)
        return wk_return_value(out, wk_int(window.bytes + at - span_of(arg[0]).bytes));
    WK_REQUIRE(!(site->op->variant & MUST_FIND), WICK_EVALUE, "ValueError: substring not found");
    return wk_return_value(out, wk_int(-1));
}

/* In TorchScript these two ignore an end that lies before the start. */
static wick_status has_at_edge(WK_OP_PARAMETERS) {
    span window = window_of(arg, true), sought = span_of(arg[1]);
    if (sought.length > window.length) return wk_return_value(out, wk_bool(false));
    size_t at = site->op->variant == FROM_RIGHT ? window.length - sought.length : 0;
    return wk_return_value(out,
                           wk_bool(memcmp(window.bytes + at, sought.bytes, sought.length) == 0));
}

/* A match has to start in the window, but may end beyond it. */
static wick_status count_matches(WK_OP_PARAMETERS) {
    span text = span_of(arg[0]), window = window_of(arg, false), sought = span_of(arg[1]);
    span rest = from(text, (size_t)(window.bytes - text.bytes));
    if (sought.length == 0) return wk_return_value(out, wk_int((int64_t)window.length + 1));
    int64_t count = 0;
    for (size_t at;; count++) {
        WK_CHECK(search(cx, rest, sought, FROM_LEFT, &at));
        if (at == NOT_FOUND || rest.bytes + at >= window.bytes + window.length) break;
        rest = from(rest, at + sought.length);
    }
    return wk_return_value(out, wk_int(count));
}

#define SEARCHING_OP(id, name, result, function, how)                                              \
    WK_OP_AS(string_##id,                                                                          \
             "aten::" name "(str self, str substr, int start=0, int end=-1) -> " result, function, \
             .variant = (how))
SEARCHING_OP(find, "find", "int", find, FROM_LEFT);
SEARCHING_OP(rfind, "rfind", "int", find, FROM_RIGHT);
SEARCHING_OP(index, "index.str", "int", find, FROM_LEFT | MUST_FIND);
SEARCHING_OP(rindex, "rindex", "int", find, FROM_RIGHT | MUST_FIND);
SEARCHING_OP(startswith, "startswith", "bool", has_at_edge, FROM_LEFT);
SEARCHING_OP(endswith, "endswith", "bool", has_at_edge, FROM_RIGHT);
SEARCHING_OP(count, "count", "int", count_matches, FROM_LEFT);

static wick_status strip(WK_OP_PARAMETERS) {
    span text = span_of(arg[0]), set = span_of(arg[1]);
    bool in_set[UCHAR_MAX + 1] = {false};
    for (size_t i = 0; i < set.length; i++) in_set[(unsigned char)set.bytes[i]] = true;
    while (site->op->variant & FROM_LEFT && text.length && in_set[(unsigned char)text.bytes[0]])
        text = from(text, 1);
    while (site->op->variant & FROM_RIGHT && text.length &&
           in_set[(unsigned char)text.bytes[text.length - 1]])
        text.length--;
    return return_span(cx, text, out);
}

#define STRIPPING_OP(id, sides)                                                                    \
    WK_OP_AS(string_##id, "aten::" #id "(str self, str chars=\" \\n\\t\\f\\v\") -> str", strip,    \
             .variant = (sides))
STRIPPING_OP(strip, FROM_LEFT | FROM_RIGHT);
STRIPPING_OP(lstrip, FROM_LEFT);
STRIPPING_OP(rstrip, FROM_RIGHT);

static wick_status partition(WK_OP_PARAMETERS) {
    span text = span_of(arg[0]), separator = span_of(arg[1]);
    size_t at;
    WK_CHECK(search(cx, text, separator, site->op->variant, &at));
    if (at == NOT_FOUND) {
        at = site->op->variant == FROM_LEFT ? text.length : 0;
        separator.length = 0;
    }
    WK_CHECK(return_span(cx, before(text, at), &out[0]));
    WK_CHECK(return_span(cx, separator, &out[1]));
    return return_span(cx, from(text, at + separator.length), &out[2]);
}
WK_OP_AS(string_partition, "aten::partition(str self, str separator) -> (str, str, str)", partition,
         .variant = FROM_LEFT);
WK_OP_AS(string_rpartition, "aten::rpartition(str self, str separator) -> (str, str, str)",
         partition, .variant = FROM_RIGHT);

/* A negative limit is none. */
WK_OP(string_replace, "aten::replace(str self, str old, str new, int max=-1) -> str") {
    span rest = span_of(arg[0]), old = span_of(arg[1]), replacement = span_of(arg[2]);
    wk_text text = {0};
    for (int64_t done = 0; done != arg[3].as.i && !text.status; done++) {
        size_t skipped = old.length == 0 && done > 0; /* an empty string matches between bytes */
        size_t at = NOT_FOUND;
        if (skipped <= rest.length) text.status = search(cx, rest, old, FROM_LEFT, &at);
        if (text.status || at == NOT_FOUND) break;
        wk_text_add(cx, &text, rest.bytes, at + skipped);
        wk_text_add(cx, &text, replacement.bytes, replacement.length);
        rest = from(rest, at + skipped + old.length);
    }
    wk_text_add(cx, &text, rest.bytes, rest.length);
    return wk_string_from_text(cx, &text, out);
}

/* ---- Splitting ---- */

static wick_status new_pieces(wick_ctx *cx, wk_site *site, wick_value *out) {
    return wk_tagged_new(cx, site, WICK_LIST, "List[str]", out);
}

static wick_status add_piece(wick_ctx *cx, wick_value pieces, span piece) {
    wick_value string;
    WK_CHECK(return_span(cx, piece, &string));
    return wk_list_append_owned(cx, pieces, string);
}

static size_t length_up_to_any(span text, span set) {
    size_t at = 0;
    while (at < text.length && !is_among(text.bytes[at], set)) at++;
    return at;
}

static wick_status add_words(wick_ctx *cx, wick_value pieces, span rest) {
    while (rest.length > 0) {
        size_t length = length_up_to_any(rest, LITERAL(" \t" LINE_BREAKS));
        if (length > 0) WK_CHECK(add_piece(cx, pieces, before(rest, length)));
        rest = from(rest, WK_MAX(length, 1));
    }
    return WICK_OK;
}

/* Without a separator, TorchScript ignores the limit. */
static wick_status split(WK_OP_PARAMETERS) {
    span rest = span_of(arg[0]);
    bool backwards = site->op->variant == FROM_RIGHT;
    WK_CHECK(new_pieces(cx, site, out));
    if (wk_is_none(arg[1])) return add_words(cx, *out, rest);
    span separator = span_of(arg[1]);
    WK_REQUIRE(separator.length > 0, WICK_EVALUE, "ValueError: empty separator");
    for (int64_t done = 0; done != arg[2].as.i; done++) {
        size_t at;
        WK_CHECK(search(cx, rest, separator, site->op->variant, &at));
        if (at == NOT_FOUND) break;
        span left = before(rest, at), right = from(rest, at + separator.length);
        WK_CHECK(add_piece(cx, *out, backwards ? right : left));
        rest = backwards ? left : right;
    }
    WK_CHECK(add_piece(cx, *out, rest));
    if (backwards) wk_list_reverse(*out);
    return WICK_OK;
}
WK_OP_AS(string_split, "aten::split.str(str self, str? separator=None, int max=-1) -> str[]", split,
         .variant = FROM_LEFT);
WK_OP_AS(string_rsplit, "aten::rsplit(str self, str separator=\" \", int max=-1) -> str[]", split,
         .variant = FROM_RIGHT);

/* In TorchScript "\r\n" is two ends, and a kept end is an item of its own. */
WK_OP(string_splitlines, "aten::splitlines(str self, bool keepends=False) -> str[]") {
    WK_CHECK(new_pieces(cx, site, out));
    for (span rest = span_of(arg[0]); rest.length > 0; rest = from(rest, 1)) {
        size_t length = length_up_to_any(rest, LITERAL(LINE_BREAKS));
        WK_CHECK(add_piece(cx, *out, before(rest, length)));
        rest = from(rest, length);
        if (rest.length == 0) break;
        if (arg[1].as.i) WK_CHECK(add_piece(cx, *out, before(rest, 1)));
    }
    return WICK_OK;
}

WK_OP(string_characters, "aten::list(str t) -> str[]") {
    WK_CHECK(new_pieces(cx, site, out));
    for (span rest = span_of(arg[0]); rest.length > 0; rest = from(rest, 1))
        WK_CHECK(add_piece(cx, *out, before(rest, 1)));
    return WICK_OK;
}
