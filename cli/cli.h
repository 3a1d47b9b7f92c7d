/* What the commands share. They use the library through wick.h alone.
 *
 * A function that returns an int gives an exit status, and has said why if that is not CLI_OK.
 * Values need no releasing, since the context goes with the process. */
#ifndef WICK_CLI_H
#define WICK_CLI_H

#include <stdio.h>

#include "wick.h"

enum { CLI_OK = 0, CLI_FAILED = 1, CLI_MISUSED = 2 };
enum { CLI_MOST_OPTIONS = 64 };

#define CLI_PRINTF(format_at) __attribute__((format(printf, format_at, (format_at) + 1)))

typedef struct cli_option {
    const char *name;  /* "output", for --output */
    const char *value; /* what help calls its value, or NULL if it takes none */
    const char *help;
    char letter; /* of its short form, or 0 */
} cli_option;

/* One run of a command. */
typedef struct cli {
    wick_ctx *cx;
    const struct cli_command *command;
    char **words; /* what is left after the options */
    size_t word_count;
    struct {
        const char *name, *value;
    } given[CLI_MOST_OPTIONS];
    size_t given_count;
} cli;

typedef struct cli_command {
    const char *name;
    const char *usage;   /* what follows the name: "MODEL [ARG...]" */
    const char *summary; /* one line */
    const char *details; /* paragraphs for --help */
    const char *examples;
    size_t least_words, most_words;
    const cli_option *options; /* ends with an empty one. Those of the context are always allowed */
    int (*run)(cli *);
} cli_command;

extern const cli_command cli_run_command, cli_inspect_command, cli_bench_command;
extern const cli_command cli_convert_command, cli_backport_command, cli_check_command,
    cli_ops_command, cli_trace_command;

/* The exit status after a function that was given --for-pytorch, which may name no release
 * (backport.c). */
int cli_mobile_outcome(const cli *run, wick_status status);

/* Prints what wick_values_describe gave for a checkpoint (inspect_values.c). */
int cli_inspect_values(const cli *run, wick_value report);

/* ---- Options (options.c) ---- */

/* Fills in the words and options, and applies those of the context. `*finished` means that help
 * was asked for, and given. */
int cli_parse(cli *run, int count, char **arguments, bool *finished);
/* The value of an option: "" for a flag, and NULL if it was not given. */
const char *cli_option_text(const cli *run, const char *name);
static inline bool cli_has_option(const cli *run, const char *name) {
    return cli_option_text(run, name) != NULL;
}
/* A whole number, which may end in K, M or G. It leaves `*out` alone if the option was
 * not given. */
int cli_option_int(const cli *run, const char *name, int64_t least, int64_t most, int64_t *out);

/* ---- Messages, on standard error (messages.c) ---- */

void cli_notef(const char *format, ...) CLI_PRINTF(1);
/* They give CLI_FAILED and CLI_MISUSED. */
int cli_failf(const char *format, ...) CLI_PRINTF(1);
int cli_misusedf(const cli *run, const char *format, ...) CLI_PRINTF(2);

/* Returns from the function, with the library's message, if a call of the library fails. */
#define CLI_CALL(run, call)                                                                        \
    do {                                                                                           \
        if (call) return cli_failf("%s", wick_error((run)->cx));                                   \
    } while (0)
/* Returns from the function if another of the commands' own fails. */
#define CLI_CHECK(call)                                                                            \
    do {                                                                                           \
        int checked_ = (call);                                                                     \
        if (checked_) return checked_;                                                             \
    } while (0)

/* A wick_listener that shows what a model prints, and warnings. */
void cli_show_event(void *user, wick_event event, const char *text, size_t length);
enum { CLI_SHOWN_EVENTS = 1u << WICK_EVENT_PRINT | 1u << WICK_EVENT_WARNING };

/* ---- Text from files (escape.c) ---- */

/* With whatever a terminal would obey, and bytes that are not UTF-8, escaped. Line breaks are
 * escaped too unless `multiline` is set. */
void cli_put_text(FILE *stream, const char *text, size_t length, bool multiline);
/* The same for a string value, on one line of standard output. */
void cli_put_string(const cli *run, wick_value string);
/* In quotes. */
void cli_put_json_text(FILE *stream, const char *text, size_t length);

/* ---- Values, on standard output (print.c) ---- */

typedef enum cli_style {
    CLI_PYTHON, /* as Python would write it, with tensors as nested lists */
    CLI_JSON,
    CLI_FLAT /* just the numbers and strings, with spaces between them */
} cli_style;

/* Ends with a line break. */
int cli_print(const cli *run, wick_value value, cli_style style);
/* "1.2 MB" */
void cli_put_bytes(int64_t bytes);

/* The entry of a report under that key, borrowed; None if there is none. */
wick_value cli_field(const cli *run, wick_value dict, const char *key);
/* "" for what is no string. */
const char *cli_text_of(const cli *run, wick_value string);
/* 0 for what is no int. */
int64_t cli_int_of(const cli *run, wick_value value);
/* Sets an entry of a report. */
int cli_set_field(const cli *run, wick_value dict, const char *key, wick_value value);

#endif
