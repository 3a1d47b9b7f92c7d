typedef double scalar;
#include "ops/recurrent/plain_arithmetic.h"

const wk_rnn_format wk_rnn_f64 = {WICK_F64, multiply, apply_gates};
