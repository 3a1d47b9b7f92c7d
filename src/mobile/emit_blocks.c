/* Control flow, and the registers: each variable has one, which is cleared after its last use so
 * that a phone holds no more tensors than it must. Constants need none. */
#include "mobile/emitter.h"

typedef struct wk_slot {
    int32_t number;
    size_t depth;          /* of the block that defines it */
    const void *last_user; /* that block's node, or the block itself if it is a result */
    struct wk_slot *next_dying;
} wk_slot;

/* ---- Last uses ---- */

/* The nodes that enclose the present one, and that one, by depth. */
typedef WK_VECTOR(const void *) user_path;

static void note_uses(wk_emitter *emitter, wk_vars vars, const user_path *path) {
    for (size_t i = 0; i < vars.count; i++) {
        wk_slot *slot = &emitter->slots[vars.items[i]->id];
        slot->last_user = path->items[slot->depth];
    }
}

static void note_definitions(wk_emitter *emitter, wk_vars vars, size_t depth) {
    for (size_t i = 0; i < vars.count; i++) emitter->slots[vars.items[i]->id].depth = depth;
}

/* The depth of blocks was bounded when they were made. */
static wick_status find_last_uses(wk_emitter *emitter, const wk_block *block, user_path *path) {
    size_t depth = path->count;
    WK_CHECK(WK_PUSH(emitter->code.cx, path, block));
    note_definitions(emitter, block->parameters, depth);
    for (const wk_node *node = block->first; node; node = node->next) {
        path->items[depth] = node;
        note_uses(emitter, node->inputs, path);
        for (int i = 0; i < 2 && node->blocks[i]; i++)
            WK_CHECK(find_last_uses(emitter, node->blocks[i], path));
        note_definitions(emitter, node->outputs, depth);
    }
    path->items[depth] = block;
    note_uses(emitter, block->results, path);
    path->count--;
    return WICK_OK;
}

static wick_status list_the_dying(wk_emitter *emitter, uint32_t var_count) {
    for (wk_slot *slot = emitter->slots; slot < emitter->slots + var_count; slot++) {
        if (!slot->last_user) continue;
        slot->next_dying = wk_map_get(&emitter->dying, slot->last_user, WK_BY_ADDRESS);
        WK_CHECK(
            wk_map_set(emitter->code.cx, &emitter->dying, slot->last_user, WK_BY_ADDRESS, slot));
    }
    return WICK_OK;
}

/* ---- Pushing and storing ---- */

static wick_status push_var(wk_emitter *emitter, const wk_var *var, bool is_last_use) {
    wk_assembler *code = &emitter->code;
    if (!wk_constant_of(var))
        return wk_put(code, is_last_use ? WK_BC_MOVE : WK_BC_LOAD, emitter->slots[var->id].number,
                      0);
    WK_CHECK(wk_mobile_tag(code->cx, &emitter->arena, var->node->constant, var->type));
    return wk_put_constant(code, var->node->constant);
}

/* A variable whose last user is `mover` leaves its register where it is last among `vars`. */
static wick_status push_vars(wk_emitter *emitter, wk_vars vars, size_t first, size_t end,
                             const void *mover) {
    for (size_t i = first; i < end; i++) {
        const wk_var *var = vars.items[i];
        bool is_last_use = mover && emitter->slots[var->id].last_user == mover;
        for (size_t later = i + 1; is_last_use && later < vars.count; later++)
            is_last_use = vars.items[later] != var;
        WK_CHECK(push_var(emitter, var, is_last_use));
    }
    return WICK_OK;
}

wick_status wk_emit_inputs(wk_emitter *emitter, const wk_node *node, size_t first, size_t end) {
    return push_vars(emitter, node->inputs, first, end, node->blocks[0] ? NULL : node);
}

static wick_status store_vars(wk_emitter *emitter, wk_vars vars) {
    wk_assembler *code = &emitter->code;
    if (!vars.count) return WICK_OK;
    int32_t first = wk_take_registers(code, vars.count);
    WK_CHECK(vars.count == 1 ? wk_put(code, WK_BC_STORE, first, 0)
                             : wk_put(code, WK_BC_STOREN, first, (int64_t)vars.count));
    for (size_t i = 0; i < vars.count; i++) {
        wk_slot *slot = &emitter->slots[vars.items[i]->id];
        slot->number = first + (int32_t)i;
        if (!slot->last_user) WK_CHECK(wk_put(code, WK_BC_DROPR, slot->number, 0));
    }
    return WICK_OK;
}

static wick_status clear_the_dying(wk_emitter *emitter, const wk_node *node) {
    const wk_slot *slot = wk_map_get(&emitter->dying, node, WK_BY_ADDRESS);
    for (; slot; slot = slot->next_dying)
        if (slot->number) WK_CHECK(wk_put(&emitter->code, WK_BC_DROPR, slot->number, 0));
    return WICK_OK;
}

/* ---- Blocks ---- */

static wick_status emit_block(wk_emitter *emitter, const wk_block *block);

static wick_status emit_branch(wk_emitter *emitter, const wk_node *node) {
    size_t open;
    WK_CHECK(wk_emit_inputs(emitter, node, 0, 1));
    WK_CHECK(wk_begin_branch(&emitter->code, &open));
    WK_CHECK(emit_block(emitter, node->blocks[0]));
    WK_CHECK(wk_put_else(&emitter->code, &open));
    WK_CHECK(emit_block(emitter, node->blocks[1]));
    wk_end_branch(&emitter->code, open);
    return WICK_OK;
}

static wick_status emit_loop(wk_emitter *emitter, const wk_node *node) {
    size_t open;
    WK_CHECK(wk_put_constant(&emitter->code, wk_int(0)));
    WK_CHECK(wk_emit_inputs(emitter, node, 0, node->inputs.count));
    WK_CHECK(wk_begin_loop(&emitter->code, node->outputs.count, &open));
    WK_CHECK(emit_block(emitter, node->blocks[0]));
    return wk_end_loop(&emitter->code, open);
}

static wick_status emit_guarded(wk_emitter *emitter, const wk_node *node) {
    WK_CHECK(WK_PUSH(emitter->code.cx, &emitter->handlers, node->blocks[1]));
    WK_CHECK(emit_block(emitter, node->blocks[0]));
    emitter->handlers.count--;
    return WICK_OK;
}

/* Bytecode can't catch an exception, so the with-blocks are left just before one is raised. A
 * handler runs inside the outer ones only. */
static wick_status emit_handlers(wk_emitter *emitter) {
    if (!emitter->handlers.count) return WICK_OK;
    const wk_block *innermost = emitter->handlers.items[--emitter->handlers.count];
    WK_CHECK(emit_block(emitter, innermost));
    WK_CHECK(emit_handlers(emitter));
    emitter->handlers.items[emitter->handlers.count++] = innermost;
    return WICK_OK;
}

static wick_status emit_node(wk_emitter *emitter, const wk_node *node) {
    wick_ctx *cx = emitter->code.cx;
    WK_CHECK(wk_check_graph_size(cx, emitter->code.function->instructions.count));
    if (node->kind == WK_NODE_IF) return emit_branch(emitter, node);
    if (node->kind == WK_NODE_LOOP) return emit_loop(emitter, node);
    if (node->kind == WK_NODE_GUARDED) return emit_guarded(emitter, node);
    if (node->kind == WK_NODE_OP && node->schema->op->flags & WK_OP_RAISES)
        WK_CHECK(emit_handlers(emitter));
    size_t mark = wk_temporaries_mark(cx);
    wick_status st = wk_emit_plain_node(emitter, node);
    wk_temporaries_release(cx, mark);
    if (st == WICK_EUNSUPPORTED) wk_message_add_place(cx, node->place);
    return st;
}

static wick_status emit_nodes(wk_emitter *emitter, const wk_block *block) {
    WK_CHECK(store_vars(emitter, block->parameters));
    for (const wk_node *node = block->first; node; node = node->next) {
        if (node->kind == WK_NODE_CONSTANT) continue;
        WK_CHECK(emit_node(emitter, node));
        WK_CHECK(store_vars(emitter, node->outputs));
        if (node->blocks[0]) WK_CHECK(clear_the_dying(emitter, node));
    }
    return push_vars(emitter, block->results, 0, block->results.count, block);
}

/* Takes the block's parameters from the stack, and leaves its results there. */
static wick_status emit_block(wk_emitter *emitter, const wk_block *block) {
    WK_CHECK(wk_descend(emitter->code.cx, "blocks"));
    wick_status st = emit_nodes(emitter, block);
    wk_ascend(emitter->code.cx);
    return st;
}

wick_status wk_emit_graph(wk_emitter *emitter, const wk_graph *graph) {
    wick_ctx *cx = emitter->code.cx;
    wick_status st;
    user_path path = {0};
    emitter->dying.arena = &emitter->arena;
    WK_TRY(WK_ARENA_NEW(cx, &emitter->arena, graph->var_count, &emitter->slots));
    WK_TRY(find_last_uses(emitter, &graph->body, &path));
    WK_TRY(list_the_dying(emitter, graph->var_count));
    WK_TRY(emit_block(emitter, &graph->body));
    WK_TRY(wk_put(&emitter->code, WK_BC_RET, 0, 0));
done:
    WK_VECTOR_FREE(cx, &path);
    return st;
}
