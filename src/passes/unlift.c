#include "passes/unlift.h"

#include "passes/passes.h"

/* Makes a former parameter the output of the node that gave `value`, so that its uses stand. */
static void define(wk_var *parameter, const wk_var *value) {
    parameter->node = value->node;
    parameter->type = value->type;
    value->node->outputs.items[0] = parameter;
}

static wick_status read_attribute(wk_builder *builder, wk_var *self, const wk_lifted_input *input,
                                  wk_var **out) {
    *out = self;
    for (size_t level = 0; level < input->depth; level++) {
        wk_var *owner = *out;
        size_t slot = input->slots[level];
        WK_CHECK(wk_emit_value(builder, WK_NODE_GET_ATTR, 1, &owner,
                               owner->type->cls->attributes[slot].type, out));
        (*out)->node->index = slot;
    }
    return WICK_OK;
}

static wick_status bind_inputs(wk_builder *builder, const wk_class *module, wk_vars lifted,
                               const wk_lifted_input *inputs) {
    wk_vars kept = {0};
    WK_CHECK(wk_add_vars(builder, NULL, &kept, 1));
    wk_var *self = kept.items[0], *value;
    self->type = &module->type;
    WK_CHECK(WK_ARENA_NEW(builder->cx, builder->arena, 1 + lifted.count, &kept.items));
    kept.items[0] = self;
    builder->before = builder->block->first;
    for (size_t i = 0; i < lifted.count; i++) {
        if (inputs[i].role == WK_LIFTED_USER) {
            kept.items[kept.count++] = lifted.items[i];
            continue;
        }
        WK_CHECK(inputs[i].role == WK_LIFTED_STATE
                     ? read_attribute(builder, self, &inputs[i], &value)
                     : wk_emit_constant(builder, wk_none(), NULL, &value));
        define(lifted.items[i], value);
    }
    builder->block->parameters = kept;
    return WICK_OK;
}

/* As in PyTorch, a result that is also an input's new value becomes that input. */
static wick_status store_outputs(wk_builder *builder, wk_vars lifted, wk_node *tuple,
                                 const wk_lifted_output *outputs) {
    wk_vars *results = &tuple->inputs;
    builder->before = tuple;
    for (size_t i = 0; i < results->count; i++) {
        if (outputs[i].role != WK_LIFTED_STATE) continue;
        wk_var *pair[] = {lifted.items[outputs[i].target], results->items[i]};
        WK_CHECK(wk_emit_named(builder, "aten::copy_", 2, pair, NULL));
        pair[1]->replacement = pair[0];
    }
    size_t kept = 0;
    wk_var **returned;
    WK_CHECK(WK_ARENA_NEW(builder->cx, builder->arena, results->count, &returned));
    for (size_t i = 0; i < results->count; i++) {
        wk_var *result = results->items[i];
        if (outputs[i].role == WK_LIFTED_USER)
            returned[kept++] = result->replacement ? result->replacement : result;
    }
    for (size_t i = 0; i < results->count; i++) results->items[i]->replacement = NULL;
    *results = (wk_vars){returned, kept};
    return WICK_OK;
}

wick_status wk_unlift(wk_builder *builder, const wk_class *module, const wk_lifted_input *inputs,
                      const wk_lifted_output *outputs) {
    wk_block *body = builder->block = &builder->graph->body;
    wk_vars lifted = body->parameters;
    WK_CHECK(store_outputs(builder, lifted, body->results.items[0]->node, outputs));
    WK_CHECK(bind_inputs(builder, module, lifted, inputs));
    builder->before = NULL;
    WK_CHECK(wk_graph_verify(builder->cx, builder->graph)); /* which the next step relies on */
    WK_CHECK(wk_remove_dead_code(builder->cx, builder->graph));
    return wk_graph_verify(builder->cx, builder->graph);
}
