/* Finds operators by name, among the build's and those that the caller registered. */
#include <string.h>

#include "base/selection.h"
#include "ir/schema.h"

static int compare_name(const wk_op *op, const char *name, size_t length) {
    size_t own = wk_schema_name_length(op->schema);
    int order = memcmp(op->schema, name, WK_MIN(own, length));
    return order ? order : (own > length) - (own < length);
}

static size_t first_not_below(const char *name, size_t length) {
    size_t low = 0, high = wk_op_count;
    while (low < high) {
        size_t middle = low + (high - low) / 2;
        if (compare_name(wk_op_table[middle], name, length) < 0)
            low = middle + 1;
        else
            high = middle;
    }
    return low;
}

/* Parses the operator's schema into the place that `*link` points to, and moves that on. */
static wick_status add_overload(wick_ctx *cx, wk_arena *arena, const wk_op *op,
                                uint32_t refused_dtypes, const wk_schema ***link) {
    wk_schema *schema;
    WK_CHECK(wk_schema_parse(cx, arena, op->schema, &schema));
    schema->op = op;
    schema->aliases |= op->flags & WK_OP_CUSTOM;
    if (op->flags & WK_OP_SPARSE) ((wk_param *)schema->arguments)->kinds |= 1u << WICK_RECORD;
    for (size_t i = 0; i < schema->argument_count; i++)
        ((wk_param *)schema->arguments)[i].refused_dtypes = refused_dtypes;
    **link = schema;
    *link = &schema->next_overload;
    return WICK_OK;
}

/* The arena gets a copy, since a program outlives the context that loaded it. */
static wick_status add_custom(wick_ctx *cx, wk_arena *arena, const wk_custom_op *custom,
                              const wk_schema ***link) {
    wk_custom_op *copy;
    WK_CHECK(wk_arena_copy(cx, arena, custom, 1, sizeof *custom, &copy));
    WK_CHECK(
        wk_arena_text(cx, arena, custom->op.schema, strlen(custom->op.schema), &copy->op.schema));
    copy->next = NULL;
    return add_overload(cx, arena, &copy->op, 0, link);
}

wick_status wk_schemas_overloads(wick_ctx *cx, wk_schemas *schemas, const char *name, size_t length,
                                 const wk_schema **out) {
    wk_arena *arena = schemas->by_name.arena;
    const wk_schema **link = out;
    if ((*out = wk_map_get(&schemas->by_name, name, length))) return WICK_OK;
    for (size_t i = first_not_below(name, length);
         i < wk_op_count && compare_name(wk_op_table[i], name, length) == 0; i++)
        WK_CHECK(add_overload(cx, arena, wk_op_table[i],
                              wk_op_refused_dtypes ? wk_op_refused_dtypes[i] : 0, &link));
    for (const wk_custom_op *custom = cx->custom_ops; custom; custom = custom->next)
        if (compare_name(&custom->op, name, length) == 0)
            WK_CHECK(add_custom(cx, arena, custom, &link));
    return *out ? wk_map_set(cx, &schemas->by_name, (*out)->name, length, *out) : WICK_OK;
}

wick_status wk_schemas_find(wick_ctx *cx, wk_schemas *schemas, const char *full_name,
                            const wk_schema **out) {
    WK_CHECK(wk_schemas_overloads(cx, schemas, full_name, wk_schema_name_length(full_name), out));
    while (*out && strcmp((*out)->full_name, full_name) != 0) *out = (*out)->next_overload;
    return WICK_OK;
}
