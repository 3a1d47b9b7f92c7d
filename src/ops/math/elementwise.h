/* Elementwise operators. A wk_function says what to compute, with a loop for each wide dtype; this
 * engine adds broadcasting, promotion, the narrow dtypes, result strides and every form. */
#ifndef WK_OPS_MATH_ELEMENTWISE_H
#define WK_OPS_MATH_ELEMENTWISE_H

#include "ops/math/dtypes.h"
#include "ops/tensor/support.h"

enum { WK_MAX_OPERANDS = 3, WK_MAX_INPUTS = 5 };

/* What a loop works on: the operands and then the parameters, all of its wide dtype. */
typedef struct wk_run {
    void *result;
    size_t count;
    const void *input[WK_MAX_INPUTS];
    size_t step[WK_MAX_INPUTS]; /* 1, or 0 for a single number; 1 for a function's only operand */
    wk_isa isa;
    bool divided_by_zero; /* the loop's to set */
} wk_run;

typedef void wk_loop(wk_run *run);

/* One use of a function. Operands are tensors or numbers, and parameters are numbers. */
typedef struct wk_formula {
    const struct wk_elementwise *function;
    wick_value input[WK_MAX_INPUTS];
} wk_formula;

enum {
    WK_TO_FLOAT = 1,        /* bools and integers are promoted to float32 */
    WK_PREDICATE = 2,       /* the loops write bools */
    WK_REAL_RESULT = 4,     /* a complex dtype gives the dtype of its parts */
    WK_MASK_FIRST = 8,      /* the first operand is a bool tensor, and stays one for the loops */
    WK_STRICT_OUT = 16,     /* `out` must have the very dtype of the result */
    WK_CHECKS_NUMBERS = 32, /* a number that is an operand must fit the promoted dtype */
    WK_WIDE_SCALAR = 64,    /* a single second operand is not rounded to a 16-bit float first */
    WK_COMPLEX_RESULT = 128 /* real operands give a complex result, by the complex loop */
};

typedef struct wk_elementwise {
    uint8_t operands, parameters;
    uint8_t flags;
    uint32_t dtypes;                 /* that the operands may be promoted to */
    wk_loop *i64, *f32, *f64, *c128; /* without f32, float32 goes through f64 */
    /* If not NULL, it checks the operator's arguments and may change the formula, which starts as
     * this function of the first ones. */
    wick_status (*prepare)(wick_ctx *cx, const wick_value *arg, wk_formula *formula);
    /* The grid of its result for a quantized tensor: the input's, or one that covers its range. */
    enum { WK_NO_GRID, WK_SAME_GRID, WK_GRID_FROM_0_TO_1, WK_GRID_FROM_MINUS_1_TO_1 } grid;
} wk_elementwise;

/* Into a new temporary. It doesn't call `prepare`. */
wick_status wk_evaluate(wick_ctx *cx, const wk_formula *formula, wk_tensor **out);
/* WK_APPLY(cx, &result, wk_fn_add, wk_value_of(tensor), wk_float(1)) */
#define WK_APPLY(cx, out, function, ...)                                                           \
    wk_evaluate(cx, &(wk_formula){&(function), {__VA_ARGS__}}, out)

/* The dtype of a tensor, or the one that a number stands for. */
static inline wick_dtype wk_operand_dtype(wick_value operand) {
    return operand.tag == WICK_TENSOR ? wk_as_tensor(operand)->dtype : wk_number_dtype(operand);
}

/* ---- Declaring operators. Schemas are given in pieces, without "aten::" ---- */

wk_op_fn wk_elementwise_new, wk_elementwise_row_major, wk_elementwise_in_place, wk_elementwise_out;

#define WK_ELEMENTWISE(id, name, arguments, function)                                              \
    WK_OP_AS(id, "aten::" name "(" arguments ") -> Tensor", wk_elementwise_new, .data = &(function))
/* For the few whose result is row-major, whatever the operands are. */
#define WK_ELEMENTWISE_ROW_MAJOR(id, name, arguments, function)                                    \
    WK_OP_AS(id, "aten::" name "(" arguments ") -> Tensor", wk_elementwise_row_major,              \
             .data = &(function))
/* `rest` are the arguments after self, each with a comma in front. */
#define WK_ELEMENTWISE_IN_PLACE(id, name, rest, function)                                          \
    WK_OP_AS(id##_in_place, "aten::" name "(Tensor(a!) self" rest ") -> Tensor(a!)",               \
             wk_elementwise_in_place, .data = &(function))
/* `arguments` include the `*`. */
#define WK_ELEMENTWISE_OUT(id, name, arguments, function)                                          \
    WK_OP_AS(id##_out, "aten::" name "(" arguments ", Tensor(a!) out) -> Tensor(a!)",              \
             wk_elementwise_out, .data = &(function))

/* NAME.OVERLOAD and NAME_.OVERLOAD */
#define WK_FORMS_WITHOUT_OUT(id, name, overload, rest, function)                                   \
    WK_ELEMENTWISE(id, #name overload, "Tensor self" rest, function);                              \
    WK_ELEMENTWISE_IN_PLACE(id, #name "_" overload, rest, function)
/* Those, and NAME.OUT_OVERLOAD. `star` is ", *" unless `rest` has one. */
#define WK_FORMS(id, name, overload, out_overload, rest, star, function)                           \
    WK_FORMS_WITHOUT_OUT(id, name, overload, rest, function);                                      \
    WK_ELEMENTWISE_OUT(id, #name out_overload, "Tensor self" rest star, function)
/* The same, where PyTorch copies the result to an `out` of its very dtype. */
#define WK_COPYING_FORMS(id, name, overload, out_overload, rest, star, function)                   \
    WK_FORMS_WITHOUT_OUT(id, name, overload, rest, function);                                      \
    WK_EXACT_OUT(id, #name out_overload, "Tensor self" rest star)
/* NAME, NAME_ and NAME.out */
#define WK_ALL_FORMS(name, rest, function) WK_FORMS(name, name, "", ".out", rest, ", *", function)
/* NAME and NAME.out */
#define WK_FORMS_WITH_OUT(name, rest, function)                                                    \
    WK_ELEMENTWISE(name, #name, "Tensor self" rest, function);                                     \
    WK_ELEMENTWISE_OUT(name, #name ".out", "Tensor self" rest ", *", function)
/* NAME.Tensor and NAME.Scalar, in all forms. */
#define WK_BINARY_FORMS(name, tensor_out_overload, function)                                       \
    WK_FORMS(name##_tensor, name, ".Tensor", tensor_out_overload, ", Tensor other", ", *",         \
             function);                                                                            \
    WK_FORMS(name##_scalar, name, ".Scalar", ".Scalar_out", ", Scalar other", ", *", function)
/* The same for the basic arithmetic, whose Scalar forms copy. */
#define WK_ARITHMETIC_FORMS(name, function)                                                        \
    WK_FORMS(name##_tensor, name, ".Tensor", ".out", ", Tensor other", ", *", function);           \
    WK_COPYING_FORMS(name##_scalar, name, ".Scalar", ".Scalar_out", ", Scalar other", ", *",       \
                     function)
/* NAME.Scalar_Tensor and its out= form. */
#define WK_NUMBER_FIRST_FORMS(name, function)                                                      \
    WK_ELEMENTWISE(name##_of_scalar, #name ".Scalar_Tensor", "Scalar self, Tensor other",          \
                   function);                                                                      \
    WK_EXACT_OUT(name##_of_scalar, #name ".Scalar_Tensor_out", "Scalar self, Tensor other, *")

#endif
