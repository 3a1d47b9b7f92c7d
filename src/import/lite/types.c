/* Reads the types of bytecode's tables and schemas. */
#include <string.h>

#include "import/lite/parts.h"

typedef WK_VECTOR(const wk_type *) type_list;

typedef struct parser {
    wick_ctx *cx;
    wk_program *program;
    const char *text, *at;
} parser;

typedef struct word {
    const char *start;
    size_t length;
} word;

static bool accept(parser *in, char mark) {
    in->at += strspn(in->at, " ");
    if (*in->at != mark) return false;
    in->at++;
    return true;
}

static wick_status malformed(const parser *in) {
    return wk_errorf(in->cx, WICK_EFORMAT, "bad bytecode: '%.200s' is not a type", in->text);
}

static wick_status expect(parser *in, char mark) {
    return accept(in, mark) ? WICK_OK : malformed(in);
}

static word next_word(parser *in) {
    in->at += strspn(in->at, " ");
    word found = {in->at, strcspn(in->at, " ,[]()")};
    in->at += found.length;
    return found;
}

static bool word_is(word found, const char *known) {
    return strncmp(found.start, known, found.length) == 0 && !known[found.length];
}

/* WK_TYPE_ANY for a word that is none of the language's own. */
static wk_type_kind kind_named(word name) {
    static const struct {
        const char *name;
        wk_type_kind kind;
    } kinds[] = {
        {"Tensor", WK_TYPE_TENSOR},     {"int", WK_TYPE_INT},         {"float", WK_TYPE_FLOAT},
        {"bool", WK_TYPE_BOOL},         {"str", WK_TYPE_STRING},      {"NoneType", WK_TYPE_NONE},
        {"None", WK_TYPE_NONE},         {"complex", WK_TYPE_COMPLEX}, {"number", WK_TYPE_NUMBER},
        {"Scalar", WK_TYPE_NUMBER},     {"Device", WK_TYPE_DEVICE},   {"List", WK_TYPE_LIST},
        {"Tuple", WK_TYPE_TUPLE},       {"Dict", WK_TYPE_DICT},       {"Union", WK_TYPE_UNION},
        {"Optional", WK_TYPE_OPTIONAL}, {"Future", WK_TYPE_FUTURE}};
    for (size_t i = 0; i < WK_COUNT(kinds); i++)
        if (word_is(name, kinds[i].name)) return kinds[i].kind;
    return WK_TYPE_ANY;
}

static wick_status parse_type(parser *in, const wk_type **out);

/* parts: ("()" | type, ...) "]" */
static wick_status parse_parts(parser *in, type_list *parts) {
    if (accept(in, '(')) WK_CHECK(expect(in, ')'));
    while (!accept(in, ']')) {
        const wk_type *part;
        if (parts->count) WK_CHECK(expect(in, ','));
        WK_CHECK(parse_type(in, &part));
        WK_CHECK(WK_PUSH(in->cx, parts, part));
    }
    return WICK_OK;
}

typedef WK_VECTOR(wk_attribute) field_list;

/* fields: "NamedTuple" "," "[" ("[" name "," type "]"), ... "]" "]" */
static wick_status parse_fields(parser *in, field_list *fields, type_list *parts) {
    if (!word_is(next_word(in), "NamedTuple") || !accept(in, ',')) return malformed(in);
    WK_CHECK(expect(in, '['));
    while (!accept(in, ']')) {
        wk_attribute field = {0};
        if (fields->count) WK_CHECK(expect(in, ','));
        WK_CHECK(expect(in, '['));
        word name = next_word(in);
        WK_CHECK(wk_arena_text(in->cx, &in->program->arena, name.start, name.length, &field.name));
        WK_CHECK(expect(in, ','));
        WK_CHECK(parse_type(in, &field.type));
        WK_CHECK(expect(in, ']'));
        WK_CHECK(WK_PUSH(in->cx, fields, field));
        WK_CHECK(WK_PUSH(in->cx, parts, field.type));
    }
    return expect(in, ']');
}

static wick_status declare_named_tuple(parser *in, word name, const field_list *fields,
                                       const wk_type *plain, const wk_type **out) {
    wick_ctx *cx = in->cx;
    wk_class *cls = wk_program_class(in->program, name.start, name.length);
    if (!cls) {
        WK_CHECK(wk_program_add_class(cx, in->program, WK_CLASS_NAMED_TUPLE, name.start,
                                      name.length, &cls));
        WK_CHECK(wk_arena_copy(cx, &in->program->arena, fields->items, fields->count,
                               sizeof *fields->items, &cls->attributes));
        cls->attribute_count = fields->count;
        cls->type = *plain;
        cls->type.cls = cls;
    }
    WK_REQUIRE(cls->kind == WK_CLASS_NAMED_TUPLE && cls->attribute_count == fields->count,
               WICK_EFORMAT, "bad bytecode: there are two types named %s", cls->name);
    *out = &cls->type;
    return WICK_OK;
}

static wick_status parse_compound(parser *in, word name, wk_type_kind kind, const wk_type **out) {
    wick_ctx *cx = in->cx;
    wick_status st;
    type_list parts = {0};
    field_list fields = {0};
    bool is_named = wk_is_script_class(name.start);
    WK_TRY(is_named ? parse_fields(in, &fields, &parts) : parse_parts(in, &parts));
    if (is_named) kind = WK_TYPE_TUPLE;
    *out = wk_simple_type(WK_TYPE_ANY);
    if (kind > WK_TYPE_UNKNOWN)
        WK_TRY(wk_type_new(cx, &in->program->arena, kind, parts.count, parts.items, out));
    if (is_named) WK_TRY(declare_named_tuple(in, name, &fields, *out, out));
done:
    WK_VECTOR_FREE(cx, &parts);
    WK_VECTOR_FREE(cx, &fields);
    return st;
}

/* type: name ["[" (parts | fields)] */
static wick_status parse_type(parser *in, const wk_type **out) {
    word name = next_word(in);
    wk_type_kind kind = kind_named(name);
    if (!name.length) return malformed(in);
    if (accept(in, '[')) {
        WK_CHECK(wk_descend(in->cx, "types"));
        wick_status st = parse_compound(in, name, kind, out);
        wk_ascend(in->cx);
        return st;
    }
    if (wk_is_native_class(name.start) || word_is(name, "list") || word_is(name, "tuple"))
        return wk_type_named(in->cx, &in->program->arena, WK_TYPE_NATIVE, name.start, name.length,
                             out);
    const wk_class *cls = wk_program_class(in->program, name.start, name.length);
    *out = cls ? &cls->type : wk_simple_type(kind < WK_TYPE_UNKNOWN ? kind : WK_TYPE_ANY);
    return WICK_OK;
}

wick_status wk_lite_parse_type(wick_ctx *cx, wk_program *program, const char *text,
                               const wk_type **out) {
    parser in = {cx, program, text, text};
    WK_CHECK(parse_type(&in, out));
    return in.at[strspn(in.at, " ")] ? malformed(&in) : WICK_OK;
}
