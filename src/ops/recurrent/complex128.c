typedef double _Complex scalar;
#include "ops/recurrent/plain_arithmetic.h"

const wk_rnn_format wk_rnn_c128 = {WICK_C128, multiply, apply_gates};
