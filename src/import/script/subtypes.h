/* How static types relate. The unknown type, which a missing operator gives, fits everywhere. */
#ifndef WK_SUBTYPES_H
#define WK_SUBTYPES_H

#include "value/type.h"

/* Whether every value of `actual` is one of `formal`. */
bool wk_type_accepts(const wk_type *formal, const wk_type *actual);
/* Whether it is of that kind, or has a part that is, at any depth. */
bool wk_type_mentions(const wk_type *type, wk_type_kind kind);
/* The type itself, or its one member, that is of that kind. NULL if it has none or several, or is
 * NULL itself. */
const wk_type *wk_type_member(const wk_type *type, wk_type_kind kind);
/* The narrowest type that accepts both. Where either would do, it is the first. */
wick_status wk_type_unify(wick_ctx *cx, wk_arena *arena, const wk_type *a, const wk_type *b,
                          const wk_type **out);

#endif
