/* A compilation, and the order of its passes. */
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
