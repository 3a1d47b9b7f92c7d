/* A model and its state as bytes. tests/python/test_pickling.py takes every case through them. */
#include <string.h>

#include "api/streams.h"

enum { MOST_BYTES = 1 << 16, CHUNKS_BEFORE = 3 };

typedef struct stored {
    size_t size;
    _Alignas(64) char bytes[MOST_BYTES];
} stored;

static bool append(void *user, const void *bytes, size_t size) {
    stored *to = user;
    if (size > MOST_BYTES - to->size) return false;
    memcpy(to->bytes + to->size, bytes, size);
    to->size += size;
    return true;
}

/* Gives the answers that the stream goes on with, and starts with. */
static void store_a_stream(stored *to, float *next, float *first) {
    wick_ctx *cx = wk_test_context();
    stream s;
    stream_open(&s, cx);
    WK_ASSERT_OK(wick_set_attribute(cx, s.model, "gain", wick_float(3)));
    *first = stream_feed(&s, 0);
    for (int i = 1; i < CHUNKS_BEFORE; i++) stream_feed(&s, i);
    WK_ASSERT_OK(wick_call(cx, s.model, "double_head", 0, NULL, &(wick_value){0}));
    WK_ASSERT_OK(wick_serialize(cx, s.model, append, to));
    *next = stream_feed(&s, CHUNKS_BEFORE);
    stream_close(&s);
    wk_test_context_end(cx);
}

WK_TEST(a_stream_goes_on_and_resets_as_it_would_have) {
    static stored model;
    float next, first;
    store_a_stream(&model, &next, &first);
    wick_ctx *cx = wk_test_context();
    wick_value loaded = {0};
    stream s;
    WK_ASSERT_OK(wick_deserialize(cx, model.bytes, model.size, &loaded));
    stream_attach(&s, cx, loaded);
    assert_true(stream_feed(&s, CHUNKS_BEFORE) == next);
    WK_ASSERT_OK(wick_reset(cx, loaded));
    assert_true(stream_feed(&s, 0) == first);
    stream_close(&s);
    wk_test_context_end(cx);
}

WK_TEST(damage_to_the_state_is_an_error_or_harmless) {
    enum { STATE_BYTES = 2000 }; /* the pickle comes first */
    static stored model;
    float next, first;
    size_t refused = 0;
    store_a_stream(&model, &next, &first);
    for (size_t at = 0; at < STATE_BYTES; at++) {
        wick_ctx *cx = wick_ctx_new(NULL);
        wick_value loaded = {0};
        stream s;
        model.bytes[at] ^= 1;
        refused += wick_deserialize(cx, model.bytes, model.size, &loaded) != WICK_OK;
        stream_attach(&s, cx, loaded);
        stream_feed(&s, 0);
        wick_ctx_free(cx);
        model.bytes[at] ^= 1;
    }
    assert_true(refused > STATE_BYTES / 4);
}

WK_TEST(each_allocation_may_fail) {
    static stored model, again;
    float next, first;
    store_a_stream(&model, &next, &first);
    wick_status st = WICK_ENOMEM;
    for (size_t failing = 2; st; failing++) {
        wk_test_heap heap = {.failing_call = failing};
        wick_ctx *cx = wk_test_context_on(&heap);
        wick_value loaded = {0};
        again.size = 0;
        st = wick_deserialize(cx, model.bytes, model.size, &loaded);
        if (!st) st = wick_serialize(cx, loaded, append, &again);
        assert_true(st == WICK_OK || st == WICK_ENOMEM);
        wick_release(cx, loaded);
        wk_test_context_end(cx);
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_stream_goes_on_and_resets_as_it_would_have),
        cmocka_unit_test(damage_to_the_state_is_an_error_or_harmless),
        cmocka_unit_test(each_allocation_may_fail),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
