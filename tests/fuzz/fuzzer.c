/* libFuzzer's entry points. One program has every target:
 *
 *     fuzzer --target=NAME [--words=FILE] [--cpu-seconds=N] [--verbose] [FLAG...] CORPUS */
#define _GNU_SOURCE // NOLINT(bugprone-reserved-identifier): for setitimer

#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/time.h>
#include <time.h>
#include <unistd.h>

#include "fuzz/mutate.h"

int LLVMFuzzerInitialize(int *count, char ***arguments);
int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);
size_t LLVMFuzzerCustomMutator(uint8_t *data, size_t size, size_t room, unsigned seed);
size_t LLVMFuzzerCustomCrossOver(const uint8_t *data, size_t size, const uint8_t *other,
                                 size_t other_size, uint8_t *out, size_t room, unsigned seed);

enum { SECONDS_OF_A_HANG = 10 };

static wk_mutator mutator = {.words = {"", 0}};
static bool is_verbose;
static int seconds_to_search;
static volatile sig_atomic_t last_second, seconds_on_input;

static int processor_seconds(void) {
    struct timespec used = {0};
    clock_gettime(CLOCK_PROCESS_CPUTIME_ID, &used);
    return (int)used.tv_sec;
}

/* libFuzzer's own limits go by the wall clock, which says little on a busy machine. */
static void count_second(int signal) {
    static const char hang[] = "FINDING: one input takes too long\n";
    (void)signal;
    if (last_second && processor_seconds() > last_second) raise(SIGUSR1); /* a clean end */
    if (++seconds_on_input > SECONDS_OF_A_HANG && write(STDERR_FILENO, hang, sizeof hang - 1))
        abort();
}

static const char *value_of(const char *argument, const char *flag) {
    return strncmp(argument, flag, strlen(flag)) == 0 ? argument + strlen(flag) : NULL;
}

static wk_fuzz_bytes read_words(const char *path) {
    static char words[1 << 18];
    FILE *file = fopen(path, "rb");
    if (!file) perror(path), exit(2);
    size_t size = fread(words, 1, sizeof words, file);
    fclose(file);
    return (wk_fuzz_bytes){words, size};
}

int LLVMFuzzerInitialize(int *count, char ***arguments) {
    for (int i = 1; i < *count; i++) {
        const char *name = value_of((*arguments)[i], "--target=");
        const char *seconds = value_of((*arguments)[i], "--cpu-seconds=");
        const char *words = value_of((*arguments)[i], "--words=");
        if (name) mutator.target = wk_fuzz_target_named(name);
        if (words) mutator.words = read_words(words);
        if (seconds) seconds_to_search = (int)strtol(seconds, NULL, 10);
        is_verbose |= strcmp((*arguments)[i], "--verbose") == 0;
    }
    if (!mutator.target) {
        fputs("give --target=NAME, with one of these:\n", stderr);
        for (const wk_fuzz_target *each = wk_fuzz_targets; each->name; each++) puts(each->name);
        exit(2);
    }
    sigaction(SIGPROF, &(struct sigaction){.sa_handler = count_second, .sa_flags = SA_RESTART},
              NULL);
    setitimer(ITIMER_PROF, &(struct itimerval){{.tv_sec = 1}, {.tv_sec = 1}}, NULL);
    return 0;
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    seconds_on_input = 0;
    wk_fuzz_outcome outcome =
        wk_fuzz_one(mutator.target, (wk_fuzz_bytes){(const char *)data, size});
    if (is_verbose) fprintf(stderr, "status %d: %s\n", outcome.status, outcome.message);
    return 0;
}

size_t LLVMFuzzerCustomMutator(uint8_t *data, size_t size, size_t room, unsigned seed) {
    /* The seeds have all been tried by now, so the search starts here. */
    if (seconds_to_search && !last_second) last_second = processor_seconds() + seconds_to_search;
    return wk_fuzz_mutate(&mutator, (char *)data, size, room, (wk_fuzz_bytes){(char *)data, size},
                          seed);
}

size_t LLVMFuzzerCustomCrossOver(const uint8_t *data, size_t size, const uint8_t *other,
                                 size_t other_size, uint8_t *out, size_t room, unsigned seed) {
    size = WK_MIN(size, room);
    memcpy(out, data, size);
    return wk_fuzz_mutate(&mutator, (char *)out, size, room,
                          (wk_fuzz_bytes){(const char *)other, other_size}, seed);
}
