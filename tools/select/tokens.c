#include "tokens.h"

static bool is_in_word(char c) {
    return (c >= 'a' && c <= 'z') || (c >= 'A' && c <= 'Z') || (c >= '0' && c <= '9') || c == '_';
}

static const char *after_word(const char *at, const char *end) {
    while (at < end && is_in_word(*at)) at++;
    return at;
}

static const char *after_spaces(const char *at, const char *end) {
    while (at < end && (unsigned char)*at <= ' ') at++;
    return at;
}

static const char *after_line(const char *at, const char *end) {
    while (at < end && *at != '\n') at++;
    return at;
}

static const char *after_quoted(const char *at, const char *end) {
    char quote = *at++;
    while (at < end && *at != quote) at += *at == '\\' && at + 1 < end ? 2 : 1;
    return at < end ? at + 1 : end;
}

/* The literal that comes next, perhaps behind line markers, or NULL. */
static const char *joined_literal(const char *at, const char *end) {
    for (at = after_spaces(at, end); at < end && *at == '#';)
        at = after_spaces(after_line(at, end), end);
    return at < end && *at == '"' ? at : NULL;
}

token take_token_or_marker(span *code) {
    const char *end = span_end(*code), *start = after_spaces(code->start, end), *at = start + 1;
    token_kind kind = TOKEN_OTHER;
    if (start == end) {
        kind = TOKEN_END;
        at = end;
    } else if (is_in_word(*start)) {
        kind = *start > '9' ? TOKEN_NAME : TOKEN_OTHER;
        at = after_word(start, end);
    } else if (*start == '.' || (*start == '-' && at < end && *at == '>')) {
        kind = TOKEN_MEMBER;
        at = after_word(at + (*start == '-'), end);
    } else if (*start == '#') {
        kind = TOKEN_MARKER;
        at = after_line(start, end);
    } else if (*start == '\'') {
        at = after_quoted(start, end);
    } else if (*start == '"') {
        kind = TOKEN_STRING;
        for (const char *next = start; next; next = joined_literal(at, end))
            at = after_quoted(next, end);
    }
    *code = span_between(at, end);
    return (token){kind, span_between(start, at)};
}

token take_token(span *code) {
    token next = take_token_or_marker(code);
    while (next.kind == TOKEN_MARKER) next = take_token_or_marker(code);
    return next;
}

span string_content(token string) {
    char *content = copy_of(string.text);
    const char *end = span_end(string.text);
    size_t length = 0;
    for (const char *next = string.text.start; next;) {
        const char *after = after_quoted(next, end);
        for (const char *at = next + 1; at < after - 1; at++) content[length++] = *at;
        next = joined_literal(after, end);
    }
    return (span){content, length};
}
