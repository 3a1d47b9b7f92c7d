/* Padding. A negative amount crops. */
#include "ops/tensor/support.h"

static const char *const mode_names[] = {"constant", "reflect", "replicate", "circular"};

wick_status wk_read_pad_mode(wick_ctx *cx, wick_value name, wk_pad_mode *out) {
    for (*out = WK_PAD_CONSTANT; *out <= WK_PAD_CIRCULAR; ++*out)
        if (wk_string_is(name, mode_names[*out])) return WICK_OK;
    return wk_errorf(cx, WICK_EVALUE,
                     "the padding mode must be constant, reflect, replicate or circular, not '%s'",
                     name.tag == WICK_STRING ? wk_as_string(name)->bytes : wk_kind_name(name));
}

/* For each dimension: the result's size, and what is added before the source's first element. */
typedef struct padding {
    wk_pad_mode mode;
    int64_t sizes[WK_MAX_RANK], before[WK_MAX_RANK];
} padding;

static bool can_extend(wk_pad_mode mode, int64_t size, int64_t widest, int64_t padded) {
    switch (mode) {
    case WK_PAD_REFLECT: return widest < size && padded > 0;
    case WK_PAD_REPLICATE: return size > 0 && padded > 0;
    case WK_PAD_CIRCULAR: return widest <= size;
    default: return true;
    }
}

/* Constant and circular padding crop `*source` first; the others see all of it. */
static wick_status plan_axis(wick_ctx *cx, wk_tensor **source, int axis, int64_t before,
                             int64_t after, padding *plan) {
    int64_t size = (*source)->sizes[axis], kept, padded;
    bool crops_first = plan->mode == WK_PAD_CONSTANT || plan->mode == WK_PAD_CIRCULAR;
    bool fits = before > -INT64_MAX && wk_checked_add(size, before, &padded) &&
                wk_checked_add(padded, after, &padded) && padded >= 0 &&
                wk_checked_add(size + WK_MIN(before, 0), WK_MIN(after, 0), &kept) &&
                (kept >= 0 || !crops_first) &&
                can_extend(plan->mode, crops_first ? kept : size, WK_MAX(before, after), padded);
    WK_REQUIRE(fits, WICK_ESHAPE,
               "%s padding of (%" PRId64 ", %" PRId64 ") is too much for dimension %d of sizes %s",
               mode_names[plan->mode], before, after, axis, wk_shape(*source).text);
    plan->sizes[axis] = padded;
    plan->before[axis] = crops_first ? WK_MAX(before, 0) : before;
    if (!crops_first || kept == size) return WICK_OK;
    return wk_narrow(cx, *source, axis, -WK_MIN(before, 0), kept, source);
}

static wick_status pad_with_number(wick_ctx *cx, const wk_tensor *source, const padding *plan,
                                   wick_value fill, wk_tensor *padded) {
    WK_CHECK(wk_fill_checked(cx, padded, fill));
    if (source->numel == 0) return WICK_OK;
    int64_t offset = 0;
    for (int axis = 0; axis < source->rank; axis++)
        offset += plan->before[axis] * padded->strides[axis];
    wk_tensor *middle;
    WK_CHECK(wk_view(cx, padded, source->rank, source->sizes, padded->strides, offset, &middle));
    return wk_copy_into(cx, middle, source);
}

/* A stretch of the result that moves evenly through the source. */
typedef struct stretch {
    int64_t first, direction, length;
} stretch;

/* From place `at` of the result, which is `padded` long, for a source that is `size` long. */
static stretch stretch_at(wk_pad_mode mode, int64_t at, int64_t before, int64_t size,
                          int64_t padded) {
    int64_t place = at - before, left = padded - at;
    if (place >= 0 && place < size) return (stretch){place, 1, WK_MIN(size - place, left)};
    int64_t length = place < 0 ? WK_MIN(-place, left) : left;
    if (mode == WK_PAD_REPLICATE) return (stretch){place < 0 ? 0 : size - 1, 0, length};
    if (mode == WK_PAD_CIRCULAR) return (stretch){place + (place < 0 ? size : -size), 1, length};
    return (stretch){place < 0 ? -place : size - 2 - (place - size), -1, length};
}

/* Fills the dimensions from `axis` on. */
static void pad_from_source(const wk_tensor *source, const padding *plan, const wk_tensor *padded,
                            int axis, const char *from, char *to) {
    ptrdiff_t item = (ptrdiff_t)wk_dtype_size(source->dtype);
    ptrdiff_t from_step = source->sizes[axis] > 1 ? source->strides[axis] * item : 0;
    ptrdiff_t to_step = padded->strides[axis] * item;
    for (int64_t at = 0; at < plan->sizes[axis];) {
        stretch run =
            stretch_at(plan->mode, at, plan->before[axis], source->sizes[axis], plan->sizes[axis]);
        const char *first = from + run.first * from_step;
        if (axis == source->rank - 1)
            wk_convert(to + at * to_step, source->dtype, to_step, first, source->dtype,
                       run.direction * from_step, (size_t)run.length);
        else
            for (int64_t i = 0; i < run.length; i++)
                pad_from_source(source, plan, padded, axis + 1,
                                first + i * run.direction * from_step, to + (at + i) * to_step);
        at += run.length;
    }
}

static bool only_crops(int count, const int64_t *amounts) {
    for (int i = 0; i < count; i++)
        if (amounts[i] > 0) return false;
    return true;
}

wick_status wk_pad(wick_ctx *cx, const wk_tensor *self, int count, const int64_t *amounts,
                   wk_pad_mode mode, wick_value fill, wk_tensor **out) {
    WK_REQUIRE(count % 2 == 0 && count <= 2 * self->rank, WICK_ESHAPE,
               "the padding %s must be at most one pair for each dimension of sizes %s",
               wk_sizes_phrase(count, amounts).text, wk_shape(self).text);
    padding plan;
    plan.mode = self->rank ? mode : WK_PAD_CONSTANT;
    wk_tensor *source = (wk_tensor *)self, *padded;
    for (int axis = self->rank - 1, pair = 0; axis >= 0; axis--, pair += 2) {
        plan.sizes[axis] = self->sizes[axis];
        plan.before[axis] = 0;
        if (pair < count)
            WK_CHECK(plan_axis(cx, &source, axis, amounts[pair], amounts[pair + 1], &plan));
    }
    if (mode == WK_PAD_CONSTANT && only_crops(count, amounts))
        return wk_clone_tensor(cx, source, source->dtype, WK_PRESERVE_FORMAT, out);
    wk_memory_format format = mode == WK_PAD_CIRCULAR ? WK_ROW_MAJOR : wk_suggested_format(self);
    WK_CHECK(wk_empty_in_format(cx, self->dtype, self->rank, plan.sizes, format, &padded));
    wk_assign(cx, &padded->quantizer, self->quantizer);
    if (plan.mode == WK_PAD_CONSTANT)
        WK_CHECK(pad_with_number(cx, source, &plan, fill, padded));
    else if (padded->numel > 0)
        pad_from_source(source, &plan, padded, 0, wk_data(source), wk_data(padded));
    *out = padded;
    return WICK_OK;
}

/* PyTorch only extends images: one to three dimensions after the channels and an optional batch. */
static wick_status check_image(wick_ctx *cx, const wk_tensor *self, int count, wk_pad_mode mode) {
    int leading = self->rank - count / 2;
    WK_REQUIRE(count >= 2 && count <= 6 && (leading == 1 || leading == 2), WICK_ESHAPE,
               "%s padding needs pairs for one to three dimensions, after one or two others, but "
               "got %d numbers for sizes %s",
               mode_names[mode], count, wk_shape(self).text);
    if (mode != WK_PAD_CIRCULAR && self->dtype == WICK_B8) return wk_bad_dtype(cx, self->dtype);
    WK_REQUIRE(mode == WK_PAD_CIRCULAR || self->sizes[leading - 1] > 0, WICK_ESHAPE,
               "only the batch may be empty, but the sizes are %s", wk_shape(self).text);
    return WICK_OK;
}

static wick_status pad_by_list(wick_ctx *cx, const wick_value *arg, wk_pad_mode mode,
                               wick_value fill, wick_value *out) {
    const wk_tensor *self = wk_as_tensor(arg[0]);
    wk_ints amounts;
    WK_CHECK(wk_read_ints(cx, arg[1], &amounts));
    if (wk_is_none(fill)) fill = wk_int(0);
    if (mode != WK_PAD_CONSTANT) {
        WK_REQUIRE(wk_to_double(fill) == 0, WICK_EVALUE, "%s padding takes no value",
                   mode_names[mode]);
        WK_CHECK(check_image(cx, self, amounts.count, mode));
    }
    WK_RETURN_RESULT(wk_pad(cx, self, amounts.count, amounts.items, mode, fill, &result));
}

WK_OP(pad,
      "aten::pad(Tensor self, SymInt[] pad, str mode=\"constant\", float? value=None) -> Tensor") {
    wk_pad_mode mode;
    WK_CHECK(wk_read_pad_mode(cx, arg[2], &mode));
    return pad_by_list(cx, arg, mode, arg[3], out);
}

WK_OP(constant_pad_nd,
      "aten::constant_pad_nd(Tensor self, SymInt[] pad, Scalar value=0) -> Tensor") {
    return pad_by_list(cx, arg, WK_PAD_CONSTANT, arg[2], out);
}

WK_OP(pad_circular, "aten::_pad_circular(Tensor self, SymInt[] pad) -> Tensor") {
    return pad_by_list(cx, arg, WK_PAD_CIRCULAR, wk_none(), out);
}

enum { MODES = WK_PAD_CIRCULAR + 1 };

static wick_status pad_image(WK_OP_PARAMETERS) {
    const wk_tensor *self = wk_as_tensor(arg[0]);
    wk_pad_mode mode = site->op->variant % MODES;
    int count = site->op->variant / MODES;
    int64_t amounts[6];
    WK_CHECK(wk_read_repeated(cx, arg[1], "padding", count, amounts));
    WK_CHECK(check_image(cx, self, count, mode));
    WK_RETURN_RESULT(wk_pad(cx, self, count, amounts, mode, wk_none(), &result));
}

#define PAD_IMAGE(name, count, mode)                                                               \
    WK_OP_AS(name, "aten::" #name "(Tensor self, SymInt[" #count "] padding) -> Tensor",           \
             pad_image, .variant = (count)*MODES + (mode))
PAD_IMAGE(reflection_pad1d, 2, WK_PAD_REFLECT);
PAD_IMAGE(reflection_pad2d, 4, WK_PAD_REFLECT);
PAD_IMAGE(reflection_pad3d, 6, WK_PAD_REFLECT);
PAD_IMAGE(replication_pad1d, 2, WK_PAD_REPLICATE);
PAD_IMAGE(replication_pad2d, 4, WK_PAD_REPLICATE);
PAD_IMAGE(replication_pad3d, 6, WK_PAD_REPLICATE);
