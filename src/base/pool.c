#include "base/pool.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

#include "base/context.h"
#include "base/fences.h"

/* For fuzzing: a block that is handed out again at once would hide a use after it was freed. */
#ifdef WK_NEVER_REUSE_BLOCKS
enum { REUSES_BLOCKS = false };
#else
enum { REUSES_BLOCKS = true };
#endif

enum {
    SLAB_SIZE = 16 * 1024,
    BYTES_PER_WORK = 2,      /* for what an operator allocates, which it will also fill */
    IDLE_ROUNDS = 8,         /* how long an idle block is safe from trimming */
    IDLE_ALLOWANCE = 1 << 20 /* idle bytes that are not worth trimming */
};

/* The header of a large block or a slab, WK_ALIGNMENT bytes before its content. */
typedef struct wk_chunk {
    struct wk_chunk *previous, *next, *next_idle;
    size_t size; /* as the allocator knows it */
    uint64_t last_round;
    size_t carved, idle; /* bytes of a slab: made into blocks, and lately found on the free lists */
} wk_chunk;

static char *chunk_content(wk_chunk *chunk) { return (char *)chunk + WK_ALIGNMENT; }

static void release_chunk(wk_pool *pool, wk_chunk *chunk) {
    *(chunk->previous ? &chunk->previous->next : &pool->chunks) = chunk->next;
    if (chunk->next) chunk->next->previous = chunk->previous;
    pool->held -= chunk->size;
    WK_ALLOW(chunk, chunk->size);
    pool->allocator.release(pool->allocator.user, chunk, chunk->size);
}

/* Releases blocks that have been idle for `rounds`, beyond the first `allowance` bytes of them. */
static void release_idle(wk_pool *pool, uint64_t rounds, size_t allowance) {
    for (size_t size_class = 0; size_class < WK_LARGE_CLASSES; size_class++) {
        for (wk_chunk **link = &pool->large[size_class]; *link;) {
            wk_chunk *chunk = *link;
            bool stale = pool->round - chunk->last_round >= rounds;
            if (stale && chunk->size > allowance) {
                *link = chunk->next_idle;
                release_chunk(pool, chunk);
            } else {
                if (stale) allowance -= chunk->size;
                link = &chunk->next_idle;
            }
        }
    }
}

/* A free small block starts with the address of the next. */
static inline void *next_free(void *block) {
    void *next;
    WK_ALLOW(block, sizeof next);
    memcpy(&next, block, sizeof next);
    WK_FORBID(block, sizeof next);
    return next;
}

static inline void push_free(wk_pool *pool, size_t size_class, void *block) {
    WK_ALLOW(block, sizeof(void *));
    memcpy(block, &pool->small[size_class], sizeof(void *));
    if (REUSES_BLOCKS) pool->small[size_class] = block;
    WK_FORBID(block, size_class * WK_SMALL_STEP);
}

/* Of an address and a slab, which are equal if the slab holds the address. */
static int order_of_addresses(const void *address, const void *slab) {
    uintptr_t a = (uintptr_t)(*(void *const *)address), b = (uintptr_t)(*(void *const *)slab);
    return a < b ? -1 : a - b >= WK_ALIGNMENT + SLAB_SIZE;
}

static wk_chunk *slab_of(void *block, void **slabs, size_t count) {
    return *(void **)bsearch(&block, slabs, count, sizeof *slabs, order_of_addresses);
}

/* `slabs` holds all of them, sorted. */
static void release_empty_among(wk_pool *pool, void **slabs, size_t count) {
    for (size_t size_class = 0; size_class < WK_COUNT(pool->small); size_class++)
        for (void *block = pool->small[size_class]; block; block = next_free(block))
            slab_of(block, slabs, count)->idle += size_class * WK_SMALL_STEP + WK_FENCE;
    for (size_t size_class = 0; size_class < WK_COUNT(pool->small); size_class++) {
        void *block = pool->small[size_class];
        pool->small[size_class] = NULL;
        for (void *next; block; block = next) {
            const wk_chunk *slab = slab_of(block, slabs, count);
            next = next_free(block);
            if (slab->idle < slab->carved) push_free(pool, size_class, block);
        }
    }
    for (size_t i = 0; i < count; i++) {
        wk_chunk *slab = slabs[i];
        bool is_empty = slab->idle == slab->carved;
        slab->idle = 0;
        if (is_empty && pool->slab_end == chunk_content(slab) + SLAB_SIZE)
            pool->slab = pool->slab_end = NULL;
        if (is_empty) release_chunk(pool, slab);
    }
}

/* Without this, a call that filled WICK_MAX_MEMORY with small values would leave no room for any
 * later one. It takes long, so it waits until a good part of the blocks have been freed. */
static void release_empty_slabs(wk_pool *pool) {
    enum { FEWEST_FREED = 1024 };
    size_t count = 0, filled = 0;
    if (pool->most_blocks < pool->blocks_in_use + pool->blocks_in_use / 8 + FEWEST_FREED) return;
    for (const wk_chunk *chunk = pool->chunks; chunk; chunk = chunk->next)
        count += chunk->carved > 0;
    void **slabs =
        count ? pool->allocator.allocate(pool->allocator.user, count * sizeof *slabs, sizeof *slabs)
              : NULL;
    if (!slabs) return;
    for (wk_chunk *chunk = pool->chunks; chunk; chunk = chunk->next)
        if (chunk->carved) slabs[filled++] = chunk;
    qsort(slabs, count, sizeof *slabs, order_of_addresses);
    release_empty_among(pool, slabs, count);
    pool->allocator.release(pool->allocator.user, slabs, count * sizeof *slabs);
    pool->most_blocks = pool->blocks_in_use;
}

void wk_pool_trim(wk_pool *pool) {
    release_idle(pool, 0, 0);
    release_empty_slabs(pool);
}

void wk_pool_destroy(wk_pool *pool) {
    while (pool->chunks) release_chunk(pool, pool->chunks);
}

static bool within_limit(const wick_ctx *cx, uint64_t size) {
    return wk_within(cx->pool.held, size, (uint64_t)cx->options[WICK_MAX_MEMORY]);
}

wick_status wk_expect_room(wick_ctx *cx, uint64_t size) {
    if (!within_limit(cx, size)) wk_pool_trim(&cx->pool);
    if (within_limit(cx, size)) return WICK_OK;
    return wk_past_limit(cx, WICK_MAX_MEMORY,
                         "%" PRIu64 " more bytes are needed, with %zu of %" PRId64 " in use", size,
                         cx->pool.held, cx->options[WICK_MAX_MEMORY]);
}

wick_status wk_alloc_lasting(wick_ctx *cx, size_t size, void *out) {
    wk_pool *pool = &cx->pool;
    WK_REQUIRE(size <= PTRDIFF_MAX / 2, WICK_ENOMEM, "out of memory: %zu bytes are needed", size);
    WK_CHECK(wk_expect_room(cx, size));
    void *block = pool->allocator.allocate(pool->allocator.user, size, WK_ALIGNMENT);
    WK_REQUIRE(block, WICK_ENOMEM, "out of memory: %zu more bytes are needed", size);
    memcpy(out, &block, sizeof block);
    return WICK_OK;
}

static wick_status new_chunk(wick_ctx *cx, size_t content_size, char **content) {
    wk_pool *pool = &cx->pool;
    wk_chunk *chunk;
    if (content_size >= SLAB_SIZE && pool->held > IDLE_ALLOWANCE && pool->round != pool->trimmed) {
        pool->trimmed = pool->round;
        release_idle(pool, IDLE_ROUNDS, IDLE_ALLOWANCE);
    }
    WK_CHECK(wk_alloc_lasting(cx, content_size + WK_ALIGNMENT, &chunk));
    *chunk = (wk_chunk){.next = pool->chunks, .size = content_size + WK_ALIGNMENT};
    if (chunk->next) chunk->next->previous = chunk;
    pool->chunks = chunk;
    pool->held += chunk->size;
    *content = chunk_content(chunk);
    WK_FORBID(chunk + 1, chunk->size - sizeof *chunk);
    return WICK_OK;
}

static size_t small_class(size_t size) { return size ? (size - 1) / WK_SMALL_STEP + 1 : 1; }

/* Four classes for each power of two, so at most a fifth of a block is wasted. */
static size_t large_class(size_t size, size_t *rounded) {
    unsigned shift = 61 - (unsigned)__builtin_clzll(size - 1);
    size_t quarters = ((size - 1) >> shift) + 1;
    *rounded = quarters << shift;
    return 4 * (size_t)shift + quarters - 5;
}

__attribute__((noinline)) static wick_status carve_small(wick_ctx *cx, size_t size, char **out) {
    wk_pool *pool = &cx->pool;
    size_t needed = small_class(size) * WK_SMALL_STEP + WK_FENCE;
    if (!pool->slab || (size_t)(pool->slab_end - pool->slab) < needed) {
        if (cx->budget.meters_pool) WK_CHECK(wk_spend(cx, SLAB_SIZE / BYTES_PER_WORK));
        WK_CHECK(new_chunk(cx, SLAB_SIZE, &pool->slab));
        pool->slab_end = pool->slab + SLAB_SIZE;
    }
    *out = pool->slab;
    pool->slab += needed;
    ((wk_chunk *)(pool->slab_end - SLAB_SIZE - WK_ALIGNMENT))->carved += needed;
    pool->most_blocks = WK_MAX(pool->most_blocks, pool->blocks_in_use);
    return WICK_OK;
}

static wick_status take_large(wick_ctx *cx, size_t size, char **out) {
    size_t rounded;
    WK_REQUIRE(size <= PTRDIFF_MAX / 4, WICK_ENOMEM, "out of memory: %zu bytes are needed", size);
    if (WK_UNLIKELY(cx->budget.meters_pool)) WK_CHECK(wk_spend(cx, (int64_t)size / BYTES_PER_WORK));
    wk_chunk **idle = &cx->pool.large[large_class(size, &rounded)];
    if (!*idle) return new_chunk(cx, rounded, out);
    *out = chunk_content(*idle);
    *idle = (*idle)->next_idle;
    return WICK_OK;
}

wick_status wk_alloc(wick_ctx *cx, size_t size, void *out) {
    wk_pool *pool = &cx->pool;
    char *block;
    if (size > WK_SMALL_MAX) {
        WK_CHECK(take_large(cx, size, &block));
    } else if (WK_LIKELY(block = pool->small[small_class(size)])) {
        pool->small[small_class(size)] = next_free(block);
    } else {
        WK_CHECK(carve_small(cx, size, &block));
    }
    WK_ALLOW(block, size);
    pool->blocks_in_use++;
    memcpy(out, &block, sizeof block);
    return WICK_OK;
}

wick_status wk_alloc_zeroed(wick_ctx *cx, size_t count, size_t size, void *out) {
    size_t total;
    void *block;
    WK_REQUIRE(wk_checked_mul(count, size, &total), WICK_ENOMEM,
               "out of memory: %zu items of %zu bytes are needed", count, size);
    WK_CHECK(wk_alloc(cx, total, &block));
    memset(block, 0, total);
    memcpy(out, &block, sizeof block);
    return WICK_OK;
}

void wk_free(wick_ctx *cx, void *block, size_t size) {
    wk_pool *pool = &cx->pool;
    if (!block) return;
    pool->blocks_in_use--;
    if (size <= WK_SMALL_MAX) {
        push_free(pool, small_class(size), block);
        return;
    }
    size_t rounded;
    wk_chunk **idle = &pool->large[large_class(size, &rounded)];
    wk_chunk *chunk = (wk_chunk *)((char *)block - WK_ALIGNMENT);
    chunk->last_round = pool->round;
    chunk->next_idle = *idle;
    *idle = chunk;
    WK_FORBID(block, rounded);
    if (!REUSES_BLOCKS) *idle = NULL, release_chunk(pool, chunk);
}
