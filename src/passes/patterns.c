#include "passes/patterns.h"

#include <string.h>

bool wk_is_operator(const wk_node *node, const char *full_name) {
    return node && node->kind == WK_NODE_OP && strcmp(node->schema->full_name, full_name) == 0;
}

bool wk_is_in_family(const wk_node *node, const char *name) {
    size_t length = strlen(name);
    if (!node || node->kind != WK_NODE_OP || strncmp(node->schema->name, name, length) != 0)
        return false;
    const char *rest = node->schema->name + length;
    return node->outputs.count && strcmp(rest, node->schema->writes ? "_" : "") == 0;
}

bool wk_input_is(const wk_node *node, size_t at, wick_value expected) {
    const wick_value *value = wk_constant_of(wk_input(node, at));
    return value && wk_identical(*value, expected);
}
