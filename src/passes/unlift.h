/* torch.export lifts a module's state out of its graph: weights come in as inputs, and their new
 * values leave as outputs. Unlifting makes that graph stateful again. */
#ifndef WK_UNLIFT_H
#define WK_UNLIFT_H

#include "ir/builder.h"

typedef enum wk_lifted_role {
    WK_LIFTED_USER,  /* the caller gives it, or gets it */
    WK_LIFTED_STATE, /* an input is an attribute; an output is the new value of an input */
    WK_LIFTED_TOKEN  /* it only orders effects, as the order of the nodes does anyway */
} wk_lifted_role;

typedef struct wk_lifted_input {
    wk_lifted_role role;
    const size_t *slots; /* of state: the way from the module to the attribute */
    size_t depth;
} wk_lifted_input;

typedef struct wk_lifted_output {
    wk_lifted_role role;
    size_t target; /* of state: the number of the input */
} wk_lifted_output;

/* The builder's graph has a parameter for each of `inputs`, and its result is a WK_NODE_TUPLE with
 * an item for each of `outputs`. Afterwards it takes the module and the caller's inputs, returns a
 * tuple of the caller's outputs, has no dead code, and is verified. */
wick_status wk_unlift(wk_builder *builder, const wk_class *module, const wk_lifted_input *inputs,
                      const wk_lifted_output *outputs);

#endif
