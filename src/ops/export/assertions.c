/* The assertions that torch.export puts in a graph, for what only shows as it runs. */
#include "ops/op.h"

static wick_status failed(wick_ctx *cx, const wk_site *site, const wick_value *arg) {
    const char *message = site->argument_count > 1 ? wk_as_string(arg[1])->bytes : "";
    return wk_errorf(cx, WICK_ERAISED, "%s", *message ? message : "an assertion failed");
}

WK_OP(assert_scalar, "aten::_assert_scalar(Scalar self, str assert_msg) -> ()") {
    return wk_to_double(arg[0]) != 0 ? WICK_OK : failed(cx, site, arg);
}

WK_OP(assert_async, "aten::_assert_async(Tensor self) -> ()") {
    wk_tensor *truth;
    wick_value holds;
    WK_CHECK(wk_dense(cx, wk_as_tensor(arg[0]), WICK_B8, &truth));
    WK_CHECK(wk_item(cx, truth, &holds));
    return holds.as.i ? WICK_OK : failed(cx, site, arg);
}

WK_OP_AS(assert_async_message, "aten::_assert_async.msg(Tensor self, str assert_msg) -> ()",
         op_assert_async);

enum { ANY_NUMBER, A_SIZE };

static wick_status constrain_range(WK_OP_PARAMETERS) {
    int64_t lowest = site->op->variant == A_SIZE ? 0 : INT64_MIN;
    int64_t least = wk_is_none(arg[1]) ? lowest : arg[1].as.i;
    int64_t most = wk_is_none(arg[2]) ? INT64_MAX : arg[2].as.i;
    WK_REQUIRE(arg[0].tag == WICK_INT, WICK_ETYPE, "expected an int, but got %s",
               wk_kind_name(arg[0]));
    int64_t value = arg[0].as.i;
    WK_REQUIRE(value >= least && value <= most, WICK_ERAISED,
               "a value that the model computed must be at %s %" PRId64 ", but is %" PRId64,
               value < least ? "least" : "most", value < least ? least : most, value);
    return WICK_OK;
}

#define RANGE "(Scalar size, *, int? min=None, int? max=None) -> ()"
WK_OP_AS(constrain_range, "aten::sym_constrain_range" RANGE, constrain_range);
WK_OP_AS(constrain_size, "aten::sym_constrain_range_for_size" RANGE, constrain_range,
         .variant = A_SIZE);

/* Strides depend on the kernels that ran, and every tensor is strided and on the CPU. */
WK_OP(assert_tensor_metadata,
      "aten::_assert_tensor_metadata(Tensor a, SymInt[]? size=None, SymInt[]? stride=None, "
      "ScalarType? dtype=None, *, Device? device=None, Layout? layout=None) -> ()") {
    const wk_tensor *tensor = wk_as_tensor(arg[0]);
    wk_ints sizes;
    wick_dtype dtype;
    WK_CHECK(wk_read_ints(cx, arg[1], &sizes));
    WK_CHECK(wk_read_dtype(cx, arg[3], tensor->dtype, &dtype));
    if (!wk_is_none(arg[1]))
        WK_CHECK(wk_expect_sizes(cx, tensor, "the tensor", sizes.count, sizes.items));
    return wk_expect_dtype(cx, tensor, "the tensor", dtype);
}
