/* A compiled method: instructions over registers, one register for each variable.
 *
 * A register owns what it holds. The first `constant_count` keep their constants for good; the
 * others are released after their last use, so between calls they hold no cells. */
#ifndef WK_CODE_H
#define WK_CODE_H

#include "ops/op.h"
#include "passes/passes.h"
#include "vm/vm.h"

/* R is `target`, and a, b... are the operands' registers. */
typedef enum wk_vm_opcode {
    WK_RUN_OP,        /* R... = the operator, given its operands */
    WK_JUMP_UNLESS,   /* go to `jump` if a is false */
    WK_JUMP_IF,       /* go to `jump` if a is true */
    WK_JUMP,          /* go to `jump` */
    WK_COPY,          /* R... = a, b... */
    WK_GET_ATTR,      /* R = a[index] */
    WK_SET_ATTR,      /* a[index] = b */
    WK_MAKE_SEQ,      /* R = a tuple, list or object of a, b... */
    WK_MAKE_DICT,     /* R = {a: b, ...} */
    WK_MAKE_INSTANCE, /* R = a new object or record of `type` */
    WK_UNPACK,        /* R... = the `index` items of a */
    WK_IS_INSTANCE,   /* R = whether a is of `type` */
    WK_CALL_METHOD,   /* R = a.name(b...) */
    /* A loop has, in a row from R: the next turn's number, the most turns, the condition, and the
     * `index` carried values. If it goes on, the number and those values move to the body's
     * parameters, which start at a. Otherwise go to `jump`. */
    WK_NEXT_TURN,
    WK_CATCH,   /* R, R+1 = the status and message of the failure */
    WK_RETHROW, /* fail with R, R+1 */
    WK_RELEASE, /* nothing but its `releases` */
    WK_RETURN   /* the result is a */
} wk_vm_opcode;

typedef struct wk_source_register {
    uint32_t source;      /* a register */
    uint32_t position;    /* among an operator's arguments */
    uint32_t plain_kinds; /* the kinds that need nothing from wk_op_admit */
} wk_source_register;

typedef struct wk_op_call {
    wk_site site;
    wick_value arguments[]; /* borrowed; constants are filled in once, and are no operands */
} wk_op_call;

enum { WK_NO_HANDLER = 0 }; /* a handler is never the first instruction */

typedef struct wk_vm_instruction {
    wk_vm_opcode opcode;
    uint32_t target, operand_count, release_count;
    wk_source_register *operands;
    uint32_t *releases; /* registers to clear once it has run */
    union {
        wk_op_call *call;
        const wk_type *type;
        const char *name;
        size_t index;
    };
    uint32_t jump;
    uint32_t handler; /* where a failure goes */
    int64_t work;     /* of one turn of a loop, its operators aside */
    wick_value tag;   /* of the container that it makes; owned */
    const wk_place *place;
} wk_vm_instruction;

typedef struct wk_code {
    wk_box box;
    const wk_function *function;
    wick_value self; /* the object that it is specialised to, or None; owned */
    bool optimized, running;
    wk_guards guards;
    uint64_t edits; /* the instance's, when the guards last held */
    wk_arena arena;
    wk_schemas schemas;
    WK_VECTOR(wk_vm_instruction) instructions;
    wick_value *registers;
    uint32_t constant_count, register_count;
    uint32_t first_parameter;
    int64_t work; /* of one pass over the instructions, likewise */
} wk_code;

/* Fills in the instructions and registers from the compilation's graph (generate.c). */
wick_status wk_code_generate(wk_compilation *job, const wk_instance *instance, wk_code *code);
/* Runs code that is not running already (interpret.c). */
wick_status wk_code_run(wick_ctx *cx, wk_instance *instance, wk_code *code,
                        const wick_value *arguments, wick_value *out);
/* A call whose receiver is only known now; `arguments` starts with it (vm.c). */
wick_status wk_vm_dispatch(wick_ctx *cx, wk_instance *instance, wk_code *caller, const char *name,
                           size_t count, const wick_value *arguments, wick_value *out);

#endif
