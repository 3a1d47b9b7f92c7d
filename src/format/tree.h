/* Saved values as a tree whose parts have names, such as "optimizer.state.0.exp_avg". */
#ifndef WK_TREE_H
#define WK_TREE_H

#include "value/value.h"

/* Borrowed from its parent. */
typedef struct wk_child {
    wick_value value;
    const char *name; /* of an attribute or field; otherwise NULL */
    wick_value key;   /* a dict's key, or an index */
} wk_child;

/* Tensors, dense or sparse, have none. A record's are its "arguments", its "state" or the entries
 * of that, its items and its entries. */
size_t wk_child_count(wick_value parent);
wk_child wk_child_at(wick_value parent, size_t index);

/* Adds the child's name to a path, after a dot unless it is the first. Fails if the path becomes
 * longer than a name in a zip archive may be. */
wick_status wk_path_add(wick_ctx *cx, wk_text *path, bool first, wk_child child);
/* Takes a path back to an earlier length. */
void wk_path_cut(wk_text *path, size_t length);

/* A walk that names each value meets a shared container once for each way to it, which a small file
 * can make any number. This fails if that would add more than WICK_MAX_NODES values. It follows
 * the kinds whose bits (1u << kind) are set. */
wick_status wk_tree_check_sharing(wick_ctx *cx, wick_value root, uint32_t kinds);

/* `*out` is borrowed. Keys may hold dots themselves; the empty path names the root. */
wick_status wk_tree_find(wick_ctx *cx, wick_value root, const char *path, wick_value *out);

#endif
