/* Logic on the truth of elements, and on their bits. */
#include "ops/math/loops.h"

#define TRUTH_FUNCTION(name, count, inputs, expression)                                            \
    WK_I64_TEST(name, inputs, expression)                                                          \
    WK_FLOAT_TESTS(name, inputs, expression)                                                       \
    WK_C128_TEST(name, inputs, expression)                                                         \
    static const wk_elementwise name = {count, 0, WK_PREDICATE, WK_COMMON_DTYPES,                  \
                                        WK_FOR_NUMBERS(name)}

TRUTH_FUNCTION(logical_not, 1, (x), x == 0);
TRUTH_FUNCTION(logical_and, 2, (a, b), a != 0 && b != 0);
TRUTH_FUNCTION(logical_or, 2, (a, b), a != 0 || b != 0);
TRUTH_FUNCTION(logical_xor, 2, (a, b), (a != 0) != (b != 0));
WK_ALL_FORMS(logical_not, "", logical_not);
WK_ALL_FORMS(logical_and, ", Tensor other", logical_and);
WK_ALL_FORMS(logical_or, ", Tensor other", logical_or);
WK_ALL_FORMS(logical_xor, ", Tensor other", logical_xor);

static const wk_elementwise invert_bool = {1, 0, WK_PREDICATE | WK_STRICT_OUT, WK_BOOLS,
                                           .i64 = logical_not_i64};

static wick_status choose_inversion(WK_UNUSED wick_ctx *cx, const wick_value *arg,
                                    wk_formula *formula) {
    if (wk_operand_dtype(arg[0]) == WICK_B8) formula->function = &invert_bool;
    return WICK_OK;
}
WK_I64_LOOP(invert, (x), ~x)
static const wk_elementwise invert = {
    1, 0, WK_STRICT_OUT, WK_INTEGERS, .i64 = invert_i64, .prepare = choose_inversion};
WK_ALL_FORMS(bitwise_not, "", invert);

/* __NAME__ and __iNAME__, as Python's operators are called. */
#define PYTHON_FORMS(id, name, kind, function)                                                     \
    WK_ELEMENTWISE(id, "__" name "__." kind, "Tensor self, " kind " other", function);             \
    WK_ELEMENTWISE_IN_PLACE(id, "__i" name "__." kind, ", " kind " other", function)

#define BIT_FUNCTION(name, python_name, accepted, expression)                                      \
    WK_I64_LOOP(name, (a, b), expression)                                                          \
    static const wk_elementwise name = {2, .dtypes = (accepted), .i64 = name##_i64};               \
    PYTHON_FORMS(name##_operator, python_name, "Tensor", name);                                    \
    PYTHON_FORMS(name##_scalar_operator, python_name, "Scalar", name)

#define BITWISE(name, python_name, operator)                                                       \
    BIT_FUNCTION(name, python_name, WK_BOOLS | WK_INTEGERS | WK_LONG_UNSIGNED, a operator b);      \
    WK_BINARY_FORMS(name, ".Tensor_out", name);                                                    \
    WK_NUMBER_FIRST_FORMS(name, name)

BITWISE(bitwise_and, "and", &);
BITWISE(bitwise_or, "or", |);
BITWISE(bitwise_xor, "xor", ^);

#define SHIFT(name, python_name, expression)                                                       \
    BIT_FUNCTION(name, python_name, WK_INTEGERS, expression);                                      \
    WK_FORMS(name##_tensor, name, ".Tensor", ".Tensor_out", ", Tensor other", ", *", name);        \
    WK_FORMS(name##_scalar, name, ".Tensor_Scalar", ".Tensor_Scalar_out", ", Scalar other", ", *", \
             name);                                                                                \
    WK_NUMBER_FIRST_FORMS(name, name)

/* A distance that is negative or too large shifts every bit out. */
SHIFT(bitwise_left_shift, "lshift", (uint64_t)b < 64 ? (uint64_t)a << b : 0);
SHIFT(bitwise_right_shift, "rshift", a >> ((uint64_t)b < 64 ? b : 63));
