/* From what a caller passes to what a method declares, by the rules of PyTorch's Python binding. */
#ifndef WK_ARGUMENTS_H
#define WK_ARGUMENTS_H

#include "vm/vm.h"

/* `*out` is `value` or a temporary. An int becomes a float, a tuple a list, a string a device and
 * so on; lists and dicts are copied, so the callee doesn't change the caller's. The message says
 * what was expected and what came. */
wick_status wk_coerce(wick_ctx *cx, const wk_instance *instance, const wk_type *type,
                      wick_value value, wick_value *out);

/* Fills `bound`, which has a place for each of the method's arguments, with borrowed values and
 * temporaries: self, then those given, then defaults. `names` may be NULL. */
wick_status wk_bind_arguments(wick_ctx *cx, const wk_instance *instance, const wk_function *method,
                              wick_value self, size_t count, const wick_value *arguments,
                              const char *const *names, wick_value *bound);

/* "forward(x: Tensor, rate: int = 16000) -> Tensor" */
void wk_text_signature(wick_ctx *cx, wk_text *text, const wk_instance *instance,
                       const wk_function *method);

#endif
