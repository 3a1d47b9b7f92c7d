#include "import/export/export.h"

#include <stdio.h>

#include "import/export/scope.h"
#include "import/export/signature.h"

/* PyTorch 2.4 writes the first, and 2.6 to 2.14 the last. */
enum { OLDEST_SCHEMA = 5, NEWEST_SCHEMA = 8 };

#define GRAPH_NAME "__torch__.exported_graph"

static wick_status read_version(wick_ctx *cx, const json_object *json, wk_program *program) {
    json_object *version;
    int64_t major, minor;
    char text[48];
    WK_CHECK(wk_json_field(cx, json, "schema_version", json_type_object, &version));
    WK_CHECK(wk_json_int(cx, version, "major", &major));
    WK_CHECK(wk_json_int(cx, version, "minor", &minor));
    snprintf(text, sizeof text, "%" PRId64 ".%" PRId64, major, minor);
    WK_REQUIRE(major >= OLDEST_SCHEMA && major <= NEWEST_SCHEMA, WICK_EUNSUPPORTED,
               "the program has schema version %s, but wick reads the major versions %d to %d. "
               "Export the model with a PyTorch from 2.4 to 2.14%s",
               text, OLDEST_SCHEMA, NEWEST_SCHEMA, major > NEWEST_SCHEMA ? ", or update wick" : "");
    program->format = "export";
    return wk_arena_text(cx, &program->arena, text, strlen(text), &program->schema_version);
}

static wick_status find_write(wick_ctx *cx, void *found, const wk_node *node) {
    (void)cx;
    *(bool *)found |= node->kind == WK_NODE_OP && node->schema->writes;
    return WICK_OK;
}

static wick_status replace_view(wick_ctx *cx, void *reshape, const wk_node *node) {
    (void)cx;
    if (node->kind == WK_NODE_OP && (wk_same_text(node->schema->full_name, "aten::view") ||
                                     wk_same_text(node->schema->full_name, "aten::_unsafe_view")))
        ((wk_node *)node)->schema = reshape;
    return WICK_OK;
}

/* Tracing turns `reshape` into `view` wherever the example's strides allowed one, which those of
 * other inputs and other kernels need not. If nothing is written to, a copy is just as good. */
static wick_status relax_views(const wk_builder *builder) {
    bool writes = false;
    const wk_schema *reshape;
    WK_CHECK(wk_block_visit(builder->cx, &builder->graph->body, find_write, &writes));
    WK_CHECK(wk_schemas_find(builder->cx, builder->schemas, "aten::reshape", &reshape));
    if (writes || !reshape) return WICK_OK;
    return wk_block_visit(builder->cx, &builder->graph->body, replace_view, (void *)reshape);
}

static wick_status build_lifted(wk_export_scope *scope, const json_object *graph,
                                const wk_signature *signature) {
    wk_builder *builder = scope->builder;
    wk_block *body = builder->block;
    wk_vars outputs;
    wk_var *tuple;
    WK_CHECK(wk_add_vars(builder, NULL, &body->parameters, signature->input_count));
    for (size_t i = 0; i < signature->input_count; i++)
        body->parameters.items[i]->type = signature->input_types[i];
    WK_CHECK(wk_export_lower_graph(scope, graph, body->parameters, &outputs));
    WK_CHECK(wk_emit_value(builder, WK_NODE_TUPLE, outputs.count, outputs.items, NULL, &tuple));
    WK_CHECK(wk_set_vars(builder, &body->results, 1, &tuple));
    return relax_views(builder);
}

static wick_status declare_parameters(wick_ctx *cx, wk_arena *arena, wk_function *function) {
    wk_vars parameters = function->graph.body.parameters;
    WK_CHECK(WK_ARENA_NEW(cx, arena, parameters.count, &function->arguments));
    function->argument_count = parameters.count;
    for (size_t i = 0; i < parameters.count; i++)
        function->arguments[i] = (wk_argument){i ? "input" : "self", parameters.items[i]->type};
    return WICK_OK;
}

static wick_status build_module(wick_ctx *cx, const wk_export_archive *archive,
                                const json_object *json, wk_arena *scratch, wk_import *import) {
    wk_program *program = import->program;
    wk_module_tree modules = {scratch};
    json_object *graph_module;
    wk_signature signature;
    wk_function *unlifted, *forward;
    WK_CHECK(read_version(cx, json, program));
    WK_CHECK(wk_json_field(cx, json, "graph_module", json_type_object, &graph_module));
    WK_CHECK(wk_signature_read(cx, archive, graph_module, &modules, &signature));
    WK_CHECK(wk_module_tree_build(cx, &modules, import));
    wk_class *cls = modules.root.cls;
    WK_CHECK(wk_program_add_function(cx, program, cls, "forward", strlen("forward"), &forward));
    WK_CHECK(wk_program_add_function(cx, program, NULL, GRAPH_NAME, strlen(GRAPH_NAME), &unlifted));

    wk_builder builder = wk_builder_for(cx, program, unlifted, import->constants);
    WK_CHECK(build_lifted(&(wk_export_scope){cx, &builder, scratch, forward->full_name},
                          wk_json_member(graph_module, "graph", json_type_object), &signature));
    WK_CHECK(wk_unlift(&builder, cls, signature.inputs, signature.outputs));
    WK_CHECK(declare_parameters(cx, &program->arena, unlifted));

    builder = wk_builder_for(cx, program, forward, import->constants);
    wk_call call = {cx, &builder, scratch, json, signature.leaves, signature.leaf_count};
    return wk_build_forward(&call, forward, unlifted);
}

wick_status wk_import_export(wick_ctx *cx, wk_zip *zip, wk_import *import) {
    wk_export_archive archive;
    json_object *json;
    WK_CHECK(wk_export_archive_open(cx, zip, &archive));
    WK_CHECK(wk_export_read_json(cx, zip, archive.program_entry, &json));
    size_t mark = wk_temporaries_mark(cx);
    wk_arena scratch = {0};
    wick_status st = build_module(cx, &archive, json, &scratch, import);
    wk_arena_free(cx, &scratch);
    wk_temporaries_release(cx, mark);
    json_object_put(json);
    return st;
}
