/* Makes the tree of module objects that a set of dotted names describes. */
#ifndef WK_EXPORT_MODULES_H
#define WK_EXPORT_MODULES_H

#include "import/import.h"

/* An attribute. It is a submodule if it has members of its own. */
typedef struct wk_member {
    wk_attribute attribute;
    wick_value value; /* borrowed */
    struct wk_member *owner;
    size_t slot, depth;
    struct wk_member *next; /* in the whole tree, whose owners come before their members */
    size_t member_count;
    wk_map members;
    wk_class *cls;
} wk_member;

/* All zeros but for the arena, which holds the members, is a tree with only its root. */
typedef struct wk_module_tree {
    wk_arena *arena;
    wk_member root, *last;
} wk_module_tree;

/* Finds the member with that dotted name, or adds it with that value. Both must outlive
 * the tree. */
wick_status wk_module_tree_add(wick_ctx *cx, wk_module_tree *tree, const char *name,
                               wick_value value, wk_member **out);
/* Makes a class and an object for each module, and sets the import's root. */
wick_status wk_module_tree_build(wick_ctx *cx, wk_module_tree *tree, wk_import *import);

#endif
