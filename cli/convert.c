/* wick convert. */
#include <signal.h>
#include <string.h>
#include <strings.h>
#include <time.h>
#include <unistd.h>

#include "cli.h"

enum { BAR_WIDTH = 30 };
static const double seconds_before_bar = 0.3, seconds_between_bars = 0.1;

static volatile sig_atomic_t stopping_signal;

static void note_signal(int number) { stopping_signal = number; }

/* So that saving stops in good order, and leaves no draft behind. A second signal kills. */
static void catch_signals(void) {
    static const int numbers[] = {SIGINT, SIGTERM, SIGHUP};
    for (size_t i = 0; i < sizeof numbers / sizeof *numbers; i++) {
        struct sigaction action = {.sa_handler = note_signal, .sa_flags = SA_RESETHAND}, before;
        if (sigaction(numbers[i], NULL, &before) == 0 && before.sa_handler == SIG_DFL)
            sigaction(numbers[i], &action, NULL);
    }
}

typedef struct progress_bar {
    bool wanted, drawn;
    double due;
} progress_bar;

static double seconds_now(void) {
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    return (double)now.tv_sec + (double)now.tv_nsec * 1e-9;
}

static bool show_progress(void *user, uint64_t written, uint64_t total) {
    progress_bar *bar = user;
    if (!written) catch_signals();
    if (bar->wanted && written < total && seconds_now() >= bar->due) {
        double share = (double)written / (double)total;
        char cells[BAR_WIDTH + 1] = {0};
        memset(cells, '#', (size_t)(share * BAR_WIDTH));
        fprintf(stderr, "\r[%-*s] %3d%% of %.0f MB", BAR_WIDTH, cells, (int)(share * 100),
                (double)total / 1e6);
        bar->drawn = true;
        bar->due = seconds_now() + seconds_between_bars;
    }
    return !stopping_signal;
}

/* What follows the last dot of the file's name; "pt" if there is none. */
static const char *suffix_of(const char *path) {
    const char *dot = strrchr(path, '.');
    return dot && !strchr(dot, '/') ? dot + 1 : "pt";
}

static int choose_format(const cli *run, const char *name, wick_file_format *out) {
    static const struct {
        const char *name;
        wick_file_format format;
    } known[] = {
        {"safetensors", WICK_FILE_SAFETENSORS},
        {"npy", WICK_FILE_NPY},
        {"npz", WICK_FILE_NPZ},
        {"pt", WICK_FILE_TORCH},
        {"pth", WICK_FILE_TORCH},
        {"bin", WICK_FILE_TORCH},
        {"ckpt", WICK_FILE_TORCH},
        {"tar", WICK_FILE_TORCH},
    };
    for (size_t i = 0; i < sizeof known / sizeof *known; i++)
        if (strcasecmp(name, known[i].name) == 0) return *out = known[i].format, CLI_OK;
    return cli_misusedf(run,
                        "wick can't write '%s' files. Name the output .pt, .safetensors, .npy, "
                        ".npz or .ptl, or give one of those to --to",
                        name);
}

static int convert_values(const cli *run, const char *format) {
    progress_bar bar = {isatty(STDERR_FILENO), .due = seconds_now() + seconds_before_bar};
    wick_saving saving = {sizeof saving, .progress = show_progress, .user = &bar};
    CLI_CHECK(choose_format(run, format, &saving.format));
    if (!cli_has_option(run, "strict")) saving.flags |= WICK_SAVE_PARTIAL;
    if (cli_has_option(run, "for-libtorch"))
        saving.flags |= WICK_SAVE_FOR_LIBTORCH | WICK_SAVE_TYPE_TAGS;
    wick_status status = wick_values_convert(run->cx, run->words[0], run->words[1], &saving);
    if (bar.drawn) fputs("\r\033[K", stderr);
    if (stopping_signal) raise(stopping_signal);
    CLI_CALL(run, status);
    return CLI_OK;
}

static int convert(cli *run) {
    const char *format = cli_option_text(run, "to");
    if (!format) format = suffix_of(run->words[1]);
    format += *format == '.';
    const char *release = cli_option_text(run, "for-pytorch");
    if (strcasecmp(format, "ptl") == 0)
        return cli_mobile_outcome(
            run, wick_convert_model(run->cx, run->words[0], run->words[1], release));
    if (release) return cli_misusedf(run, "--for-pytorch is for a .ptl output, not .%s", format);
    return convert_values(run, format);
}

const cli_command cli_convert_command = {
    "convert",
    "IN OUT",
    "write a checkpoint or a model in another format",
    "Converts values among torch.save's .pt, .safetensors, .npy and .npz. The input is recognised\n"
    "by content, and the output's suffix gives its format. Nothing in the input is executed.\n"
    "\n"
    "A .pt file holds everything. The others hold only arrays, so nested keys are joined by dots,\n"
    "and a warning names whatever is left out or changes its form. Of a model, these formats get\n"
    "the state_dict.\n"
    "\n"
    "A .ptl output is the whole model, TorchScript or exported, for PyTorch's mobile runtime.",
    "  wick convert checkpoint.pt weights.safetensors\n"
    "  wick convert pytorch_model.bin weights.npz --strict\n"
    "  wick convert input.npy input.pt\n"
    "  wick convert silero_vad.jit silero_vad.ptl --for-pytorch 1.10\n",
    2,
    2,
    (const cli_option[]){
        {"to", "FORMAT", "the output's format, whatever its suffix"},
        {"strict", NULL, "fail if anything would be left out"},
        {"for-libtorch", NULL, "write a .pt file for torch::pickle_load, with its type tags"},
        {"for-pytorch", "X.Y", "the release that must run a .ptl output"},
        {0}},
    convert};
