/* The `forward` of an exported module. It takes the original call apart, checks all of it, runs the
 * unlifted graph on the leaves, and nests the results again. */
#ifndef WK_EXPORT_CALL_H
#define WK_EXPORT_CALL_H

#include "import/export/tree.h"

/* What the program expects of one leaf of its arguments. */
typedef struct wk_leaf {
    bool is_fixed;
    wick_value constant; /* what a fixed one must equal */
    json_object *meta;   /* of a tensor: its dtype and sizes */
    json_object *size;   /* of an int that may vary: its expression */
    const char *path;    /* the call sets these two */
    wk_var *var;
} wk_leaf;

typedef struct wk_call {
    wick_ctx *cx;
    wk_builder *builder; /* for `forward` */
    wk_arena *scratch;
    const json_object *program; /* the file's whole JSON */
    wk_leaf *leaves;
    size_t leaf_count;
    /* The rest is worked out as `forward` is built. */
    wk_tree arguments; /* a dict from name to argument */
    wk_text notes;
} wk_call;

/* `unlifted` takes the module and the leaves, and returns a WK_NODE_TUPLE. */
wick_status wk_build_forward(wk_call *call, wk_function *forward, const wk_function *unlifted);

/* Checks the sizes that may vary, and the guards, and adds them to the notes (sizes.c). */
wick_status wk_check_dynamic_sizes(wk_call *call);
/* Adds a size, such as 3 or 2*s0 + 1, to the notes. */
wick_status wk_note_size(wk_call *call, json_object *size);

static inline wick_status wk_emit_string(wk_builder *builder, const char *text, wk_var **out) {
    wick_value string;
    WK_CHECK(wk_string_from(builder->cx, text, &string));
    WK_CHECK(wk_temporary(builder->cx, string));
    return wk_emit_constant(builder, string, NULL, out);
}

#endif
