#include <math.h>

#include "base/platform.h"
#include "import/script/syntax.h"
#include "value/value.h"

wick_status wk_parser_expected(const wk_parser *parser, const char *wanted) {
    const wk_lexer *lexer = &parser->lexer;
    if (lexer->kind == WK_TOKEN_NEWLINE || lexer->kind == WK_TOKEN_END)
        return wk_errorf(parser->cx, WICK_EFORMAT, "expected %s, but the line ends", wanted);
    return wk_errorf(parser->cx, WICK_EFORMAT, "expected %s, but found '%.*s'", wanted,
                     WK_SPAN_TEXT(lexer->token));
}

wick_status wk_parser_require(wk_parser *parser, char mark) {
    if (wk_parser_take(parser, mark)) return WICK_OK;
    return wk_parser_expected(parser, (char[]){'\'', mark, '\'', 0});
}

static wick_status make(wk_parser *parser, wk_expression_kind kind, wk_expression *subject,
                        wk_expression **out) {
    WK_CHECK(WK_ARENA_NEW(parser->cx, parser->arena, 1, out));
    (*out)->kind = kind;
    (*out)->subject = subject;
    return WICK_OK;
}

/* An expression whose text is the name that comes next. */
static wick_status make_named(wk_parser *parser, wk_expression_kind kind, wk_expression *subject,
                              wk_expression **out) {
    if (parser->lexer.kind != WK_TOKEN_NAME) return wk_parser_expected(parser, "a name");
    WK_CHECK(make(parser, kind, subject, out));
    (*out)->text = parser->lexer.token;
    wk_lexer_advance(&parser->lexer);
    return WICK_OK;
}

wick_status wk_parse_name(wk_parser *parser, wk_expression **out) {
    return make_named(parser, WK_EXPRESSION_NAME, NULL, out);
}

/* ---- Literals ---- */

static bool is_number(const wk_lexer *lexer) {
    wk_span token = lexer->token;
    if (lexer->kind != WK_TOKEN_NAME) return lexer->kind == WK_TOKEN_NUMBER;
    return (wk_span_starts_with(token, "inf") || wk_span_starts_with(token, "nan")) &&
           (token.length == 3 || (token.length == 4 && token.start[3] == 'j')) &&
           !wk_lexer_at_target(lexer);
}

static bool read_integer(wk_span digits, bool negative, int64_t *out) {
    *out = 0;
    for (size_t i = 0; i < digits.length; i++) {
        int digit = digits.start[i] - '0';
        if (digit < 0 || digit > 9 || !wk_checked_mul(*out, 10, out) ||
            !wk_checked_add(*out, negative ? -digit : digit, out))
            return false;
    }
    return true;
}

static bool read_float(wk_span text, double *out) {
    if (wk_span_is(text, "inf") || wk_span_is(text, "nan")) {
        *out = text.start[0] == 'i' ? (double)INFINITY : (double)NAN;
        return true;
    }
    bool is_float = memchr(text.start, '.', text.length) || memchr(text.start, 'e', text.length);
    return is_float && wk_parse_double(text.start, text.length, out) == text.length;
}

/* signed := ['+' | '-'] NUMBER */
static wick_status parse_signed(wk_parser *parser, wick_value *out, bool *is_imaginary) {
    bool negative = !wk_parser_take(parser, '+') && wk_parser_take(parser, '-');
    if (!is_number(&parser->lexer)) return wk_parser_expected(parser, "a number");
    wk_span text = parser->lexer.token;
    *is_imaginary = text.start[text.length - 1] == 'j';
    text.length -= *is_imaginary;
    int64_t integer;
    double real;
    if (read_integer(text, negative, &integer))
        *out = wk_int(integer);
    else if (read_float(text, &real))
        *out = wk_float(negative ? -real : real);
    else
        return wk_parser_expected(parser, "a float, or an int that fits in 64 bits");
    wk_lexer_advance(&parser->lexer);
    return WICK_OK;
}

/* number := signed [signed], where the second is imaginary */
static wick_status parse_number(wk_parser *parser, wk_expression **out) {
    wick_value real = wk_float(0), last = {0};
    bool is_imaginary = false;
    WK_CHECK(parse_signed(parser, &last, &is_imaginary));
    if (!is_imaginary && (parser->lexer.kind == '+' || parser->lexer.kind == '-')) {
        real = last;
        WK_CHECK(parse_signed(parser, &last, &is_imaginary));
        if (!is_imaginary) return wk_parser_expected(parser, "the 'j' of a complex number");
    }
    WK_CHECK(make(parser, is_imaginary ? WK_EXPRESSION_COMPLEX : WK_EXPRESSION_LITERAL, NULL, out));
    if (is_imaginary) {
        (*out)->real = wk_to_double(real);
        (*out)->imaginary = wk_to_double(last);
    } else {
        (*out)->literal = last;
    }
    return WICK_OK;
}

/* Reads what follows a backslash. */
static char unescape(const char **at, const char *end) {
    static const char letters[] = "abfnrtv", meanings[] = "\a\b\f\n\r\t\v";
    unsigned code = 0, digits = 0;
    for (; digits < 3 && *at < end && **at >= '0' && **at <= '7'; digits++)
        code = code * 8 + (unsigned)(*(*at)++ - '0');
    if (digits) return (char)code;
    char letter = *(*at)++;
    const char *known = memchr(letters, letter, sizeof letters - 1);
    return known ? meanings[known - letters] : letter;
}

static wick_status parse_string(wk_parser *parser, wk_expression **out) {
    wk_span text = {parser->lexer.token.start + 1, parser->lexer.token.length - 2};
    if (memchr(text.start, '\\', text.length)) {
        char *decoded;
        size_t length = 0;
        WK_CHECK(WK_ARENA_NEW(parser->cx, parser->arena, text.length, &decoded));
        for (const char *at = text.start, *end = at + text.length; at < end;) {
            char letter = *at++;
            decoded[length++] = letter == '\\' ? unescape(&at, end) : letter;
        }
        text = (wk_span){decoded, length};
    }
    WK_CHECK(make(parser, WK_EXPRESSION_STRING, NULL, out));
    (*out)->text = text;
    wk_lexer_advance(&parser->lexer);
    return WICK_OK;
}

static wick_status parse_word(wk_parser *parser, wk_expression **out) {
    wk_span word = parser->lexer.token;
    if (wk_span_is(word, "None") || wk_span_is(word, "True") || wk_span_is(word, "False")) {
        WK_CHECK(make(parser, WK_EXPRESSION_LITERAL, NULL, out));
        if (word.start[0] != 'N') (*out)->literal = wk_bool(word.start[0] == 'T');
        wk_lexer_advance(&parser->lexer);
        return WICK_OK;
    }
    if (wk_span_is(word, "torch") || wk_span_is(word, "ops") || wk_span_is(word, "__torch__"))
        wk_lexer_extend_name(&parser->lexer, SIZE_MAX);
    if (wk_span_is(word, "CONSTANTS")) wk_lexer_extend_name(&parser->lexer, 1);
    return wk_parse_name(parser, out);
}

/* ---- Brackets ---- */

/* Parses one item, or a chain of them. */
typedef wick_status item_parser(wk_parser *parser, wk_expression **out);

/* items := {item ','} [item] closer. The list may already have its first item. */
static wick_status parse_items(wk_parser *parser, item_parser *parse_item, char closer,
                               wk_expression *list) {
    wk_expression **tail = &list->items;
    for (;;) {
        for (; *tail; tail = &(*tail)->next) list->count++;
        if (list->count && !wk_parser_take(parser, ',')) break;
        if (parser->lexer.kind == closer) break;
        WK_CHECK(parse_item(parser, tail));
    }
    return wk_parser_require(parser, closer);
}

/* argument := [NAME '='] expression */
static wick_status parse_argument(wk_parser *parser, wk_expression **out) {
    WK_CHECK(wk_parse_expression(parser, out));
    if ((*out)->kind != WK_EXPRESSION_NAME || !wk_parser_take(parser, '=')) return WICK_OK;
    (*out)->kind = WK_EXPRESSION_KEYWORD;
    return wk_parse_expression(parser, &(*out)->subject);
}

/* entry := expression ':' expression */
static wick_status parse_entry(wk_parser *parser, wk_expression **out) {
    WK_CHECK(wk_parse_expression(parser, out));
    WK_CHECK(wk_parser_require(parser, ':'));
    return wk_parse_expression(parser, &(*out)->next);
}

/* parameter := NAME [':' expression] ['=' expression] */
static wick_status parse_parameter(wk_parser *parser, wk_expression **out) {
    WK_CHECK(make_named(parser, WK_EXPRESSION_PARAMETER, NULL, out));
    if (wk_parser_take(parser, ':')) WK_CHECK(wk_parse_expression(parser, &(*out)->subject));
    return wk_parser_take(parser, '=') ? wk_parse_expression(parser, &(*out)->items) : WICK_OK;
}

wick_status wk_parse_parameters(wk_parser *parser, wk_expression **out) {
    WK_CHECK(wk_parser_require(parser, '('));
    WK_CHECK(make(parser, WK_EXPRESSION_TUPLE, NULL, out));
    return parse_items(parser, parse_parameter, ')', *out);
}

/* group := '(' expression ')' | '(' items ')' */
static wick_status parse_group(wk_parser *parser, wk_expression **out) {
    wk_expression *first = NULL;
    if (parser->lexer.kind != ')') {
        WK_CHECK(wk_parse_expression(parser, &first));
        *out = first;
        if (wk_parser_take(parser, ')')) return WICK_OK;
    }
    WK_CHECK(make(parser, WK_EXPRESSION_TUPLE, NULL, out));
    (*out)->items = first;
    return parse_items(parser, wk_parse_expression, ')', *out);
}

/* subscript := '[' items ']' | '[' expression ':' expression ']' */
static wick_status parse_subscript(wk_parser *parser, wk_expression *index) {
    if (wk_parser_take(parser, ']')) { /* how older releases print Tuple[()] */
        index->count = 1;
        return make(parser, WK_EXPRESSION_TUPLE, NULL, &index->items);
    }
    WK_CHECK(wk_parse_expression(parser, &index->items));
    if (!wk_parser_take(parser, ':')) return parse_items(parser, wk_parse_expression, ']', index);
    index->kind = WK_EXPRESSION_SLICE;
    index->count = 2;
    WK_CHECK(wk_parse_expression(parser, &index->items->next));
    return wk_parser_require(parser, ']');
}

/* ---- Expressions ---- */

/* atom := number | STRING | NAME | group | '[' items ']' | '{' entries '}' */
static wick_status parse_atom(wk_parser *parser, wk_expression **out) {
    if (parser->lexer.kind == '-' || is_number(&parser->lexer)) return parse_number(parser, out);
    if (parser->lexer.kind == WK_TOKEN_NAME) return parse_word(parser, out);
    if (parser->lexer.kind == WK_TOKEN_STRING) return parse_string(parser, out);
    if (wk_parser_take(parser, '(')) return parse_group(parser, out);
    if (wk_parser_take(parser, '[')) {
        WK_CHECK(make(parser, WK_EXPRESSION_LIST, NULL, out));
        return parse_items(parser, wk_parse_expression, ']', *out);
    }
    if (wk_parser_take(parser, '{')) {
        WK_CHECK(make(parser, WK_EXPRESSION_DICT, NULL, out));
        return parse_items(parser, parse_entry, '}', *out);
    }
    return wk_parser_expected(parser, "an expression");
}

/* expression := atom {'.' NAME | '(' arguments ')' | subscript} */
static wick_status parse_suffixed(wk_parser *parser, wk_expression **out) {
    WK_CHECK(parse_atom(parser, out));
    for (;;) {
        if (wk_parser_take(parser, '.')) {
            WK_CHECK(make_named(parser, WK_EXPRESSION_ATTRIBUTE, *out, out));
        } else if (wk_parser_take(parser, '(')) {
            WK_CHECK(make(parser, WK_EXPRESSION_CALL, *out, out));
            WK_CHECK(parse_items(parser, parse_argument, ')', *out));
        } else if (wk_parser_take(parser, '[')) {
            WK_CHECK(make(parser, WK_EXPRESSION_INDEX, *out, out));
            WK_CHECK(parse_subscript(parser, *out));
        } else {
            return WICK_OK;
        }
    }
}

wick_status wk_parse_expression(wk_parser *parser, wk_expression **out) {
    WK_CHECK(wk_descend(parser->cx, "expressions"));
    wick_status st = parse_suffixed(parser, out);
    wk_ascend(parser->cx);
    return st;
}

wick_status wk_parse_expressions(wk_parser *parser, wk_expression **out) {
    WK_CHECK(wk_parse_expression(parser, out));
    if (parser->lexer.kind != ',') return WICK_OK;
    wk_expression *last = *out;
    WK_CHECK(make(parser, WK_EXPRESSION_TUPLE, NULL, out));
    (*out)->items = last;
    for ((*out)->count = 1; wk_parser_take(parser, ','); (*out)->count++, last = last->next) {
        if (parser->lexer.kind == '=' || parser->lexer.kind == WK_TOKEN_NEWLINE) break;
        WK_CHECK(wk_parse_expression(parser, &last->next));
    }
    return WICK_OK;
}
