/* Makes an operator pay for its work (base/budget.h) without its having to know.
 *
 * It is taken to go once through each tensor, string, list and dict that it is given, and through
 * the memory that it allocates. One that can take longer, as a product does, calls wk_spend for the
 * rest; wk_share_items does that for the layers. */
#ifndef WK_OPS_METER_H
#define WK_OPS_METER_H

#include "ops/op.h"

/* Runs the site's operator on admitted arguments. It also refuses a tensor that is expanded, or
 * empty, beyond what WICK_MAX_INFLATED and WICK_MAX_MEMORY would let it be if it were dense:
 * nothing else would bound one pass over that. */
wick_status wk_op_run_metered(wick_ctx *cx, wk_site *site, const wick_value *arg, wick_value *out);

#endif
