/* Lifts one function from the stack machine to a graph. Its flow has been traced, so the stack,
 * the registers and the jumps can be trusted here. */
#include <stdio.h>
#include <string.h>

#include "format/bytecode_flow.h"
#include "import/lite/lite.h"
#include "import/lite/parts.h"
#include "import/upgrade.h"

#define TUPLE_UNPACK "prim::TupleUnpack" /* as many results as the tuple has items */

typedef struct lifter {
    wick_ctx *cx;
    const wk_flat_function *flat;
    wk_program *program;
    wk_function *function;
    wk_builder builder;
    wk_flow flow;
    wk_arena scratch;
    const wk_schema *
        *schemas; /* for each of the function's operators; NULL if the build lacks it */
    const wk_type **types;
    wk_var **registers;
    WK_VECTOR(wk_var *) stack;
} lifter;

/* One instruction, with the values that it has popped. They last until the next push. */
typedef struct step {
    wk_instruction instruction;
    wk_var **inputs;
    size_t input_count, output_count;
} step;

static wick_status push(lifter *lift, wk_var *var) { return WK_PUSH(lift->cx, &lift->stack, var); }

static wick_status push_all(lifter *lift, wk_vars vars) {
    for (size_t i = 0; i < vars.count; i++) WK_CHECK(push(lift, vars.items[i]));
    return WICK_OK;
}

static wick_status set_place(lifter *lift, size_t at) {
    wk_place *place;
    WK_CHECK(WK_ARENA_NEW(lift->cx, &lift->program->arena, 1, &place));
    *place = (wk_place){lift->function->full_name, .line = (uint32_t)at};
    lift->builder.place = place;
    return WICK_OK;
}

static wick_status keep_name(lifter *lift, const char *name, const char **out) {
    return wk_arena_text(lift->cx, &lift->program->arena, name, strlen(name), out);
}

/* `type`, if given, is that of its one result. `out` may be NULL. */
static wick_status emit(lifter *lift, const step *now, wk_node_kind kind, const wk_type *type,
                        wk_node **out) {
    wk_node *node;
    WK_CHECK(
        wk_emit(&lift->builder, kind, now->input_count, now->inputs, now->output_count, &node));
    if (type) wk_result(node, 0)->type = type;
    if (out) *out = node;
    return push_all(lift, node->outputs);
}

/* ---- Operators ---- */

static wick_status emit_missing(lifter *lift, const step *now, const char *name) {
    wk_node *node;
    WK_CHECK(emit(lift, now, WK_NODE_MISSING_OP, NULL, &node));
    for (size_t i = 0; i < node->outputs.count; i++)
        wk_result(node, i)->type = wk_simple_type(WK_TYPE_UNKNOWN);
    return keep_name(lift, name, &node->name);
}

/* Bytecode names the overload for string keys whatever the key, since PyTorch checks no key. */
static wick_status admit_any_key(lifter *lift, const wk_schema **schema) {
    wk_schema *copy;
    wk_param *arguments;
    wk_arena *arena = &lift->program->arena;
    WK_CHECK(wk_arena_copy(lift->cx, arena, *schema, 1, sizeof *copy, &copy));
    WK_CHECK(wk_arena_copy(lift->cx, arena, copy->arguments, 2, sizeof *arguments, &arguments));
    arguments[1].type = wk_simple_type(WK_TYPE_ANY);
    arguments[1].kinds = wk_type_kinds(arguments[1].type);
    copy->arguments = arguments;
    *schema = copy;
    return WICK_OK;
}

size_t wk_out_count(const wk_schema *schema) {
    size_t first = schema->argument_count;
    while (first && schema->arguments[first - 1].keyword_only &&
           schema->arguments[first - 1].writes)
        first--;
    return schema->argument_count - first;
}

/* The values that were pushed go to the first arguments, but for the last few, which are the outs.
 * An argument that PyTorch has since removed is ignored if it is None. */
static wick_status bind_arguments(lifter *lift, const step *now, const wk_schema *schema,
                                  wk_vars *out) {
    size_t given = now->input_count, all = schema->argument_count, outs = wk_out_count(schema);
    while (given > all && !schema->variadic && now->inputs[given - 1]->type->kind == WK_TYPE_NONE)
        given--;
    *out = (wk_vars){now->inputs, given};
    if (!outs || given >= all || given < outs) return WICK_OK;
    out->count = all;
    WK_CHECK(WK_ARENA_NEW(lift->cx, &lift->scratch, all, &out->items));
    memcpy(out->items, now->inputs, (given - outs) * sizeof *out->items);
    memcpy(out->items + all - outs, now->inputs + given - outs, outs * sizeof *out->items);
    return WICK_OK;
}

static wick_status lift_operator(lifter *lift, const step *now, const char *name,
                                 const wk_schema *schema) {
    wk_vars arguments;
    wk_node *node;
    if (strcmp(name, TUPLE_UNPACK) == 0) return emit(lift, now, WK_NODE_UNPACK, NULL, NULL);
    if (strcmp(name, "prim::unchecked_cast") == 0 && now->input_count == 1)
        return push(lift, now->inputs[0]);
    if (!schema) return emit_missing(lift, now, name);
    if (strcmp(name, wk_opcodes[WK_BC_DICT_INDEX].promoted_from) == 0)
        WK_CHECK(admit_any_key(lift, &schema));
    WK_CHECK(bind_arguments(lift, now, schema, &arguments));
    WK_CHECK(wk_emit_as_saved(&lift->builder, lift->program->file_version, schema, arguments.count,
                              arguments.items, &node));
    return push_all(lift, node->outputs);
}

static wick_status lift_named(lifter *lift, const step *now, const char *name) {
    const wk_schema *schema;
    WK_CHECK(wk_schemas_find(lift->cx, &lift->program->schemas, name, &schema));
    return lift_operator(lift, now, name, schema);
}

/* ---- Other plain instructions ---- */

static wick_status lift_attribute(lifter *lift, const step *now, wk_node_kind kind) {
    const wk_class *cls = now->inputs[0]->type->cls;
    size_t slot = (size_t)now->instruction.x;
    bool is_typed = kind == WK_NODE_GET_ATTR && cls && slot < cls->attribute_count;
    wk_node *node;
    WK_CHECK(emit(lift, now, kind, is_typed ? cls->attributes[slot].type : NULL, &node));
    node->index = slot;
    return WICK_OK;
}

static wick_status lift_method_call(lifter *lift, const step *now) {
    wk_node *node;
    WK_CHECK(emit(lift, now, WK_NODE_CALL_METHOD, NULL, &node));
    return keep_name(lift, wk_as_string(lift->flat->constants.items[now->instruction.x])->bytes,
                     &node->name);
}

static wick_status lift_construction(lifter *lift, const step *now, wk_node_kind kind,
                                     wk_type_kind expected) {
    wick_ctx *cx = lift->cx;
    const wk_type *type = lift->types[now->instruction.x];
    WK_REQUIRE(type->kind == expected && (kind != WK_NODE_TUPLE || type->count == now->input_count),
               WICK_EFORMAT, "%s can't make a %s", wk_opcodes[now->instruction.opcode].name,
               lift->flat->types.items[now->instruction.x]);
    return emit(lift, now, kind, type, NULL);
}

static wick_status lift_is_instance(lifter *lift, const step *now) {
    const wk_type **types = lift->types + now->instruction.x;
    wk_node *node;
    WK_CHECK(emit(lift, now, WK_NODE_IS_INSTANCE, wk_simple_type(WK_TYPE_BOOL), &node));
    if (now->instruction.n != 1)
        return wk_type_new(lift->cx, &lift->program->arena, WK_TYPE_UNION,
                           (size_t)now->instruction.n, types, &node->type);
    node->type = types[0];
    return WICK_OK;
}

static wick_status lift_tuple_slice(lifter *lift, const step *now) {
    wk_var *indexed[] = {now->inputs[0], NULL};
    step items = {.input_count = (size_t)now->instruction.n, .output_count = 1};
    WK_CHECK(WK_ARENA_NEW(lift->cx, &lift->scratch, items.input_count, &items.inputs));
    for (size_t i = 0; i < items.input_count; i++) {
        WK_CHECK(wk_emit_constant(&lift->builder, wk_int(now->instruction.x + (int64_t)i), NULL,
                                  &indexed[1]));
        WK_CHECK(wk_emit_named(&lift->builder, "prim::TupleIndex", 2, indexed, &items.inputs[i]));
    }
    return emit(lift, &items, WK_NODE_TUPLE, NULL, NULL);
}

static wick_status lift_constant(lifter *lift, wick_value value) {
    wk_var *var;
    WK_CHECK(wk_emit_constant(&lift->builder, value, NULL, &var));
    return push(lift, var);
}

static wick_status lift_node(lifter *lift, const step *now) {
    int32_t x = now->instruction.x;
    switch (now->instruction.opcode) {
    case WK_BC_OP:
    case WK_BC_OPN:
        return lift_operator(lift, now, lift->flat->operators.items[x].name, lift->schemas[x]);
    case WK_BC_LOADC: return lift_constant(lift, lift->flat->constants.items[x]);
    case WK_BC_GET_ATTR: return lift_attribute(lift, now, WK_NODE_GET_ATTR);
    case WK_BC_SET_ATTR: return lift_attribute(lift, now, WK_NODE_SET_ATTR);
    case WK_BC_INTERFACE_CALL: return lift_method_call(lift, now);
    case WK_BC_LIST_UNPACK: return emit(lift, now, WK_NODE_UNPACK, NULL, NULL);
    case WK_BC_TUPLE_CONSTRUCT: return emit(lift, now, WK_NODE_TUPLE, NULL, NULL);
    case WK_BC_NAMED_TUPLE_CONSTRUCT:
        return lift_construction(lift, now, WK_NODE_TUPLE, WK_TYPE_TUPLE);
    case WK_BC_LIST_CONSTRUCT: return lift_construction(lift, now, WK_NODE_LIST, WK_TYPE_LIST);
    case WK_BC_DICT_CONSTRUCT: return lift_construction(lift, now, WK_NODE_DICT, WK_TYPE_DICT);
    case WK_BC_CREATE_OBJECT:
        return lift_construction(lift, now, WK_NODE_NEW_OBJECT, WK_TYPE_NATIVE);
    case WK_BC_ISINSTANCE: return lift_is_instance(lift, now);
    case WK_BC_TUPLE_SLICE: return lift_tuple_slice(lift, now);
    case WK_BC_WARN: return lift_named(lift, now, "aten::warn");
    default: return lift_named(lift, now, wk_opcodes[now->instruction.opcode].promoted_from);
    }
}

/* ---- Blocks ---- */

static wick_status lift_block(lifter *lift, wk_block *block, size_t at, size_t end);

static wick_status lift_branch(lifter *lift, const step *now, size_t at, size_t *next) {
    size_t jump = at + (size_t)now->instruction.x - 1;
    wk_node *node;
    *next = jump + (size_t)lift->flat->instructions.items[jump].x;
    WK_CHECK(wk_emit(&lift->builder, WK_NODE_IF, 1, now->inputs, now->output_count, &node));
    WK_CHECK(lift_block(lift, node->blocks[0], at + 1, jump));
    WK_CHECK(lift_block(lift, node->blocks[1], jump + 1, *next));
    return push_all(lift, node->outputs);
}

static wick_status lift_loop(lifter *lift, const step *now, size_t at, size_t *next) {
    wk_node *node;
    *next = at + (size_t)now->instruction.x;
    WK_CHECK(wk_emit(&lift->builder, WK_NODE_LOOP, now->input_count - 1, now->inputs + 1,
                     now->output_count, &node));
    wk_block *body = node->blocks[0];
    WK_CHECK(wk_add_vars(&lift->builder, NULL, &body->parameters, now->output_count + 1));
    body->parameters.items[0]->type = wk_simple_type(WK_TYPE_INT);
    WK_CHECK(lift_block(lift, body, at + 1, *next - 1));
    return push_all(lift, node->outputs);
}

static wick_status lift_instruction(lifter *lift, size_t at, size_t *next) {
    wk_effect effect = lift->flow.effects.items[at];
    lift->stack.count -= (size_t)effect.pops;
    step now = {lift->flat->instructions.items[at], lift->stack.items + lift->stack.count,
                (size_t)effect.pops, (size_t)effect.pushes};
    *next = at + 1;
    switch (now.instruction.opcode) {
    case WK_BC_LOAD:
    case WK_BC_MOVE: return push(lift, lift->registers[now.instruction.x]);
    case WK_BC_STORE:
    case WK_BC_STOREN:
        for (size_t i = 0; i < now.input_count; i++)
            lift->registers[(size_t)now.instruction.x + i] = now.inputs[i];
        return WICK_OK;
    case WK_BC_DROP:
    case WK_BC_DROPR: return WICK_OK;
    default: break;
    }
    WK_CHECK(set_place(lift, at));
    if (now.instruction.opcode == WK_BC_JF) return lift_branch(lift, &now, at, next);
    if (now.instruction.opcode == WK_BC_LOOP) return lift_loop(lift, &now, at, next);
    return lift_node(lift, &now);
}

/* Tracing has bounded the depth of this recursion. */
static wick_status lift_block(lifter *lift, wk_block *block, size_t at, size_t end) {
    wk_block *outer = lift->builder.block;
    size_t base = lift->stack.count;
    lift->builder.block = block;
    WK_CHECK(push_all(lift, block->parameters));
    while (at < end) WK_CHECK(lift_instruction(lift, at, &at));
    WK_CHECK(wk_set_vars(&lift->builder, &block->results, lift->stack.count - base,
                         lift->stack.items + base));
    lift->stack.count = base;
    lift->builder.block = outer;
    return WICK_OK;
}

/* For code that can't be followed without the operators that the build lacks: names them all. */
static wick_status lift_only_missing(lifter *lift) {
    const step nothing = {0};
    wk_var *none;
    for (size_t at = 0; at < lift->flat->instructions.count; at++) {
        wk_instruction instruction = lift->flat->instructions.items[at];
        if (!wk_calls_operator(instruction.opcode) || lift->schemas[instruction.x]) continue;
        const char *name = lift->flat->operators.items[instruction.x].name;
        if (strcmp(name, TUPLE_UNPACK) == 0) continue;
        WK_CHECK(set_place(lift, at));
        WK_CHECK(emit_missing(lift, &nothing, name));
    }
    WK_CHECK(wk_emit_constant(&lift->builder, wk_none(), NULL, &none));
    return wk_set_vars(&lift->builder, &lift->builder.block->results, 1, &none);
}

/* ---- The function ---- */

static wick_status declare_argument(lifter *lift, const wk_flat_argument *flat, wk_argument *out) {
    WK_CHECK(keep_name(lift, flat->name, &out->name));
    WK_CHECK(wk_lite_parse_type(lift->cx, lift->program, flat->type, &out->type));
    /* The file writes "no default" as None too, and PyTorch then passes None. */
    out->has_default = !wk_is_none(flat->default_value) || out->type->kind == WK_TYPE_OPTIONAL;
    out->default_index = wk_count(lift->builder.constants);
    if (!out->has_default) return WICK_OK;
    return wk_list_append(lift->cx, lift->builder.constants, flat->default_value);
}

static wick_status declare_signature(lifter *lift) {
    wick_ctx *cx = lift->cx;
    const wk_flat_function *flat = lift->flat;
    wk_function *function = lift->function;
    wk_vars *parameters = &function->graph.body.parameters;
    size_t count = (size_t)lift->flow.argument_count;
    WK_REQUIRE(count, WICK_EFORMAT, "bad bytecode in %s: it takes no self", flat->name);
    WK_CHECK(WK_ARENA_NEW(cx, &lift->program->arena, count, &function->arguments));
    WK_CHECK(wk_add_vars(&lift->builder, NULL, parameters, count));
    function->argument_count = count;
    function->arguments[0] = (wk_argument){"self", &function->cls->type};
    for (size_t i = 1; i < count; i++) {
        char name[32];
        snprintf(name, sizeof name, "arg_%zu", i - 1);
        wk_flat_argument unnamed = {name, "Any"};
        WK_CHECK(declare_argument(lift, flat->has_schema ? &flat->arguments.items[i] : &unnamed,
                                  &function->arguments[i]));
    }
    for (size_t i = 0; i < count; i++) parameters->items[i]->type = function->arguments[i].type;
    if (flat->results.count != 1) return WICK_OK;
    return wk_lite_parse_type(cx, lift->program, flat->results.items[0].type, &function->result);
}

static wick_status read_tables(lifter *lift, wk_arity **arities) {
    wick_ctx *cx = lift->cx;
    const wk_flat_function *flat = lift->flat;
    WK_CHECK(WK_ARENA_NEW(cx, &lift->scratch, flat->operators.count, &lift->schemas));
    WK_CHECK(WK_ARENA_NEW(cx, &lift->scratch, flat->operators.count, arities));
    WK_CHECK(WK_ARENA_NEW(cx, &lift->scratch, flat->types.count, &lift->types));
    for (size_t i = 0; i < flat->operators.count; i++) {
        const char *name = flat->operators.items[i].name;
        WK_CHECK(wk_schemas_find(cx, &lift->program->schemas, name, &lift->schemas[i]));
        const wk_schema *schema = lift->schemas[i];
        (*arities)[i] =
            strcmp(name, TUPLE_UNPACK) == 0 ? (wk_arity){1, -1}
            : schema ? (wk_arity){(int32_t)schema->argument_count, (int32_t)schema->result_count}
                     : (wk_arity){-1, -1};
    }
    for (size_t i = 0; i < flat->types.count; i++)
        WK_CHECK(wk_lite_parse_type(cx, lift->program, flat->types.items[i], &lift->types[i]));
    return WICK_OK;
}

static wick_status lift_function(lifter *lift, const wk_bytecode *model) {
    wick_ctx *cx = lift->cx;
    wk_arity *arities;
    WK_CHECK(read_tables(lift, &arities));
    wick_status traced = wk_flow_trace(cx, model, lift->flat, arities, &lift->flow);
    if (traced != WICK_EUNSUPPORTED) WK_CHECK(traced);
    WK_CHECK(declare_signature(lift));
    if (traced) return lift_only_missing(lift);
    WK_CHECK(
        WK_ARENA_NEW(cx, &lift->scratch, (size_t)lift->flow.register_count + 1, &lift->registers));
    /* What can still fail is a call that doesn't fit this build's schema. */
    wick_status st = lift_block(lift, lift->builder.block, 0, lift->flat->instructions.count - 1);
    if (st) wk_message_add_place(cx, lift->builder.place);
    return wk_function_defer_failure(cx, lift->program, lift->function, st);
}

wick_status wk_lite_lift(wick_ctx *cx, const wk_bytecode *model, const wk_flat_function *flat,
                         wk_import *import, wk_function *function) {
    lifter lift = {cx, flat, import->program, function,
                   wk_builder_for(cx, import->program, function, import->constants)};
    wick_status st = lift_function(&lift, model);
    wk_flow_free(cx, &lift.flow);
    wk_arena_free(cx, &lift.scratch);
    WK_VECTOR_FREE(cx, &lift.stack);
    return st;
}
