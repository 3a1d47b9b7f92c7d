/* The arguments of a call, from words of the command line. */
#ifndef WICK_CLI_INPUTS_H
#define WICK_CLI_INPUTS_H

#include "audio.h"

typedef struct cli_call {
    const char *method;
    size_t count;
    wick_value *arguments; /* owned; the array starts one block of malloc's, with `names` */
    const char **names;
} cli_call;

int cli_call_new(const char *method, size_t count, cli_call *out);
void cli_call_free(const cli *run, cli_call *call);

/* Reads the words after the model's. If `stream` is not NULL and the first is an audio file, that
 * is left open there, and its argument is None. */
int cli_read_inputs(const cli *run, wick_value model, cli_audio *stream, cli_call *out);

#endif
