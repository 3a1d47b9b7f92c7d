/* A context's memory. Freed blocks wait on lists by size, so a call that repeats an earlier one
 * never reaches the allocator. Whatever is still in use goes when the context does. */
#ifndef WK_POOL_H
#define WK_POOL_H

#include "wick.h"

enum {
    WK_SMALL_STEP = 16, /* also the alignment of small blocks */
    WK_SMALL_MAX = 256, /* larger blocks are aligned to WK_ALIGNMENT */
    WK_ALIGNMENT = 64,  /* a cache line, and the widest vector */
    WK_LARGE_CLASSES = 4 * 64
};

typedef struct wk_pool {
    void *small[WK_SMALL_MAX / WK_SMALL_STEP + 1];
    struct wk_chunk *large[WK_LARGE_CLASSES];
    struct wk_chunk *chunks;  /* everything that came from the allocator */
    char *slab, *slab_end;    /* what is left of the newest chunk of small blocks */
    size_t held;              /* bytes that count against WICK_MAX_MEMORY */
    size_t blocks_in_use;     /* so that tests can find leaks */
    size_t most_blocks;       /* in use at once, since empty slabs were last looked for */
    wick_status last_failure; /* of wk_grow, for WK_PUSH to give */
    uint64_t round, trimmed;  /* the present round, and the last in which idle blocks went */
    wick_allocator allocator;
} wk_pool;

/* `out` is the address of any pointer. The block is not cleared. A size of 0 is allowed. */
wick_status wk_alloc(wick_ctx *cx, size_t size, void *out);
/* The same for `count` cleared elements. Free it with the product as its size. */
wick_status wk_alloc_zeroed(wick_ctx *cx, size_t count, size_t size, void *out);
/* `size` is what was asked for. Accepts NULL. */
void wk_free(wick_ctx *cx, void *block, size_t size);

/* Fails if `size` more bytes would pass WICK_MAX_MEMORY. */
wick_status wk_expect_room(wick_ctx *cx, uint64_t size);
/* Straight from the allocator, aligned to WK_ALIGNMENT, for what may outlive the context. It
 * observes WICK_MAX_MEMORY, but the caller keeps `held` up to date. */
wick_status wk_alloc_lasting(wick_ctx *cx, size_t size, void *out);

/* Marks the start of a call. Blocks that recent rounds didn't use go back to the allocator when
 * the pool next has to grow, so changing shapes don't pile up memory. */
static inline void wk_pool_next_round(wk_pool *pool) { pool->round++; }
/* Gives every idle large block back to the allocator, and empty slabs if there may be many. */
void wk_pool_trim(wk_pool *pool);
void wk_pool_destroy(wk_pool *pool);

#endif
