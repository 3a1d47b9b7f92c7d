/* wick.h: calling a model's methods. */
#include <string.h>

#include "api/arguments.h"
#include "api/entry.h"
#include "api/model.h"
#include "value/copy.h"

enum {
    /* A streaming model takes one path while it has no state and another afterwards, and by the
     * third call the state that it replaces was itself made on that second path. */
    REHEARSED_CALLS = 3,
    /* Restoring moves memory about too, so the first rehearsal doesn't start as the real
     * calls do. */
    REHEARSALS = 2,
    MOST_LISTED_METHODS = 40
};

static wick_status no_such_method(wick_ctx *cx, const wk_class *cls, const char *name) {
    int listed = 0;
    wk_message_set(cx, "%s has no method '%s'; it has %s", cls->name, name,
                   cls->methods ? "" : "none");
    for (const wk_function *method = cls->methods; method && listed < MOST_LISTED_METHODS;
         method = method->next_method)
        wk_message_append(cx, "%s%s", listed++ ? ", " : "", method->name);
    return WICK_ENOTFOUND;
}

wick_status wk_model_method(wick_ctx *cx, const wk_model *model, const char *path, wick_value *self,
                            const wk_function **out) {
    const char *name;
    WK_REQUIRE(path, WICK_EVALUE,
               "expected a method's name, such as \"forward\", but got a null pointer");
    WK_CHECK(wk_follow_path(cx, model->root, path, self, &name));
    const wk_class *cls = wk_as_seq(*self)->cls;
    const wk_function *method = wk_class_method(cls, name, strlen(name));
    if (!method) return no_such_method(cx, cls, name);
    *out = wk_with_hooks(method);
    return WICK_OK;
}

/* Gives the floating-point mode to go back to. */
static uint64_t begin_call(wick_ctx *cx) {
    cx->grad_enabled = false;
    wk_pool_next_round(&cx->pool);
    return wk_fp_enter();
}

static wick_status check_callable(wick_ctx *cx, const wk_function *method) {
    WK_REQUIRE(!method->failure, method->failure_status, "%s", method->failure);
    WK_REQUIRE(method->argument_count > 0, WICK_EFORMAT, "%s takes no self, so it is no method",
               method->full_name);
    return WICK_OK;
}

wick_status wk_model_call(wick_ctx *cx, wk_model *model, wick_value self, const wk_function *method,
                          size_t count, const wick_value *arguments, const char *const *names,
                          wick_value *out) {
    wick_value *bound;
    WK_CHECK(check_callable(cx, method));
    WK_REQUIRE(arguments || !count, WICK_EVALUE, "expected %zu argument%s, but got a null pointer",
               count, wk_plural(count));
    WK_CHECK(WK_SCRATCH(cx, method->argument_count, &bound));
    uint64_t mode = begin_call(cx);
    wick_status st =
        wk_bind_arguments(cx, &model->instance, method, self, count, arguments, names, bound);
    if (!st) st = wk_vm_call(cx, &model->instance, method, bound, out);
    wk_fp_leave(mode);
    return st;
}

static wick_status call(wick_ctx *cx, wick_value value, const char *path, size_t count,
                        const wick_value *arguments, const char *const *names, wick_value *out) {
    wk_model *model;
    wick_value self;
    const wk_function *method;
    WK_CHECK(wk_model_of(cx, value, &model));
    WK_CHECK(wk_model_method(cx, model, path, &self, &method));
    return wk_model_call(cx, model, self, method, count, arguments, names, out);
}

wick_status wick_call(wick_ctx *cx, wick_value model, const char *method, size_t count,
                      const wick_value *arguments, wick_value *out) {
    WK_ENTRY(cx, call(cx, model, method, count, arguments, NULL, out));
}

wick_status wick_call_named(wick_ctx *cx, wick_value model, const char *method, size_t count,
                            const wick_value *arguments, const char *const *names,
                            wick_value *out) {
    WK_ENTRY(cx, call(cx, model, method, count, arguments, names, out));
}

/* Each call gets new copies of the arguments, and the previous result is held meanwhile, so the
 * pool ends up with enough for a caller who does either. */
static wick_status rehearse(wick_ctx *cx, wick_value model, const char *path, wick_value arguments,
                            const char *const *names) {
    wick_status st = WICK_OK;
    wick_value held = {0};
    for (int turn = 0; turn < REHEARSED_CALLS && !st; turn++) {
        wick_value copies = {0}, result = {0};
        wk_budget_renew(cx); /* what is enough for a call must be enough to prepare for it */
        st = wk_deep_copy(cx, arguments, &copies);
        if (!st)
            st = wick_call_named(cx, model, path, wk_count(copies), wk_items(copies), names,
                                 &result);
        wk_release(cx, copies);
        wk_release(cx, held);
        held = result;
    }
    wk_release(cx, held);
    return st;
}

static wick_status rehearse_unseen(wick_ctx *cx, wick_value model, const char *path,
                                   wick_value arguments, const char *const *names) {
    wick_value state;
    WK_CHECK(wick_state_save(cx, model, &state));
    WK_CHECK(wk_temporary(cx, state));
    wick_status st = WICK_OK;
    unsigned events = cx->events;
    uint64_t random_state = cx->random_state;
    cx->events &= 1u << WICK_EVENT_TICK;
    for (int round = 0; round < REHEARSALS && !st; round++) {
        st = rehearse(cx, model, path, arguments, names);
        wick_status restored = wick_state_restore(cx, model, state);
        if (restored) st = restored;
    }
    cx->events = events;
    cx->random_state = random_state;
    return st;
}

static wick_status prepare(wick_ctx *cx, wick_value value, const char *path, size_t count,
                           const wick_value *arguments, const char *const *names) {
    wk_model *model;
    wick_value self, given;
    const wk_function *method;
    WK_CHECK(wk_model_of(cx, value, &model));
    WK_CHECK(wk_model_method(cx, model, path, &self, &method));
    WK_CHECK(check_callable(cx, method));
    uint64_t mode = begin_call(cx);
    wick_status st = wk_vm_compile(cx, &model->instance, method, self);
    wk_fp_leave(mode);
    if (st || !arguments) return st;
    WK_CHECK(wk_tuple_new(cx, count, arguments, &given));
    WK_CHECK(wk_temporary(cx, given));
    return rehearse_unseen(cx, value, path, given, names);
}

wick_status wick_prepare(wick_ctx *cx, wick_value model, const char *method, size_t count,
                         const wick_value *arguments, const char *const *names) {
    WK_ENTRY(cx, prepare(cx, model, method, count, arguments, names));
}
