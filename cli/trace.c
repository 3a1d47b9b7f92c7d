/* wick trace: what some models need of a selective build. */
#include <string.h>

#include "plan.h"

static void note_names(const cli *run, const char *lead, wick_value names) {
    if (!wick_length(names)) return;
    fflush(stdout);
    fprintf(stderr, "wick: %s %zu operator%s:", lead, wick_length(names),
            wick_length(names) == 1 ? "" : "s");
    for (size_t i = 0; i < wick_length(names); i++) {
        const char *name = cli_text_of(run, wick_item(names, i));
        fputs(i ? ", " : " ", stderr);
        cli_put_text(stderr, name, strlen(name), false);
    }
    fputc('\n', stderr);
}

static int print_json(const cli *run, wick_value report) {
    wick_value shown;
    CLI_CALL(run, wick_dict(run->cx, &shown));
    for (size_t i = 0; i < wick_length(report); i++)
        if (strcmp(cli_text_of(run, wick_key(report, i)), "yaml") != 0)
            CLI_CALL(run, wick_dict_set(run->cx, shown, wick_key(report, i), wick_item(report, i)));
    return cli_print(run, shown, CLI_JSON);
}

static int trace(cli *run) {
    const char *output = cli_option_text(run, "output");
    wick_value calls = wick_none(), report;
    CLI_CHECK(cli_check_output(run, run->word_count));
    if (cli_has_option(run, "calls")) CLI_CHECK(cli_load_calls(run, &calls));
    CLI_CALL(run, wick_trace(run->cx, run->word_count, (const char *const *)run->words, calls,
                             output, &report));
    if (cli_has_option(run, "json"))
        CLI_CHECK(print_json(run, report));
    else if (!output)
        fputs(cli_text_of(run, cli_field(run, report, "yaml")), stdout);
    if (cli_int_of(run, cli_field(run, report, "inputs")))
        note_names(run, "no input reached", cli_field(run, report, "unreached_operators"));
    note_names(run, "this build of wick lacks", cli_field(run, report, "missing_operators"));
    return CLI_OK;
}

const cli_command cli_trace_command = {
    .name = "trace",
    .usage = "MODEL...",
    .summary = "list what models need, for a build that holds nothing else",
    .details =
        "Runs the inputs that each model carries (its bundled inputs, or the sample inputs of a\n"
        ".pt2 file) and any --calls, and gives the operators, dtypes and features that the models\n"
        "need together, as YAML for 'cmake -DWICK_SELECT=ops.yaml'. Code that no input reaches is\n"
        "kept too, with every dtype.",
    .examples = "  wick trace model.ptl -o ops.yaml\n"
                "  wick trace encoder.pt2 decoder.pt2 -o ops.yaml\n"
                "  wick trace model.pt --calls calls.pt --json\n",
    .least_words = 1,
    .most_words = SIZE_MAX,
    .options =
        (const cli_option[]){{"calls", "FILE", "also make these calls, on each model"},
                             {"output", "FILE", "write the YAML there, and not to the screen", 'o'},
                             {"json", NULL, "print the report as JSON"},
                             {0}},
    .run = trace,
};
