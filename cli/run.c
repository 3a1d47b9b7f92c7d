/* wick run */
#include <stdlib.h>
#include <string.h>

#include "plan.h"
#include "top.h"

static bool same_layout(const wick_view *a, const wick_view *b) {
    return a->dtype == b->dtype && a->rank == b->rank &&
           memcmp(a->sizes, b->sizes, a->rank * sizeof *a->sizes) == 0;
}

static int copy_rows(const cli *run, wick_value list, const wick_view *first, char *rows) {
    size_t row_size = first->count * wick_dtype_size(first->dtype);
    for (size_t i = 0; i < wick_length(list); i++) {
        wick_value dense;
        wick_view view;
        CLI_CALL(run, wick_tensor_convert(run->cx, wick_item(list, i), first->dtype, &dense));
        CLI_CALL(run, wick_tensor_view(run->cx, dense, &view));
        memcpy(rows + i * row_size, view.data, row_size);
        wick_release(run->cx, dense);
    }
    return CLI_OK;
}

/* Makes a list of like tensors one tensor, which any format holds. It leaves any other list be. */
static int stack(const cli *run, wick_value *list) {
    enum { MOST_DIMENSIONS = 64 };
    wick_view first, other;
    int64_t sizes[MOST_DIMENSIONS] = {(int64_t)wick_length(*list)};
    if (wick_tensor_view(run->cx, wick_item(*list, 0), &first)) return CLI_OK;
    for (size_t i = 1; i < wick_length(*list); i++)
        if (wick_tensor_view(run->cx, wick_item(*list, i), &other) || !same_layout(&first, &other))
            return CLI_OK;
    memcpy(sizes + 1, first.sizes, first.rank * sizeof *sizes);
    char *rows = calloc(wick_length(*list), first.count * wick_dtype_size(first.dtype) + 1);
    if (!rows) return cli_failf("%s", wick_error(NULL));
    int status = copy_rows(run, *list, &first, rows);
    if (!status && wick_tensor_new(run->cx, rows, first.dtype, first.rank + 1, sizes, list))
        status = cli_failf("%s", wick_error(run->cx));
    free(rows);
    return status;
}

static int save(const cli *run, const cli_plan *plan, wick_value model, wick_value results) {
    wick_saving saving = {sizeof saving, .model = model};
    if (plan->chunk) CLI_CHECK(stack(run, &results));
    if (!plan->chunk && !plan->is_recorded) results = wick_item(results, 0);
    CLI_CALL(run, wick_values_save_with(run->cx, results, cli_option_text(run, "output"), &saving));
    return CLI_OK;
}

/* A later call may change what this one returned, so what is kept is a copy. */
static int deliver(const cli *run, const cli_plan *plan, wick_value result, wick_value labels,
                   wick_value results) {
    wick_value copy;
    if (cli_has_option(run, "top")) return cli_print_top(run, result, labels);
    if (!cli_has_option(run, "output"))
        return cli_print(run, result,
                         cli_has_option(run, "json") ? CLI_JSON
                         : plan->chunk               ? CLI_FLAT
                                                     : CLI_PYTHON);
    CLI_CALL(run, wick_copy(run->cx, result, &copy));
    CLI_CALL(run, wick_list_append(run->cx, results, copy));
    return CLI_OK;
}

static int follow(const cli *run, cli_plan *plan, wick_value model) {
    wick_value results, labels = wick_none();
    CLI_CHECK(cli_read_labels(run, model, &labels));
    CLI_CHECK(cli_plan_open(run, model, plan));
    CLI_CALL(run, wick_list(run->cx, 0, NULL, &results));
    for (bool more = true; more;) {
        cli_call call;
        wick_value result = wick_none();
        int status = cli_plan_next(run, plan, &call);
        more = call.method != NULL;
        if (!status && more)
            status = cli_make_call(run, plan, plan->made - 1, model, &call, &result);
        if (!status && more) status = deliver(run, plan, result, labels, results);
        wick_release(run->cx, result);
        cli_call_free(run, &call);
        CLI_CHECK(status);
    }
    return cli_has_option(run, "output") ? save(run, plan, model, results) : CLI_OK;
}

static int run_model(cli *run) {
    wick_value model;
    cli_plan plan = {0};
    CLI_CHECK(cli_plan_check(run));
    CLI_CHECK(cli_top_check(run));
    CLI_CHECK(cli_check_output(run, 1));
    CLI_CALL(run, wick_load(run->cx, run->words[0], &model));
    int status = follow(run, &plan, model);
    cli_plan_close(run, &plan);
    return status;
}

const cli_command cli_run_command = {
    "run",
    "MODEL [ARG...]",
    "call a model, once or on a stream",
    "Calls a method of the model and prints the result. An ARG is a file (audio, an image, .npy,\n"
    "or from torch.save), a literal such as 16000, True or [[0.5, 1.0]], or name=ARG. Audio\n"
    "becomes a float32 tensor [channels, samples] at its own rate: nothing is resampled. An image\n"
    "becomes [1, channels, height, width]. With --chunk, each call's numbers make one line.",
    "  wick run silero_vad.jit speech.wav 16000 --chunk 512\n"
    "  wick run resnet18.pt2 cat.jpg --size 256 --crop 224 --mean imagenet --std imagenet \\\n"
    "      --top 5 --labels classes.txt\n"
    "  wick run policy.pt observation.npy -o action.npy\n"
    "  wick run model.ptl '[[0.5, 1.0]]' scale=2.0 --method predict --json\n"
    "  wick run model.pt --calls calls.pt -o results.pt\n"
    "  wick run model.ptl --bundled\n",
    1,
    SIZE_MAX,
    (const cli_option[]){
        CLI_PLAN_OPTIONS,
        {"output", "FILE", "save the result as .npy, .npz, .safetensors or torch.save", 'o'},
        {"top", "K", "print the K highest scores, with their classes"},
        {"labels", "FILE", "their names, one a line; or an extra file of the model"},
        {"softmax", NULL, "turn those scores into probabilities"},
        {"json", NULL, "print each result as a line of JSON"},
        {0}},
    run_model};
