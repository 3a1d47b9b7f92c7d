/* wick bench */
#include <math.h>
#include <stdlib.h>
#include <string.h>
#include <sys/resource.h>

#include "plan.h"
#include "profile.h"

enum { LEAST_PASSES = 3, MOST_PASSES = 100000, MOST_TIMED_CALLS = 100000 };

typedef struct samples {
    float *us;
    size_t count, capacity;
} samples;

typedef struct bench {
    const cli *run;
    wick_value model, report;
    cli_plan plan;
    cli_call *calls;
    size_t call_count;
    int64_t fixed_passes; /* 0 to go on for `budget_us` */
    double budget_us, worst_call_us;
    samples passes, single_calls;
} bench;

static int make_room(samples *all, size_t capacity) {
    all->us = malloc(capacity * sizeof *all->us);
    all->capacity = capacity;
    return all->us ? CLI_OK : cli_failf("%s", wick_error(NULL));
}

static void add_sample(samples *all, double us) {
    if (all->count < all->capacity) all->us[all->count++] = (float)us;
}

static int ascending(const void *a, const void *b) {
    return (*(const float *)a > *(const float *)b) - (*(const float *)a < *(const float *)b);
}

static double quantile(samples *all, double fraction) {
    qsort(all->us, all->count, sizeof *all->us, ascending);
    return all->us[(size_t)round(fraction * (double)(all->count - 1))];
}

/* Inputs are read beforehand, so that reading them is no part of the timing. */
static int gather_calls(bench *b) {
    CLI_CHECK(cli_plan_open(b->run, b->model, &b->plan));
    for (size_t capacity = 0;;) {
        if (b->call_count == capacity) {
            cli_call *larger = realloc(b->calls, (capacity = 2 * capacity + 16) * sizeof *larger);
            if (!larger) return cli_failf("%s", wick_error(NULL));
            b->calls = larger;
        }
        int status = cli_plan_next(b->run, &b->plan, &b->calls[b->call_count]);
        bool more = b->calls[b->call_count].method != NULL;
        b->call_count += more;
        CLI_CHECK(status);
        if (!more)
            return b->call_count ? CLI_OK
                                 : cli_failf("there are no calls to time: the input is empty");
    }
}

static int make_pass(bench *b, bool timed) {
    double began = cli_now_us(), previous = began;
    for (size_t i = 0; i < b->call_count; i++) {
        wick_value result;
        CLI_CHECK(cli_make_call(b->run, &b->plan, i, b->model, &b->calls[i], &result));
        wick_release(b->run->cx, result);
        double now = cli_now_us();
        if (timed) add_sample(&b->single_calls, now - previous);
        if (timed) b->worst_call_us = fmax(b->worst_call_us, now - previous);
        previous = now;
    }
    if (timed) add_sample(&b->passes, previous - began);
    return CLI_OK;
}

static int make_passes(bench *b, bool timed, int64_t *made) {
    double end = cli_now_us() + b->budget_us;
    for (*made = 0;
         b->fixed_passes ? *made < b->fixed_passes
                         : *made < LEAST_PASSES || (*made < MOST_PASSES && cli_now_us() < end);
         ++*made)
        CLI_CHECK(make_pass(b, timed));
    return CLI_OK;
}

static int report_time(const bench *b, const char *key, double us) {
    return cli_set_field(b->run, b->report, key, wick_float(round(us * 1e3) / 1e3));
}

/* Linux's ru_maxrss starts from that of the parent process, so its own figure comes first. */
static int64_t peak_resident_bytes(void) {
    static const char label[] = "VmHWM:";
    struct rusage usage;
    char line[128];
    getrusage(RUSAGE_SELF, &usage);
    int64_t kibibytes = usage.ru_maxrss;
    FILE *status = fopen("/proc/self/status", "r");
    while (status && fgets(line, sizeof line, status))
        if (strncmp(line, label, strlen(label)) == 0)
            kibibytes = strtoll(line + strlen(label), NULL, 10);
    if (status) fclose(status);
    return kibibytes * 1024;
}

static int report_figures(bench *b, int64_t passes) {
    const cli *run = b->run;
    wick_value isa;
    CLI_CHECK(cli_set_field(run, b->report, "passes", wick_int(passes)));
    CLI_CHECK(cli_set_field(run, b->report, "calls", wick_int((int64_t)b->call_count)));
    CLI_CHECK(report_time(b, "min_us", quantile(&b->passes, 0)));
    CLI_CHECK(report_time(b, "median_us", quantile(&b->passes, 0.5)));
    CLI_CHECK(report_time(b, "p99_us", quantile(&b->passes, 0.99)));
    CLI_CHECK(report_time(b, "call_median_us", quantile(&b->single_calls, 0.5)));
    CLI_CHECK(report_time(b, "call_p99_us", quantile(&b->single_calls, 0.99)));
    CLI_CHECK(report_time(b, "call_max_us", b->worst_call_us));
    CLI_CHECK(
        cli_set_field(run, b->report, "peak_resident_bytes", wick_int(peak_resident_bytes())));
    CLI_CHECK(
        cli_set_field(run, b->report, "threads", wick_int(wick_get_option(run->cx, WICK_THREADS))));
    CLI_CALL(run, wick_string(run->cx, wick_isa(run->cx), strlen(wick_isa(run->cx)), &isa));
    return cli_set_field(run, b->report, "isa", isa);
}

/* In passes of its own, because reading the clock around every operator takes time too. */
static int report_profile(bench *b) {
    cli_profile *profile = calloc(1, sizeof *profile);
    int64_t passes;
    wick_value rows;
    if (!profile) return cli_failf("%s", wick_error(NULL));
    cli_profile_start(b->run, profile);
    int status = make_passes(b, false, &passes);
    if (!status) status = cli_profile_finish(b->run, profile, passes, &rows);
    free(profile);
    return status ? status : cli_set_field(b->run, b->report, "profile", rows);
}

static double figure(const cli *run, wick_value dict, const char *key) {
    double number = 0;
    wick_read_float(run->cx, cli_field(run, dict, key), &number);
    return number;
}

static void show_report(const cli *run, wick_value report) {
    wick_value rows = cli_field(run, report, "profile");
    printf("load:    %.0f us, and %.0f us to prepare\n", figure(run, report, "load_us"),
           figure(run, report, "prepare_us"));
    printf("a pass:  min %.2f us, median %.2f us, p99 %.2f us (%.0f passes of %.0f calls)\n",
           figure(run, report, "min_us"), figure(run, report, "median_us"),
           figure(run, report, "p99_us"), figure(run, report, "passes"),
           figure(run, report, "calls"));
    printf("a call:  median %.2f us, p99 %.2f us, worst %.2f us\n",
           figure(run, report, "call_median_us"), figure(run, report, "call_p99_us"),
           figure(run, report, "call_max_us"));
    printf("kernels: %s, threads: %.0f\nmemory:  ", wick_isa(run->cx),
           figure(run, report, "threads"));
    cli_put_bytes((int64_t)figure(run, report, "peak_resident_bytes"));
    puts(" resident at most, for the whole process");
    if (wick_length(rows)) printf("\n%12s %12s  operator\n", "us a pass", "calls");
    for (size_t i = 0; i < wick_length(rows); i++) {
        wick_value row = wick_item(rows, i);
        printf("%12.2f %12.1f  %s\n", figure(run, row, "us"), figure(run, row, "calls"),
               cli_text_of(run, cli_field(run, row, "operator")));
    }
}

static int measure(bench *b) {
    const cli *run = b->run;
    int64_t passes;
    double began = cli_now_us();
    CLI_CALL(run, wick_load(run->cx, run->words[0], &b->model));
    CLI_CHECK(report_time(b, "load_us", cli_now_us() - began));
    CLI_CHECK(gather_calls(b));
    began = cli_now_us();
    CLI_CALL(run, wick_prepare(run->cx, b->model, b->calls->method, b->calls->count,
                               b->calls->arguments, b->calls->names));
    CLI_CHECK(report_time(b, "prepare_us", cli_now_us() - began));
    CLI_CHECK(make_pass(b, false));
    wick_listen(run->cx, 0, NULL, NULL); /* what the model prints has been seen once */
    CLI_CHECK(make_room(&b->passes, b->fixed_passes ? (size_t)b->fixed_passes : MOST_PASSES));
    CLI_CHECK(make_room(&b->single_calls, MOST_TIMED_CALLS));
    CLI_CHECK(make_passes(b, true, &passes));
    CLI_CHECK(report_figures(b, passes));
    if (cli_has_option(run, "profile")) CLI_CHECK(report_profile(b));
    if (cli_has_option(run, "json")) return cli_print(run, b->report, CLI_JSON);
    show_report(run, b->report);
    return CLI_OK;
}

static int read_budget(const cli *run, double *us) {
    const char *text = cli_has_option(run, "seconds") ? cli_option_text(run, "seconds") : "1";
    char *end;
    *us = strtod(text, &end) * 1e6;
    return !*end && *us > 0
               ? CLI_OK
               : cli_misusedf(run, "expected a positive number after --seconds, but got '%s'",
                              text);
}

static int bench_model(cli *run) {
    bench b = {run};
    CLI_CHECK(cli_plan_check(run));
    CLI_CHECK(cli_option_int(run, "passes", 1, INT32_MAX, &b.fixed_passes));
    CLI_CHECK(read_budget(run, &b.budget_us));
    CLI_CALL(run, wick_dict(run->cx, &b.report));
    int status = measure(&b);
    for (size_t i = 0; i < b.call_count; i++) cli_call_free(run, &b.calls[i]);
    cli_plan_close(run, &b.plan);
    free(b.calls);
    free(b.passes.us);
    free(b.single_calls.us);
    return status;
}

const cli_command cli_bench_command = {
    "bench",
    "MODEL [ARG...]",
    "time a model",
    "Times passes over the calls that 'wick run' would make with the same arguments, after one\n"
    "pass to warm up. The model keeps its state from one pass to the next.",
    "  wick bench silero_vad.jit speech.wav 16000 --chunk 512\n"
    "  wick bench model.pt input.npy --threads 2 --profile\n"
    "  wick bench model.pt --calls calls.pt --json\n",
    1,
    SIZE_MAX,
    (const cli_option[]){CLI_PLAN_OPTIONS,
                         {"seconds", "S", "how long to go on (1)"},
                         {"passes", "N", "make exactly this many passes"},
                         {"profile", NULL, "also give the time of each operator"},
                         {"json", NULL, "print the figures as JSON"},
                         {0}},
    bench_model};
