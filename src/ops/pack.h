/* Weights in the layout that a kernel wants, packed once.
 *
 * A site keeps its packs for as long as their sources are unchanged, and packs again when they have
 * changed or lie in the caller's memory. Packs of a model's own weights are shared by all its sites
 * and clones. */
#ifndef WK_PACK_H
#define WK_PACK_H

#include "ops/op.h"

enum { WK_PACK_SOURCES = 8, WK_PACK_SETTINGS = 8 };

struct wk_pack_request;

/* Fills `packed`, which has `request->size` bytes, is aligned to WK_ALIGNMENT and is not cleared.
 * It may make temporaries. What it writes must depend on nothing but the request's sources and
 * settings and `cx->isa`, and must hold no pointers. */
typedef wick_status wk_packer(wick_ctx *cx, const struct wk_pack_request *request, void *packed);

typedef struct wk_pack_request {
    wk_packer *pack;
    size_t size;
    const wk_tensor *sources[WK_PACK_SOURCES]; /* any may be NULL; of any strides and dtype */
    int64_t settings[WK_PACK_SETTINGS]; /* whatever else the packer reads: groups, a scale's bits */
    const void *user;                   /* for the packer's convenience; no part of the identity */
} wk_pack_request;

/* Gives the packed bytes, which last until the operator returns or asks for the same slot again.
 * `slot` numbers the packs of one site from 0, such as one for each layer and direction. */
wick_status wk_pack(wick_ctx *cx, wk_site *site, size_t slot, const wk_pack_request *request,
                    const void **out);

/* The place in a site's cache that wk_pack would use, for an operator that keeps something else
 * there. It starts as None, owns what it holds, and may move when another slot is asked for. */
wick_status wk_site_slot(wick_ctx *cx, wk_site *site, size_t slot, wick_value **out);

/* Whether a tensor looks like a weight, which is worth packing, rather than like an activation:
 * it came from a file or was set as an attribute, and has not been written to since. */
static inline bool wk_is_settled(const wk_tensor *tensor) {
    return wk_storage_is_shared(tensor->storage);
}

/* The hold on a new, empty register, for a model's `site->packs`. */
wick_status wk_pack_register_new(wick_ctx *cx, wick_value *out);

#endif
