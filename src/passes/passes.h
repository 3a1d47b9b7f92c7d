/* From a program's function to the one graph that a method runs. */
#ifndef WK_PASSES_H
#define WK_PASSES_H

#include "ir/builder.h"
#include "passes/guards.h"

/* The work on one method. Its graph is private to a context, so constants are held by the nodes.
 * It points into itself, and must not be moved. */
typedef struct wk_compilation {
    const wk_program *program;
    wick_value pool; /* the model's list of constants; borrowed */
    wk_graph graph;
    wk_arena nodes; /* holds the graph */
    wk_arena *kept; /* holds what outlasts the graph: places, and schemas that passes find */
    wk_schemas schemas;
    wk_builder builder;    /* its `constants` keeps the graph's cells alive */
    wk_guards guards;      /* what the graph takes for granted */
    bool reads_attributes; /* whether attributes that no method assigns count as constants */
    bool keeps_types;      /* the inliner leaves the casts that narrow Any or a union */
    uint64_t node_count;
} wk_compilation;

/* Call wk_compilation_end afterwards, also on failure. */
wick_status wk_compilation_begin(wick_ctx *cx, wk_compilation *job, const wk_program *program,
                                 wick_value pool, wk_arena *kept);
void wk_compilation_end(wick_ctx *cx, wk_compilation *job);

/* Makes the graph a copy of the function with its calls inlined and its casts gone. A call stays
 * only where the callee could not be imported. Unless `self` is None, the uses of the first
 * parameter become that constant. */
wick_status wk_inline_function(wk_compilation *job, const wk_function *function, wick_value self);
/* Inlines one call at the builder's position. */
wick_status wk_inline_call(wk_compilation *job, const wk_function *function,
                           wk_var *const *arguments, wk_var **result);

/* Folds constants and removes dead code, until little is left that doesn't depend on the input. */
wick_status wk_optimize(wk_compilation *job);
/* Fails if the graph needs operators that this build lacks, naming all of them, or calls a function
 * that could not be imported. */
wick_status wk_check_runnable(wk_compilation *job, const wk_function *function);

/* ---- The steps of wk_optimize ---- */

struct wk_aliases;

/* Without `aliases`, it leaves alone whatever reads or makes a mutable value. */
wick_status wk_fold(wk_compilation *job, struct wk_aliases *aliases);
wick_status wk_remove_dead_code(wick_ctx *cx, wk_graph *graph);
/* These two come last, since the others know nothing of the operators that they bring in. */
wick_status wk_fuse(wk_compilation *job);
wick_status wk_plan_layouts(wk_compilation *job);

#endif
