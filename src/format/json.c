#include "format/json.h"

#include <limits.h>

/* json-c frees a tree by recursion, which must fit a small stack whatever the options say. */
enum { MAX_DEPTH = 1000 };

wick_status wk_json_parse(wick_ctx *cx, const char *what, const void *text, size_t length,
                          json_object **out) {
    WK_REQUIRE(length < INT_MAX, WICK_ELIMIT, "%s has %zu bytes, and JSON may have 2 GiB", what,
               length);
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
