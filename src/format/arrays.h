/* The formats that hold nothing but named arrays: safetensors, .npy and .npz. */
#ifndef WK_ARRAYS_H
#define WK_ARRAYS_H

#include "format/detect.h"
#include "format/pickle.h"

/* The key in a safetensors header for its strings. Among values, it is an attribute of the
 * OrderedDict, where it doesn't disturb load_state_dict. */
#define WK_METADATA_KEY "__metadata__"

/* ---- Reading. Of the options, `skip_elements` and `unaligned` apply ---- */

/* An array without gaps, as a header describes it. */
typedef struct wk_array_layout {
    wick_dtype dtype;
    int rank;
    int64_t sizes[WK_MAX_RANK];
    bool column_major, big_endian;
    uint64_t offset; /* in the file */
} wk_array_layout;

/* Makes temporaries, as the readers do. */
wick_status wk_array_at(wick_ctx *cx, wick_value file, const wk_array_layout *layout,
                        const wk_unpickling *options, wick_value *out);
/* A dict from name to tensor, in the header's order. */
wick_status wk_safetensors_read(wick_ctx *cx, wick_value file, const wk_unpickling *options,
                                wick_value *out);
/* A tensor. One in Fortran order stays in place, with strides to match. */
wick_status wk_npy_read(wick_ctx *cx, wick_value file, const wk_unpickling *options,
                        wick_value *out);
/* A dict from name to tensor. With `partial`, an array of strings or the like gets a warning and is
 * left out. */
wick_status wk_npz_read(wick_ctx *cx, wk_zip *zip, const wk_unpickling *options, bool partial,
                        wick_value *out);

/* ---- Writing ---- */

/* What a format can hold, and how it is written. */
typedef struct wk_array_format {
    const char *name;
    /* Gives the dtype itself, a wider one that holds its values exactly, or false. */
    bool (*dtype_for)(wick_dtype dtype, wick_dtype *out);
    bool holds_numbers, holds_metadata, holds_one;
    /* `arrays` is a dict from name to tensor, and `metadata` None or a dict of strings. */
    wick_status (*write)(wick_ctx *cx, wick_value arrays, wick_value metadata, wk_sink sink);
} wk_array_format;

extern const wk_array_format wk_safetensors_format, wk_npy_format, wk_npz_format;

/* Writes the tensors in `value` under their dotted names. Whatever else it holds is named: in an
 * error, or with `partial` in warnings. A warning also tells of each thing that changes
 * its form. */
wick_status wk_arrays_save(wick_ctx *cx, const wk_array_format *format, wick_value value,
                           bool partial, wk_sink sink);

#endif
