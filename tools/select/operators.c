#include "operators.h"

#include <stdlib.h>

#include "tokens.h"

overloads operators_declared(const outline *sources) {
    overloads all = {0};
    FOR_EACH (definition, defined, sources->definitions) {
        span body = defined->body;
        if (!span_starts(defined->name, span_of("wk_op_")) || defined->is_function) continue;
        token first = take_token(&body);
        while (first.kind != TOKEN_STRING && first.kind != TOKEN_END) first = take_token(&body);
        if (first.kind != TOKEN_STRING) continue;
        span schema = string_content(first), full_name = span_before(schema, "(");
        APPEND(all, (overload){defined, schema, full_name, name_without_overload(full_name)});
    }
    return all;
}

static span arguments_of(const overload *op) {
    return span_before(span_between(span_end(op->full_name), span_end(op->schema)), ") ->");
}

static bool starts_with_tensor(const overload *op) {
    return span_starts(arguments_of(op), span_of("(Tensor"));
}

static bool has_out(const overload *op) {
    span arguments = arguments_of(op);
    const char *keywords = span_find(arguments, span_of("*, "));
    return keywords && span_find(span_between(keywords, span_end(arguments)), span_of("!)"));
}

/* ---- Listed ---- */

static bool has_full_name(const overloads *all, span full_name) {
    FOR_EACH (const overload, op, *all)
        if (span_equals(op->full_name, full_name)) return true;
    return false;
}

bool operator_is_listed(const overloads *all, const entry *listed, const overload *candidate) {
    span full_name = span_of(listed->name), name = name_without_overload(full_name);
    if (!span_equals(name, candidate->name)) return false;
    return listed->has_all_overloads || span_equals(full_name, candidate->full_name) ||
           (span_equals(name, full_name) && !listed->is_not_in_wick && !has_full_name(all, name));
}

static void keep_listed(overload *op, const selection_file *file) {
    dtype_set dtypes = 0;
    FOR_EACH (const entry, kernel, file->kernels)
        if (span_equals(name_without_overload(span_of(kernel->name)), op->name))
            dtypes |= kernel->dtypes;
    /* A container's operators handle tensors without looking at them, so none are traced. */
    if (!dtypes || file->has_all_dtypes || !span_find(op->schema, span_of("Tensor")))
        dtypes = EVERY_DTYPE;
    op->dtypes |= dtypes;
    op->is_limited = true;
}

/* TorchScript names no overloads, so its importer takes the closest fit; and an exported program's
 * numbers go to the overload for Scalars. With all of these kept, both choose as a full build does.
 */
static bool is_similar(const overload *a, const overload *b) {
    return span_equals(a->name, b->name) && starts_with_tensor(a) == starts_with_tensor(b) &&
           has_out(a) == has_out(b);
}

/* "LinearPackedParamsBase" of "quantized.LinearPackedParamsBase::bias"; empty if it is no method.
 */
static span class_of(const overload *op) {
    span owner = span_before(op->name, "::");
    const char *dot = span_find(owner, span_of("."));
    return span_between(dot ? dot + 1 : span_end(owner), span_end(owner));
}

static bool is_of_listed_class(const overload *op, const selection_file *file) {
    FOR_EACH (const entry, listed, file->classes)
        if (class_of(op).length && span_ends(span_of(listed->name), class_of(op))) return true;
    return false;
}

void operators_keep_listed(overloads *all, const selection_file *file, bool with_similar) {
    FOR_EACH (overload, op, *all)
        if (file->has_all_operators || is_of_listed_class(op, file)) keep_listed(op, file);
    FOR_EACH (const entry, listed, file->operators)
        FOR_EACH (overload, op, *all) {
            if (!operator_is_listed(all, listed, op)) continue;
            FOR_EACH (overload, other, *all)
                if (other == op || (with_similar && is_similar(op, other)))
                    keep_listed(other, file);
        }
}

/* ---- Implied ---- */

/* Whoever has `cause` needs `effect`. An empty cause always holds. */
typedef struct implication {
    span cause, effect;
    bool is_exact; /* the effect is one overload's full name */
} implication;

typedef ARRAY(implication) implications;

static bool is_one_of(span name, const char *const *names) {
    while (*names && !span_is(name, *names)) names++;
    return *names != NULL;
}

static bool looks_up_by_name(span function) {
    return is_one_of(function, (const char *const[]){"wk_emit_named", "wk_schemas_find", NULL});
}

static bool only_compares(span function) {
    return is_one_of(function, (const char *const[]){"strcmp", "strncmp", "wk_same_text",
                                                     "wk_is_operator", "wk_is_in_family", NULL});
}

/* Empty unless the token is a string that may name an operator. */
static span operator_named_by(token t) {
    if (t.kind != TOKEN_STRING || !span_find(t.text, span_of("::"))) return (span){0};
    return string_content(t);
}

/* Whatever operator the code names, it may emit; but not one that it only compares a name with. In
 * a table, a row that starts with an operator says what that one turns into. */
static void read_names(const definition *defined, bool only_lookups, implications *found) {
    enum { DEEPEST = 64 };
    span body = defined->body, callees[DEEPEST] = {0}, row = {0};
    size_t calls = 0, braces = 0;
    for (token before = {0}, next; (next = take_token(&body)).kind != TOKEN_END; before = next) {
        if (token_is(next, '(')) callees[++calls % DEEPEST] = before.text;
        calls -= token_is(next, ')');
        braces += token_is(next, '{');
        braces -= token_is(next, '}');
        if (token_is(next, '}')) row = (span){0};
        span name = operator_named_by(next), callee = callees[calls % DEEPEST];
        if (!name.length || only_compares(callee) || (only_lookups && !looks_up_by_name(callee)))
            continue;
        if (!defined->is_function && braces > 1 && token_is(before, '{'))
            row = name;
        else
            APPEND(*found, (implication){row, name, row.length || looks_up_by_name(callee)});
    }
}

static implication read_turns_into(span arguments) {
    span names[2] = {0};
    size_t count = 0;
    for (token next; count < 2 && (next = take_token(&arguments)).kind != TOKEN_END;)
        if (next.kind == TOKEN_STRING) names[count++] = string_content(next);
    return (implication){names[0], names[1], .is_exact = true};
}

static bool is_effect_of_any(const implications *declared, span name) {
    FOR_EACH (const implication, rule, *declared)
        if (span_equals(rule->effect, name)) return true;
    return false;
}

static void read_unit(const outline *sources, const unit *source, implications *all) {
    /* Passes name many operators that they only look for. */
    bool is_pass = span_starts(source->path, span_of("passes/"));
    implications declared = {0}, named = {0};
    if (!is_pass && !span_starts(source->path, span_of("import/")) &&
        !span_starts(source->path, span_of("format/")))
        return;
    for (size_t i = source->first; i < source->end; i++) {
        const definition *defined = &sources->definitions.items[i];
        if (span_is(defined->name, "WK_TURNS_INTO"))
            APPEND(declared, read_turns_into(defined->body));
        else if (defined->is_reached)
            read_names(defined, is_pass, &named);
    }
    FOR_EACH (implication, rule, declared) APPEND(*all, *rule);
    FOR_EACH (implication, rule, named)
        if (!is_effect_of_any(&declared, rule->effect)) APPEND(*all, *rule);
    free(declared.items);
    free(named.items);
}

static bool has_overload_for_plain_values(const overloads *all, span name) {
    FOR_EACH (const overload, op, *all)
        if (span_equals(op->name, name) && !starts_with_tensor(op)) return true;
    return false;
}

/* An importer that leaves the overload open does arithmetic on sizes, or indexes a container. A %
 * starts a part that it fills in. */
static bool is_effect(const overloads *all, const implication *rule, const overload *op) {
    span fixed = span_before(rule->effect, "%");
    if (fixed.length < rule->effect.length)
        return fixed.length > op->name.length && span_starts(op->full_name, fixed);
    if (rule->is_exact || !span_equals(op->name, rule->effect))
        return span_equals(op->full_name, rule->effect);
    return !starts_with_tensor(op) ||
           (!has_out(op) && !has_overload_for_plain_values(all, op->name));
}

static dtype_set dtypes_of_cause(const overloads *all, span cause) {
    dtype_set dtypes = cause.length ? 0 : EVERY_DTYPE;
    FOR_EACH (const overload, op, *all)
        if (span_equals(op->full_name, cause) || span_equals(op->name, cause)) dtypes |= op->dtypes;
    return dtypes;
}

/* Whether that changed anything. */
static bool keep_implied(overload *op, dtype_set dtypes) {
    dtype_set before = op->dtypes;
    op->dtypes |= dtypes;
    return op->dtypes != before;
}

static bool takes_or_gives_class(const overloads *all, span class_name) {
    FOR_EACH (const overload, op, *all)
        if (op->dtypes && span_find(op->schema, class_name)) return true;
    return false;
}

void operators_keep_implied(overloads *all, const reach *code) {
    implications rules = {0};
    FOR_EACH (const unit, source, code->sources.units) read_unit(&code->sources, source, &rules);
    for (bool changed = true; changed;) {
        changed = false;
        FOR_EACH (const implication, rule, rules) {
            dtype_set dtypes = dtypes_of_cause(all, rule->cause);
            FOR_EACH (overload, op, *all)
                if (dtypes && is_effect(all, rule, op)) changed |= keep_implied(op, dtypes);
        }
        /* Models call the methods of PyTorch's C++ classes by name, and no list has those. */
        FOR_EACH (overload, op, *all)
            if (class_of(op).length && takes_or_gives_class(all, class_of(op)))
                changed |= keep_implied(op, EVERY_DTYPE);
    }
    free(rules.items);
}
