/* No operator escapes the budget: each is given vast, expanded and empty tensors and vast numbers,
 * with a few steps to spend. One that ran on regardless would take hours, and meets the alarm.
 *
 *     limits_operators [TRIALS [NAME]]   more trials, of the operators whose names start so */
#define _DEFAULT_SOURCE // NOLINT(bugprone-reserved-identifier)

#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/time.h>
#include <unistd.h>

#include "ops/meter.h"
#include "support/context.h"
#include "value/repr.h"

enum { STEPS = 2000, MEMORY = 64 << 20, SECONDS_OF_A_HANG = 20, MOST_RESULTS = 16 };

static long trials = 10;
static const char *chosen = "";
static wk_text running; /* the call, for the alarm to print */

/* The arguments of one trial agree in most things, or few operators would accept them. */
typedef struct trial {
    wick_ctx *cx;
    uint64_t random;
    int64_t large, sizes[5];
    int rank, list_length;
    wick_dtype dtype;
} trial;

static size_t below(trial *t, size_t count) { return wk_hash_word(++t->random) % count; }
#define ONE_OF(t, ...)                                                                             \
    ((const int64_t[]){__VA_ARGS__}[below(t, WK_COUNT(((const int64_t[]){__VA_ARGS__})))])

static void begin_trial(trial *t) {
    t->large = ONE_OF(t, 700, 20000, 400000, INT32_MAX, (int64_t)1 << 40);
    t->rank = (int)ONE_OF(t, 1, 1, 2, 2, 3, 3, 4, 4, 5);
    t->list_length = (int)ONE_OF(t, 1, 2, t->rank, WK_MAX(t->rank - 2, 1));
    t->dtype = (wick_dtype)ONE_OF(t, WICK_F32, WICK_F32, WICK_F32, WICK_F64, WICK_I64);
    for (int axis = 0; axis < t->rank; axis++) t->sizes[axis] = ONE_OF(t, 1, 1, 1, 2, 0);
    for (int64_t count = ONE_OF(t, 0, 1, 1, 1, 2); count; count--)
        t->sizes[below(t, (size_t)t->rank)] = t->large;
}

static wick_value temporary(wick_ctx *cx, wick_value value) {
    WK_ASSERT_OK(wk_temporary(cx, value));
    return value;
}

static wick_value draw_tensor(trial *t, const char *name) {
    wick_ctx *cx = t->cx;
    int64_t sizes[WK_COUNT(t->sizes)], strides[WK_COUNT(t->sizes)] = {0};
    int rank = below(t, 5) ? t->rank : (int)below(t, (size_t)t->rank + 1);
    wick_dtype dtype = strstr(name, "ind") || strstr(name, "repeats") ? WICK_I64
                       : strstr(name, "mask")                         ? WICK_B8
                                                                      : t->dtype;
    wk_tensor *one, *expanded;
    for (int axis = 0; axis < rank; axis++)
        sizes[axis] = below(t, 6) ? t->sizes[axis] : ONE_OF(t, 0, 1, t->large, t->large / 2);
    WK_ASSERT_OK(wk_scalar_tensor(cx, dtype, wk_int(ONE_OF(t, 0, 0, 1, 1, t->large)), &one));
    return wk_value_of(wk_view(cx, one, rank, sizes, strides, 0, &expanded) ? one : expanded);
}

static wick_value draw(trial *t, const wk_type *type, const char *name) {
    wick_ctx *cx = t->cx;
    wick_value made;
    switch (type->kind) {
    case WK_TYPE_TENSOR: return draw_tensor(t, name);
    case WK_TYPE_BOOL: return wk_bool(below(t, 2));
    case WK_TYPE_FLOAT: return wk_float((double)ONE_OF(t, 0, 1, 2, t->large));
    case WK_TYPE_DEVICE: return wk_cpu_device();
    case WK_TYPE_OPTIONAL: return below(t, 2) ? wk_none() : draw(t, type->parts[0], name);
    case WK_TYPE_STRING:
        WK_ASSERT_OK(
            wk_bytes_new(cx, WICK_STRING, NULL, (size_t)ONE_OF(t, 0, 1, 200000, 400000), &made));
        memset(wk_as_string(made)->bytes, 'a', wk_as_string(made)->length);
        if (wk_as_string(made)->length) wk_as_string(made)->bytes[wk_as_string(made)->length - 1]++;
        return temporary(cx, made);
    case WK_TYPE_LIST:
        WK_ASSERT_OK(wk_list_new(cx, (size_t)t->list_length, NULL, &made));
        for (size_t i = 0; i < wk_count(made); i++)
            wk_items(made)[i] = wk_retain(draw(t, type->parts[0], name));
        return temporary(cx, made);
    default:
        if (strstr(name, "dim")) return wk_int(ONE_OF(t, 0, 1, -1));
        return wk_int(ONE_OF(t, 0, 1, 1, 2, t->large / 2, t->large));
    }
}

static wick_value draw_argument(trial *t, const wk_param *param) {
    wick_ctx *cx = t->cx;
    wick_value value;
    if (!param->default_text || !below(t, 3)) return draw(t, param->type, param->name);
    WK_ASSERT_OK(wk_param_default(cx, param, &value));
    return temporary(cx, value);
}

/* In processor time, so that a busy machine doesn't set it off. */
static void set_alarm(int seconds) {
    setitimer(ITIMER_PROF, &(struct itimerval){.it_value = {seconds}}, NULL);
}

static wick_status run_trial(trial *t, const wk_schema *schema) {
    wick_ctx *cx = t->cx;
    wk_site site = {schema->op, schema, schema->argument_count};
    wick_value *arguments, results[MOST_RESULTS] = {{0}};
    WK_CHECK(WK_SCRATCH(cx, schema->argument_count, &arguments));
    running.length = 0;
    wk_text_printf(cx, &running, "this ran on: %s", schema->full_name);
    for (size_t i = 0; i < schema->argument_count; i++) {
        arguments[i] = draw_argument(t, &schema->arguments[i]);
        WK_CHECK(wk_op_admit(cx, &schema->arguments[i], arguments[i]));
        wk_text_puts(cx, &running, " ");
        wk_text_repr(cx, &running, arguments[i], 60);
    }
    wk_text_puts(cx, &running, "\n");
    set_alarm(SECONDS_OF_A_HANG);
    wk_budget_begin(cx);
    wick_status st = wk_op_run_metered(cx, &site, arguments, results);
    wk_budget_end(cx);
    set_alarm(0);
    for (size_t i = 0; i < schema->result_count; i++) wk_release(cx, results[i]);
    wk_release(cx, site.cache);
    return st;
}

static void report_hang(int signal_number) {
    _exit(write(STDERR_FILENO, running.bytes, running.length) < 0 ? 1 : signal_number);
}

WK_TEST(every_operator_heeds_the_budget) {
    wick_ctx *cx = wk_test_context();
    wk_arena arena = {0};
    size_t finished = 0, refused = 0;
    WK_ASSERT_OK(wick_set_option(cx, WICK_MAX_STEPS, STEPS));
    WK_ASSERT_OK(wick_set_option(cx, WICK_MAX_MEMORY, MEMORY));
    signal(SIGPROF, report_hang);
    for (size_t i = 0; i < wk_op_count; i++) {
        const char *text = wk_op_table[i]->schema;
        trial t = {cx};
        wk_schema *schema;
        for (const char *letter = text; *letter; letter++)
            t.random = t.random * 131 + (uint8_t)*letter;
        if (strncmp(text, chosen, strlen(chosen)) != 0) continue;
        WK_ASSERT_OK(wk_schema_parse(cx, &arena, text, &schema));
        assert_true(schema->result_count <= MOST_RESULTS);
        schema->op = wk_op_table[i];
        for (long turn = 0; turn < trials; turn++) {
            begin_trial(&t);
            wick_status st = run_trial(&t, schema);
            finished += st == WICK_OK;
            refused += st == WICK_ELIMIT;
            wk_temporaries_release(cx, 0);
        }
    }
    size_t few = wk_op_count * (size_t)trials / 50;
    print_message("%zu calls finished, and %zu met a limit\n", finished, refused);
    assert_true(*chosen || (finished > few && refused > few));
    wk_arena_free(cx, &arena);
    wk_text_free(cx, &running);
    wk_test_context_end(cx);
}

int main(int count, char **words) {
    const struct CMUnitTest tests[] = {cmocka_unit_test(every_operator_heeds_the_budget)};
    if (count > 1) trials = strtol(words[1], NULL, 10);
    if (count > 2) chosen = words[2];
    return cmocka_run_group_tests(tests, NULL, NULL);
}
