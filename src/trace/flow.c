#include "trace/flow.h"

#include <string.h>

#include "ops/op.h"
#include "passes/aliases.h"
#include "value/report.h"

enum { CONTAINERS = 1 << WICK_LIST | 1 << WICK_TUPLE | 1 << WICK_DICT };

typedef struct wk_edge {
    wk_vertex *to;
    struct wk_edge *next;
} wk_edge;

static wk_flow_watch *watch_of(const wick_ctx *cx) { return (wk_flow_watch *)cx->observer; }

/* ---- Probes ---- */

/* An operator gets at most a list of tensors, or a tuple of those, and reads them all. Elsewhere a
 * few items must do, or a loop that carries a growing list would take quadratic time. */
static uint32_t dtypes_in(wick_value value, int levels, size_t most_items) {
    uint32_t dtypes = 0;
    if (value.tag == WICK_TENSOR) return 1u << wk_as_tensor(value)->dtype;
    if (value.tag == WICK_COMPLEX) return 1u << WICK_C128;
    if (!levels || !(CONTAINERS >> value.tag & 1)) return 0;
    for (size_t i = 0; i < WK_MIN(wk_count(value), most_items); i++)
        dtypes |= dtypes_in(wk_items(value)[wk_count(value) - 1 - i], levels - 1, most_items);
    return dtypes;
}

static wick_status run_probe(WK_OP_PARAMETERS) {
    enum { LEVELS = 2, SAMPLED_ITEMS = 32 };
    wk_vertex *vertex = watch_of(cx)->probed.items[arg[0].as.i];
    vertex->ran = true;
    for (size_t i = 1; i < site->argument_count; i++)
        vertex->dtypes |= dtypes_in(arg[i], LEVELS, vertex->op ? SIZE_MAX : SAMPLED_ITEMS);
    cx->budget.fuel += WK_WORK_PER_STEP; /* it is no step of the model's */
    return WICK_OK;
}

static const wk_op probe = {"wick::probe(int vertex, ...) -> ()", run_probe, WK_OP_EFFECT};

/* ---- Mirroring one graph ---- */

typedef struct variable {
    wk_vertex *vertex;
    bool is_fixed; /* it is the same in every call, whatever the model's attributes */
} variable;

typedef struct mirror {
    wick_ctx *cx;
    wk_flow_watch *watch;
    wk_compilation *job;
    const wk_schema *probe; /* NULL for a graph that won't run */
    bool restores;          /* it is a __setstate__, which does the same whenever the file loads */
    wk_aliases aliases;
    variable *variables; /* by id */
    wk_vertex **groups;  /* by the id that stands for a group of aliases */
} mirror;

/* Where a probe goes. */
typedef struct spot {
    wk_block *block;
    wk_node *before; /* NULL for the block's end */
} spot;

static wick_status add_vertex(mirror *m, wk_vertex **out) {
    WK_CHECK(WK_ARENA_NEW(m->cx, &m->watch->arena, 1, out));
    (*out)->next = m->watch->vertices;
    m->watch->vertices = *out;
    return WICK_OK;
}

static wick_status feed(mirror *m, wk_vertex *from, wk_vertex *to) {
    wk_edge *edge;
    WK_CHECK(WK_ARENA_NEW(m->cx, &m->watch->arena, 1, &edge));
    *edge = (wk_edge){to, from->edges};
    from->edges = edge;
    return WICK_OK;
}

static wk_vertex *vertex_of(const mirror *m, const wk_var *var) {
    return m->variables[var->id].vertex;
}

static wick_status group_of(mirror *m, const wk_var *var, wk_vertex **out) {
    wk_vertex **group = &m->groups[wk_alias_group_of(&m->aliases, var)];
    if (!*group) WK_CHECK(add_vertex(m, group));
    *out = *group;
    return WICK_OK;
}

/* The variables are fed by `source`, and by whatever is put into a container that they may be. */
static wick_status define(mirror *m, wk_vertex *source, size_t count, wk_var *const *vars) {
    for (size_t i = 0; i < count; i++) {
        wk_vertex **vertex = &m->variables[vars[i]->id].vertex, *group;
        WK_CHECK(add_vertex(m, vertex));
        WK_CHECK(feed(m, source, *vertex));
        if (!(wk_alias_facts(&m->aliases, vars[i]) & WK_WRITTEN)) continue;
        WK_CHECK(group_of(m, vars[i], &group));
        WK_CHECK(feed(m, group, *vertex));
    }
    return WICK_OK;
}

/* The probe tells the vertex that it was reached, and the dtypes in both sets of variables. */
static wick_status add_probe(mirror *m, spot where, wk_vertex *vertex, wk_vars some, wk_vars more) {
    wk_builder *builder = &m->job->builder;
    wk_var **inputs;
    wk_node *node;
    if (!m->probe) return WICK_OK;
    builder->block = where.block;
    builder->before = where.before;
    WK_CHECK(WK_ARENA_NEW(m->cx, builder->arena, 1 + some.count + more.count, &inputs));
    WK_CHECK(wk_emit_constant(builder, wk_int((int64_t)m->watch->probed.count), NULL, &inputs[0]));
    WK_CHECK(WK_PUSH(m->cx, &m->watch->probed, vertex));
    for (size_t i = 0; i < some.count; i++) inputs[1 + i] = some.items[i];
    for (size_t i = 0; i < more.count; i++) inputs[1 + some.count + i] = more.items[i];
    return wk_emit_op(builder, m->probe, 1 + some.count + more.count, inputs, &node);
}

/* A new vertex that sees one variable there. */
static wick_status sample(mirror *m, spot where, wk_var *var, wk_vertex **out) {
    WK_CHECK(add_vertex(m, out));
    return add_probe(m, where, *out, (wk_vars){&var, 1}, (wk_vars){0});
}

/* Two paths give `joint` its value. If their dtypes differ, the inputs may not have shown every
 * combination with what other branches give, so `joint` is open. */
static wick_status compare(mirror *m, wk_vertex *one, wk_vertex *other, wk_vertex *joint) {
    if (m->restores) return WICK_OK;
    one->expects = other;
    other->expects = one;
    WK_CHECK(feed(m, one, joint));
    return feed(m, other, joint);
}

static wick_status mirror_block(mirror *m, wk_block *block, wk_vertex *self);

/* `*out` stands for the block. A block whose turn doesn't depend on the inputs is `is_fixed`. */
static wick_status open_block(mirror *m, wk_block *block, wk_vertex *outer, bool is_fixed,
                              wk_vertex **out) {
    WK_CHECK(add_vertex(m, out));
    if (!is_fixed && !m->restores) (*out)->chosen_in = outer;
    WK_CHECK(feed(m, outer, *out));
    return define(m, *out, block->parameters.count, block->parameters.items);
}

/* What a block hands on is open if the block is, since only then does it come this way. */
static wick_status hand_on(mirror *m, wk_vertex *block, const wk_var *result, const wk_var *to) {
    WK_CHECK(feed(m, block, vertex_of(m, to)));
    return feed(m, vertex_of(m, result), vertex_of(m, to));
}

static wick_status mirror_branches(mirror *m, wk_node *node, wk_vertex *outer) {
    bool is_if = node->kind == WK_NODE_IF;
    bool is_fixed = is_if && m->variables[wk_input(node, 0)->id].is_fixed;
    bool gives[2] = {!wk_block_raises(node->blocks[0]), is_if && !wk_block_raises(node->blocks[1])};
    WK_CHECK(define(m, outer, node->outputs.count, node->outputs.items));
    for (int side = 0; side < 2; side++) {
        wk_block *block = node->blocks[side];
        wk_vertex *self;
        WK_CHECK(open_block(m, block, outer, is_fixed, &self));
        WK_CHECK(mirror_block(m, block, self));
        for (size_t i = 0; gives[side] && i < node->outputs.count; i++)
            WK_CHECK(hand_on(m, self, block->results.items[i], wk_result(node, i)));
    }
    for (size_t i = 0; gives[0] && gives[1] && i < node->outputs.count; i++) {
        wk_vertex *seen[2];
        for (int side = 0; side < 2; side++)
            WK_CHECK(sample(m, (spot){node->blocks[side]}, node->blocks[side]->results.items[i],
                            &seen[side]));
        WK_CHECK(compare(m, seen[0], seen[1], vertex_of(m, wk_result(node, i))));
    }
    return WICK_OK;
}

static wick_status mirror_loop(mirror *m, spot before, wk_node *node, wk_vertex *outer) {
    wk_block *body = node->blocks[0];
    wk_vertex *self;
    WK_CHECK(define(m, outer, node->outputs.count, node->outputs.items));
    WK_CHECK(open_block(m, body, outer, false, &self));
    WK_CHECK(mirror_block(m, body, self));
    for (size_t i = 0; i < node->outputs.count; i++) {
        wk_var *first = wk_input(node, i + 2), *next = body->results.items[i + 1];
        const wk_var *carried = body->parameters.items[i + 1];
        wk_vertex *seen[2];
        WK_CHECK(feed(m, vertex_of(m, first), vertex_of(m, carried)));
        WK_CHECK(hand_on(m, self, next, carried));
        WK_CHECK(feed(m, vertex_of(m, carried), vertex_of(m, wk_result(node, i))));
        WK_CHECK(sample(m, before, first, &seen[0]));
        WK_CHECK(sample(m, (spot){body}, next, &seen[1]));
        WK_CHECK(compare(m, seen[0], seen[1], vertex_of(m, carried)));
    }
    return WICK_OK;
}

/* No write changes a tensor's dtype, so only what is put into containers counts. */
static wick_status mirror_write(mirror *m, wk_vertex *writer, const wk_var *target) {
    wk_vertex *group;
    if (m->restores) return WICK_OK;
    WK_CHECK(group_of(m, target, &group));
    WK_CHECK(feed(m, writer, group));
    bool lasts = wk_alias_facts(&m->aliases, target) & WK_LASTING;
    return lasts ? feed(m, writer, &m->watch->lasting) : WICK_OK;
}

static bool gives_fixed(const mirror *m, const wk_node *node) {
    for (size_t i = 0; i < node->inputs.count; i++)
        if (!m->variables[wk_input(node, i)->id].is_fixed) return false;
    return node->outputs.count == 1 && node->schema->results[0].kinds < 1u << WICK_TENSOR &&
           !wk_operator_has_effect(node);
}

static wick_status mirror_operator(mirror *m, spot after, const wk_node *node, wk_vertex *self) {
    const wk_schema *schema = node->schema;
    WK_CHECK(wk_need_operator(m->cx, m->watch->needs, schema->full_name, &self->op));
    if (gives_fixed(m, node)) m->variables[wk_result(node, 0)->id].is_fixed = true;
    for (size_t i = 0; i < schema->argument_count; i++) {
        const wk_param *param = &schema->arguments[i];
        if (param->writes && !param->writes_items && !(param->kinds >> WICK_TENSOR & 1))
            WK_CHECK(mirror_write(m, self, wk_input(node, i)));
    }
    if (!wk_handles_tensors(schema->op))
        return add_probe(m, after, self, (wk_vars){0}, (wk_vars){0});
    return add_probe(m, after, self, node->inputs, node->outputs);
}

/* A slot that was given a dtype which a reader has yet to see will bring it in a later call. */
static wick_status mirror_attribute(mirror *m, spot after, wk_node *node, wk_vertex *self) {
    wk_vertex *slot = &m->watch->slots[node->index % WK_FLOW_SLOTS];
    if (m->restores) return WICK_OK;
    if (node->kind == WK_NODE_SET_ATTR) {
        WK_CHECK(feed(m, self, slot));
        return add_probe(m, after, slot, (wk_vars){&node->inputs.items[1], 1}, (wk_vars){0});
    }
    const wk_class *cls = wk_input(node, 0)->type->cls;
    if (wk_type_kinds(wk_result(node, 0)->type) & CONTAINERS)
        WK_CHECK(feed(m, &m->watch->lasting, self));
    if (cls && !wk_slot_is_assigned(m->job->program, cls, node->index)) return WICK_OK;
    self->expects = slot;
    WK_CHECK(feed(m, slot, self));
    return add_probe(m, after, self, node->outputs, (wk_vars){0});
}

static wick_status mirror_method_call(mirror *m, const wk_node *node, wk_vertex *self) {
    if (m->restores) return WICK_OK;
    self->is_open = true;
    for (size_t i = 1; i < node->inputs.count; i++)
        if (wk_input(node, i)->type->kind != WK_TYPE_TENSOR)
            WK_CHECK(mirror_write(m, self, wk_input(node, i)));
    return wk_set_add(m->cx, m->watch->called_by_name, node->name);
}

/* Without the passes, dead branches stay, and what is missing there must not stop the compilation.
 * Unpacking None gives any number of results, and fails if it is reached. */
static wick_status disarm(mirror *m, spot before, wk_node *node) {
    wk_builder *builder = &m->job->builder;
    wk_var *none;
    builder->block = before.block;
    builder->before = before.before;
    WK_CHECK(wk_emit_constant(builder, wk_none(), NULL, &none));
    node->kind = WK_NODE_UNPACK;
    return wk_set_vars(builder, &node->inputs, 1, &none);
}

static wick_status mirror_node(mirror *m, wk_block *block, wk_node *node, wk_vertex *outer) {
    spot before = {block, node}, after = {block, node->next};
    wk_vertex *self;
    if (node->kind == WK_NODE_LOOP) return mirror_loop(m, before, node, outer);
    if (node->blocks[0]) return mirror_branches(m, node, outer);
    WK_CHECK(add_vertex(m, &self));
    WK_CHECK(feed(m, outer, self));
    for (size_t i = 0; i < node->inputs.count; i++)
        WK_CHECK(feed(m, vertex_of(m, wk_input(node, i)), self));
    WK_CHECK(define(m, self, node->outputs.count, node->outputs.items));
    switch (node->kind) {
    case WK_NODE_CONSTANT:
        m->variables[wk_result(node, 0)->id].is_fixed = !wk_is_mutable(node->constant);
        return WICK_OK;
    case WK_NODE_OP: return mirror_operator(m, after, node, self);
    case WK_NODE_GET_ATTR:
    case WK_NODE_SET_ATTR: return mirror_attribute(m, after, node, self);
    case WK_NODE_CALL_METHOD: return mirror_method_call(m, node, self);
    case WK_NODE_MISSING_OP:
    case WK_NODE_CALL: return m->cx->options[WICK_OPTIMIZE] ? WICK_OK : disarm(m, before, node);
    default: return WICK_OK;
    }
}

/* Its probe comes last, so that a block in which a call failed counts as one that never ran. */
static wick_status mirror_block(mirror *m, wk_block *block, wk_vertex *self) {
    wick_status st = WICK_OK;
    WK_CHECK(wk_descend(m->cx, "calls and blocks"));
    for (wk_node *node = block->first, *next; node && !st; node = next) {
        next = node->next; /* which skips the probes that come in between */
        st = mirror_node(m, block, node, self);
    }
    wk_ascend(m->cx);
    WK_CHECK(st);
    return add_probe(m, (spot){block}, self, (wk_vars){0}, (wk_vars){0});
}

static wick_status mirror_graph(wick_ctx *cx, wk_compilation *job, const wk_function *function,
                                const wk_schema *probe_schema) {
    wick_status st = WICK_OK;
    mirror m = {cx, watch_of(cx), job, probe_schema, wk_function_restores(function)};
    wk_block *body = &job->graph.body;
    wk_vertex *self;
    job->builder.place = NULL;
    WK_TRY(wk_aliases_find(cx, &job->graph, &m.aliases));
    WK_TRY(WK_ARENA_NEW(cx, &job->nodes, job->graph.var_count, &m.variables));
    WK_TRY(WK_ARENA_NEW(cx, &job->nodes, job->graph.var_count, &m.groups));
    WK_TRY(add_vertex(&m, &self));
    self->chosen_in = m.restores ? NULL : self;
    WK_TRY(define(&m, self, body->parameters.count, body->parameters.items));
    WK_TRY(mirror_block(&m, body, self));
done:
    wk_aliases_free(cx, &m.aliases);
    return st;
}

/* ---- Watching ---- */

static wick_status on_graph_ready(wick_ctx *cx, wk_compilation *job, const wk_function *function) {
    wk_schema *schema;
    WK_CHECK(wk_schema_parse(cx, job->kept, probe.schema, &schema));
    schema->op = &probe;
    schema->aliases = true; /* so that it pays for no elements, as a view does */
    return mirror_graph(cx, job, function, schema);
}

static wick_status on_operator_named(wick_ctx *cx, const char *full_name) {
    return wk_need_root(cx, watch_of(cx)->needs, full_name);
}

wick_status wk_watch_begin(wick_ctx *cx, wk_flow_watch *watch, wk_needs *needs) {
    *watch = (wk_flow_watch){{on_operator_named, on_graph_ready}, needs};
    cx->observer = &watch->observer;
    return wk_report_new(cx, WICK_DICT, &watch->called_by_name);
}

void wk_watch_end(wick_ctx *cx, wk_flow_watch *watch) {
    cx->observer = NULL;
    WK_VECTOR_FREE(cx, &watch->probed);
    wk_arena_free(cx, &watch->arena);
}

wick_status wk_watch_unreached(wick_ctx *cx, wk_compilation *job, const wk_function *function) {
    return mirror_graph(cx, job, function, NULL);
}

static bool starts_open(const wk_vertex *vertex) {
    if (vertex->is_open) return true;
    if (!vertex->ran)
        return vertex->chosen_in && (vertex->chosen_in == vertex || vertex->chosen_in->ran);
    return vertex->expects && (vertex->expects->dtypes & ~vertex->dtypes);
}

static void open_from(wk_vertex *pending) {
    pending->is_open = true;
    for (pending->next_pending = NULL; pending;) {
        const wk_edge *edge = pending->edges;
        for (pending = pending->next_pending; edge; edge = edge->next) {
            if (edge->to->is_open) continue;
            edge->to->is_open = true;
            edge->to->next_pending = pending;
            pending = edge->to;
        }
    }
}

static bool makes_open_tensor(const wk_vertex *vertex) {
    const wk_op *op = vertex->is_open && vertex->op ? vertex->op->op : NULL;
    return op && strstr(strstr(op->schema, "->"), "Tensor");
}

/* The operators that only the passes bring in would stand for other nodes if an attribute were set
 * that decides a branch, so they are open if anything is. */
void wk_watch_conclude(wk_flow_watch *watch) {
    bool any_open = false;
    wk_vertex *vertex;
    for (vertex = watch->vertices; vertex; vertex = vertex->next)
        if (starts_open(vertex)) open_from(vertex);
    for (vertex = watch->vertices; vertex; vertex = vertex->next)
        any_open |= makes_open_tensor(vertex);
    for (vertex = watch->vertices; vertex; vertex = vertex->next) {
        if (!vertex->op) continue;
        bool is_open = vertex->is_open || (any_open && !vertex->op->here.is_coded);
        vertex->op->here.ran |= vertex->ran;
        vertex->op->dtypes |= is_open ? WK_EVERY_DTYPE : vertex->dtypes;
    }
}
