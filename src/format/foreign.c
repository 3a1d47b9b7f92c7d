#include "format/foreign.h"

#define WHAT_WICK_READS                                                                            \
    "wick reads TorchScript (.pt), mobile bytecode (.ptl), exported programs (.pt2), and values "  \
    "from torch.save, safetensors or NumPy"

enum {
    SAMPLE_SIZE = 512,
    LONGEST_QUOTE = 60,
    LONGEST_SIGNATURE = 9 /* of the formats that wick reads */
};

static size_t sample_size(const wk_storage *file) {
    return WK_MIN(file->size, (size_t)SAMPLE_SIZE);
}

static bool is_web_page(const wk_storage *file) {
    char start[SAMPLE_SIZE + 1] = {0};
    memcpy(start, file->data, sample_size(file));
    for (char *at = start; *at; at++)
        if (*at >= 'A' && *at <= 'Z') *at += 'a' - 'A';
    return strstr(start, "<!doctype html") || strstr(start, "<html") || strstr(start, "<head");
}

static bool is_text(const wk_storage *file) {
    const unsigned char *bytes = file->data;
    for (size_t i = 0; i < sample_size(file); i++)
        if (bytes[i] < ' ' && bytes[i] != '\n' && bytes[i] != '\r' && bytes[i] != '\t')
            return false;
    return true;
}

static bool starts_with_zeros(const wk_storage *file) {
    static const char zeros[SAMPLE_SIZE];
    return memcmp(file->data, zeros, sample_size(file)) == 0;
}

/* A protocol buffer that starts with a small `ir_version`, then another field of a model. */
static bool is_onnx(const wk_storage *file) {
    const unsigned char *bytes = file->data;
    return file->size > 3 && bytes[0] == 0x08 && bytes[1] < 32 && bytes[2] &&
           strchr("\x12\x1a\x22\x28\x32\x3a\x42", bytes[2]);
}

/* Completes "the file ...", or gives NULL. */
static const char *verdict_on(const wk_storage *file) {
    static const char onnx[] = "is an ONNX model, which wick doesn't run. " WK_USE_THE_ORIGINAL;
    static const char compressed[] =
        "is compressed with gzip, bzip2, xz, zstd, 7-Zip or RAR. Unpack it first";
    static const char image[] = "is an image. " WHAT_WICK_READS;
    static const struct {
        size_t offset;
        const char *magic, *verdict;
    } known[] = {
        {0, "version https://git-lfs",
         "is a Git LFS pointer, which stands in for the real file. Run `git lfs install` and `git "
         "lfs pull` in its repository"},
        {4, "ET1", "is an ExecuTorch program (.pte), which wick doesn't run. " WK_USE_THE_ORIGINAL},
        {4, "ORTM", onnx},
        {4, "TFL3", "is a TensorFlow Lite model. " WHAT_WICK_READS},
        {0, "GGUF", "is a GGUF model. " WHAT_WICK_READS},
        {0, "\x89HDF", "is an HDF5 file. " WHAT_WICK_READS},
        {0, "RIFF", "is audio or video. " WHAT_WICK_READS},
        {0, "\x89PNG", image},
        {0, "\xff\xd8\xff", image},
        {0, "\xff\xfe",
         "is UTF-16 text. PowerShell's `>` makes that of a download: use `curl.exe -o` instead"},
        {257, "ustar",
         "is a tar archive. Unpack it; or, if it is a checkpoint in PyTorch's very first format, "
         "load it with torch.load and save it again"},
        {0, "\x1f\x8b", compressed},
        {0, "BZh", compressed},
        {1, "7zXZ", compressed},
        {0, "\x28\xb5\x2f\xfd", compressed},
        {0, "7z\xbc\xaf", compressed},
        {0, "Rar!\x1a", compressed},
    };
    if (!file->size) return "is empty (0 bytes). Download or save it again";
    for (size_t i = 0; i < WK_COUNT(known); i++)
        if (wk_has_at(file, known[i].offset, known[i].magic)) return known[i].verdict;
    if (is_web_page(file))
        return "is an HTML page, probably saved in place of the file that it links to. Download "
               "the file from its raw or download link";
    if (is_onnx(file)) return onnx;
    if (file->size < LONGEST_SIGNATURE)
        return "is truncated, or nearly empty: it has only a few bytes. Download or copy it again";
    if (starts_with_zeros(file))
        return "starts with nothing but zeros, as when a download has not finished. Download or "
               "copy it again";
    return NULL;
}

/* Text in place of a model is often a server's reason for not sending it, so it is quoted. */
static wick_status refuse_text(wick_ctx *cx, const wk_storage *file) {
    const char *text = file->data;
    size_t length = 0;
    while (length < WK_MIN(file->size, (size_t)LONGEST_QUOTE) && !strchr("\r\n", text[length]))
        length++;
    return wk_errorf(cx, WICK_EFORMAT, "the file holds text, which starts '%.*s'. " WHAT_WICK_READS,
                     (int)length, text);
}

wick_status wk_refuse_foreign(wick_ctx *cx, const wk_storage *file) {
    const char *verdict = verdict_on(file);
    if (verdict) return wk_errorf(cx, WICK_EFORMAT, "the file %s", verdict);
    if (is_text(file)) return refuse_text(cx, file);
    return wk_errorf(cx, WICK_EFORMAT,
                     "the file is in no format that wick knows. " WHAT_WICK_READS);
}
