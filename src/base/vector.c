#include "base/vector.h"

#include <string.h>

wick_status wk_grow(wick_ctx *cx, void *items, size_t *capacity, size_t needed, size_t size) {
    size_t larger = WK_MAX(WK_MAX(needed, 2 * *capacity), 4), bytes;
    void *old_block, *new_block;
    if (!wk_checked_mul(larger, size, &bytes)) bytes = SIZE_MAX;
    wick_status st = wk_alloc(cx, bytes, &new_block);
    if (st) return cx->pool.last_failure = st;
    memcpy(&old_block, items, sizeof old_block);
    if (old_block) memcpy(new_block, old_block, *capacity * size);
    wk_free(cx, old_block, *capacity * size);
    memcpy(items, &new_block, sizeof new_block);
    *capacity = larger;
    return WICK_OK;
}
