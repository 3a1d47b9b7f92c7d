/* Building and reading values through wick.h. Freeing the context frees them. */

#include <math.h>

#include "support/context.h"

static void assert_repr(wick_ctx *cx, wick_value value, const char *expected) {
    wick_value repr = {0};
    const char *text = "";
    WK_ASSERT_OK(wick_repr(cx, value, &repr));
    WK_ASSERT_OK(wick_read_string(cx, repr, &text, NULL));
    assert_string_equal(text, expected);
}

WK_TEST(every_kind_is_built_and_read) {
    wk_test_heap heap = {0};
    wick_ctx *cx = wk_test_context_on(&heap);
    wick_value items[9] = {wick_none(), wick_bool(true), wick_int(-3), wick_float(1e-7)}, all = {0};
    WK_ASSERT_OK(wick_complex(cx, 1, -2, &items[4]));
    WK_ASSERT_OK(wick_string(cx, "a\0\"", 3, &items[5]));
    WK_ASSERT_OK(wick_bytes(cx, "z", 1, &items[6]));
    WK_ASSERT_OK(wick_device(cx, "cuda:1", &items[7]));
    WK_ASSERT_OK(wick_tuple(cx, 1, &items[2], &items[8]));
    WK_ASSERT_OK(wick_list(cx, 9, items, &all));
    assert_repr(cx, all,
                "[None, True, -3, 1e-07, (1.0-2.0j), \"a\\x00\\\"\", b\"z\", cuda:1, (-3,)]");
    double real = 0, imaginary = 0;
    size_t length = 0;
    WK_ASSERT_OK(wick_read_complex(cx, wick_item(all, 4), &real, &imaginary));
    assert_true(real == 1 && imaginary == -2);
    WK_ASSERT_OK(wick_read_float(cx, wick_item(all, 2), &real));
    WK_ASSERT_OK(wick_read_string(cx, wick_item(all, 5), &(const char *){0}, &length));
    assert_true(real == -3 && length == 3 && wick_length(all) == 9 &&
                wick_kind_of(wick_item(all, 9)) == WICK_NONE);
    WK_ASSERT_FAILS(wick_read_int(cx, items[3], &(int64_t){0}), WICK_ETYPE,
                    "expected an int, but got float");
    WK_ASSERT_FAILS(wick_device(cx, "cuda:x", &all), WICK_EVALUE, "'cuda:x'");
    WK_ASSERT_OK(wick_list_append(cx, all, all));
    wick_ctx_free(cx);
    assert_int_equal(heap.bytes, 0);
}

WK_TEST(dicts_keep_order_and_find_keys_by_content) {
    wick_ctx *cx = wk_test_context();
    wick_value dict = {0}, key = {0}, found = {0};
    WK_ASSERT_OK(wick_dict(cx, &dict));
    for (int64_t i = 0; i < 2000; i++) {
        WK_ASSERT_OK(wick_tuple(
            cx, 2, (wick_value[]){wick_int(999 - i % 1000), wick_float(i < 1000 ? 0.0 : -0.0)},
            &key));
        WK_ASSERT_OK(wick_dict_set(cx, dict, key, wick_int(i)));
    }
    assert_int_equal(wick_length(dict), 1000);
    assert_repr(cx, wick_key(dict, 1), "(998, 0.0)");
    WK_ASSERT_OK(wick_dict_get(cx, dict, key, &found));
    assert_repr(cx, found, "1999");
    WK_ASSERT_FAILS(wick_dict_get(cx, dict, wick_int(5), &found), WICK_ENOTFOUND, "no key 5");
    wick_ctx_free(cx);
}

WK_TEST(colliding_keys_are_refused_before_they_take_long) {
    wick_ctx *cx = wk_test_context();
    wick_value dict = {0};
    wick_status st = wick_dict(cx, &dict);
    for (int i = 0; i < 1000 && !st; i++)
        st = wick_dict_set(cx, dict, wick_float(NAN), wick_int(i));
    WK_ASSERT_FAILS(st, WICK_ELIMIT, "same hash");
    assert_int_equal(wick_length(dict), 501);
    wick_ctx_free(cx);
}

WK_TEST(tensors_are_checked_viewed_and_converted) {
    wick_ctx *cx = wk_test_context();
    float elements[] = {1.5f, 2, 3, 4, 5, -6.5f};
    wick_value transposed = {0}, dense = {0};
    wick_view view = {0};
    WK_ASSERT_OK(wick_tensor_wrap_strided(cx, elements, WICK_F32, 2, (int64_t[]){3, 2},
                                          (int64_t[]){1, 3}, &transposed));
    WK_ASSERT_OK(wick_tensor_view(cx, transposed, &view));
    assert_true(view.data == elements && view.count == 6 && view.strides[1] == 3);
    WK_ASSERT_FAILS(wick_tensor_read(cx, transposed, WICK_F32, &view), WICK_ESHAPE,
                    "wick_tensor_convert");
    WK_ASSERT_FAILS(wick_tensor_read(cx, transposed, WICK_I16, &view), WICK_ETYPE, "int16",
                    "float32");
    WK_ASSERT_OK(wick_tensor_convert(cx, transposed, WICK_I16, &dense));
    WK_ASSERT_OK(wick_tensor_read(cx, dense, WICK_I16, &view));
    assert_memory_equal(view.data, ((int16_t[]){1, 4, 2, 5, 3, -6}), 6 * sizeof(int16_t));
    WK_ASSERT_FAILS(wick_tensor_wrap(cx, elements, WICK_F32, 1, (int64_t[]){-1}, &dense),
                    WICK_ESHAPE, "[-1]", "negative");
    WK_ASSERT_FAILS(
        wick_tensor_new(cx, NULL, WICK_F32, 2, (int64_t[]){1LL << 40, 1LL << 40}, &dense),
        WICK_ESHAPE, "too large");
    WK_ASSERT_FAILS(wick_tensor_wrap(cx, (char *)elements + 1, WICK_F32, 0, NULL, &dense),
                    WICK_EVALUE, "aligned");
    WK_ASSERT_FAILS(wick_tensor_wrap(cx, NULL, WICK_F32, 0, NULL, &dense), WICK_EVALUE, "null");
    WK_ASSERT_FAILS(wick_tensor_new(cx, NULL, (wick_dtype)17, 0, NULL, &dense), WICK_EUNSUPPORTED,
                    "17");
    wick_ctx_free(cx);
}

WK_TEST(a_copy_is_deep_and_keeps_sharing) {
    wick_ctx *cx = wk_test_context();
    float element = 1;
    wick_value tensor = {0}, pair = {0}, copy = {0};
    wick_view view = {0};
    WK_ASSERT_OK(wick_tensor_wrap(cx, &element, WICK_F32, 0, NULL, &tensor));
    WK_ASSERT_OK(wick_list(cx, 2, (wick_value[]){tensor, tensor}, &pair));
    WK_ASSERT_OK(wick_copy(cx, pair, &copy));
    element = 2;
    WK_ASSERT_OK(wick_tensor_read(cx, wick_item(copy, 0), WICK_F32, &view));
    assert_true(*(const float *)view.data == 1 &&
                wk_identical(wick_item(copy, 0), wick_item(copy, 1)));
    wick_ctx_free(cx);
}

WK_TEST(deep_nesting_is_refused_by_copy_and_released_in_one_frame) {
    wick_ctx *cx = wk_test_context();
    wick_value nest = {0}, outer = {0};
    for (int depth = 0; depth < 1000000; depth++) {
        WK_ASSERT_OK(wick_tuple(cx, 1, &nest, &outer));
        wick_release(cx, nest);
        nest = outer;
    }
    WK_ASSERT_FAILS(wick_copy(cx, nest, &outer), WICK_ELIMIT, "WICK_MAX_NESTING");
    wick_release(cx, nest);
    wk_test_context_end(cx);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(every_kind_is_built_and_read),
        cmocka_unit_test(dicts_keep_order_and_find_keys_by_content),
        cmocka_unit_test(colliding_keys_are_refused_before_they_take_long),
        cmocka_unit_test(tensors_are_checked_viewed_and_converted),
        cmocka_unit_test(a_copy_is_deep_and_keeps_sharing),
        cmocka_unit_test(deep_nesting_is_refused_by_copy_and_released_in_one_frame),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
