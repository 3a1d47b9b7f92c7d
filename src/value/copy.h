/* Deep copies, within one context or into another. */
#ifndef WK_COPY_H
#define WK_COPY_H

#include "base/map.h"
#include "value/value.h"

/* What several values share stays shared among their copies if one copier makes them all. Shared
 * storages are not duplicated, since a write to either side copies them first. The originals are
 * only read, not even retained, when `across` is set. */
typedef struct wk_copier {
    bool across;  /* the originals belong to another context */
    wk_map known; /* from an original's cell to its copy's */
    wk_values copies;
} wk_copier;

wick_status wk_copier_copy(wick_ctx *cx, wk_copier *copier, wick_value value, wick_value *out);
void wk_copier_free(wick_ctx *cx, wk_copier *copier);

/* One value, within its context. */
wick_status wk_deep_copy(wick_ctx *cx, wick_value value, wick_value *out);

#endif
