/* The threads that share one call's work.
 *
 * Handing out work takes a fraction of a microsecond while the team is busy, so a recurrence can
 * do it at every step. A part goes to the same thread each time, and finds its data in that core's
 * cache. The caller takes back any part whose thread has not started on it, so a thread that is
 * asleep or has no core holds nobody up. */
#ifndef WK_BASE_TEAM_H
#define WK_BASE_TEAM_H

#include "base/context.h"

typedef struct wk_team wk_team;

/* `threads` counts the caller's. No more are started than there are processors to run them. */
wick_status wk_team_new(wick_ctx *cx, int threads, wk_team **out);
/* Accepts NULL. */
void wk_team_free(wick_ctx *cx, wk_team *team);

/* The threads that it has, the caller's included. */
size_t wk_team_size(const wk_team *team);

/* A task must not use the context, or start other tasks. */
typedef void wk_task(void *argument, size_t part, size_t parts);

/* Runs every part, and returns when all are done. A NULL team runs them in order. */
void wk_team_run(wk_team *team, size_t parts, wk_task *task, void *argument);

/* The parts worth making of `count` items that together take about `work` multiply-adds: at least
 * 1, and at most cx->threads. */
static inline size_t wk_team_parts(const wick_ctx *cx, size_t count, double work) {
    const double least_work = 20000;
    size_t parts = WK_MIN((size_t)cx->threads, count);
    if (work < least_work * (double)parts) parts = (size_t)(work / least_work);
    return WK_MAX(parts, 1);
}

/* The first of a part's share of `count` items. The share ends where the next part's starts. */
static inline size_t wk_part_start(size_t count, size_t part, size_t parts) {
    return count / parts * part + WK_MIN(part, count % parts);
}

#endif
