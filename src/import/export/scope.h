/* Turns the JSON of a graph into the program form. */
#ifndef WK_EXPORT_SCOPE_H
#define WK_EXPORT_SCOPE_H

#include "import/export/fields.h"
#include "ir/builder.h"

/* One graph's worth. An inner graph has names of its own, and sees none of the outer ones. */
typedef struct wk_export_scope {
    wick_ctx *cx;
    wk_builder *builder;
    wk_arena *scratch;
    const char *function; /* its full name, for places */
    wick_value autocast;  /* None, or the dtype of the enclosing autocast region */
    wk_map values;        /* from name to variable */
} wk_export_scope;

/* Adds a graph's nodes where the builder stands. Only the settings of `outer` are used. */
wick_status wk_export_lower_graph(const wk_export_scope *outer, const json_object *graph,
                                  wk_vars inputs, wk_vars *outputs);

/* `count` NULLs, in the scratch arena. */
static inline wick_status wk_export_vars(const wk_export_scope *scope, size_t count, wk_vars *out) {
    out->count = count;
    return WK_ARENA_NEW(scope->cx, scope->scratch, count, &out->items);
}

/* ---- arguments.c ---- */

/* The name of the value that an argument refers to; NULL for a literal or a list. */
const char *wk_export_value_name(wk_json_choice argument);
/* What the argument's kind says of its type. */
const wk_type *wk_export_value_type(wk_json_choice argument);
bool wk_export_is_list(wk_json_choice argument);
/* Item `at` of a list, as an argument of its own. */
wick_status wk_export_list_item(wick_ctx *cx, wk_json_choice list, size_t at, wk_json_choice *out);
/* The argument of a node's input `at`. */
wick_status wk_export_input(wick_ctx *cx, const json_object *inputs, size_t at,
                            wk_json_choice *out);

/* Numbers are converted to the `wanted` type, which may be NULL, where PyTorch would. */
wick_status wk_export_lower_argument(wk_export_scope *scope, wk_json_choice argument,
                                     const wk_type *wanted, wk_var **out);
/* The items of a list, or any other argument as the only item. */
wick_status wk_export_lower_items(wk_export_scope *scope, wk_json_choice argument, wk_vars *out);
/* The arguments of a node's inputs from `first` on. */
wick_status wk_export_lower_inputs(wk_export_scope *scope, const json_object *inputs, size_t first,
                                   wk_vars *out);
/* Gives a variable the name in `output`; for a list, its items their names. */
wick_status wk_export_bind(wk_export_scope *scope, wk_json_choice output, wk_var *var);

/* ---- operators.c ---- */

/* Calls "torch.ops.aten.add.Tensor" or the like with a node's inputs and outputs from
 * `first` on. */
typedef struct wk_export_call {
    const char *target;
    const json_object *inputs, *outputs;
    size_t first_input, first_output;
} wk_export_call;

wick_status wk_export_lower_operator(wk_export_scope *scope, const wk_export_call *call);
/* For what this build can't run, under the name that reports should give. */
wick_status wk_export_lower_missing(wk_export_scope *scope, const wk_export_call *call,
                                    const char *name);
/* How many values the outputs name, with each item of a list counted. */
wick_status wk_export_count_outputs(wick_ctx *cx, const wk_export_call *call, size_t *out);
/* Binds those, in order. */
wick_status wk_export_bind_all(wk_export_scope *scope, const wk_export_call *call, wk_vars results);

/* ---- control.c ---- */

/* `name` is "cond", "scan" and so on. Sets `*known` to whether wick has that operator. */
wick_status wk_export_lower_higher_order(wk_export_scope *scope, const wk_export_call *call,
                                         const char *name, bool *known);

/* ---- autocast.c ---- */

/* Casts the tensors among an operator's arguments, as the enclosing region asks. */
wick_status wk_export_lower_autocast(wk_export_scope *scope, const wk_schema *schema,
                                     wk_vars arguments);

#endif
