/* Recurrent arithmetic in float64, in plain C: it is for checking models, more than running them.
 */
#ifndef WK_OPS_RECURRENT_FLOAT64_H
#define WK_OPS_RECURRENT_FLOAT64_H

#include <math.h>

#include "ops/recurrent/rnn.h"

/* `packed` is the row-major weight, and `bias` is doubles or NULL. */
extern const wk_rnn_format wk_rnn_f64;

wk_gates_fn wk_gates_f64;

static inline double wk_logistic(double x) { return 1 / (1 + exp(-x)); }

#endif
