/* The program form: SSA graphs with structured blocks. A block sees what was defined before it in
 * the blocks around it. Everything lives in an arena; ir/builder.h makes it. */
#ifndef WK_GRAPH_H
#define WK_GRAPH_H

#include "ir/schema.h"

/* Where a node came from, for messages. */
typedef struct wk_place {
    const char *function;          /* its full name */
    const char *file;              /* NULL where there is no source */
    uint32_t line;                 /* without a file: the number of the instruction or node */
    const char *text;              /* that line or node, with a terminating NUL; may be NULL */
    const struct wk_place *caller; /* the inliner sets it */
} wk_place;

typedef struct wk_var {
    struct wk_node *node;       /* NULL for a block's parameter */
    const wk_type *type;        /* WK_TYPE_ANY where the file doesn't say */
    uint32_t id;                /* below its graph's `var_count` */
    struct wk_var *replacement; /* for passes: its uses are to become uses of this */
} wk_var;

typedef struct wk_vars {
    wk_var **items;
    size_t count;
} wk_vars;

typedef struct wk_block {
    wk_vars parameters, results;
    struct wk_node *first, *last;
} wk_block;

/* Each with (inputs) -> (outputs), and the fields that it uses. */
typedef enum wk_node_kind {
    WK_NODE_CONSTANT,    /* () -> (value); `constant`, which in a program is never a cell */
    WK_NODE_POOLED,      /* () -> (value); `index` in the model's list of constants */
    WK_NODE_OP,          /* (every argument) -> (results); `schema` */
    WK_NODE_MISSING_OP,  /* (any) -> (any); `name` of an operator that this build lacks */
    WK_NODE_IF,          /* (condition) -> (the results of the block that ran); two blocks */
    WK_NODE_LOOP,        /* (most turns, condition, carried...) -> (carried...); one block:
                            (turn, carried...) -> (condition, carried...) */
    WK_NODE_GUARDED,     /* () -> (the results of block 0); if that fails, block 1 runs, and then
                            the failure goes on */
    WK_NODE_CALL,        /* (every argument) -> (result); `function` */
    WK_NODE_CALL_METHOD, /* (object, arguments...) -> (result); `name`, looked up in its class */
    WK_NODE_NEW_OBJECT,  /* () -> (object of the output's type); a record, for a native type */
    WK_NODE_GET_ATTR,    /* (object) -> (value); `index` */
    WK_NODE_SET_ATTR,    /* (object, value) -> (); `index`. It adds slots as needed. If the object's
                            type is a class, it must be its true class */
    WK_NODE_TUPLE,       /* (items...) -> (tuple); named, if the output's type has a class */
    WK_NODE_LIST,        /* (items...) -> (list), tagged with the output's type */
    WK_NODE_DICT,        /* (key, value, ...) -> (dict), tagged likewise */
    WK_NODE_UNPACK,      /* (list or tuple of exactly that length) -> (items...) */
    WK_NODE_IS_INSTANCE, /* (value) -> (bool); `type`, which may be a union */
    WK_NODE_CAST         /* (value) -> (the same value, as the output's type) */
} wk_node_kind;

typedef struct wk_node {
    wk_node_kind kind;
    struct wk_node *previous, *next;
    wk_vars inputs, outputs;
    wk_block *blocks[2];
    const wk_place *place; /* may be NULL */
    union {
        wick_value constant;
        size_t index;
        const wk_schema *schema;
        const char *name;
        const struct wk_function *function;
        const wk_type *type;
    };
} wk_node;

typedef struct wk_graph {
    wk_block body; /* its parameters are the function's, and it has one result */
    uint32_t var_count;
} wk_graph;

static inline wk_var *wk_input(const wk_node *node, size_t at) { return node->inputs.items[at]; }
static inline wk_var *wk_result(const wk_node *node, size_t at) { return node->outputs.items[at]; }

/* NULL unless the variable is a constant. */
static inline const wick_value *wk_constant_of(const wk_var *var) {
    return var->node && var->node->kind == WK_NODE_CONSTANT ? &var->node->constant : NULL;
}

/* Puts a node before `before`, or at the end if that is NULL. */
void wk_block_insert(wk_block *block, wk_node *before, wk_node *node);
void wk_block_remove(wk_block *block, wk_node *node);

/* Whether it has a `raise` of its own, so that its results are never used. */
bool wk_block_raises(const wk_block *block);

/* Calls `visit` on every node, those in inner blocks too, until it gives anything but WICK_OK. */
typedef wick_status wk_node_visitor(wick_ctx *cx, void *user, const wk_node *node);
wick_status wk_block_visit(wick_ctx *cx, const wk_block *block, wk_node_visitor *visit, void *user);

/* Checks the counts of each node, and that every use can see its definition (verify.c). */
wick_status wk_graph_verify(wick_ctx *cx, const wk_graph *graph);
/* A listing for people (print.c). */
void wk_text_graph(wick_ctx *cx, wk_text *text, const wk_graph *graph);
/* Adds the place, and those of its callers, to the context's message. */
void wk_message_add_place(wick_ctx *cx, const wk_place *place);

#endif
