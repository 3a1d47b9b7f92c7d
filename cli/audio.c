#include "audio.h"

#include <inttypes.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <unistd.h>

#ifdef WICK_AUDIO
#include <sndfile.h>

static int unreadable(const cli_audio *audio) {
    return cli_failf("%s: can't read the audio: %s", audio->name, sf_strerror(audio->file));
}

/* libsndfile reads what there is of a WAV file, and says nothing. A program that writes to a pipe
 * can't know the length, and declares the largest one, or nearly. */
static void warn_if_truncated(const cli_audio *audio, int descriptor) {
    enum { UNKNOWN_LENGTH = 0x7fff0000 };
    SF_CHUNK_INFO data = {.id = "data", .id_size = 4};
    const SF_CHUNK_ITERATOR *chunk = sf_get_chunk_iterator(audio->file, &data);
    struct stat file;
    if (chunk && !sf_get_chunk_size(chunk, &data) && !fstat(descriptor, &file) &&
        data.datalen < UNKNOWN_LENGTH && data.datalen > file.st_size)
        cli_notef("warning: %s is truncated: it has %" PRId64 " bytes, but declares %u of audio",
                  audio->name, (int64_t)file.st_size, data.datalen);
}

/* For a stream that doesn't declare its length, such as FLAC that was written to a pipe. */
static int count_frames(cli_audio *audio) {
    float piece[4096];
    sf_count_t frames = (sf_count_t)(sizeof piece / sizeof *piece) / audio->channels, got;
    for (audio->frames = 0; (got = sf_readf_float(audio->file, piece, frames)) > 0;)
        audio->frames += got;
    return !audio->frames || sf_seek(audio->file, 0, SEEK_SET) == 0 ? CLI_OK : unreadable(audio);
}

int cli_audio_open(int descriptor, const char *name, cli_audio *audio) {
    SF_INFO info = {0};
    SNDFILE *file = sf_open_fd(descriptor, SFM_READ, &info, SF_TRUE);
    if (!file && sf_error(NULL) == SF_ERR_UNRECOGNISED_FORMAT) return CLI_OK;
    *audio = (cli_audio){file, name, info.frames, info.samplerate, info.channels};
    if (!file) return unreadable(audio);
    if (info.frames == SF_COUNT_MAX && count_frames(audio)) {
        cli_audio_close(audio);
        return CLI_FAILED;
    }
    cli_notef("%s: %d Hz, %d channel%s, %.2f s", name, info.samplerate, info.channels,
              info.channels == 1 ? "" : "s", (double)audio->frames / info.samplerate);
    warn_if_truncated(audio, descriptor);
    return CLI_OK;
}

static int read_frames(cli_audio *audio, float *interleaved, int64_t frames, int64_t *got) {
    *got = sf_readf_float(audio->file, interleaved, frames);
    return sf_error(audio->file) ? unreadable(audio) : CLI_OK;
}

void cli_audio_close(cli_audio *audio) {
    if (audio->file) sf_close(audio->file);
    audio->file = NULL;
}

#else

int cli_audio_open(int descriptor, const char *name, cli_audio *audio) {
    (void)audio;
    close(descriptor);
    cli_notef("%s: if this is audio, build wick with libsndfile to read it", name);
    return CLI_OK;
}

static int read_frames(cli_audio *audio, float *interleaved, int64_t frames, int64_t *got) {
    (void)audio, (void)interleaved, (void)frames;
    *got = 0;
    return CLI_OK;
}

void cli_audio_close(cli_audio *audio) { (void)audio; }

#endif

static void mix_down(float *samples, int64_t frames, int channels) {
    for (int64_t frame = 0; frame < frames; frame++) {
        float sum = 0;
        for (int channel = 0; channel < channels; channel++)
            sum += samples[frame * channels + channel];
        samples[frame] = sum / (float)channels;
    }
}

static int own_copy(const cli *run, float *interleaved, int64_t channels, int64_t frames,
                    wick_value *out) {
    wick_value lent, planar;
    wick_view view;
    CLI_CALL(run, wick_tensor_wrap_strided(run->cx, interleaved, WICK_F32, 2,
                                           (int64_t[]){channels, frames}, (int64_t[]){1, channels},
                                           &lent));
    CLI_CALL(run, wick_tensor_convert(run->cx, lent, WICK_F32, &planar));
    CLI_CALL(run, wick_tensor_read(run->cx, planar, WICK_F32, &view));
    CLI_CALL(run, wick_tensor_new(run->cx, view.data, WICK_F32, 2, view.sizes, out));
    wick_release(run->cx, planar);
    wick_release(run->cx, lent);
    return CLI_OK;
}

int cli_audio_read(const cli *run, cli_audio *audio, int64_t frames, bool mono, int64_t *got,
                   wick_value *out) {
    float *samples = calloc((size_t)frames + 1, (size_t)audio->channels * sizeof(float));
    if (!samples)
        return cli_failf("%s: there is no memory for %" PRId64
                         " frames at once; --chunk reads a few at a time",
                         audio->name, frames);
    int status = read_frames(audio, samples, frames, got);
    if (mono) mix_down(samples, frames, audio->channels);
    if (!status) status = own_copy(run, samples, mono ? 1 : audio->channels, frames, out);
    free(samples);
    return status;
}
