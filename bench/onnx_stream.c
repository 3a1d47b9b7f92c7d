/* Streams audio through one of Silero VAD's ONNX files with ONNX Runtime's C API, for silero.py.
 * Every tensor is made beforehand over a fixed buffer, which is the quickest way to call it. */
#define _POSIX_C_SOURCE 200809L // NOLINT(bugprone-reserved-identifier)

#include <onnxruntime_c_api.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>

enum { WINDOW = 64 + 512, HIDDEN = 128 };

typedef struct onnx_stream {
    const OrtApi *api;
    OrtSession *session;
    OrtMemoryInfo *memory;
    bool splits_state; /* the file takes h and c, and no sample rate */
    float window[WINDOW], states[2][2 * HIDDEN], probability;
    int64_t rate;
    OrtValue *inputs[2][3], *outputs[2][3]; /* the two states take turns */
} onnx_stream;

/* It lives as long as the process. */
onnx_stream *onnx_stream_open(const char *path, bool splits_state);
/* From a zero state, for each window: the probability, and the microseconds that it took. */
void onnx_stream_run(onnx_stream *stream, const float *windows, size_t count, float *probabilities,
                     double *times);

static void check(const OrtApi *api, OrtStatus *status) {
    if (!status) return;
    fprintf(stderr, "%s\n", api->GetErrorMessage(status));
    exit(1);
}

static OrtValue *tensor(onnx_stream *stream, void *data, size_t rank, const int64_t *sizes) {
    size_t bytes = rank ? sizeof(float) : sizeof(int64_t);
    OrtValue *value;
    for (size_t axis = 0; axis < rank; axis++) bytes *= (size_t)sizes[axis];
    check(stream->api,
          stream->api->CreateTensorWithDataAsOrtValue(stream->memory, data, bytes, sizes, rank,
                                                      rank ? ONNX_TENSOR_ELEMENT_DATA_TYPE_FLOAT
                                                           : ONNX_TENSOR_ELEMENT_DATA_TYPE_INT64,
                                                      &value));
    return value;
}

static void make_tensors(onnx_stream *stream, int turn) {
    const int64_t state_sizes[] = {stream->splits_state ? 1 : 2, 1, HIDDEN};
    float *state = stream->states[turn];
    OrtValue **inputs = stream->inputs[turn], **outputs = stream->outputs[!turn];
    inputs[0] = tensor(stream, stream->window, 2, (int64_t[]){1, WINDOW});
    outputs[0] =
        tensor(stream, &stream->probability, stream->splits_state ? 1 : 2, (int64_t[]){1, 1});
    inputs[1] = outputs[1] = tensor(stream, state, 3, state_sizes);
    inputs[2] = outputs[2] = stream->splits_state ? tensor(stream, state + HIDDEN, 3, state_sizes)
                                                  : tensor(stream, &stream->rate, 0, NULL);
}

onnx_stream *onnx_stream_open(const char *path, bool splits_state) {
    const OrtApi *api = OrtGetApiBase()->GetApi(ORT_API_VERSION);
    onnx_stream *stream = calloc(1, sizeof *stream);
    OrtEnv *environment;
    OrtSessionOptions *options;
    if (!stream) exit(1);
    *stream = (onnx_stream){api, .splits_state = splits_state, .rate = 16000};
    check(api, api->CreateEnv(ORT_LOGGING_LEVEL_ERROR, "silero", &environment));
    check(api, api->CreateSessionOptions(&options));
    check(api, api->SetIntraOpNumThreads(options, 1));
    check(api, api->SetInterOpNumThreads(options, 1));
    check(api, api->CreateSession(environment, path, options, &stream->session));
    check(api, api->CreateCpuMemoryInfo(OrtArenaAllocator, OrtMemTypeDefault, &stream->memory));
    make_tensors(stream, 0);
    make_tensors(stream, 1);
    return stream;
}

static double now_us(void) {
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    return (double)now.tv_sec * 1e6 + (double)now.tv_nsec / 1e3;
}

void onnx_stream_run(onnx_stream *stream, const float *windows, size_t count, float *probabilities,
                     double *times) {
    static const char *const input_names[2][3] = {{"input", "state", "sr"}, {"input", "h", "c"}};
    static const char *const output_names[2][3] = {{"output", "stateN"},
                                                   {"speech_probs", "hn", "cn"}};
    bool split = stream->splits_state;
    memset(stream->states, 0, sizeof stream->states);
    for (size_t i = 0; i < count; i++) {
        memcpy(stream->window, windows + i * WINDOW, sizeof stream->window);
        double began = now_us();
        check(stream->api,
              stream->api->Run(stream->session, NULL, input_names[split],
                               (const OrtValue *const *)stream->inputs[i % 2], 3,
                               output_names[split], split ? 3 : 2, stream->outputs[i % 2]));
        times[i] = now_us() - began;
        probabilities[i] = stream->probability;
    }
}
