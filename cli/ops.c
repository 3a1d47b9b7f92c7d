/* wick ops */
#include <string.h>

#include "cli.h"

enum { LINE_WIDTH = 100 };

/* "aten::add" of "aten::add.Tensor(...". A class before the :: may hold dots. */
static size_t name_length(const char *schema) {
    size_t space = strcspn(schema, ":");
    return space + strcspn(schema + space, ".(");
}

static bool same_start(const char *a, const char *b, size_t length, size_t other_length) {
    return length == other_length && strncmp(a, b, length) == 0;
}

/* Each name once, with the number of its overloads, under a heading for each namespace. */
static void show_summary(const cli *run, wick_value schemas) {
    const char *previous = "";
    size_t column = 0;
    for (size_t i = 0, overloads; i < wick_length(schemas); i += overloads) {
        const char *schema = cli_text_of(run, wick_item(schemas, i)), *next;
        size_t space = strcspn(schema, ":"), length = name_length(schema);
        char entry[LINE_WIDTH];
        overloads = 0;
        do next = cli_text_of(run, wick_item(schemas, i + ++overloads));
        while (same_start(schema, next, length, name_length(next)));
        if (!same_start(schema, previous, space, strcspn(previous, ":"))) {
            printf("%s%.*s::", i ? "\n\n" : "", (int)space, schema);
            column = LINE_WIDTH;
        }
        int width =
            snprintf(entry, sizeof entry, "%.*s", (int)(length - space - 2), schema + space + 2);
        if (overloads > 1)
            snprintf(entry + width, sizeof entry - (size_t)width, "(%zu)", overloads);
        bool wraps = column + 2 + strlen(entry) > LINE_WIDTH;
        printf("%s  %s", wraps ? "\n" : "", entry);
        column = (wraps ? 0 : column) + 2 + strlen(entry);
        previous = schema;
    }
    printf("\n\n%zu overloads in all\n", wick_length(schemas));
}

static int list_operators(cli *run) {
    const char *wanted = run->word_count ? run->words[0] : "";
    wick_value all, chosen;
    CLI_CALL(run, wick_operators(run->cx, &all));
    CLI_CALL(run, wick_list(run->cx, 0, NULL, &chosen));
    for (size_t i = 0; i < wick_length(all); i++) {
        const char *schema = cli_text_of(run, wick_item(all, i)), *found = strstr(schema, wanted);
        if (found && found < strchr(schema, '('))
            CLI_CALL(run, wick_list_append(run->cx, chosen, wick_item(all, i)));
    }
    if (!wick_length(chosen))
        return cli_failf("this build has no operator with '%s' in its name", wanted);
    if (cli_has_option(run, "json")) return cli_print(run, chosen, CLI_JSON);
    if (!run->word_count) show_summary(run, chosen);
    for (size_t i = 0; run->word_count && i < wick_length(chosen); i++)
        puts(cli_text_of(run, wick_item(chosen, i)));
    return CLI_OK;
}

const cli_command cli_ops_command = {
    "ops",
    "[TEXT]",
    "list the operators of this build",
    "Lists the operators by name, with the number of overloads of each. With TEXT, it gives the\n"
    "schemas of those whose names hold it.",
    "  wick ops\n"
    "  wick ops aten::lstm\n"
    "  wick ops --json\n",
    0,
    1,
    (const cli_option[]){{"json", NULL, "print the schemas as a JSON list"}, {0}},
    list_operators};
