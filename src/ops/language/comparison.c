/* Equality, order and identity. */
#include "ops/language/language.h"

#define ORDER(a, b)                                                                                \
    ((a) < (b) ? WK_LESS : (a) > (b) ? WK_GREATER : (a) == (b) ? WK_EQUAL : WK_UNORDERED)

static wk_order order_of_numbers(wick_value a, wick_value b) {
    if (wk_is_whole(a) && wk_is_whole(b)) return ORDER(a.as.i, b.as.i);
    if (a.tag == WICK_COMPLEX || b.tag == WICK_COMPLEX)
        return wk_number_as_complex(a) == wk_number_as_complex(b) ? WK_EQUAL : WK_UNORDERED;
    double left = wk_to_double(a), right = wk_to_double(b);
    return ORDER(left, right);
}

static wk_order order_of_strings(const wk_string *a, const wk_string *b) {
    int sign = memcmp(a->bytes, b->bytes, WK_MIN(a->length, b->length));
    return sign ? ORDER(sign, 0) : ORDER(a->length, b->length);
}

static wick_status order_of_tensors(wick_ctx *cx, wick_value a, wick_value b, wk_order *out) {
    wick_status st = WICK_OK;
    wick_value left = {0}, right = {0};
    WK_TRY(wk_item(cx, wk_as_tensor(a), &left));
    WK_TRY(wk_item(cx, wk_as_tensor(b), &right));
    *out = order_of_numbers(left, right);
done:
    wk_release(cx, right);
    wk_release(cx, left);
    return st;
}

static wick_status order_of_sequences(wick_ctx *cx, wick_value a, wick_value b, wk_order *out) {
    wick_status st = WICK_OK;
    WK_CHECK(wk_descend(cx, "tuples"));
    *out = WK_EQUAL;
    for (size_t i = 0; !st && *out == WK_EQUAL && i < WK_MIN(wk_count(a), wk_count(b)); i++) {
        bool same_tuple =
            wk_items(a)[i].tag == WICK_TUPLE && wk_identical(wk_items(a)[i], wk_items(b)[i]);
        st = same_tuple ? wk_spend(cx, 1) : wk_order_of(cx, wk_items(a)[i], wk_items(b)[i], out);
    }
    if (*out == WK_EQUAL) *out = ORDER(wk_count(a), wk_count(b));
    wk_ascend(cx);
    return st;
}

wick_status wk_order_of(wick_ctx *cx, wick_value a, wick_value b, wk_order *out) {
    enum { WORK_PER_COMPARISON = 16 };
    WK_CHECK(wk_spend(cx, WORK_PER_COMPARISON +
                              (a.tag == WICK_STRING ? (int64_t)wk_as_string(a)->length / 8 : 0)));
    if (wk_is_number(a) && wk_is_number(b)) {
        *out = order_of_numbers(a, b);
        return WICK_OK;
    }
    switch (a.tag == b.tag ? a.tag : WICK_NONE) {
    case WICK_STRING: *out = order_of_strings(wk_as_string(a), wk_as_string(b)); return WICK_OK;
    case WICK_TENSOR: return order_of_tensors(cx, a, b, out);
    case WICK_LIST:
    case WICK_TUPLE: return order_of_sequences(cx, a, b, out);
    default:
        return wk_errorf(cx, WICK_ETYPE, "cannot compare %s with %s", wk_kind_name(a),
                         wk_kind_name(b));
    }
}

/* Each comparison's variant is the set of orders that make it true. */
static wick_status answer(const wk_site *site, wk_order order, wick_value *out) {
    return wk_return_value(out, wk_bool(site->op->variant & (int)order));
}

static wick_status compare_numbers(WK_OP_PARAMETERS) {
    return answer(site, order_of_numbers(arg[0], arg[1]), out);
}

static wick_status compare_strings(WK_OP_PARAMETERS) {
    return answer(site, order_of_strings(wk_as_string(arg[0]), wk_as_string(arg[1])), out);
}

static wick_status compare_lists(WK_OP_PARAMETERS) {
    wk_order order = WK_UNORDERED;
    if (wk_count(arg[0]) == wk_count(arg[1]))
        WK_CHECK(order_of_sequences(cx, arg[0], arg[1], &order));
    return answer(site, order, out);
}

static bool is_same(wick_value a, wick_value b) {
    return a.tag == WICK_FLOAT && b.tag == WICK_FLOAT ? a.as.f == b.as.f : wk_identical(a, b);
}

static wick_status compare_identities(WK_OP_PARAMETERS) {
    return answer(site, is_same(arg[0], arg[1]) ? WK_EQUAL : WK_UNORDERED, out);
}

static wick_status compare_enums(WK_OP_PARAMETERS) {
    wick_value left, right;
    wk_order order = WK_UNORDERED;
    WK_CHECK(wk_enum_field(cx, arg[0], WK_ENUM_VALUE, &left));
    WK_CHECK(wk_enum_field(cx, arg[1], WK_ENUM_VALUE, &right));
    if (strcmp(wk_as_seq(arg[0])->cls->name, wk_as_seq(arg[1])->cls->name) == 0)
        WK_CHECK(wk_order_of(cx, left, right, &order));
    return answer(site, order, out);
}

enum { NOT_EQUAL = WK_LESS | WK_GREATER | WK_UNORDERED };

#define SAME_TYPE_OP(id, overload, type, function, orders)                                         \
    WK_OP_AS(compare_##id##_##overload,                                                            \
             "aten::" #id "." #overload "(" type " a, " type " b) -> bool", function,              \
             .variant = (orders))

#define ORDER_OPS(id, orders)                                                                      \
    SAME_TYPE_OP(id, str, "str", compare_strings, orders);                                         \
    WK_REAL_PAIR_OPS(compare_##id, "aten::" #id, "bool", "bool", compare_numbers,                  \
                     .variant = (orders));                                                         \
    WK_SCALAR_PAIR_OP(compare_##id, "aten::" #id, "bool", compare_numbers, .variant = (orders))

#define EQUALITY_OPS(id, orders)                                                                   \
    SAME_TYPE_OP(id, int_list, "int[]", compare_lists, orders);                                    \
    SAME_TYPE_OP(id, float_list, "float[]", compare_lists, orders);                                \
    SAME_TYPE_OP(id, bool_list, "bool[]", compare_lists, orders);                                  \
    SAME_TYPE_OP(id, str_list, "str[]", compare_lists, orders);                                    \
    SAME_TYPE_OP(id, Tensor_list, "Tensor[]", compare_lists, orders);                              \
    SAME_TYPE_OP(id, device, "Device", compare_identities, orders);                                \
    SAME_TYPE_OP(id, enum, "AnyEnumType", compare_enums, orders);                                  \
    SAME_TYPE_OP(id, bool, "bool", compare_numbers, orders);                                       \
    SAME_TYPE_OP(id, complex, "complex", compare_numbers, orders);                                 \
    WK_MIXED_PAIR_OPS(compare_##id, "aten::" #id, float, complex, "bool", compare_numbers,         \
                      .variant = (orders));                                                        \
    ORDER_OPS(id, orders)

EQUALITY_OPS(eq, WK_EQUAL);
EQUALITY_OPS(ne, NOT_EQUAL);
ORDER_OPS(lt, WK_LESS);
ORDER_OPS(gt, WK_GREATER);
ORDER_OPS(le, WK_LESS | WK_EQUAL);
ORDER_OPS(ge, WK_GREATER | WK_EQUAL);

WK_OP_AS(compare_is, "aten::__is__(t1 self, t2 obj) -> bool", compare_identities,
         .variant = WK_EQUAL);
WK_OP_AS(compare_is_not, "aten::__isnot__(t1 self, t2 obj) -> bool", compare_identities,
         .variant = NOT_EQUAL);
