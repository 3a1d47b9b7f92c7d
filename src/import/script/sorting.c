/* Sorting objects calls their `__lt__`, which no operator can do, so it is written
 * in TorchScript. */
#include "import/script/lowering.h"

/* A binary insertion sort, which keeps equal items in their order. */
static const char sorting_source[] = "def sort():\n"
                                     "  ordered = torch.slice(items, 0, 0)\n"
                                     "  for count in range(torch.len(items)):\n"
                                     "    item, low, high = items[count], 0, count\n"
                                     "    while torch.lt(low, high):\n"
                                     "      middle = torch.floordiv(torch.add(low, high), 2)\n"
                                     "      if reverse:\n"
                                     "        goes_before = ordered[middle].__lt__(item)\n"
                                     "      else:\n"
                                     "        goes_before = item.__lt__(ordered[middle])\n"
                                     "      if goes_before:\n"
                                     "        high = middle\n"
                                     "      else:\n"
                                     "        low = torch.add(middle, 1)\n"
                                     "    torch.insert(ordered, low, item)\n"
                                     "  if in_place:\n"
                                     "    torch.clear(items)\n"
                                     "    torch.extend(items, ordered)\n"
                                     "  return ordered\n";

bool wk_sorts_objects(wk_span name, const wk_actuals *actuals) {
    if (actuals->count == 0 || actuals->count > 2) return false;
    const wk_type *list = actuals->values[0]->type;
    return list->kind == WK_TYPE_LIST && list->parts[0]->kind == WK_TYPE_CLASS &&
           (wk_span_is(name, "torch.sort") || wk_span_is(name, "sorted"));
}

static wick_status lower_source(wick_ctx *cx, wk_lowering *lowering, const wk_actuals *actuals,
                                bool in_place, wk_var **out) {
    static const char *const names[] = {"items", "reverse", "in_place"};
    wk_var *values[] = {actuals->values[0], actuals->values[actuals->count - 1], NULL};
    if (actuals->count == 1)
        WK_CHECK(wk_emit_constant(&lowering->builder, wk_bool(false), NULL, &values[1]));
    WK_CHECK(wk_emit_constant(&lowering->builder, wk_bool(in_place), NULL, &values[2]));
    for (size_t i = 0; i < WK_COUNT(names); i++)
        WK_CHECK(
            wk_scope_assign(cx, &lowering->scope, wk_span_of(names[i]), (wk_binding){values[i]}));
    wk_parser parser = {cx, &lowering->arena, wk_lexer_start(wk_span_of(sorting_source))};
    wk_statement *definition;
    WK_CHECK(wk_parse_statements(&parser, &definition));
    return wk_lower_body(cx, lowering, definition, NULL, out);
}

wick_status wk_lower_object_sort(wick_ctx *cx, wk_lowering *lowering, wk_span name,
                                 const wk_actuals *actuals, wk_var **out) {
    wk_scope outer = lowering->scope;
    lowering->scope = (wk_scope){.variables.arena = &lowering->arena};
    lowering->keeps_place = true;
    wick_status st = lower_source(cx, lowering, actuals, !wk_span_is(name, "sorted"), out);
    lowering->keeps_place = false;
    WK_VECTOR_FREE(cx, &lowering->scope.log);
    lowering->scope = outer;
    return st;
}
