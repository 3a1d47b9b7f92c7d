/* Choosing an operator's overload from the types of its arguments.
 *
 * PyTorch takes the first overload that fits, in an order that puts the specific before the
 * general; here the closest fit wins. Saved code spells out every conversion between tensors,
 * numbers and devices, so none is made: an overload that this build lacks is reported as missing,
 * and never replaced by one that means something else. */
#include "import/script/lowering.h"
#include "import/script/subtypes.h"
#include "import/upgrade.h"

/* How loosely an argument fits. */
enum {
    FIT_NEVER = -1,
    FIT_EXACT,
    FIT_OPTIONAL,
    FIT_SUBTYPE,
    FIT_VARIABLE = 4,
    FIT_ANY,
    FIT_AS_LIST = 100
};

enum { MOST_TYPE_VARIABLES = 4 }; /* in one schema */

static int fit(const wk_type *formal, const wk_type *actual);

static int fit_parts(const wk_type *formal, const wk_type *actual) {
    int loosest = formal->count == actual->count ? FIT_EXACT : FIT_NEVER;
    for (size_t i = 0; i < formal->count && loosest != FIT_NEVER; i++) {
        int part = fit(formal->parts[i], actual->parts[i]);
        loosest = part == FIT_NEVER ? part : WK_MAX(loosest, part);
    }
    return loosest;
}

static int fit(const wk_type *formal, const wk_type *actual) {
    if (formal == actual || actual->kind == WK_TYPE_UNKNOWN) return FIT_EXACT;
    if (formal->kind == WK_TYPE_VARIABLE) return FIT_VARIABLE;
    if (formal->kind == WK_TYPE_ANY) return FIT_ANY;
    if (formal->kind == actual->kind && formal->count && formal->kind != WK_TYPE_UNION)
        return fit_parts(formal, actual);
    if (formal->kind == WK_TYPE_OPTIONAL && actual->kind != WK_TYPE_UNION) {
        int inner = actual->kind == WK_TYPE_NONE ? FIT_EXACT : fit(formal->parts[0], actual);
        return inner == FIT_NEVER ? inner : inner + FIT_OPTIONAL;
    }
    if (!wk_type_accepts(formal, actual)) return FIT_NEVER;
    return formal->kind == actual->kind ? FIT_EXACT : FIT_SUBTYPE;
}

/* Whether it is a tuple, or one number for an `int[2]`, that can be made into the wanted list. */
static bool fits_as_list(const wk_param *param, const wk_type *actual) {
    if (!param->repeat && actual->kind != WK_TYPE_TUPLE) return false;
    const wk_type *list = wk_type_member(param->type, WK_TYPE_LIST);
    if (!list || wk_type_mentions(list, WK_TYPE_VARIABLE)) return false;
    if (actual->kind != WK_TYPE_TUPLE) return actual->kind == list->parts[0]->kind;
    for (size_t i = 0; i < actual->count; i++)
        if (!wk_type_accepts(list->parts[0], actual->parts[i])) return false;
    return true;
}

/* The value given for a schema's argument, or NULL. */
static wk_var *actual_for(const wk_schema *schema, size_t at, const wk_actuals *actuals) {
    const wk_param *param = &schema->arguments[at];
    if (at < actuals->positional_count) return param->keyword_only ? NULL : actuals->values[at];
    for (size_t i = actuals->positional_count; i < actuals->count; i++)
        if (wk_span_is(actuals->keywords[i - actuals->positional_count], param->name))
            return actuals->values[i];
    return NULL;
}

static int fit_schema(const wk_schema *schema, const wk_actuals *actuals) {
    size_t declared = schema->argument_count, used = 0;
    if (schema->variadic ? actuals->keywords != NULL : actuals->count > declared) return FIT_NEVER;
    int total = FIT_EXACT;
    for (size_t at = 0; at < declared; at++) {
        const wk_param *param = &schema->arguments[at];
        const wk_var *value = actual_for(schema, at, actuals);
        if (!value && !param->default_text) return FIT_NEVER;
        if (!value) continue;
        int looseness = fit(param->type, value->type);
        if (looseness == FIT_NEVER && !fits_as_list(param, value->type)) return FIT_NEVER;
        total += looseness == FIT_NEVER ? FIT_AS_LIST : looseness;
        used++;
    }
    return used == actuals->count || schema->variadic ? total : FIT_NEVER;
}

typedef struct choice {
    const wk_schema *schema; /* NULL if none fits */
    size_t fitting;
} choice;

static wick_status choose(wk_lowering *lowering, const wk_schema *overload,
                          const wk_actuals *actuals, choice *out) {
    int closest = 0;
    *out = (choice){0};
    for (; overload; overload = overload->next_overload) {
        const wk_schema *schema;
        WK_CHECK(wk_schema_as_saved(&lowering->builder, lowering->unit->program->file_version,
                                    overload, &schema));
        int looseness = fit_schema(schema, actuals);
        /* PyTorch finds aten::pow.int first, which gives a float. */
        if (looseness == FIT_NEVER || strcmp(schema->overload, "int_to_int") == 0) continue;
        if (out->fitting++ > 0 && looseness >= closest) continue;
        out->schema = schema;
        closest = looseness;
    }
    return WICK_OK;
}

/* ---- Type variables ---- */

typedef struct type_bindings {
    size_t count;
    const char *names[MOST_TYPE_VARIABLES];
    const wk_type *types[MOST_TYPE_VARIABLES];
} type_bindings;

static size_t binding_of(const type_bindings *bindings, const char *name) {
    size_t at = 0;
    while (at < bindings->count && strcmp(bindings->names[at], name) != 0) at++;
    return at;
}

static wick_status bind_variables(wick_ctx *cx, wk_arena *arena, const wk_type *formal,
                                  const wk_type *actual, type_bindings *bindings) {
    if (formal->kind == WK_TYPE_VARIABLE) {
        size_t at = binding_of(bindings, formal->name);
        if (at < bindings->count)
            return wk_type_unify(cx, arena, bindings->types[at], actual, &bindings->types[at]);
        if (at == MOST_TYPE_VARIABLES) return WICK_OK;
        bindings->names[at] = formal->name;
        bindings->types[bindings->count++] = actual;
    } else if (formal->kind == actual->kind && formal->count == actual->count) {
        for (size_t i = 0; i < formal->count; i++)
            WK_CHECK(bind_variables(cx, arena, formal->parts[i], actual->parts[i], bindings));
    } else if (formal->kind == WK_TYPE_OPTIONAL && actual->kind != WK_TYPE_NONE) {
        return bind_variables(cx, arena, formal->parts[0], actual, bindings);
    }
    return WICK_OK;
}

static wick_status substitute(wick_ctx *cx, wk_arena *arena, const type_bindings *bindings,
                              const wk_type *formal, const wk_type **out) {
    *out = formal;
    if (formal->kind == WK_TYPE_VARIABLE) {
        size_t at = binding_of(bindings, formal->name);
        *out = at < bindings->count ? bindings->types[at] : wk_simple_type(WK_TYPE_UNKNOWN);
    }
    if (formal->count == 0 || !wk_type_mentions(formal, WK_TYPE_VARIABLE)) return WICK_OK;
    const wk_type **parts;
    WK_CHECK(WK_ARENA_NEW(cx, arena, formal->count, &parts));
    for (size_t i = 0; i < formal->count; i++)
        WK_CHECK(substitute(cx, arena, bindings, formal->parts[i], &parts[i]));
    *out = parts[0];
    if (formal->kind == WK_TYPE_OPTIONAL && wk_type_accepts(*out, wk_simple_type(WK_TYPE_NONE)))
        return WICK_OK;
    return wk_type_new(cx, arena, formal->kind, formal->count, parts, out);
}

static wick_status type_results(wick_ctx *cx, wk_arena *arena, const wk_schema *schema,
                                wk_var *const *inputs, const wk_node *node) {
    type_bindings bindings = {0};
    for (size_t result = 0; result < node->outputs.count; result++) {
        const wk_type **type = &wk_result(node, result)->type;
        if (!wk_type_mentions(*type, WK_TYPE_VARIABLE)) continue;
        for (size_t i = 0; i < schema->argument_count; i++)
            if (inputs[i])
                WK_CHECK(bind_variables(cx, arena, schema->arguments[i].type, inputs[i]->type,
                                        &bindings));
        WK_CHECK(substitute(cx, arena, &bindings, *type, type));
    }
    return WICK_OK;
}

/* ---- Emitting ---- */

static wick_status make_list(wick_ctx *cx, wk_lowering *lowering, const wk_param *param,
                             wk_var **value) {
    size_t count = (*value)->type->count;
    wk_var **items;
    if ((*value)->type->kind == WK_TYPE_TUPLE) {
        WK_CHECK(wk_lower_unpack(cx, lowering, *value, count, &items));
    } else {
        count = (size_t)param->repeat;
        WK_CHECK(WK_ARENA_NEW(cx, &lowering->arena, count, &items));
        for (size_t i = 0; i < count; i++) items[i] = *value;
    }
    return wk_emit_value(&lowering->builder, WK_NODE_LIST, count, items,
                         wk_type_member(param->type, WK_TYPE_LIST), value);
}

static wick_status emit_chosen(wick_ctx *cx, wk_lowering *lowering, const wk_schema *schema,
                               const wk_actuals *actuals, wk_node **out) {
    size_t count = WK_MAX(schema->argument_count, actuals->count);
    wk_var **inputs;
    WK_CHECK(WK_ARENA_NEW(cx, &lowering->arena, count, &inputs));
    for (size_t i = 0; i < schema->argument_count; i++) {
        inputs[i] = actual_for(schema, i, actuals);
        if (inputs[i] && fit(schema->arguments[i].type, inputs[i]->type) == FIT_NEVER)
            WK_CHECK(make_list(cx, lowering, &schema->arguments[i], &inputs[i]));
    }
    for (size_t i = schema->argument_count; i < count; i++) inputs[i] = actuals->values[i];
    WK_CHECK(wk_emit_as_saved(&lowering->builder, lowering->unit->program->file_version, schema,
                              count, inputs, out));
    return type_results(cx, lowering->builder.arena, schema, inputs, *out);
}

/* "(Tensor, int, keepdim=bool)" */
static void describe_actuals(wick_ctx *cx, wk_text *text, const wk_actuals *actuals) {
    enum { LONGEST_DESCRIPTION = 400 };
    wk_text_puts(cx, text, "(");
    for (size_t i = 0; i < actuals->count && text->length < LONGEST_DESCRIPTION; i++) {
        if (i > 0) wk_text_puts(cx, text, ", ");
        if (i >= actuals->positional_count)
            wk_text_printf(cx, text,
                           "%.*s=", WK_SPAN_TEXT(actuals->keywords[i - actuals->positional_count]));
        wk_text_type(cx, text, actuals->values[i]->type);
    }
    wk_text_puts(cx, text, ")");
}

static wick_status emit_missing(wick_ctx *cx, wk_lowering *lowering, wk_span name,
                                bool has_other_overloads, const wk_actuals *actuals, wk_var **out) {
    wick_status st = WICK_OK;
    wk_text text = {0};
    wk_text_add(cx, &text, name.start, name.length);
    if (has_other_overloads) describe_actuals(cx, &text, actuals);
    WK_TRY(text.status);
    WK_TRY(wk_emit_value(&lowering->builder, WK_NODE_MISSING_OP, actuals->count, actuals->values,
                         wk_simple_type(WK_TYPE_UNKNOWN), out));
    WK_TRY(
        wk_arena_text(cx, lowering->builder.arena, text.bytes, text.length, &(*out)->node->name));
done:
    wk_text_free(cx, &text);
    return st;
}

static bool any_unknown(const wk_actuals *actuals) {
    for (size_t i = 0; i < actuals->count; i++)
        if (wk_type_mentions(actuals->values[i]->type, WK_TYPE_UNKNOWN)) return true;
    return false;
}

wick_status wk_lower_operator(wick_ctx *cx, wk_lowering *lowering, wk_span name,
                              const wk_actuals *actuals, wk_var **out) {
    const wk_schema *overloads;
    choice chosen;
    wk_node *node;
    WK_CHECK(
        wk_schemas_overloads(cx, lowering->builder.schemas, name.start, name.length, &overloads));
    WK_CHECK(choose(lowering, overloads, actuals, &chosen));
    if (!chosen.schema) return emit_missing(cx, lowering, name, overloads != NULL, actuals, out);
    WK_CHECK(emit_chosen(cx, lowering, chosen.schema, actuals, &node));
    if (node->outputs.count > 1)
        WK_CHECK(wk_lower_tuple(cx, lowering, node->outputs.count, node->outputs.items, out));
    else
        *out = node->outputs.count ? wk_result(node, 0) : lowering->none;
    /* After a missing operator the choice may be a guess, and so would its result's type be. */
    if (chosen.fitting > 1 && any_unknown(actuals))
        return wk_lower_cast(lowering, *out, wk_simple_type(WK_TYPE_UNKNOWN), out);
    return WICK_OK;
}
