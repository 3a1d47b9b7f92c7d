/* The flat form: its instruction set, building it, and checking its ranges. */
#include "format/bytecode.h"

#include <inttypes.h>

#include "format/bytes.h"

const wk_opcode_facts wk_opcodes[WK_OPCODE_COUNT] = {
    [WK_BC_OP] = {"OP", WK_BY_CONTEXT, WK_BY_CONTEXT},
    [WK_BC_OPN] = {"OPN", WK_BY_N, WK_BY_CONTEXT},
    [WK_BC_LOAD] = {"LOAD", 0, 1},
    [WK_BC_MOVE] = {"MOVE", 0, 1},
    [WK_BC_STOREN] = {"STOREN", WK_BY_N, 0},
    [WK_BC_STORE] = {"STORE", 1, 0},
    [WK_BC_DROP] = {"DROP", 1, 0},
    [WK_BC_DROPR] = {"DROPR", 0, 0},
    [WK_BC_LOADC] = {"LOADC", 0, 1},
    [WK_BC_JF] = {"JF", 1, WK_BY_CONTEXT},
    [WK_BC_JMP] = {"JMP", 0, 0},
    [WK_BC_LOOP] = {"LOOP", WK_BY_CONTEXT, WK_BY_CONTEXT},
    [WK_BC_RET] = {"RET", 1, 0},
    [WK_BC_INTERFACE_CALL] = {"INTERFACE_CALL", WK_BY_N, 1},
    [WK_BC_GET_ATTR] = {"GET_ATTR", 1, 1},
    [WK_BC_SET_ATTR] = {"SET_ATTR", 2, 0},
    [WK_BC_LIST_UNPACK] = {"LIST_UNPACK", 1, WK_BY_X},
    [WK_BC_TUPLE_CONSTRUCT] = {"TUPLE_CONSTRUCT", WK_BY_X, 1},
    [WK_BC_NAMED_TUPLE_CONSTRUCT] = {"NAMED_TUPLE_CONSTRUCT", WK_BY_N, 1},
    [WK_BC_LIST_CONSTRUCT] = {"LIST_CONSTRUCT", WK_BY_N, 1},
    [WK_BC_DICT_CONSTRUCT] = {"DICT_CONSTRUCT", WK_BY_N, 1},
    [WK_BC_CREATE_OBJECT] = {"CREATE_OBJECT", 0, 1},
    [WK_BC_ISINSTANCE] = {"ISINSTANCE", 1, 1},
    [WK_BC_TUPLE_SLICE] = {"TUPLE_SLICE", 1, 1},
    [WK_BC_TUPLE_INDEX] = {"TUPLE_INDEX", 2, 1, "prim::TupleIndex"},
    [WK_BC_RAISE_EXCEPTION] = {"RAISE_EXCEPTION", 2, 0, "prim::RaiseException"},
    [WK_BC_DICT_INDEX] = {"DICT_INDEX", 2, 1, "aten::__getitem__.Dict_str"},
    [WK_BC_IS] = {"__IS__", 2, 1, "aten::__is__"},
    [WK_BC_UNINITIALIZED] = {"UN_INITIALIZED", 0, 1, "prim::Uninitialized"},
    [WK_BC_IS_NOT] = {"__ISNOT__", 2, 1, "aten::__isnot__"},
    [WK_BC_FORMAT] = {"FORMAT", WK_BY_X, 1, "aten::format"},
    [WK_BC_DEVICE] = {"DEVICE", 1, 1, "prim::device"},
    [WK_BC_DTYPE] = {"DTYPE", 1, 1, "prim::dtype"},
    [WK_BC_DIM] = {"DIM", 1, 1, "aten::dim"},
    [WK_BC_NOT] = {"__NOT__", 1, 1, "aten::__not__"},
    [WK_BC_TO_LIST] = {"TO_LIST", 3, 1, "prim::tolist"},
    [WK_BC_NUM_TO_TENSOR] = {"NUM_TO_TENSOR", 1, 1, "prim::NumToTensor.Scalar"},
    [WK_BC_IS_CUDA] = {"IS_CUDA", 1, 1, "prim::is_cuda"},
    [WK_BC_WARN] = {"WARN", 2, 0},
};

bool wk_is_native_class(const char *name) {
    return wk_after_prefix(name, "__torch__.torch.classes.");
}

bool wk_is_script_class(const char *name) {
    return wk_after_prefix(name, "__torch__.") && !wk_is_native_class(name);
}

void wk_flat_function_free(wick_ctx *cx, wk_flat_function *function) {
    WK_VECTOR_FREE(cx, &function->instructions);
    WK_VECTOR_FREE(cx, &function->operators);
    WK_VECTOR_FREE(cx, &function->types);
    WK_VECTOR_FREE(cx, &function->arguments);
    WK_VECTOR_FREE(cx, &function->results);
    wk_values_free(cx, &function->constants);
}

void wk_bytecode_free(wick_ctx *cx, wk_bytecode *model) {
    for (size_t i = 0; i < model->functions.count; i++)
        wk_flat_function_free(cx, model->functions.items[i]);
    WK_VECTOR_FREE(cx, &model->functions);
    wk_release(cx, model->root);
    wk_release(cx, model->source_constants);
    wk_release(cx, model->entries);
    wk_values_free(cx, &model->kept);
    wk_arena_free(cx, &model->arena);
    *model = (wk_bytecode){0};
}

/* ---- Building ---- */

static wick_status keep(wick_ctx *cx, wk_values *values, wick_value value) {
    WK_CHECK(WK_PUSH(cx, values, value));
    wk_retain(value);
    return WICK_OK;
}

static wick_status copy_name(wick_ctx *cx, wk_bytecode *model, const char *name, const char **out) {
    return wk_arena_text(cx, &model->arena, name, strlen(name), out);
}

wick_status wk_bytecode_add_function(wick_ctx *cx, wk_bytecode *model, const char *name,
                                     size_t length, wk_flat_function **out) {
    WK_CHECK(WK_ARENA_NEW(cx, &model->arena, 1, out));
    WK_CHECK(wk_arena_text(cx, &model->arena, name, length, &(*out)->name));
    return WK_PUSH(cx, &model->functions, *out);
}

wick_status wk_flat_add_operator(wick_ctx *cx, wk_bytecode *model, wk_flat_function *function,
                                 const char *name, const char *overload, int64_t count) {
    WK_REQUIRE(count >= -1 && count <= UINT16_MAX, WICK_EFORMAT,
               "the operator %s is said to take %" PRId64 " arguments", name, count);
    wk_text text = {0};
    wk_flat_operator entry = {.count = (int32_t)count};
    wk_text_printf(cx, &text, "%s%s%s", name, *overload ? "." : "", overload);
    wick_status st =
        text.status ? text.status : copy_name(cx, model, wk_text_string(&text), &entry.name);
    wk_text_free(cx, &text);
    return st ? st : WK_PUSH(cx, &function->operators, entry);
}

wick_status wk_flat_add_argument(wick_ctx *cx, wk_bytecode *model, wk_flat_arguments *arguments,
                                 const char *name, const char *type, wick_value default_value) {
    wk_flat_argument argument = {.default_value = default_value};
    WK_CHECK(copy_name(cx, model, name, &argument.name));
    WK_CHECK(copy_name(cx, model, type, &argument.type));
    WK_CHECK(keep(cx, &model->kept, default_value));
    return WK_PUSH(cx, arguments, argument);
}

wick_status wk_flat_add_constant(wick_ctx *cx, wk_flat_function *function, wick_value value) {
    return keep(cx, &function->constants, value);
}

wick_status wk_flat_add_type(wick_ctx *cx, wk_bytecode *model, wk_flat_function *function,
                             const char *type) {
    WK_CHECK(copy_name(cx, model, type, &type));
    return WK_PUSH(cx, &function->types, type);
}

wick_status wk_bytecode_add_entry(wick_ctx *cx, wk_bytecode *model, const char *name,
                                  wick_value content) {
    if (wk_is_none(model->entries)) WK_CHECK(wk_dict_new(cx, &model->entries));
    return wk_dict_put(cx, model->entries, name, wk_retain(content));
}

/* ---- Checking ---- */

wick_status wk_bytecode_check_version(wick_ctx *cx, int64_t version) {
    WK_REQUIRE(version <= WK_NEWEST_BYTECODE, WICK_EUNSUPPORTED,
               "bytecode version %" PRId64 " is newer than this wick, which reads versions %d to "
               "%d; update wick, or backport the model with the PyTorch that saved it",
               version, WK_OLDEST_BYTECODE, WK_NEWEST_BYTECODE);
    WK_REQUIRE(version >= WK_OLDEST_BYTECODE, WICK_EUNSUPPORTED,
               "bytecode version %" PRId64 " is too old: wick reads versions %d to %d; open the "
               "file with torch.jit.load, and save it again with PyTorch 1.8 or later",
               version, WK_OLDEST_BYTECODE, WK_NEWEST_BYTECODE);
    return WICK_OK;
}

wick_status wk_flat_blame(wick_ctx *cx, const wk_flat_function *function, size_t at,
                          wick_status status) {
    if (status == WICK_EFORMAT)
        wk_message_prepend(cx, "bad bytecode in %s, instruction %zu (%s): ", function->name, at,
                           wk_opcodes[function->instructions.items[at].opcode].name);
    return status;
}

/* That `count` entries from `first` lie in a table of `size`, whose first entry is `origin`. */
static wick_status check_span(wick_ctx *cx, const char *what, int64_t first, int64_t count,
                              int64_t origin, size_t size) {
    WK_REQUIRE(first >= origin && first + count <= origin + (int64_t)size, WICK_EFORMAT,
               "%s %" PRId64 " is out of range: the function has %zu", what,
               first < origin ? first : first + count - 1, size);
    return WICK_OK;
}

static wick_status check_instruction(wick_ctx *cx, const wk_flat_function *function, size_t at) {
    wk_instruction instruction = function->instructions.items[at];
    int64_t x = instruction.x, n = instruction.n;
    size_t registers = (size_t)function->register_count;
    WK_REQUIRE(n >= 0 && (x >= 0 || instruction.opcode == WK_BC_JMP), WICK_EFORMAT,
               "the operand %" PRId64 " is out of range: it is negative", WK_MIN(x, n));
    switch (instruction.opcode) {
    case WK_BC_OP:
    case WK_BC_OPN: return check_span(cx, "operator", x, 1, 0, function->operators.count);
    case WK_BC_LOAD:
    case WK_BC_MOVE:
    case WK_BC_STORE:
    case WK_BC_DROPR: return check_span(cx, "register", x, 1, 1, registers);
    case WK_BC_STOREN: return check_span(cx, "register", x, n, 1, registers);
    case WK_BC_LOADC: return check_span(cx, "constant", x, 1, 0, function->constants.count);
    case WK_BC_INTERFACE_CALL:
        WK_CHECK(check_span(cx, "constant", x, 1, 0, function->constants.count));
        WK_REQUIRE(function->constants.items[x].tag == WICK_STRING && n > 0, WICK_EFORMAT,
                   "a call needs the name of a method, and an object");
        return WICK_OK;
    case WK_BC_JF:
    case WK_BC_JMP:
    case WK_BC_LOOP:
        return check_span(cx, "the jump to instruction", (int64_t)at + x, 1, 0,
                          function->instructions.count);
    case WK_BC_GET_ATTR:
    case WK_BC_SET_ATTR:
        WK_REQUIRE(x < WK_MAX_ATTRIBUTES, WICK_EFORMAT, "slot %" PRId64 " is out of range", x);
        return WICK_OK;
    case WK_BC_DICT_CONSTRUCT:
        WK_REQUIRE(n % 2 == 0, WICK_EFORMAT, "%" PRId64 " values are not pairs", n);
        return check_span(cx, "type", x, 1, 0, function->types.count);
    case WK_BC_NAMED_TUPLE_CONSTRUCT:
    case WK_BC_LIST_CONSTRUCT:
    case WK_BC_CREATE_OBJECT: return check_span(cx, "type", x, 1, 0, function->types.count);
    case WK_BC_ISINSTANCE: return check_span(cx, "type", x, n, 0, function->types.count);
    default: return WICK_OK;
    }
}

wick_status wk_bytecode_check_ranges(wick_ctx *cx, const wk_bytecode *model) {
    for (size_t i = 0; i < model->functions.count; i++) {
        const wk_flat_function *function = model->functions.items[i];
        size_t count = function->instructions.count;
        WK_REQUIRE(count && count < INT32_MAX / 2 &&
                       function->instructions.items[count - 1].opcode == WK_BC_RET,
                   WICK_EFORMAT, "bad bytecode in %s: it doesn't end in RET", function->name);
        WK_REQUIRE(function->register_count >= 0 && function->register_count < INT32_MAX / 2,
                   WICK_EFORMAT, "bad bytecode in %s: it is said to have %" PRId32 " registers",
                   function->name, function->register_count);
        for (size_t at = 0; at < count; at++)
            WK_CHECK(wk_flat_blame(cx, function, at, check_instruction(cx, function, at)));
    }
    return WICK_OK;
}
