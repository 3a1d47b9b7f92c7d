/* From a mobile file, or a flat model, to a file for an older runtime. */
#ifndef WK_BACKPORT_H
#define WK_BACKPORT_H

#include "format/bytecode.h"
#include "mobile/release.h"

/* Reads every part. It fails, with the way out, for a file that is not mobile bytecode. */
wick_status wk_read_mobile_file(wick_ctx *cx, wk_source *source, wk_bytecode *model);

/* To a lower version, for the oldest release that reads it. What that lacks is a warning,
 * unless the version has no way to record it. */
wick_status wk_backport_to_version(wick_ctx *cx, wk_bytecode *model, int64_t version);
/* To the version that suits a release. What that lacks is a failure. */
wick_status wk_backport_to_release(wick_ctx *cx, wk_bytecode *model, wk_pytorch release);
/* Adds to `reasons` (see port.h) why the release can't run the model as it is. */
wick_status wk_check_for_release(wick_ctx *cx, wk_bytecode *model, wk_pytorch release,
                                 wick_value reasons);

/* Both read what they wrote, and fail unless it is whole and of the model's version. */
wick_status wk_write_mobile_file(wick_ctx *cx, wk_bytecode *model, const char *path);
wick_status wk_write_mobile_bytes(wick_ctx *cx, wk_bytecode *model, wick_value *out);

#endif
