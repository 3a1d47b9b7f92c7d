/* What the passes and the VM take for granted about a graph. */
#include "ir/program.h"

static bool has_shape(const wk_block *block, size_t parameters, size_t results) {
    return block && block->parameters.count == parameters && block->results.count == results;
}

static bool counts_fit(const wk_node *node) {
    size_t in = node->inputs.count, out = node->outputs.count;
    switch (node->kind) {
    case WK_NODE_CONSTANT:
    case WK_NODE_POOLED:
    case WK_NODE_NEW_OBJECT: return in == 0 && out == 1;
    case WK_NODE_OP:
        return (node->schema->variadic ? in >= node->schema->argument_count
                                       : in == node->schema->argument_count) &&
               out == node->schema->result_count;
    case WK_NODE_MISSING_OP: return true;
    case WK_NODE_IF:
        return in == 1 && has_shape(node->blocks[0], 0, out) && has_shape(node->blocks[1], 0, out);
    case WK_NODE_LOOP: return in == out + 2 && has_shape(node->blocks[0], out + 1, out + 1);
    case WK_NODE_GUARDED:
        return in == 0 && has_shape(node->blocks[0], 0, out) && has_shape(node->blocks[1], 0, 0);
    case WK_NODE_CALL:
        return out == 1 && (node->function->failure || in == node->function->argument_count);
    case WK_NODE_CALL_METHOD: return in >= 1 && out == 1;
    case WK_NODE_GET_ATTR: return in == 1 && out == 1 && node->index < WK_MAX_ATTRIBUTES;
    case WK_NODE_SET_ATTR: return in == 2 && out == 0 && node->index < WK_MAX_ATTRIBUTES;
    case WK_NODE_TUPLE:
    case WK_NODE_LIST: return out == 1;
    case WK_NODE_DICT: return in % 2 == 0 && out == 1;
    case WK_NODE_UNPACK: return in == 1;
    case WK_NODE_IS_INSTANCE:
    case WK_NODE_CAST: return in == 1 && out == 1;
    }
    return false;
}

typedef struct scope {
    const wk_var **visible; /* by id */
    uint32_t var_count;
} scope;

static bool all_visible(const scope *seen, wk_vars vars) {
    for (size_t i = 0; i < vars.count; i++) {
        const wk_var *var = vars.items[i];
        if (!var || var->id >= seen->var_count || seen->visible[var->id] != var) return false;
    }
    return true;
}

static void set_visible(scope *seen, wk_vars vars, bool visible) {
    for (size_t i = 0; i < vars.count; i++)
        if (vars.items[i]->id < seen->var_count)
            seen->visible[vars.items[i]->id] = visible ? vars.items[i] : NULL;
}

static wick_status malformed(wick_ctx *cx, const wk_node *node, const char *fault) {
    wk_message_set(cx, "the program is malformed: %s", fault);
    if (node) wk_message_add_place(cx, node->place);
    return WICK_EFORMAT;
}

static wick_status verify_block(wick_ctx *cx, scope *seen, const wk_block *block) {
    wick_status st = WICK_OK;
    WK_CHECK(wk_descend(cx, "blocks"));
    set_visible(seen, block->parameters, true);
    for (const wk_node *node = block->first; node; node = node->next) {
        if (!counts_fit(node))
            WK_TRY(malformed(cx, node, "a step has the wrong number of inputs or results"));
        if (!all_visible(seen, node->inputs))
            WK_TRY(malformed(cx, node, "a value is used where it is not defined"));
        for (int i = 0; i < 2 && node->blocks[i]; i++)
            WK_TRY(verify_block(cx, seen, node->blocks[i]));
        set_visible(seen, node->outputs, true);
    }
    if (!all_visible(seen, block->results))
        WK_TRY(malformed(cx, block->last, "a block's result is not defined"));
    set_visible(seen, block->parameters, false);
    for (const wk_node *node = block->first; node; node = node->next)
        set_visible(seen, node->outputs, false);
done:
    wk_ascend(cx);
    return st;
}

wick_status wk_graph_verify(wick_ctx *cx, const wk_graph *graph) {
    scope seen = {NULL, graph->var_count};
    if (graph->body.results.count != 1)
        return malformed(cx, graph->body.last, "a function must have one result");
    WK_CHECK(wk_alloc_zeroed(cx, seen.var_count, sizeof *seen.visible, &seen.visible));
    wick_status st = verify_block(cx, &seen, &graph->body);
    wk_free(cx, (void *)seen.visible, seen.var_count * sizeof *seen.visible);
    return st;
}
