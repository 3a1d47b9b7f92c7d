/* A classifier's result as its best classes: --top, --labels and --softmax. */
#ifndef WICK_CLI_TOP_H
#define WICK_CLI_TOP_H

#include "cli.h"

/* Fails for options that don't go together. */
int cli_top_check(const cli *run);
/* A list of strings. It leaves `*out` alone if there is no --labels. */
int cli_read_labels(const cli *run, wick_value model, wick_value *out);
/* For each row of the result, or of the first tensor in it. `labels` may be None. */
int cli_print_top(const cli *run, wick_value result, wick_value labels);

#endif
