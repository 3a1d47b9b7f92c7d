/* Streams a recording through Silero VAD, and prints when somebody speaks.
 *
 * `make example` fetches the model from its makers' package and runs this. By hand:
 *
 *     cc examples/silero_vad.c -Iinclude -Lbuild -lwick -lsndfile -Wl,-rpath,build -o vad
 *     ./vad silero_vad.jit speech.wav */
#include <sndfile.h>
#include <stdio.h>
#include <wick.h>

enum { RATE = 16000, CHUNK = 512 };

static wick_status find_speech(wick_ctx *cx, const char *model_path, SNDFILE *recording) {
    static float samples[CHUNK]; /* wick reads it in place, so it must outlive the context */
    wick_value model, arguments[2] = {wick_none(), wick_int(RATE)};
    wick_status st = wick_load(cx, model_path, &model);
    if (!st) st = wick_tensor_wrap(cx, samples, WICK_F32, 2, (int64_t[]){1, CHUNK}, &arguments[0]);
    /* After this, no call allocates memory, so the loop could be an audio callback. */
    if (!st) st = wick_prepare(cx, model, "forward", 2, arguments, NULL);

    bool speaking = false;
    for (double seconds = 0; !st && sf_readf_float(recording, samples, CHUNK) == CHUNK;) {
        wick_value result = wick_none();
        wick_view view;
        st = wick_call(cx, model, "forward", 2, arguments, &result);
        if (!st) st = wick_tensor_read(cx, result, WICK_F32, &view);
        if (!st && speaking != (*(const float *)view.data > (speaking ? 0.35f : 0.5f))) {
            speaking = !speaking;
            printf("%6.2f s  speech %s\n", seconds, speaking ? "starts" : "ends");
        }
        wick_release(cx, result);
        seconds += (double)CHUNK / RATE;
    }
    return st;
}

int main(int count, char **arguments) {
    if (count != 3) {
        fprintf(stderr, "usage: %s silero_vad.jit RECORDING\n", arguments[0]);
        return 2;
    }
    SF_INFO format = {0};
    SNDFILE *recording = sf_open(arguments[2], SFM_READ, &format);
    if (!recording || format.samplerate != RATE || format.channels != 1) {
        fprintf(stderr, "%s: %s\n", arguments[2],
                recording ? "expected one channel at 16000 Hz" : sf_strerror(NULL));
        return 1;
    }
    wick_ctx *cx = wick_ctx_new(NULL);
    wick_status st = cx ? find_speech(cx, arguments[1], recording) : WICK_ENOMEM;
    if (st) fprintf(stderr, "%s\n", wick_error(cx));
    wick_ctx_free(cx);
    sf_close(recording);
    return st != WICK_OK;
}
