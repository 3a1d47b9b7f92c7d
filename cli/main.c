/* The wick command: finds the subcommand, and runs it in a context. */
#include <errno.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>

#include "cli.h"

static const cli_command *const commands[] = {
    &cli_run_command,      &cli_inspect_command, &cli_convert_command,
    &cli_backport_command, &cli_check_command,   &cli_bench_command,
    &cli_trace_command,    &cli_ops_command,     NULL,
};

static void show_overview(FILE *stream) {
    fputs("wick runs PyTorch's model files without PyTorch.\n\nUsage: wick COMMAND ...\n\n",
          stream);
    for (const cli_command *const *command = commands; *command; command++)
        fprintf(stream, "  %-10s%s\n", (*command)->name, (*command)->summary);
    fputs("\nExamples:\n"
          "  wick inspect silero_vad.jit\n"
          "  wick run silero_vad.jit speech.wav 16000 --chunk 512\n"
          "\n'wick COMMAND --help' says more, and 'wick --version' gives the version.\n",
          stream);
}

static int check_isa_variable(const cli *run) {
    static const char *const names[] = {"",           "scalar", "avx2",   "avx512",
                                        "avx512vnni", "neon",   "neondot"};
    const char *name = getenv("WICK_ISA");
    for (size_t i = 0; i < sizeof names / sizeof *names; i++)
        if (!name || strcmp(name, names[i]) == 0) return CLI_OK;
    return cli_misusedf(
        run,
        "expected WICK_ISA to be scalar, avx2, avx512, avx512vnni, neon or neondot, but got '%s'",
        name);
}

static int run_command(const cli_command *command, int count, char **arguments) {
    cli run = {wick_ctx_new(NULL), command};
    bool finished = false;
    if (!run.cx) return cli_failf("%s", wick_error(NULL));
    wick_listen(run.cx, CLI_SHOWN_EVENTS, cli_show_event, NULL);
    int status = check_isa_variable(&run);
    if (!status) status = cli_parse(&run, count, arguments, &finished);
    if (run.word_count && strcmp(run.words[0], "-") == 0) run.words[0] = "/dev/stdin";
    if (!status && !finished) status = command->run(&run);
    wick_ctx_free(run.cx);
    return status;
}

static int dispatch(int count, char **arguments) {
    const char *name = count > 1 ? arguments[1] : "";
    bool wants_help =
        strcmp(name, "help") == 0 || strcmp(name, "--help") == 0 || strcmp(name, "-h") == 0;
    if (wants_help && count > 2) name = arguments[2];
    for (const cli_command *const *command = commands; *command; command++) {
        if (strcmp(name, (*command)->name) != 0) continue;
        return wants_help ? run_command(*command, 1, (char *[]){"--help"})
                          : run_command(*command, count - 2, arguments + 2);
    }
    if (strcmp(name, "--version") == 0) {
        printf("wick %s\n", wick_version());
        return CLI_OK;
    }
    if (count > 1 && !wants_help) cli_notef("there is no command '%s'\n", name);
    show_overview(wants_help ? stdout : stderr);
    return wants_help ? CLI_OK : CLI_MISUSED;
}

int main(int count, char **arguments) {
    signal(SIGXFSZ, SIG_IGN); /* so that a file size limit is a failed write, which is cleaned up */
    int status = dispatch(count, arguments);
    if (fflush(stdout) != 0 || ferror(stdout))
        return cli_failf("can't write the output: %s", strerror(errno));
    return status;
}
