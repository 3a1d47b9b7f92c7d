/* wick inspect, for models. */
#include <inttypes.h>
#include <string.h>
#include <unistd.h>

#include "cli.h"

enum { MOST_LISTED_TENSORS = 40, LINE_WIDTH = 100 };

static void put_indented(const char *text) {
    for (size_t length; *text; text += length + (text[length] == '\n')) {
        length = strcspn(text, "\n");
        fputs("      ", stdout);
        cli_put_text(stdout, text, length, false);
        putchar('\n');
    }
}

static int show_heading(const cli *run, wick_value report) {
    wick_value versions = cli_field(run, report, "versions");
    fputs("format:  ", stdout);
    cli_put_string(run, cli_field(run, report, "format"));
    fputs("\nclass:   ", stdout);
    cli_put_string(run, cli_field(run, report, "class"));
    putchar('\n');
    for (size_t i = 0; i < wick_length(versions); i++) {
        const char *name = cli_text_of(run, wick_key(versions, i));
        printf("version: %s ", strcmp(name, "file_format") == 0 ? "file format" : name);
        CLI_CHECK(cli_print(run, wick_item(versions, i), CLI_FLAT));
    }
    return CLI_OK;
}

static void show_methods(const cli *run, wick_value methods) {
    printf("\nmethods: %zu\n", wick_length(methods));
    for (size_t i = 0; i < wick_length(methods); i++) {
        wick_value method = wick_item(methods, i);
        fputs("  ", stdout);
        cli_put_string(run, cli_field(run, method, "signature"));
        putchar('\n');
        put_indented(cli_text_of(run, cli_field(run, method, "notes")));
        put_indented(cli_text_of(run, cli_field(run, method, "error")));
    }
}

static int show_tensors(const cli *run, wick_value tensors) {
    size_t count = wick_length(tensors),
           listed = cli_has_option(run, "all") || count < MOST_LISTED_TENSORS ? count
                                                                              : MOST_LISTED_TENSORS;
    int64_t bytes = 0;
    for (size_t i = 0; i < count; i++)
        if (__builtin_add_overflow(
                bytes, cli_int_of(run, cli_field(run, wick_item(tensors, i), "bytes")), &bytes))
            bytes = INT64_MAX;
    printf("\ntensors: %zu, ", count);
    cli_put_bytes(bytes);
    putchar('\n');
    for (size_t i = 0; i < listed; i++) {
        wick_value tensor = wick_item(tensors, i);
        fputs("  ", stdout);
        cli_put_string(run, cli_field(run, tensor, "name"));
        printf(": %s", cli_text_of(run, cli_field(run, tensor, "dtype")));
        CLI_CHECK(cli_print(run, cli_field(run, tensor, "sizes"), CLI_PYTHON));
    }
    if (listed < count) printf("  and %zu more, which --all lists\n", count - listed);
    return CLI_OK;
}

static void show_names(const cli *run, const char *title, wick_value names) {
    size_t column = LINE_WIDTH;
    printf("\n%s: %zu", title, wick_length(names));
    for (size_t i = 0; i < wick_length(names); i++) {
        size_t width = strlen(cli_text_of(run, wick_item(names, i))) + 2;
        bool wraps = column + width > LINE_WIDTH;
        fputs(wraps ? "\n  " : "  ", stdout);
        column = (wraps ? 0 : column) + width;
        cli_put_string(run, wick_item(names, i));
    }
    putchar('\n');
}

static void show_extra_files(const cli *run, wick_value files) {
    if (wick_length(files)) printf("\nextra files: %zu\n", wick_length(files));
    for (size_t i = 0; i < wick_length(files); i++) {
        fputs("  ", stdout);
        cli_put_string(run, wick_key(files, i));
        fputs(": ", stdout);
        cli_put_bytes(cli_int_of(run, wick_item(files, i)));
        putchar('\n');
    }
}

/* Adds to each method's entry why it can't run, if it can't, and its listing if that is wanted. */
static int try_methods(const cli *run, wick_value model, wick_value methods) {
    wick_ctx *cx = run->cx;
    for (size_t i = 0; i < wick_length(methods); i++) {
        wick_value method = wick_item(methods, i), text;
        const char *name = cli_text_of(run, cli_field(run, method, "name"));
        if (wick_prepare(cx, model, name, 0, NULL, NULL)) {
            CLI_CALL(run, wick_string(cx, wick_error(cx), strlen(wick_error(cx)), &text));
            CLI_CHECK(cli_set_field(run, method, "error", text));
        }
        if (cli_has_option(run, "graph") && !wick_listing(cx, model, name, &text))
            CLI_CHECK(cli_set_field(run, method, "graph", text));
    }
    return CLI_OK;
}

static int show_model(const cli *run, wick_value model) {
    wick_value report;
    CLI_CALL(run, wick_describe(run->cx, model, &report));
    wick_value methods = cli_field(run, report, "methods");
    CLI_CHECK(try_methods(run, model, methods));
    if (cli_has_option(run, "json")) return cli_print(run, report, CLI_JSON);
    CLI_CHECK(show_heading(run, report));
    show_methods(run, methods);
    CLI_CHECK(show_tensors(run, cli_field(run, report, "tensors")));
    show_names(run, "operators", cli_field(run, report, "operators"));
    show_names(run, "missing from this build", cli_field(run, report, "missing_operators"));
    show_extra_files(run, cli_field(run, report, "extra_files"));
    for (size_t i = 0; cli_has_option(run, "graph") && i < wick_length(methods); i++) {
        const char *listing = cli_text_of(run, cli_field(run, wick_item(methods, i), "graph"));
        putchar('\n');
        cli_put_text(stdout, listing, strlen(listing), true);
    }
    return CLI_OK;
}

static int write_extra_file(const cli *run, wick_value model, const char *name) {
    wick_value content;
    const char *bytes;
    size_t size;
    CLI_CALL(run, wick_extra_file(run->cx, model, name, &content));
    CLI_CALL(run, wick_read_string(run->cx, content, &bytes, &size));
    if (isatty(STDOUT_FILENO))
        cli_put_text(stdout, bytes, size, true);
    else
        fwrite(bytes, 1, size, stdout);
    return CLI_OK;
}

static int inspect(cli *run) {
    wick_value contents;
    CLI_CALL(run, wick_values_describe(run->cx, run->words[0], &contents));
    wick_value model = cli_field(run, contents, "model");
    if (wick_kind_of(model) != WICK_MODEL) return cli_inspect_values(run, contents);
    return cli_has_option(run, "extra")
               ? write_extra_file(run, model, cli_option_text(run, "extra"))
               : show_model(run, model);
}

const cli_command cli_inspect_command = {
    "inspect",
    "FILE",
    "show what a model or a checkpoint holds",
    "For a model: its format and versions, its methods with their signatures, its tensors, its\n"
    "operators and those that this build lacks. For a checkpoint: its tree of values, and the\n"
    "functions that Python would have called. The format is recognised by content.",
    "  wick inspect silero_vad.jit\n"
    "  wick inspect model.ptl --graph\n"
    "  wick inspect model.ptl --extra labels.txt > labels.txt\n"
    "  wick inspect checkpoint.pt --json\n",
    1,
    1,
    (const cli_option[]){{"graph", NULL, "list each method's program, as it will run"},
                         {"all", NULL, "list every tensor, however many"},
                         {"extra", "NAME", "write out a file that was saved with the model"},
                         {"json", NULL, "print the report as JSON"},
                         {0}},
    inspect};
