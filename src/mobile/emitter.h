/* The parts of the emitter.
 *
 * A mobile runtime can't make objects, and knows no enums. So an instance of a class that is not a
 * module becomes the list of its attributes, and an enum's member the tuple (name, value). */
#ifndef WK_EMITTER_H
#define WK_EMITTER_H

#include "ir/builder.h"
#include "mobile/assembler.h"

/* ---- Types and values (emit_values.c) ---- */

/* A type as the runtime can read it. `*out` lives in `arena`. */
wick_status wk_mobile_type(wick_ctx *cx, wk_arena *arena, const wk_type *type, const char **out);
/* The first class in a type, at any depth, whose instances change their form; or NULL. */
const wk_class *wk_recast_class_in(const wk_type *type);
/* Gives a list or dict the tag that the runtime needs. `type` may be Any. */
wick_status wk_mobile_tag(wick_ctx *cx, wk_arena *arena, wick_value value, const wk_type *type);
/* Changes the module's values, and every function's constants and defaults. */
wick_status wk_make_values_mobile(wick_ctx *cx, wk_bytecode *model);

/* ---- Code ---- */

/* Rewrites an exported program's checks of its inputs in PyTorch's operators (emit_checks.c). */
wick_status wk_lower_input_checks(wk_builder *builder, wk_block *block);

typedef WK_VECTOR(const char *) wk_method_names;

typedef struct wk_emitter {
    wk_assembler code;
    const wk_program *program;
    wk_method_names *called; /* through interfaces, in all functions so far */
    struct wk_slot *slots;   /* by variable id */
    wk_map dying;            /* from a node to the first slot whose last use is in it */
    WK_VECTOR(const wk_block *) handlers; /* of the with-blocks around the present node */
    wk_arena arena;
} wk_emitter;

/* The whole body of `emitter->code.function`, from a graph without calls (emit_blocks.c). */
wick_status wk_emit_graph(wk_emitter *emitter, const wk_graph *graph);
/* Pushes a node's inputs from `first` up to `end` (emit_blocks.c). */
wick_status wk_emit_inputs(wk_emitter *emitter, const wk_node *node, size_t first, size_t end);
/* A node without blocks. It leaves the outputs on the stack (emit_nodes.c). */
wick_status wk_emit_plain_node(wk_emitter *emitter, const wk_node *node);

#endif
