/* What the importer knows about one archive's code. It all lasts only for the import. */
#ifndef WK_UNIT_H
#define WK_UNIT_H

#include "import/objects.h"
#include "import/script/syntax.h"

typedef struct wk_unit_function {
    wk_function *function;
    const wk_statement *definition;
    const char *file;
    struct wk_unit_class *owner; /* NULL for a free function */
    bool lowering_begun;
    struct wk_unit_function *next;
} wk_unit_function;

typedef struct wk_unit_class {
    wk_class *cls;
    const wk_statement *definition;
    const char *file;
    enum { WK_CLASS_NAMED, WK_CLASS_BEING_DECLARED, WK_CLASS_DECLARED } progress;
    size_t attribute_capacity;
    wk_map slots;                           /* name to slot + 1 */
    wk_map methods;                         /* name to wk_unit_function; hooks too */
    wk_map members;                         /* of an enum: name to object */
    const wk_expression *pre_hooks, *hooks; /* the first of their names, or NULL */
    struct wk_unit_class *next;
} wk_unit_class;

typedef struct wk_unit {
    wk_import *import;
    wk_program *program;
    wk_arena arena;
    wk_objects objects;
    wick_value constants;  /* the tuple that CONSTANTS.c0 and so on index */
    wk_map constant_types; /* the address of a container among those to its type */
    wk_map classes;        /* the address of a wk_class to its wk_unit_class */
    wk_map functions;      /* the full name of a free function to its wk_unit_function */
    wk_unit_class *first_class, **class_tail;
    wk_unit_function *first_function, **function_tail;
} wk_unit;

/* ---- declarations.c ---- */

/* Names the classes and functions of a file such as "code/__torch__/net.py". The source must
 * outlive the unit. */
wick_status wk_unit_add_file(wick_ctx *cx, wk_unit *unit, const char *file, wk_span source);
/* Gives a class its attributes or members, unless it has them. Every file must have been added. */
wick_status wk_unit_declare_class(wick_ctx *cx, wk_unit *unit, wk_unit_class *declared);
wick_status wk_unit_add_attribute(wick_ctx *cx, wk_unit *unit, wk_unit_class *owner, wk_span name,
                                  const wk_type *type);
/* Gives a function its arguments and result, or a deferred failure. It needs the constants. */
wick_status wk_unit_declare_signature(wick_ctx *cx, wk_unit *unit, wk_unit_function *declared);

/* Each gives NULL if there is none. */
wk_unit_class *wk_unit_class_named(const wk_unit *unit, wk_span name);
static inline wk_unit_class *wk_unit_class_of(const wk_unit *unit, const wk_class *cls) {
    return cls ? wk_map_get(&unit->classes, cls, WK_BY_ADDRESS) : NULL;
}
static inline wk_unit_function *wk_unit_method(const wk_unit_class *owner, wk_span name) {
    return wk_map_get(&owner->methods, name.start, name.length);
}
/* By its full name; a method or a hook too. */
wk_unit_function *wk_unit_function_named(const wk_unit *unit, wk_span name);
/* The member of an enum with that full name. */
const wk_seq *wk_unit_enum_member(const wk_unit *unit, wk_span name);
/* -1 if there is none. */
static inline int64_t wk_unit_slot(const wk_unit_class *owner, wk_span name) {
    return (int64_t)(uintptr_t)wk_map_get(&owner->slots, name.start, name.length) - 1;
}

/* Splits "a.b.c" into "a.b", which it returns, and "c". With no dot, the first is empty. */
wk_span wk_split_name(wk_span name, wk_span *last);

/* ---- annotations.c ---- */

wick_status wk_unit_type(wick_ctx *cx, wk_unit *unit, const wk_expression *annotation,
                         const wk_type **out);
/* The type of a saved constant. */
wick_status wk_unit_type_of(wick_ctx *cx, wk_unit *unit, wick_value value, const wk_type **out);

/* ---- constants.c ---- */

/* Whether it is a literal that is no container, CONSTANTS.cN or an enum's member. */
bool wk_unit_is_constant(const wk_unit *unit, const wk_expression *expression);
/* Evaluates one of those, or a container or device made of them, as defaults are. `type` gives
 * lists and dicts their tags, and may be NULL. */
wick_status wk_unit_constant(wick_ctx *cx, wk_unit *unit, const wk_expression *expression,
                             const wk_type *type, wick_value *out);

/* ---- functions.c and hooks.c ---- */

/* Gives a function its graph, or a deferred failure, unless that has been done. */
wick_status wk_unit_lower(wick_ctx *cx, wk_unit *unit, wk_unit_function *lowered);
/* Makes `hooked_forward`, if the class has hooks. */
wick_status wk_unit_lower_hooks(wick_ctx *cx, wk_unit *unit, const wk_unit_class *owner);

#endif
