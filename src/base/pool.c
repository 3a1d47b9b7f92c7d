#include "base/pool.h"

#include <inttypes.h>
#include <string.h>

#include "base/context.h"

#ifdef __SANITIZE_ADDRESS__
#define WK_ADDRESS_SANITIZER
#elif defined(__has_feature)
#if __has_feature(address_sanitizer)
#define WK_ADDRESS_SANITIZER
#endif
#endif

/* AddressSanitizer must see pooled blocks as it sees malloc's: fenced, and dead once freed. */
#ifdef WK_ADDRESS_SANITIZER
#include <sanitizer/asan_interface.h>
enum { FENCE = 32 };
#define FORBID(block, size) ASAN_POISON_MEMORY_REGION(block, size)
#define ALLOW(block, size) ASAN_UNPOISON_MEMORY_REGION(block, size)
#else
enum { FENCE = 0 };
#define FORBID(block, size) ((void)0)
#define ALLOW(block, size) ((void)0)
#endif

enum {
    SLAB_SIZE = 16 * 1024,
    IDLE_ROUNDS = 8,         /* how long an idle block is safe from trimming */
    IDLE_ALLOWANCE = 1 << 20 /* idle bytes that are not worth trimming */
};

/* The header of a large block or a slab, WK_ALIGNMENT bytes before its content. */
typedef struct wk_chunk {
    struct wk_chunk *previous, *next, *next_idle;
    size_t size; /* as the allocator knows it */
    uint64_t last_round;
} wk_chunk;

static char *chunk_content(wk_chunk *chunk) { return (char *)chunk + WK_ALIGNMENT; }

static void release_chunk(wk_pool *pool, wk_chunk *chunk) {
    *(chunk->previous ? &chunk->previous->next : &pool->chunks) = chunk->next;
    if (chunk->next) chunk->next->previous = chunk->previous;
    pool->held -= chunk->size;
    ALLOW(chunk, chunk->size);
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

void wk_pool_trim(wk_pool *pool) { release_idle(pool, 0, 0); }

void wk_pool_destroy(wk_pool *pool) {
    while (pool->chunks) release_chunk(pool, pool->chunks);
}

static bool within_limit(const wick_ctx *cx, size_t size) {
    return wk_within(cx->pool.held, size, (uint64_t)cx->options[WICK_MAX_MEMORY]);
}

wick_status wk_alloc_lasting(wick_ctx *cx, size_t size, void *out) {
    wk_pool *pool = &cx->pool;
    WK_REQUIRE(size <= PTRDIFF_MAX / 2, WICK_ENOMEM, "out of memory: %zu bytes are needed", size);
    if (!within_limit(cx, size)) wk_pool_trim(pool);
    WK_REQUIRE(within_limit(cx, size), WICK_ELIMIT,
               "%zu more bytes are needed, with %zu in use; the limit is %" PRId64
               ", WICK_MAX_MEMORY (--max-memory)",
               size, pool->held, cx->options[WICK_MAX_MEMORY]);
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
    FORBID(*content, content_size);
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
    size_t needed = small_class(size) * WK_SMALL_STEP + FENCE;
    if (!pool->slab || (size_t)(pool->slab_end - pool->slab) < needed) {
        WK_CHECK(new_chunk(cx, SLAB_SIZE, &pool->slab));
        pool->slab_end = pool->slab + SLAB_SIZE;
    }
    *out = pool->slab;
    pool->slab += needed;
    return WICK_OK;
}

static wick_status take_large(wick_ctx *cx, size_t size, char **out) {
    size_t rounded;
    WK_REQUIRE(size <= PTRDIFF_MAX / 4, WICK_ENOMEM, "out of memory: %zu bytes are needed", size);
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
        ALLOW(block, sizeof(void *));
        memcpy(&pool->small[small_class(size)], block, sizeof(void *));
        FORBID(block, sizeof(void *));
    } else {
        WK_CHECK(carve_small(cx, size, &block));
    }
    ALLOW(block, size);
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
        ALLOW(block, sizeof(void *));
        memcpy(block, &pool->small[small_class(size)], sizeof(void *));
        pool->small[small_class(size)] = block;
        FORBID(block, small_class(size) * WK_SMALL_STEP);
        return;
    }
    size_t rounded;
    wk_chunk **idle = &pool->large[large_class(size, &rounded)];
    wk_chunk *chunk = (wk_chunk *)((char *)block - WK_ALIGNMENT);
    chunk->last_round = pool->round;
    chunk->next_idle = *idle;
    *idle = chunk;
    FORBID(block, rounded);
}
