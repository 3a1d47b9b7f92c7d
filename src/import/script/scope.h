/* The variables of a function as it is lowered. Assignments are logged, so that a block's can be
 * collected and undone at its end: the cost of a block is that of its own statements. */
#ifndef WK_SCOPE_H
#define WK_SCOPE_H

#include "import/script/unit.h"

/* At most one is set; none for a variable that is not defined here. */
typedef struct wk_binding {
    wk_var *value;
    const wk_unit_function *function;
    const wk_statement *closure; /* a nested `def`, until it is forked */
} wk_binding;

typedef struct wk_variable {
    wk_span name;
    wk_binding binding;
    size_t stamp;  /* of the last search that met it, */
    wk_var *other; /* and what that noted */
} wk_variable;

typedef struct wk_assignment {
    wk_variable *variable;
    wk_binding binding;
} wk_assignment;

typedef struct wk_assignments {
    wk_assignment *items;
    size_t count;
} wk_assignments;

typedef struct wk_scope {
    wk_map variables;             /* give it an arena before first use */
    WK_VECTOR(wk_assignment) log; /* with the bindings that were replaced */
    size_t stamp;
} wk_scope;

/* NULL if it has never been assigned. */
static inline wk_variable *wk_scope_find(const wk_scope *scope, wk_span name) {
    return wk_map_get(&scope->variables, name.start, name.length);
}
wick_status wk_scope_assign(wick_ctx *cx, wk_scope *scope, wk_span name, wk_binding binding);
wick_status wk_scope_set(wick_ctx *cx, wk_scope *scope, wk_variable *variable, wk_var *value);

static inline size_t wk_scope_mark(const wk_scope *scope) { return scope->log.count; }
/* Undoes the assignments since the mark, and gives the last one of each variable. */
wick_status wk_scope_undo(wick_ctx *cx, wk_scope *scope, size_t mark, wk_assignments *out);
/* The variables that have a value now and that a loop's body assigns, with those values. */
wick_status wk_scope_carried(wick_ctx *cx, wk_scope *scope, const wk_statement *body,
                             wk_assignments *out);

#endif
