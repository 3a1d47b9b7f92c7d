/* Time by operator, for `wick bench --profile`. */
#ifndef WICK_CLI_PROFILE_H
#define WICK_CLI_PROFILE_H

#include "cli.h"

enum { CLI_MOST_PROFILED = 1024 };

typedef struct cli_profile {
    struct cli_profile_row {
        char name[80];
        int64_t calls;
        double total_us;
    } rows[CLI_MOST_PROFILED];
    size_t count;
    double began_us;
} cli_profile;

/* On a clock that only goes forward. */
double cli_now_us(void);

/* From now on the context's operators are timed into `profile`, which starts as all zeros. */
void cli_profile_start(const cli *run, cli_profile *profile);
/* Stops, and gives a list of dicts, slowest first: "operator", and "calls" and "us" for
 * one pass. */
int cli_profile_finish(const cli *run, cli_profile *profile, int64_t passes, wick_value *out);

#endif
