/* wick.h: the operators of the build, and the caller's own. */
#include <string.h>

#include "api/entry.h"
#include "ops/op.h"
#include "value/report.h"

static wick_status list_operators(wick_ctx *cx, wick_value *out) {
    wick_value list;
    WK_CHECK(wk_report_new(cx, WICK_LIST, &list));
    for (size_t i = 0; i < wk_op_count; i++)
        WK_CHECK(wk_report_add_text(cx, list, wk_op_table[i]->schema));
    for (const wk_custom_op *custom = cx->custom_ops; custom; custom = custom->next)
        WK_CHECK(wk_report_add_text(cx, list, custom->op.schema));
    *out = wk_retain(list);
    return WICK_OK;
}

wick_status wick_operators(wick_ctx *cx, wick_value *out) { WK_ENTRY(cx, list_operators(cx, out)); }

wick_status wick_fail(wick_ctx *cx, wick_status status, const char *message) {
    return wk_errorf(cx, status, "%s", message ? message : "");
}

/* The VM counts on results of the declared kinds, so one of another kind goes no further. */
static wick_status run_custom(WK_OP_PARAMETERS) {
    const wk_custom_op *custom = (const wk_custom_op *)site->op;
    const wk_schema *schema = site->schema;
    for (size_t i = 0; i < schema->result_count; i++) out[i] = wk_none();
    cx->message[0] = '\0';
    /* Other models that it calls would keep a trace's probes after the trace. */
    struct wk_observer *observer = cx->observer;
    cx->observer = NULL;
    wick_status st = custom->run(cx, custom->user, site->argument_count, arg, out);
    cx->observer = observer;
    if (st && !cx->message[0]) wk_message_set(cx, "it failed with status %d", (int)st);
    for (size_t i = 0; !st && i < schema->result_count; i++)
        WK_REQUIRE(schema->results[i].kinds >> out[i].tag & 1, WICK_ETYPE,
                   "result %zu is %s, but the schema is %s", i, wk_kind_name(out[i]),
                   custom->op.schema);
    return st;
}

static wick_status check_schema(wick_ctx *cx, wk_arena *arena, const char *text) {
    wk_schemas known = {{.arena = arena}};
    wk_schema *schema;
    const wk_schema *existing;
    WK_CHECK(wk_schema_parse(cx, arena, text, &schema));
    WK_REQUIRE(strstr(schema->name, "::") && !strchr(schema->full_name, ' '), WICK_EVALUE,
               "expected a name with a namespace, such as acme::scale, but got '%s'",
               schema->full_name);
    for (size_t i = 0; i < schema->argument_count; i++) {
        wick_value value = {0};
        if (schema->arguments[i].default_text)
            WK_CHECK(wk_param_default(cx, &schema->arguments[i], &value));
        wk_release(cx, value);
    }
    WK_CHECK(wk_schemas_find(cx, &known, schema->full_name, &existing));
    WK_REQUIRE(!existing, WICK_EVALUE,
               "there is an operator %s already; give the overload another name",
               schema->full_name);
    return WICK_OK;
}

wick_status wick_register_operator(wick_ctx *cx, const char *schema, wick_operator *run,
                                   void *user) {
    wk_arena arena = {0};
    wk_custom_op *custom, **link = &cx->custom_ops;
    WK_REQUIRE(schema && run, WICK_EVALUE,
               "expected a schema and a function, but got a null pointer");
    wick_status st = check_schema(cx, &arena, schema);
    wk_arena_free(cx, &arena);
    WK_CHECK(st);
    WK_CHECK(wk_alloc(cx, sizeof *custom + strlen(schema) + 1, &custom));
    const char *text = memcpy(custom + 1, schema, strlen(schema) + 1);
    *custom = (wk_custom_op){{text, run_custom, WK_OP_EFFECT | WK_OP_CUSTOM}, run, user};
    while (*link) link = &(*link)->next;
    *link = custom;
    return WICK_OK;
}
