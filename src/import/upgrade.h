/* Upgraders: a file keeps the meaning that its operators had when it was saved. The file-format
 * version says which meaning that is:
 *
 *     below 4      `div` truncates unless an operand, or `out`, is floating
 *     below 5      `full` without a dtype gives float32, whatever the fill
 *     below 8, 9   the `steps` of `linspace` and `logspace` may be None or left out, meaning 100 */
#ifndef WK_UPGRADE_H
#define WK_UPGRADE_H

#include "ir/builder.h"

/* The newest file-format version whose operators wick knows. */
enum { WK_NEWEST_FILE_VERSION = 10 };

/* Refuses, with the way out, a later one. */
wick_status wk_check_file_version(wick_ctx *cx, int64_t file_version);

/* Whether the overload meant something else in a file of that version. */
bool wk_is_upgraded(int64_t file_version, const char *full_name);

/* The schema that a call in a file of that version must match. It is `schema` itself, unless the
 * operator took other arguments then; such a copy lives in the builder's arena. */
wick_status wk_schema_as_saved(wk_builder *builder, int64_t file_version, const wk_schema *schema,
                               const wk_schema **out);

/* As wk_emit_op, for a schema of this build or of wk_schema_as_saved. The outputs of `*out` are the
 * call's results, but the node may be one of another overload, and follow further nodes. */
wick_status wk_emit_as_saved(wk_builder *builder, int64_t file_version, const wk_schema *schema,
                             size_t input_count, wk_var *const *inputs, wk_node **out);

#endif
