/* wick's half of operators.py.
 *
 *     call_operators                  prints the schema of every operator
 *     call_operators CALLS.pt OUT.pt  makes a list of calls, each a tuple (overload, arguments)
 *     call_operators CALLS.pt         the same, but keeps no answers
 *
 * For each call it saves the error's message, or a tuple of the results, the arguments that the
 * schema writes, and whether a result shares memory with an argument. It names each call on
 * standard output first, so that a crash or a hang can be traced. */
#include <stdio.h>
#include <unistd.h>

#include "ops/op.h"
#include "support/context.h"

enum { MAX_RESULTS = 8, MAX_SECONDS = 60, MAX_MEMORY = 256 << 20 };

static bool uses_storage(wick_value value, const wk_storage *storage) {
    if (value.tag == WICK_TENSOR) return wk_as_tensor(value)->storage == storage;
    for (size_t i = 0; wk_is_seq(value) && i < wk_count(value); i++)
        if (uses_storage(wk_items(value)[i], storage)) return true;
    return false;
}

static bool shares_storage(wick_value value, wick_value others) {
    if (value.tag == WICK_TENSOR) return uses_storage(others, wk_as_tensor(value)->storage);
    for (size_t i = 0; wk_is_seq(value) && i < wk_count(value); i++)
        if (shares_storage(wk_items(value)[i], others)) return true;
    return false;
}

static wick_value answer(wick_ctx *cx, const wk_schema *schema, wick_value arguments) {
    wick_value results[MAX_RESULTS], parts[3], whole;
    if (wk_test_operator(cx, schema->full_name, wk_count(arguments), wk_items(arguments),
                         results)) {
        WK_ASSERT_OK(wk_string_from(cx, wick_error(cx), &whole));
        return whole;
    }
    WK_ASSERT_OK(wk_tuple_new(cx, schema->result_count, results, &parts[0]));
    WK_ASSERT_OK(wk_list_new(cx, 0, NULL, &parts[1]));
    for (size_t i = 0; i < schema->argument_count; i++)
        if (schema->arguments[i].writes)
            WK_ASSERT_OK(wk_list_append(cx, parts[1], wk_items(arguments)[i]));
    parts[2] = wk_bool(shares_storage(parts[0], arguments));
    WK_ASSERT_OK(wk_tuple_new(cx, WK_COUNT(parts), parts, &whole));
    for (size_t i = 0; i < WK_COUNT(parts); i++) wk_release(cx, parts[i]);
    return whole;
}

static void answer_all(wick_ctx *cx, const char *calls_path, const char *answers_path) {
    wk_arena arena = {0};
    wk_schemas schemas = {{.arena = &arena}};
    wick_value calls, answers;
    WK_ASSERT_OK(wick_values_load(cx, calls_path, &calls));
    WK_ASSERT_OK(wk_list_new(cx, 0, NULL, &answers));
    for (size_t i = 0; i < wk_count(calls); i++) {
        const wick_value *call = wk_items(wk_items(calls)[i]);
        const wk_schema *schema;
        printf("%zu\n", i);
        alarm(MAX_SECONDS);
        WK_ASSERT_OK(wk_schemas_find(cx, &schemas, wk_as_string(call[0])->bytes, &schema));
        WK_ASSERT_OK(wk_list_append_owned(cx, answers, answer(cx, schema, call[1])));
        if (!answers_path) WK_ASSERT_OK(wk_seq_resize(cx, answers, 0));
        wk_temporaries_release(cx, 0);
    }
    printf("%zu\n", wk_count(calls));
    if (answers_path) WK_ASSERT_OK(wick_values_save(cx, answers, answers_path));
    wk_release(cx, answers);
    wk_release(cx, calls);
    wk_arena_free(cx, &arena);
}

int main(int count, char **words) {
    if (count == 1) {
        for (size_t i = 0; i < wk_op_count; i++) puts(wk_op_table[i]->schema);
        return 0;
    }
    setvbuf(stdout, NULL, _IOLBF, BUFSIZ);
    wick_ctx *cx = wk_test_context();
    WK_ASSERT_OK(wick_set_option(cx, WICK_MAX_MEMORY, MAX_MEMORY));
    answer_all(cx, words[1], words[2]);
    wk_test_context_end(cx);
    return 0;
}
