/* Replays tests/cases/ (see tests/make/fixtures.py) on every instruction set, without the passes,
 * and on two threads. An argument, such as 'rnn-*', picks cases. */
#define _POSIX_C_SOURCE 200809L // NOLINT(bugprone-reserved-identifier)

#include <glob.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "support/replay.h"

enum { LONGEST_PATH = 256 };

/* Gives the number of calls that went wrong. */
static int replay(const char *calls_path, wk_isa isa, bool optimize, int threads) {
    char model_path[LONGEST_PATH], label[64];
    wick_ctx *cx = wk_test_context();
    wick_value model = {0};
    snprintf(model_path, sizeof model_path, "%.*smodel",
             (int)(strlen(calls_path) - strlen("calls")), calls_path);
    cx->isa = isa;
    WK_ASSERT_OK(wick_set_option(cx, WICK_OPTIMIZE, optimize));
    WK_ASSERT_OK(wick_set_option(cx, WICK_THREADS, threads));
    WK_ASSERT_OK(wick_load(cx, model_path, &model));
    snprintf(label, sizeof label, "%s, optimize %d, threads %d", wk_isa_name(isa), optimize,
             threads);
    int faults = wk_test_replay(cx, model, calls_path, label);
    wick_release(cx, model);
    wk_test_context_end(cx);
    return faults;
}

static void replay_every_way(void **path) {
    wk_isa best = wk_cpu_best_isa();
    for (int isa = (int)best; isa >= 0; isa--)
        assert_int_equal(replay(*path, (wk_isa)isa, true, 1), 0);
    assert_int_equal(replay(*path, best, false, 1), 0);
    assert_int_equal(replay(*path, best, true, 2), 0);
}

int main(int count, char **arguments) {
    char pattern[LONGEST_PATH];
    glob_t found;
    snprintf(pattern, sizeof pattern, "cases/%s.calls", count > 1 ? arguments[1] : "*");
    if (glob(pattern, 0, NULL, &found)) {
        fprintf(stderr, "nothing matches %s; run this in tests/\n", pattern);
        return 1;
    }
    struct CMUnitTest *tests = calloc(found.gl_pathc, sizeof *tests);
    for (size_t i = 0; tests && i < found.gl_pathc; i++)
        tests[i] = (struct CMUnitTest){found.gl_pathv[i], replay_every_way,
                                       .initial_state = found.gl_pathv[i]};
    int failed = !tests || _cmocka_run_group_tests("cases", tests, found.gl_pathc, NULL, NULL);
    free(tests);
    globfree(&found);
    return failed;
}
