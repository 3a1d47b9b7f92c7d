/* What wick needs from the operating system, threads aside. */
#ifndef WK_PLATFORM_H
#define WK_PLATFORM_H

#include "base/shared.h"

extern const wick_allocator wk_system_allocator;

/* NULL if it is not set. */
const char *wk_environment(const char *name);

/* On a clock that never goes back. Above 0. */
int64_t wk_nanoseconds(void);

/* Maps a regular file, and reads anything else (a pipe, a terminal) to its end. Messages don't name
 * the path; the caller adds it. */
wick_status wk_file_open(wick_ctx *cx, const char *path, wk_blob **out);
wick_status wk_file_map(wick_ctx *cx, int descriptor, uint64_t offset, uint64_t size,
                        wk_blob **out);
/* Lets the system drop these bytes of a mapped file from memory; reading them brings them back. */
void wk_file_done_with(const wk_blob *file, const void *bytes, size_t size);

/* A file that appears whole or not at all: it is written beside its path and then renamed, so the
 * path may also be that of a mapped input. A device or a pipe is written directly. */
typedef struct wk_output {
    int descriptor;
    char *path, *draft; /* NULL for direct writing */
    size_t name_size;
} wk_output;

wick_status wk_output_open(wick_ctx *cx, const char *path, wk_output *out);
wick_status wk_output_write(wick_ctx *cx, wk_output *output, const void *bytes, size_t size);
/* Ends an opened output. If `outcome` is WICK_OK, it puts the file in place; otherwise, or if that
 * fails, it removes the draft. Returns the status of the whole. */
wick_status wk_output_close(wick_ctx *cx, wk_output *output, wick_status outcome);

/* printf's %.*e, %.*f or %.*g, by `style`, whatever the locale. Returns the length, cut to fit. */
size_t wk_format_double(char *buffer, size_t size, char style, int precision, double value);
/* Reads a number from the start of `text`, as strtod does in the C locale, and returns how many
 * bytes it took: 0 for no number. */
size_t wk_parse_double(const char *text, size_t length, double *out);

#endif
