/* Audio files, through libsndfile, as float32 samples from -1 to 1. */
#ifndef WICK_CLI_AUDIO_H
#define WICK_CLI_AUDIO_H

#include "cli.h"

typedef struct cli_audio {
    void *file;
    const char *name;
    int64_t frames;
    int rate, channels;
} cli_audio;

/* Opens audio of any format that the build knows, and says its rate and channels. `audio->file`
 * stays NULL, with no message, if the file is no audio. It takes over the descriptor. */
int cli_audio_open(int descriptor, const char *name, cli_audio *audio);
/* Reads up to `frames` into a float32 tensor [channels, frames], or [1, frames] with `mono`, which
 * zeros fill up. `*got` is how many came from the file. */
int cli_audio_read(const cli *run, cli_audio *audio, int64_t frames, bool mono, int64_t *got,
                   wick_value *out);
void cli_audio_close(cli_audio *audio);

#endif
