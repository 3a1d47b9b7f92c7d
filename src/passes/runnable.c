/* Whether anything in a compiled graph stands in the way of running it. */
#include <string.h>

#include "base/selection.h"
#include "passes/passes.h"

typedef struct obstacles {
    wk_map seen;
    wk_text names;
    const wk_node *first_missing, *first_broken_call;
} obstacles;

static wick_status note_obstacle(wick_ctx *cx, void *user, const wk_node *node) {
    obstacles *found = user;
    if (node->kind == WK_NODE_CALL && !found->first_broken_call) found->first_broken_call = node;
    if (node->kind != WK_NODE_MISSING_OP ||
        wk_map_get(&found->seen, node->name, strlen(node->name)))
        return WICK_OK;
    if (!found->first_missing) found->first_missing = node;
    wk_text_printf(cx, &found->names, "%s%s", found->seen.count ? ", " : "", node->name);
    return wk_map_set(cx, &found->seen, node->name, strlen(node->name), node);
}

wick_status wk_check_runnable(wk_compilation *job, const wk_function *function) {
    wick_status st = WICK_OK;
    wick_ctx *cx = job->builder.cx;
    obstacles found = {0};
    WK_TRY(wk_block_visit(cx, &job->graph.body, note_obstacle, &found));
    WK_TRY(found.names.status);
    if (found.first_missing) {
        st = wk_errorf(cx, WICK_EUNSUPPORTED,
                       "%s needs %zu operator%s that this build of wick lacks: %s. %s",
                       function->name, found.seen.count, wk_plural(found.seen.count),
                       wk_text_string(&found.names), wk_advice_on_operators());
        wk_message_add_place(cx, found.first_missing->place);
    } else if (found.first_broken_call) {
        const wk_function *callee = found.first_broken_call->function;
        st = wk_errorf(cx, callee->failure_status, "%s", callee->failure);
    }
done:
    wk_map_free(cx, &found.seen);
    wk_text_free(cx, &found.names);
    return st;
}
