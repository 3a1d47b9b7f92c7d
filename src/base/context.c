#include "base/context.h"

#include <inttypes.h>
#include <stdarg.h>
#include <stdio.h>
#include <string.h>

void wk_message_set(wick_ctx *cx, const char *format, ...) {
    char message[WK_MAX_MESSAGE];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(message, sizeof message, format, arguments);
    va_end(arguments);
    memcpy(cx->message, message, strlen(message) + 1);
}

void wk_message_prepend(wick_ctx *cx, const char *format, ...) {
    char prefix[WK_MAX_MESSAGE / 8];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(prefix, sizeof prefix, format, arguments);
    va_end(arguments);
    size_t added = strlen(prefix), kept = WK_MIN(strlen(cx->message), WK_MAX_MESSAGE - 1 - added);
    memmove(cx->message + added, cx->message, kept);
    memcpy(cx->message, prefix, added);
    cx->message[added + kept] = '\0';
}

void wk_message_append(wick_ctx *cx, const char *format, ...) {
    size_t used = strlen(cx->message);
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(cx->message + used, sizeof cx->message - used, format, arguments);
    va_end(arguments);
}

#define NAME(option) [option] = #option

const char *wk_option_name(wick_option option) {
    static const char *const names[WK_OPTION_COUNT] = {
        NAME(WICK_THREADS),          NAME(WICK_SEED),         NAME(WICK_OPTIMIZE),
        NAME(WICK_CHECK_SIZES),      NAME(WICK_MAX_MEMORY),   NAME(WICK_MAX_NESTING),
        NAME(WICK_MAX_NODES),        NAME(WICK_MAX_INFLATED), NAME(WICK_MAX_STEPS),
        NAME(WICK_MAX_MILLISECONDS), NAME(WICK_MAX_RANK)};
    return names[option];
}

void wk_message_add_limit(wick_ctx *cx, wick_option limit) {
    const char *name = wk_option_name(limit);
    wk_message_append(cx, "; the limit is %s (--max-", name);
    for (const char *letter = name + strlen("WICK_MAX_"); *letter; letter++)
        wk_message_append(cx, "%c", *letter - 'A' + 'a');
    wk_message_append(cx, ")");
}

wick_status wk_too_deep(wick_ctx *cx, const char *what) {
    return wk_past_limit(cx, WICK_MAX_NESTING,
                         "%s are nested more than %" PRId64 " deep, or contain themselves", what,
                         cx->options[WICK_MAX_NESTING]);
}

void wk_notify(wick_ctx *cx, wick_event event, const char *text, size_t length) {
    if (wk_listening(cx, event)) cx->listener(cx->listener_user, event, text, length);
}

void wk_warnf(wick_ctx *cx, const char *format, ...) {
    char warning[WK_MAX_MESSAGE / 4];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(warning, sizeof warning, format, arguments);
    va_end(arguments);
    wk_notify(cx, WICK_EVENT_WARNING, warning, strlen(warning));
}
