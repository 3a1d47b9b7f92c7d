#include "import/export/signature.h"

#include "import/export/scope.h"

typedef struct signature_reader {
    wick_ctx *cx;
    wk_module_tree *modules;
    const json_object *graph;
    wick_value stores[2];
    /* What a mutation may name, mapped to its wk_lifted_input. */
    wk_map attributes, user_inputs;
    wk_signature *signature;
} signature_reader;

typedef enum attribute_kind { PARAMETER, BUFFER, CONSTANT } attribute_kind;

static const struct attribute_spec {
    const char *tag, *name_key;
    attribute_kind kind;
} attribute_specs[] = {{"parameter", "parameter_name", PARAMETER},
                       {"buffer", "buffer_name", BUFFER},
                       {"tensor_constant", "tensor_constant_name", CONSTANT},
                       {"custom_obj", "custom_obj_name", CONSTANT}};

/* The graph may read a tied weight under only one of its names. */
static wick_status add_weights(const signature_reader *reader) {
    wick_value weights = reader->stores[WK_EXPORT_WEIGHTS];
    for (size_t i = 0; i < wk_dict_count(weights); i++) {
        wick_value value = wk_dict_value(weights, i);
        wk_member *member;
        WK_CHECK(wk_module_tree_add(reader->cx, reader->modules,
                                    wk_as_string(wk_dict_key(weights, i))->bytes, value, &member));
        if (value.tag != WICK_TENSOR) continue;
        member->attribute.is_parameter = wk_as_cell(value)->flags & WK_PARAMETER;
        member->attribute.is_buffer = !member->attribute.is_parameter;
    }
    return WICK_OK;
}

static wick_status find_member(const signature_reader *reader, const char *name,
                               attribute_kind kind, bool persistent, wk_member **out) {
    const wick_value *value = NULL;
    for (size_t store = 0; store < WK_COUNT(reader->stores) && !value; store++)
        value = wk_dict_find_text(reader->stores[store], name, strlen(name));
    if (!value)
        return wk_export_malformed(reader->cx, "its graph needs '%s', which the archive lacks",
                                   name);
    WK_CHECK(wk_module_tree_add(reader->cx, reader->modules, name, *value, out));
    bool is_tensor = value->tag == WICK_TENSOR;
    (*out)->attribute.is_parameter = is_tensor && kind == PARAMETER;
    (*out)->attribute.is_buffer = is_tensor && kind == BUFFER;
    (*out)->attribute.is_transient = is_tensor && kind == BUFFER && !persistent;
    return WICK_OK;
}

static wick_status read_attribute(signature_reader *reader, const struct attribute_spec *spec,
                                  const json_object *details, wk_lifted_input *out) {
    wick_ctx *cx = reader->cx;
    json_object *persistent = wk_json_member(details, "persistent", json_type_boolean);
    const char *name;
    wk_member *member;
    size_t *slots;
    WK_CHECK(wk_json_text(cx, details, spec->name_key, &name));
    WK_CHECK(find_member(reader, name, spec->kind,
                         !persistent || json_object_get_boolean(persistent), &member));
    WK_CHECK(WK_ARENA_NEW(cx, reader->modules->arena, member->depth, &slots));
    *out = (wk_lifted_input){WK_LIFTED_STATE, slots, member->depth};
    for (; member->owner; member = member->owner) slots[member->depth - 1] = member->slot;
    return wk_map_set(cx, &reader->attributes, name, strlen(name), out);
}

static const wk_type *type_of_constant(wick_value constant) {
    static const wk_type_kind kinds[WICK_STRING + 1] = {
        [WICK_NONE] = WK_TYPE_NONE,     [WICK_BOOL] = WK_TYPE_BOOL,
        [WICK_INT] = WK_TYPE_INT,       [WICK_FLOAT] = WK_TYPE_FLOAT,
        [WICK_DEVICE] = WK_TYPE_DEVICE, [WICK_COMPLEX] = WK_TYPE_COMPLEX,
        [WICK_STRING] = WK_TYPE_STRING};
    return wk_simple_type(kinds[constant.tag]);
}

/* The graph's own input says all that there is to know: a constant stands there as a literal. */
static wick_status read_leaf(signature_reader *reader, wk_json_choice argument, size_t at) {
    wick_ctx *cx = reader->cx;
    wk_signature *signature = reader->signature;
    wk_leaf *leaf = &signature->leaves[signature->leaf_count++];
    const char *name = wk_export_value_name(argument);
    if (!name) {
        leaf->is_fixed = true;
        WK_CHECK(wk_export_literal(cx, argument, &leaf->constant));
        signature->input_types[at] = type_of_constant(leaf->constant);
        return WICK_OK;
    }
    if (wk_same_text(argument.tag, "as_sym_int"))
        return wk_json_field(cx, wk_json_member(reader->graph, "sym_int_values", json_type_object),
                             name, json_type_object, &leaf->size);
    if (!wk_same_text(argument.tag, "as_tensor")) return WICK_OK;
    WK_CHECK(wk_json_field(cx, wk_json_member(reader->graph, "tensor_values", json_type_object),
                           name, json_type_object, &leaf->meta));
    return wk_map_set(cx, &reader->user_inputs, name, strlen(name), &signature->inputs[at]);
}

static wick_status read_input(signature_reader *reader, json_object *spec, json_object *input,
                              size_t at) {
    wick_ctx *cx = reader->cx;
    wk_lifted_input *out = &reader->signature->inputs[at];
    wk_json_choice role, argument;
    WK_CHECK(wk_json_union(cx, spec, &role));
    WK_CHECK(wk_json_union(cx, input, &argument));
    reader->signature->input_types[at] = wk_export_value_type(argument);
    if (wk_same_text(role.tag, "user_input") || wk_same_text(role.tag, "constant_input"))
        return read_leaf(reader, argument, at);
    if (wk_same_text(role.tag, "token")) return out->role = WK_LIFTED_TOKEN, WICK_OK;
    for (size_t i = 0; i < WK_COUNT(attribute_specs); i++)
        if (wk_same_text(role.tag, attribute_specs[i].tag))
            return read_attribute(reader, &attribute_specs[i], role.value, out);
    return wk_errorf(cx, WICK_EUNSUPPORTED,
                     "the program has an input of the kind '%s', which wick doesn't know",
                     role.tag);
}

static wick_status read_mutation(const signature_reader *reader, const json_object *details,
                                 const char *name_key, const wk_map *targets,
                                 wk_lifted_output *out) {
    wick_ctx *cx = reader->cx;
    const char *name;
    WK_CHECK(wk_json_text(cx, details, name_key, &name));
    const wk_lifted_input *target = wk_map_get(targets, name, strlen(name));
    WK_EXPORT_REQUIRE(target, "it says that it changes '%s', but has no such input", name);
    *out = (wk_lifted_output){WK_LIFTED_STATE, (size_t)(target - reader->signature->inputs)};
    return WICK_OK;
}

static wick_status read_output(const signature_reader *reader, json_object *spec,
                               wk_lifted_output *out) {
    wk_json_choice role;
    WK_CHECK(wk_json_union(reader->cx, spec, &role));
    if (wk_same_text(role.tag, "user_output")) return out->role = WK_LIFTED_USER, WICK_OK;
    if (wk_same_text(role.tag, "token")) return out->role = WK_LIFTED_TOKEN, WICK_OK;
    if (wk_same_text(role.tag, "buffer_mutation"))
        return read_mutation(reader, role.value, "buffer_name", &reader->attributes, out);
    if (wk_same_text(role.tag, "parameter_mutation"))
        return read_mutation(reader, role.value, "parameter_name", &reader->attributes, out);
    if (wk_same_text(role.tag, "user_input_mutation"))
        return read_mutation(reader, role.value, "user_input_name", &reader->user_inputs, out);
    return wk_errorf(reader->cx, WICK_EUNSUPPORTED,
                     "the program has an output of the kind '%s', which wick doesn't know. Export "
                     "the model for inference, without gradients",
                     role.tag);
}

/* Gives the specifications, and the graph's values that they fit. */
static wick_status read_side(wick_ctx *cx, const json_object *graph_module, const char *specs_key,
                             const char *values_key, json_object **specs, json_object **values) {
    json_object *signature, *graph;
    WK_CHECK(wk_json_field(cx, graph_module, "signature", json_type_object, &signature));
    WK_CHECK(wk_json_field(cx, graph_module, "graph", json_type_object, &graph));
    WK_CHECK(wk_json_field(cx, signature, specs_key, json_type_array, specs));
    WK_CHECK(wk_json_field(cx, graph, values_key, json_type_array, values));
    WK_EXPORT_REQUIRE(wk_json_count(*specs) == wk_json_count(*values),
                      "its graph has %zu %s, but its signature %zu", wk_json_count(*values),
                      values_key, wk_json_count(*specs));
    return WICK_OK;
}

wick_status wk_signature_read(wick_ctx *cx, const wk_export_archive *archive,
                              const json_object *graph_module, wk_module_tree *modules,
                              wk_signature *out) {
    wk_arena *arena = modules->arena;
    signature_reader reader = {cx,
                               modules,
                               wk_json_member(graph_module, "graph", json_type_object),
                               .attributes = {.arena = arena},
                               .user_inputs = {.arena = arena},
                               .signature = out};
    json_object *specs, *values;
    WK_CHECK(
        wk_export_read_store(cx, archive, WK_EXPORT_WEIGHTS, &reader.stores[WK_EXPORT_WEIGHTS]));
    WK_CHECK(wk_export_read_store(cx, archive, WK_EXPORT_CONSTANTS,
                                  &reader.stores[WK_EXPORT_CONSTANTS]));
    WK_CHECK(add_weights(&reader));
    WK_CHECK(read_side(cx, graph_module, "input_specs", "inputs", &specs, &values));
    *out = (wk_signature){.input_count = wk_json_count(specs)};
    WK_CHECK(WK_ARENA_NEW(cx, arena, out->input_count, &out->inputs));
    WK_CHECK(WK_ARENA_NEW(cx, arena, out->input_count, &out->input_types));
    WK_CHECK(WK_ARENA_NEW(cx, arena, out->input_count, &out->leaves));
    for (size_t i = 0; i < out->input_count; i++)
        WK_CHECK(read_input(&reader, wk_json_at(specs, i), wk_json_at(values, i), i));
    WK_CHECK(read_side(cx, graph_module, "output_specs", "outputs", &specs, &values));
    out->output_count = wk_json_count(specs);
    WK_CHECK(WK_ARENA_NEW(cx, arena, out->output_count, &out->outputs));
    for (size_t i = 0; i < out->output_count; i++)
        WK_CHECK(read_output(&reader, wk_json_at(specs, i), &out->outputs[i]));
    return WICK_OK;
}
