/* Replays what fuzzing has found. findings/TARGET/NAME is an input, cut down, that once made wick
 * crash, leak or hang. Each has a row here that says what must happen now. */
#define _POSIX_C_SOURCE 200809L // NOLINT(bugprone-reserved-identifier)

#include <glob.h>
#include <stdio.h>
#include <string.h>

#include "fuzz/targets.h"
#include "support/test.h"

static const struct finding {
    const char *target, *name;
    wick_status status; /* of the first step that fails */
    const char *words;
} findings[] = {
    {"expression", "size-names-a-later-input", WICK_ESHAPE, "must be 1 (L['rest'][1] % 2)"},
    {"flatbuffer", "class-named-like-a-call", WICK_EFORMAT, "module"},
    {"pickle", "class-name-starts-with-a-dot", WICK_EVALUE, "module.Name"},
};

static bool replay(const struct finding *finding) {
    static char input[1 << 16];
    char path[128];
    snprintf(path, sizeof path, "findings/%s/%s", finding->target, finding->name);
    FILE *file = fopen(path, "rb");
    assert_non_null(file);
    size_t size = fread(input, 1, sizeof input, file);
    fclose(file);
    wk_fuzz_outcome outcome =
        wk_fuzz_one(wk_fuzz_target_named(finding->target), (wk_fuzz_bytes){input, size});
    if (outcome.status == finding->status && strstr(outcome.message, finding->words)) return true;
    print_error("%s: status %d: %s\n", path, outcome.status, outcome.message);
    return false;
}

WK_TEST(each_finding_ends_as_it_should) {
    int faults = 0;
    for (size_t i = 0; i < WK_COUNT(findings); i++) faults += !replay(&findings[i]);
    assert_int_equal(faults, 0);
}

WK_TEST(each_finding_has_a_row) {
    glob_t files;
    assert_int_equal(glob("findings/*/*", 0, NULL, &files), 0);
    size_t count = files.gl_pathc;
    globfree(&files);
    assert_int_equal(count, WK_COUNT(findings));
}

int main(void) {
    const struct CMUnitTest tests[] = {cmocka_unit_test(each_finding_ends_as_it_should),
                                       cmocka_unit_test(each_finding_has_a_row)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
