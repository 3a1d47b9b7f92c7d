#include "import/script/lexer.h"

static bool is_digit(char letter) { return letter >= '0' && letter <= '9'; }

static bool starts_name(char letter) {
    unsigned lower = (unsigned char)letter | 0x20U;
    return (lower >= 'a' && lower <= 'z') || letter == '_' || lower >= 0x80;
}

static bool is_blank(char letter) { return letter == ' ' || letter == '\t' || letter == '\r'; }

static const char *end_of_line(const char *at, const char *end) {
    const char *newline = memchr(at, '\n', (size_t)(end - at));
    return newline ? newline : end;
}

static const char *end_of_name(const char *at, const char *end) {
    while (at < end && (starts_name(*at) || is_digit(*at))) at++;
    return at;
}

static const char *end_of_number(const char *at, const char *end) {
    while (at < end && (is_digit(*at) || *at == '.')) at++;
    if (at < end && (*at == 'e' || *at == 'E')) {
        at++;
        if (at < end && (*at == '+' || *at == '-')) at++;
    }
    return end_of_name(at, end);
}

/* NULL if its line ends first. */
static const char *end_of_string(const char *at, const char *end) {
    char quote = *at++;
    for (bool escaped = false; at < end && *at != '\n'; at++) {
        if (*at == quote && !escaped) return at + 1;
        escaped = !escaped && *at == '\\';
    }
    return NULL;
}

/* Passes over blanks, comments and the line ends that are no tokens. */
static const char *skip_space(wk_lexer *lexer, const char *at) {
    bool joins_lines = lexer->open_brackets || lexer->kind == WK_TOKEN_NEWLINE;
    while (at < lexer->end) {
        if (is_blank(*at)) {
            at++;
        } else if (*at == '#') {
            at = end_of_line(at, lexer->end);
        } else if (*at == '\n' && joins_lines) {
            lexer->line_start = ++at;
            lexer->line++;
        } else {
            break;
        }
    }
    return at;
}

static int punctuation(wk_lexer *lexer, char mark) {
    switch (mark) {
    case '(':
    case '[':
    case '{': lexer->open_brackets++; return mark;
    case ')':
    case ']':
    case '}': lexer->open_brackets -= lexer->open_brackets > 0; return mark;
    case ',':
    case ':':
    case '.':
    case '=':
    case '+':
    case '-': return mark;
    default: return WK_TOKEN_INVALID;
    }
}

/* A newline token is empty, so that the next one's search passes over the line's end. */
void wk_lexer_advance(wk_lexer *lexer) {
    const char *at = skip_space(lexer, lexer->token.start + lexer->token.length);
    const char *end = lexer->end, *after = at;
    if (at == end) {
        bool line_open = lexer->kind != WK_TOKEN_NEWLINE && lexer->kind != WK_TOKEN_END;
        lexer->kind = line_open ? WK_TOKEN_NEWLINE : WK_TOKEN_END;
    } else if (*at == '\n') {
        lexer->kind = WK_TOKEN_NEWLINE;
    } else if (starts_name(*at)) {
        lexer->kind = WK_TOKEN_NAME;
        after = end_of_name(at, end);
    } else if (is_digit(*at)) {
        lexer->kind = WK_TOKEN_NUMBER;
        after = end_of_number(at, end);
    } else if (*at == '"' || *at == '\'') {
        after = end_of_string(at, end);
        lexer->kind = after ? WK_TOKEN_STRING : WK_TOKEN_INVALID;
        if (!after) after = end_of_line(at, end);
    } else if (*at == '-' && end - at > 1 && at[1] == '>') {
        lexer->kind = WK_TOKEN_ARROW;
        after = at + 2;
    } else {
        lexer->kind = punctuation(lexer, *at);
        after = at + 1;
    }
    lexer->token = (wk_span){at, (size_t)(after - at)};
}

wk_lexer wk_lexer_start(wk_span source) {
    const char *start = source.length ? source.start : "";
    wk_lexer lexer = {WK_TOKEN_NEWLINE, {start, 0}, start, start + source.length, 1, 0};
    wk_lexer_advance(&lexer);
    return lexer;
}

void wk_lexer_extend_name(wk_lexer *lexer, size_t most_parts) {
    const char *at = lexer->token.start + lexer->token.length;
    while (most_parts-- > 0 && lexer->end - at > 1 && *at == '.' && starts_name(at[1]))
        at = end_of_name(at + 1, lexer->end);
    lexer->token.length = (size_t)(at - lexer->token.start);
}

void wk_lexer_skip_block(wk_lexer *lexer, ptrdiff_t indent) {
    while (wk_lexer_column(lexer) > indent) {
        lexer->kind = WK_TOKEN_NEWLINE;
        lexer->token = (wk_span){end_of_line(lexer->token.start, lexer->end), 0};
        lexer->open_brackets = 0;
        wk_lexer_advance(lexer);
    }
}

bool wk_lexer_at_target(const wk_lexer *lexer) {
    const char *after = lexer->token.start + lexer->token.length;
    wk_span rest = {after, (size_t)(lexer->end - after)};
    return wk_span_starts_with(rest, " :") || wk_span_starts_with(rest, " =") ||
           wk_span_starts_with(rest, "=");
}

wk_span wk_lexer_line(const wk_lexer *lexer) {
    const char *start = lexer->line_start, *end = end_of_line(start, lexer->end);
    while (start < end && is_blank(*start)) start++;
    while (end > start && is_blank(end[-1])) end--;
    return (wk_span){start, (size_t)(end - start)};
}
