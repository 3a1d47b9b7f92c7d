/* New tensors whose elements are all the same. */
#include "ops/tensor/support.h"

wick_status wk_check_strided(wick_ctx *cx, wick_value layout) {
    WK_REQUIRE(wk_int_or(layout, 0) == 0, WICK_EUNSUPPORTED,
               "only strided tensors are supported, not layout %" PRId64, layout.as.i);
    return WICK_OK;
}

wick_status wk_read_plain_dtype(wick_ctx *cx, wick_value code, wick_dtype if_none,
                                wick_dtype *out) {
    WK_CHECK(wk_read_dtype(cx, code, if_none, out));
    return wk_dtype_category(*out) == WK_QUANTIZED ? wk_bad_dtype(cx, *out) : WICK_OK;
}

wick_status wk_read_options(wick_ctx *cx, const wick_value *options, wick_dtype if_none,
                            wick_dtype *out) {
    WK_CHECK(wk_check_strided(cx, options[1]));
    return wk_read_plain_dtype(cx, options[0], if_none, out);
}

wick_dtype wk_dtype_for_number(wick_value number) {
    switch (number.tag) {
    case WICK_BOOL: return WICK_B8;
    case WICK_INT: return WICK_I64;
    case WICK_COMPLEX: return WICK_C64;
    default: return WICK_F32;
    }
}

/* The variant of an operator here is the number to fill with, or this for its last positional
 * argument. An "empty" tensor is zeros, so that results never depend on what memory held before. */
enum { GIVEN = -1 };

static wick_status finish(wick_ctx *cx, const wk_site *site, wk_tensor *tensor, wick_value given,
                          wick_value *out) {
    if (site->op->variant == GIVEN)
        WK_CHECK(wk_fill_checked(cx, tensor, given));
    else
        wk_fill(tensor, wk_int(site->op->variant));
    return wk_return(out, tensor);
}

/* `arg` starts at the sizes. */
static wick_status make_sized(wick_ctx *cx, const wk_site *site, const wick_value *arg,
                              wick_dtype dtype, wk_memory_format format, wick_value *out) {
    wk_ints sizes;
    wk_tensor *tensor;
    WK_CHECK(wk_read_ints(cx, arg[0], &sizes));
    WK_CHECK(wk_read_options(cx, arg + 1 + (site->op->variant == GIVEN), dtype, &dtype));
    WK_CHECK(wk_empty_in_format(cx, dtype, sizes.count, sizes.items, format, &tensor));
    return finish(cx, site, tensor, arg[1], out);
}

static wick_status from_sizes(WK_OP_PARAMETERS) {
    wick_dtype dtype = site->op->variant == GIVEN ? wk_dtype_for_number(arg[1]) : WICK_F32;
    return make_sized(cx, site, arg, dtype, WK_ROW_MAJOR, out);
}

static wick_status from_sizes_and_tensor(WK_OP_PARAMETERS) {
    return make_sized(cx, site, arg + 1, wk_as_tensor(arg[0])->dtype, WK_ROW_MAJOR, out);
}

static wick_status from_tensor(WK_OP_PARAMETERS) {
    const wick_value *options = arg + 1 + (site->op->variant == GIVEN);
    wk_tensor *tensor = wk_as_tensor(arg[0]);
    wick_dtype dtype;
    wk_memory_format format;
    WK_CHECK(wk_read_options(cx, options, tensor->dtype, &dtype));
    WK_CHECK(wk_read_format(cx, options[4], WK_PRESERVE_FORMAT, &format));
    WK_CHECK(wk_empty_like(cx, tensor, dtype, format, &tensor));
    return finish(cx, site, tensor, arg[1], out);
}

#define RELATIVES(name, value, filling)                                                            \
    WK_OP_AS(new_##name,                                                                           \
             "aten::new_" #name "(Tensor self, SymInt[] size, " value WK_OPTIONS ") -> Tensor",    \
             from_sizes_and_tensor, .variant = (filling));                                         \
    WK_OP_AS(name##_like,                                                                          \
             "aten::" #name "_like(Tensor self, " value WK_OPTIONS ", " WK_FORMAT_OPTION           \
             ") -> Tensor",                                                                        \
             from_tensor, .variant = (filling))
#define FAMILY(name, value, filling)                                                               \
    WK_OP_AS(name, "aten::" #name "(SymInt[] size, " value WK_OPTIONS ") -> Tensor", from_sizes,   \
             .variant = (filling));                                                                \
    RELATIVES(name, value, filling)

FAMILY(zeros, "", 0);
FAMILY(ones, "", 1);
FAMILY(full, "Scalar fill_value, ", GIVEN);
RELATIVES(empty, "", 0);

/* Runs the operator in `.data` with the dtype of `out`, which is the last argument, as
 * its option. */
wick_status wk_create_into_out(WK_OP_PARAMETERS) {
    enum { MOST_ARGUMENTS = 10 };
    size_t count = site->argument_count - 1;
    wk_tensor *target = wk_as_tensor(arg[count]);
    wick_value arguments[MOST_ARGUMENTS] = {0}, made = {0};
    memcpy(arguments, arg, count * sizeof *arg);
    arguments[count] = wk_int(target->dtype);
    wk_site base = {.op = site->op->data};
    WK_CHECK(base.op->run(cx, &base, arguments, &made));
    WK_CHECK(wk_temporary(cx, made));
    wk_tensor *result = wk_as_tensor(made);
    if (site->op->variant == WK_KEEPS_SIZES && target->numel == result->numel)
        WK_CHECK(wk_view(cx, result, target->rank, target->sizes, NULL, result->offset, &result));
    WK_CHECK(wk_resize_out(cx, target, result->rank, result->sizes, NULL));
    WK_CHECK(wk_copy_into(cx, target, result));
    return wk_return(out, target);
}

WK_CREATE_OUT(zeros, "zeros.out", "SymInt[] size");
WK_CREATE_OUT(ones, "ones.out", "SymInt[] size");
WK_CREATE_OUT(full, "full.out", "SymInt[] size, Scalar fill_value");

WK_OP(empty,
      "aten::empty.memory_format(SymInt[] size, " WK_OPTIONS ", " WK_FORMAT_OPTION ") -> Tensor") {
    wk_memory_format format;
    WK_CHECK(wk_read_format(cx, arg[5], WK_ROW_MAJOR, &format));
    return make_sized(cx, site, arg, WICK_F32, format, out);
}

/* Also clears the gaps between elements, which as_strided can reach. */
static wick_status return_cleared(wick_value *out, wk_tensor *tensor) {
    if (tensor->storage->size) memset(tensor->storage->data, 0, tensor->storage->size);
    return wk_return(out, tensor);
}

static wick_status make_strided(wick_ctx *cx, const wick_value *arg, wick_dtype dtype,
                                wick_value *out) {
    wk_ints sizes, strides;
    wk_tensor *tensor;
    WK_CHECK(wk_read_layout(cx, arg[0], arg[1], &sizes, &strides));
    WK_CHECK(wk_read_options(cx, arg + 2, dtype, &dtype));
    WK_CHECK(wk_empty_strided(cx, dtype, sizes.count, sizes.items, strides.items, &tensor));
    return return_cleared(out, tensor);
}

WK_OP(empty_strided,
      "aten::empty_strided(SymInt[] size, SymInt[] stride, " WK_OPTIONS ") -> Tensor") {
    return make_strided(cx, arg, WICK_F32, out);
}

WK_OP(new_empty_strided, "aten::new_empty_strided(Tensor self, SymInt[] size, SymInt[] "
                         "stride, " WK_OPTIONS ") -> Tensor") {
    return make_strided(cx, arg + 1, wk_as_tensor(arg[0])->dtype, out);
}

WK_OP(empty_permuted,
      "aten::empty_permuted(SymInt[] size, int[] physical_layout, " WK_OPTIONS ") -> Tensor") {
    wk_ints sizes, outermost_first;
    wick_dtype dtype;
    uint64_t seen;
    WK_CHECK(wk_read_layout(cx, arg[0], arg[1], &sizes, &outermost_first));
    WK_CHECK(wk_read_options(cx, arg + 2, WICK_F32, &dtype));
    int rank = sizes.count, order[WK_MAX_RANK] = {0};
    WK_CHECK(wk_axis_set(cx, rank, outermost_first.items, rank, &seen));
    for (int i = 0; i < rank; i++) {
        order[i] = (int)outermost_first.items[rank - 1 - i];
        WK_REQUIRE(order[i] >= 0, WICK_EVALUE, "physical_layout has the negative dimension %d",
                   order[i]);
    }
    wk_tensor *tensor;
    WK_CHECK(wk_empty_in_order(cx, dtype, rank, sizes.items, order, &tensor));
    return return_cleared(out, tensor);
}

WK_OP(scalar_tensor, "aten::scalar_tensor(Scalar s, " WK_OPTIONS ") -> Tensor") {
    wick_dtype dtype;
    wk_tensor *tensor;
    WK_CHECK(wk_read_options(cx, arg + 1, WICK_F32, &dtype));
    WK_CHECK(wk_empty(cx, dtype, 0, NULL, &tensor));
    WK_CHECK(wk_fill_checked(cx, tensor, arg[0]));
    return wk_return(out, tensor);
}
