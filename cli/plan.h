/* The calls that `run` and `bench` are asked to make: one, one for each chunk, or those that
 * a file or the model itself holds. */
#ifndef WICK_CLI_PLAN_H
#define WICK_CLI_PLAN_H

#include "inputs.h"

// clang-format off
#define CLI_PLAN_OPTIONS \
    {"method", "NAME", "the method to call (forward)", 'm'}, \
    {"calls", "FILE", "make the calls that a torch.save file lists"}, \
    {"bundled", NULL, "make the calls that the model carries: its bundled or sample inputs"}, \
    {"chunk", "N", "stream the first argument, N samples a call"}, \
    {"mono", NULL, "average the channels of audio"}, \
    {"size", "N|WxH", "resize an image: its shorter side, or both"}, \
    {"crop", "N|WxH", "then keep its centre"}, \
    {"gray", NULL, "give an image one channel, not red, green and blue"}, \
    {"mean", "M[,M,M]", "subtract from an image's levels, 0 to 1; or 'imagenet'"}, \
    {"std", "S[,S,S]", "then divide by; or 'imagenet'"}
// clang-format on

typedef struct cli_plan {
    bool is_recorded;
    wick_value recorded; /* the list of calls */
    cli_call typed;      /* the call on the command line */
    int64_t chunk;       /* 0 for none */
    cli_audio audio;     /* what is streamed, unless that is the first of `typed` */
    size_t made;         /* calls so far */
} cli_plan;

/* Fails if --output is the file of the calls, or of a model among the first words. */
int cli_check_output(const cli *run, size_t model_count);
/* The list in the file after --calls. */
int cli_load_calls(const cli *run, wick_value *out);

/* Fails for options that don't go together. */
int cli_plan_check(const cli *run);
/* Close it afterwards, also on failure. */
int cli_plan_open(const cli *run, wick_value model, cli_plan *plan);
/* After the last call, `out->method` is NULL. The caller frees `out`, also on failure. */
int cli_plan_next(const cli *run, cli_plan *plan, cli_call *out);
void cli_plan_close(const cli *run, cli_plan *plan);

/* Makes call `number` of the plan, from 0. */
int cli_make_call(const cli *run, const cli_plan *plan, size_t number, wick_value model,
                  const cli_call *call, wick_value *out);

#endif
