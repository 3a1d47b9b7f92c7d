#include "import/export/arithmetic.h"

#include <stdio.h>

#include "import/export/fields.h"

wick_status wk_emit_conversion(wk_builder *builder, wk_var *number, wk_type_kind to, wk_var **out) {
    static const char *const operators[WK_TYPE_TENSOR + 1][WK_TYPE_FLOAT + 1] = {
        [WK_TYPE_BOOL] = {[WK_TYPE_INT] = "aten::Int.bool", [WK_TYPE_FLOAT] = "aten::Float.bool"},
        [WK_TYPE_INT] = {[WK_TYPE_BOOL] = "aten::Bool.int", [WK_TYPE_FLOAT] = "aten::Float.int"},
        [WK_TYPE_FLOAT] = {[WK_TYPE_BOOL] = "aten::Bool.float", [WK_TYPE_INT] = "aten::Int.float"},
        [WK_TYPE_TENSOR] = {[WK_TYPE_BOOL] = "aten::Bool.Tensor"}};
    wk_type_kind from = number->type->kind;
    const char *name = from <= WK_TYPE_TENSOR && to <= WK_TYPE_FLOAT ? operators[from][to] : NULL;
    *out = number;
    return name ? wk_emit_named(builder, name, 1, &number, out) : WICK_OK;
}

/* What the operands are converted to, which also names the overload. */
typedef enum operand_rule { WIDEST, WIDEST_OR_BOOL, FLOATS } operand_rule;

typedef struct function_rule {
    const char *name, *operator_name;
    size_t count;
    operand_rule operands;
} function_rule;

static const function_rule functions[] = {{"add", "aten::add", 2},
                                          {"sub", "aten::sub", 2},
                                          {"mul", "aten::mul", 2},
                                          {"floordiv", "aten::floordiv", 2},
                                          {"mod", "aten::remainder", 2},
                                          {"truediv", "aten::div", 2, FLOATS},
                                          {"pow", "aten::pow", 2},
                                          {"neg", "aten::neg", 1},
                                          {"abs", "prim::abs", 1},
                                          {"max", "prim::max", 2},
                                          {"min", "prim::min", 2},
                                          {"eq", "aten::eq", 2},
                                          {"ne", "aten::ne", 2},
                                          {"lt", "aten::lt", 2},
                                          {"le", "aten::le", 2},
                                          {"gt", "aten::gt", 2},
                                          {"ge", "aten::ge", 2},
                                          {"lshift", "aten::__lshift__", 2},
                                          {"rshift", "aten::__rshift__", 2},
                                          {"and_", "aten::__and__", 2, WIDEST_OR_BOOL},
                                          {"or_", "aten::__or__", 2, WIDEST_OR_BOOL},
                                          {"xor", "aten::__xor__", 2, WIDEST_OR_BOOL},
                                          {"floor", "aten::floor", 1},
                                          {"ceil", "aten::ceil", 1},
                                          {"sqrt", "aten::sqrt", 1, FLOATS},
                                          {"isnan", "aten::isnan", 1, FLOATS},
                                          {"sin", "aten::sin", 1, FLOATS},
                                          {"cos", "aten::cos", 1, FLOATS},
                                          {"tan", "aten::tan", 1, FLOATS},
                                          {"tanh", "aten::tanh", 1, FLOATS}};

static wk_type_kind common_kind(const function_rule *rule, wk_vars operands) {
    wk_type_kind kind = rule->operands == FLOATS   ? WK_TYPE_FLOAT
                        : rule->operands == WIDEST ? WK_TYPE_INT
                                                   : WK_TYPE_BOOL;
    for (size_t i = 0; i < operands.count; i++)
        if (operands.items[i]->type->kind <= WK_TYPE_FLOAT)
            kind = WK_MAX(kind, operands.items[i]->type->kind);
    return kind;
}

static wick_status apply(wk_builder *builder, const function_rule *rule, wk_vars operands,
                         wk_var **out) {
    wk_type_kind kind = common_kind(rule, operands);
    const char *overload = kind == WK_TYPE_FLOAT ? "float" : kind == WK_TYPE_INT ? "int" : "bool";
    /* TorchScript's pow.int gives a float, and Python's an int. */
    if (kind == WK_TYPE_INT && wk_same_text(rule->name, "pow")) overload = "int_to_int";
    char full_name[48];
    wk_var *converted[2];
    snprintf(full_name, sizeof full_name, "%s.%s", rule->operator_name, overload);
    for (size_t i = 0; i < operands.count; i++)
        WK_CHECK(wk_emit_conversion(builder, operands.items[i], kind, &converted[i]));
    return wk_emit_named(builder, full_name, operands.count, converted, out);
}

static wick_status choose(wk_builder *builder, wk_var *const *operands, wk_var **out) {
    wk_var *condition;
    WK_CHECK(wk_emit_conversion(builder, operands[0], WK_TYPE_BOOL, &condition));
    WK_CHECK(wk_emit_value(builder, WK_NODE_IF, 1, &condition, operands[1]->type, out));
    for (int i = 0; i < 2; i++)
        WK_CHECK(wk_set_vars(builder, &(*out)->node->blocks[i]->results, 1, &operands[1 + i]));
    return WICK_OK;
}

/* The functions of one operand that are conversions, or close to one. */
static wick_status convert(wk_builder *builder, const char *name, wk_var *operand, wk_var **out) {
    if (wk_same_text(name, "pos")) return *out = operand, WICK_OK;
    if (wk_same_text(name, "float"))
        return wk_emit_conversion(builder, operand, WK_TYPE_FLOAT, out);
    if (wk_same_text(name, "int") || wk_same_text(name, "trunc"))
        return wk_emit_conversion(builder, operand, WK_TYPE_INT, out);
    if (wk_same_text(name, "round")) {
        WK_CHECK(wk_emit_conversion(builder, operand, WK_TYPE_FLOAT, &operand));
        WK_CHECK(wk_emit_named(builder, "aten::round.float", 1, &operand, &operand));
        return wk_emit_conversion(builder, operand, WK_TYPE_INT, out);
    }
    if (!wk_same_text(name, "not")) return WICK_OK;
    WK_CHECK(wk_emit_conversion(builder, operand, WK_TYPE_BOOL, &operand));
    return wk_emit_named(builder, "aten::__not__", 1, &operand, out);
}

static const char *bare_name(const char *function) {
    static const char *const prefixes[] = {"_operator.", "math.", "builtins.", "torch.sym_",
                                           "torch._sym_"};
    for (size_t i = 0; i < WK_COUNT(prefixes); i++)
        if (wk_after_prefix(function, prefixes[i])) return wk_after_prefix(function, prefixes[i]);
    return function;
}

wick_status wk_emit_arithmetic(wk_builder *builder, const char *function, wk_vars operands,
                               wk_var **out) {
    const char *name = bare_name(function);
    *out = NULL;
    for (size_t i = 0; i < WK_COUNT(functions); i++)
        if (wk_same_text(name, functions[i].name) && operands.count == functions[i].count)
            return apply(builder, &functions[i], operands, out);
    if (operands.count == 3 && wk_same_text(name, "ite"))
        return choose(builder, operands.items, out);
    return operands.count == 1 ? convert(builder, name, operands.items[0], out) : WICK_OK;
}
