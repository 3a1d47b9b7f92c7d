/* The context: what one thread needs to run models. */
#ifndef WK_CONTEXT_H
#define WK_CONTEXT_H

#include <stdatomic.h>

#include "base/checked.h"
#include "base/cpu.h"
#include "base/limits.h"
#include "base/pool.h"
#include "base/status.h"

enum { WK_OPTION_COUNT = WICK_MAX_STEPS + 1 };

struct wick_ctx {
    wk_pool pool;
    struct {
        wick_value *items;
        size_t count, capacity;
    } temporaries;                   /* see value/value.h */
    struct wk_hold *holds;           /* every reference from this context to something shared */
    struct wk_seq *doomed;           /* dead containers whose items have yet to be released */
    bool releasing;                  /* whether a caller further up is working through `doomed` */
    uint64_t clock;                  /* the last stamp given to a storage */
    struct wk_custom_op *custom_ops; /* see ir/schema.h */
    wk_isa isa;                      /* indexes the kernels' tables */
    int threads;                     /* at least 1 */
    struct wk_team *team;            /* NULL for one thread */
    uint64_t random_state;           /* WICK_SEED sets it; ops/math/random.h advances it */
    bool grad_enabled;               /* only models read it; false when a call starts */
    int64_t steps_left;              /* of WICK_MAX_STEPS, in the running call */
    atomic_bool cancelled;
    int64_t depth; /* see wk_descend */
    int64_t options[WK_OPTION_COUNT];
    unsigned events;
    wick_listener *listener;
    void *listener_user;
    char message[WK_MAX_MESSAGE];
};

wick_status wk_too_deep(wick_ctx *cx, const char *what);

/* Every recursion whose depth a file decides goes through this pair. `what` completes "... are
 * nested too deeply". Call wk_ascend only after a successful wk_descend. */
static inline wick_status wk_descend(wick_ctx *cx, const char *what) {
    if (WK_UNLIKELY(cx->depth >= cx->options[WICK_MAX_NESTING])) return wk_too_deep(cx, what);
    cx->depth++;
    return WICK_OK;
}
static inline void wk_ascend(wick_ctx *cx) { cx->depth--; }

wick_status wk_interrupted(wick_ctx *cx);

/* Counts one step of a call, and fails if the call is over its budget or was cancelled. */
static inline wick_status wk_step(wick_ctx *cx) {
    bool cancelled = atomic_load_explicit(&cx->cancelled, memory_order_relaxed);
    return WK_UNLIKELY(--cx->steps_left < 0 || cancelled) ? wk_interrupted(cx) : WICK_OK;
}

static inline bool wk_listening(const wick_ctx *cx, wick_event event) {
    return cx->events >> event & 1;
}
void wk_notify(wick_ctx *cx, wick_event event, const char *text, size_t length);
/* Sends a WICK_EVENT_WARNING. */
void wk_warnf(wick_ctx *cx, const char *format, ...) WK_PRINTF(2);

#endif
