#include "import/script/scope.h"

static wick_status bind(wick_ctx *cx, wk_scope *scope, wk_variable *variable, wk_binding binding) {
    WK_CHECK(WK_PUSH(cx, &scope->log, (wk_assignment){variable, variable->binding}));
    variable->binding = binding;
    return WICK_OK;
}

wick_status wk_scope_assign(wick_ctx *cx, wk_scope *scope, wk_span name, wk_binding binding) {
    wk_variable *variable = wk_scope_find(scope, name);
    if (!variable) {
        WK_CHECK(WK_ARENA_NEW(cx, scope->variables.arena, 1, &variable));
        variable->name = name;
        WK_CHECK(wk_map_set(cx, &scope->variables, name.start, name.length, variable));
    }
    return bind(cx, scope, variable, binding);
}

wick_status wk_scope_set(wick_ctx *cx, wk_scope *scope, wk_variable *variable, wk_var *value) {
    return bind(cx, scope, variable, (wk_binding){value});
}

wick_status wk_scope_undo(wick_ctx *cx, wk_scope *scope, size_t mark, wk_assignments *out) {
    size_t most = scope->log.count - mark, stamp = ++scope->stamp;
    WK_CHECK(WK_ARENA_NEW(cx, scope->variables.arena, most, &out->items));
    out->count = 0;
    for (size_t i = mark; i < scope->log.count; i++) {
        wk_assignment first = scope->log.items[i];
        if (first.variable->stamp == stamp) continue;
        first.variable->stamp = stamp;
        out->items[out->count++] = (wk_assignment){first.variable, first.variable->binding};
        first.variable->binding = first.binding;
    }
    scope->log.count = mark;
    return WICK_OK;
}

/* Logs an assignment that changes nothing. */
static wick_status touch_targets(wick_ctx *cx, wk_scope *scope, const wk_expression *target) {
    if (target->kind == WK_EXPRESSION_TUPLE) {
        for (const wk_expression *item = target->items; item; item = item->next)
            WK_CHECK(touch_targets(cx, scope, item));
    } else if (target->kind == WK_EXPRESSION_NAME) {
        wk_variable *variable = wk_scope_find(scope, target->text);
        if (variable && variable->binding.value)
            return bind(cx, scope, variable, variable->binding);
    }
    return WICK_OK;
}

/* The parser has limited the depth. */
static wick_status touch_assigned(wick_ctx *cx, wk_scope *scope, const wk_statement *statement) {
    for (; statement; statement = statement->next) {
        if (statement->target) WK_CHECK(touch_targets(cx, scope, statement->target));
        WK_CHECK(touch_assigned(cx, scope, statement->body));
        WK_CHECK(touch_assigned(cx, scope, statement->otherwise));
    }
    return WICK_OK;
}

wick_status wk_scope_carried(wick_ctx *cx, wk_scope *scope, const wk_statement *body,
                             wk_assignments *out) {
    size_t mark = wk_scope_mark(scope);
    WK_CHECK(touch_assigned(cx, scope, body));
    return wk_scope_undo(cx, scope, mark, out);
}
