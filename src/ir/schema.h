/* Operators and their schemas, which are written as PyTorch writes them:
 *
 *     aten::add.Tensor(Tensor self, Tensor other, *, Scalar alpha=1) -> Tensor */
#ifndef WK_SCHEMA_H
#define WK_SCHEMA_H

#include "base/map.h"
#include "value/type.h"

struct wk_site;

/* See ops/op.h. */
typedef wick_status wk_op_fn(wick_ctx *cx, struct wk_site *site, const wick_value *arg,
                             wick_value *out);

enum {
    /* It does more than its schema shows (prints, asserts, draws random numbers, reads or sets a
     * mode), so it is never folded or removed. An operator with no results needs no flag. */
    WK_OP_EFFECT = 1,
    WK_OP_RAISES = 2,  /* it never returns; its message is the model's own, and gets no prefix */
    WK_OP_SPARSE = 4,  /* its first argument may also be a record, as a sparse tensor is */
    WK_OP_CUSTOM = 8,  /* it starts a wk_custom_op, whose results may alias anything it is given */
    WK_OP_INDEXES = 16 /* its time doesn't grow with the length of its first argument */
};

typedef struct wk_op {
    const char *schema;
    wk_op_fn *run;
    unsigned flags;
    int variant; /* these two tell apart the operators that share a function */
    const void *data;
} wk_op;

/* Every operator of this build, sorted by name; overloads in the order of their declarations.
 * The build generates it. */
extern const wk_op *const wk_op_table[];
extern const size_t wk_op_count;

/* One that wick_register_operator added to a context. */
typedef struct wk_custom_op {
    wk_op op;
    wick_operator *run;
    void *user;
    struct wk_custom_op *next;
} wk_custom_op;

/* An argument or a result. */
typedef struct wk_param {
    const char *name; /* may be empty for a result */
    const wk_type *type;
    const char *default_text; /* NULL where there is no default */
    uint32_t kinds;           /* wk_type_kinds of the type */
    uint32_t item_kinds;      /* the same for its items, where it admits a list */
    uint32_t refused_dtypes;  /* as bits: those that a selective build left out of the operator */
    int repeat;               /* the 2 of `int[2]`: one number may stand for that many; or 0 */
    bool keyword_only;
    bool aliases;      /* it has an annotation such as (a) or (*) */
    bool writes;       /* it has one with `!` */
    bool writes_items; /* that one is on a list's items, as in Tensor(a!)[] */
} wk_param;

typedef struct wk_schema {
    const wk_op *op;       /* NULL for a schema that is only described, not implemented */
    const char *name;      /* "aten::add" */
    const char *overload;  /* "Tensor"; may be empty */
    const char *full_name; /* "aten::add.Tensor" */
    const wk_param *arguments, *results;
    size_t argument_count, result_count;
    bool variadic; /* it ends in `...`, and takes any further arguments */
    bool writes;   /* some argument does */
    /* Its results may share memory with its arguments, or its arguments come to hold each other:
     * it has an annotation, a type variable or Any. */
    bool aliases;
    const struct wk_schema *next_overload;
} wk_schema;

wick_status wk_schema_parse(wick_ctx *cx, wk_arena *arena, const char *text, wk_schema **out);
/* The length of "aten::add" in "aten::add.Tensor(...". A class before the :: may hold dots. */
size_t wk_schema_name_length(const char *text);
/* Makes the default of an argument that has one. */
wick_status wk_param_default(wick_ctx *cx, const wk_param *param, wick_value *out);

/* The schemas of this build's operators, parsed into an arena as they are asked for. */
typedef struct wk_schemas {
    wk_map by_name; /* give it the arena before first use */
} wk_schemas;

/* The first overload of "aten::add", or NULL if this build has none. */
wick_status wk_schemas_overloads(wick_ctx *cx, wk_schemas *schemas, const char *name, size_t length,
                                 const wk_schema **out);
/* The one overload "aten::add.Tensor" or "aten::relu", or NULL. */
wick_status wk_schemas_find(wick_ctx *cx, wk_schemas *schemas, const char *full_name,
                            const wk_schema **out);

#endif
