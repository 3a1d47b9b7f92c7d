/* The entries of a .pt2 archive, whichever layout it has. */
#ifndef WK_EXPORT_ARCHIVE_H
#define WK_EXPORT_ARCHIVE_H

#include "format/pickle.h"
#include "import/export/fields.h"

typedef struct wk_export_archive {
    wk_zip *zip;
    const char *program_entry;
    bool is_flat;      /* the layout of PyTorch 2.7 and earlier */
    const char *model; /* otherwise: the program's name, which its other entries carry */
    int model_length;
} wk_export_archive;

/* Fails, saying what the archive holds instead, if it has no program. */
wick_status wk_export_archive_open(wick_ctx *cx, wk_zip *zip, wk_export_archive *out);
/* The caller frees `*out` with json_object_put. */
wick_status wk_export_read_json(wick_ctx *cx, wk_zip *zip, const char *entry, json_object **out);

typedef enum wk_export_store {
    WK_EXPORT_WEIGHTS,  /* parameters and persistent buffers */
    WK_EXPORT_CONSTANTS /* other buffers, tensor constants and custom objects */
} wk_export_store;

/* A temporary dict from dotted name to tensor or custom object. */
wick_status wk_export_read_store(wick_ctx *cx, const wk_export_archive *archive,
                                 wk_export_store store, wick_value *out);
/* The sample inputs as they were pickled, as a temporary; None if there are none. */
wick_status wk_export_read_sample_entry(wick_ctx *cx, const wk_export_archive *archive,
                                        wick_value *out);

#endif
