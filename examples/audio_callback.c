/* Runs a model inside an audio callback, where nothing may allocate, lock or block. A recording
 * stands in for the sound card, and an allocator that counts shows that the callback never calls
 * it.
 *
 *     build/examples/audio_callback demo/speech_finder.pt demo/clip.wav */
#include <sndfile.h>
#include <stdio.h>
#include <stdlib.h>
#include <wick.h>

enum { CHUNK = 512, CARD_FRAMES = 160 };

typedef struct detector {
    wick_ctx *cx;
    wick_value model, input;
    float chunk[CHUNK]; /* `input` reads it in place */
    size_t filled, chunks_of_speech;
    wick_status status;
} detector;

static void *allocate(void *count, size_t size, size_t alignment) {
    ++*(size_t *)count;
    return aligned_alloc(alignment, (size + alignment - 1) / alignment * alignment);
}

static void release(void *count, void *memory, size_t size) {
    (void)count, (void)size;
    free(memory);
}

/* Everything slow, before the sound starts. */
static wick_status start(detector *d, const char *path) {
    wick_status st = d->cx ? wick_load(d->cx, path, &d->model) : WICK_ENOMEM;
    if (!st) st = wick_tensor_wrap(d->cx, d->chunk, WICK_F32, 2, (int64_t[]){1, CHUNK}, &d->input);
    return st ? st : wick_prepare(d->cx, d->model, "forward", 1, &d->input, NULL);
}

static wick_status judge_chunk(detector *d) {
    wick_value result = wick_none();
    wick_view probability;
    wick_status st = wick_call(d->cx, d->model, "forward", 1, &d->input, &result);
    if (!st) st = wick_tensor_read(d->cx, result, WICK_F32, &probability);
    if (!st) d->chunks_of_speech += *(const float *)probability.data > 0.5f;
    wick_release(d->cx, result); /* back to the context's pool, for the next call */
    return st;
}

/* The card chooses its own block size, so samples are gathered into the model's. */
static void on_audio(detector *d, const float *samples, size_t count) {
    for (size_t i = 0; i < count && !d->status; i++) {
        d->chunk[d->filled] = samples[i];
        d->filled = (d->filled + 1) % CHUNK;
        if (d->filled == 0) d->status = judge_chunk(d);
    }
}

int main(int count, char **arguments) {
    SF_INFO format = {0};
    SNDFILE *card = count == 3 ? sf_open(arguments[2], SFM_READ, &format) : NULL;
    if (!card || format.channels != 1) {
        fprintf(stderr, "usage: %s MODEL MONO_RECORDING\n", arguments[0]);
        return 2;
    }
    size_t allocations = 0;
    detector d = {wick_ctx_new(&(wick_allocator){allocate, release, &allocations})};
    d.status = start(&d, arguments[1]);
    size_t at_start = allocations;

    float block[CARD_FRAMES];
    for (sf_count_t frames; (frames = sf_readf_float(card, block, CARD_FRAMES)) > 0;)
        on_audio(&d, block, (size_t)frames);

    if (d.status)
        fprintf(stderr, "%s\n", wick_error(d.cx));
    else
        printf("chunks of speech: %zu\nallocations at the start: %zu\nin the callback: %zu\n",
               d.chunks_of_speech, at_start, allocations - at_start);
    wick_ctx_free(d.cx);
    sf_close(card);
    return d.status != WICK_OK;
}
