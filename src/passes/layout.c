/* Lets images stay channels-last between convolutions, which compute in that layout, wherever the
 * model can't tell.
 *
 * A variable is exposed if something might see its strides: any use but as the input of a
 * convolution, in a question about its sizes, or by an operator that passes its layout on to
 * results that are not exposed. A convolution whose result is exposed must give the layout that
 * PyTorch would, so it is told the image that the chain of convolutions before it started from. */
#include "base/selection.h"
#include "ops/layers/fused.h"
#include "ops/tensor/shapes.h"
#include "passes/passes.h"
#include "passes/patterns.h"

typedef struct facts {
    bool exposed;
    wk_var *source; /* if its layout may not be PyTorch's: an image whose layout stands for that */
} facts;

typedef struct planner {
    wk_builder *builder;
    facts *of;                  /* by variable id */
    const wk_schema *prepacked; /* NULL if the build lacks it */
} planner;

static bool is_in_any(const wk_node *node, const char *const *families) {
    while (*families && !wk_is_in_family(node, *families)) families++;
    return *families;
}

static bool passes_layout_on(const wk_node *node) {
    static const char *const families[] = {"aten::add",
                                           "aten::sub",
                                           "aten::mul",
                                           "aten::div",
                                           "aten::clamp",
                                           "aten::relu",
                                           "aten::relu6",
                                           "aten::hardtanh",
                                           "aten::leaky_relu",
                                           "aten::prelu",
                                           "aten::elu",
                                           "aten::gelu",
                                           "aten::silu",
                                           "aten::mish",
                                           "aten::sigmoid",
                                           "aten::tanh",
                                           "aten::hardswish",
                                           "aten::hardsigmoid",
                                           "aten::_add_relu",
                                           "aten::batch_norm",
                                           "aten::_native_batch_norm_legit_no_training",
                                           "aten::max_pool2d",
                                           "aten::avg_pool2d",
                                           "aten::adaptive_avg_pool2d",
                                           "aten::_adaptive_avg_pool2d",
                                           "aten::upsample_nearest2d",
                                           "aten::upsample_bilinear2d",
                                           "aten::cat",
                                           NULL};
    return node->kind == WK_NODE_LIST || is_in_any(node, families);
}

static bool pools_to_one_pixel(const wk_node *node) {
    if (!wk_is_operator(node, "aten::adaptive_avg_pool2d")) return false;
    const wick_value *sizes = wk_constant_of(wk_input(node, 1));
    return sizes && sizes->tag == WICK_LIST && wk_count(*sizes) == 2 &&
           wk_identical(wk_items(*sizes)[0], wk_int(1)) &&
           wk_identical(wk_items(*sizes)[1], wk_int(1));
}

static bool is_convolution(const planner *p, const wk_node *node) {
    return wk_is_operator(node, "wick::convolution") ||
           (p->prepacked && wk_is_operator(node, "prepacked::conv2d_clamp_run"));
}

static bool ignores_first_layout(const planner *p, const wk_node *node) {
    static const char *const families[] = {"aten::size", "aten::sym_size", "aten::dim",
                                           "aten::mean", NULL};
    return is_convolution(p, node) || is_in_any(node, families) || pools_to_one_pixel(node);
}

static void expose(planner *p, wk_vars vars, size_t first) {
    for (size_t i = first; i < vars.count; i++) p->of[vars.items[i]->id].exposed = true;
}

/* Backwards, so that each node comes after all the uses of its results. */
static void find_exposed(planner *p, const wk_block *block) {
    expose(p, block->results, 0);
    for (const wk_node *node = block->last; node; node = node->previous) {
        bool exposed = !is_convolution(p, node) && !passes_layout_on(node);
        for (size_t i = 0; i < node->outputs.count; i++)
            exposed |= p->of[wk_result(node, i)->id].exposed;
        if (exposed) expose(p, node->inputs, ignores_first_layout(p, node));
        for (int i = 0; i < 2; i++)
            if (node->blocks[i]) find_exposed(p, node->blocks[i]);
    }
}

/* Such a weight makes the result channels-last in PyTorch too, whatever came before. */
static bool has_channels_last_weight(const wk_node *node) {
    return wk_is_operator(node, "wick::convolution") &&
           wk_suggested_format(wk_as_tensor(*wk_constant_of(wk_input(node, WK_FUSED_WEIGHT)))) !=
               WK_ROW_MAJOR;
}

static wick_status plan_convolution(planner *p, wk_node *node) {
    wk_var *input = wk_input(node, 0), *source = p->of[input->id].source;
    facts *result = &p->of[wk_result(node, 0)->id];
    if (has_channels_last_weight(node) || (result->exposed && !source)) return WICK_OK;
    if (!result->exposed) result->source = source ? source : input;
    wk_var *inputs[] = {input, wk_input(node, 1), source, NULL};
    if (!result->exposed) WK_CHECK(wk_emit_constant(p->builder, wk_none(), NULL, &inputs[2]));
    WK_CHECK(wk_emit_constant(p->builder, wk_bool(!result->exposed), NULL, &inputs[3]));
    if (node->inputs.count == WK_FUSED_ARGUMENTS) {
        node->inputs.items[WK_FUSED_LAYOUT_SOURCE] = inputs[2];
        node->inputs.items[WK_FUSED_ANY_LAYOUT] = inputs[3];
        return WICK_OK;
    }
    node->schema = p->prepacked;
    return wk_set_vars(p->builder, &node->inputs, WK_COUNT(inputs), inputs);
}

static wick_status plan_block(planner *p, wk_block *block) {
    for (wk_node *node = block->first; node; node = node->next) {
        p->builder->block = block;
        p->builder->before = node;
        if (is_convolution(p, node)) {
            WK_CHECK(plan_convolution(p, node));
        } else if (passes_layout_on(node)) {
            wk_var *source = NULL;
            for (size_t i = 0; i < node->inputs.count && !source; i++)
                source = p->of[wk_input(node, i)->id].source;
            p->of[wk_result(node, 0)->id].source = source;
        }
        for (int i = 0; i < 2; i++)
            if (node->blocks[i]) WK_CHECK(plan_block(p, node->blocks[i]));
    }
    return WICK_OK;
}

WK_TURNS_INTO("prepacked::conv2d_clamp_run", "wick::conv2d_clamp_run");

wick_status wk_plan_layouts(wk_compilation *job) {
    wick_ctx *cx = job->builder.cx;
    planner p = {&job->builder};
    WK_CHECK(wk_schemas_find(cx, &job->schemas, "wick::conv2d_clamp_run", &p.prepacked));
    WK_CHECK(WK_ARENA_NEW(cx, &job->nodes, job->graph.var_count, &p.of));
    find_exposed(&p, &job->graph.body);
    return plan_block(&p, &job->graph.body);
}
