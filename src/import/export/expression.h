/* Compiles the expressions that constrain a program's inputs: sizes as SymPy prints them, such as
 * `2*s0 + 1` or `Add(Symbol('s0'), Integer(1))`, and guards, which are Python conditions such as
 * `L['x'].size()[0] < 9`. */
#ifndef WK_EXPORT_EXPRESSION_H
#define WK_EXPORT_EXPRESSION_H

#include "import/export/call.h"

/* A size that the caller chooses. */
typedef struct wk_symbol {
    const char *name;
    wk_var *var;        /* NULL until an input has given it a value */
    const char *source; /* that input, for messages */
    bool is_noted;
} wk_symbol;

typedef struct wk_term {
    wk_var *var;
    /* Whether it is scale * symbol + offset. A constant has no symbol, and a scale of 0. */
    bool is_linear;
    wk_symbol *symbol;
    int64_t scale, offset;
} wk_term;

enum { WK_MOST_MENTIONS = 4 };

typedef struct wk_expression {
    wk_term value;
    bool is_open; /* it has a symbol with no value yet, so its code is useless */
    const wk_leaf *mentions[WK_MOST_MENTIONS]; /* the first inputs that it reads */
    size_t mention_count;
} wk_expression;

/* `symbols` lives in the scratch arena, and gains those that are new. What wick can't compile is
 * WICK_EUNSUPPORTED. */
wick_status wk_compile_expression(const wk_call *call, wk_map *symbols, const char *text,
                                  wk_expression *out);
/* The same, but the code goes nowhere. */
wick_status wk_examine_expression(const wk_call *call, wk_map *symbols, const char *text,
                                  wk_expression *out);

#endif
