#include "ir/builder.h"

#include <inttypes.h>
#include <string.h>

#include "value/sequence.h"

wk_builder wk_builder_for(wick_ctx *cx, wk_program *program, wk_function *function,
                          wick_value constants) {
    return (wk_builder){cx,
                        &program->arena,
                        &program->schemas,
                        &function->graph,
                        &function->graph.body,
                        .constants = constants};
}

wick_status wk_check_graph_size(wick_ctx *cx, uint64_t size) {
    if (size <= (uint64_t)cx->options[WICK_MAX_NODES]) return wk_poll(cx);
    return wk_past_limit(cx, WICK_MAX_NODES, "a method has more than %" PRId64 " nodes",
                         cx->options[WICK_MAX_NODES]);
}

wick_status wk_set_vars(wk_builder *builder, wk_vars *vars, size_t count, wk_var *const *items) {
    wk_var **copy = NULL;
    if (count)
        WK_CHECK(wk_arena_copy(builder->cx, builder->arena, items, count, sizeof *items, &copy));
    *vars = (wk_vars){copy, count};
    return WICK_OK;
}

wick_status wk_add_vars(wk_builder *builder, wk_node *node, wk_vars *vars, size_t count) {
    wick_ctx *cx = builder->cx;
    wk_var **items, *added;
    if (!count) return WICK_OK;
    WK_CHECK(
        wk_check_graph_size(cx, (uint64_t)builder->graph->var_count + WK_MIN(count, UINT32_MAX)));
    WK_CHECK(WK_ARENA_NEW(cx, builder->arena, vars->count + count, &items));
    WK_CHECK(WK_ARENA_NEW(cx, builder->arena, count, &added));
    if (vars->count) memcpy(items, vars->items, vars->count * sizeof *items);
    for (size_t i = 0; i < count; i++) {
        added[i] = (wk_var){node, wk_simple_type(WK_TYPE_ANY), builder->graph->var_count++};
        items[vars->count + i] = &added[i];
    }
    *vars = (wk_vars){items, vars->count + count};
    return WICK_OK;
}

wick_status wk_emit(wk_builder *builder, wk_node_kind kind, size_t input_count,
                    wk_var *const *inputs, size_t output_count, wk_node **out) {
    int block_count = kind == WK_NODE_LOOP                            ? 1
                      : kind == WK_NODE_IF || kind == WK_NODE_GUARDED ? 2
                                                                      : 0;
    wk_node *node;
    WK_CHECK(WK_ARENA_NEW(builder->cx, builder->arena, 1, &node));
    node->kind = kind;
    node->place = builder->place;
    WK_CHECK(wk_set_vars(builder, &node->inputs, input_count, inputs));
    WK_CHECK(wk_add_vars(builder, node, &node->outputs, output_count));
    for (int i = 0; i < block_count; i++)
        WK_CHECK(WK_ARENA_NEW(builder->cx, builder->arena, 1, &node->blocks[i]));
    wk_block_insert(builder->block, builder->before, node);
    *out = node;
    return WICK_OK;
}

wick_status wk_emit_value(wk_builder *builder, wk_node_kind kind, size_t input_count,
                          wk_var *const *inputs, const wk_type *type, wk_var **out) {
    wk_node *node;
    WK_CHECK(wk_emit(builder, kind, input_count, inputs, 1, &node));
    *out = wk_result(node, 0);
    if (type) (*out)->type = type;
    return WICK_OK;
}

static const wk_type *simple_type_of(wick_value value) {
    static const wk_type_kind kinds[] = {
        [WICK_NONE] = WK_TYPE_NONE,     [WICK_BOOL] = WK_TYPE_BOOL,
        [WICK_INT] = WK_TYPE_INT,       [WICK_FLOAT] = WK_TYPE_FLOAT,
        [WICK_DEVICE] = WK_TYPE_DEVICE, [WICK_COMPLEX] = WK_TYPE_COMPLEX,
        [WICK_STRING] = WK_TYPE_STRING, [WICK_TENSOR] = WK_TYPE_TENSOR};
    if (value.tag == WICK_OBJECT && wk_as_seq(value)->cls) return &wk_as_seq(value)->cls->type;
    return wk_simple_type(value.tag <= WICK_TENSOR ? kinds[value.tag] : WK_TYPE_ANY);
}

wick_status wk_emit_constant(wk_builder *builder, wick_value value, const wk_type *type,
                             wk_var **out) {
    bool pooled = wk_is_cell(value) && !builder->private_graph;
    if (wk_is_cell(value)) WK_CHECK(wk_list_append(builder->cx, builder->constants, value));
    WK_CHECK(wk_emit_value(builder, pooled ? WK_NODE_POOLED : WK_NODE_CONSTANT, 0, NULL,
                           type ? type : simple_type_of(value), out));
    if (pooled)
        (*out)->node->index = wk_count(builder->constants) - 1;
    else
        (*out)->node->constant = value;
    return WICK_OK;
}

static wick_status emit_default(wk_builder *builder, const wk_schema *schema, size_t at,
                                wk_var **out) {
    wick_ctx *cx = builder->cx;
    WK_REQUIRE(at < schema->argument_count && schema->arguments[at].default_text, WICK_EFORMAT,
               "%s is called without its argument '%s'", schema->full_name,
               at < schema->argument_count ? schema->arguments[at].name : "...");
    const wk_param *param = &schema->arguments[at];
    wick_value value;
    WK_CHECK(wk_param_default(cx, param, &value));
    wick_status st =
        wk_emit_constant(builder, value, value.tag == WICK_LIST ? param->type : NULL, out);
    wk_release(cx, value);
    return st;
}

wick_status wk_emit_op(wk_builder *builder, const wk_schema *schema, size_t input_count,
                       wk_var *const *inputs, wk_node **out) {
    wick_ctx *cx = builder->cx;
    WK_REQUIRE(input_count <= schema->argument_count || schema->variadic, WICK_EFORMAT,
               "%s takes at most %zu argument%s, but is given %zu", schema->full_name,
               schema->argument_count, wk_plural(schema->argument_count), input_count);
    wk_vars all = {NULL, WK_MAX(input_count, schema->argument_count)};
    WK_CHECK(WK_ARENA_NEW(cx, builder->arena, all.count, &all.items));
    for (size_t i = 0; i < all.count; i++) {
        all.items[i] = i < input_count ? inputs[i] : NULL;
        if (!all.items[i]) WK_CHECK(emit_default(builder, schema, i, &all.items[i]));
    }
    WK_CHECK(wk_emit(builder, WK_NODE_OP, 0, NULL, schema->result_count, out));
    (*out)->inputs = all;
    (*out)->schema = schema;
    for (size_t i = 0; i < schema->result_count; i++)
        wk_result(*out, i)->type = schema->results[i].type;
    return WICK_OK;
}

static wick_status emit_missing(wk_builder *builder, const char *name, size_t input_count,
                                wk_var *const *inputs, wk_node **out) {
    WK_CHECK(wk_emit(builder, WK_NODE_MISSING_OP, input_count, inputs, 1, out));
    wk_vars *given = &(*out)->inputs;
    given->count = 0;
    for (size_t i = 0; i < input_count; i++)
        if (inputs[i]) given->items[given->count++] = inputs[i];
    wk_result(*out, 0)->type = wk_simple_type(WK_TYPE_UNKNOWN);
    return wk_arena_text(builder->cx, builder->arena, name, strlen(name), &(*out)->name);
}

wick_status wk_emit_named(wk_builder *builder, const char *full_name, size_t input_count,
                          wk_var *const *inputs, wk_var **out) {
    const wk_schema *schema;
    wk_node *node;
    WK_CHECK(wk_schemas_find(builder->cx, builder->schemas, full_name, &schema));
    WK_CHECK(schema ? wk_emit_op(builder, schema, input_count, inputs, &node)
                    : emit_missing(builder, full_name, input_count, inputs, &node));
    if (out) *out = node->outputs.count ? wk_result(node, 0) : NULL;
    return WICK_OK;
}
