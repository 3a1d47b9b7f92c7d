/* Writing by one tensor of indices. */
#include "ops/tensor/selection.h"
#include "value/walk.h"

typedef wick_status selector(wick_ctx *cx, const wk_tensor *self, int64_t dim,
                             const wk_tensor *index, wk_index_rule rule, wk_selection *out);

/* `arg` starts with self, dim and index, here and below. */
static wick_status select_target(wick_ctx *cx, selector *select, const wick_value *arg,
                                 wk_index_rule rule, wk_selection *out) {
    WK_CHECK(wk_check_distinct_elements(cx, wk_as_tensor(arg[0])));
    return select(cx, wk_as_tensor(arg[0]), arg[1].as.i, wk_as_tensor(arg[2]), rule, out);
}

/* The values that follow: a number, or the corner of a tensor that the index covers. */
static wick_status scattered_values(wick_ctx *cx, const wick_value *arg, wk_tensor **out) {
    if (arg[3].tag != WICK_TENSOR) return wk_element_for(cx, wk_as_tensor(arg[0]), arg[3], out);
    const wk_tensor *index = wk_as_tensor(arg[2]), *source = wk_as_tensor(arg[3]);
    bool fits = WK_MAX(index->rank, 1) == WK_MAX(source->rank, 1);
    int64_t strides[WK_MAX_RANK] = {0};
    for (int axis = 0; fits && axis < index->rank; axis++) {
        fits = index->sizes[axis] <= (source->rank ? source->sizes[axis] : 1);
        if (source->rank) strides[axis] = source->strides[axis];
    }
    WK_REQUIRE((fits && source->numel > 0) || index->numel == 0, WICK_ESHAPE,
               "an index of sizes %s must fit within the source's %s", wk_shape(index).text,
               wk_shape(source).text);
    return wk_view(cx, source, index->rank, index->sizes, strides, source->offset, out);
}

/* The tensor that follows, which must have one slice for each index. */
static wick_status slice_values(wick_ctx *cx, const wick_value *arg, const wk_selection *selection,
                                wk_tensor **out) {
    WK_CHECK(wk_with_rank(cx, wk_as_tensor(arg[3]), 1, out));
    return wk_expect_sizes(cx, *out, "source", selection->frame->rank, selection->frame->sizes);
}

static wick_status scatter(wick_ctx *cx, const wick_value *arg, wk_merge merge, wick_value *out) {
    wk_selection selection;
    wk_tensor *values;
    WK_CHECK(select_target(cx, wk_select_elements, arg, WK_NO_NEGATIVES, &selection));
    WK_CHECK(scattered_values(cx, arg, &values));
    WK_CHECK(wk_selection_write(cx, &selection, values, merge));
    return wk_return_value(out, arg[0]);
}

#define ALONG ", int dim, Tensor index, "
/* Further overloads that share the body of `base`. */
#define OVERLOAD(id, base, name, overload, format, rest)                                           \
    WK_OP_AS(id##_, "aten::" name "_" overload "(Tensor(a!) self" ALONG rest ") -> Tensor(a!)",    \
             op_##base##_);                                                                        \
    WK_OP_AS(id, "aten::" name overload "(Tensor self" ALONG rest ") -> Tensor", wk_on_copy,       \
             .data = &wk_op_##id##_, .variant = (format))

WK_UPDATE(scatter_value, "scatter", ".value", WK_ROW_MAJOR, ALONG "Scalar value") {
    return scatter(cx, arg, WK_REPLACE, out);
}
OVERLOAD(scatter_source, scatter_value, "scatter", ".src", WK_ROW_MAJOR, "Tensor src");

WK_UPDATE(scatter_merging, "scatter", ".reduce", WK_ROW_MAJOR, ALONG "Tensor src, *, str reduce") {
    bool adds = wk_string_is(arg[4], "add");
    WK_REQUIRE(adds || wk_string_is(arg[4], "multiply"), WICK_EVALUE,
               "reduce must be \"add\" or \"multiply\", not \"%s\"", wk_as_string(arg[4])->bytes);
    return scatter(cx, arg, adds ? WK_MERGE_SUM : WK_MERGE_PRODUCT, out);
}
OVERLOAD(scatter_value_merging, scatter_merging, "scatter", ".value_reduce", WK_ROW_MAJOR,
         "Scalar value, *, str reduce");

WK_UPDATE(scatter_add, "scatter_add", "", WK_ROW_MAJOR, ALONG "Tensor src") {
    return scatter(cx, arg, WK_MERGE_SUM, out);
}

/* ---- Reductions ---- */

/* Integers round down. */
static void divide_element(char *element, wick_dtype dtype, int64_t count) {
    if (wk_dtype_is_integral(dtype)) {
        int64_t sum;
        wk_convert(&sum, WICK_I64, 0, element, dtype, 0, 1);
        wk_element_store(element, dtype, wk_int(sum / count - (sum % count < 0)));
        return;
    }
    double parts[2];
    wk_convert(parts, WICK_C128, 0, element, dtype, 0, 1);
    parts[0] /= (double)count;
    parts[1] /= (double)count;
    wk_convert(element, dtype, 0, parts, WICK_C128, 0, 1);
}

static wick_status divide_by_counts(wick_ctx *cx, selector *select, const wick_value *arg,
                                    bool include_self) {
    wk_tensor *self = wk_as_tensor(arg[0]), *counts, *one;
    wk_selection selection;
    if (self->dtype == WICK_B8) return wk_bad_dtype(cx, self->dtype);
    WK_CHECK(wk_zeros(cx, WICK_I64, self->rank, self->sizes, &counts));
    WK_CHECK(wk_scalar_tensor(cx, WICK_I64, wk_int(1), &one));
    WK_CHECK(select(cx, counts, arg[1].as.i, wk_as_tensor(arg[2]), WK_NO_NEGATIVES, &selection));
    WK_CHECK(wk_selection_write(cx, &selection, one, WK_MERGE_SUM));
    wk_walk walk;
    const wk_tensor *pair[] = {self, counts};
    for (bool more = wk_walk_start(&walk, 2, pair); more; more = wk_walk_next(&walk)) {
        for (ptrdiff_t i = 0; i < (ptrdiff_t)walk.length; i++) {
            int64_t count = *(const int64_t *)(walk.row[1] + i * walk.step[1]) + include_self;
            if (count > 1) divide_element(walk.row[0] + i * walk.step[0], self->dtype, count);
        }
    }
    return WICK_OK;
}

static wick_status read_reduction(wick_ctx *cx, wick_value name, wk_merge *out) {
    static const struct {
        const char *name;
        wk_merge merge;
    } known[] = {{"sum", WK_MERGE_SUM},  {"mean", WK_MERGE_SUM}, {"prod", WK_MERGE_PRODUCT},
                 {"amax", WK_MERGE_MAX}, {"max", WK_MERGE_MAX},  {"amin", WK_MERGE_MIN},
                 {"min", WK_MERGE_MIN}};
    for (size_t i = 0; i < WK_COUNT(known); i++) {
        *out = known[i].merge;
        if (wk_string_is(name, known[i].name)) return WICK_OK;
    }
    return wk_errorf(cx, WICK_EVALUE, "reduce must be sum, prod, mean, amax or amin, not \"%s\"",
                     wk_as_string(name)->bytes);
}

/* arg[4] names the reduction, and arg[5] says whether the old elements take part. */
static wick_status reduce(wick_ctx *cx, selector *select, const wick_value *arg,
                          const wk_selection *selection, wk_tensor *values) {
    wk_merge merge;
    WK_CHECK(read_reduction(cx, arg[4], &merge));
    if (!arg[5].as.i) {
        /* An extreme can start from any of its values. */
        wk_tensor *start = values;
        if (merge < WK_MERGE_MAX)
            WK_CHECK(wk_element_for(cx, values, wk_int(merge == WK_MERGE_PRODUCT), &start));
        WK_CHECK(wk_selection_write(cx, selection, start, WK_REPLACE));
    }
    WK_CHECK(wk_selection_write(cx, selection, values, merge));
    return wk_string_is(arg[4], "mean") ? divide_by_counts(cx, select, arg, arg[5].as.i) : WICK_OK;
}

#define REDUCTION ", str reduce, *, bool include_self=True"

WK_UPDATE(scatter_reduce, "scatter_reduce", ".two", WK_ROW_MAJOR, ALONG "Tensor src" REDUCTION) {
    wk_selection selection;
    wk_tensor *values;
    WK_CHECK(select_target(cx, wk_select_elements, arg, WK_NO_NEGATIVES, &selection));
    WK_CHECK(scattered_values(cx, arg, &values));
    WK_CHECK(reduce(cx, wk_select_elements, arg, &selection, values));
    return wk_return_value(out, arg[0]);
}

WK_UPDATE(index_reduce, "index_reduce", "", WK_ROW_MAJOR, ALONG "Tensor source" REDUCTION) {
    const wk_tensor *self = wk_as_tensor(arg[0]);
    wk_selection selection;
    wk_tensor *values;
    WK_REQUIRE(wk_string_is(arg[4], "prod") || wk_string_is(arg[4], "mean") ||
                   wk_string_is(arg[4], "amax") || wk_string_is(arg[4], "amin"),
               WICK_EVALUE, "reduce must be prod, mean, amax or amin, not \"%s\"",
               wk_as_string(arg[4])->bytes);
    /* PyTorch takes these dtypes only where it merges whole slices with the old ones. */
    if ((self->dtype == WICK_B8 || wk_dtype_is_complex(self->dtype)) &&
        (self->rank < 2 || !arg[5].as.i))
        return wk_bad_dtype(cx, self->dtype);
    WK_CHECK(select_target(cx, wk_select_slices, arg, WK_NO_NEGATIVES, &selection));
    WK_CHECK(slice_values(cx, arg, &selection, &values));
    WK_CHECK(reduce(cx, wk_select_slices, arg, &selection, values));
    return wk_return_value(out, arg[0]);
}

/* ---- Whole slices ---- */

static wick_status scale(wick_ctx *cx, const wk_tensor *values, wick_value alpha, wk_tensor **out) {
    wk_tensor *factor;
    wk_merger *merger;
    WK_CHECK(wk_element_for(cx, values, alpha, &factor));
    WK_CHECK(wk_merger_for(cx, values->dtype, WK_MERGE_PRODUCT, &merger));
    WK_CHECK(wk_copy_as(cx, values, values->dtype, out));
    merger(WK_MERGE_PRODUCT, wk_data(*out), (ptrdiff_t)wk_dtype_size(values->dtype),
           wk_data(factor), 0, (size_t)values->numel);
    return WICK_OK;
}

WK_UPDATE(index_add, "index_add", "", WK_ROW_MAJOR, ALONG "Tensor source, *, Scalar alpha=1") {
    wk_selection selection;
    wk_tensor *values;
    WK_CHECK(select_target(cx, wk_select_slices, arg, WK_NO_NEGATIVES, &selection));
    WK_CHECK(slice_values(cx, arg, &selection, &values));
    if (values->numel > 0 && !wk_identical(arg[4], wk_int(1)))
        WK_CHECK(scale(cx, values, arg[4], &values));
    WK_CHECK(wk_selection_write(cx, &selection, values, WK_MERGE_SUM));
    return wk_return_value(out, arg[0]);
}

WK_UPDATE(index_copy, "index_copy", "", WK_ROW_MAJOR, ALONG "Tensor source") {
    wk_selection selection;
    wk_tensor *values;
    WK_CHECK(wk_expect_dtype(cx, wk_as_tensor(arg[2]), "index", WICK_I64));
    WK_CHECK(select_target(cx, wk_select_slices, arg, WK_NO_NEGATIVES, &selection));
    WK_CHECK(slice_values(cx, arg, &selection, &values));
    WK_CHECK(wk_selection_write(cx, &selection, values, WK_REPLACE));
    return wk_return_value(out, arg[0]);
}

WK_UPDATE(index_fill_tensor, "index_fill", ".int_Tensor", WK_PRESERVE_FORMAT,
          ALONG "Tensor value") {
    wk_selection selection;
    wk_tensor *self = wk_as_tensor(arg[0]), *value;
    WK_CHECK(wk_expect_dtype(cx, wk_as_tensor(arg[2]), "index", WICK_I64));
    int axis;
    WK_CHECK(wk_dimension(cx, arg[1].as.i, self->rank, &axis));
    /* PyTorch doesn't look at the indices of slices that are empty. */
    for (int other = 0; other < self->rank; other++)
        if (other != axis && self->sizes[other] == 0) return wk_return(out, self);
    WK_CHECK(wk_select_slices(cx, self, axis, wk_as_tensor(arg[2]), WK_FROM_THE_END, &selection));
    WK_CHECK(wk_element_for(cx, self, arg[3], &value));
    WK_CHECK(wk_selection_write(cx, &selection, value, WK_REPLACE));
    return wk_return(out, self);
}
OVERLOAD(index_fill_scalar, index_fill_tensor, "index_fill", ".int_Scalar", WK_PRESERVE_FORMAT,
         "Scalar value");

/* ---- Others ---- */

WK_UPDATE(put, "put", "", WK_PRESERVE_FORMAT,
          ", Tensor index, Tensor source, bool accumulate=False") {
    wk_tensor *self = wk_as_tensor(arg[0]), *index = wk_as_tensor(arg[1]), *values;
    wk_selection selection;
    WK_CHECK(wk_check_distinct_elements(cx, self));
    WK_CHECK(wk_select_flat(cx, self, index, &selection));
    WK_CHECK(wk_reshape(cx, wk_as_tensor(arg[2]), index->rank, index->sizes, &values));
    WK_CHECK(wk_selection_write(cx, &selection, values, arg[3].as.i ? WK_MERGE_SUM : WK_REPLACE));
    return wk_return(out, self);
}

static wick_status count_classes(wick_ctx *cx, const wk_tensor *labels, int64_t *out) {
    wk_tensor *dense;
    WK_REQUIRE(labels->numel > 0, WICK_EVALUE, "an empty tensor can't tell the number of classes");
    WK_CHECK(wk_dense(cx, labels, WICK_I64, &dense));
    const int64_t *label = wk_data(dense);
    *out = 1;
    for (int64_t i = 0; i < dense->numel; i++)
        if (label[i] >= *out && label[i] < INT64_MAX) *out = label[i] + 1;
    return WICK_OK;
}

WK_OP(one_hot, "aten::one_hot(Tensor self, int num_classes=-1) -> Tensor") {
    wk_tensor *labels = wk_as_tensor(arg[0]), *rows;
    int64_t classes = arg[1].as.i;
    WK_CHECK(wk_expect_dtype(cx, labels, "self", WICK_I64));
    if (classes == -1) WK_CHECK(count_classes(cx, labels, &classes));
    WK_CHECK(wk_unsqueeze(cx, labels, -1, &labels));
    wk_geometry shape;
    wk_geometry_of(&shape, labels);
    shape.sizes[shape.rank - 1] = classes;
    WK_CHECK(wk_zeros(cx, WICK_I64, shape.rank, shape.sizes, &rows));
    wick_value arguments[] = {wk_value_of(rows), wk_int(-1), wk_value_of(labels), wk_int(1)};
    return scatter(cx, arguments, WK_REPLACE, out);
}
