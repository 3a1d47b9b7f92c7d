/* Runs a program's functions, compiling each when it is first called. */
#ifndef WK_VM_H
#define WK_VM_H

#include "ir/program.h"
#include "value/sequence.h"

/* A program as one model, in one context, runs it. It owns the values. */
typedef struct wk_instance {
    const wk_program *program;
    wick_value hold;      /* on the program */
    wick_value constants; /* list */
    wick_value packs;     /* the register of packed weights (ops/pack.h) */
    wk_values compiled;   /* boxes; see code.h */
    /* Raised by whatever assigns attributes unknown to wk_program_seal: the API,
     * and __setstate__. */
    uint64_t edits;
} wk_instance;

void wk_instance_clear(wick_ctx *cx, wk_instance *instance);

/* Calls a method with all of its arguments, self first. The code is specialised to that object, and
 * is compiled again whenever something that it took as constant has changed. */
wick_status wk_vm_call(wick_ctx *cx, wk_instance *instance, const wk_function *method,
                       const wick_value *arguments, wick_value *out);
/* Only compiles. It fails, naming them all, if the method needs operators that this build lacks. */
wick_status wk_vm_compile(wick_ctx *cx, wk_instance *instance, const wk_function *method,
                          wick_value self);

struct wk_compilation;
/* Gives the graph that would be compiled. The caller ends the compilation, also on failure. */
wick_status wk_vm_run_passes(wick_ctx *cx, const wk_instance *instance, const wk_function *function,
                             wick_value self, wk_arena *kept, struct wk_compilation *job);
/* Adds the listing of the graph that would be compiled, missing operators and all. */
wick_status wk_vm_listing(wick_ctx *cx, const wk_instance *instance, const wk_function *method,
                          wick_value self, wk_text *text);

/* Borrowed. */
static inline wick_value wk_instance_default(const wk_instance *instance,
                                             const wk_argument *argument) {
    size_t at = argument->default_index;
    return at < wk_count(instance->constants) ? wk_items(instance->constants)[at] : wk_none();
}

#endif
