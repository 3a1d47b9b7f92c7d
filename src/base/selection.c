#include "base/selection.h"

wick_status wk_dtype_left_out(wick_ctx *cx, const char *dtype) {
    return wk_errorf(cx, WICK_EUNSUPPORTED,
                     "this selective build of wick left out the dtype %s for this "
                     "operator. " WK_TRACE_AGAIN,
                     dtype);
}

wick_status wk_feature_left_out(wick_ctx *cx, const char *feature, const char *work) {
    return wk_errorf(cx, WICK_EUNSUPPORTED,
                     "this selective build of wick can't %s: it left out the build feature '%s'. "
                     "List that under build_features in ops.yaml, as a full build's `wick trace "
                     "MODEL -o ops.yaml` does for those that a model needs, and rebuild with "
                     "-DWICK_SELECT=ops.yaml",
                     work, feature);
}
