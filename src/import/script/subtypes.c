#include "import/script/subtypes.h"

#include <string.h>

/* A union with more members than this is Any, so that a chain of merges stays linear. */
enum { MOST_UNIFIED_MEMBERS = 16 };

/* Two unions are compared member by member, which is too slow for those with more parts
 * than this. */
enum { LARGEST_COMPARED_UNION = 256 };

typedef bool type_relation(const wk_type *a, const wk_type *b);

static bool parts_relate(type_relation *relation, const wk_type *a, const wk_type *b) {
    if (a->kind != b->kind || a->count != b->count) return false;
    for (size_t i = 0; i < a->count; i++)
        if (!relation(a->parts[i], b->parts[i])) return false;
    return true;
}

static bool interchangeable(const wk_type *a, const wk_type *b) {
    if (a == b || a->kind == WK_TYPE_UNKNOWN || b->kind == WK_TYPE_UNKNOWN) return true;
    return a->count ? parts_relate(interchangeable, a, b) : wk_type_equal(a, b);
}

/* Besides C++ classes, PyTorch has names for whole families of types. */
static bool native_accepts(const char *name, const wk_type *actual) {
    switch (actual->kind) {
    case WK_TYPE_LIST: return strcmp(name, "list") == 0;
    case WK_TYPE_TUPLE: return strcmp(name, "tuple") == 0;
    case WK_TYPE_CLASS:
        return strcmp(name, actual->cls->kind == WK_CLASS_ENUM ? "AnyEnumType" : "AnyClassType") ==
               0;
    case WK_TYPE_NATIVE:
        return strcmp(name, actual->name) == 0 || strcmp(name, "AnyClassType") == 0;
    default: return false;
    }
}

static bool is_choice(const wk_type *type) {
    return type->kind == WK_TYPE_OPTIONAL || type->kind == WK_TYPE_UNION;
}

static size_t member_count(const wk_type *type) {
    return is_choice(type) ? type->count + (type->kind == WK_TYPE_OPTIONAL) : 1;
}

static const wk_type *member(const wk_type *type, size_t at) {
    if (!is_choice(type)) return type;
    return at < type->count ? type->parts[at] : wk_simple_type(WK_TYPE_NONE);
}

static bool accepts_members(const wk_type *formal, const wk_type *choice) {
    for (size_t i = 0; i < member_count(choice); i++)
        if (!wk_type_accepts(formal, member(choice, i))) return false;
    return true;
}

static bool member_accepts(const wk_type *choice, const wk_type *actual) {
    for (size_t i = 0; i < member_count(choice); i++)
        if (wk_type_accepts(member(choice, i), actual)) return true;
    return false;
}

bool wk_type_accepts(const wk_type *formal, const wk_type *actual) {
    if (formal == actual || actual->kind == WK_TYPE_UNKNOWN) return true;
    if (formal->kind == WK_TYPE_UNION && formal->extent > LARGEST_COMPARED_UNION)
        return interchangeable(formal, actual);
    if (is_choice(actual)) return accepts_members(formal, actual);
    switch (formal->kind) {
    case WK_TYPE_ANY:
    case WK_TYPE_UNKNOWN:
    case WK_TYPE_VARIABLE: return true;
    case WK_TYPE_NUMBER: return actual->kind >= WK_TYPE_BOOL && actual->kind <= WK_TYPE_NUMBER;
    case WK_TYPE_OPTIONAL:
    case WK_TYPE_UNION: return member_accepts(formal, actual);
    case WK_TYPE_LIST:
    case WK_TYPE_DICT: return interchangeable(formal, actual);
    case WK_TYPE_TUPLE:
    case WK_TYPE_FUTURE: return parts_relate(wk_type_accepts, formal, actual);
    case WK_TYPE_CLASS:
        return actual->kind == WK_TYPE_CLASS &&
               (formal->cls == actual->cls || formal->cls->kind == WK_CLASS_INTERFACE);
    case WK_TYPE_NATIVE: return native_accepts(formal->name, actual);
    default: return formal->kind == actual->kind;
    }
}

bool wk_type_mentions(const wk_type *type, wk_type_kind kind) {
    for (size_t i = 0; i < type->count; i++)
        if (wk_type_mentions(type->parts[i], kind)) return true;
    return type->kind == kind;
}

const wk_type *wk_type_member(const wk_type *type, wk_type_kind kind) {
    const wk_type *found = NULL;
    for (size_t i = 0; type && i < member_count(type); i++) {
        if (member(type, i)->kind != kind) continue;
        if (found) return NULL;
        found = member(type, i);
    }
    return found;
}

static wick_status unify_parts(wick_ctx *cx, wk_arena *arena, const wk_type *a, const wk_type *b,
                               const wk_type **out) {
    const wk_type **parts;
    WK_CHECK(WK_ARENA_NEW(cx, arena, a->count, &parts));
    for (size_t i = 0; i < a->count; i++)
        WK_CHECK(wk_type_unify(cx, arena, a->parts[i], b->parts[i], &parts[i]));
    return wk_type_new(cx, arena, a->kind, a->count, parts, out);
}

static wick_status make_choice(wick_ctx *cx, wk_arena *arena, const wk_type *a, const wk_type *b,
                               const wk_type **out) {
    const wk_type *members[MOST_UNIFIED_MEMBERS];
    size_t count = 0, first_count = member_count(a), total = first_count + member_count(b);
    bool optional = false;
    *out = wk_simple_type(WK_TYPE_ANY);
    if (total > MOST_UNIFIED_MEMBERS) return WICK_OK;
    for (size_t i = 0; i < total; i++) {
        const wk_type *type = i < first_count ? member(a, i) : member(b, i - first_count);
        if (type->kind == WK_TYPE_NONE)
            optional = true;
        else if (i < first_count || !wk_type_accepts(a, type))
            members[count++] = type;
    }
    if (count == 0) return WICK_OK;
    *out = members[0];
    if (count > 1) WK_CHECK(wk_type_new(cx, arena, WK_TYPE_UNION, count, members, out));
    members[0] = *out;
    return optional ? wk_type_new(cx, arena, WK_TYPE_OPTIONAL, 1, members, out) : WICK_OK;
}

wick_status wk_type_unify(wick_ctx *cx, wk_arena *arena, const wk_type *a, const wk_type *b,
                          const wk_type **out) {
    bool a_will_do = wk_type_accepts(a, b);
    if (a == b || (a_will_do && !wk_type_mentions(a, WK_TYPE_UNKNOWN)))
        *out = a;
    else if (b->kind != WK_TYPE_UNKNOWN && wk_type_accepts(b, a))
        *out = b;
    else if (a_will_do)
        *out = a;
    else if (a->kind == WK_TYPE_TUPLE && b->kind == WK_TYPE_TUPLE && a->count == b->count)
        return unify_parts(cx, arena, a, b, out);
    else
        return make_choice(cx, arena, a, b, out);
    return WICK_OK;
}
