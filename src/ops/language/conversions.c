/* int(), float(), bool() and complex() of numbers, strings and tensors, and numbers as tensors. */
#include "base/platform.h"
#include "ops/language/language.h"

wick_status wk_whole_part(wick_ctx *cx, double number, wick_value *out) {
    if (wk_fits_int64(number)) return wk_return_value(out, wk_int((int64_t)number));
    char digits[32];
    wk_format_double(digits, sizeof digits, 'g', 6, number);
    return wk_errorf(cx, WICK_EVALUE, "cannot convert float %s to a 64-bit integer", digits);
}

static wick_status read_real(wick_ctx *cx, wick_value value, wick_value *out) {
    WK_CHECK(wk_read_number(cx, value, out));
    WK_REQUIRE(out->tag != WICK_COMPLEX || wk_as_complex(*out)->imaginary == 0, WICK_EVALUE,
               WK_NOT_FOR_COMPLEX);
    return WICK_OK;
}

static wick_status to_bool(WK_OP_PARAMETERS) {
    wick_value number;
    if (arg[0].tag == WICK_TENSOR) {
        int64_t count = wk_as_tensor(arg[0])->numel;
        WK_REQUIRE(count == 1, WICK_ESHAPE,
                   "the truth of a tensor with %" PRId64 " elements is ambiguous", count);
    }
    WK_CHECK(wk_read_number(cx, arg[0], &number));
    return wk_return_value(out, wk_bool(wk_number_as_complex(number) != 0));
}

static wick_status to_int(WK_OP_PARAMETERS) {
    wick_value number;
    WK_CHECK(read_real(cx, arg[0], &number));
    if (wk_is_whole(number)) return wk_return_value(out, wk_int(number.as.i));
    return wk_whole_part(cx, wk_to_double(number), out);
}

static wick_status to_float(WK_OP_PARAMETERS) {
    wick_value number;
    WK_CHECK(read_real(cx, arg[0], &number));
    return wk_return_value(out, wk_float(wk_to_double(number)));
}

static wick_status to_complex(WK_OP_PARAMETERS) {
    wick_value number;
    WK_CHECK(wk_read_number(cx, arg[0], &number));
    return wk_return_complex(cx, out, wk_number_as_complex(number));
}

static wick_status complex_from_parts(WK_OP_PARAMETERS) {
    wick_value real, imaginary;
    WK_CHECK(read_real(cx, arg[0], &real));
    WK_CHECK(read_real(cx, arg[1], &imaginary));
    return wk_complex_new(cx, wk_to_double(real), wk_to_double(imaginary), out);
}

/* The spaces that C's number readers skip. */
static size_t leading_spaces(const wk_string *string) {
    size_t at = 0;
    while (string->bytes[at] == ' ' || (string->bytes[at] >= '\t' && string->bytes[at] <= '\r'))
        at++;
    return at;
}

WK_OP_AS(convert_bool_tensor, "aten::Bool.Tensor(Tensor a) -> bool", to_bool);
WK_OP_AS(convert_bool_int, "aten::Bool.int(int a) -> bool", to_bool);
WK_OP_AS(convert_bool_float, "aten::Bool.float(float a) -> bool", to_bool);

WK_OP_AS(convert_int_tensor, "aten::Int.Tensor(Tensor a) -> int", to_int);
WK_OP_AS(convert_int_bool, "aten::Int.bool(bool a) -> int", to_int);

/* What doesn't fit gives the least int, as PyTorch does on x86. */
WK_OP(convert_int_float, "aten::Int.float(float a) -> int") {
    double number = arg[0].as.f;
    return wk_return_value(out, wk_int(wk_fits_int64(number) ? (int64_t)number : INT64_MIN));
}

WK_OP_AS(convert_int_scalar, "aten::Int.Scalar(Scalar a) -> int", to_int);

WK_OP(convert_int_string, "aten::Int.str(str a) -> int") {
    const wk_string *string = wk_as_string(arg[0]);
    size_t at = leading_spaces(string);
    int sign = string->bytes[at] == '-' ? -1 : 1;
    at += sign < 0 || string->bytes[at] == '+';
    size_t first_digit = at;
    int64_t number = 0;
    for (; string->bytes[at] >= '0' && string->bytes[at] <= '9'; at++)
        WK_REQUIRE(wk_checked_mul(number, 10, &number) &&
                       wk_checked_add(number, sign * (string->bytes[at] - '0'), &number),
                   WICK_EVALUE, "'%.200s' does not fit in a 64-bit integer", string->bytes);
    WK_REQUIRE(at > first_digit && at == string->length, WICK_EVALUE,
               "invalid literal for int() with base 10: '%.200s'", string->bytes);
    return wk_return_value(out, wk_int(number));
}

WK_OP_AS(convert_float_tensor, "aten::Float.Tensor(Tensor a) -> float", to_float);
WK_OP_AS(convert_float_int, "aten::Float.int(int a) -> float", to_float);
WK_OP_AS(convert_float_bool, "aten::Float.bool(bool a) -> float", to_float);

WK_OP(convert_float_scalar, "aten::Float.Scalar(Scalar a) -> float") {
    return wk_return_value(out, wk_float(wk_to_double(arg[0])));
}

WK_OP(convert_float_string, "aten::Float.str(str a) -> float") {
    const wk_string *string = wk_as_string(arg[0]);
    double number;
    size_t taken = wk_parse_double(string->bytes, string->length, &number);
    WK_REQUIRE(taken > 0 && taken == string->length, WICK_EVALUE,
               "could not convert string to float: '%.200s'", string->bytes);
    return wk_return_value(out, wk_float(number));
}

WK_OP_AS(convert_complex_scalar, "aten::Complex.Scalar(Scalar a) -> complex", to_complex);
WK_OP_AS(convert_complex_tensors, "aten::Complex.Tensor_Tensor(Tensor a, Tensor b) -> complex",
         complex_from_parts);

#define COMPLEX_OP(id, x, y)                                                                       \
    WK_OP_AS(convert_complex_##id, "aten::Complex." x "_" y "(" x " x, " y " y) -> complex",       \
             complex_from_parts)
#define COMPLEX_OPS(type)                                                                          \
    COMPLEX_OP(type##_bool, #type, "bool");                                                        \
    COMPLEX_OP(type##_int, #type, "int");                                                          \
    COMPLEX_OP(type##_float, #type, "float");                                                      \
    COMPLEX_OP(type##_tensor, #type, "Tensor");                                                    \
    COMPLEX_OP(tensor_##type, "Tensor", #type)
COMPLEX_OPS(bool);
COMPLEX_OPS(int);
COMPLEX_OPS(float);

/* A tensor where a number is wanted. The variant is the number's kind, or None for any. */
static wick_status convert_implicitly(WK_OP_PARAMETERS) {
    const wk_tensor *tensor = wk_as_tensor(arg[0]);
    WK_REQUIRE(tensor->rank == 0, WICK_ESHAPE,
               "only a tensor with no dimensions can stand for a number, not one of sizes %s",
               wk_shape(tensor).text);
    switch (site->op->variant) {
    case WICK_INT:
        WK_REQUIRE(wk_dtype_category(tensor->dtype) == WK_INTEGRAL, WICK_ETYPE,
                   "a %s tensor cannot stand for an int", wk_dtype_name(tensor->dtype));
        return to_int(cx, site, arg, out);
    case WICK_FLOAT: return to_float(cx, site, arg, out);
    case WICK_COMPLEX: return to_complex(cx, site, arg, out);
    default: return wk_item(cx, tensor, out);
    }
}
WK_OP_AS(implicit_int, "aten::IntImplicit(Tensor a) -> int", convert_implicitly,
         .variant = WICK_INT);
WK_OP_AS(implicit_float, "aten::FloatImplicit(Tensor a) -> float", convert_implicitly,
         .variant = WICK_FLOAT);
WK_OP_AS(implicit_complex, "aten::ComplexImplicit(Tensor a) -> complex", convert_implicitly,
         .variant = WICK_COMPLEX);
WK_OP_AS(implicit_scalar, "aten::ScalarImplicit(Tensor a) -> Scalar", convert_implicitly);

static wick_status to_tensor(WK_OP_PARAMETERS) {
    wk_tensor *tensor;
    WK_CHECK(wk_scalar_tensor(cx, wk_number_dtype(arg[0]), arg[0], &tensor));
    return wk_return(out, tensor);
}
WK_OP_AS(convert_tensor_scalar, "prim::NumToTensor.Scalar(Scalar a) -> Tensor", to_tensor);
WK_OP_AS(convert_tensor_bool, "prim::NumToTensor.bool(bool a) -> Tensor", to_tensor);

/* The variant is the bits in a digit, and the data is the prefix. */
static wick_status to_digits(WK_OP_PARAMETERS) {
    char digits[64], *end = digits + sizeof digits, *first = end;
    uint64_t rest = wk_magnitude(arg[0].as.i);
    do {
        *--first = "0123456789abcdef"[rest & ((1u << site->op->variant) - 1)];
        rest >>= site->op->variant;
    } while (rest != 0);
    wk_text text = {0};
    wk_text_printf(cx, &text, "%s%s%.*s", arg[0].as.i < 0 ? "-" : "", (const char *)site->op->data,
                   (int)(end - first), first);
    return wk_string_from_text(cx, &text, out);
}
WK_OP_AS(convert_bin, "aten::bin(int i) -> str", to_digits, .variant = 1, .data = "0b");
WK_OP_AS(convert_oct, "aten::oct(int i) -> str", to_digits, .variant = 3, .data = "0o");
WK_OP_AS(convert_hex, "aten::hex(int i) -> str", to_digits, .variant = 4, .data = "0x");

/* Strings are bytes, so only the low byte counts. */
WK_OP(convert_chr, "aten::chr(int i) -> str") {
    WK_REQUIRE(arg[0].as.i >= 0 && arg[0].as.i < 0x110000, WICK_EVALUE,
               "chr() arg not in range(0x110000), found %" PRId64, arg[0].as.i);
    char byte = (char)(arg[0].as.i & 0xff);
    return wk_string_new(cx, &byte, 1, out);
}

WK_OP(convert_ord, "aten::ord(str string) -> int") {
    const wk_string *string = wk_as_string(arg[0]);
    WK_REQUIRE(string->length == 1, WICK_EVALUE, "string for ord() must be 1 character, found %zu",
               string->length);
    return wk_return_value(out, wk_int((unsigned char)string->bytes[0]));
}
