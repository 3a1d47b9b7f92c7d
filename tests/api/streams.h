/* Feeds seeded streams to the model in data/streamer.pt. */
#ifndef WK_TEST_STREAMS_H
#define WK_TEST_STREAMS_H

#include <math.h>

#include "support/context.h"

enum { CHUNK = 16 };

typedef struct stream {
    wick_ctx *cx;
    wick_value model, arguments[1];
    float samples[CHUNK];
} stream;

static inline void stream_attach(stream *s, wick_ctx *cx, wick_value model) {
    *s = (stream){cx, model};
    WK_ASSERT_OK(
        wick_tensor_wrap(cx, s->samples, WICK_F32, 2, (int64_t[]){1, CHUNK}, s->arguments));
}

static inline void stream_open(stream *s, wick_ctx *cx) {
    wick_value model = {0};
    WK_ASSERT_OK(wick_load(cx, "data/streamer.pt", &model));
    stream_attach(s, cx, model);
}

static inline void stream_close(stream *s) {
    wick_release(s->cx, s->arguments[0]);
    wick_release(s->cx, s->model);
}

/* The model's answer to chunk `number`, or NaN if it fails. Any thread may call this. */
static inline float stream_feed(stream *s, int number) {
    wick_value result = {0};
    wick_view view;
    float answer = NAN;
    for (int i = 0; i < CHUNK; i++) s->samples[i] = (float)((number * 31 + i * 17) % 23) / 11 - 1;
    if (!wick_call(s->cx, s->model, "forward", 1, s->arguments, &result) &&
        !wick_tensor_read(s->cx, result, WICK_F32, &view))
        answer = *(const float *)view.data;
    wick_release(s->cx, result);
    return answer;
}

#endif
