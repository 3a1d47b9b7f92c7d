/* A graph's inputs, nodes and outputs. */
#include <stdlib.h>

#include "import/export/arithmetic.h"
#include "import/export/scope.h"

enum { LONGEST_EXCERPT = 200 };

static wick_status keep_line(const wk_export_scope *scope, const char *text, const char *ends,
                             const char **out) {
    size_t length = strcspn(text, ends);
    if (length > LONGEST_EXCERPT) length = LONGEST_EXCERPT;
    return wk_arena_text(scope->cx, scope->builder->arena, text, length, out);
}

/* The innermost frame of a Python traceback that is not PyTorch's own, or else the innermost:
 *
 *     File "model.py", line 12, in forward
 *       return self.head(x) */
static const char *chosen_frame(const char *trace) {
    static const char start[] = "File \"";
    const char *last = NULL, *own = NULL;
    for (const char *frame = strstr(trace, start); frame; frame = strstr(frame, start)) {
        last = frame += strlen(start);
        size_t length = strcspn(frame, "\"\n");
        bool in_torch = false;
        for (size_t i = 0; i < length && i < LONGEST_EXCERPT && !in_torch; i++)
            in_torch = (i == 0 || frame[i - 1] == '/') && wk_after_prefix(frame + i, "torch/");
        if (!in_torch) own = frame;
        frame += length;
    }
    return own ? own : last;
}

static wick_status place_in_source(const wk_export_scope *scope, const char *frame,
                                   wk_place *place) {
    const char *number = wk_after_prefix(frame + strcspn(frame, "\"\n"), "\", line ");
    const char *code = strchr(frame, '\n');
    if (!number) return WICK_OK;
    place->line = (uint32_t)strtoul(number, NULL, 10);
    WK_CHECK(keep_line(scope, frame, "\"", &place->file));
    return code ? keep_line(scope, code + strspn(code, "\n "), "\n", &place->text) : WICK_OK;
}

static wick_status place_of(const wk_export_scope *scope, const json_object *node, size_t number,
                            const char *target, wk_place **out) {
    json_object *metadata = wk_json_member(node, "metadata", json_type_object);
    json_object *trace = wk_json_member(metadata, "stack_trace", json_type_string);
    const char *frame = trace ? chosen_frame(json_object_get_string(trace)) : NULL;
    WK_CHECK(WK_ARENA_NEW(scope->cx, scope->builder->arena, 1, out));
    **out = (wk_place){scope->function, .line = (uint32_t)number};
    if (frame) WK_CHECK(place_in_source(scope, frame, *out));
    return (*out)->file ? WICK_OK : keep_line(scope, target, "\n", &(*out)->text);
}

static wick_status lower_arithmetic(wk_export_scope *scope, const wk_export_call *call) {
    wk_vars operands;
    wk_var *result = NULL;
    wick_status st = wk_export_lower_inputs(scope, call->inputs, 0, &operands);
    if (st == WICK_OK) st = wk_emit_arithmetic(scope->builder, call->target, operands, &result);
    if (st != WICK_EUNSUPPORTED) WK_CHECK(st);
    if (!result) return wk_export_lower_missing(scope, call, call->target);
    return wk_export_bind_all(scope, call, (wk_vars){&result, 1});
}

static wick_status lower_call(wk_export_scope *scope, const wk_export_call *call) {
    const char *higher_order = wk_after_prefix(call->target, "torch.ops.higher_order.");
    bool known = false;
    if (higher_order) WK_CHECK(wk_export_lower_higher_order(scope, call, higher_order, &known));
    if (known) return WICK_OK;
    return wk_after_prefix(call->target, "torch.ops.") ? wk_export_lower_operator(scope, call)
                                                       : lower_arithmetic(scope, call);
}

static wick_status lower_node(wk_export_scope *scope, const json_object *node, size_t number) {
    wick_ctx *cx = scope->cx;
    json_object *inputs, *outputs;
    const char *target;
    wk_place *place;
    WK_CHECK(wk_json_text(cx, node, "target", &target));
    WK_CHECK(wk_json_field(cx, node, "inputs", json_type_array, &inputs));
    WK_CHECK(wk_json_field(cx, node, "outputs", json_type_array, &outputs));
    WK_CHECK(place_of(scope, node, number, target, &place));
    const wk_place *enclosing = scope->builder->place;
    scope->builder->place = place;
    wick_status st = lower_call(scope, &(wk_export_call){target, inputs, outputs});
    scope->builder->place = enclosing;
    if (st == WICK_EFORMAT || st == WICK_EUNSUPPORTED) wk_message_add_place(cx, place);
    return st;
}

static wick_status lower_in_scope(wk_export_scope *scope, const json_object *graph, wk_vars inputs,
                                  wk_vars *outputs) {
    wick_ctx *cx = scope->cx;
    json_object *parameters, *nodes, *results;
    wk_json_choice argument;
    WK_CHECK(wk_json_field(cx, graph, "inputs", json_type_array, &parameters));
    WK_CHECK(wk_json_field(cx, graph, "nodes", json_type_array, &nodes));
    WK_CHECK(wk_json_field(cx, graph, "outputs", json_type_array, &results));
    WK_EXPORT_REQUIRE(wk_json_count(parameters) == inputs.count,
                      "a graph takes %zu input%s, but is given %zu", wk_json_count(parameters),
                      wk_plural(wk_json_count(parameters)), inputs.count);
    for (size_t i = 0; i < inputs.count; i++) {
        WK_CHECK(wk_json_union(cx, wk_json_at(parameters, i), &argument));
        WK_CHECK(wk_export_bind(scope, argument, inputs.items[i]));
    }
    for (size_t i = 0; i < wk_json_count(nodes); i++)
        WK_CHECK(lower_node(scope, wk_json_at(nodes, i), i));
    WK_CHECK(wk_export_vars(scope, wk_json_count(results), outputs));
    for (size_t i = 0; i < outputs->count; i++) {
        WK_CHECK(wk_json_union(cx, wk_json_at(results, i), &argument));
        WK_CHECK(wk_export_lower_argument(scope, argument, NULL, &outputs->items[i]));
    }
    return WICK_OK;
}

wick_status wk_export_lower_graph(const wk_export_scope *outer, const json_object *graph,
                                  wk_vars inputs, wk_vars *outputs) {
    wk_export_scope inner = *outer;
    inner.values = (wk_map){0};
    WK_CHECK(wk_descend(inner.cx, "graphs"));
    wick_status st = lower_in_scope(&inner, graph, inputs, outputs);
    wk_ascend(inner.cx);
    wk_map_free(inner.cx, &inner.values);
    return st;
}
