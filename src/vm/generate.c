/* From a graph to instructions. A variable's register is released after the last node of its own
 * block that uses it, be it deep inside that node: that holds for every path, and for loops. */
#include "vm/code.h"

enum { LOOP_COUNTERS = 3 }; /* see WK_NEXT_TURN */

typedef struct variable {
    uint32_t location;        /* its register */
    uint32_t depth;           /* of its block */
    const wk_node *last_user; /* in its block; NULL for the block's end */
} variable;

typedef struct generator {
    wick_ctx *cx;
    const wk_instance *instance;
    wk_code *code;
    variable *variables;                  /* by id */
    WK_VECTOR(const wk_node *) enclosing; /* at each depth, the node being looked at */
    WK_VECTOR(const wk_var *) constants;
    WK_VECTOR(uint32_t) dying;
    wk_map dying_at; /* from a node, or a block for its end, to a chain of `death`s */
    wk_arena *scratch;
    const wk_place *place;
} generator;

typedef struct death {
    uint32_t location;
    const struct death *next;
} death;

static uint32_t location_of(const generator *g, const wk_var *var) {
    return g->variables[var->id].location;
}

/* ---- Last uses ---- */

static void note_uses(generator *g, wk_vars vars) {
    for (size_t i = 0; i < vars.count; i++) {
        variable *used = &g->variables[vars.items[i]->id];
        used->last_user = g->enclosing.items[used->depth];
    }
}

static void note_definitions(generator *g, wk_vars vars, const wk_node *node) {
    for (size_t i = 0; i < vars.count; i++)
        g->variables[vars.items[i]->id] =
            (variable){.depth = (uint32_t)g->enclosing.count - 1, .last_user = node};
}

static wick_status find_last_uses(generator *g, const wk_block *block) {
    size_t depth = g->enclosing.count;
    WK_CHECK(WK_PUSH(g->cx, &g->enclosing, NULL));
    note_definitions(g, block->parameters, NULL);
    for (const wk_node *node = block->first; node; node = node->next) {
        g->enclosing.items[depth] = node;
        note_uses(g, node->inputs);
        for (int i = 0; i < 2 && node->blocks[i]; i++) WK_CHECK(find_last_uses(g, node->blocks[i]));
        note_definitions(g, node->outputs, node);
        if (node->kind != WK_NODE_CONSTANT) continue;
        g->variables[wk_result(node, 0)->id].location = (uint32_t)g->constants.count;
        WK_CHECK(WK_PUSH(g->cx, &g->constants, wk_result(node, 0)));
    }
    g->enclosing.items[depth] = NULL;
    note_uses(g, block->results);
    g->enclosing.count--;
    return WICK_OK;
}

/* ---- Registers ---- */

static uint32_t take_registers(generator *g, size_t count) {
    g->code->register_count += (uint32_t)count;
    return g->code->register_count - (uint32_t)count;
}

static bool may_hold_cell(const wk_var *var, size_t at) {
    const wk_node *node = var->node;
    return !node || node->kind != WK_NODE_OP ||
           node->schema->results[at].kinds >= 1u << WICK_COMPLEX;
}

/* Gives the variables registers in a row, from `*first`, and books their release. */
static wick_status allocate(generator *g, const wk_block *block, wk_vars vars, uint32_t *first) {
    *first = take_registers(g, vars.count);
    for (size_t i = 0; i < vars.count; i++) {
        variable *var = &g->variables[vars.items[i]->id];
        const void *moment = var->last_user ? (const void *)var->last_user : block;
        death *entry;
        var->location = *first + (uint32_t)i;
        if (!may_hold_cell(vars.items[i], i)) continue;
        WK_CHECK(WK_ARENA_NEW(g->cx, g->scratch, 1, &entry));
        *entry = (death){var->location, wk_map_get(&g->dying_at, moment, WK_BY_ADDRESS)};
        WK_CHECK(wk_map_set(g->cx, &g->dying_at, moment, WK_BY_ADDRESS, entry));
    }
    return WICK_OK;
}

/* ---- Instructions ---- */

static uint32_t next_address(const generator *g) { return (uint32_t)g->code->instructions.count; }
/* Only until the next one is added. */
static wk_vm_instruction *latest(const generator *g) {
    return &g->code->instructions.items[next_address(g) - 1];
}
static void land_jump(generator *g, uint32_t from) {
    g->code->instructions.items[from].jump = next_address(g);
}

static wick_status emit(generator *g, wk_vm_opcode opcode, uint32_t target, size_t count,
                        wk_var *const *operands) {
    WK_CHECK(WK_PUSH(g->cx, &g->code->instructions,
                     (wk_vm_instruction){opcode, target, (uint32_t)count, .place = g->place}));
    wk_vm_instruction *instruction = latest(g);
    WK_CHECK(WK_ARENA_NEW(g->cx, &g->code->arena, count, &instruction->operands));
    for (size_t i = 0; i < count; i++)
        instruction->operands[i] = (wk_source_register){location_of(g, operands[i]), (uint32_t)i};
    return WICK_OK;
}

/* With `attached`, the latest instruction is the only way to here, and can do the releasing. */
static wick_status release_at(generator *g, const void *moment, bool attached) {
    g->dying.count = 0;
    for (const death *entry = wk_map_get(&g->dying_at, moment, WK_BY_ADDRESS); entry;
         entry = entry->next)
        WK_CHECK(WK_PUSH(g->cx, &g->dying, entry->location));
    if (!g->dying.count) return WICK_OK;
    if (!attached) WK_CHECK(emit(g, WK_RELEASE, 0, 0, NULL));
    latest(g)->release_count = (uint32_t)g->dying.count;
    return wk_arena_copy(g->cx, &g->code->arena, g->dying.items, g->dying.count, sizeof(uint32_t),
                         &latest(g)->releases);
}

static uint32_t plain_kinds(const wk_schema *schema, size_t position) {
    if (position >= schema->argument_count) return UINT32_MAX;
    const wk_param *param = &schema->arguments[position];
    uint32_t special = (param->item_kinds == UINT32_MAX ? 0 : 1u << WICK_LIST) |
                       (param->writes || param->refused_dtypes ? 1u << WICK_TENSOR : 0);
    return param->kinds & ~special;
}

static wick_status emit_operator(generator *g, const wk_node *node, uint32_t target) {
    wk_op_call *call;
    size_t count = node->inputs.count;
    WK_CHECK(wk_arena_alloc(g->cx, &g->code->arena, 1, sizeof *call + count * sizeof(wick_value),
                            &call));
    call->site = (wk_site){node->schema->op, node->schema, count, .packs = g->instance->packs};
    WK_CHECK(emit(g, WK_RUN_OP, target, count, node->inputs.items));
    wk_vm_instruction *instruction = latest(g);
    instruction->call = call;
    instruction->operand_count = 0;
    for (size_t i = 0; i < count; i++) {
        const wk_var *input = wk_input(node, i);
        wk_source_register operand = {location_of(g, input), (uint32_t)i,
                                      plain_kinds(node->schema, i)};
        if (wk_constant_of(input) && (operand.plain_kinds >> input->node->constant.tag & 1))
            call->arguments[i] = input->node->constant;
        else
            instruction->operands[instruction->operand_count++] = operand;
    }
    return WICK_OK;
}

static wick_status emit_container(generator *g, const wk_node *node, uint32_t target) {
    const wk_type *type = wk_result(node, 0)->type;
    WK_CHECK(emit(g, node->kind == WK_NODE_DICT ? WK_MAKE_DICT : WK_MAKE_SEQ, target,
                  node->inputs.count, node->inputs.items));
    latest(g)->type = node->kind == WK_NODE_TUPLE ? type : NULL;
    if (node->kind != WK_NODE_TUPLE) return wk_type_tag(g->cx, type, &latest(g)->tag);
    if (type->cls) latest(g)->tag = wk_retain(g->instance->hold);
    return WICK_OK;
}

static wick_status emit_plain(generator *g, const wk_node *node, uint32_t target) {
    static const wk_vm_opcode opcodes[] = {
        [WK_NODE_CALL_METHOD] = WK_CALL_METHOD, [WK_NODE_NEW_OBJECT] = WK_MAKE_INSTANCE,
        [WK_NODE_GET_ATTR] = WK_GET_ATTR,       [WK_NODE_SET_ATTR] = WK_SET_ATTR,
        [WK_NODE_UNPACK] = WK_UNPACK,           [WK_NODE_IS_INSTANCE] = WK_IS_INSTANCE};
    WK_CHECK(emit(g, opcodes[node->kind], target, node->inputs.count, node->inputs.items));
    switch (node->kind) {
    case WK_NODE_CALL_METHOD: latest(g)->name = node->name; break;
    case WK_NODE_NEW_OBJECT: latest(g)->type = wk_result(node, 0)->type; break;
    case WK_NODE_IS_INSTANCE: latest(g)->type = node->type; break;
    case WK_NODE_UNPACK: latest(g)->index = node->outputs.count; break;
    default: latest(g)->index = node->index;
    }
    return WICK_OK;
}

static wick_status emit_nodes(generator *g, const wk_block *block);

/* The block's results go to the registers from `target`. */
static wick_status emit_block(generator *g, const wk_block *block, uint32_t target) {
    WK_CHECK(emit_nodes(g, block));
    if (block->results.count)
        WK_CHECK(emit(g, WK_COPY, target, block->results.count, block->results.items));
    return release_at(g, block, block->results.count > 0);
}

static bool does_nothing(const wk_block *block) { return !block->first && !block->results.count; }

static wick_status emit_if(generator *g, const wk_node *node, uint32_t target) {
    uint32_t pending = next_address(g);
    int first = does_nothing(node->blocks[0]);
    WK_CHECK(emit(g, first ? WK_JUMP_IF : WK_JUMP_UNLESS, 0, 1, node->inputs.items));
    WK_CHECK(emit_block(g, node->blocks[first], target));
    if (!does_nothing(node->blocks[!first])) {
        WK_CHECK(emit(g, WK_JUMP, 0, 0, NULL));
        land_jump(g, pending);
        pending = next_address(g) - 1;
        WK_CHECK(emit_block(g, node->blocks[!first], target));
    }
    land_jump(g, pending);
    return WICK_OK;
}

/* `counters` lies just before the node's outputs, which hold the carried values between turns. */
static wick_status emit_loop(generator *g, const wk_node *node, uint32_t counters) {
    const wk_block *body = node->blocks[0];
    uint32_t parameters;
    WK_CHECK(allocate(g, body, body->parameters, &parameters));
    WK_CHECK(emit(g, WK_COPY, counters + 1, node->inputs.count, node->inputs.items));
    uint32_t head = next_address(g);
    WK_CHECK(emit(g, WK_NEXT_TURN, counters, 1, body->parameters.items));
    latest(g)->index = node->outputs.count;
    WK_CHECK(emit_block(g, body, counters + 2));
    WK_CHECK(emit(g, WK_JUMP, 0, 0, NULL));
    latest(g)->jump = head;
    land_jump(g, head);
    return WICK_OK;
}

static wick_status emit_guarded(generator *g, const wk_node *node, uint32_t target) {
    uint32_t start = next_address(g), failure = take_registers(g, 2);
    WK_CHECK(emit_block(g, node->blocks[0], target));
    uint32_t skip = next_address(g);
    WK_CHECK(emit(g, WK_JUMP, 0, 0, NULL));
    for (uint32_t at = start; at < skip; at++) {
        wk_vm_instruction *covered = &g->code->instructions.items[at];
        if (covered->handler == WK_NO_HANDLER) covered->handler = next_address(g);
    }
    WK_CHECK(emit(g, WK_CATCH, failure, 0, NULL));
    WK_CHECK(emit_block(g, node->blocks[1], 0));
    WK_CHECK(emit(g, WK_RETHROW, failure, 0, NULL));
    land_jump(g, skip);
    return WICK_OK;
}

static wick_status emit_node(generator *g, const wk_block *block, const wk_node *node) {
    uint32_t counters = take_registers(g, node->kind == WK_NODE_LOOP ? LOOP_COUNTERS : 0), target;
    WK_CHECK(allocate(g, block, node->outputs, &target));
    g->place = node->place;
    switch (node->kind) {
    case WK_NODE_OP: return emit_operator(g, node, target);
    case WK_NODE_IF: return emit_if(g, node, target);
    case WK_NODE_LOOP: return emit_loop(g, node, counters);
    case WK_NODE_GUARDED: return emit_guarded(g, node, target);
    case WK_NODE_TUPLE:
    case WK_NODE_LIST:
    case WK_NODE_DICT: return emit_container(g, node, target);
    default: return emit_plain(g, node, target);
    }
}

static wick_status emit_nodes(generator *g, const wk_block *block) {
    for (const wk_node *node = block->first; node; node = node->next) {
        if (node->kind == WK_NODE_CONSTANT) continue;
        WK_CHECK(emit_node(g, block, node));
        WK_CHECK(release_at(g, node, !node->blocks[0]));
    }
    return WICK_OK;
}

static wick_status emit_body(generator *g, const wk_block *body) {
    wk_code *code = g->code;
    WK_CHECK(find_last_uses(g, body));
    take_registers(g, g->constants.count);
    WK_CHECK(allocate(g, body, body->parameters, &code->first_parameter));
    WK_CHECK(emit_nodes(g, body));
    WK_CHECK(emit(g, WK_RETURN, 0, 1, body->results.items));
    WK_CHECK(release_at(g, body, true));
    WK_CHECK(WK_ARENA_NEW(g->cx, &code->arena, code->register_count, &code->registers));
    for (; code->constant_count < g->constants.count; code->constant_count++)
        code->registers[code->constant_count] =
            wk_retain(g->constants.items[code->constant_count]->node->constant);
    return WICK_OK;
}

wick_status wk_code_generate(wk_compilation *job, const wk_instance *instance, wk_code *code) {
    wick_ctx *cx = job->builder.cx;
    generator g = {cx, instance, code, .scratch = &job->nodes};
    WK_CHECK(WK_ARENA_NEW(cx, g.scratch, job->graph.var_count, &g.variables));
    wick_status st = emit_body(&g, &job->graph.body);
    WK_VECTOR_FREE(cx, &g.enclosing);
    WK_VECTOR_FREE(cx, &g.constants);
    WK_VECTOR_FREE(cx, &g.dying);
    wk_map_free(cx, &g.dying_at);
    return st;
}
