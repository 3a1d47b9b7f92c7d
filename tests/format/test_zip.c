#include <stdio.h>
#include <string.h>

#include "format/detect.h"
#include "support/checkpoints.h"

/* Names and contents in turn, up to a NULL. */
static wick_status add_listed(wick_ctx *cx, void *content, wk_zip_writer *writer) {
    for (const char *const *text = content; *text; text += 2)
        WK_CHECK(wk_zip_add(cx, writer, text[0], text[1], strlen(text[1])));
    return WICK_OK;
}

static wick_value archive_of(wick_ctx *cx, wk_zip_filler *fill, void *content) {
    wk_text text = {0};
    wick_value file;
    WK_ASSERT_OK(wk_zip_write(cx, wk_sink_to_text(&text), "", fill, content));
    WK_ASSERT_OK(wk_storage_new_shared(cx, text.length, &file));
    memcpy(wk_as_storage(file)->data, text.bytes, text.length);
    wk_text_free(cx, &text);
    return wk_test_keep(cx, file);
}

#define ARCHIVE(...) archive_of(cx, add_listed, (const char *[]){__VA_ARGS__, NULL})

WK_TEST(entries_are_read_in_place_below_the_top_folder) {
    wick_ctx *cx = wk_test_context();
    wick_value file =
        ARCHIVE("read me.txt", "", "__MACOSX/data.pkl", "", "outer/m/", "", "outer/m/data.pkl", "",
                "outer\\m\\data\\0", "abc", "outer/m/.DS_Store", "", "outer/m/version", "10\n");
    wk_zip zip;
    wick_value content;
    int64_t version;
    WK_ASSERT_OK(wk_zip_open(cx, file, &zip));
    assert_string_equal(zip.folder, "outer/m/");
    assert_int_equal(zip.count, 3);
    WK_ASSERT_OK(wk_zip_read_number(cx, &zip, "version", &version));
    assert_int_equal(version, 10);
    WK_ASSERT_FAILS(wk_zip_read(cx, &zip, "data/1", &content), WICK_EFORMAT, "outer/m/data/1");
    WK_ASSERT_OK(wk_zip_read(cx, &zip, "data/0", &content));
    char *bytes = wk_as_storage(wk_test_keep(cx, content))->data;
    assert_memory_equal(bytes, "abc", 3);
    assert_ptr_equal(wk_as_storage(content)->blob.as.p, wk_as_storage(file)->blob.as.p);
    assert_int_equal((uintptr_t)bytes % 64, 0);

    WK_ASSERT_OK(wk_zip_verify(cx, &zip));
    bytes[1] = 'B';
    WK_ASSERT_FAILS(wk_zip_verify(cx, &zip), WICK_EFORMAT, "data/0", "checksum");
    wk_zip_close(cx, &zip);
    wk_test_context_end(cx);
}

static wick_status add_many(wick_ctx *cx, void *content, wk_zip_writer *writer) {
    char name[16];
    for (int i = 0; i < *(int *)content; i++) {
        int length = snprintf(name, sizeof name, "%d", i);
        WK_CHECK(wk_zip_add(cx, writer, name, name, (size_t)length));
    }
    return WICK_OK;
}

WK_TEST(more_entries_than_16_bits_count) {
    wick_ctx *cx = wk_test_context();
    wk_zip zip;
    int64_t number;
    WK_ASSERT_OK(wk_zip_open(cx, archive_of(cx, add_many, &(int){70000}), &zip));
    assert_int_equal(zip.count, 70000);
    WK_ASSERT_OK(wk_zip_read_number(cx, &zip, "69999", &number));
    assert_int_equal(number, 69999);
    wk_zip_close(cx, &zip);
    wk_test_context_end(cx);
}

WK_TEST(inflating_is_checked_and_limited) {
    wick_ctx *cx = wk_test_context();
    wk_source source;
    wick_value content;
    WK_ASSERT_OK(wk_source_open(cx, "checkpoints/arrays.npz", &source));
    WK_ASSERT_OK(wk_zip_verify(cx, &source.zip));
    wk_zip_find(&source.zip, "flag.npy")->size--;
    WK_ASSERT_FAILS(wk_zip_read(cx, &source.zip, "flag.npy", &content), WICK_EFORMAT, "longer");
    WK_ASSERT_OK(wick_set_option(cx, WICK_MAX_INFLATED, 100));
    WK_ASSERT_FAILS(wk_zip_read(cx, &source.zip, "grid.npy", &content), WICK_ELIMIT, "140 bytes");
    wk_source_close(cx, &source);
    wk_test_context_end(cx);
}

WK_TEST(archives_are_told_apart_by_their_entries) {
    wick_ctx *cx = wk_test_context();
    const struct {
        wick_value file;
        wk_format format;
    } cases[] = {
        {ARCHIVE("m/data.pkl", ""), WK_FORMAT_TORCH_ZIP},
        {ARCHIVE("m/data.pkl", "", "m/constants.pkl", ""), WK_FORMAT_TORCHSCRIPT},
        {ARCHIVE("m/data.pkl", "", "m/bytecode.pkl", ""), WK_FORMAT_BYTECODE},
        {ARCHIVE("m/models/model.json", "", "m/archive_format", "pt2"), WK_FORMAT_EXPORT},
        {ARCHIVE("serialized_exported_program.json", ""), WK_FORMAT_EXPORT_OLD},
        {ARCHIVE("a/b.npy", ""), WK_FORMAT_NPZ},
    };
    wk_source source;
    for (size_t i = 0; i < WK_COUNT(cases); i++) {
        WK_ASSERT_OK(wk_source_of_file(cx, cases[i].file, &source));
        assert_int_equal(source.format, cases[i].format);
        wk_source_close(cx, &source);
    }
    WK_ASSERT_FAILS(wk_source_of_file(cx, ARCHIVE("m/model.json", "", "m/code/m.py", ""), &source),
                    WICK_EUNSUPPORTED, "1.2", "save it again");
    WK_ASSERT_FAILS(wk_source_of_file(cx, ARCHIVE("m/.data/extern_modules", ""), &source),
                    WICK_EUNSUPPORTED, "torch.package");
    WK_ASSERT_FAILS(wk_source_of_file(cx, ARCHIVE("model.pt", ""), &source), WICK_EFORMAT,
                    "'model.pt'", "Unpack");
    wk_test_context_end(cx);
}

WK_TEST(other_files_are_named) {
    static const char *const cases[][2] = {
        {"", "empty"},
        {"PK\3\4 and no more", "truncated"},
        {"\n<!DOCTYPE HTML>", "HTML"},
        {"version https://git-lfs.github.com/spec/v1\n", "git lfs pull"},
        {"\x08\x07\x12\x07pytorch", "ONNX"},
        {"\1\1\1\1ET12", "ExecuTorch"},
        {"\x1f\x8b\x08", "Unpack"},
        {"404: Not Found\n", "text, which starts '404: Not Found'"},
        {"\1\2\3 and so on", "no format"},
    };
    wick_ctx *cx = wk_test_context();
    wick_value value;
    for (size_t i = 0; i < WK_COUNT(cases); i++)
        WK_ASSERT_FAILS(
            wick_values_load_memory(cx, cases[i][0], strlen(cases[i][0]), wick_none(), &value),
            WICK_EFORMAT, cases[i][1]);
    wk_test_context_end(cx);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(entries_are_read_in_place_below_the_top_folder),
        cmocka_unit_test(more_entries_than_16_bits_count),
        cmocka_unit_test(inflating_is_checked_and_limited),
        cmocka_unit_test(archives_are_told_apart_by_their_entries),
        cmocka_unit_test(other_files_are_named),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
