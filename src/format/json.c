#include "format/json.h"

#include <errno.h>
#include <limits.h>
#include <string.h>

#include "base/platform.h"

enum {
    /* json-c frees a tree by recursion, which must fit a small stack whatever the options say. */
    MAX_DEPTH = 1000,
    PIECE_SIZE = 1 << 18 /* parsed between two looks at the clock */
};

/* At least what json-c's tree takes, which can be hundreds of times as much as its text. */
static uint64_t tree_size(const char *text, size_t length) {
    static const uint16_t sizes[UCHAR_MAX + 1] = {
        ['{'] = 900, ['['] = 450, [','] = 130, [':'] = 150};
    uint64_t size = 3 * (uint64_t)length;
    for (size_t i = 0; i < length; i++) size += sizes[(unsigned char)text[i]];
    return size;
}

/* Before 0.17, json-c may crash or drop a value when malloc fails, so it is only started if the
 * C library has just shown that it has the memory. */
static wick_status find_room(wick_ctx *cx, const char *what, uint64_t size) {
    wick_status st = wk_expect_room(cx, size);
    if (st) wk_message_prepend(cx, "%s: ", what);
    WK_CHECK(st);
    void *trial =
        size < PTRDIFF_MAX ? wk_system_allocator.allocate(NULL, (size_t)size + 1, 1) : NULL;
    WK_REQUIRE(trial, WICK_ENOMEM, "out of memory for %s", what);
    wk_system_allocator.release(NULL, trial, (size_t)size + 1);
    return WICK_OK;
}

typedef struct charge {
    wick_ctx *cx;
    size_t size;
} charge;

static void end_charge(json_object *root, void *user) {
    charge *due = user;
    (void)root;
    due->cx->pool.held -= due->size;
    wk_free(due->cx, due, sizeof *due);
}

static wick_status begin_charge(wick_ctx *cx, json_object *root, size_t size) {
    charge *due;
    /* A number needs its user data for itself, and no other leaf is worth counting. */
    if (!json_object_is_type(root, json_type_object) && !json_object_is_type(root, json_type_array))
        return WICK_OK;
    WK_CHECK(wk_alloc(cx, sizeof *due, &due));
    *due = (charge){cx, size};
    cx->pool.held += size;
    json_object_set_userdata(root, due, end_charge);
    return WICK_OK;
}

/* Pieces end after a comma, so that no number or escape is cut. */
static size_t piece_length(const char *text, size_t length) {
    const char *comma =
        length > PIECE_SIZE ? memchr(text + PIECE_SIZE, ',', length - PIECE_SIZE) : NULL;
    return comma ? (size_t)(comma + 1 - text) : length;
}

/* `*root` may be set also on failure. */
static wick_status parse(wick_ctx *cx, json_tokener *tokener, const char *what, const char *text,
                         size_t length, json_object **root) {
    enum json_tokener_error error = json_tokener_continue;
    size_t end = 0;
    for (size_t at = 0, piece; at < length && error == json_tokener_continue; at += piece) {
        WK_CHECK(wk_poll_now(cx));
        piece = piece_length(text + at, length - at);
        errno = 0;
        *root = json_tokener_parse_ex(tokener, text + at, (int)piece);
        WK_REQUIRE(errno != ENOMEM, WICK_ENOMEM, "out of memory for %s", what);
        error = json_tokener_get_error(tokener);
        end = at + json_tokener_get_parse_end(tokener);
    }
    if (*root) return WICK_OK;
    if (error == json_tokener_error_depth) return wk_too_deep(cx, "the JSON's values");
    const char *fault = error == json_tokener_continue  ? "it is truncated"
                        : error == json_tokener_success ? "it holds nothing"
                                                        : json_tokener_error_desc(error);
    return wk_errorf(cx, WICK_EFORMAT, "%s is not valid JSON at byte %zu: %s", what, end, fault);
}

wick_status wk_json_parse(wick_ctx *cx, const char *what, const void *text, size_t length,
                          json_object **out) {
    WK_REQUIRE(length < INT_MAX, WICK_ELIMIT, "%s has %zu bytes, and JSON may have 2 GiB", what,
               length);
    uint64_t size = tree_size(text, length);
    WK_CHECK(find_room(cx, what, size));
    int depth = (int)WK_MIN(cx->options[WICK_MAX_NESTING], MAX_DEPTH) + 1;
    json_tokener *tokener = json_tokener_new_ex(depth);
    json_object *root = NULL;
    WK_REQUIRE(tokener, WICK_ENOMEM, "out of memory for %s", what);
    wick_status st = parse(cx, tokener, what, text, length, &root);
    json_tokener_free(tokener);
    if (!st) st = begin_charge(cx, root, (size_t)size);
    if (st)
        json_object_put(root);
    else
        *out = root;
    return st;
}

json_object *wk_json_member(const json_object *object, const char *key, json_type type) {
    json_object *member;
    bool found = json_object_is_type(object, json_type_object) &&
                 json_object_object_get_ex(object, key, &member);
    return found && json_object_is_type(member, type) ? member : NULL;
}
