/* Times Silero VAD on several builds of the shared library, which take turns in one process.
 *
 *     selective MODEL LIBRARY... */
#include <dlfcn.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <time.h>
#include <wick.h>

enum { RATE = 16000, CHUNK = 512, CALLS = 100, PASSES = 501, MOST_LIBRARIES = 4 };

typedef struct contestant {
    void *library;
    wick_ctx *cx;
    wick_value model, arguments[2];
    double microseconds[PASSES];
} contestant;

#define FIND(who, function) ((__typeof__(&function))dlsym((who)->library, #function))

static void check(const contestant *who, wick_status status) {
    if (status == WICK_OK) return;
    fprintf(stderr, "%s\n", FIND(who, wick_error)(who->cx));
    exit(1);
}

static void start(contestant *who, const char *library, const char *model, float *samples) {
    if (!(who->library = dlopen(library, RTLD_NOW | RTLD_LOCAL))) {
        fprintf(stderr, "%s\n", dlerror());
        exit(1);
    }
    who->cx = FIND(who, wick_ctx_new)(NULL);
    check(who, who->cx ? FIND(who, wick_load)(who->cx, model, &who->model) : WICK_ENOMEM);
    check(who, FIND(who, wick_tensor_wrap)(who->cx, samples, WICK_F32, 2, (int64_t[]){1, CHUNK},
                                           &who->arguments[0]));
    who->arguments[1] = FIND(who, wick_int)(RATE);
}

static double microseconds_now(void) {
    struct timespec now;
    timespec_get(&now, TIME_UTC);
    return (double)now.tv_sec * 1e6 + (double)now.tv_nsec / 1e3;
}

static double time_a_call(contestant *who) {
    __typeof__(&wick_call) call = FIND(who, wick_call);
    __typeof__(&wick_release) release = FIND(who, wick_release);
    double began = microseconds_now();
    for (int i = 0; i < CALLS; i++) {
        wick_value result;
        check(who, call(who->cx, who->model, "forward", 2, who->arguments, &result));
        release(who->cx, result);
    }
    return (microseconds_now() - began) / CALLS;
}

static int compare(const void *a, const void *b) {
    return (*(const double *)a > *(const double *)b) - (*(const double *)a < *(const double *)b);
}

int main(int count, char **words) {
    static contestant all[MOST_LIBRARIES];
    static float samples[CHUNK];
    int libraries = count - 2;
    if (libraries < 1 || libraries > MOST_LIBRARIES) {
        fprintf(stderr, "usage: %s MODEL LIBRARY...\n", words[0]);
        return 2;
    }
    for (int i = 0; i < CHUNK; i++) samples[i] = 0.1f * sinf(0.001f * (float)(i * i));
    for (int i = 0; i < libraries; i++) start(&all[i], words[2 + i], words[1], samples);
    for (int pass = 0; pass < PASSES; pass++)
        for (int i = 0; i < libraries; i++) all[i].microseconds[pass] = time_a_call(&all[i]);
    puts("| library | least µs a call | median | against the first |\n|---|--:|--:|--:|");
    for (int i = 0; i < libraries; i++) {
        qsort(all[i].microseconds, PASSES, sizeof(double), compare);
        double median = all[i].microseconds[PASSES / 2];
        printf("| %s | %.1f | %.1f | %+.0f%% |\n", words[2 + i], all[i].microseconds[0], median,
               100 * (median / all[0].microseconds[PASSES / 2] - 1));
    }
    return 0;
}
