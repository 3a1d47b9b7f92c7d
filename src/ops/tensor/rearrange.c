/* Copies with the elements repeated or in another order. */
#include "ops/tensor/support.h"
#include "value/walk.h"

/* Adds a dimension to a view that will only be copied, so that ones need no place. */
static wick_status add_factor(wick_ctx *cx, wk_geometry *view, int64_t size, int64_t stride) {
    if (size == 1) return WICK_OK;
    WK_CHECK(wk_check_rank_limit(cx, view->rank + 1));
    wk_geometry_add(view, size, stride);
    return WICK_OK;
}

/* The elements of a view of `self`, in their order, as a new tensor with the sizes of `shape`. */
static wick_status copy_regrouped(wick_ctx *cx, const wk_tensor *self, const wk_geometry *view,
                                  const wk_geometry *shape, wk_tensor **out) {
    WK_CHECK(wk_geometry_view(cx, view, self, out));
    WK_CHECK(wk_copy_as(cx, *out, self->dtype, out));
    return wk_set_layout(cx, *out, (*out)->storage, shape->rank, shape->sizes, NULL, 0);
}

/* Repeats each dimension as a whole, or with `interleave` each of its elements. */
static wick_status repeat(wick_ctx *cx, const wk_tensor *self, const int64_t *times,
                          bool interleave, wk_tensor **out) {
    wk_geometry view, shape;
    wk_geometry_start(&view, self);
    wk_geometry_of(&shape, self);
    for (int axis = 0; axis < self->rank; axis++) {
        WK_REQUIRE(times[axis] >= 0 &&
                       wk_checked_mul(self->sizes[axis], times[axis], &shape.sizes[axis]),
                   WICK_EVALUE, "can't repeat a dimension %" PRId64 " times", times[axis]);
        if (!interleave) WK_CHECK(add_factor(cx, &view, times[axis], 0));
        WK_CHECK(add_factor(cx, &view, self->sizes[axis], self->strides[axis]));
        if (interleave) WK_CHECK(add_factor(cx, &view, times[axis], 0));
    }
    return copy_regrouped(cx, self, &view, &shape, out);
}

WK_OP(tile, "aten::tile(Tensor self, SymInt[] dims) -> Tensor") {
    wk_tensor *self;
    wk_ints given;
    WK_CHECK(wk_read_ints(cx, arg[1], &given));
    WK_CHECK(wk_with_rank(cx, wk_as_tensor(arg[0]), given.count, &self));
    int64_t times[WK_MAX_RANK] = {0};
    for (int axis = 0, missing = self->rank - given.count; axis < self->rank; axis++)
        times[axis] = axis < missing ? 1 : given.items[axis - missing];
    WK_RETURN_RESULT(repeat(cx, self, times, false, &result));
}

WK_OP(repeat, "aten::repeat(Tensor self, SymInt[] repeats) -> Tensor") {
    const wk_tensor *self = wk_as_tensor(arg[0]);
    WK_REQUIRE(wk_count(arg[1]) >= (size_t)self->rank, WICK_ESHAPE,
               "expected a repeat for each dimension of sizes %s, but got %zu", wk_shape(self).text,
               wk_count(arg[1]));
    return op_tile(cx, site, arg, out);
}

static wick_status check_output_size(wick_ctx *cx, wick_value promised, int64_t size) {
    WK_REQUIRE(wk_int_or(promised, size) == size, WICK_ESHAPE,
               "output_size is %" PRId64 ", but the repeats make %" PRId64, promised.as.i, size);
    return WICK_OK;
}

/* Each position in `repeats`, as often as it says. */
static wick_status repeated_positions(wick_ctx *cx, wk_tensor *repeats, wick_value output_size,
                                      wk_tensor **out) {
    WK_CHECK(wk_expect_rank(cx, repeats, "repeats", 1));
    if (repeats->dtype != WICK_I32) WK_CHECK(wk_expect_dtype(cx, repeats, "repeats", WICK_I64));
    WK_CHECK(wk_dense(cx, repeats, WICK_I64, &repeats));
    const int64_t *times = wk_data(repeats);
    int64_t total = 0;
    for (int64_t i = 0; i < repeats->numel; i++)
        WK_REQUIRE(times[i] >= 0 && wk_checked_add(total, times[i], &total), WICK_EVALUE,
                   "can't repeat an element %" PRId64 " times", times[i]);
    WK_CHECK(check_output_size(cx, output_size, total));
    WK_CHECK(wk_empty(cx, WICK_I64, 1, &total, out));
    int64_t *next = wk_data(*out);
    for (int64_t i = 0; i < repeats->numel; i++)
        for (int64_t left = times[i]; left > 0; left--) *next++ = i;
    return WICK_OK;
}

WK_OP(repeat_positions,
      "aten::repeat_interleave.Tensor(Tensor repeats, *, SymInt? output_size=None) -> Tensor") {
    wk_tensor *repeats = wk_as_tensor(arg[0]), *positions;
    WK_CHECK(repeated_positions(cx, repeats, arg[1], &positions));
    WK_RETURN_RESULT(wk_dense(cx, positions, repeats->dtype, &result));
}

#define INTERLEAVE(overload, type)                                                                 \
    "aten::repeat_interleave." overload "(Tensor self, " type                                      \
    " repeats, int? dim=None, *, SymInt? output_size=None) -> Tensor"

WK_OP(repeat_interleave, INTERLEAVE("self_Tensor", "Tensor")) {
    wk_tensor *self = wk_as_tensor(arg[0]), *made;
    int axis;
    if (wk_is_none(arg[2])) WK_CHECK(wk_flatten(cx, self, 0, -1, &self));
    WK_CHECK(wk_axis_of(cx, self, wk_int_or(arg[2], 0), &axis));
    if (arg[1].tag == WICK_TENSOR) {
        WK_CHECK(wk_expand(cx, wk_as_tensor(arg[1]), 1, &self->sizes[axis], &made));
        WK_CHECK(repeated_positions(cx, made, arg[3], &made));
        WK_RETURN_RESULT(wk_index_select(cx, self, axis, made, &result));
    }
    int64_t times[WK_MAX_RANK] = {0};
    for (int other = 0; other < self->rank; other++) times[other] = other == axis ? arg[1].as.i : 1;
    WK_CHECK(repeat(cx, self, times, true, &made));
    WK_CHECK(check_output_size(cx, arg[3], made->sizes[axis]));
    return wk_return(out, made);
}
WK_OP_AS(repeat_interleave_int, INTERLEAVE("self_int", "SymInt"), op_repeat_interleave);

wick_status wk_flip(wick_ctx *cx, const wk_tensor *self, int count, const int64_t *dims,
                    wk_tensor **out) {
    uint64_t axes;
    WK_CHECK(wk_axis_set(cx, count, dims, self->rank, &axes));
    WK_CHECK(wk_empty_like(cx, self, self->dtype, WK_PRESERVE_FORMAT, out));
    if (self->numel == 0) return WICK_OK;
    /* No real tensor has negative strides, but a walk follows them. */
    int64_t strides[WK_MAX_RANK];
    wk_tensor backwards = *self;
    backwards.strides = strides;
    for (int axis = 0; axis < self->rank; axis++) {
        bool flipped = axes >> axis & 1;
        strides[axis] = flipped ? -self->strides[axis] : self->strides[axis];
        if (flipped) backwards.offset += (self->sizes[axis] - 1) * self->strides[axis];
    }
    wk_walk walk;
    const wk_tensor *pair[] = {*out, &backwards};
    for (bool more = wk_walk_start(&walk, 2, pair); more; more = wk_walk_next(&walk))
        wk_convert(walk.row[0], self->dtype, walk.step[0], walk.row[1], self->dtype, walk.step[1],
                   walk.length);
    return WICK_OK;
}

WK_OP(flip, "aten::flip(Tensor self, int[] dims) -> Tensor") {
    wk_ints dims;
    WK_CHECK(wk_read_ints(cx, arg[1], &dims));
    WK_RETURN_RESULT(wk_flip(cx, wk_as_tensor(arg[0]), dims.count, dims.items, &result));
}

static wick_status flip_variant(WK_OP_PARAMETERS) {
    int64_t dim = site->op->variant;
    WK_CHECK(wk_check_least_rank(cx, wk_as_tensor(arg[0]), site->op->variant + 1));
    WK_RETURN_RESULT(wk_flip(cx, wk_as_tensor(arg[0]), 1, &dim, &result));
}

WK_OP_AS(flipud, "aten::flipud(Tensor self) -> Tensor", flip_variant, .variant = 0);
WK_OP_AS(fliplr, "aten::fliplr(Tensor self) -> Tensor", flip_variant, .variant = 1);

WK_OP(rot90, "aten::rot90(Tensor self, int k=1, int[] dims=[0, 1]) -> Tensor") {
    wk_tensor *self = wk_as_tensor(arg[0]);
    wk_ints dims;
    uint64_t axes;
    WK_CHECK(wk_read_ints(cx, arg[2], &dims));
    WK_REQUIRE(dims.count == 2, WICK_EVALUE, "a rotation needs 2 dimensions, not %d", dims.count);
    WK_CHECK(wk_axis_set(cx, 2, dims.items, self->rank, &axes));
    int turns = (int)(arg[1].as.i & 3);
    if (turns == 0) WK_RETURN_RESULT(wk_copy_as(cx, self, self->dtype, &result));
    WK_CHECK(wk_flip(cx, self, turns == 2 ? 2 : 1, dims.items + (turns == 1), &self));
    if (turns == 2) return wk_return(out, self);
    WK_RETURN_RESULT(wk_transpose(cx, self, dims.items[0], dims.items[1], &result));
}

wick_status wk_roll(wick_ctx *cx, const wk_tensor *self, int64_t shift, int64_t dim,
                    wk_tensor **out) {
    int axis;
    if (self->numel == 0) return wk_clone_tensor(cx, self, self->dtype, WK_PRESERVE_FORMAT, out);
    WK_CHECK(wk_axis_of(cx, self, dim, &axis));
    int64_t size = self->sizes[axis],
            cut = shift % size > 0 ? size - shift % size : -(shift % size);
    wk_tensor *front, *back;
    WK_CHECK(wk_slice(cx, self, axis, cut, size, 1, &front));
    WK_CHECK(wk_slice(cx, self, axis, 0, cut, 1, &back));
    return wk_cat(cx, 2, (wick_value[]){wk_value_of(front), wk_value_of(back)}, axis, out);
}

WK_OP(roll, "aten::roll(Tensor self, SymInt[1] shifts, int[1] dims=[]) -> Tensor") {
    wk_tensor *self = wk_as_tensor(arg[0]), *rolled = self;
    wk_ints shifts, dims;
    WK_CHECK(wk_read_ints(cx, arg[1], &shifts));
    WK_CHECK(wk_read_ints(cx, arg[2], &dims));
    WK_REQUIRE(shifts.count == WK_MAX(dims.count, 1), WICK_EVALUE,
               "there are %d shifts for %d dimensions", shifts.count, dims.count);
    for (int i = 0; i < dims.count; i++)
        WK_CHECK(wk_roll(cx, rolled, shifts.items[i], dims.items[i], &rolled));
    if (dims.count > 0) return wk_return(out, rolled);
    WK_CHECK(wk_flatten(cx, self, 0, -1, &rolled));
    WK_CHECK(wk_roll(cx, rolled, shifts.items[0], 0, &rolled));
    WK_RETURN_RESULT(wk_reshape(cx, rolled, self->rank, self->sizes, &result));
}

/* ---- Shuffles ---- */

/* Copies `self` with its dimensions from `first` up to `end` replaced by `count` pairs of size and
 * stride. The result has the sizes of `shape`, and the memory format of `self`. */
static wick_status shuffle(wick_ctx *cx, const wk_tensor *self, int first, int count,
                           const int64_t (*factors)[2], int end, const wk_geometry *shape,
                           wick_value *out) {
    wk_geometry view;
    wk_tensor *shuffled;
    wk_geometry_start(&view, self);
    wk_geometry_keep(&view, self, 0, first);
    for (int i = 0; i < count; i++) WK_CHECK(add_factor(cx, &view, factors[i][0], factors[i][1]));
    for (int axis = end; axis < self->rank; axis++)
        WK_CHECK(add_factor(cx, &view, self->sizes[axis], self->strides[axis]));
    WK_CHECK(copy_regrouped(cx, self, &view, shape, &shuffled));
    wk_memory_format format = wk_suggested_format(self);
    if (format == WK_ROW_MAJOR) return wk_return(out, shuffled);
    WK_RETURN_RESULT(wk_clone_tensor(cx, shuffled, self->dtype, format, &result));
}

static wick_status check_divides(wick_ctx *cx, const wk_tensor *self, int axis, int64_t divisor) {
    WK_REQUIRE(divisor > 0 && self->sizes[axis] % divisor == 0, WICK_ESHAPE,
               "dimension %d of sizes %s is not divisible by %" PRId64, axis, wk_shape(self).text,
               divisor);
    return WICK_OK;
}

static wick_status check_factor(wick_ctx *cx, const wk_tensor *self, int64_t factor) {
    WK_REQUIRE(factor > 0 && factor <= INT32_MAX, WICK_EVALUE, "the factor can't be %" PRId64,
               factor);
    return wk_check_least_rank(cx, self, 3);
}

WK_OP(pixel_shuffle, "aten::pixel_shuffle(Tensor self, int upscale_factor) -> Tensor") {
    const wk_tensor *self = wk_as_tensor(arg[0]);
    int64_t factor = arg[1].as.i;
    int first = self->rank - 3;
    WK_CHECK(check_factor(cx, self, factor));
    WK_CHECK(check_divides(cx, self, first, factor * factor));
    const int64_t *sizes = self->sizes + first, *strides = self->strides + first;
    wk_geometry shape;
    wk_geometry_of(&shape, self);
    shape.sizes[first] = sizes[0] / (factor * factor);
    shape.sizes[first + 1] = wk_stride_times(sizes[1], factor);
    shape.sizes[first + 2] = wk_stride_times(sizes[2], factor);
    const int64_t factors[][2] = {
        {shape.sizes[first], wk_stride_times(strides[0], factor * factor)},
        {sizes[1], strides[1]},
        {factor, wk_stride_times(strides[0], factor)},
        {sizes[2], strides[2]},
        {factor, strides[0]}};
    return shuffle(cx, self, first, WK_COUNT(factors), factors, self->rank, &shape, out);
}

WK_OP(pixel_unshuffle, "aten::pixel_unshuffle(Tensor self, int downscale_factor) -> Tensor") {
    const wk_tensor *self = wk_as_tensor(arg[0]);
    int64_t factor = arg[1].as.i;
    int first = self->rank - 3;
    WK_CHECK(check_factor(cx, self, factor));
    WK_CHECK(check_divides(cx, self, first + 1, factor));
    WK_CHECK(check_divides(cx, self, first + 2, factor));
    /* PyTorch leaves an empty tensor its sizes. */
    if (self->numel == 0) WK_RETURN_RESULT(wk_copy_as(cx, self, self->dtype, &result));
    const int64_t *sizes = self->sizes + first, *strides = self->strides + first;
    wk_geometry shape;
    wk_geometry_of(&shape, self);
    shape.sizes[first] = wk_stride_times(sizes[0], factor * factor);
    shape.sizes[first + 1] = sizes[1] / factor;
    shape.sizes[first + 2] = sizes[2] / factor;
    const int64_t factors[][2] = {{sizes[0], strides[0]},
                                  {factor, strides[1]},
                                  {factor, strides[2]},
                                  {sizes[1] / factor, wk_stride_times(strides[1], factor)},
                                  {sizes[2] / factor, wk_stride_times(strides[2], factor)}};
    return shuffle(cx, self, first, WK_COUNT(factors), factors, self->rank, &shape, out);
}

WK_OP(channel_shuffle, "aten::channel_shuffle(Tensor self, SymInt groups) -> Tensor") {
    const wk_tensor *self = wk_as_tensor(arg[0]);
    int64_t groups = arg[1].as.i;
    WK_CHECK(wk_check_least_rank(cx, self, 3));
    WK_CHECK(check_divides(cx, self, 1, groups));
    int64_t members = self->sizes[1] / groups;
    wk_geometry shape;
    wk_geometry_of(&shape, self);
    const int64_t factors[][2] = {{members, self->strides[1]},
                                  {groups, wk_stride_times(self->strides[1], members)}};
    return shuffle(cx, self, 1, WK_COUNT(factors), factors, 2, &shape, out);
}

WK_OP_AS(native_channel_shuffle,
         "aten::native_channel_shuffle(Tensor self, SymInt groups) -> Tensor", op_channel_shuffle);
