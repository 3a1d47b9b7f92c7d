/* The tokens of preprocessed C, as far as telling names from the rest takes. */
#ifndef SELECT_TOKENS_H
#define SELECT_TOKENS_H

#include "support.h"

typedef enum token_kind {
    TOKEN_END,
    TOKEN_NAME,
    TOKEN_MEMBER, /* a name with the . or -> before it */
    TOKEN_STRING, /* with its quotes, and the literals that it is joined to */
    TOKEN_MARKER, /* a line that starts with # */
    TOKEN_OTHER   /* a number, a character constant, or one character of punctuation */
} token_kind;

typedef struct token {
    token_kind kind;
    span text;
} token;

/* Takes the next token off `*code`. */
token take_token_or_marker(span *code);
token take_token(span *code);

static inline bool token_is(token t, char punctuation) {
    return t.kind == TOKEN_OTHER && *t.text.start == punctuation;
}

/* What a TOKEN_STRING holds, on the heap. Escapes stay as they are. */
span string_content(token string);

#endif
