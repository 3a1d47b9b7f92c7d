/* wick check: whether this build, or a release of PyTorch, can run a model. */
#include <string.h>

#include "cli.h"

static int print_json(const cli *run, wick_value reasons) {
    wick_value report;
    CLI_CALL(run, wick_dict(run->cx, &report));
    CLI_CHECK(cli_set_field(run, report, "runs", wick_bool(wick_length(reasons) == 0)));
    CLI_CHECK(cli_set_field(run, report, "reasons", reasons));
    return cli_print(run, report, CLI_JSON);
}

static void print_text(const cli *run, const char *release, wick_value reasons) {
    fputs(release ? "PyTorch " : "This build of wick", stdout);
    if (release) cli_put_text(stdout, release, strlen(release), false);
    fputs(wick_length(reasons) ? " can't run " : " can run ", stdout);
    cli_put_text(stdout, run->words[0], strlen(run->words[0]), false);
    puts(wick_length(reasons) ? ":" : ".");
    for (size_t i = 0; i < wick_length(reasons); i++) {
        wick_value reason = wick_item(reasons, i);
        printf("  %s: ", cli_text_of(run, cli_field(run, reason, "kind")));
        cli_put_string(run, cli_field(run, reason, "message"));
        putchar('\n');
    }
}

static int check(cli *run) {
    const char *release = cli_option_text(run, "for-pytorch");
    wick_value reasons;
    CLI_CHECK(cli_mobile_outcome(run, wick_check(run->cx, run->words[0], release, &reasons)));
    if (cli_has_option(run, "json"))
        CLI_CHECK(print_json(run, reasons));
    else
        print_text(run, release, reasons);
    return wick_length(reasons) ? CLI_FAILED : CLI_OK;
}

const cli_command cli_check_command = {
    .name = "check",
    .usage = "MODEL",
    .summary = "tell whether this build, or a PyTorch mobile runtime, can run a model",
    .details =
        "It lists every reason why not, and then exits with status 1. With --for-pytorch it\n"
        "judges the file as it is; 'wick backport' removes many of the reasons. It first verifies\n"
        "an archive's checksums, which the other commands skip for speed.",
    .examples = "  wick check model.pt\n"
                "  wick check model.ptl --for-pytorch 1.10 --json\n",
    .least_words = 1,
    .most_words = 1,
    .options = (const cli_option[]){{"for-pytorch", "X.Y", "judge that release's mobile runtime"},
                                    {"json", NULL, "report as JSON"},
                                    {0}},
    .run = check,
};
