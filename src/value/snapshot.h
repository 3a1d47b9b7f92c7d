/* The content of everything mutable that some values reach, to be put back later.
 *
 * A snapshot is a WICK_STATE whose items are pairs: a live container, tensor or storage, and a
 * shallow copy of it. Restoring writes into the live ones, and only where they differ, so aliases
 * survive and compiled code stays valid. The snapshot's `tag` is its first root. */
#ifndef WK_SNAPSHOT_H
#define WK_SNAPSHOT_H

#include "base/map.h"
#include "value/sequence.h"

/* Where `earlier` (or None) has a copy of something, that is kept in place of its
 * present content. */
wick_status wk_snapshot_take(wick_ctx *cx, size_t count, const wick_value *roots,
                             wick_value earlier, wick_value *out);
wick_status wk_snapshot_restore(wick_ctx *cx, wick_value snapshot);

/* The place of the copy of a live value, or NULL. None there makes the snapshot forget it. */
wick_value *wk_snapshot_copy_of(wick_value snapshot, wick_value live);
/* For many searches: fills a map from each live cell, by its address, to that place. */
wick_status wk_snapshot_index(wick_ctx *cx, wick_value snapshot, wk_map *places);

#endif
