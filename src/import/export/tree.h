/* Pytrees: how the flat inputs and outputs of a graph nest in the call that it was exported from.
 * Everything here lives in a scratch arena, or is a temporary. */
#ifndef WK_EXPORT_TREE_H
#define WK_EXPORT_TREE_H

#include "import/export/fields.h"
#include "ir/builder.h"

typedef struct wk_tree {
    wick_kind kind; /* WICK_TUPLE, WICK_LIST or WICK_DICT; WICK_NONE for a leaf */
    size_t count;
    struct wk_tree *children;
    wick_value keys;     /* a list with a dict's keys, or the names of a tuple's fields; or None */
    size_t leaf;         /* of a leaf: its number, counted from the left */
    const char *path;    /* of an input: as its caller would write it, such as batch["image"] */
    const wk_type *type; /* set by wk_tree_find_types */
} wk_tree;

/* `spec` is the JSON text of a tree. `named_tuples` maps their names to their fields, or is NULL.
 * `*leaves` gets the number of leaves. */
wick_status wk_tree_read(wick_ctx *cx, wk_arena *scratch, json_object *spec,
                         const json_object *named_tuples, wk_tree *out, size_t *leaves);
/* Gives a tree the path `root`, and every part of it the path that follows from that. */
wick_status wk_tree_name(wick_ctx *cx, wk_arena *scratch, wk_tree *tree, const char *root);
/* From those of the leaves' variables. Items of several types make a container of Any. */
wick_status wk_tree_find_types(wick_ctx *cx, wk_arena *arena, wk_tree *tree, wk_var *const *leaves);
/* The child with that key, field or position; NULL if there is none. */
const wk_tree *wk_tree_child(const wk_tree *tree, wick_value key);

#endif
