/* The tokens of saved TorchScript. The lexer never fails: what it can't read is an
 * invalid token. */
#ifndef WK_LEXER_H
#define WK_LEXER_H

#include <string.h>

#include "base/status.h"

/* Text with no terminating NUL. */
typedef struct wk_span {
    const char *start;
    size_t length;
} wk_span;

/* The arguments for "%.*s" in a message. */
#define WK_SPAN_TEXT(span) (int)((span).length < 200 ? (span).length : 200), (span).start

static inline bool wk_span_starts_with(wk_span span, const char *prefix) {
    return span.length >= strlen(prefix) && memcmp(span.start, prefix, strlen(prefix)) == 0;
}
static inline bool wk_span_is(wk_span span, const char *text) {
    return span.length == strlen(text) && wk_span_starts_with(span, text);
}
static inline wk_span wk_span_of(const char *text) { return (wk_span){text, strlen(text)}; }
static inline wk_span wk_span_after(wk_span span, size_t skipped) {
    return (wk_span){span.start + skipped, span.length - skipped};
}

/* A punctuation mark is a token whose kind is that character. */
enum {
    WK_TOKEN_END = 256,
    WK_TOKEN_NEWLINE, /* outside brackets, and after a line that had tokens */
    WK_TOKEN_NAME,    /* keywords too */
    WK_TOKEN_NUMBER,  /* unsigned; an imaginary one ends in `j` */
    WK_TOKEN_STRING,  /* with its quotes and escapes */
    WK_TOKEN_ARROW,
    WK_TOKEN_INVALID
};

/* A copy is a bookmark. */
typedef struct wk_lexer {
    int kind; /* of the present token */
    wk_span token;
    const char *line_start, *end;
    uint32_t line;
    size_t open_brackets;
} wk_lexer;

wk_lexer wk_lexer_start(wk_span source);
void wk_lexer_advance(wk_lexer *lexer);
/* Makes the present name take in the `.name` parts that follow it, up to that many. */
void wk_lexer_extend_name(wk_lexer *lexer, size_t most_parts);
/* From the start of a statement, passes over the lines that are indented by more than `indent`. */
void wk_lexer_skip_block(wk_lexer *lexer, ptrdiff_t indent);
/* Whether the present word is being declared or assigned, which makes even `inf` or `for`
 * a name. */
bool wk_lexer_at_target(const wk_lexer *lexer);
/* The present token's line, from its first token on. */
wk_span wk_lexer_line(const wk_lexer *lexer);

/* -1 at the end of the source. */
static inline ptrdiff_t wk_lexer_column(const wk_lexer *lexer) {
    return lexer->kind == WK_TOKEN_END ? -1 : lexer->token.start - lexer->line_start;
}

#endif
