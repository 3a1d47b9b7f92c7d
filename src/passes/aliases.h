/* Which values of a graph may share memory, and what happens to that memory.
 *
 * Variables that may be, view or contain one another form a group. The order of nodes is ignored,
 * so the answers hold at every point of the graph, in loops too. */
#ifndef WK_ALIASES_H
#define WK_ALIASES_H

#include "ir/graph.h"

enum {
    WK_LASTING = 1, /* it may exist before the call: an argument, an attribute, a constant */
    WK_ESCAPES = 2, /* it may be returned or stored */
    WK_WRITTEN = 4
};

typedef struct wk_aliases {
    struct wk_alias_group *groups; /* by variable id */
    uint32_t count;
    bool lasting_written; /* anything that lasts may alias anything else that does */
} wk_aliases;

wick_status wk_aliases_find(wick_ctx *cx, const wk_graph *graph, wk_aliases *out);
/* The facts above for the variable's group; all of them for a variable that was added since. */
unsigned wk_alias_facts(wk_aliases *aliases, const wk_var *var);
/* The id of the variable that stands for its group. It must not have been added since. */
uint32_t wk_alias_group_of(wk_aliases *aliases, const wk_var *var);
void wk_aliases_free(wick_ctx *cx, wk_aliases *aliases);

/* Whether the operator does more than give its results, so that it must run where it stands. */
bool wk_operator_has_effect(const wk_node *node);

/* Whether the value, or anything in it, can be changed in place. */
bool wk_is_mutable(wick_value value);

#endif
