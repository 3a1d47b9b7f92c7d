/* The listing of a graph. Constants appear where they are used. */
#include "ir/program.h"
#include "value/repr.h"

enum { LONGEST_CONSTANT = 60 };

typedef struct printer {
    wick_ctx *cx;
    wk_text *text;
} printer;

static void put(printer *p, const char *string) { wk_text_puts(p->cx, p->text, string); }
static void indent(printer *p, int depth) { wk_text_printf(p->cx, p->text, "%*s", 2 * depth, ""); }

static void put_vars(printer *p, wk_vars vars) {
    for (size_t i = 0; i < vars.count; i++) {
        const wk_var *var = vars.items[i];
        if (i) put(p, ", ");
        if (wk_constant_of(var))
            wk_text_repr(p->cx, p->text, var->node->constant, LONGEST_CONSTANT);
        else
            wk_text_printf(p->cx, p->text, "%%%u", (unsigned)var->id);
    }
}

static const char *attribute_name(const wk_node *node) {
    const wk_var *owner = wk_input(node, 0);
    const wk_class *cls = owner->type->cls;
    return cls && node->index < cls->attribute_count ? cls->attributes[node->index].name : NULL;
}

static void put_action(printer *p, const wk_node *node) {
    static const char *const words[] = {[WK_NODE_POOLED] = "constant",
                                        [WK_NODE_IF] = "if",
                                        [WK_NODE_LOOP] = "loop",
                                        [WK_NODE_GUARDED] = "try",
                                        [WK_NODE_NEW_OBJECT] = "new",
                                        [WK_NODE_GET_ATTR] = "get",
                                        [WK_NODE_SET_ATTR] = "set",
                                        [WK_NODE_TUPLE] = "tuple",
                                        [WK_NODE_LIST] = "list",
                                        [WK_NODE_DICT] = "dict",
                                        [WK_NODE_UNPACK] = "unpack",
                                        [WK_NODE_IS_INSTANCE] = "isinstance",
                                        [WK_NODE_CAST] = "cast",
                                        [WK_NODE_MISSING_OP] = "missing ",
                                        [WK_NODE_CALL_METHOD] = "method ",
                                        [WK_NODE_CALL] = "call ",
                                        [WK_NODE_OP] = ""};
    put(p, words[node->kind]);
    switch (node->kind) {
    case WK_NODE_OP: put(p, node->schema->full_name); break;
    case WK_NODE_CALL: put(p, node->function->full_name); break;
    case WK_NODE_MISSING_OP:
    case WK_NODE_CALL_METHOD: put(p, node->name); break;
    case WK_NODE_NEW_OBJECT:
    case WK_NODE_IS_INSTANCE:
        put(p, " ");
        wk_text_type(p->cx, p->text,
                     node->kind == WK_NODE_NEW_OBJECT ? wk_result(node, 0)->type : node->type);
        break;
    case WK_NODE_POOLED:
    case WK_NODE_GET_ATTR:
    case WK_NODE_SET_ATTR:
        if (node->kind != WK_NODE_POOLED && attribute_name(node))
            wk_text_printf(p->cx, p->text, ".%s", attribute_name(node));
        else
            wk_text_printf(p->cx, p->text, "[%zu]", node->index);
        break;
    default: break;
    }
}

static void put_block(printer *p, const wk_block *block, int depth, const char *ending);

static void put_node(printer *p, const wk_node *node, int depth) {
    indent(p, depth);
    put_vars(p, node->outputs);
    if (node->outputs.count) put(p, " = ");
    put_action(p, node);
    put(p, "(");
    put_vars(p, node->inputs);
    put(p, ")");
    if (node->blocks[0] && node->blocks[0]->parameters.count) {
        put(p, " as ");
        put_vars(p, node->blocks[0]->parameters);
    }
    put(p, node->blocks[0] ? ":\n" : "\n");
    if (node->blocks[0]) put_block(p, node->blocks[0], depth + 1, "yield");
    if (!node->blocks[1] || (!node->blocks[1]->first && !node->blocks[1]->results.count)) return;
    indent(p, depth);
    put(p, node->kind == WK_NODE_IF ? "else:\n" : "on failure:\n");
    put_block(p, node->blocks[1], depth + 1, "yield");
}

static void put_block(printer *p, const wk_block *block, int depth, const char *ending) {
    for (const wk_node *node = block->first; node; node = node->next)
        if (node->kind != WK_NODE_CONSTANT) put_node(p, node, depth);
    if (!block->results.count) return;
    indent(p, depth);
    wk_text_printf(p->cx, p->text, "%s ", ending);
    put_vars(p, block->results);
    put(p, "\n");
}

void wk_text_graph(wick_ctx *cx, wk_text *text, const wk_graph *graph) {
    printer p = {cx, text};
    put(&p, "(");
    put_vars(&p, graph->body.parameters);
    put(&p, "):\n");
    put_block(&p, &graph->body, 1, "return");
}
