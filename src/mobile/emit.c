#include "mobile/emit.h"

#include <string.h>

#include "import/upgrade.h"
#include "mobile/emitter.h"
#include "passes/passes.h"

typedef struct conversion {
    wick_ctx *cx;
    const wk_program *program;
    wick_value constants;
    wk_bytecode *model;
    wk_method_names called;
    wk_arena kept; /* the passes' places and schemas, and the text of types */
} conversion;

static wick_status add_argument(conversion *job, const wk_function *method, wk_flat_arguments *list,
                                const wk_argument *argument) {
    wick_ctx *cx = job->cx;
    const wk_class *recast = wk_recast_class_in(argument->type);
    wick_value default_value =
        argument->has_default ? wk_items(job->constants)[argument->default_index] : wk_none();
    const char *type;
    WK_REQUIRE(!recast, WICK_EUNSUPPORTED,
               "mobile bytecode can't pass an instance of %s to or from %s; give that method plain "
               "values",
               recast->name, method->full_name);
    WK_CHECK(wk_mobile_type(cx, &job->kept, argument->type, &type));
    bool is_exported_input = job->program->schema_version && *argument->name;
    WK_REQUIRE(!is_exported_input || !strstr(type, "Any"), WICK_EUNSUPPORTED,
               "mobile bytecode can't type the argument '%s': a list or dict in it holds values of "
               "several types; export the model with a tuple there",
               argument->name);
    WK_CHECK(wk_mobile_tag(cx, &job->kept, default_value, argument->type));
    return wk_flat_add_argument(cx, job->model, list, argument->name, type, default_value);
}

static wick_status add_schema(conversion *job, const wk_function *method, wk_flat_function *flat) {
    flat->has_schema = true;
    WK_CHECK(wk_flat_add_argument(job->cx, job->model, &flat->arguments, "self", method->cls->name,
                                  wk_none()));
    for (size_t i = 1; i < method->argument_count; i++)
        WK_CHECK(add_argument(job, method, &flat->arguments, &method->arguments[i]));
    return add_argument(job, method, &flat->results, &(wk_argument){"", method->result});
}

/* Attributes stay attributes, so only what the code alone decides is folded. */
static wick_status prepare_graph(wk_compilation *compilation, const wk_function *method) {
    compilation->keeps_types = true;
    WK_CHECK(wk_inline_function(compilation, method, wk_none()));
    WK_CHECK(wk_lower_input_checks(&compilation->builder, &compilation->graph.body));
    compilation->reads_attributes = false;
    WK_CHECK(wk_fold(compilation, NULL));
    WK_CHECK(wk_remove_dead_code(compilation->builder.cx, &compilation->graph));
    return wk_check_runnable(compilation, method);
}

static wick_status emit_method(conversion *job, const wk_function *method) {
    wick_ctx *cx = job->cx;
    wick_status st;
    wk_compilation compilation;
    wk_emitter emitter = {{cx, job->model, .debug_handle = -1}, job->program, &job->called};
    WK_TRY(wk_compilation_begin(cx, &compilation, job->program, job->constants, &job->kept));
    WK_TRY(prepare_graph(&compilation, method));
    WK_TRY(wk_bytecode_add_function(cx, job->model, method->full_name, strlen(method->full_name),
                                    &emitter.code.function));
    WK_TRY(add_schema(job, method, emitter.code.function));
    WK_TRY(wk_emit_graph(&emitter, &compilation.graph));
done:
    wk_assembler_free(&emitter.code);
    WK_VECTOR_FREE(cx, &emitter.handlers);
    wk_arena_free(cx, &emitter.arena);
    wk_compilation_end(cx, &compilation);
    return st;
}

/* The objects are written with their attributes, and need no code to restore them. */
static bool is_for_pickling(const wk_function *method) {
    return wk_function_restores(method) || strcmp(method->name, "__getstate__") == 0;
}

/* The runtime finds a method by its bare name, so the root's must come first. */
static wick_status emit_methods(conversion *job, const wk_class *root) {
    for (const wk_function *method = root->methods; method; method = method->next_method)
        if (!is_for_pickling(method)) WK_CHECK(emit_method(job, wk_with_hooks(method)));
    for (size_t i = 0; i < job->called.count; i++) {
        const char *name = job->called.items[i];
        for (const wk_class *cls = job->program->classes; cls; cls = cls->next) {
            const wk_function *method = wk_class_method(cls, name, strlen(name));
            if (method && cls != root && cls->kind == WK_CLASS_MODULE)
                WK_CHECK(emit_method(job, method));
        }
    }
    return WICK_OK;
}

wick_status wk_emit_bytecode(wick_ctx *cx, const wk_program *program, wick_value constants,
                             wick_value root, wk_bytecode *model) {
    conversion job = {cx, program, constants, model};
    model->version = WK_NEWEST_ZIP_BYTECODE;
    model->file_version = WK_NEWEST_FILE_VERSION; /* the importers have upgraded the operators */
    model->has_recent_writer = true;
    model->root = wk_retain(root);
    wick_status st = emit_methods(&job, wk_as_seq(root)->cls);
    WK_VECTOR_FREE(cx, &job.called);
    wk_arena_free(cx, &job.kept);
    return st ? st : wk_make_values_mobile(cx, model);
}
