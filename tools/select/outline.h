/* An outline of wick's sources: what each file defines. It is read from the preprocessor's output
 * for all of them, one after another, with empty files in place of the system's headers. */
#ifndef SELECT_OUTLINE_H
#define SELECT_OUTLINE_H

#include "selection_file.h"

/* One source file. */
typedef struct unit {
    span path;           /* below src/ */
    ARRAY(span) headers; /* the system's, such as "zlib.h" */
    size_t first, end;   /* its definitions */
    bool is_compiled;
} unit;

/* A function, or an object with an initializer. A WK_TURNS_INTO counts as one by that name. */
typedef struct definition {
    span name;
    span body;
    size_t unit;
    bool is_static, is_inline, is_function;
    /* For reach.c. */
    bool is_reached, is_emitted;
    dtype_set dtypes, table_dtypes;
} definition;

typedef struct outline {
    ARRAY(unit) units;
    ARRAY(definition) definitions; /* in the order of the sources */
    ARRAY(definition *) by_name;
} outline;

/* Paths in `code` are relative to src/, and a system header's name follows `system`. */
outline outline_read(span code, span system);

/* NULL if the unit has none by that name. */
definition *outline_static(const outline *sources, span name, size_t in_unit);
/* `*count` from the result on: a real one, and perhaps its stand-in. */
definition **outline_globals(const outline *sources, span name, size_t *count);

static inline unit *unit_of(const outline *sources, const definition *defined) {
    return &sources->units.items[defined->unit];
}

#endif
