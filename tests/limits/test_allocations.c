/* Whichever request for memory fails, the answer is WICK_ENOMEM, nothing leaks, no file is left,
 * and the context goes on working.
 *
 *     limits_allocations         fails the first request from each chain of callers
 *     limits_allocations every   fails each request in turn */
#define _DEFAULT_SOURCE // NOLINT(bugprone-reserved-identifier)

#include <glob.h>

#include "limits/failing_allocations.h"
#include "limits/tasks.h"
#include "support/replay.h"

static bool fails_every_request;
static size_t failures;

static wick_value field(wick_value dict, const char *key) {
    return *wk_dict_find_text(dict, key, strlen(key));
}

static const char *method_of(wick_value call) { return wk_as_string(field(call, "method"))->bytes; }

static const char *calls_beside(const char *model) {
    static char path[128];
    snprintf(path, sizeof path, "%.*scalls", (int)(strlen(model) - strlen("model")), model);
    return path;
}

static wick_status run_model(wick_ctx *cx, const task *job) {
    enum { RECORDED, MODEL, RESULT, STATE, CLONE, WEIGHTS, REPORT, COUNT };
    wick_status st = WICK_OK;
    wick_value made[COUNT] = {{0}};
    bool counting = requests.counting;
    requests.counting = false;
    WK_ASSERT_OK(wick_values_load(cx, calls_beside(job->input), &made[RECORDED]));
    requests.counting = counting;
    wick_value call = wk_items(field(made[RECORDED], "calls"))[0];
    WK_TRY(wick_load(cx, job->input, &made[MODEL]));
    WK_TRY(wick_state_save(cx, made[MODEL], &made[STATE]));
    WK_TRY(wk_test_make_call(cx, made[MODEL], call, &made[RESULT]));
    WK_TRY(wick_state_restore(cx, made[MODEL], made[STATE]));
    WK_TRY(wick_clone(cx, cx, made[MODEL], &made[CLONE]));
    WK_TRY(wick_state_dict(cx, made[MODEL], &made[WEIGHTS]));
    WK_TRY(wick_load_state_dict(cx, made[CLONE], made[WEIGHTS], &made[REPORT]));
    WK_TRY(wick_reset(cx, made[CLONE]));
done:
    for (size_t i = 0; i < COUNT; i++) wick_release(cx, made[i]);
    return st;
}

static wick_status report_on(wick_ctx *cx, const task *job) {
    wick_status st = WICK_OK;
    wick_value made[5] = {{0}};
    WK_TRY(wick_values_describe(cx, job->input, &made[0]));
    const wick_value *model = wk_dict_find_text(made[0], "model", strlen("model"));
    if (!model) goto done;
    WK_TRY(wick_describe(cx, *model, &made[1]));
    WK_TRY(wick_listing(cx, *model, "forward", &made[2]));
    WK_TRY(wick_check(cx, job->input, NULL, &made[3]));
    WK_TRY(wick_check(cx, job->input, "1.8", &made[4]));
done:
    for (size_t i = 0; i < WK_COUNT(made); i++) wick_release(cx, made[i]);
    return st;
}

static void expect_failure(wick_ctx *cx, wick_status st, const char *subject, const char *part) {
    failures++;
    if (st != WICK_ENOMEM || !strstr(wick_error(cx), "out of memory"))
        fail_msg("%s %s: when request %zu fails, the status is %d: %.150s", subject, part,
                 requests.failing, st, st ? wick_error(cx) : "");
}

static void attempt(const task *job, size_t failing) {
    wick_ctx *cx = wick_ctx_new(&failing_allocator);
    start_counting(failing);
    wick_status st = job->run(cx, job);
    if (stop_counting(cx)) {
        expect_failure(cx, st, job->input, job->output ? job->output : "");
        assert_int_equal(count_entries(scratch_folder), 0);
        st = job->run(cx, job);
    }
    WK_ASSERT_OK(st);
    if (job->output) assert_int_equal(unlink(output_of(job)), 0);
    wk_temporaries_release(cx, 0);
    WK_VECTOR_FREE(cx, &cx->temporaries);
    if (cx->pool.blocks_in_use || cx->holds)
        fail_msg("%s: when request %zu fails, memory leaks", job->input, failing);
    wick_ctx_free(cx);
    assert_int_equal(requests.bytes, 0);
}

static void sweep(const task *jobs, size_t count) {
    for (const task *job = jobs; job < jobs + count; job++) {
        requests.surveying = true;
        attempt(job, 0);
        requests.surveying = false;
        size_t total = requests.count, before = failures;
        assert_in_range(total, 10, MOST_REQUESTS - 1);
        for (size_t failing = 1; failing <= total; failing++)
            if (fails_every_request || requests.is_new[failing]) attempt(job, failing);
        print_message("%s: failed %zu of %zu requests\n", job->input, failures - before, total);
    }
}

WK_TEST(loading_and_calling) {
    static const task jobs[] = {
        {run_model, "cases/mobile-steps-script.model"}, {run_model, "cases/script-oldest.model"},
        {run_model, "cases/script-values.model"},       {run_model, "cases/mobile-by-1.8.model"},
        {run_model, "cases/mobile-v9.model"},           {run_model, "cases/export-control.model"},
        {run_model, "cases/export-state-2.4.model"}};
    sweep(jobs, WK_COUNT(jobs));
}

WK_TEST(saving_converting_and_backporting) { sweep(writing_tasks, WK_COUNT(writing_tasks)); }

WK_TEST(reporting) {
    static const task jobs[] = {{report_on, "checkpoints/values.pt"},
                                {report_on, "cases/mobile-steps-v7.model"}};
    sweep(jobs, WK_COUNT(jobs));
}

/* The methods are compiled first, so the requests are the operators' own. */
static void sweep_calls(const char *path) {
    wick_ctx *cx = wick_ctx_new(&failing_allocator);
    wick_value model, recorded, result;
    WK_ASSERT_OK(wick_load(cx, path, &model));
    WK_ASSERT_OK(wick_values_load(cx, calls_beside(path), &recorded));
    wick_value calls = field(recorded, "calls");
    for (size_t i = 0; i < wk_count(calls); i++) {
        wick_value call = wk_items(calls)[i];
        if (wick_prepare(cx, model, method_of(call), 0, NULL, NULL)) continue;
        for (size_t failing = 1;; failing += fails_every_request ? 1 : 1 + failing / 16) {
            start_counting(failing);
            wick_status st = wk_test_make_call(cx, model, call, &result);
            bool failed = stop_counting(cx);
            if (!st) wick_release(cx, result);
            if (!failed) break;
            if (!wk_count(field(call, "fails_with"))) expect_failure(cx, st, path, method_of(call));
        }
    }
    WK_ASSERT_OK(wick_reset(cx, model));
    assert_int_equal(wk_test_replay(cx, model, calls_beside(path), path), 0);
    wick_release(cx, recorded);
    wick_release(cx, model);
    wk_test_context_end(cx);
    assert_int_equal(requests.bytes, 0);
}

WK_TEST(every_recorded_call_still_gives_pytorchs_answer_afterwards) {
    glob_t models;
    assert_int_equal(glob("cases/*.model", 0, NULL, &models), 0);
    for (size_t i = 0; i < models.gl_pathc; i++) sweep_calls(models.gl_pathv[i]);
    globfree(&models);
    print_message("%zu requests were failed in all\n", failures);
}

int main(int count, char **words) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(loading_and_calling), cmocka_unit_test(saving_converting_and_backporting),
        cmocka_unit_test(reporting),
        cmocka_unit_test(every_recorded_call_still_gives_pytorchs_answer_afterwards)};
    fails_every_request = count > 1 && strcmp(words[1], "every") == 0;
    return cmocka_run_group_tests(tests, make_scratch_folder, remove_scratch_folder);
}
