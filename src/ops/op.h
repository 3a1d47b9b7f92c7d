/* Declaring an operator. The build finds every WK_OP and WK_OP_AS under src/ops/, also those that
 * macros make, so there is no list to add to.
 *
 *     WK_OP(dot, "aten::dot(Tensor self, Tensor tensor) -> Tensor") {
 *         wk_tensor *a, *b, *sum;
 *         WK_CHECK(wk_dense(cx, wk_as_tensor(arg[0]), WICK_F32, &a));
 *         ...
 *         return wk_return(out, sum);
 *     }
 *
 * Before it runs, the VM has filled in defaults, checked each argument's kind (and that of a list's
 * items, one level down), and made the tensors that are marked `!` writable. A `float` is a
 * WICK_FLOAT, an `int[2]` is a list of any length, and a `Scalar` is any number. Arguments are
 * borrowed. `out` has a None for each result; what the operator stores there is owned, and is
 * released for it if it fails. Afterwards the VM releases the temporaries, and adds the operator's
 * name and the place in the model to any message.
 *
 * The passes trust the schema. A result that can be an argument, or a view of one, must have an
 * annotation such as `Tensor(a)`, even where PyTorch's schema lacks it; debug builds check that. */
#ifndef WK_OP_H
#define WK_OP_H

#include <inttypes.h>

#include "ir/schema.h"
#include "value/sequence.h"
#include "value/tensor.h"

/* One use of an operator in a compiled method. */
typedef struct wk_site {
    const wk_op *op;
    const wk_schema *schema;
    size_t argument_count; /* more than the schema's, if that is variadic */
    wick_value cache;      /* owned; the operator's to keep between calls, as ops/pack.h does */
    wick_value packs;      /* borrowed: the model's register of packed weights, or None */
} wk_site;

#ifndef WK_UNUSED
#define WK_UNUSED __attribute__((unused))
#endif
/* The parameters of an operator's function. */
#define WK_OP_PARAMETERS                                                                           \
    WK_UNUSED wick_ctx *cx, WK_UNUSED wk_site *site, WK_UNUSED const wick_value *arg,              \
        WK_UNUSED wick_value *out

/* An operator that shares a function. The other arguments are the function, and then any of
 * `.flags =`, `.variant =` and `.data =`. `id` is unique in the whole library. The schema is an
 * array of its own, since a linker keeps or drops all of a file's string literals together. */
#define WK_OP_AS(id, schema_text, ...)                                                             \
    extern const wk_op wk_op_##id;                                                                 \
    const wk_op wk_op_##id = {(const char[]){schema_text}, __VA_ARGS__}

/* An operator with the body that follows, as the function op_ID. */
#define WK_OP_WITH(id, schema_text, op_flags)                                                      \
    static wk_op_fn op_##id;                                                                       \
    WK_OP_AS(id, schema_text, op_##id, .flags = (op_flags));                                       \
    static wick_status op_##id(WK_OP_PARAMETERS)
#define WK_OP(id, schema_text) WK_OP_WITH(id, schema_text, 0)

/* Stores a reference to a cell (a temporary, an argument) as a result. */
static inline wick_status wk_return(wick_value *out, const void *cell) {
    *out = wk_retain(wk_value_of(cell));
    return WICK_OK;
}
/* The same for any borrowed value, such as wk_int(3). */
static inline wick_status wk_return_value(wick_value *out, wick_value value) {
    *out = wk_retain(value);
    return WICK_OK;
}

/* ---- Reading arguments ---- */

void wk_bad_dimension(wick_ctx *cx, int64_t dimension, int rank);

/* Counts a negative dimension from the end, and checks its range. As in PyTorch, a tensor with no
 * dimensions accepts 0 and -1, and gives 0. */
static inline wick_status wk_dimension(wick_ctx *cx, int64_t dimension, int rank, int *out) {
    int extent = rank ? rank : 1;
    if (WK_UNLIKELY(dimension < -extent || dimension >= extent)) {
        wk_bad_dimension(cx, dimension, rank);
        return WICK_EVALUE;
    }
    *out = (int)(dimension < 0 ? dimension + extent : dimension);
    return WICK_OK;
}

/* An `int[]` with at most one item for each possible dimension. */
typedef struct wk_ints {
    int count;
    int64_t items[WK_MAX_RANK];
} wk_ints;

/* None reads as empty. */
wick_status wk_read_ints(wick_ctx *cx, wick_value list, wk_ints *out);
/* An `int[N]`: exactly `count` numbers, or one that stands for all. `name` is for the message. */
wick_status wk_read_repeated(wick_ctx *cx, wick_value list, const char *name, int count,
                             int64_t *out);
/* A `ScalarType?`. */
wick_status wk_read_dtype(wick_ctx *cx, wick_value code, wick_dtype if_none, wick_dtype *out);

/* Each fails with both figures. `name` says which tensor it is, such as "weight". */
wick_status wk_expect_rank(wick_ctx *cx, const wk_tensor *tensor, const char *name, int rank);
wick_status wk_expect_dtype(wick_ctx *cx, const wk_tensor *tensor, const char *name,
                            wick_dtype dtype);
wick_status wk_expect_sizes(wick_ctx *cx, const wk_tensor *tensor, const char *name, int rank,
                            const int64_t *sizes);
/* Always fails: the operator doesn't take this dtype. */
#define wk_bad_dtype(cx, dtype)                                                                    \
    wk_errorf(cx, WICK_ETYPE, "not implemented for %s tensors", wk_dtype_name(dtype))

/* ---- Calling ---- */

/* Whether it will do as a bool. The ints 0 and 1 will, since isnan and isinf give those. */
static inline bool wk_is_truth(wick_value value) {
    return WK_LIKELY(value.tag == WICK_BOOL) ||
           (value.tag == WICK_INT && (uint64_t)value.as.i <= 1);
}

/* What the VM does to one argument before an operator runs, as described above. */
wick_status wk_op_admit(wick_ctx *cx, const wk_param *param, wick_value argument);
/* Runs an operator once, outside compiled code, with all of its arguments. `*out` is None for no
 * result, the result itself for one, and otherwise a tuple. `packs` may be None. */
wick_status wk_op_apply(wick_ctx *cx, const wk_schema *schema, wick_value packs, size_t count,
                        const wick_value *arguments, wick_value *out);

#endif
