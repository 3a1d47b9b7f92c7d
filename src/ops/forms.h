/* The in-place and out= forms of an operator, derived from its functional form:
 *
 *     WK_OP(tril, "aten::tril(Tensor self, int diagonal=0) -> Tensor") { ... }
 *     WK_OP_IN_PLACE(tril, "aten::tril_(Tensor(a!) self, int diagonal=0) -> Tensor(a!)");
 *     WK_OP_OUT(tril, "aten::tril.out(Tensor self, int diagonal=0, *, Tensor(a!) out) -> "
 *                     "Tensor(a!)", .variant = WK_FORM_SAME_DTYPE);
 *
 * A form takes the arguments of the functional operator; an out= form then takes one tensor for
 * each result. It runs that operator, with `site->op` pointing at it, and stores the results by
 * PyTorch's rules. Its id is the functional one's, with `_in_place` or `_out` added. After the
 * schema may come `.variant =` with the options below, and `.flags =`. */
#ifndef WK_OPS_FORMS_H
#define WK_OPS_FORMS_H

#include "ops/op.h"

enum {
    WK_FORM_SAME_DTYPE = 1, /* a target must have its result's dtype, not just one it can cast to */
    WK_FORM_NO_OVERLAP = 2  /* a target may not even be the very same memory as another argument */
};

wk_op_fn wk_run_in_place, wk_run_into_out;

#define WK_OP_IN_PLACE(functional, ...)                                                            \
    WK_FORM_(functional##_in_place, wk_run_in_place, functional, __VA_ARGS__, )
#define WK_OP_OUT(functional, ...)                                                                 \
    WK_FORM_(functional##_out, wk_run_into_out, functional, __VA_ARGS__, )
#define WK_FORM_(id, function, functional, schema_text, ...)                                       \
    extern const wk_op wk_op_##functional;                                                         \
    WK_OP_AS(id, schema_text, function, .data = &wk_op_##functional, __VA_ARGS__)

/* ---- The same rules, for an operator that writes its target itself ---- */

/* Fails if the target is an expanded tensor, whose elements share memory. */
wick_status wk_check_distinct_elements(wick_ctx *cx, const wk_tensor *target);
/* Fails if writing the target would change the source in some way other than element for element.
 * Like PyTorch, it lets pass what it can't tell at a glance: tensors with gaps. */
wick_status wk_check_no_partial_overlap(wick_ctx *cx, const wk_tensor *target,
                                        const wk_tensor *source);
/* The same, but being the very same elements fails too. */
wick_status wk_check_no_overlap(wick_ctx *cx, const wk_tensor *target, const wk_tensor *source);
/* Fails unless torch.can_cast allows it. */
wick_status wk_check_can_store(wick_ctx *cx, wick_dtype result, const wk_tensor *target);
/* Fails unless the target of an in-place operator has the result's sizes. */
wick_status wk_check_in_place_sizes(wick_ctx *cx, const wk_tensor *target, int rank,
                                    const int64_t *sizes);

/* Gives an out= tensor these sizes and strides (NULL: row-major), unless it has the sizes already.
 * Its storage grows as needed. */
wick_status wk_resize_out(wick_ctx *cx, wk_tensor *target, int rank, const int64_t *sizes,
                          const int64_t *strides);
/* Whether the elements fill a range of memory exactly, in some order of the dimensions. */
bool wk_is_gapless(const wk_tensor *tensor);

#endif
