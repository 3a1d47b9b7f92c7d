/* Values typed on the command line. */
#ifndef WICK_CLI_LITERAL_H
#define WICK_CLI_LITERAL_H

#include "cli.h"

/* Reads a number, True, False, None (also as JSON spells them), a quoted string, or a list, tuple
 * or dict of those. False, with no message, if the whole of `text` is none of these. */
bool cli_parse_literal(wick_ctx *cx, const char *text, wick_value *out);

/* As torch.tensor: numbers in nested lists become a float32, int64 or bool tensor. */
int cli_literal_tensor(const cli *run, wick_value literal, wick_value *out);

#endif
