/* The frame around a function's statements: parameters, result, places and failure. */
#include "import/script/lowering.h"

enum { LONGEST_QUOTED_LINE = 240 };

wick_status wk_lower_place(wick_ctx *cx, wk_lowering *lowering, uint32_t line, wk_span text) {
    if (lowering->keeps_place) return WICK_OK;
    wk_arena *arena = lowering->builder.arena;
    wk_place *place;
    WK_CHECK(WK_ARENA_NEW(cx, arena, 1, &place));
    *place = (wk_place){lowering->function->full_name, lowering->file, line};
    lowering->builder.place = place;
    return wk_arena_text(cx, arena, text.start, WK_MIN(text.length, LONGEST_QUOTED_LINE),
                         &place->text);
}

static wick_status parse_body(wick_ctx *cx, wk_lowering *lowering, const wk_statement *definition,
                              wk_statement **out) {
    *out = NULL;
    if (!definition->unparsed) return WICK_OK;
    wk_parser parser = {cx, &lowering->arena, *definition->unparsed};
    wick_status st = wk_parse_statements(&parser, out);
    if (st == WICK_OK && wk_lexer_column(&parser.lexer) > definition->indent)
        st = wk_parser_expected(&parser, "the indentation of the function's first line");
    if (st != WICK_OK)
        WK_CHECK(wk_lower_place(cx, lowering, parser.lexer.line, wk_lexer_line(&parser.lexer)));
    return st;
}

wick_status wk_lower_body(wick_ctx *cx, wk_lowering *lowering, const wk_statement *definition,
                          const wk_type *hint, wk_var **out) {
    wk_statement *statement;
    WK_CHECK(parse_body(cx, lowering, definition, &statement));
    for (; statement; statement = statement->next) {
        if (statement->kind == WK_STATEMENT_RETURN && !statement->next) {
            WK_CHECK(wk_lower_place(cx, lowering, statement->line, statement->text));
            return wk_lower_expression(cx, lowering, statement->value, hint, out);
        }
        WK_CHECK(wk_lower_statement(cx, lowering, statement));
    }
    WK_REQUIRE(!hint || hint->kind == WK_TYPE_NONE, WICK_EFORMAT,
               "the function ends without returning its result");
    *out = lowering->none;
    return WICK_OK;
}

static wick_status make_graph(wick_ctx *cx, wk_lowering *lowering, wk_body_maker *make,
                              const void *source) {
    wk_builder *builder = &lowering->builder;
    const wk_function *function = lowering->function;
    wk_block *body = builder->block;
    wk_var *result;
    WK_CHECK(wk_add_vars(builder, NULL, &body->parameters, function->argument_count));
    for (size_t i = 0; i < function->argument_count; i++)
        body->parameters.items[i]->type = function->arguments[i].type;
    WK_CHECK(wk_emit_constant(builder, wk_none(), NULL, &lowering->none));
    WK_CHECK(make(cx, lowering, source, &result));
    return wk_set_vars(builder, &body->results, 1, &result);
}

wick_status wk_lower_function(wick_ctx *cx, wk_lowering *lowering, wk_body_maker *make,
                              const void *source) {
    wk_unit *unit = lowering->unit;
    lowering->builder =
        wk_builder_for(cx, unit->program, lowering->function, unit->import->constants);
    lowering->scope.variables.arena = &lowering->arena;
    wick_status st = make_graph(cx, lowering, make, source);
    WK_VECTOR_FREE(cx, &lowering->scope.log);
    wk_arena_free(cx, &lowering->arena);
    if (st == WICK_OK) return st;
    if (lowering->builder.place) wk_message_add_place(cx, lowering->builder.place);
    return wk_function_defer_failure(cx, unit->program, lowering->function, st);
}

static wick_status make_defined(wick_ctx *cx, wk_lowering *lowering, const void *source,
                                wk_var **out) {
    const wk_statement *definition = source;
    wk_var **parameter = lowering->builder.block->parameters.items;
    WK_CHECK(wk_lower_place(cx, lowering, definition->line, definition->text));
    for (const wk_expression *item = definition->value->items; item; item = item->next)
        WK_CHECK(wk_scope_assign(cx, &lowering->scope, item->text, (wk_binding){*parameter++}));
    return wk_lower_body(cx, lowering, definition, lowering->function->result, out);
}

wick_status wk_unit_lower(wick_ctx *cx, wk_unit *unit, wk_unit_function *lowered) {
    if (lowered->lowering_begun) return WICK_OK;
    lowered->lowering_begun = true;
    wk_lowering *lowering;
    WK_CHECK(WK_ARENA_NEW(cx, &unit->arena, 1, &lowering));
    *lowering = (wk_lowering){unit, lowered->function, lowered->file};
    wk_unit_class *owner = lowered->owner;
    if (owner && owner->cls->kind == WK_CLASS_PLAIN && owner->cls->attribute_count == 0 &&
        wk_is_name(lowered->definition->target, "__init__"))
        lowering->initialized = owner;
    return wk_lower_function(cx, lowering, make_defined, lowered->definition);
}
