#include "base/team.h"

#include "base/platform_threads.h"

enum {
    POLLS_PER_YIELD = 256,    /* a few microseconds */
    POLLS_PER_SLEEP = 16384,  /* a few hundred microseconds */
    FALSE_SHARING_BYTES = 128 /* processors fetch cache lines in pairs */
};

/* The caller moves a worker from IDLE to OFFERED. Whoever moves it on to TAKEN runs its share. */
enum { IDLE, OFFERED, TAKEN, DISMISSED };

typedef struct share {
    wk_task *task;
    void *argument;
    size_t first, end, parts;
} share;

typedef struct worker {
    _Alignas(WK_ALIGNMENT) atomic_int state;
    atomic_bool asleep;
    share share;
    wk_thread thread;
    char padding[FALSE_SHARING_BYTES];
} worker;

struct wk_team {
    size_t size, worker_count;
    worker workers[];
};

static void run_share(const share *s) {
    for (size_t part = s->first; part < s->end; part++) s->task(s->argument, part, s->parts);
}

static void run_if_offered(worker *w) {
    int offered = OFFERED;
    if (atomic_load_explicit(&w->state, memory_order_relaxed) != OFFERED ||
        !atomic_compare_exchange_strong(&w->state, &offered, TAKEN))
        return;
    run_share(&w->share);
    atomic_store_explicit(&w->state, IDLE, memory_order_release);
}

/* One turn of a polling loop. */
static void pause_briefly(unsigned *polls, unsigned polls_per_yield) {
#if defined(__x86_64__)
    __builtin_ia32_pause();
#elif defined(__aarch64__)
    __asm__ volatile("isb");
#endif
    if (++*polls % polls_per_yield == 0) wk_thread_yield();
}

static bool is_wanted(worker *w) {
    int state = atomic_load(&w->state);
    return state == OFFERED || state == DISMISSED;
}

/* Patience is counted in polls, not in time. A worker that was woken on the caller's own core then
 * stays ready to run, at no cost, until the system moves it to a free one. */
static void wait_until_wanted(worker *w) {
    for (unsigned polls = 0; !is_wanted(w);) {
        pause_briefly(&polls, POLLS_PER_YIELD);
        if (polls % POLLS_PER_SLEEP) continue;
        atomic_store(&w->asleep, true);
        if (!is_wanted(w)) wk_thread_sleep(&w->thread);
        atomic_store(&w->asleep, false);
    }
}

static void *work(void *argument) {
    worker *w = argument;
    wk_fp_enter();
    while (atomic_load(&w->state) != DISMISSED) {
        run_if_offered(w);
        wait_until_wanted(w);
    }
    return NULL;
}

/* A worker that falls asleep just now may miss this offer, which costs only its help with it. */
static void offer(worker *w, share s) {
    w->share = s;
    bool asleep = atomic_load_explicit(&w->asleep, memory_order_relaxed);
    atomic_store_explicit(&w->state, OFFERED, memory_order_release);
    if (asleep && atomic_exchange(&w->asleep, false)) wk_thread_wake(&w->thread);
}

void wk_team_run(wk_team *team, size_t parts, wk_task *task, void *argument) {
    if (!team || parts <= 1) {
        run_share(&(share){task, argument, 0, parts, parts});
        return;
    }
    size_t helpers = WK_MIN(team->worker_count, parts - 1), threads = helpers + 1;
    for (size_t i = 1; i < threads; i++)
        offer(&team->workers[i - 1], (share){task, argument, wk_part_start(parts, i, threads),
                                             wk_part_start(parts, i + 1, threads), parts});
    run_share(&(share){task, argument, 0, wk_part_start(parts, 1, threads), parts});
    for (size_t i = 0; i < helpers; i++) run_if_offered(&team->workers[i]);
    /* The caller is slow to yield: another program would keep its core for milliseconds. */
    unsigned polls = 0;
    for (size_t i = 0; i < helpers; i++)
        while (atomic_load_explicit(&team->workers[i].state, memory_order_acquire) != IDLE)
            pause_briefly(&polls, POLLS_PER_SLEEP);
}

wick_status wk_team_new(wick_ctx *cx, int threads, wk_team **out) {
    int processors = wk_processor_count();
    size_t workers = (size_t)WK_MIN(threads, processors) - 1;
    /* Only large blocks of the pool are aligned to cache lines. */
    size_t size = WK_MAX(sizeof(wk_team) + workers * sizeof(worker), WK_SMALL_MAX + 1);
    wk_team *team;
    WK_CHECK(wk_alloc_zeroed(cx, 1, size, &team));
    team->size = size;
    for (; team->worker_count < workers; team->worker_count++) {
        worker *w = &team->workers[team->worker_count];
        if (wk_thread_start(&w->thread, work, w)) continue;
        wk_team_free(cx, team);
        return wk_errorf(cx, WICK_ENOMEM, "the system refused to start %d threads; ask for fewer",
                         threads);
    }
    *out = team;
    return WICK_OK;
}

void wk_team_free(wick_ctx *cx, wk_team *team) {
    if (!team) return;
    for (worker *w = team->workers; w < team->workers + team->worker_count; w++) {
        atomic_store(&w->state, DISMISSED);
        wk_thread_wake(&w->thread);
        wk_thread_join(&w->thread);
    }
    wk_free(cx, team, team->size);
}

size_t wk_team_size(const wk_team *team) { return team->worker_count + 1; }
