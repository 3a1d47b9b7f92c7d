#define _POSIX_C_SOURCE 200809L // NOLINT(bugprone-reserved-identifier)

#include "support/replay.h"

#include <string.h>
#include <strings.h>

#include "support/compare.h"
#include "value/sequence.h"

enum { MOST_ARGUMENTS = 64 };

static wick_value field(wick_value dict, const char *key) {
    return *wk_dict_find_text(dict, key, strlen(key));
}

static bool mentions(const char *message, const char *word) {
    for (; *message; message++)
        if (strncasecmp(message, word, strlen(word)) == 0) return true;
    return false;
}

wick_status wk_test_make_call(wick_ctx *cx, wick_value model, wick_value call, wick_value *out) {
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
    wick_status st = wk_test_make_call(cx, model, call, &result);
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

int wk_test_replay(wick_ctx *cx, wick_value model, const char *calls_path, const char *label) {
    wick_value recorded = {0};
    int faults = 0;
    WK_ASSERT_OK(wick_values_load(cx, calls_path, &recorded));
    wk_tolerance tolerance = {field(recorded, "atol").as.f, field(recorded, "rtol").as.f};
    wick_value calls = field(recorded, "calls");
    assert_true(wk_count(calls) > 0);
    for (size_t i = 0; i < wk_count(calls); i++) {
        size_t mark = wk_temporaries_mark(cx);
        if (check_call(cx, model, wk_items(calls)[i], tolerance)) {
            print_error("call %zu, %s (%s): %.900s\n", i,
                        wk_as_string(field(wk_items(calls)[i], "method"))->bytes, label,
                        wick_error(cx));
            faults++;
        }
        wk_temporaries_release(cx, mark);
    }
    wick_release(cx, recorded);
    return faults;
}
