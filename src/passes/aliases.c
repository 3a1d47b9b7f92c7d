#include "passes/aliases.h"

#include <string.h>

#include "passes/patterns.h"
#include "value/enums.h"

enum {
    IMMUTABLE_KINDS = (2u << WICK_BIGINT) - 1,
    EVERY_FACT = WK_LASTING | WK_ESCAPES | WK_WRITTEN,
    MOST_ITEMS_SEARCHED = 256
};

/* A union-find forest. Only a root's facts count. */
typedef struct wk_alias_group {
    uint32_t parent;
    uint8_t facts;
} wk_alias_group;

/* A value that is too large to search is taken to be mutable. */
static bool holds_mutable(wick_value value, size_t *budget) {
    if (value.tag <= WICK_BIGINT) return false;
    if (value.tag == WICK_OBJECT) return !wk_is_enum(value);
    if (value.tag != WICK_TUPLE || wk_count(value) > *budget) return true;
    *budget -= wk_count(value);
    for (size_t i = 0; i < wk_count(value); i++)
        if (holds_mutable(wk_items(value)[i], budget)) return true;
    return false;
}

bool wk_is_mutable(wick_value value) {
    return holds_mutable(value, &(size_t){MOST_ITEMS_SEARCHED});
}

static bool admits_mutable(uint32_t kinds) { return kinds & ~(uint32_t)IMMUTABLE_KINDS; }

static bool may_be_mutable(const wk_var *var) {
    const wick_value *constant = wk_constant_of(var);
    return constant ? wk_is_mutable(*constant) : admits_mutable(wk_type_kinds(var->type));
}

static wk_alias_group *root_of(wk_aliases *aliases, uint32_t id) {
    wk_alias_group *groups = aliases->groups;
    while (groups[id].parent != id) id = groups[id].parent = groups[groups[id].parent].parent;
    return &groups[id];
}

static void note(wk_aliases *aliases, const wk_var *var, unsigned facts) {
    if (may_be_mutable(var)) root_of(aliases, var->id)->facts |= facts;
}

static void note_all(wk_aliases *aliases, wk_vars vars, unsigned facts) {
    for (size_t i = 0; i < vars.count; i++) note(aliases, vars.items[i], facts);
}

/* Adds `var` to the group of `*member`, which it becomes if there is none yet. */
static void gather(wk_aliases *aliases, const wk_var **member, const wk_var *var) {
    if (!may_be_mutable(var)) return;
    if (!*member) *member = var;
    wk_alias_group *kept = root_of(aliases, (*member)->id), *merged = root_of(aliases, var->id);
    kept->facts |= merged->facts;
    merged->parent = kept->parent;
}

static void gather_all(wk_aliases *aliases, const wk_var **member, wk_vars vars) {
    for (size_t i = 0; i < vars.count; i++) gather(aliases, member, vars.items[i]);
}

/* Joins each output with the variable of `vars` that is `skipped` places further on. */
static void join_pairwise(wk_aliases *aliases, const wk_node *node, wk_vars vars, size_t skipped) {
    for (size_t i = 0; i < node->outputs.count; i++) {
        const wk_var *member = NULL;
        gather(aliases, &member, wk_result(node, i));
        gather(aliases, &member, vars.items[i + skipped]);
    }
}

/* A list of sizes, say, is only read, whatever the operator does with its other arguments. */
static bool may_be_kept(const wk_param *param) {
    return param->aliases || (admits_mutable(param->kinds) && admits_mutable(param->item_kinds));
}

/* PyTorch's schemas don't show that a norm writes its running statistics while it trains. */
static bool updates_statistics(const wk_node *node) {
    bool has_statistics = false, trains = false;
    for (size_t i = 0; i < node->schema->argument_count; i++) {
        const char *name = node->schema->arguments[i].name;
        if (strcmp(name, "running_mean") == 0) has_statistics = true;
        if (has_statistics &&
            (strcmp(name, "training") == 0 || strcmp(name, "use_input_stats") == 0))
            trains = !wk_input_is(node, i, wk_bool(false));
    }
    return trains;
}

bool wk_operator_has_effect(const wk_node *node) {
    return node->schema->writes || node->schema->op->flags || !node->outputs.count ||
           updates_statistics(node);
}

static void analyse_operator(wk_aliases *aliases, const wk_node *node) {
    const wk_schema *schema = node->schema;
    const wk_var *member = NULL;
    if (updates_statistics(node)) note_all(aliases, node->inputs, WK_WRITTEN);
    if (!schema->aliases) return;
    for (size_t i = 0; i < node->inputs.count; i++) {
        const wk_param *param = i < schema->argument_count ? &schema->arguments[i] : NULL;
        if (param && param->writes) note(aliases, wk_input(node, i), WK_WRITTEN);
        if (!param || may_be_kept(param)) gather(aliases, &member, wk_input(node, i));
    }
    gather_all(aliases, &member, node->outputs);
}

static wick_status analyse_node(wick_ctx *cx, void *user, const wk_node *node) {
    wk_aliases *aliases = user;
    const wk_var *member = NULL;
    (void)cx;
    switch (node->kind) {
    case WK_NODE_OP: analyse_operator(aliases, node); break;
    case WK_NODE_CONSTANT:
    case WK_NODE_GET_ATTR: note_all(aliases, node->outputs, WK_LASTING); break;
    case WK_NODE_SET_ATTR: note(aliases, wk_input(node, 1), WK_ESCAPES); break;
    case WK_NODE_IF: join_pairwise(aliases, node, node->blocks[1]->results, 0); /* fall through */
    case WK_NODE_GUARDED: join_pairwise(aliases, node, node->blocks[0]->results, 0); break;
    case WK_NODE_LOOP:
        join_pairwise(aliases, node, node->inputs, 2);
        join_pairwise(aliases, node, node->blocks[0]->parameters, 1);
        join_pairwise(aliases, node, node->blocks[0]->results, 1);
        break;
    case WK_NODE_TUPLE:
    case WK_NODE_LIST:
    case WK_NODE_DICT:
    case WK_NODE_UNPACK:
        gather_all(aliases, &member, node->outputs);
        gather_all(aliases, &member, node->inputs);
        break;
    case WK_NODE_NEW_OBJECT:
    case WK_NODE_IS_INSTANCE: break;
    default: /* code that is not in view may do anything */
        note_all(aliases, node->inputs, EVERY_FACT);
        note_all(aliases, node->outputs, EVERY_FACT);
        aliases->lasting_written = true;
    }
    return WICK_OK;
}

wick_status wk_aliases_find(wick_ctx *cx, const wk_graph *graph, wk_aliases *out) {
    WK_CHECK(wk_alloc_zeroed(cx, graph->var_count, sizeof *out->groups, &out->groups));
    out->count = graph->var_count;
    for (uint32_t id = 0; id < out->count; id++) out->groups[id].parent = id;
    note_all(out, graph->body.parameters, WK_LASTING);
    note_all(out, graph->body.results, WK_ESCAPES);
    WK_CHECK(wk_block_visit(cx, &graph->body, analyse_node, out));
    for (uint32_t id = 0; id < out->count; id++)
        if ((out->groups[id].facts & WK_LASTING) && (out->groups[id].facts & WK_WRITTEN))
            out->lasting_written = true;
    return WICK_OK;
}

unsigned wk_alias_facts(wk_aliases *aliases, const wk_var *var) {
    return var->id < aliases->count ? root_of(aliases, var->id)->facts : EVERY_FACT;
}

uint32_t wk_alias_group_of(wk_aliases *aliases, const wk_var *var) {
    return root_of(aliases, var->id)->parent;
}

void wk_aliases_free(wick_ctx *cx, wk_aliases *aliases) {
    wk_free(cx, aliases->groups, aliases->count * sizeof *aliases->groups);
}
