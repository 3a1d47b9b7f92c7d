/* Types, from annotations and from saved values. */
#include "import/script/subtypes.h"
#include "import/script/unit.h"

static const struct {
    const char *name;
    wk_type_kind kind;
} simple_types[] = {
    {"Tensor", WK_TYPE_TENSOR}, {"int", WK_TYPE_INT},         {"bool", WK_TYPE_BOOL},
    {"float", WK_TYPE_FLOAT},   {"str", WK_TYPE_STRING},      {"NoneType", WK_TYPE_NONE},
    {"number", WK_TYPE_NUMBER}, {"complex", WK_TYPE_COMPLEX}, {"Any", WK_TYPE_ANY},
    {"Device", WK_TYPE_DEVICE}, {"device", WK_TYPE_DEVICE},   {"Scalar", WK_TYPE_NUMBER},
    {"SymInt", WK_TYPE_INT},    {"ScalarType", WK_TYPE_INT},  {"Layout", WK_TYPE_INT},
    {"QScheme", WK_TYPE_INT},   {"MemoryFormat", WK_TYPE_INT}};

static const struct {
    const char *name;
    wk_type_kind kind;
    size_t count; /* 0 for any */
} generic_types[] = {{"List", WK_TYPE_LIST, 1},   {"Optional", WK_TYPE_OPTIONAL, 1},
                     {"Tuple", WK_TYPE_TUPLE, 0}, {"Dict", WK_TYPE_DICT, 2},
                     {"Union", WK_TYPE_UNION, 0}, {"Future", WK_TYPE_FUTURE, 1},
                     {"Await", WK_TYPE_FUTURE, 1}};

static wick_status named_type(wick_ctx *cx, wk_unit *unit, wk_span name, const wk_type **out) {
    if (wk_span_starts_with(name, "__torch__.") && !wk_span_starts_with(name, WK_NATIVE_PREFIX)) {
        wk_unit_class *named = wk_unit_class_named(unit, name);
        WK_REQUIRE(named, WICK_EFORMAT, "the file has no code for the class %.*s",
                   WK_SPAN_TEXT(name));
        if (named->cls->kind == WK_CLASS_NAMED_TUPLE)
            WK_CHECK(wk_unit_declare_class(cx, unit, named));
        *out = &named->cls->type;
        return WICK_OK;
    }
    for (size_t i = 0; i < WK_COUNT(simple_types); i++) {
        if (!wk_span_is(name, simple_types[i].name)) continue;
        *out = wk_simple_type(simple_types[i].kind);
        return WICK_OK;
    }
    return wk_type_named(cx, &unit->program->arena, WK_TYPE_NATIVE, name.start, name.length, out);
}

static wick_status type_with_parts(wick_ctx *cx, wk_unit *unit, wk_type_kind kind,
                                   const wk_expression *holder, const wk_type **out) {
    const wk_type **parts;
    size_t count = 0;
    WK_CHECK(WK_ARENA_NEW(cx, &unit->arena, holder->count, &parts));
    for (const wk_expression *item = holder->items; item; item = item->next)
        WK_CHECK(wk_unit_type(cx, unit, item, &parts[count++]));
    return wk_type_new(cx, &unit->program->arena, kind, count, parts, out);
}

static wick_status generic_type(wick_ctx *cx, wk_unit *unit, const wk_expression *annotation,
                                const wk_type **out) {
    wk_span name = annotation->subject->text;
    for (size_t i = 0; i < WK_COUNT(generic_types); i++) {
        if (!wk_span_is(name, generic_types[i].name)) continue;
        size_t count = generic_types[i].count;
        WK_REQUIRE(count == 0 || count == annotation->count, WICK_EFORMAT,
                   "%s takes %zu type%s, not %zu", generic_types[i].name, count, wk_plural(count),
                   annotation->count);
        if (generic_types[i].kind == WK_TYPE_TUPLE && annotation->count == 1 &&
            annotation->items->kind == WK_EXPRESSION_TUPLE)
            annotation = annotation->items; /* Tuple[()] */
        return type_with_parts(cx, unit, generic_types[i].kind, annotation, out);
    }
    return wk_type_named(cx, &unit->program->arena, WK_TYPE_NATIVE, name.start, name.length, out);
}

static wick_status annotated_type(wick_ctx *cx, wk_unit *unit, const wk_expression *annotation,
                                  const wk_type **out) {
    if (annotation->kind == WK_EXPRESSION_NAME) return named_type(cx, unit, annotation->text, out);
    if (annotation->kind == WK_EXPRESSION_INDEX && annotation->subject->kind == WK_EXPRESSION_NAME)
        return generic_type(cx, unit, annotation, out);
    if (annotation->kind == WK_EXPRESSION_TUPLE && annotation->count > 0) /* as isinstance takes */
        return type_with_parts(cx, unit, WK_TYPE_UNION, annotation, out);
    WK_REQUIRE(annotation->kind == WK_EXPRESSION_LITERAL && wk_is_none(annotation->literal),
               WICK_EFORMAT, "expected a type");
    *out = wk_simple_type(WK_TYPE_NONE);
    return WICK_OK;
}

wick_status wk_unit_type(wick_ctx *cx, wk_unit *unit, const wk_expression *annotation,
                         const wk_type **out) {
    WK_CHECK(wk_descend(cx, "types"));
    wick_status st = annotated_type(cx, unit, annotation, out);
    wk_ascend(cx);
    return st;
}

/* ---- Of values ---- */

static wick_status tagged_type(wick_ctx *cx, wk_unit *unit, const wk_string *tag,
                               const wk_type **out) {
    wk_parser parser = {cx, &unit->arena, wk_lexer_start((wk_span){tag->bytes, tag->length})};
    wk_expression *annotation;
    WK_CHECK(wk_parse_expression(&parser, &annotation));
    return wk_unit_type(cx, unit, annotation, out);
}

/* A list or dict with no tag goes by its items, and is one of tensors if it has none. */
static wick_status container_type(wick_ctx *cx, wk_unit *unit, wick_value value,
                                  const wk_type **out) {
    const wk_seq *seq = wk_as_seq(value);
    if (seq->tag.tag == WICK_STRING) return tagged_type(cx, unit, wk_as_string(seq->tag), out);
    wk_arena *arena = &unit->program->arena;
    wk_type_kind kind = value.tag == WICK_TUPLE  ? WK_TYPE_TUPLE
                        : value.tag == WICK_DICT ? WK_TYPE_DICT
                                                 : WK_TYPE_LIST;
    size_t count = kind == WK_TYPE_TUPLE ? seq->count : kind == WK_TYPE_DICT ? 2 : 1;
    const wk_type **parts, *item;
    WK_CHECK(WK_ARENA_NEW(cx, &unit->arena, count, &parts));
    for (size_t i = 0; i < count; i++) parts[i] = wk_simple_type(WK_TYPE_TENSOR);
    for (size_t i = 0; i < seq->count; i++) {
        const wk_type **part = &parts[i % count];
        WK_CHECK(wk_unit_type_of(cx, unit, seq->items[i], &item));
        WK_CHECK(wk_type_unify(cx, arena, i < count ? item : *part, item, part));
    }
    return wk_type_new(cx, arena, kind, count, parts, out);
}

/* Containers may be shared many times over, so each is looked at once. */
static wick_status remembered_type(wick_ctx *cx, wk_unit *unit, wick_value value,
                                   const wk_type **out) {
    *out = wk_map_get(&unit->constant_types, wk_as_seq(value), WK_BY_ADDRESS);
    if (*out) return WICK_OK;
    WK_CHECK(wk_descend(cx, "constants"));
    wick_status st = container_type(cx, unit, value, out);
    wk_ascend(cx);
    WK_CHECK(st);
    return wk_map_set(cx, &unit->constant_types, wk_as_seq(value), WK_BY_ADDRESS, *out);
}

static wk_type_kind simple_kind(wick_value value) {
    switch (value.tag) {
    case WICK_NONE: return WK_TYPE_NONE;
    case WICK_BOOL: return WK_TYPE_BOOL;
    case WICK_INT: return WK_TYPE_INT;
    case WICK_FLOAT: return WK_TYPE_FLOAT;
    case WICK_COMPLEX: return WK_TYPE_COMPLEX;
    case WICK_STRING: return WK_TYPE_STRING;
    case WICK_DEVICE: return WK_TYPE_DEVICE;
    case WICK_TENSOR: return WK_TYPE_TENSOR;
    default: return WK_TYPE_ANY;
    }
}

wick_status wk_unit_type_of(wick_ctx *cx, wk_unit *unit, wick_value value, const wk_type **out) {
    if (value.tag == WICK_RECORD) {
        const char *name = wk_record_name(value);
        return wk_type_named(cx, &unit->program->arena, WK_TYPE_NATIVE, name, strlen(name), out);
    }
    if (wk_is_seq(value) && !wk_as_seq(value)->cls) return remembered_type(cx, unit, value, out);
    *out = wk_is_seq(value) ? &wk_as_seq(value)->cls->type : wk_simple_type(simple_kind(value));
    return WICK_OK;
}
