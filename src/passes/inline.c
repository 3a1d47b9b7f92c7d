/* Copies a program's functions into a compilation's graph. */
#include "passes/passes.h"
#include "value/sequence.h"

/* One inlined call. */
typedef struct frame {
    wk_compilation *job;
    wk_var **copies; /* by the original's id */
    const wk_place *caller;
    const wk_place *last_place, *last_place_copy; /* neighbouring nodes mostly share one */
} frame;

static wick_status copy_nodes(frame *call, const wk_block *source);

static wick_status copy_vars(frame *call, wk_vars originals, wk_vars *out) {
    WK_CHECK(wk_set_vars(&call->job->builder, out, originals.count, originals.items));
    for (size_t i = 0; i < out->count; i++) out->items[i] = call->copies[originals.items[i]->id];
    return WICK_OK;
}

static void define(frame *call, wk_vars originals, wk_vars copies) {
    for (size_t i = 0; i < originals.count; i++) {
        copies.items[i]->type = originals.items[i]->type;
        call->copies[originals.items[i]->id] = copies.items[i];
    }
}

static wick_status use_place(frame *call, const wk_place *place) {
    wk_compilation *job = call->job;
    if (place && call->caller && place != call->last_place) {
        wk_place *copy;
        WK_CHECK(wk_arena_copy(job->builder.cx, job->kept, place, 1, sizeof *place, &copy));
        copy->caller = call->caller;
        call->last_place = place;
        call->last_place_copy = copy;
    }
    job->builder.place = !call->caller ? place : place ? call->last_place_copy : call->caller;
    return WICK_OK;
}

static wick_status copy_inner_block(frame *call, const wk_block *source, wk_block *target) {
    wk_builder *builder = &call->job->builder;
    wk_block *outer = builder->block;
    wk_node *before = builder->before;
    WK_CHECK(wk_add_vars(builder, NULL, &target->parameters, source->parameters.count));
    define(call, source->parameters, target->parameters);
    builder->block = target;
    builder->before = NULL;
    WK_CHECK(copy_nodes(call, source));
    builder->block = outer;
    builder->before = before;
    return copy_vars(call, source->results, &target->results);
}

static wick_status copy_plain_node(frame *call, const wk_node *node) {
    wk_compilation *job = call->job;
    wick_ctx *cx = job->builder.cx;
    wk_node *copy;
    WK_CHECK(wk_emit(&job->builder, node->kind, 0, NULL, node->outputs.count, &copy));
    WK_CHECK(copy_vars(call, node->inputs, &copy->inputs));
    copy->constant = node->constant; /* the largest member of the union */
    if (node->kind == WK_NODE_POOLED) {
        WK_REQUIRE(node->index < wk_count(job->pool), WICK_EFORMAT,
                   "the code uses constant %zu, but there are only %zu", node->index,
                   wk_count(job->pool));
        copy->kind = WK_NODE_CONSTANT;
        copy->constant = wk_items(job->pool)[node->index];
    }
    for (int i = 0; i < 2 && node->blocks[i]; i++)
        WK_CHECK(copy_inner_block(call, node->blocks[i], copy->blocks[i]));
    define(call, node->outputs, copy->outputs);
    return WICK_OK;
}

static bool is_needed_cast(const frame *call, const wk_node *node) {
    wk_type_kind from = call->copies[wk_input(node, 0)->id]->type->kind;
    return call->job->keeps_types && (from == WK_TYPE_ANY || from == WK_TYPE_UNION);
}

static wick_status copy_node(frame *call, const wk_node *node) {
    WK_CHECK(wk_check_graph_size(call->job->builder.cx, ++call->job->node_count));
    if (node->kind == WK_NODE_CAST && !is_needed_cast(call, node)) {
        call->copies[wk_result(node, 0)->id] = call->copies[wk_input(node, 0)->id];
        return WICK_OK;
    }
    if (node->kind != WK_NODE_CONSTANT && node->kind != WK_NODE_POOLED)
        WK_CHECK(use_place(call, node->place));
    if (node->kind != WK_NODE_CALL || node->function->failure) return copy_plain_node(call, node);
    wk_vars arguments;
    WK_CHECK(copy_vars(call, node->inputs, &arguments));
    return wk_inline_call(call->job, node->function, arguments.items,
                          &call->copies[wk_result(node, 0)->id]);
}

static wick_status copy_nodes(frame *call, const wk_block *source) {
    wick_status st = WICK_OK;
    WK_CHECK(wk_descend(call->job->builder.cx, "calls and blocks"));
    for (const wk_node *node = source->first; node && !st; node = node->next)
        st = copy_node(call, node);
    wk_ascend(call->job->builder.cx);
    return st;
}

wick_status wk_inline_call(wk_compilation *job, const wk_function *function,
                           wk_var *const *arguments, wk_var **result) {
    wick_ctx *cx = job->builder.cx;
    const wk_block *body = &function->graph.body;
    frame call = {job, .caller = job->builder.place};
    WK_REQUIRE(!function->failure, function->failure_status, "%s", function->failure);
    size_t size = function->graph.var_count * sizeof *call.copies;
    WK_CHECK(wk_alloc(cx, size, &call.copies));
    for (size_t i = 0; i < body->parameters.count; i++)
        call.copies[body->parameters.items[i]->id] = arguments[i];
    wick_status st = copy_nodes(&call, body);
    if (!st) *result = call.copies[body->results.items[0]->id];
    wk_free(cx, call.copies, size);
    return st;
}

wick_status wk_inline_function(wk_compilation *job, const wk_function *function, wick_value self) {
    wk_builder *builder = &job->builder;
    wk_block *body = &job->graph.body;
    wk_vars arguments;
    wk_var *result;
    job->reads_attributes = !wk_function_restores(function);
    WK_CHECK(wk_add_vars(builder, NULL, &body->parameters, function->argument_count));
    for (size_t i = 0; i < function->argument_count; i++)
        if (function->arguments[i].type)
            body->parameters.items[i]->type = function->arguments[i].type;
    WK_CHECK(wk_set_vars(builder, &arguments, body->parameters.count, body->parameters.items));
    if (!wk_is_none(self) && arguments.count)
        WK_CHECK(wk_emit_constant(builder, self, NULL, &arguments.items[0]));
    WK_CHECK(wk_inline_call(job, function, arguments.items, &result));
    return wk_set_vars(builder, &body->results, 1, &result);
}
