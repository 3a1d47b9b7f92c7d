/* wick.h: what a model is made of, as plain values. */
#include <string.h>

#include "api/arguments.h"
#include "api/entry.h"
#include "api/model.h"
#include "value/report.h"

static wick_status put_type(wick_ctx *cx, wick_value dict, const char *key, const wk_type *type) {
    wk_text text = {0};
    wk_text_type(cx, &text, type);
    return wk_report_put_built(cx, dict, key, &text);
}

/* ---- Methods ---- */

static wick_status add_method(wick_ctx *cx, const wk_instance *instance, const wk_function *method,
                              wick_value list) {
    wick_value entry, arguments, argument;
    wk_text signature = {0};
    WK_CHECK(wk_report_add_dict(cx, list, &entry));
    WK_CHECK(wk_report_put_text(cx, entry, "name", method->name));
    wk_text_signature(cx, &signature, instance, method);
    WK_CHECK(wk_report_put_built(cx, entry, "signature", &signature));
    WK_CHECK(put_type(cx, entry, "returns", method->result));
    if (method->notes) WK_CHECK(wk_report_put_text(cx, entry, "notes", method->notes));
    WK_CHECK(wk_report_put_empty(cx, entry, "arguments", WICK_LIST, &arguments));
    for (size_t i = 1; i < method->argument_count; i++) {
        const wk_argument *declared = &method->arguments[i];
        WK_CHECK(wk_report_add_dict(cx, arguments, &argument));
        WK_CHECK(wk_report_put_text(cx, argument, "name", declared->name));
        WK_CHECK(put_type(cx, argument, "type", declared->type));
        if (declared->has_default)
            WK_CHECK(wk_dict_put(cx, argument, "default",
                                 wk_retain(wk_instance_default(instance, declared))));
    }
    return WICK_OK;
}

static wick_status add_methods_of(wick_ctx *cx, const wk_model *model, const wk_class *cls,
                                  wick_value list) {
    for (const wk_function *method = cls->methods; method; method = method->next_method)
        WK_CHECK(add_method(cx, &model->instance, method, list));
    return WICK_OK;
}

static wick_status add_methods(wick_ctx *cx, const wk_model *model, wick_value list) {
    return add_methods_of(cx, model, wk_as_seq(model->root)->cls, list);
}

static wick_status submodule_methods(wick_ctx *cx, wick_value value, const char *path,
                                     wick_value *out) {
    wk_model *model;
    wick_value submodule, list;
    WK_CHECK(wk_model_of(cx, value, &model));
    WK_CHECK(wick_get_attribute(cx, value, path, &submodule));
    WK_CHECK(wk_temporary(cx, submodule));
    WK_CHECK(wk_expect_kind(cx, submodule, WICK_OBJECT, "a submodule or object"));
    WK_CHECK(wk_report_new(cx, WICK_LIST, &list));
    WK_CHECK(add_methods_of(cx, model, wk_as_seq(submodule)->cls, list));
    *out = wk_retain(list);
    return WICK_OK;
}

wick_status wick_submodule_methods(wick_ctx *cx, wick_value model, const char *path,
                                   wick_value *out) {
    WK_ENTRY(cx, submodule_methods(cx, model, path, out));
}

/* ---- Tensors ---- */

typedef struct tensor_search {
    wick_value list;
    wk_map seen;
    wk_text path;
} tensor_search;

static wick_status add_tensor(wick_ctx *cx, tensor_search *search, const wk_tensor *tensor) {
    wick_value entry, sizes;
    int64_t bytes;
    if (!wk_checked_mul(tensor->numel, wk_dtype_size(tensor->dtype), &bytes)) bytes = INT64_MAX;
    WK_CHECK(search->path.status);
    WK_CHECK(wk_report_add_dict(cx, search->list, &entry));
    WK_CHECK(wk_report_put_text(cx, entry, "name", wk_text_string(&search->path)));
    WK_CHECK(wk_report_put_text(cx, entry, "dtype", wk_dtype_name(tensor->dtype)));
    WK_CHECK(wk_int_list_new(cx, (size_t)tensor->rank, tensor->sizes, &sizes));
    WK_CHECK(wk_dict_put(cx, entry, "sizes", sizes));
    return wk_dict_put(cx, entry, "bytes", wk_int(bytes));
}

/* A tensor that stands in several places is listed under the first. */
static wick_status find_tensors(wick_ctx *cx, tensor_search *search, wick_value value) {
    if ((value.tag != WICK_TENSOR && !wk_is_seq(value)) ||
        wk_map_get(&search->seen, value.as.p, WK_BY_ADDRESS))
        return WICK_OK;
    WK_CHECK(wk_map_set(cx, &search->seen, value.as.p, WK_BY_ADDRESS, value.as.p));
    if (value.tag == WICK_TENSOR) return add_tensor(cx, search, wk_as_tensor(value));
    if (value.tag == WICK_RECORD) value = wk_items(value)[WK_RECORD_STATE];
    if (!wk_is_seq(value)) return WICK_OK;
    wick_status st = WICK_OK;
    size_t length = search->path.length;
    WK_CHECK(wk_descend(cx, "containers"));
    for (size_t i = 0; i < wk_count(value) && !st; i++) {
        const char *name = wick_item_name(value, i);
        search->path.length = length;
        if (name)
            wk_text_printf(cx, &search->path, "%s%s", length ? "." : "", name);
        else
            wk_text_printf(cx, &search->path, "[%zu]", value.tag == WICK_DICT ? i / 2 : i);
        st = find_tensors(cx, search, wk_items(value)[i]);
    }
    wk_ascend(cx);
    return st;
}

static wick_status add_tensors(wick_ctx *cx, const wk_model *model, wick_value list) {
    tensor_search search = {list};
    wick_status st = find_tensors(cx, &search, model->root);
    search.path.length = 0;
    wk_text_puts(cx, &search.path, "constants");
    if (!st) st = find_tensors(cx, &search, model->instance.constants);
    if (!st) st = search.path.status;
    wk_map_free(cx, &search.seen);
    wk_text_free(cx, &search.path);
    return st;
}

/* ---- Operators ---- */

typedef struct operator_search {
    wick_value all, missing;
    wk_map seen;
} operator_search;

static wick_status note_operator(wick_ctx *cx, void *user, const wk_node *node) {
    operator_search *search = user;
    if (node->kind != WK_NODE_OP && node->kind != WK_NODE_MISSING_OP) return WICK_OK;
    const char *name = node->kind == WK_NODE_OP ? node->schema->full_name : node->name;
    if (wk_map_get(&search->seen, name, strlen(name))) return WICK_OK;
    WK_CHECK(wk_map_set(cx, &search->seen, name, strlen(name), name));
    WK_CHECK(wk_report_add_text(cx, search->all, name));
    return node->kind == WK_NODE_OP ? WICK_OK : wk_report_add_text(cx, search->missing, name);
}

static wick_status put_operators(wick_ctx *cx, const wk_program *program, wick_value report) {
    wick_status st = WICK_OK;
    operator_search search = {0};
    WK_CHECK(wk_report_put_empty(cx, report, "operators", WICK_LIST, &search.all));
    WK_CHECK(wk_report_put_empty(cx, report, "missing_operators", WICK_LIST, &search.missing));
    for (const wk_function *function = program->functions; function && !st;
         function = function->next)
        if (!function->failure)
            st = wk_block_visit(cx, &function->graph.body, note_operator, &search);
    wk_map_free(cx, &search.seen);
    wk_report_sort(search.all);
    wk_report_sort(search.missing);
    return st;
}

/* ---- The whole ---- */

static wick_status fill_report(wick_ctx *cx, const wk_model *model, wick_value report) {
    const wk_program *program = model->instance.program;
    wick_value part;
    WK_CHECK(wk_report_put_text(cx, report, "format", program->format));
    WK_CHECK(wk_report_put_empty(cx, report, "versions", WICK_DICT, &part));
    if (program->file_version)
        WK_CHECK(wk_dict_put(cx, part, "file_format", wk_int(program->file_version)));
    if (program->bytecode_version)
        WK_CHECK(wk_dict_put(cx, part, "bytecode", wk_int(program->bytecode_version)));
    if (program->schema_version)
        WK_CHECK(wk_report_put_text(cx, part, "schema", program->schema_version));
    WK_CHECK(wk_report_put_text(cx, report, "class", wk_kind_name(model->root)));
    WK_CHECK(wk_report_put_empty(cx, report, "methods", WICK_LIST, &part));
    WK_CHECK(add_methods(cx, model, part));
    WK_CHECK(wk_report_put_empty(cx, report, "tensors", WICK_LIST, &part));
    WK_CHECK(add_tensors(cx, model, part));
    WK_CHECK(put_operators(cx, program, report));
    WK_CHECK(wk_report_put_empty(cx, report, "extra_files", WICK_DICT, &part));
    for (size_t i = 0; i < wk_dict_count(model->extra_files); i++) {
        size_t size = wk_as_string(wk_dict_value(model->extra_files, i))->length;
        WK_CHECK(wk_dict_set(cx, part, wk_dict_key(model->extra_files, i), wk_int((int64_t)size)));
    }
    return WICK_OK;
}

static wick_status report(wick_ctx *cx, wick_value value, wick_kind kind,
                          wick_status (*fill)(wick_ctx *, const wk_model *, wick_value),
                          wick_value *out) {
    wk_model *model;
    wick_value container;
    WK_CHECK(wk_model_of(cx, value, &model));
    WK_CHECK(wk_report_new(cx, kind, &container));
    WK_CHECK(fill(cx, model, container));
    *out = wk_retain(container);
    return WICK_OK;
}

wick_status wick_methods(wick_ctx *cx, wick_value model, wick_value *out) {
    WK_ENTRY(cx, report(cx, model, WICK_LIST, add_methods, out));
}

wick_status wick_describe(wick_ctx *cx, wick_value model, wick_value *out) {
    WK_ENTRY(cx, report(cx, model, WICK_DICT, fill_report, out));
}

static wick_status list_method(wick_ctx *cx, wick_value value, const char *path, wick_value *out) {
    wk_model *model;
    wick_value self;
    const wk_function *method;
    wk_text text = {0};
    WK_CHECK(wk_model_of(cx, value, &model));
    WK_CHECK(wk_model_method(cx, model, path, &self, &method));
    wk_text_puts(cx, &text, method->name);
    wick_status st = wk_vm_listing(cx, &model->instance, method, self, &text);
    if (st) text.status = st;
    return wk_string_from_text(cx, &text, out);
}

wick_status wick_listing(wick_ctx *cx, wick_value model, const char *method, wick_value *out) {
    WK_ENTRY(cx, list_method(cx, model, method, out));
}
