/* Failing: a status for the caller, and a message in the context. */
#ifndef WK_STATUS_H
#define WK_STATUS_H

#include "wick.h"

#define WK_PRINTF(format_at) __attribute__((format(printf, format_at, (format_at) + 1)))
#define WK_LIKELY(condition) __builtin_expect(!!(condition), 1)
#define WK_UNLIKELY(condition) __builtin_expect(!!(condition), 0)
#define WK_COUNT(array) (sizeof(array) / sizeof((array)[0]))

/* The arguments may point into the present message. */
__attribute__((cold)) void wk_message_set(wick_ctx *cx, const char *format, ...) WK_PRINTF(2);
/* Add context to the present message, on its way up. */
__attribute__((cold)) void wk_message_prepend(wick_ctx *cx, const char *format, ...) WK_PRINTF(2);
__attribute__((cold)) void wk_message_append(wick_ctx *cx, const char *format, ...) WK_PRINTF(2);

/* Sets the message and gives `code`. A macro, so that the compiler sees that it is no success. */
#define wk_errorf(cx, code, ...) (wk_message_set((cx), __VA_ARGS__), (wick_status)(code))

/* For a function that owns nothing at this point: these return. */
#define WK_CHECK(call)                                                                             \
    do {                                                                                           \
        wick_status checked_ = (call);                                                             \
        if (WK_UNLIKELY(checked_ != WICK_OK)) return checked_;                                     \
    } while (0)
#define WK_REQUIRE(condition, code, ...)                                                           \
    do {                                                                                           \
        if (WK_UNLIKELY(!(condition))) return wk_errorf(cx, (code), __VA_ARGS__);                  \
    } while (0)

/* For a function with a `wick_status st` that cleans up at a label `done`. */
#define WK_TRY(call)                                                                               \
    do {                                                                                           \
        if (WK_UNLIKELY((st = (call)) != WICK_OK)) goto done;                                      \
    } while (0)
#define WK_FAIL(code, ...)                                                                         \
    do {                                                                                           \
        st = wk_errorf(cx, (code), __VA_ARGS__);                                                   \
        goto done;                                                                                 \
    } while (0)

/* The ending of a noun in a message: "%zu item%s". */
static inline const char *wk_plural(size_t count) { return count == 1 ? "" : "s"; }

#endif
