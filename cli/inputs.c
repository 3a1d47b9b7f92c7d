#include "inputs.h"

#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "image.h"
#include "literal.h"

int cli_call_new(const char *method, size_t count, cli_call *out) {
    wick_value *block = calloc(count + 1, sizeof(wick_value) + sizeof(const char *));
    if (!block) return cli_failf("%s", wick_error(NULL));
    *out = (cli_call){method, count, block, (const char **)(block + count)};
    return CLI_OK;
}

void cli_call_free(const cli *run, cli_call *call) {
    for (size_t i = 0; i < call->count; i++) wick_release(run->cx, call->arguments[i]);
    free(call->arguments);
    *call = (cli_call){0};
}

/* A pipe can be read only once, but two readers may have to look at it. */
static int spool(const char *path, FILE **out) {
    char piece[16384];
    FILE *source = fopen(path, "rb"), *copy = source ? tmpfile() : NULL;
    for (size_t got; copy && (got = fread(piece, 1, sizeof piece, source));)
        fwrite(piece, 1, got, copy);
    int status = copy && !ferror(source) && !ferror(copy) && fflush(copy) == 0
                     ? CLI_OK
                     : cli_failf("%s: can't read it: %s", path, strerror(errno));
    if (source) fclose(source);
    *out = copy;
    return status;
}

/* Gives values in `*out`, or audio, still open, in `audio`. */
static int open_regular(const cli *run, const char *path, const char *name, cli_audio *audio,
                        wick_value *out) {
    wick_status st = wick_values_load(run->cx, path, out);
    if (!st) return CLI_OK;
    bool is_image = false;
    if (st == WICK_EFORMAT) CLI_CHECK(cli_image_read(run, path, name, &is_image, out));
    if (is_image) return CLI_OK;
    int descriptor = st == WICK_EFORMAT ? open(path, O_RDONLY) : -1;
    if (descriptor >= 0) CLI_CHECK(cli_audio_open(descriptor, name, audio));
    if (audio->file) return CLI_OK;
    const char *said = wick_error(run->cx); /* it starts with the path, which may be of a copy */
    return cli_failf("%s%s\n  An argument's file is an image, audio, .npy, or saved by torch.save.",
                     name, said + strnlen(said, strlen(path)));
}

static int open_file(const cli *run, const char *path, const struct stat *file, cli_audio *audio,
                     wick_value *out) {
    if (S_ISREG(file->st_mode) || S_ISDIR(file->st_mode))
        return open_regular(run, path, path, audio, out);
    FILE *copy;
    char copy_path[32];
    int status = spool(path, &copy);
    if (!status) {
        rewind(copy);
        snprintf(copy_path, sizeof copy_path, "/dev/fd/%d", fileno(copy));
        status = open_regular(run, copy_path, path, audio, out);
    }
    if (copy) fclose(copy);
    return status;
}

static int read_whole(const cli *run, cli_audio *audio, wick_value *out) {
    int64_t got;
    CLI_CHECK(cli_audio_read(run, audio, audio->frames, cli_has_option(run, "mono"), &got, out));
    if (got < audio->frames)
        cli_notef("warning: %s ends after %" PRId64 " of its %" PRId64
                  " frames; the rest is silence",
                  audio->name, got, audio->frames);
    return CLI_OK;
}

typedef struct reader {
    const cli *run;
    wick_value declared; /* the method's arguments, as wick_methods lists them; or None */
    cli_audio last_audio;
} reader;

static bool is_type(const char *type, const char *plain) {
    static const char optional[] = "Optional[";
    if (strncmp(type, optional, strlen(optional)) != 0) return strcmp(type, plain) == 0;
    type += strlen(optional);
    return strncmp(type, plain, strlen(plain)) == 0 && strcmp(type + strlen(plain), "]") == 0;
}

static int read_word(reader *r, const char *word, const char *type, cli_audio *stream,
                     wick_value *out) {
    const cli *run = r->run;
    struct stat file;
    bool is_literal = cli_parse_literal(run->cx, word, out);
    if (is_literal && wick_kind_of(*out) == WICK_NONE && strcmp(type, "str") != 0) return CLI_OK;
    if (is_type(type, "str") || is_type(type, "Device")) {
        CLI_CALL(run, wick_string(run->cx, word, strlen(word), out));
        return CLI_OK;
    }
    if (is_literal) return is_type(type, "Tensor") ? cli_literal_tensor(run, *out, out) : CLI_OK;
    *out = wick_none();
    if (strcmp(word, "-") == 0) word = "/dev/stdin";
    if (stat(word, &file) != 0)
        return cli_failf(
            "'%s' is neither a literal, such as 16000, [0.5, 1.0] or '\"text\"', nor a file: %s",
            word, strerror(errno));
    cli_audio audio = {0};
    CLI_CHECK(open_file(run, word, &file, &audio, out));
    if (!audio.file) return CLI_OK;
    r->last_audio = audio;
    if (stream) {
        *stream = audio;
        return CLI_OK;
    }
    int status = read_whole(run, &audio, out);
    cli_audio_close(&audio);
    return status;
}

static wick_value find_named(const cli *run, wick_value list, const char *name) {
    for (size_t i = 0; i < wick_length(list); i++)
        if (strcmp(cli_text_of(run, cli_field(run, wick_item(list, i), "name")), name) == 0)
            return wick_item(list, i);
    return wick_none();
}

/* Cuts "name=rest" in two, unless the whole is a file's name. */
static const char *split_keyword(char **word) {
    size_t length =
        strspn(*word, "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_");
    char *name = *word;
    if (!length || name[length] != '=' || access(name, F_OK) == 0) return NULL;
    name[length] = '\0';
    *word = name + length + 1;
    return name;
}

static void warn_of_other_rate(const reader *r, const char *name, wick_value value) {
    static const char *const rate_names[] = {"sr",          "fs",         "rate",
                                             "sample_rate", "samplerate", "sampling_rate"};
    int64_t rate;
    if (!r->last_audio.name || wick_kind_of(value) != WICK_INT ||
        wick_read_int(r->run->cx, value, &rate))
        return;
    for (size_t i = 0; i < sizeof rate_names / sizeof *rate_names; i++)
        if (strcmp(name, rate_names[i]) == 0 && rate != r->last_audio.rate)
            cli_notef("warning: %s is %" PRId64 ", but %s has %d Hz, and wick doesn't resample; "
                      "convert the file, as in: sox IN -r %" PRId64 " OUT",
                      name, rate, r->last_audio.name, r->last_audio.rate, rate);
}

int cli_read_inputs(const cli *run, wick_value model, cli_audio *stream, cli_call *out) {
    const char *method = cli_has_option(run, "method") ? cli_option_text(run, "method") : "forward";
    wick_value methods;
    size_t position = 0;
    CLI_CALL(run, wick_methods(run->cx, model, &methods));
    CLI_CHECK(cli_call_new(method, run->word_count - 1, out));
    reader r = {run, cli_field(run, find_named(run, methods, method), "arguments")};
    for (size_t i = 0; i < out->count; i++) {
        char *word = run->words[i + 1];
        const char *name = out->names[i] = split_keyword(&word);
        wick_value declared =
            name ? find_named(run, r.declared, name) : wick_item(r.declared, position++);
        CLI_CHECK(read_word(&r, word, cli_text_of(run, cli_field(run, declared, "type")),
                            i == 0 ? stream : NULL, &out->arguments[i]));
        warn_of_other_rate(&r, cli_text_of(run, cli_field(run, declared, "name")),
                           out->arguments[i]);
    }
    return CLI_OK;
}
