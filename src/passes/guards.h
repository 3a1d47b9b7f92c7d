/* What a compiled method takes for granted about the model's values. Users set attributes, and
 * other methods write to buffers, so the guards are checked before every call. */
#ifndef WK_GUARDS_H
#define WK_GUARDS_H

#include "base/map.h"
#include "value/value.h"

typedef WK_VECTOR(struct wk_guard) wk_guard_list;

typedef struct wk_guards {
    wk_guard_list attributes, contents;
    wk_map known; /* to add each once; only needed while compiling */
} wk_guards;

/* Both set `*guarded`, and add nothing where the thing can't be relied on: it has changed under an
 * earlier guard, lies in the caller's memory, or is too large to check. */
wick_status wk_guard_attribute(wick_ctx *cx, wk_guards *guards, wick_value object, size_t slot,
                               bool *guarded);
/* Everything that an operator could read from the value. */
wick_status wk_guard_content(wick_ctx *cx, wk_guards *guards, wick_value value, bool *guarded);

/* Whatever fails is marked WK_CHANGING, so that it costs one new compilation and no more.
 * No method assigns a guarded attribute, so those need checking only after something else
 * may have. */
bool wk_guards_hold(const wk_guards *guards, bool check_attributes);
void wk_guards_free(wick_ctx *cx, wk_guards *guards);

#endif
