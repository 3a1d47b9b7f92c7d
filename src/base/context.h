/* The context: what one thread needs to run models. */
#ifndef WK_CONTEXT_H
#define WK_CONTEXT_H

#include "base/budget.h"
#include "base/checked.h"
#include "base/cpu.h"
#include "base/limits.h"
#include "base/pool.h"
#include "base/status.h"

enum { WK_OPTION_COUNT = WICK_MAX_RANK + 1 };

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
    struct wk_observer *observer;    /* see base/observer.h; NULL unless a model is being traced */
    wk_isa isa;                      /* indexes the kernels' tables */
    int threads;                     /* at least 1 */
    struct wk_team *team;            /* NULL for one thread */
    uint64_t random_state;           /* WICK_SEED sets it; ops/math/random.h advances it */
    bool grad_enabled;               /* only models read it; false when a call starts */
    wk_budget budget;
    int64_t depth; /* see wk_descend */
    int64_t options[WK_OPTION_COUNT];
    unsigned events;
    wick_listener *listener;
    void *listener_user;
    char message[WK_MAX_MESSAGE];
};

/* "WICK_MAX_STEPS" and so on. */
const char *wk_option_name(wick_option option);
/* Ends the message with the names of a limit's option and flag. */
void wk_message_add_limit(wick_ctx *cx, wick_option limit);
#define wk_past_limit(cx, limit, ...)                                                              \
    (wk_message_set((cx), __VA_ARGS__), wk_message_add_limit((cx), (limit)), WICK_ELIMIT)

/* Pays for `work`, from 0 to WK_MOST_WORK, that a model's code is about to do. It fails if that is
 * more than is left, or if the call is late or was cancelled. */
static inline wick_status wk_spend(wick_ctx *cx, int64_t work) {
    bool cancelled = atomic_load_explicit(&cx->budget.cancelled, memory_order_relaxed);
    cx->budget.fuel -= work;
    return WK_UNLIKELY(cx->budget.fuel < 0 || cancelled) ? wk_budget_review(cx, work) : WICK_OK;
}
/* The same for an estimate, which may be of any size. */
static inline wick_status wk_spend_about(wick_ctx *cx, double work) {
    return wk_spend(cx, work < (double)WK_MOST_WORK ? (int64_t)work : WK_MOST_WORK);
}
static inline wick_status wk_step(wick_ctx *cx) { return wk_spend(cx, WK_WORK_PER_STEP); }
/* Fails only if the call is late or was cancelled. Call it for each step's worth of work. */
static inline wick_status wk_poll(wick_ctx *cx) {
    cx->budget.fuel -= WK_WORK_PER_STEP;
    cx->budget.reserve += WK_WORK_PER_STEP;
    return wk_spend(cx, 0);
}

wick_status wk_too_deep(wick_ctx *cx, const char *what);

/* Every recursion whose depth a file decides goes through this pair. `what` completes "... are
 * nested too deeply". Call wk_ascend only after a successful wk_descend. */
static inline wick_status wk_descend(wick_ctx *cx, const char *what) {
    if (WK_UNLIKELY(cx->depth >= cx->options[WICK_MAX_NESTING])) return wk_too_deep(cx, what);
    WK_CHECK(wk_poll(cx));
    cx->depth++;
    return WICK_OK;
}
static inline void wk_ascend(wick_ctx *cx) { cx->depth--; }

static inline bool wk_listening(const wick_ctx *cx, wick_event event) {
    return cx->events >> event & 1;
}
void wk_notify(wick_ctx *cx, wick_event event, const char *text, size_t length);
/* Sends a WICK_EVENT_WARNING. */
void wk_warnf(wick_ctx *cx, const char *format, ...) WK_PRINTF(2);

#endif
