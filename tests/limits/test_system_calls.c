/* Reads and writes that are short, interrupted or failed, each in turn. The program is linked with
 * --wrap for these calls. */
#define _DEFAULT_SOURCE // NOLINT(bugprone-reserved-identifier)

#include <errno.h>

#include "base/platform.h"
#include "limits/tasks.h"

/* From the call numbered `failing` on they fail with `error`, but EINTR comes only once. */
static struct {
    size_t count, failing, most_bytes;
    int error;
} calls;

static bool fails(void) {
    bool due = ++calls.count == calls.failing ||
               (calls.failing && calls.count > calls.failing && calls.error != EINTR);
    if (due) errno = calls.error;
    return due;
}

static size_t shortened(size_t size) {
    return calls.most_bytes ? WK_MIN(size, calls.most_bytes) : size;
}

// NOLINTBEGIN(bugprone-reserved-identifier)
ssize_t __real_read(int, void *, size_t), __wrap_read(int, void *, size_t);
ssize_t __real_write(int, const void *, size_t), __wrap_write(int, const void *, size_t);
int __real_close(int), __wrap_close(int), __wrap_fsync(int);
int __real_rename(const char *, const char *), __wrap_rename(const char *, const char *);

static bool is_writing;

/* With no error, a read that fails is the end of the file. */
ssize_t __wrap_read(int descriptor, void *bytes, size_t size) {
    return !fails() ? __real_read(descriptor, bytes, shortened(size)) : calls.error ? -1 : 0;
}

ssize_t __wrap_write(int descriptor, const void *bytes, size_t size) {
    is_writing = true;
    return fails() ? -1 : __real_write(descriptor, bytes, shortened(size));
}

static bool fails_for_good(void) { return calls.error != EINTR && fails(); }

int __wrap_fsync(int descriptor) { return (void)descriptor, fails_for_good() ? -1 : 0; }
int __wrap_rename(const char *from, const char *to) {
    return fails_for_good() ? -1 : __real_rename(from, to);
}

int __wrap_close(int descriptor) {
    int result = __real_close(descriptor);
    bool was_writing = is_writing;
    is_writing = false;
    return was_writing && fails_for_good() ? -1 : result;
}
// NOLINTEND(bugprone-reserved-identifier)

static void arrange(size_t failing, int error, size_t most_bytes) {
    calls.count = 0;
    calls.failing = failing;
    calls.error = error;
    calls.most_bytes = most_bytes;
}

/* The caller releases it. */
static wk_blob *content_of(wick_ctx *cx, const char *path) {
    wk_blob *file;
    WK_ASSERT_OK(wk_file_open(cx, path, &file));
    return file;
}

static void assert_holds(wick_ctx *cx, const char *path, const void *bytes, size_t size) {
    wk_blob *file = content_of(cx, path);
    assert_int_equal(file->size, size);
    assert_memory_equal(file->data, bytes, size);
    wk_shared_release(&file->shared);
    assert_int_equal(count_entries(scratch_folder), 1);
}

static void put_older_file(const char *path) {
    unlink(path);
    FILE *stream = fopen(path, "w");
    assert_true(stream && fputs("older", stream) >= 0 && fclose(stream) == 0);
}

static void sweep_writes(wick_ctx *cx, const task *job) {
    enum { WRITES = 12 };
    const char *path = output_of(job);
    arrange(0, 0, 0);
    WK_ASSERT_OK(job->run(cx, job));
    wk_blob *whole = content_of(cx, path);
    size_t failing = 1, piece = whole->size / WRITES + 1;
    for (;; failing++) {
        put_older_file(path);
        arrange(failing, ENOSPC, piece);
        wick_status st = job->run(cx, job);
        if (calls.count < failing) break;
        WK_ASSERT_FAILS(st, WICK_EIO, job->output, "No space left");
        assert_holds(cx, path, "older", strlen("older"));
        unlink(path);
        arrange(WK_MIN(failing, 3), ENOSPC, piece);
        WK_ASSERT_FAILS(job->run(cx, job), WICK_EIO, job->output);
        assert_int_equal(count_entries(scratch_folder), 0);
        arrange(failing, EINTR, piece);
        WK_ASSERT_OK(job->run(cx, job));
        assert_holds(cx, path, whole->data, whole->size);
    }
    assert_true(failing > WRITES);
    assert_holds(cx, path, whole->data, whole->size);
    wk_shared_release(&whole->shared);
    unlink(path);
}

WK_TEST(a_failed_write_leaves_what_was_there) {
    wick_ctx *cx = wk_test_context();
    size_t descriptors = count_entries("/dev/fd");
    for (size_t i = 0; i < WK_COUNT(writing_tasks); i++) sweep_writes(cx, &writing_tasks[i]);
    assert_int_equal(count_entries("/dev/fd"), descriptors);
    wk_test_context_end(cx);
}

static wick_status load_from_pipe(wick_ctx *cx, const wk_blob *file) {
    int ends[2];
    char path[32];
    wick_value report;
    assert_int_equal(pipe(ends), 0);
    assert_int_equal(__real_write(ends[1], file->data, file->size), file->size);
    __real_close(ends[1]);
    snprintf(path, sizeof path, "/dev/fd/%d", ends[0]);
    wick_status st = wick_values_describe(cx, path, &report);
    if (!st) wick_release(cx, report);
    __real_close(ends[0]);
    return st;
}

WK_TEST(a_pipe_may_give_little_fail_or_end_at_any_read) {
    enum { READS = 40 };
    /* Each fits in a pipe's buffer. */
    static const char *const paths[] = {
        "cases/script-oldest.model",       "cases/mobile-steps-v7.model",
        "cases/export-lstm.model",         "cases/mobile-v9.model",
        "checkpoints/values.pt",           "checkpoints/values-legacy.pt",
        "checkpoints/tensors.safetensors", "checkpoints/arrays.npz",
        "checkpoints/fortran.npy"};
    wick_ctx *cx = wk_test_context();
    size_t descriptors = count_entries("/dev/fd");
    for (size_t i = 0; i < WK_COUNT(paths); i++) {
        wk_blob *file = content_of(cx, paths[i]);
        size_t piece = file->size / READS + 1;
        for (size_t failing = 1; (failing - 1) * piece < file->size; failing++) {
            arrange(failing, EIO, piece);
            WK_ASSERT_FAILS(load_from_pipe(cx, file), WICK_EIO, "can't read the file");
            arrange(failing, 0, piece);
            WK_ASSERT_FAILS(load_from_pipe(cx, file), WICK_EFORMAT, "/dev/fd/");
            arrange(failing, EINTR, piece);
            WK_ASSERT_OK(load_from_pipe(cx, file));
        }
        wk_shared_release(&file->shared);
    }
    assert_int_equal(count_entries("/dev/fd"), descriptors);
    wk_test_context_end(cx);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_failed_write_leaves_what_was_there),
        cmocka_unit_test(a_pipe_may_give_little_fail_or_end_at_any_read)};
    return cmocka_run_group_tests(tests, make_scratch_folder, remove_scratch_folder);
}
