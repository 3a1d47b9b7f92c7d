/* What a file is, by its content alone. */
#ifndef WK_DETECT_H
#define WK_DETECT_H

#include "format/zip.h"

typedef enum wk_format {
    WK_FORMAT_TORCHSCRIPT,
    WK_FORMAT_BYTECODE, /* a zip with bytecode.pkl, and usually TorchScript too */
    WK_FORMAT_FLATBUFFER,
    WK_FORMAT_EXPORT,     /* models/model.json below a top folder */
    WK_FORMAT_EXPORT_OLD, /* serialized_exported_program.json at the top */
    WK_FORMAT_TORCH_ZIP,  /* this and the rest hold values, and no code */
    WK_FORMAT_TORCH_LEGACY,
    WK_FORMAT_PICKLE,
    WK_FORMAT_SAFETENSORS,
    WK_FORMAT_NPY,
    WK_FORMAT_NPZ
} wk_format;

static inline bool wk_format_is_model(wk_format format) { return format < WK_FORMAT_TORCH_ZIP; }
/* For reports: "torchscript", "bytecode", "flatbuffer", "export", "torch.save" and so on. */
const char *wk_format_name(wk_format format);

/* A file of a known format. All zeros is closed. */
typedef struct wk_source {
    wk_format format;
    wick_value file; /* a shared storage */
    wk_zip zip;      /* open if the format is an archive */
} wk_source;

/* Anything else fails with a message that says what the file is and what to do, and doesn't name
 * the path. On failure `source` is left closed. */
wick_status wk_source_open(wick_ctx *cx, const char *path, wk_source *source);
/* The same for a blob. It takes over the caller's reference, also on failure. */
wick_status wk_source_of_blob(wick_ctx *cx, wk_blob *blob, wk_source *source);
/* The same for a shared storage, such as an entry of an archive. */
wick_status wk_source_of_file(wick_ctx *cx, wick_value file, wk_source *source);
void wk_source_close(wick_ctx *cx, wk_source *source);

/* Each fails for the other sort of file, with WICK_EFORMAT and the way out. */
wick_status wk_require_model(wick_ctx *cx, wk_format format);
wick_status wk_require_values(wick_ctx *cx, wk_format format);

#endif
