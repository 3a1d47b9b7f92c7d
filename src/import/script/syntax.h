/* The syntax tree of saved TorchScript. PyTorch prints a compiled graph, so the language is far
 * smaller than the one that people write: no operators, no early exits, no comprehensions.
 * A tree lives in an arena, and points into its source. */
#ifndef WK_SYNTAX_H
#define WK_SYNTAX_H

#include "base/arena.h"
#include "import/script/lexer.h"

typedef enum wk_expression_kind {
    WK_EXPRESSION_LITERAL,   /* `literal`: None, a bool, an int or a float */
    WK_EXPRESSION_COMPLEX,   /* `real` and `imaginary` */
    WK_EXPRESSION_STRING,    /* `text`, decoded */
    WK_EXPRESSION_NAME,      /* `text`; under torch, ops, __torch__ and CONSTANTS, with its dots */
    WK_EXPRESSION_ATTRIBUTE, /* subject.text */
    WK_EXPRESSION_CALL,      /* subject(items) */
    WK_EXPRESSION_INDEX,     /* subject[items] */
    WK_EXPRESSION_SLICE,     /* subject[item:item] */
    WK_EXPRESSION_TUPLE,     /* (items) */
    WK_EXPRESSION_LIST,      /* [items] */
    WK_EXPRESSION_DICT,      /* {key: value}, whose items alternate */
    WK_EXPRESSION_KEYWORD,   /* text=subject, among a call's items */
    WK_EXPRESSION_PARAMETER  /* text: subject=item; the annotation and the default may be NULL */
} wk_expression_kind;

typedef struct wk_expression {
    wk_expression_kind kind;
    union {
        wk_span text;
        wick_value literal;
        struct {
            double real, imaginary;
        };
    };
    struct wk_expression *subject;
    struct wk_expression *items; /* linked by `next` */
    size_t count;
    struct wk_expression *next;
} wk_expression;

typedef enum wk_statement_kind {
    WK_STATEMENT_EXPRESSION, /* value */
    WK_STATEMENT_ASSIGN,     /* target: annotation = value; either of the last two may be NULL */
    WK_STATEMENT_RETURN,     /* return value */
    WK_STATEMENT_IF,         /* if value: body else: otherwise */
    WK_STATEMENT_FOR,        /* for target in range(value): body */
    WK_STATEMENT_WHILE,      /* while value: body */
    WK_STATEMENT_WITH,       /* with value as target: body; the target may be NULL */
    WK_STATEMENT_DEF,        /* def target(value's items) -> annotation: unparsed */
    WK_STATEMENT_CLASS       /* class target(value): body; the base may be NULL */
} wk_statement_kind;

typedef struct wk_statement {
    wk_statement_kind kind;
    uint32_t line;
    wk_span text; /* of that line */
    ptrdiff_t indent;
    wk_expression *target, *annotation, *value;
    struct wk_statement *body, *otherwise, *next;
    /* A function's body, which is parsed only while it is lowered: that keeps memory low, and an
     * error in it to itself. NULL if it is empty. */
    const wk_lexer *unparsed;
} wk_statement;

typedef struct wk_parser {
    wick_ctx *cx;
    wk_arena *arena;
    wk_lexer lexer; /* after a failure, at the token that is to blame */
} wk_parser;

/* The statements that start in the present token's column, up to one that starts further left. */
wick_status wk_parse_statements(wk_parser *parser, wk_statement **out);
wick_status wk_parse_expression(wk_parser *parser, wk_expression **out);

/* ---- Shared by the parser's files ---- */

/* One expression, or several with commas between them as a tuple. */
wick_status wk_parse_expressions(wk_parser *parser, wk_expression **out);
/* A plain name. */
wick_status wk_parse_name(wk_parser *parser, wk_expression **out);
/* A function's parameters in their brackets, as a tuple. */
wick_status wk_parse_parameters(wk_parser *parser, wk_expression **out);
/* Always fails, naming the present token. */
wick_status wk_parser_expected(const wk_parser *parser, const char *wanted);
/* Takes a punctuation mark, or fails. */
wick_status wk_parser_require(wk_parser *parser, char mark);

static inline bool wk_parser_take(wk_parser *parser, int kind) {
    if (parser->lexer.kind != kind) return false;
    wk_lexer_advance(&parser->lexer);
    return true;
}

static inline bool wk_is_name(const wk_expression *expression, const char *name) {
    return expression->kind == WK_EXPRESSION_NAME && wk_span_is(expression->text, name);
}

#endif
