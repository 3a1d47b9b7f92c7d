/* Questions that the passes ask about a node. */
#ifndef WK_PATTERNS_H
#define WK_PATTERNS_H

#include "ir/graph.h"

/* Both accept NULL. A family is the overloads of a name, with the in-place ones but not `out=`. */
bool wk_is_operator(const wk_node *node, const char *full_name);
bool wk_is_in_family(const wk_node *node, const char *name);

bool wk_input_is(const wk_node *node, size_t at, wick_value expected);

#endif
