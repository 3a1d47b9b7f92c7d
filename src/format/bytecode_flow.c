#include "format/bytecode_flow.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

/* ---- How many arguments an operator was given ---- */

/* The releases of `changed_counts`: 1.8 to 1.13, 2.4 and the newest. */
enum { ERA_COUNT = 8 };

typedef struct changed_count {
    const char *name;
    uint8_t arguments[ERA_COUNT];
} changed_count;

/* Sorted by name. Every other operator has always taken as many arguments as it does now. */
static const changed_count changed_counts[] = {
#include "format/bytecode_counts.inc"
};

static int compare_name(const void *name, const void *row) {
    return strcmp(name, ((const changed_count *)row)->name);
}

static int32_t pushed_count(const wk_flat_operator *entry, wk_arity arity, int era) {
    /* Some releases push the exception's class, and yet record one argument. */
    bool is_reliable = entry->count != 1 || strcmp(entry->name, "prim::RaiseException") != 0;
    if (entry->count >= 0 && is_reliable) return entry->count;
    if (strcmp(entry->name, "prim::tolist") == 0) return wk_opcodes[WK_BC_TO_LIST].pops;
    const changed_count *changed = bsearch(entry->name, changed_counts, WK_COUNT(changed_counts),
                                           sizeof *changed_counts, compare_name);
    return changed ? changed->arguments[era] : arity.arguments;
}

/* ---- Tracing ---- */

/* PyTorch names each register and each unpacked value in some instruction, so a function has no
 * more of either than it has instructions. That bounds what a small file can make wick build. */
enum { ALLOWANCE = 256 };
enum { UNKNOWN_SOURCE = -1, FIRST_ARGUMENT = -2 };

typedef struct register_state {
    int32_t source;
    int32_t level; /* of the block that stored it, from 1; 0 while it is free */
    bool has_value;
} register_state;

typedef struct tracer {
    wick_ctx *cx;
    const wk_flat_function *function;
    const wk_instruction *code;
    const wk_arity *arities;
    wk_flow *flow;
    WK_VECTOR(int32_t) stack;  /* of sources */
    WK_VECTOR(int32_t) stored; /* the registers that the open blocks have stored */
    WK_VECTOR(register_state) registers;
    size_t base; /* the depth at the start of the present block */
    int32_t level;
    size_t at; /* for the message */
    int64_t unpacked_left;
} tracer;

static wick_status pop(tracer *trace, size_t at, int32_t count) {
    wick_ctx *cx = trace->cx;
    size_t depth = trace->stack.count - trace->base;
    WK_REQUIRE(count >= 0, WICK_EFORMAT, "its operator's number of arguments is unknown");
    WK_REQUIRE((size_t)count <= depth, WICK_EFORMAT,
               "it takes %" PRId32 " value%s, but the stack depth is %zu", count,
               wk_plural((size_t)count), depth);
    trace->stack.count -= (size_t)count;
    trace->flow->effects.items[at].pops = count;
    trace->flow->effects.items[at].first_source = trace->flow->sources.count;
    for (size_t i = 0; i < (size_t)count; i++)
        WK_CHECK(WK_PUSH(cx, &trace->flow->sources, trace->stack.items[trace->stack.count + i]));
    return WICK_OK;
}

static wick_status push(tracer *trace, int32_t count, int32_t source) {
    for (int32_t i = 0; i < count; i++) WK_CHECK(WK_PUSH(trace->cx, &trace->stack, source));
    return WICK_OK;
}

static wick_status find_register(tracer *trace, int32_t number, register_state **out) {
    wick_ctx *cx = trace->cx;
    WK_REQUIRE((size_t)number < trace->registers.count, WICK_EFORMAT,
               "register %" PRId32 " is out of range for a function of this length", number);
    *out = &trace->registers.items[number];
    trace->flow->register_count = WK_MAX(trace->flow->register_count, number);
    return WICK_OK;
}

static wick_status trace_store(tracer *trace, size_t at, int32_t first, int32_t count) {
    wick_ctx *cx = trace->cx;
    WK_CHECK(pop(trace, at, count));
    for (int32_t i = 0; i < count; i++) {
        register_state *state;
        WK_CHECK(find_register(trace, first + i, &state));
        WK_REQUIRE(!state->level || state->level == trace->level, WICK_EFORMAT,
                   "it changes register %" PRId32 ", which belongs to an outer block", first + i);
        *state = (register_state){trace->stack.items[trace->stack.count + (size_t)i], trace->level,
                                  true};
        WK_CHECK(WK_PUSH(cx, &trace->stored, first + i));
    }
    return WICK_OK;
}

/* An inner block may clear a register, as the last to use it, but not take it over. */
static wick_status trace_register(tracer *trace, size_t at) {
    wick_ctx *cx = trace->cx;
    wk_instruction instruction = trace->code[at];
    register_state *state;
    WK_CHECK(find_register(trace, instruction.x, &state));
    if (instruction.opcode != WK_BC_DROPR) {
        WK_REQUIRE(state->has_value, WICK_EFORMAT, "register %" PRId32 " has no value here",
                   instruction.x);
        trace->flow->effects.items[at].pushes = 1;
        WK_CHECK(push(trace, 1, state->source));
    }
    if (instruction.opcode == WK_BC_LOAD) return WICK_OK;
    state->has_value = false;
    if (state->level == trace->level) state->level = 0;
    return WICK_OK;
}

static int32_t count_by(int rule, wk_instruction instruction) {
    return rule == WK_BY_X ? instruction.x : rule == WK_BY_N ? instruction.n : rule;
}

/* Several results always go straight to registers, so without a schema the next instruction tells.
 * An unknown operator that has none is misjudged, and then the stack doesn't balance. */
static int32_t result_count(const tracer *trace, size_t at, size_t end) {
    int32_t known = trace->arities[trace->code[at].x].results;
    if (known >= 0) return known;
    return at + 1 < end && trace->code[at + 1].opcode == WK_BC_STOREN ? trace->code[at + 1].n : 1;
}

static wick_status trace_plain(tracer *trace, size_t at, size_t end) {
    wick_ctx *cx = trace->cx;
    wk_instruction instruction = trace->code[at];
    const wk_opcode_facts *facts = &wk_opcodes[instruction.opcode];
    wk_effect *effect = &trace->flow->effects.items[at];
    WK_CHECK(
        pop(trace, at,
            instruction.opcode == WK_BC_OP ? effect->pops : count_by(facts->pops, instruction)));
    effect->pushes = wk_calls_operator(instruction.opcode) ? result_count(trace, at, end)
                                                           : count_by(facts->pushes, instruction);
    if (effect->pushes > 1) trace->unpacked_left -= effect->pushes;
    if (instruction.opcode == WK_BC_TUPLE_SLICE) trace->unpacked_left -= instruction.n;
    WK_REQUIRE(trace->unpacked_left >= 0, WICK_EFORMAT,
               "the stack depth is out of range: it makes more values than the function uses");
    return push(trace, effect->pushes, (int32_t)at);
}

static wick_status trace_instructions(tracer *trace, size_t at, size_t end);

/* The block starts with `parameters` values on the stack; it leaves `*results` there. */
static wick_status trace_block(tracer *trace, size_t start, size_t end, int32_t parameters,
                               int32_t *results) {
    size_t outer_base = trace->base, first_stored = trace->stored.count;
    WK_CHECK(wk_descend(trace->cx, "the bytecode's branches and loops"));
    trace->base = trace->stack.count;
    trace->level++;
    wick_status st = WICK_OK;
    for (int32_t i = 0; !st && i < parameters; i++)
        st = push(trace, 1, trace->level == 1 ? FIRST_ARGUMENT - i : UNKNOWN_SOURCE);
    if (!st) st = trace_instructions(trace, start, end);
    wk_ascend(trace->cx);
    WK_CHECK(st);
    *results = (int32_t)(trace->stack.count - trace->base);
    while (trace->stored.count > first_stored)
        trace->registers.items[trace->stored.items[--trace->stored.count]] = (register_state){0};
    trace->level--;
    trace->base = outer_base;
    trace->at = end;
    return WICK_OK;
}

/* The JMP that ends the first block of the JF or LOOP at `at`, or 0 if there is none. */
static size_t closing_jump(const tracer *trace, size_t at, size_t end) {
    size_t after = at + (size_t)trace->code[at].x;
    bool fits = after >= at + 2 && after <= end && trace->code[after - 1].opcode == WK_BC_JMP;
    return fits ? after - 1 : 0;
}

static bool is_same_constant(const tracer *trace, int32_t a, int32_t b) {
    if (a < 0 || b < 0) return false;
    wk_instruction first = trace->code[a], second = trace->code[b];
    const wick_value *constants = trace->function->constants.items;
    return first.opcode == WK_BC_LOADC && second.opcode == WK_BC_LOADC &&
           wk_identical(constants[first.x], constants[second.x]);
}

/* What a block that raises gives in place of a value. */
static bool is_uninitialized(const tracer *trace, int32_t source) {
    if (source < 0) return false;
    wk_instruction instruction = trace->code[source];
    if (instruction.opcode != WK_BC_OP) return instruction.opcode == WK_BC_UNINITIALIZED;
    return strcmp(trace->function->operators.items[instruction.x].name,
                  wk_opcodes[WK_BC_UNINITIALIZED].promoted_from) == 0;
}

static int32_t merged_source(const tracer *trace, int32_t a, int32_t b) {
    if (is_uninitialized(trace, a)) return b;
    return is_uninitialized(trace, b) || is_same_constant(trace, a, b) ? a : UNKNOWN_SOURCE;
}

/* The stack ends in the `count` results of one block, and then those of the other. */
static void merge_sources(tracer *trace, size_t count) {
    int32_t *sources = trace->stack.items;
    trace->stack.count -= count;
    for (size_t i = trace->stack.count - count; i < trace->stack.count; i++)
        sources[i] = merged_source(trace, sources[i], sources[i + count]);
}

/* JF else; then...; JMP end; else...; end */
static wick_status trace_branch(tracer *trace, size_t at, size_t end, size_t *next) {
    wick_ctx *cx = trace->cx;
    size_t jump = closing_jump(trace, at, end);
    int32_t taken, other;
    WK_REQUIRE(jump && trace->code[jump].x > 0 && jump + (size_t)trace->code[jump].x <= end,
               WICK_EFORMAT, "its jump doesn't form a branch");
    *next = jump + (size_t)trace->code[jump].x;
    WK_CHECK(pop(trace, at, 1));
    WK_CHECK(trace_block(trace, at + 1, jump, 0, &taken));
    WK_CHECK(trace_block(trace, jump + 1, *next, 0, &other));
    trace->at = at;
    WK_REQUIRE(taken == other, WICK_EFORMAT,
               "one branch adds %" PRId32 " to the stack depth, and the other %" PRId32, taken,
               other);
    trace->flow->effects.items[at].pushes = taken;
    merge_sources(trace, (size_t)taken);
    return WICK_OK;
}

static bool starts_at_zero(const tracer *trace, size_t at) {
    const wk_instruction *source = wk_flow_source(trace->function, trace->flow, at, 0);
    return source && source->opcode == WK_BC_LOADC &&
           wk_identical(trace->function->constants.items[source->x], wk_int(0));
}

/* LOOP end; body...; JMP back; end. The body turns (turn, carried...) to
 * (condition, carried...). */
static wick_status trace_loop(tracer *trace, size_t at, size_t end, size_t *next) {
    wick_ctx *cx = trace->cx;
    size_t jump = closing_jump(trace, at, end);
    int32_t carried = trace->code[at].n - 2, results;
    WK_REQUIRE(jump && (int64_t)jump + trace->code[jump].x == (int64_t)at && carried >= 0 &&
                   carried <= UINT16_MAX,
               WICK_EFORMAT, "its jump doesn't form a loop");
    *next = jump + 1;
    WK_CHECK(pop(trace, at, carried + 3));
    WK_REQUIRE(starts_at_zero(trace, at), WICK_EFORMAT, "its turns don't count from 0");
    trace->unpacked_left -= carried;
    WK_REQUIRE(trace->unpacked_left >= 0, WICK_EFORMAT,
               "the stack depth is out of range: it carries more values than the function uses");
    WK_CHECK(trace_block(trace, at + 1, jump, carried + 1, &results));
    WK_REQUIRE(results == carried + 1, WICK_EFORMAT,
               "a loop's body leaves a stack depth of %" PRId32 ", and should leave %" PRId32,
               results, carried + 1);
    trace->flow->effects.items[at].pushes = carried;
    trace->stack.count -= (size_t)results;
    return push(trace, carried, UNKNOWN_SOURCE);
}

static wick_status trace_instructions(tracer *trace, size_t at, size_t end) {
    while (at < end) {
        wk_instruction instruction = trace->code[at];
        size_t next = at + 1;
        trace->at = at;
        switch (instruction.opcode) {
        case WK_BC_JF: WK_CHECK(trace_branch(trace, at, end, &next)); break;
        case WK_BC_LOOP: WK_CHECK(trace_loop(trace, at, end, &next)); break;
        case WK_BC_STORE: WK_CHECK(trace_store(trace, at, instruction.x, 1)); break;
        case WK_BC_STOREN: WK_CHECK(trace_store(trace, at, instruction.x, instruction.n)); break;
        case WK_BC_LOAD:
        case WK_BC_MOVE:
        case WK_BC_DROPR: WK_CHECK(trace_register(trace, at)); break;
        case WK_BC_JMP:
        case WK_BC_RET:
            return wk_errorf(trace->cx, WICK_EFORMAT, "it jumps out of the middle of a block");
        default: WK_CHECK(trace_plain(trace, at, end)); break;
        }
        at = next;
    }
    return WICK_OK;
}

/* Clears what an earlier attempt left, and gives each OP its count. */
static void assume_era(tracer *trace, int era) {
    wk_flow *flow = trace->flow;
    flow->sources.count = trace->stack.count = trace->stored.count = trace->base = trace->at = 0;
    trace->level = 0;
    trace->unpacked_left = 2 * (int64_t)flow->effects.count + ALLOWANCE;
    memset(trace->registers.items, 0, trace->registers.count * sizeof *trace->registers.items);
    for (size_t at = 0; at < flow->effects.count; at++) {
        wk_instruction instruction = trace->code[at];
        wk_effect effect = {instruction.opcode == WK_BC_OPN ? instruction.n : 0};
        if (instruction.opcode == WK_BC_OP)
            effect.pops = pushed_count(&trace->function->operators.items[instruction.x],
                                       trace->arities[instruction.x], era);
        flow->effects.items[at] = effect;
    }
}

static wick_status trace_function(tracer *trace, int era) {
    wick_ctx *cx = trace->cx;
    int32_t results;
    assume_era(trace, era);
    WK_REQUIRE(trace->flow->argument_count <= trace->unpacked_left, WICK_EFORMAT,
               "the stack depth is out of range: there are more arguments than the function uses");
    WK_CHECK(trace_block(trace, 0, trace->flow->effects.count - 1, trace->flow->argument_count,
                         &results));
    WK_REQUIRE(results == 1, WICK_EFORMAT, "the stack depth is %" PRId32 ", and should be 1",
               results);
    return WICK_OK;
}

/* Without a schema, the first instruction shows how many arguments there are. */
static int32_t count_arguments(const wk_flat_function *function) {
    wk_instruction first = function->instructions.items[0];
    if (function->has_schema) return (int32_t)WK_MIN(function->arguments.count, INT32_MAX);
    return first.opcode == WK_BC_STOREN ? first.n : 1;
}

static bool has_unknown_operator(const wk_flat_function *function, const wk_arity *arities) {
    for (size_t i = 0; i < function->operators.count; i++)
        if (arities[i].arguments < 0) return true;
    return false;
}

/* A release writes version 4 or 5 itself, or a later one backports to it with its own schemas. */
static wick_status trace_any_era(tracer *trace, int64_t version) {
    int first = version == WK_OLDEST_BYTECODE ? 0 : 1;
    int step = version < WK_FIRST_COUNTING_BYTECODE ? 1 : ERA_COUNT - 1 - first;
    for (int era = first; era < ERA_COUNT; era += step) {
        wick_status st = trace_function(trace, era);
        if (st != WICK_EFORMAT) return st;
    }
    wick_status st = trace_function(trace, first); /* for the message of the likeliest */
    if (st != WICK_EFORMAT || !has_unknown_operator(trace->function, trace->arities))
        return wk_flat_blame(trace->cx, trace->function, trace->at, st);
    assume_era(trace, first);
    return WICK_EUNSUPPORTED;
}

wick_status wk_flow_trace(wick_ctx *cx, const wk_bytecode *model, const wk_flat_function *function,
                          const wk_arity *arities, wk_flow *flow) {
    wick_status st;
    size_t count = function->instructions.count;
    size_t registers = WK_MIN((size_t)function->register_count, count + ALLOWANCE) + 1;
    tracer trace = {cx, function, function->instructions.items, arities, flow};
    WK_TRY(WK_RESERVE(cx, &flow->effects, count));
    WK_TRY(WK_RESERVE(cx, &trace.registers, registers));
    flow->effects.count = count;
    flow->argument_count = count_arguments(function);
    flow->register_count = 0;
    trace.registers.count = registers;
    st = trace_any_era(&trace, model->version);
done:
    WK_VECTOR_FREE(cx, &trace.stack);
    WK_VECTOR_FREE(cx, &trace.stored);
    WK_VECTOR_FREE(cx, &trace.registers);
    return st;
}

void wk_flow_free(wick_ctx *cx, wk_flow *flow) {
    WK_VECTOR_FREE(cx, &flow->effects);
    WK_VECTOR_FREE(cx, &flow->sources);
}

static int32_t source_of(const wk_flow *flow, size_t at, size_t argument) {
    if (!flow->sources.count) return UNKNOWN_SOURCE;
    return flow->sources.items[flow->effects.items[at].first_source + argument];
}

const wk_instruction *wk_flow_source(const wk_flat_function *function, const wk_flow *flow,
                                     size_t at, size_t argument) {
    int32_t source = source_of(flow, at, argument);
    return source < 0 ? NULL : &function->instructions.items[source];
}

const wk_flat_argument *wk_flow_argument(const wk_flat_function *function, const wk_flow *flow,
                                         size_t at, size_t argument) {
    int32_t source = source_of(flow, at, argument);
    if (source > FIRST_ARGUMENT || !function->has_schema) return NULL;
    return &function->arguments.items[FIRST_ARGUMENT - source];
}
