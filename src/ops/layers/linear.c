/* Linear layers, and the matrix products of each rank. */
#include "ops/forms.h"
#include "ops/layers/matmul.h"
#include "ops/math/dtypes.h"
#include "ops/pack.h"

static bool is_plain_bias(const wk_tensor *bias, int64_t columns) {
    return bias->rank == 1 && bias->sizes[0] == columns;
}

WK_OP(linear, "aten::linear(Tensor input, Tensor weight, Tensor? bias=None) -> Tensor") {
    wk_tensor *input = wk_as_tensor(arg[0]), *weight = wk_as_tensor(arg[1]), *result;
    wk_tensor *bias = wk_optional_tensor(arg[2]);
    wk_linear layer = {.weight = weight};
    if (weight->rank == 1) {
        WK_CHECK(wk_matmul(cx, site, input, weight, &result));
    } else {
        if (bias && weight->rank && is_plain_bias(bias, weight->sizes[0])) layer.bias = bias;
        WK_CHECK(wk_linear_apply(cx, site, &layer, input, &result));
    }
    if (bias && !layer.bias)
        WK_CHECK(wk_add_scaled(cx, bias, wk_int(1), result, wk_int(1), &result));
    return wk_return(out, result);
}
WK_OP_OUT(linear,
          "aten::linear.out(Tensor input, Tensor weight, Tensor? bias=None, *, "
          "Tensor(a!) out) -> Tensor(a!)",
          .variant = WK_FORM_SAME_DTYPE);

/* An operator's variant: the ranks that its factors must have. */
#define RANKS(left, right) ((left) << 2 | (right))

static wick_status check_ranks(wick_ctx *cx, int ranks, const wk_tensor *left,
                               const wk_tensor *right) {
    if (!ranks) return WICK_OK;
    WK_REQUIRE(left->rank == ranks >> 2 && right->rank == (ranks & 3), WICK_ESHAPE,
               "expected factors of %d and %d dimensions, but got shapes %s and %s", ranks >> 2,
               ranks & 3, wk_shape(left).text, wk_shape(right).text);
    WK_REQUIRE(left->rank < 3 || left->sizes[0] == right->sizes[0], WICK_ESHAPE,
               "expected batches of the same size, but got shapes %s and %s", wk_shape(left).text,
               wk_shape(right).text);
    return WICK_OK;
}

static wick_status multiply(WK_OP_PARAMETERS) {
    wk_tensor *left = wk_as_tensor(arg[0]), *right = wk_as_tensor(arg[1]), *result;
    WK_CHECK(check_ranks(cx, site->op->variant, left, right));
    WK_CHECK(wk_matmul(cx, site, left, right, &result));
    return wk_return(out, result);
}

#define PRODUCT(id, factors, ranks)                                                                \
    WK_OP_AS(id, "aten::" #id "(" factors ") -> Tensor", multiply, .variant = (ranks));            \
    WK_OP_OUT(id, "aten::" #id ".out(" factors ", *, Tensor(a!) out) -> Tensor(a!)",               \
              .variant = WK_FORM_SAME_DTYPE)
PRODUCT(matmul, "Tensor self, Tensor other", 0);
PRODUCT(linalg_matmul, "Tensor self, Tensor other", 0);
PRODUCT(dot, "Tensor self, Tensor tensor", RANKS(1, 1));
PRODUCT(mv, "Tensor self, Tensor vec", RANKS(2, 1));
PRODUCT(mm, "Tensor self, Tensor mat2", RANKS(2, 2));
PRODUCT(bmm, "Tensor self, Tensor mat2", RANKS(3, 3));

static bool is_one(wick_value number) {
    return number.tag != WICK_COMPLEX && wk_to_double(number) == 1;
}

/* Those with a vector for a factor scale in their own dtype, and the others in at least float32. */
static wick_status check_scales(wick_ctx *cx, const wick_value *scales, const wk_tensor *right) {
    bool widens = right->rank > 1 && wk_dtype_is_floating(right->dtype);
    wick_dtype dtype = widens ? wk_wide_dtype(right->dtype) : right->dtype;
    for (int i = 0; i < 2; i++)
        if (!is_one(scales[i])) WK_CHECK(wk_check_number_fits(cx, scales[i], dtype));
    return WICK_OK;
}

/* The arguments are (self, left, right, beta, alpha). */
static wick_status add_product(wick_ctx *cx, wk_site *site, const wick_value *arg,
                               const wk_tensor *left, const wk_tensor *right, wick_value *out) {
    wk_tensor *addend = wk_as_tensor(arg[0]), *result;
    if (right->rank == 2 && is_plain_bias(addend, right->sizes[1]) && is_one(arg[3]) &&
        is_one(arg[4])) {
        wk_linear layer = {.weight = right, .bias = addend, .transposed = true};
        WK_CHECK(wk_linear_apply(cx, wk_is_settled(right) ? site : NULL, &layer, left, &result));
    } else {
        WK_CHECK(wk_matmul(cx, site, left, right, &result));
        if (left->numel && right->numel) WK_CHECK(check_scales(cx, arg + 3, right));
        WK_CHECK(wk_add_scaled(cx, addend, arg[3], result, arg[4], &result));
    }
    return wk_return(out, result);
}

static wick_status multiply_add(WK_OP_PARAMETERS) {
    wk_tensor *left = wk_as_tensor(arg[1]), *right = wk_as_tensor(arg[2]);
    WK_CHECK(check_ranks(cx, site->op->variant, left, right));
    return add_product(cx, site, arg, left, right, out);
}

/* The sum over the batch is one product, with the matrices side by side. */
static wick_status multiply_add_all(WK_OP_PARAMETERS) {
    wk_tensor *left = wk_as_tensor(arg[1]), *right = wk_as_tensor(arg[2]);
    WK_CHECK(check_ranks(cx, site->op->variant, left, right));
    WK_REQUIRE(left->sizes[2] == right->sizes[1], WICK_ESHAPE,
               "shapes %s and %s cannot be multiplied", wk_shape(left).text, wk_shape(right).text);
    WK_CHECK(wk_transpose(cx, left, 0, 1, &left));
    WK_CHECK(wk_flatten(cx, left, 1, 2, &left));
    WK_CHECK(wk_flatten(cx, right, 0, 1, &right));
    return add_product(cx, site, arg, left, right, out);
}

static wick_status check_scale_kind(wick_ctx *cx, wick_value scale, const char *name,
                                    wick_dtype dtype) {
    WK_REQUIRE(scale.tag == WICK_BOOL ? dtype == WICK_B8
                                      : scale.tag == WICK_INT || !wk_dtype_is_integral(dtype),
               WICK_ETYPE, "for %s tensors, %s must not be of type %s", wk_dtype_name(dtype), name,
               wk_kind_name(scale));
    return WICK_OK;
}

static wick_status add_outer_product(WK_OP_PARAMETERS) {
    wk_tensor *left = wk_as_tensor(arg[1]), *right = wk_as_tensor(arg[2]), *addend, *result;
    wick_dtype dtype;
    WK_CHECK(check_ranks(cx, site->op->variant, left, right));
    WK_CHECK(wk_result_type(cx, 3, arg, &dtype));
    WK_CHECK(wk_in_dtype(cx, wk_as_tensor(arg[0]), dtype, &addend));
    WK_CHECK(wk_in_dtype(cx, left, dtype, &left));
    WK_CHECK(wk_in_dtype(cx, right, dtype, &right));
    WK_CHECK(check_scale_kind(cx, arg[3], "beta", dtype));
    WK_CHECK(check_scale_kind(cx, arg[4], "alpha", dtype));
    WK_CHECK(check_scales(cx, arg + 3, right));
    WK_CHECK(wk_unsqueeze(cx, left, 1, &left));
    WK_CHECK(wk_unsqueeze(cx, right, 0, &right));
    WK_CHECK(wk_matmul(cx, NULL, left, right, &result));
    WK_CHECK(wk_add_scaled(cx, addend, arg[3], result, arg[4], &result));
    return wk_return(out, result);
}

#define SCALES "*, Scalar beta=1, Scalar alpha=1"
#define ADDED_PRODUCT(id, factors, function, ranks, out_rule)                                      \
    WK_OP_AS(id, "aten::" #id "(Tensor self, " factors ", " SCALES ") -> Tensor", function,        \
             .variant = (ranks));                                                                  \
    WK_OP_IN_PLACE(id, "aten::" #id "_(Tensor(a!) self, " factors ", " SCALES ") -> Tensor(a!)");  \
    WK_OP_OUT(id,                                                                                  \
              "aten::" #id ".out(Tensor self, " factors ", " SCALES                                \
              ", Tensor(a!) out) -> Tensor(a!)",                                                   \
              .variant = (out_rule))
ADDED_PRODUCT(addmv, "Tensor mat, Tensor vec", multiply_add, RANKS(2, 1), WK_FORM_SAME_DTYPE);
ADDED_PRODUCT(addmm, "Tensor mat1, Tensor mat2", multiply_add, RANKS(2, 2), WK_FORM_SAME_DTYPE);
ADDED_PRODUCT(baddbmm, "Tensor batch1, Tensor batch2", multiply_add, RANKS(3, 3),
              WK_FORM_SAME_DTYPE);
ADDED_PRODUCT(addbmm, "Tensor batch1, Tensor batch2", multiply_add_all, RANKS(3, 3),
              WK_FORM_SAME_DTYPE);
ADDED_PRODUCT(addr, "Tensor vec1, Tensor vec2", add_outer_product, RANKS(1, 1), 0);
