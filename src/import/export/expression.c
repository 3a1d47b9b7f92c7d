#include "import/export/expression.h"

#include <math.h>

#include "base/platform.h"
#include "import/export/arithmetic.h"

#define DIGITS "0123456789"
#define WORD_CHARACTERS "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ_" DIGITS

typedef struct parser {
    wick_ctx *cx;
    const wk_call *call;
    wk_builder *builder;
    wk_map *symbols;
    const char *next;
    wk_expression *out;
} parser;

typedef struct word {
    char text[48];
} word;

/* Binding power, weakest first. */
typedef enum level { CHOICE, OR, AND, NOT, COMPARISON, BITS, SUM, PRODUCT, SIGN, POWER } level;

static wick_status parse(parser *p, level weakest, wk_term *out);

/* ---- Tokens ---- */

#define unexpected(p)                                                                              \
    wk_errorf((p)->cx, WICK_EUNSUPPORTED, "wick can't follow it at \"%.30s\"", (p)->next)

static bool is_word_character(char character) {
    return character && strchr(WORD_CHARACTERS, character);
}

static bool accept(parser *p, const char *token) {
    p->next += strspn(p->next, " \n");
    const char *rest = wk_after_prefix(p->next, token);
    if (!rest || (is_word_character(rest[-1]) && is_word_character(rest[0]))) return false;
    p->next = rest + strspn(rest, " \n");
    return true;
}

static wick_status expect(parser *p, const char *token) {
    return accept(p, token) ? WICK_OK : unexpected(p);
}

static wick_status read_word(parser *p, const char *characters, word *out) {
    size_t length = strspn(p->next, characters);
    if (length == 0 || length >= sizeof out->text) return unexpected(p);
    memcpy(out->text, p->next, length);
    out->text[length] = '\0';
    p->next += length;
    return WICK_OK;
}

static wick_status read_number(parser *p, wick_value *out) {
    bool negative = accept(p, "-");
    size_t digits = strspn(p->next, DIGITS);
    if (digits == 0) return unexpected(p);
    if (p->next[digits] == '.' || p->next[digits] == 'e') {
        double real = 0;
        p->next += wk_parse_double(p->next, strspn(p->next, DIGITS ".e+-"), &real);
        return *out = wk_float(negative ? -real : real), WICK_OK;
    }
    int64_t whole = 0;
    for (; digits > 0; digits--, p->next++)
        if (!wk_checked_mul(whole, 10, &whole) || !wk_checked_add(whole, *p->next - '0', &whole))
            return unexpected(p);
    return *out = wk_int(negative ? -whole : whole), WICK_OK;
}

/* A number, or a string without escapes, which becomes a temporary. */
static wick_status read_literal(parser *p, wick_value *out) {
    char quote = *p->next;
    if (quote != '\'' && quote != '"') return read_number(p, out);
    const char *end = strchr(p->next + 1, quote);
    if (!end) return unexpected(p);
    WK_CHECK(wk_string_new(p->cx, p->next + 1, (size_t)(end - p->next - 1), out));
    p->next = end + 1;
    return wk_temporary(p->cx, *out);
}

/* subscript: '[' literal ']', after the bracket */
static wick_status read_subscript(parser *p, wick_value *out) {
    WK_CHECK(read_literal(p, out));
    return expect(p, "]");
}

/* ---- Terms ---- */

static wick_status constant(parser *p, wick_value value, wk_term *out) {
    *out = (wk_term){.is_linear = value.tag == WICK_INT, .offset = value.as.i};
    return wk_emit_constant(p->builder, value, NULL, &out->var);
}

static wick_status symbol_named(parser *p, const char *name, wk_term *out) {
    wk_symbol *symbol = wk_map_get(p->symbols, name, strlen(name));
    if (!symbol) {
        WK_CHECK(WK_ARENA_NEW(p->cx, p->call->scratch, 1, &symbol));
        WK_CHECK(wk_arena_text(p->cx, p->call->scratch, name, strlen(name), &symbol->name));
        WK_CHECK(wk_map_set(p->cx, p->symbols, symbol->name, strlen(name), symbol));
    }
    *out = (wk_term){symbol->var, true, symbol, 1, 0};
    p->out->is_open |= !symbol->var;
    return symbol->var ? WICK_OK : wk_emit_int(p->builder, 0, &out->var);
}

/* Whether the sum, difference or product of two linear terms is one too. */
static bool combine(const char *function, wk_term a, wk_term b, wk_term *out) {
    if (!a.is_linear || !b.is_linear) return false;
    out->symbol = a.symbol ? a.symbol : b.symbol;
    if (wk_same_text(function, "mul"))
        return !(a.symbol && b.symbol) && wk_checked_mul(a.offset, b.offset, &out->offset) &&
               wk_checked_mul(a.scale + b.scale, a.symbol ? b.offset : a.offset, &out->scale);
    if (b.symbol && b.symbol != out->symbol) return false;
    if (wk_same_text(function, "add"))
        return wk_checked_add(a.scale, b.scale, &out->scale) &&
               wk_checked_add(a.offset, b.offset, &out->offset);
    return wk_same_text(function, "sub") && wk_checked_sub(a.scale, b.scale, &out->scale) &&
           wk_checked_sub(a.offset, b.offset, &out->offset);
}

static wick_status apply(parser *p, const char *function, size_t count, wk_var **operands,
                         wk_term *out) {
    *out = (wk_term){0};
    for (size_t i = 0; i < count; i++)
        if (operands[i]->type->kind < WK_TYPE_BOOL || operands[i]->type->kind > WK_TYPE_FLOAT)
            return unexpected(p);
    WK_CHECK(wk_emit_arithmetic(p->builder, function, (wk_vars){operands, count}, &out->var));
    if (out->var) return WICK_OK;
    return wk_errorf(p->cx, WICK_EUNSUPPORTED, "wick lacks the function %s", function);
}

static wick_status apply_binary(parser *p, const char *function, wk_term a, wk_term b,
                                wk_term *out) {
    WK_CHECK(apply(p, function, 2, (wk_var *[]){a.var, b.var}, out));
    out->is_linear = combine(function, a, b, out);
    return WICK_OK;
}

/* ---- Inputs ---- */

/* A guard names `*args` and `**kwargs` as the source did, but the arguments are args_0, args_1 and
 * the keywords themselves. Strict export numbers the leaves instead. */
static wick_status find_variadic(parser *p, wick_value name, wk_tree *leaf, const wk_tree **out) {
    wick_value key;
    WK_CHECK(expect(p, "["));
    WK_CHECK(read_subscript(p, &key));
    if (key.tag == WICK_INT && wk_string_is(name, "flat_args")) {
        *leaf = (wk_tree){.leaf = (size_t)key.as.i};
        return *out = leaf->leaf < p->call->leaf_count ? leaf : NULL, WICK_OK;
    }
    if (key.tag == WICK_INT && name.tag == WICK_STRING) {
        wk_text numbered = {0};
        wk_text_printf(p->cx, &numbered, "%s_%" PRId64, wk_as_string(name)->bytes, key.as.i);
        WK_CHECK(wk_string_from_text(p->cx, &numbered, &key));
        WK_CHECK(wk_temporary(p->cx, key));
    }
    *out = wk_tree_child(&p->call->arguments, key);
    return WICK_OK;
}

/* step: subscript | '.' field */
static wick_status read_step(parser *p, wick_value *out) {
    word field;
    if (accept(p, "[")) return read_subscript(p, out);
    WK_CHECK(expect(p, "."));
    WK_CHECK(read_word(p, WORD_CHARACTERS, &field));
    WK_CHECK(wk_string_from(p->cx, field.text, out));
    return wk_temporary(p->cx, *out);
}

/* input: 'L' subscript step*, after the first bracket */
static wick_status find_leaf(parser *p, const wk_leaf **out) {
    wick_value key;
    wk_tree numbered;
    WK_CHECK(read_subscript(p, &key));
    const wk_tree *tree = wk_tree_child(&p->call->arguments, key);
    if (!tree) WK_CHECK(find_variadic(p, key, &numbered, &tree));
    while (tree && tree->kind != WICK_NONE) {
        WK_CHECK(read_step(p, &key));
        tree = wk_tree_child(tree, key);
    }
    /* A size is read while the inputs are being taken apart, so it may name one not yet there. */
    if (!tree || !p->call->leaves[tree->leaf].var) return unexpected(p);
    *out = &p->call->leaves[tree->leaf];
    return WICK_OK;
}

static void mention(wk_expression *expression, const wk_leaf *leaf) {
    for (size_t i = 0; i < expression->mention_count; i++)
        if (expression->mentions[i] == leaf) return;
    if (expression->mention_count < WK_MOST_MENTIONS)
        expression->mentions[expression->mention_count++] = leaf;
}

/* input ['.size()' subscript | '.stride()' subscript | '.storage_offset()'] */
static wick_status parse_input(parser *p, wk_term *out) {
    const wk_leaf *leaf;
    wick_value axis;
    WK_CHECK(find_leaf(p, &leaf));
    mention(p->out, leaf);
    wk_var *inputs[2] = {leaf->var};
    *out = (wk_term){leaf->var};
    if (accept(p, ".storage_offset()"))
        return wk_emit_named(p->builder, "aten::storage_offset", 1, inputs, &out->var);
    bool size = accept(p, ".size()[");
    if (!size && !accept(p, ".stride()[")) return WICK_OK;
    WK_CHECK(read_subscript(p, &axis));
    WK_CHECK(wk_emit_constant(p->builder, axis, NULL, &inputs[1]));
    return wk_emit_named(p->builder, size ? "aten::size.int" : "aten::stride.int", 2, inputs,
                         &out->var);
}

/* ---- Calls and names ---- */

/* 'Symbol(' string, and then assumptions, which PyTorch doesn't check ')' */
static wick_status parse_symbol(parser *p, wk_term *out) {
    wick_value name;
    WK_CHECK(read_literal(p, &name));
    if (name.tag != WICK_STRING) return unexpected(p);
    p->next += strcspn(p->next, ")");
    WK_CHECK(expect(p, ")"));
    return symbol_named(p, wk_as_string(name)->bytes, out);
}

static const char *python_name(const char *function) {
    static const char *const sympy[][2] = {
        {"Add", "add"}, {"Mul", "mul"},         {"FloorDiv", "floordiv"}, {"CleanDiv", "floordiv"},
        {"Mod", "mod"}, {"PythonMod", "mod"},   {"Max", "max"},           {"Min", "min"},
        {"Pow", "pow"}, {"PowByNatural", "pow"}};
    for (size_t i = 0; i < WK_COUNT(sympy); i++)
        if (wk_same_text(function, sympy[i][0])) return sympy[i][1];
    return function;
}

/* name '(' expression (',' expression)* ')'. More than two operands fold from the left. */
static wick_status parse_call(parser *p, const char *name, wk_term *out) {
    if (wk_same_text(name, "Symbol")) return parse_symbol(p, out);
    WK_CHECK(parse(p, CHOICE, out));
    if (accept(p, ")"))
        return wk_same_text(name, "Integer") ? WICK_OK
                                             : apply(p, name, 1, (wk_var *[]){out->var}, out);
    do {
        wk_term next;
        WK_CHECK(expect(p, ","));
        WK_CHECK(parse(p, CHOICE, &next));
        WK_CHECK(apply_binary(p, python_name(name), *out, next, out));
    } while (!accept(p, ")"));
    return WICK_OK;
}

static wick_status parse_named(parser *p, wk_term *out) {
    word name;
    WK_CHECK(read_word(p, WORD_CHARACTERS ".", &name));
    if (accept(p, "(")) return parse_call(p, name.text, out);
    if (wk_same_text(name.text, "L") && accept(p, "[")) return parse_input(p, out);
    if (wk_same_text(name.text, "True") || wk_same_text(name.text, "False"))
        return constant(p, wk_bool(name.text[0] == 'T'), out);
    if (wk_same_text(name.text, "math.inf") || wk_same_text(name.text, "inf"))
        return constant(p, wk_float(INFINITY), out);
    return symbol_named(p, name.text, out);
}

/* ---- Operators ---- */

/* operand: '(' expression ')' | 'not' expression | '-' expression | number | name... */
static wick_status parse_operand(parser *p, wk_term *out) {
    wick_value number;
    wk_term zero;
    if (accept(p, "(")) {
        WK_CHECK(parse(p, CHOICE, out));
        return expect(p, ")");
    }
    if (accept(p, "not")) {
        WK_CHECK(parse(p, NOT, out));
        return apply(p, "not", 1, (wk_var *[]){out->var}, out);
    }
    if (accept(p, "-")) {
        WK_CHECK(parse(p, SIGN, out));
        WK_CHECK(constant(p, wk_int(0), &zero));
        return apply_binary(p, "sub", zero, *out, out);
    }
    if (strspn(p->next, DIGITS) == 0) return parse_named(p, out);
    WK_CHECK(read_number(p, &number));
    return constant(p, number, out);
}

/* The right side of `and` and `or` only runs if it decides. */
static wick_status parse_logical(parser *p, level own, wk_term *out) {
    wk_builder *builder = p->builder;
    wk_block *outer = builder->block;
    wk_var *left;
    wk_term right;
    WK_CHECK(wk_emit_conversion(builder, out->var, WK_TYPE_BOOL, &left));
    *out = (wk_term){0};
    WK_CHECK(wk_emit_value(builder, WK_NODE_IF, 1, &left, left->type, &out->var));
    wk_block *const *blocks = out->var->node->blocks;
    builder->block = blocks[own == OR];
    WK_CHECK(parse(p, own + 1, &right));
    WK_CHECK(wk_emit_conversion(builder, right.var, WK_TYPE_BOOL, &right.var));
    builder->block = outer;
    WK_CHECK(wk_set_vars(builder, &blocks[own == OR]->results, 1, &right.var));
    return wk_set_vars(builder, &blocks[own != OR]->results, 1, &left);
}

/* value 'if' condition 'else' expression */
static wick_status parse_choice(parser *p, wk_term *out) {
    wk_term condition, otherwise;
    WK_CHECK(parse(p, OR, &condition));
    WK_CHECK(expect(p, "else"));
    WK_CHECK(parse(p, CHOICE, &otherwise));
    return apply(p, "ite", 3, (wk_var *[]){condition.var, out->var, otherwise.var}, out);
}

/* Of two tokens that start alike, the longer comes first. */
static const struct infix {
    const char *token, *function;
    level level;
} infixes[] = {{"if", NULL, CHOICE},        {"or", NULL, OR},          {"and", NULL, AND},
               {"==", "eq", COMPARISON},    {"!=", "ne", COMPARISON},  {"<=", "le", COMPARISON},
               {">=", "ge", COMPARISON},    {"<", "lt", COMPARISON},   {">", "gt", COMPARISON},
               {"&", "and_", BITS},         {"|", "or_", BITS},        {"+", "add", SUM},
               {"-", "sub", SUM},           {"**", "pow", POWER},      {"*", "mul", PRODUCT},
               {"//", "floordiv", PRODUCT}, {"/", "truediv", PRODUCT}, {"%", "mod", PRODUCT}};

static const struct infix *accept_infix(parser *p, level weakest) {
    for (size_t i = 0; i < WK_COUNT(infixes); i++)
        if (infixes[i].level >= weakest && accept(p, infixes[i].token)) return &infixes[i];
    return NULL;
}

static wick_status parse_chain(parser *p, level weakest, wk_term *out) {
    WK_CHECK(parse_operand(p, out));
    for (const struct infix *infix; (infix = accept_infix(p, weakest));) {
        wk_term right;
        if (!infix->function) {
            WK_CHECK(infix->level == CHOICE ? parse_choice(p, out)
                                            : parse_logical(p, infix->level, out));
            continue;
        }
        WK_CHECK(parse(p, infix->level == POWER ? SIGN : infix->level + 1, &right));
        WK_CHECK(apply_binary(p, infix->function, *out, right, out));
    }
    return WICK_OK;
}

/* expression: operand (infix expression)*, with no infix weaker than `weakest` */
static wick_status parse(parser *p, level weakest, wk_term *out) {
    WK_CHECK(wk_descend(p->cx, "the expressions for sizes"));
    wick_status st = parse_chain(p, weakest, out);
    wk_ascend(p->cx);
    return st;
}

static wick_status compile(const wk_call *call, wk_builder builder, wk_map *symbols,
                           const char *text, wk_expression *out) {
    parser p = {call->cx, call, &builder, symbols, text, out};
    *out = (wk_expression){0};
    WK_CHECK(parse(&p, CHOICE, &out->value));
    return *p.next ? unexpected(&p) : WICK_OK;
}

wick_status wk_compile_expression(const wk_call *call, wk_map *symbols, const char *text,
                                  wk_expression *out) {
    return compile(call, *call->builder, symbols, text, out);
}

wick_status wk_examine_expression(const wk_call *call, wk_map *symbols, const char *text,
                                  wk_expression *out) {
    wk_graph nowhere = {0};
    wk_builder builder = *call->builder;
    builder.arena = call->scratch;
    builder.graph = &nowhere;
    builder.block = &nowhere.body;
    return compile(call, builder, symbols, text, out);
}
