/* Expressions whose values are known when the file is read. */
#include "import/script/subtypes.h"
#include "import/script/unit.h"

#define TABLE_PREFIX "CONSTANTS.c"

bool wk_unit_is_constant(const wk_unit *unit, const wk_expression *expression) {
    if (expression->kind != WK_EXPRESSION_NAME) return expression->kind <= WK_EXPRESSION_STRING;
    return wk_span_starts_with(expression->text, TABLE_PREFIX) ||
           (wk_span_starts_with(expression->text, "__torch__.") &&
            wk_unit_enum_member(unit, expression->text));
}

static wick_status table_entry(wick_ctx *cx, const wk_unit *unit, wk_span name, wick_value *out) {
    size_t count = wk_count(unit->constants), index = 0;
    wk_span digits = wk_span_after(name, strlen(TABLE_PREFIX));
    for (size_t i = 0; i < digits.length && index < count; i++) {
        unsigned digit = (unsigned)(digits.start[i] - '0');
        index = digit <= 9 ? index * 10 + digit : count;
    }
    WK_REQUIRE(digits.length > 0 && index < count, WICK_EFORMAT,
               "the code uses %.*s, but the file has %zu constant%s", WK_SPAN_TEXT(name), count,
               wk_plural(count));
    *out = wk_retain(wk_items(unit->constants)[index]);
    return WICK_OK;
}

static wick_status named_constant(wick_ctx *cx, const wk_unit *unit, wk_span name,
                                  wick_value *out) {
    if (wk_span_starts_with(name, TABLE_PREFIX)) return table_entry(cx, unit, name, out);
    const wk_seq *member = wk_unit_enum_member(unit, name);
    WK_REQUIRE(member, WICK_EFORMAT, "expected a constant, but found %.*s", WK_SPAN_TEXT(name));
    *out = wk_retain(wk_value_of(member));
    return WICK_OK;
}

/* `type` is that of the container, or NULL. */
static wick_status container(wick_ctx *cx, wk_unit *unit, const wk_expression *literal,
                             wick_kind kind, const wk_type *type, wick_value *out) {
    wick_status st = WICK_OK;
    wick_value items = {0}, dict = {0};
    size_t at = 0;
    WK_TRY(wk_seq_new(cx, kind == WICK_TUPLE ? kind : WICK_LIST, literal->count, NULL, &items));
    for (const wk_expression *item = literal->items; item; item = item->next, at++) {
        const wk_type *part = type && type->count ? type->parts[at % type->count] : NULL;
        WK_TRY(wk_unit_constant(cx, unit, item, part, &wk_items(items)[at]));
    }
    if (kind == WICK_DICT) {
        WK_TRY(wk_dict_new(cx, &dict));
        for (size_t i = 0; i < at; i += 2)
            WK_TRY(wk_dict_set(cx, dict, wk_items(items)[i], wk_items(items)[i + 1]));
        wk_assign(cx, &items, dict);
    }
    if (type && kind != WICK_TUPLE) WK_TRY(wk_type_tag(cx, type, &wk_as_seq(items)->tag));
    if (type && type->cls && type->count == at)
        wk_seq_set_class(cx, items, type->cls, unit->import->hold);
    *out = wk_retain(items);
done:
    wk_release(cx, dict);
    wk_release(cx, items);
    return st;
}

/* annotate(Type, constant), torch.device("name") or NamedTuple(constants) */
static wick_status called(wick_ctx *cx, wk_unit *unit, const wk_expression *call, wick_value *out) {
    const wk_expression *first = call->items;
    const wk_type *type;
    if (wk_is_name(call->subject, "annotate") && call->count == 2) {
        WK_CHECK(wk_unit_type(cx, unit, first, &type));
        return wk_unit_constant(cx, unit, first->next, type, out);
    }
    if (wk_is_name(call->subject, "torch.device") && call->count == 1 &&
        first->kind == WK_EXPRESSION_STRING)
        return wk_device_parse(cx, first->text.start, first->text.length, out);
    WK_CHECK(wk_unit_type(cx, unit, call->subject, &type));
    WK_REQUIRE(type->kind == WK_TYPE_TUPLE, WICK_EFORMAT, "expected a constant, but found a call");
    return container(cx, unit, call, WICK_TUPLE, type, out);
}

/* Its depth is that of the expression's brackets, which the parser has limited. */
wick_status wk_unit_constant(wick_ctx *cx, wk_unit *unit, const wk_expression *expression,
                             const wk_type *type, wick_value *out) {
    switch (expression->kind) {
    case WK_EXPRESSION_LITERAL: *out = expression->literal; return WICK_OK;
    case WK_EXPRESSION_COMPLEX:
        return wk_complex_new(cx, expression->real, expression->imaginary, out);
    case WK_EXPRESSION_STRING:
        return wk_string_new(cx, expression->text.start, expression->text.length, out);
    case WK_EXPRESSION_NAME: return named_constant(cx, unit, expression->text, out);
    case WK_EXPRESSION_CALL: return called(cx, unit, expression, out);
    case WK_EXPRESSION_TUPLE:
        return container(cx, unit, expression, WICK_TUPLE, wk_type_member(type, WK_TYPE_TUPLE),
                         out);
    case WK_EXPRESSION_LIST:
        return container(cx, unit, expression, WICK_LIST, wk_type_member(type, WK_TYPE_LIST), out);
    case WK_EXPRESSION_DICT:
        return container(cx, unit, expression, WICK_DICT, wk_type_member(type, WK_TYPE_DICT), out);
    default: return wk_errorf(cx, WICK_EFORMAT, "expected a constant");
    }
}
