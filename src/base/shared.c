#include "base/shared.h"

#include <string.h>

#include "base/context.h"

wick_status wk_shared_new(wick_ctx *cx, size_t size, size_t cleared, void *out) {
    wk_shared *shared;
    WK_CHECK(wk_alloc_lasting(cx, size, &shared));
    memset(shared, 0, WK_MAX(cleared, sizeof *shared));
    atomic_init(&shared->references, 1);
    shared->size = size;
    shared->allocator = cx->pool.allocator;
    memcpy(out, &shared, sizeof(void *));
    return WICK_OK;
}

void wk_shared_retain(wk_shared *shared) {
    atomic_fetch_add_explicit(&shared->references, 1, memory_order_relaxed);
}

bool wk_shared_try_retain(wk_shared *shared) {
    size_t seen = atomic_load(&shared->references);
    while (seen && !atomic_compare_exchange_weak(&shared->references, &seen, seen + 1)) {
    }
    return seen != 0;
}

void wk_shared_release(wk_shared *shared) {
    if (atomic_fetch_sub_explicit(&shared->references, 1, memory_order_acq_rel) != 1) return;
    if (shared->finalize) shared->finalize(shared);
    shared->allocator.release(shared->allocator.user, shared, shared->size);
}

wick_status wk_blob_new(wick_ctx *cx, size_t size, wk_blob **out) {
    size_t header = wk_round_up(sizeof(wk_blob), WK_ALIGNMENT), total;
    WK_REQUIRE(wk_checked_add(header, size, &total), WICK_ENOMEM,
               "out of memory: %zu bytes are needed", size);
    WK_CHECK(wk_shared_new(cx, total, sizeof(wk_blob), out));
    (*out)->data = (unsigned char *)*out + header;
    (*out)->size = size;
    return WICK_OK;
}

wick_status wk_blob_borrow(wick_ctx *cx, const void *data, size_t size, wk_blob **out) {
    WK_CHECK(wk_blob_new(cx, 0, out));
    if (size) (*out)->data = (unsigned char *)data;
    (*out)->size = size;
    return WICK_OK;
}
