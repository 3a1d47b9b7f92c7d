#include <string.h>

#include "passes/aliases.h"
#include "passes/passes.h"
#include "value/sequence.h"

wick_status wk_compilation_begin(wick_ctx *cx, wk_compilation *job, const wk_program *program,
                                 wick_value pool, wk_arena *kept) {
    *job = (wk_compilation){
        .program = program, .pool = pool, .kept = kept, .schemas = {{.arena = kept}}};
    job->builder = (wk_builder){cx,          &job->nodes,      &job->schemas,
                                &job->graph, &job->graph.body, .private_graph = true};
    return wk_list_new(cx, 0, NULL, &job->builder.constants);
}

void wk_compilation_end(wick_ctx *cx, wk_compilation *job) {
    wk_guards_free(cx, &job->guards);
    wk_release(cx, job->builder.constants);
    wk_arena_free(cx, &job->nodes);
}

wick_status wk_optimize(wk_compilation *job) {
    wick_status st = WICK_OK;
    wick_ctx *cx = job->builder.cx;
    wk_aliases aliases = {0};
    /* Branches that can't be taken go first, so that their writes don't count. */
    WK_TRY(wk_fold(job, NULL));
    WK_TRY(wk_remove_dead_code(cx, &job->graph));
    WK_TRY(wk_aliases_find(cx, &job->graph, &aliases));
    WK_TRY(wk_fold(job, &aliases));
    WK_TRY(wk_remove_dead_code(cx, &job->graph));
    WK_TRY(wk_fuse(job));
    WK_TRY(wk_plan_layouts(job));
    WK_TRY(wk_remove_dead_code(cx, &job->graph));
done:
    wk_aliases_free(cx, &aliases);
    return st;
}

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
                       "%s needs %zu operator%s that this build of wick lacks: %s. Save the model "
                       "without %s, or use a build that has %s",
                       function->name, found.seen.count, wk_plural(found.seen.count),
                       wk_text_string(&found.names), found.seen.count == 1 ? "it" : "them",
                       found.seen.count == 1 ? "it" : "them");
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
