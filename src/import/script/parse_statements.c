#include "base/context.h"
#include "import/script/syntax.h"

static bool take_keyword(wk_parser *parser, const char *keyword) {
    wk_lexer *lexer = &parser->lexer;
    if (lexer->kind != WK_TOKEN_NAME || !wk_span_is(lexer->token, keyword) ||
        wk_lexer_at_target(lexer))
        return false;
    wk_lexer_advance(lexer);
    return true;
}

static wick_status end_line(wk_parser *parser) {
    if (wk_parser_take(parser, WK_TOKEN_NEWLINE)) return WICK_OK;
    return wk_parser_expected(parser, "the end of the line");
}

static wick_status end_header(wk_parser *parser) {
    WK_CHECK(wk_parser_require(parser, ':'));
    return end_line(parser);
}

/* block := ':' NEWLINE statements, which are indented by more than their header */
static wick_status parse_block(wk_parser *parser, ptrdiff_t indent, wk_statement **out) {
    WK_CHECK(end_header(parser));
    if (wk_lexer_column(&parser->lexer) <= indent) return WICK_OK;
    WK_CHECK(wk_descend(parser->cx, "blocks"));
    wick_status st = wk_parse_statements(parser, out);
    wk_ascend(parser->cx);
    return st;
}

/* 'if' expression block ['else' block] */
static wick_status parse_if(wk_parser *parser, wk_statement *statement) {
    statement->kind = WK_STATEMENT_IF;
    WK_CHECK(wk_parse_expression(parser, &statement->value));
    WK_CHECK(parse_block(parser, statement->indent, &statement->body));
    if (wk_lexer_column(&parser->lexer) != statement->indent || !take_keyword(parser, "else"))
        return WICK_OK;
    return parse_block(parser, statement->indent, &statement->otherwise);
}

/* 'for' NAME 'in' 'range' '(' expression ')' block */
static wick_status parse_for(wk_parser *parser, wk_statement *statement) {
    statement->kind = WK_STATEMENT_FOR;
    WK_CHECK(wk_parse_name(parser, &statement->target));
    if (!take_keyword(parser, "in") || !take_keyword(parser, "range"))
        return wk_parser_expected(parser, "'in range'");
    WK_CHECK(wk_parser_require(parser, '('));
    WK_CHECK(wk_parse_expression(parser, &statement->value));
    WK_CHECK(wk_parser_require(parser, ')'));
    return parse_block(parser, statement->indent, &statement->body);
}

/* 'while' expression block */
static wick_status parse_while(wk_parser *parser, wk_statement *statement) {
    statement->kind = WK_STATEMENT_WHILE;
    WK_CHECK(wk_parse_expression(parser, &statement->value));
    return parse_block(parser, statement->indent, &statement->body);
}

/* 'with' expression ['as' NAME] block */
static wick_status parse_with(wk_parser *parser, wk_statement *statement) {
    statement->kind = WK_STATEMENT_WITH;
    WK_CHECK(wk_parse_expression(parser, &statement->value));
    if (take_keyword(parser, "as")) WK_CHECK(wk_parse_name(parser, &statement->target));
    return parse_block(parser, statement->indent, &statement->body);
}

/* 'def' NAME parameters ['->' expression] block */
static wick_status parse_def(wk_parser *parser, wk_statement *statement) {
    statement->kind = WK_STATEMENT_DEF;
    WK_CHECK(wk_parse_name(parser, &statement->target));
    WK_CHECK(wk_parse_parameters(parser, &statement->value));
    if (wk_parser_take(parser, WK_TOKEN_ARROW))
        WK_CHECK(wk_parse_expression(parser, &statement->annotation));
    WK_CHECK(end_header(parser));
    if (wk_lexer_column(&parser->lexer) <= statement->indent) return WICK_OK;
    WK_CHECK(wk_arena_copy(parser->cx, parser->arena, &parser->lexer, 1, sizeof parser->lexer,
                           &statement->unparsed));
    wk_lexer_skip_block(&parser->lexer, statement->indent);
    return WICK_OK;
}

/* 'class' NAME ['(' NAME ')'] block */
static wick_status parse_class(wk_parser *parser, wk_statement *statement) {
    statement->kind = WK_STATEMENT_CLASS;
    WK_CHECK(wk_parse_name(parser, &statement->target));
    if (wk_parser_take(parser, '(')) {
        WK_CHECK(wk_parse_name(parser, &statement->value));
        WK_CHECK(wk_parser_require(parser, ')'));
    }
    return parse_block(parser, statement->indent, &statement->body);
}

/* 'return' expressions */
static wick_status parse_return(wk_parser *parser, wk_statement *statement) {
    statement->kind = WK_STATEMENT_RETURN;
    WK_CHECK(wk_parse_expressions(parser, &statement->value));
    return end_line(parser);
}

/* expressions [':' expression] ['=' expressions] */
static wick_status parse_simple(wk_parser *parser, wk_statement *statement) {
    WK_CHECK(wk_parse_expressions(parser, &statement->target));
    if (wk_parser_take(parser, ':')) WK_CHECK(wk_parse_expression(parser, &statement->annotation));
    if (wk_parser_take(parser, '=')) WK_CHECK(wk_parse_expressions(parser, &statement->value));
    statement->kind = WK_STATEMENT_ASSIGN;
    if (!statement->annotation && !statement->value) {
        statement->kind = WK_STATEMENT_EXPRESSION;
        statement->value = statement->target;
        statement->target = NULL;
    }
    return end_line(parser);
}

static wick_status parse_statement(wk_parser *parser, wk_statement *statement) {
    statement->indent = wk_lexer_column(&parser->lexer);
    statement->line = parser->lexer.line;
    statement->text = wk_lexer_line(&parser->lexer);
    if (take_keyword(parser, "if")) return parse_if(parser, statement);
    if (take_keyword(parser, "for")) return parse_for(parser, statement);
    if (take_keyword(parser, "while")) return parse_while(parser, statement);
    if (take_keyword(parser, "with")) return parse_with(parser, statement);
    if (take_keyword(parser, "def")) return parse_def(parser, statement);
    if (take_keyword(parser, "class")) return parse_class(parser, statement);
    if (take_keyword(parser, "return")) return parse_return(parser, statement);
    return parse_simple(parser, statement);
}

wick_status wk_parse_statements(wk_parser *parser, wk_statement **out) {
    wk_lexer *lexer = &parser->lexer;
    ptrdiff_t indent = wk_lexer_column(lexer);
    *out = NULL;
    while (lexer->kind != WK_TOKEN_END && wk_lexer_column(lexer) >= indent) {
        if (wk_lexer_column(lexer) > indent) return wk_parser_expected(parser, "less indentation");
        if (take_keyword(parser, "pass")) {
            WK_CHECK(end_line(parser));
        } else if (indent == 0 && take_keyword(parser, "import")) { /* in the oldest files */
            while (!wk_parser_take(parser, WK_TOKEN_NEWLINE)) wk_lexer_advance(lexer);
        } else {
            WK_CHECK(WK_ARENA_NEW(parser->cx, parser->arena, 1, out));
            WK_CHECK(parse_statement(parser, *out));
            out = &(*out)->next;
        }
    }
    return WICK_OK;
}
