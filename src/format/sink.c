#include "format/sink.h"

#include <string.h>

#include "base/context.h"
#include "base/platform.h"

enum { BUFFER_SIZE = 64 << 10 };

static wick_status write_to_text(wick_ctx *cx, void *target, const void *bytes, size_t size) {
    wk_text *text = target;
    wk_text_add(cx, text, bytes, size);
    return text->status;
}

wk_sink wk_sink_to_text(wk_text *text) { return (wk_sink){write_to_text, text}; }

typedef struct sink_buffer {
    wk_sink sink;
    char *bytes;
    size_t used;
} sink_buffer;

static wick_status flush(wick_ctx *cx, sink_buffer *buffer) {
    size_t used = buffer->used;
    buffer->used = 0;
    return wk_sink_write(cx, buffer->sink, buffer->bytes, used);
}

static wick_status write_to_buffer(wick_ctx *cx, void *target, const void *bytes, size_t size) {
    sink_buffer *buffer = target;
    if (size > BUFFER_SIZE - buffer->used) WK_CHECK(flush(cx, buffer));
    if (size >= BUFFER_SIZE) return wk_sink_write(cx, buffer->sink, bytes, size);
    memcpy(buffer->bytes + buffer->used, bytes, size);
    buffer->used += size;
    return WICK_OK;
}

wick_status wk_write_buffered(wick_ctx *cx, wk_sink sink, wk_producer *produce, void *content) {
    sink_buffer buffer = {sink};
    WK_CHECK(wk_alloc(cx, BUFFER_SIZE, &buffer.bytes));
    wick_status st = produce(cx, content, (wk_sink){write_to_buffer, &buffer, sink.expected});
    if (!st) st = flush(cx, &buffer);
    wk_free(cx, buffer.bytes, BUFFER_SIZE);
    return st;
}

static wick_status write_to_output(wick_ctx *cx, void *target, const void *bytes, size_t size) {
    return wk_output_write(cx, target, bytes, size);
}

wk_sink wk_sink_to_output(wk_output *output) { return (wk_sink){write_to_output, output}; }

wick_status wk_write_file(wick_ctx *cx, const char *path, wk_producer *produce, void *content) {
    wk_output output;
    WK_CHECK(wk_output_open(cx, path, &output));
    wick_status st = wk_write_buffered(cx, wk_sink_to_output(&output), produce, content);
    return wk_output_close(cx, &output, st);
}
