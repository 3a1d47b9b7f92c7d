#include "ops/forms.h"

#include <string.h>

enum { MAX_RESULTS = 8 };

bool wk_is_gapless(const wk_tensor *tensor) {
    if (wk_is_contiguous(tensor)) return true;
    /* Look for the dimension with stride 1, then for the one that steps over it, and so on. */
    int64_t covered = 1;
    while (covered < tensor->numel) {
        int axis = 0;
        while (axis < tensor->rank && (tensor->sizes[axis] < 2 || tensor->strides[axis] != covered))
            axis++;
        if (axis == tensor->rank) return false;
        covered *= tensor->sizes[axis];
    }
    return true;
}

wick_status wk_check_distinct_elements(wick_ctx *cx, const wk_tensor *target) {
    if (wk_is_contiguous(target)) return WICK_OK;
    for (int axis = 0; axis < target->rank; axis++)
        WK_REQUIRE(target->sizes[axis] < 2 || target->strides[axis] != 0, WICK_EVALUE,
                   "can't write to an expanded tensor: along dimension %d its elements share one "
                   "place in memory; clone() it first",
                   axis);
    return WICK_OK;
}

static bool surely_overlap(const wk_tensor *a, const wk_tensor *b) {
    return a->storage == b->storage && wk_may_overlap(a, b) && wk_is_gapless(a) && wk_is_gapless(b);
}

static bool are_same_elements(const wk_tensor *a, const wk_tensor *b) {
    return wk_data(a) == wk_data(b) && a->numel == b->numel && a->rank == b->rank &&
           wk_dtype_size(a->dtype) == wk_dtype_size(b->dtype) &&
           memcmp(a->strides, b->strides, (size_t)a->rank * sizeof *a->strides) == 0;
}

wick_status wk_check_no_overlap(wick_ctx *cx, const wk_tensor *target, const wk_tensor *source) {
    WK_REQUIRE(!surely_overlap(target, source), WICK_EVALUE,
               "the tensor to be written shares memory with an input; clone() the input first");
    return WICK_OK;
}

wick_status wk_check_no_partial_overlap(wick_ctx *cx, const wk_tensor *target,
                                        const wk_tensor *source) {
    if (target->storage != source->storage || are_same_elements(target, source)) return WICK_OK;
    return wk_check_no_overlap(cx, target, source);
}

wick_status wk_check_can_store(wick_ctx *cx, wick_dtype result, const wk_tensor *target) {
    WK_REQUIRE(wk_can_cast(result, target->dtype), WICK_ETYPE,
               "the result is %s, which can't be cast to the %s tensor that is to hold it",
               wk_dtype_name(result), wk_dtype_name(target->dtype));
    return WICK_OK;
}

static bool has_sizes(const wk_tensor *tensor, int rank, const int64_t *sizes) {
    if (tensor->rank != rank) return false;
    for (int axis = 0; axis < rank; axis++)
        if (tensor->sizes[axis] != sizes[axis]) return false;
    return true;
}

wick_status wk_check_in_place_sizes(wick_ctx *cx, const wk_tensor *target, int rank,
                                    const int64_t *sizes) {
    WK_REQUIRE(has_sizes(target, rank, sizes), WICK_ESHAPE,
               "the result has shape %s, and can't be stored in place in a tensor of shape %s",
               wk_sizes_phrase(rank, sizes).text, wk_shape(target).text);
    return WICK_OK;
}

wick_status wk_resize_out(wick_ctx *cx, wk_tensor *target, int rank, const int64_t *sizes,
                          const int64_t *strides) {
    if (has_sizes(target, rank, sizes)) return WICK_OK;
    size_t span;
    WK_CHECK(wk_layout_span(cx, target->dtype, rank, sizes, strides, target->offset, &span));
    if (span > target->storage->size) WK_CHECK(wk_storage_resize(cx, target->storage, span));
    return wk_set_layout(cx, target, target->storage, rank, sizes, strides, target->offset);
}

/* The results become temporaries. */
static wick_status run_functional(wick_ctx *cx, wk_site *site, const wick_value *arg, size_t count,
                                  wick_value *results) {
    const wk_op *form = site->op;
    site->op = form->data;
    wick_status st = site->op->run(cx, site, arg, results);
    site->op = form;
    for (size_t i = 0; i < count; i++) {
        if (st == WICK_OK)
            st = wk_temporary(cx, results[i]);
        else
            wk_release(cx, results[i]);
    }
    return st;
}

static wick_status check_target(wick_ctx *cx, int options, const wk_tensor *target,
                                const wk_tensor *result, const wick_value *inputs, size_t count) {
    if (options & WK_FORM_SAME_DTYPE)
        WK_CHECK(wk_expect_dtype(cx, target, "the tensor to be written", result->dtype));
    WK_CHECK(wk_check_can_store(cx, result->dtype, target));
    WK_CHECK(wk_check_distinct_elements(cx, target));
    for (size_t i = 0; i < count; i++) {
        if (inputs[i].tag != WICK_TENSOR) continue;
        const wk_tensor *input = wk_as_tensor(inputs[i]);
        WK_CHECK(options & WK_FORM_NO_OVERLAP ? wk_check_no_overlap(cx, target, input)
                                              : wk_check_no_partial_overlap(cx, target, input));
    }
    return WICK_OK;
}

wick_status wk_run_in_place(WK_OP_PARAMETERS) {
    wick_value value = {0};
    WK_CHECK(run_functional(cx, site, arg, 1, &value));
    wk_tensor *target = wk_as_tensor(arg[0]);
    const wk_tensor *result = wk_as_tensor(value);
    WK_CHECK(wk_check_in_place_sizes(cx, target, result->rank, result->sizes));
    WK_CHECK(
        check_target(cx, site->op->variant, target, result, arg + 1, site->argument_count - 1));
    if (result != target) WK_CHECK(wk_copy_into(cx, target, result));
    return wk_return(out, target);
}

wick_status wk_run_into_out(WK_OP_PARAMETERS) {
    wick_value values[MAX_RESULTS] = {0};
    size_t count = site->schema->result_count, input_count = site->argument_count - count;
    WK_CHECK(run_functional(cx, site, arg, count, values));
    for (size_t i = 0; i < count; i++) {
        wk_tensor *target = wk_as_tensor(arg[input_count + i]);
        const wk_tensor *result = wk_as_tensor(values[i]);
        WK_CHECK(check_target(cx, site->op->variant, target, result, arg, input_count));
        WK_CHECK(wk_resize_out(cx, target, result->rank, result->sizes, NULL));
        if (result != target) WK_CHECK(wk_copy_into(cx, target, result));
        out[i] = wk_retain(wk_value_of(target));
    }
    return WICK_OK;
}
