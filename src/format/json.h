/* JSON, parsed by json-c. Its tree is in the C library's heap, not the context's, but an estimate
 * of it counts against WICK_MAX_MEMORY while it lives. */
#ifndef WK_JSON_H
#define WK_JSON_H

#include <json-c/json.h>

#include "base/context.h"

/* The caller frees `*out` with json_object_put, before the context. `what` names the text in
 * messages. Integers keep all 64 bits, the bare words NaN and Infinity are numbers, and depth is
 * bounded. */
wick_status wk_json_parse(wick_ctx *cx, const char *what, const void *text, size_t length,
                          json_object **out);
/* The member if `object` is an object and has it with that type; otherwise NULL. */
json_object *wk_json_member(const json_object *object, const char *key, json_type type);

#endif
