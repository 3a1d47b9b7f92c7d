/* The parser of schemas. Its input comes from wick or its caller, never from a file. */
#include "ir/schema.h"

#include <stdlib.h>
#include <string.h>

#include "base/platform.h"
#include "value/sequence.h"

enum { MOST_PARAMS = 40, MOST_TYPE_PARTS = 12 };

typedef struct parser {
    wick_ctx *cx;
    wk_arena *arena;
    const char *text, *at;
    wk_param *param; /* the one being read */
    bool generic;    /* some type so far holds values of any kind */
} parser;

static void skip_spaces(parser *p) {
    while (*p->at == ' ') p->at++;
}

static bool accept(parser *p, const char *token) {
    skip_spaces(p);
    if (strncmp(p->at, token, strlen(token)) != 0) return false;
    p->at += strlen(token);
    return true;
}

static wick_status malformed(parser *p) {
    return wk_errorf(p->cx, WICK_EVALUE, "can't read the schema '%s' at '%.20s'", p->text, p->at);
}

static wick_status expect(parser *p, const char *token) {
    return accept(p, token) ? WICK_OK : malformed(p);
}

static size_t name_length(const char *at) {
    return strspn(at, "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_.");
}

static bool word_is(const char *word, size_t length, const char *known) {
    return strncmp(word, known, length) == 0 && known[length] == '\0';
}

static const wk_type *simple_type_named(const char *word, size_t length) {
    static const struct {
        const char *name;
        wk_type_kind kind;
    } types[] = {
        {"Tensor", WK_TYPE_TENSOR},    {"int", WK_TYPE_INT},        {"SymInt", WK_TYPE_INT},
        {"bool", WK_TYPE_BOOL},        {"float", WK_TYPE_FLOAT},    {"Scalar", WK_TYPE_NUMBER},
        {"str", WK_TYPE_STRING},       {"ScalarType", WK_TYPE_INT}, {"Layout", WK_TYPE_INT},
        {"MemoryFormat", WK_TYPE_INT}, {"QScheme", WK_TYPE_INT},    {"DeviceIndex", WK_TYPE_INT},
        {"SymBool", WK_TYPE_BOOL},     {"SymFloat", WK_TYPE_FLOAT}, {"complex", WK_TYPE_COMPLEX},
        {"Device", WK_TYPE_DEVICE},    {"Dimname", WK_TYPE_STRING}, {"NoneType", WK_TYPE_NONE},
        {"None", WK_TYPE_NONE},        {"number", WK_TYPE_NUMBER},  {"Any", WK_TYPE_ANY},
        {"AnyTupleType", WK_TYPE_ANY}, {"AnyListType", WK_TYPE_ANY}};
    for (size_t i = 0; i < WK_COUNT(types); i++)
        if (word[0] == types[i].name[0] && word_is(word, length, types[i].name))
            return wk_simple_type(types[i].kind);
    return NULL;
}

static wick_status parse_type(parser *p, const wk_type **out);

/* parts: type, ... ")" */
static wick_status parse_parts(parser *p, wk_type_kind kind, const wk_type **out) {
    const wk_type *parts[MOST_TYPE_PARTS];
    size_t count = 0;
    while (!accept(p, ")")) {
        if (count == MOST_TYPE_PARTS) return malformed(p);
        WK_CHECK(parse_type(p, &parts[count++]));
        accept(p, ",");
    }
    return wk_type_new(p->cx, p->arena, kind, count, parts, out);
}

/* base: "(" parts | ("Dict(" | "Future(" | "Await(" | "Union(") parts | name */
static wick_status parse_base_type(parser *p, const wk_type **out) {
    if (accept(p, "(")) return parse_parts(p, WK_TYPE_TUPLE, out);
    if (accept(p, "Dict(")) return parse_parts(p, WK_TYPE_DICT, out);
    if (accept(p, "Future(") || accept(p, "Await(")) return parse_parts(p, WK_TYPE_FUTURE, out);
    if (accept(p, "Union(")) return parse_parts(p, WK_TYPE_UNION, out);
    const char *word = p->at;
    size_t length = name_length(word);
    if (!length) return malformed(p);
    p->at += length;
    if (!(*out = simple_type_named(word, length))) {
        bool variable = word[0] >= 'a' && word[0] <= 'z' && !memchr(word, '.', length);
        WK_CHECK(wk_type_named(p->cx, p->arena, variable ? WK_TYPE_VARIABLE : WK_TYPE_NATIVE, word,
                               length, out));
    }
    p->generic |= (*out)->kind == WK_TYPE_VARIABLE || strncmp(word, "Any", 3) == 0;
    return WICK_OK;
}

/* annotation: "(" anything ")", directly after a type */
static wick_status parse_annotation(parser *p) {
    const char *end = strchr(p->at, ')');
    if (!end) return malformed(p);
    p->param->aliases = true;
    p->param->writes |= memchr(p->at, '!', (size_t)(end - p->at)) != NULL;
    p->at = end + 1;
    return WICK_OK;
}

/* type: base { annotation | "[" [size] "]" | "?" } */
static wick_status parse_type(parser *p, const wk_type **out) {
    WK_CHECK(parse_base_type(p, out));
    for (;;) {
        const wk_type *inner = *out;
        if (*p->at == '(') {
            WK_CHECK(parse_annotation(p));
        } else if (*p->at == '?') {
            p->at++;
            WK_CHECK(wk_type_new(p->cx, p->arena, WK_TYPE_OPTIONAL, 1, &inner, out));
        } else if (*p->at == '[') {
            char *end;
            p->param->repeat = (int)strtol(p->at + 1, &end, 10);
            p->param->writes_items = p->param->writes;
            p->at = end;
            WK_CHECK(expect(p, "]"));
            WK_CHECK(wk_type_new(p->cx, p->arena, WK_TYPE_LIST, 1, &inner, out));
        } else {
            return WICK_OK;
        }
    }
}

/* The length of a default: up to a comma or closing bracket that is outside quotes and lists. */
static size_t default_length(const char *at) {
    const char *end = at;
    if (*at == '"' || *at == '\'') {
        for (end++; *end && *end != *at; end++) end += *end == '\\' && end[1];
        return (size_t)(end - at) + (*end != '\0');
    }
    return *at == '[' ? strcspn(at, "]") + 1 : strcspn(at, ",)]");
}

/* param: type [name ["=" default]] */
static wick_status parse_param(parser *p, wk_param *param) {
    p->param = param;
    WK_CHECK(parse_type(p, &param->type));
    skip_spaces(p);
    size_t length = name_length(p->at);
    WK_CHECK(wk_arena_text(p->cx, p->arena, p->at, length, &param->name));
    p->at += length;
    if (accept(p, "=")) {
        length = WK_MIN(default_length(p->at), strlen(p->at));
        WK_CHECK(wk_arena_text(p->cx, p->arena, p->at, length, &param->default_text));
        p->at += length;
    }
    const wk_type *plain = wk_without_optional(param->type);
    param->kinds = wk_type_kinds(param->type);
    param->item_kinds = plain->kind == WK_TYPE_LIST ? wk_type_kinds(plain->parts[0]) : UINT32_MAX;
    return WICK_OK;
}

/* params: { param | "*" | "..." } ")", or without `bracketed`, a single one */
static wick_status parse_params(parser *p, bool bracketed, const wk_param **out, size_t *count,
                                bool *variadic) {
    wk_param params[MOST_PARAMS];
    bool keyword_only = false;
    while (!bracketed || !accept(p, ")")) {
        if (accept(p, "*")) {
            keyword_only = true;
        } else if (accept(p, "...")) {
            *variadic = true;
        } else {
            if (*count == MOST_PARAMS) return malformed(p);
            params[*count] = (wk_param){.keyword_only = keyword_only};
            WK_CHECK(parse_param(p, &params[(*count)++]));
        }
        if (!bracketed) break;
        accept(p, ",");
    }
    return wk_arena_copy(p->cx, p->arena, params, *count, sizeof *params, out);
}

size_t wk_schema_name_length(const char *text) {
    size_t space = strcspn(text, ":(");
    return space + strcspn(text + space, ".(");
}

static wick_status parse_names(parser *p, wk_schema *schema) {
    size_t full = strcspn(p->text, "("), base = wk_schema_name_length(p->text);
    WK_CHECK(wk_arena_text(p->cx, p->arena, p->text, full, &schema->full_name));
    WK_CHECK(wk_arena_text(p->cx, p->arena, p->text, base, &schema->name));
    schema->overload = schema->full_name + WK_MIN(base + 1, full);
    p->at += full;
    return WICK_OK;
}

/* Whether the bracket here lists the results, and doesn't start a type such as (str, t)[]. */
static bool opens_result_list(parser *p) {
    skip_spaces(p);
    if (*p->at != '(') return false;
    const char *at = p->at;
    for (int depth = 0; *at && (depth += (*at == '(') - (*at == ')')) > 0;) at++;
    return !*at || (at[1] != '[' && at[1] != '?');
}

/* schema: name ["." overload] "(" params "->" ("(" params | param) */
wick_status wk_schema_parse(wick_ctx *cx, wk_arena *arena, const char *text, wk_schema **out) {
    parser p = {cx, arena, text, text};
    wk_schema *schema;
    bool any_results = false;
    WK_CHECK(WK_ARENA_NEW(cx, arena, 1, &schema));
    WK_CHECK(parse_names(&p, schema));
    WK_CHECK(expect(&p, "("));
    WK_CHECK(
        parse_params(&p, true, &schema->arguments, &schema->argument_count, &schema->variadic));
    WK_CHECK(expect(&p, "->"));
    bool bracketed = opens_result_list(&p) && accept(&p, "(");
    WK_CHECK(parse_params(&p, bracketed, &schema->results, &schema->result_count, &any_results));
    if (any_results && !schema->result_count) { /* "-> ...": one value, of any type */
        static const wk_param anything = {"", &wk_simple_types[WK_TYPE_ANY], NULL, UINT32_MAX,
                                          UINT32_MAX};
        schema->results = &anything;
        schema->result_count = 1;
    }
    skip_spaces(&p);
    if (*p.at) return malformed(&p);
    schema->aliases = p.generic || schema->variadic || any_results;
    for (size_t i = 0; i < schema->argument_count; i++) {
        schema->writes |= schema->arguments[i].writes;
        schema->aliases |= schema->arguments[i].aliases;
    }
    for (size_t i = 0; i < schema->result_count; i++) schema->aliases |= schema->results[i].aliases;
    *out = schema;
    return WICK_OK;
}

/* ---- Defaults ---- */

static bool named_default(const char *word, size_t length, wick_value *out) {
    static const struct {
        const char *name;
        wick_value value;
    } names[] = {{"None", {WICK_NONE}},
                 {"True", {WICK_BOOL, {1}}},
                 {"False", {WICK_BOOL, {0}}},
                 {"Mean", {WICK_INT, {1}}},
                 {"contiguous_format", {WICK_INT, {0}}},
                 {"strided", {WICK_INT, {0}}},
                 {"long", {WICK_INT, {WICK_I64}}},
                 {"float", {WICK_INT, {WICK_F32}}}};
    for (size_t i = 0; i < WK_COUNT(names); i++) {
        if (!word_is(word, length, names[i].name)) continue;
        *out = names[i].value;
        return true;
    }
    return false;
}

static wick_status string_default(wick_ctx *cx, const char *quoted, size_t length,
                                  wick_value *out) {
    static const char escapes[] = "n\nt\tr\rf\fv\v";
    wk_text text = {0};
    for (size_t i = 1; i + 1 < length; i++) {
        const char *escape = quoted[i] == '\\' ? strchr(escapes, quoted[++i]) : NULL;
        wk_text_add(cx, &text, escape && (escape - escapes) % 2 == 0 ? escape + 1 : &quoted[i], 1);
    }
    return wk_string_from_text(cx, &text, out);
}

static wick_status scalar_default(wick_ctx *cx, const wk_type *type, const char *text,
                                  size_t length, wick_value *out) {
    if (named_default(text, length, out)) return WICK_OK;
    if (*text == '"' || *text == '\'') return string_default(cx, text, length, out);
    char *end;
    int64_t integer = strtoll(text, &end, 10);
    double real;
    if (end == text + length && type->kind != WK_TYPE_FLOAT) {
        *out = type->kind == WK_TYPE_BOOL ? wk_bool(integer) : wk_int(integer);
        return WICK_OK;
    }
    WK_REQUIRE(length && wk_parse_double(text, length, &real) == length, WICK_EVALUE,
               "can't read the default '%.*s' in a schema", (int)length, text);
    *out = wk_float(real);
    return WICK_OK;
}

static wick_status fill_list_default(wick_ctx *cx, const wk_param *param, const wk_type *item_type,
                                     wick_value list) {
    const char *at = param->default_text;
    wick_value item;
    for (int i = 0; *at != '[' && i < WK_MAX(param->repeat, 1); i++) {
        WK_CHECK(scalar_default(cx, item_type, at, strlen(at), &item));
        WK_CHECK(wk_list_append_owned(cx, list, item));
    }
    if (*at != '[') return WICK_OK;
    for (size_t length; *(at += strspn(at, "[, ")) && *at != ']'; at += length) {
        length = default_length(at);
        WK_CHECK(scalar_default(cx, item_type, at, length, &item));
        WK_CHECK(wk_list_append_owned(cx, list, item));
    }
    return WICK_OK;
}

wick_status wk_param_default(wick_ctx *cx, const wk_param *param, wick_value *out) {
    const wk_type *type = wk_without_optional(param->type);
    const char *text = param->default_text;
    if (type->kind != WK_TYPE_LIST || strcmp(text, "None") == 0)
        return scalar_default(cx, type, text, strlen(text), out);
    wick_value list;
    WK_CHECK(wk_list_new(cx, 0, NULL, &list));
    wick_status st = fill_list_default(cx, param, wk_without_optional(type->parts[0]), list);
    if (st)
        wk_release(cx, list);
    else
        *out = list;
    return st;
}
