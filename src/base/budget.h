/* What ends a function of the API early: WICK_MAX_STEPS, WICK_MAX_MILLISECONDS and wick_cancel.
 *
 * Work is counted in units of about one element or one cycle. What a model's code does is *spent*,
 * before it is done. Reading, compiling and writing are bounded by the file's size and by the other
 * limits, so they only *poll*: they heed the clock and cancellation, and cost no steps. */
#ifndef WK_BUDGET_H
#define WK_BUDGET_H

#include <stdatomic.h>

#include "base/limits.h"
#include "wick.h"

typedef struct wk_budget {
    int64_t fuel;      /* work that may be done before the next wk_budget_review */
    int64_t reserve;   /* work that may be done after that */
    int64_t deadline;  /* on wk_nanoseconds, or 0 */
    int64_t next_tick; /* likewise */
    int entries;       /* functions of the API that are running, one inside another */
    atomic_bool cancelled;
    /* Operators run through ops/meter.h only if they must: under a limit on steps or time, or once
     * the context has had a tensor that is far larger than its storage. */
    bool metered, always_metered;
    bool meters_pool; /* an operator is running there, and pays for what it allocates */
} wk_budget;

/* Every function of the API that may take long runs between these two. One that is called by
 * another, or by a model's custom operator, shares its budget. */
void wk_budget_begin(wick_ctx *cx);
void wk_budget_end(wick_ctx *cx);
/* Gives the outermost function its whole budget again. A cancellation stands. */
void wk_budget_renew(wick_ctx *cx);

/* The slow part of wk_spend and wk_poll: `work` is what was just taken from the fuel. */
wick_status wk_budget_review(wick_ctx *cx, int64_t work);

/* Leaves at most `steps` to spend, and returns the rest, for wk_budget_give_back. */
int64_t wk_budget_withhold(wick_ctx *cx, int64_t steps);
void wk_budget_give_back(wick_ctx *cx, int64_t withheld);

/* Whether a long task should give up; once that is so, wk_poll_now fails. Any of the context's
 * threads may ask, but only the caller's sends ticks. */
bool wk_should_stop(wick_ctx *cx, bool on_callers_thread);
static inline wick_status wk_poll_now(wick_ctx *cx) { return wk_budget_review(cx, 0); }

#endif
