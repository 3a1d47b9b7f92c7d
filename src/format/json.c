#include "format/json.h"

#include <inttypes.h>
#include <limits.h>

/* json-c frees a tree by recursion, which must fit a small stack whatever the options say. */
enum { MAX_DEPTH = 1000 };

/* The tree is outside the context's pool, and can be a hundred times as large as its text. */
static wick_status check_memory(wick_ctx *cx, const char *what, const char *text, size_t length) {
    enum { OBJECT_SIZE = 900, ARRAY_SIZE = 450, ITEM_SIZE = 100 };
    int64_t limit = cx->options[WICK_MAX_MEMORY];
    uint64_t size = length;
    for (size_t i = 0; i < length && limit < INT64_MAX; i++)
        size += text[i] == '{'   ? OBJECT_SIZE
                : text[i] == '[' ? ARRAY_SIZE
                : text[i] == ',' ? ITEM_SIZE
                                 : 0;
    WK_REQUIRE(wk_within(cx->pool.held, size, (uint64_t)limit), WICK_ELIMIT,
               "%s needs about %" PRIu64 " bytes; the limit is %" PRId64
               ", WICK_MAX_MEMORY (--max-memory)",
               what, size, limit);
    return WICK_OK;
}

wick_status wk_json_parse(wick_ctx *cx, const char *what, const void *text, size_t length,
                          json_object **out) {
    WK_REQUIRE(length < INT_MAX, WICK_ELIMIT, "%s has %zu bytes, and JSON may have 2 GiB", what,
               length);
    WK_CHECK(check_memory(cx, what, text, length));
    int depth = (int)WK_MIN(cx->options[WICK_MAX_NESTING], MAX_DEPTH) + 1;
    json_tokener *tokener = json_tokener_new_ex(depth);
    WK_REQUIRE(tokener, WICK_ENOMEM, "out of memory");
    json_object *root = json_tokener_parse_ex(tokener, text, (int)length);
    enum json_tokener_error error = json_tokener_get_error(tokener);
    size_t end = json_tokener_get_parse_end(tokener);
    json_tokener_free(tokener);
    if (root) return *out = root, WICK_OK;
    if (error == json_tokener_error_depth) return wk_too_deep(cx, "the JSON's values");
    const char *fault = error == json_tokener_continue  ? "it is truncated"
                        : error == json_tokener_success ? "it holds nothing"
                                                        : json_tokener_error_desc(error);
    return wk_errorf(cx, WICK_EFORMAT, "%s is not valid JSON at byte %zu: %s", what, end, fault);
}

json_object *wk_json_member(const json_object *object, const char *key, json_type type) {
    json_object *member;
    bool found = json_object_is_type(object, json_type_object) &&
                 json_object_object_get_ex(object, key, &member);
    return found && json_object_is_type(member, type) ? member : NULL;
}
