/* Text from a file stays text: it can't steer a terminal or break out of a JSON string. */
#include "cli.h"

/* The length of the UTF-8 character here, or 0 if there is none. */
static size_t decode(const unsigned char *bytes, size_t available, uint32_t *code) {
    static const uint32_t smallest[] = {0, 0, 0x80, 0x800, 0x10000};
    size_t length = bytes[0] < 0x80   ? 1
                    : bytes[0] < 0xc0 ? 0
                    : bytes[0] < 0xe0 ? 2
                    : bytes[0] < 0xf0 ? 3
                                      : 4;
    if (length == 0 || length > available || bytes[0] >= 0xf8) return 0;
    *code = length == 1 ? bytes[0] : bytes[0] & (0x7fu >> length);
    for (size_t i = 1; i < length; i++) {
        if ((bytes[i] & 0xc0) != 0x80) return 0;
        *code = *code << 6 | (bytes[i] & 0x3fu);
    }
    bool is_surrogate = *code >= 0xd800 && *code <= 0xdfff;
    return *code >= smallest[length] && *code <= 0x10ffff && !is_surrogate ? length : 0;
}

/* Control characters, line separators, and the marks that reorder what follows them. */
static bool is_command(uint32_t code) {
    return code < 0x20 || (code >= 0x7f && code < 0xa0) || (code >= 0x2028 && code <= 0x202e) ||
           (code >= 0x2066 && code <= 0x2069);
}

typedef enum escaping { ONE_LINE, MANY_LINES, JSON } escaping;

static void put_escaped(FILE *stream, const char *text, size_t length, escaping style) {
    const unsigned char *bytes = (const unsigned char *)text;
    size_t plain = 0; /* where the run of bytes that need no escape started */
    for (size_t at = 0, width; at < length; at += width ? width : 1) {
        uint32_t code = 0;
        width = decode(bytes + at, length - at, &code);
        bool is_layout = style == MANY_LINES && (code == '\n' || code == '\t');
        bool is_syntax = style == JSON && (code == '"' || code == '\\');
        if (width && !is_syntax && (is_layout || !is_command(code))) continue;
        fwrite(bytes + plain, 1, at - plain, stream);
        plain = at + (width ? width : 1);
        if (width && (is_syntax || code == '\n'))
            fprintf(stream, "\\%c", is_syntax ? (char)code : 'n');
        else if (style == JSON || width > 1)
            fprintf(stream, "\\u%04x", width ? (unsigned)code : 0xfffdu);
        else
            fprintf(stream, "\\x%02x", bytes[at]);
    }
    fwrite(bytes + plain, 1, length - plain, stream);
}

void cli_put_text(FILE *stream, const char *text, size_t length, bool multiline) {
    put_escaped(stream, text, length, multiline ? MANY_LINES : ONE_LINE);
}

void cli_put_string(const cli *run, wick_value string) {
    const char *text;
    size_t length;
    if (!wick_read_string(run->cx, string, &text, &length))
        put_escaped(stdout, text, length, ONE_LINE);
}

void cli_put_json_text(FILE *stream, const char *text, size_t length) {
    fputc('"', stream);
    put_escaped(stream, text, length, JSON);
    fputc('"', stream);
}
