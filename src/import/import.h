/* What every importer produces. The caller makes the empty parts, and frees them on failure. */
#ifndef WK_IMPORT_H
#define WK_IMPORT_H

#include "ir/builder.h"
#include "value/sequence.h"

typedef struct wk_import {
    wk_program *program;
    wick_value hold;        /* on the program: the tag of its objects and named tuples */
    wick_value constants;   /* list: what WK_NODE_POOLED and defaults index */
    wick_value extra_files; /* dict from name to bytes */
    /* List of object, state, object, state...: once the program is sealed, the caller runs each
     * object's `__setstate__`, in this order. */
    wick_value unrestored;
    wick_value root; /* the module object; the importer sets it */
} wk_import;

/* An instance of one of the program's classes, with a None for each attribute. */
static inline wick_status wk_import_object(wick_ctx *cx, const wk_import *import,
                                           const wk_class *cls, wick_value *out) {
    WK_CHECK(wk_seq_new(cx, WICK_OBJECT, cls->attribute_count, NULL, out));
    wk_seq_set_class(cx, *out, cls, import->hold);
    return WICK_OK;
}

#endif
