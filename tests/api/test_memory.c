/* What models ask of the allocator. With the path of Silero VAD, the first test takes that too. */
#include "api/streams.h"

static const char *silero_path;

static void assert_flat(wick_ctx *cx, const wk_test_heap *heap, wick_value model, size_t count,
                        const wick_value *arguments) {
    WK_ASSERT_OK(wick_prepare(cx, model, "forward", count, arguments, NULL));
    wk_test_heap prepared = *heap;
    size_t blocks_when_warm = 0;
    for (int call = 0; call < 100000; call++) {
        wick_value result = {0};
        WK_ASSERT_OK(wick_call(cx, model, "forward", count, arguments, &result));
        wick_release(cx, result);
        if (call == 10) blocks_when_warm = cx->pool.blocks_in_use;
        if (call % 1000 == 500) WK_ASSERT_OK(wick_reset(cx, model));
    }
    assert_int_equal(heap->calls, prepared.calls);
    assert_int_equal(heap->bytes, prepared.bytes);
    assert_int_equal(cx->pool.blocks_in_use, blocks_when_warm);
}

WK_TEST(prepared_calls_allocate_nothing_and_memory_stays_flat) {
    static float samples[512];
    wk_test_heap heap = {0};
    wick_ctx *cx = wk_test_context_on(&heap);
    wick_value model = {0}, arguments[] = {{0}, wick_int(16000)};
    WK_ASSERT_OK(wick_load(cx, silero_path ? silero_path : "data/streamer.pt", &model));
    WK_ASSERT_OK(wick_tensor_wrap(cx, samples, WICK_F32, 2,
                                  (int64_t[]){1, silero_path ? 512 : CHUNK}, arguments));
    assert_flat(cx, &heap, model, silero_path ? 2 : 1, arguments);
    wick_ctx_free(cx);
    assert_int_equal(heap.bytes, 0);
}

WK_TEST(a_setting_that_keeps_changing_allocates_nothing) {
    wk_test_heap heap = {0};
    wick_ctx *cx = wk_test_context_on(&heap);
    size_t calls_when_warm = 0;
    stream s;
    stream_open(&s, cx);
    for (int i = 0; i < 1000; i++) {
        if (i == 10) calls_when_warm = heap.calls;
        WK_ASSERT_OK(wick_set_attribute(cx, s.model, "gain", wick_float(i)));
        assert_false(isnan(stream_feed(&s, i)));
    }
    assert_int_equal(heap.calls, calls_when_warm);
    stream_close(&s);
    wk_test_context_end(cx);
}

WK_TEST(a_clone_shares_packed_weights) {
    wick_ctx *cx = wk_test_context();
    stream original, clone;
    wick_value model = {0};
    size_t shared = 0;
    stream_open(&original, wk_test_context());
    WK_ASSERT_OK(wick_clone(cx, original.cx, original.model, &model));
    stream_attach(&clone, cx, model);
    assert_true(stream_feed(&original, 0) == stream_feed(&clone, 0));
    for (const wk_hold *hold = cx->holds; hold; hold = hold->next, shared++) {
        const wk_hold *same = original.cx->holds;
        while (same && same->shared != hold->shared) same = same->next;
        assert_non_null(same);
    }
    assert_true(shared >= 6); /* the file, the program, the register, and a pack for each layer */
    wick_ctx_free(original.cx);
    wick_ctx_free(cx);
}

WK_TEST(changing_shapes_do_not_pile_up) {
    wk_test_heap heap = {0};
    wick_ctx *cx = wk_test_context_on(&heap);
    wick_value model = {0}, result;
    WK_ASSERT_OK(wick_load(cx, "data/tools.pt", &model));
    WK_ASSERT_OK(wick_call(cx, model, "allocate", 1, (wick_value[]){wick_int(1 << 23)}, &result));
    for (int64_t count = 1; count < 20000; count += 100)
        WK_ASSERT_OK(wick_call(cx, model, "allocate", 1, (wick_value[]){wick_int(count)}, &result));
    assert_true(heap.bytes < 2 << 20);
    WK_ASSERT_OK(wick_set_option(cx, WICK_MAX_MEMORY, 4 << 20));
    WK_ASSERT_FAILS(wick_call(cx, model, "allocate", 1, (wick_value[]){wick_int(1 << 23)}, &result),
                    WICK_ELIMIT, "WICK_MAX_MEMORY", "aten::zeros");
    WK_ASSERT_OK(wick_call(cx, model, "allocate", 1, (wick_value[]){wick_int(1000)}, &result));
    wick_release(cx, model);
    wk_test_context_end(cx);
}

static wick_status use_everything(wick_ctx *cx) {
    wick_status st = WICK_OK;
    wick_value made[7] = {{0}};
    WK_TRY(wick_load(cx, "data/streamer.pt", &made[0]));
    WK_TRY(wick_tensor_new(cx, NULL, WICK_F32, 2, (int64_t[]){40, CHUNK}, &made[1]));
    WK_TRY(wick_prepare(cx, made[0], "forward", 1, &made[1], NULL));
    WK_TRY(wick_call(cx, made[0], "forward", 1, &made[1], &made[2]));
    WK_TRY(wick_state_save(cx, made[0], &made[3]));
    WK_TRY(wick_clone(cx, cx, made[0], &made[4]));
    WK_TRY(wick_set_attribute(cx, made[4], "tail", made[1]));
    WK_TRY(wick_describe(cx, made[4], &made[5]));
    WK_TRY(wick_listing(cx, made[4], "forward", &made[6]));
    WK_TRY(wick_reset(cx, made[0]));
done:
    for (size_t i = 0; i < WK_COUNT(made); i++) wick_release(cx, made[i]);
    return st;
}

WK_TEST(every_allocation_may_fail) {
    for (size_t failing = 1;; failing++) {
        wk_test_heap heap = {.failing_call = failing};
        wick_ctx *cx = wk_test_context_on(&heap);
        if (!cx) continue;
        wick_status st = use_everything(cx);
        bool reached = heap.calls >= failing;
        assert_int_equal(st, reached ? WICK_ENOMEM : WICK_OK);
        heap.failing_call = 0;
        WK_ASSERT_OK(use_everything(cx));
        wk_test_context_end(cx);
        assert_int_equal(heap.bytes, 0);
        if (!reached) break;
    }
}

int main(int count, char **arguments) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(prepared_calls_allocate_nothing_and_memory_stays_flat),
        cmocka_unit_test(a_setting_that_keeps_changing_allocates_nothing),
        cmocka_unit_test(a_clone_shares_packed_weights),
        cmocka_unit_test(changing_shapes_do_not_pile_up),
        cmocka_unit_test(every_allocation_may_fail),
    };
    silero_path = count > 1 ? arguments[1] : NULL;
    return cmocka_run_group_tests(tests, NULL, NULL);
}
