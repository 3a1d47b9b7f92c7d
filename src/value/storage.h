/* The bytes under tensors. They are of one of three kinds:
 * - private: in the context's pool;
 * - shared: in a wk_blob, such as the mapped file, and copied to the pool before a first write;
 * - lent: the caller's buffer. A read-only one is copied to the pool before a first write too.
 *
 * The caller may change lent bytes, and private ones that are pinned, at any time. Those are
 * exposed, and nothing is derived from them. */
#ifndef WK_STORAGE_H
#define WK_STORAGE_H

#include "value/value.h"

typedef struct wk_storage {
    wk_cell cell; /* `spare` is free for a file's reader to note the dtype of a bare storage */
    void *data;
    size_t size;
    /* Unique in the context, and renewed by every write: equal stamps mean equal content. */
    uint64_t stamp;
    wick_value blob; /* the hold, if it is shared, or lent with a wk_loan; otherwise None */
    wick_pin *pin;   /* NULL unless it is pinned */
} wk_storage;

enum { WK_STORAGE_LENT = 1, WK_STORAGE_READ_ONLY = 2 }; /* in `cell.flags` */

static inline wk_storage *wk_as_storage(wick_value value) { return value.as.p; }
static inline bool wk_storage_is_lent(const wk_storage *storage) {
    return storage->cell.flags & WK_STORAGE_LENT;
}
static inline bool wk_storage_is_shared(const wk_storage *storage) {
    return !wk_is_none(storage->blob) && !wk_storage_is_lent(storage);
}
static inline bool wk_storage_is_exposed(const wk_storage *storage) {
    return wk_storage_is_lent(storage) || storage->pin;
}
/* The caller may lend the same memory twice, or lend what is pinned. */
static inline bool wk_storages_may_overlap(const wk_storage *a, const wk_storage *b) {
    return a == b || (wk_storage_is_exposed(a) && wk_storage_is_exposed(b));
}

/* Private, and not cleared. */
wick_status wk_storage_new(wick_ctx *cx, size_t size, wick_value *out);
wick_status wk_storage_lend(wick_ctx *cx, void *data, size_t size, wick_value *out);
/* Has `release` called once nothing uses a lent storage's bytes; on failure, never. */
wick_status wk_storage_watch_loan(wick_ctx *cx, wk_storage *storage, void (*release)(void *),
                                  void *user);
/* Over a whole blob. It takes over the caller's reference, also on failure. */
wick_status wk_storage_of_blob(wick_ctx *cx, wk_blob *blob, wick_value *out);
/* Shared, over a new blob that the caller fills through `data` before anything reads it. What a
 * file's reader inflates or converts goes here, so that clones can share it. */
wick_status wk_storage_new_shared(wick_ctx *cx, size_t size, wick_value *out);
/* A range of a shared storage, checked against its size. It is copied only if its address is no
 * multiple of `alignment`. */
wick_status wk_storage_slice(wick_ctx *cx, wick_value whole, uint64_t offset, uint64_t size,
                             size_t alignment, wick_value *out);

/* Call before writing. It may move `data`. */
wick_status wk_storage_write(wick_ctx *cx, wk_storage *storage);
/* The same, and makes it at least `size` bytes long, adding zeros. A lent one can't grow.
 */
wick_status wk_storage_resize(wick_ctx *cx, wk_storage *storage, size_t size);
/* Makes a private storage a shared one, unless it is pinned. It moves `data`. */
wick_status wk_storage_share(wick_ctx *cx, wk_storage *storage);
/* Gives `storage`, which is not lent, the content of `source`, unless it has that already. */
wick_status wk_storage_assign(wick_ctx *cx, wk_storage *storage, const wk_storage *source);

/* As wick_tensor_pin and wick_unpin. Pinning may move `data`. */
wick_status wk_storage_pin(wick_ctx *cx, wk_storage *storage, wick_pin **out);
void wk_storage_unpin(wick_ctx *cx, wick_pin *pin);

/* For wk_destroy. */
void wk_storage_destroy(wick_ctx *cx, wk_storage *storage);

#endif
