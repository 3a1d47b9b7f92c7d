/* Pieces of text, growing arrays and files, for a program that runs once and may simply exit. */
#ifndef SELECT_SUPPORT_H
#define SELECT_SUPPORT_H

#include <stdbool.h>
#include <stddef.h>
#include <string.h>

#define COUNT(array) (sizeof(array) / sizeof((array)[0]))
#define PRINTF(format_at) __attribute__((format(printf, format_at, (format_at) + 1)))

/* Prints a line on standard error, and exits with 1. */
_Noreturn void give_up(const char *format, ...) PRINTF(1);

typedef struct span {
    const char *start;
    size_t length;
} span;

/* For "%.*s". */
#define SPAN(text) (int)(text).length, (text).start

static inline span span_of(const char *text) { return (span){text, strlen(text)}; }
static inline span span_between(const char *start, const char *end) {
    return (span){start, (size_t)(end - start)};
}
static inline const char *span_end(span text) { return text.start + text.length; }
/* Orders as strcmp does. */
int span_compare(span a, span b);
static inline bool span_equals(span a, span b) {
    return a.length == b.length && span_compare(a, b) == 0;
}
static inline bool span_is(span text, const char *word) { return span_equals(text, span_of(word)); }
static inline bool span_starts(span text, span prefix) {
    return text.length >= prefix.length && span_equals((span){text.start, prefix.length}, prefix);
}
static inline bool span_ends(span text, span suffix) {
    return text.length >= suffix.length &&
           span_equals((span){span_end(text) - suffix.length, suffix.length}, suffix);
}
/* The first place of `part`, or NULL. */
const char *span_find(span text, span part);
/* What comes before the first `separator`, or all of the text. */
span span_before(span text, const char *separator);
/* Takes the next line off `*text`, without its end. */
span span_take_line(span *text);

/* All zeros is empty. */
#define ARRAY(type)                                                                                \
    struct {                                                                                       \
        type *items;                                                                               \
        size_t count;                                                                              \
    }
/* Gives `items` room for one more than `count`. */
void *with_room(void *items, size_t count, size_t item_size);
#define APPEND(array, ...)                                                                         \
    do {                                                                                           \
        (array).items = with_room((array).items, (array).count, sizeof *(array).items);            \
        (array).items[(array).count] = __VA_ARGS__;                                                \
        (array).count++;                                                                           \
    } while (0)
#define FOR_EACH(type, item, array)                                                                \
    for (type *item = (array).items; item && item < (array).items + (array).count; item++)

/* On the heap, with a NUL at the end. */
char *copy_of(span text);
/* The same for a file's content. */
span read_whole_file(const char *path);

#endif
