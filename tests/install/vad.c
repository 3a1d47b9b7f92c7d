/* Silero VAD on the demo's clip, as C or as C++, with nothing but wick and the C library. */
#include <stdio.h>
#include <wick.h>

enum { WAV_HEADER = 44, CHUNK = 512 };

int main(int count, char **arguments) {
    static float samples[CHUNK];
    const int64_t sizes[] = {1, CHUNK};
    FILE *clip = count == 3 ? fopen(arguments[2], "rb") : NULL;
    if (!clip || fseek(clip, WAV_HEADER, SEEK_SET) != 0) return 2;

    wick_ctx *cx = wick_ctx_new(NULL);
    wick_value model, inputs[2] = {wick_none(), wick_int(16000)};
    wick_status st = cx ? wick_load(cx, arguments[1], &model) : WICK_ENOMEM;
    if (!st) st = wick_tensor_wrap(cx, samples, WICK_F32, 2, sizes, &inputs[0]);

    int chunks = 0, spoken = 0;
    double sum = 0;
    for (int16_t levels[CHUNK]; !st && fread(levels, sizeof levels, 1, clip) == 1; chunks++) {
        wick_value result = wick_none();
        wick_view view;
        for (int i = 0; i < CHUNK; i++) samples[i] = (float)levels[i] / 32768;
        st = wick_call(cx, model, "forward", 2, inputs, &result);
        if (!st) st = wick_tensor_read(cx, result, WICK_F32, &view);
        float probability = st ? 0 : *(const float *)view.data;
        sum += probability;
        spoken += probability > 0.5f;
        wick_release(cx, result);
    }
    if (st)
        fprintf(stderr, "%s\n", wick_error(cx));
    else
        printf("%d of %d chunks, mean %.4f\n", spoken, chunks, sum / chunks);
    wick_ctx_free(cx);
    fclose(clip);
    return st != WICK_OK;
}
