#include "reach.h"

#include "tokens.h"
#include "wick.h"

reach reach_new(outline sources) {
    reach code = {sources};
    span folder = span_of("without/");
    FOR_EACH (unit, source, sources.units) {
        if (!span_starts(source->path, folder)) continue;
        span file = span_between(source->path.start + folder.length, span_end(source->path));
        APPEND(code.features, (feature){span_before(file, "."), source});
    }
    return code;
}

feature *reach_feature(const reach *code, span name) {
    FOR_EACH (feature, known, code->features)
        if (span_equals(known->name, name)) return known;
    return NULL;
}

/* NULL unless the definition is a stand-in. */
static feature *feature_of(const reach *code, const definition *defined) {
    FOR_EACH (feature, known, code->features)
        if (known->stand_in == unit_of(&code->sources, defined)) return known;
    return NULL;
}

/* What a name means in the unit of `user`, which may be NULL. */
static definition *resolve(const reach *code, const definition *user, span name) {
    size_t count;
    definition *own = user ? outline_static(&code->sources, name, user->unit) : NULL;
    if (own) return own;
    definition **named = outline_globals(&code->sources, name, &count), *global = NULL;
    for (size_t i = 0; i < count; i++) {
        if (user && named[i]->unit == user->unit) return named[i];
        const feature *owner = feature_of(code, named[i]);
        if (owner ? !owner->is_kept : !global) global = named[i];
    }
    return global;
}

definition *reach_global(const reach *code, span name) { return resolve(code, NULL, name); }

/* ---- Mentions ---- */

typedef struct mention {
    span name;
    dtype_set gate; /* the dtypes that pass; 0 if there is no gate */
} mention;

static dtype_set dtypes_of_gate(span kind) {
    enum { COMPLEX = 1 << WICK_C32 | 1 << WICK_C64 | 1 << WICK_C128 };
    static const struct {
        const char *name;
        dtype_set dtypes;
    } kinds[] = {
        {"INTEGERS", 1 << WICK_B8 | 1 << WICK_U8 | 1 << WICK_I8 | 1 << WICK_I16 | 1 << WICK_I32 |
                         1 << WICK_I64 | 1 << WICK_U16 | 1 << WICK_U32 | 1 << WICK_U64},
        {"FLOAT64", 1 << WICK_F64},
        {"COMPLEX", COMPLEX},
        {"FLOAT64_OR_COMPLEX", 1 << WICK_F64 | COMPLEX},
        {"QUANTIZED", 1 << WICK_QI8 | 1 << WICK_QU8 | 1 << WICK_QI32},
        {"PLANES", PLANES},
        {"FOR_OTHERS", FOR_OTHERS},
    };
    for (size_t i = 0; i < COUNT(kinds); i++)
        if (span_is(kind, kinds[i].name)) return kinds[i].dtypes;
    give_up("WK_IF_KEPT knows no dtypes by the name %.*s", SPAN(kind));
}

static span take_name(span *body) {
    token next = take_token(body);
    while (next.kind != TOKEN_NAME && next.kind != TOKEN_END) next = take_token(body);
    return next.text;
}

static bool take_mention(span *body, mention *out) {
    *out = (mention){take_name(body)};
    if (span_is(out->name, "WK_IF_KEPT")) {
        out->gate = dtypes_of_gate(take_name(body));
        out->name = take_name(body);
    }
    return out->name.length > 0;
}

/* ---- Definitions ---- */

/* An operator's own code may apply an elementwise function in any dtype: a loss in float64, say.
 * So its dtypes decide the gates in a table of loops only if its `.data` leads there, and they
 * count as every dtype from its function on. Gates in functions test an argument's dtype. */
static void spread(const reach *code, definition *from, dtype_set dtypes, dtype_set table_dtypes) {
    if (from->is_reached && !(dtypes & ~from->dtypes) && !(table_dtypes & ~from->table_dtypes))
        return;
    from->is_reached = true;
    from->dtypes |= dtypes;
    from->table_dtypes |= table_dtypes;
    bool is_operator = !from->is_function && span_starts(from->name, span_of("wk_op_"));
    span body = from->body;
    for (mention next; take_mention(&body, &next);) {
        definition *to = resolve(code, from, next.name);
        if (!to || (next.gate && !(next.gate & (from->is_function ? dtypes : table_dtypes))))
            continue;
        spread(code, to, dtypes, is_operator && to->is_function ? EVERY_DTYPE : table_dtypes);
    }
}

void reach_from(const reach *code, definition *start, dtype_set dtypes) {
    spread(code, start, dtypes & ~FOR_OTHERS, dtypes);
}

static bool is_in_api(const reach *code, const definition *defined) {
    return span_starts(defined->name, span_of("wick_")) &&
           reach_global(code, defined->name) == defined;
}

void reach_from_api(const reach *code) {
    FOR_EACH (definition, defined, code->sources.definitions)
        if (is_in_api(code, defined)) reach_from(code, defined, EVERY_DTYPE);
}

void reach_visit_gates(const reach *code, const unit *source, gate_visitor *visit, void *user) {
    for (size_t i = source->first; i < source->end; i++) {
        const definition *from = &code->sources.definitions.items[i];
        span body = from->body;
        for (mention next; take_mention(&body, &next);) {
            const definition *to = next.gate ? resolve(code, from, next.name) : NULL;
            if (next.gate) visit(user, next.name, !to || to->is_reached);
        }
    }
}

/* ---- Units ---- */

/* A compiler emits all of a unit but its unused inline functions, and a static library's user may
 * link all of that. */
static void emit(const reach *code, definition *from) {
    unit *source = unit_of(&code->sources, from);
    if (from->is_emitted) return;
    from->is_emitted = true;
    span body = from->body;
    for (mention next; take_mention(&body, &next);) {
        definition *to = resolve(code, from, next.name);
        if (to && (!next.gate || to->is_reached)) emit(code, to);
    }
    if (source->is_compiled) return;
    source->is_compiled = true;
    for (size_t i = source->first; i < source->end; i++)
        if (!code->sources.definitions.items[i].is_inline)
            emit(code, &code->sources.definitions.items[i]);
}

/* A feature that is left out, although a unit with its real functions is compiled; or NULL. */
static feature *feature_in_conflict(const reach *code) {
    FOR_EACH (definition, defined, code->sources.definitions) {
        if (!defined->is_emitted || defined->is_static) continue;
        const definition *linked = reach_global(code, defined->name);
        if (linked && linked != defined && feature_of(code, linked))
            return feature_of(code, linked);
    }
    return NULL;
}

void reach_units(reach *code, definition *const *roots, size_t root_count) {
    for (;;) {
        FOR_EACH (unit, source, code->sources.units) source->is_compiled = false;
        FOR_EACH (definition, defined, code->sources.definitions) defined->is_emitted = false;
        FOR_EACH (definition, defined, code->sources.definitions)
            if (is_in_api(code, defined)) emit(code, defined);
        for (size_t i = 0; i < root_count; i++) emit(code, roots[i]);
        feature *needed = feature_in_conflict(code);
        if (!needed) return;
        needed->is_kept = true;
    }
}
