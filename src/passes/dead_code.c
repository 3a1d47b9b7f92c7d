/* Removes what neither has an effect nor leads to the result. As in PyTorch, an operator whose only
 * effect would have been to fail is removed too. */
#include "passes/aliases.h"
#include "passes/passes.h"

static bool has_effect(const wk_node *node);

static bool block_has_effect(const wk_block *block) {
    for (const wk_node *node = block ? block->first : NULL; node; node = node->next)
        if (has_effect(node)) return true;
    return false;
}

static bool has_effect(const wk_node *node) {
    switch (node->kind) {
    case WK_NODE_OP: return wk_operator_has_effect(node);
    case WK_NODE_MISSING_OP:
    case WK_NODE_CALL:
    case WK_NODE_CALL_METHOD:
    case WK_NODE_SET_ATTR: return true;
    default: return block_has_effect(node->blocks[0]) || block_has_effect(node->blocks[1]);
    }
}

static void mark_used(bool *used, wk_vars vars) {
    for (size_t i = 0; i < vars.count; i++) used[vars.items[i]->id] = true;
}

static bool any_used(const bool *used, wk_vars vars) {
    for (size_t i = 0; i < vars.count; i++)
        if (used[vars.items[i]->id]) return true;
    return false;
}

static void drop_unused_outputs(const bool *used, wk_node *node) {
    int giving_blocks = node->kind == WK_NODE_IF ? 2 : 1;
    size_t kept = 0;
    for (size_t i = 0; i < node->outputs.count; i++) {
        if (!used[wk_result(node, i)->id]) continue;
        for (int b = 0; b < giving_blocks; b++)
            node->blocks[b]->results.items[kept] = node->blocks[b]->results.items[i];
        node->outputs.items[kept++] = wk_result(node, i);
    }
    for (int b = 0; b < giving_blocks; b++) node->blocks[b]->results.count = kept;
    node->outputs.count = kept;
}

/* The depth of blocks was bounded when they were made. */
static void sweep(bool *used, wk_block *block) {
    mark_used(used, block->results);
    for (wk_node *node = block->last, *previous; node; node = previous) {
        previous = node->previous;
        if (!any_used(used, node->outputs) && !has_effect(node)) {
            wk_block_remove(block, node);
            continue;
        }
        if (node->kind == WK_NODE_IF || node->kind == WK_NODE_GUARDED)
            drop_unused_outputs(used, node);
        for (int i = 0; i < 2 && node->blocks[i]; i++) sweep(used, node->blocks[i]);
        mark_used(used, node->inputs);
    }
}

wick_status wk_remove_dead_code(wick_ctx *cx, wk_graph *graph) {
    bool *used;
    WK_CHECK(wk_alloc_zeroed(cx, graph->var_count, sizeof *used, &used));
    sweep(used, &graph->body);
    wk_free(cx, used, graph->var_count * sizeof *used);
    return WICK_OK;
}
