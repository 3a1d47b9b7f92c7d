/* An enum's members are objects, but immutable ones that compare by content. */
#ifndef WK_ENUMS_H
#define WK_ENUMS_H

#include "value/sequence.h"
#include "value/type.h"

static inline bool wk_is_enum(wick_value value) {
    return value.tag == WICK_OBJECT && wk_as_seq(value)->cls &&
           wk_as_seq(value)->cls->kind == WK_CLASS_ENUM;
}

#endif
