/* Listens to several recordings at once, on a thread each. Every stream has a clone of the model:
 * its own state, over the one copy of the code and the weights.
 *
 *     build/examples/many_streams demo/speech_finder.pt demo/clip.wav demo/clip.wav */
#include <pthread.h>
#include <sndfile.h>
#include <stdio.h>
#include <wick.h>

enum { CHUNK = 512, MOST_STREAMS = 64 };

typedef struct stream {
    const char *path, *error;
    wick_ctx *cx; /* its own, since a context is for one thread at a time */
    wick_value model;
    pthread_t thread;
    float chunk[CHUNK];
    int chunks_of_speech;
} stream;

static wick_status count_speech(stream *s, SNDFILE *recording) {
    wick_value input;
    wick_status st = wick_tensor_wrap(s->cx, s->chunk, WICK_F32, 2, (int64_t[]){1, CHUNK}, &input);
    while (!st && sf_readf_float(recording, s->chunk, CHUNK) == CHUNK) {
        wick_value result = wick_none();
        wick_view probability;
        st = wick_call(s->cx, s->model, "forward", 1, &input, &result);
        if (!st) st = wick_tensor_read(s->cx, result, WICK_F32, &probability);
        if (!st) s->chunks_of_speech += *(const float *)probability.data > 0.5f;
        wick_release(s->cx, result);
    }
    return st;
}

static void *listen_to(void *argument) {
    stream *s = argument;
    SF_INFO format = {0};
    SNDFILE *recording = sf_open(s->path, SFM_READ, &format);
    if (!recording || format.channels != 1)
        s->error = "expected a recording with one channel";
    else if (count_speech(s, recording))
        s->error = wick_error(s->cx);
    if (recording) sf_close(recording);
    return NULL;
}

/* Prepares before cloning, so that the weights are packed once for all streams. */
static wick_status load(wick_ctx *cx, const char *path, wick_value *model) {
    wick_value silence;
    wick_status st = cx ? wick_load(cx, path, model) : WICK_ENOMEM;
    if (!st) st = wick_tensor_new(cx, NULL, WICK_F32, 2, (int64_t[]){1, CHUNK}, &silence);
    return st ? st : wick_prepare(cx, *model, "forward", 1, &silence, NULL);
}

static bool start(stream *s, wick_ctx *cx, wick_value model) {
    s->cx = wick_ctx_new(NULL);
    if (s->cx && !wick_clone(s->cx, cx, model, &s->model) &&
        pthread_create(&s->thread, NULL, listen_to, s) == 0)
        return true;
    fprintf(stderr, "%s: can't start a stream. %s\n", s->path, wick_error(s->cx));
    wick_ctx_free(s->cx);
    return false;
}

int main(int count, char **arguments) {
    static stream streams[MOST_STREAMS];
    int wanted = count - 2, started = 0, finished = 0;
    if (wanted < 1 || wanted > MOST_STREAMS) {
        fprintf(stderr, "usage: %s MODEL RECORDING... (at most %d)\n", arguments[0], MOST_STREAMS);
        return 2;
    }
    for (int i = 0; i < wanted; i++) streams[i].path = arguments[2 + i];

    wick_ctx *cx = wick_ctx_new(NULL);
    wick_value model;
    if (load(cx, arguments[1], &model))
        fprintf(stderr, "%s\n", wick_error(cx));
    else
        while (started < wanted && start(&streams[started], cx, model)) started++;
    wick_ctx_free(cx); /* the clones keep what they share */

    for (stream *s = streams; s < streams + started; s++) {
        pthread_join(s->thread, NULL);
        if (s->error)
            fprintf(stderr, "%s: %s\n", s->path, s->error);
        else
            printf("%s: %d chunks of speech\n", s->path, s->chunks_of_speech);
        finished += !s->error;
        wick_ctx_free(s->cx);
    }
    return finished != wanted;
}
