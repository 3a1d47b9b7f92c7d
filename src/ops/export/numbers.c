/* An exported graph may give an operator a number where it takes a tensor. */
#include "ops/op.h"

/* The result promotes as the number would. */
WK_OP(export_wrap_number, "wick::wrap_number(Scalar number) -> Tensor") {
    wk_tensor *tensor;
    WK_CHECK(wk_operand(cx, arg[0], &tensor));
    return wk_return(out, tensor);
}
