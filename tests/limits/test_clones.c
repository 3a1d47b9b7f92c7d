/* Eight threads call clones of one model. Each gets the answers that one thread alone does, and
 * once they are warm, none asks for memory.
 *
 *     limits_clones [CALLS]   the number of calls in all */
#define _POSIX_C_SOURCE 200809L // NOLINT(bugprone-reserved-identifier)

#include <pthread.h>
#include <stdlib.h>
#include <sys/resource.h>

#include "api/streams.h"
#include "base/platform.h"

enum { THREADS = 8, PERIOD = 50 /* calls between resets */, WARM_CALLS = 2 * PERIOD };

static long total_calls = 4000;
static float expected[THREADS][PERIOD];
static pthread_barrier_t warm, finished;

/* One allocator serves all, since whichever context lets go last releases what they share. */
static atomic_size_t requests, bytes;

static void *allocate(void *user, size_t size, size_t alignment) {
    atomic_fetch_add_explicit(&requests, 1, memory_order_relaxed);
    atomic_fetch_add_explicit(&bytes, size, memory_order_relaxed);
    return wk_system_allocator.allocate(user, size, alignment);
}

static void release(void *user, void *memory, size_t size) {
    atomic_fetch_sub_explicit(&bytes, size, memory_order_relaxed);
    wk_system_allocator.release(user, memory, size);
}

typedef struct worker {
    pthread_t thread;
    stream stream;
    int number;
    long wrong;
} worker;

static void make_calls(worker *w, long count) {
    for (long call = 0; call < count; call++) {
        int turn = (int)(call % PERIOD);
        w->wrong += !turn && wick_reset(w->stream.cx, w->stream.model);
        w->wrong += stream_feed(&w->stream, w->number + turn) != expected[w->number][turn];
    }
}

/* The main thread measures between two meetings. */
static void pause_at(pthread_barrier_t *barrier) {
    pthread_barrier_wait(barrier);
    pthread_barrier_wait(barrier);
}

static void *work(void *argument) {
    worker *w = argument;
    make_calls(w, WARM_CALLS);
    pause_at(&warm);
    make_calls(w, total_calls / THREADS);
    pause_at(&finished);
    wick_ctx_free(w->stream.cx);
    return NULL;
}

typedef struct usage {
    size_t requests, bytes;
    long resident_kilobytes;
} usage;

static usage usage_at(pthread_barrier_t *barrier) {
    struct rusage process;
    pthread_barrier_wait(barrier);
    getrusage(RUSAGE_SELF, &process);
    usage now = {atomic_load(&requests), atomic_load(&bytes), process.ru_maxrss};
    pthread_barrier_wait(barrier);
    return now;
}

/* In a model of its own, so that the clones have yet to pack their weights, all at once. */
static void find_expected(void) {
    wick_ctx *cx = wk_test_context();
    stream alone;
    stream_open(&alone, cx);
    for (int number = 0; number < THREADS; number++) {
        WK_ASSERT_OK(wick_reset(cx, alone.model));
        for (int turn = 0; turn < PERIOD; turn++)
            expected[number][turn] = stream_feed(&alone, number + turn);
    }
    wick_ctx_free(cx);
}

WK_TEST(clones_run_side_by_side_in_flat_memory) {
    static worker workers[THREADS];
    const wick_allocator allocator = {allocate, release};
    stream original;
    find_expected();
    stream_open(&original, wick_ctx_new(&allocator));
    pthread_barrier_init(&warm, NULL, THREADS + 1);
    pthread_barrier_init(&finished, NULL, THREADS + 1);
    for (int i = 0; i < THREADS; i++) {
        wick_ctx *cx = wick_ctx_new(&allocator);
        wick_value clone;
        WK_ASSERT_OK(wick_clone(cx, original.cx, original.model, &clone));
        stream_attach(&workers[i].stream, cx, clone);
        workers[i].number = i;
    }
    for (int i = 0; i < THREADS; i++)
        assert_int_equal(pthread_create(&workers[i].thread, NULL, work, &workers[i]), 0);
    wick_ctx_free(original.cx);
    usage before = usage_at(&warm), after = usage_at(&finished);
    for (int i = 0; i < THREADS; i++) {
        pthread_join(workers[i].thread, NULL);
        assert_int_equal(workers[i].wrong, 0);
    }
    print_message("%ld calls: %zu more allocations, %zu bytes held, peak resident %ld to %ld KB\n",
                  total_calls, after.requests - before.requests, after.bytes,
                  before.resident_kilobytes, after.resident_kilobytes);
    assert_int_equal(after.requests, before.requests);
    assert_int_equal(after.bytes, before.bytes);
    assert_int_equal(atomic_load(&bytes), 0);
}

int main(int count, char **words) {
    const struct CMUnitTest tests[] = {cmocka_unit_test(clones_run_side_by_side_in_flat_memory)};
    if (count > 1) total_calls = strtol(words[1], NULL, 10);
    return cmocka_run_group_tests(tests, NULL, NULL);
}
