/* Turning one function's syntax into its graph. After a failure the builder's place is that of the
 * line to blame, and nothing else here is of use. */
#ifndef WK_LOWERING_H
#define WK_LOWERING_H

#include "import/script/scope.h"

typedef struct wk_lowering {
    wk_unit *unit;
    wk_function *function;
    const char *file;
    /* The class whose attributes this function declares by assigning them, as `__init__` did up to
     * PyTorch 1.4; or NULL. */
    wk_unit_class *initialized;
    wk_builder builder;
    wk_arena arena; /* until the function is done */
    wk_scope scope;
    wk_var *none;     /* a constant that every block can see */
    bool keeps_place; /* while it lowers source that is not the file's */
} wk_lowering;

/* The arguments of a call. */
typedef struct wk_actuals {
    wk_var **values;
    wk_span *keywords; /* of those from `positional_count` on; NULL if there are none */
    size_t count, positional_count;
} wk_actuals;

/* ---- functions.c ---- */

/* Sets the place of the nodes that follow. */
wick_status wk_lower_place(wick_ctx *cx, wk_lowering *lowering, uint32_t line, wk_span text);
/* Lowers the body of a `def` where the builder stands, and gives what it returns. */
wick_status wk_lower_body(wick_ctx *cx, wk_lowering *lowering, const wk_statement *definition,
                          const wk_type *hint, wk_var **out);

/* Emits the body of `lowering->function`, whose parameters exist. */
typedef wick_status wk_body_maker(wick_ctx *cx, wk_lowering *lowering, const void *source,
                                  wk_var **out);
/* Gives `lowering->function` the graph that `make` emits, or a deferred failure. The caller sets
 * the fields above the builder. */
wick_status wk_lower_function(wick_ctx *cx, wk_lowering *lowering, wk_body_maker *make,
                              const void *source);

/* ---- statements.c ---- */

wick_status wk_lower_statement(wick_ctx *cx, wk_lowering *lowering, const wk_statement *statement);

/* ---- expressions.c ---- */

/* `hint` is the type that is wanted, which decides that of a literal container; it may be NULL. */
wick_status wk_lower_expression(wick_ctx *cx, wk_lowering *lowering,
                                const wk_expression *expression, const wk_type *hint, wk_var **out);
/* The items of a container or a call, after `first` if that is not NULL. The parts of `hint`, which
 * may be NULL, are the items' hints in turn. */
wick_status wk_lower_items(wick_ctx *cx, wk_lowering *lowering, wk_var *first,
                           const wk_expression *holder, const wk_type *hint, wk_actuals *out);
/* NULL if the expression names no function. */
const wk_unit_function *wk_lower_callee(const wk_lowering *lowering,
                                        const wk_expression *expression);
wick_status wk_lower_get_attribute(wick_ctx *cx, wk_lowering *lowering, wk_var *object,
                                   wk_span name, wk_var **out);
wick_status wk_lower_set_attribute(wick_ctx *cx, wk_lowering *lowering, wk_var *object,
                                   wk_span name, wk_var *value);
wick_status wk_lower_tuple(wick_ctx *cx, wk_lowering *lowering, size_t count, wk_var *const *items,
                           wk_var **out);
/* The items of a tuple or list that must have `count`. */
wick_status wk_lower_unpack(wick_ctx *cx, wk_lowering *lowering, wk_var *sequence, size_t count,
                            wk_var ***out);
/* The same value as that type. */
wick_status wk_lower_cast(wk_lowering *lowering, wk_var *value, const wk_type *type, wk_var **out);

/* ---- calls.c ---- */

wick_status wk_lower_call(wick_ctx *cx, wk_lowering *lowering, const wk_expression *call,
                          wk_var **out);
wick_status wk_lower_function_call(wick_ctx *cx, wk_lowering *lowering, const wk_function *function,
                                   const wk_actuals *actuals, wk_var **out);
/* The first of the actuals is the object. */
wick_status wk_lower_method_call(wick_ctx *cx, wk_lowering *lowering, wk_span name,
                                 const wk_actuals *actuals, wk_var **out);

/* ---- sorting.c ---- */

/* Whether a call of the function that the source names so sorts a list of objects. */
bool wk_sorts_objects(wk_span name, const wk_actuals *actuals);
wick_status wk_lower_object_sort(wick_ctx *cx, wk_lowering *lowering, wk_span name,
                                 const wk_actuals *actuals, wk_var **out);

/* ---- overloads.c ---- */

/* Calls the overload of an operator such as "aten::add" that fits best. The result is None if it
 * has none, and a tuple if it has several. */
wick_status wk_lower_operator(wick_ctx *cx, wk_lowering *lowering, wk_span name,
                              const wk_actuals *actuals, wk_var **out);

static inline wk_actuals wk_positional(size_t count, wk_var **values) {
    return (wk_actuals){values, NULL, count, count};
}

#endif
