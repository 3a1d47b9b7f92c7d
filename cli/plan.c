#include "plan.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>

#include "image.h"

int cli_plan_check(const cli *run) {
    int64_t chunk = 0;
    CLI_CHECK(cli_option_int(run, "chunk", 1, INT32_MAX, &chunk));
    if (cli_has_option(run, "calls") &&
        (run->word_count > 1 || chunk || cli_has_option(run, "method")))
        return cli_misusedf(run, "the file after --calls gives the methods and arguments, so it "
                                 "goes without ARG, --method and --chunk");
    if (cli_has_option(run, "bundled") &&
        (run->word_count > 1 || chunk || cli_has_option(run, "calls")))
        return cli_misusedf(run, "--bundled takes the arguments from the model, so it goes without "
                                 "ARG, --calls and --chunk");
    if (chunk && run->word_count < 2)
        return cli_misusedf(run, "--chunk needs an argument to stream, such as an audio file");
    return cli_image_check(run);
}

static bool is_same_file(const char *one, const char *other) {
    struct stat a, b;
    return one && other && stat(one, &a) == 0 && stat(other, &b) == 0 && S_ISREG(a.st_mode) &&
           a.st_dev == b.st_dev && a.st_ino == b.st_ino;
}

int cli_check_output(const cli *run, size_t model_count) {
    const char *output = cli_option_text(run, "output");
    if (is_same_file(output, cli_option_text(run, "calls")))
        return cli_misusedf(run, "the output would replace the calls, %s; name another", output);
    for (size_t i = 0; i < model_count; i++)
        if (is_same_file(output, run->words[i]))
            return cli_misusedf(run, "the output would replace the model, %s; name another",
                                output);
    return CLI_OK;
}

int cli_load_calls(const cli *run, wick_value *out) {
    const char *path = cli_option_text(run, "calls");
    CLI_CALL(run, wick_values_load(run->cx, path, out));
    if (wick_kind_of(*out) == WICK_LIST || wick_kind_of(*out) == WICK_TUPLE) return CLI_OK;
    return cli_failf("%s: expected a list of calls, each {\"method\": str, \"args\": tuple, "
                     "\"kwargs\": dict}, but got %s",
                     path, wick_type_name(*out));
}

/* With --method, only the calls of that one. */
static int load_bundled(const cli *run, wick_value model, wick_value *out) {
    const char *method = cli_option_text(run, "method");
    wick_value all;
    if (wick_bundled_inputs(run->cx, model, &all))
        return cli_failf("%s: %s", run->words[0], wick_error(run->cx));
    CLI_CALL(run, wick_list(run->cx, 0, NULL, out));
    for (size_t i = 0; i < wick_length(all); i++) {
        wick_value call = wick_item(all, i);
        if (!method || strcmp(method, cli_text_of(run, cli_field(run, call, "method"))) == 0)
            CLI_CALL(run, wick_list_append(run->cx, *out, call));
    }
    if (wick_length(*out)) return CLI_OK;
    return cli_failf("%s has no bundled inputs%s%s. Give the arguments, or --calls, or add inputs "
                     "to the model with torch.utils.bundled_inputs",
                     run->words[0], method ? " for " : "", method ? method : "");
}

int cli_plan_open(const cli *run, wick_value model, cli_plan *plan) {
    wick_view view;
    plan->is_recorded = cli_has_option(run, "calls") || cli_has_option(run, "bundled");
    if (cli_has_option(run, "calls")) return cli_load_calls(run, &plan->recorded);
    if (cli_has_option(run, "bundled")) return load_bundled(run, model, &plan->recorded);
    CLI_CHECK(cli_option_int(run, "chunk", 1, INT32_MAX, &plan->chunk));
    CLI_CHECK(cli_read_inputs(run, model, plan->chunk ? &plan->audio : NULL, &plan->typed));
    if (!plan->chunk || plan->audio.file) return CLI_OK;
    wick_value *streamed = &plan->typed.arguments[0];
    if (wick_tensor_view(run->cx, *streamed, &view) || view.rank == 0)
        return cli_failf("--chunk streams audio, or a tensor along its last dimension, but the "
                         "first argument is a single %s",
                         wick_type_name(*streamed));
    CLI_CALL(run, wick_tensor_convert(run->cx, *streamed, view.dtype, streamed));
    return CLI_OK;
}

static bool is_absent_or(wick_value value, wick_kind kind, wick_kind other_kind) {
    return wick_kind_of(value) == WICK_NONE || wick_kind_of(value) == kind ||
           wick_kind_of(value) == other_kind;
}

static int next_recorded(const cli *run, const cli_plan *plan, cli_call *out) {
    if (plan->made == wick_length(plan->recorded)) return CLI_OK;
    wick_value entry = wick_item(plan->recorded, plan->made),
               method = cli_field(run, entry, "method");
    wick_value positional = cli_field(run, entry, "args"), named = cli_field(run, entry, "kwargs");
    if (wick_kind_of(entry) != WICK_DICT || !is_absent_or(method, WICK_STRING, WICK_STRING) ||
        !is_absent_or(positional, WICK_TUPLE, WICK_LIST) ||
        !is_absent_or(named, WICK_DICT, WICK_DICT))
        return cli_failf(
            "%s: expected call %zu to be {\"method\": str, \"args\": tuple, \"kwargs\": dict}",
            cli_option_text(run, "calls"), plan->made + 1);
    size_t first_named = wick_length(positional);
    CLI_CHECK(cli_call_new(wick_kind_of(method) ? cli_text_of(run, method) : "forward",
                           first_named + wick_length(named), out));
    for (size_t i = 0; i < out->count; i++) {
        out->arguments[i] = wick_retain(i < first_named ? wick_item(positional, i)
                                                        : wick_item(named, i - first_named));
        if (i >= first_named) out->names[i] = cli_text_of(run, wick_key(named, i - first_named));
    }
    return CLI_OK;
}

/* The next chunk of a row-major tensor's last dimension, which zeros fill up. */
static int cut_tensor(const cli *run, const cli_plan *plan, int64_t *got, wick_value *out) {
    enum { MOST_DIMENSIONS = 64 };
    wick_view whole;
    int64_t sizes[MOST_DIMENSIONS];
    CLI_CALL(run, wick_tensor_view(run->cx, plan->typed.arguments[0], &whole));
    size_t width = wick_dtype_size(whole.dtype), length = (size_t)whole.sizes[whole.rank - 1];
    size_t chunk = (size_t)plan->chunk, start = plan->made * chunk;
    *got = 0;
    if (start >= length || whole.count == 0) return CLI_OK;
    *got = (int64_t)(length - start < chunk ? length - start : chunk);
    char *rows = calloc(whole.count / length, chunk * width);
    if (!rows) return cli_failf("%s", wick_error(NULL));
    for (size_t row = 0; row < whole.count / length; row++)
        memcpy(rows + row * chunk * width,
               (const char *)whole.data + (row * length + start) * width, (size_t)*got * width);
    memcpy(sizes, whole.sizes, whole.rank * sizeof *sizes);
    sizes[whole.rank - 1] = plan->chunk;
    wick_status st = wick_tensor_new(run->cx, rows, whole.dtype, whole.rank, sizes, out);
    free(rows);
    CLI_CALL(run, st);
    return CLI_OK;
}

static int next_typed(const cli *run, cli_plan *plan, cli_call *out) {
    wick_value chunk = wick_none();
    int64_t got = plan->made == 0;
    if (plan->audio.file)
        CLI_CHECK(cli_audio_read(run, &plan->audio, plan->chunk, cli_has_option(run, "mono"), &got,
                                 &chunk));
    else if (plan->chunk)
        CLI_CHECK(cut_tensor(run, plan, &got, &chunk));
    if (got == 0) return CLI_OK;
    if (got < plan->chunk)
        cli_notef("the last chunk has %" PRId64 " of %" PRId64
                  " samples, and is filled up with zeros",
                  got, plan->chunk);
    CLI_CHECK(cli_call_new(plan->typed.method, plan->typed.count, out));
    for (size_t i = 0; i < out->count; i++) {
        out->arguments[i] = i == 0 && plan->chunk ? chunk : wick_retain(plan->typed.arguments[i]);
        out->names[i] = plan->typed.names[i];
    }
    return CLI_OK;
}

int cli_plan_next(const cli *run, cli_plan *plan, cli_call *out) {
    *out = (cli_call){0};
    CLI_CHECK(plan->is_recorded ? next_recorded(run, plan, out) : next_typed(run, plan, out));
    plan->made += out->method != NULL;
    return CLI_OK;
}

void cli_plan_close(const cli *run, cli_plan *plan) {
    cli_audio_close(&plan->audio);
    cli_call_free(run, &plan->typed);
}

int cli_make_call(const cli *run, const cli_plan *plan, size_t number, wick_value model,
                  const cli_call *call, wick_value *out) {
    if (!wick_call_named(run->cx, model, call->method, call->count, call->arguments, call->names,
                         out))
        return CLI_OK;
    if (!plan->is_recorded && !plan->chunk) return cli_failf("%s", wick_error(run->cx));
    return cli_failf("%s %zu: %s", plan->chunk ? "chunk" : "call", number + 1, wick_error(run->cx));
}
