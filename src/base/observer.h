/* How loading and compiling tell a trace what they do. They reach it through these pointers alone,
 * so a build that can't trace links none of its code. */
#ifndef WK_OBSERVER_H
#define WK_OBSERVER_H

#include "wick.h"

struct wk_compilation;
struct wk_function;

typedef struct wk_observer {
    /* The file names this operator, for which the importer may put another. */
    wick_status (*operator_named)(wick_ctx *cx, const char *full_name);
    /* The passes are through with the function's graph, which the observer may now add to. */
    wick_status (*graph_ready)(wick_ctx *cx, struct wk_compilation *job,
                               const struct wk_function *function);
} wk_observer;

#endif
