/* A program: the classes and functions of one model file. An importer fills it in; once sealed it
 * is immutable, and shared by the model's clones. */
#ifndef WK_PROGRAM_H
#define WK_PROGRAM_H

#include "ir/graph.h"

typedef struct wk_argument {
    const char *name;
    const wk_type *type;
    bool has_default;
    bool keyword_only;
    size_t default_index; /* in the model's list of constants */
} wk_argument;

typedef struct wk_function {
    const char *name;       /* "forward" */
    const char *full_name;  /* "__torch__.Net.forward" */
    const wk_class *cls;    /* NULL for a free function */
    wk_argument *arguments; /* a method's start with self */
    size_t argument_count;
    const wk_type *result;
    const char *notes; /* what more a caller should know, such as the sizes allowed; or NULL */
    wk_graph graph;
    /* Why it has no usable graph, or NULL. That only stops the calls that would reach it. */
    const char *failure;
    wick_status failure_status;
    struct wk_function *next_method, *next;
} wk_function;

typedef struct wk_program {
    wk_shared shared;
    wk_arena arena;
    wk_schemas schemas;
    wk_map classes_by_name;
    wk_class *classes;
    wk_function *functions, *last_function;
    const char *format;         /* "torchscript", "bytecode", "flatbuffer" or "export" */
    int64_t file_version;       /* the number that selects upgraders; 0 where there is none */
    int64_t bytecode_version;   /* 0 where there is none */
    const char *schema_version; /* of an exported program, such as "8.14"; or NULL */
    /* The wk_slot_bit of each slot that a method assigns in an object of unknown class. */
    uint64_t assigned_slots;
} wk_program;

/* An empty program, and the context's hold on it. */
wick_status wk_program_new(wick_ctx *cx, wk_program **program, wick_value *hold);
/* Ends the building, whether it went well or not: from here on the hold accounts for the arena. */
void wk_program_settle(wick_value hold);
/* Verifies every function, and works out which attributes methods assign. */
wick_status wk_program_seal(wick_ctx *cx, wk_program *program);

/* NULL if there is none. */
wk_class *wk_program_class(const wk_program *program, const char *name, size_t length);
/* With no attributes or methods yet. For a named tuple, the caller sets `type` to its tuple type
 * and then `type.cls`. Names are copied, here and below. */
wick_status wk_program_add_class(wick_ctx *cx, wk_program *program, wk_class_kind kind,
                                 const char *name, size_t length, wk_class **out);
/* With an empty graph, no arguments and a result of Any. With a class it is a method of that, and
 * `name` is its own; without, `name` is its full name. */
wick_status wk_program_add_function(wick_ctx *cx, wk_program *program, wk_class *cls,
                                    const char *name, size_t length, wk_function **out);
/* Records the context's message as the function's failure and returns WICK_OK, unless `status` is
 * about memory or a limit, which it returns. */
wick_status wk_function_defer_failure(wick_ctx *cx, wk_program *program, wk_function *function,
                                      wick_status status);

/* Whether some method may assign that slot of an instance of `cls`, which may be NULL. */
bool wk_slot_is_assigned(const wk_program *program, const wk_class *cls, size_t slot);
/* Whether it is a `__setstate__`, whose assignments wk_program_seal may leave out. */
bool wk_function_restores(const wk_function *function);

/* NULL if there is none. */
const wk_function *wk_class_method(const wk_class *cls, const char *name, size_t length);
/* What a call of the method from outside the model runs: `forward` comes between its hooks. */
const wk_function *wk_with_hooks(const wk_function *method);

#endif
