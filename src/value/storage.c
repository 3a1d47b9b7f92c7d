#include "value/storage.h"

#include <inttypes.h>
#include <string.h>

/* All the pins of one storage. */
struct wick_pin {
    size_t count;
    wk_storage *storage; /* owned */
    /* None, or the shared storage that it was, with the stamp that it had. A weight that was only
     * looked at goes back to that, so that what was derived from it holds again. */
    wick_value before;
    uint64_t stamp; /* the storage's, when it was pinned */
};

typedef struct wk_loan {
    wk_shared shared;
    void (*release)(void *user);
    void *user;
} wk_loan;

/* `blob` is borrowed. */
static wick_status new_storage(wick_ctx *cx, void *data, size_t size, wick_value blob,
                               uint8_t flags, wick_value *out) {
    wk_storage *storage;
    WK_CHECK(wk_alloc(cx, sizeof *storage, &storage));
    *storage = (wk_storage){{1, WICK_STORAGE, flags}, data, size, ++cx->clock, wk_retain(blob)};
    *out = wk_value_of(storage);
    return WICK_OK;
}

wick_status wk_storage_new(wick_ctx *cx, size_t size, wick_value *out) {
    void *data;
    WK_CHECK(wk_alloc(cx, size, &data));
    wick_status st = new_storage(cx, data, size, wk_none(), 0, out);
    if (WK_UNLIKELY(st)) wk_free(cx, data, size);
    return st;
}

wick_status wk_storage_lend(wick_ctx *cx, void *data, size_t size, wick_value *out) {
    /* `data` is never NULL, so that pointer arithmetic and memcpy need no special case. */
    return new_storage(cx, data ? data : cx, size, wk_none(), WK_STORAGE_LENT, out);
}

static void end_loan(wk_shared *shared) {
    const wk_loan *loan = (wk_loan *)shared;
    loan->release(loan->user);
}

static void free_loan(void *cx, void *loan, size_t size) { wk_free(cx, loan, size); }

/* A loan never leaves its context, so it can live in the pool. It is held so that it also ends when
 * the context is freed. */
wick_status wk_storage_watch_loan(wick_ctx *cx, wk_storage *storage, void (*release)(void *),
                                  void *user) {
    wk_loan *loan;
    WK_CHECK(wk_alloc(cx, sizeof *loan, &loan));
    *loan = (wk_loan){{1, NULL, sizeof *loan, {NULL, free_loan, cx}}, release, user};
    WK_CHECK(wk_hold_new(cx, &loan->shared, &storage->blob));
    loan->shared.finalize = end_loan;
    return WICK_OK;
}

wick_status wk_storage_of_blob(wick_ctx *cx, wk_blob *blob, wick_value *out) {
    wick_value hold;
    WK_CHECK(wk_hold_new(cx, &blob->shared, &hold));
    wick_status st = new_storage(cx, blob->data, blob->size, hold, 0, out);
    wk_release(cx, hold);
    return st;
}

wick_status wk_storage_new_shared(wick_ctx *cx, size_t size, wick_value *out) {
    wk_blob *blob;
    WK_CHECK(wk_blob_new(cx, size, &blob));
    return wk_storage_of_blob(cx, blob, out);
}

wick_status wk_storage_slice(wick_ctx *cx, wick_value whole, uint64_t offset, uint64_t size,
                             size_t alignment, wick_value *out) {
    const wk_storage *source = wk_as_storage(whole);
    WK_REQUIRE(wk_within(offset, size, source->size), WICK_EFORMAT,
               "%" PRIu64 " bytes at offset %" PRIu64 " lie outside the %zu that there are", size,
               offset, source->size);
    char *data = (char *)source->data + offset;
    if (wk_storage_is_shared(source) && (uintptr_t)data % WK_MAX(alignment, 1) == 0)
        return new_storage(cx, data, size, source->blob, 0, out);
    WK_CHECK(wk_storage_new_shared(cx, size, out));
    memcpy(wk_as_storage(*out)->data, data, size);
    return WICK_OK;
}

static void drop_bytes(wick_ctx *cx, wk_storage *storage) {
    if (!wk_is_none(storage->blob))
        wk_release(cx, storage->blob);
    else if (!wk_storage_is_lent(storage))
        wk_free(cx, storage->data, storage->size);
}

/* `blob` is borrowed; None means that `data` is a block of the pool. */
static void replace_bytes(wick_ctx *cx, wk_storage *storage, void *data, size_t size,
                          wick_value blob) {
    wk_retain(blob);
    drop_bytes(cx, storage);
    storage->data = data;
    storage->size = size;
    storage->blob = blob;
    storage->stamp = ++cx->clock;
    storage->cell.flags &= ~(WK_STORAGE_LENT | WK_STORAGE_READ_ONLY);
}

/* A private storage that outgrows its pinned bytes leaves them to a new one, for the pin alone. */
static wick_status leave_pin_behind(wick_ctx *cx, wk_storage *storage) {
    wick_value heir;
    WK_CHECK(new_storage(cx, storage->data, storage->size, wk_none(), 0, &heir));
    storage->pin->storage = wk_as_storage(heir);
    wk_as_storage(heir)->pin = storage->pin;
    storage->cell.references--;
    storage->pin = NULL;
    storage->data = NULL;
    return WICK_OK;
}

static wick_status move_to_pool(wick_ctx *cx, wk_storage *storage, size_t size) {
    char *data;
    size_t kept = WK_MIN(size, storage->size);
    WK_CHECK(wk_alloc(cx, size, &data));
    memcpy(data, storage->data, kept);
    memset(data + kept, 0, size - kept);
    wick_status st = storage->pin ? leave_pin_behind(cx, storage) : WICK_OK;
    if (st)
        wk_free(cx, data, size);
    else
        replace_bytes(cx, storage, data, size, wk_none());
    return st;
}

wick_status wk_storage_write(wick_ctx *cx, wk_storage *storage) {
    storage->stamp = ++cx->clock;
    bool copies = wk_storage_is_shared(storage) || storage->cell.flags & WK_STORAGE_READ_ONLY;
    return copies ? move_to_pool(cx, storage, storage->size) : WICK_OK;
}

wick_status wk_storage_resize(wick_ctx *cx, wk_storage *storage, size_t size) {
    /* Other tensors may reach to its end, so it never shrinks. */
    if (size <= storage->size) return wk_storage_write(cx, storage);
    WK_REQUIRE(!wk_storage_is_lent(storage), WICK_ESHAPE,
               "can't grow the caller's buffer from %zu to %zu bytes; pass a tensor that wick owns",
               storage->size, size);
    return move_to_pool(cx, storage, size);
}

wick_status wk_storage_share(wick_ctx *cx, wk_storage *storage) {
    wick_value shared;
    if (wk_storage_is_shared(storage) || wk_storage_is_exposed(storage)) return WICK_OK;
    WK_CHECK(wk_storage_new_shared(cx, storage->size, &shared));
    const wk_storage *copy = wk_as_storage(shared);
    memcpy(copy->data, storage->data, storage->size);
    replace_bytes(cx, storage, copy->data, copy->size, copy->blob);
    wk_release(cx, shared);
    return WICK_OK;
}

wick_status wk_storage_assign(wick_ctx *cx, wk_storage *storage, const wk_storage *source) {
    if (storage->size >= source->size &&
        (storage->data == source->data || memcmp(storage->data, source->data, source->size) == 0))
        return WICK_OK;
    /* A private block stays: the model is likely to write to it again. */
    WK_CHECK(wk_storage_resize(cx, storage, source->size));
    memcpy(storage->data, source->data, source->size);
    return WICK_OK;
}

static wick_status first_pin(wick_ctx *cx, wk_storage *storage, wick_pin *pin) {
    if (wk_storage_is_shared(storage)) {
        WK_CHECK(new_storage(cx, storage->data, storage->size, storage->blob, 0, &pin->before));
        wk_as_storage(pin->before)->stamp = storage->stamp;
    }
    WK_CHECK(wk_storage_write(cx, storage));
    pin->storage = storage;
    pin->stamp = storage->stamp;
    storage->cell.references++;
    storage->pin = pin;
    return WICK_OK;
}

static void free_pin(wick_ctx *cx, wick_pin *pin) {
    wk_release(cx, pin->before);
    wk_free(cx, pin, sizeof *pin);
}

wick_status wk_storage_pin(wick_ctx *cx, wk_storage *storage, wick_pin **out) {
    if (!storage->pin) {
        wick_pin *pin;
        WK_CHECK(wk_alloc(cx, sizeof *pin, &pin));
        *pin = (wick_pin){0};
        wick_status st = first_pin(cx, storage, pin);
        if (st) free_pin(cx, pin);
        WK_CHECK(st);
    }
    storage->pin->count++;
    *out = storage->pin;
    return WICK_OK;
}

void wk_storage_unpin(wick_ctx *cx, wick_pin *pin) {
    if (--pin->count) return;
    wk_storage *storage = pin->storage;
    const wk_storage *before = wk_is_none(pin->before) ? NULL : wk_as_storage(pin->before);
    storage->pin = NULL;
    if (before && storage->cell.references > 1 && storage->stamp == pin->stamp &&
        memcmp(storage->data, before->data, before->size) == 0) {
        replace_bytes(cx, storage, before->data, before->size, before->blob);
        storage->stamp = before->stamp;
    }
    wk_release(cx, wk_value_of(storage));
    free_pin(cx, pin);
}

void wk_storage_destroy(wick_ctx *cx, wk_storage *storage) {
    drop_bytes(cx, storage);
    wk_free(cx, storage, sizeof *storage);
}
