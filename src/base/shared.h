/* What contexts share: immutable once shared, counted atomically, and tied to none of them. */
#ifndef WK_SHARED_H
#define WK_SHARED_H

#include <stdatomic.h>

#include "base/pool.h"

/* The first member of whatever is shared. */
typedef struct wk_shared {
    atomic_size_t references;
    void (*finalize)(struct wk_shared *); /* releases what it owns; may be NULL */
    size_t size;                          /* of the block that it starts */
    wick_allocator allocator;
} wk_shared;

/* Makes a block of `size` bytes that starts with a wk_shared, with one reference. The rest of its
 * first `cleared` bytes is zeroed. `out` is the address of any pointer. */
wick_status wk_shared_new(wick_ctx *cx, size_t size, size_t cleared, void *out);
void wk_shared_retain(wk_shared *shared);
/* For a weak pointer: takes a reference unless the last one has already gone. */
bool wk_shared_try_retain(wk_shared *shared);
void wk_shared_release(wk_shared *shared);

/* Shared bytes: a mapped file, the memory that a caller lent, or a block of their own. */
typedef struct wk_blob {
    wk_shared shared;
    unsigned char *data;
    size_t size;
    void *mapping; /* the pages to unmap, or NULL */
    size_t mapping_size;
} wk_blob;

/* With `size` bytes of its own, aligned to WK_ALIGNMENT, to be filled before it is shared. */
wick_status wk_blob_new(wick_ctx *cx, size_t size, wk_blob **out);
/* Over memory that outlives it. */
wick_status wk_blob_borrow(wick_ctx *cx, const void *data, size_t size, wk_blob **out);

#endif
