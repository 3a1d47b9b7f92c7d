#include <string.h>

#include "mobile/emitter.h"

/* ---- Types ---- */

static bool is_recast(const wk_class *cls) {
    return cls && (cls->kind == WK_CLASS_PLAIN || cls->kind == WK_CLASS_ENUM);
}

const wk_class *wk_recast_class_in(const wk_type *type) {
    const wk_class *found = is_recast(type->cls) ? type->cls : NULL;
    for (size_t i = 0; !found && i < type->count; i++) found = wk_recast_class_in(type->parts[i]);
    return found;
}

/* Named tuples become plain ones. Classes and unions become Any, which the runtime
 * doesn't check. */
static wick_status simplify(wick_ctx *cx, wk_arena *arena, const wk_type *type,
                            const wk_type **out) {
    const wk_type **parts;
    *out = type;
    if (type->kind == WK_TYPE_FUTURE) return simplify(cx, arena, type->parts[0], out);
    if (type->kind == WK_TYPE_CLASS || type->kind == WK_TYPE_UNION ||
        type->kind == WK_TYPE_VARIABLE || type->kind == WK_TYPE_UNKNOWN)
        *out = wk_simple_type(WK_TYPE_ANY);
    if (*out != type || type->kind < WK_TYPE_LIST || type->kind == WK_TYPE_NATIVE) return WICK_OK;
    WK_CHECK(WK_ARENA_NEW(cx, arena, type->count, &parts));
    for (size_t i = 0; i < type->count; i++)
        WK_CHECK(simplify(cx, arena, type->parts[i], &parts[i]));
    return wk_type_new(cx, arena, type->kind, type->count, parts, out);
}

/* The runtime's parser wants "Tuple[]" for Python's "Tuple[()]". */
static void respell_empty_tuples(char *text) {
    for (char *at; (at = strstr(text, "()"));) memmove(at, at + 2, strlen(at + 2) + 1);
}

wick_status wk_mobile_type(wick_ctx *cx, wk_arena *arena, const wk_type *type, const char **out) {
    wk_text text = {0};
    WK_CHECK(simplify(cx, arena, type, &type));
    wk_text_type(cx, &text, type);
    wick_status st = text.status;
    if (!st) respell_empty_tuples(text.bytes);
    if (!st) st = wk_arena_text(cx, arena, text.bytes, strlen(text.bytes), out);
    wk_text_free(cx, &text);
    return st;
}

/* ---- Values ---- */

/* Operators insist on the item type of these lists, and take any other. */
static const char *type_by_items(wick_value list) {
    static const char *const types[] = {[WICK_BOOL] = "List[bool]",
                                        [WICK_INT] = "List[int]",
                                        [WICK_FLOAT] = "List[float]",
                                        [WICK_TENSOR] = "List[Tensor]"};
    int64_t kind = wk_count(list) ? wk_items(list)[0].tag : WICK_NONE;
    for (size_t i = 1; i < wk_count(list); i++)
        if (wk_items(list)[i].tag != kind) return NULL;
    return kind < (int64_t)WK_COUNT(types) ? types[kind] : NULL;
}

wick_status wk_mobile_tag(wick_ctx *cx, wk_arena *arena, wick_value value, const wk_type *type) {
    if (value.tag != WICK_LIST && value.tag != WICK_DICT) return WICK_OK;
    wick_value *tag = &wk_as_seq(value)->tag;
    const char *text = NULL;
    type = wk_without_optional(type);
    if (type->kind == (value.tag == WICK_LIST ? WK_TYPE_LIST : WK_TYPE_DICT))
        WK_CHECK(wk_mobile_type(cx, arena, type, &text));
    else if (wk_is_none(*tag) && value.tag == WICK_LIST)
        text = type_by_items(value);
    if (!text) return WICK_OK;
    wk_assign(cx, tag, wk_none());
    return wk_string_from(cx, text, tag);
}

typedef struct recaster {
    wick_ctx *cx;
    wk_map visited;     /* from each container to the cell that stands for it */
    wk_values replaced; /* keeps those keys alive */
    wk_arena arena;
} recaster;

static const wk_type *type_of_item(const wk_seq *seq, const wk_type *type, size_t at) {
    if (seq->cell.kind == WICK_OBJECT && at < seq->cls->attribute_count)
        return seq->cls->attributes[at].type;
    type = wk_without_optional(type);
    bool has_parts = type->count && type->kind >= WK_TYPE_LIST && type->kind <= WK_TYPE_DICT;
    return has_parts ? type->parts[at % type->count] : wk_simple_type(WK_TYPE_ANY);
}

static wick_status replace_object(recaster *recast, wick_value *place) {
    wick_ctx *cx = recast->cx;
    wick_value object = *place;
    wick_kind kind = wk_as_seq(object)->cls->kind == WK_CLASS_ENUM ? WICK_TUPLE : WICK_LIST;
    WK_CHECK(WK_RESERVE(cx, &recast->replaced, recast->replaced.count + 1));
    WK_CHECK(wk_seq_new(cx, kind, wk_count(object), wk_items(object), place));
    recast->replaced.items[recast->replaced.count++] = object;
    return WICK_OK;
}

/* `*place` owns its value. */
static wick_status make_mobile(recaster *recast, wick_value *place, const wk_type *type) {
    wick_ctx *cx = recast->cx;
    if (!wk_is_seq(*place) || place->tag == WICK_RECORD) return WICK_OK;
    wk_seq *seq = wk_as_seq(*place);
    const void *known = wk_map_get(&recast->visited, seq, WK_BY_ADDRESS);
    if (known) {
        wk_assign(cx, place, wk_value_of(known));
        return WICK_OK;
    }
    wick_status st = WICK_OK;
    WK_CHECK(wk_descend(cx, "the model's values"));
    for (size_t i = 0; !st && i < seq->count; i++)
        st = make_mobile(recast, &seq->items[i], type_of_item(seq, type, i));
    wk_ascend(cx);
    WK_CHECK(st);
    WK_CHECK(wk_mobile_tag(cx, &recast->arena, *place, type));
    if (place->tag == WICK_OBJECT && is_recast(seq->cls)) WK_CHECK(replace_object(recast, place));
    return wk_map_set(cx, &recast->visited, seq, WK_BY_ADDRESS, place->as.p);
}

wick_status wk_make_values_mobile(wick_ctx *cx, wk_bytecode *model) {
    const wk_type *any = wk_simple_type(WK_TYPE_ANY);
    recaster recast = {cx};
    wick_status st = make_mobile(&recast, &model->root, any);
    for (size_t i = 0; i < model->functions.count; i++) {
        wk_values *constants = &model->functions.items[i]->constants;
        for (size_t at = 0; !st && at < constants->count; at++)
            st = make_mobile(&recast, &constants->items[at], any);
    }
    wk_map_free(cx, &recast.visited);
    wk_values_free(cx, &recast.replaced);
    wk_arena_free(cx, &recast.arena);
    return st;
}
