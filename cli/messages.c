/* Messages may quote a file, so all of them are escaped. */
#include <stdarg.h>
#include <string.h>

#include "cli.h"

__attribute__((format(printf, 1, 0))) static void say(const char *format, va_list arguments) {
    char message[16384];
    vsnprintf(message, sizeof message, format, arguments);
    fflush(stdout);
    fputs("wick: ", stderr);
    cli_put_text(stderr, message, strlen(message), true);
    fputc('\n', stderr);
}

void cli_notef(const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    say(format, arguments);
    va_end(arguments);
}

int cli_failf(const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    say(format, arguments);
    va_end(arguments);
    return CLI_FAILED;
}

int cli_misusedf(const cli *run, const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    say(format, arguments);
    va_end(arguments);
    fprintf(stderr, "'wick %s --help' shows the options, with examples.\n", run->command->name);
    return CLI_MISUSED;
}

void cli_show_event(void *user, wick_event event, const char *text, size_t length) {
    (void)user;
    if (event == WICK_EVENT_WARNING) fputs("wick: warning: ", stderr);
    cli_put_text(stderr, text, length, true);
    if (!length || text[length - 1] != '\n') fputc('\n', stderr);
}
