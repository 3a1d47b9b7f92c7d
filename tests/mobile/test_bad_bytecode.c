/* Hand-made bytecode that must be refused when it is loaded. */
#include <string.h>

#include "format/bytecode.h"
#include "support/context.h"

#define CODE(...) ((const wk_instruction[]){__VA_ARGS__, {WK_OPCODE_COUNT}})
#define I(opcode, ...)                                                                             \
    { WK_BC_##opcode, __VA_ARGS__ }
#define START I(STOREN, 1, 2) /* self, and a tensor */

enum { ZERO, TRUE, TEXT };   /* the constants */
enum { RELU, ADD, UNHEARD }; /* the operators */
enum { INT_LIST, TYPE_COUNT };

typedef struct sample {
    int64_t version, file_version;
    const wk_instruction *code;
    const char *type;
} sample;

static void add_tables(wick_ctx *cx, wk_bytecode *model, wk_flat_function *function,
                       const char *type) {
    wick_value text;
    WK_ASSERT_OK(wick_string(cx, "text", 4, &text));
    WK_ASSERT_OK(wk_flat_add_constant(cx, function, wk_int(0)));
    WK_ASSERT_OK(wk_flat_add_constant(cx, function, wk_bool(true)));
    WK_ASSERT_OK(wk_flat_add_constant(cx, function, text));
    wk_release(cx, text);
    WK_ASSERT_OK(wk_flat_add_operator(cx, model, function, "aten::relu", "", 1));
    WK_ASSERT_OK(wk_flat_add_operator(cx, model, function, "aten::add", "Tensor", 2));
    WK_ASSERT_OK(wk_flat_add_type(cx, model, function, type ? type : "List[int]"));
    for (size_t at = 0; at < function->instructions.count; at++) {
        wk_instruction instruction = function->instructions.items[at];
        if (instruction.opcode == WK_BC_OP && instruction.x == UNHEARD)
            WK_ASSERT_OK(wk_flat_add_operator(cx, model, function, "acme::unheard", "", 1));
    }
}

/* `*out` is a temporary. */
static wick_status load(wick_ctx *cx, sample given, wick_value *out) {
    wk_bytecode model = {given.version ? given.version : 8,
                         given.file_version ? given.file_version : 3};
    wk_flat_function *function;
    wk_text file = {0};
    wick_value attributes, bytes;
    WK_ASSERT_OK(wk_dict_new(cx, &attributes));
    WK_ASSERT_OK(wk_record_new(cx, "__torch__.Net", attributes, &model.root));
    wk_release(cx, attributes);
    WK_ASSERT_OK(wk_bytecode_add_function(cx, &model, "__torch__.Net.forward", 21, &function));
    function->register_count = 4;
    for (const wk_instruction *next = given.code; next->opcode != WK_OPCODE_COUNT; next++)
        WK_ASSERT_OK(WK_PUSH(cx, &function->instructions, *next));
    add_tables(cx, &model, function, given.type);
    WK_ASSERT_OK(wk_bytecode_write(cx, &model, wk_sink_to_text(&file)));
    wk_bytecode_free(cx, &model);
    WK_ASSERT_OK(wk_string_from_text(cx, &file, &bytes));
    WK_ASSERT_OK(wk_temporary(cx, bytes));
    WK_CHECK(wick_load_memory(cx, wk_as_string(bytes)->bytes, wk_as_string(bytes)->length, out));
    return wk_temporary(cx, *out);
}

static void assert_refused(sample given, wick_status status, const char *word, const char *other) {
    wick_ctx *cx = wk_test_context();
    wick_value model;
    WK_ASSERT_FAILS(load(cx, given, &model), status, word, other);
    wk_test_context_end(cx);
}

static void assert_bad(const wk_instruction *code, const char *word) {
    assert_refused((sample){.code = code}, WICK_EFORMAT, "__torch__.Net.forward", word);
}

static const wk_instruction relu[] = {START, I(MOVE, 2), I(OP, RELU), I(RET, 0), {WK_OPCODE_COUNT}};

static wick_status call_on_minus_two(wick_ctx *cx, const wk_instruction *code, float *out) {
    wick_value model, x, y;
    wick_view view;
    WK_ASSERT_OK(load(cx, (sample){.code = code}, &model));
    WK_ASSERT_OK(wick_tensor_new(cx, &(float){-2}, WICK_F32, 0, NULL, &x));
    WK_ASSERT_OK(wk_temporary(cx, x));
    WK_CHECK(wick_call(cx, model, "forward", 1, &x, &y));
    WK_ASSERT_OK(wk_temporary(cx, y));
    WK_ASSERT_OK(wick_tensor_read(cx, y, WICK_F32, &view));
    *out = *(const float *)view.data;
    return WICK_OK;
}

WK_TEST(sound_code_runs_without_a_schema) {
    wick_ctx *cx = wk_test_context();
    float result = 1;
    WK_ASSERT_OK(call_on_minus_two(cx, relu, &result));
    assert_true(result == 0);
    wk_test_context_end(cx);
}

WK_TEST(a_missing_operator_only_matters_where_it_is_reached) {
    wick_ctx *cx = wk_test_context();
    float result = 0;
    WK_ASSERT_OK(call_on_minus_two(cx,
                                   CODE(START, I(LOADC, TRUE), I(JF, 3), I(LOAD, 2), I(JMP, 3),
                                        I(LOAD, 2), I(OP, UNHEARD), I(RET, 0)),
                                   &result));
    assert_true(result == -2);
    /* Here it has no result, so the function can't be followed. */
    WK_ASSERT_FAILS(
        call_on_minus_two(cx, CODE(START, I(LOAD, 2), I(OP, UNHEARD), I(LOAD, 2), I(RET, 0)),
                          &result),
        WICK_EUNSUPPORTED, "acme::unheard");
    wk_test_context_end(cx);
}

WK_TEST(a_branch_may_be_the_last_to_use_a_register) {
    wick_ctx *cx = wk_test_context();
    float result = 0;
    WK_ASSERT_OK(call_on_minus_two(
        cx, CODE(START, I(LOADC, TRUE), I(JF, 3), I(MOVE, 2), I(JMP, 2), I(LOADC, ZERO), I(RET, 0)),
        &result));
    assert_true(result == -2);
    wk_test_context_end(cx);
}

WK_TEST(indices_out_of_range) {
    assert_bad(CODE(START, I(LOAD, 0), I(RET, 0)), "register 0 is out of range");
    assert_bad(CODE(START, I(LOAD, 5), I(RET, 0)), "register 5 is out of range");
    assert_bad(CODE(I(STOREN, 4, 2), I(LOAD, 4), I(RET, 0)), "register 5 is out of range");
    assert_bad(CODE(START, I(LOADC, 3), I(RET, 0)), "constant 3 is out of range");
    assert_bad(CODE(START, I(LOADC, -1), I(RET, 0)), "negative");
    assert_bad(CODE(START, I(OP, 9), I(RET, 0)), "operator 9 is out of range");
    assert_bad(CODE(START, I(LIST_CONSTRUCT, TYPE_COUNT), I(RET, 0)), "type 1 is out of range");
    assert_bad(CODE(START, I(LOAD, 2), I(ISINSTANCE, 0, INT32_MAX), I(RET, 0)), "out of range");
    assert_bad(CODE(START, I(LOAD, 1), I(GET_ATTR, INT32_MAX), I(RET, 0)), "slot");
    assert_bad(CODE(START, I(LOAD, 1), I(INTERFACE_CALL, ZERO, 1), I(RET, 0)), "name of a method");
}

WK_TEST(jumps) {
    assert_bad(CODE(START, I(JMP, 2), I(RET, 0)), "jump to instruction 3 is out of range");
    assert_bad(CODE(START, I(JMP, INT32_MIN), I(RET, 0)), "out of range");
    assert_bad(CODE(START, I(JMP, 0), I(RET, 0)), "jumps out");
    assert_bad(CODE(START, I(LOADC, TRUE), I(JF, 0), I(LOAD, 2), I(RET, 0)), "form a branch");
    assert_bad(CODE(START, I(LOADC, TRUE), I(JF, 2), I(JMP, -2), I(LOAD, 2), I(RET, 0)),
               "form a branch");
    assert_bad(CODE(START, I(LOOP, 2, 2), I(JMP, 1), I(LOAD, 2), I(RET, 0)), "form a loop");
    assert_bad(CODE(START, I(LOAD, 2), I(RET, 0), I(RET, 0)), "jumps out");
    assert_bad(CODE(START, I(LOAD, 2)), "doesn't end in RET");
}

WK_TEST(stack_depths) {
    assert_bad(CODE(START, I(LOAD, 2), I(OP, ADD), I(RET, 0)), "stack depth is 1");
    assert_bad(CODE(START, I(RET, 0)), "stack depth is 0");
    assert_bad(CODE(START, I(LOAD, 2), I(LOAD, 2), I(RET, 0)), "stack depth is 2");
    assert_bad(CODE(START, I(LOADC, TRUE), I(JF, 3), I(LOAD, 2), I(JMP, 1), I(RET, 0)),
               "one branch adds 1");
    assert_bad(CODE(START, I(LOAD, 2), I(LOADC, TRUE), I(JF, 3), I(DROP, 0), I(JMP, 1), I(RET, 0)),
               "stack depth is 0");
    assert_bad(CODE(START, I(LOADC, ZERO), I(LOADC, ZERO), I(LOADC, TRUE), I(LOOP, 3, 2),
                    I(DROP, 0), I(JMP, -2), I(LOAD, 2), I(RET, 0)),
               "should leave 1");
    assert_bad(CODE(START, I(LOAD, 2), I(LIST_UNPACK, INT32_MAX), I(RET, 0)), "stack depth");
}

WK_TEST(registers_without_a_value) {
    assert_bad(CODE(START, I(LOAD, 3), I(RET, 0)), "register 3 has no value");
    assert_bad(CODE(START, I(MOVE, 2), I(DROP, 0), I(LOAD, 2), I(RET, 0)),
               "register 2 has no value");
    assert_bad(CODE(START, I(LOADC, TRUE), I(JF, 4), I(LOAD, 2), I(STORE, 3), I(JMP, 1), I(LOAD, 3),
                    I(RET, 0)),
               "register 3 has no value");
    assert_bad(CODE(START, I(LOADC, TRUE), I(JF, 4), I(LOADC, ZERO), I(STORE, 2), I(JMP, 1),
                    I(LOAD, 2), I(RET, 0)),
               "outer block");
}

WK_TEST(types_that_are_none) {
    char deep[4096] = "";
    for (size_t at = 0; at + 6 < sizeof deep; at += 5) memcpy(deep + at, "List[", 6);
    assert_refused((sample){.code = relu, .type = "List[int"}, WICK_EFORMAT, "List[int", "type");
    assert_refused((sample){.code = relu, .type = "Dict[int]"}, WICK_EFORMAT, "1 parts", "2");
    assert_refused((sample){.code = relu, .type = deep}, WICK_ELIMIT, "types", "nested");
}

WK_TEST(versions_beyond_wick) {
    assert_refused((sample){10, .code = relu}, WICK_EUNSUPPORTED, "version 10", "update wick");
    assert_refused((sample){3, .code = relu}, WICK_EUNSUPPORTED, "version 3", "save it again");
    assert_refused((sample){8, 11, relu}, WICK_EUNSUPPORTED, "version 11", "update wick");
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(sound_code_runs_without_a_schema),
        cmocka_unit_test(a_missing_operator_only_matters_where_it_is_reached),
        cmocka_unit_test(a_branch_may_be_the_last_to_use_a_register),
        cmocka_unit_test(indices_out_of_range),
        cmocka_unit_test(jumps),
        cmocka_unit_test(stack_depths),
        cmocka_unit_test(registers_without_a_value),
        cmocka_unit_test(types_that_are_none),
        cmocka_unit_test(versions_beyond_wick),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
