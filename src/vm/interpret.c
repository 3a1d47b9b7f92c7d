/* The loop that runs compiled code. It trusts the instructions, and checks the values. */
#include <string.h>

#include "ops/meter.h"
#include "vm/code.h"

enum { OPERATOR_EVENTS = 1u << WICK_EVENT_OPERATOR_BEGIN | 1u << WICK_EVENT_OPERATOR_END };

static inline wick_value operand(const wick_value *registers, const wk_vm_instruction *at,
                                 size_t i) {
    return registers[at->operands[i].source];
}

static inline void clear(wick_ctx *cx, wick_value *place) {
    wick_value held = *place;
    place->tag = WICK_NONE;
    place->as.i = 0;
    wk_release(cx, held);
}

#ifndef NDEBUG
static bool shares_storage(wick_value a, wick_value b) {
    if (a.tag == WICK_TENSOR && b.tag == WICK_TENSOR)
        return wk_as_tensor(a)->storage == wk_as_tensor(b)->storage;
    for (size_t i = 0; a.tag == WICK_LIST && i < wk_count(a); i++)
        if (wk_items(a)[i].tag == WICK_TENSOR && shares_storage(b, wk_items(a)[i])) return true;
    return a.tag == WICK_TENSOR && b.tag == WICK_LIST && shares_storage(b, a);
}

/* The passes and the generator go by the schema, so an operator that departs from it is a bug. */
static wick_status check_results(wick_ctx *cx, const wk_op_call *call, const wick_value *results) {
    const wk_schema *schema = call->site.schema;
    for (size_t r = 0; r < schema->result_count; r++) {
        WK_REQUIRE(!wk_is_cell(results[r]) || (schema->results[r].kinds >> results[r].tag & 1),
                   WICK_EUNSUPPORTED, "a bug in wick: the schema doesn't allow a result of %s",
                   wk_kind_name(results[r]));
        for (size_t i = 0; !schema->aliases && i < call->site.argument_count; i++)
            WK_REQUIRE(
                !shares_storage(results[r], call->arguments[i]), WICK_EUNSUPPORTED,
                "a bug in wick: a result aliases an argument, but the schema has no annotation");
    }
    return WICK_OK;
}
#else
#define check_results(cx, call, results) WICK_OK
#endif

__attribute__((noinline)) static wick_status run_observed(wick_ctx *cx, wk_op_call *call,
                                                          wick_value *results) {
    const char *name = call->site.schema->full_name;
    size_t length = strlen(name);
    wk_notify(cx, WICK_EVENT_OPERATOR_BEGIN, name, length);
    wick_status st = wk_op_run_metered(cx, &call->site, call->arguments, results);
    wk_notify(cx, WICK_EVENT_OPERATOR_END, name, length);
    return st;
}

static inline wick_status run_operator(wick_ctx *cx, wick_value *registers,
                                       const wk_vm_instruction *at) {
    wk_op_call *call = at->call;
    wick_value *results = registers + at->target;
    WK_CHECK(wk_step(cx));
    for (const wk_source_register *next = at->operands, *end = next + at->operand_count; next < end;
         next++) {
        /* Field by field, as it was stored: one wide load would have to wait for both stores. */
        wick_value argument = {registers[next->source].tag, registers[next->source].as};
        call->arguments[next->position] = argument;
        if (!(next->plain_kinds >> argument.tag & 1))
            WK_CHECK(wk_op_admit(cx, &call->site.schema->arguments[next->position], argument));
    }
    WK_CHECK(WK_UNLIKELY(cx->events & OPERATOR_EVENTS) ? run_observed(cx, call, results)
             : WK_UNLIKELY(cx->budget.metered)
                 ? wk_op_run_metered(cx, &call->site, call->arguments, results)
                 : call->site.op->run(cx, &call->site, call->arguments, results));
    return check_results(cx, call, results);
}

static wick_status wrong_kind(wick_ctx *cx, const char *wanted, wick_value got) {
    return wk_errorf(cx, WICK_ETYPE, "expected %s, but got %s", wanted, wk_kind_name(got));
}

static inline wick_status get_attribute(wick_ctx *cx, wick_value object, size_t slot,
                                        wick_value *out) {
    if (WK_UNLIKELY(object.tag != WICK_OBJECT)) return wrong_kind(cx, "an object", object);
    WK_REQUIRE(slot < wk_count(object), WICK_ENOTFOUND,
               "attribute %zu is read, but this %s has only %zu", slot, wk_kind_name(object),
               wk_count(object));
    *out = wk_retain(wk_items(object)[slot]);
    return WICK_OK;
}

static inline wick_status set_attribute(wick_ctx *cx, wick_value object, size_t slot,
                                        wick_value value) {
    if (WK_UNLIKELY(object.tag != WICK_OBJECT)) return wrong_kind(cx, "an object", object);
    if (WK_UNLIKELY(slot >= wk_count(object))) WK_CHECK(wk_seq_resize(cx, object, slot + 1));
    wk_assign(cx, &wk_items(object)[slot], value);
    return WICK_OK;
}

/* A tuple has a `type`, and a list has none. */
static wick_status make_seq(wick_ctx *cx, wick_value *registers, const wk_vm_instruction *at) {
    WK_CHECK(wk_seq_new(cx, at->type ? WICK_TUPLE : WICK_LIST, at->operand_count, NULL,
                        &registers[at->target]));
    wk_seq *seq = wk_as_seq(registers[at->target]);
    for (size_t i = 0; i < at->operand_count; i++)
        seq->items[i] = wk_retain(operand(registers, at, i));
    seq->tag = wk_retain(at->tag);
    seq->cls = at->type ? at->type->cls : NULL;
    return WICK_OK;
}

static wick_status make_dict(wick_ctx *cx, wick_value *registers, const wk_vm_instruction *at) {
    wick_value *dict = &registers[at->target];
    WK_CHECK(wk_dict_new(cx, dict));
    wk_as_seq(*dict)->tag = wk_retain(at->tag);
    for (size_t i = 0; i < at->operand_count; i += 2)
        WK_CHECK(wk_dict_set(cx, *dict, operand(registers, at, i), operand(registers, at, i + 1)));
    return WICK_OK;
}

static wick_status make_instance(wick_ctx *cx, const wk_instance *instance, const wk_type *type,
                                 wick_value *out) {
    if (type->kind == WK_TYPE_NATIVE) return wk_record_new(cx, type->name, wk_none(), out);
    WK_REQUIRE(type->kind == WK_TYPE_CLASS, WICK_EFORMAT,
               "the code makes an object of a type that is no class");
    WK_CHECK(wk_seq_new(cx, WICK_OBJECT, type->cls->attribute_count, NULL, out));
    wk_seq_set_class(cx, *out, type->cls, instance->hold);
    return WICK_OK;
}

static wick_status unpack(wick_ctx *cx, wick_value seq, size_t count, wick_value *out) {
    if (seq.tag != WICK_TUPLE && seq.tag != WICK_LIST)
        return wrong_kind(cx, "a tuple or list to unpack", seq);
    WK_REQUIRE(wk_count(seq) == count, WICK_EVALUE,
               "expected %zu element%s in the %s to unpack, but found %zu", count, wk_plural(count),
               wk_kind_name(seq), wk_count(seq));
    for (size_t i = 0; i < count; i++) out[i] = wk_retain(wk_items(seq)[i]);
    return WICK_OK;
}

static wick_status test_instance(wick_ctx *cx, wick_value value, const wk_type *type,
                                 wick_value *out) {
    bool answer;
    WK_CHECK(wk_is_instance(cx, value, type, &answer));
    *out = wk_bool(answer);
    return WICK_OK;
}

__attribute__((noinline)) static wick_status
call_method(wick_ctx *cx, wk_instance *instance, wk_code *code, const wk_vm_instruction *at) {
    wick_value *arguments;
    WK_CHECK(wk_step(cx));
    WK_CHECK(WK_SCRATCH(cx, at->operand_count, &arguments));
    for (size_t i = 0; i < at->operand_count; i++) arguments[i] = operand(code->registers, at, i);
    WK_CHECK(wk_descend(cx, "calls"));
    code->registers[at->target] = wk_none();
    wick_status st = wk_vm_dispatch(cx, instance, code, at->name, at->operand_count, arguments,
                                    &code->registers[at->target]);
    wk_ascend(cx);
    return st;
}

/* The turn's number is None, whose bits are 0, whenever the loop is not running. */
static inline wick_status next_turn(wick_ctx *cx, wick_value *registers,
                                    const wk_vm_instruction *at, bool *goes_on) {
    wick_value *turn = &registers[at->target], *parameters = &registers[at->operands[0].source];
    if (WK_UNLIKELY(turn[1].tag != WICK_INT))
        return wrong_kind(cx, "an int for the length of a loop", turn[1]);
    if (WK_UNLIKELY(!wk_is_truth(turn[2])))
        return wrong_kind(cx, "a bool for the condition of a loop", turn[2]);
    *goes_on = turn[2].as.i && turn->as.i < turn[1].as.i;
    if (!*goes_on) {
        *turn = wk_none();
        return WICK_OK;
    }
    parameters[0] = wk_int(turn->as.i);
    *turn = wk_int(turn->as.i + 1);
    for (size_t i = 0; i < at->index; i++) {
        parameters[1 + i] = turn[3 + i];
        turn[3 + i] = wk_none();
    }
    return wk_spend(cx, at->work);
}

static wick_status keep_failure(wick_ctx *cx, wick_status failure, wick_value *out) {
    out[0] = wk_int(failure);
    return wk_string_from(cx, cx->message, &out[1]);
}

/* The name of a `raise`, or of an exported module's check of an input, tells a user nothing. */
static bool speaks_for_model(const wk_site *site) {
    static const char checks[] = "wick::check_";
    return site->op->flags & WK_OP_RAISES ||
           strncmp(site->schema->name, checks, strlen(checks)) == 0;
}

__attribute__((cold, noinline)) static void explain(wick_ctx *cx, const wk_vm_instruction *at) {
    if (at->opcode == WK_RETHROW) return;
    if (at->opcode == WK_RUN_OP && !speaks_for_model(&at->call->site))
        wk_message_prepend(cx, "%s: ", at->call->site.schema->name);
    wk_message_add_place(cx, at->place);
}

static wick_status execute(wick_ctx *cx, wk_instance *instance, wk_code *code, wick_value *out) {
    const wk_vm_instruction *const start = code->instructions.items;
    wick_value *const registers = code->registers;
    const size_t mark = wk_temporaries_mark(cx);
    wick_status failure = WICK_OK;
    for (const wk_vm_instruction *at = start, *next;; at = next) {
        wick_status st = WICK_OK;
        wick_value *target = registers + at->target;
        bool goes_on = true;
        next = at + 1;
        switch (at->opcode) {
        case WK_RUN_OP: st = run_operator(cx, registers, at); break;
        case WK_JUMP_IF:
        case WK_JUMP_UNLESS:
            if (WK_UNLIKELY(!wk_is_truth(operand(registers, at, 0))))
                st = wrong_kind(cx, "a bool for a condition", operand(registers, at, 0));
            if (!operand(registers, at, 0).as.i == (at->opcode == WK_JUMP_UNLESS))
                next = start + at->jump;
            break;
        case WK_JUMP: next = start + at->jump; break;
        case WK_COPY:
            for (size_t i = 0; i < at->operand_count; i++)
                target[i] = wk_retain(operand(registers, at, i));
            break;
        case WK_GET_ATTR:
            st = get_attribute(cx, operand(registers, at, 0), at->index, target);
            break;
        case WK_SET_ATTR:
            st = set_attribute(cx, operand(registers, at, 0), at->index, operand(registers, at, 1));
            break;
        case WK_MAKE_SEQ: st = make_seq(cx, registers, at); break;
        case WK_MAKE_DICT: st = make_dict(cx, registers, at); break;
        case WK_MAKE_INSTANCE: st = make_instance(cx, instance, at->type, target); break;
        case WK_UNPACK: st = unpack(cx, operand(registers, at, 0), at->index, target); break;
        case WK_IS_INSTANCE:
            st = test_instance(cx, operand(registers, at, 0), at->type, target);
            break;
        case WK_CALL_METHOD: st = call_method(cx, instance, code, at); break;
        case WK_NEXT_TURN:
            st = next_turn(cx, registers, at, &goes_on);
            if (!goes_on) next = start + at->jump;
            break;
        case WK_CATCH: st = keep_failure(cx, failure, target); break;
        case WK_RETHROW:
            st = wk_errorf(cx, target[0].as.i, "%s", wk_as_string(target[1])->bytes);
            break;
        case WK_RELEASE: break;
        case WK_RETURN:
            *out = wk_retain(operand(registers, at, 0));
            next = NULL;
            break;
        }
        wk_temporaries_release(cx, mark);
        if (WK_UNLIKELY(st)) {
            explain(cx, at);
            if (at->handler == WK_NO_HANDLER) return st;
            failure = st;
            next = start + at->handler;
            continue;
        }
        for (size_t i = 0; i < at->release_count; i++) clear(cx, &registers[at->releases[i]]);
        if (!next) return WICK_OK;
    }
}

wick_status wk_code_run(wick_ctx *cx, wk_instance *instance, wk_code *code,
                        const wick_value *arguments, wick_value *out) {
    for (size_t i = 0; i < code->function->argument_count; i++)
        code->registers[code->first_parameter + i] = wk_retain(arguments[i]);
    code->running = true;
    wick_status st = execute(cx, instance, code, out);
    code->running = false;
    for (uint32_t i = code->constant_count; st && i < code->register_count; i++)
        clear(cx, &code->registers[i]);
    return st;
}
