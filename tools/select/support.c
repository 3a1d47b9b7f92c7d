#include "support.h"

#include <errno.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>

void give_up(const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    vfprintf(stderr, format, arguments);
    va_end(arguments);
    fputc('\n', stderr);
    exit(1);
}

int span_compare(span a, span b) {
    size_t common = a.length < b.length ? a.length : b.length;
    int order = common ? memcmp(a.start, b.start, common) : 0;
    return order ? order : (a.length > b.length) - (a.length < b.length);
}

const char *span_find(span text, span part) {
    for (size_t at = 0; at + part.length <= text.length; at++)
        if (text.start[at] == *part.start && !memcmp(text.start + at, part.start, part.length))
            return text.start + at;
    return NULL;
}

span span_before(span text, const char *separator) {
    const char *found = span_find(text, span_of(separator));
    return found ? span_between(text.start, found) : text;
}

span span_take_line(span *text) {
    span line = {text->start, 0};
    while (line.length < text->length && *span_end(line) != '\n' && *span_end(line) != '\r')
        line.length++;
    *text = span_between(span_end(line), span_end(*text));
    size_t end = span_starts(*text, span_of("\r\n")) ? 2 : text->length > 0;
    *text = span_between(text->start + end, span_end(*text));
    return line;
}

static void *resized(void *memory, size_t size) {
    memory = realloc(memory, size);
    if (!memory) give_up("out of memory");
    return memory;
}

/* The capacity is the count, rounded up to a power of two. */
void *with_room(void *items, size_t count, size_t item_size) {
    return count & (count - 1) ? items : resized(items, (count ? 2 * count : 1) * item_size);
}

char *copy_of(span text) {
    char *copy = resized(NULL, text.length + 1);
    if (text.length) memcpy(copy, text.start, text.length);
    copy[text.length] = '\0';
    return copy;
}

span read_whole_file(const char *path) {
    FILE *file = fopen(path, "rb");
    char *bytes = NULL;
    size_t length = 0;
    for (size_t room = 1 << 16; file && !feof(file) && !ferror(file); room *= 2) {
        bytes = resized(bytes, room + 1);
        length += fread(bytes + length, 1, room - length, file);
    }
    if (!bytes || ferror(file)) give_up("%s: can't be read: %s", path, strerror(errno));
    fclose(file);
    bytes[length] = '\0';
    return (span){bytes, length};
}
