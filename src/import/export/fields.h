/* Reading the fields of an exported program's JSON. A missing or mistyped one is WICK_EFORMAT. */
#ifndef WK_EXPORT_FIELDS_H
#define WK_EXPORT_FIELDS_H

#include <inttypes.h>
#include <string.h>

#include "format/bytes.h"
#include "format/json.h"
#include "value/dtype.h"

#define wk_export_malformed(cx, ...)                                                               \
    wk_errorf(cx, WICK_EFORMAT, "the exported program is malformed: " __VA_ARGS__)
#define WK_EXPORT_REQUIRE(condition, ...)                                                          \
    do {                                                                                           \
        if (WK_UNLIKELY(!(condition))) return wk_export_malformed(cx, __VA_ARGS__);                \
    } while (0)

static inline bool wk_same_text(const char *a, const char *b) { return strcmp(a, b) == 0; }
/* 0 for what is no array. */
static inline size_t wk_json_count(const json_object *array) {
    return json_object_is_type(array, json_type_array) ? json_object_array_length(array) : 0;
}
static inline json_object *wk_json_at(const json_object *array, size_t at) {
    return json_object_array_get_idx(array, at);
}

/* `what` names the value in the message. */
wick_status wk_json_expect(wick_ctx *cx, const json_object *value, json_type type,
                           const char *what);
wick_status wk_json_field(wick_ctx *cx, const json_object *object, const char *key, json_type type,
                          json_object **out);
wick_status wk_json_text(wick_ctx *cx, const json_object *object, const char *key,
                         const char **out);
wick_status wk_json_int(wick_ctx *cx, const json_object *object, const char *key, int64_t *out);

/* A union is an object with one key. */
typedef struct wk_json_choice {
    const char *tag;
    json_object *value;
} wk_json_choice;

wick_status wk_json_union(wick_ctx *cx, json_object *object, wk_json_choice *out);

/* The value of a choice such as `as_int` or `as_device`, as a temporary. The file's numbers for
 * dtypes, layouts and memory formats become those that operators take. */
wick_status wk_export_literal(wick_ctx *cx, wk_json_choice choice, wick_value *out);
/* The `dtype` field. */
wick_status wk_export_dtype(wick_ctx *cx, const json_object *meta, wick_dtype *out);

#endif
