/* The boundary between the public API and the rest. */
#ifndef WK_ENTRY_H
#define WK_ENTRY_H

#include "value/value.h"

/* The body of an API function whose work may make temporaries:
 *
 *     wick_status wick_thing(wick_ctx *cx, ...) { WK_ENTRY(cx, do_thing(cx, ...)); } */
#define WK_ENTRY(cx, work)                                                                         \
    size_t entry_mark = wk_temporaries_mark(cx);                                                   \
    wick_status entry_status = (work);                                                             \
    wk_temporaries_release(cx, entry_mark);                                                        \
    return entry_status

/* For a value that a user passed: "expected a tensor, but got int". `wanted` is "a tensor". */
static inline wick_status wk_expect_kind(wick_ctx *cx, wick_value value, wick_kind kind,
                                         const char *wanted) {
    WK_REQUIRE(value.tag == kind, WICK_ETYPE, "expected %s, but got %s", wanted,
               wk_kind_name(value));
    return WICK_OK;
}

#endif
