/* Adds nodes to a graph. Arrays that it is given are copied; names and types must outlive it. */
#ifndef WK_BUILDER_H
#define WK_BUILDER_H

#include "ir/program.h"

typedef struct wk_builder {
    wick_ctx *cx;
    wk_arena *arena;
    wk_schemas *schemas;
    wk_graph *graph;
    wk_block *block;       /* new nodes go here, */
    wk_node *before;       /* before this one, or at the end if it is NULL */
    const wk_place *place; /* and get this */
    /* The list that takes constants which are cells. In a program's graph, which every context
     * shares, a node names them by index; with `private_graph` it holds them itself. */
    wick_value constants;
    bool private_graph;
} wk_builder;

/* For the body of a program's function, given the model's list of constants. */
wk_builder wk_builder_for(wick_ctx *cx, wk_program *program, wk_function *function,
                          wick_value constants);

/* A node with that many outputs of type Any, and empty blocks if its kind has any. The caller sets
 * the field that the kind uses, and the outputs' types. */
wick_status wk_emit(wk_builder *builder, wk_node_kind kind, size_t input_count,
                    wk_var *const *inputs, size_t output_count, wk_node **out);
/* The same with one output, of that type; `(*out)->node` is the node. */
wick_status wk_emit_value(wk_builder *builder, wk_node_kind kind, size_t input_count,
                          wk_var *const *inputs, const wk_type *type, wk_var **out);
/* The value is borrowed. With NULL `type`, a simple one is taken from the value, or else Any. */
wick_status wk_emit_constant(wk_builder *builder, wick_value value, const wk_type *type,
                             wk_var **out);
/* Inputs that are NULL, or beyond `input_count`, take their defaults. The outputs have the types of
 * the schema's results, type variables and all. */
wick_status wk_emit_op(wk_builder *builder, const wk_schema *schema, size_t input_count,
                       wk_var *const *inputs, wk_node **out);
/* The same by an overload's full name. `*out` is the first result, or NULL if there is none; `out`
 * may be NULL. If this build lacks the operator, the node is a WK_NODE_MISSING_OP with
 * one output. */
wick_status wk_emit_named(wk_builder *builder, const char *full_name, size_t input_count,
                          wk_var *const *inputs, wk_var **out);

/* Fails if a count of nodes or variables is above WICK_MAX_NODES. */
wick_status wk_check_graph_size(wick_ctx *cx, uint64_t size);

/* Replaces a list of inputs, or a block's results. */
wick_status wk_set_vars(wk_builder *builder, wk_vars *vars, size_t count, wk_var *const *items);
/* Adds `count` new variables of type Any: to a node's outputs, or with NULL `node`, to a block's
 * parameters. For nodes whose outputs are only known once their blocks are built. */
wick_status wk_add_vars(wk_builder *builder, wk_node *node, wk_vars *vars, size_t count);

#endif
