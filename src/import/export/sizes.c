/* The checks of sizes that may vary: ranges, sizes that inputs share or derive from one another,
 * and guards. They all stand in one branch, which WICK_CHECK_SIZES can skip. */
#include <stdio.h>
#include <stdlib.h>

#include "import/export/arithmetic.h"
#include "import/export/expression.h"

/* PyTorch assumes that a size is at least this while it traces, and then accepts smaller ones. */
enum { ASSUMED_MINIMUM = 2 };

typedef struct phrase {
    char text[320];
} phrase;

/* One dynamic dimension of a tensor, or a dynamic int. */
typedef struct dynamic_size {
    const char *text;
    wk_term form;
    wk_var *var;
    const char *subject;
    bool is_settled;
    struct dynamic_size *next;
} dynamic_size;

typedef struct size_checks {
    wk_call *call;
    wk_map symbols;
    dynamic_size *first, **end;
} size_checks;

/* NULL for a fixed size. */
static const char *expression_in(const json_object *size) {
    json_object *expression = wk_json_member(size, "as_expr", json_type_object);
    return json_object_get_string(wk_json_member(expression, "expr_str", json_type_string));
}

static bool is_solvable(wk_term form) { return form.is_linear && form.symbol && form.scale > 0; }

static phrase formula(wk_term form, const char *text) {
    phrase out;
    char scale[24] = "", offset[32] = "";
    if (!is_solvable(form)) return snprintf(out.text, sizeof out.text, "%.200s", text), out;
    if (form.scale != 1) snprintf(scale, sizeof scale, "%" PRId64 "*", form.scale);
    if (form.offset)
        snprintf(offset, sizeof offset, " %c %" PRIu64, form.offset < 0 ? '-' : '+',
                 form.offset < 0 ? -(uint64_t)form.offset : (uint64_t)form.offset);
    snprintf(out.text, sizeof out.text, "%s%.100s%s", scale, form.symbol->name, offset);
    return out;
}

wick_status wk_note_size(wk_call *call, json_object *size) {
    const char *text = expression_in(size);
    int64_t fixed;
    if (!text) {
        WK_CHECK(wk_json_int(call->cx, size, "as_int", &fixed));
        wk_text_printf(call->cx, &call->notes, "%" PRId64, fixed);
        return WICK_OK;
    }
    wk_expression expression;
    wick_status st =
        wk_examine_expression(call, &(wk_map){.arena = call->scratch}, text, &expression);
    if (st != WICK_EUNSUPPORTED) WK_CHECK(st);
    wk_text_puts(call->cx, &call->notes, formula(st ? (wk_term){0} : expression.value, text).text);
    return WICK_OK;
}

/* What wick can't compile goes unchecked, and the user is told. */
static wick_status examine(size_checks *checks, const char *text, wk_expression *out,
                           bool *usable) {
    wick_ctx *cx = checks->call->cx;
    wick_status st = wk_examine_expression(checks->call, &checks->symbols, text, out);
    *usable = st == WICK_OK;
    if (st != WICK_EUNSUPPORTED) return st;
    wk_warnf(cx, "this constraint on the inputs is not checked: %.300s (%s)", text, cx->message);
    wk_text_printf(cx, &checks->call->notes, "\nnot checked: %.300s", text);
    return WICK_OK;
}

/* ---- Sizes ---- */

/* `axis` is negative for an int. */
static wick_status add_size(size_checks *checks, const wk_leaf *leaf, int64_t axis,
                            const json_object *size) {
    wk_call *call = checks->call;
    const char *text = expression_in(size);
    wk_expression expression;
    dynamic_size *added;
    bool usable = false;
    if (text) WK_CHECK(examine(checks, text, &expression, &usable));
    if (!usable) return WICK_OK;
    WK_CHECK(WK_ARENA_NEW(call->cx, call->scratch, 1, &added));
    *added = (dynamic_size){text, expression.value, leaf->var};
    *checks->end = added;
    checks->end = &added->next;
    phrase subject;
    wk_var *inputs[2] = {leaf->var};
    if (axis < 0) {
        snprintf(subject.text, sizeof subject.text, "input %s", leaf->path);
    } else {
        snprintf(subject.text, sizeof subject.text, "dimension %" PRId64 " of input %s", axis,
                 leaf->path);
        WK_CHECK(wk_emit_int(call->builder, axis, &inputs[1]));
        WK_CHECK(wk_emit_named(call->builder, "aten::size.int", 2, inputs, &added->var));
    }
    return wk_arena_text(call->cx, call->scratch, subject.text, strlen(subject.text),
                         &added->subject);
}

static wick_status collect_sizes(size_checks *checks) {
    for (size_t i = 0; i < checks->call->leaf_count; i++) {
        const wk_leaf *leaf = &checks->call->leaves[i];
        json_object *sizes = wk_json_member(leaf->meta, "sizes", json_type_array);
        if (leaf->size) WK_CHECK(add_size(checks, leaf, -1, leaf->size));
        for (size_t axis = 0; axis < wk_json_count(sizes); axis++)
            WK_CHECK(add_size(checks, leaf, (int64_t)axis, wk_json_at(sizes, axis)));
    }
    return WICK_OK;
}

static wick_status emit_bounds(wk_builder *builder, const dynamic_size *size, wk_var *least,
                               wk_var *most, const char *reason) {
    wk_var *inputs[5] = {size->var, NULL, least, most};
    WK_CHECK(wk_emit_string(builder, size->subject, &inputs[1]));
    WK_CHECK(wk_emit_string(builder, reason, &inputs[4]));
    return wk_emit_named(builder, "wick::check_size", 5, inputs, NULL);
}

/* One end of a size's range, from that of its symbol; `open` if it has none. */
static int64_t bound_of(const wk_call *call, wk_term form, const char *end, int64_t open) {
    json_object *ranges = wk_json_member(call->program, "range_constraints", json_type_object);
    json_object *range = wk_json_member(ranges, form.symbol->name, json_type_object);
    json_object *bound = wk_json_member(range, end, json_type_int);
    int64_t scaled;
    bool closed = bound && json_object_get_int64(bound) < INT64_MAX - 1 &&
                  wk_checked_mul(json_object_get_int64(bound), form.scale, &scaled) &&
                  wk_checked_add(scaled, form.offset, &scaled);
    return closed ? scaled : open;
}

static void note_range(wk_call *call, wk_symbol *symbol) {
    wk_term alone = {.symbol = symbol, .scale = 1};
    int64_t least = bound_of(call, alone, "min_val", 0),
            most = bound_of(call, alone, "max_val", INT64_MAX);
    if (symbol->is_noted) return;
    symbol->is_noted = true;
    wk_text_printf(call->cx, &call->notes, "\n%.100s: %" PRId64, symbol->name, least);
    if (most == INT64_MAX)
        wk_text_puts(call->cx, &call->notes, " or more");
    else
        wk_text_printf(call->cx, &call->notes, " to %" PRId64, most);
}

static wick_status check_range(wk_call *call, const dynamic_size *size) {
    int64_t least = bound_of(call, size->form, "min_val", INT64_MIN);
    int64_t most = bound_of(call, size->form, "max_val", INT64_MAX);
    wk_var *bounds[2];
    note_range(call, size->form.symbol);
    if (least <= ASSUMED_MINIMUM) least = INT64_MIN;
    if (least == INT64_MIN && most == INT64_MAX) return WICK_OK;
    WK_CHECK(wk_emit_int(call->builder, least, &bounds[0]));
    WK_CHECK(wk_emit_int(call->builder, most, &bounds[1]));
    return emit_bounds(call->builder, size, bounds[0], bounds[1], "");
}

static wick_status with_constant(wk_builder *builder, const char *function, int64_t number,
                                 wk_var **value) {
    wk_var *operands[2] = {*value};
    WK_CHECK(wk_emit_int(builder, number, &operands[1]));
    return wk_emit_arithmetic(builder, function, (wk_vars){operands, 2}, value);
}

/* Gives a symbol the value that a size implies. Checking the size against that value then refuses
 * one that no whole value gives. */
static wick_status solve(wk_builder *builder, dynamic_size *size) {
    wk_symbol *symbol = size->form.symbol;
    symbol->var = size->var;
    symbol->source = size->subject;
    size->is_settled = size->form.scale == 1;
    if (size->form.offset) WK_CHECK(with_constant(builder, "sub", size->form.offset, &symbol->var));
    return size->is_settled ? WICK_OK
                            : with_constant(builder, "floordiv", size->form.scale, &symbol->var);
}

static wick_status check_agreement(size_checks *checks, const dynamic_size *size) {
    wk_expression expected;
    phrase reason, form = formula(size->form, size->text);
    WK_CHECK(wk_compile_expression(checks->call, &checks->symbols, size->text, &expected));
    if (expected.is_open) return WICK_OK;
    const wk_symbol *symbol = is_solvable(size->form) ? size->form.symbol : NULL;
    if (!symbol)
        snprintf(reason.text, sizeof reason.text, " (%.200s)", form.text);
    else if (symbol->source == size->subject)
        snprintf(reason.text, sizeof reason.text, " or another size of the form %.200s", form.text);
    else if (wk_same_text(form.text, symbol->name))
        snprintf(reason.text, sizeof reason.text, ", like %.250s", symbol->source);
    else
        snprintf(reason.text, sizeof reason.text, " (%.60s, where %.30s follows from %.180s)",
                 form.text, symbol->name, symbol->source);
    return emit_bounds(checks->call->builder, size, expected.value.var, expected.value.var,
                       reason.text);
}

static wick_status check_sizes(size_checks *checks) {
    WK_CHECK(collect_sizes(checks));
    /* A size that is the symbol itself is the best source for it. */
    for (int derived = 0; derived < 2; derived++) {
        for (dynamic_size *size = checks->first; size; size = size->next) {
            if (!is_solvable(size->form) || derived != (size->form.scale != 1 || size->form.offset))
                continue;
            if (derived || !size->form.symbol->var) WK_CHECK(check_range(checks->call, size));
            if (!size->form.symbol->var) WK_CHECK(solve(checks->call->builder, size));
        }
    }
    for (const dynamic_size *size = checks->first; size; size = size->next)
        if (!size->is_settled) WK_CHECK(check_agreement(checks, size));
    return WICK_OK;
}

/* ---- Guards ---- */

/* Writes L['x'] as x, and a numbered leaf by its path. */
static void add_readable(const wk_call *call, wk_text *text, const char *guard) {
    enum { LONGEST_GUARD = 400 };
    size_t limit = text->length + LONGEST_GUARD;
    while (*guard && text->length < limit && !text->status) {
        const char *name = wk_after_prefix(guard, "L['"), *end = name ? strstr(name, "']") : NULL;
        const char *number = wk_after_prefix(guard, "L['flat_args'][");
        char *after = NULL;
        unsigned long leaf = number ? strtoul(number, &after, 10) : 0;
        if (number && leaf < call->leaf_count && *after == ']') {
            wk_text_puts(call->cx, text, call->leaves[leaf].path);
            guard = after + 1;
        } else if (end) {
            wk_text_add(call->cx, text, name, (size_t)(end - name));
            guard = end + 2;
        } else {
            wk_text_add(call->cx, text, guard++, 1);
        }
    }
    if (*guard) wk_text_puts(call->cx, text, "...");
}

static wick_status check_guard(size_checks *checks, const char *guard) {
    wk_call *call = checks->call;
    wk_builder *builder = call->builder;
    wk_var *inputs[2 + 2 * WK_MOST_MENTIONS];
    wk_expression condition;
    bool usable;
    WK_CHECK(examine(checks, guard, &condition, &usable));
    if (!usable || condition.is_open) return WICK_OK;
    WK_CHECK(wk_compile_expression(call, &checks->symbols, guard, &condition));
    WK_CHECK(wk_emit_conversion(builder, condition.value.var, WK_TYPE_BOOL, &inputs[0]));
    wk_text_puts(call->cx, &call->notes, "\nrequires ");
    size_t start = call->notes.length;
    add_readable(call, &call->notes, guard);
    WK_CHECK(call->notes.status);
    WK_CHECK(wk_emit_string(builder, call->notes.bytes + start, &inputs[1]));
    for (size_t i = 0; i < condition.mention_count; i++) {
        WK_CHECK(wk_emit_string(builder, condition.mentions[i]->path, &inputs[2 + 2 * i]));
        inputs[3 + 2 * i] = condition.mentions[i]->var;
    }
    return wk_emit_named(builder, "wick::check_guard", 2 + 2 * condition.mention_count, inputs,
                         NULL);
}

wick_status wk_check_dynamic_sizes(wk_call *call) {
    wk_builder *builder = call->builder;
    wk_block *outer = builder->block;
    json_object *guards = wk_json_member(call->program, "guards_code", json_type_array);
    size_checks checks = {call, {.arena = call->scratch}, .end = &checks.first};
    wk_var *enabled;
    wk_node *branch;
    WK_CHECK(wk_emit_named(builder, "wick::checks_sizes", 0, NULL, &enabled));
    WK_CHECK(wk_emit(builder, WK_NODE_IF, 1, &enabled, 0, &branch));
    builder->block = branch->blocks[0];
    WK_CHECK(check_sizes(&checks));
    for (size_t i = 0; i < wk_json_count(guards); i++) {
        WK_CHECK(wk_json_expect(call->cx, wk_json_at(guards, i), json_type_string, "guards_code"));
        WK_CHECK(check_guard(&checks, json_object_get_string(wk_json_at(guards, i))));
    }
    builder->block = outer;
    if (branch->blocks[0]->first) return WICK_OK;
    wk_block_remove(outer, branch);
    wk_block_remove(outer, enabled->node);
    return WICK_OK;
}
