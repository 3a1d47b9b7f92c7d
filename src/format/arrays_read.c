/* What the readers of arrays share. */
#include <inttypes.h>

#include "format/arrays.h"
#include "format/elements.h"

wick_status wk_array_at(wick_ctx *cx, wick_value file, const wk_array_layout *layout,
                        const wk_unpickling *options, wick_value *out) {
    size_t size, available = wk_as_storage(file)->size;
    int64_t strides[WK_MAX_RANK];
    if (wk_layout_span(cx, layout->dtype, layout->rank, layout->sizes, NULL, 0, &size))
        return WICK_EFORMAT;
    WK_REQUIRE(wk_within(layout->offset, size, available), WICK_EFORMAT,
               "the file is truncated: it has %zu bytes, and an array of %zu starts at %" PRIu64
               ". Download or copy it again",
               available, size, layout->offset);
    for (int i = 0; i < layout->rank; i++)
        strides[i] = i ? strides[i - 1] * WK_MAX(layout->sizes[i - 1], 1) : 1;
    size_t alignment =
        options->unaligned || options->skip_elements ? 1 : wk_dtype_alignment(layout->dtype);
    wick_status st = WICK_OK;
    wick_value raw = {0}, decoded = {0};
    wk_tensor *tensor;
    WK_TRY(wk_storage_slice(cx, file, layout->offset, size, alignment, &raw));
    if (options->skip_elements)
        decoded = wk_retain(raw);
    else
        WK_TRY(wk_decode_elements(cx, NULL, raw, layout->dtype, layout->big_endian, &decoded));
    WK_TRY(wk_tensor_over(cx, wk_as_storage(decoded), layout->dtype, layout->rank, layout->sizes,
                          layout->column_major ? strides : NULL, 0, &tensor));
    *out = wk_retain(wk_value_of(tensor));
done:
    wk_release(cx, decoded);
    wk_release(cx, raw);
    return st;
}
