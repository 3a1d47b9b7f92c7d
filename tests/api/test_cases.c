/* Replays tests/cases/ (see tests/make/fixtures.py) on every instruction set, without the passes,
 * and on two threads. An argument, such as 'rnn-*', picks cases. */
#define _POSIX_C_SOURCE 200809L // NOLINT(bugprone-reserved-identifier)

#include <glob.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>

#include "support/compare.h"
#include "support/context.h"
#include "value/sequence.h"

enum { MOST_ARGUMENTS = 64, LONGEST_PATH = 256 };

static wick_value field(wick_value dict, const char *key) {
    return *wk_dict_find_text(dict, key, strlen(key));
}

static bool mentions(const char *message, const char *word) {
    for (; *message; message++)
        if (strncasecmp(message, word, strlen(word)) == 0) return true;
    return false;
}

static wick_status make_call(wick_ctx *cx, wick_value model, wick_value call, wick_value *out) {
    wick_value positional = field(call, "args"), named = field(call, "kwargs"),
               arguments[MOST_ARGUMENTS];
    const char *names[MOST_ARGUMENTS] = {0};
    size_t count = 0;
    assert_true(wk_count(positional) + wk_dict_count(named) <= MOST_ARGUMENTS);
    for (size_t i = 0; i < wk_count(positional); i++) arguments[count++] = wk_items(positional)[i];
    for (size_t i = 0; i < wk_dict_count(named); i++) {
        names[count] = wk_as_string(wk_dict_key(named, i))->bytes;
        arguments[count++] = wk_dict_value(named, i);
    }
    return wick_call_named(cx, model, wk_as_string(field(call, "method"))->bytes, count, arguments,
                           names, out);
}

static wick_status check_call(wick_ctx *cx, wick_value model, wick_value call,
                              wk_tolerance tolerance) {
    wick_value result = {0}, words = field(call, "fails_with");
    wick_status st = make_call(cx, model, call, &result);
    WK_CHECK(wk_temporary(cx, result));
    if (!wk_count(words))
        return st ? st : wk_test_compare(cx, result, field(call, "result"), tolerance);
    WK_REQUIRE(st, WICK_EVALUE, "it should have failed");
    for (size_t i = 0; i < wk_count(words); i++) {
        const char *word = wk_as_string(wk_items(words)[i])->bytes;
        WK_REQUIRE(mentions(cx->message, word), WICK_EVALUE, "the message lacks '%s': %s", word,
                   cx->message);
    }
    return WICK_OK;
}

/* Gives the number of calls that went wrong. */
static int replay(const char *calls_path, wk_isa isa, bool optimize, int threads) {
    char model_path[LONGEST_PATH];
    wick_ctx *cx = wk_test_context();
    wick_value model = {0}, recorded = {0};
    int faults = 0;
    snprintf(model_path, sizeof model_path, "%.*smodel",
             (int)(strlen(calls_path) - strlen("calls")), calls_path);
    cx->isa = isa;
    WK_ASSERT_OK(wick_set_option(cx, WICK_OPTIMIZE, optimize));
    WK_ASSERT_OK(wick_set_option(cx, WICK_THREADS, threads));
    WK_ASSERT_OK(wick_values_load(cx, calls_path, &recorded));
    WK_ASSERT_OK(wick_load(cx, model_path, &model));
    wk_tolerance tolerance = {field(recorded, "atol").as.f, field(recorded, "rtol").as.f};
    wick_value calls = field(recorded, "calls");
    assert_true(wk_count(calls) > 0);
    for (size_t i = 0; i < wk_count(calls); i++) {
        if (check_call(cx, model, wk_items(calls)[i], tolerance)) {
            print_error("call %zu, %s (%s, optimize %d, threads %d): %.900s\n", i,
                        wk_as_string(field(wk_items(calls)[i], "method"))->bytes, wk_isa_name(isa),
                        optimize, threads, wick_error(cx));
            faults++;
        }
        wk_temporaries_release(cx, 0);
    }
    wick_release(cx, model);
    wick_release(cx, recorded);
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
