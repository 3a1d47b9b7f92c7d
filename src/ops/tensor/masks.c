/* Reading, writing and locating the elements under a mask. */
#include "ops/tensor/selection.h"
#include "value/walk.h"

/* Of a row-major bool tensor. */
static int64_t count_true(const wk_tensor *mask) {
    const unsigned char *truth = wk_data(mask);
    int64_t count = 0;
    for (int64_t i = 0; i < mask->numel; i++) count += truth[i] != 0;
    return count;
}

wick_status wk_nonzero(wick_ctx *cx, const wk_tensor *self, wk_tensor **out) {
    wk_tensor *mask;
    WK_CHECK(wk_dense(cx, self, WICK_B8, &mask));
    int rank = mask->rank;
    int64_t count = count_true(mask);
    WK_CHECK(
        wk_empty_strided(cx, WICK_I64, 2, (int64_t[]){count, rank}, (int64_t[]){1, count}, out));
    const unsigned char *truth = wk_data(mask);
    int64_t *next = wk_data(*out), place[WK_MAX_RANK] = {0};
    for (int64_t i = 0; i < mask->numel; i++) {
        for (int axis = 0; truth[i] && axis < rank; axis++) next[axis * count] = place[axis];
        next += truth[i] && rank > 0;
        for (int axis = rank - 1; axis >= 0 && ++place[axis] == mask->sizes[axis]; axis--)
            place[axis] = 0;
    }
    return WICK_OK;
}

WK_OP(nonzero, "aten::nonzero(Tensor self) -> Tensor") {
    WK_RETURN_RESULT(wk_nonzero(cx, wk_as_tensor(arg[0]), &result));
}
WK_EXACT_OUT(nonzero, "nonzero.out", "Tensor self, *");
WK_OP_AS(argwhere, "aten::argwhere(Tensor self) -> Tensor", op_nonzero);

WK_OP(nonzero_static,
      "aten::nonzero_static(Tensor self, *, SymInt size, int fill_value=-1) -> Tensor") {
    wk_tensor *places;
    int64_t size = arg[1].as.i;
    WK_REQUIRE(size >= 0, WICK_EVALUE, "size can't be %" PRId64, size);
    WK_CHECK(wk_nonzero(cx, wk_as_tensor(arg[0]), &places));
    WK_CHECK(wk_dense(cx, places, WICK_I64, &places));
    int64_t amounts[] = {0, 0, 0, size - places->sizes[0]};
    WK_RETURN_RESULT(wk_pad(cx, places, 4, amounts, WK_PAD_CONSTANT, arg[2], &result));
}

WK_OP(nonzero_numpy, "aten::nonzero_numpy(Tensor self) -> Tensor[]") {
    wk_tensor *places, *column;
    WK_CHECK(wk_with_rank(cx, wk_as_tensor(arg[0]), 1, &places));
    WK_CHECK(wk_nonzero(cx, places, &places));
    WK_CHECK(wk_list_new(cx, (size_t)places->sizes[1], NULL, out));
    for (int64_t axis = 0; axis < places->sizes[1]; axis++) {
        WK_CHECK(wk_select(cx, places, 1, axis, &column));
        wk_return(&wk_items(*out)[axis], column);
    }
    return WICK_OK;
}
WK_OP_AS(where_indices, "aten::where(Tensor condition) -> Tensor[]", op_nonzero_numpy);

/* `self`, expanded to its broadcast with the mask. */
static wick_status expand_to_mask(wick_ctx *cx, const wick_value *arg, wk_tensor **out) {
    int rank = 0;
    int64_t sizes[WK_MAX_RANK];
    WK_CHECK(wk_broadcast(cx, &rank, sizes, wk_as_tensor(arg[0])));
    WK_CHECK(wk_broadcast(cx, &rank, sizes, wk_as_tensor(arg[1])));
    return wk_expand(cx, wk_as_tensor(arg[0]), rank, sizes, out);
}

typedef enum direction { INTO_TENSOR, OUT_OF_TENSOR } direction;

/* Moves elements between the masked places and a dense run. */
static void move_masked(const wk_tensor *self, const wk_tensor *mask, direction way, char *run) {
    size_t item = wk_dtype_size(self->dtype);
    wk_walk walk;
    const wk_tensor *pair[] = {self, mask};
    for (bool more = wk_walk_start(&walk, 2, pair); more; more = wk_walk_next(&walk)) {
        char *row = walk.row[0];
        const char *truth = walk.row[1];
        ptrdiff_t step = walk.step[0], mask_step = walk.step[1], length = (ptrdiff_t)walk.length;
        for (ptrdiff_t i = 0; i < length; i++) {
            if (!truth[i * mask_step]) continue;
            char *element = row + i * step;
            wk_move_element(way == INTO_TENSOR ? element : run, way == INTO_TENSOR ? run : element,
                            item);
            run += item;
        }
    }
}

/* A copy of its own, which can't change while the count is relied on. Releases before 2.0 took
 * uint8 masks as well. */
static wick_status read_counted_mask(wick_ctx *cx, const wk_tensor *self, wick_value value,
                                     wk_tensor **mask, int64_t *count) {
    *mask = wk_as_tensor(value);
    if ((*mask)->dtype != WICK_U8) WK_CHECK(wk_expect_dtype(cx, *mask, "mask", WICK_B8));
    WK_CHECK(wk_expand_as(cx, *mask, self, mask));
    WK_CHECK(wk_copy_as(cx, *mask, WICK_B8, mask));
    *count = count_true(*mask);
    return WICK_OK;
}

WK_OP(masked_select, "aten::masked_select(Tensor self, Tensor mask) -> Tensor") {
    wk_tensor *self, *mask, *chosen;
    int64_t count;
    WK_CHECK(expand_to_mask(cx, arg, &self));
    WK_CHECK(read_counted_mask(cx, self, arg[1], &mask, &count));
    WK_CHECK(wk_empty_as(cx, self, 1, &count, &chosen));
    move_masked(self, mask, OUT_OF_TENSOR, wk_data(chosen));
    return wk_return(out, chosen);
}
WK_EXACT_OUT(masked_select, "masked_select.out", "Tensor self, Tensor mask, *");

WK_OP(masked_scatter_,
      "aten::masked_scatter_(Tensor(a!) self, Tensor mask, Tensor source) -> Tensor(a!)") {
    wk_tensor *self = wk_as_tensor(arg[0]), *source = wk_as_tensor(arg[2]), *mask;
    int64_t count;
    WK_CHECK(wk_check_distinct_elements(cx, self));
    WK_CHECK(wk_expect_dtype(cx, source, "source", self->dtype));
    WK_CHECK(read_counted_mask(cx, self, arg[1], &mask, &count));
    WK_REQUIRE(count <= source->numel, WICK_ESHAPE,
               "the mask selects %" PRId64 " elements, but source has only %" PRId64, count,
               source->numel);
    WK_CHECK(wk_copy_as(cx, source, source->dtype, &source));
    move_masked(self, mask, INTO_TENSOR, wk_data(source));
    return wk_return(out, self);
}

WK_OP(masked_scatter, "aten::masked_scatter(Tensor self, Tensor mask, Tensor source) -> Tensor") {
    wk_tensor *copy;
    WK_CHECK(expand_to_mask(cx, arg, &copy));
    WK_CHECK(wk_copy_as(cx, copy, copy->dtype, &copy));
    return op_masked_scatter_(cx, site, (wick_value[]){wk_value_of(copy), arg[1], arg[2]}, out);
}
