/* The higher-order operators, as branches, loops and graphs run in place. Their inputs go by
 * position. */
#include "import/export/arithmetic.h"
#include "import/export/scope.h"

static wick_status graph_at(wick_ctx *cx, const wk_export_call *call, size_t at,
                            json_object **out) {
    wk_json_choice argument;
    WK_CHECK(wk_export_input(cx, call->inputs, at, &argument));
    return wk_json_field(cx, argument.value, "graph", json_type_object, out);
}

static wick_status items_at(wk_export_scope *scope, const wk_export_call *call, size_t at,
                            wk_vars *out) {
    wk_json_choice argument;
    WK_CHECK(wk_export_input(scope->cx, call->inputs, at, &argument));
    return wk_export_lower_items(scope, argument, out);
}

static wick_status literal_at(wick_ctx *cx, const wk_export_call *call, size_t at,
                              wick_value *out) {
    wk_json_choice argument;
    WK_CHECK(wk_export_input(cx, call->inputs, at, &argument));
    return wk_export_literal(cx, argument, out);
}

static wick_status join(const wk_export_scope *scope, wk_vars first, wk_vars second, wk_vars *out) {
    WK_CHECK(wk_export_vars(scope, first.count + second.count, out));
    for (size_t i = 0; i < out->count; i++)
        out->items[i] = i < first.count ? first.items[i] : second.items[i - first.count];
    return WICK_OK;
}

static wk_vars after(wk_vars vars, size_t skipped) {
    return (wk_vars){skipped ? vars.items + skipped : vars.items, vars.count - skipped};
}

static void copy_types(wk_vars to, wk_vars from) {
    for (size_t i = 0; i < to.count; i++) to.items[i]->type = from.items[i]->type;
}

static wick_status expect_count(wick_ctx *cx, wk_vars vars, size_t count, const char *what) {
    WK_EXPORT_REQUIRE(vars.count == count, "%s has %zu value%s, but should have %zu", what,
                      vars.count, wk_plural(vars.count), count);
    return WICK_OK;
}

/* Makes a graph the whole of a block. */
static wick_status fill_block(wk_export_scope *scope, wk_block *block, const json_object *graph,
                              wk_vars inputs) {
    wk_builder *builder = scope->builder;
    wk_block *outer = builder->block;
    wk_vars results;
    builder->block = block;
    WK_CHECK(wk_export_lower_graph(scope, graph, inputs, &results));
    builder->block = outer;
    return wk_set_vars(builder, &block->results, results.count, results.items);
}

static wick_status open_branch(wk_export_scope *scope, wk_vars predicate, wk_node **out) {
    wk_var *condition;
    WK_CHECK(expect_count(scope->cx, predicate, 1, "a condition"));
    WK_CHECK(wk_emit_conversion(scope->builder, predicate.items[0], WK_TYPE_BOOL, &condition));
    return wk_emit(scope->builder, WK_NODE_IF, 1, &condition, 0, out);
}

static wick_status close_branch(wk_export_scope *scope, wk_node *branch) {
    wk_vars first = branch->blocks[0]->results, second = branch->blocks[1]->results;
    WK_CHECK(expect_count(scope->cx, first, second.count, "the result of a branch"));
    WK_CHECK(wk_add_vars(scope->builder, branch, &branch->outputs, first.count));
    copy_types(branch->outputs, first);
    return WICK_OK;
}

/* (predicate, graph if true, graph if false, [operands]) */
static wick_status lower_cond(wk_export_scope *scope, const wk_export_call *call, wk_vars *out) {
    wk_vars predicate, operands;
    wk_node *branch;
    WK_CHECK(items_at(scope, call, 0, &predicate));
    WK_CHECK(items_at(scope, call, 3, &operands));
    WK_CHECK(open_branch(scope, predicate, &branch));
    for (size_t i = 0; i < 2; i++) {
        json_object *graph;
        WK_CHECK(graph_at(scope->cx, call, 1 + i, &graph));
        WK_CHECK(fill_block(scope, branch->blocks[i], graph, operands));
    }
    WK_CHECK(close_branch(scope, branch));
    *out = branch->outputs;
    return WICK_OK;
}

/* ---- Loops ---- */

typedef struct loop {
    wk_node *node;
    wk_block *outer;
    wk_var *always, *turn;
    wk_vars carried; /* as the body sees them */
} loop;

/* Leaves the builder in the body. */
static wick_status open_loop(wk_export_scope *scope, wk_var *turns, wk_vars initial, loop *out) {
    wk_builder *builder = scope->builder;
    wk_vars inputs;
    WK_CHECK(wk_emit_constant(builder, wk_bool(true), NULL, &out->always));
    WK_CHECK(join(scope, (wk_vars){(wk_var *[]){turns, out->always}, 2}, initial, &inputs));
    WK_CHECK(wk_emit(builder, WK_NODE_LOOP, inputs.count, inputs.items, initial.count, &out->node));
    wk_block *body = out->node->blocks[0];
    WK_CHECK(wk_add_vars(builder, NULL, &body->parameters, 1 + initial.count));
    out->turn = body->parameters.items[0];
    out->turn->type = wk_simple_type(WK_TYPE_INT);
    out->carried = after(body->parameters, 1);
    copy_types(out->carried, initial);
    copy_types(out->node->outputs, initial);
    out->outer = builder->block;
    builder->block = body;
    return WICK_OK;
}

static wick_status close_loop(wk_export_scope *scope, const loop *open, wk_var *goes_on,
                              wk_vars carried) {
    wk_vars results;
    WK_CHECK(join(scope, (wk_vars){&goes_on, 1}, carried, &results));
    scope->builder->block = open->outer;
    return wk_set_vars(scope->builder, &open->node->blocks[0]->results, results.count,
                       results.items);
}

/* (test graph, body graph, [carried], [extra]). Each turn tests first, so that the test is only in
 * the program once. */
static wick_status lower_while(wk_export_scope *scope, const wk_export_call *call, wk_vars *out) {
    wk_builder *builder = scope->builder;
    json_object *test, *body;
    wk_vars initial, extra, inputs, predicate;
    wk_var *forever;
    wk_node *branch;
    loop open;
    WK_CHECK(graph_at(scope->cx, call, 0, &test));
    WK_CHECK(graph_at(scope->cx, call, 1, &body));
    WK_CHECK(items_at(scope, call, 2, &initial));
    WK_CHECK(items_at(scope, call, 3, &extra));
    WK_CHECK(wk_emit_int(builder, INT64_MAX, &forever));
    WK_CHECK(open_loop(scope, forever, initial, &open));
    WK_CHECK(join(scope, open.carried, extra, &inputs));
    WK_CHECK(wk_export_lower_graph(scope, test, inputs, &predicate));
    WK_CHECK(open_branch(scope, predicate, &branch));
    WK_CHECK(fill_block(scope, branch->blocks[0], body, inputs));
    WK_CHECK(wk_set_vars(builder, &branch->blocks[1]->results, initial.count, open.carried.items));
    WK_CHECK(close_branch(scope, branch));
    *out = open.node->outputs;
    return close_loop(scope, &open, wk_input(branch, 0), branch->outputs);
}

/* What map and scan run over the first dimension of `mapped`. The graph takes the carried values, a
 * row of each mapped one and the extra ones. It gives the carried ones, and then rows to stack. */
typedef struct sweep {
    json_object *graph;
    wk_vars initial, mapped, extra;
} sweep;

static wick_status new_lists(wk_export_scope *scope, size_t count, wk_vars *out) {
    wk_builder *builder = scope->builder;
    const wk_type *item = wk_simple_type(WK_TYPE_TENSOR), *type;
    WK_CHECK(wk_type_new(scope->cx, builder->arena, WK_TYPE_LIST, 1, &item, &type));
    WK_CHECK(wk_export_vars(scope, count, out));
    for (size_t i = 0; i < count; i++)
        WK_CHECK(wk_emit_value(builder, WK_NODE_LIST, 0, NULL, type, &out->items[i]));
    return WICK_OK;
}

static wick_status sweep_turn(wk_export_scope *scope, const sweep *plan, const loop *open,
                              wk_var *zero, wk_vars lists) {
    wk_builder *builder = scope->builder;
    size_t kept = plan->initial.count;
    wk_vars inputs, results;
    WK_CHECK(join(scope, open->carried, plan->mapped, &inputs));
    for (size_t i = kept; i < inputs.count; i++)
        WK_CHECK(wk_emit_named(builder, "aten::select.int", 3,
                               (wk_var *[]){inputs.items[i], zero, open->turn}, &inputs.items[i]));
    WK_CHECK(join(scope, inputs, plan->extra, &inputs));
    WK_CHECK(wk_export_lower_graph(scope, plan->graph, inputs, &results));
    WK_CHECK(expect_count(scope->cx, results, kept + lists.count, "the result of a turn"));
    for (size_t i = 0; i < lists.count; i++) {
        wk_var *appended;
        WK_CHECK(wk_emit_named(builder, "aten::append.t", 2,
                               (wk_var *[]){lists.items[i], results.items[kept + i]}, &appended));
        appended->type = lists.items[i]->type;
    }
    return close_loop(scope, open, open->always, (wk_vars){results.items, kept});
}

static wick_status lower_sweep(wk_export_scope *scope, const sweep *plan, wk_vars *out) {
    wick_ctx *cx = scope->cx;
    wk_builder *builder = scope->builder;
    size_t result_count = wk_json_count(wk_json_member(plan->graph, "outputs", json_type_array));
    wk_var *zero, *turns;
    wk_vars lists;
    loop open;
    WK_EXPORT_REQUIRE(plan->mapped.count > 0, "a map or a scan has nothing to run over");
    WK_CHECK(new_lists(scope, result_count - WK_MIN(result_count, plan->initial.count), &lists));
    WK_CHECK(wk_emit_int(builder, 0, &zero));
    WK_CHECK(wk_emit_named(builder, "aten::size.int", 2, (wk_var *[]){plan->mapped.items[0], zero},
                           &turns));
    WK_CHECK(open_loop(scope, turns, plan->initial, &open));
    WK_CHECK(sweep_turn(scope, plan, &open, zero, lists));
    for (size_t i = 0; i < lists.count; i++)
        WK_CHECK(wk_emit_named(builder, "aten::stack", 1, &lists.items[i], &lists.items[i]));
    return join(scope, open.node->outputs, lists, out);
}

/* (graph, [mapped], [extra]) */
static wick_status lower_map(wk_export_scope *scope, const wk_export_call *call, wk_vars *out) {
    sweep plan = {0};
    WK_CHECK(graph_at(scope->cx, call, 0, &plan.graph));
    WK_CHECK(items_at(scope, call, 1, &plan.mapped));
    WK_CHECK(items_at(scope, call, 2, &plan.extra));
    return lower_sweep(scope, &plan, out);
}

/* (graph, [carried], [mapped], [extra]) */
static wick_status lower_scan(wk_export_scope *scope, const wk_export_call *call, wk_vars *out) {
    wick_ctx *cx = scope->cx;
    sweep plan;
    WK_REQUIRE(wk_json_count(call->inputs) == 4, WICK_EUNSUPPORTED,
               "this scan has %zu inputs, but wick knows only the form with 4; export the model "
               "with PyTorch 2.7 or later",
               wk_json_count(call->inputs));
    WK_CHECK(graph_at(cx, call, 0, &plan.graph));
    WK_CHECK(items_at(scope, call, 1, &plan.initial));
    WK_CHECK(items_at(scope, call, 2, &plan.mapped));
    WK_CHECK(items_at(scope, call, 3, &plan.extra));
    return lower_sweep(scope, &plan, out);
}

/* ---- Regions ---- */

/* Runs the graph at `at` on the inputs from `first` on. */
static wick_status run_region(wk_export_scope *scope, const wk_export_call *call, size_t at,
                              size_t first, wk_vars *out) {
    json_object *graph;
    wk_vars operands;
    WK_CHECK(graph_at(scope->cx, call, at, &graph));
    WK_CHECK(wk_export_lower_inputs(scope, call->inputs, first, &operands));
    return wk_export_lower_graph(scope, graph, operands, out);
}

/* (enabled, graph, operands...). wick computes no gradients either way. */
static wick_status lower_grad_region(wk_export_scope *scope, const wk_export_call *call,
                                     wk_vars *out) {
    return run_region(scope, call, 1, 2, out);
}

/* (graph, identifier, operands...) */
static wick_status lower_subgraph(wk_export_scope *scope, const wk_export_call *call,
                                  wk_vars *out) {
    return run_region(scope, call, 0, 2, out);
}

/* (device, dtype, enabled, cache, graph, operands...). As in PyTorch, a region for another device
 * does nothing to tensors on the CPU. */
static wick_status lower_autocast_region(wk_export_scope *scope, const wk_export_call *call,
                                         wk_vars *out) {
    wick_value device, dtype, enabled, enclosing = scope->autocast;
    WK_CHECK(literal_at(scope->cx, call, 0, &device));
    WK_CHECK(literal_at(scope->cx, call, 1, &dtype));
    WK_CHECK(literal_at(scope->cx, call, 2, &enabled));
    if (dtype.tag != WICK_INT) dtype = wk_is_none(enclosing) ? wk_int(WICK_BF16) : enclosing;
    bool applies =
        wk_identical(enabled, wk_bool(true)) && (dtype.as.i == WICK_BF16 || dtype.as.i == WICK_F16);
    if (wk_string_is(device, "cpu")) scope->autocast = applies ? dtype : wk_none();
    wick_status st = run_region(scope, call, 4, 5, out);
    scope->autocast = enclosing;
    return st;
}

/* (token, operator, arguments...) -> (token, results...). Nodes keep their order in any case, so
 * the token just passes through. */
static wick_status lower_effect(wk_export_scope *scope, const wk_export_call *call) {
    wick_ctx *cx = scope->cx;
    wk_json_choice token, callee;
    wk_var *passed;
    WK_CHECK(wk_export_input(cx, call->inputs, 0, &token));
    WK_CHECK(wk_export_lower_argument(scope, token, NULL, &passed));
    WK_CHECK(wk_json_union(cx, wk_json_at(call->outputs, 0), &token));
    WK_CHECK(wk_export_bind(scope, token, passed));
    WK_CHECK(wk_export_input(cx, call->inputs, 1, &callee));
    WK_CHECK(wk_json_expect(cx, callee.value, json_type_string, "as_operator"));
    const char *target = json_object_get_string(callee.value);
    return wk_export_lower_operator(scope,
                                    &(wk_export_call){target, call->inputs, call->outputs, 2, 1});
}

wick_status wk_export_lower_higher_order(wk_export_scope *scope, const wk_export_call *call,
                                         const char *name, bool *known) {
    static const struct {
        const char *name;
        wick_status (*lower)(wk_export_scope *scope, const wk_export_call *call, wk_vars *out);
    } operators[] = {{"cond", lower_cond},
                     {"while_loop", lower_while},
                     {"map_impl", lower_map},
                     {"scan", lower_scan},
                     {"wrap_with_set_grad_enabled", lower_grad_region},
                     {"wrap_with_autocast", lower_autocast_region},
                     {"invoke_subgraph", lower_subgraph}};
    *known = true;
    if (wk_same_text(name, "with_effects")) return lower_effect(scope, call);
    for (size_t i = 0; i < WK_COUNT(operators); i++) {
        if (!wk_same_text(name, operators[i].name)) continue;
        wk_vars results;
        WK_CHECK(operators[i].lower(scope, call, &results));
        return wk_export_bind_all(scope, call, results);
    }
    *known = false;
    return WICK_OK;
}
