#include "format/pickle_codes.h"

#include "format/bytes.h"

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

/* `words` are each followed by a space. */
static bool is_one_of(const char *word, const char *words) {
    for (size_t length = strlen(word); *words; words = strchr(words, ' ') + 1)
        if (strncmp(words, word, length) == 0 && words[length] == ' ' && !strchr(word, ' '))
            return true;
    return false;
}

bool wk_global_is_plain_data(const char *name) {
    static const char builtins[] = "bytearray bytes complex frozenset set ";
    static const struct {
        const char *module, *names;
    } plain[] = {
        {"builtins.", builtins},
        {"__builtin__.", builtins},
        {"_codecs.", "encode "},
        {"collections.", "Counter OrderedDict "},
        {"torch.", "Size Tensor device per_tensor_affine per_channel_affine "
                   "per_channel_affine_float_qparams _tensor._rebuild_from_type_v2 "
                   "nn.parameter.Parameter serialization._get_layout storage.UntypedStorage "},
        {"torch._utils._rebuild_", "tensor tensor_v2 tensor_v3 qtensor parameter "
                                   "parameter_with_state sparse_tensor sparse_csr_tensor "},
        {"torch.jit._pickle.", "build_boollist build_doublelist build_intlist build_tensorlist "
                               "build_tensor_from_id restore_type_tag "},
    };
    for (size_t i = 0; i < WK_COUNT(plain); i++) {
        const char *rest = wk_after_prefix(name, plain[i].module);
        if (rest && is_one_of(rest, plain[i].names)) return true;
    }
    const char *rest = wk_after_prefix(name, "torch.");
    for (int dtype = 0; rest && dtype < WK_DTYPE_COUNT; dtype++) {
        if (wk_dtype_is_valid(dtype) && strcmp(rest, wk_dtype_name(dtype)) == 0) return true;
        if (wk_storage_class(dtype) && strcmp(name, wk_storage_class(dtype)) == 0) return true;
    }
    return false;
}
