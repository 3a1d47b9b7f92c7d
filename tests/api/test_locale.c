/* The host program's locale changes nothing that wick reads, computes or writes. */
#define _POSIX_C_SOURCE 200809L // NOLINT(bugprone-reserved-identifier)

#include <locale.h>
#include <stdio.h>
#include <stdlib.h>

#include "support/checkpoints.h"
#include "support/replay.h"

static void assert_commas(void) {
    char text[16];
    snprintf(text, sizeof text, "%.1f", 0.5);
    assert_string_equal(text, "0,5");
}

/* German in Latin-1 has decimal commas, and letters beyond ASCII. It is compiled here, since few
 * systems have it installed. */
static int speak_german(void **state) {
    char folder[] = "/tmp/wick-locale-XXXXXX", command[128];
    (void)state;
    if (!mkdtemp(folder)) return -1;
    snprintf(command, sizeof command, "localedef -i de_DE -f ISO-8859-1 %s/de_DE", folder);
    bool speaks = !system(command) && !setenv("LOCPATH", folder, 1) && setlocale(LC_ALL, "de_DE");
    unsetenv("LOCPATH");
    snprintf(command, sizeof command, "rm -r %s", folder);
    return system(command) || !speaks ? -1 : 0;
}

WK_TEST(models_of_each_format_give_the_recorded_answers) {
    const char *names[] = {"language-numbers", "language-strings", "script-values", "mobile-v8",
                           "mobile-v9",        "export-call",      "export-control"};
    for (size_t i = 0; i < WK_COUNT(names); i++) {
        char path[64];
        wick_ctx *cx = wk_test_context();
        wick_value model;
        snprintf(path, sizeof path, "cases/%s.model", names[i]);
        WK_ASSERT_OK(wick_load(cx, path, &model));
        snprintf(path, sizeof path, "cases/%s.calls", names[i]);
        assert_int_equal(wk_test_replay(cx, wk_test_keep(cx, model), path, "de_DE"), 0);
        wk_test_context_end(cx);
    }
    assert_commas();
}

WK_TEST(numbers_are_written_with_points) {
    wick_ctx *cx = wk_test_context();
    wick_value text;
    WK_ASSERT_OK(wick_repr(cx, wick_float(1234.5), &text));
    assert_string_equal(wk_as_string(wk_test_keep(cx, text))->bytes, "1234.5");
    wk_test_context_end(cx);
    assert_commas();
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(models_of_each_format_give_the_recorded_answers),
        cmocka_unit_test(numbers_are_written_with_points),
    };
    return cmocka_run_group_tests(tests, speak_german, NULL);
}
