/* A graph's signature: where each of its inputs comes from, and what each output is for. */
#ifndef WK_EXPORT_SIGNATURE_H
#define WK_EXPORT_SIGNATURE_H

#include "import/export/archive.h"
#include "import/export/call.h"
#include "import/export/modules.h"
#include "passes/unlift.h"

/* All of it lives in the module tree's arena. */
typedef struct wk_signature {
    size_t input_count, output_count, leaf_count;
    wk_lifted_input *inputs;
    const wk_type **input_types;
    wk_lifted_output *outputs;
    wk_leaf *leaves; /* the inputs that the caller gives */
} wk_signature;

/* Also adds to `modules` all of the archive's weights, and the constants that the graph takes. */
wick_status wk_signature_read(wick_ctx *cx, const wk_export_archive *archive,
                              const json_object *graph_module, wk_module_tree *modules,
                              wk_signature *out);

#endif
