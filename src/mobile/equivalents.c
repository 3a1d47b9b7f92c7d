/* Older operators that give exactly what a newer one does.
 *
 * A recipe is an expression over the call's arguments, $0 and so on:
 *
 *     name(a, ...)      an operator; "aten::" is understood
 *     [a, ...]          a list of ints
 *     if(c, a, b)       a if c is true, and otherwise b
 *     or($n, a)         the argument, or a if that is None
 *     fold(n, a, b)     $a, which starts as a and becomes b for each $i from 0 up to n
 *     1, 0.5, "text", True, None */
#include <string.h>

#include "format/bytes.h"
#include "import/upgrade.h"
#include "mobile/rewrite.h"

typedef struct recipe {
    const char *name, *expression;
    /* It applies where the release lacks the operator, and in all before this one. */
    wk_pytorch until;
    struct {
        size_t argument;
        const char *literal; /* if set, the argument must be known to equal it */
    } given;
    size_t list_length; /* if set, $1 must be known to be a list of that length */
    bool upgrades;      /* it gives an old file's meaning, in a release that has no upgraders */
    bool is_recent;     /* it gives the present meaning, which an old writer didn't intend */
} recipe;

#define NO_BOUND "9223372036854775807" /* what None became in a slice, from PyTorch 1.9 on */
#define SLICE(name)                                                                                \
    { name, name "($0, or($1, " NO_BOUND "), or($2, " NO_BOUND "), $3)", WK_PYTORCH_1_9 }
#define PAD(mode, length, older)                                                                   \
    { "aten::pad", older "($0, $1)", .given = {2, "\"" mode "\""}, .list_length = (length) }
#define FLOATING(n) "is_floating_point(" n ")"
#define EITHER(a, b) "__or__.bool(" a ", " b ")"
#define OLD_DIVISION(name, other)                                                                  \
    {                                                                                              \
        name,                                                                                      \
            "if(" EITHER(FLOATING("$0"), FLOATING(other)) ", " name "($0, $1), " name              \
                                                          "_mode($0, $1, \"trunc\"))",             \
            WK_PYTORCH_UPGRADERS, .upgrades = true                                                 \
    }
#define FLOOR_DIVISION(name, division)                                                             \
    { name, division "_mode($0, $1, \"floor\")", WK_PYTORCH_FLOOR_DIVISION, .is_recent = true }
#define AS_TENSOR(number, dtype) "scalar_tensor(" number ", " dtype ", None, prim::device($0))"
#define AS_DTYPE(tensor, dtype) "to.dtype(" tensor ", " dtype ")"
#define WHERE(overload, first, second, dtype)                                                      \
    {                                                                                              \
        "aten::where." overload,                                                                   \
            "where.self($0, " first("$1", dtype) ", " second("$2", dtype) ")", WK_PYTORCH_1_12,    \
            .is_recent = true                                                                      \
    }
#define WINDOW(name)                                                                               \
    {name, name "($0, or($1, 6), $2, $3, $4)", WK_PYTORCH_1_11}, {                                 \
        name ".periodic", name ".periodic($0, $1, or($2, 6), $3, $4, $5)", WK_PYTORCH_1_11         \
    }
#define ITEM "__getitem__.t($0, $i)"
#define OVER_ITEMS(start, next) "fold(len.t($0), " start ", " next ")"
#define TRUE_DIVISION(name)                                                                        \
    {                                                                                              \
        name "_mode", name "($0, $1)", WK_PYTORCH_1_9, { 2, "None" }                               \
    }
#define ALL_DIMENSIONS(name)                                                                       \
    {                                                                                              \
        name, name "($0, [], $2, $3)", WK_PYTORCH_1_13, { 1, "None" }                              \
    }

static const recipe recipes[] = {
    {"aten::pad", "constant_pad_nd($0, $1, or($3, 0))", .given = {2, "\"constant\""}},
    PAD("reflect", 2, "reflection_pad1d"),
    PAD("reflect", 4, "reflection_pad2d"),
    PAD("reflect", 6, "reflection_pad3d"),
    PAD("replicate", 2, "replication_pad1d"),
    PAD("replicate", 4, "replication_pad2d"),
    PAD("replicate", 6, "replication_pad3d"),
    SLICE("aten::slice.t"),
    SLICE("aten::slice.str"),
    OLD_DIVISION("aten::div.Tensor", "$1"),
    OLD_DIVISION("aten::div_.Tensor", "$1"),
    OLD_DIVISION("aten::div.Scalar", "prim::NumToTensor.Scalar($1)"),
    OLD_DIVISION("aten::div_.Scalar", "prim::NumToTensor.Scalar($1)"),
    {"aten::div.out",
     "if(" EITHER(EITHER(FLOATING("$0"), FLOATING("$1")),
                  FLOATING("$2")) ", div.out($0, $1, $2), "
                                  "div.out_mode($0, $1, \"trunc\", $2))",
     WK_PYTORCH_UPGRADERS, .upgrades = true},
    FLOOR_DIVISION("aten::floor_divide", "div.Tensor"),
    FLOOR_DIVISION("aten::floor_divide.Scalar", "div.Scalar"),
    FLOOR_DIVISION("aten::floor_divide_.Tensor", "div_.Tensor"),
    FLOOR_DIVISION("aten::floor_divide_.Scalar", "div_.Scalar"),
    {"aten::floor_divide.out", "div.out_mode($0, $1, \"floor\", $2)", WK_PYTORCH_FLOOR_DIVISION,
     .is_recent = true},
    /* These once took every float for a double, and promoted nothing. */
    WHERE("Scalar", AS_TENSOR, AS_TENSOR, "result_type.Scalar_Scalar($1, $2)"),
    WHERE("ScalarSelf", AS_TENSOR, AS_DTYPE, "result_type.Scalar($2, $1)"),
    WHERE("ScalarOther", AS_DTYPE, AS_TENSOR, "result_type.Scalar($1, $2)"),
    /* Without a dtype, these once failed. */
    WINDOW("aten::hann_window"),
    WINDOW("aten::hamming_window"),
    WINDOW("aten::blackman_window"),
    TRUE_DIVISION("aten::div.Tensor"),
    TRUE_DIVISION("aten::div.Scalar"),
    ALL_DIMENSIONS("aten::sum.dim_IntList"),
    ALL_DIMENSIONS("aten::mean.dim"),
    {"aten::split.sizes", "split_with_sizes($0, $1, $2)"},
    {"aten::squeeze.dims", "squeeze.dim($0, __getitem__.t($1, 0))", .list_length = 1},
    {"aten::stride", "fold(dim($0), [], append.t($a, stride.int($0, $i)))"},
    {"aten::sum.int", OVER_ITEMS("0", "add.int($a, " ITEM ")")},
    {"aten::sum.float", OVER_ITEMS("0.0", "add.float($a, " ITEM ")")},
    {"aten::sum.bool", OVER_ITEMS("0", "add.int($a, Int.bool(" ITEM "))")},
    {"aten::any.bool", OVER_ITEMS("False", EITHER("$a", ITEM))},
    {"aten::any.int", OVER_ITEMS("False", EITHER("$a", "Bool.int(" ITEM ")"))},
    {"aten::any.float", OVER_ITEMS("False", EITHER("$a", "Bool.float(" ITEM ")"))},
    {"aten::eq.bool", "__not__(__xor__.bool($0, $1))"},
    {"aten::ne.bool", "__xor__.bool($0, $1)"},
    {"aten::quantize_per_tensor.tensor_qparams",
     "quantize_per_tensor($0, Float.Tensor($1), Int.Tensor($2), $3)"},
    {"aten::meshgrid.indexing", "meshgrid($0)", .given = {1, "\"ij\""}},
    {"aten::linalg_cross", "cross($0, $1, $2)"},
    {"aten::relu6", "hardtanh($0, 0, 6)"},
    {"aten::relu6_", "hardtanh_($0, 0, 6)"},
    {"aten::concat", "cat($0, $1)"},
    {"aten::concatenate", "cat($0, $1)"},
    {"aten::mT", "transpose.int($0, -2, -1)"},
    {"aten::argwhere", "nonzero($0)"},
    {"aten::lift_fresh_copy", "clone($0)"},
    {"aten::sym_size.int", "size.int($0, $1)"},
    {"aten::sym_stride.int", "stride.int($0, $1)"},
    {"aten::sym_numel", "numel($0)"},
    {"aten::sym_storage_offset", "storage_offset($0)"},
    {"aten::copy", "copy_(clone($0), $1, $2)"},
    {"aten::fill.Scalar", "fill_.Scalar(clone($0), $1)"},
    {"aten::_native_batch_norm_legit_no_training",
     "native_batch_norm($0, $1, $2, $3, $4, False, $5, $6)"},
    {"prim::is_nested", "False"}, /* a release without it has no nested tensors */
};

/* ---- Putting an expression. The text is wick's own, so it is trusted ---- */

typedef struct cook {
    wk_assembler *code;
    const wk_call *call;
    const char *at;
    int32_t arguments; /* the first of the registers that hold what was pushed */
    int32_t turn;      /* the register of $i, before that of $a */
} cook;

static bool accept(cook *in, const char *token) {
    in->at += strspn(in->at, " ,");
    if (!wk_starts_with(in->at, strlen(in->at), token)) return false;
    in->at += strlen(token);
    return true;
}

/* `*out` is a temporary. */
static wick_status read_literal(wick_ctx *cx, const char *text, size_t length, wick_value *out) {
    char terminated[32] = {0};
    memcpy(terminated, text, WK_MIN(length, sizeof terminated - 1));
    wk_param literal = {.type = wk_simple_type(WK_TYPE_ANY), .default_text = terminated};
    return wk_default_value(cx, &literal, out);
}

static wick_status put_expression(cook *in);

static wick_status put_items(cook *in, const char *closer, int64_t *count) {
    for (*count = 0; !accept(in, closer); ++*count) WK_CHECK(put_expression(in));
    return WICK_OK;
}

static wick_status put_argument(cook *in, size_t argument) {
    wick_ctx *cx = in->code->cx;
    wick_value value;
    bool is_known;
    if (argument < (size_t)in->call->pushed)
        return wk_put(in->code, WK_BC_LOAD, in->arguments + (int64_t)argument, 0);
    WK_CHECK(wk_call_constant(in->call, argument, &is_known, &value));
    WK_REQUIRE(is_known, WICK_EFORMAT, "bad bytecode: %s is given too few arguments",
               in->call->name);
    return wk_put_constant(in->code, value);
}

static wick_status put_if(cook *in) {
    size_t open;
    WK_CHECK(put_expression(in));
    WK_CHECK(wk_begin_branch(in->code, &open));
    WK_CHECK(put_expression(in));
    WK_CHECK(wk_put_else(in->code, &open));
    WK_CHECK(put_expression(in));
    wk_end_branch(in->code, open);
    accept(in, ")");
    return WICK_OK;
}

/* The alternative is a literal, so it can be skipped. */
static wick_status put_or(cook *in) {
    size_t argument = (size_t)(*in->at++ - '0'), open;
    wick_value value;
    bool is_known;
    WK_CHECK(wk_call_constant(in->call, argument, &is_known, &value));
    if (is_known) {
        WK_CHECK(wk_is_none(value) ? put_expression(in) : put_argument(in, argument));
    } else {
        WK_CHECK(put_argument(in, argument));
        WK_CHECK(wk_put_constant(in->code, wk_none()));
        WK_CHECK(wk_put_operator(in->code, "aten::__is__", 2));
        WK_CHECK(wk_begin_branch(in->code, &open));
        WK_CHECK(put_expression(in));
        WK_CHECK(wk_put_else(in->code, &open));
        WK_CHECK(put_argument(in, argument));
        wk_end_branch(in->code, open);
    }
    in->at = strchr(in->at, ')') + 1;
    return WICK_OK;
}

static wick_status put_fold(cook *in) {
    wk_assembler *code = in->code;
    size_t open;
    in->turn = wk_take_registers(code, 2);
    WK_CHECK(wk_put_constant(code, wk_int(0)));
    WK_CHECK(put_expression(in));
    WK_CHECK(wk_put_constant(code, wk_bool(true)));
    WK_CHECK(put_expression(in));
    WK_CHECK(wk_begin_loop(code, 1, &open));
    WK_CHECK(wk_put_stores(code, in->turn, 2));
    WK_CHECK(wk_put_constant(code, wk_bool(true)));
    WK_CHECK(put_expression(in));
    accept(in, ")");
    return wk_end_loop(code, open);
}

static wick_status put_operator(cook *in, size_t length) {
    char name[64] = "aten::";
    int64_t count;
    size_t start = memchr(in->at, ':', length) ? 0 : strlen(name);
    memcpy(name + start, in->at, WK_MIN(length, sizeof name - start - 1));
    in->at += length + 1;
    WK_CHECK(put_items(in, ")", &count));
    return wk_put_operator(in->code, name, count);
}

static wick_status put_expression(cook *in) {
    wick_value value;
    int64_t count;
    if (accept(in, "$i")) return wk_put(in->code, WK_BC_LOAD, in->turn, 0);
    if (accept(in, "$a")) return wk_put(in->code, WK_BC_MOVE, in->turn + 1, 0);
    if (accept(in, "$")) return put_argument(in, (size_t)(*in->at++ - '0'));
    if (accept(in, "if(")) return put_if(in);
    if (accept(in, "or($")) return put_or(in);
    if (accept(in, "fold(")) return put_fold(in);
    if (accept(in, "[")) {
        WK_CHECK(put_items(in, "]", &count));
        return wk_put_typed(in->code, WK_BC_LIST_CONSTRUCT, "List[int]", count);
    }
    size_t length = strcspn(in->at, "(),]");
    if (in->at[length] == '(') return put_operator(in, length);
    WK_CHECK(read_literal(in->code->cx, in->at, length, &value));
    in->at += length;
    return wk_put_constant(in->code, value);
}

static wick_status put_recipe(wk_assembler *code, const wk_call *call, const recipe *chosen) {
    size_t pushed = (size_t)call->pushed;
    cook in = {code, call, chosen->expression, wk_take_registers(code, pushed)};
    WK_CHECK(wk_put_stores(code, in.arguments, pushed));
    WK_CHECK(put_expression(&in));
    return wk_put_each(code, WK_BC_DROPR, in.arguments, pushed);
}

/* ---- Choosing ---- */

/* Whether anything but the call, registers aside, is given the list and so might change it. */
static bool has_other_use(const wk_call *call, const wk_instruction *list) {
    const wk_analysis *old = call->analysis;
    size_t own_uses = 0;
    for (int32_t i = 0; i < old->flow.effects.items[call->at].pops; i++)
        own_uses += wk_flow_source(old->function, &old->flow, call->at, (size_t)i) == list;
    return old->uses[list - old->function->instructions.items] > own_uses;
}

/* 0 if it isn't known. */
static size_t known_length(const wk_call *call, size_t argument) {
    const wk_flat_function *function = call->analysis->function;
    if (argument >= call->positional) return 0;
    const wk_instruction *source =
        wk_flow_source(function, &call->analysis->flow, call->at, argument);
    if (source && source->opcode == WK_BC_LIST_CONSTRUCT)
        return has_other_use(call, source) ? 0 : (size_t)source->n;
    if (!source || source->opcode != WK_BC_LOADC) return 0;
    wick_value list = function->constants.items[source->x];
    return list.tag == WICK_LIST ? wk_count(list) : 0;
}

static wick_status applies(const recipe *candidate, const wk_call *call, bool *out) {
    const wk_port *port = call->analysis->port;
    const char *literal = candidate->given.literal;
    wick_value expected;
    *out = strcmp(candidate->name, call->name) == 0 &&
           (port->release < candidate->until || !call->history->in[port->release]) &&
           (!candidate->is_recent || port->model->has_recent_writer) &&
           (!candidate->upgrades || wk_is_upgraded(port->model->file_version, call->name));
    if (*out && literal) {
        WK_CHECK(read_literal(port->cx, literal, strlen(literal), &expected));
        WK_CHECK(wk_call_passes(call, candidate->given.argument, expected, out));
    }
    *out = *out && (!candidate->list_length || known_length(call, 1) == candidate->list_length);
    return WICK_OK;
}

wick_status wk_use_equivalents(wk_assembler *code, const wk_analysis *old, size_t at) {
    if (old->function->instructions.items[at].opcode != WK_BC_OP) return wk_keep(code, old, at);
    wk_call call = wk_call_at(old, at);
    for (size_t i = 0; call.is_plain && i < WK_COUNT(recipes); i++) {
        bool is_chosen;
        WK_CHECK(applies(&recipes[i], &call, &is_chosen));
        if (is_chosen) return put_recipe(code, &call, &recipes[i]);
    }
    return wk_keep(code, old, at);
}
