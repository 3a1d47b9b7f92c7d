/* Fails any one request for memory. Pools, arenas and spare capacity keep most requests from the
 * allocator, so the program is linked with --wrap for each function that may allocate, and those
 * fail too. Include this once. */
#ifndef WK_TEST_FAILING_ALLOCATIONS_H
#define WK_TEST_FAILING_ALLOCATIONS_H

#include <execinfo.h>
#include <string.h>

#include "base/map.h"
#include "base/platform.h"
#include "value/sequence.h"

enum { MOST_REQUESTS = 1 << 20, KNOWN_PLACES = 1 << 18, CALLERS_COMPARED = 10 };

static struct {
    bool counting;
    size_t count, failing; /* requests so far, and the one to refuse, from 1; or 0 */
    size_t bytes;          /* that the allocator has handed out */
    /* While `surveying`, is_new[n] is set if request n has a chain of callers not seen before. */
    bool surveying, is_new[MOST_REQUESTS];
    uint64_t places[KNOWN_PLACES];
    size_t room_for_temporaries; /* what the context has, but is told that it lacks */
} requests;

static bool is_new_place(void) {
    void *callers[CALLERS_COMPARED] = {0};
    backtrace(callers, CALLERS_COMPARED);
    uint64_t hash = wk_hash_bytes(callers, sizeof callers) | 1;
    size_t at = (hash >> 1) % KNOWN_PLACES;
    while (requests.places[at] && requests.places[at] != hash) at = (at + 1) % KNOWN_PLACES;
    bool is_new = !requests.places[at];
    requests.places[at] = hash;
    return is_new;
}

static bool refuses(void) {
    if (!requests.counting) return false;
    requests.count++;
    if (requests.surveying) requests.is_new[requests.count % MOST_REQUESTS] = is_new_place();
    return requests.count == requests.failing;
}

static void *allocate(void *user, size_t size, size_t alignment) {
    void *memory = refuses() ? NULL : wk_system_allocator.allocate(user, size, alignment);
    if (memory) requests.bytes += size;
    return memory;
}

static void release(void *user, void *memory, size_t size) {
    requests.bytes -= size;
    wk_system_allocator.release(user, memory, size);
}

static const wick_allocator failing_allocator = {allocate, release};

static void show_room_for_temporaries(wick_ctx *cx) {
    cx->temporaries.capacity = WK_MAX(cx->temporaries.capacity, requests.room_for_temporaries);
    requests.room_for_temporaries = 0;
}

/* Makes the next wk_temporary ask for memory. */
static void hide_room_for_temporaries(wick_ctx *cx) {
    show_room_for_temporaries(cx);
    requests.room_for_temporaries = cx->temporaries.capacity;
    cx->temporaries.capacity = cx->temporaries.count;
}

static void start_counting(size_t failing) {
    requests.counting = true;
    requests.count = 0;
    requests.failing = failing;
}

/* Gives whether the request that was to fail came. */
static bool stop_counting(wick_ctx *cx) {
    show_room_for_temporaries(cx);
    requests.counting = false;
    return requests.failing && requests.count >= requests.failing;
}

// NOLINTBEGIN(bugprone-reserved-identifier,bugprone-macro-parentheses)
#define WRAP(name, arguments, ...)                                                                 \
    wick_status __real_##name(wick_ctx *cx, __VA_ARGS__),                                          \
        __wrap_##name(wick_ctx *cx, __VA_ARGS__);                                                  \
    wick_status __wrap_##name(wick_ctx *cx, __VA_ARGS__) {                                         \
        if (refuses()) return wk_errorf(cx, WICK_ENOMEM, "out of memory");                         \
        wick_status st = __real_##name arguments;                                                  \
        if (requests.counting && !growing) hide_room_for_temporaries(cx);                          \
        return st;                                                                                 \
    }

static bool growing;

WRAP(wk_alloc, (cx, size, out), size_t size, void *out)
WRAP(wk_alloc_zeroed, (cx, count, size, out), size_t count, size_t size, void *out)
WRAP(wk_arena_alloc, (cx, arena, count, size, out), wk_arena *arena, size_t count, size_t size,
     void *out)
WRAP(wk_arena_copy, (cx, arena, items, count, size, out), wk_arena *arena, const void *items,
     size_t count, size_t size, void *out)
WRAP(wk_arena_text, (cx, arena, text, length, out), wk_arena *arena, const char *text,
     size_t length, const char **out)
WRAP(wk_map_set, (cx, map, key, length, value), wk_map *map, const void *key, size_t length,
     const void *value)
WRAP(wk_list_append, (cx, list, item), wick_value list, wick_value item)

wick_status __real_wk_grow(wick_ctx *cx, void *items, size_t *capacity, size_t needed, size_t size),
    __wrap_wk_grow(wick_ctx *cx, void *items, size_t *capacity, size_t needed, size_t size);

/* A short vector or text gets no spare room, so that each addition to it is a request. */
wick_status __wrap_wk_grow(wick_ctx *cx, void *items, size_t *capacity, size_t needed,
                           size_t size) {
    enum { SHORT = 2048 };
    void *old, *larger;
    if (items == &cx->temporaries.items) show_room_for_temporaries(cx);
    if (needed <= *capacity)
        return cx->pool.last_failure =
                   refuses() ? wk_errorf(cx, WICK_ENOMEM, "out of memory") : WICK_OK;
    growing = true;
    bool exact = needed < SHORT / size;
    wick_status st = exact ? __wrap_wk_alloc(cx, needed * size, &larger)
                           : __real_wk_grow(cx, items, capacity, needed, size);
    growing = false;
    if (st || !exact) return cx->pool.last_failure = st;
    memcpy(&old, items, sizeof old);
    if (old) memcpy(larger, old, *capacity * size);
    wk_free(cx, old, *capacity * size);
    memcpy(items, &larger, sizeof larger);
    *capacity = needed;
    return WICK_OK;
}
// NOLINTEND(bugprone-reserved-identifier,bugprone-macro-parentheses)

#endif
