/* Constant folding proper. A mutable value may become a constant only if nothing writes to it and
 * it never leaves the call; it may be read now only if nothing writes to it during the call, and
 * then a guard watches it between calls. */
#include "ops/op.h"
#include "passes/fold.h"

enum {
    /* A branch that is never taken may ask for any amount. */
    MOST_FOLDED_BYTES = 256 << 20,
    MOST_FOLDED_STEPS = 1 << 20
};

static bool is_unwritten(wk_folder *folder, const wk_var *var) {
    if (!folder->aliases) return false;
    unsigned facts = wk_alias_facts(folder->aliases, var);
    return !(facts & WK_WRITTEN) && !((facts & WK_LASTING) && folder->aliases->lasting_written);
}

static bool may_become_constant(wk_folder *folder, const wk_var *var) {
    return is_unwritten(folder, var) && !(wk_alias_facts(folder->aliases, var) & WK_ESCAPES);
}

static bool has_constant_inputs(const wk_node *node) {
    for (size_t i = 0; i < node->inputs.count; i++)
        if (!wk_constant_of(wk_input(node, i))) return false;
    return true;
}

/* The inputs, in scratch memory. */
static wick_status gather_inputs(wick_ctx *cx, const wk_node *node, wick_value **out) {
    WK_CHECK(WK_SCRATCH(cx, node->inputs.count, out));
    for (size_t i = 0; i < node->inputs.count; i++) (*out)[i] = *wk_constant_of(wk_input(node, i));
    return WICK_OK;
}

static wick_status fold_container(wk_folder *folder, wk_node *node) {
    wick_ctx *cx = folder->cx;
    const wk_type *type = wk_result(node, 0)->type;
    bool is_list = node->kind == WK_NODE_LIST;
    wick_value *items, container;
    if (is_list ? !may_become_constant(folder, wk_result(node, 0)) : type->cls != NULL)
        return WICK_OK;
    WK_CHECK(gather_inputs(cx, node, &items));
    WK_CHECK(
        wk_seq_new(cx, is_list ? WICK_LIST : WICK_TUPLE, node->inputs.count, items, &container));
    WK_CHECK(wk_temporary(cx, container));
    if (is_list) WK_CHECK(wk_type_tag(cx, type, &wk_as_seq(container)->tag));
    return wk_fold_to_values(folder, node, &container);
}

/* A generic result, such as a list's item, is judged once it is known. */
static bool results_may_fold(wk_folder *folder, const wk_node *node, const wick_value *results) {
    for (size_t i = 0; i < node->outputs.count; i++) {
        uint32_t kinds = node->schema->results[i].kinds;
        bool is_mutable = results ? wk_is_mutable(results[i])
                                  : kinds == 1u << WICK_TENSOR || kinds == 1u << WICK_LIST;
        if (is_mutable && !may_become_constant(folder, wk_result(node, i))) return false;
    }
    return true;
}

static wick_status guard_inputs(wk_folder *folder, const wk_node *node, bool *guarded) {
    *guarded = true;
    for (size_t i = 0; *guarded && i < node->inputs.count; i++) {
        const wk_var *input = wk_input(node, i);
        if (!wk_is_mutable(*wk_constant_of(input))) continue;
        *guarded = is_unwritten(folder, input);
        if (*guarded && (wk_alias_facts(folder->aliases, input) & WK_LASTING))
            WK_CHECK(wk_guard_content(folder->cx, &folder->job->guards, *wk_constant_of(input),
                                      guarded));
    }
    return WICK_OK;
}

static wick_status run_within_bounds(wick_ctx *cx, const wk_node *node, wick_value *out) {
    wick_value *arguments;
    WK_CHECK(gather_inputs(cx, node, &arguments));
    int64_t limit = cx->options[WICK_MAX_MEMORY];
    cx->options[WICK_MAX_MEMORY] = WK_MIN(limit, (int64_t)cx->pool.held + MOST_FOLDED_BYTES);
    int64_t withheld = wk_budget_withhold(cx, MOST_FOLDED_STEPS);
    wick_status st = wk_op_apply(cx, node->schema, wk_none(), node->inputs.count, arguments, out);
    cx->options[WICK_MAX_MEMORY] = limit;
    wk_budget_give_back(cx, withheld);
    return st;
}

/* A new tensor is from now on a weight like any other, which operators may pack. */
static wick_status settle(wick_ctx *cx, const wk_node *node, const wick_value *results) {
    for (size_t i = 0; !node->schema->aliases && i < node->outputs.count; i++)
        if (results[i].tag == WICK_TENSOR)
            WK_CHECK(wk_storage_share(cx, wk_as_tensor(results[i])->storage));
    return WICK_OK;
}

static wick_status fold_operator(wk_folder *folder, wk_node *node) {
    wick_ctx *cx = folder->cx;
    wick_value outcome;
    bool guarded;
    if (wk_operator_has_effect(node) || !results_may_fold(folder, node, NULL)) return WICK_OK;
    WK_CHECK(guard_inputs(folder, node, &guarded));
    if (!guarded) return WICK_OK;
    wick_status st = run_within_bounds(cx, node, &outcome);
    /* An operator that fails is left to fail when, and if, it is reached. */
    if (st) return st == WICK_ENOMEM ? st : wk_poll_now(cx);
    WK_CHECK(wk_temporary(cx, outcome));
    const wick_value *results = node->outputs.count > 1 ? wk_items(outcome) : &outcome;
    if (!results_may_fold(folder, node, results)) return WICK_OK;
    WK_CHECK(settle(cx, node, results));
    return wk_fold_to_values(folder, node, results);
}

wick_status wk_fold_by_evaluating(wk_folder *folder, wk_node *node) {
    if (!has_constant_inputs(node)) return WICK_OK;
    size_t mark = wk_temporaries_mark(folder->cx);
    wick_status st =
        node->kind == WK_NODE_OP ? fold_operator(folder, node) : fold_container(folder, node);
    wk_temporaries_release(folder->cx, mark);
    return st;
}
