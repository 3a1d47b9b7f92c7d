/* A loaded model: the cell of a WICK_MODEL. */
#ifndef WK_MODEL_H
#define WK_MODEL_H

#include "value/tensor.h"
#include "vm/vm.h"

typedef struct wk_model {
    wk_box box;
    wk_instance instance;   /* its program, constants and compiled methods */
    wick_value root;        /* the module object */
    wick_value extra_files; /* dict from name to bytes */
    wick_value file;        /* the shared storage that it was loaded from */
    wick_value baseline;    /* the snapshot that wick_reset restores */
} wk_model;

/* With every part None. */
wick_status wk_model_new(wick_ctx *cx, wick_value *out);
struct wk_source;
/* wick_load, from an open file. */
wick_status wk_model_load(wick_ctx *cx, struct wk_source *source, wick_value *out);
/* Fails for another kind of value. */
wick_status wk_model_of(wick_ctx *cx, wick_value value, wk_model **out);

/* Finds "forward" or "encoder.forward", and the object that it belongs to, which is borrowed. */
wick_status wk_model_method(wick_ctx *cx, const wk_model *model, const char *path, wick_value *self,
                            const wk_function **out);
/* Calls a method of one of the model's objects; `arguments` doesn't include self. */
wick_status wk_model_call(wick_ctx *cx, wk_model *model, wick_value self, const wk_function *method,
                          size_t count, const wick_value *arguments, const char *const *names,
                          wick_value *out);

/* Adds to the baseline whatever it reaches and has no copy of, and makes those tensors weights. */
wick_status wk_model_settle(wick_ctx *cx, wk_model *model);

/* Follows the names before the last dot of `path` from an object. `*owner` is borrowed, and `*name`
 * is the rest of the path. */
wick_status wk_follow_path(wick_ctx *cx, wick_value object, const char *path, wick_value *owner,
                           const char **name);

/* Copies each source's elements into the model's tensor `targets[i]`, of the same sizes, in place,
 * so that ties and views hold. The new content is what wick_reset returns to. */
wick_status wk_model_overwrite(wick_ctx *cx, wk_model *model, size_t count,
                               wk_tensor *const *targets, const wk_tensor *const *sources);

#endif
