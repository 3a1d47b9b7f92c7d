/* POSIX, with madvise. */
#define _DEFAULT_SOURCE      // NOLINT(bugprone-reserved-identifier)
#define _FILE_OFFSET_BITS 64 // NOLINT(bugprone-reserved-identifier)

#include "base/platform.h"

#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <limits.h>
#include <locale.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <time.h>
#include <unistd.h>

#include "base/context.h"
#include "base/text.h"

static void *system_allocate(void *user, size_t size, size_t alignment) {
    void *memory;
    (void)user;
    return posix_memalign(&memory, WK_MAX(alignment, sizeof(void *)), size) ? NULL : memory;
}

static void system_release(void *user, void *memory, size_t size) {
    (void)user, (void)size;
    free(memory);
}

const wick_allocator wk_system_allocator = {system_allocate, system_release, NULL};

const char *wk_environment(const char *name) { return getenv(name); }

int64_t wk_nanoseconds(void) {
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    return (int64_t)now.tv_sec * 1000000000 + now.tv_nsec + 1;
}

static wick_status system_error(wick_ctx *cx, const char *action) {
    char reason[128];
    int code = errno;
    if (strerror_r(code, reason, sizeof reason)) snprintf(reason, sizeof reason, "error %d", code);
    return wk_errorf(cx, WICK_EIO, "can't %s: %s", action, reason);
}

static size_t page_size(void) { return (size_t)sysconf(_SC_PAGESIZE); }

static void unmap(wk_shared *shared) {
    wk_blob *blob = (wk_blob *)shared;
    munmap(blob->mapping, blob->mapping_size);
}

wick_status wk_file_map(wick_ctx *cx, int descriptor, uint64_t offset, uint64_t size,
                        wk_blob **out) {
    struct stat file;
    if (fstat(descriptor, &file)) return system_error(cx, "read the file");
    WK_REQUIRE(S_ISREG(file.st_mode), WICK_EIO, "a range can only be mapped from a regular file");
    WK_REQUIRE(wk_within(offset, size, (uint64_t)file.st_size) && size <= PTRDIFF_MAX, WICK_EIO,
               "%" PRIu64 " bytes at offset %" PRIu64 " don't lie in a file of %" PRIu64 " bytes",
               size, offset, (uint64_t)file.st_size);
    wk_blob *blob;
    WK_CHECK(wk_blob_new(cx, 0, &blob));
    if (size) {
        size_t lead = offset % page_size();
        void *mapping =
            mmap(NULL, lead + size, PROT_READ, MAP_PRIVATE, descriptor, (off_t)(offset - lead));
        if (mapping == MAP_FAILED) {
            wick_status st = system_error(cx, "map the file");
            wk_shared_release(&blob->shared);
            return st;
        }
        blob->shared.finalize = unmap;
        blob->mapping = mapping;
        blob->mapping_size = lead + size;
        blob->data = (unsigned char *)mapping + lead;
        blob->size = size;
    }
    *out = blob;
    return WICK_OK;
}

void wk_file_done_with(const wk_blob *file, const void *bytes, size_t size) {
    if (!file->mapping) return;
    size_t lead = (uintptr_t)bytes % page_size();
    madvise((char *)bytes - lead, lead + size, MADV_DONTNEED);
}

static wick_status read_to_end(wick_ctx *cx, int descriptor, wk_blob **out) {
    wick_status st = WICK_OK;
    wk_text content = {0};
    char piece[16384];
    for (ssize_t got; (got = read(descriptor, piece, sizeof piece)) != 0;) {
        if (got < 0 && errno != EINTR) WK_TRY(system_error(cx, "read the file"));
        if (got > 0) wk_text_add(cx, &content, piece, (size_t)got);
        WK_TRY(content.status);
        if (content.length > (uint64_t)cx->options[WICK_MAX_INFLATED])
            WK_TRY(wk_past_limit(cx, WICK_MAX_INFLATED,
                                 "the stream has more than %" PRId64 " bytes",
                                 cx->options[WICK_MAX_INFLATED]));
        WK_TRY(wk_poll_now(cx));
    }
    WK_TRY(wk_blob_new(cx, content.length, out));
    memcpy((*out)->data, wk_text_string(&content), content.length);
done:
    wk_text_free(cx, &content);
    wk_pool_trim(&cx->pool);
    return st;
}

wick_status wk_file_open(wick_ctx *cx, const char *path, wk_blob **out) {
    wick_status st = WICK_OK;
    struct stat file;
    int descriptor = open(path, O_RDONLY | O_CLOEXEC);
    if (descriptor < 0) return system_error(cx, "open the file");
    if (fstat(descriptor, &file)) WK_TRY(system_error(cx, "read the file"));
    if (S_ISDIR(file.st_mode))
        WK_FAIL(WICK_EIO, "this is a folder. Name the file inside it; or, if it is a model or a "
                          "checkpoint that something unpacked, zip it again");
    if (S_ISREG(file.st_mode))
        st = wk_file_map(cx, descriptor, 0, (uint64_t)file.st_size, out);
    else
        st = read_to_end(cx, descriptor, out);
done:
    close(descriptor);
    return st;
}

/* Opens a new file in the folder of `output->path`, under a name that nobody else is using. */
static void create_draft(wk_output *output, mode_t mode) {
    const char *slash = strrchr(output->path, '/');
    int folder_length = slash ? (int)(slash + 1 - output->path) : 0;
    for (unsigned attempt = 0; attempt < 10000; attempt++) {
        snprintf(output->draft, output->name_size, "%.*s.wick-%ld-%u", folder_length, output->path,
                 (long)getpid(), attempt);
        output->descriptor = open(output->draft, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, mode);
        if (output->descriptor >= 0 || errno != EEXIST) return;
    }
}

wick_status wk_output_open(wick_ctx *cx, const char *path, wk_output *out) {
    enum { DRAFT_NAME_ROOM = 48 };
    struct stat existing;
    bool exists = stat(path, &existing) == 0;
    wk_output output = {0};
    if (exists && !S_ISREG(existing.st_mode)) {
        output.descriptor = open(path, O_WRONLY | O_CLOEXEC);
    } else {
        char resolved[PATH_MAX]; /* a link is written through, not replaced */
        if (exists && realpath(path, resolved)) path = resolved;
        output.name_size = strlen(path) + DRAFT_NAME_ROOM;
        WK_CHECK(wk_alloc(cx, 2 * output.name_size, &output.path));
        memcpy(output.path, path, strlen(path) + 1);
        output.draft = output.path + output.name_size;
        create_draft(&output, exists ? existing.st_mode & 0777 : 0666);
        /* A replaced file keeps its mode whatever the umask, where the file system has modes. */
        if (exists && output.descriptor >= 0)
            (void)fchmod(output.descriptor, existing.st_mode & 0777);
    }
    if (output.descriptor < 0) {
        wick_status st = system_error(cx, "create the file");
        wk_free(cx, output.path, 2 * output.name_size);
        return st;
    }
    *out = output;
    return WICK_OK;
}

wick_status wk_output_write(wick_ctx *cx, wk_output *output, const void *bytes, size_t size) {
    enum { LARGEST_WRITE = 1 << 30 };
    for (const char *next = bytes; size;) {
        ssize_t written = write(output->descriptor, next, WK_MIN(size, LARGEST_WRITE));
        if (written < 0 && errno == EINTR) continue;
        if (written == 0) errno = ENOSPC;
        if (written <= 0) return system_error(cx, "write the file");
        next += written;
        size -= (size_t)written;
    }
    return WICK_OK;
}

wick_status wk_output_close(wick_ctx *cx, wk_output *output, wick_status outcome) {
    /* Replacing a file is the one case in which a power cut could lose something older. */
    bool replaces = output->draft && access(output->path, F_OK) == 0;
    if (!outcome && replaces && fsync(output->descriptor) && errno != EINVAL)
        outcome = system_error(cx, "write the file");
    if (close(output->descriptor) && !outcome) outcome = system_error(cx, "write the file");
    if (output->draft) {
        if (!outcome && rename(output->draft, output->path))
            outcome = system_error(cx, "put the file in place");
        if (outcome) unlink(output->draft);
    }
    wk_free(cx, output->path, 2 * output->name_size);
    return outcome;
}

/* glibc and musl have the C locale built in. Android allocates one, but if that fails, its numbers
 * have decimal points in every locale. */
static locale_t enter_c_locale(void) {
    locale_t plain = newlocale(LC_ALL_MASK, "C", (locale_t)0);
    return plain ? uselocale(plain) : plain;
}

static void leave_c_locale(locale_t previous) {
    if (previous) freelocale(uselocale(previous));
}

size_t wk_format_double(char *buffer, size_t size, char style, int precision, double value) {
    locale_t previous = enter_c_locale();
    snprintf(buffer, size,
             style == 'e'   ? "%.*e"
             : style == 'f' ? "%.*f"
                            : "%.*g",
             precision, value);
    leave_c_locale(previous);
    return strlen(buffer);
}

size_t wk_parse_double(const char *text, size_t length, double *out) {
    char terminated[1100], *end; /* the longest exact decimal of a double has 1,077 characters */
    length = WK_MIN(length, sizeof terminated - 1);
    memcpy(terminated, text, length);
    terminated[length] = '\0';
    locale_t previous = enter_c_locale();
    *out = strtod(terminated, &end);
    leave_c_locale(previous);
    return (size_t)(end - terminated);
}
