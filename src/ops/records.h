/* Instances of PyTorch's C++ classes, which wick keeps as the state that their pickles hold. */
#ifndef WK_OPS_RECORDS_H
#define WK_OPS_RECORDS_H

#include "ops/op.h"

/* Fails unless the value is an instance of that class. The state is borrowed, and comes from a
 * file, so it may be anything. */
static inline wick_status wk_record_state(wick_ctx *cx, wick_value record, const char *class_name,
                                          wick_value *out) {
    WK_REQUIRE(wk_record_is(record, class_name), WICK_ETYPE, "expected a %s, but got %s",
               class_name,
               record.tag == WICK_RECORD ? wk_record_name(record) : wk_kind_name(record));
    *out = wk_items(record)[WK_RECORD_STATE];
    return WICK_OK;
}

/* A list for such a state. PyTorch needs its `type`, such as "List[int]", to load it again. */
static inline wick_status wk_typed_list_new(wick_ctx *cx, const char *type, size_t count,
                                            const wick_value *items, wick_value *out) {
    WK_CHECK(wk_list_new(cx, count, items, out));
    return wk_string_from(cx, type, &wk_as_seq(*out)->tag);
}

#endif
