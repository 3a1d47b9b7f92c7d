#include "ops/pack.h"

#include <string.h>

#include "base/platform.h"
#include "ops/forms.h"

/* What a pack was made from, as words. In a site's own key a source is named by its stamp. In the
 * register, which spans contexts, it is named by its address: the pack keeps that blob alive. */
typedef struct pack_key {
    size_t count;
    int64_t words[3 + WK_PACK_SETTINGS + WK_PACK_SOURCES * (3 + 2 * WK_MAX_RANK)];
} pack_key;

static void make_key(const wick_ctx *cx, const wk_pack_request *request, bool by_address,
                     pack_key *key) {
    int64_t *word = key->words;
    *word++ = (int64_t)(uintptr_t)request->pack;
    *word++ = (int64_t)request->size;
    *word++ = cx->isa;
    memcpy(word, request->settings, sizeof request->settings);
    word += WK_PACK_SETTINGS;
    for (int i = 0; i < WK_PACK_SOURCES; i++) {
        const wk_tensor *source = request->sources[i];
        if (!source) continue;
        *word++ = by_address ? (int64_t)(uintptr_t)source->storage->data
                             : (int64_t)source->storage->stamp;
        *word++ = i << 16 | source->rank << 8 | (int)source->dtype;
        *word++ = source->offset;
        for (int axis = 0; axis < source->rank; axis++) {
            *word++ = source->sizes[axis];
            *word++ = source->strides[axis];
        }
    }
    key->count = (size_t)(word - key->words);
}

static size_t key_bytes(const pack_key *key) { return key->count * sizeof(int64_t); }

static bool key_is(const pack_key *key, const int64_t *words, size_t count) {
    return key->count == count && memcmp(key->words, words, key_bytes(key)) == 0;
}

/* ---- Packs that clones share ---- */

/* It lists packs without keeping them alive. They form a tree in which the bits of a key's hash
 * choose the way down, so the lock is held only briefly, never while allocating, and never on a
 * warm call. */
typedef struct pack_register {
    wk_shared shared;
    atomic_bool locked;
    struct shared_pack *root;
} pack_register;

typedef struct shared_pack {
    wk_shared shared;
    pack_register *home;
    struct shared_pack *below[2], **link; /* `link` points to it, once it is listed */
    wk_shared *blobs[WK_PACK_SOURCES];
    void *packed;
    size_t key_count;
    int64_t key[];
} shared_pack;

static void lock(pack_register *packs) {
    while (atomic_exchange_explicit(&packs->locked, true, memory_order_acquire)) {
    }
}

static void unlock(pack_register *packs) {
    atomic_store_explicit(&packs->locked, false, memory_order_release);
}

wick_status wk_pack_register_new(wick_ctx *cx, wick_value *out) {
    pack_register *packs;
    WK_CHECK(wk_shared_new(cx, sizeof *packs, sizeof *packs, &packs));
    atomic_init(&packs->locked, false);
    return wk_hold_new(cx, &packs->shared, out);
}

static void put_at(shared_pack **link, shared_pack *pack) {
    *link = pack;
    if (pack) pack->link = link;
}

/* Any leaf under a pack may take its place, since the way to the leaf leads through there. */
static void unlist(shared_pack *pack) {
    shared_pack *leaf = pack;
    while (leaf->below[0] || leaf->below[1]) leaf = leaf->below[!leaf->below[0]];
    *leaf->link = NULL;
    if (leaf == pack) return;
    for (int side = 0; side < 2; side++) put_at(&leaf->below[side], pack->below[side]);
    put_at(pack->link, leaf);
}

static void finalize_shared_pack(wk_shared *shared) {
    shared_pack *pack = (shared_pack *)shared;
    lock(pack->home);
    if (pack->link) unlist(pack);
    unlock(pack->home);
    wk_shared_release(&pack->home->shared);
    for (int i = 0; i < WK_PACK_SOURCES; i++)
        if (pack->blobs[i]) wk_shared_release(pack->blobs[i]);
}

/* Gives a reference to the listed pack with that key. If there is none, it lists `fresh` (if that
 * is not NULL) and gives NULL. */
static shared_pack *find_or_list(pack_register *packs, const pack_key *key, shared_pack *fresh) {
    uint64_t way = wk_hash_bytes(key->words, key_bytes(key));
    shared_pack **link = &packs->root, *pack;
    lock(packs);
    for (; (pack = *link); link = &pack->below[way & 1], way >>= 1)
        if (key_is(key, pack->key, pack->key_count) && wk_shared_try_retain(&pack->shared)) break;
    if (!pack && fresh) put_at(link, fresh);
    unlock(packs);
    return pack;
}

/* A large weight in a mapped file need not stay in memory beside its pack. */
static void forget_pages(const wk_tensor *source) {
    enum { LEAST_SIZE = 128 << 10 };
    size_t size = (size_t)source->numel * wk_dtype_size(source->dtype);
    if (size >= LEAST_SIZE && wk_is_gapless(source))
        wk_file_done_with(wk_held(source->storage->blob), wk_data(source), size);
}

static wick_status make_shared_pack(wick_ctx *cx, pack_register *packs,
                                    const wk_pack_request *request, const pack_key *key,
                                    shared_pack **out) {
    size_t header = wk_round_up(sizeof(shared_pack) + key_bytes(key), WK_ALIGNMENT), size;
    shared_pack *pack;
    if (!wk_checked_add(header, request->size, &size)) size = SIZE_MAX;
    WK_CHECK(wk_shared_new(cx, size, header, &pack));
    pack->shared.finalize = finalize_shared_pack;
    pack->home = packs;
    wk_shared_retain(&packs->shared);
    for (int i = 0; i < WK_PACK_SOURCES; i++)
        if (request->sources[i])
            wk_shared_retain(pack->blobs[i] = wk_held(request->sources[i]->storage->blob));
    pack->packed = (char *)pack + header;
    pack->key_count = key->count;
    memcpy(pack->key, key->words, key_bytes(key));
    wick_status st = request->pack(cx, request, pack->packed);
    for (int i = 0; i < WK_PACK_SOURCES; i++)
        if (request->sources[i]) forget_pages(request->sources[i]);
    shared_pack *earlier = st ? NULL : find_or_list(packs, key, pack); /* another thread's */
    if (st || earlier) wk_shared_release(&pack->shared);
    *out = earlier ? earlier : pack;
    return st;
}

/* ---- A site's packs ---- */

typedef struct site_pack {
    wk_box box;
    wick_value owner; /* a hold on a shared_pack, or a private storage */
    const void *packed;
    WK_VECTOR(int64_t) key; /* empty while there is nothing to reuse */
} site_pack;

static void finalize_site_pack(wick_ctx *cx, wk_box *box) {
    site_pack *pack = (site_pack *)box;
    wk_release(cx, pack->owner);
    WK_VECTOR_FREE(cx, &pack->key);
}

static wick_status pack_shared(wick_ctx *cx, pack_register *packs, const wk_pack_request *request,
                               site_pack *slot) {
    pack_key key;
    make_key(cx, request, true, &key);
    shared_pack *pack = find_or_list(packs, &key, NULL);
    if (!pack) WK_CHECK(make_shared_pack(cx, packs, request, &key, &pack));
    slot->packed = pack->packed;
    return wk_hold_new(cx, &pack->shared, &slot->owner);
}

static wick_status pack_private(wick_ctx *cx, const wk_pack_request *request, site_pack *slot) {
    WK_CHECK(wk_storage_new(cx, WK_MAX(request->size, WK_SMALL_MAX + 1), &slot->owner));
    void *packed = wk_as_storage(slot->owner)->data;
    slot->packed = packed;
    return request->pack(cx, request, packed);
}

static wick_status repack(wick_ctx *cx, const wk_site *site, const wk_pack_request *request,
                          const pack_key *key, site_pack *slot) {
    bool all_shared = !wk_is_none(site->packs), any_exposed = false;
    for (int i = 0; i < WK_PACK_SOURCES; i++) {
        if (!request->sources[i]) continue;
        all_shared &= wk_storage_is_shared(request->sources[i]->storage);
        any_exposed |= wk_storage_is_exposed(request->sources[i]->storage);
    }
    slot->key.count = 0;
    wk_assign(cx, &slot->owner, wk_none());
    WK_CHECK(all_shared ? pack_shared(cx, wk_held(site->packs), request, slot)
                        : pack_private(cx, request, slot));
    if (any_exposed) return WICK_OK;
    WK_CHECK(WK_RESERVE(cx, &slot->key, key->count));
    memcpy(slot->key.items, key->words, key_bytes(key));
    slot->key.count = key->count;
    return WICK_OK;
}

wick_status wk_site_slot(wick_ctx *cx, wk_site *site, size_t slot, wick_value **out) {
    if (wk_is_none(site->cache)) WK_CHECK(wk_list_new(cx, 0, NULL, &site->cache));
    if (slot >= wk_count(site->cache)) WK_CHECK(wk_seq_resize(cx, site->cache, slot + 1));
    *out = &wk_items(site->cache)[slot];
    return WICK_OK;
}

static wick_status pack_in_slot(wick_ctx *cx, wk_site *site, size_t slot, site_pack **out) {
    wick_value *box;
    WK_CHECK(wk_site_slot(cx, site, slot, &box));
    if (wk_is_none(*box))
        WK_CHECK(wk_box_new(cx, WK_BOX, sizeof(site_pack), finalize_site_pack, box));
    *out = box->as.p;
    return WICK_OK;
}

wick_status wk_pack(wick_ctx *cx, wk_site *site, size_t slot, const wk_pack_request *request,
                    const void **out) {
    site_pack *pack;
    pack_key key;
    WK_CHECK(pack_in_slot(cx, site, slot, &pack));
    make_key(cx, request, false, &key);
    if (WK_UNLIKELY(!key_is(&key, pack->key.items, pack->key.count)))
        WK_CHECK(repack(cx, site, request, &key, pack));
    *out = pack->packed;
    return WICK_OK;
}
