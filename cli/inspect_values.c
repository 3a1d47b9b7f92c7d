/* wick inspect, for checkpoints. */
#include <inttypes.h>
#include <string.h>

#include "cli.h"

enum { INDENT = 2, WIDEST_NAME_COLUMN = 60, TYPE_COLUMN = 28, LONGEST_UNCOUNTED = 3 };

typedef struct listing {
    const cli *run;
    wick_value tensors;
    size_t name_column;
} listing;

static int64_t int_field(const cli *run, wick_value dict, const char *key) {
    return cli_int_of(run, cli_field(run, dict, key));
}

static bool has_field(const cli *run, wick_value dict, const char *key) {
    return wick_kind_of(cli_field(run, dict, key)) != WICK_NONE;
}

static void put_field(const cli *run, const char *before, wick_value dict, const char *key) {
    if (!has_field(run, dict, key)) return;
    fputs(before, stdout);
    cli_put_string(run, cli_field(run, dict, key));
}

static size_t name_end(const cli *run, wick_value node, size_t depth) {
    size_t end = INDENT * depth;
    for (const char *at = cli_text_of(run, cli_field(run, node, "name")); *at; at++)
        end += (*at & 0xc0) != 0x80;
    return end;
}

/* The library has bounded the tree's depth, here and below. */
static void widen_name_column(listing *list, wick_value node, size_t depth) {
    size_t end = name_end(list->run, node, depth);
    if (end > list->name_column && end <= WIDEST_NAME_COLUMN) list->name_column = end;
    wick_value children = cli_field(list->run, node, "children");
    for (size_t i = 0; i < wick_length(children); i++)
        widen_name_column(list, wick_item(children, i), depth + 1);
}

static void show_tensor(const listing *list, wick_value node) {
    const cli *run = list->run;
    wick_value tensor = wick_item(list->tensors, (size_t)int_field(run, node, "tensor"));
    wick_value sizes = cli_field(run, tensor, "sizes");
    int width = printf("%s[", cli_text_of(run, cli_field(run, tensor, "dtype")));
    for (size_t i = 0; i < wick_length(sizes); i++)
        width += printf("%s%" PRId64, i ? ", " : "", cli_int_of(run, wick_item(sizes, i)));
    printf("]%*s", width < TYPE_COLUMN ? TYPE_COLUMN - width : 1, "");
    cli_put_bytes(int_field(run, tensor, "bytes"));
    if (strcmp(cli_text_of(run, cli_field(run, node, "type")), "Parameter") == 0)
        fputs(", parameter", stdout);
    put_field(run, ", ", tensor, "layout");
    put_field(run, ", shares memory with ", tensor, "shares_with");
}

static void show_summary(const listing *list, wick_value node) {
    const cli *run = list->run;
    if (has_field(run, node, "tensor")) {
        show_tensor(list, node);
        return;
    }
    put_field(run, "", node, has_field(run, node, "value") ? "value" : "type");
    int64_t length = int_field(run, node, "length");
    if (length > LONGEST_UNCOUNTED || has_field(run, node, "children"))
        printf(", %" PRId64 " item%s", length, length == 1 ? "" : "s");
    put_field(run, ", the same as ", node, "same_as");
}

static void show_node(const listing *list, wick_value node, size_t depth) {
    const cli *run = list->run;
    if (depth) {
        size_t end = name_end(run, node, depth);
        printf("%*s", (int)(INDENT * depth), "");
        put_field(run, "", node, "name");
        printf("%*s", (int)(end < list->name_column ? list->name_column - end : 0) + INDENT, "");
    }
    show_summary(list, node);
    putchar('\n');
    if (!has_field(run, node, "children")) return;
    wick_value children = cli_field(run, node, "children");
    for (size_t i = 0; i < wick_length(children); i++)
        show_node(list, wick_item(children, i), depth + 1);
    int64_t unlisted = int_field(run, node, "length") - (int64_t)wick_length(children);
    if (unlisted) printf("%*sand %" PRId64 " more\n", (int)(INDENT * (depth + 1)), "", unlisted);
}

static void show_totals(const cli *run, wick_value totals) {
    int64_t bytes = int_field(run, totals, "bytes");
    int64_t stored = int_field(run, totals, "stored_bytes");
    printf("\ntensors: %" PRId64 ", with %" PRId64 " elements in ",
           int_field(run, totals, "tensors"), int_field(run, totals, "elements"));
    cli_put_bytes(bytes);
    if (stored != bytes) {
        fputs(" (", stdout);
        cli_put_bytes(stored);
        fputs(" as stored)", stdout);
    }
    putchar('\n');
}

static void show_foreign_globals(const cli *run, wick_value names) {
    if (!wick_length(names)) {
        puts("foreign globals: none");
        return;
    }
    printf("foreign globals: %zu, which Python would import and could call; wick ran none\n",
           wick_length(names));
    for (size_t i = 0; i < wick_length(names); i++) {
        fputs("  ", stdout);
        cli_put_string(run, wick_item(names, i));
        putchar('\n');
    }
}

int cli_inspect_values(const cli *run, wick_value report) {
    if (cli_has_option(run, "extra") || cli_has_option(run, "graph"))
        return cli_failf("%s is a checkpoint: only a model has a graph or extra files",
                         run->words[0]);
    if (cli_has_option(run, "json")) return cli_print(run, report, CLI_JSON);
    listing list = {run, cli_field(run, report, "tensors")};
    wick_value tree = cli_field(run, report, "tree");
    put_field(run, "format:  ", report, "format");
    fputs("\n\n", stdout);
    widen_name_column(&list, tree, 0);
    show_node(&list, tree, 0);
    show_totals(run, cli_field(run, report, "totals"));
    show_foreign_globals(run, cli_field(run, report, "foreign_globals"));
    return CLI_OK;
}
