/* Casts and copies. Every tensor is on the CPU, so a device never matters. */
#include "ops/math/dtypes.h"
#include "ops/tensor/support.h"

static wick_status check_castable(wick_ctx *cx, wick_dtype from, wick_dtype to) {
    WK_REQUIRE(from == to || (wk_dtype_category(from) != WK_QUANTIZED &&
                              wk_dtype_category(to) != WK_QUANTIZED),
               WICK_ETYPE, "can't cast %s to %s; quantize or dequantize it", wk_dtype_name(from),
               wk_dtype_name(to));
    return WICK_OK;
}

static wick_status cast(wick_ctx *cx, wick_value tensor, wick_value dtype_code, bool copy,
                        wick_value format_code, wick_value *out) {
    const wk_tensor *self = wk_as_tensor(tensor);
    if (wk_int_or(dtype_code, self->dtype) == self->dtype && !copy && wk_is_none(format_code))
        return wk_return(out, self);
    wick_dtype dtype;
    wk_memory_format format;
    WK_CHECK(wk_read_dtype(cx, dtype_code, self->dtype, &dtype));
    WK_CHECK(wk_read_format(cx, format_code, WK_PRESERVE_FORMAT, &format));
    if (dtype == self->dtype && !copy &&
        (format == WK_PRESERVE_FORMAT || format == wk_suggested_format(self)))
        return wk_return(out, self);
    WK_CHECK(check_castable(cx, self->dtype, dtype));
    WK_RETURN_RESULT(wk_clone_tensor(cx, self, dtype, format, &result));
}

static wick_value dtype_of(wick_value tensor) { return wk_int(wk_as_tensor(tensor)->dtype); }

#define TO(overload, rest) "aten::to." overload "(Tensor(a) self, " rest ") -> Tensor(a)"
#define COPY_FLAGS "bool non_blocking=False, bool copy=False"

WK_OP(to_device,
      TO("device", "Device device, ScalarType dtype, " COPY_FLAGS ", " WK_FORMAT_OPTION)) {
    return cast(cx, arg[0], arg[2], arg[4].as.i, arg[5], out);
}

WK_OP(to_dtype, TO("dtype", "ScalarType dtype, " COPY_FLAGS ", " WK_FORMAT_OPTION)) {
    return cast(cx, arg[0], arg[1], arg[3].as.i, arg[4], out);
}

WK_OP(to_other, TO("other", "Tensor other, " COPY_FLAGS ", " WK_FORMAT_OPTION)) {
    return cast(cx, arg[0], dtype_of(arg[1]), arg[3].as.i, arg[4], out);
}

WK_OP(to_dtype_layout, TO("dtype_layout", WK_OPTIONS ", " COPY_FLAGS ", " WK_FORMAT_OPTION)) {
    WK_CHECK(wk_check_strided(cx, arg[2]));
    return cast(cx, arg[0], arg[1], arg[6].as.i, arg[7], out);
}

WK_OP(to_prim_device, TO("prim_Device", "Device? device, int? dtype=None, " COPY_FLAGS)) {
    return cast(cx, arg[0], arg[2], arg[4].as.i, wk_none(), out);
}

WK_OP(to_prim_dtype, TO("prim_dtype", "int? dtype=None, " COPY_FLAGS)) {
    return cast(cx, arg[0], arg[1], arg[3].as.i, wk_none(), out);
}

WK_OP(to_prim_other, TO("prim_other", COPY_FLAGS)) {
    return cast(cx, arg[0], wk_none(), arg[2].as.i, wk_none(), out);
}

WK_OP(to_copy, "aten::_to_copy(Tensor self, " WK_OPTIONS
               ", bool non_blocking=False, " WK_FORMAT_OPTION ") -> Tensor") {
    WK_CHECK(wk_check_strided(cx, arg[2]));
    return cast(cx, arg[0], arg[1], true, arg[6], out);
}

WK_OP(type_as, "aten::type_as(Tensor(a) self, Tensor other) -> Tensor(a)") {
    return cast(cx, arg[0], dtype_of(arg[1]), false, wk_none(), out);
}

WK_OP(as_tensor, "aten::as_tensor(Tensor(a) data, *, ScalarType? dtype=None, Device? device=None) "
                 "-> Tensor(a)") {
    return cast(cx, arg[0], arg[1], false, wk_none(), out);
}

static wick_status cast_to_variant(WK_OP_PARAMETERS) {
    return cast(cx, arg[0], wk_int(site->op->variant), false, wk_none(), out);
}

#define CAST(name, dtype)                                                                          \
    WK_OP_AS(cast_##name,                                                                          \
             "aten::_cast_" #name "(Tensor(a) self, bool non_blocking=False) -> Tensor(a)",        \
             cast_to_variant, .variant = (dtype))
CAST(Byte, WICK_U8);
CAST(Char, WICK_I8);
CAST(Short, WICK_I16);
CAST(Int, WICK_I32);
CAST(Long, WICK_I64);
CAST(Half, WICK_F16);
CAST(Float, WICK_F32);
CAST(Double, WICK_F64);

WK_OP(autocast_to_reduced_precision,
      "aten::_autocast_to_reduced_precision(Tensor(a) self, bool cuda_enabled, bool cpu_enabled, "
      "ScalarType cuda_dtype, ScalarType cpu_dtype) -> Tensor(a)") {
    bool applies = arg[2].as.i && wk_as_tensor(arg[0])->dtype == WICK_F32;
    return cast(cx, arg[0], applies ? arg[4] : wk_none(), false, wk_none(), out);
}

WK_OP(autocast_to_full_precision, "aten::_autocast_to_full_precision(Tensor(a) self, bool "
                                  "cuda_enabled, bool cpu_enabled) -> Tensor(a)") {
    wick_dtype dtype = wk_as_tensor(arg[0])->dtype;
    bool applies = arg[2].as.i && (dtype == WICK_F16 || dtype == WICK_BF16);
    return cast(cx, arg[0], wk_int(applies ? WICK_F32 : dtype), false, wk_none(), out);
}

WK_OP(cpu, "aten::cpu(Tensor(a) self) -> Tensor(a)") { return wk_return_value(out, arg[0]); }

WK_OP_AS(cuda, "aten::cuda(Tensor(a) self) -> Tensor(a)", op_cpu);
WK_OP_AS(pin_memory, "aten::pin_memory(Tensor(a) self, Device? device=None) -> Tensor(a)", op_cpu);
WK_OP_AS(lift, "aten::lift(Tensor(a) self) -> Tensor(a)", op_cpu);
WK_OP_AS(lift_fresh, "aten::lift_fresh(Tensor(a) self) -> Tensor(a)", op_cpu);
WK_OP_AS(lift_fresh_copy, "aten::lift_fresh_copy(Tensor self) -> Tensor", wk_view_copied,
         .data = &wk_op_lift_fresh);

WK_OP(detach_, "aten::detach_(Tensor(a!) self) -> Tensor(a!)") {
    wk_as_cell(arg[0])->flags &= ~WK_REQUIRES_GRAD;
    return wk_return_value(out, arg[0]);
}

WK_OP(contiguous,
      "aten::contiguous(Tensor(a) self, *, MemoryFormat memory_format=0) -> Tensor(a)") {
    const wk_tensor *self = wk_as_tensor(arg[0]);
    wk_memory_format format;
    WK_CHECK(wk_read_format(cx, arg[1], WK_ROW_MAJOR, &format));
    if (wk_is_in_format(self, format)) return wk_return(out, self);
    WK_REQUIRE(format != WK_PRESERVE_FORMAT, WICK_EVALUE,
               "a tensor can't become contiguous and also preserve its format");
    WK_RETURN_RESULT(wk_clone_tensor(cx, self, self->dtype, format, &result));
}

WK_OP(clone, "aten::clone(Tensor self, *, " WK_FORMAT_OPTION ") -> Tensor") {
    return cast(cx, arg[0], wk_none(), true, arg[1], out);
}

WK_UPDATE(copy_tensor, "copy", "", WK_PRESERVE_FORMAT, ", Tensor src, bool non_blocking=False") {
    wk_tensor *self = wk_as_tensor(arg[0]), *source;
    WK_CHECK(wk_operand(cx, arg[1], &source));
    if (arg[1].tag != WICK_TENSOR) WK_CHECK(wk_check_number_fits(cx, arg[1], self->dtype));
    WK_CHECK(check_castable(cx, source->dtype, self->dtype));
    WK_CHECK(wk_check_distinct_elements(cx, self));
    WK_CHECK(wk_copy_into(cx, self, source));
    wk_assign(cx, &self->quantizer, source->quantizer);
    return wk_return(out, self);
}

#define COPY_FROM(type)                                                                            \
    WK_OP_AS(copy_from_##type,                                                                     \
             "aten::copy_." #type "(Tensor(a!) self, " #type " other) -> Tensor(a!)",              \
             op_copy_tensor_)
COPY_FROM(Tensor);
COPY_FROM(int);
COPY_FROM(float);
