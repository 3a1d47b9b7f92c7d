/* An exported program checks its inputs with operators of wick's own (ops/export/inputs.c). Here
 * they become comparisons and raises, since the program may give wrong results for other inputs.
 * The kinds of the arguments need no check: the runtime holds them to the schema. */
#include <inttypes.h>
#include <math.h>
#include <string.h>

#include "mobile/emitter.h"
#include "value/dtype.h"
#include "value/repr.h"

enum { LONGEST_QUOTED = 100 };

/* The builder inserts before the check, whose inputs after the first are mostly constants. */
typedef struct lowering {
    wick_ctx *cx;
    wk_builder *builder;
    const wk_node *check;
    wk_text message; /* for the next raise */
} lowering;

static wick_value constant_input(const lowering *in, size_t at) {
    const wick_value *constant = wk_constant_of(wk_input(in->check, at));
    return constant ? *constant : wk_none();
}

static const char *text_input(const lowering *in, size_t at) {
    wick_value text = constant_input(in, at);
    return text.tag == WICK_STRING ? wk_as_string(text)->bytes : "";
}

static wick_status require(lowering *in, wk_var *condition) {
    wk_builder raising = *in->builder;
    wk_node *branch;
    wick_value text;
    wk_var *message;
    WK_CHECK(wk_string_from_text(in->cx, &in->message, &text));
    WK_CHECK(wk_temporary(in->cx, text));
    WK_CHECK(wk_emit(in->builder, WK_NODE_IF, 1, &condition, 0, &branch));
    raising.block = branch->blocks[1];
    raising.before = NULL;
    WK_CHECK(wk_emit_constant(&raising, text, NULL, &message));
    return wk_emit_named(&raising, "prim::RaiseException", 1, &message, NULL);
}

static wick_status require_that(lowering *in, const char *comparison, wk_var *left, wk_var *right) {
    wk_var *holds;
    WK_CHECK(wk_emit_named(in->builder, comparison, 2, (wk_var *[]){left, right}, &holds));
    return require(in, holds);
}

/* That an operator on the checked value, and on `axis` unless that is negative,
 * gives `expected`. */
static wick_status require_measure(lowering *in, const char *measure, int64_t axis,
                                   int64_t expected) {
    wk_var *inputs[] = {wk_input(in->check, 0), NULL}, *found, *wanted;
    if (axis >= 0) WK_CHECK(wk_emit_constant(in->builder, wk_int(axis), NULL, &inputs[1]));
    WK_CHECK(wk_emit_named(in->builder, measure, axis >= 0 ? 2 : 1, inputs, &found));
    WK_CHECK(wk_emit_constant(in->builder, wk_int(expected), NULL, &wanted));
    return require_that(in, "aten::eq.int", found, wanted);
}

static wick_status lower_tensor(lowering *in) {
    wick_value sizes = constant_input(in, 3);
    const char *path = text_input(in, 1);
    wick_dtype dtype;
    WK_CHECK(wk_dtype_from_code(in->cx, constant_input(in, 2).as.i, &dtype));
    wk_text_printf(in->cx, &in->message, "input %s must have dtype %s", path, wk_dtype_name(dtype));
    WK_CHECK(require_measure(in, "prim::dtype", -1, dtype));
    if (sizes.tag != WICK_LIST) return WICK_OK;
    wk_text_printf(in->cx, &in->message, "input %s must have %zu dimension%s", path,
                   wk_count(sizes), wk_plural(wk_count(sizes)));
    WK_CHECK(require_measure(in, "aten::dim", -1, (int64_t)wk_count(sizes)));
    for (size_t axis = 0; axis < wk_count(sizes); axis++) {
        int64_t size = wk_items(sizes)[axis].as.i;
        if (size < 0) continue;
        wk_text_printf(in->cx, &in->message, "dimension %zu of input %s must be %" PRId64, axis,
                       path, size);
        WK_CHECK(require_measure(in, "aten::size.int", (int64_t)axis, size));
    }
    return WICK_OK;
}

static wick_status require_count(lowering *in, const char *measure, int64_t count) {
    wk_text_printf(in->cx, &in->message, "input %s must have %" PRId64 " item%s", text_input(in, 1),
                   count, wk_plural((size_t)count));
    return require_measure(in, measure, -1, count);
}

/* A tuple's length is part of its type. */
static wick_status lower_length(lowering *in) {
    if (wk_input(in->check, 0)->type->kind != WK_TYPE_LIST) return WICK_OK;
    return require_count(in, "aten::len.t", constant_input(in, 2).as.i);
}

/* Every key is looked up afterwards, so only further ones could go unnoticed. */
static wick_status lower_keys(lowering *in) {
    wick_value keys = constant_input(in, 2);
    if (keys.tag != WICK_LIST) return WICK_OK;
    return require_count(in, "aten::len.Dict_str", (int64_t)wk_count(keys));
}

static wick_status lower_constant(lowering *in) {
    static const char *const comparisons[WICK_STRING + 1] = {[WICK_NONE] = "aten::__is__",
                                                             [WICK_BOOL] = "aten::eq.bool",
                                                             [WICK_INT] = "aten::eq.int",
                                                             [WICK_FLOAT] = "aten::eq.float",
                                                             [WICK_STRING] = "aten::eq.str"};
    wick_value constant = constant_input(in, 2);
    wk_var *value = wk_input(in->check, 0);
    if (constant.tag > WICK_STRING || !comparisons[constant.tag]) return WICK_OK;
    wk_text_printf(in->cx, &in->message, "input %s must be ", text_input(in, 1));
    wk_text_repr(in->cx, &in->message, constant, LONGEST_QUOTED);
    wk_text_puts(in->cx, &in->message, ", as it was when the program was exported");
    if (constant.tag == WICK_FLOAT && isnan(constant.as.f))
        return require_that(in, "aten::ne.float", value, value);
    return require_that(in, comparisons[constant.tag], value, wk_input(in->check, 2));
}

static wick_status require_bound(lowering *in, size_t at, const char *side,
                                 const char *comparison) {
    wick_value bound = constant_input(in, at);
    if (wk_identical(bound, wk_int(INT64_MAX))) return WICK_OK;
    wk_text_printf(in->cx, &in->message, "%s must be at %s ", text_input(in, 1), side);
    if (bound.tag == WICK_INT)
        wk_text_printf(in->cx, &in->message, "%" PRId64, bound.as.i);
    else
        wk_text_puts(in->cx, &in->message, "what the other sizes give");
    wk_text_puts(in->cx, &in->message, text_input(in, 4));
    return require_that(in, comparison, wk_input(in->check, 0), wk_input(in->check, at));
}

static wick_status lower_size(lowering *in) {
    WK_CHECK(require_bound(in, 2, "least", "aten::ge.int"));
    return require_bound(in, 3, "most", "aten::le.int");
}

static wick_status lower_guard(lowering *in) {
    wk_text_printf(in->cx, &in->message, "the program was exported for inputs with %s",
                   text_input(in, 1));
    return require(in, wk_input(in->check, 0));
}

static wick_status lower_node(wk_builder *builder, wk_block *block, wk_node *node) {
    static const struct {
        const char *name;
        wick_status (*lower)(lowering *);
    } checks[] = {{"wick::check_tensor", lower_tensor}, {"wick::check_length", lower_length},
                  {"wick::check_keys", lower_keys},     {"wick::check_constant", lower_constant},
                  {"wick::check_size", lower_size},     {"wick::check_guard", lower_guard}};
    if (strcmp(node->schema->name, "wick::checks_sizes") == 0) {
        node->kind = WK_NODE_CONSTANT;
        node->constant = wk_bool(true);
        return WICK_OK;
    }
    for (size_t i = 0; i < WK_COUNT(checks); i++) {
        if (strcmp(node->schema->name, checks[i].name) != 0) continue;
        lowering in = {builder->cx, builder, node};
        builder->block = block;
        builder->before = node;
        builder->place = node->place;
        wick_status st = checks[i].lower(&in);
        wk_text_free(in.cx, &in.message);
        wk_block_remove(block, node);
        return st;
    }
    return WICK_OK;
}

/* The depth of blocks was bounded when they were made. */
wick_status wk_lower_input_checks(wk_builder *builder, wk_block *block) {
    for (wk_node *node = block->first, *next; node; node = next) {
        next = node->next;
        for (int i = 0; i < 2 && node->blocks[i]; i++)
            WK_CHECK(wk_lower_input_checks(builder, node->blocks[i]));
        if (node->kind == WK_NODE_OP) WK_CHECK(lower_node(builder, block, node));
    }
    return WICK_OK;
}
