/* What a model needs, as far as its file shows. */
#include <string.h>

#include "format/bytes.h"
#include "trace/needs.h"
#include "value/report.h"

/* ---- Instances of C++ classes ---- */

static wick_status need_if_native(wick_ctx *cx, wk_needs *needs, const char *name) {
    return wk_is_native_class(name) ? wk_need_class(cx, needs, name, strlen(name)) : WICK_OK;
}

static wick_status find_instances(wick_ctx *cx, wk_needs *needs, size_t count,
                                  const wick_value *values) {
    wick_status st = WICK_OK;
    wk_values pending = {0}; /* borrowed */
    wk_map seen = {0};
    for (size_t i = 0; i < count; i++) WK_TRY(WK_PUSH(cx, &pending, values[i]));
    while (pending.count) {
        wick_value value = pending.items[--pending.count];
        if (!wk_is_seq(value) || wk_map_get(&seen, value.as.p, WK_BY_ADDRESS)) continue;
        WK_TRY(wk_map_set(cx, &seen, value.as.p, WK_BY_ADDRESS, value.as.p));
        if (value.tag == WICK_RECORD) WK_TRY(need_if_native(cx, needs, wk_record_name(value)));
        for (size_t i = 0; i < wk_count(value); i++)
            if (wk_is_seq(wk_items(value)[i])) WK_TRY(WK_PUSH(cx, &pending, wk_items(value)[i]));
    }
done:
    WK_VECTOR_FREE(cx, &pending);
    wk_map_free(cx, &seen);
    return st;
}

/* ---- The file ---- */

static wick_status survey_tables(wick_ctx *cx, wk_needs *needs, const wk_bytecode *flat) {
    for (size_t f = 0; f < flat->functions.count; f++) {
        const wk_flat_function *function = flat->functions.items[f];
        for (size_t i = 0; i < function->operators.count; i++)
            WK_CHECK(wk_need_root(cx, needs, function->operators.items[i].name));
        WK_CHECK(find_instances(cx, needs, function->constants.count, function->constants.items));
    }
    return find_instances(cx, needs, 1, &flat->root);
}

/* PyTorch compresses the source and the debug records that it puts beside bytecode. Running reads
 * neither. */
static bool needs_inflating(const wk_source *source) {
    for (size_t i = 0; i < source->zip.count; i++) {
        const wk_zip_entry *entry = &source->zip.entries[i];
        bool is_read =
            !wk_ends_with(entry->name, ".debug_pkl") &&
            strcmp(entry->name, WK_DEBUG_HANDLES) != 0 &&
            !(source->format == WK_FORMAT_BYTECODE && wk_after_prefix(entry->name, "code/"));
        if (entry->deflated && is_read) return true;
    }
    return false;
}

wick_status wk_survey_file(wick_ctx *cx, wk_needs *needs, wk_source *source) {
    wk_bytecode flat = {0};
    WK_CHECK(wk_set_add(cx, needs->features, wk_format_name(source->format)));
    if (needs_inflating(source)) WK_CHECK(wk_set_add(cx, needs->features, "inflate"));
    if (!wk_format_is_mobile(source->format)) return WICK_OK;
    wick_status st = source->format == WK_FORMAT_FLATBUFFER
                         ? wk_bytecode_from_flatbuffer(cx, source->file, &flat)
                         : wk_bytecode_from_zip(cx, &source->zip, WK_PARTS_TO_RUN, &flat);
    if (!st) st = survey_tables(cx, needs, &flat);
    wk_bytecode_free(cx, &flat);
    return st;
}

const char *wk_gpu_backend(const wk_needs *needs) {
    static const struct {
        const char *prefix, *name;
    } backends[] = {{"metal::", "Metal GPU"},
                    {"metal_prepack", "Metal GPU"},
                    {"vulkan::", "Vulkan GPU"},
                    {"vulkan_prepack::", "Vulkan GPU"},
                    {"vulkan_quantized::", "Vulkan GPU"}};
    for (const wk_needed_op *entry = needs->operators; entry; entry = entry->next)
        for (size_t i = 0; entry->here.is_root && i < WK_COUNT(backends); i++)
            if (wk_after_prefix(entry->name, backends[i].prefix)) return backends[i].name;
    return NULL;
}

/* ---- The program ---- */

typedef struct survey {
    wk_needs *needs;
    bool finds_roots;   /* source has no table of operators: its code is all there is */
    wick_value methods; /* the set of those that are called by name */
} survey;

static wick_status survey_node(wick_ctx *cx, void *user, const wk_node *node) {
    const survey *found = user;
    wk_needed_op *entry;
    if (node->kind == WK_NODE_CALL_METHOD) return wk_set_add(cx, found->methods, node->name);
    if (node->kind == WK_NODE_NEW_OBJECT && wk_result(node, 0)->type->kind == WK_TYPE_NATIVE)
        return need_if_native(cx, found->needs, wk_result(node, 0)->type->name);
    if (node->kind != WK_NODE_OP && node->kind != WK_NODE_MISSING_OP) return WICK_OK;
    const char *name = node->kind == WK_NODE_OP ? node->schema->full_name : node->name;
    if (node->kind == WK_NODE_MISSING_OP) WK_CHECK(wk_set_add(cx, found->needs->missing, name));
    if (found->finds_roots || node->kind == WK_NODE_MISSING_OP)
        WK_CHECK(wk_need_root(cx, found->needs, name));
    WK_CHECK(wk_need_operator(cx, found->needs, name, &entry));
    entry->here.is_coded = true;
    entry->here.is_missing |= node->kind == WK_NODE_MISSING_OP;
    return WICK_OK;
}

/* A method of a C++ class is an operator, such as "quantized.LinearPackedParamsBase::bias", which
 * is looked up when the call is made. */
static wick_status add_native_methods(wick_ctx *cx, wk_needs *needs, wick_value methods) {
    for (size_t i = 0; i < wk_op_count; i++) {
        const char *schema = wk_op_table[i]->schema, *colons = strstr(schema, "::");
        const char *dot = memchr(schema, '.', (size_t)(colons - schema)), *method = colons + 2;
        wk_needed_op *entry;
        if (dot && wk_dict_find_text(needs->classes, dot + 1, (size_t)(colons - dot - 1)) &&
            wk_dict_find_text(methods, method, wk_full_name_length(method)))
            WK_CHECK(wk_need_operator(cx, needs, schema, &entry));
    }
    return WICK_OK;
}

wick_status wk_survey_program(wick_ctx *cx, wk_needs *needs, const wk_program *program,
                              size_t count, const wick_value *values) {
    survey found = {needs, strcmp(program->format, wk_format_name(WK_FORMAT_TORCHSCRIPT)) == 0};
    WK_CHECK(wk_report_new(cx, WICK_DICT, &found.methods));
    for (const wk_function *function = program->functions; function; function = function->next)
        if (!function->failure)
            WK_CHECK(wk_block_visit(cx, &function->graph.body, survey_node, &found));
    WK_CHECK(find_instances(cx, needs, count, values));
    return add_native_methods(cx, needs, found.methods);
}
