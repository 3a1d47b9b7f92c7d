#include "ir/graph.h"

#include <string.h>

void wk_block_insert(wk_block *block, wk_node *before, wk_node *node) {
    node->next = before;
    node->previous = before ? before->previous : block->last;
    *(node->previous ? &node->previous->next : &block->first) = node;
    *(before ? &before->previous : &block->last) = node;
}

void wk_block_remove(wk_block *block, wk_node *node) {
    *(node->previous ? &node->previous->next : &block->first) = node->next;
    *(node->next ? &node->next->previous : &block->last) = node->previous;
}

wick_status wk_block_visit(wick_ctx *cx, const wk_block *block, wk_node_visitor *visit,
                           void *user) {
    wick_status st = WICK_OK;
    WK_CHECK(wk_descend(cx, "blocks"));
    for (const wk_node *node = block->first; node; node = node->next) {
        WK_TRY(visit(cx, user, node));
        for (int i = 0; i < 2 && node->blocks[i]; i++)
            WK_TRY(wk_block_visit(cx, node->blocks[i], visit, user));
    }
done:
    wk_ascend(cx);
    return st;
}

void wk_message_add_place(wick_ctx *cx, const wk_place *place) {
    enum { MOST_CALLERS = 12 };
    for (int depth = 0; place && depth <= MOST_CALLERS; place = place->caller, depth++) {
        wk_message_append(cx, "\n  %s %.200s", depth ? "called from" : "in",
                          place->function ? place->function : "?");
        if (place->file)
            wk_message_append(cx, " (%.200s:%u)", place->file, (unsigned)place->line);
        else
            wk_message_append(cx, " (step %u)", (unsigned)place->line);
        if (place->text && depth == 0)
            wk_message_append(cx, "\n    %.200s", place->text + strspn(place->text, " "));
    }
}

bool wk_block_raises(const wk_block *block) {
    for (const wk_node *node = block->last; node; node = node->previous)
        if (node->kind == WK_NODE_OP && (node->schema->op->flags & WK_OP_RAISES)) return true;
    return false;
}
