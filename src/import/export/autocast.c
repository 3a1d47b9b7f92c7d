/* An autocast region's graph has no casts: PyTorch adds them as it runs. These are the ones that it
 * adds on the CPU, where they leave float64 and integers alone. */
#include "import/export/scope.h"

/* Each name stands between spaces. */
static const char reduced[] =
    " _addmm_activation _native_multi_head_attention addbmm addmm baddbmm bmm conv1d conv2d conv3d"
    " conv_tbc conv_transpose1d conv_transpose2d conv_transpose3d einsum linalg_vecdot linear"
    " matmul mm prelu scaled_dot_product_attention tensordot ";
static const char full[] =
    " adaptive_avg_pool3d adaptive_max_pool3d avg_pool3d binary_cross_entropy"
    " binary_cross_entropy_with_logits cdist cross_entropy_loss fake_quantize_per_tensor_affine"
    " fft_fft fft_fft2 fft_fftn fft_hfft fft_ifft fft_ifft2 fft_ifftn fft_ihfft fft_irfft"
    " fft_irfft2 fft_irfftn fft_rfft fft_rfft2 fft_rfftn grid_sampler grid_sampler_2d"
    " grid_sampler_3d huber_loss inverse kl_div l1_loss linalg_cholesky linalg_inv linalg_inv_ex"
    " linalg_solve max_pool3d max_unpool2d max_unpool3d mse_loss nanquantile nll_loss nll_loss2d"
    " polar prod quantile reflection_pad1d reflection_pad2d replication_pad1d replication_pad2d"
    " replication_pad3d smooth_l1_loss stft trace view_as_complex ";

static bool is_listed(const char *list, const char *name) {
    for (const char *found = strstr(list, name); found; found = strstr(found + 1, name))
        if (found[-1] == ' ' && found[strlen(name)] == ' ') return true;
    return false;
}

static wick_status cast_tensor(wk_export_scope *scope, bool reduce, wk_var **tensor) {
    enum { SELF, ON_CUDA, ON_CPU, CUDA_DTYPE, CPU_DTYPE, COUNT };
    wk_builder *builder = scope->builder;
    wk_var *inputs[COUNT] = {*tensor};
    WK_CHECK(wk_emit_constant(builder, wk_bool(true), NULL, &inputs[ON_CPU]));
    inputs[ON_CUDA] = inputs[ON_CPU];
    WK_CHECK(
        wk_emit_named(builder, "aten::_autocast_to_full_precision", ON_CPU + 1, inputs, tensor));
    if (!reduce) return WICK_OK;
    WK_CHECK(wk_emit_constant(builder, scope->autocast, NULL, &inputs[CPU_DTYPE]));
    inputs[CUDA_DTYPE] = inputs[CPU_DTYPE];
    inputs[SELF] = *tensor;
    return wk_emit_named(builder, "aten::_autocast_to_reduced_precision", COUNT, inputs, tensor);
}

static bool is_tensor(const wk_var *var) { return var && var->type->kind == WK_TYPE_TENSOR; }

static wick_status cast_items(wk_export_scope *scope, bool reduce, wk_var **list) {
    wk_vars given = (*list)->node->inputs, items;
    WK_CHECK(wk_export_vars(scope, given.count, &items));
    for (size_t i = 0; i < items.count; i++) {
        items.items[i] = given.items[i];
        if (is_tensor(items.items[i])) WK_CHECK(cast_tensor(scope, reduce, &items.items[i]));
    }
    return wk_emit_value(scope->builder, WK_NODE_LIST, items.count, items.items, (*list)->type,
                         list);
}

wick_status wk_export_lower_autocast(wk_export_scope *scope, const wk_schema *schema,
                                     wk_vars arguments) {
    const char *name = wk_after_prefix(schema->name, "aten::");
    if (wk_is_none(scope->autocast) || !name) return WICK_OK;
    bool reduce = is_listed(reduced, name);
    if (!reduce && !is_listed(full, name)) return WICK_OK;
    for (size_t i = 0; i < arguments.count; i++) {
        wk_var **argument = &arguments.items[i];
        if (!*argument || schema->arguments[i].writes) continue;
        if (is_tensor(*argument))
            WK_CHECK(cast_tensor(scope, reduce, argument));
        else if ((*argument)->node && (*argument)->node->kind == WK_NODE_LIST)
            WK_CHECK(cast_items(scope, reduce, argument));
    }
    return WICK_OK;
}
