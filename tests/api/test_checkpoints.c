/* Loading and saving the values that tests/make/checkpoints.py wrote. */
#include <stdio.h>
#include <string.h>

#include "format/sparse.h"
#include "support/checkpoints.h"
#include "value/sequence.h"

static wick_value saved_as(wick_ctx *cx, wick_value value, wick_file_format format,
                           unsigned flags) {
    wick_value file;
    WK_ASSERT_OK(wk_test_save(cx, value, (wick_saving){.format = format, .flags = flags}, &file));
    return file;
}

static void assert_the_tensors(wick_ctx *cx, wick_value values) {
    wick_value column = wk_test_find(cx, values, "column");
    wick_value weight = wk_test_find(cx, values, "layer.weight");
    WK_ASSERT_ELEMENTS(column, 1, 5, 9);
    assert_ptr_equal(wk_as_tensor(column)->storage,
                     wk_as_tensor(wk_test_find(cx, values, "base"))->storage);
    WK_ASSERT_ELEMENTS(weight, 1.5, -2);
    assert_true(wk_as_cell(weight)->flags & WK_PARAMETER);
    assert_true(wk_as_cell(weight)->flags & WK_REQUIRES_GRAD);
    WK_ASSERT_ELEMENTS(wk_test_find(cx, values, "mask"), 1, 0);
    WK_ASSERT_ELEMENTS(wk_test_find(cx, values, "half"), 0.5, 2);
    WK_ASSERT_ELEMENTS(wk_test_find(cx, values, "labelled"), 7, 8);
    assert_memory_equal(wk_data(wk_as_tensor(wk_test_find(cx, values, "conjugate"))),
                        ((float[]){1, -2, 3, 4}), 4 * sizeof(float));
}

static void assert_the_other_values(wick_ctx *cx, wick_value values) {
    static const char *const expected[][2] = {
        {"numbers.2", "255"},
        {"numbers.3", "65535"},
        {"numbers.4", "-1"},
        {"numbers.5", "2147483648"},
        {"numbers.6", "-9223372036854775808"},
        {"numbers.8", "0.25"},
        {"numbers.9", "(1.0-2.0j)"},
        {"text.3.arguments", "(b\"a\",)"},
        {"text.4.arguments", "([3],)"},
        {"text.5.arguments", "([4],)"},
        {"torch", "[cuda:1, (2, 3), torch.float16]"},
        {"options.rate", "0.5"},
        {"options.child.parent", "<back reference>"},
        {"counts.arguments.0.a", "2"},
    };
    for (size_t i = 0; i < WK_COUNT(expected); i++)
        wk_assert_repr(cx, wk_test_find(cx, values, expected[i][0]), expected[i][1]);
    assert_memory_equal(wk_as_string(wk_test_find(cx, values, "numbers.7"))->bytes,
                        "\0\0\0\0\0\0\0\0\x40", 9);
    assert_memory_equal(wk_as_string(wk_test_find(cx, values, "text.1"))->bytes, "né\0e", 6);
    assert_memory_equal(wk_as_string(wk_test_find(cx, values, "text.2"))->bytes, "\0\xff", 3);
    assert_true(
        wk_identical(wk_test_find(cx, values, "twice.0"), wk_test_find(cx, values, "twice.1")));
}

WK_TEST(every_kind_of_value_is_read_and_survives_saving) {
    const char *files[] = {"values.pt", "values-protocol-5.pt", "values-legacy.pt"};
    wick_ctx *cx = wk_test_context();
    for (size_t i = 0; i < WK_COUNT(files); i++) {
        wick_value values = wk_test_values(cx, files[i]);
        for (int round = 0; round < 2; round++) {
            assert_the_tensors(cx, values);
            assert_the_other_values(cx, values);
            wick_value file = saved_as(cx, values, WICK_FILE_TORCH, 0);
            assert_int_equal(wk_test_occurrences(file, "_rebuild_tensor_v2"), 1);
            assert_int_equal(wk_test_occurrences(file, "cpu"), 1);
            values = wk_test_load(cx, file);
        }
    }
    WK_ASSERT_ELEMENTS(wk_test_find(cx, wk_test_values(cx, "plain.pkl"), "base"), 0, 1, 2, 3, 4, 5,
                       6, 7, 8, 9, 10, 11);
    wk_test_context_end(cx);
}

WK_TEST(quantized_and_sparse_tensors_survive_both_dialects) {
    const unsigned dialects[] = {WICK_SAVE_FOR_LIBTORCH, 0};
    wick_ctx *cx = wk_test_context();
    wick_value values = wk_test_values(cx, "special-tensors.pt");
    for (size_t i = 0; i < WK_COUNT(dialects); i++) {
        values = wk_test_load(cx, saved_as(cx, values, WICK_FILE_TORCH, dialects[i]));
        wick_value tensor = wk_test_find(cx, values, "per_tensor");
        wk_assert_repr(cx, wick_part_of(tensor, WICK_PART_QUANTIZER), "(0.5, 3)");
        assert_memory_equal(wk_data(wk_as_tensor(tensor)), "\3\5\7\3", 4);
        wick_value scheme =
            wick_part_of(wk_test_find(cx, values, "per_channel"), WICK_PART_QUANTIZER);
        WK_ASSERT_ELEMENTS(wick_item(scheme, 0), 0.5, 0.25);
        WK_ASSERT_ELEMENTS(wk_test_find(cx, values, "wide"), 65535);
        wk_sparse sparse;
        assert_true(wk_sparse_parts(wk_test_find(cx, values, "coo"), &sparse));
        WK_ASSERT_ELEMENTS(wk_value_of(sparse.indices[0]), 0, 1, 1, 0);
        assert_true(wk_sparse_parts(wk_test_find(cx, values, "csr"), &sparse));
        assert_int_equal(sparse.from_python, !dialects[i]);
        WK_ASSERT_ELEMENTS(wk_value_of(sparse.indices[0]), 0, 1, 2);
        WK_ASSERT_ELEMENTS(wk_value_of(sparse.values), 1, 2);
    }
    wk_test_context_end(cx);
}

WK_TEST(one_storage_under_two_dtypes_is_saved_as_each) {
    wick_ctx *cx = wk_test_context();
    wick_value floats = wk_test_find(cx, wk_test_values(cx, "values.pt"), "labelled"), both;
    wk_tensor *words;
    WK_ASSERT_OK(
        wk_tensor_over(cx, wk_as_tensor(floats)->storage, WICK_I32, 0, NULL, NULL, 1, &words));
    WK_ASSERT_OK(wick_tuple(cx, 2, (wick_value[]){floats, wk_value_of(words)}, &both));
    wick_value file = saved_as(cx, wk_test_keep(cx, both), WICK_FILE_TORCH, 0);
    assert_int_equal(wk_test_occurrences(file, "data/1"), 2);
    WK_ASSERT_ELEMENTS(wick_item(wk_test_load(cx, file), 1), 0x41000000);
    wk_test_context_end(cx);
}

WK_TEST(type_tags_are_written_on_request) {
    wick_ctx *cx = wk_test_context();
    wick_value values = wk_test_values(cx, "libtorch.pt");
    assert_int_equal(wk_test_occurrences(saved_as(cx, values, WICK_FILE_TORCH, 0), "_pickle"), 0);
    values = wk_test_load(cx, saved_as(cx, values, WICK_FILE_TORCH, WICK_SAVE_TYPE_TAGS));
    wk_assert_repr(cx, values, "([1, 2], {\"a\": [0.5]}, float32[2])");
    wk_assert_repr(cx, wk_as_seq(wick_item(values, 0))->tag, "\"List[int]\"");
    wk_assert_repr(cx, wk_as_seq(wick_item(values, 1))->tag, "\"Dict[str, List[float]]\"");
    wk_test_context_end(cx);
}

WK_TEST(tensors_go_to_a_side_table) {
    wick_ctx *cx = wk_test_context();
    wick_value values = wk_test_values(cx, "libtorch.pt"), file, back;
    wick_saving saving = {.format = WICK_FILE_PICKLE};
    WK_ASSERT_FAILS(wk_test_save(cx, values, saving, &file), WICK_EVALUE, "table");
    WK_ASSERT_OK(wick_list(cx, 0, NULL, &saving.tensor_table));
    WK_ASSERT_OK(wk_test_save(cx, values, saving, &file));
    const wk_storage *bytes = wk_as_storage(file);
    WK_ASSERT_OK(wick_values_load_memory(cx, bytes->data, bytes->size, saving.tensor_table, &back));
    assert_true(wk_identical(wick_item(wk_test_keep(cx, back), 2), wick_item(values, 2)));
    wk_list_remove(cx, saving.tensor_table, 0);
    WK_ASSERT_FAILS(
        wick_values_load_memory(cx, bytes->data, bytes->size, saving.tensor_table, &back),
        WICK_EVALUE, "tensor 0", "table of 0");
    wick_release(cx, saving.tensor_table);
    wk_test_context_end(cx);
}

WK_TEST(arrays_are_read_in_any_order_and_byte_order) {
    wick_ctx *cx = wk_test_context();
    WK_ASSERT_ELEMENTS(wk_test_values(cx, "fortran.npy"), 0, 1, 2, 3, 4, 5);
    wick_value arrays = wk_test_values(cx, "arrays.npz"), value;
    arrays = wk_test_load(cx, saved_as(cx, arrays, WICK_FILE_NPZ, 0));
    wk_assert_repr(cx, arrays, "{\"grid\": int16[2, 3], \"flag\": bool[]}");
    WK_ASSERT_ELEMENTS(wick_item(arrays, 0), 0, 1, 2, 3, 4, 5);
    WK_ASSERT_FAILS(wick_values_load(cx, "checkpoints/strings.npz", &value), WICK_EUNSUPPORTED,
                    "strings.npz", "names", "strings");

    wick_value tensors = wk_test_values(cx, "tensors.safetensors");
    tensors = wk_test_load(cx, saved_as(cx, tensors, WICK_FILE_SAFETENSORS, 0));
    WK_ASSERT_ELEMENTS(wk_test_find(cx, tensors, "half"), 0.5, 2);
    wk_assert_repr(cx, wick_part_of(tensors, WICK_PART_ATTRIBUTES),
                   "{\"__metadata__\": {\"step\": \"7\"}}");
    wk_test_context_end(cx);
}

WK_TEST(what_cannot_be_found_or_saved_is_named) {
    wick_ctx *cx = wk_test_context();
    wick_value values = wk_test_values(cx, "values.pt"), out;
    WK_ASSERT_FAILS(wick_values_find(cx, values, "options.speed", &out), WICK_ENOTFOUND,
                    "'options.speed'", "Namespace at options has rate, child");
    WK_ASSERT_FAILS(wk_test_save(cx, values, (wick_saving){.format = WICK_FILE_SAFETENSORS}, &out),
                    WICK_EUNSUPPORTED, "'numbers' (tuple)", "'options' (argparse.Namespace)");
    WK_ASSERT_FAILS(
        wk_test_save(cx, wk_test_find(cx, values, "options.child"), (wick_saving){0}, &out),
        WICK_EVALUE, "refers back");
    WK_ASSERT_FAILS(wk_test_save(cx, values, (wick_saving){.flags = WICK_SAVE_FOR_LIBTORCH}, &out),
                    WICK_ETYPE, "can't be saved");
    WK_ASSERT_OK(wick_string(cx, "\xff", 1, &out));
    WK_ASSERT_FAILS(wk_test_save(cx, wk_test_keep(cx, out), (wick_saving){0}, &out), WICK_EVALUE,
                    "UTF-8");
    WK_ASSERT_FAILS(wick_values_load(cx, "checkpoints/net.model", &out), WICK_EFORMAT, "a model");
    wk_test_context_end(cx);
}

static bool accept_bytes(void *user, const void *bytes, size_t size) {
    (void)user, (void)bytes, (void)size;
    return true;
}

static bool stop_at_the_second_report(void *user, uint64_t written, uint64_t total) {
    assert_true(!written || (written < total && total >= 4 << 20));
    return ++*(int *)user < 2;
}

WK_TEST(progress_is_told_and_can_stop_the_saving) {
    wick_ctx *cx = wk_test_context();
    wick_value tensor;
    int reports = 0;
    wick_saving saving = {sizeof saving, .write = accept_bytes,
                          .progress = stop_at_the_second_report, .user = &reports};
    WK_ASSERT_OK(wick_tensor_new(cx, NULL, WICK_F32, 1, (int64_t[]){1 << 20}, &tensor));
    WK_ASSERT_FAILS(wick_values_save_with(cx, wk_test_keep(cx, tensor), NULL, &saving),
                    WICK_ECANCELLED, "cancelled");
    assert_int_equal(reports, 2);
    wk_test_context_end(cx);
}

WK_TEST(a_later_headers_options_are_never_ignored) {
    wick_ctx *cx = wk_test_context();
    struct {
        wick_saving known;
        int64_t added;
    } later = {{sizeof later, .write = accept_bytes}};
    WK_ASSERT_OK(wick_values_save_with(cx, wick_int(1), NULL, &later.known));
    later.added = 1;
    WK_ASSERT_FAILS(wick_values_save_with(cx, wick_int(1), NULL, &later.known), WICK_EUNSUPPORTED,
                    "later release");
    later.added = 0;
    later.known.flags = 1u << 20;
    WK_ASSERT_FAILS(wick_values_save_with(cx, wick_int(1), NULL, &later.known), WICK_EUNSUPPORTED,
                    "later release");
    wk_test_context_end(cx);
}

static wick_status describe_and_convert(wick_ctx *cx, const char *path) {
    wick_value report;
    WK_CHECK(wick_values_describe(cx, path, &report));
    wick_release(cx, report);
    for (int format = WICK_FILE_TORCH; format <= WICK_FILE_NPZ; format += 2) {
        wick_saving saving = {sizeof saving, format, WICK_SAVE_PARTIAL, .write = accept_bytes};
        WK_CHECK(wick_values_convert(cx, path, NULL, &saving));
    }
    return WICK_OK;
}

WK_TEST(any_allocation_may_fail) {
    const char *files[] = {"values.pt", "values-legacy.pt", "special-tensors.pt",
                           "plain.pkl", "arrays.npz",       "tensors.safetensors"};
    for (size_t i = 0; i < WK_COUNT(files); i++) {
        char path[64];
        snprintf(path, sizeof path, "checkpoints/%s", files[i]);
        wick_status st = WICK_ENOMEM;
        for (size_t failing = 2; st; failing++) {
            wk_test_heap heap = {.failing_call = failing};
            wick_ctx *cx = wk_test_context_on(&heap);
            st = describe_and_convert(cx, path);
            if (st) assert_int_equal(st, WICK_ENOMEM);
            if (!st && heap.calls >= failing) st = WICK_ENOMEM;
            wk_test_context_end(cx);
            assert_int_equal(heap.bytes, 0);
        }
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(every_kind_of_value_is_read_and_survives_saving),
        cmocka_unit_test(quantized_and_sparse_tensors_survive_both_dialects),
        cmocka_unit_test(one_storage_under_two_dtypes_is_saved_as_each),
        cmocka_unit_test(type_tags_are_written_on_request),
        cmocka_unit_test(tensors_go_to_a_side_table),
        cmocka_unit_test(arrays_are_read_in_any_order_and_byte_order),
        cmocka_unit_test(what_cannot_be_found_or_saved_is_named),
        cmocka_unit_test(progress_is_told_and_can_stop_the_saving),
        cmocka_unit_test(a_later_headers_options_are_never_ignored),
        cmocka_unit_test(any_allocation_may_fail),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
