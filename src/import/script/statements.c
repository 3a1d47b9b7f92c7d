/* Assignments and control flow. Variables become SSA values as the statements are read. */
#include "import/script/lowering.h"
#include "import/script/subtypes.h"

/* ---- Assignments ---- */

static wick_status assign_target(wick_ctx *cx, wk_lowering *lowering, const wk_expression *target,
                                 wk_var *value) {
    if (target->kind == WK_EXPRESSION_NAME)
        return wk_scope_assign(cx, &lowering->scope, target->text, (wk_binding){value});
    WK_REQUIRE(target->kind == WK_EXPRESSION_ATTRIBUTE, WICK_EFORMAT,
               "only a variable or an attribute can be assigned");
    wk_var *object;
    WK_CHECK(wk_lower_expression(cx, lowering, target->subject, NULL, &object));
    return wk_lower_set_attribute(cx, lowering, object, target->text, value);
}

/* `a, b = b, a` and `a, b, = pair` */
static wick_status assign_several(wick_ctx *cx, wk_lowering *lowering, const wk_expression *targets,
                                  const wk_expression *source) {
    wk_actuals items = {0};
    if (source->kind == WK_EXPRESSION_TUPLE && source->count == targets->count) {
        WK_CHECK(wk_lower_items(cx, lowering, NULL, source, NULL, &items));
    } else {
        wk_var *sequence;
        WK_CHECK(wk_lower_expression(cx, lowering, source, NULL, &sequence));
        WK_CHECK(wk_lower_unpack(cx, lowering, sequence, targets->count, &items.values));
    }
    for (const wk_expression *target = targets->items; target; target = target->next)
        WK_CHECK(assign_target(cx, lowering, target, *items.values++));
    return WICK_OK;
}

static wick_status lower_assign(wick_ctx *cx, wk_lowering *lowering, const wk_statement *line) {
    WK_REQUIRE(line->value, WICK_EFORMAT, "a variable is declared without a value");
    if (line->target->kind == WK_EXPRESSION_TUPLE)
        return assign_several(cx, lowering, line->target, line->value);
    wk_binding callee = {.function = wk_lower_callee(lowering, line->value)};
    if (callee.function && line->target->kind == WK_EXPRESSION_NAME)
        return wk_scope_assign(cx, &lowering->scope, line->target->text, callee);
    const wk_type *type = NULL;
    wk_var *value;
    if (line->annotation) WK_CHECK(wk_unit_type(cx, lowering->unit, line->annotation, &type));
    WK_CHECK(wk_lower_expression(cx, lowering, line->value, type, &value));
    if (type) WK_CHECK(wk_lower_cast(lowering, value, type, &value));
    return assign_target(cx, lowering, line->target, value);
}

/* ---- Blocks ---- */

/* Lowers statements into a block, where it leaves the builder. */
static wick_status fill_block(wick_ctx *cx, wk_lowering *lowering, wk_block *block,
                              const wk_statement *statement) {
    const wk_place *place = lowering->builder.place;
    wick_status st = WICK_OK;
    WK_CHECK(wk_descend(cx, "blocks"));
    lowering->builder.block = block;
    for (; statement; statement = statement->next)
        WK_TRY(wk_lower_statement(cx, lowering, statement));
    lowering->builder.place = place;
done:
    wk_ascend(cx);
    return st;
}

/* The same, but it leaves the builder and the variables as they were, and gives what
 * was assigned. */
static wick_status lower_block(wick_ctx *cx, wk_lowering *lowering, wk_block *block,
                               const wk_statement *first, wk_assignments *out) {
    wk_block *outer = lowering->builder.block;
    size_t mark = wk_scope_mark(&lowering->scope);
    WK_CHECK(fill_block(cx, lowering, block, first));
    lowering->builder.block = outer;
    return wk_scope_undo(cx, &lowering->scope, mark, out);
}

/* What the blocks of a node give back: for each variable, its value at the end of each. */
typedef struct merge {
    wk_variable **variables;
    wk_var **values[2];
    size_t count;
} merge;

static wick_status start_merge(wick_ctx *cx, wk_lowering *lowering, size_t most, merge *out) {
    out->count = 0;
    WK_CHECK(WK_ARENA_NEW(cx, &lowering->arena, most, &out->variables));
    WK_CHECK(WK_ARENA_NEW(cx, &lowering->arena, most, &out->values[0]));
    return WK_ARENA_NEW(cx, &lowering->arena, most, &out->values[1]);
}

/* A variable that either block leaves undefined is undefined afterwards. */
static wick_status add_to_merge(wick_ctx *cx, wk_lowering *lowering, merge *merged,
                                wk_variable *variable, wk_var *first, wk_var *second) {
    if (!first || !second)
        return variable->binding.value ? wk_scope_set(cx, &lowering->scope, variable, NULL)
                                       : WICK_OK;
    merged->variables[merged->count] = variable;
    merged->values[0][merged->count] = first;
    merged->values[1][merged->count++] = second;
    return WICK_OK;
}

/* Gives the node its outputs, and assigns them. */
static wick_status finish_merge(wick_ctx *cx, wk_lowering *lowering, const merge *merged,
                                wk_node *node) {
    WK_CHECK(wk_add_vars(&lowering->builder, node, &node->outputs, merged->count));
    for (size_t i = 0; i < merged->count; i++) {
        WK_CHECK(wk_type_unify(cx, lowering->builder.arena, merged->values[0][i]->type,
                               merged->values[1][i]->type, &wk_result(node, i)->type));
        WK_CHECK(wk_scope_set(cx, &lowering->scope, merged->variables[i], wk_result(node, i)));
    }
    return WICK_OK;
}

static wick_status lower_condition(wick_ctx *cx, wk_lowering *lowering,
                                   const wk_expression *condition, wk_var **out) {
    WK_CHECK(wk_lower_expression(cx, lowering, condition, NULL, out));
    if (wk_type_accepts(wk_simple_type(WK_TYPE_BOOL), (*out)->type)) return WICK_OK;
    wk_var *value = *out;
    wk_actuals actuals = wk_positional(1, &value);
    return wk_lower_operator(cx, lowering, wk_span_of("aten::Bool"), &actuals, out);
}

static wick_status merge_branches(wick_ctx *cx, wk_lowering *lowering, wk_node *node,
                                  const wk_assignments branches[2]) {
    merge merged;
    size_t only_in_second = ++lowering->scope.stamp;
    WK_CHECK(start_merge(cx, lowering, branches[0].count + branches[1].count, &merged));
    for (size_t i = 0; i < branches[1].count; i++) {
        branches[1].items[i].variable->stamp = only_in_second;
        branches[1].items[i].variable->other = branches[1].items[i].binding.value;
    }
    for (size_t i = 0; i < branches[0].count; i++) {
        wk_variable *variable = branches[0].items[i].variable;
        wk_var *second =
            variable->stamp == only_in_second ? variable->other : variable->binding.value;
        variable->stamp = 0;
        WK_CHECK(add_to_merge(cx, lowering, &merged, variable, branches[0].items[i].binding.value,
                              second));
    }
    for (size_t i = 0; i < branches[1].count; i++) {
        wk_variable *variable = branches[1].items[i].variable;
        if (variable->stamp != only_in_second) continue;
        WK_CHECK(add_to_merge(cx, lowering, &merged, variable, variable->binding.value,
                              variable->other));
    }
    for (size_t i = 0; i < 2; i++)
        WK_CHECK(wk_set_vars(&lowering->builder, &node->blocks[i]->results, merged.count,
                             merged.values[i]));
    return finish_merge(cx, lowering, &merged, node);
}

static wick_status lower_if(wick_ctx *cx, wk_lowering *lowering, const wk_statement *statement) {
    wk_var *condition;
    wk_node *node;
    wk_assignments branches[2];
    WK_CHECK(lower_condition(cx, lowering, statement->value, &condition));
    WK_CHECK(wk_emit(&lowering->builder, WK_NODE_IF, 1, &condition, 0, &node));
    WK_CHECK(lower_block(cx, lowering, node->blocks[0], statement->body, &branches[0]));
    WK_CHECK(lower_block(cx, lowering, node->blocks[1], statement->otherwise, &branches[1]));
    return merge_branches(cx, lowering, node, branches);
}

/* ---- Loops ---- */

/* Emits the node, and assigns its block's parameters. */
static wick_status open_loop(wick_ctx *cx, wk_lowering *lowering, const wk_statement *statement,
                             const wk_assignments *carried, wk_node **out) {
    wk_builder *builder = &lowering->builder;
    wk_var **inputs;
    WK_CHECK(WK_ARENA_NEW(cx, &lowering->arena, carried->count + 2, &inputs));
    if (statement->kind == WK_STATEMENT_FOR) {
        WK_CHECK(wk_lower_expression(cx, lowering, statement->value, NULL, &inputs[0]));
        WK_CHECK(wk_emit_constant(builder, wk_bool(true), NULL, &inputs[1]));
    } else {
        WK_CHECK(wk_emit_constant(builder, wk_int(INT64_MAX), NULL, &inputs[0]));
        WK_CHECK(lower_condition(cx, lowering, statement->value, &inputs[1]));
    }
    for (size_t i = 0; i < carried->count; i++) inputs[i + 2] = carried->items[i].binding.value;
    WK_CHECK(wk_emit(builder, WK_NODE_LOOP, carried->count + 2, inputs, 0, out));
    wk_vars *parameters = &(*out)->blocks[0]->parameters;
    WK_CHECK(wk_add_vars(builder, NULL, parameters, carried->count + 1));
    for (size_t i = 0; i < carried->count; i++) {
        wk_var *parameter = parameters->items[i + 1];
        parameter->type = inputs[i + 2]->type;
        WK_CHECK(wk_scope_set(cx, &lowering->scope, carried->items[i].variable, parameter));
    }
    parameters->items[0]->type = wk_simple_type(WK_TYPE_INT);
    if (!statement->target) return WICK_OK;
    return assign_target(cx, lowering, statement->target, parameters->items[0]);
}

/* Gives the block its results, and notes what is to be merged. */
static wick_status close_loop(wick_ctx *cx, wk_lowering *lowering, const wk_statement *statement,
                              const wk_assignments *carried, wk_node *node, merge *merged) {
    wk_var **results;
    WK_CHECK(WK_ARENA_NEW(cx, &lowering->arena, carried->count + 1, &results));
    results[0] = wk_input(node, 1);
    if (statement->kind == WK_STATEMENT_WHILE)
        WK_CHECK(lower_condition(cx, lowering, statement->value, &results[0]));
    WK_CHECK(start_merge(cx, lowering, carried->count, merged));
    for (size_t i = 0; i < carried->count; i++) {
        wk_variable *variable = carried->items[i].variable;
        results[i + 1] = variable->binding.value;
        WK_REQUIRE(results[i + 1], WICK_EFORMAT, "the loop leaves %.*s without a value",
                   WK_SPAN_TEXT(variable->name));
        WK_CHECK(
            add_to_merge(cx, lowering, merged, variable, wk_input(node, i + 2), results[i + 1]));
    }
    return wk_set_vars(&lowering->builder, &node->blocks[0]->results, carried->count + 1, results);
}

static wick_status lower_loop(wick_ctx *cx, wk_lowering *lowering, const wk_statement *statement) {
    wk_block *outer = lowering->builder.block;
    size_t mark = wk_scope_mark(&lowering->scope);
    wk_assignments carried, undone;
    wk_node *node;
    merge merged;
    WK_CHECK(wk_scope_carried(cx, &lowering->scope, statement->body, &carried));
    WK_CHECK(open_loop(cx, lowering, statement, &carried, &node));
    WK_CHECK(fill_block(cx, lowering, node->blocks[0], statement->body));
    WK_CHECK(close_loop(cx, lowering, statement, &carried, node, &merged));
    lowering->builder.block = outer;
    WK_CHECK(wk_scope_undo(cx, &lowering->scope, mark, &undone));
    WK_CHECK(finish_merge(cx, lowering, &merged, node));
    for (size_t i = 0; i < merged.count; i++) /* the body may have widened them */
        node->blocks[0]->parameters.items[i + 1]->type = wk_result(node, i)->type;
    return WICK_OK;
}

/* ---- With-blocks ---- */

/* As in PyTorch, `__exit__` is told nothing about a failure, and can't stop it. */
static wick_status call_exit(wick_ctx *cx, wk_lowering *lowering, wk_var *manager,
                             wk_block *block) {
    wk_var *ignored, *none = lowering->none;
    wk_actuals actuals = wk_positional(4, (wk_var *[]){manager, none, none, none});
    lowering->builder.block = block;
    return wk_lower_method_call(cx, lowering, wk_span_of("__exit__"), &actuals, &ignored);
}

static wick_status enter(wick_ctx *cx, wk_lowering *lowering, const wk_statement *statement,
                         wk_var **manager) {
    wk_var *entered;
    wk_actuals actuals = wk_positional(1, manager);
    WK_CHECK(wk_lower_expression(cx, lowering, statement->value, NULL, manager));
    WK_CHECK(wk_lower_method_call(cx, lowering, wk_span_of("__enter__"), &actuals, &entered));
    return statement->target ? assign_target(cx, lowering, statement->target, entered) : WICK_OK;
}

/* What the block assigns stays defined after it. */
static wick_status merge_guarded(wick_ctx *cx, wk_lowering *lowering, wk_node *node,
                                 const wk_assignments *assigned) {
    merge merged;
    WK_CHECK(start_merge(cx, lowering, assigned->count, &merged));
    for (size_t i = 0; i < assigned->count; i++) {
        wk_var *value = assigned->items[i].binding.value;
        WK_CHECK(add_to_merge(cx, lowering, &merged, assigned->items[i].variable, value, value));
    }
    WK_CHECK(
        wk_set_vars(&lowering->builder, &node->blocks[0]->results, merged.count, merged.values[0]));
    return finish_merge(cx, lowering, &merged, node);
}

static wick_status lower_with(wick_ctx *cx, wk_lowering *lowering, const wk_statement *statement) {
    wk_block *outer = lowering->builder.block;
    wk_var *manager;
    wk_node *node;
    wk_assignments assigned;
    WK_CHECK(enter(cx, lowering, statement, &manager));
    WK_CHECK(wk_emit(&lowering->builder, WK_NODE_GUARDED, 0, NULL, 0, &node));
    WK_CHECK(lower_block(cx, lowering, node->blocks[0], statement->body, &assigned));
    WK_CHECK(merge_guarded(cx, lowering, node, &assigned));
    WK_CHECK(call_exit(cx, lowering, manager, node->blocks[1]));
    return call_exit(cx, lowering, manager, outer);
}

wick_status wk_lower_statement(wick_ctx *cx, wk_lowering *lowering, const wk_statement *statement) {
    wk_var *ignored;
    WK_CHECK(wk_lower_place(cx, lowering, statement->line, statement->text));
    switch (statement->kind) {
    case WK_STATEMENT_EXPRESSION:
        return wk_lower_expression(cx, lowering, statement->value, NULL, &ignored);
    case WK_STATEMENT_ASSIGN: return lower_assign(cx, lowering, statement);
    case WK_STATEMENT_IF: return lower_if(cx, lowering, statement);
    case WK_STATEMENT_FOR:
    case WK_STATEMENT_WHILE: return lower_loop(cx, lowering, statement);
    case WK_STATEMENT_WITH: return lower_with(cx, lowering, statement);
    case WK_STATEMENT_DEF:
        return wk_scope_assign(cx, &lowering->scope, statement->target->text,
                               (wk_binding){.closure = statement});
    case WK_STATEMENT_RETURN:
        return wk_errorf(cx, WICK_EFORMAT, "in a saved function, 'return' is the last statement");
    default: return wk_errorf(cx, WICK_EFORMAT, "a class can't be defined in a function");
    }
}
