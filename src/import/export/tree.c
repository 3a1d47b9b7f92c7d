#include "import/export/tree.h"

#include "value/repr.h"
#include "value/sequence.h"

enum { LONGEST_PATH = 200 };

typedef struct tree_reader {
    wk_arena *scratch;
    const json_object *named_tuples;
    size_t leaves;
} tree_reader;

static wick_status read_key(wick_ctx *cx, json_object *key, wick_value *out) {
    const char *tag = json_object_is_type(key, json_type_string)   ? "as_string"
                      : json_object_is_type(key, json_type_double) ? "as_float"
                                                                   : "as_int";
    WK_REQUIRE(key && !json_object_is_type(key, json_type_array), WICK_EUNSUPPORTED,
               "the program takes or returns a dict whose keys are neither strings nor numbers");
    return wk_export_literal(cx, (wk_json_choice){tag, key}, out);
}

static wick_status read_keys(wick_ctx *cx, const json_object *keys, wk_tree *tree) {
    WK_CHECK(wk_list_new(cx, tree->count, NULL, &tree->keys));
    WK_CHECK(wk_temporary(cx, tree->keys));
    for (size_t i = 0; i < tree->count; i++) {
        wick_value key;
        WK_CHECK(read_key(cx, wk_json_at(keys, i), &key));
        wk_items(tree->keys)[i] = wk_retain(key);
    }
    return WICK_OK;
}

/* A dict's context lists its keys, and so does that of a ModelOutput. A dataclass's has a list of
 * the fields that are present and one of those that are None. */
static const json_object *keys_in(const json_object *context, size_t count) {
    if (json_object_is_type(context, json_type_object))
        context = wk_json_member(context, "dict_context", json_type_array);
    else if (wk_json_count(context) == 2 &&
             json_object_is_type(wk_json_at(context, 0), json_type_array))
        context = wk_json_at(context, 0);
    bool fits = json_object_is_type(context, json_type_array) && wk_json_count(context) == count;
    return fits ? context : NULL;
}

static wick_status parse_text(wick_ctx *cx, json_object *text, json_object **out) {
    return wk_json_parse(cx, "the structure of the program's call", json_object_get_string(text),
                         (size_t)json_object_get_string_len(text), out);
}

/* A class of the model's own becomes a dict if its context names its parts, and else a tuple. */
static wick_status read_mapping(wick_ctx *cx, json_object *context, bool required, wk_tree *tree) {
    json_object *parsed = NULL;
    const char *text =
        json_object_is_type(context, json_type_string) ? json_object_get_string(context) : "";
    if (text[0] == '[' || text[0] == '{') WK_CHECK(parse_text(cx, context, &parsed));
    const json_object *keys = keys_in(parsed ? parsed : context, tree->count);
    tree->kind = keys ? WICK_DICT : WICK_TUPLE;
    wick_status st = keys       ? read_keys(cx, keys, tree)
                     : required ? wk_export_malformed(cx, "a dict lacks a key for each item")
                                : WICK_OK;
    json_object_put(parsed);
    return st;
}

static wick_status read_kind(wick_ctx *cx, const tree_reader *reader, const char *type,
                             json_object *context, wk_tree *tree) {
    if (wk_same_text(type, "builtins.list") || wk_same_text(type, "collections.deque") ||
        wk_same_text(type, "torch.fx.immutable_collections.immutable_list"))
        return tree->kind = WICK_LIST, WICK_OK;
    if (!wk_same_text(type, "collections.namedtuple"))
        return read_mapping(cx, context, wk_same_text(type, "builtins.dict"), tree);
    const char *name = context ? json_object_get_string(context) : NULL;
    json_object *known = name ? wk_json_member(reader->named_tuples, name, json_type_object) : NULL;
    json_object *fields = wk_json_member(known, "field_names", json_type_array);
    tree->kind = WICK_TUPLE;
    return fields && wk_json_count(fields) == tree->count ? read_keys(cx, fields, tree) : WICK_OK;
}

/* The JSON's depth is bounded, and with it every recursion over a tree. */
static wick_status read_node(wick_ctx *cx, tree_reader *reader, json_object *node, wk_tree *out) {
    json_object *children;
    WK_CHECK(wk_json_field(cx, node, "children_spec", json_type_array, &children));
    json_object *type = wk_json_member(node, "type", json_type_string);
    *out = (wk_tree){.count = type ? wk_json_count(children) : 0};
    if (!type) return out->leaf = reader->leaves++, WICK_OK;
    WK_CHECK(read_kind(cx, reader, json_object_get_string(type),
                       json_object_object_get(node, "context"), out));
    WK_CHECK(WK_ARENA_NEW(cx, reader->scratch, out->count, &out->children));
    for (size_t i = 0; i < out->count; i++)
        WK_CHECK(read_node(cx, reader, wk_json_at(children, i), &out->children[i]));
    return WICK_OK;
}

wick_status wk_tree_read(wick_ctx *cx, wk_arena *scratch, json_object *spec,
                         const json_object *named_tuples, wk_tree *out, size_t *leaves) {
    tree_reader reader = {scratch, named_tuples};
    json_object *versioned;
    WK_CHECK(parse_text(cx, spec, &versioned));
    bool known =
        wk_json_count(versioned) == 2 && json_object_get_int(wk_json_at(versioned, 0)) == 1;
    wick_status st = known
                         ? read_node(cx, &reader, wk_json_at(versioned, 1), out)
                         : wk_export_malformed(cx, "the structure of its call is not of version 1");
    json_object_put(versioned);
    *leaves = reader.leaves;
    return st;
}

static void add_step(wick_ctx *cx, wk_text *path, const wk_tree *tree, size_t at) {
    wick_value key = wk_is_none(tree->keys) ? wk_int((int64_t)at) : wk_items(tree->keys)[at];
    if (tree->kind == WICK_TUPLE && key.tag == WICK_STRING) {
        wk_text_printf(cx, path, ".%s", wk_as_string(key)->bytes);
        return;
    }
    wk_text_puts(cx, path, "[");
    wk_text_repr(cx, path, key, LONGEST_PATH);
    wk_text_puts(cx, path, "]");
}

wick_status wk_tree_name(wick_ctx *cx, wk_arena *scratch, wk_tree *tree, const char *root) {
    WK_CHECK(wk_arena_text(cx, scratch, root, WK_MIN(strlen(root), LONGEST_PATH), &tree->path));
    for (size_t i = 0; i < tree->count; i++) {
        wk_text path = {0};
        wk_text_puts(cx, &path, tree->path);
        add_step(cx, &path, tree, i);
        wick_status st = path.status;
        if (!st) st = wk_tree_name(cx, scratch, &tree->children[i], wk_text_string(&path));
        wk_text_free(cx, &path);
        WK_CHECK(st);
    }
    return WICK_OK;
}

static const wk_type *common_item_type(const wk_tree *tree) {
    for (size_t i = 1; i < tree->count; i++)
        if (!wk_type_equal(tree->children[0].type, tree->children[i].type))
            return wk_simple_type(WK_TYPE_ANY);
    return tree->count ? tree->children[0].type : wk_simple_type(WK_TYPE_TENSOR);
}

static const wk_type *common_key_type(const wk_tree *tree) {
    int64_t kind = tree->count ? wk_items(tree->keys)[0].tag : WICK_STRING;
    for (size_t i = 1; i < tree->count; i++)
        if (wk_items(tree->keys)[i].tag != kind) return wk_simple_type(WK_TYPE_ANY);
    return wk_simple_type(kind == WICK_STRING  ? WK_TYPE_STRING
                          : kind == WICK_INT   ? WK_TYPE_INT
                          : kind == WICK_FLOAT ? WK_TYPE_FLOAT
                                               : WK_TYPE_BOOL);
}

static wick_status container_type(wick_ctx *cx, wk_arena *arena, wk_tree *tree) {
    if (tree->kind == WICK_LIST)
        return wk_type_new(cx, arena, WK_TYPE_LIST, 1, (const wk_type *[]){common_item_type(tree)},
                           &tree->type);
    if (tree->kind == WICK_DICT)
        return wk_type_new(cx, arena, WK_TYPE_DICT, 2,
                           (const wk_type *[]){common_key_type(tree), common_item_type(tree)},
                           &tree->type);
    const wk_type **parts;
    WK_CHECK(WK_SCRATCH(cx, tree->count, &parts));
    for (size_t i = 0; i < tree->count; i++) parts[i] = tree->children[i].type;
    return wk_type_new(cx, arena, WK_TYPE_TUPLE, tree->count, parts, &tree->type);
}

wick_status wk_tree_find_types(wick_ctx *cx, wk_arena *arena, wk_tree *tree,
                               wk_var *const *leaves) {
    if (tree->kind == WICK_NONE) return tree->type = leaves[tree->leaf]->type, WICK_OK;
    for (size_t i = 0; i < tree->count; i++)
        WK_CHECK(wk_tree_find_types(cx, arena, &tree->children[i], leaves));
    wick_status st = container_type(cx, arena, tree);
    /* A type may be too long to spell, and is then only left unsaid. */
    if (st) tree->type = wk_simple_type(WK_TYPE_ANY);
    return st == WICK_ENOMEM ? st : WICK_OK;
}

const wk_tree *wk_tree_child(const wk_tree *tree, wick_value key) {
    if (tree->kind != WICK_DICT && key.tag == WICK_INT)
        return (uint64_t)key.as.i < tree->count ? &tree->children[key.as.i] : NULL;
    for (size_t i = 0; !wk_is_none(tree->keys) && i < tree->count; i++) {
        wick_value own = wk_items(tree->keys)[i];
        if (key.tag == WICK_STRING ? wk_string_is(own, wk_as_string(key)->bytes)
                                   : wk_identical(own, key))
            return &tree->children[i];
    }
    return NULL;
}
