/* Where a writer's bytes go: a file, memory or a callback. */
#ifndef WK_SINK_H
#define WK_SINK_H

#include "base/context.h"
#include "base/text.h"

typedef struct wk_sink {
    wick_status (*write)(wick_ctx *cx, void *target, const void *bytes, size_t size);
    void *target;
    /* NULL, or where a file's writer says first about how many bytes will come. */
    uint64_t *expected;
} wk_sink;

static inline void wk_sink_expect(wk_sink sink, uint64_t size) {
    if (sink.expected) *sink.expected = size;
}

static inline wick_status wk_sink_write(wick_ctx *cx, wk_sink sink, const void *bytes,
                                        size_t size) {
    WK_CHECK(size > WK_WORK_PER_STEP ? wk_poll_now(cx) : wk_poll(cx));
    return size ? sink.write(cx, sink.target, bytes, size) : WICK_OK;
}

/* Appends to `text`. */
wk_sink wk_sink_to_text(wk_text *text);
struct wk_output;
wk_sink wk_sink_to_output(struct wk_output *output);

/* Writes some content, from its first byte to its last. */
typedef wick_status wk_producer(wick_ctx *cx, void *content, wk_sink sink);

/* Runs `produce`, and gathers its small writes into large ones for `sink`. */
wick_status wk_write_buffered(wick_ctx *cx, wk_sink sink, wk_producer *produce, void *content);
/* The same into a file, which appears whole or not at all. */
wick_status wk_write_file(wick_ctx *cx, const char *path, wk_producer *produce, void *content);

#endif
