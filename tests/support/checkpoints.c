#include "support/checkpoints.h"

#include <stdio.h>
#include <string.h>

#include "value/storage.h"

wick_value wk_test_values(wick_ctx *cx, const char *name) {
    char path[128];
    wick_value value;
    snprintf(path, sizeof path, "checkpoints/%s", name);
    WK_ASSERT_OK(wick_values_load(cx, path, &value));
    return wk_test_keep(cx, value);
}

wick_value wk_test_find(wick_ctx *cx, wick_value value, const char *name) {
    wick_value found;
    WK_ASSERT_OK(wick_values_find(cx, value, name, &found));
    return wk_test_keep(cx, found);
}

typedef struct capture {
    char bytes[1 << 15];
    size_t size;
} capture;

static bool append(void *user, const void *bytes, size_t size) {
    capture *file = user;
    assert_true(size <= sizeof file->bytes - file->size);
    memcpy(file->bytes + file->size, bytes, size);
    file->size += size;
    return true;
}

wick_status wk_test_save(wick_ctx *cx, wick_value value, wick_saving saving, wick_value *file) {
    capture written = {0};
    saving.size = sizeof saving;
    saving.write = append;
    saving.user = &written;
    WK_CHECK(wick_values_save_with(cx, value, NULL, &saving));
    WK_CHECK(wk_storage_new_shared(cx, written.size, file));
    memcpy(wk_as_storage(*file)->data, written.bytes, written.size);
    return wk_temporary(cx, *file);
}

wick_value wk_test_load(wick_ctx *cx, wick_value file) {
    const wk_storage *bytes = wk_as_storage(file);
    wick_value value;
    WK_ASSERT_OK(wick_values_load_memory(cx, bytes->data, bytes->size, wick_none(), &value));
    return wk_test_keep(cx, value);
}

size_t wk_test_occurrences(wick_value file, const char *text) {
    const wk_storage *bytes = wk_as_storage(file);
    size_t count = 0, length = strlen(text);
    for (size_t at = 0; at + length <= bytes->size; at++)
        count += memcmp((const char *)bytes->data + at, text, length) == 0;
    return count;
}

void wk_assert_repr(wick_ctx *cx, wick_value value, const char *expected) {
    wick_value text;
    WK_ASSERT_OK(wick_repr(cx, value, &text));
    assert_string_equal(wk_as_string(wk_test_keep(cx, text))->bytes, expected);
}

void wk_assert_elements(wick_ctx *cx, wick_value tensor, const double *expected, size_t count) {
    wick_value doubles;
    wick_view view;
    WK_ASSERT_OK(wick_tensor_convert(cx, tensor, WICK_F64, &doubles));
    WK_ASSERT_OK(wick_tensor_read(cx, wk_test_keep(cx, doubles), WICK_F64, &view));
    assert_int_equal(view.count, count);
    assert_memory_equal(view.data, expected, count * sizeof(double));
}
