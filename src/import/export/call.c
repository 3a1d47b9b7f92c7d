#include "import/export/call.h"

#include <stdio.h>

#include "import/export/arithmetic.h"
#include "value/repr.h"
#include "value/sequence.h"

enum { LONGEST_NOTED = 60, ANY_SIZE = -1 };

/* The entry of the module itself, among those of its submodules. */
static wick_status find_signature(wick_ctx *cx, const json_object *module, json_object **out) {
    json_object *entries;
    WK_CHECK(wk_json_field(cx, module, "module_call_graph", json_type_array, &entries));
    for (size_t i = 0; i < wk_json_count(entries); i++) {
        const char *name;
        WK_CHECK(wk_json_text(cx, wk_json_at(entries, i), "fqn", &name));
        if (!*name)
            return wk_json_field(cx, wk_json_at(entries, i), "signature", json_type_object, out);
    }
    return wk_export_malformed(cx, "module_call_graph doesn't say how the module is called");
}

static wick_status read_tree(const wk_call *call, const char *key, size_t expected_leaves,
                             wk_tree *out) {
    wick_ctx *cx = call->cx;
    json_object *module = wk_json_member(call->program, "graph_module", json_type_object);
    json_object *named_tuples =
        wk_json_member(module, "treespec_namedtuple_fields", json_type_object);
    json_object *signature, *spec;
    size_t leaves;
    WK_CHECK(find_signature(cx, module, &signature));
    WK_CHECK(wk_json_field(cx, signature, key, json_type_string, &spec));
    WK_CHECK(wk_tree_read(cx, call->scratch, spec, named_tuples, out, &leaves));
    WK_EXPORT_REQUIRE(leaves == expected_leaves, "%s has %zu leaves, but the graph has %zu", key,
                      leaves, expected_leaves);
    return WICK_OK;
}

/* ---- The arguments ---- */

static wick_status positional_name(const wk_call *call, size_t at, wick_value *out) {
    json_object *signature;
    WK_CHECK(find_signature(
        call->cx, wk_json_member(call->program, "graph_module", json_type_object), &signature));
    json_object *names = wk_json_member(signature, "forward_arg_names", json_type_array);
    if (at < wk_json_count(names) && json_object_is_type(wk_json_at(names, at), json_type_string))
        return wk_string_from(call->cx, json_object_get_string(wk_json_at(names, at)), out);
    char name[32];
    snprintf(name, sizeof name, "arg_%zu", at);
    return wk_string_from(call->cx, name, out);
}

/* Joins the positional arguments and the keywords in `call->arguments`. */
static wick_status read_arguments(wk_call *call, size_t *positional_count) {
    wick_ctx *cx = call->cx;
    wk_tree pair, *all = &call->arguments;
    WK_CHECK(read_tree(call, "in_spec", call->leaf_count, &pair));
    WK_EXPORT_REQUIRE(pair.count == 2 && pair.children[0].kind == WICK_TUPLE &&
                          pair.children[1].kind == WICK_DICT,
                      "in_spec is no pair of a tuple and a dict");
    const wk_tree *positional = &pair.children[0], *keywords = &pair.children[1];
    size_t first = *positional_count = positional->count;
    *all = (wk_tree){WICK_DICT, first + keywords->count};
    WK_CHECK(WK_ARENA_NEW(cx, call->scratch, all->count, &all->children));
    WK_CHECK(wk_list_new(cx, all->count, NULL, &all->keys));
    WK_CHECK(wk_temporary(cx, all->keys));
    for (size_t i = 0; i < all->count; i++) {
        wick_value *name = &wk_items(all->keys)[i];
        all->children[i] = i < first ? positional->children[i] : keywords->children[i - first];
        if (i < first)
            WK_CHECK(positional_name(call, i, name));
        else
            *name = wk_retain(wk_items(keywords->keys)[i - first]);
        WK_EXPORT_REQUIRE(name->tag == WICK_STRING, "a keyword is %s", wk_kind_name(*name));
        WK_CHECK(wk_tree_name(cx, call->scratch, &all->children[i], wk_as_string(*name)->bytes));
    }
    return WICK_OK;
}

static wick_status declare_arguments(wk_call *call, wk_function *forward, wk_vars leaves) {
    wick_ctx *cx = call->cx;
    wk_arena *arena = call->builder->arena;
    wk_vars *parameters = &forward->graph.body.parameters;
    size_t positional_count;
    WK_CHECK(read_arguments(call, &positional_count));
    WK_CHECK(WK_ARENA_NEW(cx, arena, 1 + call->arguments.count, &forward->arguments));
    forward->argument_count = 1 + call->arguments.count;
    forward->arguments[0] = (wk_argument){"self", &forward->cls->type};
    for (size_t i = 0; i < call->arguments.count; i++) {
        wk_tree *tree = &call->arguments.children[i];
        wk_argument *argument = &forward->arguments[1 + i];
        const wk_string *name = wk_as_string(wk_items(call->arguments.keys)[i]);
        WK_CHECK(wk_tree_find_types(cx, arena, tree, leaves.items));
        *argument = (wk_argument){.type = tree->type, .keyword_only = i >= positional_count};
        WK_CHECK(wk_arena_text(cx, arena, name->bytes, name->length, &argument->name));
    }
    WK_CHECK(wk_add_vars(call->builder, NULL, parameters, forward->argument_count));
    for (size_t i = 0; i < parameters->count; i++)
        parameters->items[i]->type = forward->arguments[i].type;
    return WICK_OK;
}

/* ---- Taking them apart ---- */

/* The operators take the value, its path, and then what they expect of it. */
static wick_status emit_check(wk_builder *builder, const char *name, wk_var *value,
                              const char *path, size_t count, const wick_value *expected) {
    wk_var *inputs[4] = {value};
    WK_CHECK(wk_emit_string(builder, path, &inputs[1]));
    for (size_t i = 0; i < count; i++)
        WK_CHECK(wk_emit_constant(builder, expected[i], NULL, &inputs[2 + i]));
    return wk_emit_named(builder, name, 2 + count, inputs, NULL);
}

static wick_status check_tensor(wk_call *call, const wk_leaf *leaf) {
    wick_ctx *cx = call->cx;
    wick_dtype dtype;
    json_object *sizes;
    wick_value fixed;
    WK_CHECK(wk_export_dtype(cx, leaf->meta, &dtype));
    WK_CHECK(wk_json_field(cx, leaf->meta, "sizes", json_type_array, &sizes));
    WK_CHECK(wk_list_new(cx, wk_json_count(sizes), NULL, &fixed));
    WK_CHECK(wk_temporary(cx, fixed));
    wk_text_printf(cx, &call->notes, "%s[", wk_dtype_name(dtype));
    for (size_t axis = 0; axis < wk_count(fixed); axis++) {
        json_object *size = wk_json_member(wk_json_at(sizes, axis), "as_int", json_type_int);
        wk_items(fixed)[axis] = wk_int(size ? json_object_get_int64(size) : ANY_SIZE);
        if (axis > 0) wk_text_puts(cx, &call->notes, ", ");
        WK_CHECK(wk_note_size(call, wk_json_at(sizes, axis)));
    }
    wk_text_puts(cx, &call->notes, "]");
    return emit_check(call->builder, "wick::check_tensor", leaf->var, leaf->path, 2,
                      (wick_value[]){wk_int(dtype), fixed});
}

static wick_status check_leaf(wk_call *call, const wk_leaf *leaf) {
    if (leaf->meta) return check_tensor(call, leaf);
    if (leaf->size) return wk_note_size(call, leaf->size);
    if (!leaf->is_fixed) {
        wk_text_type(call->cx, &call->notes, leaf->var->type);
        return WICK_OK;
    }
    wk_text_repr(call->cx, &call->notes, leaf->constant, LONGEST_NOTED);
    return emit_check(call->builder, "wick::check_constant", leaf->var, leaf->path, 1,
                      &leaf->constant);
}

static wick_status look_up(wk_builder *builder, wk_var *dict, wick_value key, wk_var **out) {
    char name[48];
    wk_var *inputs[2] = {dict};
    snprintf(name, sizeof name, "aten::__getitem__.Dict_%s", wk_kind_name(key));
    WK_CHECK(wk_emit_constant(builder, key, NULL, &inputs[1]));
    return wk_emit_named(builder, name, 2, inputs, out);
}

static wick_status take_apart(wk_call *call, const wk_tree *tree, wk_var *value) {
    wk_builder *builder = call->builder;
    wk_node *unpack = NULL;
    value->type = tree->type;
    if (tree->kind == WICK_NONE) {
        wk_leaf *leaf = &call->leaves[tree->leaf];
        leaf->path = tree->path;
        leaf->var = value;
        wk_text_printf(call->cx, &call->notes, "\n%s: ", leaf->path);
        return check_leaf(call, leaf);
    }
    if (tree->kind == WICK_DICT) {
        WK_CHECK(emit_check(builder, "wick::check_keys", value, tree->path, 1, &tree->keys));
    } else {
        WK_CHECK(emit_check(builder, "wick::check_length", value, tree->path, 1,
                            (wick_value[]){wk_int((int64_t)tree->count)}));
        WK_CHECK(wk_emit(builder, WK_NODE_UNPACK, 1, &value, tree->count, &unpack));
    }
    for (size_t i = 0; i < tree->count; i++) {
        wk_var *item = unpack ? wk_result(unpack, i) : NULL;
        if (!item) WK_CHECK(look_up(builder, value, wk_items(tree->keys)[i], &item));
        WK_CHECK(take_apart(call, &tree->children[i], item));
    }
    return WICK_OK;
}

/* ---- The result ---- */

static wick_status put_together(const wk_call *call, const wk_tree *tree, wk_var *const *leaves,
                                wk_var **out) {
    if (tree->kind == WICK_NONE) return *out = leaves[tree->leaf], WICK_OK;
    size_t width = tree->kind == WICK_DICT ? 2 : 1;
    wk_var **items;
    WK_CHECK(WK_ARENA_NEW(call->cx, call->scratch, width * tree->count, &items));
    for (size_t i = 0; i < tree->count; i++) {
        if (tree->kind == WICK_DICT)
            WK_CHECK(wk_emit_constant(call->builder, wk_items(tree->keys)[i], NULL, &items[2 * i]));
        WK_CHECK(put_together(call, &tree->children[i], leaves, &items[width * (i + 1) - 1]));
    }
    wk_node_kind kind = tree->kind == WICK_DICT   ? WK_NODE_DICT
                        : tree->kind == WICK_LIST ? WK_NODE_LIST
                                                  : WK_NODE_TUPLE;
    return wk_emit_value(call->builder, kind, width * tree->count, items, tree->type, out);
}

static wick_status call_and_return(wk_call *call, wk_function *forward,
                                   const wk_function *unlifted) {
    wk_builder *builder = call->builder;
    wk_vars flat = unlifted->graph.body.results.items[0]->node->inputs;
    wk_var **inputs, *result;
    wk_node *unpack;
    wk_tree tree;
    WK_CHECK(read_tree(call, "out_spec", flat.count, &tree));
    WK_CHECK(WK_ARENA_NEW(call->cx, call->scratch, 1 + call->leaf_count, &inputs));
    inputs[0] = forward->graph.body.parameters.items[0];
    for (size_t i = 0; i < call->leaf_count; i++) inputs[1 + i] = call->leaves[i].var;
    WK_CHECK(wk_emit_value(builder, WK_NODE_CALL, 1 + call->leaf_count, inputs, NULL, &result));
    result->node->function = unlifted;
    WK_CHECK(wk_emit(builder, WK_NODE_UNPACK, 1, &result, flat.count, &unpack));
    for (size_t i = 0; i < flat.count; i++) wk_result(unpack, i)->type = flat.items[i]->type;
    WK_CHECK(wk_tree_find_types(call->cx, builder->arena, &tree, flat.items));
    WK_CHECK(put_together(call, &tree, unpack->outputs.items, &result));
    forward->result = tree.type;
    return wk_set_vars(builder, &forward->graph.body.results, 1, &result);
}

static wick_status build(wk_call *call, wk_function *forward, const wk_function *unlifted) {
    wk_vars parameters = unlifted->graph.body.parameters;
    WK_CHECK(declare_arguments(call, forward, (wk_vars){parameters.items + 1, call->leaf_count}));
    for (size_t i = 0; i < call->arguments.count; i++)
        WK_CHECK(take_apart(call, &call->arguments.children[i],
                            forward->graph.body.parameters.items[1 + i]));
    WK_CHECK(wk_check_dynamic_sizes(call));
    WK_CHECK(call_and_return(call, forward, unlifted));
    if (call->notes.status || call->notes.length == 0) return call->notes.status;
    /* Each note starts with a line break. */
    return wk_arena_text(call->cx, call->builder->arena, call->notes.bytes + 1,
                         call->notes.length - 1, &forward->notes);
}

wick_status wk_build_forward(wk_call *call, wk_function *forward, const wk_function *unlifted) {
    wick_status st = build(call, forward, unlifted);
    wk_text_free(call->cx, &call->notes);
    return st;
}
