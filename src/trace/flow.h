/* Watches one model run, to learn which operators run and with which dtypes, and works out where
 * other inputs could bring other dtypes.
 *
 * Each graph gets probes before it becomes code, and is mirrored in a graph of who feeds whom. A
 * vertex of that is *open* if its dtypes may be other than those seen: it is in a block that never
 * ran, or where paths meet that gave different dtypes, or something open feeds it. An open operator
 * keeps every dtype. */
#ifndef WK_TRACE_FLOW_H
#define WK_TRACE_FLOW_H

#include "base/observer.h"
#include "passes/passes.h"
#include "trace/needs.h"

/* Attributes are told apart by their slot, modulo this, whatever their object. */
enum { WK_FLOW_SLOTS = 64 };

typedef struct wk_vertex {
    struct wk_edge *edges;
    wk_needed_op *op; /* of an operator's node */
    uint32_t dtypes;  /* that its probe saw */
    bool ran, is_open;
    struct wk_vertex *next, *next_pending;
    /* Of a block that inputs decide on: the one around it, or itself for a whole function. */
    const struct wk_vertex *chosen_in;
    /* It is open unless it saw each dtype that this one saw. */
    const struct wk_vertex *expects;
} wk_vertex;

typedef struct wk_flow_watch {
    wk_observer observer; /* first, so that the context's observer leads here */
    wk_needs *needs;
    wick_value called_by_name; /* the set of methods whose receivers only show at run time */
    wk_vertex *vertices;
    wk_vertex slots[WK_FLOW_SLOTS];
    wk_vertex lasting; /* the content of every list, dict and object that outlasts a call */
    WK_VECTOR(wk_vertex *) probed;
    wk_arena arena;
} wk_flow_watch;

/* Makes it the context's observer, until wk_watch_end. Code that is compiled meanwhile must not
 * outlive that. Call wk_watch_end also on failure. */
wick_status wk_watch_begin(wick_ctx *cx, wk_flow_watch *watch, wk_needs *needs);
void wk_watch_end(wick_ctx *cx, wk_flow_watch *watch);

/* Takes in a graph that will never run here, but may in a build. */
wick_status wk_watch_unreached(wick_ctx *cx, wk_compilation *job, const wk_function *function);
/* Once all has run: gives the operators their runs and their dtypes. */
void wk_watch_conclude(wk_flow_watch *watch);

#endif
