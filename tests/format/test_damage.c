/* Damaged copies of the checkpoints get an answer or an error, and leak nothing. It says most under
 * the sanitizers. WICK_DAMAGE_ROUNDS sets the number of copies of each file. */
#define _POSIX_C_SOURCE 200809L // NOLINT(bugprone-reserved-identifier)

#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "base/platform.h"
#include "support/checkpoints.h"
#include "support/kernels.h"

static size_t below(size_t limit) { return wk_test_random() % limit; }

/* Most kinds of damage keep the size, so that an archive's directory still leads to its entries. */
static void damage(unsigned char *bytes, size_t *size) {
    static const char telling[] = "\0\1\2\x7f\x80\xff()]}0abehqstuKNQR\x81\x85\x86\x88\x8a\x94";
    size_t at = below(*size), from = below(*size);
    size_t length = 1 + below(WK_MIN(*size - WK_MAX(at, from), 24));
    switch (below(12)) {
    case 0: *size = at + 1; break;
    case 1: memset(bytes + at, below(2) ? 0xff : 0, WK_MIN(length, 8)); break;
    case 2:
    case 3: memmove(bytes + at, bytes + from, length); break;
    case 4:
    case 5: bytes[at] ^= 1 << below(8); break;
    case 6:
    case 7:
    case 8: bytes[at] += below(7) - 3; break;
    default: bytes[at] = telling[below(sizeof telling - 1)]; break;
    }
}

static bool count_bytes(void *user, const void *bytes, size_t size) {
    (void)bytes;
    return (*(size_t *)user += size) < 1 << 20;
}

/* Returns whether it could be loaded. */
static bool try_everything(const char *path, const unsigned char *bytes, size_t size) {
    wick_ctx *cx = wk_test_context();
    wick_value value, report;
    WK_ASSERT_OK(wick_set_option(cx, WICK_MAX_MEMORY, 16 << 20));
    bool loaded = wick_values_load_memory(cx, bytes, size, wick_none(), &value) == WICK_OK;
    if (loaded) wk_test_keep(cx, value);
    if (!wick_values_describe(cx, path, &report)) wk_test_keep(cx, report);
    for (int format = WICK_FILE_TORCH; loaded && format <= WICK_FILE_NPZ; format++) {
        size_t written = 0;
        wick_saving saving = {sizeof saving, format, WICK_SAVE_PARTIAL | below(8),
                              .write = count_bytes, .user = &written};
        if (wick_values_convert(cx, path, NULL, &saving)) assert_true(*wick_error(cx));
    }
    wk_test_context_end(cx);
    return loaded;
}

static void try_damaged_copies(const wk_blob *original, long rounds) {
    char path[] = "/tmp/wick-damage-XXXXXX";
    int file = mkstemp(path);
    long loaded = 0;
    for (long round = 0; round < rounds; round++) {
        size_t size = original->size;
        unsigned char *bytes = memcpy(malloc(size), original->data, size);
        for (size_t count = 1 + below(3); count > 0; count--) damage(bytes, &size);
        bytes = realloc(bytes, size); // NOLINT(bugprone-suspicious-realloc-usage)
        assert_int_equal(pwrite(file, bytes, size, 0), size);
        assert_int_equal(ftruncate(file, (off_t)size), 0);
        loaded += try_everything(path, bytes, size);
        free(bytes);
    }
    close(file);
    unlink(path);
    assert_in_range(loaded, 1, rounds - 1);
}

WK_TEST(damaged_files_are_safe) {
    const char *files[] = {"values.pt",          "values-protocol-5.pt", "values-legacy.pt",
                           "libtorch.pt",        "special-tensors.pt",   "net-weights.pt",
                           "plain.pkl",          "fortran.npy",          "arrays.npz",
                           "tensors.safetensors"};
    const char *rounds = getenv("WICK_DAMAGE_ROUNDS");
    wick_ctx *cx = wk_test_context();
    for (size_t i = 0; i < WK_COUNT(files); i++) {
        char path[64];
        wk_blob *original;
        snprintf(path, sizeof path, "checkpoints/%s", files[i]);
        WK_ASSERT_OK(wk_file_open(cx, path, &original));
        try_damaged_copies(original, rounds ? strtol(rounds, NULL, 10) : 300);
        wk_shared_release(&original->shared);
    }
    wk_test_context_end(cx);
}

int main(void) {
    const struct CMUnitTest tests[] = {cmocka_unit_test(damaged_files_are_safe)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
