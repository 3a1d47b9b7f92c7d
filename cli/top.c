#include "top.h"

#include <errno.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

int cli_top_check(const cli *run) {
    int64_t count = 0;
    CLI_CHECK(cli_option_int(run, "top", 1, INT64_MAX, &count));
    if (!count && (cli_has_option(run, "labels") || cli_has_option(run, "softmax")))
        return cli_misusedf(run, "--labels and --softmax go with --top");
    if (count && cli_has_option(run, "output"))
        return cli_misusedf(run, "--top prints, so it goes without --output");
    return CLI_OK;
}

/* Lines may end as on any system, after a byte-order mark; empty lines at the end don't count. */
static int split_lines(const cli *run, const char *name, const char *text, size_t size,
                       wick_value *out) {
    static const char byte_order_mark[] = "\xef\xbb\xbf";
    const char *end = text + size;
    if (memchr(text, '\0', size))
        return cli_failf("%s: expected UTF-8 text, with a label on each line", name);
    if (strncmp(text, byte_order_mark, strlen(byte_order_mark)) == 0)
        text += strlen(byte_order_mark);
    while (end > text && strchr("\r\n\t ", end[-1])) end--;
    CLI_CALL(run, wick_list(run->cx, 0, NULL, out));
    for (size_t length; text < end; text += length + 1 + (strncmp(text + length, "\r\n", 2) == 0)) {
        wick_value label;
        length = strcspn(text, "\r\n");
        CLI_CALL(run, wick_string(run->cx, text, length, &label));
        CLI_CALL(run, wick_list_append(run->cx, *out, label));
    }
    return CLI_OK;
}

int cli_read_labels(const cli *run, wick_value model, wick_value *out) {
    const char *name = cli_option_text(run, "labels"), *stored;
    wick_value extra;
    char *text = NULL;
    size_t size = 0;
    if (!name) return CLI_OK;
    FILE *file = fopen(name, "rb");
    if (!file) {
        const char *reason = strerror(errno);
        if (wick_extra_file(run->cx, model, name, &extra))
            return cli_failf("%s: %s, and the model has no extra file of that name", name, reason);
        CLI_CALL(run, wick_read_string(run->cx, extra, &stored, &size));
        return split_lines(run, name, stored, size, out);
    }
    ssize_t length = getdelim(&text, &size, '\0', file);
    int status =
        length < 0 ? cli_failf("%s: %s", name, ferror(file) ? strerror(errno) : "the file is empty")
                   : split_lines(run, name, text, (size_t)length, out);
    free(text);
    fclose(file);
    return status;
}

typedef struct score {
    double value;
    size_t index;
} score;

/* As torch.topk, NaN counts as the highest. */
static int best_first(const void *left, const void *right) {
    const score *a = left, *b = right;
    if (!isnan(a->value) != !isnan(b->value)) return isnan(a->value) ? -1 : 1;
    return a->value > b->value   ? -1
           : a->value < b->value ? 1
                                 : (a->index > b->index) - (a->index < b->index);
}

static void apply_softmax(score *sorted, size_t count) {
    double highest = sorted[0].value, sum = 0;
    for (size_t i = 0; i < count; i++) sum += sorted[i].value = exp(sorted[i].value - highest);
    for (size_t i = 0; i < count; i++) sorted[i].value /= sum;
}

static int print_as_json(const cli *run, const score *best, size_t count, wick_value labels) {
    wick_value list, entry;
    CLI_CALL(run, wick_list(run->cx, 0, NULL, &list));
    for (size_t i = 0; i < count; i++) {
        CLI_CALL(run, wick_dict(run->cx, &entry));
        CLI_CHECK(cli_set_field(run, entry, "class", wick_int((int64_t)best[i].index)));
        CLI_CHECK(cli_set_field(run, entry, "score", wick_float(best[i].value)));
        if (wick_kind_of(labels))
            CLI_CHECK(cli_set_field(run, entry, "label", wick_item(labels, best[i].index)));
        CLI_CALL(run, wick_list_append(run->cx, list, entry));
    }
    return cli_print(run, list, CLI_JSON);
}

static int print_row(const cli *run, const double *row, size_t classes, wick_value labels) {
    int64_t wanted = 0;
    CLI_CHECK(cli_option_int(run, "top", 1, INT64_MAX, &wanted));
    size_t count = (uint64_t)wanted < classes ? (size_t)wanted : classes;
    score *scores = calloc(classes, sizeof *scores);
    if (!scores) return cli_failf("%s", wick_error(NULL));
    for (size_t i = 0; i < classes; i++) scores[i] = (score){row[i], i};
    qsort(scores, classes, sizeof *scores, best_first);
    if (cli_has_option(run, "softmax")) apply_softmax(scores, classes);
    int status = cli_has_option(run, "json") ? print_as_json(run, scores, count, labels) : CLI_OK;
    for (size_t i = 0; !cli_has_option(run, "json") && i < count; i++) {
        printf("%10.4f %6zu%s", scores[i].value, scores[i].index, wick_kind_of(labels) ? "  " : "");
        cli_put_string(run, wick_item(labels, scores[i].index));
        putchar('\n');
    }
    free(scores);
    return status;
}

int cli_print_top(const cli *run, wick_value result, wick_value labels) {
    wick_value tensor = result, dense;
    wick_view view;
    for (size_t i = 0; wick_kind_of(tensor) != WICK_TENSOR && i < wick_length(result); i++)
        tensor = wick_item(result, i);
    if (wick_kind_of(tensor) != WICK_TENSOR)
        return cli_failf("--top expects a tensor of scores, but the result is %s",
                         wick_type_name(result));
    CLI_CALL(run, wick_tensor_convert(run->cx, tensor, WICK_F64, &dense));
    CLI_CALL(run, wick_tensor_read(run->cx, dense, WICK_F64, &view));
    size_t classes = view.rank ? (size_t)view.sizes[view.rank - 1] : 1;
    if (wick_kind_of(labels) && wick_length(labels) != classes)
        return cli_failf("%s has %zu labels, but the result's last dimension has %zu scores",
                         cli_option_text(run, "labels"), wick_length(labels), classes);
    for (size_t first = 0; first < view.count; first += classes) {
        if (first && !cli_has_option(run, "json")) putchar('\n');
        CLI_CHECK(print_row(run, (const double *)view.data + first, classes, labels));
    }
    wick_release(run->cx, dense);
    return CLI_OK;
}
