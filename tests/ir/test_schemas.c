/* The table of operators, and the schemas in it. */
#include <string.h>

#include "ir/schema.h"
#include "support/context.h"
#include "value/repr.h"

WK_TEST(every_operator_is_found_by_its_name_and_has_valid_defaults) {
    wick_ctx *cx = wk_test_context();
    wk_arena arena = {0};
    wk_schemas schemas = {{.arena = &arena}};
    for (size_t i = 0; i < wk_op_count; i++) {
        wk_schema *parsed = NULL;
        const wk_schema *found = NULL;
        WK_ASSERT_OK(wk_schema_parse(cx, &arena, wk_op_table[i]->schema, &parsed));
        WK_ASSERT_OK(wk_schemas_find(cx, &schemas, parsed->full_name, &found));
        if (!found || found->op != wk_op_table[i])
            fail_msg("%s is declared twice, or out of order", parsed->full_name);
        for (const wk_param *param = parsed->arguments;
             param < parsed->arguments + parsed->argument_count; param++) {
            wick_value value = {0};
            if (!param->default_text) continue;
            WK_ASSERT_OK(wk_param_default(cx, param, &value));
            if (!(param->kinds >> value.tag & 1))
                fail_msg("%s: the default of %s is of the wrong kind", parsed->full_name,
                         param->name);
            wk_release(cx, value);
        }
    }
    wk_arena_free(cx, &arena);
    wk_test_context_end(cx);
}

WK_TEST(a_schema_gives_types_defaults_and_effects) {
    wick_ctx *cx = wk_test_context();
    wk_arena arena = {0};
    wk_schema *schema = NULL;
    wk_text text = {0};
    WK_ASSERT_OK(wk_schema_parse(cx, &arena,
                                 "a::b.c(Tensor(a!)[] xs, SymInt[2] pad=1, str s=\"x, \\n\", *, "
                                 "float?[] f=[1, None]) -> (str, t)[]",
                                 &schema));
    assert_string_equal(schema->overload, "c");
    assert_true(schema->writes && schema->arguments[0].writes_items &&
                schema->arguments[3].keyword_only && schema->result_count == 1);
    for (size_t i = 1; i < schema->argument_count; i++) {
        wick_value value = {0};
        WK_ASSERT_OK(wk_param_default(cx, &schema->arguments[i], &value));
        wk_text_repr(cx, &text, value, 100);
        wk_release(cx, value);
    }
    wk_text_type(cx, &text, schema->results[0].type);
    assert_string_equal(wk_text_string(&text), "[1, 1]\"x, \\n\"[1.0, None]List[Tuple[str, t]]");
    WK_ASSERT_FAILS(wk_schema_parse(cx, &arena, "a::b(Tensor x", &schema), WICK_EVALUE,
                    "a::b(Tensor x");
    wk_text_free(cx, &text);
    wk_arena_free(cx, &arena);
    wk_test_context_end(cx);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(every_operator_is_found_by_its_name_and_has_valid_defaults),
        cmocka_unit_test(a_schema_gives_types_defaults_and_effects)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
