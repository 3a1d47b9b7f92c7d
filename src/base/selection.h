/* What the sources tell a selective build, and what it says about the parts that it left out.
 *
 * tools/select reads the sources with WK_SCANNING, keeps the code that the API and the chosen
 * operators mention, and keeps the operators that an importer names. See docs/selective-builds.md.
 */
#ifndef WK_BASE_SELECTION_H
#define WK_BASE_SELECTION_H

#include "base/status.h"

/* Code that only some dtypes need: INTEGERS (with bool), FLOAT64, COMPLEX, FLOAT64_OR_COMPLEX or
 * QUANTIZED. PLANES is for a faster way that no operator with "1d" in its name takes.
 * FOR_OTHERS is for the step of a fused operator that only comes from an operator with that code.
 *
 * WK_IF_KEPT is the function, or NULL if no operator that reaches it keeps one of those dtypes.
 * WK_CALL_IF_KEPT calls it, or fails; the dtype must be that of one of the operator's arguments. */
#if defined(WK_SCANNING)
#define WK_CALL_IF_KEPT(dtypes, function, ...) WK_IF_KEPT(dtypes, function)(__VA_ARGS__)
#elif defined(WK_HAS_CLOSED_GATES)
#define WK_IF_KEPT(dtypes, function) (WK_KEEPS_##function ? function : NULL)
#define WK_CALL_IF_KEPT(dtypes, function, cx, ...)                                                 \
    (WK_KEEPS_##function ? function(cx, __VA_ARGS__) : wk_dtype_left_out(cx, #dtypes))
#else
#define WK_IF_KEPT(dtypes, function) function
#define WK_CALL_IF_KEPT(dtypes, function, ...) function(__VA_ARGS__)
#endif

/* At the top level of a pass: a build with any overload of `from` gets the overload `to`. Without
 * this, an operator that a pass looks up is in every build. */
#ifndef WK_SCANNING
#define WK_TURNS_INTO(from, to) _Static_assert(1, from to)
#endif

/* For each entry of wk_op_table, the dtypes that it refuses, as bits. NULL in a full build. */
extern const uint32_t *const wk_op_refused_dtypes;

#define WK_TRACE_AGAIN                                                                             \
    "Trace again with a full build, as in `wick trace MODEL --calls CALLS.pt -o "                  \
    "ops.yaml`, and rebuild with -DWICK_SELECT=ops.yaml"

/* The way out, for operators that the build lacks. */
static inline const char *wk_advice_on_operators(void) {
    return wk_op_refused_dtypes
               ? "This is a selective build. " WK_TRACE_AGAIN
               : "Save the model without what is missing, or use a build that has it";
}

/* Both always fail. A feature has the name of its file in src/without/, and `work` completes "this
 * build can't ...". */
wick_status wk_dtype_left_out(wick_ctx *cx, const char *dtype);
wick_status wk_feature_left_out(wick_ctx *cx, const char *feature, const char *work);

#endif
