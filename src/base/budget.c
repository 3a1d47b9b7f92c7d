#include "base/budget.h"

#include <inttypes.h>

#include "base/context.h"
#include "base/platform.h"

enum {
    WORK_PER_REVIEW = 64 * WK_WORK_PER_STEP, /* so that reading the clock costs next to nothing */
    NANOSECONDS_PER_MILLISECOND = 1000000,
    NANOSECONDS_PER_TICK = 100 * NANOSECONDS_PER_MILLISECOND
};

static int64_t work_of_steps(int64_t steps) {
    return steps < WK_MOST_WORK / WK_WORK_PER_STEP ? steps * WK_WORK_PER_STEP : WK_MOST_WORK;
}

static int64_t work_left(const wk_budget *budget) { return budget->fuel + budget->reserve; }

static void set_work_left(wk_budget *budget, int64_t work) {
    budget->fuel = WK_MIN(work, WORK_PER_REVIEW);
    budget->reserve = work - budget->fuel;
}

void wk_budget_renew(wick_ctx *cx) {
    wk_budget *budget = &cx->budget;
    if (budget->entries > 1) return;
    int64_t work = work_of_steps(cx->options[WICK_MAX_STEPS]), allowed;
    if (!wk_checked_mul(cx->options[WICK_MAX_MILLISECONDS], NANOSECONDS_PER_MILLISECOND,
                        &allowed) ||
        !wk_checked_add(wk_nanoseconds(), allowed, &budget->deadline))
        budget->deadline = 0;
    budget->metered = work < WK_MOST_WORK || budget->deadline || budget->always_metered;
    set_work_left(budget, work);
}

void wk_budget_begin(wick_ctx *cx) {
    if (cx->budget.entries++) return;
    atomic_store_explicit(&cx->budget.cancelled, false, memory_order_relaxed);
    cx->budget.next_tick = 0;
    wk_budget_renew(cx);
}

void wk_budget_end(wick_ctx *cx) {
    if (--cx->budget.entries == 0) set_work_left(&cx->budget, WK_MOST_WORK);
}

static bool is_cancelled(const wk_budget *budget) {
    return atomic_load_explicit(&budget->cancelled, memory_order_relaxed);
}

static void tick_if_due(wick_ctx *cx) {
    int64_t now = wk_nanoseconds(), due = cx->budget.next_tick;
    if (now < due) return;
    cx->budget.next_tick = now + NANOSECONDS_PER_TICK;
    if (due) wk_notify(cx, WICK_EVENT_TICK, "", 0);
}

bool wk_should_stop(wick_ctx *cx, bool on_callers_thread) {
    const wk_budget *budget = &cx->budget;
    if (!budget->entries) return false;
    if (on_callers_thread && wk_listening(cx, WICK_EVENT_TICK)) tick_if_due(cx);
    return is_cancelled(budget) || (budget->deadline && wk_nanoseconds() >= budget->deadline);
}

static wick_status stopped(wick_ctx *cx) {
    if (is_cancelled(&cx->budget)) return wk_errorf(cx, WICK_ECANCELLED, "the call was cancelled");
    return wk_past_limit(cx, WICK_MAX_MILLISECONDS, "the call took more than %" PRId64 " ms",
                         cx->options[WICK_MAX_MILLISECONDS]);
}

wick_status wk_budget_review(wick_ctx *cx, int64_t work) {
    wk_budget *budget = &cx->budget;
    bool stops = wk_should_stop(cx, true);
    if (!stops && work_left(budget) >= 0) {
        set_work_left(budget, work_left(budget));
        return WICK_OK;
    }
    /* Refused work is not done, so not paid for. With no fuel, the next attempt comes here too. */
    budget->reserve = work_left(budget) + work;
    budget->fuel = 0;
    if (stops) return stopped(cx);
    return wk_past_limit(cx, WICK_MAX_STEPS, "the call needs more than %" PRId64 " steps",
                         cx->options[WICK_MAX_STEPS]);
}

int64_t wk_budget_withhold(wick_ctx *cx, int64_t steps) {
    wk_budget *budget = &cx->budget;
    int64_t left = work_left(budget), kept = WK_MIN(left, work_of_steps(steps));
    budget->fuel = WK_MIN(budget->fuel, kept);
    budget->reserve = kept - budget->fuel;
    return left - kept;
}

void wk_budget_give_back(wick_ctx *cx, int64_t withheld) { cx->budget.reserve += withheld; }
