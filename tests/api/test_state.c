/* Saving, restoring and resetting state; attributes; clones. */
#include <pthread.h>

#include "api/streams.h"

enum { LENGTH = 200 };

static void feed_all(stream *s, int first, float *answers) {
    for (int i = 0; i < LENGTH; i++) answers[i] = stream_feed(s, first + i);
}

static void assert_answers(stream *s, int first, const float *expected) {
    float answers[LENGTH];
    feed_all(s, first, answers);
    assert_false(isnan(answers[LENGTH - 1]));
    assert_memory_equal(answers, expected, sizeof answers);
}

static void answers_alone(int first, float *answers) {
    stream s;
    stream_open(&s, wk_test_context());
    feed_all(&s, first, answers);
    stream_close(&s);
    wk_test_context_end(s.cx);
}

static int64_t int_attribute(wick_ctx *cx, wick_value model, const char *path) {
    wick_value value = {0};
    int64_t number = -1;
    WK_ASSERT_OK(wick_get_attribute(cx, model, path, &value));
    WK_ASSERT_OK(wick_read_int(cx, value, &number));
    return number;
}

WK_TEST(reset_and_restore_repeat_a_stream) {
    wick_ctx *cx = wk_test_context();
    float opening[LENGTH], sequel[LENGTH];
    wick_value state = {0};
    stream s;
    stream_open(&s, cx);
    feed_all(&s, 0, opening);
    WK_ASSERT_OK(wick_state_save(cx, s.model, &state));
    feed_all(&s, 0, sequel);
    assert_memory_not_equal(opening, sequel, sizeof opening);
    for (int round = 0; round < 2; round++) {
        WK_ASSERT_OK(wick_reset(cx, s.model));
        assert_int_equal(int_attribute(cx, s.model, "calls"), 0);
        assert_answers(&s, 0, opening);
        WK_ASSERT_OK(wick_call(cx, s.model, "double_head", 0, NULL, &(wick_value){0}));
        WK_ASSERT_OK(wick_state_restore(cx, s.model, state));
        assert_answers(&s, 0, sequel);
    }
    wick_release(cx, state);
    stream_close(&s);
    wk_test_context_end(cx);
}

WK_TEST(a_saved_state_outlasts_the_callers_buffer) {
    wick_ctx *cx = wk_test_context();
    wick_value state = {0}, tail = {0};
    wick_view view;
    stream s;
    stream_open(&s, cx);
    s.samples[CHUNK - 1] = 5;
    WK_ASSERT_OK(wick_call(cx, s.model, "keep", 1, s.arguments, &(wick_value){0}));
    WK_ASSERT_OK(wick_state_save(cx, s.model, &state));
    s.samples[CHUNK - 1] = 7;
    WK_ASSERT_OK(wick_state_restore(cx, s.model, state));
    WK_ASSERT_OK(wick_get_attribute(cx, s.model, "tail", &tail));
    WK_ASSERT_OK(wick_tensor_read(cx, tail, WICK_F32, &view));
    assert_true(((const float *)view.data)[3] == 5 && s.samples[CHUNK - 1] == 7);
    wick_release(cx, tail);
    wick_release(cx, state);
    stream_close(&s);
    wk_test_context_end(cx);
}

WK_TEST(prepare_changes_nothing) {
    wick_ctx *cx = wk_test_context();
    float expected[LENGTH];
    stream s;
    answers_alone(0, expected);
    stream_open(&s, cx);
    WK_ASSERT_OK(wick_prepare(cx, s.model, "forward", 1, s.arguments, NULL));
    WK_ASSERT_OK(wick_prepare(cx, s.model, "double_head", 0, s.arguments, NULL));
    assert_answers(&s, 0, expected);
    stream_close(&s);
    wk_test_context_end(cx);
}

WK_TEST(a_set_attribute_takes_effect_and_survives_reset) {
    wick_ctx *cx = wk_test_context();
    stream s;
    stream_open(&s, cx);
    float plain = stream_feed(&s, 0);
    for (int gain = 2; gain <= 8; gain *= 2) {
        WK_ASSERT_OK(wick_set_attribute(cx, s.model, "gain", wick_int(gain)));
        WK_ASSERT_OK(wick_reset(cx, s.model));
        assert_true(stream_feed(&s, 0) == plain * (float)gain);
    }
    WK_ASSERT_FAILS(wick_set_attribute(cx, s.model, "calls", wick_float(0.5)), WICK_ETYPE,
                    "'calls'", "expected int", "float 0.5");
    WK_ASSERT_FAILS(wick_set_attribute(cx, s.model, "head.gain", wick_int(1)), WICK_ENOTFOUND,
                    "Linear", "'gain'", "weight, bias");
    WK_ASSERT_FAILS(wick_get_attribute(cx, s.model, "gain.x", &(wick_value){0}), WICK_ENOTFOUND,
                    "'gain'", "float");
    stream_close(&s);
    wk_test_context_end(cx);
}

WK_TEST(a_set_parameter_reaches_the_recurrent_layer) {
    static const char *const names[] = {"lstm.weight_ih_l0", "lstm.bias_ih_l0", "lstm.bias_hh_l0"};
    wick_ctx *cx = wk_test_context();
    wick_value model = {0}, x = {0}, zeros = {0}, y = {0};
    wick_view view;
    WK_ASSERT_OK(wick_load(cx, "data/tools.pt", &model));
    WK_ASSERT_OK(wick_tensor_new(cx, (float[]){1, 2, 3}, WICK_F32, 3, (int64_t[]){1, 1, 3}, &x));
    WK_ASSERT_OK(wick_prepare(cx, model, "recur", 1, &x, NULL));
    for (size_t i = 0; i < 3; i++) {
        WK_ASSERT_OK(wick_tensor_new(cx, NULL, WICK_F32, i ? 1 : 2, (int64_t[]){20, 3}, &zeros));
        WK_ASSERT_OK(wick_set_attribute(cx, model, names[i], zeros));
        wick_release(cx, zeros);
    }
    WK_ASSERT_OK(wick_reset(cx, model));
    WK_ASSERT_OK(wick_call(cx, model, "recur", 1, &x, &y));
    WK_ASSERT_OK(wick_tensor_read(cx, y, WICK_F32, &view));
    assert_memory_equal(view.data, (float[5]){0}, 5 * sizeof(float));
    wick_release(cx, y);
    wick_release(cx, x);
    wick_release(cx, model);
    wk_test_context_end(cx);
}

static void clone_stream(stream *clone, wick_ctx *cx, const stream *source) {
    wick_value model = {0};
    WK_ASSERT_OK(wick_clone(cx, source->cx, source->model, &model));
    stream_attach(clone, cx, model);
}

WK_TEST(interleaved_clones_give_what_each_gives_alone) {
    wick_ctx *cx = wk_test_context();
    float alone[2][LENGTH], together[2][LENGTH];
    wick_value state = {0};
    stream original, clones[2];
    stream_open(&original, cx);
    for (int c = 0; c < 2; c++) {
        answers_alone(7 * c, alone[c]);
        clone_stream(&clones[c], cx, &original);
    }
    WK_ASSERT_OK(wick_call(cx, original.model, "double_head", 0, NULL, &(wick_value){0}));
    for (int i = 0; i < 2 * LENGTH; i++)
        together[i % 2][i / 2] = stream_feed(&clones[i % 2], 7 * (i % 2) + i / 2);
    assert_memory_equal(alone, together, sizeof alone);
    assert_memory_not_equal(alone[0], alone[1], sizeof alone[0]);
    WK_ASSERT_OK(wick_state_save(cx, original.model, &state));
    WK_ASSERT_FAILS(wick_state_restore(cx, clones[0].model, state), WICK_EVALUE, "another model");
    wick_release(cx, state);
    for (int c = 0; c < 2; c++) stream_close(&clones[c]);
    stream_close(&original);
    wk_test_context_end(cx);
}

WK_TEST(a_clone_goes_on_from_the_present_state_and_resets_to_the_loaded_one) {
    wick_ctx *cx = wk_test_context();
    float opening[LENGTH], sequel[LENGTH];
    stream original, clone;
    stream_open(&original, wk_test_context());
    feed_all(&original, 0, opening);
    clone_stream(&clone, cx, &original);
    feed_all(&original, 3, sequel);
    wick_ctx_free(original.cx);
    assert_answers(&clone, 3, sequel);
    WK_ASSERT_OK(wick_reset(cx, clone.model));
    assert_answers(&clone, 0, opening);
    stream_close(&clone);
    wk_test_context_end(cx);
}

typedef struct worker {
    stream s;
    int first;
    float answers[LENGTH];
} worker;

static void *work(void *argument) {
    worker *w = argument;
    feed_all(&w->s, w->first, w->answers);
    wick_ctx_free(w->s.cx);
    return NULL;
}

WK_TEST(clones_run_on_their_own_threads) {
    enum { WORKERS = 4 };
    pthread_t threads[WORKERS];
    worker workers[WORKERS];
    stream original;
    stream_open(&original, wk_test_context());
    for (int i = 0; i < WORKERS; i++) {
        workers[i].first = i;
        clone_stream(&workers[i].s, wk_test_context(), &original);
    }
    for (int i = 0; i < WORKERS; i++)
        assert_int_equal(pthread_create(&threads[i], NULL, work, &workers[i]), 0);
    wick_ctx_free(original.cx);
    for (int i = 0; i < WORKERS; i++) {
        float alone[LENGTH];
        answers_alone(i, alone);
        pthread_join(threads[i], NULL);
        assert_memory_equal(workers[i].answers, alone, sizeof alone);
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(reset_and_restore_repeat_a_stream),
        cmocka_unit_test(a_saved_state_outlasts_the_callers_buffer),
        cmocka_unit_test(prepare_changes_nothing),
        cmocka_unit_test(a_set_attribute_takes_effect_and_survives_reset),
        cmocka_unit_test(a_set_parameter_reaches_the_recurrent_layer),
        cmocka_unit_test(interleaved_clones_give_what_each_gives_alone),
        cmocka_unit_test(a_clone_goes_on_from_the_present_state_and_resets_to_the_loaded_one),
        cmocka_unit_test(clones_run_on_their_own_threads),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
