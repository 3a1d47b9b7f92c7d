/* wick.h: tracing. Each model is loaded and run twice: with the passes, which bring in operators,
 * and without, so that what they fold or drop is seen too. */
#include <string.h>

#include "api/entry.h"
#include "api/model.h"
#include "format/sink.h"
#include "trace/flow.h"
#include "value/copy.h"
#include "value/report.h"

/* The work on one model. */
typedef struct tracing {
    wick_ctx *cx;
    const char *path;
    wick_value calls; /* the caller's; None or a list */
    wk_needs *needs;
    wk_source source;
    wk_flow_watch watch;
    wk_map entered; /* the methods that inputs were given to, while a model is loaded */
    wk_model *model;
    int64_t input_count; /* of the latest run */
} tracing;

/* These would end any other try too. */
static bool is_fatal(wick_status status) {
    return status == WICK_ENOMEM || status == WICK_ECANCELLED;
}

/* ---- Making calls ---- */

static bool is_well_formed(wick_value call) {
    if (call.tag != WICK_DICT) return false;
    wick_value method = wk_field(call, "method"), given = wk_field(call, "args"),
               named = wk_field(call, "kwargs");
    if (!wk_is_none(named) && named.tag != WICK_DICT) return false;
    for (size_t i = 0; i < wick_length(named); i++)
        if (wk_dict_key(named, i).tag != WICK_STRING) return false;
    return (wk_is_none(method) || method.tag == WICK_STRING) &&
           (wk_is_none(given) || given.tag == WICK_TUPLE || given.tag == WICK_LIST);
}

static wick_status check_calls(wick_ctx *cx, wick_value calls) {
    WK_REQUIRE(wk_is_none(calls) || calls.tag == WICK_LIST || calls.tag == WICK_TUPLE, WICK_ETYPE,
               "expected a list of calls, but got %s", wk_kind_name(calls));
    for (size_t i = 0; i < wick_length(calls); i++)
        WK_REQUIRE(is_well_formed(wk_items(calls)[i]), WICK_ETYPE,
                   "expected call %zu to be {\"method\": str, \"args\": tuple, \"kwargs\": dict}",
                   i + 1);
    return WICK_OK;
}

static wick_status make_call(tracing *t, wick_value call) {
    wick_ctx *cx = t->cx;
    wick_value path = wk_field(call, "method"), given = wk_field(call, "args"),
               named = wk_field(call, "kwargs"), *arguments, self, result;
    size_t first_named = wick_length(given), count = first_named + wick_length(named);
    const char **names;
    const wk_function *method;
    WK_CHECK(WK_SCRATCH(cx, count, &arguments));
    WK_CHECK(WK_SCRATCH(cx, count, &names));
    for (size_t i = 0; i < count; i++) {
        bool is_named = i >= first_named;
        arguments[i] = is_named ? wk_dict_value(named, i - first_named) : wk_items(given)[i];
        names[i] = is_named ? wk_as_string(wk_dict_key(named, i - first_named))->bytes : NULL;
    }
    WK_CHECK(wk_model_method(cx, t->model, wk_is_none(path) ? "forward" : wk_as_string(path)->bytes,
                             &self, &method));
    wk_budget_renew(cx);
    WK_CHECK(wk_model_call(cx, t->model, self, method, count, arguments, names, &result));
    wk_release(cx, result);
    t->input_count++;
    return wk_map_set(cx, &t->entered, method, WK_BY_ADDRESS, method);
}

/* Each gets a copy of its arguments, which the model may change. `noun` is for the message. */
static wick_status make_calls(tracing *t, wick_value calls, const char *noun) {
    wick_ctx *cx = t->cx;
    for (size_t i = 0; i < wick_length(calls); i++) {
        size_t mark = wk_temporaries_mark(cx);
        wick_value call;
        WK_CHECK(wk_deep_copy(cx, wk_items(calls)[i], &call));
        WK_CHECK(wk_temporary(cx, call));
        wick_status st = make_call(t, call);
        if (st) wk_message_prepend(cx, "%s %zu: ", noun, i + 1);
        WK_CHECK(st);
        wk_temporaries_release(cx, mark);
    }
    return WICK_OK;
}

static bool serves_bundled_inputs(const wk_function *method) {
    return strstr(method->name, "bundled_input") || strstr(method->name, "_inflate_helper");
}

/* Those that wick_bundled_inputs has no use for run as well, since the model's user may
 * call them. */
static wick_status call_other_getters(tracing *t) {
    const wk_function *method = wk_as_seq(t->model->root)->cls->methods;
    for (; method; method = method->next_method) {
        wick_value result = {0};
        if (!serves_bundled_inputs(method) || method->argument_count != 1) continue;
        wick_status st =
            wk_model_call(t->cx, t->model, t->model->root, method, 0, NULL, NULL, &result);
        wk_release(t->cx, result);
        if (is_fatal(st)) return st;
    }
    return WICK_OK;
}

static wick_status run_own_inputs(tracing *t) {
    wick_value inputs;
    WK_CHECK(wick_bundled_inputs(t->cx, wk_value_of(t->model), &inputs));
    WK_CHECK(wk_temporary(t->cx, inputs));
    WK_CHECK(make_calls(t, inputs, "bundled input"));
    return call_other_getters(t);
}

/* The caller's calls start from the state that the file has. They are also the way past a model's
 * own inputs, if those fail. */
static wick_status run_inputs(tracing *t) {
    wick_ctx *cx = t->cx;
    t->input_count = 0;
    wick_status st = run_own_inputs(t);
    if (is_fatal(st) || !wick_length(t->calls)) return st;
    if (st) wk_warnf(cx, "%s: only the calls are traced, after %s", t->path, cx->message);
    WK_CHECK(wick_reset(cx, wk_value_of(t->model)));
    return make_calls(t, t->calls, "call");
}

/* ---- Code that no input entered ---- */

static wick_status add_unreached(tracing *t, const wk_function *function, wick_value self) {
    wick_ctx *cx = t->cx;
    wick_status st;
    wk_arena kept = {0};
    wk_compilation job;
    if (function->failure || wk_function_restores(function)) return WICK_OK;
    uint64_t mode = wk_fp_enter();
    WK_TRY(wk_vm_run_passes(cx, &t->model->instance, function, self, &kept, &job));
    WK_TRY(wk_watch_unreached(cx, &job, function));
done:
    wk_fp_leave(mode);
    wk_compilation_end(cx, &job);
    wk_arena_free(cx, &kept);
    /* No build can run what doesn't compile, but it may have other limits. */
    return is_fatal(st) || st == WICK_ELIMIT ? st : WICK_OK;
}

/* A method that is called by its name may be that of any class. The set grows meanwhile. */
static wick_status add_called_by_name(tracing *t) {
    wick_value names = t->watch.called_by_name;
    WK_CHECK(wk_set_add(t->cx, names, "__getstate__"));
    for (size_t i = 0; i < wk_dict_count(names); i++)
        for (const wk_function *function = t->model->instance.program->functions; function;
             function = function->next)
            if (wk_string_is(wk_dict_key(names, i), function->name))
                WK_CHECK(add_unreached(t, function, wk_none()));
    return WICK_OK;
}

static wick_status add_unreached_methods(tracing *t) {
    const wk_class *cls = wk_as_seq(t->model->root)->cls;
    for (const wk_function *next = cls->methods; next; next = next->next_method) {
        const wk_function *method = wk_with_hooks(next);
        if (!serves_bundled_inputs(method) && !wk_map_get(&t->entered, method, WK_BY_ADDRESS))
            WK_CHECK(add_unreached(t, method, t->model->root));
    }
    return add_called_by_name(t);
}

/* ---- One model ---- */

/* From the bytes again, since an open archive would give both runs the same decoded tensors. */
static wick_status load(tracing *t) {
    wick_ctx *cx = t->cx;
    const wk_storage *file = wk_as_storage(t->source.file);
    wick_value loaded;
    wk_map_free(cx, &t->entered);
    t->entered = (wk_map){0};
    wk_budget_renew(cx);
    WK_CHECK(wick_load_memory(cx, file->data, file->size, &loaded));
    WK_CHECK(wk_temporary(cx, loaded));
    return wk_model_of(cx, loaded, &t->model);
}

static bool lacks_operators(const tracing *t) {
    for (const wk_needed_op *entry = t->needs->operators; entry; entry = entry->next)
        if (entry->here.is_missing) return true;
    return false;
}

/* An application may have operators of its own, so a model that lacks some is still reported on. */
static wick_status run_with_passes(tracing *t, bool *inputs_ran) {
    wick_ctx *cx = t->cx;
    wick_status st = run_inputs(t);
    if (st == WICK_EUNSUPPORTED && lacks_operators(t))
        wk_warnf(cx, "%s can't be run, so it keeps every dtype: %s", t->path, cx->message);
    else if (st)
        return st;
    else if (!t->input_count)
        wk_warnf(cx,
                 "%s has no inputs to run, so it keeps every dtype. To narrow them, bundle inputs "
                 "with the model, or give calls (--calls)",
                 t->path);
    *inputs_ran = !st && t->input_count;
    if (*inputs_ran) t->needs->input_count += t->input_count;
    return add_unreached_methods(t);
}

/* What the model prints has been seen. If only this run fails, as it may under a limit, it has
 * shown too little to narrow any dtypes. */
static wick_status run_without_passes(tracing *t, bool *inputs_ran) {
    wick_ctx *cx = t->cx;
    unsigned events = cx->events;
    cx->events &= 1u << WICK_EVENT_TICK;
    cx->options[WICK_OPTIMIZE] = 0;
    wick_status st = load(t);
    if (!st) st = run_inputs(t);
    if (!st) st = add_unreached_methods(t);
    cx->events = events;
    if (!st || is_fatal(st)) return st;
    wk_warnf(cx, "%s keeps every dtype, since without the passes it fails: %s", t->path,
             cx->message);
    *inputs_ran = false;
    return WICK_OK;
}

/* Gives the GPU's back end, if it finds that the model is made for one, and stops there. */
static wick_status watch_model(tracing *t, const char **gpu, bool *inputs_ran) {
    wick_ctx *cx = t->cx;
    size_t mark = wk_temporaries_mark(cx);
    uint64_t random_state = cx->random_state;
    cx->options[WICK_OPTIMIZE] = 1;
    WK_CHECK(load(t));
    WK_CHECK(wk_survey_program(cx, t->needs, t->model->instance.program, 2,
                               (wick_value[]){t->model->root, t->model->instance.constants}));
    if ((*gpu = wk_gpu_backend(t->needs))) return WICK_OK;
    WK_CHECK(run_with_passes(t, inputs_ran));
    wk_temporaries_release(cx, mark);
    cx->random_state = random_state;
    if (*inputs_ran) WK_CHECK(run_without_passes(t, inputs_ran));
    wk_watch_conclude(&t->watch);
    return WICK_OK;
}

static wick_status trace_model(tracing *t) {
    wick_ctx *cx = t->cx;
    bool inputs_ran = false;
    WK_CHECK(wk_watch_begin(cx, &t->watch, t->needs));
    WK_CHECK(wk_source_open(cx, t->path, &t->source));
    WK_CHECK(wk_require_model(cx, t->source.format));
    WK_CHECK(wk_survey_file(cx, t->needs, &t->source));
    const char *gpu = wk_gpu_backend(t->needs);
    if (!gpu) WK_CHECK(watch_model(t, &gpu, &inputs_ran));
    if (gpu)
        wk_warnf(cx, "%s is made for the %s back end, which wick lacks, so it was not run", t->path,
                 gpu);
    WK_CHECK(wk_set_add(cx, t->needs->backends, gpu ? gpu : "CPU"));
    return wk_needs_end_model(cx, t->needs, inputs_ran);
}

/* It leaves the context as it was. */
static wick_status trace_file(wick_ctx *cx, wk_needs *needs, const char *path, wick_value calls) {
    tracing t = {cx, path, calls, needs};
    size_t mark = wk_temporaries_mark(cx);
    int64_t optimize = cx->options[WICK_OPTIMIZE];
    uint64_t random_state = cx->random_state;
    unsigned events = cx->events;
    WK_CHECK(wk_expect_pointer(cx, path, "a path"));
    /* Probes would show as operators. */
    cx->events &= ~(1u << WICK_EVENT_OPERATOR_BEGIN | 1u << WICK_EVENT_OPERATOR_END);
    wick_status st = trace_model(&t);
    wk_temporaries_release(cx, mark);
    wk_watch_end(cx, &t.watch);
    wk_map_free(cx, &t.entered);
    wk_source_close(cx, &t.source);
    cx->options[WICK_OPTIMIZE] = optimize;
    cx->random_state = random_state;
    cx->events = events;
    return wk_about_file(cx, path, st);
}

/* ---- All of them ---- */

static wick_status write_string(wick_ctx *cx, void *string, wk_sink sink) {
    return wk_sink_write(cx, sink, ((wk_string *)string)->bytes, ((wk_string *)string)->length);
}

static wick_status trace(wick_ctx *cx, size_t count, const char *const *paths, wick_value calls,
                         const char *output, wick_value *out) {
    wick_status st;
    wk_needs needs;
    wick_value report;
    WK_REQUIRE(count, WICK_EVALUE, "expected at least one model to trace");
    WK_CHECK(wk_expect_array(cx, paths, count, "path"));
    WK_CHECK(check_calls(cx, calls));
    WK_TRY(wk_needs_begin(cx, &needs));
    for (size_t i = 0; i < count; i++) WK_TRY(trace_file(cx, &needs, paths[i], calls));
    WK_TRY(wk_needs_report(cx, &needs, &report));
    if (output)
        WK_TRY(wk_about_file(
            cx, output, wk_write_file(cx, output, write_string, wk_field(report, "yaml").as.p)));
    *out = wk_retain(report);
done:
    wk_needs_free(cx, &needs);
    return st;
}

wick_status wick_trace(wick_ctx *cx, size_t count, const char *const *paths, wick_value calls,
                       const char *output, wick_value *out) {
    WK_ENTRY(cx, trace(cx, count, paths, calls, output, out));
}
