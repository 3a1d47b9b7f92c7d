/* Preloaded into the wick command, this calls its main function once for each request on standard
 * input. A sanitized process, even a forked one, costs more to start than most runs take.
 *
 * A request is a line of words, each followed by a tab. The answer is a line with main's result,
 * the CPU time that it took in microseconds, and the process's peak resident kibibytes. Standard
 * error goes to the file `messages`. The command's own two arguments are caps on each run, in CPU
 * and in wall-clock seconds, past which SIGPROF or SIGALRM ends the process. */
#define _GNU_SOURCE // NOLINT(bugprone-reserved-identifier)

#include <dlfcn.h>
#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/resource.h>
#include <sys/time.h>
#include <unistd.h>

enum { MOST_WORDS = 32, BROKEN = 96 };

typedef int main_function(int count, char **words);
typedef int start_function(main_function *, int, char **, void *, void *, void *, void *);

// NOLINTBEGIN(bugprone-reserved-identifier)
start_function __libc_start_main;
__attribute__((weak)) size_t __sanitizer_get_current_allocated_bytes(void);
__attribute__((weak)) int __lsan_do_recoverable_leak_check(void);
// NOLINTEND(bugprone-reserved-identifier)

static main_function *command_main;

static size_t allocated_bytes(void) {
    return __sanitizer_get_current_allocated_bytes ? __sanitizer_get_current_allocated_bytes() : 0;
}

static void redirect(int descriptor, const char *path, int flags) {
    int opened = open(path, flags, 0600);
    if (opened < 0 || dup2(opened, descriptor) < 0) _exit(BROKEN);
    close(opened);
}

static void set_timer(int which, long seconds) {
    if (setitimer(which, &(struct itimerval){.it_value = {seconds}}, NULL)) _exit(BROKEN);
}

static int run(char *request, long cpu_seconds, long wall_seconds) {
    char *words[MOST_WORDS + 1] = {0};
    int count = 0;
    for (char *word; count < MOST_WORDS && (word = strsep(&request, "\t")) && request;)
        words[count++] = word;
    redirect(STDERR_FILENO, "messages", O_WRONLY | O_CREAT | O_TRUNC);
    set_timer(ITIMER_PROF, cpu_seconds);
    set_timer(ITIMER_REAL, wall_seconds);
    size_t before = allocated_bytes();
    int status = command_main(count, words);
    set_timer(ITIMER_PROF, 0);
    set_timer(ITIMER_REAL, 0);
    /* The search for leaks is slow, and would find none if every byte was given back. */
    if (allocated_bytes() != before && __lsan_do_recoverable_leak_check()) exit(status);
    return status;
}

static long cpu_microseconds(struct rusage *usage) {
    getrusage(RUSAGE_SELF, usage);
    return (usage->ru_utime.tv_sec + usage->ru_stime.tv_sec) * 1000000 + usage->ru_utime.tv_usec +
           usage->ru_stime.tv_usec;
}

static int serve(int count, char **caps) {
    char request[8192];
    FILE *requests = fdopen(dup(STDIN_FILENO), "r");
    int answers = dup(STDOUT_FILENO);
    if (count != 3 || !requests || answers < 0) return BROKEN;
    redirect(STDIN_FILENO, "/dev/null", O_RDONLY);
    redirect(STDOUT_FILENO, "/dev/null", O_WRONLY);
    while (fgets(request, sizeof request, requests)) {
        struct rusage usage;
        long start = cpu_microseconds(&usage);
        int status = run(request, strtol(caps[1], NULL, 10), strtol(caps[2], NULL, 10));
        long taken = cpu_microseconds(&usage) - start;
        dprintf(answers, "%d %ld %ld\n", status, taken, usage.ru_maxrss);
    }
    return 0;
}

// NOLINTNEXTLINE(bugprone-reserved-identifier)
int __libc_start_main(main_function *main, int count, char **words, void *init, void *fini,
                      void *loader_fini, void *stack_end) {
    start_function *start = (start_function *)dlsym(RTLD_NEXT, "__libc_start_main");
    command_main = main;
    return start(serve, count, words, init, fini, loader_fini, stack_end);
}
