/* The words of a command line, and the help that describes them. getopt won't do, because an
 * argument such as -0.5 is no option. */
#include <assert.h>
#include <errno.h>
#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

#include "cli.h"

/* One without a value turns its wick_option off. */
static const struct {
    cli_option option;
    wick_option sets;
} context_options[] = {
    {{"threads", "N", "threads that a call may use (1)"}, WICK_THREADS},
    {{"seed", "N", "for the random numbers that a model draws (0)"}, WICK_SEED},
    {{"no-optimize", NULL, "compile without the optimising passes"}, WICK_OPTIMIZE},
    {{"no-size-checks", NULL, "skip an exported program's checks of its input sizes"},
     WICK_CHECK_SIZES},
    {{"max-memory", "BYTES", "refuse to hold more, mapped files aside; such as 512M"},
     WICK_MAX_MEMORY},
    {{"max-steps", "N", "work allowed for one call, at about a microsecond a step"},
     WICK_MAX_STEPS},
    {{"max-milliseconds", "N", "time allowed for one call, load or save"}, WICK_MAX_MILLISECONDS},
    {{"max-nesting", "N", "depth allowed for containers, code and calls (200)"}, WICK_MAX_NESTING},
    {{"max-nodes", "N", "size allowed for a method after inlining (5000000)"}, WICK_MAX_NODES},
    {{"max-inflated", "BYTES", "size allowed for a compressed entry or expanded tensor (16G)"},
     WICK_MAX_INFLATED},
    {{"max-rank", "N", "dimensions allowed for a tensor (32)"}, WICK_MAX_RANK},
};
enum { CONTEXT_OPTIONS = sizeof context_options / sizeof *context_options };

static void show_option(const cli_option *option) {
    char form[64];
    snprintf(form, sizeof form, "--%s %s", option->name, option->value ? option->value : "");
    if (option->letter)
        printf("  -%c, %-22s%s\n", option->letter, form, option->help);
    else
        printf("      %-22s%s\n", form, option->help);
}

static void show_help(const cli_command *command) {
    printf("Usage: wick %s %s\n\n%s\n\nExamples:\n%s\nOptions:\n", command->name, command->usage,
           command->details, command->examples);
    for (const cli_option *option = command->options; option->name; option++) show_option(option);
    puts("\nOptions of every command:");
    for (size_t i = 0; i < CONTEXT_OPTIONS; i++) show_option(&context_options[i].option);
}

static bool spells(const cli_option *option, const char *word, size_t length) {
    if (word[1] != '-') return length == 2 && word[1] == option->letter;
    return strlen(option->name) == length - 2 && strncmp(option->name, word + 2, length - 2) == 0;
}

static const cli_option *find_option(const cli_command *command, const char *word, size_t length) {
    for (const cli_option *option = command->options; option->name; option++)
        if (spells(option, word, length)) return option;
    for (size_t i = 0; i < CONTEXT_OPTIONS; i++)
        if (spells(&context_options[i].option, word, length)) return &context_options[i].option;
    return NULL;
}

static bool is_option(const char *word) {
    return word[0] == '-' && word[1] && !strchr("0123456789.", word[1]) &&
           strcmp(word, "-inf") != 0;
}

/* Takes the option at `*at`, and moves past its value if that is the next word. */
static int take_option(cli *run, int count, char **arguments, int *at) {
    const char *word = arguments[*at], *value = "";
    size_t length = strcspn(word, "=");
    const cli_option *option = find_option(run->command, word, length);
    if (!option) return cli_misusedf(run, "there is no option %.*s", (int)length, word);
    if (cli_has_option(run, option->name))
        return cli_misusedf(run, "--%s is given twice", option->name);
    if (word[length] && !option->value)
        return cli_misusedf(run, "--%s takes no value", option->name);
    if (word[length])
        value = word + length + 1;
    else if (option->value && *at + 1 < count)
        value = arguments[++*at];
    if (option->value && !*value)
        return cli_misusedf(run, "expected %s after --%s", option->value, option->name);
    assert(run->given_count < CLI_MOST_OPTIONS); /* each of a command's options comes once */
    run->given[run->given_count].name = option->name;
    run->given[run->given_count++].value = value;
    return CLI_OK;
}

static int apply_context_options(const cli *run) {
    for (size_t i = 0; i < CONTEXT_OPTIONS; i++) {
        const cli_option *option = &context_options[i].option;
        int64_t value = 0;
        if (!cli_has_option(run, option->name)) continue;
        if (option->value) CLI_CHECK(cli_option_int(run, option->name, 0, INT64_MAX, &value));
        if (wick_set_option(run->cx, context_options[i].sets, value))
            return cli_misusedf(run, "--%s: %s", option->name, wick_error(run->cx));
    }
    return CLI_OK;
}

int cli_parse(cli *run, int count, char **arguments, bool *finished) {
    const cli_command *command = run->command;
    bool only_words = false;
    run->words = arguments;
    for (int at = 0; at < count; at++) {
        if (only_words || !is_option(arguments[at])) {
            run->words[run->word_count++] = arguments[at];
        } else if (strcmp(arguments[at], "--") == 0) {
            only_words = true;
        } else if (strcmp(arguments[at], "--help") == 0 || strcmp(arguments[at], "-h") == 0) {
            show_help(command);
            *finished = true;
            return CLI_OK;
        } else {
            CLI_CHECK(take_option(run, count, arguments, &at));
        }
    }
    if (run->word_count < command->least_words || run->word_count > command->most_words)
        return cli_misusedf(run, "expected %s, but got %zu argument%s", command->usage,
                            run->word_count, run->word_count == 1 ? "" : "s");
    return apply_context_options(run);
}

const char *cli_option_text(const cli *run, const char *name) {
    for (size_t i = 0; i < run->given_count; i++)
        if (strcmp(run->given[i].name, name) == 0) return run->given[i].value;
    return NULL;
}

int cli_option_int(const cli *run, const char *name, int64_t least, int64_t most, int64_t *out) {
    static const char units[] = "KMG";
    const char *text = cli_option_text(run, name);
    char *end;
    if (!text) return CLI_OK;
    errno = 0;
    int64_t value = strtoll(text, &end, 10);
    bool valid = end != text && !errno;
    const char *unit = *end ? strchr(units, *end) : NULL;
    if (unit)
        valid &= !__builtin_mul_overflow(value, (int64_t)1 << 10 * (unit - units + 1), &value);
    if (valid && !end[unit != NULL] && value >= least && value <= most) {
        *out = value;
        return CLI_OK;
    }
    if (most == INT64_MAX)
        return cli_misusedf(
            run, "expected a whole number of at least %" PRId64 " after --%s, but got '%s'", least,
            name, text);
    return cli_misusedf(
        run, "expected a whole number from %" PRId64 " to %" PRId64 " after --%s, but got '%s'",
        least, most, name, text);
}
