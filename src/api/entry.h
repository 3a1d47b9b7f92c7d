/* The boundary between the public API and the rest. */
#ifndef WK_ENTRY_H
#define WK_ENTRY_H

#include "value/value.h"

/* The body of an API function whose work may make temporaries or take long:
 *
 *     wick_status wick_thing(wick_ctx *cx, ...) { WK_ENTRY(cx, do_thing(cx, ...)); } */
#define WK_ENTRY(cx, work)                                                                         \
    size_t entry_mark = wk_temporaries_mark(cx);                                                   \
    wk_budget_begin(cx);                                                                           \
    wick_status entry_status = (work);                                                             \
    wk_budget_end(cx);                                                                             \
    wk_temporaries_release(cx, entry_mark);                                                        \
    return entry_status

/* For a value that a user passed: "expected a tensor, but got int". `wanted` is "a tensor". */
static inline wick_status wk_expect_kind(wick_ctx *cx, wick_value value, wick_kind kind,
                                         const char *wanted) {
    WK_REQUIRE(value.tag == kind, WICK_ETYPE, "expected %s, but got %s", wanted,
               wk_kind_name(value));
    return WICK_OK;
}

/* For a pointer that a user passed, which may be NULL only where it stands for nothing. */
static inline wick_status wk_expect_pointer(wick_ctx *cx, const void *pointer, const char *wanted) {
    WK_REQUIRE(pointer, WICK_EVALUE, "expected %s, but got a null pointer", wanted);
    return WICK_OK;
}
/* The same for `count` of `noun`, such as "byte". */
static inline wick_status wk_expect_array(wick_ctx *cx, const void *items, size_t count,
                                          const char *noun) {
    WK_REQUIRE(items || !count, WICK_EVALUE, "expected %zu %s%s, but got a null pointer", count,
               noun, wk_plural(count));
    return WICK_OK;
}

/* Puts the path, unless that is NULL, before the message of a failure. */
static inline wick_status wk_about_file(wick_ctx *cx, const char *path, wick_status status) {
    if (status && path) wk_message_prepend(cx, "%s: ", path);
    return status;
}

#endif
