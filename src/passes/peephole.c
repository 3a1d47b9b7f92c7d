/* Operators that can be simplified from what is known about their inputs. A rule that brings in
 * another operator is skipped if the build lacks that one. */
#include "passes/fold.h"
#include "passes/patterns.h"
#include "value/sequence.h"

static wick_status forward(wk_folder *folder, wk_node *node, wk_var *var, bool *done) {
    wk_fold_to_vars(folder, node, &var);
    *done = true;
    return WICK_OK;
}

static wick_status index_tuple(wk_folder *folder, wk_node *node, bool *done) {
    const wk_node *tuple = wk_input(node, 0)->node;
    const wick_value *index = wk_constant_of(wk_input(node, 1));
    if (!tuple || !index || index->tag != WICK_INT) return WICK_OK;
    bool built = tuple->kind == WK_NODE_TUPLE;
    if (!built && (tuple->kind != WK_NODE_CONSTANT || tuple->constant.tag != WICK_TUPLE))
        return WICK_OK;
    int64_t count = (int64_t)(built ? tuple->inputs.count : wk_count(tuple->constant));
    int64_t at = index->as.i < 0 ? index->as.i + count : index->as.i;
    if (at < 0 || at >= count) return WICK_OK;
    if (built) return forward(folder, node, wk_input(tuple, (size_t)at), done);
    *done = true;
    return wk_fold_to_values(folder, node, &wk_items(tuple->constant)[at]);
}

static bool is_never_none(const wk_var *var) {
    const wk_node *source = var->node;
    if (!source) return false;
    if (source->kind == WK_NODE_CONSTANT) return !wk_is_none(source->constant);
    if (source->kind == WK_NODE_OP)
        return source->outputs.count == 1 && !(source->schema->results[0].kinds >> WICK_NONE & 1);
    return source->kind == WK_NODE_TUPLE || source->kind == WK_NODE_LIST ||
           source->kind == WK_NODE_DICT || source->kind == WK_NODE_NEW_OBJECT;
}

static wick_status compare_with_none(wk_folder *folder, wk_node *node, bool *done) {
    if (!wk_input_is(node, 1, wk_none()) || !is_never_none(wk_input(node, 0))) return WICK_OK;
    *done = true;
    return wk_fold_to_values(folder, node,
                             (wick_value[]){wk_bool(wk_is_operator(node, "aten::__isnot__"))});
}

/* If so, nothing can have changed the inputs or results of `earlier`. */
static bool directly_follows(const wk_node *node, const wk_node *earlier) {
    const wk_node *before = node->previous;
    while (before && before->kind == WK_NODE_CONSTANT) before = before->previous;
    return before == earlier;
}

/* x.size()[i] becomes x.size(i). */
static wick_status index_sizes(wk_folder *folder, wk_node *node, bool *done) {
    wk_builder *builder = &folder->job->builder;
    const wk_node *before = wk_input(node, 0)->node;
    const wk_schema *schema;
    wk_node *direct;
    if (!directly_follows(node, before) || !wk_is_operator(before, "aten::size")) return WICK_OK;
    WK_CHECK(wk_schemas_find(folder->cx, builder->schemas, "aten::size.int", &schema));
    if (!schema) return WICK_OK;
    WK_CHECK(wk_emit_op(builder, schema, 2, (wk_var *[]){wk_input(before, 0), wk_input(node, 1)},
                        &direct));
    return forward(folder, node, wk_result(direct, 0), done);
}

/* x[:, a:b] is saved as two slices. The first changes nothing, and the second makes its check of
 * the rank too. */
static wick_status skip_whole_slice(wk_folder *folder, wk_node *node, bool *done) {
    const wk_node *inner = wk_input(node, 0)->node;
    (void)folder, (void)done;
    if (!directly_follows(node, inner) || !wk_is_operator(inner, "aten::slice.Tensor"))
        return WICK_OK;
    const wick_value *axis = wk_constant_of(wk_input(node, 1)),
                     *inner_axis = wk_constant_of(wk_input(inner, 1));
    if (axis && inner_axis && axis->tag == WICK_INT && inner_axis->tag == WICK_INT &&
        inner_axis->as.i >= 0 && inner_axis->as.i <= axis->as.i &&
        (wk_input_is(inner, 2, wk_none()) || wk_input_is(inner, 2, wk_int(0))) &&
        (wk_input_is(inner, 3, wk_none()) || wk_input_is(inner, 3, wk_int(INT64_MAX))) &&
        wk_input_is(inner, 4, wk_int(1)))
        node->inputs.items[0] = wk_input(inner, 0);
    return WICK_OK;
}

/* Outside training, dropout gives its input. */
static wick_status skip_dropout(wk_folder *folder, wk_node *node, bool *done) {
    const wick_value *rate = wk_constant_of(wk_input(node, 1));
    bool valid = rate && rate->tag == WICK_FLOAT && rate->as.f >= 0 && rate->as.f <= 1;
    return valid && wk_input_is(node, 2, wk_bool(false))
               ? forward(folder, node, wk_input(node, 0), done)
               : WICK_OK;
}

wick_status wk_fold_by_peephole(wk_folder *folder, wk_node *node, bool *done) {
    static const struct {
        const char *full_name;
        wick_status (*apply)(wk_folder *, wk_node *, bool *);
    } rules[] = {{"prim::TupleIndex", index_tuple},
                 {"aten::__is__", compare_with_none},
                 {"aten::__isnot__", compare_with_none},
                 {"aten::__getitem__.t", index_sizes},
                 {"aten::slice.Tensor", skip_whole_slice},
                 {"aten::dropout", skip_dropout},
                 {"aten::dropout_", skip_dropout},
                 {"aten::feature_dropout", skip_dropout},
                 {"aten::feature_dropout_", skip_dropout},
                 {"aten::alpha_dropout", skip_dropout},
                 {"aten::feature_alpha_dropout", skip_dropout}};
    for (size_t i = 0; i < WK_COUNT(rules); i++)
        if (wk_is_operator(node, rules[i].full_name)) return rules[i].apply(folder, node, done);
    return WICK_OK;
}
