/* What the parts of wk_fold share. Each rule looks at one node, whose inputs are up to date. */
#ifndef WK_FOLD_H
#define WK_FOLD_H

#include "passes/aliases.h"
#include "passes/passes.h"

typedef struct wk_folder {
    wick_ctx *cx;
    wk_compilation *job;
    wk_aliases *aliases; /* may be NULL */
    wk_block *block;     /* the node's; the builder inserts just before the node */
} wk_folder;

/* Takes the node out, in favour of a variable, or of a borrowed value, for each output. */
void wk_fold_to_vars(wk_folder *folder, wk_node *node, wk_var *const *vars);
wick_status wk_fold_to_values(wk_folder *folder, wk_node *node, const wick_value *values);

/* Runs an operator, or builds a tuple or list, now if its inputs are constants (evaluate.c). */
wick_status wk_fold_by_evaluating(wk_folder *folder, wk_node *node);
/* Rules for particular operators, whose inputs need not be constants (peephole.c). It sets
 * `*done` if the node is gone. */
wick_status wk_fold_by_peephole(wk_folder *folder, wk_node *node, bool *done);

#endif
