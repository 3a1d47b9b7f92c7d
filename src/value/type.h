/* Static types and classes, as programs and operator schemas declare them. They are immutable, and
 * live in a program's arena. Nothing relies on them for safety: the VM checks values. */
#ifndef WK_TYPE_H
#define WK_TYPE_H

#include "base/map.h"
#include "value/value.h"

typedef enum wk_type_kind {
    WK_TYPE_ANY,
    WK_TYPE_NONE,
    WK_TYPE_BOOL,
    WK_TYPE_INT, /* also SymInt, ScalarType, Layout, MemoryFormat */
    WK_TYPE_FLOAT,
    WK_TYPE_COMPLEX,
    WK_TYPE_NUMBER, /* Scalar */
    WK_TYPE_STRING,
    WK_TYPE_DEVICE,
    WK_TYPE_TENSOR,
    WK_TYPE_UNKNOWN, /* the result of an operator that this build lacks */
    WK_TYPE_LIST,
    WK_TYPE_TUPLE, /* with `cls`, a named tuple */
    WK_TYPE_DICT,
    WK_TYPE_OPTIONAL,
    WK_TYPE_UNION,
    WK_TYPE_FUTURE,  /* at run time its result, since forks run at once */
    WK_TYPE_CLASS,   /* `cls` */
    WK_TYPE_NATIVE,  /* `name`: a C++ class, whose instances are records; also Generator, Stream */
    WK_TYPE_VARIABLE /* `name`: t, tVal and so on, in schemas */
} wk_type_kind;

typedef struct wk_type {
    wk_type_kind kind;
    size_t count;
    const struct wk_type *const *parts;
    const char *name;
    const struct wk_class *cls;
    uint32_t depth, extent; /* levels and types below this one, as wk_type_new counts them */
} wk_type;

typedef enum wk_class_kind {
    WK_CLASS_PLAIN,
    WK_CLASS_MODULE,
    WK_CLASS_NAMED_TUPLE,
    WK_CLASS_ENUM, /* a member is an object with the two attributes `name` and `value` */
    WK_CLASS_INTERFACE
} wk_class_kind;

enum { WK_ENUM_NAME, WK_ENUM_VALUE }; /* the slots of an enum's member */

typedef struct wk_attribute {
    const char *name;
    const wk_type *type;
    bool is_parameter, is_buffer;
    bool is_transient; /* a buffer that is no part of the state_dict */
    bool is_assigned;  /* by some method; wk_program_seal works it out */
} wk_attribute;

typedef struct wk_class {
    wk_class_kind kind;
    const char *name; /* in full: "__torch__.torch.nn.modules.rnn.LSTM" */
    wk_type type;     /* of its instances */
    /* In the order of an instance's slots. Bytecode's `__setstate__` may fill slots beyond them. */
    wk_attribute *attributes;
    size_t attribute_count;
    struct wk_function *methods, *last_method; /* linked by `next_method` */
    wk_map methods_by_name;
    struct wk_function *hooked_forward; /* `forward` between its hooks, if the module has any */
    struct wk_class *next;              /* in its program */
} wk_class;

extern const wk_type wk_simple_types[WK_TYPE_UNKNOWN + 1];

/* For the kinds up to WK_TYPE_UNKNOWN. */
static inline const wk_type *wk_simple_type(wk_type_kind kind) { return &wk_simple_types[kind]; }
/* The T of Optional[T]; any other type, and NULL, as it is. */
static inline const wk_type *wk_without_optional(const wk_type *type) {
    return type && type->kind == WK_TYPE_OPTIONAL ? type->parts[0] : type;
}
/* `parts` is copied. It refuses a type whose text would be unreasonably deep or long, so the
 * functions that walk types need no limits of their own. */
wick_status wk_type_new(wick_ctx *cx, wk_arena *arena, wk_type_kind kind, size_t count,
                        const wk_type *const *parts, const wk_type **out);
/* For WK_TYPE_NATIVE and WK_TYPE_VARIABLE. `name` is copied. */
wick_status wk_type_named(wick_ctx *cx, wk_arena *arena, wk_type_kind kind, const char *name,
                          size_t length, const wk_type **out);

bool wk_type_equal(const wk_type *a, const wk_type *b);
/* As PyTorch annotates: "Optional[Tuple[Tensor, int]]". */
void wk_text_type(wick_ctx *cx, wk_text *text, const wk_type *type);
/* The tag for a list or dict of this type: a string, or None if the type says nothing. */
wick_status wk_type_tag(wick_ctx *cx, const wk_type *type, wick_value *out);
/* The kinds of value that a type admits, as bits (1u << kind). */
uint32_t wk_type_kinds(const wk_type *type);
/* isinstance. A list or dict is judged by its tag where it has one, and otherwise by its items. */
wick_status wk_is_instance(wick_ctx *cx, wick_value value, const wk_type *type, bool *out);

/* A set of slots is 64 bits, which distant slots share: it may hold too many, but never too few. */
static inline uint64_t wk_slot_bit(uint64_t slot) { return (uint64_t)1 << slot % 64; }
/* The slot of the attribute or field, or -1. */
int64_t wk_class_slot(const wk_class *cls, const char *name, size_t length);

#endif
