#include "format/detect.h"

#include "base/platform.h"
#include "format/bytes.h"
#include "format/foreign.h"

const char *wk_format_name(wk_format format) {
    static const char *const names[] = {
        [WK_FORMAT_TORCHSCRIPT] = "torchscript",
        [WK_FORMAT_BYTECODE] = "bytecode",
        [WK_FORMAT_FLATBUFFER] = "flatbuffer",
        [WK_FORMAT_EXPORT] = "export",
        [WK_FORMAT_EXPORT_OLD] = "export",
        [WK_FORMAT_TORCH_ZIP] = "torch.save",
        [WK_FORMAT_TORCH_LEGACY] = "legacy torch.save",
        [WK_FORMAT_PICKLE] = "pickle",
        [WK_FORMAT_SAFETENSORS] = "safetensors",
        [WK_FORMAT_NPY] = "npy",
        [WK_FORMAT_NPZ] = "npz",
    };
    return names[format];
}

static bool holds_only_arrays(const wk_zip *zip) {
    for (size_t i = 0; i < zip->count; i++)
        if (!wk_ends_with(zip->entries[i].name, ".npy")) return false;
    return true;
}

static bool has_code(const wk_zip *zip) {
    for (size_t i = 0; i < zip->count; i++)
        if (wk_after_prefix(zip->entries[i].name, "code/")) return true;
    return false;
}

static wick_status detect_archive(wick_ctx *cx, const wk_zip *zip, wk_format *out) {
    if (wk_zip_find(zip, "bytecode.pkl")) return *out = WK_FORMAT_BYTECODE, WICK_OK;
    if (wk_zip_find(zip, "archive_format")) return *out = WK_FORMAT_EXPORT, WICK_OK;
    if (wk_zip_find(zip, "serialized_exported_program.json"))
        return *out = WK_FORMAT_EXPORT_OLD, WICK_OK;
    if (wk_zip_find(zip, "data.pkl")) {
        bool scripted = wk_zip_find(zip, "constants.pkl") || has_code(zip);
        return *out = scripted ? WK_FORMAT_TORCHSCRIPT : WK_FORMAT_TORCH_ZIP, WICK_OK;
    }
    if (holds_only_arrays(zip)) return *out = WK_FORMAT_NPZ, WICK_OK;
    WK_REQUIRE(!wk_zip_find(zip, "model.json") || !has_code(zip), WICK_EUNSUPPORTED,
               "the file is TorchScript in the layout of PyTorch 1.2 and earlier (model.json). "
               "Load it with torch.jit.load in a later release, and save it again");
    for (size_t i = 0; i < zip->count; i++)
        WK_REQUIRE(
            !wk_ends_with(zip->entries[i].name, ".data/extern_modules"), WICK_EUNSUPPORTED,
            "the file is a torch.package, whose code only Python can run. " WK_USE_THE_ORIGINAL);
    return wk_errorf(cx, WICK_EFORMAT,
                     "the file is a zip archive of other files, such as '%s%s'. Unpack it, and use "
                     "the model or checkpoint inside",
                     zip->folder, zip->entries[0].name);
}

/* It starts with an entry, with its end if it is empty, or with a mark that tools leave when an
 * archive that they were told to split fits in one part. */
static bool is_zip(const wk_storage *file) {
    return wk_has_at(file, 0, "PK\3\4") || wk_has_at(file, 0, "PK\5\6") ||
           wk_has_at(file, 0, "PK\7\10") || wk_has_at(file, 0, "PK00");
}

static bool is_safetensors(const wk_storage *file) {
    return wk_has_at(file, 8, "{") && wk_little_endian(file->data, 8) <= UINT32_MAX;
}

static bool is_pickle(const wk_storage *file) {
    const unsigned char *bytes = file->data;
    return file->size > 2 && bytes[0] == 0x80 && bytes[1] >= 2 && bytes[1] <= 5;
}

/* The magic number follows the protocol, and from protocol 4 on a frame's length too. */
static bool is_legacy(const wk_storage *file) {
    static const char magic[] = "\x8a\x0a\x6c\xfc\x9c\x46\xf9\x20\x6a\xa8\x50\x19";
    return wk_has_at(file, 2, magic) || (wk_has_at(file, 2, "\x95") && wk_has_at(file, 11, magic));
}

static wick_status detect(wick_ctx *cx, wk_source *source) {
    const wk_storage *file = wk_as_storage(source->file);
    wk_format *format = &source->format;
    if (wk_has_at(file, 4, "PTMF")) return *format = WK_FORMAT_FLATBUFFER, WICK_OK;
    if (is_zip(file)) {
        WK_CHECK(wk_zip_open(cx, source->file, &source->zip));
        return detect_archive(cx, &source->zip, format);
    }
    if (wk_has_at(file, 0, "\x93NUMPY")) return *format = WK_FORMAT_NPY, WICK_OK;
    if (is_safetensors(file)) return *format = WK_FORMAT_SAFETENSORS, WICK_OK;
    if (!is_pickle(file)) return wk_refuse_foreign(cx, file);
    *format = is_legacy(file) ? WK_FORMAT_TORCH_LEGACY : WK_FORMAT_PICKLE;
    return WICK_OK;
}

wick_status wk_source_of_file(wick_ctx *cx, wick_value file, wk_source *source) {
    *source = (wk_source){.file = wk_retain(file)};
    wick_status st = detect(cx, source);
    if (st) wk_source_close(cx, source);
    return st;
}

wick_status wk_source_of_blob(wick_ctx *cx, wk_blob *blob, wk_source *source) {
    *source = (wk_source){0};
    wick_value file;
    WK_CHECK(wk_storage_of_blob(cx, blob, &file));
    wick_status st = wk_source_of_file(cx, file, source);
    wk_release(cx, file);
    return st;
}

wick_status wk_source_open(wick_ctx *cx, const char *path, wk_source *source) {
    *source = (wk_source){0};
    wk_blob *blob;
    WK_REQUIRE(path, WICK_EVALUE, "expected a path, but got a null pointer");
    WK_CHECK(wk_file_open(cx, path, &blob));
    return wk_source_of_blob(cx, blob, source);
}

void wk_source_close(wick_ctx *cx, wk_source *source) {
    wk_zip_close(cx, &source->zip);
    wk_release(cx, source->file);
    *source = (wk_source){0};
}

wick_status wk_require_model(wick_ctx *cx, wk_format format) {
    WK_REQUIRE(wk_format_is_model(format), WICK_EFORMAT,
               "the file is a checkpoint (%s): it holds weights or other values, and no code to "
               "run. In Python, load the weights into their model, and save that with "
               "torch.jit.script(model).save(path) or "
               "torch.export.save(torch.export.export(model, inputs), path)",
               wk_format_name(format));
    return WICK_OK;
}

wick_status wk_require_values(wick_ctx *cx, wk_format format) {
    WK_REQUIRE(!wk_format_is_model(format), WICK_EFORMAT,
               "the file is a model (%s), and not a file of saved values such as torch.save "
               "writes. Load it as a model; its state_dict has the weights",
               wk_format_name(format));
    return WICK_OK;
}
