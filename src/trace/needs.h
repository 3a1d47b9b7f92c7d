/* What some models need of a build: the union that a trace collects. */
#ifndef WK_TRACE_NEEDS_H
#define WK_TRACE_NEEDS_H

#include "format/bytecode.h"
#include "ir/program.h"

#define WK_EVERY_DTYPE UINT32_MAX

typedef struct wk_needed_op {
    const char *name; /* in full */
    const wk_op *op;  /* NULL unless it is one of this build's own */
    uint32_t dtypes;  /* as bits (1u << dtype) */
    bool is_root, ran, for_training;
    bool is_brought_in; /* some model needs it without naming it */
    struct {
        bool is_needed, is_root;
        bool is_coded; /* the imported program calls it */
        bool is_missing, ran;
    } here; /* in the model that is being traced */
    struct wk_needed_op *next;
} wk_needed_op;

/* The sets are dicts from a name to None. */
typedef struct wk_needs {
    wk_needed_op *operators;
    wick_value missing, classes, features, backends;
    int64_t input_count;
    wk_map by_name;
    wk_schemas schemas;
    wk_arena arena;
} wk_needs;

/* It points into itself, and its sets are temporaries. Free it also on failure. */
wick_status wk_needs_begin(wick_ctx *cx, wk_needs *needs);
void wk_needs_free(wick_ctx *cx, wk_needs *needs);

/* Finds or adds the operator, with the classes of its schema, as one that the present model needs.
 * The name ends at a parenthesis, so a schema will do. */
wick_status wk_need_operator(wick_ctx *cx, wk_needs *needs, const char *full_name,
                             wk_needed_op **out);
wick_status wk_need_root(wick_ctx *cx, wk_needs *needs, const char *full_name);

/* ---- What shows without running a model (survey.c) ---- */

/* The file's importer and codecs, and the root operators and classes of bytecode. */
wick_status wk_survey_file(wick_ctx *cx, wk_needs *needs, wk_source *source);
/* The operators and classes of a loaded model. `values` are its module and its constants. */
wick_status wk_survey_program(wick_ctx *cx, wk_needs *needs, const wk_program *program,
                              size_t count, const wick_value *values);
/* The GPU back end that the present model's root operators belong to, or NULL. */
const char *wk_gpu_backend(const wk_needs *needs);

/* ---- Closing ---- */

/* Adds what the present model's operators imply, and starts the next model. Unless `inputs_ran`,
 * they all keep every dtype. */
wick_status wk_needs_end_model(wick_ctx *cx, wk_needs *needs, bool inputs_ran);
/* The dict that wick_trace gives, as a temporary (report.c). */
wick_status wk_needs_report(wick_ctx *cx, const wk_needs *needs, wick_value *out);

/* ---- Names ---- */

static inline wick_status wk_set_add(wick_ctx *cx, wick_value set, const char *name) {
    return wk_dict_put(cx, set, name, wk_none());
}
/* Adds the last part of a name such as "__torch__.torch.classes.rnn.CellParamsBase". */
wick_status wk_need_class(wick_ctx *cx, wk_needs *needs, const char *name, size_t length);
/* The length of "aten::add.Tensor" in an operator's schema, or in the name of a missing one. */
size_t wk_full_name_length(const char *text);
/* Whether its schema has a Tensor among the arguments or results. */
bool wk_handles_tensors(const wk_op *op);

#endif
