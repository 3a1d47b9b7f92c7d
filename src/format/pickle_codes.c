#include "format/pickle_codes.h"

const char *wk_storage_class(wick_dtype dtype) {
    static const char *const classes[WK_DTYPE_COUNT] = {
        [WICK_U8] = "torch.ByteStorage",          [WICK_I8] = "torch.CharStorage",
        [WICK_I16] = "torch.ShortStorage",        [WICK_I32] = "torch.IntStorage",
        [WICK_I64] = "torch.LongStorage",         [WICK_F16] = "torch.HalfStorage",
        [WICK_F32] = "torch.FloatStorage",        [WICK_F64] = "torch.DoubleStorage",
        [WICK_C64] = "torch.ComplexFloatStorage", [WICK_C128] = "torch.ComplexDoubleStorage",
        [WICK_B8] = "torch.BoolStorage",          [WICK_QI8] = "torch.QInt8Storage",
        [WICK_QU8] = "torch.QUInt8Storage",       [WICK_QI32] = "torch.QInt32Storage",
        [WICK_BF16] = "torch.BFloat16Storage",
    };
    return classes[dtype];
}

const wk_list_builder wk_list_builders[WK_LIST_BUILDERS] = {
    {"torch.jit._pickle.build_intlist", "List[int]"},
    {"torch.jit._pickle.build_doublelist", "List[float]"},
    {"torch.jit._pickle.build_boollist", "List[bool]"},
    {"torch.jit._pickle.build_tensorlist", "List[Tensor]"},
};
