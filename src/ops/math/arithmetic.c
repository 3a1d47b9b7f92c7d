/* Sums, differences, products and powers of elements. */
#include "ops/math/loops.h"
#include "ops/math/math.h"

enum { ADDABLE = WK_COMMON_DTYPES | WK_COMPLEX_HALF };

/* ---- add, sub and rsub ---- */

WK_I64_LOOP(add, (a, b), wk_wrapping_add(a, b))
WK_BINARY_KERNEL(add)
WK_F64_LOOP(add, (a, b), a + b)
WK_C128_LOOP(add, (a, b), a + b)
const wk_elementwise wk_fn_add = {2, .dtypes = ADDABLE, WK_FOR_NUMBERS(add)};

WK_I64_LOOP(sub, (a, b), wk_wrapping_sub(a, b))
WK_BINARY_KERNEL(sub)
WK_F64_LOOP(sub, (a, b), a - b)
WK_C128_LOOP(sub, (a, b), a - b)
const wk_elementwise wk_fn_sub = {2, .dtypes = ADDABLE & ~WK_BOOLS, WK_FOR_NUMBERS(sub)};

WK_I64_LOOP(add_scaled, (a, b, alpha), wk_wrapping_add(a, wk_wrapping_mul(alpha, b)))
WK_FLOAT_LOOPS(add_scaled, (a, b, alpha), a + (double)alpha * b)
WK_C128_LOOP(add_scaled, (a, b, alpha), a + wk_complex_product(alpha, b))
static const wk_elementwise add_scaled = {2, 1, .dtypes = ADDABLE, WK_FOR_NUMBERS(add_scaled)};

static bool is_one(wick_value number) { return wk_identical(number, wk_int(1)); }

static wick_status scale_by(wick_ctx *cx, wick_value alpha, wk_formula *formula) {
    wick_dtype dtype, own = wk_operand_dtype(alpha);
    WK_CHECK(wk_result_type(cx, 2, formula->input, &dtype));
    bool suits = own == WICK_B8 ? dtype == WICK_B8 : own == WICK_I64 || wk_can_cast(own, dtype);
    WK_REQUIRE(suits, WICK_ETYPE, "alpha can't be a %s when the result is %s", wk_kind_name(alpha),
               wk_dtype_name(dtype));
    if (wk_dtype_is_floating(dtype)) WK_CHECK(wk_check_number_fits(cx, alpha, dtype));
    formula->function = &add_scaled;
    formula->input[2] = alpha;
    return WICK_OK;
}

static wick_status prepare_add(wick_ctx *cx, const wick_value *arg, wk_formula *formula) {
    formula->function = &wk_fn_add;
    return is_one(arg[2]) ? WICK_OK : scale_by(cx, arg[2], formula);
}

static wick_status negate(wick_ctx *cx, wick_value *number) {
    if (number->tag == WICK_COMPLEX) {
        const wk_complex *parts = wk_as_complex(*number);
        WK_CHECK(wk_complex_new(cx, -parts->real, -parts->imaginary, number));
        return wk_temporary(cx, *number);
    }
    *number = number->tag == WICK_FLOAT ? wk_float(-number->as.f)
                                        : wk_int(wk_wrapping_sub(0, number->as.i));
    return WICK_OK;
}

wick_status wk_check_subtraction(wick_ctx *cx, wick_value a, wick_value b) {
    WK_REQUIRE(wk_operand_dtype(a) != WICK_B8 && wk_operand_dtype(b) != WICK_B8, WICK_ETYPE,
               "bools can't be subtracted; use logical_xor or logical_not");
    return WICK_OK;
}

static wick_status prepare_sub(wick_ctx *cx, const wick_value *arg, wk_formula *formula) {
    WK_CHECK(wk_check_subtraction(cx, arg[0], arg[1]));
    formula->function = &wk_fn_sub;
    if (is_one(arg[2])) return WICK_OK;
    WK_CHECK(scale_by(cx, arg[2], formula));
    return negate(cx, &formula->input[2]);
}

static wick_status prepare_rsub(wick_ctx *cx, const wick_value *arg, wk_formula *formula) {
    formula->input[0] = arg[1];
    formula->input[1] = arg[0];
    return prepare_sub(cx, arg, formula);
}

static const wk_elementwise add = {2, .prepare = prepare_add}, sub = {2, .prepare = prepare_sub},
                            rsub = {2, .prepare = prepare_rsub};

#define TENSOR_AND_ALPHA ", Tensor other, *, Scalar alpha=1"
#define SCALAR_AND_ALPHA ", Scalar other, Scalar alpha=1"
#define FORMS_WITH_ALPHA(name, function)                                                           \
    WK_FORMS(name##_tensor, name, ".Tensor", ".out", TENSOR_AND_ALPHA, "", function);              \
    WK_COPYING_FORMS(name##_scalar, name, ".Scalar", ".Scalar_out", SCALAR_AND_ALPHA, ", *",       \
                     function)

FORMS_WITH_ALPHA(add, add);
FORMS_WITH_ALPHA(sub, sub);
WK_FORMS(subtract_tensor, subtract, ".Tensor", ".out", TENSOR_AND_ALPHA, "", sub);
WK_FORMS_WITHOUT_OUT(subtract_scalar, subtract, ".Scalar", SCALAR_AND_ALPHA, sub);
WK_ELEMENTWISE(rsub_tensor, "rsub.Tensor", "Tensor self" TENSOR_AND_ALPHA, rsub);
WK_ELEMENTWISE(rsub_scalar, "rsub.Scalar", "Tensor self" SCALAR_AND_ALPHA, rsub);

static void add_relu_f32(wk_run *run) {
    if (wk_f32_input(run, 2) == 1)
        add_f32(run);
    else
        add_scaled_f32(run);
    wk_relu_f32[run->isa](run->result, run->result, run->count);
}
WK_I64_LOOP(add_relu, (a, b, alpha), WK_MAX(wk_wrapping_add(a, wk_wrapping_mul(alpha, b)), 0))
WK_F64_LOOP(add_relu, (a, b, alpha), wk_larger(a + alpha * b, 0))
static const wk_elementwise add_relu = {
    2, 1, .dtypes = WK_FULL_FLOATS | 1 << WICK_I32 | 1 << WICK_I64, WK_FOR_REALS(add_relu)};
WK_FORMS_WITHOUT_OUT(add_relu, _add_relu, ".Tensor", TENSOR_AND_ALPHA, add_relu);
WK_FORMS_WITHOUT_OUT(add_relu_scalar, _add_relu, ".Scalar", SCALAR_AND_ALPHA, add_relu);

/* ---- mul, addcmul and lerp ---- */

WK_I64_LOOP(mul, (a, b), wk_wrapping_mul(a, b))
WK_BINARY_KERNEL(mul)
WK_F64_LOOP(mul, (a, b), (a * b))
WK_C128_LOOP(mul, (a, b), wk_complex_product(a, b))
const wk_elementwise wk_fn_mul = {2, 0, WK_WIDE_SCALAR, WK_PLAIN_DTYPES, WK_FOR_NUMBERS(mul)};

WK_ARITHMETIC_FORMS(mul, wk_fn_mul);
WK_FORMS(multiply_tensor, multiply, ".Tensor", ".out", ", Tensor other", ", *", wk_fn_mul);
WK_FORMS_WITHOUT_OUT(multiply_scalar, multiply, ".Scalar", ", Scalar other", wk_fn_mul);

#define TWO_TENSORS_AND_VALUE ", Tensor tensor1, Tensor tensor2, *, Scalar value=1"

WK_I64_LOOP(addcmul, (x, a, b, value),
            wk_wrapping_add(x, wk_wrapping_mul(wk_wrapping_mul(value, a), b)))
WK_FLOAT_LOOPS(addcmul, (x, a, b, value), x + value * a * b)
WK_C128_LOOP(addcmul, (x, a, b, value), x + wk_complex_product(wk_complex_product(value, a), b))
static const wk_elementwise addcmul = {3, 1, .dtypes = WK_NUMBERS, WK_FOR_NUMBERS(addcmul)};
WK_FORMS(addcmul, addcmul, "", ".out", TWO_TENSORS_AND_VALUE, "", addcmul);

static wick_status prepare_addcdiv(wick_ctx *cx, const wick_value *arg,
                                   WK_UNUSED wk_formula *formula) {
    WK_REQUIRE(!wk_dtype_is_integral(wk_operand_dtype(arg[1])) ||
                   !wk_dtype_is_integral(wk_operand_dtype(arg[2])),
               WICK_ETYPE, "it doesn't divide integers; convert one of them to a float");
    return WICK_OK;
}
WK_FLOAT_LOOPS(addcdiv, (x, a, b, value), x + value * a / b)
WK_C128_LOOP(addcdiv, (x, a, b, value), x + value * a / b)
static const wk_elementwise addcdiv = {3, 1, .dtypes = WK_INEXACT, WK_FOR_INEXACT(addcdiv),
                                       .prepare = prepare_addcdiv};
WK_FORMS(addcdiv, addcdiv, "", ".out", TWO_TENSORS_AND_VALUE, "", addcdiv);

/* Starting from the nearer end makes both ends exact. */
WK_FLOAT_LOOPS(lerp, (start, end, weight),
               MATH(fabs)(weight) < 0.5f ? start + weight * (end - start)
                                         : end - (end - start) * (1 - weight))
WK_C128_LOOP(lerp, (start, end, weight), start + weight * (end - start))
static const wk_elementwise lerp_by_number = {2, 1, .dtypes = WK_INEXACT, WK_FOR_INEXACT(lerp)};

static wick_status prepare_lerp(wick_ctx *cx, const wick_value *arg, wk_formula *formula) {
    wick_dtype dtype = wk_operand_dtype(arg[0]);
    WK_CHECK(wk_expect_dtype(cx, wk_as_tensor(arg[1]), "end", dtype));
    if (arg[2].tag != WICK_TENSOR)
        formula->function = &lerp_by_number;
    else if (wk_as_tensor(arg[2])->rank > 0)
        return wk_expect_dtype(cx, wk_as_tensor(arg[2]), "weight", dtype);
    return WICK_OK;
}
static const wk_elementwise lerp = {3, .dtypes = WK_INEXACT, WK_FOR_INEXACT(lerp),
                                    .prepare = prepare_lerp};
WK_FORMS(lerp_scalar, lerp, ".Scalar", ".Scalar_out", ", Tensor end, Scalar weight", ", *", lerp);
WK_COPYING_FORMS(lerp_tensor, lerp, ".Tensor", ".Tensor_out", ", Tensor end, Tensor weight", ", *",
                 lerp);

/* ---- pow ---- */

static int64_t integer_power(int64_t base, int64_t exponent) {
    if (exponent < 0 && base != 1 && base != -1) return 0;
    int64_t power = 1;
    for (uint64_t bits = (uint64_t)exponent; bits; bits >>= 1) {
        if (bits & 1) power = wk_wrapping_mul(power, base);
        base = wk_wrapping_mul(base, base);
    }
    return power;
}

WK_I64_LOOP(pow, (base, exponent), integer_power(base, exponent))
WK_FLOAT_LOOPS(pow, (base, exponent), MATH(pow)(base, exponent))
WK_C128_LOOP(pow, (base, exponent), exponent == 0 ? 1 : cpow(base, exponent))
const wk_elementwise wk_fn_pow = {2, .dtypes = WK_NUMBERS, WK_FOR_NUMBERS(pow)};

/* The usual exponents, of dense floats. False for any other. */
static bool raise_by_kernels(const float *x, float exponent, float *y, size_t n, wk_isa isa) {
    static const float one = 1;
    if (exponent == 2 || exponent == -2)
        wk_mul_f32[isa](x, 1, x, 1, y, n);
    else if (exponent == 0.5f)
        wk_sqrt_f32[isa](x, y, n);
    else if (exponent == -0.5f)
        wk_rsqrt_f32[isa](x, y, n);
    else if (exponent == 3)
        wk_cube_f32[isa](x, y, n);
    else if (exponent != -1)
        return false;
    if (exponent <= -1) wk_div_f32[isa](&one, 0, exponent == -1 ? x : y, 1, y, n);
    return true;
}

static void raise_f32(wk_run *run) {
    if (!run->step[0] ||
        !raise_by_kernels(run->input[0], wk_f32_input(run, 1), run->result, run->count, run->isa))
        pow_f32(run);
}
WK_F64_LOOP(raise, (x, exponent),
            exponent == 2      ? x * x
            : exponent == 0.5  ? sqrt(x)
            : exponent == -0.5 ? 1 / sqrt(x)
                               : pow(x, exponent))
WK_C128_LOOP(raise, (x, exponent),
             exponent == 0   ? 1
             : exponent == 1 ? x
             : exponent == 2 ? wk_complex_product(x, x)
                             : cpow(x, exponent))

static wick_status prepare_raise(wick_ctx *cx, const wick_value *arg, wk_formula *formula) {
    /* PyTorch takes no square roots of float16, which shows for -0 and -infinity. */
    if (wk_operand_dtype(arg[0]) == WICK_F16 && arg[1].tag == WICK_FLOAT &&
        fabs(arg[1].as.f) == 0.5)
        formula->function = &wk_fn_pow;
    WK_REQUIRE(arg[1].tag != WICK_INT || arg[1].as.i >= 0 ||
                   !wk_dtype_is_integral(wk_operand_dtype(arg[0])),
               WICK_EVALUE, "integers to negative integer powers are not allowed");
    return WICK_OK;
}

/* To the power of a number. */
static const wk_elementwise raise = {2,
                                     0,
                                     WK_CHECKS_NUMBERS,
                                     WK_COMMON_DTYPES,
                                     .i64 = pow_i64,
                                     WK_FOR_INEXACT(raise),
                                     .prepare = prepare_raise};

static wick_status prepare_square(WK_UNUSED wick_ctx *cx, WK_UNUSED const wick_value *arg,
                                  wk_formula *formula) {
    formula->function = &raise;
    formula->input[1] = wk_int(2);
    return WICK_OK;
}
static const wk_elementwise square = {1, .prepare = prepare_square};

#define POWER_FORMS(id, overload, arguments, function)                                             \
    WK_ELEMENTWISE(id, "pow." overload, arguments, function);                                      \
    WK_ELEMENTWISE_OUT(id, "pow." overload "_out", arguments ", *", function)

POWER_FORMS(pow_tensor, "Tensor_Tensor", "Tensor self, Tensor exponent", wk_fn_pow);
POWER_FORMS(pow_scalar, "Tensor_Scalar", "Tensor self, Scalar exponent", raise);
WK_ELEMENTWISE_ROW_MAJOR(pow_of_scalar, "pow.Scalar", "Scalar self, Tensor exponent", wk_fn_pow);
WK_OP_OUT(pow_of_scalar,
          "aten::pow.Scalar_out(Scalar self, Tensor exponent, *, Tensor(a!) out) -> Tensor(a!)");
WK_ELEMENTWISE_IN_PLACE(pow_tensor, "pow_.Tensor", ", Tensor exponent", wk_fn_pow);
WK_ELEMENTWISE_IN_PLACE(pow_scalar, "pow_.Scalar", ", Scalar exponent", raise);
WK_ALL_FORMS(square, "", square);

static wick_status widen_operands(wick_ctx *cx, const wick_value *arg, wk_formula *formula) {
    formula->function = arg[1].tag == WICK_TENSOR ? &wk_fn_pow : &raise;
    for (int i = 0; i < 2; i++) {
        if (arg[i].tag != WICK_TENSOR) continue;
        wk_tensor *wide = wk_as_tensor(arg[i]);
        WK_CHECK(wk_expect_one_of(cx, wide->dtype, WK_PLAIN_DTYPES));
        wick_dtype dtype = wk_dtype_is_complex(wide->dtype) ? WICK_C128 : WICK_F64;
        WK_CHECK(wk_clone_tensor(cx, wide, dtype, WK_PRESERVE_FORMAT, &wide));
        formula->input[i] = wk_value_of(wide);
    }
    return WICK_OK;
}
static const wk_elementwise float_power = {2, .prepare = widen_operands};
WK_ELEMENTWISE(float_power_tensor, "float_power.Tensor_Tensor", "Tensor self, Tensor exponent",
               float_power);
WK_ELEMENTWISE(float_power_scalar, "float_power.Tensor_Scalar", "Tensor self, Scalar exponent",
               float_power);
WK_ELEMENTWISE_ROW_MAJOR(float_power_of_scalar, "float_power.Scalar",
                         "Scalar self, Tensor exponent", float_power);
