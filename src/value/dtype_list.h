/* Every dtype. tools/select includes this too, so it needs nothing but wick.h. */
#ifndef WK_DTYPE_LIST_H
#define WK_DTYPE_LIST_H

#include "wick.h"

/* X(code, name in Python, name in c10::ScalarType, size, wk_category, whether it is signed) */
#define WK_EACH_DTYPE(X)                                                                           \
    X(WICK_U8, "uint8", "Byte", 1, WK_INTEGRAL, false)                                             \
    X(WICK_I8, "int8", "Char", 1, WK_INTEGRAL, true)                                               \
    X(WICK_I16, "int16", "Short", 2, WK_INTEGRAL, true)                                            \
    X(WICK_I32, "int32", "Int", 4, WK_INTEGRAL, true)                                              \
    X(WICK_I64, "int64", "Long", 8, WK_INTEGRAL, true)                                             \
    X(WICK_F16, "float16", "Half", 2, WK_FLOATING, true)                                           \
    X(WICK_F32, "float32", "Float", 4, WK_FLOATING, true)                                          \
    X(WICK_F64, "float64", "Double", 8, WK_FLOATING, true)                                         \
    X(WICK_C32, "complex32", "ComplexHalf", 4, WK_COMPLEX, true)                                   \
    X(WICK_C64, "complex64", "ComplexFloat", 8, WK_COMPLEX, true)                                  \
    X(WICK_C128, "complex128", "ComplexDouble", 16, WK_COMPLEX, true)                              \
    X(WICK_B8, "bool", "Bool", 1, WK_BOOLEAN, false)                                               \
    X(WICK_QI8, "qint8", "QInt8", 1, WK_QUANTIZED, true)                                           \
    X(WICK_QU8, "quint8", "QUInt8", 1, WK_QUANTIZED, false)                                        \
    X(WICK_QI32, "qint32", "QInt32", 4, WK_QUANTIZED, true)                                        \
    X(WICK_BF16, "bfloat16", "BFloat16", 2, WK_FLOATING, true)                                     \
    X(WICK_F8_E5M2, "float8_e5m2", "Float8_e5m2", 1, WK_FLOATING, true)                            \
    X(WICK_F8_E4M3FN, "float8_e4m3fn", "Float8_e4m3fn", 1, WK_FLOATING, true)                      \
    X(WICK_F8_E5M2FNUZ, "float8_e5m2fnuz", "Float8_e5m2fnuz", 1, WK_FLOATING, true)                \
    X(WICK_F8_E4M3FNUZ, "float8_e4m3fnuz", "Float8_e4m3fnuz", 1, WK_FLOATING, true)                \
    X(WICK_U16, "uint16", "UInt16", 2, WK_INTEGRAL, false)                                         \
    X(WICK_U32, "uint32", "UInt32", 4, WK_INTEGRAL, false)                                         \
    X(WICK_U64, "uint64", "UInt64", 8, WK_INTEGRAL, false)

#endif
