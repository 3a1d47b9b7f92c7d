/* Pickles that are spelt out byte by byte: what old Pythons wrote, and what nobody should. */
#include <string.h>

#include "format/pickle.h"
#include "support/checkpoints.h"

#define PICKLE(opcodes) "\x80\2" opcodes ".", sizeof(opcodes) + 2

static wick_status load(wick_ctx *cx, const char *bytes, size_t size, wick_value *out) {
    WK_CHECK(wick_values_load_memory(cx, bytes, size, wick_none(), out));
    return wk_temporary(cx, *out);
}

static void assert_reads_as(wick_ctx *cx, const char *bytes, size_t size, const char *expected) {
    wick_value value;
    WK_ASSERT_OK(load(cx, bytes, size, &value));
    wk_assert_repr(cx, value, expected);
}

WK_TEST(reads_what_python_2_wrote) {
    wick_ctx *cx = wk_test_context();
    assert_reads_as(cx, PICKLE("I-9223372036854775808\n"), "-9223372036854775808");
    assert_reads_as(cx, PICKLE("U\2hi"), "\"hi\"");
    assert_reads_as(cx, PICKLE("ccollections\nOrderedDict\n](](U\1aK\1ee\x85R"), "{\"a\": 1}");
    wick_value value;
    WK_ASSERT_OK(load(cx, PICKLE("T\1\0\0\0\xff"), &value));
    assert_int_equal(value.tag, WICK_BYTES);
    wk_test_context_end(cx);
}

WK_TEST(a_long_with_spare_bytes_is_an_int) {
    wick_ctx *cx = wk_test_context();
    assert_reads_as(cx, PICKLE("\x8a\0"), "0");
    assert_reads_as(cx, PICKLE("\x8a\x0a\xfe\xff\xff\xff\xff\xff\xff\xff\xff\xff"), "-2");
    wick_value value;
    WK_ASSERT_OK(load(cx, PICKLE("\x8a\x09\0\0\0\0\0\0\0\x80\0"), &value));
    assert_int_equal(value.tag, WICK_BIGINT);
    wk_test_context_end(cx);
}

WK_TEST(unknown_calls_are_inert_and_written_back) {
    static const char calls[] = "\x80\2(cos\nsystem\nq\0X\2\0\0\0idq\1\x85R"
                                "ctorch.distributed.rpc\nrref\nq\2K\1\x85RNNt.";
    wick_ctx *cx = wk_test_context();
    wick_value value, file;
    WK_ASSERT_OK(load(cx, calls, sizeof calls - 1, &value));
    assert_string_equal(wick_type_name(wick_item(value, 0)), "os.system");
    wk_assert_repr(cx, wick_part_of(wick_item(value, 0), WICK_PART_ARGUMENTS), "(\"id\",)");
    WK_ASSERT_OK(wk_test_save(cx, value, (wick_saving){.format = WICK_FILE_PICKLE}, &file));
    assert_int_equal(wk_as_storage(file)->size, sizeof calls - 1);
    assert_memory_equal(wk_as_storage(file)->data, calls, sizeof calls - 1);
    wk_test_context_end(cx);
}

WK_TEST(damage_is_named) {
    static const struct {
        const char *bytes;
        size_t size;
        const char *words;
    } cases[] = {
        {"\x80\2K\1", 4, "truncated"},
        {PICKLE("X\xff\xff\xff\xff"), "truncated"},
        {PICKLE("\x8d\xff\xff\xff\xff\xff\xff\xff\xff"), "truncated"},
        {PICKLE("cos"), "truncated"},
        {PICKLE("("), "no value"},
        {PICKLE("N(\x85"), "lacks its operands"},
        {PICKLE("Nt"), "lacks its mark"},
        {PICKLE("h\5"), "memo entry 5"},
        {PICKLE("Nr\xff\xff\xff\x7f"), "memo entry 2147483647"},
        {PICKLE("}(Nu"), "key without a value"},
        {PICKLE(")Na"), "APPEND"},
        {PICKLE("]Nb"), "BUILD"},
        {PICKLE("](N\x90"), "ADDITEMS"},
        {PICKLE("ca\nb\nNa"), "adds to"},
        {PICKLE("N)R"), "calls a value"},
        {PICKLE("NN\x93"), "lacks its module"},
        {PICKLE("NQ"), "persistent id"},
        {PICKLE("I99999999999999999999\n"), "64-bit"},
        {PICKLE("ctorch._utils\n_rebuild_tensor_v2\n)R"), "wrong types"},
        {PICKLE("\x82\1"), "0x82"},
    };
    wick_ctx *cx = wk_test_context();
    wick_value value;
    for (size_t i = 0; i < WK_COUNT(cases); i++)
        WK_ASSERT_FAILS(load(cx, cases[i].bytes, cases[i].size, &value), WICK_EFORMAT,
                        cases[i].words);
    wk_test_context_end(cx);
}

WK_TEST(containers_that_contain_themselves_are_refused) {
    wick_ctx *cx = wk_test_context();
    wick_value value;
    WK_ASSERT_FAILS(load(cx, PICKLE("]q\0h\0a"), &value), WICK_EUNSUPPORTED, "cycle", "list");
    WK_ASSERT_FAILS(load(cx, PICKLE("}q\0K\1h\0\x85s"), &value), WICK_EUNSUPPORTED, "cycle");
    WK_ASSERT_FAILS(load(cx, PICKLE("]q\0q\1h\0a"), &value), WICK_EUNSUPPORTED, "cycle");
    WK_ASSERT_FAILS(load(cx,
                         PICKLE("]q\0h\0Nq\0"
                                "0a"),
                         &value),
                    WICK_EUNSUPPORTED, "cycle");

    WK_ASSERT_OK(wick_list(cx, 0, NULL, &value));
    WK_ASSERT_OK(wick_list_append(cx, value, value));
    wick_value file;
    WK_ASSERT_FAILS(wk_test_save(cx, value, (wick_saving){0}, &file), WICK_ELIMIT, "themselves");
    wk_list_remove(cx, value, 0);
    wick_release(cx, value);
    wk_test_context_end(cx);
}

/* Loads a pickle of `start`, and then `step` so many times. */
static wick_status load_repeated(wick_ctx *cx, const char *start, const char *step, int count) {
    wk_text text = {0};
    wick_value value;
    wk_text_printf(cx, &text, "\x80\2%s", start);
    for (int i = 0; i < count; i++) wk_text_puts(cx, &text, step);
    wk_text_puts(cx, &text, ".");
    wick_status st = load(cx, text.bytes, text.length, &value);
    wk_text_free(cx, &text);
    return st;
}

WK_TEST(depth_and_expansion_are_bounded) {
    wick_ctx *cx = wk_test_context();
    WK_ASSERT_OK(load_repeated(cx, "N", "\x85", 200));
    WK_ASSERT_FAILS(load_repeated(cx, "N", "\x85", 201), WICK_ELIMIT, "WICK_MAX_NESTING");
    WK_ASSERT_FAILS(load_repeated(cx, "ca\nb\n", ")R", 1000), WICK_ELIMIT, "WICK_MAX_NESTING");
    WK_ASSERT_OK(load_repeated(cx, "N", "q\1h\1\x86", 15));
    WK_ASSERT_FAILS(load_repeated(cx, "N", "q\1h\1\x86", 60), WICK_ELIMIT, "expands");
    WK_ASSERT_OK(load_repeated(cx, "]", "Na", 1000000));
    wk_test_context_end(cx);
}

static wick_status add_entries(wick_ctx *cx, void *content, wk_zip_writer *writer) {
    const wk_text *pickle = content;
    WK_CHECK(wk_zip_add(cx, writer, "data.pkl", pickle->bytes, pickle->length));
    return wk_zip_add(cx, writer, "data/0", "\0\1\2\xff\0\0\0\1", 8);
}

/* `layout` is the storage's count, "tQ", and the offset, sizes and strides, over 8 bytes. */
static wick_status load_tensor(wick_ctx *cx, const char *storage_class, const char *layout,
                               size_t layout_size, wick_value *out) {
    wk_text pickle = {0}, archive = {0};
    wk_text_printf(cx, &pickle,
                   "\x80\2ctorch._utils\n_rebuild_tensor_v2\n((U\7storagectorch\n%s\nU\1%cU\3cpu",
                   storage_class, '0');
    wk_text_add(cx, &pickle, layout, layout_size);
    wk_text_puts(cx, &pickle, "\x89}tR.");
    WK_ASSERT_OK(wk_zip_write(cx, wk_sink_to_text(&archive), "a/", add_entries, &pickle));
    wk_text_free(cx, &pickle);
    wick_value file;
    WK_ASSERT_OK(wk_string_from_text(cx, &archive, &file));
    return load(cx, wk_as_string(wk_test_keep(cx, file))->bytes, wk_as_string(file)->length, out);
}

#define LAYOUT(opcodes) opcodes, sizeof(opcodes) - 1
#define HUGE "\x8a\x08\0\0\0\0\0\0\0\x40"

WK_TEST(a_tensor_must_lie_within_its_storage) {
    static const struct {
        const char *layout;
        size_t size;
        const char *words;
    } cases[] = {
        {LAYOUT("K\5tQK\0K\1\x85K\1\x85"), "10 bytes"},
        {LAYOUT("J\xff\xff\xff\xfftQK\0K\1\x85K\1\x85"), "-1 elements"},
        {LAYOUT("K\4tQK\0K\5\x85K\1\x85"), "damaged"},
        {LAYOUT("K\4tQK\4K\1\x85K\1\x85"), "damaged"},
        {LAYOUT("K\4tQK\0K\2\x85K\4\x85"), "damaged"},
        {LAYOUT("K\4tQK\3K\2\x85J\xff\xff\xff\xff\x85"), "damaged"},
        {LAYOUT("K\4tQK\0K\5\x85" HUGE "\x85"), "damaged"},
        {LAYOUT("K\4tQK\0" HUGE HUGE "\x86K\0K\0\x86"), "damaged"},
        {LAYOUT("K\4tQK\0K\1\x85)"), "1 sizes and 0 strides"},
    };
    wick_ctx *cx = wk_test_context();
    wick_value tensor, file;
    for (size_t i = 0; i < WK_COUNT(cases); i++)
        WK_ASSERT_FAILS(load_tensor(cx, "ShortStorage", cases[i].layout, cases[i].size, &tensor),
                        WICK_EFORMAT, cases[i].words);
    WK_ASSERT_OK(load_tensor(cx, "ShortStorage", LAYOUT("K\4tQK\1K\2\x85K\2\x85"), &tensor));
    WK_ASSERT_ELEMENTS(tensor, -254, 256);

    WK_ASSERT_OK(load_tensor(cx, "ByteStorage", LAYOUT("K\4tQK\0" HUGE "\x85K\0\x85"), &tensor));
    WK_ASSERT_FAILS(wk_test_save(cx, tensor, (wick_saving){.format = WICK_FILE_NPY}, &file),
                    WICK_ELIMIT, "WICK_MAX_INFLATED");
    wk_test_context_end(cx);
}

WK_TEST(bools_become_0_and_1) {
    wick_ctx *cx = wk_test_context();
    wick_value tensor;
    WK_ASSERT_OK(load_tensor(cx, "BoolStorage", LAYOUT("K\4tQK\0K\4\x85K\1\x85"), &tensor));
    assert_memory_equal(wk_data(wk_as_tensor(tensor)), "\0\1\1\1", 4);
    wk_test_context_end(cx);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(reads_what_python_2_wrote),
        cmocka_unit_test(a_long_with_spare_bytes_is_an_int),
        cmocka_unit_test(unknown_calls_are_inert_and_written_back),
        cmocka_unit_test(damage_is_named),
        cmocka_unit_test(containers_that_contain_themselves_are_refused),
        cmocka_unit_test(depth_and_expansion_are_bounded),
        cmocka_unit_test(a_tensor_must_lie_within_its_storage),
        cmocka_unit_test(bools_become_0_and_1),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
