#include <threads.h>
#include <time.h>

#include "base/team.h"
#include "support/context.h"

enum { MOST_PARTS = 9 };

typedef struct relay {
    size_t before[MOST_PARTS], after[MOST_PARTS];
} relay;

/* Reads what another part wrote in the last round, as a recurrence does. */
static void pass_on(void *argument, size_t part, size_t parts) {
    relay *r = argument;
    r->after[part] += r->before[(part + 1) % parts] + 1;
}

static void run_relay(wk_team *team, size_t parts, size_t rounds) {
    relay r = {0};
    for (size_t round = 1; round <= rounds; round++) {
        wk_team_run(team, parts, pass_on, &r);
        for (size_t part = 0; part < parts; part++) {
            assert_int_equal(r.after[part], round);
            r.before[part] = round;
            r.after[part] = 0;
        }
    }
}

WK_TEST(every_part_runs_once_and_sees_the_last_round) {
    for (int threads = 1; threads <= 5; threads += 2) {
        wick_ctx *cx = wk_test_context();
        wk_team *team = NULL;
        if (threads > 1) WK_ASSERT_OK(wk_team_new(cx, threads, &team));
        for (size_t parts = 0; parts <= MOST_PARTS; parts++) run_relay(team, parts, 2000);
        wk_team_free(cx, team);
        wk_test_context_end(cx);
    }
}

WK_TEST(a_team_works_again_after_sleeping) {
    wick_ctx *cx = wk_test_context();
    wk_team *team;
    WK_ASSERT_OK(wk_team_new(cx, 4, &team));
    for (int nap = 0; nap < 20; nap++) {
        run_relay(team, 4, 500);
        thrd_sleep(&(struct timespec){.tv_nsec = nap * 100000L}, NULL);
    }
    wk_team_free(cx, team);
    wk_test_context_end(cx);
}

WK_TEST(shares_cover_the_items_evenly) {
    for (size_t count = 0; count < 30; count++) {
        for (size_t parts = 1; parts <= MOST_PARTS; parts++) {
            assert_int_equal(wk_part_start(count, 0, parts), 0);
            assert_int_equal(wk_part_start(count, parts, parts), count);
            for (size_t i = 0; i < parts; i++)
                assert_in_range(wk_part_start(count, i + 1, parts) - wk_part_start(count, i, parts),
                                count / parts, count / parts + 1);
        }
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(every_part_runs_once_and_sees_the_last_round),
        cmocka_unit_test(a_team_works_again_after_sleeping),
        cmocka_unit_test(shares_cover_the_items_evenly),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
