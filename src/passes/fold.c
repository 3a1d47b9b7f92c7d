/* Walks the graph once, in order, and folds what is known by then: attributes, branches, tuples
 * and calls through interfaces. Operators are left to evaluate.c and peephole.c. */
#include "passes/fold.h"

#include <string.h>

#include "passes/patterns.h"
#include "value/sequence.h"

static wick_status fold_block(wk_folder *outer, wk_block *block);

static void follow_replacements(wk_vars vars) {
    for (size_t i = 0; i < vars.count; i++)
        while (vars.items[i]->replacement) vars.items[i] = vars.items[i]->replacement;
}

void wk_fold_to_vars(wk_folder *folder, wk_node *node, wk_var *const *vars) {
    for (size_t i = 0; i < node->outputs.count; i++) wk_result(node, i)->replacement = vars[i];
    wk_block_remove(folder->block, node);
}

/* The outputs themselves become the constants, so what is known about their aliases stays true. */
wick_status wk_fold_to_values(wk_folder *folder, wk_node *node, const wick_value *values) {
    wk_builder *builder = &folder->job->builder;
    for (size_t i = 0; i < node->outputs.count; i++) {
        wk_node *constant;
        if (wk_is_cell(values[i]))
            WK_CHECK(wk_list_append(folder->cx, builder->constants, values[i]));
        WK_CHECK(wk_emit(builder, WK_NODE_CONSTANT, 0, NULL, 0, &constant));
        constant->constant = values[i];
        constant->outputs = (wk_vars){&node->outputs.items[i], 1};
        wk_result(node, i)->node = constant;
    }
    wk_block_remove(folder->block, node);
    return WICK_OK;
}

static wick_status fold_attribute(wk_folder *folder, wk_node *node) {
    wk_compilation *job = folder->job;
    const wick_value *object = wk_constant_of(wk_input(node, 0));
    bool guarded;
    if (!job->reads_attributes || !object || object->tag != WICK_OBJECT ||
        wk_slot_is_assigned(job->program, wk_as_seq(*object)->cls, node->index))
        return WICK_OK;
    WK_CHECK(wk_guard_attribute(folder->cx, &job->guards, *object, node->index, &guarded));
    return guarded ? wk_fold_to_values(folder, node, &wk_items(*object)[node->index]) : WICK_OK;
}

static wick_status fold_unpack(wk_folder *folder, wk_node *node) {
    const wk_node *source = wk_input(node, 0)->node;
    if (!source) return WICK_OK;
    /* A list that was made just now can't have changed. */
    bool intact =
        source->kind == WK_NODE_TUPLE || (source->kind == WK_NODE_LIST && source == node->previous);
    if (intact && source->inputs.count == node->outputs.count)
        wk_fold_to_vars(folder, node, source->inputs.items);
    else if (source->kind == WK_NODE_CONSTANT && source->constant.tag == WICK_TUPLE &&
             wk_count(source->constant) == node->outputs.count)
        return wk_fold_to_values(folder, node, wk_items(source->constant));
    return WICK_OK;
}

static wick_status fold_is_instance(wk_folder *folder, wk_node *node) {
    const wick_value *value = wk_constant_of(wk_input(node, 0));
    bool answer;
    if (!value || (wk_is_seq(*value) && wk_is_mutable(*value))) return WICK_OK;
    WK_CHECK(wk_is_instance(folder->cx, *value, node->type, &answer));
    return wk_fold_to_values(folder, node, (wick_value[]){wk_bool(answer)});
}

/* Moves a block's nodes into the folder's, before `before`. */
static void hoist(wk_folder *folder, wk_block *block, wk_node *before) {
    for (wk_node *node; (node = block->first);) {
        wk_block_remove(block, node);
        wk_block_insert(folder->block, before, node);
    }
}

/* Folds a block that will take the node's place. */
static wick_status replace_by_block(wk_folder *folder, wk_node *node, wk_block *block) {
    WK_CHECK(fold_block(folder, block));
    hoist(folder, block, node);
    wk_fold_to_vars(folder, node, block->results.items);
    return WICK_OK;
}

static wick_status fold_method_call(wk_folder *folder, wk_node *node) {
    wk_builder *builder = &folder->job->builder;
    const wick_value *object = wk_constant_of(wk_input(node, 0));
    const wk_class *cls = object && object->tag == WICK_OBJECT ? wk_as_seq(*object)->cls : NULL;
    const wk_function *method = cls ? wk_class_method(cls, node->name, strlen(node->name)) : NULL;
    /* Once aliases are known it is too late: new variables would be missing from their groups. */
    if (folder->aliases || !method || method->failure ||
        method->argument_count != node->inputs.count)
        return WICK_OK;
    wk_var *result;
    wk_block body = {.results = {&result, 1}};
    builder->block = &body;
    builder->before = NULL;
    WK_CHECK(wk_inline_call(folder->job, method, node->inputs.items, &result));
    return replace_by_block(folder, node, &body);
}

/* `if bad: raise ... else: rest` becomes the check and then the rest, whose values then fold. */
static void flatten_check(wk_folder *folder, wk_node *node, wk_block *survivor) {
    hoist(folder, survivor, node->next);
    for (size_t i = 0; i < node->outputs.count; i++)
        wk_result(node, i)->replacement = survivor->results.items[i];
    node->outputs.count = node->blocks[0]->results.count = node->blocks[1]->results.count = 0;
}

/* What both branches give needs no branch. */
static wick_status merge_equal_results(wk_folder *folder, wk_node *node) {
    wk_builder *builder = &folder->job->builder;
    for (size_t i = 0; i < node->outputs.count; i++) {
        wk_var *a = node->blocks[0]->results.items[i], *b = node->blocks[1]->results.items[i];
        const wick_value *first = wk_constant_of(a), *second = wk_constant_of(b);
        builder->block = folder->block;
        builder->before = node;
        if (a == b)
            wk_result(node, i)->replacement = a;
        else if (first && second && !wk_is_cell(*first) && wk_identical(*first, *second))
            WK_CHECK(wk_emit_constant(builder, *first, NULL, &wk_result(node, i)->replacement));
    }
    return WICK_OK;
}

/* `if not x` becomes `if x` with the branches swapped. */
static void drop_negation(wk_node *node) {
    const wk_node *source = wk_input(node, 0)->node;
    if (!wk_is_operator(source, "aten::__not__")) return;
    wk_block *taken = node->blocks[0];
    node->blocks[0] = node->blocks[1];
    node->blocks[1] = taken;
    node->inputs.items[0] = wk_input(source, 0);
}

static wick_status fold_if(wk_folder *folder, wk_node *node) {
    drop_negation(node);
    const wick_value *condition = wk_constant_of(wk_input(node, 0));
    if (condition && condition->tag == WICK_BOOL)
        return replace_by_block(folder, node, node->blocks[!condition->as.i]);
    WK_CHECK(fold_block(folder, node->blocks[0]));
    WK_CHECK(fold_block(folder, node->blocks[1]));
    for (int i = 0; i < 2; i++) {
        if (!wk_block_raises(node->blocks[i])) continue;
        flatten_check(folder, node, node->blocks[!i]);
        return WICK_OK;
    }
    return merge_equal_results(folder, node);
}

static wick_status fold_loop(wk_folder *folder, wk_node *node) {
    const wick_value *turns = wk_constant_of(wk_input(node, 0)),
                     *condition = wk_constant_of(wk_input(node, 1));
    wk_block *body = node->blocks[0];
    if ((turns && turns->tag == WICK_INT && turns->as.i <= 0) ||
        (condition && wk_identical(*condition, wk_bool(false)))) {
        wk_fold_to_vars(folder, node, node->inputs.items + 2);
        return WICK_OK;
    }
    for (size_t i = 0; i < node->outputs.count; i++) /* carried, but never changed */
        if (body->results.items[i + 1] == body->parameters.items[i + 1])
            wk_result(node, i)->replacement = body->parameters.items[i + 1]->replacement =
                wk_input(node, i + 2);
    return fold_block(folder, body);
}

static wick_status fold_node(wk_folder *folder, wk_node *node) {
    bool done = false;
    switch (node->kind) {
    case WK_NODE_OP:
        WK_CHECK(wk_fold_by_peephole(folder, node, &done));
        return done ? WICK_OK : wk_fold_by_evaluating(folder, node);
    case WK_NODE_TUPLE:
    case WK_NODE_LIST: return wk_fold_by_evaluating(folder, node);
    case WK_NODE_GET_ATTR: return fold_attribute(folder, node);
    case WK_NODE_UNPACK: return fold_unpack(folder, node);
    case WK_NODE_IS_INSTANCE: return fold_is_instance(folder, node);
    case WK_NODE_CALL_METHOD: return fold_method_call(folder, node);
    case WK_NODE_IF: return fold_if(folder, node);
    case WK_NODE_LOOP: return fold_loop(folder, node);
    case WK_NODE_GUARDED:
        WK_CHECK(fold_block(folder, node->blocks[0]));
        return fold_block(folder, node->blocks[1]);
    default: return WICK_OK;
    }
}

static wick_status fold_block(wk_folder *outer, wk_block *block) {
    wick_status st = WICK_OK;
    wk_folder folder = {outer->cx, outer->job, outer->aliases, block};
    wk_builder *builder = &folder.job->builder;
    WK_CHECK(wk_descend(folder.cx, "calls and blocks"));
    /* What a rule puts before `next` has been folded already. */
    for (wk_node *node = block->first, *next; node && !st; node = next) {
        next = node->next;
        follow_replacements(node->inputs);
        builder->block = block;
        builder->before = node;
        builder->place = node->place;
        st = fold_node(&folder, node);
    }
    follow_replacements(block->results);
    wk_ascend(folder.cx);
    return st;
}

wick_status wk_fold(wk_compilation *job, wk_aliases *aliases) {
    return fold_block(&(wk_folder){job->builder.cx, job, aliases}, &job->graph.body);
}
