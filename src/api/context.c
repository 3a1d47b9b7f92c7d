/* wick.h: contexts. */
#include <inttypes.h>
#include <string.h>

#include "base/platform.h"
#include "base/team.h"
#include "value/value.h"

static const struct {
    int64_t least, most, usual;
} options[WK_OPTION_COUNT] = {
    [WICK_THREADS] = {1, WK_MAX_THREADS, 1},
    [WICK_SEED] = {0, INT64_MAX, 0},
    [WICK_OPTIMIZE] = {0, 1, 1},
    [WICK_CHECK_SIZES] = {0, 1, 1},
    [WICK_MAX_MEMORY] = {0, INT64_MAX, INT64_MAX},
    [WICK_MAX_NESTING] = {1, INT64_MAX, WK_DEFAULT_MAX_NESTING},
    [WICK_MAX_NODES] = {1, INT32_MAX, WK_DEFAULT_MAX_NODES},
    [WICK_MAX_INFLATED] = {0, INT64_MAX, WK_DEFAULT_MAX_INFLATED},
    [WICK_MAX_STEPS] = {0, INT64_MAX, INT64_MAX},
    [WICK_MAX_MILLISECONDS] = {0, INT64_MAX, INT64_MAX},
    [WICK_MAX_RANK] = {1, WK_MAX_RANK, WK_MAX_RANK},
};

const char *wick_version(void) { return WICK_VERSION; }

wick_ctx *wick_ctx_new(const wick_allocator *allocator) {
    if (!allocator) allocator = &wk_system_allocator;
    wick_ctx *cx = allocator->allocate(allocator->user, sizeof *cx, WK_ALIGNMENT);
    if (!cx) return NULL;
    memset(cx, 0, sizeof *cx);
    cx->pool.allocator = *allocator;
    cx->threads = 1;
    atomic_init(&cx->budget.cancelled, false);
    for (int option = 0; option < WK_OPTION_COUNT; option++)
        cx->options[option] = options[option].usual;
    wk_budget_renew(cx);
    cx->isa = wk_cpu_best_isa();
    const char *cap = wk_environment("WICK_ISA");
    if (cap) wk_isa_cap(cap, &cx->isa);
    cx->isa = wk_isa_built(cx->isa);
    return cx;
}

void wick_ctx_free(wick_ctx *cx) {
    if (!cx) return;
    wk_team_free(cx, cx->team);
    wk_holds_drop_all(cx);
    wk_pool_destroy(&cx->pool);
    cx->pool.allocator.release(cx->pool.allocator.user, cx, sizeof *cx);
}

const char *wick_error(const wick_ctx *cx) { return cx ? cx->message : "out of memory"; }

static wick_status set_threads(wick_ctx *cx, int threads) {
    wk_team *team = NULL;
    if (threads == cx->threads) return WICK_OK;
    if (threads > 1) WK_CHECK(wk_team_new(cx, threads, &team));
    wk_team_free(cx, cx->team);
    cx->team = team;
    cx->threads = threads;
    return WICK_OK;
}

wick_status wick_set_option(wick_ctx *cx, wick_option option, int64_t value) {
    WK_REQUIRE((unsigned)option < WK_OPTION_COUNT, WICK_EUNSUPPORTED,
               "wick " WICK_VERSION " has no option %d; link a later release", (int)option);
    WK_REQUIRE(value >= options[option].least && value <= options[option].most, WICK_EVALUE,
               "expected %s to be from %" PRId64 " to %" PRId64 ", but got %" PRId64,
               wk_option_name(option), options[option].least, options[option].most, value);
    if (option == WICK_THREADS) WK_CHECK(set_threads(cx, (int)value));
    if (option == WICK_SEED) cx->random_state = (uint64_t)value;
    if (option == WICK_MAX_MEMORY && (uint64_t)value < cx->pool.held) wk_pool_trim(&cx->pool);
    cx->options[option] = value;
    return WICK_OK;
}

int64_t wick_get_option(const wick_ctx *cx, wick_option option) {
    return (unsigned)option < WK_OPTION_COUNT ? cx->options[option] : -1;
}

const char *wick_isa(const wick_ctx *cx) { return wk_isa_name(cx->isa); }

void wick_cancel(wick_ctx *cx) {
    atomic_store_explicit(&cx->budget.cancelled, true, memory_order_relaxed);
}

void wick_listen(wick_ctx *cx, unsigned events, wick_listener *listener, void *user) {
    cx->events = listener ? events : 0;
    cx->listener = listener;
    cx->listener_user = user;
}
