/* Reads a FlatBuffers file in place, checking every offset.
 *
 * The first fault is kept in the file's `status`, and from then on tables and vectors read as
 * empty and numbers as their defaults. So a reader checks the status once it has what it needs. */
#ifndef WK_FLATBUFFER_H
#define WK_FLATBUFFER_H

#include "base/context.h"

typedef struct wk_flatbuffer {
    wick_ctx *cx;
    const unsigned char *bytes;
    size_t size;
    uint64_t budget; /* bytes of vectors yet to be read: many offsets may lead to the same one */
    wick_status status;
} wk_flatbuffer;

/* With no fields if it is absent. */
typedef struct wk_fb_table {
    wk_flatbuffer *file;
    size_t start, fields, field_count;
} wk_fb_table;

typedef struct wk_fb_vector {
    wk_flatbuffer *file;
    size_t start, count, item_size;
} wk_fb_vector;

/* Starts reading, and gives the root table. */
wk_fb_table wk_fb_open(wick_ctx *cx, const void *bytes, size_t size, wk_flatbuffer *file);

/* `field` numbers a table's fields from 0, in the order of its schema; a union takes two. */
bool wk_fb_has(wk_fb_table table, size_t field);
/* The bits of a scalar of `size` bytes. */
uint64_t wk_fb_scalar(wk_fb_table table, size_t field, size_t size, uint64_t if_absent);
wk_fb_table wk_fb_child(wk_fb_table table, size_t field);
wk_fb_vector wk_fb_items(wk_fb_table table, size_t field, size_t item_size);
/* A vector of bytes that is followed by a NUL. */
wk_fb_vector wk_fb_string(wk_fb_table table, size_t field);
/* A struct that a union refers to, as a vector of its `count` members. */
wk_fb_vector wk_fb_struct(wk_fb_table table, size_t field, size_t count, size_t member_size);

/* For each of these, `at` is below the vector's count, unless the file has a fault. */
uint64_t wk_fb_scalar_at(wk_fb_vector vector, size_t at);
wk_fb_table wk_fb_table_at(wk_fb_vector vector, size_t at);
wk_fb_vector wk_fb_string_at(wk_fb_vector vector, size_t at);

static inline const char *wk_fb_text(wk_fb_vector string) {
    return string.count ? (const char *)string.file->bytes + string.start : "";
}

#endif
