#include "profile.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>

typedef struct cli_profile_row row;

double cli_now_us(void) {
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    return (double)now.tv_sec * 1e6 + (double)now.tv_nsec / 1e3;
}

static row *row_for(cli_profile *profile, const char *name, size_t length) {
    if (length >= sizeof profile->rows[0].name) length = sizeof profile->rows[0].name - 1;
    row *found = profile->rows, *end = found + profile->count;
    while (found < end && (found->name[length] || memcmp(found->name, name, length) != 0)) found++;
    if (found == profile->rows + CLI_MOST_PROFILED) return NULL;
    if (found == end) {
        memcpy(found->name, name, length);
        profile->count++;
    }
    return found;
}

static void observe(void *user, wick_event event, const char *text, size_t length) {
    cli_profile *profile = user;
    double now = cli_now_us();
    row *timed = event == WICK_EVENT_OPERATOR_END ? row_for(profile, text, length) : NULL;
    if (timed) {
        timed->calls++;
        timed->total_us += now - profile->began_us;
    }
    profile->began_us = now;
}

void cli_profile_start(const cli *run, cli_profile *profile) {
    wick_listen(run->cx, 1u << WICK_EVENT_OPERATOR_BEGIN | 1u << WICK_EVENT_OPERATOR_END, observe,
                profile);
}

static int slowest_first(const void *a, const void *b) {
    double first = ((const row *)a)->total_us, second = ((const row *)b)->total_us;
    return (first < second) - (first > second);
}

int cli_profile_finish(const cli *run, cli_profile *profile, int64_t passes, wick_value *out) {
    wick_listen(run->cx, 0, NULL, NULL);
    qsort(profile->rows, profile->count, sizeof(row), slowest_first);
    CLI_CALL(run, wick_list(run->cx, 0, NULL, out));
    for (const row *timed = profile->rows; timed < profile->rows + profile->count; timed++) {
        wick_value entry, name;
        CLI_CALL(run, wick_dict(run->cx, &entry));
        CLI_CALL(run, wick_string(run->cx, timed->name, strlen(timed->name), &name));
        CLI_CHECK(cli_set_field(run, entry, "operator", name));
        CLI_CHECK(
            cli_set_field(run, entry, "calls", wick_float((double)timed->calls / (double)passes)));
        CLI_CHECK(cli_set_field(run, entry, "us",
                                wick_float(round(timed->total_us / (double)passes * 1e3) / 1e3)));
        CLI_CALL(run, wick_list_append(run->cx, *out, entry));
    }
    return CLI_OK;
}
