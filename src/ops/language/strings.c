/* Strings: indexing, joining, padding, case and classes of character. */
#include "ops/language/language.h"

/* Makes `*out` a string of `length` bytes for the caller to fill. */
static wick_status blank_string(wick_ctx *cx, size_t length, wick_value *out, char **bytes) {
    WK_CHECK(wk_bytes_new(cx, WICK_STRING, NULL, length, out));
    *bytes = wk_as_string(*out)->bytes;
    return WICK_OK;
}

WK_OP_WITH(string_length, "aten::len.str(str s) -> int", WK_OP_INDEXES) {
    return wk_return_value(out, wk_int((int64_t)wk_as_string(arg[0])->length));
}

static wick_status character_at(WK_OP_PARAMETERS) {
    const wk_string *string = wk_as_string(arg[0]);
    size_t at;
    WK_CHECK(wk_sequence_index(cx, "string", arg[1].as.i, string->length, &at));
    return wk_string_new(cx, string->bytes + at, 1, out);
}
WK_OP_AS(string_item, "aten::__getitem__.str(str s, int index) -> str", character_at,
         .flags = WK_OP_INDEXES);
WK_OP_AS(string_index_item, "prim::StringIndex(str string, int index) -> str", character_at,
         .flags = WK_OP_INDEXES);

WK_OP(string_slice,
      "aten::slice.str(str string, int? start=None, int? end=None, int step=1) -> str") {
    const wk_string *string = wk_as_string(arg[0]);
    wk_sequence_slice slice;
    char *bytes;
    WK_CHECK(wk_read_sequence_slice(cx, arg + 1, string->length, &slice));
    WK_CHECK(blank_string(cx, slice.count, out, &bytes));
    for (size_t i = 0; i < slice.count; i++)
        bytes[i] = string->bytes[slice.start + (int64_t)i * slice.step];
    return WICK_OK;
}

static wick_status join(wick_ctx *cx, const char *separator, size_t separator_length, size_t count,
                        const wick_value *strings, wick_value *out) {
    wk_text text = {0};
    for (size_t i = 0; i < count; i++) {
        if (i > 0) wk_text_add(cx, &text, separator, separator_length);
        wk_text_script_value(cx, &text, strings[i]);
    }
    return wk_string_from_text(cx, &text, out);
}

WK_OP(string_add, "aten::add.str(str a, str b) -> str") { return join(cx, "", 0, 2, arg, out); }

WK_OP(string_join, "aten::join(str self, str[] values) -> str") {
    const wk_string *separator = wk_as_string(arg[0]);
    return join(cx, separator->bytes, separator->length, wk_count(arg[1]), wk_items(arg[1]), out);
}

/* ---- Padding ---- */

enum { KEEP_LEFT, KEEP_RIGHT, KEEP_CENTER };

static wick_status pad(wick_ctx *cx, wick_value value, int64_t width, char fill, int alignment,
                       wick_value *out) {
    const wk_string *string = wk_as_string(value);
    if (width <= (int64_t)string->length) return wk_return_value(out, value);
    size_t spare = (size_t)width - string->length, before = alignment == KEEP_RIGHT ? spare : 0;
    if (alignment == KEEP_CENTER) before = (spare + (size_t)width % 2) / 2;
    char *bytes;
    WK_CHECK(blank_string(cx, (size_t)width, out, &bytes));
    memset(bytes, fill, (size_t)width);
    memcpy(bytes + before, string->bytes, string->length);
    return WICK_OK;
}

static wick_status justify(WK_OP_PARAMETERS) {
    const wk_string *fill = wk_as_string(arg[2]);
    WK_REQUIRE(fill->length == 1, WICK_EVALUE,
               "the fill character must be exactly one character long, not %zu", fill->length);
    return pad(cx, arg[0], arg[1].as.i, fill->bytes[0], site->op->variant, out);
}

#define JUSTIFYING_OP(id, alignment)                                                               \
    WK_OP_AS(string_##id, "aten::" #id "(str self, int width, str fillchar=\" \") -> str",         \
             justify, .variant = (alignment))
JUSTIFYING_OP(ljust, KEEP_LEFT);
JUSTIFYING_OP(rjust, KEEP_RIGHT);
JUSTIFYING_OP(center, KEEP_CENTER);

/* Unlike Python's, it puts the zeros before a sign. */
WK_OP(string_zfill, "aten::zfill(str self, int width) -> str") {
    return pad(cx, arg[0], arg[1].as.i, '0', KEEP_RIGHT, out);
}

/* The position after a byte, or SIZE_MAX if that overflows. New lines don't restart it. */
static size_t position_after(size_t position, char byte, int64_t tab) {
    uint64_t width = byte != '\t' ? 1 : tab <= 0 ? 0 : (uint64_t)tab - position % (uint64_t)tab;
    return wk_checked_add(position, width, &position) ? position : SIZE_MAX;
}

WK_OP(string_expandtabs, "aten::expandtabs(str self, int tabsize=8) -> str") {
    const wk_string *string = wk_as_string(arg[0]);
    size_t length = 0;
    char *bytes;
    for (size_t i = 0; i < string->length; i++)
        length = position_after(length, string->bytes[i], arg[1].as.i);
    WK_CHECK(blank_string(cx, length, out, &bytes));
    memset(bytes, ' ', length);
    for (size_t i = 0, at = 0; i < string->length; i++) {
        if (string->bytes[i] != '\t') bytes[at] = string->bytes[i];
        at = position_after(at, string->bytes[i], arg[1].as.i);
    }
    return WICK_OK;
}

/* ---- Classes of character ---- */

enum {
    LOWER = 1,
    UPPER = 2,
    DIGIT = 4,
    BLANK = 8,   /* the space */
    BREAK = 16,  /* other white space */
    SYMBOL = 32, /* whatever else can be printed */
    UNPRINTED = 64,
    LETTER = LOWER | UPPER
};

static int class_of(char byte) {
    if (byte >= 'a' && byte <= 'z') return LOWER;
    if (byte >= 'A' && byte <= 'Z') return UPPER;
    if (byte >= '0' && byte <= '9') return DIGIT;
    if (byte >= '\t' && byte <= '\r') return BREAK;
    return byte == ' ' ? BLANK : byte > ' ' && byte <= '~' ? SYMBOL : UNPRINTED;
}

static int classes_in(wick_value value) {
    const wk_string *string = wk_as_string(value);
    int classes = 0;
    for (size_t i = 0; i < string->length; i++) classes |= class_of(string->bytes[i]);
    return classes;
}

static bool consists_of(wick_value string, int allowed) {
    int classes = classes_in(string);
    return classes != 0 && (classes & ~allowed) == 0;
}

static wick_status has_only(WK_OP_PARAMETERS) {
    return wk_return_value(out, wk_bool(consists_of(arg[0], site->op->variant)));
}

static wick_status has_case(WK_OP_PARAMETERS) {
    return wk_return_value(out, wk_bool((classes_in(arg[0]) & LETTER) == site->op->variant));
}

#define CLASS_OP(id, function, classes)                                                            \
    WK_OP_AS(string_##id, "aten::" #id "(str self) -> bool", function, .variant = (classes))
CLASS_OP(isalpha, has_only, LETTER);
CLASS_OP(isalnum, has_only, LETTER | DIGIT);
CLASS_OP(isdigit, has_only, DIGIT);
CLASS_OP(isdecimal, has_only, DIGIT);
CLASS_OP(isnumeric, has_only, DIGIT);
CLASS_OP(isspace, has_only, BLANK | BREAK);
CLASS_OP(islower, has_case, LOWER);
CLASS_OP(isupper, has_case, UPPER);

WK_OP(string_isprintable, "aten::isprintable(str self) -> bool") {
    return wk_return_value(out, wk_bool((classes_in(arg[0]) & (BREAK | UNPRINTED)) == 0));
}

/* TorchScript allows no underscores. */
WK_OP(string_isidentifier, "aten::isidentifier(str self) -> bool") {
    bool starts_well = class_of(wk_as_string(arg[0])->bytes[0]) & LETTER;
    return wk_return_value(out, wk_bool(starts_well && consists_of(arg[0], LETTER | DIGIT)));
}

/* ---- Case ---- */

enum { LOWER_CASE, UPPER_CASE, SWAPPED_CASE, SENTENCE_CASE, TITLE_CASE };

static char cased_at(const wk_string *string, size_t at, int style) {
    char byte = string->bytes[at];
    bool upper = style == UPPER_CASE;
    if (style == SWAPPED_CASE) upper = class_of(byte) == LOWER;
    if (style == SENTENCE_CASE) upper = at == 0;
    if (style == TITLE_CASE) upper = at == 0 || !(class_of(string->bytes[at - 1]) & LETTER);
    return (char)(upper ? wk_upper_case(byte) : wk_lower_case(byte));
}

static wick_status change_case(WK_OP_PARAMETERS) {
    const wk_string *string = wk_as_string(arg[0]);
    char *bytes;
    WK_CHECK(blank_string(cx, string->length, out, &bytes));
    for (size_t i = 0; i < string->length; i++) bytes[i] = cased_at(string, i, site->op->variant);
    return WICK_OK;
}

#define CASE_OP(id, style)                                                                         \
    WK_OP_AS(string_##id, "aten::" #id "(str self) -> str", change_case, .variant = (style))
CASE_OP(lower, LOWER_CASE);
CASE_OP(upper, UPPER_CASE);
CASE_OP(swapcase, SWAPPED_CASE);
CASE_OP(capitalize, SENTENCE_CASE);
CASE_OP(title, TITLE_CASE);

WK_OP(string_istitle, "aten::istitle(str self) -> bool") {
    const wk_string *string = wk_as_string(arg[0]);
    bool is_title = classes_in(arg[0]) & LETTER;
    for (size_t i = 0; i < string->length; i++)
        is_title &= string->bytes[i] == cased_at(string, i, TITLE_CASE);
    return wk_return_value(out, wk_bool(is_title));
}
