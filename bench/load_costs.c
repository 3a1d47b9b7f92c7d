/* What one file costs: processor time in milliseconds, and the growth of memory in megabytes.
 *
 *     load_costs model FILE    loading, a first call of `forward`, loading its own state_dict,
 * memory load_costs values FILE   loading, memory */
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>

#include "wick.h"

enum { WIDTH = 4 }; /* of the input that the models of scaling.py take */

static wick_ctx *cx;

static double milliseconds(void) { return (double)clock() * 1e3 / CLOCKS_PER_SEC; }

static void check(wick_status status) {
    if (!status) return;
    fprintf(stderr, "%s\n", wick_error(cx));
    exit(1);
}

static void report(double began, wick_status status) {
    check(status);
    printf("%.3f ", milliseconds() - began);
}

#define TIMED(call)                                                                                \
    do {                                                                                           \
        double began = milliseconds();                                                             \
        report(began, call);                                                                       \
    } while (0)

/* At its peak, and as the system sees it, so that json-c's blocks and the mapped file count. */
static double resident_megabytes(void) {
    static const char label[] = "VmHWM:";
    char line[128];
    double kibibytes = 0;
    FILE *status = fopen("/proc/self/status", "r");
    while (status && fgets(line, sizeof line, status))
        if (strncmp(line, label, strlen(label)) == 0)
            kibibytes = strtod(line + strlen(label), NULL);
    if (status) fclose(status);
    return kibibytes * 1024 / 1e6;
}

int main(int count, char **words) {
    wick_value loaded, input, result, weights;
    if (count != 3 || !(cx = wick_ctx_new(NULL))) return 2;
    double before = resident_megabytes();
    if (strcmp(words[1], "values") == 0) {
        TIMED(wick_values_load(cx, words[2], &loaded));
    } else {
        TIMED(wick_load(cx, words[2], &loaded));
        check(wick_tensor_new(cx, NULL, WICK_F32, 2, (int64_t[]){1, WIDTH}, &input));
        TIMED(wick_call(cx, loaded, "forward", 1, &input, &result));
        check(wick_state_dict(cx, loaded, &weights));
        TIMED(wick_load_state_dict(cx, loaded, weights, NULL));
    }
    printf("%.3f\n", resident_megabytes() - before);
    wick_ctx_free(cx);
    return 0;
}
