/* Python's arithmetic on sizes and other numbers, as the operators of TorchScript. */
#ifndef WK_EXPORT_ARITHMETIC_H
#define WK_EXPORT_ARITHMETIC_H

#include "ir/builder.h"

/* `function` is a Python name such as "_operator.add", "torch.sym_max" or "floordiv". `*out` is
 * NULL if wick knows no such function of that many operands. */
wick_status wk_emit_arithmetic(wk_builder *builder, const char *function, wk_vars operands,
                               wk_var **out);
/* Converts a bool, an int or a float to another of those, or a tensor to a bool. Any other
 * variable stays as it is. */
wick_status wk_emit_conversion(wk_builder *builder, wk_var *number, wk_type_kind to, wk_var **out);

static inline wick_status wk_emit_int(wk_builder *builder, int64_t number, wk_var **out) {
    return wk_emit_constant(builder, wk_int(number), NULL, out);
}

#endif
