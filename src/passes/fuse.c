/* Merges a convolution or a linear layer with the steps that only its result goes through: a batch
 * norm, the addition of a residual, and a relu or other bounds. */
#include <math.h>
#include <string.h>

#include "base/selection.h"
#include "ops/layers/fused.h"
#include "passes/aliases.h"
#include "passes/passes.h"
#include "passes/patterns.h"
#include "value/tensor.h"

enum { FARTHEST_USE = 64 }; /* nodes to look through, which keeps the pass linear */

typedef struct fuser {
    wick_ctx *cx;
    wk_builder *builder;
    uint32_t *uses; /* by variable id; those that the pass adds are never asked about */
    const wk_schema *convolution, *linear, *max_pool; /* NULL if the build lacks them */
} fuser;

static void count_uses(uint32_t *uses, const wk_block *block) {
    for (const wk_node *node = block->first; node; node = node->next) {
        for (size_t i = 0; i < node->inputs.count; i++) uses[wk_input(node, i)->id]++;
        for (int i = 0; i < 2; i++)
            if (node->blocks[i]) count_uses(uses, node->blocks[i]);
    }
    for (size_t i = 0; i < block->results.count; i++) uses[block->results.items[i]->id]++;
}

static bool gives_only_first(const fuser *f, const wk_node *node) {
    for (size_t i = 1; i < node->outputs.count; i++)
        if (f->uses[wk_result(node, i)->id]) return false;
    return true;
}

/* The one operator that uses the node's result, if the node can wait until then: nothing between
 * them can change its inputs. */
static wk_node *sole_user(const fuser *f, const wk_node *node) {
    const wk_var *result = wk_result(node, 0);
    wk_node *next = f->uses[result->id] == 1 ? node->next : NULL;
    for (int left = FARTHEST_USE; next && left > 0; next = next->next, left--) {
        if (next->kind == WK_NODE_CONSTANT) continue;
        if (next->kind != WK_NODE_OP) return NULL;
        for (size_t i = 0; i < next->inputs.count; i++)
            if (wk_input(next, i) == result) return gives_only_first(f, next) ? next : NULL;
        if (wk_operator_has_effect(next)) return NULL;
    }
    return NULL;
}

/* A layer on its way to being one node. `last` is the latest node that it has taken in. */
typedef struct chain {
    wk_block *block;
    wk_node *last;
    wk_var *inputs[WK_FUSED_ARGUMENTS]; /* NULL for a default */
} chain;

static void take_in(fuser *f, chain *c, wk_node *user) {
    wk_block_remove(c->block, c->last);
    c->last = f->builder->before = user;
}

static void take_norm(fuser *f, chain *c) {
    wk_node *user = sole_user(f, c->last);
    bool has_mode =
        wk_is_operator(user, "aten::batch_norm") || wk_is_operator(user, "aten::native_batch_norm");
    if (has_mode ? !wk_input_is(user, 5, wk_bool(false))
                 : !wk_is_operator(user, "aten::_native_batch_norm_legit_no_training"))
        return;
    const wick_value *mean = wk_constant_of(wk_input(user, 3));
    if (wk_input(user, 0) != wk_result(c->last, 0) || !mean || mean->tag != WICK_TENSOR) return;
    memcpy(c->inputs + WK_FUSED_NORM, user->inputs.items + 1,
           (WK_FUSED_EPS - WK_FUSED_NORM) * sizeof(wk_var *));
    c->inputs[WK_FUSED_EPS] = wk_input(user, has_mode ? 7 : 6);
    take_in(f, c, user);
}

static wick_status take_residual(fuser *f, chain *c) {
    wk_node *user = sole_user(f, c->last);
    bool in_place = wk_is_operator(user, "aten::add_.Tensor");
    if (!in_place && !wk_is_operator(user, "aten::add.Tensor")) return WICK_OK;
    bool first = wk_input(user, 0) == wk_result(c->last, 0);
    wk_var *residual = wk_input(user, first);
    if ((in_place && !first) || !wk_input_is(user, 2, wk_int(1)) ||
        residual->type->kind != WK_TYPE_TENSOR)
        return WICK_OK;
    take_in(f, c, user);
    c->inputs[WK_FUSED_RESIDUAL] = residual;
    return wk_emit_constant(f->builder,
                            wk_int(in_place ? WK_R_INTO_C
                                   : first  ? WK_C_PLUS_R
                                            : WK_R_PLUS_C),
                            NULL, &c->inputs[WK_FUSED_ADDITION]);
}

static bool read_bound(const wk_var *var, double *out) {
    const wick_value *value = wk_constant_of(var);
    if (!value || (value->tag != WICK_INT && value->tag != WICK_FLOAT)) return false;
    *out = wk_to_double(*value);
    return true;
}

static bool read_bounds(const wk_node *node, double *bounds) {
    if (wk_is_in_family(node, "aten::hardtanh"))
        return read_bound(wk_input(node, 1), &bounds[0]) &&
               read_bound(wk_input(node, 2), &bounds[1]) && bounds[0] <= bounds[1];
    bounds[0] = 0;
    bounds[1] = wk_is_in_family(node, "aten::relu6") ? 6 : INFINITY;
    return wk_is_in_family(node, "aten::relu6") || wk_is_in_family(node, "aten::relu");
}

/* Sets the two inputs at `place`. */
static wick_status take_bounds(fuser *f, chain *c, size_t place) {
    wk_node *user = sole_user(f, c->last);
    double bounds[2];
    if (!read_bounds(user, bounds)) return WICK_OK;
    take_in(f, c, user);
    WK_CHECK(wk_emit_constant(f->builder, wk_float(bounds[0]), NULL, &c->inputs[place]));
    return wk_emit_constant(f->builder, wk_float(bounds[1]), NULL, &c->inputs[place + 1]);
}

/* The new node takes over the result of the last one, so its uses stay as they are. */
static wick_status replace(fuser *f, chain *c, const wk_schema *schema) {
    wk_node *fused;
    WK_CHECK(wk_emit_op(f->builder, schema, schema->argument_count, c->inputs, &fused));
    fused->outputs.items[0] = wk_result(c->last, 0);
    wk_result(fused, 0)->node = fused;
    wk_block_remove(c->block, c->last);
    return WICK_OK;
}

/* NULL unless the variable is a constant of float32 with that many dimensions. */
static const wk_tensor *float_constant(const wk_var *var, int least_rank, int most_rank) {
    const wick_value *value = wk_constant_of(var);
    if (!value || value->tag != WICK_TENSOR) return NULL;
    const wk_tensor *tensor = wk_as_tensor(*value);
    return tensor->dtype == WICK_F32 && tensor->rank >= least_rank && tensor->rank <= most_rank
               ? tensor
               : NULL;
}

WK_TURNS_INTO("aten::conv1d", "wick::convolution");
WK_TURNS_INTO("aten::conv2d", "wick::convolution");
WK_TURNS_INTO("aten::convolution", "wick::convolution");
WK_TURNS_INTO("aten::_convolution", "wick::convolution");

static wick_status fuse_convolution(fuser *f, chain *c) {
    const wk_node *node = c->last;
    int rank = wk_is_operator(node, "aten::conv1d")   ? 3
               : wk_is_operator(node, "aten::conv2d") ? 4
                                                      : 0;
    if (!rank && !wk_is_operator(node, "aten::convolution") &&
        !wk_is_in_family(node, "aten::_convolution"))
        return WICK_OK;
    if (!f->convolution || !float_constant(wk_input(node, 1), rank ? rank : 3, rank ? rank : 4))
        return WICK_OK;
    memcpy(c->inputs, node->inputs.items,
           (rank ? WK_FUSED_TRANSPOSED : WK_FUSED_NORM) * sizeof(wk_var *));
    if (rank) c->inputs[WK_FUSED_GROUPS] = wk_input(node, 6);
    take_norm(f, c);
    WK_CHECK(take_residual(f, c));
    WK_CHECK(take_bounds(f, c, WK_FUSED_MIN));
    return replace(f, c, f->convolution);
}

WK_TURNS_INTO("aten::linear", "wick::linear");
WK_TURNS_INTO("aten::addmm", "wick::linear");

static wick_status fuse_linear(fuser *f, chain *c) {
    enum { INPUT, WEIGHT, BIAS, TRANSPOSED, BOUNDS };
    const wk_node *node = c->last;
    bool transposed = wk_is_operator(node, "aten::addmm");
    if (!f->linear || (!transposed && !wk_is_operator(node, "aten::linear"))) return WICK_OK;
    if (transposed && !(wk_input_is(node, 3, wk_int(1)) && wk_input_is(node, 4, wk_int(1))))
        return WICK_OK;
    for (size_t i = INPUT; i <= BIAS; i++) c->inputs[i] = wk_input(node, (i + transposed) % 3);
    const wk_tensor *weight = float_constant(c->inputs[WEIGHT], 2, 2),
                    *bias = float_constant(c->inputs[BIAS], 1, 1);
    if (!weight ||
        (bias ? bias->sizes[0] != weight->sizes[transposed] : !wk_input_is(node, BIAS, wk_none())))
        return WICK_OK;
    WK_CHECK(take_bounds(f, c, BOUNDS));
    if (c->last == node) return WICK_OK;
    WK_CHECK(wk_emit_constant(f->builder, wk_bool(transposed), NULL, &c->inputs[TRANSPOSED]));
    return replace(f, c, f->linear);
}

WK_TURNS_INTO("aten::max_pool2d_with_indices", "aten::max_pool2d");

static wick_status fuse_block(fuser *f, wk_block *block) {
    /* A chain may take in any of the later nodes, but leaves the earlier ones. */
    for (wk_node *done = NULL, *node; (node = done ? done->next : block->first);) {
        chain c = {block, node};
        f->builder->block = block;
        f->builder->before = node;
        f->builder->place = node->place;
        if (f->max_pool && wk_is_operator(node, "aten::max_pool2d_with_indices") &&
            gives_only_first(f, node)) {
            node->schema = f->max_pool;
            node->outputs.count = 1;
        }
        WK_CHECK(fuse_convolution(f, &c));
        if (c.last == node) WK_CHECK(fuse_linear(f, &c));
        if (node != (done ? done->next : block->first)) continue;
        for (int i = 0; i < 2; i++)
            if (node->blocks[i]) WK_CHECK(fuse_block(f, node->blocks[i]));
        done = node;
    }
    return WICK_OK;
}

wick_status wk_fuse(wk_compilation *job) {
    wick_ctx *cx = job->builder.cx;
    fuser f = {cx, &job->builder};
    WK_CHECK(wk_schemas_find(cx, &job->schemas, "wick::convolution", &f.convolution));
    WK_CHECK(wk_schemas_find(cx, &job->schemas, "wick::linear", &f.linear));
    WK_CHECK(wk_schemas_find(cx, &job->schemas, "aten::max_pool2d", &f.max_pool));
    WK_CHECK(WK_ARENA_NEW(cx, &job->nodes, job->graph.var_count, &f.uses));
    count_uses(f.uses, &job->graph.body);
    return fuse_block(&f, &job->graph.body);
}
