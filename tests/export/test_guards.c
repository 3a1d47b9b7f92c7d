/* The language of guards, tried on a call whose batch["rows"] is [4, 2], whose span has the lengths
 * 2 and 3, and whose `repeats` is 2. */
#include "export/archives.h"

#define ROWS "L['batch']['rows'].size()[0]"

static void count_warning(void *count, wick_event event, const char *text, size_t length) {
    (void)event, (void)text, (void)length;
    ++*(int *)count;
}

static void expect_outcome(const char *guard, wick_status expected, int expected_warnings) {
    wick_ctx *cx = wk_test_context();
    test_archive archive;
    wick_value model;
    int warnings = 0;
    wick_listen(cx, 1U << WICK_EVENT_WARNING, count_warning, &warnings);
    open_archive(cx, "call", &archive);
    json_object *json = read_json(cx, &archive, archive.program_entry);
    json_object *guards = json_object_new_array();
    json_object_array_add(guards, json_object_new_string(guard));
    json_object_object_add(json, "guards_code", guards);
    wick_status st = load_with_json(cx, &archive, archive.program_entry, json, &model);
    if (st == WICK_OK) st = make_first_call(cx, &archive, model);
    if (st != expected || warnings != expected_warnings)
        fail_msg("%.200s gives %d with %d warnings: %s", guard, st, warnings, wick_error(cx));
    wk_temporaries_release(cx, 0);
    json_object_put(json);
    close_archive(cx, &archive);
    wk_test_context_end(cx);
}

WK_TEST(follows_python) {
    static const char *const truths[] = {
        ROWS " == 4",
        "L['span'].low.size()[0] + 1 == L['span'][1].size()[0]",
        "L['flat_args'][0].stride()[0] == L['repeats']",
        "L['scale'].storage_offset() == 0",
        "1 + 2*" ROWS " - 3 - 1 == 5",
        "((-7) // " ROWS ") == -2 and -7 % " ROWS " == 1",
        "2**3**2 == 512 and -2**2 == -4",
        "math.trunc(" ROWS " / 3) == 1 and math.ceil(" ROWS " / 3) == 2",
        "torch.sym_float(" ROWS ")*1.5 > 5.5e0",
        "torch.sym_max(1, " ROWS ") == max(2, 4, 3) and min(" ROWS ", 9) <= 4",
        "(7 if " ROWS " > 4 else 8) == 8",
        ROWS " == 4 or 1 // (" ROWS " - 4) == 0",
        "not " ROWS " != 4",
        "(" ROWS " > 3) & (" ROWS " < math.inf)"};
    for (size_t i = 0; i < WK_COUNT(truths); i++) {
        char negation[200];
        snprintf(negation, sizeof negation, "not (%s)", truths[i]);
        expect_outcome(truths[i], WICK_OK, 0);
        expect_outcome(negation, WICK_ESHAPE, 0);
    }
}

WK_TEST(warns_of_what_it_cannot_check) {
    static const char *const strangers[] = {"IsNonOverlappingAndDenseIndicator(4, 1) == 0",
                                            "L['absent'].size()[0] == 1",
                                            "L['flat_args'][99] == 1",
                                            "L['batch'] == 1",
                                            "L['mode'] + 1 == 2",
                                            "99999999999999999999 < 0",
                                            "(1 == 2",
                                            "L['batch",
                                            "1 == 2 3",
                                            ""};
    for (size_t i = 0; i < WK_COUNT(strangers); i++) expect_outcome(strangers[i], WICK_OK, 1);
}

WK_TEST(bounds_its_depth) {
    static char parentheses[100000];
    memset(parentheses, '(', sizeof parentheses - 1);
    expect_outcome(parentheses, WICK_ELIMIT, 0);
}

int main(void) {
    const struct CMUnitTest tests[] = {cmocka_unit_test(follows_python),
                                       cmocka_unit_test(warns_of_what_it_cannot_check),
                                       cmocka_unit_test(bounds_its_depth)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
