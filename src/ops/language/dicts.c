/* Dicts. PyTorch has each operator once for every type of key. */
#include "ops/language/language.h"

static wick_status length_of(WK_OP_PARAMETERS) {
    return wk_return_value(out, wk_int((int64_t)wk_dict_count(arg[0])));
}

static wick_status contains(WK_OP_PARAMETERS) {
    return wk_return_value(out, wk_bool(wk_dict_find(arg[0], arg[1])));
}

static wick_status item_at(WK_OP_PARAMETERS) {
    const wick_value *found = wk_dict_find(arg[0], arg[1]);
    if (!found) return wk_fail_about(cx, WICK_ENOTFOUND, "KeyError: ", arg[1], "");
    return wk_return_value(out, *found);
}

static wick_status get(WK_OP_PARAMETERS) {
    const wick_value *found = wk_dict_find(arg[0], arg[1]);
    return found ? wk_return_value(out, *found) : WICK_OK;
}

static wick_status get_or_default(WK_OP_PARAMETERS) {
    const wick_value *found = wk_dict_find(arg[0], arg[1]);
    return wk_return_value(out, found ? *found : arg[2]);
}

static wick_status set_item(WK_OP_PARAMETERS) { return wk_dict_set(cx, arg[0], arg[1], arg[2]); }

static wick_status set_default(WK_OP_PARAMETERS) {
    WK_CHECK(get_or_default(cx, site, arg, out));
    return wk_dict_set(cx, arg[0], arg[1], *out);
}

static wick_status delete_item(WK_OP_PARAMETERS) {
    if (wk_dict_remove(cx, arg[0], arg[1])) return WICK_OK;
    return wk_fail_about(cx, WICK_ENOTFOUND, "KeyError: ", arg[1], "");
}

static wick_status pop(WK_OP_PARAMETERS) {
    WK_CHECK(get(cx, site, arg, out));
    return delete_item(cx, site, arg, out);
}

static wick_status pop_or_default(WK_OP_PARAMETERS) {
    WK_CHECK(get_or_default(cx, site, arg, out));
    wk_dict_remove(cx, arg[0], arg[1]);
    return WICK_OK;
}

/* Unlike Python's, it takes the oldest entry. That goes by place, since NaN is no key to find. */
static wick_status pop_item(WK_OP_PARAMETERS) {
    WK_REQUIRE(wk_count(arg[0]) > 0, WICK_ENOTFOUND, "popitem(): dictionary is empty");
    WK_CHECK(wk_tuple_new(cx, 2, wk_items(arg[0]), out));
    wk_dict_drop_index(cx, wk_as_seq(arg[0]));
    wk_list_remove(cx, arg[0], 0);
    wk_list_remove(cx, arg[0], 0);
    return wk_dict_make_index(cx, wk_as_seq(arg[0]));
}

static wick_status clear(WK_OP_PARAMETERS) { return wk_seq_resize(cx, arg[0], 0); }

static wick_status update(WK_OP_PARAMETERS) {
    for (size_t i = 0, count = wk_dict_count(arg[1]); i < count; i++)
        WK_CHECK(wk_dict_set(cx, arg[0], wk_dict_key(arg[1], i), wk_dict_value(arg[1], i)));
    return WICK_OK;
}

static wick_status copy(WK_OP_PARAMETERS) { return wk_seq_copy(cx, arg[0], out); }

/* ---- Between dicts and lists ---- */

/* The part of a container's tag between `opening` and `closing` more bytes, or NULL. */
static const char *inside_tag(wick_value seq, const char *opening, size_t closing, int *length) {
    wick_value tag = wk_as_seq(seq)->tag;
    if (tag.tag != WICK_STRING) return NULL;
    const wk_string *text = wk_as_string(tag);
    size_t around = strlen(opening) + closing;
    if (text->length <= around || text->length > INT32_MAX ||
        strncmp(text->bytes, opening, strlen(opening)) != 0)
        return NULL;
    *length = (int)(text->length - around);
    return text->bytes + strlen(opening);
}

static wick_status set_tag(wick_ctx *cx, wick_value seq, const char *opening, const char *inside,
                           int length, const char *closing) {
    wk_text text = {0};
    wk_text_printf(cx, &text, "%s%.*s%s", opening, length, inside, closing);
    return wk_string_from_text(cx, &text, &wk_as_seq(seq)->tag);
}

enum { KEYS, VALUES, ENTRIES };

static wick_status tag_contents(wick_ctx *cx, wick_value list, wick_value dict, int part) {
    int length;
    const char *types = inside_tag(dict, "Dict[", 1, &length);
    const char *comma = types ? memchr(types, ',', (size_t)length) : NULL; /* a key's has none */
    if (!comma) return WICK_OK;
    if (part == ENTRIES) return set_tag(cx, list, "List[Tuple[", types, length, "]]");
    if (part == KEYS) return set_tag(cx, list, "List[", types, (int)(comma - types), "]");
    const char *values = comma + 1 + (comma[1] == ' ');
    return set_tag(cx, list, "List[", values, (int)(types + length - values), "]");
}

static wick_status contents(WK_OP_PARAMETERS) {
    int part = site->op->variant;
    WK_CHECK(wk_list_new(cx, wk_dict_count(arg[0]), NULL, out));
    for (size_t i = 0; i < wk_count(*out); i++) {
        const wick_value *entry = wk_items(arg[0]) + 2 * i;
        if (part == ENTRIES)
            WK_CHECK(wk_tuple_new(cx, 2, entry, &wk_items(*out)[i]));
        else
            wk_items(*out)[i] = wk_retain(entry[part]);
    }
    return tag_contents(cx, *out, arg[0], part);
}

static wick_status from_entries(WK_OP_PARAMETERS) {
    WK_CHECK(wk_dict_new(cx, out));
    for (size_t i = 0; i < wk_count(arg[0]); i++) {
        wick_value entry = wk_items(arg[0])[i];
        WK_REQUIRE(entry.tag == WICK_TUPLE && wk_count(entry) == 2, WICK_ETYPE,
                   "item %zu is not a tuple of a key and a value", i);
        WK_CHECK(wk_dict_set(cx, *out, wk_items(entry)[0], wk_items(entry)[1]));
    }
    int length;
    const char *types = inside_tag(arg[0], "List[Tuple[", 2, &length);
    return types ? set_tag(cx, *out, "Dict[", types, length, "]") : WICK_OK;
}

WK_OP(dict_empty, "aten::dict() -> Dict(str, Tensor)") {
    return wk_tagged_new(cx, site, WICK_DICT, "Dict[str, Tensor]", out);
}

/* `name` lacks the key's type, and `rest` is the schema after the dict's type. */
#define DICT_OP(id, key, name, rest, ...)                                                          \
    WK_OP_AS(id, "aten::" name key "(Dict(" key ", t)" rest, __VA_ARGS__)

#define DICT_OPS(id, key)                                                                          \
    DICT_OP(id##_length, key, "len.Dict_", " self) -> int", length_of, .flags = WK_OP_INDEXES);    \
    DICT_OP(id##_contains, key, "__contains__.", " dict, " key " key) -> bool", contains,          \
            .flags = WK_OP_INDEXES);                                                               \
    DICT_OP(id##_item, key, "__getitem__.Dict_", " self, " key " key) -> t(*)", item_at,           \
            .flags = WK_OP_INDEXES);                                                               \
    DICT_OP(id##_get, key, "get.", " self, " key " key) -> t(*)?", get, .flags = WK_OP_INDEXES);   \
    DICT_OP(id##_get_default, key, "get.default_", " self, " key " key, t default_value) -> t(*)", \
            get_or_default, .flags = WK_OP_INDEXES);                                               \
    DICT_OP(id##_set_item, key, "_set_item.", "(a!) l, " key "(b -> *) idx, t(c -> *) v) -> ()",   \
            set_item, .flags = WK_OP_INDEXES);                                                     \
    DICT_OP(id##_set_default, key, "setdefault.",                                                  \
            "(a!) self, " key "(b -> *) key, t(c -> *) default_value) -> t(*)", set_default,       \
            .flags = WK_OP_INDEXES);                                                               \
    DICT_OP(id##_delete, key, "Delete.Dict_", "(a!) self, " key " key) -> ()", delete_item);       \
    DICT_OP(id##_pop, key, "pop.Dict_", "(a!) self, " key " key) -> t(*)", pop);                   \
    DICT_OP(id##_pop_default, key, "pop.Dict_default_",                                            \
            "(a!) self, " key " key, t default_value) -> t(*)", pop_or_default);                   \
    DICT_OP(id##_pop_item, key, "popitem.", "(a!) self) -> ((" key ", t))", pop_item);             \
    DICT_OP(id##_clear, key, "clear.", "(a!) self) -> ()", clear);                                 \
    DICT_OP(id##_update, key, "update.", "(a!) self, Dict(" key ", t)(a!) to_add) -> ()", update); \
    DICT_OP(id##_copy, key, "copy.Dict_", "(a) self) -> Dict(" key ", t)", copy);                  \
    DICT_OP(id##_from_dict, key, "dict.Dict_", "(a) self) -> Dict(" key ", t)", copy);             \
    DICT_OP(id##_keys, key, "keys.", " self) -> " key "[](*)", contents, .variant = KEYS);         \
    DICT_OP(id##_values, key, "values.", " self) -> t[](*)", contents, .variant = VALUES);         \
    DICT_OP(id##_items, key, "items.", " self) -> ((" key ", t)[])", contents,                     \
            .variant = ENTRIES);                                                                   \
    WK_OP_AS(id##_from_entries,                                                                    \
             "aten::dict." key "((" key ", tVal)[] inputs) -> Dict(" key ", tVal)", from_entries)

DICT_OPS(dict_str, "str");
DICT_OPS(dict_int, "int");
DICT_OPS(dict_bool, "bool");
DICT_OPS(dict_float, "float");
DICT_OPS(dict_complex, "complex");
DICT_OPS(dict_tensor, "Tensor");
