/* Finding values among others. */
#include "ops/math/order.h"

/* How many of the sorted keys are below this one, or not above it. As in PyTorch, a comparison with
 * a NaN sends the search up. */
static size_t count_below(const uint64_t *keys, size_t count, uint64_t key, bool or_equal,
                          wick_dtype dtype) {
    size_t low = 0, high = count;
    while (low < high) {
        size_t middle = low + (high - low) / 2;
        if (keys[middle] < key || (or_equal && keys[middle] == key) ||
            wk_key_is_nan(keys[middle], dtype))
            low = middle + 1;
        else
            high = middle;
    }
    return low;
}

/* Two tensors, or a tensor and a number, as keys of their promoted dtype. */
typedef struct {
    wk_tensor *values, *others;
    uint64_t *value_keys, *other_keys;
    wick_dtype dtype;
} search;

static wick_status start_search(wick_ctx *cx, wick_value values, wick_value others, search *out) {
    WK_CHECK(wk_result_type(cx, 2, (wick_value[]){values, others}, &out->dtype));
    WK_CHECK(wk_expect_one_of(cx, out->dtype, WK_REALS));
    WK_CHECK(wk_operand(cx, values, &out->values));
    WK_CHECK(wk_operand(cx, others, &out->others));
    WK_CHECK(wk_tensor_keys(cx, out->values, out->dtype, &out->value_keys));
    return wk_tensor_keys(cx, out->others, out->dtype, &out->other_keys);
}

static wick_status check_boundaries(wick_ctx *cx, const wk_tensor *boundaries,
                                    const wk_tensor *values) {
    bool fits = boundaries->rank > 0 && boundaries->rank == values->rank;
    for (int axis = 0; fits && axis < values->rank - 1; axis++)
        fits = boundaries->sizes[axis] == values->sizes[axis];
    WK_REQUIRE(fits || boundaries->rank == 1, WICK_ESHAPE,
               "the boundaries must have one dimension, or the values' shape %s in all but the "
               "last, but have shape %s",
               wk_shape(values).text, wk_shape(boundaries).text);
    return WICK_OK;
}

static wick_status return_places(wick_ctx *cx, wick_value values, wick_value boundaries,
                                 bool as_int32, bool right, wick_value *out) {
    search task;
    wk_tensor *places;
    WK_CHECK(start_search(cx, values, boundaries, &task));
    WK_CHECK(check_boundaries(cx, task.others, task.values));
    WK_CHECK(wk_empty(cx, WICK_I64, task.values->rank, task.values->sizes, &places));
    int last = task.others->rank - 1;
    size_t length = (size_t)task.others->sizes[last];
    int64_t values_per_row = last ? task.values->sizes[last] : places->numel;
    int64_t *place = wk_data(places);
    for (int64_t i = 0; i < places->numel; i++)
        place[i] = (int64_t)count_below(task.other_keys + (size_t)(i / values_per_row) * length,
                                        length, task.value_keys[i], right, task.dtype);
    WK_RETURN_RESULT(wk_dense(cx, places, as_int32 ? WICK_I32 : WICK_I64, &result));
}

static wick_status search_sorted(WK_OP_PARAMETERS) {
    wk_tensor *boundaries = wk_as_tensor(arg[0]), *order = wk_optional_tensor(arg[5]);
    bool right = wk_string_is(arg[4], "right"), left = wk_string_is(arg[4], "left");
    WK_REQUIRE(wk_is_none(arg[4]) || right || (left && !arg[3].as.i), WICK_EVALUE,
               "side must be 'right', or 'left' with right=False, not '%s'",
               wk_as_string(arg[4])->bytes);
    if (order) {
        WK_CHECK(wk_expect_dtype(cx, order, "sorter", WICK_I64));
        WK_CHECK(wk_expect_sizes(cx, order, "sorter", boundaries->rank, boundaries->sizes));
        WK_CHECK(wk_gather(cx, boundaries, -1, order, &boundaries));
    }
    return return_places(cx, arg[1], wk_value_of(boundaries), arg[2].as.i, right || arg[3].as.i,
                         out);
}

static wick_status bucketize(WK_OP_PARAMETERS) {
    WK_CHECK(wk_expect_rank(cx, wk_as_tensor(arg[1]), "boundaries", 1));
    return return_places(cx, arg[0], arg[1], arg[2].as.i, arg[3].as.i, out);
}

#define PLACING ", *, bool out_int32=False, bool right=False"
#define SEARCHES(kind)                                                                             \
    WK_OP_AS(searchsorted_##kind,                                                                  \
             "aten::searchsorted." #kind "(Tensor sorted_sequence, " #kind " self" PLACING         \
             ", str? side=None, Tensor? sorter=None) -> Tensor",                                   \
             search_sorted);                                                                       \
    WK_OP_AS(bucketize_##kind,                                                                     \
             "aten::bucketize." #kind "(" #kind " self, Tensor boundaries" PLACING ") -> Tensor",  \
             bucketize)
SEARCHES(Tensor);
SEARCHES(Scalar);

/* Sorts the keys and drops the NaNs, which equal nothing. */
static wick_status sort_keys(wick_ctx *cx, wick_dtype dtype, uint64_t *keys, size_t *count) {
    wk_ranked *ranked;
    size_t kept = 0;
    WK_CHECK(wk_ranked_buffer(cx, *count, &ranked));
    for (size_t i = 0; i < *count; i++)
        if (!wk_key_is_nan(keys[i], dtype)) ranked[kept++] = (wk_ranked){keys[i]};
    WK_CHECK(wk_sort_ranked(cx, ranked, ranked + kept, kept));
    for (size_t i = 0; i < kept; i++) keys[i] = ranked[i].key;
    *count = kept;
    return WICK_OK;
}

static wick_status is_in(WK_OP_PARAMETERS) {
    search task;
    wk_tensor *result;
    for (int i = 0; i < 2; i++) WK_CHECK(wk_expect_one_of(cx, wk_operand_dtype(arg[i]), WK_REALS));
    WK_CHECK(start_search(cx, arg[0], arg[1], &task));
    size_t count = (size_t)task.others->numel;
    WK_CHECK(sort_keys(cx, task.dtype, task.other_keys, &count));
    WK_CHECK(wk_empty(cx, WICK_B8, task.values->rank, task.values->sizes, &result));
    bool *answers = wk_data(result), invert = arg[3].as.i;
    for (int64_t i = 0; i < result->numel; i++) {
        size_t place = count_below(task.other_keys, count, task.value_keys[i], false, task.dtype);
        answers[i] = (place < count && task.other_keys[place] == task.value_keys[i]) != invert;
    }
    return wk_return(out, result);
}

#define IS_IN(overload, arguments)                                                                 \
    WK_OP_AS(isin_##overload,                                                                      \
             "aten::isin." #overload "(" arguments                                                 \
             ", *, bool assume_unique=False, bool invert=False) -> Tensor",                        \
             is_in)
IS_IN(Tensor_Tensor, "Tensor elements, Tensor test_elements");
IS_IN(Tensor_Scalar, "Tensor elements, Scalar test_element");
IS_IN(Scalar_Tensor, "Scalar element, Tensor test_elements");
