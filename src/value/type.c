#include "value/type.h"

#include <string.h>

#include "value/sequence.h"

enum { DEEPEST_TYPE = 64, LARGEST_TYPE = 1 << 16 };

const wk_type wk_simple_types[] = {{WK_TYPE_ANY},    {WK_TYPE_NONE},   {WK_TYPE_BOOL},
                                   {WK_TYPE_INT},    {WK_TYPE_FLOAT},  {WK_TYPE_COMPLEX},
                                   {WK_TYPE_NUMBER}, {WK_TYPE_STRING}, {WK_TYPE_DEVICE},
                                   {WK_TYPE_TENSOR}, {WK_TYPE_UNKNOWN}};

wick_status wk_type_new(wick_ctx *cx, wk_arena *arena, wk_type_kind kind, size_t count,
                        const wk_type *const *parts, const wk_type **out) {
    size_t needed = kind == WK_TYPE_DICT                             ? 2
                    : kind == WK_TYPE_TUPLE || kind == WK_TYPE_UNION ? count
                                                                     : 1;
    WK_REQUIRE(count == needed, WICK_EFORMAT, "a type has %zu parts where it takes %zu", count,
               needed);
    wk_type *type;
    WK_CHECK(WK_ARENA_NEW(cx, arena, 1, &type));
    WK_CHECK(wk_arena_copy(cx, arena, parts, count, sizeof *parts, &type->parts));
    type->kind = kind;
    type->count = count;
    for (size_t i = 0; i < count; i++) {
        type->depth = WK_MAX(type->depth, parts[i]->depth + 1);
        type->extent += parts[i]->extent + 1;
        WK_REQUIRE(type->depth <= DEEPEST_TYPE && type->extent <= LARGEST_TYPE, WICK_EFORMAT,
                   "a type is nested more than %d deep, or has more than %d parts", DEEPEST_TYPE,
                   LARGEST_TYPE);
    }
    *out = type;
    return WICK_OK;
}

wick_status wk_type_named(wick_ctx *cx, wk_arena *arena, wk_type_kind kind, const char *name,
                          size_t length, const wk_type **out) {
    wk_type *type;
    WK_CHECK(WK_ARENA_NEW(cx, arena, 1, &type));
    WK_CHECK(wk_arena_text(cx, arena, name, length, &type->name));
    type->kind = kind;
    *out = type;
    return WICK_OK;
}

bool wk_type_equal(const wk_type *a, const wk_type *b) {
    if (a == b) return true;
    if (a->kind != b->kind || a->count != b->count || a->cls != b->cls) return false;
    if (a->kind >= WK_TYPE_NATIVE) return strcmp(a->name, b->name) == 0;
    for (size_t i = 0; i < a->count; i++)
        if (!wk_type_equal(a->parts[i], b->parts[i])) return false;
    return true;
}

void wk_text_type(wick_ctx *cx, wk_text *text, const wk_type *type) {
    static const char *const names[] = {
        "Any",    "NoneType", "bool", "int",   "float", "complex",  "number", "str",   "Device",
        "Tensor", "Unknown",  "List", "Tuple", "Dict",  "Optional", "Union",  "Future"};
    if (type->cls || type->kind >= WK_TYPE_NATIVE) {
        wk_text_puts(cx, text, type->cls ? type->cls->name : type->name);
        return;
    }
    wk_text_puts(cx, text, names[type->kind]);
    if (type->kind <= WK_TYPE_UNKNOWN) return;
    wk_text_puts(cx, text, type->count ? "[" : "[()");
    for (size_t i = 0; i < type->count; i++) {
        if (i) wk_text_puts(cx, text, ", ");
        wk_text_type(cx, text, type->parts[i]);
    }
    wk_text_puts(cx, text, "]");
}

wick_status wk_type_tag(wick_ctx *cx, const wk_type *type, wick_value *out) {
    wk_text text = {0};
    *out = wk_none();
    if (type->kind != WK_TYPE_LIST && type->kind != WK_TYPE_DICT) return WICK_OK;
    wk_text_type(cx, &text, type);
    return wk_string_from_text(cx, &text, out);
}

/* Four names stand for whole families of types. */
static uint32_t native_kinds(const char *name) {
    if (strcmp(name, "list") == 0) return 1u << WICK_LIST;
    if (strcmp(name, "tuple") == 0) return 1u << WICK_TUPLE;
    if (strcmp(name, "AnyEnumType") == 0) return 1u << WICK_OBJECT;
    return 1u << WICK_RECORD | (strcmp(name, "AnyClassType") == 0 ? 1u << WICK_OBJECT : 0);
}

uint32_t wk_type_kinds(const wk_type *type) {
    uint32_t kinds = 0;
    switch (type->kind) {
    case WK_TYPE_NONE: return 1u << WICK_NONE;
    case WK_TYPE_BOOL: return 1u << WICK_BOOL;
    case WK_TYPE_INT: return 1u << WICK_INT;
    case WK_TYPE_FLOAT: return 1u << WICK_FLOAT;
    case WK_TYPE_COMPLEX: return 1u << WICK_COMPLEX;
    case WK_TYPE_NUMBER:
        return 1u << WICK_BOOL | 1u << WICK_INT | 1u << WICK_FLOAT | 1u << WICK_COMPLEX;
    case WK_TYPE_STRING: return 1u << WICK_STRING;
    case WK_TYPE_DEVICE: return 1u << WICK_DEVICE;
    case WK_TYPE_TENSOR: return 1u << WICK_TENSOR;
    case WK_TYPE_LIST: return 1u << WICK_LIST;
    case WK_TYPE_TUPLE: return 1u << WICK_TUPLE;
    case WK_TYPE_DICT: return 1u << WICK_DICT;
    case WK_TYPE_CLASS: return 1u << WICK_OBJECT;
    case WK_TYPE_NATIVE: return native_kinds(type->name);
    case WK_TYPE_OPTIONAL: return 1u << WICK_NONE | wk_type_kinds(type->parts[0]);
    case WK_TYPE_FUTURE:
    case WK_TYPE_UNION:
        for (size_t i = 0; i < type->count; i++) kinds |= wk_type_kinds(type->parts[i]);
        return kinds;
    default: return UINT32_MAX;
    }
}

static wick_status has_tag(wick_ctx *cx, wick_value value, const wk_type *type, bool *out) {
    wk_text text = {0};
    wk_text_type(cx, &text, type);
    wick_status st = text.status;
    *out = wk_string_is(wk_as_seq(value)->tag, wk_text_string(&text));
    wk_text_free(cx, &text);
    return st;
}

/* A list has one part, a dict two that alternate, and a tuple one for each item. */
static wick_status items_are_instances(wick_ctx *cx, wick_value value, const wk_type *type,
                                       bool *out) {
    *out = type->kind != WK_TYPE_TUPLE || wk_count(value) == type->count;
    for (size_t i = 0; *out && i < wk_count(value); i++)
        WK_CHECK(wk_is_instance(cx, wk_items(value)[i], type->parts[i % type->count], out));
    return WICK_OK;
}

/* A pickle names every C++ class as its type does, but for this one. */
static const char *record_name_of(const wk_type *native) {
    return strcmp(native->name, "RRef") == 0 ? "torch.distributed.rpc.rref" : native->name;
}

wick_status wk_is_instance(wick_ctx *cx, wick_value value, const wk_type *type, bool *out) {
    enum { WORK_PER_PART = 8 };
    /* Containers that share their items can stand for any number of them. */
    WK_CHECK(wk_spend(cx, (type->extent + (int64_t)1) * WORK_PER_PART));
    *out = wk_type_kinds(type) >> value.tag & 1;
    if (!*out) return WICK_OK;
    switch (type->kind) {
    case WK_TYPE_NUMBER: *out = value.tag != WICK_BOOL; return WICK_OK;
    case WK_TYPE_NATIVE:
        *out = native_kinds(type->name) != 1u << WICK_RECORD ||
               wk_record_is(value, record_name_of(type));
        return WICK_OK;
    case WK_TYPE_CLASS:
        *out = type->cls->kind == WK_CLASS_INTERFACE || wk_as_seq(value)->cls == type->cls;
        return WICK_OK;
    case WK_TYPE_LIST:
    case WK_TYPE_DICT:
        if (wk_as_seq(value)->tag.tag == WICK_STRING) return has_tag(cx, value, type, out);
        return items_are_instances(cx, value, type, out);
    case WK_TYPE_TUPLE: return items_are_instances(cx, value, type, out);
    case WK_TYPE_OPTIONAL:
    case WK_TYPE_FUTURE:
    case WK_TYPE_UNION:
        *out = type->kind == WK_TYPE_OPTIONAL && wk_is_none(value);
        for (size_t i = 0; !*out && i < type->count; i++)
            WK_CHECK(wk_is_instance(cx, value, type->parts[i], out));
        return WICK_OK;
    default: return WICK_OK;
    }
}

int64_t wk_class_slot(const wk_class *cls, const char *name, size_t length) {
    for (size_t slot = 0; slot < cls->attribute_count; slot++) {
        const char *known = cls->attributes[slot].name;
        if (known && strncmp(known, name, length) == 0 && strlen(known) == length)
            return (int64_t)slot;
    }
    return -1;
}
