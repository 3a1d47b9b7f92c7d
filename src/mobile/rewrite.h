/* Rewrites flat functions an instruction at a time. It corrects the jumps, and leaves in the tables
 * of operators and types only what is used, since a runtime resolves all of both when it loads. */
#ifndef WK_REWRITE_H
#define WK_REWRITE_H

#include "mobile/assembler.h"
#include "mobile/calls.h"

/* Puts what replaces instruction `at`, which is no jump. It may make temporaries. */
typedef wick_status wk_rewriter(wk_assembler *code, const wk_analysis *old, size_t at);

/* Applies to every function of the model. Afterwards each known operator has its true count. */
wick_status wk_rewrite(wk_port *port, wk_rewriter *rewrite);
/* The wk_rewriter that changes nothing. */
wick_status wk_keep(wk_assembler *code, const wk_analysis *old, size_t at);

/* Puts a plain call with exactly `positional` arguments before its outs, by dropping the last ones
 * or pushing defaults. If some argument has no default, the call stays as it is. */
wick_status wk_put_call_with(wk_assembler *code, const wk_call *call, size_t positional);

/* Replaces a call that the release lacks by older operators that do the same (equivalents.c). */
wk_rewriter wk_use_equivalents;

#endif
