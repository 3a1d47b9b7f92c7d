/* Questions about a tensor. */
#include "ops/tensor/support.h"

enum { STRIDED_LAYOUT = 0 };

typedef enum property {
    RANK,
    NUMEL,
    OFFSET,
    ITEM_SIZE,
    BYTE_COUNT,
    DTYPE,
    LAYOUT,
    DEVICE,
    DEVICE_INDEX,
    IS_FLOATING,
    IS_COMPLEX,
    IS_QUANTIZED,
    IS_SIGNED,
    IS_CONTIGUOUS,
    REQUIRES_GRAD,
    ALWAYS,
    NEVER,
    ABSENT
} property;

static wick_value property_of(const wk_tensor *self, property which) {
    switch (which) {
    case RANK: return wk_int(self->rank);
    case NUMEL: return wk_int(self->numel);
    case OFFSET: return wk_int(self->offset);
    case ITEM_SIZE: return wk_int((int64_t)wk_dtype_size(self->dtype));
    case BYTE_COUNT: return wk_int((int64_t)((uint64_t)self->numel * wk_dtype_size(self->dtype)));
    case DTYPE: return wk_int(self->dtype);
    case LAYOUT: return wk_int(STRIDED_LAYOUT);
    case DEVICE: return wk_cpu_device();
    case DEVICE_INDEX: return wk_int(-1);
    case IS_FLOATING: return wk_bool(wk_dtype_is_floating(self->dtype));
    case IS_COMPLEX: return wk_bool(wk_dtype_is_complex(self->dtype));
    case IS_QUANTIZED: return wk_bool(wk_dtype_category(self->dtype) == WK_QUANTIZED);
    case IS_SIGNED: return wk_bool(wk_dtypes[self->dtype].is_signed);
    case IS_CONTIGUOUS: return wk_bool(wk_is_contiguous(self));
    case REQUIRES_GRAD: return wk_bool(self->cell.flags & WK_REQUIRES_GRAD);
    case ALWAYS: return wk_bool(true);
    case NEVER: return wk_bool(false);
    case ABSENT: break;
    }
    return wk_none();
}

static wick_status read_property(WK_OP_PARAMETERS) {
    *out = property_of(wk_as_tensor(arg[0]), site->op->variant);
    return WICK_OK;
}

#define METHOD(name, type, which)                                                                  \
    WK_OP_AS(tensor_##name, "aten::" #name "(Tensor self) -> " type, read_property,                \
             .variant = (which))
#define ATTRIBUTE(name, type, which)                                                               \
    WK_OP_AS(tensor_##name, "prim::" #name "(Tensor a) -> " type, read_property, .variant = (which))

METHOD(dim, "int", RANK);
METHOD(numel, "int", NUMEL);
METHOD(sym_numel, "SymInt", NUMEL);
METHOD(storage_offset, "int", OFFSET);
METHOD(sym_storage_offset, "SymInt", OFFSET);
METHOD(element_size, "int", ITEM_SIZE);
METHOD(get_device, "int", DEVICE_INDEX);
METHOD(is_floating_point, "bool", IS_FLOATING);
METHOD(is_complex, "bool", IS_COMPLEX);
METHOD(is_signed, "bool", IS_SIGNED);
METHOD(is_contiguous, "bool", IS_CONTIGUOUS);
METHOD(is_conj, "bool", NEVER);
METHOD(is_neg, "bool", NEVER);
METHOD(is_inference, "bool", NEVER);
METHOD(is_leaf, "bool", ALWAYS);
ATTRIBUTE(device, "Device", DEVICE);
ATTRIBUTE(dtype, "int", DTYPE);
ATTRIBUTE(layout, "Layout", LAYOUT);
ATTRIBUTE(itemsize, "int", ITEM_SIZE);
ATTRIBUTE(nbytes, "int", BYTE_COUNT);
ATTRIBUTE(name, "str?", ABSENT);
ATTRIBUTE(grad, "Tensor?", ABSENT);
ATTRIBUTE(requires_grad, "bool", REQUIRES_GRAD);
ATTRIBUTE(is_quantized, "bool", IS_QUANTIZED);
ATTRIBUTE(is_cpu, "bool", ALWAYS);
ATTRIBUTE(is_cuda, "bool", NEVER);
ATTRIBUTE(is_ipu, "bool", NEVER);
ATTRIBUTE(is_maia, "bool", NEVER);
ATTRIBUTE(is_meta, "bool", NEVER);
ATTRIBUTE(is_mkldnn, "bool", NEVER);
ATTRIBUTE(is_mps, "bool", NEVER);
ATTRIBUTE(is_mtia, "bool", NEVER);
ATTRIBUTE(is_nested, "bool", NEVER);
ATTRIBUTE(is_sparse, "bool", NEVER);
ATTRIBUTE(is_sparse_csr, "bool", NEVER);
ATTRIBUTE(is_vulkan, "bool", NEVER);
ATTRIBUTE(is_xla, "bool", NEVER);
ATTRIBUTE(is_xpu, "bool", NEVER);
WK_OP_AS(tensor_is_pinned, "aten::is_pinned(Tensor self, Device? device=None) -> bool",
         read_property, .variant = NEVER);

WK_OP(size_int, "aten::size.int(Tensor self, int dim) -> int") {
    const wk_tensor *self = wk_as_tensor(arg[0]);
    int axis;
    WK_CHECK(wk_axis_of(cx, self, arg[1].as.i, &axis));
    return wk_return_value(out, wk_int(self->sizes[axis]));
}

WK_OP(size, "aten::size(Tensor self) -> int[]") {
    const wk_tensor *self = wk_as_tensor(arg[0]);
    return wk_int_list_new(cx, self->rank, self->sizes, out);
}

WK_OP(stride_int, "aten::stride.int(Tensor self, int dim) -> int") {
    const wk_tensor *self = wk_as_tensor(arg[0]);
    int axis;
    WK_CHECK(wk_axis_of(cx, self, arg[1].as.i, &axis));
    return wk_return_value(out, wk_int(self->strides[axis]));
}

WK_OP(stride, "aten::stride(Tensor self) -> int[]") {
    const wk_tensor *self = wk_as_tensor(arg[0]);
    return wk_int_list_new(cx, self->rank, self->strides, out);
}

WK_OP_AS(sym_size_int, "aten::sym_size.int(Tensor self, int dim) -> SymInt", op_size_int);
WK_OP_AS(sym_size, "aten::sym_size(Tensor self) -> SymInt[]", op_size);
WK_OP_AS(tensor_shape, "prim::shape(Tensor self) -> int[]", op_size);
WK_OP_AS(sym_stride_int, "aten::sym_stride.int(Tensor self, int dim) -> SymInt", op_stride_int);
WK_OP_AS(sym_stride, "aten::sym_stride(Tensor self) -> SymInt[]", op_stride);

WK_OP(len_tensor, "aten::len.Tensor(Tensor t) -> int") {
    const wk_tensor *self = wk_as_tensor(arg[0]);
    WK_REQUIRE(self->rank > 0, WICK_ETYPE, "a tensor with no dimensions has no len()");
    return wk_return_value(out, wk_int(self->sizes[0]));
}

WK_OP(shape_as_tensor, "aten::_shape_as_tensor(Tensor self) -> Tensor") {
    const wk_tensor *self = wk_as_tensor(arg[0]);
    wk_tensor *shape;
    WK_CHECK(wk_empty(cx, WICK_I64, 1, (int64_t[]){self->rank}, &shape));
    int64_t *sizes = wk_data(shape);
    for (int axis = 0; axis < self->rank; axis++) sizes[axis] = self->sizes[axis];
    return wk_return(out, shape);
}

WK_OP(is_contiguous_format,
      "aten::is_contiguous.memory_format(Tensor self, MemoryFormat memory_format) -> bool") {
    wk_memory_format format;
    WK_CHECK(wk_read_format(cx, arg[1], WK_ROW_MAJOR, &format));
    return wk_return_value(out, wk_bool(wk_is_in_format(wk_as_tensor(arg[0]), format)));
}

WK_OP_AS(sym_is_contiguous,
         "aten::sym_is_contiguous(Tensor self, MemoryFormat memory_format=0) -> SymBool",
         op_is_contiguous_format);

WK_OP(is_same_size, "aten::is_same_size(Tensor self, Tensor other) -> bool") {
    return wk_return_value(out, wk_bool(wk_same_sizes(wk_as_tensor(arg[0]), wk_as_tensor(arg[1]))));
}

WK_OP(is_set_to, "aten::is_set_to(Tensor self, Tensor tensor) -> bool") {
    const wk_tensor *a = wk_as_tensor(arg[0]), *b = wk_as_tensor(arg[1]);
    bool same = a->storage == b->storage && a->offset == b->offset && wk_same_sizes(a, b);
    for (int axis = 0; same && axis < a->rank; axis++) same = a->strides[axis] == b->strides[axis];
    return wk_return_value(out, wk_bool(same));
}

WK_OP(item, "aten::item(Tensor self) -> Scalar") { return wk_item(cx, wk_as_tensor(arg[0]), out); }

WK_OP(local_scalar_dense, "aten::_local_scalar_dense(Tensor self) -> Scalar") {
    const wk_tensor *self = wk_as_tensor(arg[0]);
    return self->numel ? wk_element_load(cx, wk_data(self), self->dtype, out)
                       : wk_item(cx, self, out);
}

WK_OP(is_nonzero, "aten::is_nonzero(Tensor self) -> bool") {
    const wk_tensor *self = wk_as_tensor(arg[0]);
    WK_REQUIRE(self->numel == 1, WICK_ESHAPE,
               "the truth of a tensor with %" PRId64 " elements is ambiguous", self->numel);
    unsigned char truth;
    wk_convert(&truth, WICK_B8, 1, wk_data(self), self->dtype, 0, 1);
    return wk_return_value(out, wk_bool(truth));
}

WK_OP(requires_grad_,
      "aten::requires_grad_(Tensor(a!) self, bool requires_grad=True) -> Tensor(a!)") {
    wk_tensor *self = wk_as_tensor(arg[0]);
    WK_REQUIRE(!arg[1].as.i || wk_dtype_is_floating(self->dtype) ||
                   wk_dtype_is_complex(self->dtype),
               WICK_ETYPE, "%s tensors can't require gradients", wk_dtype_name(self->dtype));
    self->cell.flags &= ~WK_REQUIRES_GRAD;
    if (arg[1].as.i) self->cell.flags |= WK_REQUIRES_GRAD;
    return wk_return(out, self);
}

WK_OP(result_type, "aten::result_type.Tensor(Tensor tensor, Tensor other) -> ScalarType") {
    wick_dtype dtype;
    WK_CHECK(wk_result_type(cx, 2, arg, &dtype));
    return wk_return_value(out, wk_int(dtype));
}

WK_OP_AS(result_type_scalar, "aten::result_type.Scalar(Tensor tensor, Scalar other) -> ScalarType",
         op_result_type);
WK_OP_AS(result_type_scalar_tensor,
         "aten::result_type.Scalar_Tensor(Scalar scalar, Tensor tensor) -> ScalarType",
         op_result_type);
WK_OP_AS(result_type_scalars,
         "aten::result_type.Scalar_Scalar(Scalar scalar1, Scalar scalar2) -> ScalarType",
         op_result_type);

WK_OP(promote_types, "aten::promote_types(ScalarType type1, ScalarType type2) -> ScalarType") {
    wick_dtype a, b, promoted;
    WK_CHECK(wk_dtype_from_code(cx, arg[0].as.i, &a));
    WK_CHECK(wk_dtype_from_code(cx, arg[1].as.i, &b));
    WK_CHECK(wk_promote(cx, a, b, &promoted));
    return wk_return_value(out, wk_int(promoted));
}

WK_OP(can_cast, "aten::can_cast(ScalarType from_, ScalarType to) -> bool") {
    wick_dtype from, to;
    WK_CHECK(wk_dtype_from_code(cx, arg[0].as.i, &from));
    WK_CHECK(wk_dtype_from_code(cx, arg[1].as.i, &to));
    return wk_return_value(out, wk_bool(wk_can_cast(from, to)));
}
