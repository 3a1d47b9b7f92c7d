/* The signature of every operator in every recorded release, whether or not wick can run it.
 * scripts/record_signatures.py writes them to signatures.txt, which the build compresses. */
#ifndef WK_SIGNATURES_H
#define WK_SIGNATURES_H

#include "ir/schema.h"
#include "mobile/release.h"

/* One overload. Its schemas have simplified types, and no results. */
typedef struct wk_history {
    const wk_schema *in[WK_PYTORCH_COUNT]; /* NULL where the release lacks it */
    const wk_schema *newest;
    int32_t result_count; /* -1 if it varies */
} wk_history;

/* All zeros is closed. */
typedef struct wk_signatures {
    wk_map lines;     /* from a full name to its first line */
    wk_map histories; /* of those that have been asked for */
    wk_arena arena;
} wk_signatures;

wick_status wk_signatures_open(wick_ctx *cx, wk_signatures *signatures);
void wk_signatures_close(wick_ctx *cx, wk_signatures *signatures);
/* NULL for an operator that no release has. */
wick_status wk_signatures_find(wick_ctx *cx, wk_signatures *signatures, const char *full_name,
                               const wk_history **out);

/* The schema in the first release from `release` on that has one, or else the newest. */
const wk_schema *wk_history_nearest(const wk_history *history, wk_pytorch release);

#endif
