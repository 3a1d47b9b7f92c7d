/* wick backport: rewrites a .ptl file for an older runtime. */
#include <limits.h>

#include "cli.h"

static int backport(cli *run) {
    const char *release = cli_option_text(run, "for-pytorch");
    int64_t version = 0;
    if (cli_has_option(run, "to") == (release != NULL))
        return cli_misusedf(run, "expected exactly one of --to and --for-pytorch");
    CLI_CHECK(cli_option_int(run, "to", INT_MIN, INT_MAX, &version));
    return cli_mobile_outcome(
        run, wick_backport(run->cx, run->words[0], run->words[1], (int)version, release));
}

int cli_mobile_outcome(const cli *run, wick_status status) {
    if (status == WICK_EVALUE && cli_has_option(run, "for-pytorch"))
        return cli_misusedf(run, "%s", wick_error(run->cx));
    CLI_CALL(run, status);
    return CLI_OK;
}

const cli_command cli_backport_command = {
    .name = "backport",
    .usage = "IN OUT (--to N | --for-pytorch X.Y)",
    .summary = "rewrite a .ptl file for an older mobile runtime",
    .details = "--to writes for the oldest PyTorch that reads version N, and warns of what that\n"
               "release lacks: 4 is for 1.8, 5 for 1.9, 6 and 7 for 1.10, and 8 for 1.11.\n"
               "--for-pytorch picks the version, and fails if the release couldn't run the model.\n"
               "IN needs no source code in it, and may be the same file as OUT.",
    .examples = "  wick backport model.ptl old.ptl --for-pytorch 1.9\n"
                "  wick backport model.ptl old.ptl --to 7\n",
    .least_words = 2,
    .most_words = 2,
    .options = (const cli_option[]){{"to", "N", "the bytecode version, from 4 to 8"},
                                    {"for-pytorch", "X.Y", "the release that must run it"},
                                    {0}},
    .run = backport,
};
