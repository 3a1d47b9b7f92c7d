/* An instance's compiled methods: finding, making and replacing them. */
#include <string.h>

#include "base/observer.h"
#include "base/selection.h"
#include "vm/code.h"

static void finalize_code(wick_ctx *cx, wk_box *box) {
    wk_code *code = (wk_code *)box;
    for (size_t i = 0; i < code->instructions.count; i++) {
        const wk_vm_instruction *instruction = &code->instructions.items[i];
        wk_release(cx, instruction->tag);
        if (instruction->opcode == WK_RUN_OP && instruction->call)
            wk_release(cx, instruction->call->site.cache);
    }
    for (uint32_t i = 0; i < code->constant_count; i++) wk_release(cx, code->registers[i]);
    WK_VECTOR_FREE(cx, &code->instructions);
    wk_guards_free(cx, &code->guards);
    wk_release(cx, code->self);
    wk_arena_free(cx, &code->arena);
}

void wk_instance_clear(wick_ctx *cx, wk_instance *instance) {
    wk_values_free(cx, &instance->compiled);
    wk_release(cx, instance->packs);
    wk_release(cx, instance->constants);
    wk_release(cx, instance->hold);
}

wick_status wk_vm_run_passes(wick_ctx *cx, const wk_instance *instance, const wk_function *function,
                             wick_value self, wk_arena *kept, wk_compilation *job) {
    WK_CHECK(wk_compilation_begin(cx, job, instance->program, instance->constants, kept));
    WK_CHECK(wk_inline_function(job, function, self));
    return cx->options[WICK_OPTIMIZE] ? wk_optimize(job) : WICK_OK;
}

/* Operators pay for themselves, but a loop or a call may hold any number of other instructions. */
static void weigh(wk_code *code) {
    enum { WORK_PER_REGISTER = 4 };
    wk_vm_instruction *all = code->instructions.items;
    for (size_t i = 0; i < code->instructions.count; i++) {
        all[i].work = code->work;
        code->work +=
            WORK_PER_REGISTER * (1 + (int64_t)all[i].operand_count + all[i].release_count);
    }
    for (size_t i = 0; i < code->instructions.count; i++)
        if (all[i].opcode == WK_NEXT_TURN)
            all[i].work = WK_MAX(all[all[i].jump].work - all[i].work, WK_WORK_PER_STEP);
}

static wick_status compile(wick_ctx *cx, const wk_instance *instance, wk_code *code) {
    wick_status st = WICK_OK;
    wk_compilation job;
    WK_TRY(wk_vm_run_passes(cx, instance, code->function, code->self, &code->arena, &job));
    if (cx->observer) WK_TRY(cx->observer->graph_ready(cx, &job, code->function));
    WK_TRY(wk_graph_verify(cx, &job.graph));
    WK_TRY(wk_check_runnable(&job, code->function));
    WK_TRY(wk_code_generate(&job, instance, code));
    weigh(code);
    wk_map_free(cx, &job.guards.known);
    code->guards = job.guards;
    job.guards = (wk_guards){0};
done:
    wk_compilation_end(cx, &job);
    return st;
}

/* Stale code stays in `*place` until this has succeeded. */
__attribute__((noinline)) static wick_status compile_into(wick_ctx *cx, const wk_instance *instance,
                                                          const wk_function *function,
                                                          wick_value self, wick_value *place) {
    wick_value box;
    WK_CHECK(wk_box_new(cx, WK_BOX, sizeof(wk_code), finalize_code, &box));
    wk_code *code = box.as.p;
    code->function = function;
    code->edits = instance->edits;
    code->self = wk_retain(self);
    code->optimized = cx->options[WICK_OPTIMIZE];
    code->schemas.by_name.arena = &code->arena;
    wick_status st = compile(cx, instance, code);
    if (!st) wk_assign(cx, place, box);
    wk_release(cx, box);
    return st;
}

/* The first place that is not before such code: the list is sorted by function, and then by self.
 */
static size_t place_of_code(const wk_values *compiled, const wk_function *function,
                            wick_value self) {
    size_t low = 0, high = compiled->count;
    while (low < high) {
        size_t middle = low + (high - low) / 2;
        const wk_code *code = compiled->items[middle].as.p;
        if (code->function == function ? code->self.as.i < self.as.i
                                       : (uintptr_t)code->function < (uintptr_t)function)
            low = middle + 1;
        else
            high = middle;
    }
    return low;
}

/* Code has one set of registers, so a method that reaches itself gets a second copy. */
static wick_status code_for(wick_ctx *cx, wk_instance *instance, const wk_function *function,
                            wick_value self, wk_code **out) {
    wk_values *compiled = &instance->compiled;
    size_t i = place_of_code(compiled, function, self);
    for (; i < compiled->count; i++) {
        wk_code *code = compiled->items[i].as.p;
        if (code->function != function || !wk_identical(code->self, self)) break;
        if (code->running) continue;
        bool edited = code->edits != instance->edits;
        if (WK_UNLIKELY(!wk_guards_hold(&code->guards, edited) ||
                        code->optimized != cx->options[WICK_OPTIMIZE]))
            WK_CHECK(compile_into(cx, instance, function, self, &compiled->items[i]));
        *out = compiled->items[i].as.p;
        (*out)->edits = instance->edits;
        return WICK_OK;
    }
    WK_CHECK(WK_RESERVE(cx, compiled, compiled->count + 1));
    wick_value box = {0};
    WK_CHECK(compile_into(cx, instance, function, self, &box));
    memmove(compiled->items + i + 1, compiled->items + i, (compiled->count++ - i) * sizeof box);
    compiled->items[i] = box;
    *out = box.as.p;
    return WICK_OK;
}

/* Saving and loading run once for each of many objects, so they share one compilation. */
static wick_value specialised_to(const wk_function *method, wick_value self) {
    bool once = method->name[0] == '_' &&
                (wk_function_restores(method) || strcmp(method->name, "__getstate__") == 0);
    return once ? wk_none() : self;
}

wick_status wk_vm_compile(wick_ctx *cx, wk_instance *instance, const wk_function *method,
                          wick_value self) {
    wk_code *code;
    return code_for(cx, instance, method, specialised_to(method, self), &code);
}

wick_status wk_vm_call(wick_ctx *cx, wk_instance *instance, const wk_function *method,
                       const wick_value *arguments, wick_value *out) {
    wk_code *code;
    wick_value self = specialised_to(method, arguments[0]);
    instance->edits += wk_is_none(self);
    WK_CHECK(code_for(cx, instance, method, self, &code));
    return wk_code_run(cx, instance, code, arguments, out);
}

wick_status wk_vm_listing(wick_ctx *cx, const wk_instance *instance, const wk_function *method,
                          wick_value self, wk_text *text) {
    wk_arena kept = {0};
    wk_compilation job;
    uint64_t mode = wk_fp_enter();
    wick_status st =
        wk_vm_run_passes(cx, instance, method, specialised_to(method, self), &kept, &job);
    wk_fp_leave(mode);
    if (!st) wk_text_graph(cx, text, &job.graph);
    wk_compilation_end(cx, &job);
    wk_arena_free(cx, &kept);
    return st;
}

/* A method of one of PyTorch's C++ classes is the operator
 * "quantized.LinearPackedParamsBase::bias". */
static wick_status call_native(wick_ctx *cx, const wk_instance *instance, wk_code *caller,
                               const char *name, size_t count, const wick_value *arguments,
                               wick_value *out) {
    static const char prefix[] = "__torch__.torch.classes.";
    wick_status st = WICK_OK;
    const char *class_name = wk_record_name(arguments[0]);
    const wk_schema *schema;
    wk_text full_name = {0};
    if (count == 2 && strcmp(name, "__setstate__") == 0) {
        wk_assign(cx, &wk_items(arguments[0])[WK_RECORD_STATE], arguments[1]);
        return WICK_OK;
    }
    if (strncmp(class_name, prefix, strlen(prefix)) == 0) class_name += strlen(prefix);
    wk_text_printf(cx, &full_name, "%s::%s", class_name, name);
    WK_TRY(full_name.status);
    WK_TRY(wk_schemas_find(cx, &caller->schemas, full_name.bytes, &schema));
    if (!schema || schema->argument_count != count)
        WK_FAIL(WICK_EUNSUPPORTED, "this build of wick lacks the method %s with %zu arguments. %s",
                full_name.bytes, count - 1, wk_advice_on_operators());
    st = wk_op_apply(cx, schema, instance->packs, count, arguments, out);
done:
    wk_text_free(cx, &full_name);
    return st;
}

wick_status wk_vm_dispatch(wick_ctx *cx, wk_instance *instance, wk_code *caller, const char *name,
                           size_t count, const wick_value *arguments, wick_value *out) {
    wick_value self = arguments[0], *all;
    wk_code *code;
    if (self.tag == WICK_RECORD)
        return call_native(cx, instance, caller, name, count, arguments, out);
    bool is_own = self.tag == WICK_OBJECT && wk_as_seq(self)->cls &&
                  wk_held(wk_as_seq(self)->tag) == instance->program;
    const wk_function *method =
        is_own ? wk_class_method(wk_as_seq(self)->cls, name, strlen(name)) : NULL;
    WK_REQUIRE(method, WICK_ENOTFOUND, "%s has no method '%s' in this model", wk_kind_name(self),
               name);
    WK_CHECK(code_for(cx, instance, method, wk_none(), &code));
    WK_CHECK(wk_spend(cx, code->work));
    WK_CHECK(WK_SCRATCH(cx, method->argument_count, &all));
    for (size_t i = 0; i < WK_MAX(count, method->argument_count); i++) {
        WK_REQUIRE(i < method->argument_count && (i < count || method->arguments[i].has_default),
                   WICK_ETYPE, "%s takes %zu arguments, but is given %zu", method->full_name,
                   method->argument_count, count);
        all[i] = i < count ? arguments[i] : wk_instance_default(instance, &method->arguments[i]);
    }
    return wk_code_run(cx, instance, code, all, out);
}
