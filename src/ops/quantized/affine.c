/* Making quantized tensors, reading their parameters, and turning them back into floats. */
#include "ops/quantized/affine.h"

#include <math.h>

typedef struct integer_type {
    wick_dtype quantized, plain;
    int32_t least, greatest;
} integer_type;

static const integer_type integer_types[] = {{WICK_QI8, WICK_I8, INT8_MIN, INT8_MAX},
                                             {WICK_QU8, WICK_U8, 0, UINT8_MAX},
                                             {WICK_QI32, WICK_I32, INT32_MIN, INT32_MAX}};

/* By either of its dtypes; NULL if there is none. */
static const integer_type *integer_type_of(int64_t dtype) {
    for (size_t i = 0; i < WK_COUNT(integer_types); i++)
        if (integer_types[i].quantized == dtype || integer_types[i].plain == dtype)
            return &integer_types[i];
    return NULL;
}

static wick_status read_quantized_dtype(wick_ctx *cx, wick_value code, const integer_type **out) {
    *out = integer_type_of(code.as.i);
    WK_REQUIRE(*out && (*out)->quantized == code.as.i, WICK_ETYPE,
               "the dtype must be qint8, quint8 or qint32, not %s",
               wk_dtype_is_valid(code.as.i) ? wk_dtype_name((wick_dtype)code.as.i) : "another");
    return WICK_OK;
}

static wick_status expect_quantized(wick_ctx *cx, const wk_tensor *tensor) {
    WK_REQUIRE(wk_dtype_category(tensor->dtype) == WK_QUANTIZED && !wk_is_none(tensor->quantizer),
               WICK_ETYPE, "expected a quantized tensor with a scale, not a plain %s one",
               wk_dtype_name(tensor->dtype));
    return WICK_OK;
}

wick_status wk_read_any_channels(wick_ctx *cx, const wk_tensor *tensor, wick_value quantizer,
                                 wk_channels *out) {
    const wick_value *items = wk_items(quantizer);
    const wick_value *scale = &items[WK_QUANTIZER_SCALE], *zero = &items[WK_QUANTIZER_ZERO_POINT];
    if (wk_count(quantizer) <= WK_QUANTIZER_AXIS) {
        *out = (wk_channels){&scale->as.f, &zero->as.i, 1, -1};
        return WICK_OK;
    }
    int64_t axis = items[WK_QUANTIZER_AXIS].as.i;
    WK_REQUIRE(axis >= 0 && axis < tensor->rank, WICK_EVALUE,
               "the channel axis is %" PRId64 ", but the tensor has %d dimensions", axis,
               tensor->rank);
    wk_tensor *scales = wk_as_tensor(*scale), *zero_points = wk_as_tensor(*zero);
    WK_CHECK(wk_expect_sizes(cx, scales, "scales", 1, &tensor->sizes[axis]));
    WK_CHECK(wk_expect_sizes(cx, zero_points, "zero_points", 1, &tensor->sizes[axis]));
    bool are_whole = wk_dtype_is_integral(zero_points->dtype);
    WK_CHECK(wk_dense(cx, scales, WICK_F64, &scales));
    WK_CHECK(wk_dense(cx, zero_points, are_whole ? WICK_I64 : WICK_F32, &zero_points));
    *out = (wk_channels){wk_data(scales), are_whole ? wk_data(zero_points) : NULL, scales->numel,
                         (int)axis, are_whole ? NULL : wk_data(zero_points)};
    return WICK_OK;
}

wick_status wk_read_channels(wick_ctx *cx, const wk_tensor *tensor, wick_value quantizer,
                             wk_channels *out) {
    WK_REQUIRE(!wk_has_fractional_zeros(quantizer), WICK_EUNSUPPORTED,
               "zero points must be integers here; only embeddings take floats");
    return wk_read_any_channels(cx, tensor, quantizer, out);
}

static double zero_point_of(const wk_channels *channels, int64_t channel) {
    return channels->fractions ? channels->fractions[channel]
                               : (double)channels->zero_points[channel];
}

/* How many elements in a row-major tensor follow each other in one channel. */
static int64_t run_length(const wk_tensor *tensor, const wk_channels *channels) {
    int64_t length = 1;
    for (int axis = channels->axis + 1; axis < tensor->rank; axis++) length *= tensor->sizes[axis];
    return length;
}

static wick_status dense_floats(wick_ctx *cx, const wk_tensor *tensor, wk_tensor **out) {
    WK_CHECK(wk_expect_dtype(cx, tensor, "the tensor to quantize", WICK_F32));
    return wk_dense(cx, tensor, WICK_F32, out);
}

wick_status wk_fit_affine(wick_ctx *cx, const wk_tensor *tensor, int32_t least, int32_t greatest,
                          wk_affine *out) {
    wk_tensor *dense;
    WK_CHECK(dense_floats(cx, tensor, &dense));
    wk_range range = wk_range_int8[cx->isa](wk_data(dense), (size_t)dense->numel);
    WK_REQUIRE(!isnan(range.low), WICK_EVALUE, "no scale fits a tensor with a NaN or an infinity");
    *out = wk_choose_affine(range, least, greatest);
    return WICK_OK;
}

wick_status wk_quantized_integers(wick_ctx *cx, const wk_tensor *tensor,
                                  const wk_channels *channels, wick_dtype dtype, wk_tensor **out) {
    const integer_type *type = integer_type_of(dtype);
    for (int64_t i = 0; i < channels->count; i++)
        WK_REQUIRE(channels->fractions || (channels->zero_points[i] >= type->least &&
                                           channels->zero_points[i] <= type->greatest),
                   WICK_EVALUE, "the zero point %" PRId64 " is out of range for %s",
                   channels->zero_points[i], wk_dtype_name(type->quantized));
    wk_tensor *dense, *integers;
    WK_CHECK(dense_floats(cx, tensor, &dense));
    WK_CHECK(wk_empty(cx, WICK_I32, dense->rank, dense->sizes, &integers));
    const float *from = wk_data(dense);
    int32_t *to = wk_data(integers);
    for (int64_t at = 0, length = run_length(dense, channels); at < dense->numel; at += length) {
        int64_t channel = at / length % channels->count;
        float inverse = 1 / (float)channels->scales[channel];
        double zero = zero_point_of(channels, channel);
        for (int64_t i = at; i < at + length; i++) {
            double level = channels->fractions ? rintf(from[i] * inverse + (float)zero)
                                               : rintf(from[i] * inverse) + zero;
            to[i] = level < type->greatest ? (int32_t)WK_MAX(level, type->least) : type->greatest;
        }
    }
    return wk_dense(cx, integers, type->plain, out);
}

/* ---- Making ---- */

/* A temporary, with copies of any tensors. */
static wick_status new_quantizer(wick_ctx *cx, size_t count, const wick_value *items,
                                 wick_value *out) {
    WK_CHECK(wk_tuple_new(cx, count, items, out));
    WK_CHECK(wk_temporary(cx, *out));
    for (size_t i = 0; i < count; i++) {
        if (items[i].tag != WICK_TENSOR) continue;
        wk_tensor *copy = wk_as_tensor(items[i]);
        wick_dtype usual = i == WK_QUANTIZER_SCALE ? WICK_F64 : WICK_I64;
        WK_CHECK(wk_copy_as(cx, copy, wk_has_fractional_zeros(*out) ? WICK_F32 : usual, &copy));
        wk_assign(cx, &wk_items(*out)[i], wk_value_of(copy));
    }
    return WICK_OK;
}

/* `integers` is a new tensor, which becomes the result. */
static wick_status return_quantized(wk_tensor *integers, wick_value quantizer, wick_value *out) {
    integers->dtype = integer_type_of(integers->dtype)->quantized;
    integers->quantizer = wk_retain(quantizer);
    return wk_return(out, integers);
}

static wick_status quantize(wick_ctx *cx, wick_value tensor, size_t count,
                            const wick_value *parameters, wick_value dtype, wick_value *out) {
    const integer_type *type;
    wick_value quantizer;
    wk_channels channels;
    wk_tensor *integers;
    WK_CHECK(read_quantized_dtype(cx, dtype, &type));
    WK_CHECK(new_quantizer(cx, count, parameters, &quantizer));
    WK_CHECK(wk_read_any_channels(cx, wk_as_tensor(tensor), quantizer, &channels));
    WK_CHECK(wk_quantized_integers(cx, wk_as_tensor(tensor), &channels, type->plain, &integers));
    return return_quantized(integers, quantizer, out);
}

WK_OP(quantize_per_tensor, "aten::quantize_per_tensor(Tensor self, float scale, int zero_point, "
                           "ScalarType dtype) -> Tensor") {
    return quantize(cx, arg[0], 2, arg + 1, arg[3], out);
}

WK_OP(quantize_per_tensor_tensors,
      "aten::quantize_per_tensor.tensor_qparams(Tensor self, Tensor scale, Tensor zero_point, "
      "ScalarType dtype) -> Tensor") {
    wk_tensor *scale, *zero_point;
    wick_value parameters[2];
    WK_CHECK(wk_dense(cx, wk_as_tensor(arg[1]), WICK_F64, &scale));
    WK_CHECK(wk_dense(cx, wk_as_tensor(arg[2]), WICK_I64, &zero_point));
    WK_CHECK(wk_item(cx, scale, &parameters[WK_QUANTIZER_SCALE]));
    WK_CHECK(wk_item(cx, zero_point, &parameters[WK_QUANTIZER_ZERO_POINT]));
    return quantize(cx, arg[0], 2, parameters, arg[3], out);
}

WK_OP(quantize_per_channel, "aten::quantize_per_channel(Tensor self, Tensor scales, "
                            "Tensor zero_points, int axis, ScalarType dtype) -> Tensor") {
    return quantize(cx, arg[0], 3, arg + 1, arg[4], out);
}

WK_OP(quantize_dynamic, "aten::quantize_per_tensor_dynamic(Tensor self, ScalarType dtype, "
                        "bool reduce_range) -> Tensor") {
    if (arg[1].as.i == WICK_F16) {
        wk_tensor *halves;
        WK_CHECK(wk_copy_as(cx, wk_as_tensor(arg[0]), WICK_F16, &halves));
        return wk_return(out, halves);
    }
    const integer_type *type;
    wk_affine affine;
    int32_t divisor = arg[2].as.i ? 2 : 1;
    WK_CHECK(read_quantized_dtype(cx, arg[1], &type));
    WK_REQUIRE(type->plain != WICK_I32, WICK_ETYPE, "the dtype must be qint8, quint8 or float16");
    WK_CHECK(wk_fit_affine(cx, wk_as_tensor(arg[0]), type->least / divisor,
                           type->greatest / divisor, &affine));
    wick_value parameters[] = {wk_float(affine.scale), wk_int(affine.zero_point)};
    return quantize(cx, arg[0], 2, parameters, arg[1], out);
}

WK_OP(quantize_choose,
      "aten::_choose_qparams_per_tensor(Tensor self, bool reduce_range=False) -> (float, int)") {
    wk_affine affine;
    WK_REQUIRE(wk_as_tensor(arg[0])->numel > 0, WICK_ESHAPE, "an empty tensor has no range");
    WK_CHECK(wk_fit_affine(cx, wk_as_tensor(arg[0]), 0, arg[1].as.i ? 127 : 255, &affine));
    out[0] = wk_float(affine.scale);
    out[1] = wk_int(affine.zero_point);
    return WICK_OK;
}

static wick_status from_integers(WK_OP_PARAMETERS) {
    wk_tensor *integers = wk_as_tensor(arg[0]);
    const integer_type *type = integer_type_of(integers->dtype);
    if (!type || type->plain != integers->dtype) return wk_bad_dtype(cx, integers->dtype);
    wick_value quantizer;
    wk_channels channels;
    WK_CHECK(new_quantizer(cx, (size_t)site->op->variant, arg + 1, &quantizer));
    WK_CHECK(wk_read_any_channels(cx, integers, quantizer, &channels));
    WK_CHECK(wk_copy_as(cx, integers, integers->dtype, &integers));
    return return_quantized(integers, quantizer, out);
}
WK_OP_AS(quantized_from_integers,
         "aten::_make_per_tensor_quantized_tensor(Tensor self, float scale, int zero_point) -> "
         "Tensor",
         from_integers, .variant = 2);
WK_OP_AS(quantized_from_integer_channels,
         "aten::_make_per_channel_quantized_tensor(Tensor self, Tensor scale, Tensor zero_point, "
         "int axis) -> Tensor",
         from_integers, .variant = 3);

/* ---- Reading ---- */

static wick_status stored_integers(wick_ctx *cx, const wk_tensor *tensor, wick_dtype dtype,
                                   wk_tensor **out) {
    WK_CHECK(
        wk_view(cx, tensor, tensor->rank, tensor->sizes, tensor->strides, tensor->offset, out));
    (*out)->dtype = integer_type_of(tensor->dtype)->plain;
    wk_assign(cx, &(*out)->quantizer, wk_none());
    return wk_copy_as(cx, *out, dtype, out);
}

WK_OP(quantized_integers, "aten::int_repr(Tensor self) -> Tensor") {
    wk_tensor *tensor = wk_as_tensor(arg[0]);
    WK_CHECK(expect_quantized(cx, tensor));
    WK_CHECK(stored_integers(cx, tensor, integer_type_of(tensor->dtype)->plain, &tensor));
    return wk_return(out, tensor);
}

wick_status wk_dequantize(wick_ctx *cx, const wk_tensor *tensor, wk_tensor **out) {
    wk_tensor *result;
    wk_channels channels;
    WK_CHECK(expect_quantized(cx, tensor));
    WK_CHECK(wk_read_any_channels(cx, tensor, tensor->quantizer, &channels));
    WK_CHECK(stored_integers(cx, tensor, WICK_F32, &result));
    float *numbers = wk_data(result);
    for (int64_t at = 0, length = run_length(result, &channels); at < result->numel; at += length) {
        int64_t channel = at / length % channels.count;
        double scale = channels.axis < 0 ? (float)channels.scales[0] : channels.scales[channel];
        double zero = zero_point_of(&channels, channel);
        for (int64_t i = at; i < at + length; i++)
            numbers[i] = (float)((numbers[i] - zero) * scale);
    }
    *out = result;
    return WICK_OK;
}

static wick_status dequantize(WK_OP_PARAMETERS) {
    wk_tensor *tensor = wk_as_tensor(arg[0]), *result;
    WK_CHECK(wk_dtype_category(tensor->dtype) == WK_QUANTIZED
                 ? wk_dequantize(cx, tensor, &result)
                 : wk_dense(cx, tensor, WICK_F32, &result));
    return wk_return(out, result);
}
WK_OP_AS(dequantize_self, "aten::dequantize.self(Tensor(a) self) -> Tensor(a)", dequantize);
WK_OP_AS(dequantize_tensor, "aten::dequantize.tensor(Tensor(a) qtensor) -> Tensor(a)", dequantize);

/* Of the tensors among the items of a list or a tuple. The variant says that they must be
 * quantized. */
static wick_status dequantize_items(WK_OP_PARAMETERS) {
    WK_REQUIRE(arg[0].tag == WICK_LIST || arg[0].tag == WICK_TUPLE, WICK_ETYPE,
               "expected a list or a tuple, not %s", wk_kind_name(arg[0]));
    WK_CHECK(wk_seq_copy(cx, arg[0], out));
    for (size_t i = 0; i < wk_count(*out); i++) {
        if (wk_items(arg[0])[i].tag != WICK_TENSOR) continue;
        if (site->op->variant) WK_CHECK(expect_quantized(cx, wk_as_tensor(wk_items(arg[0])[i])));
        wk_assign(cx, &wk_items(*out)[i], wk_none());
        WK_CHECK(dequantize(cx, site, &wk_items(arg[0])[i], &wk_items(*out)[i]));
    }
    return WICK_OK;
}
WK_OP_AS(dequantize_tensors, "aten::dequantize.tensors(Tensor(a)[] tensors) -> Tensor(a)[]",
         dequantize_items, .variant = true);
WK_OP_AS(dequantize_list, "aten::dequantize.list(Tensor(a)[] qtensors) -> Tensor(a)[]",
         dequantize_items, .variant = true);
WK_OP_AS(dequantize_any, "aten::dequantize.any(Any tensors) -> Any", dequantize_items);

WK_OP(quantized_scheme, "aten::qscheme(Tensor self) -> QScheme") {
    enum { BY_TENSOR, BY_CHANNEL, BY_CHANNEL_IN_FLOATS = 4 }; /* PyTorch's numbers */
    const wk_tensor *self = wk_as_tensor(arg[0]);
    WK_CHECK(expect_quantized(cx, self));
    if (wk_has_fractional_zeros(self->quantizer))
        return wk_return_value(out, wk_int(BY_CHANNEL_IN_FLOATS));
    return wk_return_value(out, wk_int(wk_is_per_channel(self) ? BY_CHANNEL : BY_TENSOR));
}

enum { PER_CHANNEL = 4 }; /* added to an item of the quantizer */

static wick_status parameter_of(WK_OP_PARAMETERS) {
    const wk_tensor *tensor = wk_as_tensor(arg[0]);
    bool per_channel = site->op->variant & PER_CHANNEL;
    WK_CHECK(expect_quantized(cx, tensor));
    WK_REQUIRE(wk_is_per_channel(tensor) == per_channel, WICK_ETYPE,
               "the tensor must be quantized per %s, and is not",
               per_channel ? "channel" : "tensor");
    return wk_return_value(out, wk_items(tensor->quantizer)[site->op->variant & ~PER_CHANNEL]);
}

#define PARAMETER_OP(id, result, item)                                                             \
    WK_OP_AS(id, "aten::" #id "(Tensor self) -> " result, parameter_of, .variant = (item))
PARAMETER_OP(q_scale, "float", WK_QUANTIZER_SCALE);
PARAMETER_OP(q_zero_point, "int", WK_QUANTIZER_ZERO_POINT);
PARAMETER_OP(q_per_channel_scales, "Tensor(*)", PER_CHANNEL + WK_QUANTIZER_SCALE);
PARAMETER_OP(q_per_channel_zero_points, "Tensor(*)", PER_CHANNEL + WK_QUANTIZER_ZERO_POINT);
PARAMETER_OP(q_per_channel_axis, "int", PER_CHANNEL + WK_QUANTIZER_AXIS);
