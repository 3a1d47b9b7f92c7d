#include "ir/program.h"

#include <string.h>

static void finalize_program(wk_shared *shared) {
    wk_arena_free_lasting(&shared->allocator, &((wk_program *)shared)->arena);
}

wick_status wk_program_new(wick_ctx *cx, wk_program **program, wick_value *hold) {
    wk_program *made;
    WK_CHECK(wk_shared_new(cx, sizeof *made, sizeof *made, &made));
    made->shared.finalize = finalize_program;
    made->arena.lasting = true;
    made->schemas.by_name.arena = made->classes_by_name.arena = &made->arena;
    WK_CHECK(wk_hold_new(cx, &made->shared, hold));
    *program = made;
    return WICK_OK;
}

void wk_program_settle(wick_value hold) {
    const wk_program *program = wk_held(hold);
    ((wk_hold *)hold.as.p)->charged = program->shared.size + program->arena.size;
}

wk_class *wk_program_class(const wk_program *program, const char *name, size_t length) {
    return wk_map_get(&program->classes_by_name, name, length);
}

wick_status wk_program_add_class(wick_ctx *cx, wk_program *program, wk_class_kind kind,
                                 const char *name, size_t length, wk_class **out) {
    wk_class *cls;
    WK_CHECK(WK_ARENA_NEW(cx, &program->arena, 1, &cls));
    WK_CHECK(wk_arena_text(cx, &program->arena, name, length, &cls->name));
    WK_CHECK(wk_map_set(cx, &program->classes_by_name, cls->name, length, cls));
    cls->kind = kind;
    cls->methods_by_name.arena = &program->arena;
    cls->type = (wk_type){WK_TYPE_CLASS, .cls = cls};
    cls->next = program->classes;
    *out = program->classes = cls;
    return WICK_OK;
}

wick_status wk_program_add_function(wick_ctx *cx, wk_program *program, wk_class *cls,
                                    const char *name, size_t length, wk_function **out) {
    size_t prefix = cls ? strlen(cls->name) + 1 : 0;
    wk_function *function;
    char *full_name;
    WK_CHECK(WK_ARENA_NEW(cx, &program->arena, 1, &function));
    WK_CHECK(WK_ARENA_NEW(cx, &program->arena, prefix + length + 1, &full_name));
    memcpy(full_name + prefix, name, length);
    if (cls) {
        memcpy(full_name, cls->name, prefix - 1);
        full_name[prefix - 1] = '.';
        if (!wk_class_method(cls, name, length))
            WK_CHECK(wk_map_set(cx, &cls->methods_by_name, full_name + prefix, length, function));
        *(cls->last_method ? &cls->last_method->next_method : &cls->methods) = function;
        cls->last_method = function;
    }
    const char *dot = cls ? NULL : strrchr(full_name, '.');
    function->name = dot ? dot + 1 : full_name + prefix;
    function->full_name = full_name;
    function->cls = cls;
    function->result = wk_simple_type(WK_TYPE_ANY);
    *(program->last_function ? &program->last_function->next : &program->functions) = function;
    *out = program->last_function = function;
    return WICK_OK;
}

wick_status wk_function_defer_failure(wick_ctx *cx, wk_program *program, wk_function *function,
                                      wick_status status) {
    if (status == WICK_OK || status == WICK_ENOMEM || status == WICK_ELIMIT ||
        status == WICK_ECANCELLED)
        return status;
    function->failure_status = status;
    return wk_arena_text(cx, &program->arena, cx->message, strlen(cx->message), &function->failure);
}

const wk_function *wk_class_method(const wk_class *cls, const char *name, size_t length) {
    return wk_map_get(&cls->methods_by_name, name, length);
}

const wk_function *wk_with_hooks(const wk_function *method) {
    const wk_function *hooked = method->cls->hooked_forward;
    return hooked && strcmp(method->name, "forward") == 0 ? hooked : method;
}

bool wk_function_restores(const wk_function *function) {
    return strcmp(function->name, "__setstate__") == 0;
}

static wick_status note_assignment(wick_ctx *cx, void *user, const wk_node *node) {
    wk_program *program = user;
    (void)cx;
    if (node->kind != WK_NODE_SET_ATTR) return WICK_OK;
    const wk_class *cls = wk_input(node, 0)->type->cls;
    if (cls && cls->kind != WK_CLASS_INTERFACE && node->index < cls->attribute_count)
        cls->attributes[node->index].is_assigned = true;
    else
        program->assigned_slots |= wk_slot_bit(node->index);
    return WICK_OK;
}

static wick_status find_restoring_call(wick_ctx *cx, void *user, const wk_node *node) {
    (void)cx;
    if (node->kind == WK_NODE_CALL && wk_function_restores(node->function)) *(bool *)user = true;
    if (node->kind == WK_NODE_CALL_METHOD && strcmp(node->name, "__setstate__") == 0)
        *(bool *)user = true;
    return WICK_OK;
}

static wick_status verify_function(wick_ctx *cx, const wk_function *function) {
    WK_REQUIRE(function->graph.body.parameters.count == function->argument_count, WICK_EFORMAT,
               "the program is malformed: %s declares %zu arguments, but its code takes %zu",
               function->full_name, function->argument_count,
               function->graph.body.parameters.count);
    return wk_graph_verify(cx, &function->graph);
}

wick_status wk_program_seal(wick_ctx *cx, wk_program *program) {
    bool restoring_is_called = false;
    for (wk_function *function = program->functions; function; function = function->next) {
        if (!function->failure)
            WK_CHECK(
                wk_function_defer_failure(cx, program, function, verify_function(cx, function)));
        if (!function->failure)
            WK_CHECK(wk_block_visit(cx, &function->graph.body, find_restoring_call,
                                    &restoring_is_called));
    }
    /* What only loading assigns is as good as constant afterwards. */
    for (const wk_function *function = program->functions; function; function = function->next)
        if (!function->failure && (restoring_is_called || !wk_function_restores(function)))
            WK_CHECK(wk_block_visit(cx, &function->graph.body, note_assignment, program));
    return WICK_OK;
}

bool wk_slot_is_assigned(const wk_program *program, const wk_class *cls, size_t slot) {
    if (program->assigned_slots & wk_slot_bit(slot)) return true;
    return cls && slot < cls->attribute_count && cls->attributes[slot].is_assigned;
}
