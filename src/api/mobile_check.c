/* wick.h: whether a runtime can run a model. */
#include <string.h>

#include "api/entry.h"
#include "api/model.h"
#include "mobile/backport.h"
#include "mobile/port.h"
#include "passes/passes.h"
#include "value/report.h"

/* What is valid but beyond wick is a reason; what is damaged stays a failure. */
static wick_status as_reason(wick_ctx *cx, wick_value reasons, const char *kind,
                             wick_status status) {
    return status == WICK_EUNSUPPORTED ? wk_add_reason(cx, reasons, kind, "%s", cx->message)
                                       : status;
}

/* ---- This build ---- */

static wick_status note_obstacle(wick_ctx *cx, void *reasons, const wk_node *node) {
    wick_value found = wk_value_of(reasons);
    if (node->kind == WK_NODE_MISSING_OP)
        return wk_add_reason(cx, found, "operator", "this build of wick lacks %s", node->name);
    if (node->kind != WK_NODE_CALL) return WICK_OK;
    return wk_add_reason(cx, found, "method", "%s", node->function->failure);
}

/* As a call would compile it, so that what is in a dead branch doesn't count. */
static wick_status check_method(wick_ctx *cx, const wk_model *model, const wk_function *method,
                                wick_value reasons) {
    wick_status st;
    wk_arena kept = {0};
    wk_compilation job;
    if (method->failure) return wk_add_reason(cx, reasons, "method", "%s", method->failure);
    WK_TRY(
        wk_compilation_begin(cx, &job, model->instance.program, model->instance.constants, &kept));
    WK_TRY(wk_inline_function(&job, method, model->root));
    WK_TRY(wk_optimize(&job));
    WK_TRY(wk_block_visit(cx, &job.graph.body, note_obstacle, reasons.as.p));
done:
    wk_compilation_end(cx, &job);
    wk_arena_free(cx, &kept);
    return st;
}

static wick_status check_this_build(wick_ctx *cx, wk_source *source, wick_value reasons) {
    wick_value loaded;
    wk_model *model;
    wick_status st = wk_model_load(cx, source, &loaded);
    if (st) return as_reason(cx, reasons, "format", st);
    WK_CHECK(wk_temporary(cx, loaded));
    WK_CHECK(wk_model_of(cx, loaded, &model));
    const wk_class *cls = wk_as_seq(model->root)->cls;
    for (const wk_function *method = cls->methods; method; method = method->next_method)
        WK_CHECK(check_method(cx, model, method, reasons));
    return cls->hooked_forward ? check_method(cx, model, cls->hooked_forward, reasons) : WICK_OK;
}

/* ---- A release of PyTorch ---- */

static wick_status check_release(wick_ctx *cx, wk_source *source, wk_pytorch release,
                                 wick_value reasons) {
    wk_bytecode model = {0};
    WK_CHECK(wk_require_model(cx, source->format));
    if (!wk_format_is_mobile(source->format))
        return wk_add_reason(cx, reasons, "format",
                             "the format is %s, and a mobile runtime needs bytecode; make that "
                             "with `wick convert MODEL OUT.ptl --for-pytorch %s`",
                             wk_format_name(source->format), wk_pytorches[release].name);
    const char *folder = source->zip.folder, *slash = folder ? strchr(folder, '/') : NULL;
    if (folder && (!slash || slash[1]))
        WK_CHECK(wk_add_reason(cx, reasons, "format",
                               "PyTorch wants an archive's entries in one top folder, and these "
                               "are in '%s'; `wick convert MODEL OUT.ptl` writes them so",
                               folder));
    wick_status st = wk_read_mobile_file(cx, source, &model);
    st = st ? as_reason(cx, reasons, "version", st)
            : wk_check_for_release(cx, &model, release, reasons);
    wk_bytecode_free(cx, &model);
    return st;
}

static wick_status list_reasons(wick_ctx *cx, wick_value reasons, wick_value *out) {
    wick_value list, reason;
    WK_CHECK(wk_report_new(cx, WICK_LIST, &list));
    for (size_t i = 0; i < wk_dict_count(reasons); i++) {
        WK_CHECK(wk_report_add_dict(cx, list, &reason));
        WK_CHECK(wk_dict_put(cx, reason, "kind", wk_retain(wk_dict_value(reasons, i))));
        WK_CHECK(wk_dict_put(cx, reason, "message", wk_retain(wk_dict_key(reasons, i))));
    }
    *out = wk_retain(list);
    return WICK_OK;
}

static wick_status check_file(wick_ctx *cx, const char *path, const wk_pytorch *release,
                              wk_source *source, wick_value *out) {
    wick_value reasons;
    WK_CHECK(wk_report_new(cx, WICK_DICT, &reasons));
    WK_CHECK(wk_source_open(cx, path, source));
    if (source->zip.count) WK_CHECK(wk_zip_verify(cx, &source->zip));
    WK_CHECK(release ? check_release(cx, source, *release, reasons)
                     : check_this_build(cx, source, reasons));
    return list_reasons(cx, reasons, out);
}

static wick_status check_path(wick_ctx *cx, const char *path, const char *pytorch,
                              wick_value *out) {
    wk_pytorch release;
    wk_source source = {0};
    if (pytorch) WK_CHECK(wk_pytorch_named(cx, pytorch, &release));
    wick_status st = check_file(cx, path, pytorch ? &release : NULL, &source, out);
    wk_source_close(cx, &source);
    return wk_about_file(cx, path, st);
}

wick_status wick_check(wick_ctx *cx, const char *path, const char *pytorch, wick_value *out) {
    WK_ENTRY(cx, check_path(cx, path, pytorch, out));
}
